//! Which risks a change carries, each with a sentence that says what will happen.

use std::borrow::Cow;

use super::change::{Consequence, OwnedManifest, ParentState};
use super::outcomes;
use super::pruning::protection;
use crate::applier::{Effect, Leaving, Outcome};
use crate::diff;
use crate::expand::Platform;
use crate::object::{GroupKind, Object};
use crate::problem::Problem;
use crate::risk::Risk;
use crate::schema::Shape;
use crate::value::Step;

pub fn hazard(risk: Risk, effect: impl Into<Cow<'static, str>>) -> Consequence {
    Consequence {
        risk,
        effect: effect.into(),
    }
}

/// One object before and after a change.
pub struct Update<'a> {
    pub old_side: &'a OwnedManifest,
    pub old: &'a Object,
    pub side: &'a OwnedManifest,
    pub new: &'a Object,
    pub shape: Option<Shape<'a>>,
    /// Whether they differ in meaning.
    pub differs: bool,
    /// Why the server refuses the plain update.
    pub refusals: Vec<Problem>,
    /// One for each applier that may be in use.
    pub outcomes: Vec<Outcome>,
}

impl Update<'_> {
    /// Whether an applier that may be in use asks the server to update the object.
    pub fn is_sent(&self) -> bool {
        self.outcomes
            .iter()
            .any(|outcome| outcome.effect.sends_update())
    }

    pub fn is_skipped(&self) -> bool {
        self.outcomes
            .iter()
            .all(|outcome| outcome.effect == Effect::Skips)
    }
}

pub fn of_addition(
    platform: &Platform,
    side: &OwnedManifest,
    object: &Object,
    refusals: &[Problem],
) -> Box<[Consequence]> {
    let mut hazards: Vec<Consequence> = refusals.iter().map(rejected).collect();
    if reruns(side) {
        hazards.push(hazard(
            Risk::Rerun,
            "is added under a frozen parent, and so runs anew.",
        ));
    }
    hazards.extend(outcomes::of_addition(platform, object));
    hazards.extend(governs(&side.id.of).map(|effects| hazard(Risk::Access, effects[0])));
    hazards.sort_by_key(|hazard| hazard.risk);
    hazards.into()
}

