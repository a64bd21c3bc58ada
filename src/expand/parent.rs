//! Defaults and validates a parent before its logic sees it.

use crate::check;
use crate::logic::{Kind, ParentSchema};
use crate::object::{Object, Scope};
use crate::problem::{Code, Findings, Problem};
use crate::value::value;

/// The parent with its defaults, and its problems by field.
pub fn prepare(kind: &Kind, written: &Object) -> (Object, Vec<Problem>) {
    let (mut parent, mut problems) = (written.clone(), Vec::new());
    let of = &written.id.of;
    let schema = match kind.schema.of(of, written.version()) {
        Ok(schema) if !matches!(kind.schema, ParentSchema::Unloaded) => schema,
        other => return (parent, other.err().into_iter().collect()),
    };
    // Without a `spec`, its defaults and required fields still count, unless another key looks meant for it.
    let is_mistyped = parent.value.entries().len() > 3 && parent.value.get("spec").is_none();
    if matches!(kind.schema, ParentSchema::Spec(_))
        && parent.value["spec"].is_null()
        && !is_mistyped
    {
        parent.value.set("spec", value!({}));
    }
    if kind.scope == Scope::Namespaced && parent.id.namespace.is_empty() {
        let other = if kind.builtin.is_some() {
            ""
        } else {
            ", or give the kind `scope: Cluster` in beget.yaml"
        };
        let problem = Problem::new(
            Code::MissingNamespace,
            format!(
                "`{}` is a namespaced kind, and this one has no namespace",
                of.kind
            ),
        );
        problems.push(
            problem
                .key("metadata")
                .hint(format!("set `metadata.namespace`{other}")),
        );
    }
    schema.inspect(|schema| schema.complete(&mut parent.value));
    let mut findings = Findings::new(of.is_secret());
    check::metadata(&parent, &mut findings);
    schema.inspect(|schema| schema.validate(&parent.value, &mut findings));
    problems.extend(findings.finish(&parent.value));
    (parent, problems)
}
