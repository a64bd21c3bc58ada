//! A placeholder changes with its ciphertext, though the value may be the same. So it is no ground for a grave risk.

use std::borrow::Cow;

use crate::applier::Handler;
use crate::compare::{Action, Change, Comparison, Found};
use crate::object::{Id, Object};
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::risk::Risk;
use crate::value::Value;

/// `old`, with what `new` has wherever a placeholder may hide that the two are the same.
pub fn aligned<'a>(old: &'a Object, new: &Object) -> Cow<'a, Object> {
    if !placeholder::is_in_object(old) && !placeholder::is_in_object(new) {
        return Cow::Borrowed(old);
    }
    let mut aligned = old.clone();
    align(new, &mut aligned.value, &new.value);
    Cow::Owned(aligned)
}

/// Turns each refusal of an update that rests on a changed placeholder into a warning.
pub fn excuse_refusals(
    old: &Object,
    new: &Object,
    refusals: &mut Vec<Problem>,
    check_update_from: impl Fn(&Object) -> Vec<Problem>,
) -> Vec<Problem> {
    // Its name differs in each upgrade, so it is made anew.
    if new.id.name.contains(placeholder::VARYING) {
        refusals.clear();
    }
    if refusals.is_empty() {
        return Vec::new();
    }
    let Cow::Owned(aligned) = aligned(old, new) else {
        return Vec::new();
    };
    let mut sure = check_update_from(&aligned);
    sure.retain(Problem::is_error);
    let mut warnings = Vec::new();
    for refusal in std::mem::replace(refusals, sure) {
        if refusals.iter().all(|sure| sure.path != refusal.path) {
            let message = format!(
                "`{}` is immutable, and its unknown value may have changed",
                refusal.path
            );
            let hint = "if the real value differs, the update is refused, or with `force` the object is made anew";
            let warning = Problem::warning(Code::NotChecked, message).hint(hint);
            warnings.push(warning.field(refusal.path.clone()));
        }
    }
    warnings
}

/// Takes `data-loss` from what is deleted only if an unknown value has changed.
pub fn excuse_losses(comparison: &Comparison, found: &mut Found) {
    let mut named_by_unknowns = Vec::new();
    for change in &found.changes {
        if change.action == Action::Added && has_unknown_name(change.id()) {
            named_by_unknowns.push(change.id().clone());
        }
    }
    for change in &mut found.changes {
        if !change.is_previewed() || !change.has_risk(Risk::DataLoss) {
            continue;
        }
        let mut successors = named_by_unknowns.iter();
        let may_stay = change.is_removal()
            && has_unknown_name(change.id())
            && successors.any(|new| may_be_same_id(change.id(), new));
        if may_stay || differs_only_in_unknowns(comparison, change) {
            change.remove_risk(Risk::DataLoss);
            let message = format!(
                "{} is deleted with its data if an unknown value in it has changed",
                change.id()
            );
            let warning = Problem::warning(Code::NotChecked, message);
            if let Some(previewed) = &change.owner().preview {
                found
                    .problems
                    .extend(super::warn(comparison, &previewed.latest, warning));
            }
        }
    }
}

/// Helm deletes a hook in any upgrade, and a move deletes what is the same.
fn differs_only_in_unknowns(comparison: &Comparison, change: &Change) -> bool {
    let is_helms = matches!(change.owner().handler(comparison.cluster), Handler::Helm(_));
    if change.action != Action::Changed || is_helms || change.moved_from().is_some() {
        return false;
    }
    let Some(earlier) = change.earlier() else {
        return false;
    };
    let old = earlier.object();
    let new = change.object.object();
    old.value != new.value && aligned(&old, &new).value == new.value
}

fn has_unknown_name(id: &Id) -> bool {
    placeholder::is_in_text(&id.name) || placeholder::is_in_text(&id.namespace)
}

fn may_be_same_id(old: &Id, new: &Id) -> bool {
    old.of == new.of
        && placeholder::is_same_but_for_hashes(&old.namespace, &new.namespace)
        && placeholder::is_same_but_for_hashes(&old.name, &new.name)
}

fn align(object: &Object, old: &mut Value, new: &Value) {
    if may_be_same(object, old, new) {
        *old = new.clone();
        return;
    }
    for (old, new) in old.items_mut().iter_mut().zip(new.items()) {
        align(object, old, new);
    }
    for (key, new_field) in new.entries() {
        if old.get(key).is_none()
            && let Some(earlier_key) = earlier_key(old, key)
            && new.get(&earlier_key).is_none()
            && let Some(field) = old.remove(&earlier_key)
        {
            old.set(key, field);
        }
        if let Some(old_field) = old.get_mut(key) {
            align(object, old_field, new_field);
        }
    }
}

fn earlier_key(old: &Value, key: &str) -> Option<String> {
    let mut keys = old.entries().iter().map(|(earlier, _)| earlier);
    let found = keys.find(|earlier| placeholder::is_same_but_for_hashes(earlier, key))?;
    Some(found.to_string())
}

fn may_be_same(object: &Object, old: &Value, new: &Value) -> bool {
    let is_encoded =
        |text: &str| !placeholder::is_in_text(text) && placeholder::is_in_field(object, text);
    match (old.as_str(), new.as_str()) {
        (Some(old), Some(new)) => {
            placeholder::may_be_same(old, new) || is_encoded(old) || is_encoded(new)
        }
        (Some(text), None) | (None, Some(text)) => placeholder::is_whole(text),
        (None, None) => false,
    }
}
