//! What the next sync does if the server refuses to turn the cluster's object into Git's.

use super::ordinary::Site;
use super::sync::NextSync;
use super::{Context, Drifted, Field, Obstacle};
use crate::applier::{Effect, PlainUpdate};
use crate::check;
use crate::object::{GroupKind, Object};
use crate::problem::Levels;
use crate::value::FieldPath;

/// An update is refused as a whole, so one immutable field decides for all. `wanted` and `live` are not trimmed.
pub fn mark(
    drifted: &mut Drifted,
    wanted: &Object,
    live: &Object,
    sync: &NextSync,
    context: &Context,
) {
    let refused = refused_paths(drifted, wanted, context);
    if refused.is_empty() {
        return;
    }
    let mut outcomes = context.handler.update(live, wanted, PlainUpdate::Refused);
    outcomes.retain(|outcome| sync.actors.contains(&outcome.by));
    let mut effects = outcomes.iter().map(|outcome| outcome.effect);
    let recreates = effects.all(|effect| effect == Effect::Recreates);
    for field in &mut drifted.fields {
        if recreates {
            field.obstacle = Some(Obstacle::NeedsNewObject);
            field.stays = false;
        } else if !field.stays {
            let mut paths = refused.iter();
            if paths.any(|path| concerns(&wanted.id.of, path, field)) {
                field.obstacle = Some(Obstacle::Refused);
            } else {
                field.obstacle = Some(Obstacle::OtherFieldRefused);
            }
            field.stays = true;
        }
    }
}

fn refused_paths(drifted: &Drifted, wanted: &Object, context: &Context) -> Vec<FieldPath> {
    if drifted.fields.iter().all(|field| field.stays) {
        return Vec::new();
    }
    let problems = check::update(
        context.catalog,
        &drifted.live,
        &drifted.wanted,
        context.handler.apply(wanted),
        &Levels::default(),
    );
    let mut paths = Vec::new();
    for problem in problems {
        let mut fields: Vec<&Field> = drifted.fields.iter().collect();
        fields.retain(|field| concerns(&wanted.id.of, &problem.path, field));
        // The server is not asked to change what the sync leaves alone.
        let is_left_alone = !fields.is_empty() && fields.iter().all(|field| field.stays);
        if problem.is_error() && !is_left_alone {
            paths.push(problem.path.clone());
        }
    }
    paths
}

/// Only keys are compared, as a refusal names an item by its index, and a change by its keys.
fn concerns(of: &GroupKind, refused: &FieldPath, field: &Field) -> bool {
    let refused = Site::new(of, refused);
    let changed = Site::new(of, &field.change.path);
    // One refusal stands for all the data of an immutable ConfigMap.
    if refused.keys() == ["data"] && changed.is_within("binaryData") {
        return true;
    }
    refused.keys().starts_with(changed.keys()) || changed.keys().starts_with(refused.keys())
}
