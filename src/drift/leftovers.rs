//! The objects that a cluster has of this environment, and Git no longer does.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::appliers::{Appliers, Share};
use super::changes;
use super::names::{ARGO_CD_HOOK, HELM_RELEASE_NAME, RELEASE_NAME};
use super::tracking::{self, Tracker};
use super::wanted::{Wanted, has_unknown_name, owner_at, owner_of};
use crate::applier::{self, Handler, Leaving, helm, nested};
use crate::compare::{Change, Finding, Owner};
use crate::layout::Folder;
use crate::object::{FLUX_SOURCES, GROUP, Id, Object, Scope};
use crate::rendered::Cluster;
use crate::secrets::PLACEHOLDER_PREFIX;
use crate::stakes::lost_by_deleting;
use crate::value::Str;

/// The annotations that say how an applier treats an object. Any other may hold a copy of a Secret.
const APPLIER_PREFIXES: [&str; 3] = [
    "kustomize.toolkit.fluxcd.io/",
    "argocd.argoproj.io/",
    "helm.sh/",
];

/// An object that Git lacks, and that an applier or a previewed parent has made.
pub struct Stranger {
    /// Only its identity, its labels and its appliers' annotations.
    object: Object,
    maker: Maker,
    /// What goes with it when it is deleted.
    loss: Option<&'static str>,
    /// Whether a controller makes other objects of it.
    is_parent: bool,
    is_being_deleted: bool,
}

enum Maker {
    Tracked(Tracker),
    /// These field managers have applied it, and left no marks.
    Unmarked(Vec<Str>),
    /// A previewed parent of this name, if it has this UID.
    Parent {
        id: Id,
        uid: Str,
    },
}

pub struct Leftovers<'a> {
    pub wanted: &'a Wanted<'a>,
    pub appliers: &'a Appliers,
    /// Those of the previewed parents in the cluster.
    pub uids: &'a BTreeMap<Id, Str>,
}

/// Whose an object was, and what becomes of it.
struct Claim {
    owner: Owner,
    fate: Fate,
}

enum Fate {
    /// It stays until someone deletes it.
    Stays,
    /// It stays, and nothing proves that it came from this environment.
    MayBeAnothers,
    /// These words say who deletes it, and when.
    Goes(String),
}

impl Stranger {
    /// `None` for what cannot be left over, as most of a cluster cannot.
    pub fn of(live: &Object, wanted: &Wanted) -> Option<Stranger> {
        let is_hook = helm::is_hook(live) || !live.annotation(ARGO_CD_HOOK).is_empty();
        if is_hook || is_source_of_release(live) {
            return None;
        }
        let maker = match previewed_owner(live, wanted) {
            Some(maker) => maker,
            None => applier_of(live, wanted)?,
        };
        Some(Stranger {
            object: trimmed(live),
            maker,
            loss: lost_by_deleting(wanted.git.cluster, live),
            is_parent: wanted.git.cluster.parent_kinds.contains_key(&live.id.of)
                || nested::cascades(live),
            is_being_deleted: live.is_being_deleted(),
        })
    }
}

/// helm-controller makes a source of a HelmRelease's `chart`, with that release's labels. Helm itself never sees it.
fn is_source_of_release(live: &Object) -> bool {
    live.id.of.group == FLUX_SOURCES
        && !live.label(RELEASE_NAME).is_empty()
        && live.annotation(HELM_RELEASE_NAME).is_empty()
}

fn previewed_owner(live: &Object, wanted: &Wanted) -> Option<Maker> {
    for reference in live.owner_references() {
        let id = wanted.resources.place(&live.referent(reference));
        let looked = wanted.git.previews.parents.get(&id);
        if looked.is_some_and(|looked| looked.preview.manager.owns_children()) {
            let uid = reference["uid"].text().into();
            return Some(Maker::Parent { id, uid });
        }
    }
    None
}

fn applier_of(live: &Object, wanted: &Wanted) -> Option<Maker> {
    let managers = tracking::applying_managers(live);
    if managers.is_empty() {
        return None;
    }
    // A controller may apply its own objects with their owner's labels.
    let mut owners = live.owner_references().iter();
    let is_controlled = owners.any(|reference| reference["controller"].is_true());
    if is_controlled && !managers.iter().any(|manager| tracking::is_applier(manager)) {
        return None;
    }
    if let Some(tracker) = Tracker::of(live) {
        return Some(Maker::Tracked(tracker));
    }
    let may_be_own = is_known_as_output(live, wanted) || applier::is_protected(live);
    may_be_own.then_some(Maker::Unmarked(managers))
}

