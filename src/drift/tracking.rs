//! The marks by which an object in a cluster says who applied it.

use std::fmt;

use super::names::{
    ARGO_CD, ARGO_CD_INSTANCE, FLUX, HELM, INSTANCE, KUBECTL_APPLY, KUSTOMIZATION_NAME,
    KUSTOMIZATION_NAMESPACE, MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, TRACKING_ID,
};
use crate::applier::Actor;
use crate::object::{APPLICATION, FLUX_KUSTOMIZATION, GroupKind, HELM_RELEASE, Id, Object};
use crate::value::Str;

/// Argo CD's default before 3.0, and the label that its manual advises in its place.
const INSTANCE_LABELS: [&str; 2] = [ARGO_CD_INSTANCE, INSTANCE];
const ARGO_CD_MANAGERS: [&str; 2] = [ARGO_CD, "argocd-application-controller"];
/// Those that apply manifests, whether or not with server-side apply.
const OTHER_APPLIERS: [&str; 3] = [FLUX, HELM, KUBECTL_APPLY];

/// The Kustomization, HelmRelease or Application that has applied an object. Argo CD's marks need not say which
/// namespace an Application is in, so it has none here.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tracker(pub Id);

impl Tracker {
    /// The one that an applier itself stands for.
    pub fn named_by(applier: &Id) -> Tracker {
        if applier.of.is(APPLICATION) {
            return Tracker(applier.in_namespace(""));
        }
        Tracker(applier.clone())
    }

    /// A chart's objects may have the labels of a Kustomization too, by `commonMetadata` or by an earlier life.
    pub fn of(live: &Object) -> Option<Tracker> {
        let by_helm = by_labels(live, HELM_RELEASE, RELEASE_NAMESPACE, RELEASE_NAME);
        let by_flux = by_labels(
            live,
            FLUX_KUSTOMIZATION,
            KUSTOMIZATION_NAMESPACE,
            KUSTOMIZATION_NAME,
        );
        let is_kustomized = managers(live).any(|manager| manager == FLUX);
        let tracker = if is_kustomized {
            by_flux.or(by_helm)
        } else {
            by_helm.or(by_flux)
        };
        tracker.or_else(|| by_argo_cd(live))
    }

    pub fn is_release(&self) -> bool {
        self.0.of.is(HELM_RELEASE)
    }

    pub fn actor(&self) -> Actor {
        if self.0.of.is(APPLICATION) {
            Actor::ArgoCd
        } else {
            Actor::Flux
        }
    }
}

impl fmt::Display for Tracker {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0.as_parent())
    }
}

fn by_labels(live: &Object, kind: &str, namespace_key: &str, name_key: &str) -> Option<Tracker> {
    Some(Tracker(Id {
        of: GroupKind::parse(kind),
        namespace: live.label(namespace_key).into(),
        name: live
            .value
            .at("metadata.labels")
            .get(name_key)?
            .text()
            .into(),
    }))
}

fn by_argo_cd(live: &Object) -> Option<Tracker> {
    let instance = match live.annotation(TRACKING_ID).split_once(':') {
        // Controllers copy annotations, so the rest names the object that was applied.
        Some((instance, object)) => {
            let Id { of, name, .. } = &live.id;
            let is_own = object.starts_with(&format!("{}/{}:", of.group, of.kind))
                && object.ends_with(&format!("/{name}"));
            is_own.then_some(instance)?
        }
        None if managers(live).any(|manager| ARGO_CD_MANAGERS.contains(&manager)) => {
            let mut values = INSTANCE_LABELS.iter().map(|key| live.label(key));
            values.find(|value| !value.is_empty())?
        }
        None => return None,
    };
    // An Application outside Argo CD's own namespace is written `namespace_name`.
    let name = instance.rsplit('_').next()?;
    Some(Tracker(Id {
        of: GroupKind::parse(APPLICATION),
        namespace: Str::default(),
        name: name.into(),
    }))
}

/// The field managers that have applied it as a manifest. There is none for what a controller has made with another
/// object's labels, such as a StatefulSet's claims or a Service's Endpoints.
pub fn applying_managers(live: &Object) -> Vec<Str> {
    let mut found = Vec::new();
    for entry in live.managed_fields() {
        let manager = entry["manager"].text();
        if (is_applier(manager) || entry["operation"] == "Apply") && entry["subresource"].is_null()
        {
            found.push(manager.into());
        }
    }
    found
}

pub fn is_applier(manager: &str) -> bool {
    ARGO_CD_MANAGERS.contains(&manager) || OTHER_APPLIERS.contains(&manager)
}

/// Whether a built-in kind has made it.
pub fn has_own_label(live: &Object) -> bool {
    live.label(MANAGED_BY) == "beget"
}

fn managers(live: &Object) -> impl Iterator<Item = &str> {
    let entries = live.managed_fields();
    entries.iter().map(|entry| entry["manager"].text())
}
