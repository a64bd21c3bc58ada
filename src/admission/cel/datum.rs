//! Values while an expression runs. They borrow from the objects and from the program.

use std::net::IpAddr;
use std::ops::Deref;
use std::rc::Rc;

use chrono::{DateTime, FixedOffset};
use ipnet::IpNet;

use super::collections::{List, Mapping};
use super::library::quantity::Amount;
use super::library::url::Url;
use super::program::Literal;
use crate::admission::UNKNOWN;
use crate::value::Value;

#[derive(Clone)]
pub enum Datum<'a> {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Str(Text<'a>),
    Bytes(Rc<[u8]>),
    List(List<'a>),
    Map(Mapping<'a>),
    Optional(Option<Rc<Datum<'a>>>),
    Type(&'static str),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(DateTime<FixedOffset>),
    Quantity(Rc<Amount>),
    Ip(IpAddr),
    Cidr(IpNet),
    Url(Rc<Url>),
    Semver(Rc<semver::Version>),
    Format(&'static str),
    /// Only within an optional: there is a value, but it is unknown.
    Hidden,
}

/// Why there is no value. It never holds any part of an object, which may be a Secret.
#[derive(Clone, Copy)]
pub enum Stop<'a> {
    Error(&'static str),
    /// An error too, with the field that the expression names.
    NoSuchKey(&'a str),
    Unknown(&'a str),
    /// Unknown too, and nothing absorbs it, since the server may have ended the whole expression.
    TooCostly,
}

pub type Outcome<'a> = Result<Datum<'a>, Stop<'a>>;

pub const NO_OVERLOAD: Stop = Stop::Error("no such overload");
pub const OVERFLOW: Stop = Stop::Error("overflow");
pub const ONLY_IN_CLUSTER: Stop = Stop::Unknown("it reads a value that only the cluster knows");

#[derive(Clone)]
pub enum Text<'a> {
    Borrowed(&'a str),
    Built(Rc<str>),
}

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        match self {
            Text::Borrowed(text) => text,
            Text::Built(text) => text,
        }
    }
}

impl<'a> Datum<'a> {
    #[inline]
    pub fn of(value: &'a Value) -> Outcome<'a> {
        Ok(match value {
            Value::Null => Datum::Null,
            Value::Bool(truth) => Datum::Bool(*truth),
            Value::Int(number) => Datum::Int(*number),
            Value::Float(number) => Datum::Double(*number),
            Value::Str(text) => return Datum::of_str(text),
            Value::List(items) => Datum::List(List::Borrowed(items)),
            Value::Map(_) => Datum::Map(Mapping::Borrowed(value)),
        })
    }

    pub fn of_str(text: &'a str) -> Outcome<'a> {
        if text.as_bytes().contains(&0) && text.contains(UNKNOWN) {
            return Err(ONLY_IN_CLUSTER);
        }
        Ok(Datum::Str(Text::Borrowed(text)))
    }

    pub fn of_literal(literal: &'a Literal) -> Outcome<'a> {
        match literal {
            Literal::Plain(Value::Str(text)) => Ok(Datum::Str(Text::Borrowed(text))),
            Literal::Plain(value) => Datum::of(value),
            Literal::Uint(number) => Ok(Datum::Uint(*number)),
            Literal::Double(number) => Ok(Datum::Double(*number)),
            Literal::Bytes(bytes) => Ok(Datum::Bytes(bytes[..].into())),
        }
    }

    pub fn text(text: impl Into<Rc<str>>) -> Datum<'a> {
        Datum::Str(Text::Built(text.into()))
    }

    pub fn list(items: Vec<Datum<'a>>) -> Datum<'a> {
        Datum::List(List::Built(Rc::new(items)))
    }

    pub fn optional(value: Option<Datum<'a>>) -> Datum<'a> {
        Datum::Optional(value.map(Rc::new))
    }

    /// An optional of what a lookup has found. It has a value even if that is unknown.
    pub fn found(outcome: Option<Outcome<'a>>) -> Datum<'a> {
        Datum::optional(outcome.map(|value| value.unwrap_or(Datum::Hidden)))
    }

    /// For what is taken out of an optional.
    pub fn revealed(&self) -> Outcome<'a> {
        match self {
            Datum::Hidden => Err(ONLY_IN_CLUSTER),
            other => Ok(other.clone()),
        }
    }

    pub fn count(number: usize) -> Datum<'a> {
        Datum::Int(number as i64)
    }

    pub fn truth(&self) -> Result<bool, Stop<'a>> {
        match self {
            Datum::Bool(truth) => Ok(*truth),
            _ => Err(NO_OVERLOAD),
        }
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Datum::Null => "null_type",
            Datum::Bool(_) => "bool",
            Datum::Int(_) => "int",
            Datum::Uint(_) => "uint",
            Datum::Double(_) => "double",
            Datum::Str(_) => "string",
            Datum::Bytes(_) => "bytes",
            Datum::List(_) => "list",
            Datum::Hidden => "dyn",
            Datum::Map(_) => "map",
            Datum::Optional(_) => "optional_type",
            Datum::Type(_) => "type",
            Datum::Duration(_) => "google.protobuf.Duration",
            Datum::Timestamp(_) => "google.protobuf.Timestamp",
            Datum::Quantity(_) => "kubernetes.Quantity",
            Datum::Ip(_) => "net.IP",
            Datum::Cidr(_) => "net.CIDR",
            Datum::Url(_) => "kubernetes.URL",
            Datum::Semver(_) => "kubernetes.Semver",
            Datum::Format(_) => "kubernetes.NamedFormat",
        }
    }

    /// About what it costs to go through all of it. Counting stops once it is over `limit`.
    pub fn weight(&self, limit: usize) -> usize {
        let mut total = 1;
        match self {
            Datum::Str(text) => total += text.len() / 10,
            Datum::Bytes(bytes) => total += bytes.len() / 10,
            Datum::Optional(Some(inside)) => total += inside.weight(limit),
            Datum::List(list) => {
                for item in list.iter() {
                    total += weight_of(&item, limit - total.min(limit));
                    if total > limit {
                        break;
                    }
                }
            }
            Datum::Map(map) => {
                for position in 0..map.len() {
                    total += weight_of(&map.key(position), limit - total.min(limit));
                    total += weight_of(&map.value(position), limit - total.min(limit));
                    if total > limit {
                        break;
                    }
                }
            }
            _ => {}
        }
        total
    }
}

fn weight_of(outcome: &Outcome, limit: usize) -> usize {
    outcome.as_ref().map_or(1, |datum| datum.weight(limit))
}
