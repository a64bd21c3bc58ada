//! Checks values against small schemas. `testdata/verdicts` holds the checks to a real API server.

use super::*;
use crate::object::GroupKind;
use crate::yaml;

fn parse(text: &str) -> Value {
    yaml::read_one("test.yaml", text.as_bytes()).unwrap().value
}

fn schema(text: &str) -> Schema {
    Schema::from_json_schema(&parse(text)).unwrap()
}

/// A line for each problem.
fn report(findings: Findings, root: &Value) -> String {
    let lines: Vec<String> = findings
        .finish(root)
        .iter()
        .map(Problem::in_one_line)
        .collect();
    lines.join("\n")
}

/// Each case is a schema, a value, and all that is said about it.
fn assert_reports(cases: &[[&str; 3]]) {
    for [schema_text, value_text, expected] in cases {
        let value = parse(value_text);
        let mut findings = Findings::default();
        schema(schema_text).validate(&value, &mut findings);
        assert_eq!(
            report(findings, &value),
            *expected,
            "{value_text} for {schema_text}"
        );
    }
}

#[test]
fn each_keyword_words_its_refusal() {
    assert_reports(&[
        [
            "type: integer",
            "'1'",
            "expected an integer, found a string (remove the quotes)",
        ],
        [
            "type: [object, 'null']",
            "1",
            "expected a mapping, found a number",
        ],
        [
            "enum: [Always, 1]",
            "Never",
            "`Never` is not allowed here (expected one of `Always`, `1`)",
        ],
        ["minimum: 1", "1", ""],
        ["exclusiveMinimum: 1", "1", "`1` must be more than 1"],
        [
            "{maximum: 1, exclusiveMaximum: true}",
            "1",
            "`1` must be less than 1",
        ],
        ["multipleOf: 0.1", "0.3", ""],
        ["multipleOf: 2", "3", "`3` must be a multiple of 2"],
        ["maxLength: 1", "é", ""],
        ["minItems: 2", "[a]", "this list must have at least 2 items"],
        [
            "maxProperties: 1",
            "{a: 1, b: 2}",
            "this mapping must have at most 1 field",
        ],
        ["pattern: ^a", "b", "`b` must match `^a`"],
        ["format: ipv4", "a", "`a` must be an IPv4 address"],
        [
            "format: int32",
            "4294967296",
            "`4294967296` does not fit in 32 bits",
        ],
        ["not: {const: a}", "a", "`a` is ruled out by the schema"],
        [
            "contains: {const: a}",
            "[b]",
            "this list lacks an item that the schema requires",
        ],
        [
            "items: [{type: string}]",
            "[[], 1]",
            "[0]: expected a string, found a list",
        ],
        [
            "uniqueItems: true",
            "[a, b, a]",
            "[2]: `a` is in this list twice",
        ],
        [
            "propertyNames: {maxLength: 1}",
            "ab: 1",
            "ab: `ab` is not allowed as a key",
        ],
        [
            "dependentRequired: {a: [b]}",
            "a: 1",
            "b: `b` is required with `a`",
        ],
        [
            "{if: {required: [a]}, else: {required: [b]}}",
            "{}",
            "b: `b` is required",
        ],
    ]);
}

#[test]
fn a_field_is_known_if_any_part_of_the_schema_declares_it() {
    let named = "{type: object, properties: {name: {}}, required: [name]}";
    let combined =
        "{type: object, properties: {a: {}}, allOf: [{type: object, properties: {b: {}}}]}";
    let patterned = "{type: object, properties: {a: {}}, patternProperties: {^x-: {type: array}}}";
    assert_reports(&[
        [
            named,
            "nmae: a",
            "nmae: unknown field `nmae` (did you mean `name`?)",
        ],
        [combined, "{a: 1, b: 2}", ""],
        [patterned, "{a: 1, x-b: [], c: 2}", "c: unknown field `c`"],
    ]);
}

