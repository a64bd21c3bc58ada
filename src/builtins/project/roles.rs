//! A Project's RBAC: what its members, and Argo's executor, may do in the namespace.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::rbac::v1 as rbac;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::build::Build;
use crate::builtins::manifest::strings;
use crate::builtins::workload::SERVICE_ACCOUNT;

const RBAC_GROUP: &str = "rbac.authorization.k8s.io";
const EXECUTOR_ROLE: &str = "argo-executor";

/// Set one of `user`, `group` and `serviceAccount`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    /// A user, as the cluster's identity provider names them.
    user: Option<String>,
    /// A group, as the cluster's identity provider names it.
    group: Option<String>,
    /// A service account, as `namespace/name`.
    service_account: Option<String>,
    /// Kubernetes' standard ClusterRole to grant in the namespace.
    #[schemars(extend("enum" = ["admin", "edit", "view"]))]
    role: String,
}

/// The order of the variants is the order of a binding's subjects in the output.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Subject<'a> {
    Group(&'a str),
    ServiceAccount { namespace: &'a str, name: &'a str },
    User(&'a str),
}

/// One binding for each role, since a binding's role cannot change.
pub fn add_members(build: &mut Build, members: &[Member]) {
    let mut by_role: BTreeMap<&str, BTreeSet<Subject>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        let Some(subject) = member.subject() else {
            build.refuse(
                format!("spec.members[{index}]"),
                "set exactly one of `user`, `group` and `serviceAccount: namespace/name`",
            );
            continue;
        };
        by_role.entry(&member.role).or_default().insert(subject);
    }
    for (role, subjects) in by_role {
        build.add(rbac::RoleBinding {
            metadata: build.meta(&format!("members-{role}")),
            role_ref: role_ref("ClusterRole", role),
            subjects: Some(subjects.iter().map(Subject::to_rbac).collect()),
        });
    }
}

/// What Argo's executor needs to report a step's result.
pub fn add_executor_role(build: &mut Build) {
    let rule = rbac::PolicyRule {
        api_groups: Some(strings(["argoproj.io"])),
        resources: Some(strings(["workflowtaskresults"])),
        verbs: strings(["create", "patch"]),
        ..Default::default()
    };
    build.add(rbac::Role {
        metadata: build.meta(EXECUTOR_ROLE),
        rules: Some(vec![rule]),
    });
    let account = Subject::ServiceAccount {
        namespace: build.namespace,
        name: SERVICE_ACCOUNT,
    };
    build.add(rbac::RoleBinding {
        metadata: build.meta(EXECUTOR_ROLE),
        role_ref: role_ref("Role", EXECUTOR_ROLE),
        subjects: Some(vec![account.to_rbac()]),
    });
}

fn role_ref(kind: &str, name: &str) -> rbac::RoleRef {
    rbac::RoleRef {
        api_group: RBAC_GROUP.into(),
        kind: kind.into(),
        name: name.into(),
    }
}

impl Member {
    fn subject(&self) -> Option<Subject<'_>> {
        match (&self.user, &self.group, &self.service_account) {
            (Some(user), None, None) => Some(Subject::User(user)),
            (None, Some(group), None) => Some(Subject::Group(group)),
            (None, None, Some(account)) => {
                let (namespace, name) = account.split_once('/')?;
                Some(Subject::ServiceAccount { namespace, name })
            }
            _ => None,
        }
    }
}

impl Subject<'_> {
    fn to_rbac(&self) -> rbac::Subject {
        match *self {
            Subject::Group(name) => rbac::Subject {
                api_group: Some(RBAC_GROUP.into()),
                kind: "Group".into(),
                namespace: None,
                name: name.into(),
            },
            Subject::ServiceAccount { namespace, name } => rbac::Subject {
                api_group: None,
                kind: "ServiceAccount".into(),
                namespace: Some(namespace.into()),
                name: name.into(),
            },
            Subject::User(name) => rbac::Subject {
                api_group: Some(RBAC_GROUP.into()),
                kind: "User".into(),
                namespace: None,
                name: name.into(),
            },
        }
    }
}
