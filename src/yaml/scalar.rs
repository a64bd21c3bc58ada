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
    match text.as_bytes()[0] {
        // Here Go allows an underscore only between two digits.
        b'.' if text
            .split('_')
            .skip(1)
            .all(|part| part.starts_with(|c: char| c.is_ascii_digit()))
            && text
                .rsplit('_')
                .skip(1)
                .all(|part| part.ends_with(|c: char| c.is_ascii_digit())) =>
        {
            float(&text.replace('_', ""))
        }
        b'0'..=b'9' | b'+' | b'-' => {
            let plain = text.replace('_', "");
            integer(&plain).or_else(|| float(&plain))
        }
        _ => None,
    }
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
        return text
            .strip_prefix("0b")
            .and_then(|signed| i64::from_str_radix(signed, 2).ok())
            .map(Value::Int);
    }
    let size = u64::from_str_radix(digits, radix).ok()?;
    match i64::try_from(if text.starts_with('-') {
        -i128::from(size)
    } else {
        size.into()
    }) {
        Ok(number) => Some(Value::Int(number)),
        Err(_) if body.len() == text.len() => Value::float(size as f64),
        Err(_) => None,
    }
}

fn float(text: &str) -> Option<Value> {
    let numeric = text
        .bytes()
        .all(|byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
    Value::float(text.parse().ok().filter(|_| numeric)?)
}
