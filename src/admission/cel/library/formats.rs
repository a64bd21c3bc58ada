//! Named formats, as in `format.dns1123Label().validate(name)`.

use super::{Function, function, time, url};
use crate::admission::cel::datum::Datum::{self, Format, Optional, Str};
use crate::admission::cel::datum::{NO_OVERLOAD, Outcome, Stop};
use crate::syntax;

const NAMED: &str = "() Format";

pub const FUNCTIONS: &[Function] = &[
    function(
        "validate",
        "Format.(string) optional<list<string>>",
        validate,
    ),
    function("format.named", "(string) optional<Format>", named),
    function("format.dns1123Label", NAMED, |_| Ok(Format("dns1123Label"))),
    function("format.dns1123Subdomain", NAMED, |_| {
        Ok(Format("dns1123Subdomain"))
    }),
    function("format.dns1035Label", NAMED, |_| Ok(Format("dns1035Label"))),
    function("format.dns1123LabelPrefix", NAMED, |_| {
        Ok(Format("dns1123LabelPrefix"))
    }),
    function("format.dns1123SubdomainPrefix", NAMED, |_| {
        Ok(Format("dns1123SubdomainPrefix"))
    }),
    function("format.dns1035LabelPrefix", NAMED, |_| {
        Ok(Format("dns1035LabelPrefix"))
    }),
    function("format.qualifiedName", NAMED, |_| {
        Ok(Format("qualifiedName"))
    }),
    function("format.labelValue", NAMED, |_| Ok(Format("labelValue"))),
    function("format.uri", NAMED, |_| Ok(Format("uri"))),
    function("format.uuid", NAMED, |_| Ok(Format("uuid"))),
    function("format.byte", NAMED, |_| Ok(Format("byte"))),
    function("format.date", NAMED, |_| Ok(Format("date"))),
    function("format.datetime", NAMED, |_| Ok(Format("datetime"))),
];

const UNSURE: Stop = Stop::Unknown("a string is in an unusual form for its format");

fn named<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Str(wanted)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    for function in FUNCTIONS {
        if function.signatures == NAMED
            && let Some(name) = function.name.strip_prefix("format.")
            && name == &**wanted
        {
            return Ok(Datum::optional(Some(Format(name))));
        }
    }
    Ok(Optional(None))
}

fn validate<'a>(arguments: &[Datum<'a>]) -> Outcome<'a> {
    let [Format(name), Str(text)] = arguments else {
        return Err(NO_OVERLOAD);
    };
    if accepts(name, text)? {
        return Ok(Optional(None));
    }
    Ok(Datum::optional(Some(Datum::Hidden)))
}

fn accepts(format: &str, text: &str) -> Result<bool, Stop<'static>> {
    if let Some(whole) = format.strip_suffix("Prefix") {
        // The server puts one letter in place of a last dash and of the byte before it.
        return match text.strip_suffix('-') {
            Some(start) if !start.is_empty() => accepts(
                whole,
                &format!("{}a", start.get(..start.len() - 1).ok_or(UNSURE)?),
            ),
            _ => accepts(whole, text),
        };
    }
    Ok(match format {
        "dns1123Label" => syntax::is_dns_label(text),
        "dns1123Subdomain" => syntax::is_dns_subdomain(text),
        "dns1035Label" => syntax::DNS_1035_LABEL.accepts(text),
        "qualifiedName" => syntax::is_qualified_name(text),
        "labelValue" => syntax::LABEL_VALUE.accepts(text),
        "uri" => url::is_valid(text)?,
        "uuid" => is_uuid(text),
        "byte" if text.is_empty() || text.contains(['\r', '\n']) => return Err(UNSURE),
        "byte" => syntax::base64(text).is_some(),
        "date" => is_date(text),
        "datetime" if !text.get(..10).is_some_and(is_date) || text.len() == 10 => false,
        _ => time::parse(text).map(|_| true).map_err(|_| UNSURE)?,
    })
}

fn is_date(text: &str) -> bool {
    text.len() == 10 && time::parse(&format!("{text}T00:00:00Z")).is_ok()
}

/// Each dash may be left out.
fn is_uuid(text: &str) -> bool {
    let mut rest = text;
    for length in [8, 4, 4, 4, 12] {
        if length != 8 {
            rest = rest.strip_prefix('-').unwrap_or(rest);
        }
        match rest.split_at_checked(length) {
            Some((group, after)) if group.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                rest = after
            }
            _ => return false,
        }
    }
    rest.is_empty()
}
