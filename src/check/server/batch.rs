//! Job and CronJob.

use super::feature::Feature;
use super::field::is_given;
use super::field_checks::FieldChecks;
use super::normalize::normalized;
use super::update::Update;
use super::{apps, pod};
use crate::cron;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const NEW_RUN_HINT: &str = "give the Job a new name, which runs it again";

const JOB_NAME: Syntax = Syntax {
    test: |name| name.len() <= 63,
    described: "at most 63 characters, as it becomes a label",
};
const CRON_JOB_NAME: Syntax = Syntax {
    test: |name| name.len() <= 52,
    described: "at most 52 characters, as each Job adds 11",
};
const MANAGER: Syntax = Syntax {
    test: is_manager,
    described: "a domain and a path, in at most 63 characters",
};
const TIME_ZONE: Syntax = Syntax {
    test: cron::is_time_zone,
    described: "a time zone, such as Europe/Oslo or UTC",
};

fn is_manager(name: &str) -> bool {
    let Some((domain, path)) = name.split_once('/') else {
        return false;
    };
    name.len() <= 63 && syntax::is_dns_subdomain(domain) && !path.is_empty()
}

fn is_indexed(spec: &Value) -> bool {
    spec["completionMode"] == "Indexed"
}

pub fn check_job<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    let name = &object["metadata"]["name"];
    findings.require(object, &["spec"]);
    check_job_spec(spec, findings);
    if spec["manualSelector"].is_true() {
        findings.require_because(spec, "selector", "with `manualSelector`");
        apps::check_template_selector(spec, findings);
    } else {
        check_generated_selector(name, spec, findings);
        check_indexed_host_names(name, spec, findings);
    }
}

/// The server adds labels with the Job's name and UID, and selects by them.
fn check_generated_selector<'v>(name: &'v Value, spec: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax(Code::Name, name, JOB_NAME);
    if !spec["selector"]["matchLabels"].entries().is_empty() {
        let complaint = "is made by the server, unless `manualSelector` is true";
        findings.field(Code::Selector, spec, "selector", complaint);
    }
    let labels = spec.at("template.metadata.labels");
    for (key, value) in labels.entries() {
        let unprefixed = key.strip_prefix("batch.kubernetes.io/").unwrap_or(key);
        if unprefixed == "controller-uid" || (unprefixed == "job-name" && value != name) {
            findings.field(Code::Label, labels, key, "is set by the server");
        }
    }
}

fn check_indexed_host_names<'v>(name: &'v Value, spec: &Value, findings: &mut Findings<'v>) {
    let completions = spec["completions"].as_int().unwrap_or(0);
    if !is_indexed(spec) || completions < 1 {
        return;
    }
    let last_host_name = format!("{}-{}", name.text(), completions - 1);
    if !syntax::is_dns_label(&last_host_name) {
        let complaint =
            "must make a host name of at most 63 characters and no dot, with each pod's index";
        findings.invalid(Code::Name, name, complaint);
    }
}

/// What a Job shares with a CronJob's template for one.
fn check_job_spec<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    pod::check_template(spec, &[], findings);
    let counts = [
        "parallelism",
        "completions",
        "activeDeadlineSeconds",
        "backoffLimit",
        "ttlSecondsAfterFinished",
        "backoffLimitPerIndex",
        "maxFailedIndexes",
    ];
    findings.at_least(spec, &counts, 0);

    let failure_policy = &spec["podFailurePolicy"];
    let pod_spec = &spec["template"]["spec"];
    let why = "for a Job: `Never` or `OnFailure`";
    findings.require_because(pod_spec, "restartPolicy", why);
    if failure_policy.is_set() {
        findings.one_of(&pod_spec["restartPolicy"], &["", "Never"]);
    } else {
        findings.one_of(&pod_spec["restartPolicy"], &["", "Never", "OnFailure"]);
    }
    findings.one_of(&spec["completionMode"], &["NonIndexed", "Indexed"]);
    let replacement = &spec["podReplacementPolicy"];
    if failure_policy.is_set() {
        findings.one_of(replacement, &["Failed"]);
    } else {
        findings.one_of(replacement, &["Failed", "TerminatingOrFailed"]);
    }
    findings.check_syntax(Code::Name, &spec["managedBy"], MANAGER);
    check_indexing(spec, findings);

    findings.at_most_items(&failure_policy["rules"], 20);
    for rule in failure_policy["rules"].items() {
        check_failure_rule(rule, spec, findings);
    }
    findings.require(&spec["successPolicy"], &["rules"]);
    for rule in spec["successPolicy"]["rules"].items() {
        check_success_rule(rule, spec, findings);
    }
}

