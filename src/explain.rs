//! A schema as documentation.

use std::collections::BTreeMap;

use crate::builtins::VERSION;
use crate::logic::{Kind, ParentSchema, VersionListing};
use crate::object::{GroupKind, join_api_version};
use crate::problem::{Code, Problem};
use crate::report::{inert, wrap};
use crate::schema::{Shape, Type};
use crate::yaml;

const WIDTH: usize = 100;
/// A schema may refer to itself, so the search for fields and the name of a type each end at some depth.
const DEEPEST_FIELDS: usize = 6;
const DEEPEST_TYPE_NAME: usize = 4;

/// Each kind with the first paragraph of its description.
pub fn kinds(all: BTreeMap<&GroupKind, &Kind>) -> String {
    let mut text = String::new();
    for (of, kind) in all {
        let mut served = kind.schema.versions(of);
        served.retain(|version| version.is_served);
        if has_versions_to_show(of, kind) {
            let labels: Vec<String> = served.iter().map(version_label).collect();
            text += &format!("{of}  {}\n", labels.join(", "));
        } else {
            text += &format!("{of}\n");
        }
        let best = served.first().map_or(VERSION, |version| &version.name);
        if let Ok(Some(schema)) = kind.schema.of(of, best) {
            let description = kind_description(schema.root());
            let first_paragraph = description.split("\n\n").next().unwrap_or_default();
            text += &paragraphs(first_paragraph, "    ");
        }
    }
    text
}

/// Whether a parent's author has a choice of versions, or is warned of the only one.
pub fn has_versions_to_show(of: &GroupKind, kind: &Kind) -> bool {
    let mut served = kind.schema.versions(of);
    served.retain(|version| version.is_served);
    served.len() > 1 || served.iter().any(|version| version.deprecation.is_some())
}

/// A field in each of these versions that has it.
pub fn field_by_version(
    of: &GroupKind,
    schemas: &ParentSchema,
    versions: &[VersionListing],
    fields: &[String],
) -> Result<String, Problem> {
    let mut sections = Vec::new();
    let mut first_miss = None;
    for version in versions.iter().filter(|version| version.is_served) {
        let Some(schema) = schemas.of(of, &version.name)? else {
            continue;
        };
        match field(of, schema.root(), fields) {
            Ok(text) => {
                let label = join_api_version(&of.group, &version_label(version));
                let warning = paragraphs(version.deprecation.as_deref().unwrap_or_default(), "");
                sections.push(format!("apiVersion: {label}\n{warning}{text}"));
            }
            Err(problem) => first_miss = first_miss.or(Some(problem)),
        }
    }
    match first_miss {
        Some(problem) if sections.is_empty() => Err(problem),
        _ => Ok(sections.join("\n")),
    }
}

fn version_label(version: &VersionListing) -> String {
    let name = inert(&version.name);
    match version.deprecation {
        Some(_) => format!("{name} (deprecated)"),
        None => name.into(),
    }
}

/// `spec` may be left out of the path, and is what an empty path shows.
pub fn field(of: &GroupKind, root: Shape, fields: &[String]) -> Result<String, Problem> {
    let mut shape = root;
    let mut path = of.to_string();
    for (index, name) in steps_from_root(root, fields).into_iter().enumerate() {
        shape = step_into(shape, name, &path)?;
        path.push(if index == 0 { ' ' } else { '.' });
        path.push_str(name);
    }
    let about = if fields.is_empty() {
        kind_description(root)
    } else {
        description(shape)
    };
    let subject = SchemaField {
        shape,
        is_required: false,
    };
    let mut text = format!("{path}  {}\n", subject.signature());
    text += &paragraphs(about, "  ");
    for (name, member) in members(shape) {
        text += &format!("\n  {}  {}\n", inert(name), member.signature());
        text += &paragraphs(description(member.shape), "      ");
    }
    Ok(text)
}

fn steps_from_root<'a>(root: Shape, fields: &'a [String]) -> Vec<&'a str> {
    let mut steps = Vec::new();
    let starts_at_root = fields
        .first()
        .is_some_and(|first| root.field(first).is_some());
    if !starts_at_root && root.field("spec").is_some() {
        steps.push("spec");
    }
    for name in fields {
        steps.push(name.trim_end_matches("[]"));
    }
    steps
}

