//! Kustomizations and HelmReleases that will not get what they need, so that Flux stops at them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::MOST_NAMED;
use super::fates::{Fate, Fates};
use super::needs::{self, Need, Role};
use super::stock::{Stock, is_kustomization_or_release};
use crate::applier::is_suspended;
use crate::compare::{Change, Comparison, Consequence, Found};
use crate::object::{FLUX_KUSTOMIZATION, GroupKind, HELM_RELEASE, Id, Object};
use crate::problem::{Code, Problem};
use crate::rendered::{Manager, Origin, Rendered};
use crate::risk::Risk;
use crate::text::{is_near, listing};

/// A Kustomization or a HelmRelease.
struct Parent<'a> {
    object: Object,
    origin: Cow<'a, Origin>,
    needs: Vec<Need>,
}

struct Judge<'a> {
    comparison: &'a Comparison<'a>,
    stock: &'a Stock<'a>,
    fates: &'a Fates,
    changes: HashMap<&'a Id, &'a Change>,
    parents: &'a BTreeMap<Id, Parent<'a>>,
    /// What Flux has needed until now. If no file holds it, the cluster does.
    needed_before: HashSet<Id>,
}

struct Lack {
    warning: Problem,
    cause: Cause,
}

enum Cause {
    /// That of what is needed.
    Removal,
    /// The parent's own change, with the end of a sentence.
    Edit(String),
    /// It is no news, or the cluster may have it.
    Unsure,
}

pub fn mark(comparison: &Comparison, found: &mut Found, stock: &Stock, fates: &Fates) {
    let parents = parents(comparison.wanted);
    let judge = Judge {
        comparison,
        stock,
        fates,
        changes: super::by_id(&found.changes),
        parents: &parents,
        needed_before: needed_in(comparison.baseline),
    };
    let mut effects: HashMap<&Id, Vec<String>> = HashMap::new();
    let mut stopped_by: HashMap<&Id, BTreeSet<String>> = HashMap::new();
    for (id, parent) in &parents {
        for need in &parent.needs {
            let Some(lack) = judge.lack(parent, need) else {
                continue;
            };
            found
                .problems
                .extend(judge.place(parent, need, lack.warning));
            if is_suspended(&parent.object) {
                continue;
            }
            match lack.cause {
                Cause::Removal => {
                    let stopped = stopped_by.entry(&need.id).or_default();
                    stopped.insert(id.as_parent());
                }
                Cause::Edit(reason) => {
                    let effect = format!("applies, but Flux then stops at it: {reason}.");
                    effects.entry(id).or_default().push(effect);
                }
                Cause::Unsure => {}
            }
        }
    }
    for (removed, stopped) in stopped_by {
        let names = listing(stopped.into_iter(), MOST_NAMED);
        let effect = format!("is deleted, and Flux stops at what needs it: {names}.");
        effects.entry(removed).or_default().push(effect);
    }
    for change in &mut found.changes {
        for effect in effects.remove(change.id()).unwrap_or_default() {
            change.add_risk(Consequence::new(Risk::Stalled, effect));
        }
    }
}

