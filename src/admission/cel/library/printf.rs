//! `'%s is %d'.format([a, b])`.

use std::fmt::Write;

use super::convert;
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};

const BAD_CLAUSE: Stop = Stop::Error("a clause of `format` does not fit its value");
const UNSURE: Stop = Stop::Unknown("it formats a value in an unusual way");

const MOST_DECIMALS: usize = 15;

enum Piece<'t> {
    Text(&'t str),
    Clause {
        verb: char,
        precision: Option<usize>,
    },
}

/// `None` if a clause is malformed.
fn pieces(template: &str) -> Option<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    let mut rest = template;
    while let Some((text, mut clause)) = rest.split_once('%') {
        pieces.push(Piece::Text(text));
        if let Some(after) = clause.strip_prefix('%') {
            pieces.push(Piece::Text("%"));
            rest = after;
            continue;
        }
        let mut precision = None;
        if let Some(digits) = clause.strip_prefix('.') {
            clause = digits.trim_start_matches(|c: char| c.is_ascii_digit());
            precision = Some(digits[..digits.len() - clause.len()].parse().ok()?);
        }
        let verb = clause
            .chars()
            .next()
            .filter(|verb| "sdfebxXo".contains(*verb))?;
        pieces.push(Piece::Clause { verb, precision });
        rest = &clause[1..];
    }
    pieces.push(Piece::Text(rest));
    Some(pieces)
}

/// The letter of each clause. `None` if one is malformed.
pub fn verbs(template: &str) -> Option<Vec<char>> {
    let mut verbs = Vec::new();
    for piece in pieces(template)? {
        if let Piece::Clause { verb, .. } = piece {
            verbs.push(verb);
        }
    }
    Some(verbs)
}

/// Whether a clause takes the static type of this name.
pub fn takes(verb: char, name: &str) -> bool {
    let names = match verb {
        'd' | 'o' => "int uint",
        'b' => "int uint bool",
        'x' | 'X' => "int uint string bytes",
        'f' | 'e' => "double string",
        _ => "int uint double bool string bytes list map type null duration timestamp",
    };
    names.split(' ').any(|known| known == name)
}

pub fn format<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(template), List(list)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let mut values = list.ordered()?.iter();
    let mut formatted = String::new();
    for piece in pieces(template).ok_or(BAD_CLAUSE)? {
        match piece {
            Piece::Text(text) => formatted += text,
            Piece::Clause { verb, precision } => {
                let Some(value) = values.next() else {
                    return Err(BAD_CLAUSE);
                };
                formatted += &clause(verb, precision, &value?)?;
            }
        }
    }
    Ok(Datum::text(formatted))
}

fn clause<'a>(verb: char, precision: Option<usize>, value: &Datum<'a>) -> Result<String, Stop<'a>> {
    let decimals = precision.unwrap_or(6);
    match (verb, value) {
        ('s', _) => plain(value),
        ('d' | 'b' | 'o' | 'x' | 'X', Int(number)) => Ok(integer(verb, (*number).into())),
        ('d' | 'b' | 'o' | 'x' | 'X', Uint(number)) => Ok(integer(verb, (*number).into())),
        ('b', Bool(truth)) => Ok(u8::from(*truth).to_string()),
        ('x' | 'X', Str(text)) => Ok(hexadecimal(verb, text.as_bytes())),
        ('x' | 'X', Bytes(bytes)) => Ok(hexadecimal(verb, bytes)),
        // The server groups the digits of larger numbers by a locale.
        ('f', Double(number)) if (0.0..999.0).contains(number) && decimals <= MOST_DECIMALS => {
            Ok(format!("{number:.decimals$}"))
        }
        ('f' | 'e', Double(_) | Str(_)) => Err(UNSURE),
        _ => Err(BAD_CLAUSE),
    }
}

fn integer(verb: char, number: i128) -> String {
    let sign = if number < 0 { "-" } else { "" };
    let size = number.unsigned_abs();
    match verb {
        'b' => format!("{sign}{size:b}"),
        'o' => format!("{sign}{size:o}"),
        'x' => format!("{sign}{size:x}"),
        'X' => format!("{sign}{size:X}"),
        _ => number.to_string(),
    }
}

fn hexadecimal(verb: char, bytes: &[u8]) -> String {
    let mut digits = String::new();
    for byte in bytes {
        let _ = write!(digits, "{byte:02x}");
    }
    if verb == 'X' {
        digits.make_ascii_uppercase();
    }
    digits
}

fn plain<'a>(value: &Datum<'a>) -> Result<String, Stop<'a>> {
    match value {
        Null => Ok("null".into()),
        Type(name) => Ok(name.to_string()),
        List(_) | Map(_) => member(value),
        Ip(_) | Cidr(_) => Err(BAD_CLAUSE),
        _ => match convert::to_string(std::slice::from_ref(value))? {
            Str(text) => Ok(text.to_string()),
            _ => Err(UNSURE),
        },
    }
}

/// As it is shown within a list or a map.
fn member<'a>(value: &Datum<'a>) -> Result<String, Stop<'a>> {
    let mut parts = Vec::new();
    match value {
        Null | Bool(_) | Int(_) | Uint(_) => plain(value),
        Str(text) if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) => {
            Ok(format!("{:?}", &**text))
        }
        List(list) => {
            for item in list.ordered()?.iter() {
                parts.push(member(&item?)?);
            }
            Ok(format!("[{}]", parts.join(", ")))
        }
        Map(map) => {
            for position in 0..map.len() {
                let key = member(&map.key(position)?)?;
                parts.push(format!("{key}:{}", member(&map.value(position)?)?));
            }
            // The colon must not count, as in `1:` and `10:`.
            parts.sort_by_key(|part| part.replace(':', "\0"));
            Ok(format!("{{{}}}", parts.join(", ")))
        }
        _ => Err(UNSURE),
    }
}
