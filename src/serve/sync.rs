//! One sync: which children a parent is to have now. Metacontroller deletes every child that a response leaves out, so
//! a failure lists them all.

use super::service::{Service, Today};
use super::status::{self, State};
use crate::digest::digest;
use crate::freeze::{self, Continuity, Run};
use crate::logic::MakeRoom;
use crate::metacontroller::SyncRequest;
use crate::object::Object;
use crate::problem::Problem;
use crate::secrets;
use crate::text::count;
use crate::value::{Value, value};

/// The last phases of a Workflow or a Pod.
const ENDED: [&str; 3] = ["Succeeded", "Failed", "Error"];
/// The fields of the status that remember a run.
const SPEC_DIGEST: &str = "specDigest";
const CHILDREN_DIGEST: &str = "childrenDigest";

pub struct Answer {
    pub response: String,
    /// These two are for the log.
    pub parent: String,
    pub summary: String,
    /// Whether today's logic failed, even if the parent is frozen and so need not care.
    pub has_errors: bool,
}

struct Reconciliation<'a> {
    request: &'a SyncRequest,
    today: Today,
    /// The built-in kind that the parent is, if any.
    builtin: Option<&'static str>,
    is_frozen: bool,
    spec_digest: String,
    /// Set if the parent is frozen, and its logic did not fail.
    children_digest: Option<String>,
}

/// Logic that fails has made no Secret today, but may repeat what it put in the cluster's.
fn hide_observed_secrets(request: &SyncRequest, errors: &mut [Problem]) {
    if errors.is_empty() {
        return;
    }
    let mut values = secrets::Values::default();
    for child in &request.observed {
        values.add_object(child);
    }
    secrets::redact(errors, &values);
}

/// An error means that the request is not Metacontroller's.
pub fn answer(service: &Service, body: &[u8], make_room: MakeRoom) -> Result<Answer, String> {
    let request = SyncRequest::read(body)?;
    let parent = &request.parent;
    let mut today = service.render(parent.clone(), make_room);
    hide_observed_secrets(&request, &mut today.errors);
    let is_frozen = service.definitions.freezes(parent);
    let mut children_digest = None;
    if is_frozen && today.errors.is_empty() {
        children_digest = Some(versioned_digest(&values(&today.children).into()));
    }
    let reconciliation = Reconciliation {
        request: &request,
        today,
        builtin: service
            .definitions
            .kind(&parent.id)
            .and_then(|kind| kind.builtin),
        is_frozen,
        spec_digest: versioned_digest(&parent.value["spec"]),
        children_digest,
    };
    Ok(reconciliation.answer())
}

