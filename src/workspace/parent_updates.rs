//! Finds what each parent with `oldSelf` rules was before, and has its update judged.
//!
//! The baseline's kustomizations have a record of the guarded fields. Output from before a rule lacks that, and then
//! the inputs of the baseline's commit stand in, if their digest shows that the output came from them.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::{Against, Loaded, Workspace};
use crate::compare::{Comparison, ParentUpdate, applied_earlier};
use crate::input::Input;
use crate::layout::{Folder, Record};
use crate::object::{Id, Object};
use crate::plan::Plan;
use crate::problem::{Code, Problem, has_errors};
use crate::render::{self, Definitions, Selection};
use crate::rendered::{
    BlindSpot, Family, GuardedFields, GuardedParent, Origin, Rendered, decode_guarded,
};

/// A parent whose folder differs from the baseline's.
struct Update<'a> {
    family: &'a Family,
    parent: &'a GuardedParent,
    /// The baseline's record of the family, if it has that.
    record: Option<&'a Record>,
    past: Past,
}

enum Past {
    New,
    Known(GuardedFields),
    Unchanged,
    Unknown,
}

/// What the baseline has of the folders that change or go. A nested parent may move between them.
#[derive(Default)]
struct Recorded {
    records: BTreeMap<Folder, Record>,
    fields: BTreeMap<Id, GuardedFields>,
}

impl Workspace {
    pub(super) fn judge_parent_updates(
        &self,
        loaded: &Loaded,
        baseline: &Rendered,
        wanted: &Rendered,
        against: &Against,
        plan: &mut Plan,
    ) {
        let mut families: Vec<&Family> = wanted.families.iter().collect();
        families.retain(|family| !family.summary.guarded.is_empty() && !is_in(baseline, family));
        if families.is_empty() {
            return;
        }
        let definitions = &loaded.definitions;
        let recorded = Recorded::read(baseline, wanted);
        let mut parents = HashSet::new();
        for family in &families {
            parents.extend(family.summary.guarded.iter().map(|parent| &parent.id));
        }
        let applied = applied_earlier(&plan.changes, &parents);
        let mut updates = Vec::new();
        for family in families {
            for parent in &family.summary.guarded {
                let mut update = Update {
                    family,
                    parent,
                    record: recorded.records.get(&family.folder),
                    past: Past::Unknown,
                };
                update.past = update.past_by_output(definitions, &recorded, baseline, &applied);
                updates.push(update);
            }
        }
        self.find_in_commit(loaded, against, &mut updates);

        let comparison = Comparison {
            baseline,
            wanted,
            cluster: &definitions.cluster(&wanted.crds),
            left_out_below: &|_| Ok(Vec::new()),
        };
        for update in updates {
            update.judge(definitions, &comparison, plan);
        }
    }

    /// Where Git fails or that commit does not render, the past stays unknown, and is reported as that.
    fn find_in_commit(&self, today: &Loaded, against: &Against, updates: &mut [Update]) {
        let mut unknown: Vec<&mut Update> = updates.iter_mut().collect();
        unknown.retain(|update| matches!(update.past, Past::Unknown));
        let tops: BTreeSet<&Id> = unknown
            .iter()
            .filter_map(|update| update.family.parent.as_ref())
            .collect();
        if tops.is_empty() {
            return;
        }
        let Ok(Some(workspace)) = self.baseline_workspace(against) else {
            return;
        };
        let Some(environment) = self.counterpart(&workspace, &today.definitions.environment) else {
            return;
        };
        let mut then = workspace.load(&environment);
        then.definitions.guards = today.definitions.guards.clone();
        then.definitions.last_step = None;
        let is_wanted = |input: &Input| tops.contains(&input.object.id);
        let mut request = render::Request::fresh(Selection::Inputs(&is_wanted));
        request.repeats = false;
        let mut problems = then.problems.clone();
        let rendered = render::render(&then.definitions, &then.inputs, &request, &mut problems);
        for update in unknown {
            update.past = update.past_in(&rendered, has_errors(&problems));
        }
    }
}

fn is_in(other: &Rendered, family: &Family) -> bool {
    let counterpart = other.family(&family.folder);
    counterpart.is_some_and(|counterpart| counterpart.files.is_shared_with(&family.files))
}

