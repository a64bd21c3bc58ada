//! Two sources for what there can be only one of.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use crate::input::Input;
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::rendered::{Claim, Cluster, Family, Origin, Rendered, identity_hash};
use crate::value::Str;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Occurrence {
    identity: u64,
    family: usize,
}

pub fn duplicate_objects(rendered: &Rendered, cluster: &Cluster) -> Vec<Problem> {
    let mut all = Vec::new();
    for (index, family) in rendered.families.iter().enumerate() {
        let shared = shared_crds(family);
        for identity in &family.summary.identities {
            if shared.contains(identity) {
                continue;
            }
            all.push(Occurrence {
                identity: *identity,
                family: index,
            });
        }
    }
    all.par_sort_unstable();
    // By family, and then by identity, the family that gave the object first.
    let mut rivals: BTreeMap<usize, HashMap<u64, &Family>> = BTreeMap::new();
    for sharing in all.chunk_by(|one, other| one.identity == other.identity) {
        let first = &rendered.families[sharing[0].family];
        for later in &sharing[1..] {
            rivals
                .entry(later.family)
                .or_default()
                .insert(later.identity, first);
        }
    }
    let mut problems: Vec<Problem> = rivals
        .into_par_iter()
        .flat_map_iter(|(index, rivals)| describe(&rendered.families[index], &rivals, cluster))
        .collect();
    problems.extend(plain_twins(rendered, &all));
    problems
}

/// Those of a previewed chart's `crds/`. Helm does not own them, so something else may apply them too.
fn shared_crds(family: &Family) -> Vec<u64> {
    let Some(preview) = &family.preview else {
        return Vec::new();
    };
    let identity = |name: &Str| {
        identity_hash(&Id {
            of: GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
            namespace: Str::default(),
            name: name.clone(),
        })
    };
    preview.chart_crds.iter().map(identity).collect()
}

/// The plain objects that differ from another only in having `default`, or nothing, for a namespace. `all` is sorted.
fn plain_twins(rendered: &Rendered, all: &[Occurrence]) -> Vec<Problem> {
    let family_of = |id: &Id| {
        let found = all.binary_search_by_key(&identity_hash(id), |one| one.identity);
        Some(&rendered.families[all[found.ok()?].family])
    };
    let mut problems = Vec::new();
    for family in &rendered.families {
        let Origin::Plain(inputs) = &family.origin else {
            continue;
        };
        for input in inputs {
            let id = &input.object.id;
            let twin = match id.namespace.as_str() {
                "" => id.in_namespace("default"),
                "default" => id.in_namespace(""),
                _ => continue,
            };
            let Some(other) = family_of(&twin) else {
                continue;
            };
            // Two plain objects make one problem, and the last step may have deleted this one.
            let is_told_there = other.parent.is_none() && twin.namespace.is_empty();
            if !is_told_there && family_of(id).is_some() {
                let problem = one_in_default(id).at(input.location());
                problems.push(problem.also(other.name(), other.origin.location_of(&twin)));
            }
        }
    }
    problems
}

/// For an object that is there both without a namespace and in `default`.
pub fn one_in_default(id: &Id) -> Problem {
    let message = format!(
        "Kustomize takes {} and {} for one object",
        id.in_namespace(""),
        id.in_namespace("default")
    );
    Problem::new(Code::BreaksBuild, message).hint("give the first a namespace, or remove one")
}

fn describe(family: &Family, rivals: &HashMap<u64, &Family>, cluster: &Cluster) -> Vec<Problem> {
    let objects = match family.objects(cluster) {
        Ok(objects) => objects,
        Err(problem) => return vec![problem],
    };
    let mut problems = Vec::new();
    for object in objects {
        let id = &object.id;
        let Some(first) = rivals.get(&identity_hash(id)) else {
            continue;
        };
        let message = format!(
            "{id} comes from both {} and {}",
            first.name(),
            family.name()
        );
        let problem = Problem::new(Code::DuplicateObject, message)
            .at(family.origin.location_of(id))
            .also(first.name(), first.origin.location_of(id))
            .hint("only one may give it, or Flux or Argo CD would flip between them");
        problems.push(problem);
    }
    problems
}

struct Holder<'a> {
    parent: &'a Input,
    claim: &'a Claim,
}

pub fn duplicate_claims(rendered: &Rendered) -> Vec<Problem> {
    let mut holders: HashMap<&str, Holder> = HashMap::new();
    let mut problems = Vec::new();
    for family in &rendered.families {
        let Origin::Parent(parent) = &family.origin else {
            continue;
        };
        for claim in &family.summary.claims {
            let Some(first) = holders.get(claim.what.as_str()) else {
                holders.insert(&claim.what, Holder { parent, claim });
                continue;
            };
            let message = format!(
                "{} and {} both claim {}",
                first.parent.object.id.as_parent(),
                parent.object.id.as_parent(),
                claim.what
            );
            let problem = Problem::new(Code::DuplicateClaim, message)
                .field(claim.field.clone())
                .also(
                    "first claimed here",
                    first.parent.source.find_value(&first.claim.field),
                );
            problems.push(parent.source.place(problem));
        }
    }
    problems
}
