//! Objects that apply others: Flux's Kustomization and HelmRelease, and Argo CD's Application and ApplicationSet.
//! Unless they are previewed, beget does not see what they apply, so it takes that to hold data.

mod application_set;
pub mod helm_release;

use std::collections::HashSet;

use super::{Kind, argo_cd, flux};
use crate::object::{FLUX_SOURCES, GroupKind, Id, Object};
use crate::tree::normalize;
use crate::value::{FieldPath, Value};

pub const FLUX_SYSTEM: &str = "flux-system";

/// The fields of one of an Application's sources that decide which objects it gives.
const OF_A_SOURCE: [&str; 7] = [
    "repoURL",
    "path",
    "chart",
    "helm.releaseName",
    "kustomize.namePrefix",
    "kustomize.nameSuffix",
    "kustomize.namespace",
];

#[derive(Clone, Copy)]
enum Nested {
    Kustomization,
    HelmRelease,
    Application,
    ApplicationSet,
}

impl Nested {
    fn of(object: &Object) -> Option<Nested> {
        match (object.id.of.group.as_str(), object.id.of.kind.as_str()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Some(Nested::Kustomization),
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Some(Nested::HelmRelease),
            ("argoproj.io", "Application") => Some(Nested::Application),
            ("argoproj.io", "ApplicationSet") => Some(Nested::ApplicationSet),
            _ => None,
        }
    }
}

/// Whether deleting it deletes what it applied.
pub fn cascades(object: &Object) -> bool {
    match Nested::of(object) {
        Some(Nested::Kustomization) => flux::cascades(object),
        Some(Nested::HelmRelease) => !flux::is_suspended(object),
        Some(Nested::Application) => argo_cd::cascades(&object.value),
        Some(Nested::ApplicationSet) => application_set::cascades(object),
        None => false,
    }
}

/// The field by which it leaves what it applied when it is deleted, whether or not it is suspended.
pub fn orphaning_field(object: &Object) -> Option<&'static str> {
    match Nested::of(object)? {
        Nested::Kustomization if !flux::has_cascading_policy(object) => Some("spec.deletionPolicy"),
        Nested::Application if !cascades(object) => Some("metadata.finalizers"),
        Nested::ApplicationSet if !cascades(object) => Some("spec.syncPolicy"),
        _ => None,
    }
}

/// The field by which it does not prune.
pub fn sparing_field(object: &Object) -> Option<&'static str> {
    let spec = &object.value["spec"];
    match Kind::of(object)? {
        Kind::Flux if !flux::prunes(spec) => Some("spec.prune"),
        Kind::ArgoCd if !argo_cd::prunes(spec) => Some("spec.syncPolicy"),
        _ => None,
    }
}

/// The field by which an update makes it apply other objects, and delete those that it had. `suspend` only puts that
/// off, until a change that shows nothing of it.
pub fn redirects(old: &Object, new: &Object) -> Option<FieldPath> {
    let nested = Nested::of(new)?;
    if sparing_field(new).is_some() {
        return None;
    }
    match nested {
        Nested::Kustomization => of_kustomization(old, new).map(FieldPath::from),
        Nested::HelmRelease => helm_release::redirects(old, new).map(FieldPath::from),
        Nested::Application => of_application(&old.value["spec"], &new.value["spec"]),
        Nested::ApplicationSet => application_set::redirects(old, new),
    }
}

/// The field by which a Kustomization or an Application comes to read another repository.
pub fn other_repository(old: &Object, new: &Object) -> Option<FieldPath> {
    let before = &old.value["spec"];
    let after = &new.value["spec"];
    match Kind::of(new)? {
        Kind::Flux if has_other_source(old, new) => Some("spec.sourceRef".into()),
        Kind::Flux => None,
        Kind::ArgoCd => lost_source(before, after, &["repoURL"]),
    }
}

fn of_kustomization(old: &Object, new: &Object) -> Option<&'static str> {
    if has_other_source(old, new) {
        return Some("spec.sourceRef");
    }
    let fields = [
        "spec.path",
        "spec.targetNamespace",
        "spec.namePrefix",
        "spec.nameSuffix",
    ];
    fields.into_iter().find(|field| {
        normalize(old.value.at(field).text()) != normalize(new.value.at(field).text())
    })
}

fn has_other_source(old: &Object, new: &Object) -> bool {
    source_of(old) != source_of(new)
}

/// What a Kustomization's `sourceRef` names.
pub fn source_of(kustomization: &Object) -> Id {
    let reference = kustomization.value.at("spec.sourceRef");
    Id {
        of: GroupKind::new(FLUX_SOURCES, reference["kind"].text()),
        namespace: text_or(&reference["namespace"], &kustomization.id.namespace).into(),
        name: reference["name"].text().into(),
    }
}

/// The cluster's own source, as `flux bootstrap` and flux-operator name it.
pub fn bootstrap_source() -> Id {
    Id {
        of: GroupKind::new(FLUX_SOURCES, "GitRepository"),
        namespace: FLUX_SYSTEM.into(),
        name: FLUX_SYSTEM.into(),
    }
}

/// It may be an OCIRepository too.
pub fn is_bootstrap_source(id: &Id) -> bool {
    is_repository(id) && id.namespace == FLUX_SYSTEM && id.name == FLUX_SYSTEM
}

pub fn is_repository(id: &Id) -> bool {
    id.of.group == FLUX_SOURCES && matches!(id.of.kind.as_str(), "GitRepository" | "OCIRepository")
}

/// For the `spec` of two Applications. Another revision is taken for a later state of the same objects.
fn of_application(old: &Value, new: &Value) -> Option<FieldPath> {
    if old.at("destination.namespace").text() != new.at("destination.namespace").text() {
        return Some("spec.destination.namespace".into());
    }
    lost_source(old, new, &OF_A_SOURCE)
}

/// Names the sources if one of the earlier ones, told by some of its fields, is no longer among them.
fn lost_source(old: &Value, new: &Value, fields: &[&str]) -> Option<FieldPath> {
    if sources(old, fields).is_subset(&sources(new, fields)) {
        return None;
    }
    if new["sources"].items().is_empty() {
        Some("spec.source".into())
    } else {
        Some("spec.sources".into())
    }
}

fn sources(spec: &Value, fields: &[&str]) -> HashSet<Vec<String>> {
    // Argo CD ignores `source` beside `sources`.
    let written = match spec["sources"].items() {
        [] => std::slice::from_ref(&spec["source"]),
        several => several,
    };
    let mut found = HashSet::new();
    for source in written {
        let only_has_values =
            source["ref"].is_set() && source["path"].is_null() && source["chart"].is_null();
        if only_has_values {
            continue;
        }
        let mut identity = Vec::new();
        for field in fields {
            let text = normalize(source.at(field).text());
            identity.push(text.trim_end_matches(".git").to_owned());
        }
        found.insert(identity);
    }
    found
}

fn text_or<'a>(value: &'a Value, default: &'a str) -> &'a str {
    match value.text() {
        "" => default,
        text => text,
    }
}

#[cfg(test)]
mod tests;
