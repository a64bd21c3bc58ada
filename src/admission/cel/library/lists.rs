//! Functions of lists, and of lists as sets.

use std::cmp::Ordering;

use super::{Cost, Function, function, operators};
use crate::admission::cel::collections::List as Items;
use crate::admission::cel::compare::{equal, order};
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};

const SUM: &str =
    "list<int>.() int; list<uint>.() uint; list<double>.() double; list<duration>.() duration";
const EXTREME: &str = "list<int>.() int; list<uint>.() uint; list<double>.() double; list<bool>.() bool; \
    list<duration>.() duration; list<timestamp>.() timestamp; list<string>.() string; list<bytes>.() bytes";
const IS_SORTED: &str = "list<int>.() bool; list<uint>.() bool; list<double>.() bool; list<bool>.() bool; \
    list<duration>.() bool; list<timestamp>.() bool; list<string>.() bool; list<bytes>.() bool";
const SORT: &str = "list<int>.() list<int>; list<uint>.() list<uint>; list<double>.() list<double>; \
    list<bool>.() list<bool>; list<duration>.() list<duration>; list<timestamp>.() list<timestamp>; \
    list<string>.() list<string>; list<bytes>.() list<bytes>";
const FLATTEN: &str = "list<list<A>>.() list<A>; list<dyn>.(int) list<dyn>";
const SETS: &str = "(list<A> list<A>) bool";

pub const FUNCTIONS: &[Function] = &[
    function("sum", SUM, sum),
    function("min", EXTREME, |all| extreme(all, Ordering::Less)),
    function("max", EXTREME, |all| extreme(all, Ordering::Greater)),
    function("isSorted", IS_SORTED, is_sorted),
    function("sets.contains", SETS, contains_all).cost(Cost::Quadratic),
    function("sets.equivalent", SETS, equivalent).cost(Cost::Quadratic),
    function("sets.intersects", SETS, intersects).cost(Cost::Quadratic),
    function("distinct", "list<A>.() list<A>", distinct)
        .cost(Cost::Quadratic)
        .since(34),
    function("sort", SORT, sort).cost(Cost::Quadratic).since(34),
    function("flatten", FLATTEN, flatten).since(34),
    function("reverse", "list<A>.() list<A>", reverse).since(34),
    function("slice", "list<A>.(int int) list<A>", slice).since(34),
    function("lists.range", "(int) list<int>", range).since(34),
    function("includes", "dyn.(dyn) bool", includes).since(37),
];

const LONGEST_RANGE: i64 = 100_000;
/// Go's sort keeps the order of equal items only up to this length.
const LONGEST_STABLE_SORT: usize = 12;

const UNSURE: Stop = Stop::Unknown("it orders items of mixed types");

pub fn position<'a>(
    list: &Items<'a>,
    wanted: &Datum<'a>,
    positions: impl Iterator<Item = usize>,
) -> Outcome<'a> {
    for position in positions {
        if equal(&list.item(position)?, wanted)? {
            list.ordered()?;
            return Ok(Datum::count(position));
        }
    }
    Ok(Int(-1))
}

/// The list's static item type follows it, if it has one.
fn sum<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [List(list), item_type @ ..] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let first = list.iter().next().transpose()?;
    let mut total = match (first, item_type) {
        (Some(Uint(_)), _) | (None, [Type("uint")]) => Uint(0),
        (Some(Double(_)), _) | (None, [Type("double")]) => Double(0.0),
        (Some(Duration(_)), _) | (None, [Type("duration")]) => Duration(0),
        _ => Int(0),
    };
    for item in list.iter() {
        total = operators::add(&[total, item?])?;
    }
    Ok(total)
}

/// The items, if all can be put in one order.
fn comparable<'a>(arguments: &[Datum<'a>]) -> Result<Vec<Datum<'a>>, Stop<'a>> {
    let [List(list)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let items = list.to_vec()?;
    check_comparable(&items)?;
    Ok(items)
}

fn check_comparable<'a>(items: &[Datum<'a>]) -> Result<(), Stop<'a>> {
    for item in items {
        if matches!(item, Null | List(_) | Map(_) | Quantity(_)) {
            return Err(NO_OVERLOAD);
        }
        order(&items[0], item).map_err(|_| UNSURE)?;
    }
    Ok(())
}

fn extreme<'a>(arguments: &[Datum<'a>], wanted: Ordering) -> Outcome<'a> {
    let items = comparable(arguments)?;
    let mut best = items.first().ok_or(Stop::Error("the list is empty"))?;
    for item in &items {
        if order(item, best)? == wanted {
            best = item;
        }
    }
    Ok(best.clone())
}

