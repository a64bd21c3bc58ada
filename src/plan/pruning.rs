//! Whether the applier really deletes what a change removes, and what else it deletes on the way.

use std::collections::HashMap;

use super::change::{Action, Change, Consequence, OwnedManifest};
use super::folder::Planner;
use super::risks;
use crate::applier::{self, Applier, Kind, Leaving};
use crate::object::Object;
use crate::risk::Risk;
use crate::tree::split;

/// Says who deletes an object that has left Git.
pub fn protection(applier: &Applier, object: &Object, leaving: Leaving) -> String {
    let keeps = |kind| applier.keeps(kind, object, leaving);
    if let Some(kind) = applier.kind {
        return match keeps(kind) {
            Some(reason) => format!(
                "{kind} does not delete it, because of {reason}: it stays until deleted by hand."
            ),
            None => format!("No annotation stops {kind} from deleting it."),
        };
    }
    let sentence = match (keeps(Kind::Flux).is_some(), keeps(Kind::ArgoCd).is_some()) {
        (true, true) => {
            "Its annotations stop Flux and Argo CD from deleting it: it stays until deleted by hand."
        }
        (true, false) => "An annotation stops Flux from deleting it, but none stops Argo CD.",
        (false, true) => "An annotation stops Argo CD from deleting it, but none stops Flux.",
        (false, false) => "No annotation stops the applier from deleting it.",
    };
    sentence.into()
}

/// Corrects and adds to the risks of `data-loss` by what happens to other objects.
pub fn revise(planner: &Planner, tops: &[String], changes: &mut [Change]) {
    if changes.iter().all(|change| change.action == Action::Added) {
        return;
    }
    let platform = planner.platform;
    let applier = &platform.applier;
    let deleted_appliers = deleted_appliers(tops, changes);
    let leaving = |side: &OwnedManifest| {
        deleted_appliers
            .get(top_of(side))
            .map_or(Leaving::Pruned, Leaving::With)
    };
    let deleting = |side: &OwnedManifest, object: &Object| -> Vec<Kind> {
        let kinds = applier.kinds().iter().copied();
        kinds
            .filter(|kind| applier.keeps(*kind, object, leaving(side)).is_none())
            .collect()
    };
    let mut deleted_namespaces = HashMap::new();
    for change in changes
        .iter()
        .filter(|change| change.is_removal() && change.id().of.is("Namespace"))
    {
        deleted_namespaces.insert(
            change.id().name.clone(),
            deleting(&change.object, &change.object.object()),
        );
    }
    for change in changes.iter_mut() {
        if !change.is_removal() {
            let moving = change
                .earlier()
                .and_then(|earlier| of_move(planner, change, earlier, leaving(earlier)));
            if let Some(hazard) = moving.or_else(|| of_redirection(planner, change)) {
                change.add_risk(hazard);
            }
            continue;
        }
        let Some(position) = change
            .risks
            .iter()
            .position(|hazard| hazard.risk == Risk::DataLoss)
        else {
            continue;
        };
        let object = change.object.object();
        let Some(loss) = risks::loses(platform, &object) else {
            continue;
        };
        let directly = deleting(&change.object, &object);
        let with_namespace = deleted_namespaces
            .get(&object.id.namespace)
            .into_iter()
            .flatten();
        let fate = match with_namespace
            .copied()
            .find(|kind| !directly.contains(kind))
        {
            Some(kind) => format!("No annotation saves it, as {kind} deletes its Namespace."),
            None => protection(applier, &object, leaving(&change.object)),
        };
        change.risks[position].effect = format!("is removed, {loss}. {fate}").into();
    }
    for change in changes
        .iter_mut()
        .filter(|change| change.is_removal() && is_applier(&change.object))
    {
        let object = change.object.object();
        if applier::cascades(&object) && folder_of(&object).is_some_and(|top| has_top(tops, top)) {
            let effect = "is removed, though its folder stays. Deleting it deletes all that it applied and that no \
                annotation protects.";
            change.add_risk(Consequence {
                risk: Risk::DataLoss,
                effect: effect.into(),
            });
        }
    }
}

/// By top folder, the Kustomizations or Applications that go with their folder.
fn deleted_appliers(tops: &[String], changes: &[Change]) -> HashMap<String, Object> {
    let mut deleted = HashMap::new();
    for change in changes
        .iter()
        .filter(|change| change.is_removal() && is_applier(&change.object))
    {
        let object = change.object.object();
        if let Some(top) = folder_of(&object).filter(|top| !has_top(tops, top)) {
            deleted.insert(top.to_owned(), object);
        }
    }
    deleted
}

/// Two appliers race over an object that moves from the folder of one to that of the other.
fn of_move(
    planner: &Planner,
    change: &Change,
    earlier: &OwnedManifest,
    leaving: Leaving,
) -> Option<Consequence> {
    let applier = &planner.platform.applier;
    let kind = applier.template.as_ref()?.kind;
    let (from, to) = (top_of(earlier), top_of(&change.object));
    if from == to {
        return None;
    }
    let object = earlier.object();
    let loss = risks::loses(planner.platform, &object)?;
    if applier.keeps(kind, &object, leaving).is_some() {
        return None;
    }
    let protection = match kind {
        Kind::Flux => "kustomize.toolkit.fluxcd.io/prune: disabled",
        Kind::ArgoCd => "argocd.argoproj.io/sync-options: Prune=false,Delete=false",
    };
    let effect = format!(
        "moves from the folder `{from}` to `{to}`. {kind} may delete it for the one before it applies the other, \
         {loss}. Give it `{protection}` in an earlier change."
    );
    Some(Consequence {
        risk: Risk::DataLoss,
        effect: effect.into(),
    })
}

/// An applier that comes to apply other objects prunes those that it had.
fn of_redirection(planner: &Planner, change: &Change) -> Option<Consequence> {
    let template = planner
        .platform
        .applier
        .template
        .as_ref()
        .filter(|_| is_applier(&change.object))?;
    let field = template.redirects(&change.earlier()?.object(), &change.object.object())?;
    let effect = format!(
        "gets another `{field}`, so {} takes its objects for new ones, and prunes the earlier ones that no annotation \
         protects.",
        template.kind
    );
    Some(Consequence {
        risk: Risk::DataLoss,
        effect: effect.into(),
    })
}

fn is_applier(side: &OwnedManifest) -> bool {
    side.owner.holds_appliers()
}

fn has_top(tops: &[String], top: &str) -> bool {
    tops.binary_search_by(|other| other.as_str().cmp(top))
        .is_ok()
}

fn top_of(side: &OwnedManifest) -> &str {
    split(split(&side.owner.path).0).1
}

/// The top folder that one of `_appliers` applies.
fn folder_of(applier: &Object) -> Option<&str> {
    let spec = &applier.value["spec"];
    let sources = [spec, &spec["source"]]
        .into_iter()
        .chain(spec["sources"].items());
    let path = sources
        .filter_map(|source| source["path"].as_str())
        .next()?;
    path.trim_end_matches('/').rsplit('/').next()
}