impl Judge<'_> {
    fn lack(&self, parent: &Parent, need: &Need) -> Option<Lack> {
        if self.stock.has(&need.id) {
            return self.cycle(parent, need);
        }
        match self.fates.of(&need.id) {
            Some(Fate::Kept(_)) => return None,
            Some(Fate::Deleted(_)) => {
                let reason = format!("it needs {}, which this change deletes", name(need));
                return Some(Lack {
                    warning: warning(parent, &reason),
                    cause: Cause::Removal,
                });
            }
            None => {}
        }
        match need.role {
            Role::Dependency => self.of_dependency(parent, need),
            Role::Values => self.of_values(parent, need),
            Role::Access => None,
        }
    }

    fn of_dependency(&self, parent: &Parent, need: &Need) -> Option<Lack> {
        let is_new = self.is_new(parent, need);
        if !is_new && !self.stock.is_of_flux() {
            return None;
        }
        let reason = format!(
            "it waits for {}, which is not in this environment",
            name(need)
        );
        let warning = self.stock.explain(&need.id, warning(parent, &reason));
        let mut cause = Cause::Unsure;
        if is_new && self.stock.is_of_flux() && self.stock.is_all_seen() {
            cause = Cause::Edit(reason);
        }
        Some(Lack { warning, cause })
    }

    fn of_values(&self, parent: &Parent, need: &Need) -> Option<Lack> {
        let has_baseline = !self.comparison.baseline.is_empty();
        if !has_baseline || !self.is_new(parent, need) || self.needed_before.contains(&need.id) {
            return None;
        }
        let message = format!(
            "{} is not in this environment, and Flux stops at {} unless the cluster has it",
            name(need),
            parent.object.id.as_parent()
        );
        let warning = Problem::new(Code::MissingReference, message);
        let warning = self.stock.explain(&need.id, warning);
        let cause = match self.replaced_by(parent, need) {
            Some(earlier) => Cause::Edit(format!(
                "it needs {}, which is not in this environment, in place of {}, which is",
                name(need),
                name(&earlier)
            )),
            None => Cause::Unsure,
        };
        Some(Lack { warning, cause })
    }

    /// What the same entry named until now, if that is still here.
    fn replaced_by(&self, parent: &Parent, need: &Need) -> Option<Need> {
        let mut earlier = self.earlier_needs(parent)?.into_iter();
        earlier.find(|old| {
            let is_same_entry = old.field == need.field || is_near(&old.id.name, &need.id.name);
            let is_dropped = parent.needs.iter().all(|new| new.id != old.id);
            old.role == need.role && is_same_entry && is_dropped && self.stock.has(&old.id)
        })
    }

    fn cycle(&self, parent: &Parent, need: &Need) -> Option<Lack> {
        if need.role != Role::Dependency {
            return None;
        }
        let id = &parent.object.id;
        let mut names = vec![id.name.as_str()];
        let way_back = self.way(&need.id, id)?;
        names.extend(way_back.iter().map(|step| step.name.as_str()));
        let reason = format!("`dependsOn` goes in a circle, {}", names.join(" → "));
        let warning = warning(parent, &reason);
        let mut cause = Cause::Unsure;
        if self.is_new(parent, need) {
            cause = Cause::Edit(reason);
        }
        Some(Lack { warning, cause })
    }

    /// The shortest chain of `dependsOn`, with both its ends.
    fn way<'i>(&'i self, from: &'i Id, to: &Id) -> Option<Vec<&'i Id>> {
        let mut reached = HashSet::from([from]);
        let mut ways = VecDeque::from([vec![from]]);
        while let Some(way) = ways.pop_front() {
            let last = *way.last()?;
            if last == to {
                return Some(way);
            }
            for need in self
                .parents
                .get(last)
                .into_iter()
                .flat_map(|one| &one.needs)
            {
                if need.role == Role::Dependency && reached.insert(&need.id) {
                    let mut longer = way.clone();
                    longer.push(&need.id);
                    ways.push_back(longer);
                }
            }
        }
        None
    }

    fn is_new(&self, parent: &Parent, need: &Need) -> bool {
        self.earlier_needs(parent)
            .is_some_and(|earlier| earlier.iter().all(|old| old.id != need.id))
    }

    /// `None` if the parent does not change.
    fn earlier_needs(&self, parent: &Parent) -> Option<Vec<Need>> {
        let change = self.changes.get(&parent.object.id)?;
        match &change.difference {
            Some(difference) => Some(needs::of(&difference.before.object())),
            None if change.is_removal() => None,
            None => Some(Vec::new()),
        }
    }

    fn place(&self, parent: &Parent, need: &Need, warning: Problem) -> Option<Problem> {
        let warning = warning.field(need.field.clone().key("name"));
        let levels = &self.comparison.cluster.levels;
        let mut warning = parent.origin.warn(levels, &parent.object, warning)?;
        warning.is_in_preview = true;
        Some(warning)
    }
}

fn parents(rendered: &Rendered) -> BTreeMap<Id, Parent<'_>> {
    let mut parents = BTreeMap::new();
    for family in &rendered.families {
        let Some(preview) = &family.preview else {
            continue;
        };
        let object = &preview.parent.object;
        if is_kustomization_or_release(&object.id.of) {
            let origin = Cow::Owned(Origin::Plain(vec![preview.parent.clone()]));
            parents.insert(object.id.clone(), Parent::new(object.clone(), origin));
        }
        if preview.manager != Manager::KustomizeController {
            continue;
        }
        // One that has lost its source has no family.
        let contents = family.files.unpack();
        for kind in [FLUX_KUSTOMIZATION, HELM_RELEASE] {
            for child in contents.objects_of_kind(&GroupKind::parse(kind).label()) {
                if child.id.of.is(kind) && !parents.contains_key(&child.id) {
                    let origin = Cow::Borrowed(&family.origin);
                    parents.insert(child.id.clone(), Parent::new(child, origin));
                }
            }
        }
    }
    parents
}

impl<'a> Parent<'a> {
    fn new(object: Object, origin: Cow<'a, Origin>) -> Parent<'a> {
        Parent {
            needs: needs::of(&object),
            object,
            origin,
        }
    }
}

fn needed_in(baseline: &Rendered) -> HashSet<Id> {
    let mut needed = HashSet::new();
    for family in &baseline.families {
        if let Some(preview) = &family.preview
            && is_kustomization_or_release(&preview.parent.object.id.of)
        {
            let needs = needs::of(&preview.parent.object);
            needed.extend(needs.into_iter().map(|need| need.id));
        }
    }
    needed
}

fn warning(parent: &Parent, reason: &str) -> Problem {
    let message = format!("Flux stops at {}: {reason}", parent.object.id.as_parent());
    Problem::new(Code::MissingReference, message)
}

fn name(need: &Need) -> String {
    need.id.as_parent()
}
