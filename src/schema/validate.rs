//! The walk that checks a value against a schema.

use std::collections::HashSet;

use super::{Dialect, Limits, List, Node, Others, Shape, Type, format};
use crate::problem::{Code, Findings, Problem};
use crate::text::{count, nearest};
use crate::value::{FieldPath, Str, Value};

pub(super) fn walk<'v>(shape: Shape, value: &'v Value, findings: &mut Findings<'v>) {
    check(shape, None, value, findings);
}

pub(super) fn passes(shape: Shape, value: &Value) -> bool {
    attempt(shape, Some(shape), value, &Findings::default()).is_clean()
}

fn attempt<'v>(
    shape: Shape,
    whole: Option<Shape>,
    value: &'v Value,
    like: &Findings<'v>,
) -> Findings<'v> {
    let mut findings = like.fork();
    check(shape, whole, value, &mut findings);
    findings
}

/// `whole` is the schema that `shape` is combined into, if any. What that one declares is not unknown.
fn check<'v>(shape: Shape, whole: Option<Shape>, value: &'v Value, findings: &mut Findings<'v>) {
    let (node, native) = (
        shape.node,
        shape.schema.definitions.dialect == Dialect::Native,
    );
    if value.is_null() && (node.nullable || native) {
        return;
    }
    if !node.types.is_empty() && !node.types.iter().any(|wanted| wanted.admits(value)) {
        return findings.add(value, wrong_type(&node.types, value));
    }
    if !(node.choices.is_empty() || node.choices.contains(value) || (native && value == "")) {
        let names: Vec<String> = node
            .choices
            .iter()
            .map(|choice| choice.as_str().map_or(choice.to_string(), String::from))
            .collect();
        let problem = Problem::new(
            Code::Enum,
            format!("{} is not allowed here", findings.quote(value)),
        );
        return findings.add(
            value,
            problem.choose_from(value.text(), names.iter().map(String::as_str)),
        );
    }
    match value {
        Value::Map(_) => mapping(shape, whole.unwrap_or(shape), value, findings),
        Value::List(_) => list(shape, value, findings),
        _ if node.format.is_empty() => {}
        _ => format::check(&node.format, native, value, findings),
    }
    if let Some(limits) = &node.limits {
        bounds(limits, value, findings);
        conditions(shape, whole.unwrap_or(shape), limits, value, findings);
    }
    for part in shape
        .target()
        .into_iter()
        .chain(node.all_of.iter().map(|part| shape.with(part)))
    {
        check(part, whole.or(Some(shape)), value, findings);
    }
    for (branches, only_one) in [(&node.any_of, false), (&node.one_of, true)] {
        if !branches.is_empty() {
            alternatives(shape, branches, only_one, value, findings);
        }
    }
}

fn wrong_type(wanted: &[Type], value: &Value) -> Problem {
    let described = |wanted: &Type| {
        [
            "null",
            "a boolean",
            "an integer",
            "a number",
            "a string",
            "a list",
            "a mapping",
        ][*wanted as usize]
    };
    let mut names: Vec<&str> = wanted
        .iter()
        .filter(|one| **one != Type::Null || wanted.len() == 1)
        .map(described)
        .collect();
    names.dedup();
    let problem = Problem::new(
        Code::WrongType,
        format!(
            "expected {}, found {}",
            names.join(" or "),
            value.type_name()
        ),
    );
    let is_bare = |text: &str| text.parse::<f64>().is_ok() || ["true", "false"].contains(&text);
    match value {
        Value::Bool(_) | Value::Int(_) | Value::Float(_) if wanted.contains(&Type::String) => {
            problem.hint("quote it: without quotes, YAML does not read it as a string")
        }
        Value::Str(text)
            if is_bare(text)
                && !wanted.contains(&Type::Array)
                && !wanted.contains(&Type::Object) =>
        {
            problem.hint("remove the quotes")
        }
        Value::Null => problem.hint("give it a value, or remove the field"),
        _ if wanted.contains(&Type::Array) => {
            problem.hint("start each item with `- `, or write `[…]`")
        }
        _ => problem,
    }
}

/// Whether a schema, or one combined into it, has this property.
fn declares(shape: Shape, key: &str) -> bool {
    let conditional = shape
        .node
        .limits
        .iter()
        .flat_map(|limits| limits.condition.iter().flatten());
    let parts = shape
        .node
        .all_of
        .iter()
        .chain(conditional)
        .map(|node| shape.with(node));
    shape.property(key).is_some()
        || parts
            .chain(shape.alternatives())
            .chain(shape.target())
            .any(|part| declares(part, key))
}

