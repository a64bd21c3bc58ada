//! What happens to one object, as the cluster sees it.

use std::borrow::Cow;
use std::sync::Arc;

use super::packed::PackedText;
use crate::diff::FieldChange;
use crate::object::{Id, Object};
use crate::risk::Risk;
use crate::value::{Str, value};
use crate::yaml::{self, Duplicates};

pub struct Change {
    pub action: Action,
    /// The object as it will be, or as it was if it is removed.
    pub object: Box<OwnedManifest>,
    pub risks: Box<[Consequence]>,
    /// What only a changed or a renamed object has. Most changes in a large plan are plain additions.
    pub difference: Option<Box<Difference>>,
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

/// An object in one copy of the output. It is kept as text, which takes far less room than its value.
#[derive(Clone)]
pub struct OwnedManifest {
    pub id: Id,
    pub version: Str,
    pub(super) text: PackedText,
    pub owner: Arc<Owner>,
}

/// Whose folder an object is in.
#[derive(Default)]
pub struct Owner {
    /// `None` for plain objects.
    pub parent: Option<Id>,
    /// The parent's file, unless it is gone.
    pub file: Option<String>,
    pub state: ParentState,
    pub is_frozen: bool,
    pub path: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ParentState {
    New,
    Edited,
    #[default]
    Untouched,
    Gone,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Consequence {
    pub risk: Risk,
    /// What will happen, in a sentence that follows the object's name.
    pub effect: Cow<'static, str>,
}

impl Owner {
    pub fn holds_appliers(&self) -> bool {
        crate::tree::split(&self.path).1 == crate::layout::APPLIERS
    }
}

impl Action {
    pub fn name(self) -> &'static str {
        ["added", "changed", "removed", "removed"][self as usize]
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
        self.difference.as_ref().map_or(&[], |edit| &edit.fields)
    }

    pub fn is_removal(&self) -> bool {
        matches!(self.action, Action::Removed | Action::RenamedAway)
    }

    /// The object with this identity before the change, if there was one.
    pub(super) fn earlier(&self) -> Option<&OwnedManifest> {
        match self.action {
            Action::Added => None,
            Action::Changed => self.difference.as_ref().map(|edit| &edit.before),
            Action::Removed | Action::RenamedAway => Some(&self.object),
        }
    }

    /// Keeps the risks in order, the gravest first.
    pub(super) fn add_risk(&mut self, hazard: Consequence) {
        let mut risks = std::mem::take(&mut self.risks).into_vec();
        risks.insert(
            risks.partition_point(|other| other.risk <= hazard.risk),
            hazard,
        );
        self.risks = risks.into();
    }

    /// The owner that the object had, if that was another.
    pub fn moved_from(&self) -> Option<&Owner> {
        let before = &self.difference.as_ref()?.before.owner;
        (self.action == Action::Changed && before.parent != self.owner().parent).then_some(before)
    }

    pub fn renamed_from(&self) -> Option<&Id> {
        self.difference
            .as_ref()
            .map(|edit| &edit.before.id)
            .filter(|_| self.action == Action::Added)
    }

    /// What an approval names: the parent, or a plain object itself.
    pub fn approved_as(&self) -> &Id {
        self.owner().parent.as_ref().unwrap_or(self.id())
    }

    pub fn cause(&self) -> &'static str {
        if self.owner().state == ParentState::Untouched {
            "platform"
        } else {
            "parent"
        }
    }
}

impl OwnedManifest {
    pub(super) fn new(object: &Object, text: &PackedText, owner: &Arc<Owner>) -> OwnedManifest {
        OwnedManifest {
            id: object.id.clone(),
            version: object.version().into(),
            text: text.clone(),
            owner: owner.clone(),
        }
    }

    /// The whole file that it is in.
    pub fn text(&self) -> String {
        self.text.unpack()
    }

    pub fn api_version(&self) -> String {
        crate::object::join_api_version(&self.id.of.group, &self.version)
    }

    /// `None` if the file is damaged beyond reading.
    pub fn parse(&self) -> Option<Object> {
        let is_this =
            |object: &Object| object.id.of == self.id.of && object.id.name == self.id.name;
        objects_in(&self.text())
            .into_iter()
            .find(is_this)
            .map(|object| Object {
                id: self.id.clone(),
                ..object
            })
    }

    /// The object, or only its identity if the file is damaged.
    pub fn object(&self) -> Object {
        self.parse().unwrap_or_else(|| Object {
            id: self.id.clone(),
            value: value!({"apiVersion": self.api_version(), "kind": self.id.of.kind, "metadata": {"name": self.id.name}}),
        })
    }
}

/// The objects in an output file. Of a merge conflict, it reads our side.
pub fn objects_in(text: &str) -> Vec<Object> {
    let mut text = Cow::Borrowed(text.trim_start_matches('\u{FEFF}'));
    if text.contains("<<<<<<<") {
        let mut theirs = false;
        let is_ours = |line: &&str| {
            let marker = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"]
                .iter()
                .position(|marker| line.starts_with(marker));
            theirs = marker.map_or(theirs, |which| which == 1 || which == 2);
            marker.is_none() && !theirs
        };
        text = text
            .split_inclusive('\n')
            .filter(is_ours)
            .collect::<String>()
            .into();
    }
    let documents = yaml::read_text("", &text, Duplicates::Warn, &mut Vec::new());
    documents
        .into_iter()
        .flat_map(|document| crate::object::flatten(document.value))
        .filter_map(|(_, value)| Object::new(value).ok())
        .collect()
}

#[cfg(test)]
impl Change {
    /// A change to an Ingress in the namespace of a Project.
    pub fn for_test(project: &str, name: &str, fields: Vec<FieldChange>) -> Change {
        let owner = Arc::new(Owner {
            parent: Id::parse(&format!("Project/{project}")),
            path: project.into(),
            ..Owner::default()
        });
        let text = super::packed::Packed::new([("", "")])
            .texts()
            .next()
            .unwrap();
        let side = OwnedManifest {
            id: Id::parse(&format!("Ingress/{project}/{name}")).unwrap(),
            version: "v1".into(),
            text,
            owner,
        };
        Change {
            action: Action::Changed,
            object: side.clone().into(),
            risks: Box::default(),
            difference: Some(Box::new(Difference {
                before: side,
                fields,
            })),
        }
    }
}
