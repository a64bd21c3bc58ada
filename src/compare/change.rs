//! What happens to one object, as the cluster sees it.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use super::{Cause, Drift, Explanation, Finding, Previewed};
use crate::applier::{Applier, Handler};
use crate::diff::FieldChange;
use crate::layout::{self, Folder};
use crate::object::Id;
use crate::rendered::{Cluster, Manifest};
use crate::risk::Risk;
use crate::value::FieldPath;

pub struct Change {
    pub action: Action,
    /// The object as it will be, or as it was if it is removed.
    pub object: OwnedManifest,
    /// The gravest first.
    pub risks: Box<[Consequence]>,
    /// What only a changed or a renamed object has. Most changes in a large plan are plain additions.
    pub difference: Option<Box<Difference>>,
    /// One for the whole, or one for each of its fields. `None` if the earlier inputs have not been looked at.
    pub explanations: Option<Arc<[Explanation]>>,
    /// Set if the baseline is a cluster.
    pub drift: Option<Box<Drift>>,
}

pub struct Difference {
    pub before: OwnedManifest,
    pub fields: Vec<FieldChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Action {
    Added,
    Changed,
    Removed,
    /// The removal that goes with an addition under another name.
    RenamedAway,
}

/// An object in the baseline or in what is wanted.
#[derive(Clone)]
pub struct OwnedManifest {
    pub manifest: Arc<Manifest>,
    pub owner: Arc<Owner>,
}

/// Whose folder an object is in.
pub struct Owner {
    /// `None` for plain objects.
    pub parent: Option<Id>,
    /// The parent's file, unless it is gone.
    pub file: Option<String>,
    pub state: ParentState,
    pub is_frozen: bool,
    pub folder: Folder,
    /// The folder, from beget.yaml's. That of a previewed family only tells it from others, and is not to be shown.
    pub path: String,
    pub preview: Option<Box<Previewed>>,
}

/// What has become of a parent since the baseline. Plain objects count as untouched. Reports list the states
/// in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ParentState {
    New,
    Edited,
    Untouched,
    Gone,
}

/// A risk, and what it means for one object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Consequence {
    pub risk: Risk,
    /// What will happen, in a sentence that follows the object's name.
    pub effect: Cow<'static, str>,
}

impl Consequence {
    pub fn new(risk: Risk, effect: impl Into<Cow<'static, str>>) -> Consequence {
        Consequence {
            risk,
            effect: effect.into(),
        }
    }
}

impl Deref for OwnedManifest {
    type Target = Manifest;

    fn deref(&self) -> &Manifest {
        &self.manifest
    }
}

impl Owner {
    pub fn handler<'a>(&'a self, cluster: &'a Cluster) -> Handler<'a> {
        match &self.preview {
            Some(previewed) => previewed.handler(cluster),
            None => cluster.handler(None),
        }
    }

    /// Whether one Kustomization, Application or controller has the objects of both.
    pub(super) fn is_applied_with(&self, other: &Owner, applier: &Applier) -> bool {
        if self.preview.is_some() || other.preview.is_some() {
            return self.folder == other.folder;
        }
        applier.template.is_none() || self.folder.top == other.folder.top
    }

    /// The same parent is another owner once its preview has started or ended.
    pub(super) fn is_same_as(&self, other: &Owner) -> bool {
        self.parent == other.parent && self.preview.is_some() == other.preview.is_some()
    }

    pub fn holds_appliers(&self) -> bool {
        self.folder.top == layout::APPLIERS
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        match self {
            Action::Added => "added",
            Action::Changed => "changed",
            Action::Removed | Action::RenamedAway => "removed",
        }
    }
}

impl Change {
    pub fn id(&self) -> &Id {
        &self.object.id
    }

    pub fn owner(&self) -> &Owner {
        &self.object.owner
    }

    pub fn fields(&self) -> &[FieldChange] {
        match &self.difference {
            Some(difference) => &difference.fields,
            None => &[],
        }
    }

    pub fn finding(&self) -> Option<Finding> {
        Some(self.drift.as_ref()?.finding)
    }

    pub fn is_removal(&self) -> bool {
        matches!(self.action, Action::Removed | Action::RenamedAway)
    }

    /// The object with this identity before the change, if there was one.
    pub(super) fn earlier(&self) -> Option<&OwnedManifest> {
        match self.action {
            Action::Added => None,
            Action::Changed => Some(&self.difference.as_ref()?.before),
            Action::Removed | Action::RenamedAway => Some(&self.object),
        }
    }

    /// Whether a field differs, or one above or below it.
    pub(super) fn touches(&self, field: &FieldPath) -> bool {
        self.fields().iter().any(|changed| {
            changed.path.0.starts_with(&field.0) || field.0.starts_with(&changed.path.0)
        })
    }

