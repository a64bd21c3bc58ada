//! HorizontalPodAutoscaler.

use super::feature::Feature;
use super::field_checks::FieldChecks;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const API_VERSION: Syntax = Syntax {
    test: |text| text.matches('/').count() <= 1,
    described: "a version, with or without a group, as in `apps/v1`",
};

struct MetricType {
    name: &'static str,
    /// The field that describes a metric of this type.
    key: &'static str,
}

const METRIC_TYPES: [MetricType; 5] = [
    MetricType {
        name: "Resource",
        key: "resource",
    },
    MetricType {
        name: "ContainerResource",
        key: "containerResource",
    },
    MetricType {
        name: "Pods",
        key: "pods",
    },
    MetricType {
        name: "Object",
        key: "object",
    },
    MetricType {
        name: "External",
        key: "external",
    },
];

pub fn check_autoscaler<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    let fewest = if Feature::ScalingToZero.is_on(findings) && measures_without_pods(object) {
        0
    } else {
        1
    };
    findings.at_least(spec, &["minReplicas"], fewest);
    findings.at_least(spec, &["targetCPUUtilizationPercentage"], 1);
    let min_replicas = spec["minReplicas"].as_int().unwrap_or(1);
    findings.at_least(spec, &["maxReplicas"], min_replicas.max(1));
    check_scale_target(&spec["scaleTargetRef"], findings);
    for metric in spec["metrics"].items() {
        check_metric(metric, findings);
    }
    check_scaling_rules(&spec["behavior"]["scaleUp"], findings);
    check_scaling_rules(&spec["behavior"]["scaleDown"], findings);
}

/// Whether a metric can still be read when there are no pods. In `autoscaling/v1`, such a one is in an annotation.
fn measures_without_pods(autoscaler: &Value) -> bool {
    let annotations = &autoscaler["metadata"]["annotations"];
    let metrics = autoscaler["spec"]["metrics"].items();
    annotations["autoscaling.alpha.kubernetes.io/metrics"].is_set()
        || metrics
            .iter()
            .any(|metric| matches!(metric["type"].text(), "Object" | "External"))
}

fn check_scale_target<'v>(target: &'v Value, findings: &mut Findings<'v>) {
    check_reference(target, findings);
    if !Feature::CheckedScaleTarget.is_on(findings) {
        return;
    }
    let names_a_group = match target["apiVersion"].text().split_once('/') {
        Some((group, version)) => !group.is_empty() && !version.contains('/'),
        None => false,
    };
    if target.is_set() && target["kind"] != "ReplicationController" && !names_a_group {
        let complaint = "must name the target's group, as in `apps/v1`";
        findings.field(Code::Required, target, "apiVersion", complaint);
    }
}

fn check_scaling_rules<'v>(rules: &'v Value, findings: &mut Findings<'v>) {
    findings.within(&rules["stabilizationWindowSeconds"], 0..=3600);
    findings.one_of(&rules["selectPolicy"], &["Max", "Min", "Disabled"]);
    if Feature::ScalingTolerance.is_on(findings) {
        findings.non_negative_quantity(&rules["tolerance"]);
    }
    // The list may be left out, but not be empty.
    if rules["policies"].is_set() {
        findings.require(rules, &["policies"]);
    }
    for policy in rules["policies"].items() {
        findings.one_of(&policy["type"], &["Pods", "Percent"]);
        findings.at_least(policy, &["value"], 1);
        findings.within(&policy["periodSeconds"], 1..=1800);
    }
}

fn check_reference<'v>(reference: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax(Code::Name, &reference["kind"], syntax::PATH_SEGMENT);
    findings.check_syntax(Code::Name, &reference["name"], syntax::PATH_SEGMENT);
}

fn check_metric<'v>(metric: &'v Value, findings: &mut Findings<'v>) {
    let type_name = metric["type"].text();
    findings.one_of(&metric["type"], &METRIC_TYPES.map(|known| known.name));
    let Some(metric_type) = METRIC_TYPES.iter().find(|known| known.name == type_name) else {
        return;
    };
    let why = format!("with `type: {type_name}`");
    findings.require_because(metric, metric_type.key, &why);
    findings.at_most_one(metric, &METRIC_TYPES.map(|known| known.key));

    let source = &metric[metric_type.key];
    check_reference(&source["describedObject"], findings);
    if Feature::CheckedScaleTarget.is_on(findings) {
        findings.check_syntax(
            Code::Format,
            &source["describedObject"]["apiVersion"],
            API_VERSION,
        );
    }
    check_reference(&source["metric"], findings);
    findings.check_syntax_unless_empty(Code::Name, &source["container"], syntax::DNS_LABEL);
    check_metric_target(&source["target"], type_name, findings);
    if type_name == "ContainerResource" && !source["name"].text().contains(['/', '-']) {
        findings.one_of(&source["name"], &["cpu", "memory"]);
    }
}

fn check_metric_target<'v>(target: &'v Value, metric_type: &str, findings: &mut Findings<'v>) {
    findings.one_of(&target["type"], &["Utilization", "Value", "AverageValue"]);
    findings.positive_quantity(&target["value"]);
    findings.positive_quantity(&target["averageValue"]);
    findings.at_least(target, &["averageUtilization"], 1);
    match metric_type {
        "Resource" | "ContainerResource" => {
            findings.exactly_one(target, &["averageUtilization", "averageValue"]);
        }
        "External" => findings.exactly_one(target, &["value", "averageValue"]),
        "Object" if target["value"].is_set() => {}
        _ => findings.require(target, &["averageValue"]),
    }
}
