//! A pattern for one name in a path, as Go's `path.Match` reads it.

use globset::{GlobBuilder, GlobMatcher};

const SPECIAL: [char; 4] = ['*', '?', '[', '\\'];

/// Nearly all are of the first two sorts, which need no regular expression.
pub enum NamePattern {
    Exactly(String),
    EndsWith(String),
    Glob(Box<GlobMatcher>),
}

impl NamePattern {
    /// `None` if it is malformed.
    pub fn new(pattern: &str) -> Option<NamePattern> {
        let rest = pattern.trim_start_matches('*');
        if !pattern.contains(SPECIAL) {
            return Some(NamePattern::Exactly(pattern.into()));
        }
        if !rest.contains(SPECIAL) {
            return Some(NamePattern::EndsWith(rest.into()));
        }
        let glob = GlobBuilder::new(&for_globset(pattern))
            .backslash_escape(true)
            .build();
        Some(NamePattern::Glob(Box::new(glob.ok()?.compile_matcher())))
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            NamePattern::Exactly(text) => name == text,
            NamePattern::EndsWith(text) => name.ends_with(text),
            NamePattern::Glob(glob) => glob.is_match(name),
        }
    }
}

/// To Go, braces are plain characters, `**` is `*`, and only `^` negates a class.
fn for_globset(pattern: &str) -> String {
    let mut glob = String::new();
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                glob.push('\\');
                glob.extend(characters.next());
            }
            '{' | '}' => {
                glob.push('\\');
                glob.push(character);
            }
            '*' if characters.peek() == Some(&'*') => {}
            // No name has a slash, and after it `!` is a member like any other.
            '[' if characters.peek() == Some(&'!') => glob.push_str("[/"),
            other => glob.push(other),
        }
    }
    glob
}