fn check_indexing<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    if !is_indexed(spec) {
        let indexed_only = ["backoffLimitPerIndex", "maxFailedIndexes", "successPolicy"];
        findings.forbid(spec, &indexed_only, "without `completionMode: Indexed`");
    } else if spec["parallelism"].is_set() {
        findings.require_because(spec, "completions", "with `completionMode: Indexed`");
        findings.within(&spec["parallelism"], 0..=100_000);
    }
    if spec["backoffLimitPerIndex"].is_null() {
        let why = "without `backoffLimitPerIndex`";
        findings.forbid(spec, &["maxFailedIndexes"], why);
    }
    let completions = spec["completions"].as_int().unwrap_or(i64::MAX);
    findings.within(&spec["maxFailedIndexes"], 0..=completions);
}

fn check_failure_rule<'v>(rule: &'v Value, spec: &Value, findings: &mut Findings<'v>) {
    findings.exactly_one(rule, &["onExitCodes", "onPodConditions"]);
    if rule["action"] == "FailIndex" && spec["backoffLimitPerIndex"].is_null() {
        let complaint = "needs `backoffLimitPerIndex`";
        findings.invalid(Code::Conflict, &rule["action"], complaint);
    }
    check_on_exit_codes(&rule["onExitCodes"], &spec["template"]["spec"], findings);
    for condition in rule["onPodConditions"].items() {
        findings.require(condition, &["type"]);
        findings.check_syntax_unless_empty(Code::Name, &condition["type"], syntax::QUALIFIED_NAME);
        findings.one_of(&condition["status"], &["", "True", "False", "Unknown"]);
    }
}

fn check_on_exit_codes<'v>(on_exit: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    if let Some(name) = on_exit["containerName"].as_str() {
        let known: Vec<&str> = pod::containers(pod_spec)
            .map(|container| container["name"].text())
            .collect();
        if !known.contains(&name) {
            let message = format!("the pod has no container `{name}`");
            let problem = Problem::new(Code::Dangling, message).choose_from(name, known);
            findings.add(&on_exit["containerName"], problem);
        }
    }
    findings.require(on_exit, &["values"]);
    let codes = on_exit["values"].items();
    let matches_success = on_exit["operator"] == "In" && codes.contains(&Value::Int(0));
    if !codes.is_sorted_by_key(Value::as_int) || matches_success {
        let complaint = "must be in rising order, and with `In`, cannot have 0";
        findings.field(Code::Range, on_exit, "values", complaint);
    }
}

fn check_success_rule<'v>(rule: &'v Value, spec: &Value, findings: &mut Findings<'v>) {
    let completions = spec["completions"].as_int();
    let indexes = &rule["succeededIndexes"];
    if indexes.is_null() {
        findings.require_because(rule, "succeededCount", "without `succeededIndexes`");
    }
    if is_given(indexes) && !are_rising_indexes(indexes.text(), completions.unwrap_or(1)) {
        let complaint = "must be rising indexes below `completions`, such as 0,2-4";
        findings.invalid(Code::Range, indexes, complaint);
    }
    findings.within(&rule["succeededCount"], 0..=completions.unwrap_or(i64::MAX));
}

/// `text` is such as `0,2-4`.
fn are_rising_indexes(text: &str, completions: i64) -> bool {
    let mut previous = 0;
    for part in text.split([',', '-']) {
        match part.parse() {
            Ok(index) if (previous..completions).contains(&index) => previous = index,
            _ => return false,
        }
    }
    true
}

pub fn check_cron_job<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.check_syntax(Code::Name, &object["metadata"]["name"], CRON_JOB_NAME);
    findings.require(object, &["spec"]);
    findings.require(&spec["jobTemplate"], &["spec"]);
    let schedule = &spec["schedule"];
    if !schedule.text().is_empty()
        && let Err(why) = cron::check_schedule(schedule.text())
    {
        findings.invalid(Code::Cron, schedule, format!("is not a schedule: {why}"));
    }
    findings.check_syntax(Code::Cron, &spec["timeZone"], TIME_ZONE);
    let counts = [
        "startingDeadlineSeconds",
        "successfulJobsHistoryLimit",
        "failedJobsHistoryLimit",
    ];
    findings.at_least(spec, &counts, 0);

    let job_spec = &spec["jobTemplate"]["spec"];
    check_job_spec(job_spec, findings);
    // The server does not fill in a Job's own defaults here.
    if is_indexed(job_spec) {
        findings.require_because(job_spec, "completions", "with `completionMode: Indexed`");
    }
    findings.forbid(job_spec, &["selector"], "in a CronJob");
    if job_spec["manualSelector"].is_true() {
        let complaint = "cannot be true in a CronJob";
        findings.field(Code::Conflict, job_spec, "manualSelector", complaint);
    }
}

