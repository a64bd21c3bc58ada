//! `{environment}`, `{folder}` and `{path}` in a template. YAML would read an unquoted `{folder}` as a mapping, so each
//! gets other brackets before the file is parsed.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::problem::Problem;

pub const ENVIRONMENT: &str = "‹environment›";
pub const FOLDER: &str = "‹folder›";
pub const PATH: &str = "‹path›";

/// A template's text with `‹folder›` for `{folder}`, and so on.
pub fn mark(text: &str) -> Cow<'_, str> {
    static KNOWN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$?\{(environment|folder|path)\}").expect("a pattern"));
    KNOWN.replace_all(text, |found: &Captures| {
        // `${folder}` is Flux's own.
        if found[0].starts_with('$') {
            found[0].to_owned()
        } else {
            format!("‹{}›", &found[1])
        }
    })
}

/// The first word in braces, in a text whose placeholders are already marked.
pub fn first_unknown(text: &str) -> Option<&str> {
    static IN_BRACES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:^|[^${])\{([A-Za-z]+)\}").expect("a pattern"));
    let word = IN_BRACES.captures(text)?.get(1)?;
    Some(word.as_str())
}

pub fn varies_by_folder(text: &str) -> bool {
    text.contains(FOLDER) || text.contains(PATH)
}

pub fn as_written(text: &str) -> String {
    text.replace('‹', "{").replace('›', "}")
}

pub fn with_line_as_written(mut problem: Problem) -> Problem {
    if let Some(location) = &mut problem.location {
        location.text = location.text.as_deref().map(as_written);
    }
    problem
}
