//! A custom resource that is applied together with the parent that brings its CRD, such as a HelmRelease. Flux tries
//! both before it applies either, so it never gets to the parent.

use std::collections::{HashMap, HashSet};

use super::order::{Obstacle, are_applied_together};
use crate::applier::{Actor, Kind};
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::rendered::{Cluster, Family, Rendered, identities_in, identity_hash};

/// A CRD that is there only once a parent has been applied.
struct LateCrd<'a> {
    id: Id,
    parent: &'a Id,
    /// The family that has the parent.
    holder: &'a Family,
}

type ByIdentity<'a> = HashMap<u64, Vec<&'a Family>>;

pub fn obstacles(rendered: &Rendered, cluster: &Cluster) -> Vec<Obstacle> {
    let late = late_crds(rendered, cluster);
    let mut obstacles = Vec::new();
    if late.is_empty() {
        return obstacles;
    }
    for family in &rendered.families {
        let handler = cluster.handler(family.preview.as_deref());
        let late_for = |of: &GroupKind| {
            let mut crds = late.get(of)?.iter();
            crds.find(|crd| are_applied_together(&cluster.applier, family, crd.holder))
        };
        if !handler.may_be(Actor::Flux) || !has_kind(family, &|of| late_for(of).is_some()) {
            continue;
        }
        for object in family.objects(cluster).unwrap_or_default() {
            let Some(crd) = late_for(&object.id.of) else {
                continue;
            };
            if handler.creates(&object) {
                let refusal = refusal(&object.id, crd.parent);
                let obstacle =
                    Obstacle::new(cluster, family, &object, &crd.id, Kind::Flux, refusal);
                obstacles.extend(obstacle);
            }
        }
    }
    obstacles
}

fn refusal(object: &Id, parent: &Id) -> Problem {
    let message = format!(
        "Flux tries this {} before it applies {}, which brings its CRD, and then applies nothing",
        object.of.kind,
        parent.as_parent()
    );
    Problem::new(Code::ApplyOrder, message)
        .hint("move it to another Kustomization, with `dependsOn` on this one")
}

/// By the kind that they define.
fn late_crds<'a>(
    rendered: &'a Rendered,
    cluster: &Cluster,
) -> HashMap<GroupKind, Vec<LateCrd<'a>>> {
    let mut late = HashMap::new();
    if rendered.families.iter().all(|one| one.preview.is_none()) {
        return late;
    }
    let mut givers = ByIdentity::new();
    for family in &rendered.families {
        for identity in &family.summary.identities {
            givers.entry(*identity).or_default().push(family);
        }
    }
    for of in cluster.catalog.kinds() {
        let Some(crd) = cluster.catalog.crd(of) else {
            continue;
        };
        let id = Id {
            of: GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
            namespace: "".into(),
            name: format!("{}.{}", crd.plural, of.group).into(),
        };
        // With two sources, either may bring it.
        if let Some([giver]) = givers.get(&identity_hash(&id)).map(Vec::as_slice) {
            let ancestors = ancestors(&givers, giver, &id);
            if !ancestors.is_empty() {
                late.insert(of.clone(), ancestors);
            }
        }
    }
    late
}

/// Each parent that must be applied before a family's CRD is.
fn ancestors<'a>(givers: &ByIdentity<'a>, mut family: &'a Family, crd: &Id) -> Vec<LateCrd<'a>> {
    let mut found = Vec::new();
    let mut visited = HashSet::from([&family.folder]);
    while let Some(preview) = &family.preview {
        let parent = &preview.parent.object.id;
        let Some(holders) = givers.get(&identity_hash(parent)) else {
            break;
        };
        family = holders[0];
        // Flux's first Kustomization gives itself.
        if !visited.insert(&family.folder) {
            break;
        }
        found.push(LateCrd {
            id: crd.clone(),
            parent,
            holder: family,
        });
    }
    found
}

/// It parses next to nothing.
fn has_kind(family: &Family, is_wanted: &dyn Fn(&GroupKind) -> bool) -> bool {
    let mut has_it = false;
    for file in family.files.unpack().files {
        identities_in(&file.text, &mut |id| has_it |= is_wanted(&id.of));
    }
    has_it
}
