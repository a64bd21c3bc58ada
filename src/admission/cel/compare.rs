//! Equality and order. Numbers of different types compare by their size.

use std::cmp::Ordering;
use std::mem::discriminant;

use super::collections::{List, Mapping};
use super::datum::{Datum, NO_OVERLOAD, Stop};

/// It is never an error, but it can be unknown.
pub fn equal<'a>(left: &Datum<'a>, right: &Datum<'a>) -> Result<bool, Stop<'a>> {
    use Datum::*;
    Ok(match (left, right) {
        (Str(a), Str(b)) => **a == **b,
        (Null, Null) => true,
        (Null, _) | (_, Null) => false,
        (List(a), List(b)) => equal_lists(a, b)?,
        (Map(a), Map(b)) => equal_maps(a, b)?,
        (Optional(Some(a)), Optional(Some(b))) => equal(&a.revealed()?, &b.revealed()?)?,
        (Optional(a), Optional(b)) => a.is_none() && b.is_none(),
        (Type(a), Type(b)) | (Format(a), Format(b)) => a == b,
        (Quantity(a), Quantity(b)) => a.billionths == b.billionths,
        (Ip(a), Ip(b)) => a == b,
        (Cidr(a), Cidr(b)) => a == b,
        (Url(a), Url(b)) => a == b,
        (Semver(a), Semver(b)) => a.cmp_precedence(b).is_eq(),
        // The server errs in some places, and takes it for a difference in others.
        (Quantity(_) | Ip(_) | Cidr(_) | Url(_) | Semver(_) | Format(_), _)
            if discriminant(left) != discriminant(right) =>
        {
            return Err(Stop::Unknown(
                "it compares a library's value with one of another type",
            ));
        }
        _ => matches!(order(left, right), Ok(Ordering::Equal)),
    })
}

fn equal_lists<'a>(left: &List<'a>, right: &List<'a>) -> Result<bool, Stop<'a>> {
    if left.len() != right.len() {
        return Ok(false);
    }
    let mut otherwise = Ok(true);
    for (a, b) in left.ordered()?.iter().zip(right.ordered()?.iter()) {
        match a.and_then(|a| equal(&a, &b?)) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(stop) => otherwise = Err(stop),
        }
    }
    otherwise
}

fn equal_maps<'a>(left: &Mapping<'a>, right: &Mapping<'a>) -> Result<bool, Stop<'a>> {
    if left.len() != right.len() {
        return Ok(false);
    }
    let mut otherwise = Ok(true);
    for position in 0..left.len() {
        let Some(other) = right.get(&left.key(position)?) else {
            return Ok(false);
        };
        match left.value(position).and_then(|own| equal(&own, &other?)) {
            Ok(true) => {}
            Ok(false) => return Ok(false),
            Err(stop) => otherwise = Err(stop),
        }
    }
    otherwise
}

pub fn order<'a>(left: &Datum<'a>, right: &Datum<'a>) -> Result<Ordering, Stop<'a>> {
    use Datum::*;
    Ok(match (left, right) {
        (Int(a), Int(b)) | (Duration(a), Duration(b)) => a.cmp(b),
        (Uint(a), Uint(b)) => a.cmp(b),
        (Int(a), Uint(b)) => i128::from(*a).cmp(&i128::from(*b)),
        (Uint(a), Int(b)) => i128::from(*a).cmp(&i128::from(*b)),
        (Bool(a), Bool(b)) => a.cmp(b),
        (Str(a), Str(b)) => str::cmp(a, b),
        (Bytes(a), Bytes(b)) => a.cmp(b),
        (Timestamp(a), Timestamp(b)) => a.cmp(b),
        _ => {
            let order = as_double(left)?.partial_cmp(&as_double(right)?);
            order.ok_or(Stop::Error("NaN values cannot be ordered"))?
        }
    })
}

pub fn as_double(number: &Datum) -> Result<f64, Stop<'static>> {
    match number {
        Datum::Int(number) => Ok(*number as f64),
        Datum::Uint(number) => Ok(*number as f64),
        Datum::Double(number) => Ok(*number),
        _ => Err(NO_OVERLOAD),
    }
}
