//! The API server's answer to one object, worked out offline. A false refusal is worse than a miss.
//!
//! Every problem here has the level that the repository and the object ask for. Its path is the object's.

use std::borrow::Cow;

use super::custom_update::CustomUpdate;
use super::{build, encrypted, family, release, server, size};
use crate::applier::Apply;
use crate::object::{Object, Scope};
use crate::problem::{Code, Findings, KindName, Levels, Problem, has_errors};
use crate::rendered::Cluster;
use crate::schema::{Catalog, Lookup, Served};
use crate::secrets;
use crate::value::Value;

/// Why the server would refuse to create this object, or never get it.
pub fn object(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &object.id.of;
    let levels = object.levels(levels);
    let lookup = catalog.lookup(of, object.version());
    let mut problems = Vec::new();
    match &lookup {
        Lookup::Found(_) => problems.extend(server::unchecked_kind(catalog.release(), of)),
        Lookup::Refused(problem) => problems.push(problem.clone()),
        Lookup::Unknown => problems.push(no_schema(catalog, object)),
    }
    if object.id.namespace.is_empty() && catalog.scope(of) == Some(Scope::Namespaced) {
        problems.push(missing_namespace(object));
    }
    let mut findings = findings_in(object, &levels).in_release(catalog.release().minor());
    server::check_metadata(object, &mut findings);
    problems.extend(findings.finish(&object.value));

    if let Lookup::Found(served) = lookup {
        check_content(catalog, object, served, &levels, &mut problems);
        release::check(catalog, object, &mut problems);
    }
    problems.extend(size::too_large(catalog, object));
    problems.extend(plain_secret(object));
    problems.extend(nested_plain_secret(object));
    problems.extend(object.faults_in_levels());
    problems.extend(levels.overruled());

    let mut problems = levels.apply_all(problems);
    if !has_errors(&problems) {
        problems.extend(build::wrong_shapes(object));
    }
    problems.extend(build::misreadings(object));
    problems
}

/// Adds what the schema and the server's own rules find.
fn check_content(
    catalog: &Catalog,
    object: &Object,
    served: Served,
    levels: &Levels,
    problems: &mut Vec<Problem>,
) {
    let value = as_stored(object, served);
    let mut findings = findings_in(object, levels);
    served.schema.validate(&value, &mut findings);
    let mut of_schema = findings.finish(&value);

    let mut findings = findings_in(object, levels).in_release(served.minor);
    server::check(&object.id.of, &value, &mut findings);
    if let Some(crd) = catalog.crd(&object.id.of)
        && let Ok(Some(version)) = crd.version(object.version())
    {
        server::custom_resource::check(version, &value, &mut findings);
    }
    let mut of_rules = findings.finish(&value);

    if object.is_encrypted() {
        encrypted::keep_sure_of_schema(&value, &mut of_schema);
        encrypted::keep_sure_of_rules(&value, &mut of_rules);
    }
    problems.extend(of_schema);
    for problem in of_rules {
        if !problems
            .iter()
            .any(|earlier| explains(earlier, &problem, levels))
        {
            problems.push(problem);
        }
    }
}

/// The errors that a tenant's annotation has made warnings. They stop the applier all the same.
pub fn waived_errors(cluster: &Cluster, waiving: &Object, levels: &Levels) -> Vec<Problem> {
    if !levels.is_for_tenant() {
        return Vec::new();
    }
    let levels = levels.for_risks();
    let mut problems = object(&cluster.catalog, waiving, &levels);
    if let Some(problem) = family::undecrypted(cluster, waiving) {
        problems.extend(waiving.levels(&levels).apply(problem));
    }
    problems.retain(Problem::is_error);
    problems
}

