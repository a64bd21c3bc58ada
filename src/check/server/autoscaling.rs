//! HorizontalPodAutoscaler.

use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

/// Each type of metric, and its field.
const METRICS: [(&str, &str); 5] = [
    ("Resource", "resource"),
    ("ContainerResource", "containerResource"),
    ("Pods", "pods"),
    ("Object", "object"),
    ("External", "external"),
];

pub fn autoscaler<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    f.require(object, &["spec"]);
    f.at_least(spec, &["minReplicas", "targetCPUUtilizationPercentage"], 1);
    f.at_least(
        spec,
        &["maxReplicas"],
        spec["minReplicas"].as_int().unwrap_or(1).max(1),
    );
    let target = &spec["scaleTargetRef"];
    reference(target, f);
    if target.is_set()
        && target["kind"] != "ReplicationController"
        && !target["apiVersion"]
            .text()
            .split_once('/')
            .is_some_and(|(group, version)| !group.is_empty() && !version.contains('/'))
    {
        f.field(
            Code::Required,
            target,
            "apiVersion",
            "must name the target's group, as in `apps/v1`",
        );
    }
    spec["metrics"]
        .items()
        .iter()
        .for_each(|each| metric(each, f));
    for rules in [&spec["behavior"]["scaleUp"], &spec["behavior"]["scaleDown"]] {
        f.within(&rules["stabilizationWindowSeconds"], 0..=3600);
        f.choice(&rules["selectPolicy"], &["Max", "Min", "Disabled"]);
        if rules["policies"].is_set() {
            f.require(rules, &["policies"]);
        }
        for policy in rules["policies"].items() {
            f.choice(&policy["type"], &["Pods", "Percent"]);
            f.at_least(policy, &["value"], 1);
            f.within(&policy["periodSeconds"], 1..=1800);
        }
    }
}

fn reference<'v>(reference: &'v Value, f: &mut Findings<'v>) {
    ["kind", "name"]
        .iter()
        .for_each(|key| f.must(Code::Name, &reference[key], syntax::PATH_SEGMENT));
}

fn metric<'v>(metric: &'v Value, f: &mut Findings<'v>) {
    f.choice(&metric["type"], &METRICS.map(|(kind, _)| kind));
    let Some((kind, key)) = METRICS.iter().find(|(kind, _)| metric["type"] == *kind) else {
        return;
    };
    f.require_because(metric, key, &format!("with `type: {kind}`"));
    f.at_most_one(metric, &METRICS.map(|(_, key)| key));
    let (source, target) = (&metric[key], &metric[key]["target"]);
    reference(&source["describedObject"], f);
    reference(&source["metric"], f);
    f.may(Code::Name, &source["container"], syntax::DNS_LABEL);
    f.choice(&target["type"], &["Utilization", "Value", "AverageValue"]);
    ["value", "averageValue"]
        .iter()
        .for_each(|key| f.positive(&target[key]));
    f.at_least(target, &["averageUtilization"], 1);
    match *kind {
        "Resource" | "ContainerResource" => {
            f.exactly_one(target, &["averageUtilization", "averageValue"])
        }
        "External" => f.exactly_one(target, &["value", "averageValue"]),
        "Object" if target["value"].is_set() => {}
        _ => f.require(target, &["averageValue"]),
    }
    if *kind == "ContainerResource" && !source["name"].text().contains(['/', '-']) {
        f.choice(&source["name"], &["cpu", "memory"]);
    }
}
