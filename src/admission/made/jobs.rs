//! A CronJob's Job, and a Job's pods.

use super::child::{self, Kind};
use super::{Made, Sources};
use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{include, items_at, push, put};
use crate::object::Object;
use crate::value::{Value, value};

const JOB: Kind = Kind {
    api_version: "batch/v1",
    name: "Job",
};
const INDEX: &str = "batch.kubernetes.io/job-completion-index";
const INDEX_VARIABLE: &str = "JOB_COMPLETION_INDEX";
/// A Job's name ends in the minutes since 1970 at which it is due.
const MINUTES_IN_NAME: &str = "30000000";
/// What a generated name of 63 bytes leaves for the Job's own, beside `-0-` and five random letters.
const LONGEST_INDEXED_STEM: usize = 55;

pub fn job(cron_job: &Object) -> Vec<Made> {
    let spec = &cron_job.value["spec"];
    if child::may_be_on(&spec["suspend"]) {
        return Vec::new();
    }
    let name = format!("{}-{MINUTES_IN_NAME}", cron_job.id.name);
    let mut job = child::from_template(cron_job, JOB, &name, &spec["jobTemplate"]);
    child::annotate(
        &mut job,
        "batch.kubernetes.io/cronjob-scheduled-timestamp",
        UNKNOWN,
    );
    child::set_owner(&mut job, cron_job);
    vec![Made::new(job, 1, Sources::template("spec.jobTemplate"))]
}

pub fn pods(job: &Object) -> Vec<Made> {
    let spec = &job.value["spec"];
    let Some(count) = pods_at_once(spec) else {
        return Vec::new();
    };
    let is_indexed = spec["completionMode"] == "Indexed";
    let prefix = if is_indexed {
        format!("{}-0-", child::cut(&job.id.name, LONGEST_INDEXED_STEM))
    } else {
        format!("{}-", job.id.name)
    };
    let Some(mut pod) = child::pod(job, &prefix) else {
        return Vec::new();
    };
    let finalizers = child::metadata(&mut pod).entry("finalizers");
    include(finalizers, "batch.kubernetes.io/job-tracking".into());
    if is_indexed {
        give_first_index(&mut pod, job);
    }
    vec![Made::new(pod, count, Sources::template("spec.template"))]
}

fn pods_at_once(spec: &Value) -> Option<u64> {
    let manager = &spec["managedBy"];
    let is_managed_elsewhere = manager.is_set() && manager != "kubernetes.io/job-controller";
    if is_managed_elsewhere || child::may_be_on(&spec["suspend"]) {
        return None;
    }
    let parallelism = child::wanted(&spec["parallelism"])?;
    if spec["completions"].is_null() {
        return Some(parallelism);
    }
    Some(parallelism.min(child::wanted(&spec["completions"])?))
}

fn give_first_index(pod: &mut Object, job: &Object) {
    child::annotate(pod, INDEX, "0");
    child::label(pod, INDEX, "0");
    if job.value.at("spec.backoffLimitPerIndex").is_set() {
        child::annotate(pod, "batch.kubernetes.io/job-index-failure-count", "0");
    }
    let spec = pod.value.entry("spec");
    put(spec, "hostname", format!("{}-0", job.id.name));
    let field = format!("metadata.labels['{INDEX}']");
    let variable =
        value!({"name": INDEX_VARIABLE, "valueFrom": {"fieldRef": {"fieldPath": field}}});
    for list in ["containers", "initContainers"] {
        for container in items_at(spec, list) {
            let variables = container.entry("env");
            if !variables
                .items()
                .iter()
                .any(|one| one["name"] == INDEX_VARIABLE)
            {
                push(variables, variable.clone());
            }
        }
    }
}
