//! Deployment, ReplicaSet, StatefulSet and DaemonSet.

use super::rules::{or_default, percentage};
use super::update::{Update, settled};
use super::{core, pod};
use crate::problem::{Code, Findings, Problem};
use crate::value::Value;
use crate::{selector, syntax};

const ORPHAN: &str = "give it a new name; or, to keep its pods, run `kubectl delete --cascade=orphan` just before this is applied";

/// What all four have.
pub fn workload<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    f.require(object, &["spec"]);
    f.at_least(spec, &["replicas", "minReadySeconds"], 0);
    pod::template(spec, &spec["volumeClaimTemplates"], f);
    let selector = &spec["selector"];
    if selector.is_set()
        && selector["matchLabels"].entries().is_empty()
        && selector["matchExpressions"].items().is_empty()
    {
        f.invalid(Code::Selector, selector, "must select something");
    }
    selects_template(spec, f);
    f.choice(spec.at("template.spec.restartPolicy"), &["", "Always"]);
    f.forbid(
        spec.at("template.spec"),
        &["activeDeadlineSeconds"],
        "for pods that are meant to keep running",
    );
}

pub fn selects_template<'v>(spec: &'v Value, f: &mut Findings<'v>) {
    f.selector(&spec["selector"]);
    if spec["template"].is_set()
        && !selector::matches(&spec["selector"], spec.at("template.metadata.labels"))
    {
        let problem = Problem::new(
            Code::Selector,
            "`selector` does not match the template's labels",
        )
        .key("selector");
        f.add(
            spec,
            problem.hint("every label in the selector must be in `template.metadata.labels` too"),
        );
    }
}

fn is_zero(value: &Value) -> bool {
    value.as_int().or(percentage(value)) == Some(0)
}

/// Gives `rollingUpdate`.
fn strategy<'v>(strategy: &'v Value, f: &mut Findings<'v>) -> &'v Value {
    if or_default(&strategy["type"], "RollingUpdate") != "RollingUpdate" {
        f.forbid(
            strategy,
            &["rollingUpdate"],
            &format!("with `type: {}`", strategy["type"].text()),
        );
    }
    &strategy["rollingUpdate"]
}

pub fn deployment<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    workload(object, f);
    f.at_least(spec, &["revisionHistoryLimit"], 0);
    let rolling = strategy(&spec["strategy"], f);
    f.count_or_percentage(&rolling["maxUnavailable"], true);
    f.count_or_percentage(&rolling["maxSurge"], false);
    if is_zero(&rolling["maxUnavailable"]) && is_zero(&rolling["maxSurge"]) {
        f.field(
            Code::Conflict,
            rolling,
            "maxUnavailable",
            "cannot be 0 when `maxSurge` is",
        );
    }
    if spec["progressDeadlineSeconds"].as_int().unwrap_or(600)
        <= spec["minReadySeconds"].as_int().unwrap_or(0)
    {
        f.field(
            Code::Range,
            spec,
            "progressDeadlineSeconds",
            "must be more than `minReadySeconds`; it is 600 unless set",
        );
    }
}

pub fn daemon_set<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, strategy) = (&object["spec"], &object["spec"]["updateStrategy"]);
    workload(object, f);
    f.at_least(spec, &["revisionHistoryLimit"], 0);
    if strategy["type"] != "OnDelete" {
        let rolling = &strategy["rollingUpdate"];
        ["maxUnavailable", "maxSurge"]
            .iter()
            .for_each(|key| f.count_or_percentage(&rolling[key], true));
        if is_zero(&rolling["maxUnavailable"])
            == (rolling["maxSurge"].is_null() || is_zero(&rolling["maxSurge"]))
        {
            f.invalid(
                Code::Conflict,
                rolling,
                "must have exactly one of `maxSurge` and `maxUnavailable` above 0; `maxUnavailable` is 1 unless set",
            );
        }
    }
}

pub fn stateful_set<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    workload(object, f);
    let rolling = strategy(&spec["updateStrategy"], f);
    f.at_least(rolling, &["partition"], 0);
    f.at_least(&spec["ordinals"], &["start"], 0);
    f.may(Code::Name, &spec["serviceName"], syntax::DNS_LABEL);
    ["whenDeleted", "whenScaled"].iter().for_each(|key| {
        f.choice(
            &spec["persistentVolumeClaimRetentionPolicy"][key],
            &["", "Retain", "Delete"],
        )
    });
    for template in spec["volumeClaimTemplates"].items() {
        f.require(template, &["metadata"]);
        f.require(&template["metadata"], &["name"]);
        f.may(Code::Name, &template["metadata"]["name"], syntax::DNS_LABEL);
        core::storage::claim(template, f);
    }
}

pub fn update_workload<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update.keeps(&["spec.selector"], ORPHAN, f);
    // A volume without a source was given an `emptyDir`, which stays.
    let (old, new) = (
        update.old.at("spec.template.spec.volumes").items(),
        update.new.at("spec.template.spec.volumes").items(),
    );
    for (index, volume) in new
        .iter()
        .enumerate()
        .filter(|(_, volume)| volume.entries().len() > 1 && volume["emptyDir"].is_null())
    {
        if old
            .iter()
            .any(|earlier| earlier["name"] == volume["name"] && earlier.entries().len() == 1)
        {
            update.refuse(
                format!("spec.template.spec.volumes[{index}]"),
                "the `emptyDir` that the server filled in stays",
                "give the volume a new name",
                f,
            );
        }
    }
}

/// Server-side apply removes only what a manifest once set, so a `rollingUpdate` that the server filled in stays.
fn leftover_default<'v>(
    update: Update<'_, 'v>,
    key: &str,
    was_filled_in: bool,
    f: &mut Findings<'v>,
) {
    let (old, new) = (&update.old["spec"][key], &update.new["spec"][key]);
    if was_filled_in
        && or_default(&old["type"], "RollingUpdate") == "RollingUpdate"
        && or_default(&new["type"], "RollingUpdate") != "RollingUpdate"
    {
        let hint = format!(
            "first apply a change that spells out `{key}.rollingUpdate`, and then this one"
        );
        update.refuse(
            format!("spec.{key}.type"),
            "the `rollingUpdate` that the server filled in stays, and conflicts with this type",
            &hint,
            f,
        );
    }
}

pub fn update_deployment<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update_workload(update, f);
    leftover_default(
        update,
        "strategy",
        update.old.at("spec.strategy.rollingUpdate").is_null(),
        f,
    );
}

pub fn update_stateful_set<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update_workload(update, f);
    update.keeps(&["spec.serviceName", "spec.podManagementPolicy"], ORPHAN, f);
    let templates = |object: &Value| {
        let essence = |template: &Value| {
            ["metadata", "spec"]
                .into_iter()
                .map(|key| (key, template[key].clone()))
                .collect()
        };
        settled(
            "",
            &object
                .at("spec.volumeClaimTemplates")
                .items()
                .iter()
                .map(essence)
                .collect::<Vec<Value>>()
                .into(),
        )
    };
    update.keeps_as(
        "spec.volumeClaimTemplates",
        &templates(update.old),
        &templates(update.new),
        ORPHAN,
        f,
    );
    let strategy = update.old.at("spec.updateStrategy");
    leftover_default(
        update,
        "updateStrategy",
        strategy["type"].text().is_empty() && strategy["rollingUpdate"].is_null(),
        f,
    );
}
