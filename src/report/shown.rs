//! An object's file as a report may show it.

use std::borrow::Cow;
use std::collections::HashSet;

use crate::compare::Change;
use crate::object::Id;
use crate::rendered::Manifest;
use crate::value::Value;
use crate::{secrets, yaml};

pub struct Versions {
    pub before: String,
    pub after: String,
}

/// The Secrets that come or go in a plan. An object of the same name that goes or comes may be the same data under
/// another kind.
pub struct Successions<'a>(HashSet<Succession<'a>>);

#[derive(PartialEq, Eq, Hash)]
struct Succession<'a> {
    namespace: &'a str,
    name: &'a str,
    is_removal: bool,
}

impl<'a> Successions<'a> {
    pub fn of(changes: &'a [Change]) -> Successions<'a> {
        let mut counterparts = HashSet::new();
        for change in changes {
            let Id {
                of,
                namespace,
                name,
            } = change.id();
            if change.difference.is_none() && secrets::is_secret_kind(&of.kind) {
                counterparts.insert(Succession {
                    namespace,
                    name,
                    is_removal: !change.is_removal(),
                });
            }
        }
        Successions(counterparts)
    }

    /// The file of an object that is added or removed.
    pub fn text(&self, change: &'a Change) -> String {
        let manifest = &change.object;
        let text = manifest.text();
        let is_counterpart = self.is_counterpart(change);
        if !is_counterpart && !needs_a_look(manifest, &text) {
            return text;
        }
        let object = manifest.object();
        let masked = if is_counterpart {
            secrets::mask_as_secret(&object.value)
        } else {
            secrets::mask(&object.value)
        };
        if is_harmless(manifest, &text, &masked) {
            return text;
        }
        yaml::emit(&masked)
    }

    /// The object that is added or removed, masked.
    pub fn value(&self, change: &'a Change) -> Value {
        let object = change.object.object();
        if self.is_counterpart(change) {
            secrets::mask_as_secret(&object.value).into_owned()
        } else {
            secrets::mask(&object.value).into_owned()
        }
    }

    fn is_counterpart(&self, change: &'a Change) -> bool {
        self.0.contains(&Succession {
            namespace: &change.id().namespace,
            name: &change.id().name,
            is_removal: change.is_removal(),
        })
    }
}

/// The files of an object that is changed or renamed.
pub fn versions(old: &Manifest, new: &Manifest) -> Versions {
    let files = Versions {
        before: old.text(),
        after: new.text(),
    };
    if !needs_a_look(old, &files.before) && !needs_a_look(new, &files.after) {
        return files;
    }
    let old_object = old.object();
    let new_object = new.object();
    let masked = secrets::mask_both(&old_object.value, &new_object.value);
    if is_harmless(old, &files.before, &masked.before)
        && is_harmless(new, &files.after, &masked.after)
    {
        return files;
    }
    Versions {
        before: yaml::emit(&masked.before),
        after: yaml::emit(&masked.after),
    }
}

/// Most files are shown without being parsed.
fn needs_a_look(manifest: &Manifest, text: &str) -> bool {
    manifest.id.of.is_secret() || secrets::may_need_mask(text)
}

/// A file may hold more than its object: others, comments, or both sides of a merge conflict.
#[expect(clippy::ptr_arg, reason = "it asks whether anything was masked")]
fn is_harmless(manifest: &Manifest, text: &str, masked: &Cow<Value>) -> bool {
    matches!(masked, Cow::Borrowed(_))
        && !manifest.id.of.is_secret()
        && !secrets::spells_out_secret(text)
}