/// Why the server would refuse to change `before` into `after`.
pub fn update(
    catalog: &Catalog,
    before: &Object,
    after: &Object,
    apply: Apply,
    levels: &Levels,
) -> Vec<Problem> {
    let of = &after.id.of;
    let Lookup::Found(served) = catalog.lookup(of, after.version()) else {
        return Vec::new();
    };
    let levels = after.levels(levels).for_risks();
    let mut problems = Vec::new();
    // Of Kubernetes' own kinds, only a HorizontalPodAutoscaler is served in two versions, and nothing in it is immutable.
    if let Some(crd) = catalog.crd(of) {
        let update = CustomUpdate {
            crd,
            before,
            after,
            apply,
        };
        problems = update.problems(&levels);
    } else if before.version() == after.version() {
        let old = as_stored(before, served);
        let new = as_stored(after, served);
        let mut findings = findings_in(after, &levels).in_release(served.minor);
        server::check_update(of, &old, &new, &mut findings);
        problems = findings.finish(&new);
        release::excuse_dropped_changes(served.minor, before, after, &mut problems);
    }
    if before.is_encrypted() || after.is_encrypted() {
        let old = as_stored(before, served);
        let new = as_stored(after, served);
        // The same value is encrypted differently each time.
        problems.retain(|problem| {
            !encrypted::is_hidden(&old, &problem.path) && !encrypted::is_hidden(&new, &problem.path)
        });
    }
    levels.apply_all(problems)
}

/// Why the server would refuse this object only because it is new: a CEL rule with `optionalOldSelf`.
pub fn creation(catalog: &Catalog, object: &Object, levels: &Levels) -> Vec<Problem> {
    let of = &object.id.of;
    if catalog.crd(of).is_none() {
        return Vec::new();
    }
    let Lookup::Found(served) = catalog.lookup(of, object.version()) else {
        return Vec::new();
    };
    let levels = object.levels(levels).for_risks();
    let new = as_stored(object, served);
    let mut findings = findings_in(object, &levels);
    served
        .schema
        .validate_update(&Value::Null, &new, &mut findings);
    let mut problems = levels.apply_all(findings.finish(&new));
    problems.retain(Problem::is_error);
    if object.is_encrypted() {
        encrypted::keep_sure_of_schema(&new, &mut problems);
    }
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

/// An object as the server validates it: with its defaults, and without a status that it cannot set.
fn as_stored<'a>(object: &'a Object, served: Served) -> Cow<'a, Value> {
    let mut value = encrypted::without_sops(object);
    if served.schema.has_defaults() {
        served.schema.apply_defaults(value.to_mut());
    }
    if served.ignores_status && value.get("status").is_some() {
        value.to_mut().remove("status");
    }
    // Generators leave it blank, and its type is that of `spec.names`, whose fields are required.
    if object.id.of.is_crd() && value.at("status.acceptedNames").is_set() {
        value.to_mut().entry("status").remove("acceptedNames");
    }
    value
}

fn no_schema(catalog: &Catalog, object: &Object) -> Problem {
    let of = &object.id.of;
    let message = format!("`{of}` is not checked, as its CRD is not in `crds`");
    let mut problem = Problem::new(Code::NoSchema, message)
        .hint("run `beget fetch --crds` to save it from a cluster");
    let short = if catalog.is_name_of_own_kind(&of.kind) {
        of.to_string()
    } else {
        of.kind.to_string()
    };
    problem.kind_without_crd = Some(KindName {
        short,
        full: of.to_string(),
    });
    problem
}

fn missing_namespace(object: &Object) -> Problem {
    let message = format!(
        "`{}` is a namespaced kind, and this one has no namespace",
        object.id.of.kind
    );
    Problem::new(Code::MissingNamespace, message)
        .key("metadata")
        .hint("set `metadata.namespace`; otherwise Flux or Argo CD picks one, or fails")
}

fn plain_secret(object: &Object) -> Option<Problem> {
    if !object.id.of.is_secret() {
        return None;
    }
    let is_plain = |value: &Value| {
        let is_encrypted = object.is_encrypted() && encrypted::is_ciphertext(value);
        !value.text().is_empty() && !is_encrypted
    };
    let has_values = |key: &&str| {
        object.value[key]
            .entries()
            .iter()
            .any(|(_, value)| is_plain(value))
    };
    let key = ["data", "stringData"].into_iter().find(has_values)?;
    let message = format!("{} would be committed in plain text", object.id);
    let hint = "encrypt it with SOPS, or have an operator such as External Secrets make it";
    Some(Problem::new(Code::PlainSecret, message).key(key).hint(hint))
}

fn nested_plain_secret(object: &Object) -> Option<Problem> {
    let path = secrets::nested_plain_value(object)?;
    let message = format!(
        "{} holds a Secret that would be committed in plain text",
        object.id
    );
    let hint = "make it a Secret of its own and encrypt that, or have an operator such as External Secrets make it";
    let problem = Problem::new(Code::PlainSecret, message);
    Some(problem.key(path).hint(hint))
}
