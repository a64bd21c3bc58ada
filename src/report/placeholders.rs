//! Takes an object's own names out of its lines, so that changes which differ only by name fold.

use std::cmp::Reverse;

use super::lines::{Line, Sign};
use crate::compare::Change;

pub const ENVIRONMENT: &str = "‹environment›";

struct Placeholder<'a> {
    name: &'a str,
    shown_as: &'static str,
}

/// Lines with a placeholder for each whole word that is the name of the object, its namespace or its parent.
pub fn for_names(change: &Change, lines: &[Line]) -> Vec<Line> {
    let id = change.id();
    let parent = match &change.owner().parent {
        Some(parent) => parent.name.as_str(),
        None => "",
    };
    let mut placeholders = [
        Placeholder {
            name: parent,
            shown_as: "‹parent›",
        },
        Placeholder {
            name: &id.namespace,
            shown_as: "‹namespace›",
        },
        Placeholder {
            name: &id.name,
            shown_as: "‹name›",
        },
    ];
    // One name may start with another, as `shop-web` does with `shop`.
    placeholders.sort_by_key(|placeholder| Reverse(placeholder.name.len()));
    lines
        .iter()
        .map(|line| line.sign.line(replace_names(&line.text, &placeholders)))
        .collect()
}

/// A text with placeholders for the name and the namespace of the object's parent alone.
pub fn for_parent(change: &Change, text: &str) -> String {
    let Some(parent) = &change.owner().parent else {
        return text.into();
    };
    let mut placeholders = [
        Placeholder {
            name: &parent.name,
            shown_as: "‹parent›",
        },
        Placeholder {
            name: &parent.namespace,
            shown_as: "‹namespace›",
        },
    ];
    placeholders.sort_by_key(|placeholder| Reverse(placeholder.name.len()));
    replace_names(text, &placeholders)
}

/// The same as [`for_names`], for one text.
pub fn in_text(change: &Change, text: &str) -> String {
    let mut lines = for_names(change, &[Sign::Remark.line(text)]);
    lines.remove(0).text
}

/// A text with a placeholder for each whole word that is the environment's name.
pub fn for_environment(text: &str, environment: &str) -> String {
    if !text.contains(environment) {
        return text.into();
    }
    let placeholder = Placeholder {
        name: environment,
        shown_as: ENVIRONMENT,
    };
    replace_names(text, &[placeholder])
}

fn replace_names(text: &str, placeholders: &[Placeholder]) -> String {
    let mut replaced = String::with_capacity(text.len());
    let mut rest = text;
    while !rest.is_empty() {
        let found = placeholders
            .iter()
            .find(|placeholder| starts_with_word(rest, placeholder.name));
        if let Some(placeholder) = found {
            replaced.push_str(placeholder.shown_as);
            rest = &rest[placeholder.name.len()..];
        } else {
            let token = first_token(rest);
            replaced.push_str(token);
            rest = &rest[token.len()..];
        }
    }
    replaced
}

fn starts_with_word(text: &str, word: &str) -> bool {
    !word.is_empty()
        && text
            .strip_prefix(word)
            .is_some_and(|after| !after.starts_with(char::is_alphanumeric))
}

/// The letters and digits that a text starts with, or else its first character.
fn first_token(text: &str) -> &str {
    match text.char_indices().find(|(_, c)| !c.is_alphanumeric()) {
        Some((0, separator)) => &text[..separator.len_utf8()],
        Some((end, _)) => &text[..end],
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_names_are_replaced() {
        let change = Change::for_test("shop", "shop-web", Vec::new());
        let cases = [
            (
                "the longer name wins",
                "shop-web.shop.svc",
                "‹name›.‹parent›.svc",
            ),
            ("inside a word", "workshop shops", "workshop shops"),
            ("the longer name goes on", "shop-webs", "‹parent›-webs"),
            ("beside a wide character", "a→shop", "a→‹parent›"),
        ];
        for (case, text, expected) in cases {
            let lines = for_names(&change, &[Sign::Changed.line(text)]);
            assert_eq!(lines, [Sign::Changed.line(expected)], "{case}");
        }
    }
}
