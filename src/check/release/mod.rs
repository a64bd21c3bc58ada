//! What an environment's release of Kubernetes deprecates, drops or no longer takes, and what only other releases have.
//!
//! These hold for a field wherever it stands. A kind's own rule that differs by release asks `server::feature`.

mod addresses;
mod deprecated;
mod gates;
mod places;

pub use deprecated::deprecated_version;

use crate::object::Object;
use crate::problem::{Code, Findings, Problem, Severity};
use crate::schema::{Catalog, Release};
use crate::value::{FieldPath, Step};

/// `problems` has what the schema and the server's rules have found, which this adds to and amends.
pub fn check(catalog: &Catalog, object: &Object, problems: &mut Vec<Problem>) {
    let release = catalog.release();
    if !release.has(&object.id.of) {
        problems.extend(deprecated::custom_version(catalog, object));
        return;
    }
    for problem in problems.iter_mut() {
        if problem.code == Code::UnknownField {
            let minors = other_releases_with(object, &problem.path, release.minor());
            if let Some(hint) = release.only_in_others(&minors) {
                problem.hint = Some(hint);
            }
        }
    }

    if release.minor() == 33 && object.id.of.kind == "StatefulSet" {
        defer_unenforced_schema(problems);
    }

    let mut findings = Findings::default();
    let dropped = gates::check(release.minor(), object, &mut findings);
    // The server reads a field before it drops it, and validates only afterwards.
    problems.retain(|problem| {
        matches!(problem.code, Code::UnknownField | Code::WrongType)
            || !is_within(problem, &dropped)
    });
    addresses::check(release.minor(), object, &mut findings);
    deprecated::check(release.minor(), object, &mut findings);
    problems.extend(findings.finish(&object.value));
}

/// Takes out the refusals of a change that the server never sees, as it drops the field.
pub fn excuse_dropped_changes(
    minor: u32,
    before: &Object,
    after: &Object,
    problems: &mut Vec<Problem>,
) {
    if problems.is_empty() {
        return;
    }
    for object in [before, after] {
        let dropped = gates::check(minor, object, &mut Findings::default());
        problems.retain(|problem| !is_within(problem, &dropped));
    }
}

/// For a fault in a StatefulSet's templates, which 1.33 does not validate.
pub fn defer_to_pods(problem: &mut Problem) {
    problem.severity = Severity::Warning;
    let note = "Kubernetes 1.33 stores such a StatefulSet, but it may be unable to make its pods";
    problem.notes.push(note.into());
}

fn defer_unenforced_schema(problems: &mut [Problem]) {
    let templates = ["spec.template.spec", "spec.volumeClaimTemplates"].map(FieldPath::from);
    let enforced = FieldPath::from("spec.template.spec.restartPolicy");
    for problem in problems {
        let is_validation =
            problem.is_error() && matches!(problem.code, Code::Required | Code::Enum);
        if is_validation && is_within(problem, &templates) && problem.path != enforced {
            defer_to_pods(problem);
        }
    }
}

fn is_within(problem: &Problem, fields: &[FieldPath]) -> bool {
    fields
        .iter()
        .any(|field| problem.path.0.starts_with(&field.0))
}

fn other_releases_with(object: &Object, field: &FieldPath, own_minor: u32) -> Vec<u32> {
    Release::MINORS
        .filter(|minor| *minor != own_minor && has_field(*minor, object, field))
        .collect()
}

fn has_field(minor: u32, object: &Object, field: &FieldPath) -> bool {
    let catalog = Catalog::new(Release::of(minor));
    let mut shape = catalog.shape(object);
    for step in &field.0 {
        shape = match (shape, step) {
            (None, _) => return false,
            (Some(shape), Step::Key(key)) => shape.field(key),
            (Some(shape), _) => shape.item(),
        };
    }
    shape.is_some()
}
