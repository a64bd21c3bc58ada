//! URLs as Go reads them. The `url` crate follows the browsers, which rewrite hosts, ports and paths.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;
use std::rc::Rc;

use super::{Function, function};
use crate::admission::cel::collections::MapBuilder;
use crate::admission::cel::datum::Datum::{self, Bool, Str};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};

const PART: &str = "URL.() string";

pub const FUNCTIONS: &[Function] = &[
    function("url", "(string) URL", url),
    function("isURL", "(string) bool", is_url),
    function("getScheme", PART, |all| part(all, |url| &url.scheme)),
    function("getHost", PART, |all| part(all, |url| &url.host)),
    function("getHostname", PART, |all| {
        part(all, |url| split_port(&url.host).0.trim_matches(['[', ']']))
    }),
    function("getPort", PART, |all| {
        part(all, |url| split_port(&url.host).1)
    }),
    function("getEscapedPath", PART, |all| part(all, |url| &url.path)),
    function("getQuery", "URL.() map<string,list<string>>", query),
];

const NO_URL: Stop = Stop::Error("a string is not a URL");
const UNSURE: Stop = Stop::Unknown("a URL is in an unusual form");

const LONGEST_URL: usize = 2000;

#[derive(Default, PartialEq)]
pub struct Url {
    scheme: String,
    host: String,
    path: String,
    query: String,
    /// All that follows the scheme.
    rest: String,
}

fn is_made_of(text: &str, marks: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
}

/// The name and the port, which may be empty.
fn split_port(host: &str) -> (&str, &str) {
    match host.rsplit_once(':') {
        Some(both) if !host.ends_with(']') => both,
        _ => (host, ""),
    }
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut rest = text.bytes();
    while let Some(byte) = rest.next() {
        if byte == b'%' {
            let mut digit = || char::from(rest.next()?).to_digit(16);
            bytes.push((digit()? * 16 + digit()?) as u8);
        } else {
            bytes.push(byte);
        }
    }
    Some(bytes)
}

fn parse(text: &str) -> Result<Url, Stop<'static>> {
    if text.contains(|c: char| c.is_ascii_control()) {
        return Err(NO_URL);
    }
    let (scheme, rest) = match text.split_once(':') {
        _ if text.starts_with('/') && !text.starts_with("//") => ("", text),
        _ if text.starts_with("//") || text == "*" || text.len() > LONGEST_URL => {
            return Err(UNSURE);
        }
        Some((scheme, rest))
            if scheme.starts_with(|c: char| c.is_ascii_alphabetic())
                && is_made_of(scheme, "+-.") =>
        {
            (scheme, rest)
        }
        _ => return Err(NO_URL),
    };
    let (located, fragment) = rest.split_once('#').unwrap_or((rest, ""));
    let (mut path, query) = located.split_once('?').unwrap_or((located, ""));
    let mut host = "";
    if let Some(after) = path.strip_prefix("//") {
        (host, path) = after.split_at(after.find('/').unwrap_or(after.len()));
        if rest.contains('#') && path.is_empty() && !located.contains('?') {
            return Err(UNSURE);
        }
        host = checked_host(host)?;
    } else if !path.starts_with('/') {
        path = "";
    }
    unescape(path).ok_or(NO_URL)?;
    let has_plain_spaces = is_made_of(path, "-_.~$&+,/:;=@ ");
    if !(has_plain_spaces || is_made_of(path, "-_.~$&+,/:;=@!'()*[]%")) || fragment.contains('%') {
        return Err(UNSURE);
    }
    Ok(Url {
        scheme: scheme.to_ascii_lowercase(),
        host: host.into(),
        path: path.replace(' ', "%20"),
        query: query.into(),
        rest: rest.into(),
    })
}

/// The host and port of what may also name a user.
fn checked_host(authority: &str) -> Result<&str, Stop<'static>> {
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (name, port) = split_port(host);
    if host.contains(' ') {
        return Err(NO_URL);
    }
    let is_plain = match name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
    {
        Some(address) => address.parse::<Ipv6Addr>().is_ok() && !address.contains('.'),
        None => is_made_of(name, "-_.~*"),
    };
    if !is_plain || !is_made_of(user, "-._:~!$&'()*+,;=@") {
        return Err(UNSURE);
    }
    if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NO_URL);
    }
    Ok(host)
}

pub fn is_valid(text: &str) -> Result<bool, Stop<'static>> {
    match parse(text) {
        Ok(_) => Ok(true),
        Err(Stop::Error(_)) => Ok(false),
        Err(unsure) => Err(unsure),
    }
}

fn url<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Str(text)] => Ok(Datum::Url(Rc::new(parse(text)?))),
        _ => Err(NO_OVERLOAD),
    }
}

fn is_url<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    match arguments {
        [Str(text)] => Ok(Bool(is_valid(text)?)),
        _ => Err(NO_OVERLOAD),
    }
}

fn part<'a>(arguments: &[Datum<'a>], pick: fn(&Url) -> &str) -> Outcome<'a> {
    match arguments {
        [Datum::Url(url)] => Ok(Datum::text(pick(url))),
        _ => Err(NO_OVERLOAD),
    }
}

fn query_text(text: &str) -> Result<String, Stop<'static>> {
    let bytes = unescape(&text.replace('+', " ")).ok_or(UNSURE)?;
    String::from_utf8(bytes).map_err(|_| UNSURE)
}

fn query<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Datum::Url(url)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    let mut values = BTreeMap::<String, Vec<Datum>>::new();
    for pair in url.query.split('&') {
        if pair.is_empty() || pair.contains(';') {
            continue;
        }
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let value = Datum::text(query_text(value)?);
        values.entry(query_text(key)?).or_default().push(value);
    }
    let mut map = MapBuilder::default();
    for (key, items) in values {
        map.insert(Datum::text(key), Datum::list(items))?;
    }
    Ok(map.finish())
}