pub fn check_job_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = &update.old["spec"];
    let new = &update.new["spec"];
    let immutable = [
        "spec.completionMode",
        "spec.podFailurePolicy",
        "spec.backoffLimitPerIndex",
        "spec.managedBy",
        "spec.successPolicy",
    ];
    update.forbid_changes(&immutable, NEW_RUN_HINT, findings);
    if old["manualSelector"].is_true() && new["manualSelector"].is_true() {
        update.forbid_changes(&["spec.selector"], NEW_RUN_HINT, findings);
    }

    let completions = completions_after_update(old, new);
    // An indexed Job may be scaled, if both counts stay equal.
    let parallelism = new["parallelism"].as_int().unwrap_or(1);
    let is_elastic = is_indexed(new) && completions == Some(parallelism);
    if completions != stored_completions(old) && !is_elastic {
        let message = "`spec.completions` is immutable";
        update.refuse("spec.completions", message, NEW_RUN_HINT, findings);
    }

    if is_given(&new["template"]) {
        let is_resizable =
            old["suspend"].is_true() && Feature::ResizingSuspendedJobs.is_on(findings);
        let template = |job: &Value| {
            let template = &job["spec"]["template"];
            if is_resizable {
                immutable_template(&without_container_resources(template), old)
            } else {
                immutable_template(template, old)
            }
        };
        update.forbid_change_by("spec.template", template, NEW_RUN_HINT, findings);
    }
}

fn without_container_resources(template: &Value) -> Value {
    let mut template = template.clone();
    for key in ["initContainers", "containers"] {
        if let Some(containers) = template.entry("spec").get_mut(key) {
            for container in containers.items_mut() {
                container.remove("resources");
            }
        }
    }
    template
}

/// With neither `completions` nor `parallelism`, the server fills in 1 for both.
fn stored_completions(spec: &Value) -> Option<i64> {
    match spec["completions"].as_int() {
        None if spec["parallelism"].is_null() => Some(1),
        written => written,
    }
}

fn completions_after_update(old: &Value, new: &Value) -> Option<i64> {
    if let Some(written) = new["completions"].as_int() {
        return Some(written);
    }
    // What the server once filled in stays.
    let was_filled_in = old["completions"].is_null() && old["parallelism"].is_null();
    let is_filled_in_now = old["parallelism"].is_set() && new["parallelism"].is_null();
    if was_filled_in || is_filled_in_now {
        Some(1)
    } else {
        None
    }
}

/// The part of a pod template that cannot change in a Job whose earlier spec is `old_spec`.
fn immutable_template(template: &Value, old_spec: &Value) -> Value {
    let mut metadata = normalized(&template["metadata"]);
    let mut pod_spec = template["spec"].clone();
    // Until a suspended Job has started, its pods may be labelled anew and sent elsewhere.
    if old_spec["suspend"].is_true() {
        metadata = Value::Null;
        for key in ["nodeSelector", "tolerations", "schedulingGates"] {
            pod_spec.remove(key);
        }
        if let Some(affinity) = pod_spec.get_mut("affinity") {
            affinity.remove("nodeAffinity");
        }
    }
    Value::from_iter([
        ("metadata", metadata),
        ("spec", pod::normalized_spec(pod_spec)),
    ])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn completions_after_an_update_include_what_the_server_fills_in() {
        let neither = value!({});
        let parallel = value!({"parallelism": 2});
        let both = value!({"parallelism": 2, "completions": 4});
        let cases = [
            ("written", &neither, &both, Some(4)),
            ("filled in before", &neither, &parallel, Some(1)),
            ("filled in now", &parallel, &neither, Some(1)),
            ("never filled in", &parallel, &parallel, None),
            ("removed", &both, &parallel, None),
        ];
        for (name, old, new, expected) in cases {
            assert_eq!(completions_after_update(old, new), expected, "{name}");
        }
    }

    #[test]
    fn indexes_must_rise_and_stay_below_the_completions() {
        for text in ["0", "0,2-4"] {
            assert!(are_rising_indexes(text, 5), "{text}");
        }
        for text in ["5", "2,1", "3-1", "-1", "1,", "a"] {
            assert!(!are_rising_indexes(text, 5), "{text}");
        }
    }
}
