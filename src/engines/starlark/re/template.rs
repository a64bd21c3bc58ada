//! The replacement of `re.sub`, in which `\1` and `\g<name>` stand for groups. `$` is only itself, as in Python.

use std::str::Chars;

use anyhow::{Context as _, bail};
use regex::{Captures, Regex};

pub struct Template(Vec<Piece>);

enum Piece {
    Character(char),
    Group(usize),
}

impl Template {
    pub fn parse(text: &str, regex: &Regex) -> anyhow::Result<Template> {
        let mut pieces = Vec::new();
        let mut rest = text.chars();
        while let Some(character) = rest.next() {
            if character != '\\' {
                pieces.push(Piece::Character(character));
            } else if let Some(name) = take_group_name(&mut rest) {
                pieces.push(Piece::Group(group_number(name, regex)?));
            } else {
                pieces.extend(unescape(rest.next())?.into_iter().map(Piece::Character));
            }
        }
        Ok(Template(pieces))
    }

    pub fn write(&self, found: &Captures, text: &mut String) {
        for piece in &self.0 {
            match piece {
                Piece::Character(character) => text.push(*character),
                Piece::Group(number) => text.extend(found.get(*number).map(|group| group.as_str())),
            }
        }
    }
}

/// After a backslash: one or two digits, or what is in `g<…>`.
fn take_group_name<'t>(rest: &mut Chars<'t>) -> Option<&'t str> {
    let text = rest.as_str();
    let digits = text.bytes().take(2).take_while(u8::is_ascii_digit).count();
    let (name, after) = if digits > 0 {
        text.split_at(digits)
    } else {
        text.strip_prefix("g<")?.split_once('>')?
    };
    *rest = after.chars();
    Some(name)
}

fn group_number(name: &str, regex: &Regex) -> anyhow::Result<usize> {
    let number = match name.parse() {
        Ok(number) => Some(number),
        Err(_) => regex.capture_names().position(|known| known == Some(name)),
    };
    number
        .filter(|number| *number < regex.captures_len())
        .with_context(|| {
            format!("the replacement names the group `{name}`, which the pattern lacks")
        })
}

/// What a backslash and the character after it stand for.
fn unescape(escaped: Option<char>) -> anyhow::Result<Vec<char>> {
    Ok(match escaped {
        Some('n') => vec!['\n'],
        Some('r') => vec!['\r'],
        Some('t') => vec!['\t'],
        Some('\\') => vec!['\\'],
        Some(other) if !other.is_ascii_alphabetic() => vec!['\\', other],
        Some(letter) => {
            bail!("`\\{letter}` means nothing in a replacement; a group is `\\1` or `\\g<name>`")
        }
        None => bail!("the replacement ends in a backslash"),
    })
}
