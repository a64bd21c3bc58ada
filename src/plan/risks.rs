//! Which risks a change carries, each with a sentence that says what will happen.

use std::borrow::Cow;

use super::change::{Hazard, Life, Side};
use super::pruning::protection;
use crate::applier::ttl::{self, Loop};
use crate::applier::{Effect, Leaving, Outcome, Reason};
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

/// One object before and after a change.
pub struct Update<'a> {
    pub old_side: &'a Side,
    pub old: &'a Object,
    pub side: &'a Side,
    pub new: &'a Object,
    pub shape: Option<Shape<'a>>,
    /// Whether they differ in meaning.
    pub differs: bool,
    /// Why the server refuses the plain update.
    pub refusals: Vec<Problem>,
    /// One for each applier that may be in use.
    pub outcomes: Vec<Outcome>,
}

pub fn of_addition(platform: &Platform, side: &Side, object: &Object, refusals: &[Problem]) -> Box<[Hazard]> {
    let mut hazards: Vec<Hazard> = refusals.iter().map(rejected).collect();
    if reruns(side) {
        hazards.push(hazard(Risk::Rerun, "is added under a frozen parent, and so runs anew."));
    }
    hazards.extend(endless_runs(platform, object));
    hazards.extend(governs(&side.id.of).map(|effects| hazard(Risk::Access, effects[0])));
    hazards.into()
}

pub fn of_removal(platform: &Platform, side: &Side, object: &Object) -> Box<[Hazard]> {
    let of = &side.id.of;
    let loss = loses(platform, object).map(|what| {
        let fate = protection(&platform.applier, object, Leaving::Pruned);
        hazard(Risk::DataLoss, format!("is removed, {what}. {fate}"))
    });
    let rerun =
        reruns(side).then(|| hazard(Risk::Rerun, "is removed from a frozen parent, even if it is still running."));
    let restart = (of.is("Pod") && side.owner.life != Life::Gone)
        .then(|| hazard(Risk::Restart, "is deleted, and what runs in it stops."));
    [loss, rerun, restart, governs(of).map(|effects| hazard(Risk::Access, effects[2]))].into_iter().flatten().collect()
}

pub fn of_change(platform: &Platform, update: &Update) -> Vec<Hazard> {
    let Update { old_side, old, side, new, shape, differs, .. } = *update;
    let mut hazards = Vec::new();
    let has = |effect| update.outcomes.iter().any(|outcome| outcome.effect == effect);
    if has(Effect::Updates) || has(Effect::Replaces) {
        hazards.extend(update.refusals.iter().map(|refusal| refused_update(update, refusal)));
        hazards.extend(restarts(old, new, shape).map(|effect| hazard(Risk::Restart, effect)));
    }
    for outcome in &update.outcomes {
        match outcome.effect {
            Effect::Recreates => {
                hazards.extend(of_recreation(platform, update, outcome));
                if platform.applier.stops_before(outcome, new) == Some(true) {
                    hazards.extend(update.refusals.iter().map(|refusal| refused_in_the_diff(refusal, outcome)));
                }
            }
            Effect::Replaces if differs && update.refusals.is_empty() => hazards.extend(of_replacement(new, outcome)),
            _ => {}
        }
    }
    let is_skipped = update.outcomes.iter().all(|outcome| outcome.effect == Effect::Skips);
    if differs && !is_skipped && (reruns(side) || reruns(old_side)) {
        hazards.push(hazard(Risk::Rerun, "changes under a frozen parent, even if it is still running."));
    }
    if differs && !is_skipped && Loop::of(&platform.applier, old).is_none() {
        hazards.extend(endless_runs(platform, new));
    }
    hazards.extend(of_access(old, new, differs));
    hazards
}

/// A refusal, and what the other applier would do instead.
fn refused_update(update: &Update, refusal: &Problem) -> Hazard {
    let mut hazard = rejected(refusal);
    let is_other = |outcome: &&Outcome| matches!(outcome.effect, Effect::Recreates | Effect::Skips);
    if let Some(Outcome { by, reason, .. }) = update.outcomes.iter().find(is_other) {
        let aside = format!(" That does not hold for {by}, because of {reason}: if you use {by}, set `applier.kind`.");
        hazard.effect.to_mut().push_str(&aside);
    }
    hazard
}

