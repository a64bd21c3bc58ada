//! Reads the simplest YAML, as most manifests and most of what `emit` writes are, several times faster than a parser of
//! all YAML can. It gives up on anything else, and on every fault, so it has no messages of its own.

use super::emit::{LONGEST_IMPLICIT_KEY, fits_plain};
use crate::text::{Lines, cut};
use crate::value::{Map, Value, fitted};

/// With these, no text is over a limit on depth or on values.
const MOST_INDENT: usize = 100;
const MOST_BYTES: usize = 1 << 20;

/// `None` unless the text is one mapping of blocks and one-line scalars, with any comments on lines of their own.
pub fn read_simple(text: &str) -> Option<Value> {
    if text.len() > MOST_BYTES {
        return None;
    }
    let mut reader = Reader {
        lines: Lines(text.strip_prefix("---\n").unwrap_or(text)),
        line: None,
    };
    reader.advance();
    let value = reader.mapping(0)?;
    reader.line.is_none().then_some(value)
}

struct Reader<'a> {
    lines: Lines<'a>,
    /// `None` at the end.
    line: Option<Line<'a>>,
}

#[derive(Clone, Copy)]
struct Line<'a> {
    indent: usize,
    text: &'a str,
}

impl<'a> Reader<'a> {
    fn advance(&mut self) {
        self.line = self.lines.find_map(|whole| {
            let indent = whole.bytes().take_while(|byte| *byte == b' ').count();
            let text = &whole[indent..];
            let is_skipped = text.is_empty() || (text.starts_with('#') && is_printable(text));
            (!is_skipped).then_some(Line { indent, text })
        });
    }

    fn text_at(&self, indent: usize) -> Option<&'a str> {
        let line = self.line?;
        (line.indent == indent).then_some(line.text)
    }

    fn item_at(&self, indent: usize) -> Option<&'a str> {
        self.text_at(indent)?.strip_prefix("- ")
    }

    fn mapping(&mut self, indent: usize) -> Option<Value> {
        if indent > MOST_INDENT {
            return None;
        }
        let mut entries = Vec::new();
        while let Some(text) = self.text_at(indent) {
            let (key, rest) = split_key(text)?;
            self.advance();
            let value = if let Some(written) = rest.strip_prefix(' ') {
                scalar(written)?
            } else if self.item_at(indent).is_some() {
                self.list(indent)?
            } else if self.item_at(indent + 2).is_some() {
                self.list(indent + 2)?
            } else {
                self.mapping(indent + 2)?
            };
            entries.push((key.into(), value));
        }
        let count = entries.len();
        let map = Map::from(entries);
        // A key that is there twice needs a message.
        (count > 0 && map.len() == count).then_some(Value::Map(map))
    }

    fn list(&mut self, indent: usize) -> Option<Value> {
        let mut items = Vec::new();
        while let Some(text) = self.item_at(indent) {
            if split_key(text).is_some() {
                let indent = indent + 2;
                self.line = Some(Line { indent, text });
                items.push(self.mapping(indent)?);
            } else {
                items.push(scalar(text)?);
                self.advance();
            }
        }
        Some(Value::List(fitted(items)))
    }
}

/// A plain key with no colon in it, and what follows its colon.
fn split_key(text: &str) -> Option<(&str, &str)> {
    let (key, rest) = cut(text, b':')?;
    let is_key = (rest.is_empty() || rest.starts_with(' '))
        && key.len() <= LONGEST_IMPLICIT_KEY
        && fits_plain(key);
    is_key.then_some((key, rest))
}

fn scalar(written: &str) -> Option<Value> {
    if fits_plain(written) {
        return Some(written.into());
    }
    if let Some(quoted) = written.strip_prefix('"') {
        let text = quoted.strip_suffix('"')?;
        let is_literal = is_printable(text) && !text.contains(['"', '\\']);
        return is_literal.then(|| text.into());
    }
    match written {
        "true" => Some(Value::Bool(true)),
        "false" => Some(Value::Bool(false)),
        "{}" => Some(Value::Map(Map::default())),
        "[]" => Some(Value::List(Vec::new())),
        "0" => Some(Value::Int(0)),
        // With a zero in front, it would be octal.
        _ if written.starts_with(|first| matches!(first, '1'..='9')) => {
            written.parse().ok().map(Value::Int)
        }
        _ => None,
    }
}

fn is_printable(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_value, seeded};
    use crate::value::value;
    use crate::yaml::{Duplicates, Source, emit, parse};

    #[test]
    fn it_reads_a_usual_object() {
        let object = value!({
            "kind": "Pod",
            "spec": {
                "containers": [
                    {"name": "a", "image": "example.com/a:1", "args": ["--port", "80", "a b"], "ports": [{"port": 80}]},
                    {"name": "b", "resources": {}, "env": [], "tty": true},
                ],
                "priority": 0,
            },
        });
        assert_eq!(
            read_simple(&format!("# Mark\n{}", emit(&object))),
            Some(object)
        );
    }

    const LINE: &str = "( ? ?)( {2}){0,2}(- ){0,2}([aby]:|[aby]: (a|b c|a:b|a: b|a #|a#|1|010|1_0|1e3|no|true|\"1\"|\"a\"#|\\{\\}|\\||&a|é|a\r|a\t)|<<: a|a|1|#|# a: b|#\u{2028}a: b|---|\\.\\.\\.|%A| |\t)?\n?";

    proptest! {
        #![proptest_config(seeded(4000))]

        #[test]
        fn what_it_reads_of_emitted_text_is_the_value(value in any_value()) {
            let value = value!({"a": value});
            if let Some(read) = read_simple(&emit(&value)) {
                prop_assert_eq!(read, value);
            }
        }

        #[test]
        fn what_it_reads_of_any_text_is_what_the_parser_reads(lines in prop::collection::vec(LINE, 0..3)) {
            for start in ["", "---\n", "c:\n", "c:\n- d: 1\n", "c:\n  - d\n", "c:\n  - d: 1\n", "c:\n  d: e\n"] {
                let text = format!("{start}{}", lines.concat());
                if let Some(read) = read_simple(&text) {
                    let parsed = parse::in_full(&Source::new(&"a.yaml".into(), &text, 1), Duplicates::Warn);
                    prop_assert!(parsed.problems.is_empty(), "{}", text);
                    prop_assert_eq!(Some(read), parsed.value, "{}", text);
                }
            }
        }
    }
}