fn is_sorted<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [List(list)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let items = list.ordered()?.to_vec()?;
    check_comparable(&items[..items.len().min(1)])?;
    for pair in items.windows(2) {
        if order(&pair[0], &pair[1]).map_err(|_| UNSURE)?.is_gt() {
            return Ok(Bool(false));
        }
    }
    Ok(Bool(true))
}

fn sorted_positions<'a>(keys: &[Datum<'a>]) -> Result<Vec<usize>, Stop<'a>> {
    check_comparable(keys)?;
    if keys
        .iter()
        .any(|key| key.type_name() != keys[0].type_name())
    {
        return Err(UNSURE);
    }
    let mut positions: Vec<usize> = (0..keys.len()).collect();
    positions.sort_by(|a, b| order(&keys[*a], &keys[*b]).unwrap_or(Ordering::Equal));
    Ok(positions)
}

fn sort<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let items = comparable(arguments)?;
    let positions = sorted_positions(&items)?;
    Ok(Datum::list(
        positions.iter().map(|at| items[*at].clone()).collect(),
    ))
}

pub fn sort_by_keys<'a>(list: &Items<'a>, keys: &[Datum<'a>]) -> Outcome<'a> {
    let positions = sorted_positions(keys)?;
    for pair in positions.windows(2) {
        if keys.len() > LONGEST_STABLE_SORT && equal(&keys[pair[0]], &keys[pair[1]])? {
            return Err(Stop::Unknown("it sorts by keys that are equal"));
        }
    }
    let items: Result<_, _> = positions.iter().map(|at| list.item(*at)).collect();
    Ok(Datum::list(items?))
}

fn covers<'a>(whole: &Items<'a>, part: &Items<'a>) -> Result<bool, Stop<'a>> {
    for item in part.iter() {
        if !whole.contains(&item?)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn contains_all<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [List(whole), List(part)] => Ok(Bool(covers(whole, part)?)),
        _ => Err(NO_OVERLOAD),
    }
}

fn equivalent<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [List(a), List(b)] => Ok(Bool(covers(a, b)? && covers(b, a)?)),
        _ => Err(NO_OVERLOAD),
    }
}

fn intersects<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [List(a), List(b)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    for item in a.iter() {
        if b.contains(&item?)? {
            return Ok(Bool(true));
        }
    }
    Ok(Bool(false))
}

fn includes<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match &arguments[0] {
        List(list) => Ok(Bool(list.contains(&arguments[1])?)),
        other => Ok(Bool(equal(other, &arguments[1])?)),
    }
}

fn distinct<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [List(list)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let mut kept = Vec::new();
    'items: for item in list.to_vec()? {
        for earlier in &kept {
            if equal(&item, earlier)? {
                continue 'items;
            }
        }
        kept.push(item);
    }
    Ok(list.derive(kept))
}

fn flatten<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let (list, depth) = match arguments {
        [List(list)] => (list, 1),
        [List(_), Int(..0)] => return Err(Stop::Error("the depth is negative")),
        [List(list), Int(depth)] => (list, *depth),
        _ => return Err(NO_OVERLOAD),
    };
    let mut items = Vec::new();
    flatten_into(&mut items, list, depth)?;
    Ok(list.derive(items))
}

fn flatten_into<'a>(
    items: &mut Vec<Datum<'a>>,
    list: &Items<'a>,
    depth: i64,
) -> Result<(), Stop<'a>> {
    for item in list.iter() {
        match item? {
            List(inner) if depth > 0 => flatten_into(items, inner.ordered()?, depth - 1)?,
            other => items.push(other),
        }
    }
    Ok(())
}

fn reverse<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [List(list)] => Ok(list.derive(list.iter().rev().collect::<Result<_, _>>()?)),
        _ => Err(NO_OVERLOAD),
    }
}

fn slice<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [List(list), Int(start), Int(end)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    if *start < 0 || start > end || *end > list.len() as i64 {
        return Err(Stop::Error("index out of range"));
    }
    let items = list.ordered()?.to_vec()?;
    let range = *start as usize..*end as usize;
    Ok(Datum::list(items[range].to_vec()))
}

fn range<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(end @ 0..=LONGEST_RANGE)] => Ok(Datum::list((0..*end).map(Int).collect())),
        [Int(..0)] => Err(Stop::Unknown("a range has a negative length")),
        [Int(_)] => Err(Stop::TooCostly),
        _ => Err(NO_OVERLOAD),
    }
}
