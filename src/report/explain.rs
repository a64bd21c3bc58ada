//! A schema as documentation.

use std::collections::BTreeMap;

use super::inert;
use super::text::wrap;
use crate::logic::Kind;
use crate::object::GroupKind;
use crate::problem::{Code, Problem};
use crate::schema::{Shape, Type};
use crate::yaml;

pub fn kinds(all: BTreeMap<&GroupKind, &Kind>) -> String {
    let describe = |(of, kind): (&GroupKind, &Kind)| {
        let root = kind
            .schema
            .of(of, "v1")
            .ok()
            .flatten()
            .map(|schema| schema.root());
        format!(
            "{of}\n{}",
            paragraphs(
                root.map(about_kind)
                    .unwrap_or_default()
                    .split("\n\n")
                    .next()
                    .unwrap_or_default(),
                "    "
            )
        )
    };
    all.into_iter().map(describe).collect()
}

/// `spec` may be left out of the path, and is what an empty path shows.
pub fn field(of: &GroupKind, root: Shape, fields: &[String]) -> Result<String, Problem> {
    let is_in_spec = root.field("spec").is_some()
        && fields
            .first()
            .is_none_or(|first| root.field(first).is_none());
    let (mut shape, mut path) = (root, of.to_string());
    for name in is_in_spec
        .then_some("spec")
        .into_iter()
        .chain(fields.iter().map(|name| name.trim_end_matches("[]")))
    {
        let known = members(shape);
        let unknown = || {
            Problem::new(Code::Usage, format!("`{path}` has no field `{name}`"))
                .choose_from(name, known.keys().copied())
        };
        shape = known
            .get(name)
            .map(|(field, _)| *field)
            .or_else(|| shape.field(name).filter(|_| name == "metadata"))
            .ok_or_else(unknown)?;
        path = format!(
            "{path}{}{name}",
            if path == of.to_string() { " " } else { "." }
        );
    }
    let about = if fields.is_empty() {
        about_kind(root)
    } else {
        about(shape)
    };
    let mut text = format!(
        "{path}  {}\n{}",
        signature(shape, false),
        paragraphs(about, "  ")
    );
    for (name, (field, is_required)) in members(shape) {
        text += &format!(
            "\n  {}  {}\n{}",
            inert(name),
            signature(field, is_required),
            paragraphs(self::about(field), "      ")
        );
    }
    Ok(text)
}

fn about(shape: Shape<'_>) -> &str {
    if shape.node.description.is_empty() {
        &shape.resolved().node.description
    } else {
        &shape.node.description
    }
}

fn about_kind(root: Shape<'_>) -> &str {
    Some(about(root))
        .filter(|text| !text.is_empty())
        .or(root.field("spec").map(about))
        .unwrap_or_default()
}

fn paragraphs(text: &str, indent: &str) -> String {
    text.split("\n\n")
        .filter(|part| !part.is_empty())
        .flat_map(|part| wrap(&part.replace('\n', " "), 100))
        .map(|line| format!("{indent}{}\n", inert(&line)))
        .collect()
}

/// The fields of a mapping, or of the items or the alternatives that stand for it, and whether each is required.
fn members(shape: Shape<'_>) -> BTreeMap<&str, (Shape<'_>, bool)> {
    let (mut found, mut todo) = (BTreeMap::new(), vec![(shape, true, 0)]);
    while let Some((shape, is_certain, depth)) = todo.pop() {
        let shape = shape.resolved();
        found.extend(shape.properties().map(|(name, field)| {
            (
                name,
                (
                    field,
                    is_certain && shape.node.required.iter().any(|key| key == name),
                ),
            )
        }));
        let inner = shape
            .item()
            .or(shape.each_value())
            .map(|inner| (inner, is_certain));
        todo.extend(
            inner
                .into_iter()
                .chain(shape.alternatives().map(|branch| (branch, false)))
                .filter(|_| depth < 6)
                .map(|(shape, is_certain)| (shape, is_certain, depth + 1)),
        );
    }
    found
}

fn signature(shape: Shape, is_required: bool) -> String {
    let default = shape
        .node
        .default
        .as_ref()
        .filter(|default| default.is_set())
        .map(|default| format!("default {default}"));
    let parts: Vec<String> = [
        Some(type_name(shape, 0)),
        is_required.then(|| "required".into()),
        default,
    ]
    .into_iter()
    .flatten()
    .collect();
    inert(&format!("<{}>", parts.join(", "))).into()
}

fn type_name(shape: Shape, depth: usize) -> String {
    let (shape, inner) = (shape.resolved(), |inner: Shape| type_name(inner, depth + 1));
    let mut names: Vec<String> = match (shape.item(), shape.each_value()) {
        _ if depth > 4 => vec!["…".into()],
        _ if shape.node.format == "quantity" => vec!["quantity".into()],
        _ if !shape.node.choices.is_empty() => shape
            .node
            .choices
            .iter()
            .filter(|choice| choice.is_set())
            .map(yaml::emit_scalar)
            .collect(),
        (Some(item), _) => vec![format!("list of {}", inner(item))],
        (_, Some(each)) => vec![format!("map of {}", inner(each))],
        _ if shape.node.types.is_empty() => shape.alternatives().map(inner).collect(),
        _ => shape
            .node
            .types
            .iter()
            .filter(|one| **one != Type::Null)
            .map(|one| one.name().into())
            .collect(),
    };
    names.dedup();
    names.retain(|name| !name.is_empty());
    if names.is_empty() && shape.node.types.is_empty() {
        "any".into()
    } else {
        names.join(" | ")
    }
}
