//! ReplicationController and PodTemplate.

use crate::check::server::field_checks::FieldChecks;
use crate::check::server::pod;
use crate::check::server::update::Update;
use crate::problem::{Code, Findings, Problem};
use crate::value::Value;

const LABELS: &str = "spec.template.metadata.labels";

pub fn check_pod_template<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    pod::check_template(object, &[], findings);
}

pub fn check_controller<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    findings.at_least(spec, &["replicas", "minReadySeconds"], 0);
    pod::check_template(spec, &[], findings);
    if spec["template"].is_set() {
        check_selector(spec, object.at(LABELS), findings);
    }
    let pod_spec = &spec["template"]["spec"];
    findings.one_of(&pod_spec["restartPolicy"], &["", "Always"]);
    let why = "for pods that are meant to keep running";
    findings.forbid(pod_spec, &["activeDeadlineSeconds"], why);
}

/// Without a selector, the server takes the template's labels for one.
fn check_selector<'v>(spec: &'v Value, labels: &Value, findings: &mut Findings<'v>) {
    if labels.entries().is_empty() && spec["selector"].entries().is_empty() {
        let complaint = "is required, or labels on the template";
        findings.field(Code::Required, spec, "selector", complaint);
    } else if !selects(&spec["selector"], labels) {
        let message = "`selector` does not match the template's labels";
        let problem = Problem::new(Code::Selector, message)
            .key("selector")
            .hint("every label in the selector must be in `template.metadata.labels` too");
        findings.add(spec, problem);
    }
}

pub fn check_controller_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let has_selector = |object: &Value| !object.at("spec.selector").entries().is_empty();
    if has_selector(update.old) || has_selector(update.new) {
        return;
    }
    if !selects(update.old.at(LABELS), update.new.at(LABELS)) {
        let message = "the earlier labels stay behind as the selector, which these do not match";
        update.refuse(LABELS, message, "set `spec.selector`", findings);
    }
}

fn selects(selector: &Value, labels: &Value) -> bool {
    selector.entries().iter().all(|(key, wanted)| {
        labels
            .get(key)
            .is_some_and(|label| label.text() == wanted.text())
    })
}
