//! The rules of Argo CD's application controller. `settings` is an Application's `spec`, or null.

use super::{Effect, Kind, Outcome, Reason};
use crate::object::Object;
use crate::value::Value;

const OPTIONS: &str = "argocd.argoproj.io/sync-options";
const COMPARE_OPTIONS: &str = "argocd.argoproj.io/compare-options";
const HOOK: &str = "argocd.argoproj.io/hook";
const DELETE_POLICY: &str = "argocd.argoproj.io/hook-delete-policy";
const WAVE: &str = "argocd.argoproj.io/sync-wave";
const HELM_HOOK: &str = "helm.sh/hook";
const HELM_DELETE_POLICY: &str = "helm.sh/hook-delete-policy";
const HELM_WEIGHT: &str = "helm.sh/hook-weight";
const HELM_KEEP: &str = "helm.sh/resource-policy";
const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// When an object is applied in a sync. Argo CD starts a step only once all before it are healthy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub phase: Phase,
    pub wave: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    PreSync,
    #[default]
    Sync,
    PostSync,
}

pub fn update(settings: &Value, old: &Object, new: &Object, is_refused: bool) -> Outcome {
    let outcome = |effect, reason| Outcome {
        by: Kind::ArgoCd,
        effect,
        reason,
    };
    if let Some(reason) = ignores(new) {
        // A hook is no longer among what Argo CD wants, and the object in the cluster is not known to be a hook.
        let is_left_over = hook(new).is_some()
            && ignores(old).is_none()
            && spares_from_pruning(settings, old).is_none();
        return outcome(
            if is_left_over {
                Effect::Prunes
            } else {
                Effect::Skips
            },
            reason,
        );
    }
    if let Some(reason) = hook(new).filter(|_| is_deleted_between_runs(new)) {
        return outcome(Effect::Recreates, reason);
    }
    // The object in the cluster counts too, so taking an option away in the same change does not help.
    let asked = |option| with_option(new, option).or_else(|| with_option(old, option));
    // Of the two, only this one counts among the Application's own options.
    let replaces =
        has_setting(settings, "Replace=true").then_some(Reason::Setting("`syncOptions`"));
    // Argo CD never deletes one of these to replace it, as all that depends on it would go too.
    let is_only_updated = new.id.of.is("Namespace") || new.id.of.is_crd();
    match (asked("Replace=true").or(replaces), asked("Force=true")) {
        (Some(_), Some(reason)) if !is_only_updated => outcome(Effect::Recreates, reason),
        (Some(reason), _) => outcome(Effect::Replaces, reason),
        (None, Some(reason)) if is_refused && !applies_server_side(settings, new) => {
            outcome(Effect::Recreates, reason)
        }
        (None, _) => outcome(Effect::Updates, Reason::Default),
    }
}

/// What a sync does with an object that has not changed, if that is more than to apply it.
pub fn at_every_sync(settings: &Value, object: &Object) -> Option<Outcome> {
    if !is_addressed(object) && !has_setting(settings, "Replace=true") {
        return None;
    }
    let outcome = update(settings, object, object, false);
    matches!(outcome.effect, Effect::Recreates | Effect::Replaces).then_some(outcome)
}

/// Whether an Application has the server try each update before a sync starts. A refusal there stops the whole
/// Application, whatever the object's sync options. Since Argo CD 3.6, server-side apply turns this on.
pub fn diffs_server_side(application: &Object) -> bool {
    let has = |option| words(application, COMPARE_OPTIONS).any(|word| word == option);
    let by_default = has_setting(&application.value["spec"], "ServerSideApply=true");
    has("ServerSideDiff=true") || (by_default && !has("ServerSideDiff=false"))
}

/// Why no ordinary sync applies an object: it is to be skipped, or is a hook for a test, a failure or a deletion.
pub fn ignores(object: &Object) -> Option<Reason> {
    if phase(object).is_some() {
        return None;
    }
    annotated(object, HOOK).or_else(|| annotated(object, HELM_HOOK))
}

pub fn hook(object: &Object) -> Option<Reason> {
    if object.value["metadata"]["annotations"][HOOK].is_set() {
        return annotated(object, HOOK).filter(|_| object.annotation(HOOK).trim() != "Skip");
    }
    annotated(object, HELM_HOOK).filter(|_| object.annotation(HELM_HOOK) != "crd-install")
}

/// `None` if no ordinary sync applies the object.
pub fn step(object: &Object) -> Option<Step> {
    if !is_addressed(object) {
        return Some(Step::default());
    }
    let wave = object
        .annotation(WAVE)
        .parse()
        .or_else(|_| object.annotation(HELM_WEIGHT).parse());
    Some(Step {
        phase: phase(object)?,
        wave: wave.unwrap_or(0),
    })
}

