//! Makes the change of one object, with its risks and its warnings.

use super::risks::{self, ManifestUpdate};
use super::{
    Action, Change, Comparison, Consequence, Difference, OwnedManifest, previews, warnings,
};
use crate::applier::PlainUpdate;
use crate::object::Object;
use crate::problem::{Code, Levels, Problem};
use crate::rendered::{Cluster, Manifest};
use crate::risk::Risk;
use crate::schema::Lookup;
use crate::stakes::keycloak;
use crate::{check, diff};

/// A manifest with its value.
pub struct ParsedManifest {
    pub manifest: OwnedManifest,
    pub object: Object,
}

impl ParsedManifest {
    pub fn of(manifest: OwnedManifest) -> ParsedManifest {
        let object = manifest.object();
        ParsedManifest { manifest, object }
    }
}

pub fn added(
    comparison: &Comparison,
    manifest: OwnedManifest,
    problems: &mut Vec<Problem>,
) -> Change {
    let cluster = comparison.cluster;
    let handler = manifest.owner.handler(cluster);
    let is_ordinary = manifest.is_ordinary && manifest.owner.preview.is_none();
    let mut risks = Vec::new();
    // A first render adds every object, and would otherwise read each one back.
    if !is_ordinary || has_cel_rules(cluster, &manifest) {
        let object = manifest.object();
        for warning in warnings::not_applied(&handler.ignoring(&object), &object) {
            problems.extend(comparison.warn(&manifest.owner, &object, warning));
        }
        let origin = comparison.origin(&manifest.owner);
        let levels = origin.levels_for(&object, &cluster.levels);
        let mut refusals = check::creation(&cluster.catalog, &object, &levels);
        refusals.extend(check::waived_errors(cluster, &object, &levels));
        risks.extend(risks::of_creating(cluster, handler, &object, &refusals));
    }
    // A frozen parent's sentence comes before the applier's, where both have the same risk.
    risks.splice(0..0, risks::of_addition(comparison, &manifest));
    risks.sort_by_key(|consequence| consequence.risk);
    Change {
        action: Action::Added,
        object: manifest,
        risks: risks.into(),
        difference: None,
        explanations: None,
        drift: None,
    }
}

fn has_cel_rules(cluster: &Cluster, manifest: &Manifest) -> bool {
    if cluster.catalog.crd(&manifest.id.of).is_none() {
        return false;
    }
    match cluster.catalog.lookup(&manifest.id.of, &manifest.version) {
        Lookup::Found(served) => served.schema.has_rules(),
        Lookup::Unknown | Lookup::Refused(_) => false,
    }
}

pub fn removed(comparison: &Comparison, old: ParsedManifest) -> Change {
    Change {
        action: Action::Removed,
        risks: risks::of_removal(comparison, &old).into(),
        object: old.manifest,
        difference: None,
        explanations: None,
        drift: None,
    }
}

/// `None` if the cluster would not notice.
pub fn changed(
    comparison: &Comparison,
    old: ParsedManifest,
    new: ParsedManifest,
    problems: &mut Vec<Problem>,
) -> Option<Change> {
    let cluster = comparison.cluster;
    let owner = &new.manifest.owner;
    let shape = cluster.catalog.shape(&new.object);
    let mut fields = diff::compare(&old.object, &new.object, shape);
    let origin = comparison.origin(owner);
    let levels = origin.levels_for(&new.object, &cluster.levels);
    let mut refusals = Vec::new();
    let handler = owner.handler(cluster);
    let apply = handler.apply(&new.object);
    let check_from =
        |old: &Object| check::update(&cluster.catalog, old, &new.object, apply, &levels);
    for problem in check_from(&old.object) {
        if problem.is_error() {
            refusals.push(problem);
        } else {
            problems.push(origin.place(&new.object, problem));
        }
    }
    refusals.extend(by_missing_crd(cluster, &old.object, &new.object));
    if owner.preview.is_some() || old.manifest.owner.preview.is_some() {
        let excused =
            previews::excuse_refusals(&old.object, &new.object, &mut refusals, check_from);
        for warning in excused {
            problems.extend(comparison.warn(owner, &new.object, warning));
        }
    }
    let plain = if refusals.is_empty() {
        PlainUpdate::Accepted
    } else {
        PlainUpdate::Refused
    };
    let update = ManifestUpdate {
        old: &old,
        new: &new,
        handler,
        shape,
        differs: !fields.is_empty(),
        outcomes: handler.update(&old.object, &new.object, plain),
        refusals,
    };
    for warning in warnings::of_update(cluster, &update) {
        problems.extend(comparison.warn(owner, &new.object, warning));
    }
    let risks = risks_of_update(comparison, &update, &levels);
    // Another spelling of the same thing can still restart a pod, or be refused. The report then shows the spelling.
    if !update.differs && risks.iter().any(|one| one.risk != Risk::Access) {
        fields = diff::compare_exactly(&old.object, &new.object, shape);
    }
    if fields.is_empty() && risks.is_empty() && old.manifest.owner.is_same_as(owner) {
        return None;
    }
    fields.shrink_to_fit();
    Some(Change {
        action: Action::Changed,
        object: new.manifest,
        risks: risks.into(),
        difference: Some(Box::new(Difference {
            before: old.manifest,
            fields,
        })),
        explanations: None,
        drift: None,
    })
}

/// What is known of an operator's CRD that is not in `crds`.
fn by_missing_crd(cluster: &Cluster, old: &Object, new: &Object) -> Option<Problem> {
    if !keycloak::renames_realm(old, new) || cluster.catalog.crd(&new.id.of).is_some() {
        return None;
    }
    let refusal = Problem::new(
        Code::Immutable,
        "the operator's CRD lets no realm change its name",
    );
    Some(
        refusal
            .field("spec.realmName")
            .hint("add a second realm instead"),
    )
}

fn risks_of_update(
    comparison: &Comparison,
    update: &ManifestUpdate,
    levels: &Levels,
) -> Vec<Consequence> {
    let mut risks = risks::of_update(comparison, update);
    // No applier gets past an invalid object by making it anew, so these are not among the update's refusals.
    if levels.is_for_tenant() && update.old.object.value != update.new.object.value {
        let errors = check::waived_errors(comparison.cluster, &update.new.object, levels);
        risks.extend(errors.iter().map(risks::rejected));
    }
    risks.sort_by_key(|consequence| consequence.risk);
    risks
}
