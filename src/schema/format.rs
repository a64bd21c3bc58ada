//! A schema's `format`.

use std::net::{Ipv4Addr, Ipv6Addr};

use chrono::{DateTime, NaiveDate};

use super::Dialect;
use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::Value;

struct StringFormat {
    is_valid: fn(&str) -> bool,
    /// What follows "must be" in a message.
    described: &'static str,
}

/// Formats that are not known here pass, as they do on the API server.
pub(super) fn check<'v>(
    format: &str,
    dialect: Dialect,
    value: &'v Value,
    findings: &mut Findings<'v>,
) {
    match (format, value) {
        ("quantity", _) if dialect != Dialect::Structural => check_quantity(value, findings),
        ("byte", Value::Str(text)) if text.is_empty() && dialect == Dialect::Structural => {
            findings.invalid(Code::Format, value, "must be base64 of at least one byte");
        }
        ("int32", Value::Int(number)) if !passes_as_int32(*number, dialect) => {
            findings.invalid(Code::Range, value, "does not fit in 32 bits");
        }
        (_, Value::Str(text)) => {
            if let Some(format) = string_format(format)
                && !(format.is_valid)(text)
            {
                findings.invalid(Code::Format, value, format!("must be {}", format.described));
            }
        }
        _ => {}
    }
}

fn check_quantity<'v>(value: &'v Value, findings: &mut Findings<'v>) {
    if Quantity::of(value).is_some() {
        return;
    }
    let message = format!("{} is not a quantity", findings.quote(value));
    let hint = "write a number and a unit with no space between, as in 500m, 2, 512Mi or 10G";
    findings.add(value, Problem::new(Code::Quantity, message).hint(hint));
}

fn passes_as_int32(number: i64, dialect: Dialect) -> bool {
    if i32::try_from(number).is_ok() {
        return true;
    }
    // Kubernetes' own types wrap around, and then mind only a negative number.
    let wrapped = number as i32;
    dialect == Dialect::Native && wrapped >= 0
}

fn string_format(name: &str) -> Option<StringFormat> {
    let format = |is_valid, described| {
        Some(StringFormat {
            is_valid,
            described,
        })
    };
    match name {
        "byte" => format(is_base64, "base64"),
        "date" => format(is_date, "a date, such as 2026-01-02"),
        "date-time" | "datetime" => format(is_date_time, "a time, such as 2026-01-02T15:04:05Z"),
        "duration" => format(is_duration, "a duration, such as 90s or 1h30m"),
        "ipv4" => format(is_ipv4, "an IPv4 address"),
        "ipv6" => format(is_ipv6, "an IPv6 address"),
        "cidr" => format(is_cidr, syntax::CIDR.described),
        "uuid" => format(is_uuid, "a UUID"),
        "uuid3" => format(|text| is_uuid_of(text, b'3'), "a UUID of version 3"),
        "uuid4" => format(|text| is_uuid_of(text, b'4'), "a UUID of version 4"),
        "uuid5" => format(|text| is_uuid_of(text, b'5'), "a UUID of version 5"),
        "mac" => format(is_mac, "a MAC address"),
        "email" => format(is_email, "an e-mail address"),
        "uri" => format(is_uri, "a URI"),
        "hostname" => format(is_hostname, "a host name"),
        "k8s-short-name" => format(syntax::is_dns_label, syntax::DNS_LABEL.described),
        "k8s-long-name" => format(syntax::is_dns_subdomain, syntax::DNS_SUBDOMAIN.described),
        _ => None,
    }
}

fn is_base64(text: &str) -> bool {
    syntax::base64(text).is_some()
}

fn is_date(text: &str) -> bool {
    NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok()
}

fn is_date_time(text: &str) -> bool {
    // chrono takes a space in place of the `T`, and Go does not.
    DateTime::parse_from_rfc3339(text).is_ok() && !text.contains(' ')
}

fn is_duration(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn is_ipv4(text: &str) -> bool {
    text.parse::<Ipv4Addr>().is_ok() || (text.contains('.') && syntax::ip(text).is_some())
}

fn is_ipv6(text: &str) -> bool {
    text.parse::<Ipv6Addr>().is_ok()
}

fn is_cidr(text: &str) -> bool {
    syntax::cidr(text).is_some()
}

/// Each dash is optional.
fn is_uuid(text: &str) -> bool {
    let mut rest = text;
    for (index, length) in [8, 4, 4, 4, 12].into_iter().enumerate() {
        if index > 0 {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        match rest.split_at_checked(length) {
            Some((group, after)) if is_hex(group) => rest = after,
            _ => return false,
        }
    }
    rest.is_empty()
}

fn is_uuid_of(text: &str, version: u8) -> bool {
    let digits = text.replace('-', "").into_bytes();
    // The server looks at the variant only from version 4 on.
    is_uuid(text) && digits[12] == version && (version == b'3' || b"89abAB".contains(&digits[16]))
}

fn is_mac(text: &str) -> bool {
    let digits = text.replace([':', '-', '.'], "");
    is_hex(&digits) && matches!(digits.len(), 12 | 16 | 40)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_email(text: &str) -> bool {
    text.split_once('@')
        .is_some_and(|(user, host)| !user.is_empty() && !host.is_empty())
}

fn is_uri(text: &str) -> bool {
    text.starts_with(['/', '*']) || text.contains(':')
}

fn is_hostname(text: &str) -> bool {
    !text.is_empty() && text.len() <= 255 && !text.contains([' ', '/', ':', '_', '*'])
}