fn mapping<'v>(shape: Shape, whole: Shape, value: &'v Value, findings: &mut Findings<'v>) {
    let (node, native) = (
        shape.node,
        shape.schema.definitions.dialect == Dialect::Native,
    );
    let at = |key: &str| FieldPath::default().key(key);
    let unused = || {
        node.properties
            .iter()
            .map(|(name, _)| name.as_str())
            .filter(|name| value.get(name).is_none())
    };
    let mut mistyped = Vec::new();
    for (key, field) in value.entries() {
        let patterns = node
            .limits
            .iter()
            .flat_map(|limits| &limits.pattern_properties);
        let matching = patterns
            .filter(|(pattern, _)| pattern.matches(key) == Some(true))
            .map(|(_, each)| shape.with(each));
        let mut known =
            node.is_resource && ["apiVersion", "kind", "metadata"].contains(&key.as_str());
        let standard = if known && key == "metadata" {
            shape.object_meta()
        } else {
            None
        };
        if let Some(standard) = standard {
            walk(standard, field, findings);
        }
        for declared in shape.property(key).into_iter().chain(matching) {
            // A CRD's `metadata` only narrows the standard one.
            check(declared, standard, field, findings);
            known = true;
        }
        match &node.others {
            _ if known => {}
            Others::Any => {}
            Others::Each(each) => walk(shape.with(each), field, findings),
            Others::Undeclared if declares(whole, key) => {}
            Others::Undeclared | Others::Nothing => {
                mistyped.extend(nearest(key, unused()));
                let problem = Problem::new(Code::UnknownField, format!("unknown field `{key}`"));
                findings.add(value, problem.key(at(key)).choose_from(key, unused()));
            }
        }
    }
    let is_absent = |key: &&Str| {
        value
            .get(key)
            .is_none_or(|field| native && (field.is_null() || field == ""))
    };
    for key in node
        .required
        .iter()
        .filter(is_absent)
        .filter(|key| !mistyped.contains(&key.as_str()))
    {
        let about = shape
            .property(key)
            .and_then(|field| field.node.description.split("\n\n").next())
            .unwrap_or_default();
        let problem = Problem::new(Code::Required, format!("`{key}` is required")).key(at(key));
        let hint =
            (!about.is_empty()).then(|| crate::text::shorten(&about.replace('\n', " "), 160));
        findings.add(value, hint.into_iter().fold(problem, Problem::hint));
    }
}

fn list<'v>(shape: Shape, value: &'v Value, findings: &mut Findings<'v>) {
    let prefix = shape
        .node
        .limits
        .as_ref()
        .map_or(&[][..], |limits| &limits.prefix_items);
    for (index, item) in value.items().iter().enumerate() {
        if let Some(node) = prefix.get(index).or(shape.node.items.as_deref()) {
            walk(shape.with(node), item, findings);
        }
    }
    let keys = match &shape.node.list {
        List::Atomic => return,
        List::Set => &[][..],
        List::Map(keys) => keys,
    };
    let mut seen = HashSet::new();
    for item in value.items() {
        if item.is_null() && shape.schema.definitions.dialect == Dialect::Native {
            findings.add(
                item,
                Problem::new(Code::WrongType, "this list cannot hold null"),
            );
        } else if keys.is_empty() && !seen.insert(vec![item]) {
            findings.invalid(Code::Duplicate, item, "is in this list twice");
        } else if !keys.is_empty()
            && value.items().len() > 1
            && !seen.insert(shape.item_key(keys, item))
        {
            let problem = Problem::new(
                Code::Duplicate,
                format!("another item has the same `{}`", keys.join("` and `")),
            );
            findings.add(item, problem.field(FieldPath::default().key(&keys[0])));
        }
    }
}

fn bounds<'v>(limits: &Limits, value: &'v Value, findings: &mut Findings<'v>) {
    if let Some(number) = value.as_number() {
        if let Some((least, exclusive)) = limits
            .minimum
            .filter(|(least, exclusive)| number < *least || (*exclusive && number == *least))
        {
            findings.invalid(
                Code::Range,
                value,
                format!(
                    "must be {} {least}",
                    if exclusive { "more than" } else { "at least" }
                ),
            );
        }
        if let Some((most, exclusive)) = limits
            .maximum
            .filter(|(most, exclusive)| number > *most || (*exclusive && number == *most))
        {
            findings.invalid(
                Code::Range,
                value,
                format!(
                    "must be {} {most}",
                    if exclusive { "less than" } else { "at most" }
                ),
            );
        }
        if let Some(step) = limits
            .multiple_of
            .filter(|step| (number / step - (number / step).round()).abs() > 1e-9)
        {
            findings.invalid(Code::Range, value, format!("must be a multiple of {step}"));
        }
    }
    let (size, (least, most), unit) = match value {
        Value::Str(text) => (text.chars().count(), limits.length, "character"),
        Value::List(items) => (items.len(), limits.items, "item"),
        Value::Map(map) => (map.len(), limits.properties, "field"),
        _ => return,
    };
    if let Some(least) = least.filter(|least| (size as i64) < *least) {
        let complaint = if value == "" {
            "is not allowed here".into()
        } else {
            format!("must have at least {}", count(least as usize, unit))
        };
        findings.invalid(Code::Size, value, complaint);
    }
    if let Some(most) = most.filter(|most| size as i64 > *most) {
        findings.invalid(
            Code::Size,
            value,
            format!("must have at most {}", count(most as usize, unit)),
        );
    }
    if let (Some(pattern), Some(text)) = (&limits.pattern, value.as_str()) {
        match pattern.matches(text) {
            Some(true) => {}
            Some(false) => findings.invalid(
                Code::Pattern,
                value,
                format!("must match `{}`", pattern.source),
            ),
            None => findings.add(
                value,
                Problem::new(
                    Code::NotChecked,
                    format!("the pattern `{}` is not supported", pattern.source),
                ),
            ),
        }
    }
}

