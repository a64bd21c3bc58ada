//! The small grammars of the Kubernetes API: names, addresses and times.

use std::net::{IpAddr, Ipv4Addr};

use crate::text::cut;

pub const CEL_RESERVED_WORDS: [&str; 21] = [
    "as",
    "break",
    "const",
    "continue",
    "else",
    "false",
    "for",
    "function",
    "if",
    "import",
    "in",
    "let",
    "loop",
    "namespace",
    "null",
    "package",
    "return",
    "true",
    "var",
    "void",
    "while",
];

/// A rule for names, with the words that complete "`x` must be …".
#[derive(Clone, Copy)]
pub struct Syntax {
    pub test: fn(&str) -> bool,
    pub described: &'static str,
}

impl Syntax {
    pub fn accepts(self, text: &str) -> bool {
        (self.test)(text)
    }
}

pub const DNS_LABEL: Syntax = Syntax {
    test: is_dns_label,
    described: "at most 63 lower-case letters, digits and `-`, with a letter or digit at each end",
};
pub const DNS_1035_LABEL: Syntax = Syntax {
    test: |text| is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase()),
    described: "at most 63 lower-case letters, digits and `-`, starting with a letter and not ending in `-`",
};
pub const DNS_SUBDOMAIN: Syntax = Syntax {
    test: is_dns_subdomain,
    described: "at most 253 lower-case letters, digits, `-` and `.`, with a letter or digit at each end of each part",
};
pub const HOST: Syntax = Syntax {
    test: |text| text.len() <= 253 && is_dns_subdomain(text.strip_prefix("*.").unwrap_or(text)),
    described: "a lower-case DNS name, which may start with `*.`",
};
pub const QUALIFIED_NAME: Syntax = Syntax {
    test: is_qualified_name,
    described: "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end, after an optional \
        lower-case `domain/`",
};
pub const LABEL_VALUE: Syntax = Syntax {
    test: |text| text.is_empty() || is_label_word(text),
    described: "at most 63 letters, digits, `-`, `_` and `.`, with a letter or digit at each end",
};
pub const PATH_SEGMENT: Syntax = Syntax {
    test: |text| !matches!(text, "." | "..") && !text.contains(['/', '%']),
    described: "a name without `/` or `%`",
};
pub const DATA_KEY: Syntax = Syntax {
    test: |text| {
        (1..=253).contains(&text.len())
            && text != "."
            && !text.starts_with("..")
            && text.bytes().all(is_label_byte)
    },
    described: "at most 253 letters, digits, `-`, `_` and `.`, and not start with `..`",
};
pub const PORT_NAME: Syntax = Syntax {
    test: |text| {
        text.len() <= 15
            && is_dns_label(text)
            && !text.contains("--")
            && text.contains(char::is_alphabetic)
    },
    described: "a port name: at most 15 lower-case letters, digits and single inner `-`, with at least one letter",
};
pub const ENV_NAME: Syntax = Syntax {
    test: |text| !text.is_empty() && text.chars().all(|c| matches!(c, ' '..='~') && c != '='),
    described: "printable ASCII without `=`",
};
pub const RELATIVE_PATH: Syntax = Syntax {
    test: |text| !text.starts_with('/') && !has_backstep(text),
    described: "a relative path without `..`",
};
pub const ABSOLUTE_PATH: Syntax = Syntax {
    test: |text| text.starts_with('/'),
    described: "a path that starts with `/`",
};
pub const NO_BACKSTEPS: Syntax = Syntax {
    test: |text| !has_backstep(text),
    described: "a path without `..`",
};
pub const IP: Syntax = Syntax {
    test: |text| ip(text).is_some(),
    described: "an IP address",
};
pub const CIDR: Syntax = Syntax {
    test: |text| cidr(text).is_some(),
    described: "a CIDR, such as 10.0.0.0/8",
};

fn has_backstep(path: &str) -> bool {
    path.split('/').any(|part| part == "..")
}

fn is_label_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.".contains(&byte)
}

fn is_dns_word(text: &str) -> bool {
    let allowed = text
        .bytes()
        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-');
    allowed && !text.is_empty() && !text.starts_with('-') && !text.ends_with('-')
}

pub fn is_dns_label(text: &str) -> bool {
    text.len() <= 63 && is_dns_word(text)
}