#[test]
fn alternatives_report_on_the_branch_that_was_meant() {
    let fields = "oneOf: [{required: [a]}, {required: [b]}]";
    let tagged = "\
anyOf:
- {type: string}
- {type: object, properties: {tag: {const: disk}, size: {}}}
- {type: object, properties: {tag: {const: nfs}, size: {minimum: 5, multipleOf: 2}}}
";
    assert_reports(&[
        [fields, "a: 1", ""],
        [
            fields,
            "{a: 1, b: 2}",
            "this mapping must set exactly one of `a`, `b`",
        ],
        [
            "oneOf: [{type: number}, {type: integer}]",
            "1",
            "`1` fits more than one of the schema's alternatives",
        ],
        [
            "anyOf: [{const: red}, {const: blue}]",
            "green",
            "`green` is not allowed here (expected one of `red`, `blue`)",
        ],
        [tagged, "[]", "expected a string or a mapping, found a list"],
        [
            tagged,
            "{tag: nfs, size: 3}",
            "size: `3` must be at least 5\nsize: `3` must be a multiple of 2",
        ],
    ]);
}

#[test]
fn a_cel_rule_is_refused_in_its_own_words_or_not_checked() {
    assert_reports(&[
        [
            "x-kubernetes-validations: [{rule: self > 1}]",
            "1",
            "this breaks the rule `self > 1`",
        ],
        [
            r#"x-kubernetes-validations: [{rule: self == 'a', messageExpression: "'not ' + self"}]"#,
            "b",
            "not b (the rule is `self == 'a'`)",
        ],
        [
            "x-kubernetes-validations: [{rule: unknown(self)}]",
            "1",
            "the rule `unknown(self)` cannot be evaluated offline",
        ],
        [
            "{uniqueItems: true, x-kubernetes-validations: [{rule: 'self == [1, 2]'}]}",
            "[2, 1]",
            "",
        ],
        [
            "{properties: {a-b: {}}, x-kubernetes-validations: [{rule: self.a__dash__b == 1}]}",
            "a-b: 1",
            "",
        ],
    ]);
}

#[test]
fn a_transition_rule_pairs_items_by_their_keys() {
    let keyed = schema(
        "\
x-kubernetes-list-type: map
x-kubernetes-list-map-keys: [name]
items: {properties: {size: {x-kubernetes-validations: [{rule: self >= oldSelf}]}}}
",
    );
    let old = parse("[{name: a, size: 5}, {name: b, size: 1}]");
    let new = parse("[{name: new, size: 0}, {name: b, size: 2}, {name: a, size: 4}]");
    let mut findings = Findings::default();
    keyed.validate_update(&old, &new, &mut findings);
    assert_eq!(
        report(findings, &new),
        "[2].size: this breaks the rule `self >= oldSelf`"
    );
}

#[test]
fn defaults_are_filled_in_wherever_the_schema_applies() {
    let cases = [
        (
            "nested",
            "properties: {a: {default: {}, properties: {b: {default: 1}}}}",
            "{}",
            "a: {b: 1}",
        ),
        (
            "over null",
            "properties: {a: {type: integer, default: 1}}",
            "a: null",
            "a: 1",
        ),
        (
            "not over a null that is allowed",
            "properties: {a: {default: 1}}",
            "a: null",
            "a: null",
        ),
        (
            "by reference",
            "{items: {$ref: '#/$defs/a'}, $defs: {a: {properties: {b: {default: 1}}}}}",
            "[{}]",
            "[{b: 1}]",
        ),
        (
            "from the alternative that fits",
            "anyOf: [{required: [a], properties: {c: {default: 1}}}, {properties: {c: {default: 2}}}]",
            "b: 0",
            "{b: 0, c: 2}",
        ),
    ];
    for (name, schema_text, written, expected) in cases {
        let mut value = parse(written);
        schema(schema_text).apply_defaults(&mut value);
        assert_eq!(value, parse(expected), "{name}");
    }
}

#[test]
fn only_completing_drops_a_null_that_has_no_default() {
    let schema = schema("properties: {a: {type: integer}}");
    let mut value = parse("a: null");
    schema.apply_defaults(&mut value);
    assert_eq!(value, parse("a: null"));
    schema.complete(&mut value);
    assert_eq!(value, parse("{}"));
}

