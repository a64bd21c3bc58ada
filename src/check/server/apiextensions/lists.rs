//! The extensions that tell server-side apply how to merge a list or a mapping of a CRD's schema.

use super::keywords::{self, LIST_TYPE, MAP_KEYS, MAP_TYPE, has};
use super::structure::require_type;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::value::Value;

pub fn check<'v>(node: &'v Value, findings: &mut Findings<'v>) {
    if node[MAP_TYPE].is_set() {
        findings.one_of(&node[MAP_TYPE], &["atomic", "granular"]);
        require_type(node, "object", "with `x-kubernetes-map-type`", findings);
    }
    let list_type = &node[LIST_TYPE];
    if list_type.is_set() {
        findings.one_of(list_type, &["atomic", "map", "set"]);
        require_type(node, "array", "with `x-kubernetes-list-type`", findings);
    }
    if has(node, MAP_KEYS) && list_type != "map" {
        let complaint = format!("must be `map` with `{MAP_KEYS}`");
        findings.field(Code::Conflict, node, LIST_TYPE, complaint);
    }
    let item = &node["items"];
    if item.as_map().is_none() {
        return;
    }
    match list_type.text() {
        "set" => check_set_item(item, findings),
        "map" => check_keyed_list(node, findings),
        _ => {}
    }
}

fn check_set_item<'v>(item: &'v Value, findings: &mut Findings<'v>) {
    keywords::forbid(item, &["nullable"], "for the items of a set", findings);
    let complaint = "must be `atomic` for the items of a set";
    if item["type"] == "object" && item[MAP_TYPE] != "atomic" {
        findings.field(Code::Conflict, item, MAP_TYPE, complaint);
    }
    if item["type"] == "array" && item[LIST_TYPE].is_set() && item[LIST_TYPE] != "atomic" {
        findings.field(Code::Conflict, item, LIST_TYPE, complaint);
    }
}

fn check_keyed_list<'v>(list: &'v Value, findings: &mut Findings<'v>) {
    let item = &list["items"];
    let why = "for the items of a list of the type `map`";
    findings.require_because(list, MAP_KEYS, "for a list of the type `map`");
    keywords::forbid(item, &["nullable"], why, findings);
    require_type(item, "object", why, findings);
    if item["type"] != "object" {
        return;
    }
    let keys = list[MAP_KEYS].items();
    findings.unique(keys);
    for key in keys {
        match item["properties"].get(key.text()) {
            Some(field) => check_key(key, field, item, findings),
            None => findings.invalid(Code::Dangling, key, "is not a property of the items"),
        }
    }
}

fn check_key<'v>(key: &Value, field: &'v Value, item: &Value, findings: &mut Findings<'v>) {
    let why = "for a key of a list";
    keywords::forbid(field, &["nullable"], why, findings);
    if matches!(field["type"].text(), "array" | "object") {
        let complaint = format!("must be a scalar {why}");
        findings.field(Code::Conflict, field, "type", complaint);
    }
    if !has(field, "default") && !item["required"].items().contains(key) {
        let complaint = format!("is required {why}, unless the items have it in `required`");
        findings.field(Code::Required, field, "default", complaint);
    }
}
