//! The changes to previewed parents whose effect beget cannot see.

use std::collections::BTreeSet;

use super::PreviewPair;
use crate::compare::Change;
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::rendered::{BlindSpot, Looked, Rendered};
use crate::value::FieldPath;

impl PreviewPair<'_> {
    /// Each change to a parent whose children are not known on both sides, or to what is not followed of one.
    pub(super) fn blind_spots(&self, wanted: &Rendered, changes: &[Change]) -> Vec<BlindSpot> {
        let mut spots = Vec::new();
        for (id, today) in &self.today.parents {
            if self.is_of_interest(id, wanted) {
                spots.extend(blind_spot(self.earlier.parents.get(id), today));
            }
        }
        for change in changes {
            let earlier = self.earlier.parents.get(change.id());
            if change.is_removal() && earlier.is_some_and(|looked| !looked.is_seen) {
                let what = "is removed, and beget cannot see what goes with it";
                spots.push(spot_without_place(change.id(), what));
            }
        }
        let mut dropped_kinds = BTreeSet::new();
        for id in self.unseen_today(wanted) {
            if !self.today.parents.contains_key(id) && dropped_kinds.insert(&id.of) {
                let message = format!(
                    "`{}` is no longer previewed, so nothing looks at its children",
                    id.of
                );
                let hint = "take it out of beget.yaml in a change of its own";
                spots.push(Problem::new(Code::NotCompared, message).hint(hint).into());
            }
        }
        spots
    }
}

fn blind_spot(earlier: Option<&Looked>, today: &Looked) -> Option<BlindSpot> {
    let Some(earlier) = earlier else {
        return (!today.is_seen).then(|| spot(today, "is new, and beget cannot see its children"));
    };
    if !today.other_copies.is_empty() && today.other_copies != earlier.other_copies {
        return Some(spot(
            today,
            "is applied in several forms, and one that beget does not expand changes",
        ));
    }
    if earlier.is_seen && today.is_seen {
        let field = unfollowed_change(earlier, today)?;
        let what = format!("changes through `{field}`, which beget does not follow");
        return Some(spot(today, &what));
    }
    if today.is_seen {
        let what = "could not be expanded in the baseline, so all its children look new";
        return Some(spot(today, what));
    }
    let has_changed = earlier.is_seen || earlier.fingerprint != today.fingerprint;
    has_changed.then(|| spot(today, "changes, and beget cannot see its children"))
}

/// A field that is not followed and that differs, or that may name a Secret which does.
fn unfollowed_change<'a>(earlier: &'a Looked, today: &'a Looked) -> Option<&'a FieldPath> {
    let before = &earlier.preview.parent.object.value;
    let after = &today.preview.parent.object.value;
    let changed_secrets: Vec<&str> = today.preview.secrets_unlike(&earlier.preview).collect();
    for problem in earlier.unfollowed.iter().chain(&today.unfollowed) {
        let path = &problem.path;
        let names_changed_secret = path.follow(after).is_some_and(|field| {
            let found = field.find(&mut |value| changed_secrets.contains(&value.text()));
            found.is_some()
        });
        if path.follow(before) != path.follow(after) || names_changed_secret {
            return Some(path);
        }
    }
    None
}

fn spot(looked: &Looked, what: &str) -> BlindSpot {
    let parent = &looked.preview.parent;
    let mut spot = spot_without_place(&parent.object.id, what);
    spot.warning = spot.warning.at(parent.location());
    spot
}

fn spot_without_place(parent: &Id, what: &str) -> BlindSpot {
    let message = format!("{} {what}", parent.as_parent());
    BlindSpot {
        warning: Problem::new(Code::NotCompared, message),
        about: vec![parent.clone()],
    }
}
