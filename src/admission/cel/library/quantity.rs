//! Quantities, and the methods that they share with versions.

use std::cmp::Ordering;
use std::rc::Rc;

use super::{Function, function};
use crate::admission::cel::datum::Datum::{self, Bool, Double, Int, Semver, Str};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};
use crate::quantity::Quantity;

const TEST: &str = "Quantity.(Quantity) bool; Semver.(Semver) bool";
const COMPARE: &str = "Quantity.(Quantity) int; Semver.(Semver) int";
const ARITHMETIC: &str = "Quantity.(Quantity) Quantity; Quantity.(int) Quantity";

pub const FUNCTIONS: &[Function] = &[
    function("quantity", "(string) Quantity", parse),
    function("isQuantity", "(string) bool", is_quantity),
    function("isGreaterThan", TEST, |all| Ok(Bool(compare(all)?.is_gt()))),
    function("isLessThan", TEST, |all| Ok(Bool(compare(all)?.is_lt()))),
    function("compareTo", COMPARE, |all| Ok(Int(compare(all)? as i64))),
    function("sign", "(Quantity) int", |all| {
        Ok(Int(amount(all)?.billionths.signum() as i64))
    }),
    function("isInteger", "Quantity.() bool", |all| {
        Ok(Bool(amount(all)?.as_int().is_some()))
    }),
    function("asInteger", "Quantity.() int", as_integer),
    function("asApproximateFloat", "Quantity.() double", |all| {
        Ok(Double(amount(all)?.as_float()))
    }),
    function("add", ARITHMETIC, |all| combine(all, 1)),
    function("sub", ARITHMETIC, |all| combine(all, -1)),
];

const ONE: i128 = 1_000_000_000;
const TOO_LARGE: Stop = Stop::Unknown("a quantity is very large");

#[derive(Clone, Copy)]
pub struct Amount {
    pub billionths: i128,
    /// The server keeps a quantity as an `int64` times ten to this power, if it can. Otherwise, or if the power is
    /// negative, it is no integer to the server, as `1.5Gi` and `1000m` are not.
    scale: Option<i32>,
}

impl Amount {
    fn mantissa(self) -> Option<i64> {
        let unit = 10_i128.checked_pow(u32::try_from(self.scale? + 9).ok()?)?;
        (self.billionths / unit).try_into().ok()
    }

    fn as_int(self) -> Option<i64> {
        if self.scale? < 0 {
            return None;
        }
        (self.billionths / ONE).try_into().ok()
    }

    /// With the server's rounding.
    fn as_float(self) -> f64 {
        match (self.mantissa(), self.scale) {
            (Some(mantissa), Some(scale)) => mantissa as f64 * power_of_ten(scale),
            _ => self.billionths as f64 * power_of_ten(-9),
        }
    }
}

fn power_of_ten(exponent: i32) -> f64 {
    let power = 10_i128.saturating_pow(exponent.unsigned_abs()) as f64;
    if exponent < 0 { 1.0 / power } else { power }
}

fn billionths(quantity: Quantity) -> Option<i128> {
    if let Some(whole) = quantity.in_units_of(Quantity::whole(1)) {
        return Some(i128::from(whole) * ONE);
    }
    if let Some(thousandths) = quantity.in_units_of(Quantity::parse("1m")?) {
        return Some(i128::from(thousandths) * 1_000_000);
    }
    quantity.in_units_of(Quantity::parse("1n")?).map(i128::from)
}

/// `text` is a valid quantity.
fn scale(text: &str) -> Option<i32> {
    let unsigned = text.trim_start_matches(['+', '-']).trim_start_matches('0');
    let suffix = unsigned.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &unsigned[..unsigned.len() - suffix.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = whole.len().max(1) + fraction.len();
    if let Some(letter) = suffix.strip_suffix('i') {
        let unit_digits = 3 * ("KMGTPE".find(letter)? + 1);
        return (fraction.is_empty() && digits + unit_digits <= 14).then_some(0);
    }
    let exponent: i32 = match suffix.len() {
        0 => 0,
        1 => 3 * ("num kMGTPE".find(suffix)? as i32 - 3),
        _ => suffix[1..].parse().ok()?,
    };
    let scale = exponent.checked_sub(fraction.len().try_into().ok()?)?;
    (digits <= 18 && (-9..=100).contains(&scale)).then_some(scale)
}

fn parse<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(text)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let quantity = Quantity::parse(text).ok_or(Stop::Error("a string is not a quantity"))?;
    Ok(Datum::Quantity(Rc::new(Amount {
        billionths: billionths(quantity).ok_or(TOO_LARGE)?,
        scale: scale(text),
    })))
}

fn is_quantity<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Str(text)] => Ok(Bool(Quantity::parse(text).is_some())),
        _ => Err(NO_OVERLOAD),
    }
}

fn amount(arguments: &[Datum]) -> Result<Amount, Stop<'static>> {
    match arguments {
        [Datum::Quantity(amount)] => Ok(**amount),
        _ => Err(NO_OVERLOAD),
    }
}

fn compare(arguments: &[Datum]) -> Result<Ordering, Stop<'static>> {
    match arguments {
        [Datum::Quantity(a), Datum::Quantity(b)] => Ok(a.billionths.cmp(&b.billionths)),
        [Semver(a), Semver(b)] => Ok(a.cmp_precedence(b)),
        _ => Err(NO_OVERLOAD),
    }
}

fn as_integer<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let number = amount(arguments)?.as_int();
    number
        .map(Int)
        .ok_or(Stop::Error("a quantity cannot be converted to an integer"))
}

fn combine<'a>(arguments: &[Datum<'a>], sign: i128) -> Outcome<'a> {
    let left = amount(&arguments[..1])?;
    let right = match arguments[1] {
        Int(number) => Amount {
            billionths: i128::from(number) * ONE,
            scale: Some(0),
        },
        _ => amount(&arguments[1..])?,
    };
    let billionths = left.billionths.checked_add(sign * right.billionths);
    let scale = match (left.scale, right.scale) {
        (Some(own), Some(_)) if right.billionths == 0 => Some(own),
        (Some(_), Some(other)) if left.billionths == 0 => Some(other),
        (Some(own), Some(other)) => Some(own.min(other)),
        _ => None,
    };
    let mut sum = Amount {
        billionths: billionths
            .filter(|size| size.unsigned_abs() < 1 << 120)
            .ok_or(TOO_LARGE)?,
        scale,
    };
    if sum.mantissa().is_none() {
        sum.scale = None;
    }
    Ok(Datum::Quantity(Rc::new(sum)))
}
