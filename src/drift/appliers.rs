//! Which of a cluster's Kustomizations and Applications apply this environment.

use std::collections::{BTreeMap, BTreeSet};

use super::tracking::{self, Tracker};
use super::wanted::Wanted;
use crate::applier::{Actor, Kind, is_suspended, nested};
use crate::layout::{self, Folder};
use crate::object::{GroupKind, Id, Object};
use crate::tree::normalize;
use crate::value::{Str, Value};

#[derive(Default)]
pub struct Appliers {
    live: BTreeMap<Tracker, LiveApplier>,
    /// How many of the output's objects have the marks of each.
    marked: BTreeMap<Tracker, usize>,
    /// The field managers that have applied objects of the output, and left no marks.
    unmarked_managers: BTreeSet<Str>,
    /// The kinds of which the cluster may have more than were read.
    unlisted: BTreeSet<GroupKind>,
}

pub struct LiveApplier {
    /// Without its status.
    pub object: Object,
    /// What it says that it has applied. An object that it has spared from pruning is no longer among Flux's.
    pub inventory: BTreeSet<Id>,
    /// How many of those are in the output.
    written: usize,
}

/// How much of what an applier has is this environment's.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    All,
    /// It applies more than the output, or is gone. Only beget's label or Git's history can tell.
    Labelled,
    Nothing,
}

impl Appliers {
    pub fn add(&mut self, live: &Object, wanted: &Wanted) {
        let mut object = live.clone();
        let status = object.value.remove("status").unwrap_or_default();
        let inventory = inventory(&status);
        let applier = LiveApplier {
            object,
            written: inventory.iter().filter(|id| is_written(id, wanted)).count(),
            inventory,
        };
        self.live.insert(Tracker::named_by(&live.id), applier);
    }

    pub fn add_unlisted(&mut self, of: &GroupKind) {
        self.unlisted.insert(of.clone());
    }

    /// Learns from an object of the output, as the cluster has it.
    pub fn learn_from(&mut self, live: &Object) {
        match Tracker::of(live) {
            // It was a chart's before it came into the output.
            Some(tracker) if tracker.is_release() => {}
            Some(tracker) => *self.marked.entry(tracker).or_default() += 1,
            None => self
                .unmarked_managers
                .extend(tracking::applying_managers(live)),
        }
    }

    pub fn get(&self, tracker: &Tracker) -> Option<&LiveApplier> {
        self.live.get(tracker)
    }

    pub fn is_suspended(&self, tracker: &Tracker) -> bool {
        self.get(tracker)
            .is_some_and(|live| is_suspended(&live.object))
    }

    /// The applier that the cluster shows the output to have, if there is just one.
    pub fn actor(&self) -> Option<Actor> {
        let applying = self.applying().map(|(tracker, _)| tracker);
        let mut actors = applying.chain(self.marked.keys()).map(Tracker::actor);
        let first = actors.next()?;
        actors.all(|actor| actor == first).then_some(first)
    }

    /// What this environment's appliers still have in their inventories, and Git lacks.
    pub fn recorded_beyond(&self, wanted: &Wanted) -> Vec<Id> {
        let mut recorded = Vec::new();
        for (tracker, applier) in &self.live {
            let is_previewed = wanted.git.previews.is_seen(&tracker.0);
            if is_previewed || self.share(tracker, "", wanted) == Share::All {
                let beyond = |id: &&Id| !wanted.objects.contains_key(id);
                recorded.extend(applier.inventory.iter().filter(beyond).cloned());
            }
        }
        recorded
    }

    /// The suspended Kustomization that would apply a folder of the output.
    pub fn suspended_for(&self, folder: &Folder, wanted: &Wanted) -> Option<&Tracker> {
        let root = &wanted.git.rendered.root;
        let own_paths = [format!("{root}/{}", folder.top), folder.top.clone()];
        let is_for_all = |path: &str| {
            folder.top != layout::APPLIERS && (path.is_empty() || ends_with_folder(path, root))
        };
        for (tracker, applier) in &self.live {
            if !is_suspended(&applier.object) {
                continue;
            }
            let path = path_of(&applier.object);
            let is_own = own_paths.iter().any(|own| ends_with_folder(&path, own));
            if (is_own || is_for_all(&path)) && self.share(tracker, "", wanted) == Share::All {
                return Some(tracker);
            }
        }
        None
    }

    /// For an object without marks, where the output is applied by hand or by a script.
    pub fn has_applied_output(&self, managers: &[Str]) -> bool {
        managers
            .iter()
            .any(|one| self.unmarked_managers.contains(one))
    }

    /// `tenant` is the top folder that an object with this tracker would have been in.
    pub fn share(&self, tracker: &Tracker, tenant: &str, wanted: &Wanted) -> Share {
        let Some(applier) = self.live.get(tracker) else {
            return self.share_of_gone(tracker, tenant, wanted);
        };
        if tracker.is_release() {
            return Share::Nothing;
        }
        let is_rendered = wanted.objects.get(&applier.object.id);
        if is_rendered.is_some_and(|entry| entry.owned.owner.holds_appliers()) {
            return Share::All;
        }
        let path = path_of(&applier.object);
        let own = applier.written.max(self.marks_of(tracker));
        // Another repository may have a folder of the same name.
        let is_in_output = is_in_folder(&path, &wanted.git.rendered.root);
        if is_in_output && (own > 0 || self.has_known_source(applier)) {
            return Share::All;
        }
        let folder = path.rsplit('/').next().unwrap_or_default();
        if is_from_template(tracker, folder, wanted) && self.has_known_source(applier) {
            return Share::All;
        }
        if own == 0 {
            return Share::Nothing;
        }
        // A branch or an artifact has the environment's folder at its root. So has a repository that holds more.
        let is_at_root = path.is_empty() || wanted.git.rendered.tops().contains(&path);
        if is_at_root && 2 * own >= applier.inventory.len() {
            Share::All
        } else {
            Share::Labelled
        }
    }

