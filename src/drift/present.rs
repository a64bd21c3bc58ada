//! What is wrong with an object that both Git and the cluster have.

use super::changes::{self, Field, Sides};
use super::object::{self, Drifted, Obstacle};
use super::tracking::Tracker;
use super::wanted::Entry;
use crate::applier::{Actor, Handler};
use crate::compare::{Change, FieldDrift, Finding};
use crate::diff::FieldChange;
use crate::object::{Id, Object};
use crate::rendered::Cluster;
use crate::value::{FieldPath, Value, value};

pub struct Present<'a> {
    pub entry: &'a Entry<'a>,
    pub wanted: &'a Object,
    pub live: &'a Object,
    pub cluster: &'a Cluster,
    pub syncing: Syncing,
}

/// Who brings an object in line with Git.
pub struct Syncing {
    /// `None` for an applier that may be either.
    pub actor: Option<Actor>,
    pub suspended: Option<Tracker>,
}

impl Syncing {
    pub fn who(&self) -> String {
        match self.actor {
            Some(actor) => actor.to_string(),
            None => "Flux or Argo CD".into(),
        }
    }

    /// When it acts, if that is not as soon as it can.
    pub fn when(&self, handler: Handler, object: &Object) -> String {
        if let Some(suspended) = &self.suspended {
            return format!(" once {suspended} is no longer suspended");
        }
        match handler {
            Handler::Helm(release) if !release.corrects_drift(object) => {
                " only at the next upgrade".into()
            }
            _ => String::new(),
        }
    }
}

