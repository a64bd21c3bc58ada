//! One sync: which children a parent is to have now. Metacontroller deletes every child that a response leaves out, so
//! a failure lists them all.

use std::collections::HashSet;

use super::lists;
use super::protection::{Kept, Protected, Why};
use super::runs::{self, Record};
use super::service::{Service, Today};
use super::status::{Report, State};
use super::updates;
use crate::digest::digest;
use crate::freeze::{self, Continuity, Run};
use crate::logic::MakeRoom;
use crate::metacontroller::{Flavor, SyncRequest, SyncResponse};
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::secrets;
use crate::text::count;
use crate::value::Value;

pub struct Answer {
    /// An error says why any response would do harm.
    pub response: Result<String, String>,
    /// These two are for the log.
    pub parent: String,
    pub summary: String,
    /// Whether today's logic failed, even if the parent is frozen and so need not care.
    pub has_errors: bool,
}

struct Reconciliation<'a> {
    service: &'a Service,
    request: &'a SyncRequest,
    today: &'a Today,
    protected: Protected<'a>,
    /// The built-in kind that the parent is, if any.
    builtin: Option<&'static str>,
    is_frozen: bool,
    spec_digest: String,
    /// Set if the parent is frozen, and its logic did not fail.
    children_digest: Option<String>,
}

/// The children of a response that does no harm.
#[derive(Default)]
struct Guarded<'a> {
    children: Vec<Object>,
    kept: Vec<Kept<'a>>,
    warnings: Vec<String>,
}

/// Logic that fails has made no Secret today, but may repeat what it put in the cluster's.
fn hide_observed_secrets(request: &SyncRequest, problems: &mut [Problem]) {
    if problems.is_empty() {
        return;
    }
    let mut values = secrets::Values::default();
    for child in &request.observed {
        values.add_object(child);
    }
    secrets::redact(problems, &values);
}

/// An error means that the request is not Metacontroller's.
pub fn answer(service: &Service, body: &[u8], make_room: MakeRoom) -> Result<Answer, String> {
    let request = SyncRequest::read(body)?;
    let parent = &request.parent;
    let definitions = &service.definitions;
    let mut today = service.render(parent.clone(), make_room);
    hide_observed_secrets(&request, &mut today.errors);
    hide_observed_secrets(&request, &mut today.warnings);
    let is_frozen = definitions.freezes(parent);
    let mut children_digest = None;
    if is_frozen && today.errors.is_empty() {
        let values = today.children.iter().map(|child| child.value.clone());
        children_digest = Some(versioned_digest(&Value::List(values.collect())));
    }
    lists::split_bindings(&mut today.children);
    let reconciliation = Reconciliation {
        service,
        request: &request,
        today: &today,
        protected: Protected::among(&request, &today.children, &service.catalog),
        builtin: definitions.kind(&parent.id).and_then(|kind| kind.builtin),
        is_frozen,
        spec_digest: versioned_digest(&parent.value["spec"]),
        children_digest,
    };
    Ok(reconciliation.answer())
}

impl<'a> Reconciliation<'a> {
    fn answer(&self) -> Answer {
        let mut record = self.earlier_record();
        let state = self.state(&record);
        if let State::Expanded = state
            && !(self.is_this_specs(&record) && self.runs_once() && record.has_ended())
        {
            record = self.new_record();
        }
        self.service.unwritten.remember(self.request, &record);

        let guarded = self.guard(self.children(&state, &record));
        let mut summary = state.summary();
        if let Ok(Guarded { children, kept, .. }) = &guarded {
            summary += &format!(", {}", count(children.len(), "object"));
            if !kept.is_empty() {
                summary += &format!(", {} kept", kept.len());
            }
        }
        Answer {
            parent: self.request.parent.id.as_parent(),
            summary,
            has_errors: !self.today.errors.is_empty(),
            response: guarded.map(|guarded| self.respond(&state, &record, guarded)),
        }
    }

    fn runs_once(&self) -> bool {
        self.is_frozen || self.builtin == Some("Job")
    }

    fn is_this_specs(&self, record: &Record) -> bool {
        record.spec_digest.as_ref() == Some(&self.spec_digest)
    }

    /// The record of the last `spec` that was expanded, with what has become of its runs since.
    fn earlier_record(&self) -> Record {
        let request = self.request;
        let has_errors = !self.today.errors.is_empty();
        let mut unwritten = self.service.unwritten.recall(request).into_iter();
        let mut record = unwritten
            .find(|record| has_errors || self.is_this_specs(record))
            .unwrap_or_else(|| Record::read(&request.status));
        if record.spec_digest.is_none() && !has_errors && self.has_run_unrecorded(&record) {
            record.spec_digest = Some(self.spec_digest.clone());
        }
        if self.runs_once() && record.spec_digest.is_some() && !record.knows_its_runs() {
            if self.continuity(&record) == Continuity::Reproduced {
                record.follow(&self.today.children, request);
            } else {
                record.follow(&request.observed, request);
            }
        }
        record.observe(request);
        record
    }

    /// Whether this `spec` has a run that another hook began, or other logic whose status was never stored.
    fn has_run_unrecorded(&self, record: &Record) -> bool {
        if !self.is_frozen || !self.request.has_synced_this_spec {
            return false;
        }
        let todays = self.ids(&self.today.children);
        let is_other_run =
            |seen: &Object| runs::is_run(seen) && !todays.contains(&self.request.id_of(seen));
        record.has_ended() || self.request.observed.iter().any(is_other_run)
    }