#[test]
fn what_is_no_schema_is_refused() {
    let cases = [
        (
            "properties: {a: 1}",
            "properties.a: expected a schema, found a number",
        ),
        (
            "type: strnig",
            "type: \"strnig\" is not a type (did you mean `string`?)",
        ),
        (
            "$ref: other.json",
            "[\"$ref\"]: `other.json` is not in this file (a `$ref` must start with `#/`, as in `#/$defs/Volume`)",
        ),
        (
            "allOf: [{$ref: '#/allOf/0'}]",
            "`#/allOf/0` refers to itself without going into a field",
        ),
    ];
    for (text, expected) in cases {
        let refusal = Schema::from_json_schema(&parse(text)).err().unwrap();
        assert_eq!(refusal.in_one_line(), expected);
    }
}

#[test]
fn a_structural_schema_is_open_where_it_cannot_say_more() {
    let open = "{x-kubernetes-preserve-unknown-fields: true}";
    let cases = [
        (
            "{type: [string, 'null'], enum: [a, null]}",
            "{type: string, enum: [a]}",
        ),
        (
            "{type: integer, exclusiveMinimum: 0}",
            "{type: integer, minimum: 0, exclusiveMinimum: true}",
        ),
        (
            "{anyOf: [{type: string}, {type: 'null'}], default: a}",
            "{type: string, default: a}",
        ),
        ("{anyOf: [{type: string}, {type: integer}]}", open),
        ("{$ref: '#/properties/field'}", open),
    ];
    for (field, expected) in cases {
        let written = parse(&format!("{{type: object, properties: {{field: {field}}}}}"));
        let converted = to_structural(&written, Defaults::Keep);
        assert_eq!(converted["properties"]["field"], parse(expected), "{field}");
    }
}

const BOX_CRD: &str = "\
kind: CustomResourceDefinition
spec:
  group: example.com
  names: {kind: Box, plural: boxen}
  versions:
  - name: v1
    served: true
    schema:
      openAPIV3Schema:
        type: object
  - name: v2
    served: false
";

fn catalog_with(crd_text: &str) -> Catalog {
    let mut catalog = Catalog::new(Release::embedded());
    for crd in Crd::read("crd.yaml", crd_text.as_bytes(), catalog.release()).unwrap() {
        catalog.add(Arc::new(crd));
    }
    catalog
}

fn look_up(catalog: &Catalog, kind: &str, version: &str) -> String {
    match catalog.lookup(&GroupKind::parse(kind), version) {
        Lookup::Found(_) => "found".into(),
        Lookup::Unknown => "unknown".into(),
        Lookup::Refused(problem) => problem.in_one_line(),
    }
}

#[test]
fn a_kind_is_refused_only_if_no_cluster_can_serve_it() {
    let catalog = catalog_with(BOX_CRD);
    let cases = [
        ("Deployment.apps", "v1", "found"),
        ("Box.example.com", "v1", "found"),
        ("Deployment.example.com", "v1", "unknown"),
        (
            "Box.example.com",
            "v2",
            "apiVersion: `Box` is not served in `example.com/v2` (use `example.com/v1`)",
        ),
        (
            "Deployment.extensions",
            "v1beta1",
            "apiVersion: `Deployment` is not served in `extensions/v1beta1` (it was removed in Kubernetes 1.16; use `apps/v1`)",
        ),
        (
            "Deploymnt.apps",
            "v1",
            "kind: `apps/v1` has no kind `Deploymnt` (did you mean `Deployment`?)",
        ),
    ];
    for (kind, version, expected) in cases {
        assert_eq!(look_up(&catalog, kind, version), expected);
    }
}

#[test]
fn a_crds_schema_is_parsed_only_when_it_is_needed() {
    let catalog = catalog_with(&BOX_CRD.replace("type: object", "type: .nan"));
    assert_eq!(
        look_up(&catalog, "Box.example.com", "v1"),
        "Kubernetes has no infinity or NaN (quote it if it is a string)"
    );
}

#[test]
fn a_resource_name_is_known_or_guessed() {
    let catalog = catalog_with(BOX_CRD);
    let cases = [
        ("Box.example.com", "boxen"),
        ("Box.other.com", "boxes"),
        ("Policy.other.com", "policies"),
        ("Gateway.other.com", "gateways"),
        ("Mesh.other.com", "meshes"),
        ("Endpoints.other.com", "endpoints"),
    ];
    for (kind, expected) in cases {
        assert_eq!(catalog.plural(&GroupKind::parse(kind)), expected);
    }
}
