//! The rules of Helm, as Flux's helm-controller runs it.

use std::collections::BTreeSet;

use super::Actor::Helm;
use super::{Apply, Effect, Leaving, Outcome, Reason, flux};
use crate::object::{Id, Object};
use crate::value::{Str, Value};

pub const KEEP: &str = "helm.sh/resource-policy: keep";
const RESOURCE_POLICY: &str = "helm.sh/resource-policy";
const HOOK: &str = "helm.sh/hook";
const DELETE_POLICY: &str = "helm.sh/hook-delete-policy";

#[derive(Clone, Copy)]
pub struct Release<'a> {
    /// The HelmRelease.
    pub parent: &'a Object,
    /// The names of the CRDs in the chart's `crds/`.
    pub crds: &'a BTreeSet<Str>,
    /// The same before the change.
    pub earlier_crds: &'a BTreeSet<Str>,
    /// The Namespace that `install.createNamespace` has made before the change.
    pub created_namespace: Option<&'a Id>,
    /// The field for which the change uninstalls the release, and installs another.
    pub reinstalled_for: Option<&'static str>,
}

/// When Helm runs a hook.
#[derive(Clone, Copy)]
pub enum Event {
    Install,
    Upgrade,
    Delete,
}

pub fn is_hook(object: &Object) -> bool {
    !object.annotation(HOOK).is_empty()
}

/// Whether it is a hook that is gone once it has done its work.
pub fn is_passing_hook(object: &Object) -> bool {
    is_hook(object) && lists(object, DELETE_POLICY, "hook-succeeded")
}