fn conditions<'v>(
    shape: Shape,
    whole: Shape,
    limits: &Limits,
    value: &'v Value,
    findings: &mut Findings<'v>,
) {
    if limits
        .not
        .as_ref()
        .is_some_and(|not| passes(shape.with(not), value))
    {
        findings.invalid(Code::Conflict, value, "is ruled out by the schema");
    }
    if let Some([test, then, otherwise]) = &limits.condition {
        let holds = attempt(shape.with(test), Some(whole), value, findings).is_clean();
        check(
            shape.with(if holds { then } else { otherwise }),
            Some(whole),
            value,
            findings,
        );
    }
    if let (Some(wanted), Value::List(items)) = (&limits.contains, value)
        && !items.iter().any(|item| passes(shape.with(wanted), item))
    {
        findings.invalid(
            Code::Required,
            value,
            "lacks an item that the schema requires",
        );
    }
    for (key, _) in value.entries() {
        if limits
            .property_names
            .as_ref()
            .is_some_and(|names| !passes(shape.with(names), &key.as_str().into()))
        {
            findings.field(Code::Pattern, value, key, "is not allowed as a key");
        }
    }
    for (key, needed) in &limits.dependent_required {
        if value.get(key).is_some() && value.get(needed).is_none() {
            findings.field(
                Code::Required,
                value,
                needed,
                format!("is required with `{key}`"),
            );
        }
    }
}

fn alternatives<'v>(
    shape: Shape,
    branches: &[Node],
    only_one: bool,
    value: &'v Value,
    findings: &mut Findings<'v>,
) {
    let own_fields = (!shape.node.properties.is_empty()).then_some(shape);
    let mut tried: Vec<Findings> = branches
        .iter()
        .map(|branch| attempt(shape.with(branch), own_fields, value, findings))
        .collect();
    let passed = tried.iter().filter(|found| found.is_clean()).count();
    let mut named: Vec<&str> = branches
        .iter()
        .flat_map(|branch| &branch.required)
        .map(Str::as_str)
        .collect();
    named.dedup();
    let only_requires = |branch: &Node| {
        branch.types.is_empty() && branch.reference.is_none() && branch.choices.is_empty()
    };
    if passed == 1 || (passed > 1 && !only_one) {
        return;
    }
    if !named.is_empty() && branches.iter().all(only_requires) {
        let how_many = if only_one { "exactly" } else { "at least" };
        return findings.invalid(
            Code::Conflict,
            value,
            format!("must set {how_many} one of `{}`", named.join("`, `")),
        );
    }
    if passed > 1 {
        return findings.invalid(
            Code::Conflict,
            value,
            "fits more than one of the schema's alternatives",
        );
    }
    let resolved = || {
        branches
            .iter()
            .map(|branch| shape.with(branch).resolved().node)
    };
    if resolved()
        .all(|node| !node.types.is_empty() && !node.types.iter().any(|wanted| wanted.admits(value)))
    {
        return findings.add(
            value,
            wrong_type(
                &resolved()
                    .flat_map(|node| node.types.clone())
                    .collect::<Vec<_>>(),
                value,
            ),
        );
    }
    if resolved().all(|node| !node.choices.is_empty()) {
        let all = Node {
            choices: resolved().flat_map(|node| node.choices.clone()).collect(),
            ..Node::default()
        };
        return walk(shape.with(&all), value, findings);
    }
    // The branch that was meant: the right type, then the right tag, then the fewest faults.
    tried.sort_by_key(|found| {
        let has = |code: Code, at: &Value| {
            found
                .errors()
                .any(|(place, problem)| problem.code == code && std::ptr::eq(place, at))
        };
        (
            has(Code::WrongType, value),
            value
                .entries()
                .iter()
                .any(|(_, field)| has(Code::Enum, field)),
            found.errors().count(),
        )
    });
    findings.absorb(tried.swap_remove(0));
}