/// `path` leads to `shape`.
fn step_into<'s>(shape: Shape<'s>, name: &str, path: &str) -> Result<Shape<'s>, Problem> {
    let known = members(shape);
    if let Some(member) = known.get(name) {
        return Ok(member.shape);
    }
    // A custom resource has `metadata` whether or not its schema says so.
    if name == "metadata"
        && let Some(metadata) = shape.field(name)
    {
        return Ok(metadata);
    }
    let problem = Problem::new(Code::Usage, format!("`{path}` has no field `{name}`"));
    Err(problem.choose_from(name, known.keys().copied()))
}

fn description(shape: Shape<'_>) -> &str {
    if shape.node.description.is_empty() {
        &shape.resolved().node.description
    } else {
        &shape.node.description
    }
}

fn kind_description(root: Shape<'_>) -> &str {
    match root.field("spec") {
        Some(spec) if description(root).is_empty() => description(spec),
        _ => description(root),
    }
}

fn paragraphs(text: &str, indent: &str) -> String {
    text.split("\n\n")
        .filter(|paragraph| !paragraph.is_empty())
        .flat_map(|paragraph| wrap(&paragraph.replace('\n', " "), WIDTH))
        .map(|line| format!("{indent}{}\n", inert(&line)))
        .collect()
}

struct SchemaField<'s> {
    shape: Shape<'s>,
    is_required: bool,
}

impl SchemaField<'_> {
    /// Such as `<integer, required, default 1>`.
    fn signature(&self) -> String {
        let mut parts = vec![type_name(self.shape, 0)];
        if self.is_required {
            parts.push("required".into());
        }
        if let Some(default) = &self.shape.node.default
            && default.is_set()
        {
            parts.push(format!("default {default}"));
        }
        inert(&format!("<{}>", parts.join(", "))).into()
    }
}

/// A schema whose fields are still to be listed.
struct Pending<'s> {
    shape: Shape<'s>,
    /// What one alternative requires, the others may not.
    is_alternative: bool,
    depth: usize,
}

/// The fields of a mapping, or of the items or the alternatives that stand for it.
fn members(shape: Shape<'_>) -> BTreeMap<&str, SchemaField<'_>> {
    let mut members = BTreeMap::new();
    let mut pending = vec![Pending {
        shape,
        is_alternative: false,
        depth: 0,
    }];
    while let Some(next) = pending.pop() {
        let shape = next.shape.resolved();
        for (name, field) in shape.properties() {
            let is_required =
                !next.is_alternative && shape.node.required.iter().any(|key| key == name);
            members.insert(
                name,
                SchemaField {
                    shape: field,
                    is_required,
                },
            );
        }
        if next.depth >= DEEPEST_FIELDS {
            continue;
        }
        let depth = next.depth + 1;
        if let Some(inner) = shape.item().or(shape.each_value()) {
            pending.push(Pending {
                shape: inner,
                is_alternative: next.is_alternative,
                depth,
            });
        }
        for alternative in shape.alternatives() {
            pending.push(Pending {
                shape: alternative,
                is_alternative: true,
                depth,
            });
        }
    }
    members
}

fn type_name(shape: Shape, depth: usize) -> String {
    if depth > DEEPEST_TYPE_NAME {
        return "…".into();
    }
    let shape = shape.resolved();
    let mut names = possible_types(shape, depth);
    names.dedup();
    names.retain(|name| !name.is_empty());
    if names.is_empty() && shape.node.types.is_empty() {
        "any".into()
    } else {
        names.join(" | ")
    }
}

/// The types that a value may have, or the values themselves if the schema lists them.
fn possible_types(shape: Shape, depth: usize) -> Vec<String> {
    let node = shape.node;
    if node.format == "quantity" {
        vec!["quantity".into()]
    } else if !node.choices.is_empty() {
        let choices = node.choices.iter().filter(|choice| choice.is_set());
        choices.map(yaml::emit_scalar).collect()
    } else if let Some(item) = shape.item() {
        vec![format!("list of {}", type_name(item, depth + 1))]
    } else if let Some(value) = shape.each_value() {
        vec![format!("map of {}", type_name(value, depth + 1))]
    } else if node.types.is_empty() {
        let alternatives = shape.alternatives();
        alternatives
            .map(|alternative| type_name(alternative, depth + 1))
            .collect()
    } else {
        let types = node.types.iter().filter(|one| **one != Type::Null);
        types.map(|one| one.name().into()).collect()
    }
}
