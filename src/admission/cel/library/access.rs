//! Fields, indexes, membership and sizes.

use super::{Cost, Function, Run, function, special};
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};
use crate::admission::cel::program::Presence;

const INDEX: &str = "(list<A> int) A; (map<A,B> A) B; (optional<list<A>> int) optional<A>; \
    (optional<map<A,B>> A) optional<B>";
const OPTIONAL_INDEX: &str = "(list<A> int) optional<A>; (optional<list<A>> int) optional<A>; \
    (map<A,B> A) optional<B>; (optional<map<A,B>> A) optional<B>";
const SIZE: &str = "(bytes) int; bytes.() int; (list<A>) int; list<A>.() int; (map<A,B>) int; map<A,B>.() int; \
    (string) int; string.() int";

pub const FUNCTIONS: &[Function] = &[
    special("[]", INDEX, Run::Index(Presence::Required)),
    special("[?]", OPTIONAL_INDEX, Run::Index(Presence::Optional)),
    function("in", "(A list<A>) bool; (A map<A,B>) bool", is_in).cost(Cost::Membership),
    function("size", SIZE, size).cost(Cost::Text),
];

/// The server does not look into it as it does into other optionals.
const NESTED_OPTIONAL: Stop = Stop::Unknown("it takes an optional out of a list or a map");
const BAD_INDEX: Stop = Stop::Error("a list's index must be a whole number");

/// What is neither a map nor a list, such as null, simply lacks every field.
fn field<'a>(of: &Datum<'a>, name: &str) -> Result<Option<Outcome<'a>>, Stop<'a>> {
    match of {
        Map(map) => Ok(map.field(name)),
        List(_) => Err(BAD_INDEX),
        Optional(Some(inside)) => field(&inside.revealed()?, name),
        _ => Ok(None),
    }
}

pub fn has<'a>(of: &Datum<'a>, name: &str) -> Outcome<'a> {
    Ok(Bool(field(of, name)?.is_some()))
}

/// After one optional step, every further one is optional.
pub fn select<'a>(of: &Datum<'a>, name: &'a str, presence: Presence) -> Outcome<'a> {
    let found = field(of, name)?;
    if presence == Presence::Optional || matches!(of, Optional(_)) {
        return Ok(Datum::found(found));
    }
    if matches!(found, Some(Ok(Optional(_)))) {
        return Err(NESTED_OPTIONAL);
    }
    found.unwrap_or(Err(Stop::NoSuchKey(name)))
}

pub fn index<'a>(of: &Datum<'a>, key: &Datum<'a>, presence: Presence) -> Outcome<'a> {
    let is_key = matches!(key, Str(_) | Int(_) | Uint(_) | Double(_) | Bool(_));
    let found = match of {
        _ if !is_key => return Err(Stop::Unknown("an index is of an unusual type")),
        Optional(Some(inside)) => return index(&inside.revealed()?, key, Presence::Optional),
        Optional(None) => return Ok(Optional(None)),
        Map(map) => map.get(key),
        List(list) => match usize::try_from(position(key)?) {
            Ok(position) if position < list.len() => Some(list.ordered()?.item(position)),
            _ => None,
        },
        _ => None,
    };
    match (found, of) {
        (found, _) if presence == Presence::Optional => Ok(Datum::found(found)),
        (Some(Ok(Optional(_))), _) => Err(NESTED_OPTIONAL),
        (Some(found), _) => found,
        (None, List(_)) => Err(Stop::Error("index out of bounds")),
        (None, _) => Err(Stop::Error("no such key")),
    }
}

fn position(key: &Datum) -> Result<i64, Stop<'static>> {
    match key {
        Int(number) => Ok(*number),
        Uint(number) => i64::try_from(*number).map_err(|_| BAD_INDEX),
        Double(number) if number.fract() == 0.0 => Ok(*number as i64),
        _ => Err(BAD_INDEX),
    }
}

fn is_in<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [wanted, List(list)] => Ok(Bool(list.contains(wanted)?)),
        [wanted, Map(map)] => Ok(Bool(map.get(wanted).is_some())),
        _ => Err(NO_OVERLOAD),
    }
}

fn size<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Str(text)] => Ok(Datum::count(text.chars().count())),
        [Bytes(bytes)] => Ok(Datum::count(bytes.len())),
        [List(list)] => Ok(Datum::count(list.len())),
        [Map(map)] => Ok(Datum::count(map.len())),
        _ => Err(NO_OVERLOAD),
    }
}
