//! Project: a team's namespace, with its access, quota, identity, volumes and ingresses.

mod apps;
mod iam;
mod quota;
mod roles;
mod storage;
mod volume;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1 as networking;
use k8s_openapi::api::rbac::v1 as rbac;
use schemars::JsonSchema;
use serde::Deserialize;

use super::build::{Build, invalid};
use super::child_type::ChildType;
use super::manifest::{Labels, PROTECTED, annotate, annotated};
use super::spec::Spec;
use super::workload::{SERVICE_ACCOUNT, security};
use crate::syntax;
use crate::value::FieldPath;
pub use iam::{ROLE as IAM_ROLE, ROLE_ANNOTATION, add_app_role};
use quota::Quota;
use roles::Member;
pub use volume::Volume;

const SYSTEM_NAMESPACES: [&str; 12] = [
    "default",
    "ack-system",
    "argo",
    "argocd",
    "cert-manager",
    "crossplane-system",
    "flux-system",
    "ingress-nginx",
    "istio-system",
    "linkerd",
    "metacontroller",
    "projectcontour",
];

/// A team's namespace, with its access, quota, AWS identity, volumes and ingresses. The namespace has the
/// Project's name.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Project {
    /// Who may work in the namespace.
    members: Vec<Member>,
    /// The most that the namespace may request.
    quota: Quota,
    /// More rights for the project's IAM role, which already reaches the project's S3 volumes.
    iam: Option<iam::Iam>,
    /// Storage from a storage class, or that exists outside the cluster. Each becomes a claim with the same name.
    volumes: Vec<Volume>,
    /// Standard apps from `values.apps`. Each gets an Ingress at `<app>.<project>.<domain>`.
    apps: Vec<String>,
    /// The Pod Security Standard that the namespace enforces. Under `restricted`, nothing runs as root.
    #[schemars(extend("enum" = security::LEVELS))]
    pod_security: Option<String>,
    /// More labels for the Namespace.
    namespace_labels: Labels,
    /// More annotations for the Namespace.
    namespace_annotations: Labels,
}

impl Spec for Project {
    const CHILDREN: &[ChildType] = &[
        ChildType::of::<core::Namespace>(),
        ChildType::of::<core::ServiceAccount>(),
        ChildType::of::<core::ResourceQuota>(),
        ChildType::of::<core::LimitRange>(),
        ChildType::of::<core::PersistentVolume>(),
        ChildType::of::<core::PersistentVolumeClaim>(),
        ChildType::of::<rbac::Role>(),
        ChildType::of::<rbac::RoleBinding>(),
        ChildType::of::<networking::Ingress>(),
        iam::ROLE.if_value_is_set("aws"),
    ];

    fn expand(self, build: &mut Build) {
        check_name(build);
        self.add_namespace(build);
        self.add_identity(build);
        roles::add_members(build, &self.members);
        roles::add_executor_role(build);
        self.quota.add(build);
        volume::add_all(build, &self.volumes);
        apps::add_ingresses(build, &self.apps);
    }
}

impl Project {
    /// Where the project's labels or annotations clash with beget's, beget's win.
    fn add_namespace(&self, build: &mut Build) {
        let mut labels = self.namespace_labels.clone();
        labels.extend(build.labels());
        if let Some(level) = &self.pod_security {
            self.check_enforce_label(build, level);
            labels.insert(security::ENFORCE.into(), level.clone());
        }
        let mut metadata = build.cluster_meta(build.name);
        metadata.labels = Some(labels);
        metadata.annotations = Some(self.namespace_annotations.clone());
        build.add(core::Namespace {
            metadata: annotated(metadata, PROTECTED),
            ..Default::default()
        });
    }

    fn check_enforce_label(&self, build: &mut Build, level: &str) {
        let Some(label) = self.namespace_labels.get(security::ENFORCE) else {
            return;
        };
        if label != level {
            let field = FieldPath::from("spec.namespaceLabels").key(security::ENFORCE);
            let message = format!("this label says `{label}`, but `podSecurity` is `{level}`");
            build
                .report(invalid(field, message).hint("remove the label, as `podSecurity` sets it"));
        }
    }

    /// Adds the service account, and the IAM role that it may assume.
    fn add_identity(&self, build: &mut Build) {
        let mut metadata = build.meta(SERVICE_ACCOUNT);
        if self.uses_aws(build) {
            let default = iam::Iam::default();
            let iam = self.iam.as_ref().unwrap_or(&default);
            let arn = iam.add_role(build, &self.volumes);
            annotate(&mut metadata, ROLE_ANNOTATION, &arn);
        }
        build.add(core::ServiceAccount {
            metadata,
            ..Default::default()
        });
    }

    fn uses_aws(&self, build: &Build) -> bool {
        self.iam.is_some()
            || build.raw_value("aws").is_set()
            || self.volumes.iter().any(Volume::is_in_aws)
    }
}

fn check_name(build: &mut Build) {
    let name = build.name;
    build.require_syntax("metadata.name", name, syntax::DNS_LABEL);
    if name.starts_with("kube-")
        || SYSTEM_NAMESPACES.contains(&name)
        || build.raw_value("ingress.namespace") == name
    {
        let problem = invalid("metadata.name", format!("`{name}` is a system namespace"))
            .hint("a Project owns the namespace of its name, and its members get rights there");
        build.report(problem);
    }
}
