//! The updates in a response that the API server will refuse. Metacontroller tries them for ever, and stores the
//! status all the same.

use super::service::Service;
use crate::applier::Apply;
use crate::applier::metacontroller::UpdateMethod;
use crate::check;
use crate::metacontroller::{Strategy, SyncRequest};
use crate::object::Object;

/// A sentence for each child that cannot be changed into what the response lists.
pub fn refused(service: &Service, request: &SyncRequest, children: &[Object]) -> Vec<String> {
    let observed = request.observed_by_id();
    let mut sentences = Vec::new();
    for child in children {
        let Some(live) = observed.get(&request.id_of(child)) else {
            continue;
        };
        let method = request.update_method(child, &service.catalog);
        if live.is_being_deleted() || method != UpdateMethod::InPlace {
            continue;
        }
        let applied = request.applied(live);
        let apply = match applied.strategy {
            Strategy::Dynamic => Apply::ClientSide,
            Strategy::ServerSide => Apply::ServerSide,
            // What the cluster has filled in would seem to be taken away.
            Strategy::Unknown => continue,
        };
        if applied.as_given() == child.value {
            continue;
        }
        let problems = check::update(
            &service.catalog,
            &applied.object,
            child,
            apply,
            &service.levels,
        );
        if let Some(refusal) = problems.iter().find(|problem| problem.is_error()) {
            sentences.push(format!(
                "the server will refuse to update {} at `{}`: {}",
                child.id, refusal.path, refusal.message
            ));
        }
    }
    sentences
}
