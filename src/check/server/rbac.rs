//! Roles and their bindings.

use super::update::Update;
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::Value;

const GROUP: &str = "rbac.authorization.k8s.io";

pub fn role<'v>(object: &'v Value, f: &mut Findings<'v>) {
    for rule in object["rules"].items() {
        f.require(rule, &["verbs"]);
        if rule["nonResourceURLs"].items().is_empty() {
            f.require_because(rule, "apiGroups", "in a rule; the core group is \"\"");
            f.require(rule, &["resources"]);
        } else if object["kind"] == "Role" {
            f.forbid(rule, &["nonResourceURLs"], "but in a ClusterRole");
        } else {
            f.forbid(
                rule,
                &["apiGroups", "resources", "resourceNames"],
                "together with `nonResourceURLs`",
            );
        }
    }
    f.require(&object["aggregationRule"], &["clusterRoleSelectors"]);
    object["aggregationRule"]["clusterRoleSelectors"]
        .items()
        .iter()
        .for_each(|selector| f.selector(selector));
}

pub fn binding<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (role, is_namespaced) = (&object["roleRef"], object["kind"] == "RoleBinding");
    f.choice(&role["apiGroup"], &["", GROUP]);
    f.choice(
        &role["kind"],
        if is_namespaced {
            &["Role", "ClusterRole"]
        } else {
            &["ClusterRole"]
        },
    );
    f.must(Code::Name, &role["name"], syntax::PATH_SEGMENT);
    for subject in object["subjects"].items() {
        f.choice(&subject["kind"], &["ServiceAccount", "User", "Group"]);
        if subject["kind"] != "ServiceAccount" {
            f.choice(&subject["apiGroup"], &["", GROUP]);
            continue;
        }
        f.may(Code::Name, &subject["name"], syntax::DNS_SUBDOMAIN);
        f.forbid(subject, &["apiGroup"], "for a ServiceAccount");
        if !is_namespaced {
            f.require_because(
                subject,
                "namespace",
                "for a ServiceAccount in a ClusterRoleBinding",
            );
        }
    }
}

pub fn update_binding<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update.keeps(
        &["roleRef.kind", "roleRef.name"],
        "give the binding a new name, so that the old one is pruned",
        f,
    );
}
