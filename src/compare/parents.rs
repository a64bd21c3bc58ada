//! The update of a parent, by its kind's `oldSelf` rules. No API server sees it, so beget judges it in one's place.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::{Action, Change, Comparison, Difference, OwnedManifest, folder, risks};
use crate::object::{Id, Object};
use crate::problem::{Code, Findings, Problem, Severity};
use crate::rendered::{
    BlindSpot, Contents, Family, GuardedFields, GuardedParent, Manifest, Origin, Packer, blame,
};
use crate::risk::Risk;
use crate::schema::Schema;
use crate::value::{Step, Value};
use crate::{diff, secrets, yaml};

pub struct ParentUpdate<'a> {
    pub comparison: &'a Comparison<'a>,
    /// The wanted family that it is the parent of, or is nested in.
    pub family: &'a Family,
    pub parent: &'a GuardedParent,
    pub schema: &'a Schema,
    /// `None` for a parent that is new.
    pub earlier: Option<&'a GuardedFields>,
}

#[derive(Default)]
pub struct ParentVerdict {
    pub problems: Vec<Problem>,
    pub blind_spots: Vec<BlindSpot>,
}

/// The two copies of the family's folder.
struct Folders {
    earlier: Contents,
    wanted: Contents,
}

impl ParentUpdate<'_> {
    /// Each rule that fails is a warning at the parent's line, and the risk `rejected`.
    pub fn judge(&self, changes: &mut Vec<Change>) -> ParentVerdict {
        let mut verdict = ParentVerdict::default();
        let new = self.object(&self.parent.fields);
        let old = self.earlier.map(|fields| self.as_read_back(fields));
        let old_value = old.as_ref().map_or(&Value::Null, |old| &old.value);
        let mut findings = Findings::default();
        self.schema
            .validate_update(old_value, &new.value, &mut findings);
        let mut found = findings.finish(&new.value);
        if found.is_empty() {
            return verdict;
        }
        let folders = self.folders();
        secrets::redact(&mut found, &folders.secret_values());
        let refusals: Vec<&Problem> = found.iter().filter(|one| one.is_error()).collect();
        if !refusals.is_empty() {
            let change = self.change_among(changes, old.as_ref(), &new, &folders);
            // A parent that is kept has been refused by its CRD already.
            if !change.has_risk(Risk::Rejected) {
                for refusal in refusals {
                    change.add_risk(risks::rejected(refusal));
                }
            }
        }
        let has_changed = old.is_some_and(|old| old.value != new.value);
        for problem in found {
            let mut problem = self.place(problem, &new, &folders);
            if problem.is_error() {
                verdict.problems.push(as_warning(problem, &new.id));
            } else if has_changed {
                // No server will evaluate the rule after beget, and one would refuse if it ended in an error.
                problem.code = Code::NotCompared;
                problem.severity = Severity::Warning;
                verdict
                    .blind_spots
                    .push(self.parent.blind_spot(self.family, problem));
            } else {
                verdict.problems.push(problem);
            }
        }
        verdict
    }

    fn place(&self, problem: Problem, parent: &Object, folders: &Folders) -> Problem {
        let Origin::Parent(input) = &self.family.origin else {
            return problem;
        };
        let mut problem = blame(input, parent, problem);
        if !folders.secrets().is_empty()
            && let Some(location) = &mut problem.location
        {
            location.text = None;
        }
        problem
    }

    fn object(&self, fields: &GuardedFields) -> Object {
        let mut object = fields.to_object(&self.parent.id, &self.parent.version);
        self.schema.apply_defaults(&mut object.value);
        object
    }

    /// The server reads a stored object by today's schema: with its defaults, and without the fields that it lacks.
    fn as_read_back(&self, fields: &GuardedFields) -> Object {
        let mut object = self.object(fields);
        let mut findings = Findings::default();
        self.schema.validate(&object.value, &mut findings);
        for mut problem in findings.finish(&object.value) {
            if problem.code == Code::UnknownField
                && let Some(Step::Key(key)) = problem.path.0.pop()
                && let Some(holder) = problem.path.follow_mut(&mut object.value)
            {
                holder.remove(&key);
            }
        }
        object
    }

    fn folders(&self) -> Folders {
        let before = self.comparison.baseline.family(&self.family.folder);
        Folders {
            earlier: before.map(|one| one.files.unpack()).unwrap_or_default(),
            wanted: self.family.files.unpack(),
        }
    }

    /// The parent's own change. It is added unless the parent is in the output, as no child need change with it.
    fn change_among<'c>(
        &self,
        changes: &'c mut Vec<Change>,
        old: Option<&Object>,
        new: &Object,
        folders: &Folders,
    ) -> &'c mut Change {
        let is_own = |change: &Change| *change.id() == new.id && !change.is_removal();
        if let Some(position) = changes.iter().position(is_own) {
            return &mut changes[position];
        }
        let folder = &self.family.folder;
        let position = changes.partition_point(|change| {
            !change.owner().holds_appliers() && change.owner().folder < *folder
        });
        let owner = match changes.get(position) {
            Some(sibling) if sibling.owner().folder == *folder => sibling.object.owner.clone(),
            _ => Arc::new(folder::owner(
                self.comparison,
                self.family,
                &folders.earlier,
                &folders.wanted,
            )),
        };
        let own = |object: &Object| {
            let text = yaml::emit(&object.value);
            let file = Packer::without_dictionary().pack_text(&text);
            let manifest = Manifest {
                is_unwritten: true,
                ..Manifest::new(object, file)
            };
            OwnedManifest {
                manifest: manifest.into(),
                owner: owner.clone(),
            }
        };
        let new = folders.as_shown(new);
        let mut change = Change {
            action: Action::Added,
            object: own(&new),
            risks: Box::default(),
            difference: None,
            explanations: None,
            drift: None,
        };
        if let Some(old) = old {
            let old = folders.as_shown(old);
            change.action = Action::Changed;
            change.difference = Some(Box::new(Difference {
                fields: diff::compare_exactly(&old, &new, None),
                before: own(&old),
            }));
        }
        changes.insert(position, change);
        &mut changes[position]
    }
}

impl Folders {
    fn secrets(&self) -> Vec<Object> {
        let mut secrets = self.earlier.objects_of_kind("Secret");
        secrets.extend(self.wanted.objects_of_kind("Secret"));
        secrets
    }

    fn secret_values(&self) -> secrets::Values {
        let mut values = secrets::Values::default();
        for secret in self.secrets() {
            values.add_object(&secret);
        }
        values
    }

    /// Any field of a parent may have gone into its Secret, so a report then has only its name.
    fn as_shown(&self, parent: &Object) -> Object {
        let mut shown = parent.clone();
        if !self.secrets().is_empty()
            && let Value::Map(fields) = &mut shown.value
        {
            fields.retain(|key, _| matches!(key, "apiVersion" | "kind" | "metadata"));
        }
        shown
    }
}

/// Those of `parents` that were objects of the baseline, as a previewed one is, and as it applied them.
pub fn applied_earlier(changes: &[Change], parents: &HashSet<&Id>) -> HashMap<Id, Object> {
    let mut applied = HashMap::new();
    for change in changes {
        if parents.contains(change.id())
            && let Some(object) = change.earlier().and_then(|earlier| earlier.parse())
        {
            applied.entry(change.id().clone()).or_insert(object);
        }
    }
    applied
}

fn as_warning(mut refusal: Problem, parent: &Id) -> Problem {
    refusal.severity = Severity::Warning;
    refusal.with_note(format!(
        "this is the risk `rejected`; if it is meant, approve it with `rejected={}`",
        parent.as_parent()
    ))
}
