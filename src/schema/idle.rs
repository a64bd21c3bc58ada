//! Finds what a user's schema says to no effect: a mistyped keyword, or a CEL rule that is never evaluated.
//!
//! No API server vets such a schema, and JSON Schema lets any keyword pass.

use std::collections::HashSet;

use super::compile::one_or_many;
use super::json_schema::follow;
use super::structural::{LIST_TYPE, RULES};
use super::{Analyzer, Purpose};
use crate::problem::{Code, Problem};
use crate::text::nearest;
use crate::value::{FieldPath, Value};

/// Those of JSON Schema's drafts, of OpenAPI and of Kubernetes.
const KEYWORDS: &str = "$anchor $comment $defs $id $ref $schema additionalItems additionalProperties allOf anyOf \
    const contains default definitions dependencies dependentRequired dependentSchemas deprecated \
    deprecationMessage description else enum example examples exclusiveMaximum exclusiveMinimum format id if items \
    maxContains maxItems maxLength maxProperties maximum minContains minItems minLength minProperties minimum \
    multipleOf not nullable oneOf pattern patternProperties prefixItems properties propertyNames required then \
    title type uniqueItems x-kubernetes-embedded-resource x-kubernetes-int-or-string x-kubernetes-list-map-keys \
    x-kubernetes-list-type x-kubernetes-map-type x-kubernetes-preserve-unknown-fields x-kubernetes-validations";

const TAKE_A_LIST: [&str; 7] = [
    "allOf",
    "anyOf",
    "enum",
    "oneOf",
    "required",
    "x-kubernetes-list-map-keys",
    RULES,
];

const KEYS_OF_RULE: [&str; 6] = [
    "fieldPath",
    "message",
    "messageExpression",
    "optionalOldSelf",
    "reason",
    "rule",
];

/// The keywords whose schemas are searched for no rule.
const WITHOUT_RULES: [&str; 7] = [
    "contains",
    "else",
    "if",
    "not",
    "prefixItems",
    "propertyNames",
    "then",
];

/// `file` is a JSON Schema or a CRD, and each problem's path points into it. What may be meant is only a warning.
pub fn idle_parts(file: &Value) -> Vec<Problem> {
    let mut search = Search {
        file,
        analyzer: Analyzer::default(),
        seen: HashSet::new(),
        problems: Vec::new(),
    };
    if file["kind"] == "CustomResourceDefinition" {
        for version in file.at("spec.versions").items() {
            search.schema(version.at("schema.openAPIV3Schema"), Place::TOP);
        }
    } else {
        search.schema(file, Place::TOP);
    }
    search.problems
}

/// Which rules are evaluated in a part of a schema. A keyword here is the one above it that keeps some from that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Place {
    without_any_rule: Option<&'static str>,
    only_with_old_self: Option<&'static str>,
    /// Whether a value here can be paired with its earlier one.
    has_past: bool,
}

impl Place {
    const TOP: Place = Place {
        without_any_rule: None,
        only_with_old_self: None,
        has_past: true,
    };

    fn without_rules(mut self, keyword: &'static str) -> Place {
        self.without_any_rule = Some(keyword);
        self
    }

    /// For a schema that holds for the same value as `holder`, which is here.
    fn combined(mut self, holder: &Value, keyword: &'static str) -> Place {
        if !only_wraps(holder, keyword) {
            self.only_with_old_self = Some(keyword);
        }
        self
    }
}

/// As `Shape::resolved` has it.
fn only_wraps(schema: &Value, keyword: &str) -> bool {
    if !schema["properties"].entries().is_empty() {
        return false;
    }
    match (keyword, schema[keyword].items()) {
        ("$ref", _) => true,
        ("anyOf", [first, second]) => first["type"] == "null" || second["type"] == "null",
        ("allOf", [_]) => schema["type"].is_null(),
        _ => false,
    }
}

struct Search<'v> {
    file: &'v Value,
    analyzer: Analyzer<'v>,
    /// A `$ref` may lead to a schema again.
    seen: HashSet<(*const Value, Place)>,
    problems: Vec<Problem>,
}

