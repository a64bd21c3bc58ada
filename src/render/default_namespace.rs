//! Inputs get their default namespace before any logic runs. This looks at that again once every CRD is known.

use std::collections::BTreeSet;

use super::Renderer;
use crate::input::Input;
use crate::object::Scope;
use crate::problem::{Code, Problem};
use crate::rendered::Cluster;

impl Renderer<'_> {
    pub(super) fn check_default_namespaces(&self, cluster: &Cluster, problems: &mut Vec<Problem>) {
        let mut guessed_kinds = BTreeSet::new();
        for input in self.inputs.all() {
            if input.default_namespace.is_none() || !self.request.selection.has(input) {
                continue;
            }
            let id = &input.object.id;
            if let Some(kind) = self.definitions.environment.kinds.get(&id.of) {
                let is_cluster_scoped = cluster.catalog.scope(&id.of) == Some(Scope::Cluster);
                if input.has_default_namespace && is_cluster_scoped && kind.scope.is_none() {
                    problems.push(scope_is_known_too_late(input));
                }
            } else if self.definitions.scope(&cluster.catalog, id).is_some() {
                continue;
            } else if id.namespace.is_empty() {
                // What kept it from its default was not an error while it might be cluster-scoped.
                problems.extend(Input::clone(input).take_default_namespace().err());
            } else if input.has_default_namespace && guessed_kinds.insert(&id.of) {
                problems.extend(cluster.levels.apply(scope_is_guessed(input)));
            }
        }
    }
}

/// Its logic has run already, with a namespace that the parent cannot have.
fn scope_is_known_too_late(parent: &Input) -> Problem {
    let id = &parent.object.id;
    let message = format!(
        "`{}` is cluster-scoped by a CRD among the children, so it cannot have the default namespace",
        id.of
    );
    let problem = Problem::new(Code::Config, message)
        .at(parent.location())
        .hint("give the kind `scope: Cluster` in beget.yaml");
    parent.explain_namespace(problem)
}

fn scope_is_guessed(input: &Input) -> Problem {
    let message = format!(
        "`{}` gets the default namespace, as nothing says that it is cluster-scoped",
        input.object.id.of
    );
    Problem::note(Code::MissingNamespace, message)
        .at(input.location())
        .hint("put its CRD in `crds`")
}