/// Only a built-in kind's children have beget's label. Git's history knows the others.
fn is_known_as_output(object: &Object, wanted: &Wanted) -> bool {
    tracking::has_own_label(object) || wanted.git.past.has(&object.id)
}

fn trimmed(live: &Object) -> Object {
    let mut object = changes::bare(live);
    let metadata = object.value.entry("metadata");
    if let Some(labels) = live.value["metadata"].get("labels") {
        metadata.set("labels", labels.clone());
    }
    for (key, value) in live.value.at("metadata.annotations").entries() {
        if APPLIER_PREFIXES
            .iter()
            .any(|prefix| key.starts_with(prefix))
        {
            metadata.entry("annotations").set(key, value.clone());
        }
    }
    object
}

impl Leftovers<'_> {
    pub fn among<'s>(&self, strangers: impl Iterator<Item = &'s Stranger>) -> Vec<Change> {
        let kinds_of_children = self.wanted.kinds_of_children();
        let namespaces = self.wanted.namespaces();
        let unnamed = self.wanted.objects.keys().filter(|id| has_unknown_name(id));
        let unnamed: Vec<&Id> = unnamed.collect();
        let mut changes = Vec::new();
        for stranger in strangers {
            let object = &stranger.object;
            if unnamed.iter().any(|id| may_be_named(id, &object.id)) {
                continue;
            }
            let is_in_own_namespace = namespaces.contains(&object.id.namespace);
            let claim = match &stranger.maker {
                Maker::Parent { id, uid } => {
                    let kinds = kinds_of_children.get(&id.of);
                    let is_child = self.uids.get(id) == Some(uid)
                        && kinds.is_some_and(|kinds| kinds.contains(&object.id.of));
                    self.of_preview(id, object).filter(|_| is_child)
                }
                Maker::Tracked(tracker) if self.cluster_previews(tracker) => {
                    self.of_preview(&tracker.0, object)
                }
                _ if !self.is_selected(object, is_in_own_namespace) => None,
                Maker::Tracked(tracker) => self.of_applier(tracker, object),
                Maker::Unmarked(managers) => {
                    self.of_unmarked(managers, object, is_in_own_namespace)
                }
            };
            changes.extend(claim.map(|claim| change(stranger, claim)));
        }
        changes
    }

    fn cluster(&self) -> &Cluster {
        self.wanted.git.cluster
    }

    fn cluster_previews(&self, tracker: &Tracker) -> bool {
        self.wanted.git.previews.parents.contains_key(&tracker.0)
    }

    /// Only a built-in kind's labels say whose child an object was. Any other counts by its namespace.
    fn is_selected(&self, object: &Object, is_in_own_namespace: bool) -> bool {
        if !self.wanted.is_narrowed() {
            return true;
        }
        match labelled_parent(object, self.cluster()) {
            Some(parent) => self
                .wanted
                .git
                .patterns
                .iter()
                .any(|one| one.matches(&parent)),
            None => is_in_own_namespace,
        }
    }

    fn of_preview(&self, parent: &Id, object: &Object) -> Option<Claim> {
        if !self.wanted.selects_preview(parent) {
            return None;
        }
        let rendered = self.wanted.git.rendered;
        // Where its children are not known, each of them would pass for left over.
        let family = rendered.family(&Folder::of_preview(parent))?;
        let handler = self.cluster().handler(family.preview.as_deref());
        let actor = handler.actor()?;
        let fate = match handler {
            Handler::Kustomization(_)
                if self.appliers.get(&Tracker::named_by(parent)).is_some() =>
            {
                self.fate_under(&Tracker::named_by(parent), object)
            }
            _ if handler.keeps(actor, object, Leaving::Pruned).is_some() => Fate::Stays,
            Handler::Metacontroller(_) | Handler::OtherController => Fate::Goes(format!(
                "its parent owns it, and beget's generator does not give it; if the cluster's is the same, {actor} deletes it"
            )),
            _ => Fate::Goes(format!("{actor} deletes it at the next {}", actor.sync())),
        };
        Some(Claim {
            owner: owner_of(family, &rendered.root),
            fate,
        })
    }

    fn of_applier(&self, tracker: &Tracker, object: &Object) -> Option<Claim> {
        let is_recorded = |id: &Id| {
            let applier = self.appliers.get(tracker);
            applier.is_some_and(|applier| applier.inventory.contains(id))
        };
        let is_own = match self.appliers.share(tracker, tenant_of(object), self.wanted) {
            Share::All => true,
            Share::Labelled => is_known_as_output(object, self.wanted) && !is_recorded(&object.id),
            Share::Nothing => false,
        };
        is_own.then(|| self.in_output(object, self.fate_under(tracker, object)))
    }

    fn of_unmarked(
        &self,
        managers: &[Str],
        object: &Object,
        is_in_own_namespace: bool,
    ) -> Option<Claim> {
        let is_own = is_in_own_namespace || is_known_as_output(object, self.wanted);
        if !is_own || !self.appliers.has_applied_output(managers) {
            return None;
        }
        // Every repository has the same label, and every run of kubectl the same field manager.
        let fate = if self.wanted.git.past.rules_out(&object.id) {
            Fate::MayBeAnothers
        } else {
            Fate::Stays
        };
        Some(self.in_output(object, fate))
    }

    /// By the settings that the applier has in the cluster.
    fn fate_under(&self, tracker: &Tracker, object: &Object) -> Fate {
        let Some(live) = self.appliers.get(tracker) else {
            return Fate::Stays;
        };
        if !live.inventory.contains(&object.id) || applier::spares(&live.object, object) {
            return Fate::Stays;
        }
        let actor = tracker.actor();
        if applier::is_suspended(&live.object) {
            return Fate::Goes(format!(
                "{actor} deletes it once {tracker} is no longer suspended"
            ));
        }
        Fate::Goes(format!("{actor} deletes it when it syncs this commit"))
    }

    fn in_output(&self, object: &Object, fate: Fate) -> Claim {
        let parent = labelled_parent(object, self.cluster());
        let folder = match &parent {
            Some(parent) => Folder::of_parent(parent),
            None => Folder::of_plain(&object.id),
        };
        let owner = Owner {
            parent,
            ..owner_at(folder, &self.wanted.git.rendered.root)
        };
        Claim { owner, fate }
    }
}

