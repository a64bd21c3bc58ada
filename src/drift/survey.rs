//! Takes in a cluster an object at a time, and keeps only what is to be reported.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::absent::{self, Absence};
use super::appliers::Appliers;
use super::caveats::Caveats;
use super::leftovers::{Leftovers, Stranger};
use super::listing::{AUTOSCALER, Listing, Listings, Place, Purpose};
use super::object::Autoscaler;
use super::present::{Present, Syncing};
use super::tracking::Tracker;
use super::wanted::{Entry, Wanted, has_unknown_name};
use super::{changes, object};
use crate::applier::{Actor, is_suspended};
use crate::compare::Change;
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Problem, Severity};
use crate::value::Str;

pub struct Survey<'a> {
    wanted: &'a Wanted<'a>,
    appliers: Appliers,
    /// By their targets.
    autoscalers: HashMap<Id, Autoscaler>,
    /// Those of the previewed parents.
    uids: BTreeMap<Id, Str>,
    /// Git's objects that have been seen, or that could not be read.
    settled: HashSet<&'a Id>,
    /// The versions of kinds that the cluster has only in others.
    unserved: BTreeSet<(GroupKind, Str)>,
    strangers: BTreeMap<Id, Stranger>,
    changes: Vec<Change>,
    caveats: Caveats,
}

/// Why a kind could not be read.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    Forbidden,
    /// With kubectl's words.
    Failed(String),
}

pub struct Findings {
    /// By finding, and then by object.
    pub changes: Vec<Change>,
    /// What could not be compared.
    pub gaps: Vec<Problem>,
    pub remarks: Vec<Problem>,
    /// How many of Git's objects were looked for.
    pub objects: usize,
}