pub fn spares_from_pruning(settings: &Value, object: &Object) -> Option<Reason> {
    let asked = |option| asked_for(settings, object, option);
    // Without `automated`, whoever syncs decides whether to prune.
    let automated = settings.at("syncPolicy.automated");
    let is_off = automated.is_set() && !automated["prune"].is_true();
    asked("Prune=false")
        .or_else(|| asked("Prune=confirm"))
        .or_else(|| hook(object))
        .or_else(|| is_off.then_some(Reason::Setting("`automated` without `prune`")))
}

/// `Prune=false` does not count here.
pub fn spares_from_deletion(application: &Object, object: &Object) -> Option<Reason> {
    let asked = |option| asked_for(&application.value["spec"], object, option);
    asked("Delete=false")
        .or_else(|| asked("Delete=confirm"))
        .or_else(|| annotated(object, HELM_KEEP).filter(|_| object.annotation(HELM_KEEP) == "keep"))
        .or_else(|| object.id.of.is_crd().then_some(Reason::Default))
        .or_else(|| (!cascades(application)).then_some(Reason::Setting("the lack of a finalizer")))
}

pub fn cascades(application: &Object) -> bool {
    application
        .value
        .at("metadata.finalizers")
        .items()
        .iter()
        .any(|name| name.text().starts_with(FINALIZER))
}

/// The first phase in which the object is applied. Argo CD's own hook annotation overrules Helm's.
fn phase(object: &Object) -> Option<Phase> {
    if !is_addressed(object) {
        return Some(Phase::Sync);
    }
    let own = words(object, HOOK).filter_map(|word| match word {
        "PreSync" => Some(Phase::PreSync),
        "Sync" => Some(Phase::Sync),
        "PostSync" => Some(Phase::PostSync),
        _ => None,
    });
    let helm = words(object, HELM_HOOK).filter_map(|word| match word {
        "pre-install" | "pre-upgrade" => Some(Phase::PreSync),
        "post-install" | "post-upgrade" => Some(Phase::PostSync),
        _ => None,
    });
    if words(object, HOOK)
        .any(|word| matches!(word, "PreSync" | "Sync" | "PostSync" | "SyncFail" | "Skip"))
    {
        own.min()
    } else if hook(object).is_some() {
        helm.min()
    } else {
        Some(Phase::Sync)
    }
}

/// Without a policy, a hook is deleted just before it is made again. One that goes only when it fails stays.
fn is_deleted_between_runs(hook: &Object) -> bool {
    let has = |own: &str, helm: &str| {
        words(hook, DELETE_POLICY).any(|word| word == own)
            || words(hook, HELM_DELETE_POLICY).any(|word| word == helm)
    };
    has("BeforeHookCreation", "before-hook-creation")
        || has("HookSucceeded", "hook-succeeded")
        || !has("HookFailed", "hook-failed")
}

/// `Force=true` alone acts only through kubectl's client-side apply, which is Argo CD's default.
fn applies_server_side(settings: &Value, object: &Object) -> bool {
    let has = |option| with_option(object, option).is_some();
    !has("ServerSideApply=false")
        && (has("ServerSideApply=true") || has_setting(settings, "ServerSideApply=true"))
}

/// Whether an object has any annotation that Argo CD acts on. Few do, and every object of a fleet comes through here.
fn is_addressed(object: &Object) -> bool {
    let annotations = object.value["metadata"]["annotations"].entries();
    annotations
        .iter()
        .any(|(key, _)| key.starts_with("argocd.argoproj.io/") || key.starts_with("helm.sh/"))
}

/// A sync option that the object or its Application may have.
fn asked_for(settings: &Value, object: &Object, option: &str) -> Option<Reason> {
    with_option(object, option)
        .or_else(|| has_setting(settings, option).then_some(Reason::Setting("`syncOptions`")))
}

fn has_setting(settings: &Value, option: &str) -> bool {
    settings
        .at("syncPolicy.syncOptions")
        .items()
        .iter()
        .any(|written| written == option)
}

fn with_option(object: &Object, option: &str) -> Option<Reason> {
    words(object, OPTIONS)
        .find(|word| *word == option)
        .and_then(|_| annotated(object, OPTIONS))
}

fn words<'a>(object: &'a Object, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    object.annotation(key).split(',').map(str::trim)
}

fn annotated(object: &Object, key: &str) -> Option<Reason> {
    let mark = format!(
        "{key}: {}",
        object.value["metadata"]["annotations"][key].as_str()?
    );
    Some(if key.starts_with("helm.sh/") {
        Reason::ForHelm(mark)
    } else {
        Reason::Marked(mark)
    })
}
