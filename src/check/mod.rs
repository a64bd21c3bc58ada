//! The API server's answer, worked out offline. A false refusal is worse than a miss.

mod meta;

use std::borrow::Cow;

pub use meta::metadata;

use crate::config::{self, Levels};
use crate::findings::Findings;
use crate::object::{Object, Scope};
use crate::problem::Problem;
use crate::schema::{Catalog, Lookup, Schema};
use crate::value::{FieldPath, Value};

/// An object's own levels, such as `unknown-field=off, enum=warning`.
const ANNOTATION: &str = "beget.dev/checks";

/// Why the server would refuse to create this object. Paths are the object's.
pub fn object(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &object.id.of;
    let (mut problems, schema) = match catalog.lookup(of, object.version()) {
        Lookup::Found { schema, ignores_status } => (Vec::new(), Some((schema, ignores_status))),
        Lookup::Refused(problem) => (vec![problem], None),
        Lookup::Unknown => {
            let resource = format!("{}.{}", catalog.plural(of), of.group);
            let note = Problem::note("no-schema", format!("`{of}` is not checked, as its CRD is not in `crds`"));
            (vec![note.hint(format!("kubectl get crd {resource} -o yaml > crds/{resource}.yaml"))], None)
        }
    };
    if object.id.namespace.is_empty() && catalog.scope(of) == Some(Scope::Namespaced) {
        let problem = Problem::error("missing-namespace", format!("`{}` is a namespaced kind, and this one has no namespace", of.kind));
        problems.push(problem.key("metadata").hint("set `metadata.namespace`; otherwise the applier picks one, or fails"));
    }
    let mut findings = Findings::new(of.is_secret());
    metadata(object, &mut findings);
    problems.extend(findings.finish(&object.value));
    if let Some((schema, ignores_status)) = schema.filter(|_| !object.is_encrypted()) {
        let value = as_stored(&object.value, schema, ignores_status);
        let mut findings = Findings::new(of.is_secret());
        schema.validate(&value, &mut findings);
        problems.extend(findings.finish(&value));
    }
    adjust(levels, object, problems)
}

/// Why the server would refuse to change `before` into `after`.
pub fn update(catalog: &Catalog, before: &Object, after: &Object, levels: &Levels) -> Vec<Problem> {
    let Lookup::Found { schema, ignores_status } = catalog.lookup(&after.id.of, after.version()) else { return Vec::new() };
    // How a version converts to another, and what is encrypted, cannot be known.
    if before.version() != after.version() || before.is_encrypted() || after.is_encrypted() {
        return Vec::new();
    }
    let (old, new) = (as_stored(&before.value, schema, ignores_status), as_stored(&after.value, schema, ignores_status));
    let mut findings = Findings::new(after.id.of.is_secret());
    schema.validate_update(&old, &new, &mut findings);
    adjust(levels, after, findings.finish(&new))
}

/// A custom resource as the server validates it: with its defaults, and without a status that it cannot set.
fn as_stored<'a>(value: &'a Value, schema: &Schema, ignores_status: bool) -> Cow<'a, Value> {
    let mut value = Cow::Borrowed(value);
    if schema.has_defaults() {
        schema.apply_defaults(value.to_mut());
    }
    if ignores_status && value.get("status").is_some() {
        value.to_mut().remove("status");
    }
    value
}

/// Turns problems down or off, as the repository and the object ask.
pub fn adjust(levels: &Levels, object: &Object, mut problems: Vec<Problem>) -> Vec<Problem> {
    let mut own = Levels::new();
    for entry in object.annotation(ANNOTATION).split(',').filter(|entry| !entry.trim().is_empty()) {
        let (code, name) = entry.split_once('=').unwrap_or((entry, ""));
        match config::level(code.trim(), name.trim()) {
            Ok((code, level)) => drop(own.insert(code, level)),
            Err(problem) => problems.push(problem.field(FieldPath::from("metadata.annotations").key(ANNOTATION))),
        }
    }
    problems.retain_mut(|problem| match own.get(problem.code).or(levels.get(problem.code)) {
        Some(level) => level.inspect(|level| problem.severity = *level).is_some(),
        None => true,
    });
    problems
}