    fn new_record(&self) -> Record {
        let mut record = Record::new(&self.spec_digest, self.children_digest.as_deref());
        if self.runs_once() {
            record.follow(&self.today.children, self.request);
            record.observe(self.request);
        }
        record
    }

    fn continuity(&self, record: &Record) -> Continuity {
        let today = Run {
            spec: &self.spec_digest,
            children: self.children_digest.as_deref(),
        };
        freeze::continuity(record.digests().filter(|_| self.is_frozen), today)
    }

    fn state(&self, record: &Record) -> State<'a> {
        // The cluster is the only place where a served parent's children are kept. With none there, none can stay.
        let has_past = record.has_ended() || !self.request.observed.is_empty();
        if self.request.is_finalizing || self.request.is_being_deleted {
            State::Leaving
        } else if has_past && self.continuity(record) != Continuity::NewRun {
            State::Frozen
        } else if self.today.errors.is_empty() {
            State::Expanded
        } else {
            State::Invalid(&self.today.errors)
        }
    }

    fn children(&self, state: &State, record: &Record) -> Vec<Object> {
        let request = self.request;
        let mut children = match state {
            State::Expanded => self.today.children.clone(),
            State::Frozen if self.continuity(record) == Continuity::Reproduced => self.completed(),
            State::Frozen | State::Invalid(_) | State::Leaving => self.unchanged(&request.observed),
        };
        let observed = self.ids(&request.observed);
        children.retain(|child| {
            observed.contains(&request.id_of(child)) || !record.would_repeat(child, request)
        });
        children
    }

    /// A frozen parent's missing children can be had only while today's logic gives what it first gave.
    fn completed(&self) -> Vec<Object> {
        let request = self.request;
        let todays = self.ids(&self.today.children);
        let is_todays = |seen: &Object| todays.contains(&request.id_of(seen));
        // What is left of an earlier `spec` is on its way out, or is kept for being protected.
        let mut own = Vec::from_iter(&request.observed);
        own.retain(|seen| {
            is_todays(seen) || !(seen.is_being_deleted() || self.protected.has(seen))
        });
        let mut children = self.unchanged(own.iter().copied());
        if own.into_iter().all(is_todays) {
            let listed = self.ids(&children);
            for child in &self.today.children {
                if !listed.contains(&request.id_of(child)) {
                    children.push(child.clone());
                }
            }
        }
        children
    }

    fn unchanged<'o>(&self, observed: impl IntoIterator<Item = &'o Object>) -> Vec<Object> {
        let applied = observed.into_iter().map(|seen| self.request.applied(seen));
        let mut children = applied.map(|applied| applied.object).collect();
        // An earlier release may have applied them whole.
        lists::split_bindings(&mut children);
        children
    }

    fn guard(&self, mut children: Vec<Object>) -> Result<Guarded<'a>, String> {
        let request = self.request;
        let mut kept = Vec::new();
        if request.is_being_deleted {
            if request.is_finalizing {
                kept = self.protected.release_in(&mut children);
            }
            // Metacontroller touches such a parent's children only for as long as its finalizer stays.
            if kept.is_empty() {
                return Ok(Guarded {
                    children,
                    ..Guarded::default()
                });
            }
        }
        kept.extend(self.protected.keep_in(&mut children)?);
        let mut warnings = lists::check(request, &children, &self.service.catalog)?;
        warnings.extend(updates::refused(self.service, request, &children));
        if let Some(child) = children.iter().find(|child| request.overlooks(child)) {
            warnings.push(format!(
                "the controller does not list {} {}, so {} is never updated or deleted; \
                 apply `beget schema {} --as controller` again",
                child.api_version(),
                child.id.of.kind,
                child.id,
                request.parent.id.of
            ));
        }
        Ok(Guarded {
            children,
            kept,
            warnings,
        })
    }

    fn respond(&self, state: &State, record: &Record, guarded: Guarded) -> String {
        let request = self.request;
        let report = Report {
            request,
            builtin: self.builtin,
            runs_once: self.runs_once(),
            state,
            record,
            kept: &guarded.kept,
            warnings: &guarded.warnings,
            spec_warnings: &self.today.warnings,
        };
        let status = match request.flavor {
            Flavor::Composite => report.status(&self.today.status),
            Flavor::Decorator => report.annotation(),
        };
        let is_kept = |why| guarded.kept.iter().any(|kept| kept.why == why);
        let is_releasing = is_kept(Why::Releasing);
        let is_owner = is_releasing || is_kept(Why::Owned);
        request.respond(SyncResponse {
            children: guarded.children,
            status,
            hook_status: self.today.status.clone(),
            hook_metadata: self.today.metadata.clone(),
            is_finalized: !is_owner,
            // A child that loses its owner may bring no sync about.
            resync_seconds: is_owner.then_some(if is_releasing { 1 } else { 10 }),
        })
    }

    fn ids(&self, children: &[Object]) -> HashSet<Id> {
        let ids = children.iter().map(|child| self.request.id_of(child));
        ids.collect()
    }
}

fn versioned_digest(value: &Value) -> String {
    format!("v1:{}", digest(value))
}
