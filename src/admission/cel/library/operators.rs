//! Arithmetic, comparison and negation.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{Cost, Function, Run, function, special, time};
use crate::admission::cel::collections;
use crate::admission::cel::compare::{equal, order};
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, OVERFLOW, Outcome, Stop};

const ORDERED: &str = "(int int) bool; (string string) bool; (uint uint) bool; (double double) bool; \
    (bool bool) bool; (bytes bytes) bool; (duration duration) bool; (timestamp timestamp) bool; (int uint) bool; \
    (int double) bool; (uint int) bool; (uint double) bool; (double int) bool; (double uint) bool";
const NUMERIC: &str = "(int int) int; (uint uint) uint; (double double) double";
const ADDABLE: &str = "(bytes bytes) bytes; (double double) double; (duration duration) duration; \
    (duration timestamp) timestamp; (timestamp duration) timestamp; (int int) int; (list<A> list<A>) list<A>; \
    (string string) string; (uint uint) uint";
const SUBTRACTABLE: &str = "(double double) double; (duration duration) duration; (int int) int; \
    (timestamp duration) timestamp; (timestamp timestamp) duration; (uint uint) uint; (double) double; (int) int";

pub const FUNCTIONS: &[Function] = &[
    function("==", "(A A) bool", |all| Ok(Bool(equal(&all[0], &all[1])?))),
    function("!=", "(A A) bool", |all| {
        Ok(Bool(!equal(&all[0], &all[1])?))
    }),
    function("!", "(bool) bool", |all| Ok(Bool(!all[0].truth()?))).cost(Cost::Constant),
    function("<", ORDERED, |all| compare(all, Ordering::is_lt)),
    function("<=", ORDERED, |all| compare(all, Ordering::is_le)),
    function(">", ORDERED, |all| compare(all, Ordering::is_gt)),
    function(">=", ORDERED, |all| compare(all, Ordering::is_ge)),
    function("+", ADDABLE, add).cost(Cost::Shallow),
    function("-", SUBTRACTABLE, subtract).cost(Cost::Constant),
    function("*", NUMERIC, multiply).cost(Cost::Constant),
    function("/", NUMERIC, divide).cost(Cost::Constant),
    function("%", "(int int) int; (uint uint) uint", remainder).cost(Cost::Constant),
    special("?:", "(bool A A) A", Run::Conditional),
];

fn compare<'a>(arguments: &[Datum<'a>], test: fn(Ordering) -> bool) -> Outcome<'a> {
    Ok(Bool(test(order(&arguments[0], &arguments[1])?)))
}

pub fn add<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(a), Int(b)] => a.checked_add(*b).map(Int).ok_or(OVERFLOW),
        [Uint(a), Uint(b)] => a.checked_add(*b).map(Uint).ok_or(OVERFLOW),
        [Double(a), Double(b)] => Ok(Double(a + b)),
        [Str(a), Str(b)] => Ok(Datum::text([&**a, &**b].concat())),
        [Bytes(a), Bytes(b)] => Ok(Bytes([&**a, &**b].concat().into())),
        [List(a), List(b)] => {
            let items = a.iter().chain(b.iter()).collect::<Result<_, _>>()?;
            if a.is_shuffled() || b.is_shuffled() {
                return Ok(List(collections::List::Shuffled(Rc::new(items))));
            }
            Ok(Datum::list(items))
        }
        [Duration(a), Duration(b)] => a.checked_add(*b).map(Duration).ok_or(OVERFLOW),
        [Timestamp(at), Duration(by)] | [Duration(by), Timestamp(at)] => {
            time::in_range(at.checked_add_signed(chrono::TimeDelta::nanoseconds(*by)))
        }
        _ => Err(NO_OVERLOAD),
    }
}

fn subtract<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(a)] => a.checked_neg().map(Int).ok_or(OVERFLOW),
        [Double(a)] => Ok(Double(-a)),
        [Bool(_) | Duration(_)] => Err(Stop::Unknown("it negates what is not a number")),
        [Int(a), Int(b)] => a.checked_sub(*b).map(Int).ok_or(OVERFLOW),
        [Uint(a), Uint(b)] => a.checked_sub(*b).map(Uint).ok_or(OVERFLOW),
        [Double(a), Double(b)] => Ok(Double(a - b)),
        [Duration(a), Duration(b)] => a.checked_sub(*b).map(Duration).ok_or(OVERFLOW),
        [Timestamp(a), Timestamp(b)] => (*a - *b).num_nanoseconds().map(Duration).ok_or(OVERFLOW),
        [Timestamp(at), Duration(by)] => {
            time::in_range(at.checked_sub_signed(chrono::TimeDelta::nanoseconds(*by)))
        }
        _ => Err(NO_OVERLOAD),
    }
}

fn multiply<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(a), Int(b)] => a.checked_mul(*b).map(Int).ok_or(OVERFLOW),
        [Uint(a), Uint(b)] => a.checked_mul(*b).map(Uint).ok_or(OVERFLOW),
        [Double(a), Double(b)] => Ok(Double(a * b)),
        _ => Err(NO_OVERLOAD),
    }
}

fn divide<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(_), Int(0)] | [Uint(_), Uint(0)] => Err(Stop::Error("division by zero")),
        [Int(a), Int(b)] => a.checked_div(*b).map(Int).ok_or(OVERFLOW),
        [Uint(a), Uint(b)] => Ok(Uint(a / b)),
        [Double(a), Double(b)] => Ok(Double(a / b)),
        _ => Err(NO_OVERLOAD),
    }
}

fn remainder<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(_), Int(0)] | [Uint(_), Uint(0)] => Err(Stop::Error("modulus by zero")),
        [Int(a), Int(b)] => a.checked_rem(*b).map(Int).ok_or(OVERFLOW),
        [Uint(a), Uint(b)] => Ok(Uint(a % b)),
        _ => Err(NO_OVERLOAD),
    }
}