impl Recorded {
    fn read(baseline: &Rendered, wanted: &Rendered) -> Recorded {
        let mut recorded = Recorded::default();
        for family in baseline.families.iter().filter(|one| !is_in(wanted, one)) {
            let record = family.files.unpack().record();
            if let Some(text) = &record.guarded {
                recorded.fields.extend(decode_guarded(text));
            }
            recorded.records.insert(family.folder.clone(), record);
        }
        recorded
    }
}

impl Update<'_> {
    fn past_by_output(
        &self,
        definitions: &Definitions,
        recorded: &Recorded,
        baseline: &Rendered,
        applied: &HashMap<Id, Object>,
    ) -> Past {
        let id = &self.parent.id;
        let paths = definitions.guarded_paths(&id.of);
        let fields = recorded.fields.get(id);
        if let Some(fields) = fields.filter(|fields| fields.cover(paths)) {
            return Past::Known(fields.clone());
        }
        if let Some(object) = applied.get(id) {
            return Past::Known(GuardedFields::take(&object.value, paths));
        }
        // If the output has a record of others of its kind, it would have had one of this parent.
        let is_kind_recorded = || {
            let text = self.record.and_then(|record| record.guarded.as_deref());
            let others = decode_guarded(text.unwrap_or_default());
            others.keys().any(|other| other.of == id.of)
        };
        if fields.is_none() && (self.record.is_none() || is_kind_recorded()) {
            return Past::New;
        }
        if self.has_same_input() && (self.is_as_written() || self.has_same_children(baseline)) {
            return Past::Unchanged;
        }
        Past::Unknown
    }

    /// `then` is what the baseline's commit gives for the family.
    fn past_in(&self, then: &Rendered, has_failed: bool) -> Past {
        let (Some(family), Some(record)) = (then.family(&self.family.folder), self.record) else {
            return Past::Unknown;
        };
        if !is_of_same_input(record, &family.files.unpack().record()) {
            return Past::Unknown;
        }
        let mut guarded = family.summary.guarded.iter();
        match guarded.find(|parent| parent.id == self.parent.id) {
            Some(parent) => Past::Known(parent.fields.clone()),
            None if has_failed || self.is_top() => Past::Unknown,
            None => Past::New,
        }
    }

    fn is_top(&self) -> bool {
        self.family.parent.as_ref() == Some(&self.parent.id)
    }

    /// Whether the digests of the input tell all about it, as no logic and no patch has had a part in it.
    fn is_as_written(&self) -> bool {
        self.is_top()
            && matches!(&self.family.origin, Origin::Parent(input) if input.unpatched.is_none())
    }

    fn has_same_input(&self) -> bool {
        let today = self.family.files.unpack().record();
        self.record
            .is_some_and(|record| is_of_same_input(record, &today))
    }

    fn has_same_children(&self, baseline: &Rendered) -> bool {
        let earlier = baseline.family(&self.family.folder);
        earlier
            .is_some_and(|earlier| earlier.files.unpack().files == self.family.files.unpack().files)
    }

    fn judge(&self, definitions: &Definitions, comparison: &Comparison, plan: &mut Plan) {
        let GuardedParent {
            id,
            version,
            fields,
        } = self.parent;
        let is_edited = self.is_top() && !self.has_same_input();
        let earlier = match &self.past {
            Past::New => None,
            Past::Known(earlier) if earlier != fields || is_edited => Some(earlier),
            Past::Known(_) | Past::Unchanged => return,
            Past::Unknown => {
                plan.blind_spots.push(self.blind_spot());
                return;
            }
        };
        if let Some(kind) = definitions.kind(id)
            && let Ok(Some(schema)) = kind.schema.of(&id.of, version)
        {
            let update = ParentUpdate {
                comparison,
                family: self.family,
                parent: self.parent,
                schema,
                earlier,
            };
            let verdict = update.judge(&mut plan.changes);
            plan.problems.extend(verdict.problems);
            plan.blind_spots.extend(verdict.blind_spots);
        }
    }

    fn blind_spot(&self) -> BlindSpot {
        let message = format!(
            "beget cannot tell what {} was before, so its rules with `oldSelf` are not checked",
            self.parent.id.as_parent()
        );
        let hint = "the earlier output is older than those rules; render them in a change that leaves the parent as it was";
        let mut warning = Problem::new(Code::NotCompared, message).hint(hint);
        if let Origin::Parent(input) = &self.family.origin {
            warning = warning.at(input.location());
        }
        self.parent.blind_spot(self.family, warning)
    }
}

fn is_of_same_input(one: &Record, other: &Record) -> bool {
    one.spec.is_some() && one.spec == other.spec && one.metadata == other.metadata
}
