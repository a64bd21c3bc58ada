//! Compiles a pattern with Python's flags, and keeps the last few.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use anyhow::{anyhow, bail};
use regex::{Regex, RegexBuilder};

pub struct Flag {
    pub short_name: &'static str,
    pub name: &'static str,
    pub bit: i32,
}

const IGNORE_CASE: i32 = 2;
const MULTILINE: i32 = 8;
const DOT_ALL: i32 = 16;
const VERBOSE: i32 = 64;

pub const FLAGS: [Flag; 4] = [
    Flag {
        short_name: "I",
        name: "IGNORECASE",
        bit: IGNORE_CASE,
    },
    Flag {
        short_name: "M",
        name: "MULTILINE",
        bit: MULTILINE,
    },
    Flag {
        short_name: "S",
        name: "DOTALL",
        bit: DOT_ALL,
    },
    Flag {
        short_name: "X",
        name: "VERBOSE",
        bit: VERBOSE,
    },
];

/// `\w{1,253}` needs more than the crate's default, as `\w` is all of Unicode's letters.
const MOST_BYTES: usize = 24 << 20;
/// They take a worker's memory from the parents that come later.
const MOST_KEPT: usize = 32;

#[derive(PartialEq, Eq, Hash)]
struct Key {
    pattern: String,
    flags: i32,
}

thread_local! {
    static KEPT: RefCell<HashMap<Key, Rc<Regex>>> = RefCell::default();
}

pub fn compile(pattern: &str, flags: i32) -> anyhow::Result<Rc<Regex>> {
    let key = Key {
        pattern: pattern.into(),
        flags,
    };
    KEPT.with_borrow_mut(|kept| {
        if let Some(regex) = kept.get(&key) {
            return Ok(regex.clone());
        }
        let regex = Rc::new(build(pattern, flags)?);
        if kept.len() >= MOST_KEPT {
            kept.clear();
        }
        kept.insert(key, regex.clone());
        Ok(regex)
    })
}

/// The same for a match of the whole text. `pattern` must be valid.
pub fn compile_anchored(pattern: &str, flags: i32) -> anyhow::Result<Rc<Regex>> {
    // In a verbose pattern, a comment at the end would take in what follows it. So a line ends first, as mere space.
    compile(&format!("\\A(?:{pattern}(?x)\n)\\z"), flags)
}

fn build(pattern: &str, flags: i32) -> anyhow::Result<Regex> {
    if flags & !(IGNORE_CASE | MULTILINE | DOT_ALL | VERBOSE) != 0 {
        bail!("`flags` must be made of `re.I`, `re.M`, `re.S` and `re.X`, joined by `|`");
    }
    let built = RegexBuilder::new(&from_python(pattern))
        .case_insensitive(flags & IGNORE_CASE != 0)
        .multi_line(flags & MULTILINE != 0)
        .dot_matches_new_line(flags & DOT_ALL != 0)
        .ignore_whitespace(flags & VERBOSE != 0)
        .size_limit(MOST_BYTES)
        .build();
    built.map_err(|error| {
        // The lines before the last draw the pattern.
        let text = error.to_string();
        let reason = text.lines().last().unwrap_or_default();
        anyhow!(
            "the pattern is not valid: {}",
            reason.trim_start_matches("error: ")
        )
    })
}

/// Rewrites the escapes that the crate lacks, or reads otherwise.
fn from_python(pattern: &str) -> String {
    let mut rewritten = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            rewritten.push(character);
            continue;
        }
        match characters.next() {
            Some('Z') => rewritten.push_str("\\z"),
            // To the crate, these are the ends of a word.
            Some(bracket @ ('<' | '>')) => rewritten.push(bracket),
            escaped => {
                rewritten.push('\\');
                rewritten.extend(escaped);
            }
        }
    }
    rewritten
}
