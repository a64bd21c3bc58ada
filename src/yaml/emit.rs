//! Writes YAML. These bytes are a stored format: a change here rewrites every user's output.
//!
//! A string is left unquoted only if it reads back the same in YAML 1.1, in YAML 1.2 and in Go's dialect.

use std::fmt::Write;

use crate::value::Value;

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
        Value::Map(map) if !map.is_empty() => {
            let is_object = map.get("apiVersion").is_some() && map.get("kind").is_some();
            let first: &[&str] = match () {
                () if is_object && map.get("metadata").is_some() => {
                    &["apiVersion", "kind", "metadata", "name"]
                }
                () => &["name", "apiVersion", "kind", "metadata"],
            };
            let leading = first.iter().filter_map(|key| Some((*key, map.get(key)?)));
            let rest = map
                .iter()
                .map(|(key, value)| (key.as_str(), value))
                .filter(|(key, _)| !first.contains(key));
            for (position, (key, value)) in leading.chain(rest).enumerate() {
                pad(out, if position == 0 { 0 } else { indent });
                entry(out, key, value, indent);
            }
        }
        Value::List(items) if !items.is_empty() => {
            for (position, item) in items.iter().enumerate() {
                pad(out, if position == 0 { 0 } else { indent });
                out.push_str("- ");
                node(out, item, indent + 2);
            }
        }
        Value::Str(text) if indent > 0 && fits_block(text) => block(out, text, indent),
        _ => {
            inline(out, value);
            out.push('\n');
        }
    }
}

fn entry(out: &mut String, key: &str, value: &Value, indent: usize) {
    let start = out.len();
    string(out, key);
    // Readers look only 1,024 characters ahead for the colon.
    if out.len() - start > 1000 {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(out, indent);
    }
    out.push(':');
    let below = if value.items().is_empty() {
        indent + 2
    } else {
        indent
    };
    if value.items().is_empty() && value.entries().is_empty() {
        out.push(' ');
    } else {
        out.push('\n');
        pad(out, below);
    }
    node(out, value, below);
}

fn pad(out: &mut String, indent: usize) {
    // Indents are even.
    (0..indent / 2).for_each(|_| out.push_str("  "));
}

fn inline(out: &mut String, value: &Value) {
    let _ = match value {
        Value::Str(text) => return string(out, text),
        Value::Int(number) => write!(out, "{number}"),
        // YAML 1.1 needs a dot in a float, and a sign in its exponent.
        Value::Float(number) if !(1e-6..1e15).contains(&number.abs()) => {
            let text = format!("{number:e}");
            let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
            let dot = if digits.contains('.') { "" } else { ".0" };
            write!(
                out,
                "{digits}{dot}e{}{exponent}",
                if exponent.starts_with('-') { "" } else { "+" }
            )
        }
        Value::Float(number) => write!(out, "{number}"),
        _ => write!(out, "{value}"),
    };
}

fn string(out: &mut String, text: &str) {
    if fits_plain(text) {
        return out.push_str(text);
    }
    // JSON and patterns read better without backslashes.
    if text.contains(['"', '\\']) && text.chars().all(|c| c != '\'' && is_visible(c)) {
        return out.extend(["'", text, "'"]);
    }
    out.push('"');
    for c in text.chars() {
        match c {
            '"' => out.push_str("\\\""),
            '\\' => out.push_str("\\\\"),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if is_visible(c) => out.push(c),
            _ => drop(write!(out, "\\u{:04X}", u32::from(c))),
        }
    }
    out.push('"');
}

fn block(out: &mut String, text: &str, indent: usize) {
    out.push('|');
    if text.starts_with([' ', '\n']) {
        out.push('2');
    }
    match text.strip_suffix('\n') {
        None => out.push('-'),
        Some(body) if body.ends_with('\n') => out.push('+'),
        Some(_) => {}
    }
    out.push('\n');
    for line in text.split_terminator('\n') {
        pad(out, if line.is_empty() { 0 } else { indent });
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
    text.contains('\n')
        && !text.trim_start_matches([' ', '\n']).starts_with('\t')
        && !text.trim_matches([' ', '\n']).is_empty()
        && text
            .chars()
            .all(|c| c == '\n' || c == '\t' || is_visible(c))
}

fn fits_plain(text: &str) -> bool {
    const WORDS: [&str; 13] = [
        "y", "n", "yes", "no", "on", "off", "true", "false", "null", ".inf", "+.inf", "-.inf",
        ".nan",
    ];
    let bytes = text.as_bytes();
    let numeric = |byte: &u8| byte.is_ascii_hexdigit() || b"xXoO_+-.:,TtZz ".contains(byte);
    let starts_well = match bytes {
        [
            b'a'..=b'z' | b'A'..=b'Z' | b'/' | b'$' | b'(' | b'^' | 0x80..,
            ..,
        ] => true,
        [b'-', b'-', letter, ..] | [b'-', letter, ..] if letter.is_ascii_alphabetic() => true,
        [b'.', b'.', b'.', ..] => false,
        [b'0'..=b'9' | b'+' | b'.' | b'_', ..] => !bytes.iter().all(numeric),
        _ => false,
    };
    let simple = |byte: &u8| byte.is_ascii_graphic() && *byte != b':';
    starts_well
        && (bytes.len() > 5 || !WORDS.iter().any(|word| text.eq_ignore_ascii_case(word)))
        && (bytes.iter().fold(true, |all, byte| all & simple(byte))
            || (text.chars().all(is_visible)
                && !text.ends_with([' ', ':'])
                && !text.contains(": ")
                && !text.contains(" #")))
}
