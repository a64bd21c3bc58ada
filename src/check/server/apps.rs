//! Deployment, ReplicaSet, StatefulSet and DaemonSet.

use super::core::storage;
use super::feature::Feature;
use super::field::{or_default, percentage};
use super::field_checks::FieldChecks;
use super::normalize::normalized;
use super::update::Update;
use super::{meta, pod};
use crate::check::release;
use crate::problem::{Code, Findings, Problem};
use crate::value::Value;
use crate::{selector, syntax};

const ORPHAN_HINT: &str = "give it a new name; or, to keep its pods, run `kubectl delete --cascade=orphan` just before this is applied";

/// What all four kinds have.
pub fn check_workload<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    check_all_but_template(object, findings);
    pod::check_template(&object["spec"], &[], findings);
}

fn check_all_but_template<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    findings.at_least(spec, &["replicas", "minReadySeconds"], 0);

    let selector = &spec["selector"];
    if selector.is_set()
        && selector["matchLabels"].entries().is_empty()
        && selector["matchExpressions"].items().is_empty()
    {
        findings.invalid(Code::Selector, selector, "must select something");
    }
    check_template_selector(spec, findings);

    let pod_spec = &spec["template"]["spec"];
    findings.one_of(&pod_spec["restartPolicy"], &["", "Always"]);
    let why = "for pods that are meant to keep running";
    findings.forbid(pod_spec, &["activeDeadlineSeconds"], why);
}

pub fn check_template_selector<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    findings.check_label_selector(&spec["selector"]);
    let labels = spec.at("template.metadata.labels");
    if spec["template"].is_set() && !selector::matches(&spec["selector"], labels) {
        let message = "`selector` does not match the template's labels";
        let problem = Problem::new(Code::Selector, message)
            .key("selector")
            .hint("every label in the selector must be in `template.metadata.labels` too");
        findings.add(spec, problem);
    }
}

pub fn check_deployment<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_workload(object, findings);
    findings.at_least(spec, &["revisionHistoryLimit"], 0);

    check_strategy_type(&spec["strategy"], findings);
    let rolling = &spec["strategy"]["rollingUpdate"];
    findings.count_or_percentage_to_100(&rolling["maxUnavailable"]);
    findings.count_or_percentage(&rolling["maxSurge"]);
    if is_zero(&rolling["maxUnavailable"]) && is_zero(&rolling["maxSurge"]) {
        let complaint = "cannot be 0 when `maxSurge` is";
        findings.field(Code::Conflict, rolling, "maxUnavailable", complaint);
    }

    let deadline = spec["progressDeadlineSeconds"].as_int().unwrap_or(600);
    let min_ready = spec["minReadySeconds"].as_int().unwrap_or(0);
    if deadline <= min_ready {
        let complaint = "must be more than `minReadySeconds`; it is 600 unless set";
        findings.field(Code::Range, spec, "progressDeadlineSeconds", complaint);
    }
}

pub fn check_daemon_set<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_workload(object, findings);
    findings.at_least(spec, &["revisionHistoryLimit"], 0);

    let strategy = &spec["updateStrategy"];
    if strategy["type"] == "OnDelete" {
        return;
    }
    let rolling = &strategy["rollingUpdate"];
    findings.count_or_percentage_to_100(&rolling["maxUnavailable"]);
    findings.count_or_percentage_to_100(&rolling["maxSurge"]);
    let allows_unavailable = !is_zero(&rolling["maxUnavailable"]);
    let allows_surge = rolling["maxSurge"].is_set() && !is_zero(&rolling["maxSurge"]);
    if allows_unavailable == allows_surge {
        let complaint = "must have exactly one of `maxSurge` and `maxUnavailable` above 0; \
            `maxUnavailable` is 1 unless set";
        findings.invalid(Code::Conflict, rolling, complaint);
    }
}

pub fn check_stateful_set<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    check_all_but_template(object, findings);
    check_stateful_templates(spec, findings);
    check_strategy_type(&spec["updateStrategy"], findings);
    findings.at_least(&spec["updateStrategy"]["rollingUpdate"], &["partition"], 0);
    findings.at_least(&spec["ordinals"], &["start"], 0);
    findings.check_syntax_unless_empty(Code::Name, &spec["serviceName"], syntax::DNS_LABEL);
    let retention = &spec["persistentVolumeClaimRetentionPolicy"];
    for key in ["whenDeleted", "whenScaled"] {
        findings.one_of(&retention[key], &["", "Retain", "Delete"]);
    }
    if Feature::UnavailableStatefulPods.is_on(findings) {
        let unavailable = spec.at("updateStrategy.rollingUpdate.maxUnavailable");
        findings.count_or_percentage_to_100(unavailable);
        if is_zero(unavailable) {
            findings.invalid(Code::Range, unavailable, "must be more than 0");
        }
    }
}

