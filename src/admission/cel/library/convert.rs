//! Conversions between types.

use super::{Cost, Function, function, time};
use crate::admission::cel::compare::as_double;
use crate::admission::cel::datum::Datum::{self, *};
use crate::admission::cel::datum::{NO_OVERLOAD, OVERFLOW, Outcome, Stop};

const TO_INT: &str =
    "(int) int; (double) int; (duration) int; (string) int; (timestamp) int; (uint) int";
const TO_UINT: &str = "(uint) uint; (double) uint; (int) uint; (string) uint";
const TO_DOUBLE: &str = "(double) double; (int) double; (string) double; (uint) double";
const TO_STRING: &str = "(string) string; (bool) string; (bytes) string; (double) string; (duration) string; \
    (int) string; (timestamp) string; (uint) string; (IP) string; (CIDR) string";

pub const FUNCTIONS: &[Function] = &[
    function("int", TO_INT, to_int),
    function("uint", TO_UINT, to_uint),
    function("double", TO_DOUBLE, to_double),
    function("string", TO_STRING, to_string),
    function("bool", "(bool) bool; (string) bool", to_bool),
    function("bytes", "(bytes) bytes; (string) bytes", to_bytes),
    function("dyn", "(A) dyn", |all| Ok(all[0].clone())).cost(Cost::Constant),
    function("type", "(A) type<A>", |all| Ok(Type(all[0].type_name()))).cost(Cost::Constant),
];

pub const BAD_CONVERSION: Stop = Stop::Error("type conversion error");

const TWO_TO_THE_63: f64 = 9_223_372_036_854_775_808.0;

fn to_int<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Int(number) | Duration(number)] => Ok(Int(*number)),
        [Uint(number)] => i64::try_from(*number).map(Int).map_err(|_| OVERFLOW),
        [Double(number)] if number.abs() < TWO_TO_THE_63 => Ok(Int(*number as i64)),
        [Double(_)] => Err(OVERFLOW),
        [Str(text)] => text.parse().map(Int).map_err(|_| BAD_CONVERSION),
        [Timestamp(at)] => Ok(Int(at.timestamp())),
        _ => Err(NO_OVERLOAD),
    }
}

fn to_uint<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Uint(number)] => Ok(Uint(*number)),
        [Int(number)] => u64::try_from(*number).map(Uint).map_err(|_| OVERFLOW),
        [Double(number)] if (0.0..2.0 * TWO_TO_THE_63).contains(number) => Ok(Uint(*number as u64)),
        [Double(_)] => Err(OVERFLOW),
        [Str(text)] if text.starts_with('+') => Err(BAD_CONVERSION),
        [Str(text)] => text.parse().map(Uint).map_err(|_| BAD_CONVERSION),
        _ => Err(NO_OVERLOAD),
    }
}

fn to_double<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(text)] = arguments else {
        return as_double(&arguments[0]).map(Double);
    };
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(Double(number)),
        Err(_) if !text.contains(['x', 'X', '_']) => Err(BAD_CONVERSION),
        Ok(number) if matches!(&**text, "NaN" | "Infinity" | "-Infinity") => Ok(Double(number)),
        _ => Err(Stop::Unknown("a number is in an unusual notation")),
    }
}

pub fn to_string<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let text = match &arguments[0] {
        same @ Str(_) => return Ok(same.clone()),
        Bool(truth) => truth.to_string(),
        Int(number) => number.to_string(),
        Uint(number) => number.to_string(),
        Double(number) => shortest(*number),
        Bytes(bytes) => String::from_utf8(bytes.to_vec()).map_err(|_| BAD_CONVERSION)?,
        Duration(nanoseconds) => format!("{}s", time::in_seconds(*nanoseconds)),
        Timestamp(at) => time::rfc_3339(at),
        Ip(address) => address.to_string(),
        Cidr(network) => network.to_string(),
        _ => return Err(NO_OVERLOAD),
    };
    Ok(Datum::text(text))
}

/// Go's `%g`.
fn shortest(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.into();
    }
    if let Some((digits, exponent)) = format!("{number:e}").split_once('e')
        && let Ok(exponent) = exponent.parse::<i32>()
        && !(-4..6).contains(&exponent)
    {
        return format!("{digits}e{exponent:+03}");
    }
    number.to_string()
}

fn to_bool<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Bool(truth)] => Ok(Bool(*truth)),
        [Str(text)] => match &**text {
            "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(Bool(true)),
            "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(Bool(false)),
            _ => Err(BAD_CONVERSION),
        },
        _ => Err(NO_OVERLOAD),
    }
}

fn to_bytes<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Bytes(bytes)] => Ok(Bytes(bytes.clone())),
        [Str(text)] => Ok(Bytes(text.as_bytes().into())),
        _ => Err(NO_OVERLOAD),
    }
}
