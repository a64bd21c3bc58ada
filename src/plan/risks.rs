//! Which risks a change carries, each with a sentence that says what will happen.

use std::borrow::Cow;

use super::change::{Hazard, Life, Side};
use crate::diff;
use crate::expand::Platform;
use crate::object::{GroupKind, Object};
use crate::problem::Problem;
use crate::risk::Risk;
use crate::schema::Shape;
use crate::value::Step;

fn hazard(risk: Risk, effect: impl Into<Cow<'static, str>>) -> Hazard {
    Hazard { risk, effect: effect.into() }
}

pub fn of_addition(side: &Side, refusals: &[Problem]) -> Box<[Hazard]> {
    let rerun = reruns(side).then(|| hazard(Risk::Rerun, "is added under a frozen parent, and so runs anew."));
    refusals
        .iter()
        .map(rejected)
        .chain(rerun)
        .chain(governs(&side.id.of).map(|effects| hazard(Risk::Access, effects[0])))
        .collect()
}

pub fn of_removal(platform: &Platform, side: &Side, object: &Object) -> Box<[Hazard]> {
    let of = &side.id.of;
    let loss = loses(platform, object)
        .map(|what| hazard(Risk::DataLoss, format!("is removed, {what}. {}", protection(object))));
    let rerun =
        reruns(side).then(|| hazard(Risk::Rerun, "is removed from a frozen parent, even if it is still running."));
    let restart = (of.is("Pod") && side.owner.life != Life::Gone)
        .then(|| hazard(Risk::Restart, "is deleted, and what runs in it stops."));
    [loss, rerun, restart, governs(of).map(|effects| hazard(Risk::Access, effects[2]))].into_iter().flatten().collect()
}

pub fn of_change(
    (old_side, old): (&Side, &Object),
    (side, new): (&Side, &Object),
    shape: Option<Shape>,
    differs: bool,
    refusals: &[Problem],
) -> Box<[Hazard]> {
    let rerun = (differs && (reruns(side) || reruns(old_side)))
        .then(|| hazard(Risk::Rerun, "changes under a frozen parent, even if it is still running."));
    let restart = restarts(old, new, shape).map(|effect| hazard(Risk::Restart, effect));
    // A label is no one's right, unless it aggregates a ClusterRole.
    let without_metadata = |object: &Object| {
        object.value.entries().iter().filter(|(key, _)| key != "metadata").cloned().collect::<Vec<_>>()
    };
    let aggregates =
        new.id.of.kind == "ClusterRole" && old.value.at("metadata.labels") != new.value.at("metadata.labels");
    let policy = governs(&new.id.of)
        .filter(|_| differs && (aggregates || without_metadata(old) != without_metadata(new)))
        .map(|effects| effects[1]);
    let cloud_roles =
        ["eks.amazonaws.com/role-arn", "iam.gke.io/gcp-service-account", "azure.workload.identity/client-id"];
    let identity =
        new.id.of.is("ServiceAccount") && cloud_roles.iter().any(|key| old.annotation(key) != new.annotation(key));
    let access = policy
        .or(identity.then_some("changes which cloud role its pods assume."))
        .map(|effect| hazard(Risk::Access, effect));
    refusals.iter().map(rejected).chain([rerun, restart, access].into_iter().flatten()).collect()
}

fn rejected(refusal: &Problem) -> Hazard {
    let field = if refusal.path.is_empty() { String::new() } else { format!(" at `{}`", refusal.path) };
    let hint =
        refusal.hint.as_ref().map_or(String::new(), |hint| format!(" {}{}.", hint[..1].to_uppercase(), &hint[1..]));
    hazard(Risk::Rejected, format!("will be refused{field}: {}.{hint}", refusal.message.trim_end_matches('.')))
}

fn reruns(side: &Side) -> bool {
    side.owner.is_frozen && matches!(side.owner.life, Life::Edited | Life::Untouched)
}

