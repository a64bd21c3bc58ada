//! One of a CRD's `versions`: its schema, subresources, printer columns and selectable fields.

use super::{defaults, field_path, keywords, rules, structure};
use crate::check::server::field::field_of_each;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const MOST_SELECTABLE_FIELDS: usize = 8;

const COLUMN_TYPES: &[&str] = &["boolean", "date", "integer", "number", "string"];
const COLUMN_FORMATS: &[&str] = &[
    "",
    "byte",
    "date",
    "date-time",
    "double",
    "float",
    "int32",
    "int64",
    "password",
];

/// With these at the root, the server could not check a status apart from the rest.
const NOT_BESIDE_STATUS: &[&str] = &[
    "allOf",
    "anyOf",
    "default",
    "enum",
    "maxProperties",
    "minProperties",
    "not",
    "oneOf",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-map-type",
];

const JSON_PATH: Syntax = Syntax {
    test: |path| path.starts_with('.'),
    described: "a JSON path that starts with a dot",
};
const IN_SPEC: Syntax = Syntax {
    test: |path| path.starts_with(".spec."),
    described: "a path that starts with `.spec.`",
};
const IN_STATUS: Syntax = Syntax {
    test: |path| path.starts_with(".status."),
    described: "a path that starts with `.status.`",
};
const IN_SPEC_OR_STATUS: Syntax = Syntax {
    test: |path| IN_SPEC.accepts(path) || IN_STATUS.accepts(path),
    described: "a path that starts with `.spec.` or `.status.`",
};
const WARNING: Syntax = Syntax {
    test: |text| (1..=256).contains(&text.len()) && !text.contains(char::is_control),
    described: "one line of 1 to 256 bytes",
};

pub fn check<'v>(version: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &version["name"], syntax::DNS_1035_LABEL);
    findings.require(version, &["schema"]);
    findings.require(&version["schema"], &["openAPIV3Schema"]);
    findings.check_syntax(Code::Format, &version["deprecationWarning"], WARNING);
    if !version["deprecated"].is_true() {
        let why = "without `deprecated: true`";
        findings.forbid(version, &["deprecationWarning"], why);
    }
    for column in version["additionalPrinterColumns"].items() {
        findings.one_of(&column["type"], COLUMN_TYPES);
        findings.one_of(&column["format"], COLUMN_FORMATS);
        findings.check_syntax(Code::Path, &column["jsonPath"], JSON_PATH);
    }
    check_scale(&version["subresources"]["scale"], findings);

    let schema = &version["schema"]["openAPIV3Schema"];
    if schema.as_map().is_none() {
        return;
    }
    if version["subresources"]["status"].is_set() {
        let why = "at the root of a version with the `status` subresource";
        keywords::forbid(schema, NOT_BESIDE_STATUS, why, findings);
    }
    check_schema(schema, findings);
    check_selectable_fields(&version["selectableFields"], schema, findings);
}

fn check_schema<'v>(schema: &'v Value, findings: &mut Findings<'v>) {
    let mut of_structure = findings.fork();
    structure::check(schema, &mut of_structure);
    let is_structural = of_structure.is_clean();
    findings.absorb(of_structure);
    // Defaults and rules take their types from the structure.
    if is_structural {
        defaults::check(schema, findings);
        rules::check(schema, findings);
    }
}

fn check_scale<'v>(scale: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax(Code::Path, &scale["specReplicasPath"], IN_SPEC);
    findings.check_syntax(Code::Path, &scale["statusReplicasPath"], IN_STATUS);
    findings.check_syntax_unless_empty(Code::Path, &scale["labelSelectorPath"], IN_SPEC_OR_STATUS);
}

fn check_selectable_fields<'v>(fields: &'v Value, schema: &Value, findings: &mut Findings<'v>) {
    findings.at_most_items(fields, MOST_SELECTABLE_FIELDS);
    findings.unique(field_of_each(fields, "jsonPath"));
    for path in field_of_each(fields, "jsonPath") {
        let Some(text) = path.as_str() else {
            continue;
        };
        let complaint = match field_path::follow(schema, text) {
            _ if text.contains('[') => "must have no brackets",
            _ if text.starts_with(".metadata.") => "must not be in `metadata`",
            None => field_path::COMPLAINT,
            Some(field) if matches!(field["type"].text(), "string" | "integer" | "boolean") => {
                continue;
            }
            Some(_) => "must name a string, an integer or a boolean",
        };
        findings.invalid(Code::Path, path, complaint);
    }
}