fn refused_in_the_diff(refusal: &Problem, Outcome { by, reason, .. }: &Outcome) -> Hazard {
    let mut hazard = rejected(refusal);
    let aside = format!(" Since version 3.6, {by} stops at that in its server-side diff, in spite of {reason}.");
    hazard.effect.to_mut().push_str(&aside);
    hazard
}

fn of_recreation(platform: &Platform, update: &Update, Outcome { by, reason, .. }: &Outcome) -> Option<Hazard> {
    let is_refused = !update.refusals.is_empty();
    // A chart has its hooks under Flux too, where they mean nothing.
    let is_in_doubt = platform.applier.kind.is_none() && matches!(reason, Reason::ForHelm(_)) && !is_refused;
    if is_in_doubt || !(update.differs || is_refused) {
        return None;
    }
    let of = &update.new.id.of;
    let (risk, consequence) = if let Some(loss) = loses(platform, update.old) {
        (Risk::DataLoss, loss)
    } else if ttl::is_run(update.new) {
        (Risk::Rerun, "and so it runs again")
    } else if of.is("Pod") || (of.group == "apps" && update.new.value.at("spec.template").is_set()) {
        (Risk::Restart, "and so its pods all stop at once")
    } else {
        return None;
    };
    Some(hazard(risk, format!("is deleted and made anew by {by}, because of {reason}, {consequence}.")))
}

/// The cluster fills in immutable fields of these kinds, and a replacement would take them away.
fn of_replacement(object: &Object, Outcome { by, reason, .. }: &Outcome) -> Option<Hazard> {
    let (of, spec) = (&object.id.of, &object.value["spec"]);
    let filled_in = if of.is("Job.batch") && !spec["manualSelector"].is_true() {
        "spec.selector"
    } else if of.is("PersistentVolumeClaim") && spec["volumeName"].is_null() {
        "spec.volumeName"
    } else if of.is("Pod") && spec["nodeName"].is_null() {
        "spec.nodeName"
    } else {
        return None;
    };
    let effect = format!(
        "will be refused: {by} replaces it, because of {reason}, and that would take away the `{filled_in}` that the \
         cluster has set."
    );
    Some(hazard(Risk::Rejected, effect))
}

/// A TTL is a risk only if it is one under every applier that may be in use.
fn endless_runs(platform: &Platform, object: &Object) -> Option<Hazard> {
    let repeated = Loop::of(&platform.applier, object).filter(|found| found.by == platform.applier.kinds())?;
    let effect =
        format!("has a TTL, so {} makes it anew and it runs again each time it has ended.", repeated.appliers());
    Some(hazard(Risk::Rerun, effect))
}

fn of_access(old: &Object, new: &Object, differs: bool) -> Option<Hazard> {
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
    policy
        .or(identity.then_some("changes which cloud role its pods assume."))
        .map(|effect| hazard(Risk::Access, effect))
}

pub fn rejected(refusal: &Problem) -> Hazard {
    let field = if refusal.path.is_empty() { String::new() } else { format!(" at `{}`", refusal.path) };
    let hint =
        refusal.hint.as_ref().map_or(String::new(), |hint| format!(" {}{}.", hint[..1].to_uppercase(), &hint[1..]));
    hazard(Risk::Rejected, format!("will be refused{field}: {}.{hint}", refusal.message.trim_end_matches('.')))
}

fn reruns(side: &Side) -> bool {
    side.owner.is_frozen && matches!(side.owner.life, Life::Edited | Life::Untouched)
}

/// What goes with an object when it is deleted.
pub fn loses(platform: &Platform, object: &Object) -> Option<&'static str> {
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
        (_, kind) if ends_in(kind, "FileSystem") => "and the file system is destroyed with its data",
        (group, kind) if ends_in(kind, "KeycloakRealm") || (kind == "Realm" && group.contains("keycloak")) => {
            "and the realm goes with its users and clients"
        }
        _ if platform.environment.stateful.contains(of) => "and its data goes with it",
        _ => return None,
    })
}

fn ends_in(kind: &str, word: &str) -> bool {
    kind.len() >= word.len() && kind.as_bytes()[kind.len() - word.len()..].eq_ignore_ascii_case(word.as_bytes())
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
