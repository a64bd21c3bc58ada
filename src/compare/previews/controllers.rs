//! Changes to a Metacontroller controller, after which the children are not what either side shows.

use std::collections::BTreeMap;

use super::preview_of;
use crate::applier::{Effect, Handler, Manager};
use crate::compare::{Change, Comparison};
use crate::object::{GroupKind, Object, split_api_version};
use crate::problem::{Code, Problem};
use crate::rendered::{BlindSpot, Family, Preview};

const CONTROLLERS: [&str; 2] = [
    "CompositeController.metacontroller.k8s.io",
    "DecoratorController.metacontroller.k8s.io",
];

/// One for each kind of parent.
pub fn blind_spots(comparison: &Comparison, changes: &[Change]) -> Vec<BlindSpot> {
    let mut removed = Vec::new();
    for change in changes.iter().filter(|change| change.is_removal()) {
        if CONTROLLERS.iter().any(|kind| change.id().of.is(kind)) {
            removed.push(change.object.object());
        }
    }
    let mut warnings: BTreeMap<&GroupKind, Problem> = BTreeMap::new();
    for family in &comparison.baseline.families {
        let Some(earlier) = &family.preview else {
            continue;
        };
        let id = &earlier.parent.object.id;
        let Some(latest) = preview_of(comparison.wanted, id) else {
            continue;
        };
        if warnings.contains_key(&id.of) {
            continue;
        }
        let has_lost_its_rules = matches!(earlier.manager, Manager::Metacontroller(_))
            && latest.manager == Manager::Other;
        if has_lost_its_rules || removed.iter().any(|one| controls(comparison, one, &id.of)) {
            warnings.insert(&id.of, without_controller(&id.of));
        } else if let Some(child) = updated_from_now_on(comparison, family, latest) {
            warnings.insert(&id.of, piled_up(&id.of, &child));
        }
    }
    warnings.into_values().map(BlindSpot::from).collect()
}

fn controls(comparison: &Comparison, controller: &Object, kind: &GroupKind) -> bool {
    let spec = &controller.value["spec"];
    let resource = comparison.cluster.catalog.plural(kind);
    let mut rules = std::iter::once(&spec["parentResource"]).chain(spec["resources"].items());
    rules.any(|rule| {
        let (group, _) = split_api_version(rule["apiVersion"].text());
        kind.group == group && rule["resource"] == *resource
    })
}

/// The kind of a child that Metacontroller has left as it was made, and no longer will.
fn updated_from_now_on(
    comparison: &Comparison,
    before: &Family,
    latest: &Preview,
) -> Option<GroupKind> {
    let cluster = comparison.cluster;
    let earlier = before.preview.as_deref()?;
    if earlier.manager == latest.manager {
        return None;
    }
    let is_left_alone = |preview: &Preview, child: &Object| match cluster.handler(Some(preview)) {
        Handler::Metacontroller(controller) => controller.update(child).effect == Effect::Skips,
        _ => false,
    };
    let mut children = before.objects(cluster).ok()?.into_iter();
    let child = children.find(|one| is_left_alone(earlier, one) && !is_left_alone(latest, one))?;
    Some(child.id.of)
}

fn without_controller(parent: &GroupKind) -> Problem {
    let message = format!(
        "`{parent}` loses its controller, so beget cannot tell what becomes of its children"
    );
    Problem::new(Code::NotCompared, message)
        .hint("without one nothing updates them, and another may apply all that this one has left")
}

fn piled_up(parent: &GroupKind, child: &GroupKind) -> Problem {
    let message = format!(
        "the controller of `{parent}` starts to update each {}, and applies all that has changed since that was made, which this diff does not show",
        child.kind
    );
    Problem::new(Code::NotCompared, message)
        .hint("to see that, pass --against with a commit from when they were made")
}
