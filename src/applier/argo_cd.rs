//! The rules of Argo CD's application controller. `settings` is an Application's `spec`, or null.

use super::Kind::ArgoCd;
use super::{Effect, Outcome, PlainUpdate, Reason};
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
pub struct SyncStep {
    pub phase: SyncPhase,
    pub wave: i64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum SyncPhase {
    PreSync,
    #[default]
    Sync,
    PostSync,
}

pub fn update(settings: &Value, old: &Object, new: &Object, plain: PlainUpdate) -> Outcome {
    if let Some(reason) = ignores(new) {
        // A hook is no longer among what Argo CD wants, and the object in the cluster is not known to be a hook.
        let is_left_over = hook(new).is_some()
            && ignores(old).is_none()
            && spares_from_pruning(settings, old).is_none();
        let effect = if is_left_over {
            Effect::Prunes
        } else {
            Effect::Skips
        };
        return ArgoCd.outcome(effect, reason);
    }
    if let Some(reason) = hook(new)
        && is_deleted_between_runs(new)
    {
        return ArgoCd.outcome(Effect::Recreates, reason);
    }
    // The object in the cluster counts too, so taking an option away in the same change does not help.
    let on_either = |option| object_option(new, option).or_else(|| object_option(old, option));
    // Of the two, only `Replace` counts among the Application's own options.
    let replace =
        on_either("Replace=true").or_else(|| application_option(settings, "Replace=true"));
    let force = on_either("Force=true");
    // Argo CD never deletes one of these to replace it, as all that depends on it would go too.
    let is_only_updated = new.id.of.is("Namespace") || new.id.of.is_crd();
    match (replace, force) {
        (Some(_), Some(force)) if !is_only_updated => ArgoCd.outcome(Effect::Recreates, force),
        (Some(replace), _) => ArgoCd.outcome(Effect::Replaces, replace),
        (None, Some(force))
            if plain == PlainUpdate::Refused && !applies_server_side(settings, new) =>
        {
            ArgoCd.outcome(Effect::Recreates, force)
        }
        (None, _) => ArgoCd.outcome(Effect::Updates, Reason::Default),
    }
}

/// What a sync does with an object that has not changed, if that is more than to apply it.
pub fn at_every_sync(settings: &Value, object: &Object) -> Option<Outcome> {
    if !has_argo_cd_annotation(object) && !has_setting(settings, "Replace=true") {
        return None;
    }
    let outcome = update(settings, object, object, PlainUpdate::Accepted);
    matches!(outcome.effect, Effect::Recreates | Effect::Replaces).then_some(outcome)
}

/// Whether an Application has the server try each update before a sync starts. A refusal there stops the whole
/// Application, whatever the object's sync options. Since Argo CD 3.6, server-side apply turns this on.
pub fn diffs_server_side(application: &Object) -> bool {
    if has_word(application, COMPARE_OPTIONS, "ServerSideDiff=true") {
        return true;
    }
    if has_word(application, COMPARE_OPTIONS, "ServerSideDiff=false") {
        return false;
    }
    has_setting(&application.value["spec"], "ServerSideApply=true")
}

/// Why no ordinary sync applies an object: it is to be skipped, or is a hook for a test, a failure or a deletion.
pub fn ignores(object: &Object) -> Option<Reason> {
    if phase(object).is_some() {
        return None;
    }
    annotated(object, HOOK).or_else(|| annotated(object, HELM_HOOK))
}

/// The annotation that makes an object a hook, if one does.
pub fn hook(object: &Object) -> Option<Reason> {
    if object.value["metadata"]["annotations"][HOOK].is_set() {
        return match object.annotation(HOOK).trim() {
            "Skip" => None,
            _ => annotated(object, HOOK),
        };
    }
    match object.annotation(HELM_HOOK) {
        "crd-install" => None,
        _ => annotated(object, HELM_HOOK),
    }
}

/// `None` if no ordinary sync applies the object.
pub fn step(object: &Object) -> Option<SyncStep> {
    if !has_argo_cd_annotation(object) {
        return Some(SyncStep::default());
    }
    let wave = object
        .annotation(WAVE)
        .parse()
        .or_else(|_| object.annotation(HELM_WEIGHT).parse());
    Some(SyncStep {
        phase: phase(object)?,
        wave: wave.unwrap_or(0),
    })
}

pub fn spares_from_pruning(settings: &Value, object: &Object) -> Option<Reason> {
    let asked = sync_option(settings, object, "Prune=false")
        .or_else(|| sync_option(settings, object, "Prune=confirm"))
        .or_else(|| hook(object));
    if asked.is_some() {
        return asked;
    }
    if syncs_without_pruning(settings) {
        return Some(Reason::Setting("`automated` without `prune`"));
    }
    None
}

/// Whether the object itself asks not to be pruned, or not to be deleted with its Application.
pub fn asks_to_stay(object: &Object) -> bool {
    let options = [
        "Prune=false",
        "Prune=confirm",
        "Delete=false",
        "Delete=confirm",
    ];
    let has = |option: &&str| has_word(object, OPTIONS, option);
    options.iter().any(has) || object.annotation(HELM_KEEP) == "keep"
}

/// Whether an Application prunes what has no annotation against it.
pub fn prunes(settings: &Value) -> bool {
    !syncs_without_pruning(settings)
        && !has_setting(settings, "Prune=false")
        && !has_setting(settings, "Prune=confirm")
}

/// Without `automated`, whoever syncs decides whether to prune.
fn syncs_without_pruning(settings: &Value) -> bool {
    let automated = settings.at("syncPolicy.automated");
    automated.is_set() && !automated["prune"].is_true()
}

pub fn spares_from_deletion(application: &Object, object: &Object) -> Option<Reason> {
    let reason = spares_from_cascade(&application.value["spec"], object);
    if reason.is_none() && !cascades(&application.value) {
        return Some(Reason::Setting("the lack of a finalizer"));
    }
    reason
}

/// Why an object stays when an Application with the finalizer is deleted. `Prune=false` does not count here.
pub fn spares_from_cascade(settings: &Value, object: &Object) -> Option<Reason> {
    let asked = sync_option(settings, object, "Delete=false")
        .or_else(|| sync_option(settings, object, "Delete=confirm"));
    if asked.is_some() {
        asked
    } else if object.annotation(HELM_KEEP) == "keep" {
        annotated(object, HELM_KEEP)
    } else if object.id.of.is_crd() {
        Some(Reason::Default)
    } else {
        None
    }
}

pub fn cascades(application: &Value) -> bool {
    application
        .at("metadata.finalizers")
        .items()
        .iter()
        .any(|name| name.text().starts_with(FINALIZER))
}

/// The first phase in which the object is applied. Argo CD's own hook annotation overrules Helm's.
fn phase(object: &Object) -> Option<SyncPhase> {
    if !has_argo_cd_annotation(object) {
        return Some(SyncPhase::Sync);
    }
    let has_own_hook = words(object, HOOK)
        .any(|word| matches!(word, "PreSync" | "Sync" | "PostSync" | "SyncFail" | "Skip"));
    if has_own_hook {
        words(object, HOOK).filter_map(phase_of_hook).min()
    } else if hook(object).is_some() {
        words(object, HELM_HOOK)
            .filter_map(phase_of_helm_hook)
            .min()
    } else {
        Some(SyncPhase::Sync)
    }
}

fn phase_of_hook(hook: &str) -> Option<SyncPhase> {
    match hook {
        "PreSync" => Some(SyncPhase::PreSync),
        "Sync" => Some(SyncPhase::Sync),
        "PostSync" => Some(SyncPhase::PostSync),
        _ => None,
    }
}

fn phase_of_helm_hook(hook: &str) -> Option<SyncPhase> {
    match hook {
        "pre-install" | "pre-upgrade" => Some(SyncPhase::PreSync),
        "post-install" | "post-upgrade" => Some(SyncPhase::PostSync),
        _ => None,
    }
}

/// Without a policy, a hook is deleted just before it is made again. One that goes only when it fails stays.
fn is_deleted_between_runs(hook: &Object) -> bool {
    has_delete_policy(hook, "BeforeHookCreation", "before-hook-creation")
        || has_delete_policy(hook, "HookSucceeded", "hook-succeeded")
        || !has_delete_policy(hook, "HookFailed", "hook-failed")
}

fn has_delete_policy(hook: &Object, own_name: &str, helm_name: &str) -> bool {
    has_word(hook, DELETE_POLICY, own_name) || has_word(hook, HELM_DELETE_POLICY, helm_name)
}

/// `Force=true` alone acts only through kubectl's client-side apply, which is Argo CD's default.
pub fn applies_server_side(settings: &Value, object: &Object) -> bool {
    if has_word(object, OPTIONS, "ServerSideApply=false") {
        return false;
    }
    sync_option(settings, object, "ServerSideApply=true").is_some()
}

/// Whether an object has any annotation that Argo CD acts on. Few do, and every object of a fleet comes through here.
fn has_argo_cd_annotation(object: &Object) -> bool {
    let annotations = object.value["metadata"]["annotations"].entries();
    annotations
        .iter()
        .any(|(key, _)| key.starts_with("argocd.argoproj.io/") || key.starts_with("helm.sh/"))
}

/// A sync option that the object or its Application may have.
fn sync_option(settings: &Value, object: &Object, option: &str) -> Option<Reason> {
    object_option(object, option).or_else(|| application_option(settings, option))
}

fn object_option(object: &Object, option: &str) -> Option<Reason> {
    if has_word(object, OPTIONS, option) {
        annotated(object, OPTIONS)
    } else {
        None
    }
}

fn application_option(settings: &Value, option: &str) -> Option<Reason> {
    has_setting(settings, option).then_some(Reason::Setting("`syncOptions`"))
}

fn has_setting(settings: &Value, option: &str) -> bool {
    settings
        .at("syncPolicy.syncOptions")
        .items()
        .iter()
        .any(|written| written == option)
}

fn has_word(object: &Object, key: &str, word: &str) -> bool {
    words(object, key).any(|written| written == word)
}

/// The parts of an annotation that is a list with commas.
fn words<'a>(object: &'a Object, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    object.annotation(key).split(',').map(str::trim)
}

/// An annotation as a reason, if the object has it.
fn annotated(object: &Object, key: &str) -> Option<Reason> {
    let value = object.value["metadata"]["annotations"][key].as_str()?;
    let mark = format!("{key}: {value}");
    if key.starts_with("helm.sh/") {
        Some(Reason::ForHelm(mark))
    } else {
        Some(Reason::Marked(mark))
    }
}
