//! Writes YAML. These bytes are a stored format: a change here rewrites every user's output.
//!
//! A string is left unquoted only if it reads back the same in YAML 1.1, in YAML 1.2 and in Go's dialect.

use std::fmt::Write;

use crate::value::{Map, Value};

/// Readers look only 1,024 characters ahead for a key's colon. A longer key than this is marked with `?`.
pub(super) const LONGEST_IMPLICIT_KEY: usize = 1000;

pub fn emit(value: &Value) -> String {
    let mut out = String::new();
    emit_into(&mut out, value);
    out
}

pub fn emit_into(out: &mut String, value: &Value) {
    node(out, value, 0);
}

/// Any value on one line.
pub fn scalar(value: &Value) -> String {
    let mut out = String::new();
    inline(&mut out, value);
    out
}

/// Writes a value whose first line is already indented to `indent`.
fn node(out: &mut String, value: &Value, indent: usize) {
    match value {
        Value::Map(map) if !map.is_empty() => mapping(out, map, indent),
        Value::List(items) if !items.is_empty() => list(out, items, indent),
        Value::Str(text) if indent > 0 && fits_block(text) => block(out, text, indent),
        _ => {
            inline(out, value);
            out.push('\n');
        }
    }
}

fn mapping(out: &mut String, map: &Map, indent: usize) {
    let mut is_first = true;
    let mut write = |key: &str, value: &Value| {
        if !is_first {
            pad(out, indent);
        }
        is_first = false;
        entry(out, key, value, indent);
    };
    if map.iter().any(|(key, _)| is_leading(key)) {
        for key in leading_keys(map) {
            if let Some(value) = map.get(key) {
                write(key, value);
            }
        }
    }
    for (key, value) in map.iter() {
        if !is_leading(key) {
            write(key, value);
        }
    }
}

fn is_leading(key: &str) -> bool {
    matches!(key, "apiVersion" | "kind" | "metadata" | "name")
}

/// The order of the keys that come first. The others follow in sorted order.
fn leading_keys(map: &Map) -> [&'static str; 4] {
    let is_object = map.get("apiVersion").is_some()
        && map.get("kind").is_some()
        && map.get("metadata").is_some();
    if is_object {
        ["apiVersion", "kind", "metadata", "name"]
    } else {
        ["name", "apiVersion", "kind", "metadata"]
    }
}

fn list(out: &mut String, items: &[Value], indent: usize) {
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            pad(out, indent);
        }
        out.push_str("- ");
        node(out, item, indent + 2);
    }
}

fn entry(out: &mut String, key: &str, value: &Value, indent: usize) {
    let start = out.len();
    string(out, key);
    if out.len() - start > LONGEST_IMPLICIT_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    out.push(':');
    match value {
        // The dashes line up with the key, as kubectl writes them.
        Value::List(items) if !items.is_empty() => {
            out.push('\n');
            pad(out, indent);
            list(out, items, indent);
        }
        Value::Map(map) if !map.is_empty() => {
            out.push('\n');
            pad(out, indent + 2);
            mapping(out, map, indent + 2);
        }
        _ => {
            out.push(' ');
            node(out, value, indent + 2);
        }
    }
}

fn pad(out: &mut String, indent: usize) {
    // Indents are even.
    for _ in 0..indent / 2 {
        out.push_str("  ");
    }
}

fn append(out: &mut String, text: std::fmt::Arguments) {
    out.write_fmt(text)
        .expect("writing to a string cannot fail");
}

fn inline(out: &mut String, value: &Value) {
    match value {
        Value::Str(text) => string(out, text),
        Value::Int(number) => append(out, format_args!("{number}")),
        Value::Float(number) => float(out, *number),
        _ => append(out, format_args!("{value}")),
    }
}