/// What goes with an object when it is deleted.
fn loses(platform: &Platform, object: &Object) -> Option<&'static str> {
    let of = &object.id.of;
    Some(match (of.group.as_str(), of.kind.as_str()) {
        _ if platform.kinds.contains_key(of) => "and a controller that still sees it deletes its children too",
        ("", "Namespace") => "and everything in the namespace goes with it",
        ("", "PersistentVolumeClaim") => "and its pods lose the data on its volume",
        ("", "PersistentVolume") => "and the cluster loses the data on it",
        ("apps", "StatefulSet")
            if object.value.at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted") == "Delete" =>
        {
            "and its claims go with it"
        }
        _ if of.is_crd() => "and every object of its kind goes with it",
        (_, kind) if kind.to_lowercase().ends_with("filesystem") => "and the file system is destroyed with its data",
        (group, kind)
            if kind.to_lowercase().ends_with("keycloakrealm") || (kind == "Realm" && group.contains("keycloak")) =>
        {
            "and the realm goes with its users and clients"
        }
        _ if platform.environment.stateful.contains(of) => "and its data goes with it",
        _ => return None,
    })
}

fn protection(object: &Object) -> &'static str {
    let flux = "kustomize.toolkit.fluxcd.io/prune";
    let from_flux = object.annotation(flux) == "disabled" || object.value.at("metadata.labels")[flux] == "disabled";
    let mut options = object.annotation("argocd.argoproj.io/sync-options").split(',');
    match (from_flux, options.any(|option| matches!(option.trim(), "Prune=false" | "Prune=confirm"))) {
        (true, true) => "Its annotations stop Flux and Argo CD from deleting it: it stays until deleted by hand.",
        (true, false) => "An annotation stops Flux from deleting it, but none stops Argo CD.",
        (false, true) => "An annotation stops Argo CD from deleting it, but none stops Flux.",
        (false, false) => "No annotation stops the applier from deleting it.",
    }
}

fn restarts(old: &Object, new: &Object, shape: Option<Shape>) -> Option<&'static str> {
    let changes = |field: &[&str]| {
        let is_within = |steps: &[Step]| {
            steps.len() >= field.len() && field.iter().zip(steps).all(|(key, step)| *step == Step::Key((*key).into()))
        };
        old.value["spec"] != new.value["spec"]
            && diff::compare_exactly(old, new, shape).iter().any(|change| is_within(&change.path.0))
    };
    match (new.id.of.group.as_str(), new.id.of.kind.as_str()) {
        _ if new.value.at("spec.updateStrategy.type") == "OnDelete" => None,
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet") | ("argoproj.io", "Rollout")
            if changes(&["spec", "template"]) =>
        {
            Some(if new.value.at("spec.strategy.type") == "Recreate" {
                "stops all its pods, and then starts new ones."
            } else {
                "rolls its pods."
            })
        }
        ("", "Pod") if changes(&["spec", "containers"]) || changes(&["spec", "initContainers"]) => {
            Some("restarts its containers.")
        }
        _ => None,
    }
}

/// For a kind that decides who may do what: the effects of adding, changing and removing one.
fn governs(of: &GroupKind) -> Option<[&'static str; 3]> {
    match (of.group.as_str(), of.kind.as_str()) {
        ("rbac.authorization.k8s.io", _) => {
            Some(["adds rights in the cluster.", "changes rights in the cluster.", "takes away rights in the cluster."])
        }
        (group, _) if group.starts_with("iam.") => {
            Some(["adds rights in the cloud.", "changes rights in the cloud.", "takes away rights in the cloud."])
        }
        (group, kind)
            if kind.ends_with("NetworkPolicy")
                || matches!(group, "security.istio.io" | "policy.linkerd.io")
                || kind == "AzureAdApplication" =>
        {
            Some(["adds rules on who may connect.", "changes who may connect.", "takes away rules on who may connect."])
        }
        _ => None,
    }
}
