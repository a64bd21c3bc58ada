//! The versions of a CRD, and how the server converts between them.

use super::Fact;
use crate::value::Value;

pub fn of(spec: &Value) -> Vec<Fact> {
    let versions: Vec<String> = spec["versions"].items().iter().map(name).collect();
    let kind = spec.at("names.kind").text();
    let mut text = format!("{kind}, {}, {}", spec["scope"].text(), versions.join(", "));
    if versions.len() > 1 {
        text += &format!(
            "; stores {}; conversion {}",
            stored(spec),
            conversion(&spec["conversion"])
        );
    }
    vec![Fact::new(text)]
}

pub fn name(version: &Value) -> String {
    let name = version["name"].text();
    if version["served"].is_true() {
        name.into()
    } else {
        format!("{name} (not served)")
    }
}

pub fn stored(spec: &Value) -> &str {
    let mut versions = spec["versions"].items().iter();
    let stored = versions.find(|version| version["storage"].is_true());
    stored.map_or("none", |version| version["name"].text())
}

pub fn conversion(conversion: &Value) -> String {
    if conversion["strategy"] != "Webhook" {
        return "None".into();
    }
    format!(
        "by {}",
        super::rbac::receiver(conversion.at("webhook.clientConfig"))
    )
}
