//! Roles and their bindings.

use super::field_checks::FieldChecks;
use super::update::Update;
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn check_role<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    for rule in object["rules"].items() {
        findings.require(rule, &["verbs"]);
        if rule["nonResourceURLs"].items().is_empty() {
            findings.require_because(rule, "apiGroups", "in a rule; the core group is \"\"");
            findings.require(rule, &["resources"]);
        } else if object["kind"] == "Role" {
            findings.forbid(rule, &["nonResourceURLs"], "but in a ClusterRole");
        } else {
            let resource_keys = ["apiGroups", "resources", "resourceNames"];
            findings.forbid(rule, &resource_keys, "together with `nonResourceURLs`");
        }
    }
    let aggregation = &object["aggregationRule"];
    findings.require(aggregation, &["clusterRoleSelectors"]);
    for selector in aggregation["clusterRoleSelectors"].items() {
        findings.check_label_selector(selector);
    }
}

pub fn check_binding<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let is_namespaced = object["kind"] == "RoleBinding";
    let role = &object["roleRef"];
    findings.one_of(&role["apiGroup"], &["", GROUP]);
    if is_namespaced {
        findings.one_of(&role["kind"], &["Role", "ClusterRole"]);
    } else {
        findings.one_of(&role["kind"], &["ClusterRole"]);
    }
    findings.check_syntax(Code::Name, &role["name"], syntax::PATH_SEGMENT);

    for subject in object["subjects"].items() {
        findings.one_of(&subject["kind"], &["ServiceAccount", "User", "Group"]);
        if subject["kind"] != "ServiceAccount" {
            findings.one_of(&subject["apiGroup"], &["", GROUP]);
            continue;
        }
        findings.check_syntax_unless_empty(Code::Name, &subject["name"], syntax::DNS_SUBDOMAIN);
        findings.forbid(subject, &["apiGroup"], "for a ServiceAccount");
        if !is_namespaced {
            let why = "for a ServiceAccount in a ClusterRoleBinding";
            findings.require_because(subject, "namespace", why);
        }
    }
}

pub fn check_binding_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let hint = "give the binding a new name, so that the old one is pruned";
    update.forbid_changes(&["roleRef.kind", "roleRef.name"], hint, findings);
}
