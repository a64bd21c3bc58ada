//! The small grammars of the Kubernetes API: names, addresses and times.

use std::net::{IpAddr, Ipv4Addr};

/// A rule for names, with the words that complete "`x` must be …".
#[derive(Clone, Copy)]
pub struct Syntax {
    pub test: fn(&str) -> bool,
    pub described: &'static str,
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
            && text.bytes().all(in_label)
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
    test: |text| {
        !text.is_empty()
            && text
                .bytes()
                .all(|byte| (b' '..=b'~').contains(&byte) && byte != b'=')
    },
    described: "printable ASCII without `=`",
};
pub const RELATIVE_PATH: Syntax = Syntax {
    test: |text| !text.starts_with('/') && !text.split('/').any(|part| part == ".."),
    described: "a relative path without `..`",
};
pub const ABSOLUTE_PATH: Syntax = Syntax {
    test: |text| text.starts_with('/'),
    described: "a path that starts with `/`",
};
pub const NO_BACKSTEPS: Syntax = Syntax {
    test: |text| !text.split('/').any(|part| part == ".."),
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

fn in_label(byte: u8) -> bool {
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
    let ends = [text.bytes().next(), text.bytes().next_back()];
    text.len() <= 63
        && ends
            .iter()
            .all(|end| end.is_some_and(|byte| byte.is_ascii_alphanumeric()))
        && text.bytes().all(in_label)
}

pub fn is_qualified_name(text: &str) -> bool {
    match text.split_once('/') {
        Some((prefix, name)) => is_dns_subdomain(prefix) && is_label_word(name),
        None => is_label_word(text),
    }
}

/// As the API server reads an address in its older fields, where `010.0.0.1` is decimal.
pub fn ip(text: &str) -> Option<IpAddr> {
    text.parse().ok().or_else(|| {
        let octet = |part: &str| part.parse().ok().filter(|_| !part.starts_with('+'));
        let octets: [u8; 4] = text
            .split('.')
            .map(octet)
            .collect::<Option<Vec<u8>>>()?
            .try_into()
            .ok()?;
        Some(Ipv4Addr::from(octets).into())
    })
}

pub fn cidr(text: &str) -> Option<ipnet::IpNet> {
    let (address, length) = text
        .split_once('/')
        .filter(|(_, length)| !length.starts_with('+'))?;
    ipnet::IpNet::new(ip(address)?, length.parse().ok()?).ok()
}

/// Go's `1h30m`, in seconds.
pub fn duration(text: &str) -> Option<f64> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Some(0.0);
    }
    let (mut total, in_number) = (None, |c: char| c.is_ascii_digit() || c == '.');
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !in_number(c))?);
        let (unit, tail) = tail.split_at(tail.find(in_number).unwrap_or(tail.len()));
        let units = [
            ("ns", 1e-9),
            ("us", 1e-6),
            ("µs", 1e-6),
            ("μs", 1e-6),
            ("ms", 1e-3),
            ("s", 1.0),
            ("m", 60.0),
            ("h", 3600.0),
        ];
        *total.get_or_insert(0.0) +=
            number.parse::<f64>().ok()? * units.iter().find(|(name, _)| *name == unit)?.1;
        rest = tail;
    }
    total.filter(|seconds| *seconds < 9.3e9).map(|seconds| {
        if text.starts_with('-') {
            -seconds
        } else {
            seconds
        }
    })
}

/// Standard base64 as Go reads it: padded, with line breaks ignored.
pub fn base64(text: &str) -> Option<Vec<u8>> {
    use base64::engine::{Engine, GeneralPurpose, GeneralPurposeConfig};
    let config = GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true);
    GeneralPurpose::new(&base64::alphabet::STANDARD, config)
        .decode(text.replace(['\r', '\n'], ""))
        .ok()
}