fn float(out: &mut String, number: f64) {
    if (1e-6..1e15).contains(&number.abs()) {
        append(out, format_args!("{number}"));
        return;
    }
    // YAML 1.1 needs a dot in a float, and a sign in its exponent.
    let scientific = format!("{number:e}");
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    let dot = if digits.contains('.') { "" } else { ".0" };
    let sign = if exponent.starts_with('-') { "" } else { "+" };
    append(out, format_args!("{digits}{dot}e{sign}{exponent}"));
}

fn string(out: &mut String, text: &str) {
    if fits_plain(text) {
        out.push_str(text);
    } else if suits_single_quotes(text) {
        out.extend(["'", text, "'"]);
    } else {
        double_quoted(out, text);
    }
}

/// JSON and patterns read better without backslashes.
fn suits_single_quotes(text: &str) -> bool {
    text.contains(['"', '\\']) && text.chars().all(|c| c != '\'' && is_visible(c))
}

fn double_quoted(out: &mut String, text: &str) {
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if is_visible(c) => out.push(c),
            _ => append(out, format_args!("\\u{:04X}", u32::from(c))),
        }
    }
    out.push('"');
}

fn block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    // Otherwise a reader takes the indent from the first line that has text.
    if text.starts_with([' ', '\n']) {
        out.push('2');
    }
    // A block ends in one line break. With `+` it keeps all, and with `-` none.
    if text.ends_with("\n\n") {
        out.push('+');
    } else if !text.ends_with('\n') {
        out.push('-');
    }
    out.push('\n');
    for line in text.split_terminator('\n') {
        if !line.is_empty() {
            pad(out, indent);
        }
        out.push_str(line);
        out.push('\n');
    }
}

/// Fixed ranges rather than Unicode's tables, which change between releases of Rust.
fn is_visible(c: char) -> bool {
    !matches!(c, '\0'..='\x1F' | '\x7F'..='\u{A0}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
        | '\u{2060}'..='\u{2069}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

fn fits_block(text: &str) -> bool {
    text.bytes()
        .fold(false, |found, byte| found | (byte == b'\n'))
        && !text.trim_start_matches([' ', '\n']).starts_with('\t')
        && !text.trim_matches([' ', '\n']).is_empty()
        && text
            .chars()
            .all(|c| c == '\n' || c == '\t' || is_visible(c))
}

pub(super) fn fits_plain(text: &str) -> bool {
    starts_as_a_string(text) && !is_keyword(text) && continues_as_a_string(text)
}

/// Whether the start rules out YAML's indicators, numbers and timestamps.
fn starts_as_a_string(text: &str) -> bool {
    let bytes = text.as_bytes();
    match bytes {
        [
            b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'$' | b'(' | b'^' | 0x80..,
            ..,
        ] => true,
        // A command's flag.
        [b'-', b'-', letter, ..] | [b'-', letter, ..] if letter.is_ascii_alphabetic() => true,
        // The marker of a document's end.
        [b'.', b'.', b'.', ..] => false,
        [b'0'..=b'9' | b'+' | b'.' | b'_', ..] => !bytes.iter().all(may_be_in_number_or_timestamp),
        _ => false,
    }
}

fn may_be_in_number_or_timestamp(byte: &u8) -> bool {
    byte.is_ascii_hexdigit() || b"xXoO_+-.:,TtZz ".contains(byte)
}

fn is_keyword(text: &str) -> bool {
    const KEYWORDS: [&str; 13] = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", "+.inf", "-.inf",
        ".nan",
    ];
    const LONGEST: usize = 5;
    text.len() <= LONGEST && KEYWORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Whether nothing in the text would end a plain scalar, or be lost from one.
fn continues_as_a_string(text: &str) -> bool {
    // Most strings pass this. Unlike `all`, a fold has no early exit, so the compiler can vectorise it.
    let is_simple = text.as_bytes().iter().fold(true, |so_far, byte| {
        so_far & (byte.is_ascii_graphic() && *byte != b':')
    });
    if is_simple {
        return true;
    }
    text.chars().all(is_visible)
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
}
