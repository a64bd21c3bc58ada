//! What an applier adds to each object on its way to the cluster, and what Kustomize takes out.

use crate::applier::{Actor, Handler};
use crate::drift::names::{
    ARGO_CD_INSTANCE, HELM_RELEASE_NAME, INSTANCE, KUSTOMIZATION_NAME, KUSTOMIZATION_NAMESPACE,
    MANAGED_BY, RELEASE_NAME, RELEASE_NAMESPACE, TRACKING_ID,
};
use crate::object::Object;
use crate::value::Value;

/// An applier writes these over whatever Git says.
const LABELS: [&str; 6] = [
    "applyset.kubernetes.io/part-of",
    ARGO_CD_INSTANCE,
    RELEASE_NAME,
    RELEASE_NAMESPACE,
    KUSTOMIZATION_NAME,
    KUSTOMIZATION_NAMESPACE,
];
const ANNOTATIONS: [&str; 8] = [
    "alpha.config.kubernetes.io/transformations",
    "argocd.argoproj.io/installation-id",
    TRACKING_ID,
    "config.kubernetes.io/index",
    "config.kubernetes.io/origin",
    "config.kubernetes.io/path",
    HELM_RELEASE_NAME,
    "meta.helm.sh/release-namespace",
];

/// Takes the marks off both objects. `whole` is the cluster's object as it came.
pub fn set_aside(wanted: &mut Object, live: &mut Object, whole: &Object, handler: Handler) {
    let mut labels = LABELS.to_vec();
    let mut annotations = ANNOTATIONS.to_vec();
    if is_managed_by_label_a_mark(wanted, whole, handler) {
        labels.push(MANAGED_BY);
    }
    if handler.may_be(Actor::ArgoCd) && is_tracked_by_label(whole) {
        labels.push(INSTANCE);
    }
    if handler.owns_children() {
        labels.push("controller-uid");
        annotations.push("metacontroller.k8s.io/decorator-controller");
        remove_parent(wanted);
        remove_parent(live);
    }
    if let Handler::Applier(applier) = handler
        && let Some(template) = &applier.template
    {
        let common = &template.spec()["commonMetadata"];
        add_common(wanted, "labels", common, &mut labels);
        add_common(wanted, "annotations", common, &mut annotations);
    }
    for object in [wanted, live] {
        remove_keys(object, "labels", &labels);
        remove_keys(object, "annotations", &annotations);
    }
}

fn is_managed_by_label_a_mark(wanted: &Object, live: &Object, handler: Handler) -> bool {
    let value = live.label(MANAGED_BY);
    let is_in_git = wanted.value.at("metadata.labels")[MANAGED_BY].is_set();
    if handler.may_be(Actor::Helm) {
        return value == "Helm";
    }
    let is_from_helm = value == "Helm" && !live.annotation(HELM_RELEASE_NAME).is_empty();
    !is_in_git && (is_from_helm || value.starts_with("kustomize-"))
}

/// Before 3.0, Argo CD put the Application's name in a label that charts use too. It can still be told to.
fn is_tracked_by_label(live: &Object) -> bool {
    let entries = live.managed_fields();
    let is_from_argo_cd = entries.iter().any(|entry| {
        let labels = entry.at("fieldsV1.f:metadata.f:labels");
        let name = entry["manager"].text();
        name.starts_with("argocd-")
            && name.ends_with("controller")
            && labels.get(&format!("f:{INSTANCE}")).is_some()
    });
    let instance = live.label(INSTANCE);
    let tracking_id = live.annotation(TRACKING_ID);
    is_from_argo_cd && (tracking_id.is_empty() || tracking_id.starts_with(&format!("{instance}:")))
}

fn remove_parent(child: &mut Object) {
    if let Some(Value::List(owners)) = child.value.entry("metadata").get_mut("ownerReferences") {
        owners.retain(|owner| !owner["controller"].is_true());
    }
}

/// A value with one of the template's placeholders is not filled in here, so its key becomes one of the `marks`.
fn add_common<'a>(wanted: &mut Object, part: &str, common: &'a Value, marks: &mut Vec<&'a str>) {
    for (key, value) in common[part].entries() {
        if value.text().contains('‹') {
            marks.push(key);
        } else {
            let entries = wanted.value.entry("metadata").entry(part);
            entries.set(key, value.clone());
        }
    }
}

fn remove_keys(object: &mut Object, part: &str, keys: &[&str]) {
    if let Some(Value::Map(entries)) = object.value.entry("metadata").get_mut(part) {
        entries.retain(|key, _| {
            !keys.contains(&key) && !key.starts_with("internal.config.kubernetes.io/")
        });
    }
}
