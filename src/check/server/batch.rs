//! Job and CronJob.

use super::rules::is_given;
use super::update::{Update, settled};
use super::{apps, cron, pod};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::Syntax;
use crate::value::{Value, value};

const NEW_RUN: &str = "give the Job a new name, which runs it again";

pub fn job<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, name) = (&object["spec"], &object["metadata"]["name"]);
    f.require(object, &["spec"]);
    job_spec(spec, f);
    if spec["manualSelector"].is_true() {
        f.require_because(spec, "selector", "with `manualSelector`");
        apps::selects_template(spec, f);
        return;
    }
    // The server adds labels with the Job's name and UID, and selects by them.
    f.must(
        Code::Name,
        name,
        Syntax {
            test: |name| name.len() <= 63,
            described: "at most 63 characters, as it becomes a label",
        },
    );
    if !spec["selector"]["matchLabels"].entries().is_empty() {
        f.field(
            Code::Selector,
            spec,
            "selector",
            "is made by the server, unless `manualSelector` is true",
        );
    }
    let labels = spec.at("template.metadata.labels");
    for (key, value) in labels.entries() {
        let short = key.strip_prefix("batch.kubernetes.io/").unwrap_or(key);
        if short == "controller-uid" || (short == "job-name" && value != name) {
            f.field(Code::Label, labels, key, "is set by the server");
        }
    }
    if let Some(completions @ 1..) = spec["completions"]
        .as_int()
        .filter(|_| spec["completionMode"] == "Indexed")
        && !crate::syntax::is_dns_label(&format!("{}-{}", name.text(), completions - 1))
    {
        f.invalid(
            Code::Name,
            name,
            "must make a host name of at most 63 characters and no dot, with each pod's index",
        );
    }
}

fn job_spec<'v>(spec: &'v Value, f: &mut Findings<'v>) {
    pod::template(spec, &Value::Null, f);
    let counts = [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ];
    f.at_least(spec, &counts, 0);
    let (pod, policy) = (spec.at("template.spec"), &spec["podFailurePolicy"]);
    f.require_because(pod, "restartPolicy", "for a Job: `Never` or `OnFailure`");
    f.choice(
        &pod["restartPolicy"],
        if policy.is_set() {
            &["", "Never"]
        } else {
            &["", "Never", "OnFailure"]
        },
    );
    f.choice(&spec["completionMode"], &["NonIndexed", "Indexed"]);
    f.choice(
        &spec["podReplacementPolicy"],
        if policy.is_set() {
            &["Failed"]
        } else {
            &["Failed", "TerminatingOrFailed"]
        },
    );
    f.must(
        Code::Name,
        &spec["managedBy"],
        Syntax {
            test: |name| {
                name.len() <= 63
                    && name.split_once('/').is_some_and(|(domain, path)| {
                        crate::syntax::is_dns_subdomain(domain) && !path.is_empty()
                    })
            },
            described: "a domain and a path, in at most 63 characters",
        },
    );
    if spec["completionMode"] != "Indexed" {
        f.forbid(
            spec,
            &["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"],
            "without `completionMode: Indexed`",
        );
    } else if spec["parallelism"].is_set() {
        f.require_because(spec, "completions", "with `completionMode: Indexed`");
        f.within(&spec["parallelism"], 0..=100_000);
    }
    if spec["backoffLimitPerIndex"].is_null() {
        f.forbid(
            spec,
            &["maxFailedIndexes"],
            "without `backoffLimitPerIndex`",
        );
    }
    f.within(
        &spec["maxFailedIndexes"],
        0..=spec["completions"].as_int().unwrap_or(i64::MAX),
    );
    f.at_most_items(&policy["rules"], 20);
    policy["rules"]
        .items()
        .iter()
        .for_each(|rule| failure_rule(rule, spec, f));
    f.require(&spec["successPolicy"], &["rules"]);
    for rule in spec["successPolicy"]["rules"].items() {
        if rule["succeededIndexes"].is_null() {
            f.require_because(rule, "succeededCount", "without `succeededIndexes`");
        }
        let indexes: Option<Vec<i64>> = rule["succeededIndexes"]
            .text()
            .split([',', '-'])
            .map(|index| index.parse().ok())
            .collect();
        if is_given(&rule["succeededIndexes"])
            && !indexes.is_some_and(|all| {
                all.is_sorted() && all.last().copied() < spec["completions"].as_int().or(Some(1))
            })
        {
            f.invalid(
                Code::Range,
                &rule["succeededIndexes"],
                "must be rising indexes below `completions`, such as 0,2-4",
            );
        }
        f.within(
            &rule["succeededCount"],
            0..=spec["completions"].as_int().unwrap_or(i64::MAX),
        );
    }
}

