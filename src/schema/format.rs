//! A schema's `format` and `pattern`.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::OnceLock;

use chrono::{DateTime, NaiveDate};
use regex::Regex;

use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::Value;

/// Formats that are not known here pass, as they do on the API server.
pub(super) fn check<'v>(format: &str, native: bool, value: &'v Value, findings: &mut Findings<'v>) {
    if format == "quantity" && Quantity::of(value).is_none() {
        let problem = Problem::new(
            Code::Quantity,
            format!("{} is not a quantity", findings.quote(value)),
        );
        findings.add(
            value,
            problem.hint(
                "write a number and a unit with no space between, as in 500m, 2, 512Mi or 10G",
            ),
        );
    }
    // Kubernetes' own types wrap around, and then mind only a negative number.
    if format == "int32"
        && value.as_int().is_some_and(|number| {
            i32::try_from(number).is_err() && (!native || (number as i32) < 0)
        })
    {
        findings.invalid(Code::Range, value, "does not fit in 32 bits");
    }
    let Some(text) = value.as_str() else { return };
    let groups = |separator: char, sizes: &[usize]| {
        text.split(separator)
            .map(str::len)
            .eq(sizes.iter().copied())
            && text
                .chars()
                .all(|c| c == separator || c.is_ascii_hexdigit())
    };
    let (valid, expected) = match format {
        "byte" => (syntax::base64(text).is_some(), "base64"),
        "date" => (
            NaiveDate::parse_from_str(text, "%Y-%m-%d").is_ok(),
            "a date, such as 2026-01-02",
        ),
        "date-time" | "datetime" => (
            DateTime::parse_from_rfc3339(text).is_ok() && !text.contains(' '),
            "a time, such as 2026-01-02T15:04:05Z",
        ),
        "duration" => (
            text.contains(|c: char| c.is_ascii_digit()),
            "a duration, such as 90s or 1h30m",
        ),
        "ipv4" => (
            text.parse::<Ipv4Addr>().is_ok() || (text.contains('.') && syntax::ip(text).is_some()),
            "an IPv4 address",
        ),
        "ipv6" => (text.parse::<Ipv6Addr>().is_ok(), "an IPv6 address"),
        "cidr" => (syntax::cidr(text).is_some(), syntax::CIDR.described),
        "uuid" => (
            groups('-', &[8, 4, 4, 4, 12]) || text.replace('-', "").len() == 32,
            "a UUID",
        ),
        "email" => (
            text.split_once('@')
                .is_some_and(|(user, host)| !user.is_empty() && !host.is_empty()),
            "an e-mail address",
        ),
        "uri" => (text.starts_with(['/', '*']) || text.contains(':'), "a URI"),
        "hostname" => (
            !text.is_empty() && text.len() <= 255 && !text.contains([' ', '/', ':', '_', '*']),
            "a host name",
        ),
        "k8s-short-name" => (syntax::is_dns_label(text), syntax::DNS_LABEL.described),
        "k8s-long-name" => (
            syntax::is_dns_subdomain(text),
            syntax::DNS_SUBDOMAIN.described,
        ),
        _ => return,
    };
    if !valid {
        findings.invalid(Code::Format, value, format!("must be {expected}"));
    }
}

pub(super) struct Pattern {
    pub source: String,
    compiled: OnceLock<Option<Regex>>,
}

impl Pattern {
    pub fn new(source: &str) -> Pattern {
        Pattern {
            source: source.into(),
            compiled: OnceLock::new(),
        }
    }

    /// `None` if the pattern needs what RE2 lacks, such as a look-ahead.
    pub fn matches(&self, text: &str) -> Option<bool> {
        Some(
            self.compiled
                .get_or_init(|| Regex::new(&from_re2(&self.source)).ok())
                .as_ref()?
                .is_match(text),
        )
    }
}

/// Rust's syntax gives a meaning to a few things that are literal in Go's, and its classes are not only ASCII.
fn from_re2(pattern: &str) -> String {
    let (mut out, mut in_class, mut chars) = (String::new(), false, pattern.chars().peekable());
    while let Some(c) = chars.next() {
        match (c, chars.peek().copied()) {
            ('\\', Some(next)) => {
                chars.next();
                match next {
                    '<' | '>' => out.push(next),
                    'd' => out.push_str("[0-9]"),
                    'w' => out.push_str("[0-9A-Za-z_]"),
                    's' => out.push_str("[\\t\\n\\f\\r ]"),
                    _ => out.extend([c, next]),
                }
            }
            ('[', Some(':')) if in_class => out.extend(
                [c].into_iter()
                    .chain(chars.by_ref().take_while(|c| *c != ']'))
                    .chain([']']),
            ),
            ('[' | '&' | '~', _) if in_class => out.extend(['\\', c]),
            ('-', _) if in_class && out.ends_with('-') && !out.ends_with("\\-") => {
                out.push_str("\\-")
            }
            ('{', next)
                if !in_class
                    && !next.is_some_and(|c| c.is_ascii_digit())
                    && !out.ends_with("\\p") =>
            {
                out.push_str("\\{")
            }
            _ => {
                in_class = (in_class || c == '[') && c != ']';
                out.push(c);
            }
        }
    }
    out
}
