//! Defaults and validates a parent before its logic sees it.

use crate::builtins::advise_on_field;
use crate::check;
use crate::logic::{Kind, ParentSchema};
use crate::object::{Object, Scope};
use crate::problem::{Code, Levels, Problem};
use crate::schema::Catalog;
use crate::value::value;

/// The parent with its defaults. Its problems go by field. Levels do not lower those with its schema, since a mistyped
/// field would change its children.
pub fn prepare(
    kind: &Kind,
    written: &Object,
    catalog: &Catalog,
    levels: &Levels,
    problems: &mut Vec<Problem>,
) -> Object {
    let of = &written.id.of;
    let mut parent = written.clone();
    if let ParentSchema::Unloaded = kind.schema {
        return parent;
    }
    let schema = match kind.schema.of(of, written.version()) {
        Ok(schema) => schema,
        Err(problem) => {
            problems.push(problem);
            return parent;
        }
    };
    if let Some(warning) = kind.schema.warning(of, written.version(), catalog) {
        problems.extend(levels.apply(warning));
    }
    add_empty_spec(kind, &mut parent);
    if kind.scope == Scope::Namespaced && parent.id.namespace.is_empty() {
        problems.push(missing_namespace(kind, written));
    }
    if let Some(schema) = schema
        && let Some(excess) = schema.complete(&mut parent.value)
    {
        problems.push(excess);
        return parent;
    }
    let mut findings = of.findings();
    check::check_metadata(&parent, &mut findings);
    if let Some(schema) = schema {
        schema.validate(&parent.value, &mut findings);
    }
    for mut problem in findings.finish(&parent.value) {
        if let Some(builtin) = kind.builtin {
            advise_on_field(builtin, &mut problem);
        }
        problems.push(problem);
    }
    if let ParentSchema::None = kind.schema {
        let note = Problem::new(
            Code::NoSchema,
            format!("parents of `{of}` are not checked, as it has no schema"),
        )
        .hint("give the kind a `schema` in beget.yaml, or put its CRD in `crds`");
        problems.extend(levels.apply(note));
    }
    problems.extend(written.faults_in_levels());
    problems.extend(levels.overruled());
    parent
}

/// Without a `spec`, its defaults and required fields still count, unless another key looks meant for it.
fn add_empty_spec(kind: &Kind, parent: &mut Object) {
    let schema = kind.schema.spec(parent.version());
    let has_schema = schema.is_some_and(|schema| schema.source.is_set());
    let is_mistyped = parent.value.entries().len() > 3 && parent.value.get("spec").is_none();
    if has_schema && parent.value["spec"].is_null() && !is_mistyped {
        parent.value.set("spec", value!({}));
    }
}

fn missing_namespace(kind: &Kind, parent: &Object) -> Problem {
    let message = format!(
        "`{}` is a namespaced kind, and this one has no namespace",
        parent.id.of.kind
    );
    let hint = match kind.builtin {
        Some(_) => "set `metadata.namespace`",
        None => "set `metadata.namespace`, or give the kind `scope: Cluster` in beget.yaml",
    };
    Problem::new(Code::MissingNamespace, message)
        .key("metadata")
        .hint(hint)
}
