//! The API server's answer to one object, worked out offline. A false refusal is worse than a miss.
//!
//! Every problem here has the level that the repository and the object ask for. Its path is the object's.

use std::borrow::Cow;

use super::server;
use crate::object::{Object, Scope};
use crate::problem::{Code, Findings, Levels, Problem};
use crate::schema::{Catalog, Lookup, Served};
use crate::value::Value;

/// Why the server would refuse to create this object.
pub fn object(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &object.id.of;
    let levels = object.levels(levels);
    let lookup = catalog.lookup(of, object.version());
    let mut problems = Vec::new();
    match &lookup {
        Lookup::Found(_) => {}
        Lookup::Refused(problem) => problems.push(problem.clone()),
        Lookup::Unknown => problems.push(no_schema(catalog, object)),
    }
    if object.id.namespace.is_empty() && catalog.scope(of) == Some(Scope::Namespaced) {
        problems.push(missing_namespace(object));
    }
    let mut findings = findings_in(object, &levels);
    server::check_metadata(object, &mut findings);
    problems.extend(findings.finish(&object.value));

    if let Lookup::Found(served) = lookup
        && !object.is_encrypted()
    {
        let value = as_stored(&object.value, served);
        let mut findings = findings_in(object, &levels);
        served.schema.validate(&value, &mut findings);
        problems.extend(findings.finish(&value));

        let mut findings = findings_in(object, &levels);
        server::check(of, &value, &mut findings);
        for problem in findings.finish(&value) {
            if !problems
                .iter()
                .any(|earlier| explains(earlier, &problem, &levels))
            {
                problems.push(problem);
            }
        }
    }
    problems.extend(plain_secret(object));
    problems.extend(object.faults_in_levels());
    levels.apply_all(problems)
}

/// Why the server would refuse to change `before` into `after`.
pub fn update(catalog: &Catalog, before: &Object, after: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &after.id.of;
    let Lookup::Found(served) = catalog.lookup(of, after.version()) else {
        return Vec::new();
    };
    // How a version converts to another, and what is encrypted, cannot be known.
    if before.version() != after.version() || before.is_encrypted() || after.is_encrypted() {
        return Vec::new();
    }
    let levels = after.levels(levels);
    let old = as_stored(&before.value, served);
    let new = as_stored(&after.value, served);
    let mut findings = findings_in(after, &levels);
    served.schema.validate_update(&old, &new, &mut findings);
    server::check_update(of, &old, &new, &mut findings);
    levels.apply_all(findings.finish(&new))
}

/// Why the server would refuse this object only because it is new: a CEL rule with `optionalOldSelf`.
pub fn creation(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &object.id.of;
    if catalog.crd(of).is_none() || object.is_encrypted() {
        return Vec::new();
    }
    let Lookup::Found(served) = catalog.lookup(of, object.version()) else {
        return Vec::new();
    };
    let levels = object.levels(levels);
    let new = as_stored(&object.value, served);
    let mut findings = findings_in(object, &levels);
    served
        .schema
        .validate_update(&Value::Null, &new, &mut findings);
    let mut problems = levels.apply_all(findings.finish(&new));
    problems.retain(Problem::is_error);
    problems
}

fn findings_in<'v>(object: &Object, levels: &Levels) -> Findings<'v> {
    object.id.of.findings().with_levels(levels)
}

/// Whether a rule's finding only follows from an earlier one, which does not have its level yet.
fn explains(earlier: &Problem, later: &Problem, levels: &Levels) -> bool {
    if !earlier.is_error() {
        return false;
    }
    let is_within = !earlier.path.is_empty() && later.path.0.starts_with(&earlier.path.0);
    if !levels.is_error(earlier) {
        // What is turned down still covers the same fault under another code, but it hides no other.
        return is_within && (later.path == earlier.path || earlier.code == Code::WrongType);
    }
    is_within || is_mistyped(earlier, later)
}

/// Whether a field is missing because its name is mistyped beside it.
fn is_mistyped(unknown: &Problem, missing: &Problem) -> bool {
    let beside = &unknown.path.0[..unknown.path.0.len().saturating_sub(1)];
    unknown.code == Code::UnknownField
        && missing.code == Code::Required
        && missing.path.0.starts_with(beside)
        && missing.path.0.len() <= beside.len() + 1
}

/// A custom resource as the server validates it: with its defaults, and without a status that it cannot set.
fn as_stored<'a>(value: &'a Value, served: Served) -> Cow<'a, Value> {
    let mut value = Cow::Borrowed(value);
    if served.schema.has_defaults() {
        served.schema.apply_defaults(value.to_mut());
    }
    if served.ignores_status && value.get("status").is_some() {
        value.to_mut().remove("status");
    }
    value
}

fn no_schema(catalog: &Catalog, object: &Object) -> Problem {
    let of = &object.id.of;
    let resource = format!("{}.{}", catalog.plural(of), of.group);
    let message = format!("`{of}` is not checked, as its CRD is not in `crds`");
    Problem::new(Code::NoSchema, message).command_hint(format!(
        "kubectl get crd {resource} -o yaml > crds/{of}.yaml"
    ))
}

fn missing_namespace(object: &Object) -> Problem {
    let message = format!(
        "`{}` is a namespaced kind, and this one has no namespace",
        object.id.of.kind
    );
    Problem::new(Code::MissingNamespace, message)
        .key("metadata")
        .hint("set `metadata.namespace`; otherwise the applier picks one, or fails")
}

fn plain_secret(object: &Object) -> Option<Problem> {
    if !object.id.of.is_secret() || object.is_encrypted() {
        return None;
    }
    let has_values = |key: &&str| {
        object.value[key]
            .entries()
            .iter()
            .any(|(_, value)| !value.text().is_empty())
    };
    let key = ["data", "stringData"].into_iter().find(has_values)?;
    let message = format!("{} would be committed in plain text", object.id);
    let hint = "encrypt it with SOPS, or have an operator such as External Secrets make it";
    Some(Problem::new(Code::PlainSecret, message).key(key).hint(hint))
}