impl Reconciliation<'_> {
    fn answer(&self) -> Answer {
        let mut status = match self.today.status {
            Value::Map(_) => self.today.status.clone(),
            _ => value!({}),
        };
        let state = self.state();
        let children = if let State::Expanded = state {
            status.set(SPEC_DIGEST, self.spec_digest.as_str());
            if let Some(digest) = &self.children_digest {
                status.set(CHILDREN_DIGEST, digest.as_str());
            }
            values(&self.today.children)
        } else {
            self.remember_run(&mut status, &state);
            [self.request.unchanged_children(), self.yet_to_be_made()].concat()
        };
        status::describe(&mut status, &state, self.phase(), &self.request.observed);
        Answer {
            parent: self.request.parent.id.as_parent(),
            summary: format!("{}, {}", state.summary(), count(children.len(), "object")),
            has_errors: !self.today.errors.is_empty(),
            response: self.request.response(status, children),
        }
    }

    fn state(&self) -> State<'_> {
        if self.keeps_its_children() {
            State::Frozen
        } else if self.today.errors.is_empty() {
            State::Expanded
        } else {
            State::Invalid(&self.today.errors)
        }
    }

    fn continuity(&self) -> Continuity {
        let status = &self.request.status;
        let earlier = match status[SPEC_DIGEST].as_str() {
            Some(spec) if self.is_frozen => Some(Run {
                spec,
                children: status[CHILDREN_DIGEST].as_str(),
            }),
            _ => None,
        };
        let today = Run {
            spec: &self.spec_digest,
            children: self.children_digest.as_deref(),
        };
        freeze::continuity(earlier, today)
    }

    /// The phase in which the last run ended, if it has.
    fn ended_as(&self) -> Option<&str> {
        let status = &self.request.status;
        [status["endedAs"].text(), status["phase"].text()]
            .into_iter()
            .find(|phase| ENDED.contains(phase))
    }

    /// Argo Workflows may delete a Workflow that has ended. Listing it again would run it again.
    fn is_over(&self) -> bool {
        self.continuity() != Continuity::NewRun && self.ended_as().is_some()
    }

    /// The cluster is the only place where a served parent's children are kept. With none there, none can stay.
    fn keeps_its_children(&self) -> bool {
        self.is_over()
            || (self.continuity() != Continuity::NewRun && !self.request.observed.is_empty())
    }

    fn remember_run(&self, status: &mut Value, state: &State) {
        for key in [SPEC_DIGEST, CHILDREN_DIGEST] {
            if self.request.status[key].is_set() {
                status.set(key, self.request.status[key].clone());
            }
        }
        // `phase` is `Invalid` for as long as an edit is bad, and the end must outlast that.
        if let State::Invalid(_) = state
            && let Some(ended) = self.ended_as()
        {
            status.set("endedAs", ended);
        }
    }

    /// A frozen parent's missing children can be had only while today's logic gives what it first gave.
    fn yet_to_be_made(&self) -> Vec<Value> {
        let observed = &self.request.observed;
        if self.continuity() != Continuity::Reproduced
            || !observed.iter().all(|seen| self.is_todays(seen))
        {
            return Vec::new();
        }
        let mut missing = Vec::new();
        for child in &self.today.children {
            let has_run = self.is_over() && is_run(child);
            if !has_run && !observed.iter().any(|seen| self.is_same(seen, child)) {
                missing.push(child.value.clone());
            }
        }
        missing
    }

    /// The phase that the children give their parent.
    fn phase(&self) -> Option<&str> {
        // The child of an earlier `spec` may still be there, and its end is not this run's.
        let cannot_tell = self.keeps_its_children() && self.continuity() == Continuity::Held;
        for child in &self.request.observed {
            let is_current = !self.is_frozen || cannot_tell || self.is_todays(child);
            if is_current && let Some(phase) = self.phase_of(child) {
                return Some(phase);
            }
        }
        if self.is_over() {
            self.ended_as()
        } else {
            None
        }
    }

    fn phase_of<'c>(&self, child: &'c Object) -> Option<&'c str> {
        if is_run(child) {
            return child.value.at("status.phase").as_str();
        }
        if child.id.of.kind == "Deployment" && self.builtin == Some("Container") {
            let ready = child.value.at("status.readyReplicas").as_int().unwrap_or(0);
            return Some(if ready > 0 { "Running" } else { "Pending" });
        }
        None
    }

    fn is_todays(&self, seen: &Object) -> bool {
        self.today
            .children
            .iter()
            .any(|child| self.is_same(seen, child))
    }

    /// All children of a namespaced parent are in its namespace, whether or not they say so.
    fn is_same(&self, one: &Object, other: &Object) -> bool {
        let is_namespaced = !self.request.parent.id.namespace.is_empty();
        one.id.of == other.id.of
            && one.id.name == other.id.name
            && (is_namespaced || one.id.namespace == other.id.namespace)
    }
}

fn is_run(child: &Object) -> bool {
    matches!(child.id.of.kind.as_str(), "Workflow" | "Pod")
}

fn values(objects: &[Object]) -> Vec<Value> {
    objects.iter().map(|object| object.value.clone()).collect()
}

fn versioned_digest(value: &Value) -> String {
    format!("v1:{}", digest(value))
}