fn change(stranger: &Stranger, claim: Claim) -> Change {
    let holds_data = stranger.loss.is_some() && !stranger.is_parent;
    let is_protected = holds_data || applier::is_protected(&stranger.object);
    let finding = match claim.fate {
        Fate::Stays | Fate::MayBeAnothers if is_protected => Finding::Protected,
        _ => Finding::LeftOver,
    };
    let outlook = match (claim.fate, stranger.loss) {
        _ if stranger.is_being_deleted => "it is being deleted".into(),
        (Fate::Goes(words), Some(loss)) => format!("{words}, {loss}"),
        (Fate::Goes(words), None) => words,
        (Fate::MayBeAnothers, _) => {
            "no commit of this output has had it: find out who applied it before you delete it"
                .into()
        }
        (Fate::Stays, _) if stranger.is_parent => {
            "delete it by hand, but first see that nothing which must stay would go with it".into()
        }
        (Fate::Stays, _) if is_protected => {
            "delete it by hand once nobody needs what it holds".into()
        }
        (Fate::Stays, _) => "nothing will delete it: do that by hand".into(),
    };
    let object = changes::owned(&stranger.object, &Arc::new(claim.owner));
    changes::of_object(finding, object, outlook)
}

/// Whether an object of Git whose name or namespace is not known may be this one.
fn may_be_named(unnamed: &Id, live: &Id) -> bool {
    let fits = |known: &str, actual: &str| match known.split_once(PLACEHOLDER_PREFIX) {
        Some((start, _)) => actual.starts_with(start),
        None => known == actual,
    };
    unnamed.of == live.of
        && fits(&unnamed.namespace, &live.namespace)
        && fits(&unnamed.name, &live.name)
}

/// The top folder that it most likely was in.
fn tenant_of(object: &Object) -> &str {
    if tracking::has_own_label(object) {
        object.label("app.kubernetes.io/part-of")
    } else if object.id.namespace.is_empty() {
        &object.id.name
    } else {
        &object.id.namespace
    }
}

/// The parent that a built-in kind's labels name.
fn labelled_parent(object: &Object, cluster: &Cluster) -> Option<Id> {
    if !tracking::has_own_label(object) {
        return None;
    }
    let component = object.label("app.kubernetes.io/component");
    let mut kinds = cluster.parent_kinds.iter();
    let (of, scope) =
        kinds.find(|(of, _)| of.group == GROUP && of.kind.eq_ignore_ascii_case(component))?;
    let namespace = match scope {
        Scope::Namespaced => tenant_of(object),
        Scope::Cluster => "",
    };
    Some(Id {
        of: of.clone(),
        namespace: namespace.into(),
        name: object.label("app.kubernetes.io/name").into(),
    })
}
