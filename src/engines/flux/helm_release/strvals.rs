//! The syntax of Helm's `--set`, in which helm-controller puts one value at a `targetPath`.
//!
//! The path and the value are joined first, so a comma in the value starts another assignment.

use std::iter::Peekable;
use std::str::Chars;

use crate::value::{FieldPath, Step, Value, value};

/// Both are Helm's.
const HIGHEST_INDEX: usize = 65_536;
const MOST_LEVELS: usize = 30;

/// Neither sort quotes the text, which may be a Secret's.
#[derive(Debug, PartialEq)]
pub enum Fault {
    Syntax,
    /// The path leads through something that is not a mapping or a list.
    Collision,
}

#[derive(Clone, Copy, PartialEq)]
enum Typing {
    Guessed,
    Strings,
}

struct Parser<'a> {
    characters: Peekable<Chars<'a>>,
    typing: Typing,
}

/// Text with its escapes undone, and the character that ended it.
struct Token {
    text: String,
    end: Option<char>,
}

/// A value in quotes is a string, and loses them. It gives the paths of the integers that it has set.
pub fn set(values: &mut Value, path: &str, text: &str) -> Result<Vec<FieldPath>, Fault> {
    let is_quoted = |quote: char| text.starts_with(quote) && text.ends_with(quote);
    if is_quoted('"') || is_quoted('\'') {
        let text = text.trim_matches(['"', '\'']);
        assign_all(values, &format!("{path}={text}"), Typing::Strings)
    } else {
        assign_all(values, &format!("{path}={text}"), Typing::Guessed)
    }
}

pub fn set_literal(values: &mut Value, path: &str, text: &str) -> Result<Vec<FieldPath>, Fault> {
    let mut line = format!("{path}=");
    for character in text.chars() {
        if matches!(character, '\\' | ',' | '{') {
            line.push('\\');
        }
        line.push(character);
    }
    assign_all(values, &line, Typing::Strings)
}

fn assign_all(values: &mut Value, line: &str, typing: Typing) -> Result<Vec<FieldPath>, Fault> {
    let mut parser = Parser {
        characters: line.chars().peekable(),
        typing,
    };
    let mut integers = Vec::new();
    while parser.characters.peek().is_some() {
        let path = FieldPath(parser.path()?);
        let value = parser.value()?;
        if value.as_int().is_some() {
            integers.push(path.clone());
        }
        for (index, item) in value.items().iter().enumerate() {
            if item.as_int().is_some() {
                integers.push(path.clone().index(index));
            }
        }
        assign(values, &path.0, value)?;
    }
    Ok(integers)
}

fn assign(place: &mut Value, path: &[Step], value: Value) -> Result<(), Fault> {
    match path {
        [] => *place = value,
        [Step::Item(_), ..] => return Err(Fault::Syntax),
        [Step::Key(key), ..] if key.is_empty() => {}
        [Step::Key(key), rest @ ..] => {
            if place.as_map().is_none() {
                return Err(Fault::Collision);
            }
            if place.get(key).is_none() {
                place.set(key, empty_for(rest));
            }
            assign(place.entry(key), rest, value)?;
        }
        [Step::Index(index), rest @ ..] => {
            let Value::List(items) = place else {
                return Err(Fault::Collision);
            };
            if items.len() <= *index {
                items.resize(index + 1, Value::Null);
            }
            let item = &mut items[*index];
            // In a list, Helm makes room for a key where it would refuse in a mapping.
            if item.is_null() || (matches!(rest, [Step::Key(_), ..]) && item.as_map().is_none()) {
                *item = empty_for(rest);
            }
            assign(item, rest, value)?;
        }
    }
    Ok(())
}

fn empty_for(path: &[Step]) -> Value {
    match path {
        [Step::Index(_), ..] => Value::List(Vec::new()),
        _ => value!({}),
    }
}

