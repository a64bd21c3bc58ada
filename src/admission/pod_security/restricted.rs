//! The checks that the level `restricted` adds to `baseline`.

use super::inspection::{Holder, Inspection};
use crate::admission::pod::holds_unknown;
use crate::value::Value;

const VOLUME_TYPES: &[&str] = &[
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

pub(super) fn check(inspection: &mut Inspection) {
    check_volume_types(inspection);
    if !inspection.is_spared_by_windows() {
        for container in inspection.containers() {
            check_escalation(inspection, container);
            check_dropped_capabilities(inspection, container);
            check_seccomp_is_set(inspection, container);
        }
    }
    if !inspection.is_spared_by_user_namespace() {
        check_not_root(inspection, inspection.pod());
        for container in inspection.containers() {
            check_not_root(inspection, container);
            check_non_root_is_set(inspection, container);
        }
    }
}

fn check_volume_types(inspection: &mut Inspection) {
    let pod = inspection.pod();
    for volume in pod.value["volumes"].items() {
        for (key, source) in volume.entries() {
            // `baseline` reports a hostPath.
            let is_passed = key == "name" || key == "hostPath" || source.is_null();
            if !is_passed && !VOLUME_TYPES.contains(&key.as_str()) {
                let what = format!("volume `{}` is of type {key}", volume["name"].text());
                inspection.fail(pod, source, &what, "use a claim or an `emptyDir`");
            }
        }
    }
}

fn check_escalation<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let field = container.setting("allowPrivilegeEscalation");
    if inspection.version >= 8 && (field.is_null() || field.is_true()) {
        let what = "allowPrivilegeEscalation is not false";
        let fix = "set `securityContext.allowPrivilegeEscalation: false`";
        inspection.fail(container, field, what, fix);
    }
}

fn check_dropped_capabilities<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let field = container.setting("capabilities.drop");
    let drops_all = field.items().iter().any(|dropped| dropped == "ALL");
    if inspection.version >= 22 && !drops_all && !holds_unknown(field) {
        let fix = "set `securityContext.capabilities.drop: [ALL]`";
        inspection.fail(container, field, "capabilities.drop lacks ALL", fix);
    }
}

fn check_seccomp_is_set<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let field = container.setting("seccompProfile");
    let of_pod = inspection.pod().setting("seccompProfile");
    if inspection.version >= 19 && field.is_null() && of_pod.is_null() {
        let fix = "set `securityContext.seccompProfile.type: RuntimeDefault`";
        inspection.fail(container, field, "seccompProfile is not set", fix);
    }
}

const SET_NON_ROOT: &str = "set `securityContext.runAsNonRoot: true`";

fn check_not_root<'a>(inspection: &mut Inspection<'a>, holder: Holder<'a>) {
    let non_root = holder.setting("runAsNonRoot");
    if *non_root == Value::Bool(false) {
        inspection.fail(holder, non_root, "runAsNonRoot is false", SET_NON_ROOT);
    }
    let user = holder.setting("runAsUser");
    if inspection.version >= 23 && user.as_int() == Some(0) {
        inspection.fail(holder, user, "runAsUser is 0", "run as another user");
    }
}

fn check_non_root_is_set<'a>(inspection: &mut Inspection<'a>, container: Holder<'a>) {
    let field = container.setting("runAsNonRoot");
    if field.is_null() && inspection.pod().setting("runAsNonRoot").is_null() {
        inspection.fail(container, field, "runAsNonRoot is not set", SET_NON_ROOT);
    }
}
