//! A schema's regular expressions, which the API server reads as Go's RE2.

use std::sync::OnceLock;

use regex::Regex;

/// It is compiled when it is first used.
pub(super) struct Re2 {
    pub source: String,
    compiled: OnceLock<Option<Regex>>,
}

impl Re2 {
    pub fn new(source: &str) -> Re2 {
        Re2 {
            source: source.into(),
            compiled: OnceLock::new(),
        }
    }

    /// `None` if the pattern needs what RE2 lacks, such as a look-ahead.
    pub fn matches(&self, text: &str) -> Option<bool> {
        let compiled = self
            .compiled
            .get_or_init(|| Regex::new(&to_rust_syntax(&self.source)).ok());
        Some(compiled.as_ref()?.is_match(text))
    }
}

/// Rust's syntax gives a meaning to a few things that are literal in Go's, and its classes are not only ASCII.
fn to_rust_syntax(pattern: &str) -> String {
    let mut out = String::new();
    let mut in_class = false;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        let next = chars.peek().copied();
        match c {
            '\\' => match chars.next() {
                Some(escaped) => push_escape(&mut out, escaped),
                None => out.push(c),
            },
            // A named class, such as `[:alpha:]`.
            '[' if in_class && next == Some(':') => {
                out.push('[');
                out.extend(chars.by_ref().take_while(|c| *c != ']'));
                out.push(']');
            }
            // In Rust, classes nest, and `&&`, `~~` and `--` combine them.
            '[' | '&' | '~' if in_class => out.extend(['\\', c]),
            '-' if in_class && out.ends_with('-') && !out.ends_with("\\-") => out.push_str("\\-"),
            '{' if !in_class && is_literal_brace(&out, next) => out.push_str("\\{"),
            '[' => {
                in_class = true;
                out.push(c);
            }
            ']' => {
                in_class = false;
                out.push(c);
            }
            _ => out.push(c),
        }
    }
    out
}

fn push_escape(out: &mut String, escaped: char) {
    match escaped {
        // In Rust, these two are the edges of a word.
        '<' | '>' => out.push(escaped),
        'd' => out.push_str("[0-9]"),
        'w' => out.push_str("[0-9A-Za-z_]"),
        's' => out.push_str("[\\t\\n\\f\\r ]"),
        _ => out.extend(['\\', escaped]),
    }
}

/// Whether a `{` opens neither a count, as in `a{2}`, nor a Unicode class, as in `\p{L}`.
fn is_literal_brace(before: &str, next: Option<char>) -> bool {
    let opens_count = next.is_some_and(|c| c.is_ascii_digit());
    !opens_count && !before.ends_with("\\p")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_means_what_it_means_in_go() {
        let cases = [
            ("digits are ASCII", r"^\d$", "٣", Some(false)),
            ("words are ASCII", r"^\w$", "é", Some(false)),
            ("an escaped angle bracket", r"^\<a\>$", "<a>", Some(true)),
            ("a bracket in a class", r"^[a[]$", "[", Some(true)),
            ("two ampersands in a class", r"^[a&&b]$", "&", Some(true)),
            ("a range that ends in a dash", r"^[+--]$", ",", Some(true)),
            ("a named class", r"^[[:alpha:]]$", "q", Some(true)),
            ("a literal brace", r"^{a}$", "{a}", Some(true)),
            ("a count", r"^a{2}$", "aa", Some(true)),
            ("a Unicode class", r"^\p{L}$", "é", Some(true)),
            ("a look-ahead", r"^(?!a)", "b", None),
        ];
        for (name, pattern, text, expected) in cases {
            assert_eq!(Re2::new(pattern).matches(text), expected, "{name}");
        }
    }
}