impl Parser<'_> {
    /// Up to and with the `=`.
    fn path(&mut self) -> Result<Vec<Step>, Fault> {
        let mut path = Vec::new();
        for _ in 0..=MOST_LEVELS {
            let key = self.until(&['=', '[', ',', '.']);
            path.push(Step::Key(key.text.into()));
            let mut end = key.end;
            while end == Some('[') && path.len() < 2 * MOST_LEVELS {
                path.push(self.index()?);
                end = self.characters.next();
            }
            match end {
                Some('=') => return Ok(path),
                Some('.') => {}
                _ => break,
            }
        }
        Err(Fault::Syntax)
    }

    fn index(&mut self) -> Result<Step, Fault> {
        let digits = self.until(&[']']);
        match digits.text.parse() {
            Ok(index) if index <= HIGHEST_INDEX && digits.end.is_some() => Ok(Step::Index(index)),
            _ => Err(Fault::Syntax),
        }
    }

    fn value(&mut self) -> Result<Value, Fault> {
        if self.characters.next_if_eq(&'{').is_none() {
            let token = self.until(&[',']);
            return Ok(self.typed(token.text));
        }
        let mut items = Vec::new();
        loop {
            let token = self.until(&[',', '}']);
            items.push(self.typed(token.text));
            if token.end.ok_or(Fault::Syntax)? == '}' {
                self.characters.next_if_eq(&',');
                return Ok(Value::List(items));
            }
        }
    }

    fn typed(&self, text: String) -> Value {
        if self.typing == Typing::Strings {
            return text.into();
        }
        match text.to_ascii_lowercase().as_str() {
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "null" => Value::Null,
            "0" => Value::Int(0),
            digits if digits.starts_with('0') => text.into(),
            digits => digits.parse().map_or(text.into(), Value::Int),
        }
    }

    fn until(&mut self, ends: &[char]) -> Token {
        let mut text = String::new();
        while let Some(character) = self.characters.next() {
            if ends.contains(&character) {
                let end = Some(character);
                return Token { text, end };
            }
            if character == '\\' {
                text.extend(self.characters.next());
            } else {
                text.push(character);
            }
        }
        Token { text, end: None }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_value_is_read_as_helm_reads_set() {
        let cases = [
            ("a.b", "x", r#"{"a":{"b":"x"}}"#),
            ("a\\.b", "x=y", r#"{"a.b":"x=y"}"#),
            ("a", "", r#"{"a":""}"#),
            ("a", "TRUE", r#"{"a":true}"#),
            ("a", "null", r#"{"a":null}"#),
            ("a", "-12", r#"{"a":-12}"#),
            ("a", "012", r#"{"a":"012"}"#),
            ("a", "1.5", r#"{"a":"1.5"}"#),
            ("a", "3\n", r#"{"a":"3\n"}"#),
            ("a", "'3'", r#"{"a":"3"}"#),
            ("a", "{1,b}", r#"{"a":[1,"b"]}"#),
            ("a", "x\\,y", r#"{"a":"x,y"}"#),
            ("a", "x,b=2", r#"{"a":"x","b":2}"#),
            ("a[1].b", "x", r#"{"a":[null,{"b":"x"}]}"#),
            ("a[0][1]", "x", r#"{"a":[[null,"x"]]}"#),
            ("a", "x,y", "Syntax"),
            ("a", "\"x,y\"", "Syntax"),
            ("a", "{x", "Syntax"),
            ("a[99999]", "x", "Syntax"),
            ("a", "x,a.b=1", "Collision"),
        ];
        for (path, text, expected) in cases {
            let mut values = value!({});
            let found = match set(&mut values, path, text) {
                Ok(_) => values.to_string(),
                Err(fault) => format!("{fault:?}"),
            };
            assert_eq!(found, expected, "{path}={text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_literal_value_arrives_as_it_is(text in "[a0,.={}\\[\\]\\\\'\n]{0,8}") {
            let mut values = value!({});
            set_literal(&mut values, "a.b", &text).unwrap();
            prop_assert_eq!(values.at("a.b").as_str(), Some(text.as_str()));
        }
    }
}
