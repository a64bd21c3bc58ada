//! Two scalars that the server, a webhook or a controller has spelled differently.

use chrono::DateTime;

use super::extras::are_controllers;
use super::managers::Manager;
use super::ordinary::Site;
use crate::admission::stored;
use crate::quantity::Quantity;
use crate::schema::Shape;
use crate::syntax;
use crate::value::Value;

/// Base64 of a line break, which manifests have long used where a CA bundle is to be injected.
const BLANK_BUNDLE: &str = "Cg==";

/// What Go's types leave out.
pub fn is_zero(value: &Value) -> bool {
    match value {
        Value::Map(map) => map.iter().all(|(_, field)| is_zero(field)),
        _ => stored::is_empty(value),
    }
}

/// Whether Git has a field only so that a controller fills it.
pub fn is_left_to_fill(site: &Site, written: &Value) -> bool {
    match site.keys() {
        [.., "caBundle"] => written == BLANK_BUNDLE || written == "",
        ["data", _] => site.of.is_secret() && written == "",
        _ => false,
    }
}

/// For Kubernetes' own kinds. Their quantities are canonical by now.
pub fn is_same_to_server(wanted: &Value, live: &Value, shape: Option<Shape>) -> bool {
    let (Some(wanted), Some(live)) = (wanted.as_str(), live.as_str()) else {
        return false;
    };
    match shape.map_or("", |shape| &shape.resolved().node.format) {
        "byte" => wanted.replace(['\r', '\n'], "") == live,
        "date-time" => is_same_time(wanted, live),
        _ => false,
    }
}

/// The server keeps a custom resource's values as they are sent, but Go's types do not.
pub fn is_respelled(site: &Site, wanted: &Value, live: &Value, holders: &[&Manager]) -> bool {
    let Some(text) = live.as_str() else {
        return false;
    };
    if site.is_within("metadata") || holders.iter().any(|holder| holder.is_person()) {
        return false;
    }
    if is_same_duration(wanted.text(), text) || is_same_time(wanted.text(), text) {
        return true;
    }
    // `1.10` may be a version, and is then not `1.1`.
    let is_by_controller = are_controllers(holders);
    let is_amount = matches!(
        site.keys(),
        [.., "limits" | "requests", _] | [.., "size" | "storage"]
    );
    if (is_amount || is_by_controller) && is_same_quantity(wanted, live) {
        return true;
    }
    // Argo Workflows turns a parameter of any type into text.
    is_by_controller
        && wanted.is_scalar()
        && wanted.as_str().is_none()
        && wanted.to_string().as_str() == text
}

/// Go writes `1h` as `1h0m0s`.
fn is_same_duration(wanted: &str, live: &str) -> bool {
    let seconds = syntax::duration(wanted);
    live.ends_with('s') && seconds.is_some() && seconds == syntax::duration(live)
}

fn is_same_time(wanted: &str, live: &str) -> bool {
    match (
        DateTime::parse_from_rfc3339(wanted),
        DateTime::parse_from_rfc3339(live),
    ) {
        (Ok(wanted), Ok(live)) => wanted.timestamp() == live.timestamp(),
        _ => false,
    }
}

fn is_same_quantity(wanted: &Value, live: &Value) -> bool {
    let amount = Quantity::of(wanted);
    amount.is_some() && amount == Quantity::of(live)
}
