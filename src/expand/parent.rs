//! Defaults and validates a parent before its logic sees it.

use crate::check;
use crate::findings::Findings;
use crate::kinds::{Kind, ParentSchema};
use crate::object::{Object, Scope};
use crate::problem::Problem;
use crate::schema::Lookup;
use crate::value::value;

/// The parent with its defaults, and its problems by field.
pub fn prepare(kind: &Kind, written: &Object) -> (Object, Vec<Problem>) {
    let (mut parent, mut problems) = (written.clone(), Vec::new());
    let of = &written.id.of;
    let schema = match &kind.schema {
        ParentSchema::None => None,
        ParentSchema::Spec(spec) => {
            let is_mistyped = parent.value.entries().len() > 3 && parent.value.get("spec").is_none();
            if parent.value["spec"].is_null() && !is_mistyped {
                parent.value.set("spec", value!({}));
            }
            Some(&spec.1)
        }
        ParentSchema::Crd(catalog) => match catalog.lookup(of, written.version()) {
            Lookup::Found { schema, .. } => Some(schema),
            Lookup::Unknown => None,
            Lookup::Refused(problem) => return (parent, vec![problem]),
        },
    };
    if kind.scope == Scope::Namespaced && parent.id.namespace.is_empty() {
        let other = if kind.builtin.is_some() { "" } else { ", or give the kind `scope: Cluster` in beget.yaml" };
        let problem = Problem::error("missing-namespace", format!("`{}` is a namespaced kind, and this one has no namespace", of.kind));
        problems.push(problem.key("metadata").hint(format!("set `metadata.namespace`{other}")));
    }
    schema.inspect(|schema| schema.complete(&mut parent.value));
    let mut findings = Findings::new(of.is_secret());
    check::metadata(&parent, &mut findings);
    schema.inspect(|schema| schema.validate(&parent.value, &mut findings));
    problems.extend(findings.finish(&parent.value));
    (parent, problems)
}
