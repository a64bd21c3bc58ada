//! Functions of strings. Positions count characters.

use super::{Function, function, lists, printf};
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop, Text};

const TEST: &str = "string.(string) bool";
const CHANGE: &str = "string.() string";
const POSITION: &str = "string.(string) int; string.(string int) int; list<A>.(A) int";
const REPLACE: &str = "string.(string string) string; string.(string string int) string";
const SPLIT: &str = "string.(string) list<string>; string.(string int) list<string>";

pub const FUNCTIONS: &[Function] = &[
    function("startsWith", TEST, |all| {
        test(all, |text, part| text.starts_with(part))
    }),
    function("endsWith", TEST, |all| {
        test(all, |text, part| text.ends_with(part))
    }),
    function("contains", TEST, |all| {
        test(all, |text, part| text.contains(part))
    }),
    function("lowerAscii", CHANGE, |all| {
        change(all, str::to_ascii_lowercase)
    }),
    function("upperAscii", CHANGE, |all| {
        change(all, str::to_ascii_uppercase)
    }),
    function("trim", CHANGE, |all| change(all, |text| text.trim().into())),
    function("strings.quote", "(string) string", |all| change(all, quote)),
    function("charAt", "string.(int) string", char_at),
    function(
        "substring",
        "string.(int) string; string.(int int) string",
        substring,
    ),
    function("indexOf", POSITION, index_of),
    function("lastIndexOf", POSITION, last_index_of),
    function("replace", REPLACE, replace),
    function("split", SPLIT, split),
    function(
        "join",
        "list<string>.() string; list<string>.(string) string",
        join,
    ),
    function("format", "string.(list<dyn>) string", printf::format),
];

/// In bytes.
const LONGEST_RESULT: usize = 4_000_000;
const MOST_PARTS: usize = 100_000;

const OUT_OF_RANGE: Stop = Stop::Error("index out of range");
/// Releases differ in whether this is an error.
const PAST_THE_END: Stop = Stop::Unknown("it searches from past the end of a string");

fn test<'a>(arguments: &[Datum<'a>], holds: fn(&str, &str) -> bool) -> Outcome<'a> {
    match arguments {
        [Str(text), Str(part)] => Ok(Bool(holds(text, part))),
        _ => Err(NO_OVERLOAD),
    }
}

fn change<'a>(arguments: &[Datum<'a>], changed: fn(&str) -> String) -> Outcome<'a> {
    match arguments {
        [Str(text)] => Ok(Datum::text(changed(text))),
        _ => Err(NO_OVERLOAD),
    }
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '\x07' => quoted += "\\a",
            '\x08' => quoted += "\\b",
            '\x0b' => quoted += "\\v",
            '\x0c' => quoted += "\\f",
            '\n' | '\r' | '\t' | '\\' | '"' => quoted.extend(character.escape_default()),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}

/// In bytes. The end of the text is a position too.
fn offset(text: &str, position: i64) -> Result<usize, Stop<'static>> {
    let position = usize::try_from(position).map_err(|_| OUT_OF_RANGE)?;
    let mut offsets = text.char_indices().map(|(at, _)| at).chain([text.len()]);
    offsets.nth(position).ok_or(OUT_OF_RANGE)
}

fn char_at<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(text), Int(position)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let rest = &text[offset(text, *position)?..];
    Ok(Datum::text(rest.chars().take(1).collect::<String>()))
}

fn substring<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let part = match arguments {
        [Str(text), Int(start)] => text.get(offset(text, *start)?..),
        [Str(text), Int(start), Int(end)] => text.get(offset(text, *start)?..offset(text, *end)?),
        _ => return Err(NO_OVERLOAD),
    };
    part.map(Datum::text).ok_or(OUT_OF_RANGE)
}

fn position_of<'a>(text: &str, offset: Option<usize>) -> Outcome<'a> {
    Ok(offset.map_or(Int(-1), |at| Datum::count(text[..at].chars().count())))
}

fn search_start(text: &str, position: i64) -> Result<usize, Stop<'static>> {
    match offset(text, position) {
        Ok(start) if start < text.len() => Ok(start),
        _ if position < 0 => Err(OUT_OF_RANGE),
        _ => Err(PAST_THE_END),
    }
}

fn index_of<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Str(text), Str(part)] => position_of(text, text.find(&**part)),
        [Str(_), Str(part), Int(_)] if part.is_empty() => Err(PAST_THE_END),
        [Str(text), Str(part), Int(from)] => {
            let start = search_start(text, *from)?;
            position_of(text, text[start..].find(&**part).map(|at| start + at))
        }
        [List(list), wanted] => lists::position(list, wanted, 0..list.len()),
        _ => Err(NO_OVERLOAD),
    }
}

fn last_index_of<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Str(text), Str(part)] if text.is_empty() && !part.is_empty() => Err(PAST_THE_END),
        [Str(text), Str(part)] => position_of(text, text.rfind(&**part)),
        [Str(_), Str(part), Int(_)] if part.is_empty() => Err(PAST_THE_END),
        [Str(text), Str(part), Int(from)] => {
            let end = text.floor_char_boundary(search_start(text, *from)? + part.len());
            position_of(text, text[..end].rfind(&**part))
        }
        [List(list), wanted] => lists::position(list, wanted, (0..list.len()).rev()),
        _ => Err(NO_OVERLOAD),
    }
}

/// A last argument that limits a count. A negative one does not.
fn limit(rest: &[Datum]) -> Result<usize, Stop<'static>> {
    match rest {
        [] => Ok(usize::MAX),
        [Int(most)] => Ok(usize::try_from(*most).unwrap_or(usize::MAX)),
        _ => Err(NO_OVERLOAD),
    }
}

fn replace<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(text), Str(old), Str(new), rest @ ..] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let count = text.matches(&**old).take(limit(rest)?).count();
    if count.saturating_mul(new.len()) > LONGEST_RESULT {
        return Err(Stop::TooCostly);
    }
    Ok(Datum::text(text.replacen(&**old, new, count)))
}

fn split<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(text), Str(separator), rest @ ..] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let most = limit(rest)?.min(MOST_PARTS);
    let items = match text {
        Text::Borrowed(text) => parts(text, separator, most, |part| Str(Text::Borrowed(part))),
        Text::Built(text) => parts(text, separator, most, Datum::text),
    };
    if items.len() == MOST_PARTS {
        return Err(Stop::TooCostly);
    }
    Ok(Datum::list(items))
}

fn parts<'t, 'a>(
    text: &'t str,
    separator: &str,
    most: usize,
    datum: impl Fn(&'t str) -> Datum<'a>,
) -> Vec<Datum<'a>> {
    if !separator.is_empty() {
        return text.splitn(most, separator).map(datum).collect();
    }
    let mut items = Vec::new();
    for (start, character) in text.char_indices().take(most) {
        let is_last = items.len() + 1 == most;
        let end = if is_last {
            text.len()
        } else {
            start + character.len_utf8()
        };
        items.push(datum(&text[start..end]));
    }
    items
}

fn join<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let (list, separator) = match arguments {
        [List(list)] => (list, ""),
        [List(list), Str(separator)] => (list, &**separator),
        _ => return Err(NO_OVERLOAD),
    };
    if list.len() * separator.len() > LONGEST_RESULT {
        return Err(Stop::TooCostly);
    }
    let mut joined = String::new();
    for (position, item) in list.ordered()?.iter().enumerate() {
        let Str(text) = item? else {
            return Err(NO_OVERLOAD);
        };
        if position > 0 {
            joined += separator;
        }
        joined += &text;
    }
    Ok(Datum::text(joined))
}