impl Release<'_> {
    /// An upgrade goes on as the release was installed, unless it is told otherwise.
    pub fn apply(self) -> Apply {
        let is_client_side = match self.spec().at("upgrade.serverSideApply").text() {
            "enabled" => false,
            "disabled" => true,
            _ => *self.spec().at("install.serverSideApply") == Value::Bool(false),
        };
        if is_client_side {
            Apply::ClientSide
        } else {
            Apply::ServerSide
        }
    }

    pub fn update(self, old: &Object, new: &Object) -> Outcome {
        if let Some(outcome) = self.of_leaving_the_release(old, new) {
            return outcome;
        }
        if is_among(self.crds, new) {
            return self.of_chart_crd();
        }
        if is_hook(new) {
            return self.of_hook(new);
        }
        // With server-side apply, helm-controller ignores `force`. It never deletes an object for it.
        if self.is_forced() && self.apply() == Apply::ClientSide {
            return Helm.outcome(Effect::Replaces, self.setting("upgrade.force"));
        }
        Helm.outcome(Effect::Updates, Reason::Default)
    }

    pub fn at_every_upgrade(self, object: &Object) -> Option<Outcome> {
        let upgrade = Release {
            earlier_crds: self.crds,
            reinstalled_for: None,
            ..self
        };
        let outcome = upgrade.update(object, object);
        matches!(outcome.effect, Effect::Recreates | Effect::Replaces).then_some(outcome)
    }

    /// Hooks for tests, rollbacks and the uninstall are no part of what runs.
    pub fn ignoring(self, object: &Object) -> Option<Outcome> {
        let runs = self.runs(object, Event::Install) || self.runs(object, Event::Upgrade);
        (is_hook(object) && !runs).then(|| Helm.outcome(Effect::Skips, Reason::NotItsTurn))
    }

    pub fn keeps(self, object: &Object, leaving: Leaving) -> Option<Reason> {
        if is_among(self.earlier_crds, object) {
            return Some(Reason::Stated("its place in the chart's `crds/`".into()));
        }
        if self.created_namespace == Some(&object.id) {
            return Some(self.setting("install.createNamespace"));
        }
        if is_hook(object) {
            return Some(Reason::Marked(HOOK.into()));
        }
        let policy = &object.value.at("metadata.annotations")[RESOURCE_POLICY];
        let is_kept = match leaving {
            Leaving::With(parent) if flux::is_suspended(parent) => {
                return Some(self.setting("suspend"));
            }
            // An uninstall passes over an object with any policy.
            Leaving::With(_) => policy.is_set(),
            Leaving::Pruned | Leaving::PrunedPerhapsBy(_) => *policy == "keep",
        };
        is_kept.then(|| Reason::Marked(format!("{RESOURCE_POLICY}: {}", policy.text())))
    }

    pub fn runs(self, hook: &Object, event: Event) -> bool {
        let name = match event {
            Event::Install => "install",
            Event::Upgrade => "upgrade",
            Event::Delete => "delete",
        };
        let is_listed =
            lists(hook, HOOK, &format!("pre-{name}")) || lists(hook, HOOK, &format!("post-{name}"));
        is_listed && !self.spec()[event.action()]["disableHooks"].is_true()
    }

    /// Whether it adopts an object that is in the cluster already.
    pub fn takes_ownership(self, event: Event) -> bool {
        !self.spec()[event.action()]["disableTakeOwnership"].is_true()
    }

    /// Hooks and the CRDs of `crds/` are no part of the release.
    pub fn is_outside(self, object: &Object) -> bool {
        is_hook(object) || is_among(self.crds, object)
    }

    pub fn is_forced(self) -> bool {
        self.spec().at("upgrade.force").is_true()
    }

    /// Whether it makes an object again that has been deleted, without an upgrade.
    pub fn corrects_drift(self, object: &Object) -> bool {
        const OPT_OUT: &str = "helm.toolkit.fluxcd.io/driftDetection";
        let metadata = &object.value["metadata"];
        let opts_out = metadata["annotations"][OPT_OUT] == "disabled"
            || metadata["labels"][OPT_OUT] == "disabled";
        *self.spec().at("driftDetection.mode") == "enabled" && !opts_out && !is_hook(object)
    }

    /// Whether an uninstall leaves what its objects own, such as a StatefulSet's claims.
    pub fn orphans_dependents(self) -> bool {
        *self.spec().at("uninstall.deletionPropagation") == "orphan"
    }

    /// For an object that Helm deletes though the chart still gives it.
    fn of_leaving_the_release(self, old: &Object, new: &Object) -> Option<Outcome> {
        if let Some(field) = self.reinstalled_for {
            if self.keeps(old, Leaving::With(self.parent)).is_some() {
                return None;
            }
            let reason = format!("the new `{field}`, for which it uninstalls the release");
            return Some(Helm.outcome(Effect::Recreates, Reason::Stated(reason)));
        }
        if self.keeps(old, Leaving::Pruned).is_some() {
            return None;
        }
        let reason = if is_among(self.crds, new) {
            "its move from the templates to `crds/`"
        } else if is_hook(new) {
            "its becoming a hook"
        } else {
            return None;
        };
        Some(Helm.outcome(Effect::Prunes, Reason::Stated(reason.into())))
    }

    fn of_chart_crd(self) -> Outcome {
        let action = self.event().action();
        if self.spec()[action]["crds"] == "CreateReplace" {
            return Helm.outcome(Effect::Updates, Reason::Default);
        }
        let reason = format!("its place in `crds/`, without `{action}.crds: CreateReplace`");
        Helm.outcome(Effect::Skips, Reason::Stated(reason))
    }

    fn of_hook(self, hook: &Object) -> Outcome {
        if !self.runs(hook, self.event()) {
            return Helm.outcome(Effect::Skips, Reason::NotItsTurn);
        }
        // The default policy is `before-hook-creation`. No policy deletes a CRD.
        let is_deleted = hook.annotation(DELETE_POLICY).is_empty()
            || lists(hook, DELETE_POLICY, "before-hook-creation")
            || is_passing_hook(hook);
        if is_deleted && !hook.id.of.is_crd() {
            let mark = format!("{HOOK}: {}", hook.annotation(HOOK));
            return Helm.outcome(Effect::Recreates, Reason::Marked(mark));
        }
        Helm.outcome(Effect::Updates, Reason::Default)
    }

    fn event(self) -> Event {
        match self.reinstalled_for {
            Some(_) => Event::Install,
            None => Event::Upgrade,
        }
    }

    fn setting(self, field: &str) -> Reason {
        Reason::Stated(format!("`{field}` in {}", self.parent.id.as_parent()))
    }

    fn spec(&self) -> &Value {
        &self.parent.value["spec"]
    }
}

impl Event {
    /// Its key in a HelmRelease's `spec`.
    pub fn action(self) -> &'static str {
        match self {
            Event::Install => "install",
            Event::Upgrade => "upgrade",
            Event::Delete => "uninstall",
        }
    }
}

fn is_among(crds: &BTreeSet<Str>, object: &Object) -> bool {
    object.id.of.is_crd() && crds.contains(&object.id.name)
}

fn lists(object: &Object, annotation: &str, word: &str) -> bool {
    let mut words = object.annotation(annotation).split(',');
    words.any(|written| written.trim().eq_ignore_ascii_case(word))
}
