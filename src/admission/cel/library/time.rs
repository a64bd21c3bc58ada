//! Durations and timestamps.

use chrono::{DateTime, Datelike, FixedOffset, Timelike};

use super::convert::BAD_CONVERSION;
use super::{Function, function};
use crate::admission::cel::datum::Datum::{self, Duration, Int, Str, Timestamp};
use crate::admission::cel::datum::{NO_OVERLOAD, OVERFLOW, Outcome, Stop};
use crate::syntax;

type Time = DateTime<FixedOffset>;

const OF_DATE: &str = "timestamp.() int; timestamp.(string) int";
const OF_BOTH: &str = "timestamp.() int; timestamp.(string) int; duration.() int";
const TO_TIMESTAMP: &str = "(timestamp) timestamp; (int) timestamp; (string) timestamp";

pub const FUNCTIONS: &[Function] = &[
    function(
        "duration",
        "(duration) duration; (string) duration",
        duration,
    ),
    function("timestamp", TO_TIMESTAMP, timestamp),
    function("getFullYear", OF_DATE, |all| {
        Ok(Int(local(all)?.year().into()))
    }),
    function("getMonth", OF_DATE, |all| part(all, Time::month0)),
    function("getDayOfYear", OF_DATE, |all| part(all, Time::ordinal0)),
    function("getDayOfMonth", OF_DATE, |all| part(all, Time::day0)),
    function("getDate", OF_DATE, |all| part(all, Time::day)),
    function("getDayOfWeek", OF_DATE, |all| {
        part(all, |at| at.weekday().num_days_from_sunday())
    }),
    function("getHours", OF_BOTH, |all| {
        units(all, 3600 * SECOND, Time::hour)
    }),
    function("getMinutes", OF_BOTH, |all| {
        units(all, 60 * SECOND, Time::minute)
    }),
    function("getSeconds", OF_BOTH, |all| {
        units(all, SECOND, Time::second)
    }),
    function("getMilliseconds", OF_BOTH, |all| {
        units(all, SECOND / 1000, Time::timestamp_subsec_millis)
    }),
];

const SECOND: i64 = 1_000_000_000;
/// Of the years 1 and 9999.
pub const FIRST_SECOND: i64 = -62_135_596_800;
const LAST_SECOND: i64 = 253_402_300_799;

pub fn in_range<'a>(at: Option<Time>) -> Outcome<'a> {
    match at {
        Some(at) if (FIRST_SECOND..=LAST_SECOND).contains(&at.timestamp()) => Ok(Timestamp(at)),
        _ => Err(OVERFLOW),
    }
}

pub fn in_seconds(nanoseconds: i64) -> f64 {
    (nanoseconds / SECOND) as f64 + (nanoseconds % SECOND) as f64 / 1e9
}

pub fn rfc_3339(at: &Time) -> String {
    let full = at.format("%Y-%m-%dT%H:%M:%S%.9f").to_string();
    let short = full.trim_end_matches('0').trim_end_matches('.');
    match at.offset().local_minus_utc() {
        0 => format!("{short}Z"),
        _ => format!("{short}{}", at.offset()),
    }
}

fn duration<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let text = match arguments {
        [Duration(same)] => return Ok(Duration(*same)),
        [Str(text)] => text,
        _ => return Err(NO_OVERLOAD),
    };
    let seconds = syntax::duration(text).ok_or(BAD_CONVERSION)?;
    // A double holds every nanosecond only for about twelve days, and Go drops fractions of one.
    let nanoseconds = seconds * 1e9;
    if seconds.abs() < 1e5 && (nanoseconds - nanoseconds.round()).abs() < 0.05 {
        return Ok(Duration(nanoseconds.round() as i64));
    }
    if seconds.fract() == 0.0 && !text.contains(['n', 'u', '\u{b5}', '\u{3bc}']) {
        return (seconds as i64)
            .checked_mul(SECOND)
            .map(Duration)
            .ok_or(OVERFLOW);
    }
    Err(Stop::Unknown("a duration is too precise"))
}

fn timestamp<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Timestamp(same)] => Ok(Timestamp(*same)),
        [Int(seconds)] => in_range(DateTime::from_timestamp(*seconds, 0).map(Time::from)),
        [Str(text)] => in_range(Some(parse(text)?)),
        _ => Err(NO_OVERLOAD),
    }
}

pub fn parse(text: &str) -> Result<Time, Stop<'static>> {
    if !text.contains('T') || text.contains('z') || !text.is_ascii() {
        return Err(BAD_CONVERSION);
    }
    match DateTime::parse_from_rfc3339(text) {
        Ok(at) if at.nanosecond() < 1_000_000_000 => Ok(at),
        // Go also takes an hour of one digit, a comma for the point and an offset of 24 hours.
        _ if text.get(12..13) == Some(":")
            || text.contains(',')
            || text.contains("24:")
            || text.ends_with(":60") =>
        {
            Err(Stop::Unknown("a timestamp is in an unusual form"))
        }
        _ => Err(BAD_CONVERSION),
    }
}

/// In the zone that is asked for, or else in UTC.
fn local(arguments: &[Datum]) -> Result<Time, Stop<'static>> {
    match arguments {
        [Timestamp(at)] => Ok(at.to_utc().into()),
        [Timestamp(at), Str(zone)] if matches!(&**zone, "UTC" | "") => Ok(at.to_utc().into()),
        [Timestamp(at), Str(zone)] => match zone.parse::<FixedOffset>() {
            Ok(offset) if zone.len() == 6 && zone.contains(':') && !zone.starts_with("-00") => {
                Ok(at.with_timezone(&offset))
            }
            _ => Err(Stop::Unknown("it names a time zone")),
        },
        _ => Err(NO_OVERLOAD),
    }
}

fn part<'a>(arguments: &[Datum<'a>], of_time: fn(&Time) -> u32) -> Outcome<'a> {
    Ok(Int(of_time(&local(arguments)?).into()))
}

/// Of a duration, how many whole units it has.
fn units<'a>(arguments: &[Datum<'a>], unit: i64, of_time: fn(&Time) -> u32) -> Outcome<'a> {
    match arguments {
        [Duration(nanoseconds)] => Ok(Int(nanoseconds / unit)),
        _ => part(arguments, of_time),
    }
}
