//! Whether a CRD's schema is structural: every field has one type, which is given outside `anyOf` and its like.

use super::keywords::{self, EMBEDDED, INT_OR_STRING, PRESERVE, has};
use super::{junctors, lists};
use crate::problem::{Code, Findings, Problem};
use crate::value::Value;

/// The fields that every resource has, with their types.
pub const STANDARD_FIELDS: [(&str, &str); 3] = [
    ("apiVersion", "string"),
    ("kind", "string"),
    ("metadata", "object"),
];

/// What the `metadata` of the root may have. `default` has its own message.
const METADATA_KEYWORDS: [&str; 5] = ["default", "example", "externalDocs", "properties", "type"];

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    Content,
    /// In one of the standard fields of the root.
    OwnMetadata,
    /// In one of the standard fields of an embedded resource.
    EmbeddedMetadata,
    /// Below `additionalProperties` there, as in the value of a label.
    EmbeddedMetadataValue,
}

pub fn check<'v>(root: &'v Value, findings: &mut Findings<'v>) {
    let why = "at the root";
    keywords::forbid(root, &["additionalProperties", "nullable"], why, findings);
    if has(root, "type") {
        require_type(root, "object", why, findings);
    }
    check_own_metadata(&root["properties"]["metadata"], findings);
    junctors::check_fields_are_declared(root, root, findings);
    walk(root, Place::Root, findings);
}

/// `why` completes "must be `object`" or the like.
pub fn require_type<'v>(node: &'v Value, wanted: &str, why: &str, findings: &mut Findings<'v>) {
    if node["type"] != wanted {
        let complaint = format!("must be `{wanted}` {why}");
        findings.field(Code::Conflict, node, "type", complaint);
    }
}

fn walk<'v>(node: &'v Value, place: Place, findings: &mut Findings<'v>) {
    keywords::check(node, findings);
    if node.is_set() && node.as_map().is_none() {
        return;
    }
    check_type(node, findings);
    check_place(node, place, findings);
    junctors::check(node, findings);
    lists::check(node, findings);
    if place == Place::Root || node[EMBEDDED].is_true() {
        check_standard_fields(node, findings);
    }
    for (name, property) in node["properties"].entries() {
        walk(property, place.of_property(node, name), findings);
    }
    if node["items"].as_map().is_some() {
        walk(&node["items"], place.below(), findings);
    }
    if node["additionalProperties"].as_map().is_some() {
        walk(&node["additionalProperties"], place.of_values(), findings);
    }
}

fn check_type<'v>(node: &'v Value, findings: &mut Findings<'v>) {
    if node[INT_OR_STRING].is_true() {
        let why = format!("with `{INT_OR_STRING}`");
        for keyword in [EMBEDDED, PRESERVE] {
            if node[keyword].is_true() {
                findings.field(
                    Code::Conflict,
                    node,
                    keyword,
                    format!("cannot be set {why}"),
                );
            }
        }
    }
    if node[EMBEDDED].is_true() {
        check_embedded(node, findings);
    } else if !has(node, "type") && !has(node, INT_OR_STRING) && !has(node, PRESERVE) {
        let problem = Problem::new(Code::Required, "`type` is required")
            .key("type")
            .hint(format!("for a value of any type, set `{PRESERVE}: true`"));
        findings.add(node, problem);
    }
    let items = &node["items"];
    if node["type"] == "array" && items.as_map().is_none() && items.items().is_empty() {
        findings.field(
            Code::Required,
            node,
            "items",
            "must give a schema for an array",
        );
    }
}

fn check_embedded<'v>(node: &'v Value, findings: &mut Findings<'v>) {
    let why = "for an embedded resource";
    require_type(node, "object", why, findings);
    keywords::forbid(node, &["additionalProperties"], why, findings);
    if !has(node, "properties") && !has(node, PRESERVE) {
        let complaint = format!("or `{PRESERVE}` is required {why}");
        findings.field(Code::Required, node, "properties", complaint);
    }
}

fn check_place<'v>(node: &'v Value, place: Place, findings: &mut Findings<'v>) {
    let forbidden: &[&str] = match place {
        Place::Root | Place::Content => return,
        Place::EmbeddedMetadata => &[EMBEDDED],
        Place::OwnMetadata | Place::EmbeddedMetadataValue => &[EMBEDDED, "default"],
    };
    let why = "here, within `apiVersion`, `kind` or `metadata`";
    keywords::forbid(node, forbidden, why, findings);
}

fn check_standard_fields<'v>(resource: &'v Value, findings: &mut Findings<'v>) {
    for (name, wanted) in STANDARD_FIELDS {
        if let Some(field) = resource["properties"].get(name) {
            require_type(field, wanted, "for this field of a resource", findings);
        }
    }
}

fn check_own_metadata<'v>(metadata: &'v Value, findings: &mut Findings<'v>) {
    let complaint =
        "cannot be set for `metadata`, of which a CRD can only narrow `name` and `generateName`";
    for (keyword, _) in metadata.entries() {
        if has(metadata, keyword) && !METADATA_KEYWORDS.contains(&keyword.as_str()) {
            findings.field(Code::Conflict, metadata, keyword, complaint);
        }
    }
    let properties = &metadata["properties"];
    for (name, _) in properties.entries() {
        if name != "name" && name != "generateName" {
            findings.field(Code::Conflict, properties, name, complaint);
        }
    }
}

impl Place {
    fn of_property(self, holder: &Value, name: &str) -> Place {
        let is_standard = STANDARD_FIELDS.iter().any(|(field, _)| *field == name);
        match self {
            Place::Root if is_standard => Place::OwnMetadata,
            Place::Content if is_standard && holder[EMBEDDED].is_true() => Place::EmbeddedMetadata,
            _ => self.below(),
        }
    }

    fn of_values(self) -> Place {
        match self {
            Place::EmbeddedMetadata => Place::EmbeddedMetadataValue,
            _ => self.below(),
        }
    }

    fn below(self) -> Place {
        match self {
            Place::Root => Place::Content,
            _ => self,
        }
    }
}
