//! What a parent's status remembers of its `spec` and its runs. A run is a child that ends: a Workflow, a Job or a Pod.
//! The cluster may delete one that has ended, and listing it again would run it again.

use std::collections::{BTreeMap, HashMap};

use crate::applier::ttl;
use crate::freeze::Run;
use crate::metacontroller::SyncRequest;
use crate::object::Object;
use crate::value::{Value, value};

/// A run that the cluster does not have.
const REQUESTED: &str = "Requested";
/// One that its controller has yet to look at.
const CREATED: &str = "Created";
/// One with a TTL that has gone. It most likely ended between two syncs.
pub const DELETED: &str = "Deleted";
const SUCCEEDED: &str = "Succeeded";
const ENDS: [&str; 4] = [SUCCEEDED, "Failed", "Error", DELETED];

#[derive(Clone, Default, PartialEq)]
pub struct Record {
    pub spec_digest: Option<String>,
    /// Set if the parent is frozen.
    children_digest: Option<String>,
    /// The phase of each run of that `spec`. `None` if the status does not say which runs those are.
    phases: Option<BTreeMap<String, String>>,
    has_ttl: bool,
    /// An end that the status has for the parent as a whole, as earlier releases and hooks write it.
    ended_as: Option<String>,
}

impl Record {
    pub fn new(spec_digest: &str, children_digest: Option<&str>) -> Record {
        Record {
            spec_digest: Some(spec_digest.into()),
            children_digest: children_digest.map(String::from),
            ..Record::default()
        }
    }

    pub fn read(status: &Value) -> Record {
        let text = |key: &str| status[key].as_str().map(String::from);
        let phases = status["runPhases"].as_map().map(|phases| {
            let entries = phases.iter();
            entries
                .map(|(run, phase)| (run.to_string(), phase.text().to_owned()))
                .collect()
        });
        let mut ends = text("endedAs").into_iter().chain(text("phase"));
        Record {
            spec_digest: text("specDigest"),
            children_digest: text("childrenDigest"),
            phases,
            has_ttl: status["runsHaveTtl"].is_true(),
            ended_as: ends.find(|phase| is_end(phase)),
        }
    }

    pub fn write(&self, status: &mut Value) {
        let fields = value!({
            "specDigest": self.spec_digest,
            "childrenDigest": self.children_digest,
            "runPhases": self.phases,
            "runsHaveTtl": self.has_ttl.then_some(true),
        });
        for (key, field) in fields.entries() {
            if field.is_set() {
                status.set(key, field.clone());
            }
        }
    }

    /// `phase` is `Invalid` for as long as an edit is bad, and the end must outlast that.
    pub fn write_end(&self, status: &mut Value) {
        if let Some(phase) = self.phase().filter(|phase| is_end(phase)) {
            status.set("endedAs", phase);
        }
    }

    pub fn digests(&self) -> Option<Run<'_>> {
        Some(Run {
            spec: self.spec_digest.as_deref()?,
            children: self.children_digest.as_deref(),
        })
    }

    pub fn knows_its_runs(&self) -> bool {
        self.phases.is_some()
    }

    pub fn follow(&mut self, children: &[Object], request: &SyncRequest) {
        let mut phases = BTreeMap::new();
        for child in children {
            if is_run(child) && !child.is_being_deleted() {
                phases.insert(name_of(child, request), REQUESTED.to_owned());
            }
        }
        self.phases = Some(phases);
    }

    /// Takes in what the cluster has now. A run that is there has the last word, as `argo retry` undoes an end.
    pub fn observe(&mut self, request: &SyncRequest) {
        let Some(phases) = self.phases.as_mut().filter(|phases| !phases.is_empty()) else {
            return;
        };
        let ended_as = self.ended_as.take();
        let mut observed = HashMap::new();
        for child in request.observed.iter().filter(|child| is_run(child)) {
            observed.insert(name_of(child, request), child);
        }
        for (name, phase) in phases {
            if let Some(run) = observed.get(name) {
                *phase = phase_of(run).unwrap_or(CREATED).into();
                self.has_ttl |= ttl::field_of(run).is_some();
            } else if is_end(phase) {
                continue;
            } else if let Some(end) = &ended_as {
                phase.clone_from(end);
            } else if self.has_ttl && phase != REQUESTED {
                *phase = DELETED.into();
            } else {
                *phase = REQUESTED.into();
            }
        }
    }

    /// Whether any run has.
    pub fn has_ended(&self) -> bool {
        self.ended_as.is_some() || self.each_phase().any(is_end)
    }

    /// Whether making this child would repeat a run.
    pub fn would_repeat(&self, child: &Object, request: &SyncRequest) -> bool {
        if !is_run(child) {
            return false;
        }
        let name = name_of(child, request);
        match self.phases.as_ref().and_then(|phases| phases.get(&name)) {
            Some(phase) => is_end(phase),
            // Today's logic has another name for it.
            None => self.has_ended(),
        }
    }

    /// The phase of the runs together. It is an end only once all have ended.
    pub fn phase(&self) -> Option<&str> {
        let has_begun = |phase: &&str| !matches!(*phase, REQUESTED | CREATED);
        let mut begun = self.each_phase().filter(has_begun);
        if !self.each_phase().all(is_end) {
            return begun.find(|phase| !is_end(phase));
        }
        let failure = begun.find(|phase| *phase != SUCCEEDED);
        failure
            .or(self.each_phase().next())
            .or(self.ended_as.as_deref())
    }

    fn each_phase(&self) -> impl Iterator<Item = &str> {
        let phases = self.phases.iter().flat_map(BTreeMap::values);
        phases.map(String::as_str)
    }
}

pub fn is_run(child: &Object) -> bool {
    ttl::is_run(&child.id.of) || child.id.of.is("Pod")
}

fn is_end(phase: &str) -> bool {
    ENDS.contains(&phase)
}

fn name_of(run: &Object, request: &SyncRequest) -> String {
    request.id_of(run).as_parent()
}

fn phase_of(run: &Object) -> Option<&str> {
    let status = &run.value["status"];
    if !run.id.of.is("Job.batch") {
        return status["phase"].as_str().filter(|phase| !phase.is_empty());
    }
    for condition in status["conditions"].items() {
        match (condition["type"].text(), condition["status"].text()) {
            ("Complete", "True") => return Some(SUCCEEDED),
            ("Failed", "True") => return Some("Failed"),
            _ => {}
        }
    }
    status["startTime"].is_set().then_some("Running")
}