pub fn is_dns_subdomain(text: &str) -> bool {
    text.len() <= 253 && text.split('.').all(is_dns_word)
}

fn is_label_word(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.ends_with(|c: char| c.is_ascii_alphanumeric())
        && text.bytes().all(is_label_byte)
}

pub fn is_qualified_name(text: &str) -> bool {
    match cut(text, b'/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_label_word(name),
        None => is_label_word(text),
    }
}

/// As the API server reads an address in its older fields, where `010.0.0.1` is decimal.
pub fn ip(text: &str) -> Option<IpAddr> {
    if let Ok(address) = text.parse() {
        return Some(address);
    }
    let octets: Vec<u8> = text.split('.').map(decimal_byte).collect::<Option<_>>()?;
    let octets: [u8; 4] = octets.try_into().ok()?;
    Some(Ipv4Addr::from(octets).into())
}

pub fn cidr(text: &str) -> Option<ipnet::IpNet> {
    let (address, prefix_length) = text.split_once('/')?;
    ipnet::IpNet::new(ip(address)?, decimal_byte(prefix_length)?).ok()
}

/// Digits only, where Rust's own parser also takes a `+`.
fn decimal_byte(text: &str) -> Option<u8> {
    if text.starts_with('+') {
        return None;
    }
    text.parse().ok()
}

/// Go's `1h30m`, in seconds.
pub fn duration(text: &str) -> Option<f64> {
    // Go counts nanoseconds in an `int64`, which ends at about 292 years.
    const TOO_MANY_SECONDS: f64 = 9.3e9;

    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    match rest {
        "" => return None,
        "0" => return Some(0.0),
        _ => {}
    }
    let mut seconds = 0.0;
    while !rest.is_empty() {
        let unit_start = rest.find(|c| !is_in_number(c))?;
        let (number, tail) = rest.split_at(unit_start);
        let unit_length = tail.find(is_in_number).unwrap_or(tail.len());
        let (unit, tail) = tail.split_at(unit_length);
        seconds += number.parse::<f64>().ok()? * seconds_in(unit)?;
        rest = tail;
    }
    if seconds >= TOO_MANY_SECONDS {
        return None;
    }
    if text.starts_with('-') {
        seconds = -seconds;
    }
    Some(seconds)
}

fn is_in_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}

fn seconds_in(unit: &str) -> Option<f64> {
    match unit {
        "ns" => Some(1e-9),
        // The micro sign, and the Greek letter that looks the same.
        "us" | "\u{b5}s" | "\u{3bc}s" => Some(1e-6),
        "ms" => Some(1e-3),
        "s" => Some(1.0),
        "m" => Some(60.0),
        "h" => Some(3600.0),
        _ => None,
    }
}

/// Standard base64 as Go reads it: padded, with line breaks ignored.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    use base64::engine::{Engine, GeneralPurpose, GeneralPurposeConfig};
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config)
        .decode(text.replace(['\r', '\n'], ""))
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_go_reads_them() {
        let cases = [
            ("0", Some(0.0)),
            ("1h30m", Some(5400.0)),
            ("-1.5m", Some(-90.0)),
            ("+.5s", Some(0.5)),
            ("1\u{b5}s", Some(1e-6)),
            ("1\u{3bc}s", Some(1e-6)),
            ("", None),
            ("-", None),
            ("30", None),
            ("h", None),
            ("1d", None),
            ("1h-1m", None),
            ("3000000h", None),
        ];
        for (text, seconds) in cases {
            assert_eq!(duration(text), seconds, "{text}");
        }
    }

    #[test]
    fn a_range_may_have_leading_zeros_but_no_sign() {
        let cases = [
            ("010.0.0.1/08", Some("10.0.0.1/8")),
            ("fd00::/64", Some("fd00::/64")),
            ("+10.0.0.1/8", None),
            ("10.0.0.1/+8", None),
            ("10.0.0.256/8", None),
            ("10.0.0/8", None),
            ("10.0.0.0/33", None),
            ("10.0.0.0", None),
        ];
        for (text, expected) in cases {
            let read = cidr(text).map(|range| range.to_string());
            assert_eq!(read.as_deref(), expected, "{text}");
        }
    }
}