    pub(super) fn has_risk(&self, risk: Risk) -> bool {
        self.risks
            .iter()
            .any(|consequence| consequence.risk == risk)
    }

    /// The first sentence for a risk.
    pub(super) fn effect_of(&self, risk: Risk) -> Option<&str> {
        let found = self.risks.iter().find(|one| one.risk == risk);
        found.map(|consequence| &*consequence.effect)
    }

    /// Replaces that sentence, if there is one.
    pub(super) fn reword(&mut self, risk: Risk, effect: String) {
        if let Some(consequence) = self.risks.iter_mut().find(|one| one.risk == risk) {
            consequence.effect = effect.into();
        }
    }

    pub(super) fn add_risk(&mut self, consequence: Consequence) {
        let mut risks = std::mem::take(&mut self.risks).into_vec();
        let position = risks.partition_point(|other| other.risk <= consequence.risk);
        risks.insert(position, consequence);
        self.risks = risks.into();
    }

    pub(super) fn remove_risk(&mut self, risk: Risk) {
        let mut risks = std::mem::take(&mut self.risks).into_vec();
        risks.retain(|consequence| consequence.risk != risk);
        self.risks = risks.into();
    }

    pub fn add_to_each_risk(&mut self, sentence: &str) {
        for consequence in &mut self.risks {
            consequence.effect = format!("{} {sentence}", consequence.effect).into();
        }
    }

    pub fn is_previewed(&self) -> bool {
        self.owner().preview.is_some()
    }

    /// Whether it moves from or to a previewed family.
    pub(super) fn is_handover(&self) -> bool {
        self.moved_from()
            .is_some_and(|from| from.preview.is_some() || self.is_previewed())
    }

    /// The owner that the object had, if that was another.
    pub fn moved_from(&self) -> Option<&Owner> {
        let before = &self.difference.as_ref()?.before.owner;
        let is_move = self.action == Action::Changed && !before.is_same_as(self.owner());
        is_move.then_some(before)
    }

    pub fn renamed_from(&self) -> Option<&Id> {
        match (self.action, &self.difference) {
            (Action::Added, Some(difference)) => Some(&difference.before.id),
            _ => None,
        }
    }

    /// What an approval names to cover a whole family: the parent, or a plain object itself.
    pub fn approved_as(&self) -> &Id {
        self.owner().parent.as_ref().unwrap_or(self.id())
    }

    pub fn explanation(&self) -> Explanation {
        self.explanation_of(|_| true)
    }

    /// For some of its fields, or for all if none is meant.
    pub fn explanation_of(&self, is_meant: impl Fn(&FieldChange) -> bool) -> Explanation {
        let explanations = match self.explanations.as_deref() {
            Some([only]) => return only.clone(),
            Some(explanations) => explanations,
            None if self.owner().state == ParentState::Untouched => return Explanation::unknown(),
            None => return Explanation::of([Cause::Parent]),
        };
        let are_meant: Vec<bool> = self.fields().iter().map(is_meant).collect();
        let is_for_all = !are_meant.contains(&true);
        let mut sum = Explanation::default();
        for (explanation, is_meant) in explanations.iter().zip(are_meant) {
            if is_meant || is_for_all {
                sum.add(explanation);
            }
        }
        sum
    }

    /// As the JSON report names it.
    pub fn cause(&self) -> &'static str {
        if self.drift.is_some() {
            return "drift";
        }
        match self.owner().state {
            ParentState::Untouched => "platform",
            ParentState::New | ParentState::Edited | ParentState::Gone => "parent",
        }
    }
}

#[cfg(test)]
impl Change {
    /// A change to an Ingress in the namespace of a Project.
    pub fn for_test(project: &str, name: &str, fields: Vec<FieldChange>) -> Change {
        use crate::rendered::{Contents, Packer};

        let parent = Id::parse(&format!("Project/{project}")).unwrap();
        let owner = Owner {
            folder: Folder::of_parent(&parent),
            parent: Some(parent),
            file: None,
            state: ParentState::Untouched,
            is_frozen: false,
            path: project.into(),
            preview: None,
        };
        let empty_file = Contents {
            files: Vec::new(),
            index: Some("".into()),
        };
        let manifest = Manifest {
            id: Id::parse(&format!("Ingress/{project}/{name}")).unwrap(),
            version: "v1".into(),
            file: Packer::default().pack(&empty_file).texts().remove(0),
            is_ordinary: false,
            is_unwritten: false,
        };
        let object = OwnedManifest {
            manifest: manifest.into(),
            owner: owner.into(),
        };
        Change {
            action: Action::Changed,
            object: object.clone(),
            risks: Box::default(),
            difference: Some(Box::new(Difference {
                before: object,
                fields,
            })),
            explanations: None,
            drift: None,
        }
    }
}
