//! What it means that a cluster lacks an object of Git.

use super::names::ARGO_CD_HOOK;
use super::present::Syncing;
use crate::applier::{Actor, Handler, Kind, helm, ttl};
use crate::compare::Finding;
use crate::object::Object;

pub enum Absence {
    /// It is as it should be, for this reason.
    Expected(String),
    Drift {
        finding: Finding,
        outlook: String,
    },
}

pub fn judge(object: &Object, handler: Handler, syncing: &Syncing, is_served: bool) -> Absence {
    if let Some(reason) = excuse(object, handler, syncing.actor) {
        return Absence::Expected(reason);
    }
    if !is_served {
        let outlook = "the cluster does not serve its kind in that version: install the CRD".into();
        return Absence::Drift {
            finding: Finding::Missing,
            outlook,
        };
    }
    let finding = match syncing.suspended {
        Some(_) => Finding::Suspended,
        None => Finding::Missing,
    };
    let when = syncing.when(handler, object);
    let outlook = if when.is_empty() {
        format!(
            "{} creates it at the next sync, unless that fails",
            syncing.who()
        )
    } else {
        format!("{} creates it{when}", syncing.who())
    };
    Absence::Drift { finding, outlook }
}

/// Why nothing creates an object, if nothing does.
pub fn never_applied(object: &Object, handler: Handler, actor: Option<Actor>) -> Option<String> {
    let outcomes = handler.ignoring(object);
    let outcome = match actor {
        Some(actor) => outcomes.iter().find(|outcome| outcome.by == actor)?,
        None if handler.creates(object) => return None,
        None => outcomes.first()?,
    };
    Some(format!("never applied, because of {}", outcome.reason))
}

/// A hook is there only for a while, and is as the last run left it.
pub fn is_hook(object: &Object, handler: Handler, actor: Option<Actor>) -> bool {
    match handler {
        Handler::Helm(_) => helm::is_hook(object),
        _ if actor == Some(Actor::ArgoCd) => {
            helm::is_hook(object) || !object.annotation(ARGO_CD_HOOK).is_empty()
        }
        Handler::Applier(applier) if actor.is_none() && applier.may_be(Kind::ArgoCd) => {
            !object.annotation(ARGO_CD_HOOK).is_empty()
        }
        _ => false,
    }
}

fn excuse(object: &Object, handler: Handler, actor: Option<Actor>) -> Option<String> {
    if let Some(reason) = never_applied(object, handler, actor) {
        return Some(reason);
    }
    if is_hook(object, handler, actor) {
        return Some("not in the cluster, as a hook need not be between its runs".into());
    }
    let field = ttl::field_of(object)?;
    Some(format!(
        "not in the cluster, as `{field}` deletes a run that has ended"
    ))
}
