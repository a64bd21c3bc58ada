//! Reads back the simplest of what `emit` writes, several times faster than a parser of all YAML can.

use std::str::SplitTerminator;

use super::emit::{LONGEST_IMPLICIT_KEY, fits_plain};
use crate::value::{Map, Value};

const MOST_INDENT: usize = 100;

/// `None` unless the text is one mapping of blocks and one-line scalars, after at most one line of comment.
pub fn read_simple(text: &str) -> Option<Value> {
    let mut reader = Reader {
        lines: text.split_terminator('\n'),
        line: None,
    };
    reader.advance();
    if text.starts_with('#') && is_printable(reader.line?.text) {
        reader.advance();
    }
    let value = reader.mapping(0)?;
    reader.line.is_none().then_some(value)
}

struct Reader<'a> {
    lines: SplitTerminator<'a, char>,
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
        self.line = self.lines.next().map(|whole| {
            let indent = whole.bytes().take_while(|byte| *byte == b' ').count();
            Line {
                indent,
                text: &whole[indent..],
            }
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
        Some(Value::List(items))
    }
}

/// A plain key with no colon in it, and what follows its colon.
fn split_key(text: &str) -> Option<(&str, &str)> {
    let colon = text.bytes().position(|byte| byte == b':')?;
    let key = &text[..colon];
    let rest = &text[colon + 1..];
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
    use crate::yaml::{emit, read_one};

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

    const LINE: &str = "( {2}){0,2}(- )?([aby]:|[aby]: (a|b c|a:b|a: b|a #|1|010|1_0|no|true|\"1\"|\\{\\}|\\||&a)|a|1|#|---| )?\n";

    proptest! {
        #![proptest_config(seeded(2000))]

        #[test]
        fn what_it_reads_of_emitted_text_is_the_value(value in any_value()) {
            let value = value!({"a": value});
            if let Some(read) = read_simple(&emit(&value)) {
                prop_assert_eq!(read, value);
            }
        }

        #[test]
        fn what_it_reads_of_any_text_is_what_the_parser_reads(lines in prop::collection::vec(LINE, 0..3)) {
            for start in ["", "c:\n", "c:\n- d: 1\n", "c:\n  d: e\n"] {
                let text = format!("{start}{}", lines.concat());
                if let Some(read) = read_simple(&text) {
                    let parsed = read_one("a.yaml", text.as_bytes()).ok();
                    prop_assert_eq!(Some(read), parsed.map(|document| document.value), "{}", text);
                }
            }
        }
    }
}