fn check_stateful_templates<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let claim_templates = spec["volumeClaimTemplates"].items();
    if Feature::CheckedStatefulTemplates.is_on(findings) {
        pod::check_template(spec, claim_templates, findings);
        check_claim_templates(spec, findings);
        return;
    }
    let template = &spec["template"];
    findings.require(spec, &["template"]);
    meta::check_labels_and_annotations(&template["metadata"], findings);
    let mut of_pods = findings.fork();
    of_pods.require(template, &["spec"]);
    pod::check_spec(template, claim_templates, &mut of_pods);
    check_claim_templates(spec, &mut of_pods);
    for finding in of_pods.errors() {
        let mut problem = finding.problem.clone();
        release::defer_to_pods(&mut problem);
        findings.add(finding.at, problem);
    }
}

fn check_claim_templates<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    for template in spec["volumeClaimTemplates"].items() {
        let metadata = &template["metadata"];
        findings.require(template, &["metadata"]);
        findings.require(metadata, &["name"]);
        findings.check_syntax_unless_empty(Code::Name, &metadata["name"], syntax::DNS_LABEL);
        storage::check_claim(template, findings);
    }
}

fn check_strategy_type<'v>(strategy: &'v Value, findings: &mut Findings<'v>) {
    if !is_rolling(strategy) {
        let why = format!("with `type: {}`", strategy["type"].text());
        findings.forbid(strategy, &["rollingUpdate"], &why);
    }
}

fn is_rolling(strategy: &Value) -> bool {
    or_default(&strategy["type"], "RollingUpdate") == "RollingUpdate"
}

fn is_zero(value: &Value) -> bool {
    value.as_int() == Some(0) || percentage(value) == Some(0)
}

pub fn check_workload_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    update.forbid_changes(&["spec.selector"], ORPHAN_HINT, findings);
    check_leftover_empty_dirs(update, findings);
}

pub fn check_deployment_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    check_workload_update(update, findings);
    if update.old.at("spec.strategy.rollingUpdate").is_null() {
        check_leftover_rolling_update(update, "strategy", findings);
    }
}

pub fn check_stateful_set_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    check_workload_update(update, findings);
    let immutable = ["spec.serviceName", "spec.podManagementPolicy"];
    update.forbid_changes(&immutable, ORPHAN_HINT, findings);
    update.forbid_change_by(
        "spec.volumeClaimTemplates",
        normalized_claim_templates,
        ORPHAN_HINT,
        findings,
    );
    // For a StatefulSet, the server fills in `rollingUpdate` only along with the type.
    let strategy = update.old.at("spec.updateStrategy");
    if strategy["type"].text().is_empty() && strategy["rollingUpdate"].is_null() {
        check_leftover_rolling_update(update, "updateStrategy", findings);
    }
}

/// The server gives an `emptyDir` to a volume without a source. It stays, and conflicts with a source that comes later.
fn check_leftover_empty_dirs<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    const VOLUMES: &str = "spec.template.spec.volumes";
    let old_volumes = update.old.at(VOLUMES).items();
    for (index, volume) in update.new.at(VOLUMES).items().iter().enumerate() {
        let has_other_source = volume.entries().len() > 1 && volume["emptyDir"].is_null();
        let had_only_a_name = old_volumes
            .iter()
            .any(|old| old["name"] == volume["name"] && old.entries().len() == 1);
        if has_other_source && had_only_a_name {
            let message = "the `emptyDir` that the server filled in stays";
            let hint = "give the volume a new name";
            update.refuse(format!("{VOLUMES}[{index}]"), message, hint, findings);
        }
    }
}

/// For an old object in which the server filled in `rollingUpdate`, under the strategy's field `key`. Server-side
/// apply removes only what a manifest once set, so it stays.
fn check_leftover_rolling_update<'v>(
    update: Update<'_, 'v>,
    key: &str,
    findings: &mut Findings<'v>,
) {
    if is_rolling(&update.old["spec"][key]) && !is_rolling(&update.new["spec"][key]) {
        let message =
            "the `rollingUpdate` that the server filled in stays, and conflicts with this type";
        let hint = format!(
            "first apply a change that spells out `{key}.rollingUpdate`, and then this one"
        );
        update.refuse(format!("spec.{key}.type"), message, &hint, findings);
    }
}

/// Without each template's `apiVersion`, `kind` and `status`.
fn normalized_claim_templates(stateful_set: &Value) -> Value {
    let mut templates = Vec::new();
    for template in stateful_set.at("spec.volumeClaimTemplates").items() {
        templates.push(Value::from_iter([
            ("metadata", template["metadata"].clone()),
            ("spec", template["spec"].clone()),
        ]));
    }
    normalized(&Value::List(templates))
}