fn failure_rule<'v>(rule: &'v Value, spec: &Value, f: &mut Findings<'v>) {
    f.exactly_one(rule, &["onExitCodes", "onPodConditions"]);
    if rule["action"] == "FailIndex" && spec["backoffLimitPerIndex"].is_null() {
        f.invalid(
            Code::Conflict,
            &rule["action"],
            "needs `backoffLimitPerIndex`",
        );
    }
    let (exit, codes) = (&rule["onExitCodes"], rule["onExitCodes"]["values"].items());
    let names =
        || pod::containers(spec.at("template.spec")).map(|container| container["name"].text());
    if let Some(name) = exit["containerName"]
        .as_str()
        .filter(|name| !names().any(|known| known == *name))
    {
        f.add(
            &exit["containerName"],
            Problem::new(Code::Dangling, format!("the pod has no container `{name}`"))
                .choose_from(name, names()),
        );
    }
    f.require(exit, &["values"]);
    if !codes.is_sorted_by_key(Value::as_int)
        || (exit["operator"] == "In" && codes.contains(&Value::Int(0)))
    {
        f.field(
            Code::Range,
            exit,
            "values",
            "must be in rising order, and with `In`, cannot have 0",
        );
    }
    for condition in rule["onPodConditions"].items() {
        f.require(condition, &["type"]);
        f.may(
            Code::Name,
            &condition["type"],
            crate::syntax::QUALIFIED_NAME,
        );
        f.choice(&condition["status"], &["", "True", "False", "Unknown"]);
    }
}

pub fn cron_job<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, job) = (&object["spec"], object.at("spec.jobTemplate.spec"));
    f.must(
        Code::Name,
        &object["metadata"]["name"],
        Syntax {
            test: |name| name.len() <= 52,
            described: "at most 52 characters, as each Job adds 11",
        },
    );
    f.require(object, &["spec"]);
    f.require(&spec["jobTemplate"], &["spec"]);
    if let Some(Err(why)) = spec["schedule"]
        .as_str()
        .filter(|text| !text.is_empty())
        .map(cron::check)
    {
        f.invalid(
            Code::Cron,
            &spec["schedule"],
            format!("is not a schedule: {why}"),
        );
    }
    f.must(
        Code::Cron,
        &spec["timeZone"],
        Syntax {
            test: cron::is_time_zone,
            described: "a time zone, such as Europe/Oslo or UTC",
        },
    );
    f.at_least(
        spec,
        &[
            "startingDeadlineSeconds",
            "successfulJobsHistoryLimit",
            "failedJobsHistoryLimit",
        ],
        0,
    );
    job_spec(job, f);
    // A Job's own defaults are not filled in here.
    if job["completionMode"] == "Indexed" {
        f.require_because(job, "completions", "with `completionMode: Indexed`");
    }
    f.forbid(job, &["selector"], "in a CronJob");
    if job["manualSelector"].is_true() {
        f.field(
            Code::Conflict,
            job,
            "manualSelector",
            "cannot be true in a CronJob",
        );
    }
}

pub fn update_job<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    let (old, new) = (&update.old["spec"], &update.new["spec"]);
    update.keeps(
        &[
            "spec.completionMode",
            "spec.podFailurePolicy",
            "spec.backoffLimitPerIndex",
            "spec.managedBy",
            "spec.successPolicy",
        ],
        NEW_RUN,
        f,
    );
    if old["manualSelector"].is_true() && new["manualSelector"].is_true() {
        update.keeps(&["spec.selector"], NEW_RUN, f);
    }
    // With neither given, both are 1, and what the server filled in stays.
    let before = old["completions"]
        .as_int()
        .or(old["parallelism"].is_null().then_some(1));
    let after = new["completions"]
        .as_int()
        .or(before.filter(|_| old["completions"].is_null()))
        .or((new["parallelism"].is_null() && old["parallelism"].is_set()).then_some(1));
    if before != after
        && !(new["completionMode"] == "Indexed" && after == new["parallelism"].as_int().or(Some(1)))
    {
        update.refuse(
            "spec.completions",
            "`spec.completions` is immutable",
            NEW_RUN,
            f,
        );
    }
    // Until a suspended Job has started, its pods may be sent elsewhere.
    let template = |spec: &Value| {
        let (mut pod, mut metadata) = (
            spec["template"]["spec"].clone(),
            settled("", &spec["template"]["metadata"]),
        );
        if old["suspend"].is_true() {
            ["nodeSelector", "tolerations", "schedulingGates"]
                .iter()
                .for_each(|key| drop(pod.remove(key)));
            pod.get_mut("affinity")
                .map(|affinity| affinity.remove("nodeAffinity"));
            metadata = Value::Null;
        }
        value!({"metadata": metadata, "spec": pod::settled_spec(&pod)})
    };
    if is_given(&new["template"]) {
        update.keeps_as("spec.template", &template(old), &template(new), NEW_RUN, f);
    }
}
