//! What happens to an object on its way to the API server. Kustomize reads it, passes it through JSON and writes it
//! again, and the applier reads that. One object that either cannot read stops every other in the same build.
//!
//! The rules are those of Kustomize 5.8, Flux and Argo CD. `testdata/conformance/kustomize.txt` has Kustomize judge them.

mod metadata;
mod references;
mod text;

pub use text::{parent_name, rare_control};

use crate::object::Object;
use crate::problem::{Code, Problem};

/// Why the build would fail on this object, or give another in its place.
pub fn misreadings(object: &Object) -> Vec<Problem> {
    let mut problems = Vec::new();
    problems.extend(read_as_a_list(object));
    problems.extend(kustomizes_own_kind(object));
    problems.extend(metadata::annotations(object));
    problems.extend(text::unreadable(object));
    problems
}

/// The same for fields of the wrong type. A schema, if there is one, explains these better.
pub fn wrong_shapes(object: &Object) -> Vec<Problem> {
    let mut problems = metadata::wrong_types(object);
    problems.extend(references::unfollowable(object));
    problems
}

fn read_as_a_list(object: &Object) -> Option<Problem> {
    let id = &object.id;
    // To kubectl, Flux and Argo CD, the kind has no part in this.
    if object.value.get("items").is_some() {
        let message =
            format!("Flux or Argo CD takes {id} for a list, and applies its `items` in its place");
        return Some(
            Problem::new(Code::BreaksBuild, message)
                .key("items")
                .hint("give each object a document of its own"),
        );
    }
    let is_wrapper = matches!(id.of.kind.as_str(), "List" | "ResourceList");
    if is_wrapper && object.value.get("functionConfig").is_some() {
        let message = format!("Kustomize takes {id} for an empty list, and drops it");
        return Some(Problem::new(Code::BreaksBuild, message).key("functionConfig"));
    }
    None
}

fn kustomizes_own_kind(object: &Object) -> Option<Problem> {
    let of = &object.id.of;
    if of.group != "kustomize.config.k8s.io" || object.is_local_config() {
        return None;
    }
    let message = format!(
        "a `{}` configures Kustomize, and no cluster takes one",
        of.kind
    );
    // Flux passes over this one kind, and fails on the others.
    let problem = if of.kind == "Kustomization" {
        Problem::warning(Code::BreaksBuild, message)
    } else {
        Problem::new(Code::BreaksBuild, message)
    };
    Some(
        problem
            .field("kind")
            .hint("to have it built, name its folder in a KustomizeBase"),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Value;
    use crate::yaml;

    /// The same cases that Kustomize judges in the conformance test.
    const CASES: &str = include_str!("../../../testdata/conformance/builds.yaml");

    fn verdict(value: &Value) -> &'static str {
        let object = Object::new(value.clone()).unwrap();
        let mut problems = misreadings(&object);
        problems.extend(wrong_shapes(&object));
        problems.extend(rare_control(&object));
        match problems.iter().map(|problem| problem.severity).min() {
            Some(severity) => severity.name(),
            None => "passes",
        }
    }

    #[test]
    fn each_case_has_the_verdict_that_it_names() {
        let cases = yaml::read_one("builds.yaml", CASES.as_bytes()).unwrap();
        for case in cases.value.items() {
            let mut object = crate::value::value!({
                "apiVersion": "example.com/v1",
                "kind": "Thing",
                "metadata": {"name": "a", "namespace": "a"},
            });
            for (key, value) in case["object"].entries() {
                if key != "metadata" {
                    object.set(key, value.clone());
                }
            }
            for (key, value) in case["object"]["metadata"].entries() {
                object.entry("metadata").set(key, value.clone());
            }
            assert_eq!(verdict(&object), case["verdict"].text(), "{}", case["name"]);
        }
    }
}
