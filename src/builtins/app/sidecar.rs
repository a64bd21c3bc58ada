//! Whether the namespace admits an App's pod once the mesh has added its containers, which no child shows.

use super::mesh::Mesh;
use crate::builtins::build::Build;
use crate::builtins::workload::security;
use crate::object::GroupKind;
use crate::problem::{Code, Problem};
use crate::value::Value;

/// The value by which a platform says that its mesh needs no privileged init container.
const HAS_CNI: &str = "meshCni";

pub fn check(build: &mut Build, mesh: Mesh) {
    match mesh {
        Mesh::None => {}
        Mesh::Istio => check_init_container(build, "Istio"),
        Mesh::Linkerd => {
            check_init_container(build, "Linkerd");
            check_linkerd_resources(build);
        }
    }
}

/// It is reported in beget.yaml, once for all Apps.
fn check_init_container(build: &mut Build, mesh: &str) {
    if !security::forbids_privileges(build) || build.raw_value(HAS_CNI).is_true() {
        return;
    }
    let message = format!(
        "beget cannot see whether {mesh} has its CNI plugin; without it, an App's pods are refused under `baseline` and `restricted`"
    );
    let note = Problem::note(Code::NotChecked, message)
        .hint(format!("if it has, set `values.{HAS_CNI}: true`"));
    build.refuse_value("mesh", note);
}

/// Istio's containers have requests and limits by default, and Linkerd's have neither.
fn check_linkerd_resources(build: &mut Build) {
    let Some(project) = build.project() else {
        return;
    };
    let limit_range = GroupKind::new("", "LimitRange");
    let inputs = build.context.inputs;
    if !inputs.list(&limit_range, Some(build.namespace)).is_empty() {
        return;
    }
    let quota = project.value.at("spec.quota");
    let mut lacking = Vec::new();
    let mut hint = "set the Project's `quota.defaultRequests`";
    for resource in ["cpu", "memory"] {
        if counts_requests(quota, resource) && quota["defaultRequests"][resource].is_null() {
            lacking.push(format!("`requests.{resource}`"));
        }
        let limit = format!("limits.{resource}");
        if quota["hard"][limit.as_str()].is_set() {
            lacking.push(format!("`{limit}`"));
            hint = "add a LimitRange with a `default` to the namespace";
        }
    }
    if lacking.is_empty() {
        return;
    }
    let message = format!(
        "the quota of Project/{} refuses this App's pods unless Linkerd's proxy has {}, which by default it does not",
        project.id.name,
        lacking.join(" and ")
    );
    build.report(Problem::warning(Code::Quota, message).hint(hint));
}

fn counts_requests(quota: &Value, resource: &str) -> bool {
    let hard = &quota["hard"];
    quota[resource].is_set()
        || hard[resource].is_set()
        || hard[format!("requests.{resource}").as_str()].is_set()
}