    fn share_of_gone(&self, tracker: &Tracker, tenant: &str, wanted: &Wanted) -> Share {
        let is_own = self.marks_of(tracker) > 0
            || is_from_template(tracker, tenant, wanted)
            || is_from_template(tracker, layout::CLUSTER, wanted);
        if is_own {
            return Share::All;
        }
        if self.unlisted.contains(&tracker.0.of) || is_named_for_another(tracker, wanted) {
            return Share::Nothing;
        }
        // All that Flux has ever applied to such a cluster has come from its first folder.
        let root = wanted.git.previews.root.as_ref();
        if root.is_some_and(|root| self.live.contains_key(&Tracker::named_by(&root.id))) {
            let is_of_flux = tracker.actor() == Actor::Flux && !wanted.is_narrowed();
            return if is_of_flux {
                Share::All
            } else {
                Share::Nothing
            };
        }
        // Unless some applier of the output is in sight, this one may only be out of it.
        if self.applying().any(|(other, _)| other.0.of == tracker.0.of) {
            Share::Labelled
        } else {
            Share::Nothing
        }
    }

    fn marks_of(&self, tracker: &Tracker) -> usize {
        self.marked.get(tracker).copied().unwrap_or_default()
    }

    /// The live ones that have applied any object of the output.
    fn applying(&self) -> impl Iterator<Item = (&Tracker, &LiveApplier)> {
        let live = self.live.iter();
        live.filter(|(tracker, applier)| {
            !tracker.is_release() && (applier.written > 0 || self.marks_of(tracker) > 0)
        })
    }

    fn has_known_source(&self, applier: &LiveApplier) -> bool {
        let source = source_of(&applier.object);
        let mut applying = self.applying().peekable();
        // Before the first sync, nothing speaks against it.
        applying.peek().is_none() || applying.any(|(_, other)| source_of(&other.object) == source)
    }
}

fn is_written(id: &Id, wanted: &Wanted) -> bool {
    let entry = wanted.objects.get(id);
    entry.is_some_and(|entry| entry.family.preview.is_none())
}

/// Whether `applier.template` would give this applier for a top folder.
fn is_from_template(tracker: &Tracker, folder: &str, wanted: &Wanted) -> bool {
    let Some(template) = &wanted.git.cluster.applier.template else {
        return false;
    };
    if folder.is_empty() {
        return false;
    }
    let objects = template.fill(&[folder.into()]).unwrap_or_default();
    objects
        .iter()
        .any(|object| Tracker::named_by(&object.id) == *tracker)
}

fn is_named_for_another(tracker: &Tracker, wanted: &Wanted) -> bool {
    let name = format!("-{}-", tracker.0.name);
    let mut others = wanted.git.other_environments.iter();
    others.any(|other| name.contains(&format!("-{other}-")))
}

fn path_of(applier: &Object) -> String {
    let spec = &applier.value["spec"];
    let paths = [&spec["path"], spec.at("source.path")];
    let mut sources = spec["sources"].items().iter().map(|source| &source["path"]);
    let path = paths.into_iter().find(|path| path.is_set());
    let path = path.or_else(|| sources.find(|path| path.is_set()));
    let path = normalize(path.map_or("", Value::text).trim_start_matches('/'));
    if path == "." { String::new() } else { path }
}

fn source_of(applier: &Object) -> String {
    if Kind::of(applier) == Some(Kind::Flux) {
        return nested::source_of(applier).in_full();
    }
    applier.value.at("spec.source.repoURL").text().into()
}

/// beget.yaml need not be at the top of its repository.
fn is_in_folder(path: &str, folder: &str) -> bool {
    format!("/{path}/").contains(&format!("/{folder}/"))
}

fn ends_with_folder(path: &str, folder: &str) -> bool {
    format!("/{path}").ends_with(&format!("/{folder}"))
}

fn inventory(status: &Value) -> BTreeSet<Id> {
    let mut ids = BTreeSet::new();
    for entry in status.at("inventory.entries").items() {
        ids.extend(parse_flux_entry(entry["id"].text()));
    }
    for resource in status["resources"].items() {
        ids.insert(Id {
            of: GroupKind::new(resource["group"].text(), resource["kind"].text()),
            namespace: resource["namespace"].text().into(),
            name: resource["name"].text().into(),
        });
    }
    ids
}

/// `namespace_name_group_kind`, where a colon in a name is written as two underscores.
fn parse_flux_entry(text: &str) -> Option<Id> {
    let (namespace, rest) = text.split_once('_')?;
    let (rest, kind) = rest.rsplit_once('_')?;
    let (name, group) = rest.rsplit_once('_')?;
    Some(Id {
        of: GroupKind::new(group, kind),
        namespace: namespace.into(),
        name: name.replace("__", ":").into(),
    })
}
