//! New objects in a Namespace that nothing in a `flux` environment creates.

use std::collections::BTreeMap;

use super::stock::{Stock, objects_of};
use crate::applier::Manager;
use crate::compare::{Action, Change, Comparison, Found};
use crate::object::{GroupKind, Id};
use crate::placeholder;
use crate::problem::{Code, Problem};

const BUILT_IN: [&str; 4] = ["default", "kube-node-lease", "kube-public", "kube-system"];

pub fn warn_of_missing(comparison: &Comparison, found: &mut Found, stock: &Stock) {
    if !stock.is_of_flux() || comparison.baseline.is_empty() {
        return;
    }
    let mut missing = first_in_each(&found.changes);
    missing.retain(|name, _| {
        let namespace = namespace(name);
        let is_made = stock.has(&namespace) && !is_made_from_within(comparison, &namespace);
        !is_made && !BUILT_IN.contains(name) && !placeholder::is_in_text(name)
    });
    for family in &comparison.baseline.families {
        if missing.is_empty() {
            return;
        }
        for object in objects_of(family, comparison.cluster) {
            missing.remove(object.id.namespace.as_str());
            if object.id.of.is("Namespace") {
                missing.remove(object.id.name.as_str());
            }
        }
    }
    for (name, change) in missing {
        let message = format!(
            "nothing in this environment creates the Namespace `{name}` for {}",
            change.id().as_parent()
        );
        let warning = Problem::new(Code::MissingReference, message)
            .field("metadata.namespace")
            .hint("add the Namespace, unless the cluster has it");
        let warning = stock.explain(&namespace(name), warning);
        let object = change.object.object();
        found
            .problems
            .extend(comparison.warn(change.owner(), &object, warning));
    }
}

/// One addition for each namespace, and if possible one that has a file of its own.
fn first_in_each(changes: &[Change]) -> BTreeMap<&str, &Change> {
    let mut additions: Vec<&Change> = changes
        .iter()
        .filter(|change| change.action == Action::Added && !change.id().namespace.is_empty())
        .collect();
    additions.sort_by_key(|change| !has_own_file(change));
    let mut first = BTreeMap::new();
    for change in additions {
        first
            .entry(change.id().namespace.as_str())
            .or_insert(change);
    }
    first
}

fn has_own_file(change: &Change) -> bool {
    let previewed = change.owner().preview.as_ref();
    previewed.is_some_and(|one| one.latest.manager == Manager::KustomizeController)
}

/// `install.createNamespace` comes too late for the Namespace that the HelmRelease itself is in.
fn is_made_from_within(comparison: &Comparison, namespace: &Id) -> bool {
    let families = comparison.wanted.families.iter();
    let mut previews = families.filter_map(|family| family.preview.as_ref());
    previews.any(|preview| {
        preview.created_namespace.as_ref() == Some(namespace)
            && preview.parent.object.id.namespace == namespace.name
    })
}

fn namespace(name: &str) -> Id {
    Id {
        of: GroupKind::new("", "Namespace"),
        namespace: "".into(),
        name: name.into(),
    }
}
