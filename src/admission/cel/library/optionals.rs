//! Optional values.

use super::{Cost, Function, Run, function, special};
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};

pub const FUNCTIONS: &[Function] = &[
    special("orValue", "optional<A>.(A) A", Run::OrValue),
    special(
        "or",
        "optional<A>.(optional<A>) optional<A>",
        Run::OrOptional,
    ),
    function("hasValue", "optional<A>.() bool", has_value).cost(Cost::Constant),
    function("value", "optional<A>.() A", value).cost(Cost::Constant),
    function("optional.of", "(A) optional<A>", of).cost(Cost::Constant),
    function("optional.ofNonZeroValue", "(A) optional<A>", of_non_zero).cost(Cost::Constant),
    function("optional.none", "() optional<A>", |_| Ok(Optional(None))),
    function("optional.unwrap", "(list<optional<A>>) list<A>", unwrap),
    function("unwrapOpt", "list<optional<A>>.() list<A>", unwrap),
    function("first", "list<A>.() optional<A>", first).cost(Cost::Constant),
    function("last", "list<A>.() optional<A>", last).cost(Cost::Constant),
];

fn has_value<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Optional(inside)] => Ok(Bool(inside.is_some())),
        _ => Err(NO_OVERLOAD),
    }
}

fn value<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Optional(Some(inside))] => inside.revealed(),
        [Optional(None)] => Err(Stop::Error("an optional has no value")),
        _ => Err(NO_OVERLOAD),
    }
}

fn of<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    Ok(Datum::optional(arguments.first().cloned()))
}

fn of_non_zero<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let is_zero = match &arguments[0] {
        Null | Bool(false) | Int(0) | Uint(0) | Duration(0) | Double(0.0) => true,
        Str(text) => text.is_empty(),
        Bytes(bytes) => bytes.is_empty(),
        List(list) => list.len() == 0,
        Map(map) => map.len() == 0,
        Timestamp(at) => {
            at.timestamp() == super::time::FIRST_SECOND && at.timestamp_subsec_nanos() == 0
        }
        _ => false,
    };
    if is_zero {
        return Ok(Optional(None));
    }
    of(arguments)
}

fn unwrap<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [List(list)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let mut values = Vec::new();
    for item in list.iter() {
        let Optional(inside) = item? else {
            return Err(NO_OVERLOAD);
        };
        values.extend(inside.as_deref().map(Datum::revealed).transpose()?);
    }
    Ok(list.derive(values))
}

fn first<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [List(list)] => Ok(Datum::optional(list.ordered()?.iter().next().transpose()?)),
        _ => Err(NO_OVERLOAD),
    }
}

fn last<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [List(list)] => Ok(Datum::optional(
            list.ordered()?.iter().next_back().transpose()?,
        )),
        _ => Err(NO_OVERLOAD),
    }
}