impl Present<'_> {
    pub fn differing(&self, drifted: &Drifted) -> Option<Change> {
        if drifted.fields.is_empty() {
            return None;
        }
        let mut fields = Vec::new();
        for field in &drifted.fields {
            fields.push(Field {
                change: field.change.clone(),
                drift: FieldDrift {
                    managers: field.managers.clone(),
                    stays: field.stays,
                    remark: self.remark(field),
                },
            });
        }
        let sides = Sides {
            live: &drifted.live,
            wanted: &drifted.wanted,
            owner: &self.entry.owned.owner,
        };
        let outlook = if drifted.fields.iter().any(|field| field.stays) {
            format!("{} will not mend all of it", self.syncing.who())
        } else {
            format!(
                "{} will apply Git's values{}",
                self.syncing.who(),
                self.when()
            )
        };
        Some(changes::of_fields(
            Finding::Differs,
            &sides,
            fields,
            outlook,
        ))
    }

    fn remark(&self, field: &object::Field) -> String {
        let who = self.syncing.who();
        let is_only_live = field.change.after.is_none();
        let ordinary = match (is_only_live, field.stays) {
            (true, true) => format!("{who} will not remove it: do that by hand, or add it to Git"),
            (true, false) => format!("{who} will remove it{}", self.when()),
            (false, true) => format!("{who} will not change it: do that by hand, or change Git"),
            (false, false) => format!("{who} will apply Git's value{}", self.when()),
        };
        let outlook = match field.obstacle {
            None => ordinary,
            Some(Obstacle::Refused) => {
                format!("the server refuses to change it, so {who} fails on this object")
            }
            Some(Obstacle::OtherFieldRefused) => {
                format!("{who} cannot mend it while the server refuses another field")
            }
            Some(Obstacle::NeedsNewObject) => {
                format!(
                    "{who} will delete the object and create it anew{}",
                    self.when()
                )
            }
            Some(Obstacle::NotOwned) => {
                format!("{who} does not update a child that its parent does not own")
            }
        };
        if field.change.before.is_none() {
            return format!("not in the cluster; {outlook}");
        }
        let origin = match (is_only_live, field.managers.join(" and ")) {
            (true, managers) if managers.is_empty() => "not in Git".into(),
            (true, managers) => format!("not in Git, set by {managers}"),
            (false, managers) if managers.is_empty() => return outlook,
            (false, managers) => format!("set by {managers}"),
        };
        format!("{origin}; {outlook}")
    }

    fn when(&self) -> String {
        self.syncing
            .when(self.entry.handler(self.cluster), self.wanted)
    }

    /// Adds the owner reference that Metacontroller's child lacks. Of another controller, beget cannot know that it sets one.
    pub fn add_missing_parent(&self, drifted: &mut Drifted) {
        let Some(preview) = &self.entry.family.preview else {
            return;
        };
        let parent = &preview.parent.object;
        let is_parent = |reference: &Value| {
            let owner = self.live.referent(reference);
            owner.of == parent.id.of && owner.name == parent.id.name
        };
        let is_owned = self.live.owner_references().iter().any(is_parent);
        if is_owned || self.syncing.actor != Some(Actor::Metacontroller) {
            return;
        }
        let reference = value!({
            "apiVersion": parent.value["apiVersion"].text(),
            "kind": parent.id.of.kind,
            "name": parent.id.name
        });
        let metadata = drifted.wanted.value.entry("metadata");
        let mut references = metadata["ownerReferences"].items().to_vec();
        references.push(reference.clone());
        metadata.set("ownerReferences", Value::List(references));
        drifted.fields.push(object::Field {
            change: FieldChange {
                path: FieldPath::from("metadata.ownerReferences"),
                after: Some(Value::List(vec![reference])),
                ..FieldChange::default()
            },
            managers: Vec::new(),
            stays: true,
            obstacle: None,
        });
        for field in &mut drifted.fields {
            field.stays = true;
            field.obstacle = Some(Obstacle::NotOwned);
        }
    }

    pub fn being_deleted(&self) -> Option<Change> {
        if !self.live.is_being_deleted() {
            return None;
        }
        let finalizers = self.live.value.at("metadata.finalizers").items();
        let names: Vec<&str> = finalizers.iter().map(Value::text).collect();
        let mut outlook = format!("once it is gone, {} creates it anew", self.syncing.who());
        outlook += &self.when();
        if !names.is_empty() {
            outlook = format!("it waits for {}; {outlook}", names.join(" and "));
        }
        let time = self.live.value.at("metadata.deletionTimestamp").clone();
        Some(self.of_metadata(Finding::Deleting, "deletionTimestamp", time, outlook))
    }

    /// The garbage collector deletes an object once all its owners are gone, whatever protects it from an applier.
    pub fn owned(&self) -> Option<Change> {
        let mut references = Vec::new();
        let mut names = Vec::new();
        let in_git = self.cluster.owners_of(self.wanted);
        for reference in self.live.owner_references() {
            let owner = self.cluster.owner_in(self.live, reference);
            if !in_git.contains(&owner) && self.is_old_parent(&owner, reference) {
                references.push(reference.clone());
                names.push(owner.as_parent());
            }
        }
        if names.is_empty() {
            return None;
        }
        let outlook = format!(
            "deleting {} deletes it too: remove its ownerReference first",
            names.join(" and ")
        );
        let references = Value::List(references);
        Some(self.of_metadata(Finding::Owned, "ownerReferences", references, outlook))
    }

    /// Operators also add themselves as owners of objects that they merely use, but not as their controllers.
    fn is_old_parent(&self, owner: &Id, reference: &Value) -> bool {
        let family = self.entry.family;
        let is_parent_kind = self.cluster.parent_kinds.contains_key(&owner.of);
        match family.preview.as_ref().map(|preview| &preview.manager) {
            Some(manager) if manager.owns_children() => false,
            Some(_) => is_parent_kind,
            None => is_parent_kind || family.parent.is_some() || reference["controller"].is_true(),
        }
    }

    /// A key of `metadata` that only the cluster has.
    fn of_metadata(&self, finding: Finding, key: &str, value: Value, outlook: String) -> Change {
        let wanted = changes::bare(self.live);
        let mut live = wanted.clone();
        live.value.entry("metadata").set(key, value.clone());
        let mut managers = Vec::new();
        for entry in self.live.managed_fields() {
            if entry["fieldsV1"]["f:metadata"][format!("f:{key}").as_str()].is_set() {
                managers.push(entry["manager"].text().to_owned());
            }
        }
        managers.sort();
        let field = Field {
            change: FieldChange {
                path: FieldPath::from("metadata").key(key),
                before: Some(value),
                ..FieldChange::default()
            },
            drift: FieldDrift {
                managers,
                stays: true,
                remark: outlook.clone(),
            },
        };
        let sides = Sides {
            live: &live,
            wanted: &wanted,
            owner: &self.entry.owned.owner,
        };
        changes::of_fields(finding, &sides, vec![field], outlook)
    }
}
