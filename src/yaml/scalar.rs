//! What an unquoted scalar means to kubectl, which reads YAML 1.1 with Go's number syntax.

use crate::value::Value;

/// `None` for infinity and NaN, which JSON cannot hold.
pub fn resolve(text: &str) -> Option<Value> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
            Value::Bool(true)
        }
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => {
            Value::Bool(false)
        }
        ".nan" | ".NaN" | ".NAN" => return None,
        _ if matches!(unsigned(text), ".inf" | ".Inf" | ".INF") => return None,
        _ => number(text).unwrap_or_else(|| text.into()),
    })
}

fn number(text: &str) -> Option<Value> {
    match text.bytes().next()? {
        // After a leading dot, Go allows an underscore only between two digits.
        b'.' if has_underscores_only_between_digits(text) => float(&text.replace('_', "")),
        b'0'..=b'9' | b'+' | b'-' => {
            let plain = text.replace('_', "");
            integer(&plain).or_else(|| float(&plain))
        }
        _ => None,
    }
}

fn has_underscores_only_between_digits(text: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

fn integer(text: &str) -> Option<Value> {
    let body = unsigned(text);
    let (radix, digits) = match body.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &body[2..]),
        [b'0', b'o' | b'O', ..] => (8, &body[2..]),
        [b'0', b'b' | b'B', ..] => (2, &body[2..]),
        [b'0', _, ..] => (8, body),
        _ => (10, body),
    };
    if digits.starts_with(['+', '-']) {
        // Go's YAML library passes what follows `0b` on with its sign.
        let signed = text.strip_prefix("0b")?;
        return i64::from_str_radix(signed, 2).ok().map(Value::Int);
    }
    let magnitude = u64::from_str_radix(digits, radix).ok()?;
    let number = if text.starts_with('-') {
        -i128::from(magnitude)
    } else {
        i128::from(magnitude)
    };
    match i64::try_from(number) {
        Ok(number) => Some(Value::Int(number)),
        // Go then tries an unsigned integer, which takes no sign.
        Err(_) if text.starts_with(['+', '-']) => None,
        Err(_) => Value::float(magnitude as f64),
    }
}

fn float(text: &str) -> Option<Value> {
    // Rust would also read words such as `-inf`.
    let is_numeric = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    if !is_numeric {
        return None;
    }
    Value::float(text.parse().ok()?)
}
