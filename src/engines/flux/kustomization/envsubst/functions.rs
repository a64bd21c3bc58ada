//! What Flux's string functions give. Lengths and offsets are in bytes.

use std::iter::Peekable;
use std::str::Chars;

use regex::Regex;

use super::{Function, Reach};
use crate::tree::MAX_BYTES;

/// `None` if the result is too large.
pub fn apply(function: Function, value: &str, arguments: &[String]) -> Option<String> {
    let first = arguments.first().map_or("", String::as_str);
    let second = arguments.get(1).map(String::as_str);
    let (initial, others) = value.split_at(value.chars().next().map_or(0, char::len_utf8));
    Some(match function {
        Function::Default if value.is_empty() => arguments.concat(),
        Function::Plain | Function::Default => value.into(),
        Function::Length => value.len().to_string(),
        Function::Lower => value.to_lowercase(),
        Function::Upper => upper(value),
        Function::LowerFirst => initial.to_lowercase() + others,
        Function::UpperFirst => upper(initial) + others,
        Function::Substring => substring(value, first, second).unwrap_or_else(|| value.into()),
        Function::ReplaceFirst => value.replacen(first, second.unwrap_or_default(), 1),
        Function::ReplaceAll => {
            let replacement = second.unwrap_or_default();
            if value
                .matches(first)
                .count()
                .saturating_mul(replacement.len())
                > MAX_BYTES
            {
                return None;
            }
            value.replace(first, replacement)
        }
        // These two do nothing without a replacement.
        Function::ReplacePrefix => match (value.strip_prefix(first), second) {
            (Some(rest), Some(replacement)) => format!("{replacement}{rest}"),
            _ => value.into(),
        },
        Function::ReplaceSuffix => match (value.strip_suffix(first), second) {
            (Some(rest), Some(replacement)) => format!("{rest}{replacement}"),
            _ => value.into(),
        },
        Function::TrimPrefix(reach) => trim_prefix(value, first, reach).into(),
        // Flux reverses the pattern too, which breaks a class such as `[0-9]`.
        Function::TrimSuffix(reach) => {
            reversed(trim_prefix(&reversed(value), &reversed(first), reach))
        }
    })
}

/// Go leaves a letter such as `ß`, whose capital is two.
fn upper(text: &str) -> String {
    let capital = |letter: char| match letter.to_uppercase().len() {
        1 => letter.to_uppercase().next().unwrap_or(letter),
        _ => letter,
    };
    text.chars().map(capital).collect()
}

/// `None` if an argument is no number.
fn substring(value: &str, offset: &str, length: Option<&str>) -> Option<String> {
    let size = value.len() as i64;
    let offset: i64 = offset.parse().ok()?;
    let start = if offset < 0 { size + offset } else { offset }.clamp(0, size);
    let end = match length.map(str::parse::<i64>).transpose().ok()? {
        None => size,
        Some(length) if length < 0 => size + length,
        Some(length) => start.saturating_add(length),
    };
    let end = end.clamp(start, size);
    let range = start as usize..end as usize;
    let bytes = &value.as_bytes()[range];
    Some(String::from_utf8_lossy(bytes).into())
}

fn reversed(text: &str) -> String {
    text.chars().rev().collect()
}

/// An empty prefix is never tried.
fn trim_prefix<'a>(value: &'a str, glob: &str, reach: Reach) -> &'a str {
    let Some(pattern) = glob_as_regex(glob) else {
        return value;
    };
    let mut ends = (1..=value.len()).filter(|end| {
        value
            .get(..*end)
            .is_some_and(|start| pattern.is_match(start))
    });
    let end = match reach {
        Reach::Shortest => ends.next(),
        Reach::Longest => ends.next_back(),
    };
    &value[end.unwrap_or(0)..]
}

/// globset takes `{a,b}` and `[!a]` otherwise than Go's `path.Match` does.
fn glob_as_regex(glob: &str) -> Option<Regex> {
    let mut pattern = String::from("(?s)^");
    let mut rest = glob.chars().peekable();
    while let Some(next) = rest.next() {
        match next {
            '*' => pattern += ".*",
            '?' => pattern += ".",
            '[' => pattern += &class(&mut rest)?,
            '\\' => pattern += &literal(rest.next()?),
            _ => pattern += &literal(next),
        }
    }
    Regex::new(&format!("{pattern}$")).ok()
}

fn class(rest: &mut Peekable<Chars>) -> Option<String> {
    let negation = if rest.next_if_eq(&'^').is_some() {
        "^"
    } else {
        ""
    };
    let mut members = String::new();
    while members.is_empty() || rest.next_if_eq(&']').is_none() {
        members += &class_member(rest)?;
        if rest.next_if_eq(&'-').is_some() {
            members += "-";
            members += &class_member(rest)?;
        }
    }
    Some(format!("[{negation}{members}]"))
}

fn class_member(rest: &mut Peekable<Chars>) -> Option<String> {
    match rest.next()? {
        '-' | ']' => None,
        '\\' => rest.next().map(literal),
        other => Some(literal(other)),
    }
}

fn literal(character: char) -> String {
    format!("\\x{{{:x}}}", u32::from(character))
}
