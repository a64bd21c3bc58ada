//! Gives the risk of stopping an unchanged object to the change that does it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::OnceLock;

use super::index::namespace_of;
use super::remark::Remark;
use super::survey::Survey;
use crate::admission::{Objection, Past, Standing, Verdict};
use crate::applier::{Effect, Handler, PlainUpdate};
use crate::check;
use crate::compare::{Action, Change, Consequence};
use crate::object::{Id, Object};
use crate::problem::{Code, has_errors};
use crate::rendered::Cluster;
use crate::risk::Risk;
use crate::text::{count, listing};

const MOST_NAMED: usize = 10;

/// The changes, by their objects.
pub struct Changes<'a> {
    all: &'a [Change],
    is_first_render: bool,
    /// Most runs need none.
    positions: OnceLock<HashMap<&'a Id, usize>>,
}

/// The changes to what admission reads.
#[derive(Default)]
pub struct RuleChanges<'a> {
    pub shared: Vec<usize>,
    pub by_namespace: HashMap<&'a str, Vec<usize>>,
}

/// What to add to the changes.
#[derive(Default)]
pub struct Risks {
    own: Vec<(usize, Consequence)>,
    /// By the position of the cause.
    stopped: BTreeMap<(usize, Risk), BTreeSet<Id>>,
}

impl<'a> Changes<'a> {
    pub fn new(all: &'a [Change]) -> Changes<'a> {
        Changes {
            all,
            is_first_render: false,
            positions: OnceLock::new(),
        }
    }

    pub fn of_first_render(all: &'a [Change]) -> Changes<'a> {
        Changes {
            is_first_render: true,
            ..Changes::new(all)
        }
    }

    pub fn position(&self, id: &Id) -> Option<usize> {
        let positions = self.positions.get_or_init(|| {
            let mut positions = HashMap::with_capacity(self.all.len());
            for (position, change) in self.all.iter().enumerate() {
                positions.insert(change.id(), position);
            }
            positions
        });
        positions.get(id).copied()
    }

    pub fn past_of(&self, cluster: &Cluster, id: &Id) -> Past {
        if self.is_first_render {
            return Past::None;
        }
        let Some(position) = self.position(id) else {
            return Past::Same;
        };
        let change = &self.all[position];
        let Some(earlier) = change
            .earlier()
            .filter(|_| change.action == Action::Changed)
        else {
            return Past::None;
        };
        let old = earlier.object();
        let handler = change.owner().handler(cluster);
        if is_made_anew(cluster, handler, &old, &change.object.object()) {
            return Past::None;
        }
        Past::Other(old)
    }

    pub fn at(&self, position: usize) -> &'a Change {
        &self.all[position]
    }

    pub fn of_rules(&self, survey: &Survey) -> RuleChanges<'a> {
        let mut found = RuleChanges::default();
        if self.is_first_render {
            return found;
        }
        for (position, change) in self.all.iter().enumerate() {
            let id = change.id();
            if survey.is_shared_rule(id) {
                found.shared.push(position);
            } else if survey.is_local_rule(&id.of) {
                let of_namespace = found.by_namespace.entry(namespace_of(id));
                of_namespace.or_default().push(position);
            }
        }
        found
    }

    pub fn namespaces_that_lose_an_account(&self) -> HashSet<&'a str> {
        let mut namespaces = HashSet::new();
        for change in self.all {
            if change.is_removal() && change.id().of.is("ServiceAccount") {
                namespaces.insert(change.id().namespace.as_str());
            }
        }
        namespaces
    }

    /// The removal of what a remark misses. Then it is certain that the cluster lacks it.
    pub fn removal_behind(&self, remark: &Remark) -> Option<usize> {
        let Verdict::Missing(id) = &remark.objection.finding.verdict else {
            return None;
        };
        self.position(id)
            .filter(|position| self.all[*position].is_removal())
    }

    /// The changed ones of the objects that an objection names as deciding, or else all that may be.
    pub fn causes(
        &self,
        objection: &Objection,
        namespace: &str,
        of_rules: &RuleChanges,
    ) -> Vec<usize> {
        let rules = &objection.finding.rules;
        let mut named: Vec<usize> = rules
            .iter()
            .filter_map(|rule| self.position(&rule.id))
            .collect();
        if named.is_empty() {
            named.extend(of_rules.in_namespace(namespace));
            named.extend(&of_rules.shared);
            let code = objection.finding.problem.code;
            named.retain(|position| may_cause_unnamed(&self.all[*position], code));
        }
        named
    }
}

/// Whether a change can lead to a refusal that does not name it, such as by a default that it gives to pods.
fn may_cause_unnamed(change: &Change, code: Code) -> bool {
    match change.id().of.kind.as_str() {
        "ResourceQuota" | "ValidatingAdmissionPolicy" | "ValidatingAdmissionPolicyBinding" => false,
        "HorizontalPodAutoscaler" => code == Code::Quota,
        "ServiceAccount" => code == Code::Policy && change.action != Action::Added,
        _ => true,
    }
}

/// Whether the applier deletes the object and creates it again, which admission judges as a create.
fn is_made_anew(cluster: &Cluster, handler: Handler, old: &Object, new: &Object) -> bool {
    let recreates = |plain| {
        let outcomes = handler.update(old, new, plain);
        outcomes.iter().any(|one| one.effect == Effect::Recreates)
    };
    if recreates(PlainUpdate::Accepted) {
        return true;
    }
    recreates(PlainUpdate::Refused)
        && has_errors(&check::update(
            &cluster.catalog,
            old,
            new,
            handler.apply(new),
            &cluster.levels,
        ))
}

impl RuleChanges<'_> {
    pub fn in_namespace(&self, namespace: &str) -> &[usize] {
        self.by_namespace.get(namespace).map_or(&[], Vec::as_slice)
    }

    pub fn may_bear_on(&self, namespace: &str) -> bool {
        !self.shared.is_empty() || self.by_namespace.contains_key(namespace)
    }
}

impl Risks {
    pub fn add(&mut self, remark: &Remark, causes: &[usize], changes: &Changes) {
        let Some(consequence) = &remark.consequence else {
            return;
        };
        for cause in causes {
            let subjects = self.stopped.entry((*cause, consequence.risk)).or_default();
            subjects.insert(remark.subject.clone());
        }
        if remark.objection.finding.verdict == Verdict::Refused
            && remark.standing != Standing::Unchanged
            && let Some(position) = changes.position(&remark.subject)
        {
            self.own.push((position, consequence.clone()));
        }
    }

    /// For a rule that holds in namespaces which were not read.
    pub fn add_unseen(&mut self, position: usize) {
        let effect =
            "may stop workloads in other namespaces. Only a render of all parents can tell.";
        self.own
            .push((position, Consequence::new(Risk::Stalled, effect)));
    }

    pub fn mark(self, changes: &mut [Change]) {
        for (position, consequence) in self.own {
            if !changes[position].risks.contains(&consequence) {
                changes[position].add_risk(consequence);
            }
        }
        for ((position, risk), subjects) in self.stopped {
            let names = listing(subjects.iter().map(Id::to_string), MOST_NAMED);
            let effect = if risk == Risk::Stalled {
                let workloads = count(subjects.len(), "workload");
                format!("leaves {workloads} unable to start new pods: {names}.")
            } else {
                let objects = count(subjects.len(), "other object");
                format!("makes the server refuse the next apply of {objects}: {names}.")
            };
            changes[position].add_risk(Consequence::new(risk, effect));
        }
    }
}