impl<'v> Search<'v> {
    fn schema(&mut self, schema: &'v Value, place: Place) {
        if schema.as_map().is_none() || !self.seen.insert((schema, place)) {
            return;
        }
        self.keywords(schema);
        for rule in schema[RULES].items() {
            self.rule(rule, place);
        }
        for (_, property) in schema["properties"].entries() {
            self.schema(property, place);
        }
        self.schema(&schema["additionalProperties"], place);
        let has_past = place.has_past && schema[LIST_TYPE] == "map";
        self.schema(&schema["items"], Place { has_past, ..place });
        if let Some(referenced) = follow(self.file, schema["$ref"].text()) {
            self.schema(referenced, place.combined(schema, "$ref"));
        }
        for keyword in ["allOf", "anyOf", "oneOf"] {
            for branch in schema[keyword].items() {
                self.schema(branch, place.combined(schema, keyword));
            }
        }
        for (_, property) in schema["patternProperties"].entries() {
            self.schema(property, place.without_rules("patternProperties"));
        }
        for keyword in WITHOUT_RULES {
            for below in one_or_many(&schema[keyword]) {
                self.schema(below, place.without_rules(keyword));
            }
        }
    }

    fn keywords(&mut self, schema: &Value) {
        for (keyword, value) in schema.entries() {
            if let Some(hint) = correction(keyword) {
                let message = format!("`{keyword}` is no keyword, so it has no effect");
                let warning = Problem::warning(Code::Schema, message).hint(hint);
                self.add(warning.key(self.path_of(value)));
            }
            if TAKE_A_LIST.contains(&keyword.as_str()) && !matches!(value, Value::List(_)) {
                let found = value.type_name();
                let message = format!("`{keyword}` has no effect: it takes a list, not {found}");
                self.add(Problem::new(Code::Schema, message).field(self.path_of(value)));
            }
        }
    }

    fn rule(&mut self, rule: &'v Value, place: Place) {
        let mut has_unknown_key = false;
        for (key, value) in rule.entries() {
            if !KEYS_OF_RULE.contains(&key.as_str()) {
                has_unknown_key = true;
                let problem = Problem::new(Code::Schema, format!("a rule has no field `{key}`"));
                let problem = problem.choose_from(key, KEYS_OF_RULE);
                self.add(problem.key(self.path_of(value)));
            }
        }
        let text = &rule["rule"];
        if text.text().trim().is_empty() {
            if !has_unknown_key {
                let problem = Problem::new(Code::Schema, "this needs a `rule`")
                    .hint(r#"write it as in `{"rule": "self == oldSelf"}`"#);
                self.add(problem.field(self.path_of(rule)));
            }
            return;
        }
        let fault = match self.analyzer.analyze_untyped(text.text(), Purpose::Rule) {
            Ok(Some(analysis)) => never_evaluated(analysis.uses_old_self, place),
            Ok(None) => None,
            Err(problem) => Some(problem),
        };
        if let Some(mut problem) = fault {
            problem.code = Code::Schema;
            self.add(problem.field(self.path_of(text)));
        }
    }

    fn path_of(&self, value: &Value) -> FieldPath {
        self.file.path_of(value).unwrap_or_default()
    }

    fn add(&mut self, problem: Problem) {
        if !self.problems.iter().any(|other| other.path == problem.path) {
            self.problems.push(problem);
        }
    }
}

/// A hint, if an unknown keyword was probably meant to do something. Tools add many of their own.
fn correction(keyword: &str) -> Option<String> {
    if KEYWORDS.split(' ').any(|known| known == keyword) {
        return None;
    }
    if matches!(keyword, "immutable" | "x-kubernetes-immutable") {
        return Some(format!("write `{RULES}: [{{rule: self == oldSelf}}]`"));
    }
    let meant = nearest(keyword, KEYWORDS.split(' '))?;
    Some(format!("did you mean `{meant}`?"))
}

fn never_evaluated(uses_old_self: bool, place: Place) -> Option<Problem> {
    let mut below = place.without_any_rule;
    if !uses_old_self {
        below = below.or(place.only_with_old_self);
    }
    if let Some(keyword) = below {
        let message = format!("this rule is never evaluated, as it is below `{keyword}`");
        let hint = format!("move it to the schema that has the `{keyword}`");
        return Some(Problem::new(Code::Schema, message).hint(hint));
    }
    if uses_old_self && !place.has_past {
        let message =
            "this rule is never evaluated: an item of a list without keys has no `oldSelf`";
        let hint = format!(
            "give the list `{LIST_TYPE}: map` and `x-kubernetes-list-map-keys`, or move the rule to the list"
        );
        return Some(Problem::new(Code::Schema, message).hint(hint));
    }
    None
}