impl<'a> Survey<'a> {
    pub fn new(wanted: &'a Wanted<'a>) -> Survey<'a> {
        Survey {
            wanted,
            appliers: Appliers::default(),
            autoscalers: HashMap::new(),
            uids: BTreeMap::new(),
            settled: HashSet::new(),
            unserved: BTreeSet::new(),
            strangers: BTreeMap::new(),
            changes: Vec::new(),
            caveats: Caveats::default(),
        }
    }

    /// The kinds that say what other objects are meant to be. Their objects go to [`Survey::learn`], all before the
    /// first goes to [`Survey::see`].
    pub fn background(&self) -> Vec<Listing> {
        Listings::of(self.wanted).into_background()
    }

    pub fn learn(&mut self, live: &Object) {
        if !live.id.of.is(AUTOSCALER) {
            self.appliers.add(live, self.wanted);
            return;
        }
        let target = live.value.at("spec.scaleTargetRef");
        self.autoscalers
            .insert(live.referent(target), Autoscaler::of(live));
    }

    /// The other kinds, some of which follow from what was learned.
    pub fn rest(&self) -> Vec<Listing> {
        let recorded = self.appliers.recorded_beyond(self.wanted);
        let is_only_flux = self.appliers.actor() == Some(Actor::Flux);
        Listings::of(self.wanted).into_rest(&recorded, is_only_flux)
    }

    /// An object may come several times, and in several versions.
    pub fn see(&mut self, live: &Object) {
        let wanted = self.wanted;
        if wanted.git.previews.parents.contains_key(&live.id) {
            let uid = live.value.at("metadata.uid").text();
            self.uids.insert(live.id.clone(), uid.into());
        }
        let Some((id, entry)) = wanted.objects.get_key_value(&live.id) else {
            if let Some(stranger) = Stranger::of(live, wanted) {
                self.strangers.insert(live.id.clone(), stranger);
            }
            return;
        };
        if entry.owned.version != live.version() || !self.settled.insert(id) {
            return;
        }
        if entry.family.preview.is_none() {
            self.appliers.learn_from(live);
        }
        if entry.is_selected && !entry.is_only_created() {
            self.compare(entry, live);
        }
    }

    fn compare(&mut self, entry: &Entry, live: &Object) {
        let cluster = self.wanted.git.cluster;
        let handler = entry.handler(cluster);
        let wanted = placed(entry.owned.object(), &live.id);
        let tracker = Tracker::of(live);
        let by_marks = tracker.as_ref().map(Tracker::actor);
        let is_on_hold = |tracker: &Tracker| self.appliers.is_suspended(tracker);
        let syncing = Syncing {
            actor: handler.actor().or(by_marks),
            suspended: self.suspended_preview(entry).or(tracker.filter(is_on_hold)),
        };
        if let Some(reason) = absent::never_applied(&wanted, handler, syncing.actor) {
            self.caveats.excuse(&live.id, reason);
            return;
        }
        let context = object::Context {
            catalog: &cluster.catalog,
            handler,
            autoscaler: self.autoscalers.get(&live.id).copied(),
        };
        let mut drifted = object::compare(&wanted, live, &context);
        self.caveats.add_of(&live.id, &drifted);
        let is_hook = absent::is_hook(&wanted, handler, syncing.actor);
        let present = Present {
            entry,
            wanted: &wanted,
            live,
            cluster,
            syncing,
        };
        if let Some(owned) = present.owned() {
            // That finding says what is at stake, so the same owners are not told again as a field.
            let owners = &owned.fields()[0].path.0;
            drifted.fields.retain(|field| {
                field.change.after.is_some() || !field.change.path.0.starts_with(owners)
            });
            self.changes.push(owned);
        }
        present.add_missing_parent(&mut drifted);
        self.changes.extend(present.differing(&drifted));
        if !is_hook {
            self.changes.extend(present.being_deleted());
        }
    }

    /// The previewed parent that gives an object, if it is suspended in Git or in the cluster.
    fn suspended_preview(&self, entry: &Entry) -> Option<Tracker> {
        let parent = &entry.family.preview.as_ref()?.parent.object;
        let tracker = Tracker::named_by(&parent.id);
        let is_of_flux = parent.id.of.group.ends_with(".fluxcd.io");
        let is_on_hold = is_suspended(parent) || self.appliers.is_suspended(&tracker);
        (is_of_flux && is_on_hold).then_some(tracker)
    }

    /// The cluster has the kind, but not in the version of this listing.
    pub fn is_not_served(&mut self, listing: &Listing) {
        let resource = &listing.resource;
        self.unserved
            .insert((resource.of.clone(), resource.version.clone()));
    }

    /// Whatever else is read of the kind, its leftovers may be elsewhere.
    pub fn cannot_search(&mut self, listing: &Listing, cause: &Cause) {
        self.appliers.add_unlisted(&listing.resource.of);
        let name = listing.resource.name();
        if listing.purpose == Purpose::Background {
            self.caveats.add_unexplained(name);
        } else if !self.wanted.is_narrowed() {
            self.caveats.add_unsearched(name, cause);
        }
    }

    pub fn cannot_read(&mut self, listing: &Listing, place: &Place, cause: &Cause) {
        for id in &listing.wanted {
            let is_elsewhere = matches!(place, Place::Namespace(name) if id.namespace != *name);
            if !is_elsewhere
                && let Some((id, _)) = self.wanted.objects.get_key_value(id)
                && self.settled.insert(id)
            {
                self.caveats.add_unread(id, cause);
            }
        }
        match place {
            Place::Namespace(_) if listing.purpose == Purpose::Search => {
                self.caveats.add_unsearched(listing.resource.name(), cause);
            }
            Place::Namespace(_) if listing.purpose == Purpose::Comparison => {}
            Place::ByName => {}
            _ => self.cannot_search(listing, cause),
        }
    }

    pub fn finish(mut self) -> Findings {
        let wanted = self.wanted;
        let applier = self.appliers.actor();
        for (id, entry) in wanted.selected() {
            if !self.settled.contains(id) {
                self.miss(id, entry, applier);
            }
        }
        self.note_undiscovered_kinds();
        if wanted.git.past.is_cut_short {
            self.caveats.add_shallow_clone();
        }
        let leftovers = Leftovers {
            wanted,
            appliers: &self.appliers,
            uids: &self.uids,
        };
        let mut changes = self.changes;
        changes.extend(leftovers.among(self.strangers.values()));
        changes.sort_by_cached_key(|change| (change.finding(), change.id().clone()));

        let levels = &wanted.git.cluster.levels;
        let all = levels.apply_all(self.caveats.remarks()).into_iter();
        let (mut gaps, mut remarks): (Vec<_>, Vec<_>) = all.partition(Problem::is_error);
        for gap in levels.apply_all(self.caveats.gaps(wanted)) {
            if gap.severity == Severity::Note {
                remarks.push(gap);
            } else {
                gaps.push(gap);
            }
        }
        Findings {
            changes,
            gaps,
            remarks,
            objects: wanted.selected().count(),
        }
    }

    /// A kind whose aggregated API is down gets no listing, and may still have leftovers.
    fn note_undiscovered_kinds(&mut self) {
        let wanted = self.wanted;
        if wanted.is_narrowed() {
            return;
        }
        let mut kinds: BTreeSet<GroupKind> = wanted.git.past.kinds().collect();
        for id in self.appliers.recorded_beyond(wanted) {
            kinds.insert(id.of);
        }
        let mut is_told = false;
        for of in kinds {
            if let Some(words) = wanted.resources.doubt_on_group(&of.group) {
                let name = format!("kinds of {}", of.group);
                self.caveats
                    .add_unsearched(name, &Cause::Failed(words.into()));
                is_told = true;
            }
        }
        if !is_told && let Some(words) = wanted.resources.stale() {
            self.caveats.add_api_that_is_down(words);
        }
    }

    fn miss(&mut self, id: &Id, entry: &Entry, applier: Option<Actor>) {
        let wanted = self.wanted;
        if has_unknown_name(id) {
            self.caveats.add_unknown_name(id);
            return;
        }
        if let Some(words) = wanted.resources.doubt_on(&id.of) {
            self.caveats.add_unread(id, &Cause::Failed(words.into()));
            return;
        }
        let handler = entry.handler(wanted.git.cluster);
        let suspended = match entry.family.preview {
            Some(_) => self.suspended_preview(entry),
            None => self
                .appliers
                .suspended_for(&entry.family.folder, wanted)
                .cloned(),
        };
        let syncing = Syncing {
            actor: handler.actor().or(applier),
            suspended,
        };
        let version = (id.of.clone(), entry.owned.version.clone());
        let is_served = wanted.resources.get(&id.of).is_some() && !self.unserved.contains(&version);
        match absent::judge(&entry.owned.object(), handler, &syncing, is_served) {
            Absence::Expected(reason) => self.caveats.excuse(id, reason),
            Absence::Drift { finding, outlook } => {
                let change = changes::of_object(finding, entry.owned.clone(), outlook);
                self.changes.push(change);
            }
        }
    }
}

/// Git's object in the namespace that the server gives it.
fn placed(mut object: Object, id: &Id) -> Object {
    let metadata = object.value.entry("metadata");
    if id.namespace.is_empty() {
        metadata.remove("namespace");
    } else {
        metadata.set("namespace", id.namespace.clone());
    }
    object.id = id.clone();
    object
}