pub fn of_removal(
    platform: &Platform,
    side: &OwnedManifest,
    object: &Object,
) -> Box<[Consequence]> {
    let of = &side.id.of;
    let loss = loses(platform, object).map(|what| {
        let fate = protection(&platform.applier, object, Leaving::Pruned);
        hazard(Risk::DataLoss, format!("is removed, {what}. {fate}"))
    });
    let rerun = reruns(side).then(|| {
        hazard(
            Risk::Rerun,
            "is removed from a frozen parent, even if it is still running.",
        )
    });
    let restart = (of.is("Pod") && side.owner.state != ParentState::Gone)
        .then(|| hazard(Risk::Restart, "is deleted, and what runs in it stops."));
    [
        loss,
        rerun,
        restart,
        governs(of).map(|effects| hazard(Risk::Access, effects[2])),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn of_change(platform: &Platform, update: &Update) -> Vec<Consequence> {
    let Update {
        old_side,
        old,
        side,
        new,
        shape,
        differs,
        ..
    } = *update;
    let mut hazards = outcomes::of_update(platform, update);
    if update.is_sent() {
        hazards.extend(restarts(old, new, shape).map(|effect| hazard(Risk::Restart, effect)));
    }
    if differs && !update.is_skipped() && (reruns(side) || reruns(old_side)) {
        hazards.push(hazard(
            Risk::Rerun,
            "changes under a frozen parent, even if it is still running.",
        ));
    }
    hazards.extend(of_access(old, new, differs));
    hazards
}

fn of_access(old: &Object, new: &Object, differs: bool) -> Option<Consequence> {
    // A label is no one's right, unless it aggregates a ClusterRole.
    let without_metadata = |object: &Object| {
        object
            .value
            .entries()
            .iter()
            .filter(|(key, _)| key != "metadata")
            .cloned()
            .collect::<Vec<_>>()
    };
    let aggregates = new.id.of.kind == "ClusterRole"
        && old.value.at("metadata.labels") != new.value.at("metadata.labels");
    let policy = governs(&new.id.of)
        .filter(|_| differs && (aggregates || without_metadata(old) != without_metadata(new)))
        .map(|effects| effects[1]);
    let cloud_roles = [
        "eks.amazonaws.com/role-arn",
        "iam.gke.io/gcp-service-account",
        "azure.workload.identity/client-id",
    ];
    let identity = new.id.of.is("ServiceAccount")
        && cloud_roles
            .iter()
            .any(|key| old.annotation(key) != new.annotation(key));
    policy
        .or(identity.then_some("changes which cloud role its pods assume."))
        .map(|effect| hazard(Risk::Access, effect))
}

pub fn rejected(refusal: &Problem) -> Consequence {
    let field = if refusal.path.is_empty() {
        String::new()
    } else {
        format!(" at `{}`", refusal.path)
    };
    let hint = refusal.hint.as_ref().map_or(String::new(), |hint| {
        format!(" {}{}.", hint[..1].to_uppercase(), &hint[1..])
    });
    hazard(
        Risk::Rejected,
        format!(
            "will be refused{field}: {}.{hint}",
            refusal.message.trim_end_matches('.')
        ),
    )
}

fn reruns(side: &OwnedManifest) -> bool {
    side.owner.is_frozen
        && matches!(
            side.owner.state,
            ParentState::Edited | ParentState::Untouched
        )
}

/// What goes with an object when it is deleted.
pub fn loses(platform: &Platform, object: &Object) -> Option<&'static str> {
    let of = &object.id.of;
    Some(match (of.group.as_str(), of.kind.as_str()) {
        _ if platform.kinds.contains_key(of) => {
            "and a controller that still sees it deletes its children too"
        }
        ("", "Namespace") => "and everything in the namespace goes with it",
        ("", "PersistentVolumeClaim") => "and its pods lose the data on its volume",
        ("", "PersistentVolume") => "and the cluster loses the data on it",
        ("apps", "StatefulSet")
            if object
                .value
                .at("spec.persistentVolumeClaimRetentionPolicy.whenDeleted")
                == "Delete" =>
        {
            "and its claims go with it"
        }
        _ if of.is_crd() => "and every object of its kind goes with it",
        (_, kind) if ends_in(kind, "FileSystem") => {
            "and the file system is destroyed with its data"
        }
        (group, kind)
            if ends_in(kind, "KeycloakRealm")
                || (kind == "Realm" && group.contains("keycloak")) =>
        {
            "and the realm goes with its users and clients"
        }
        _ if platform.environment.stateful.contains(of) => "and its data goes with it",
        _ => return None,
    })
}

fn ends_in(kind: &str, word: &str) -> bool {
    kind.len() >= word.len()
        && kind.as_bytes()[kind.len() - word.len()..].eq_ignore_ascii_case(word.as_bytes())
}

fn restarts(old: &Object, new: &Object, shape: Option<Shape>) -> Option<&'static str> {
    let changes = |field: &[&str]| {
        let is_within = |steps: &[Step]| {
            steps.len() >= field.len()
                && field
                    .iter()
                    .zip(steps)
                    .all(|(key, step)| *step == Step::Key((*key).into()))
        };
        old.value["spec"] != new.value["spec"]
            && diff::compare_exactly(old, new, shape)
                .iter()
                .any(|change| is_within(&change.path.0))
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
        ("rbac.authorization.k8s.io", _) => Some([
            "adds rights in the cluster.",
            "changes rights in the cluster.",
            "takes away rights in the cluster.",
        ]),
        (group, _) if group.starts_with("iam.") => Some([
            "adds rights in the cloud.",
            "changes rights in the cloud.",
            "takes away rights in the cloud.",
        ]),
        (group, kind)
            if kind.ends_with("NetworkPolicy")
                || matches!(group, "security.istio.io" | "policy.linkerd.io")
                || kind == "AzureAdApplication" =>
        {
            Some([
                "adds rules on who may connect.",
                "changes who may connect.",
                "takes away rules on who may connect.",
            ])
        }
        _ => None,
    }
}
