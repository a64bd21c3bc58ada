//! Project: a team's namespace, with its access, quota, identity, volumes and ingresses.

mod iam;
mod volume;

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::api::networking::v1::ServiceBackendPort;
use k8s_openapi::api::rbac::v1 as rbac;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;
use super::build::{Build, Labels, PROTECTED, annotated, invalid, some, strings};
use super::workload::{Amount, SERVICE_ACCOUNT, add_ingress, quantities};
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::value::Value;

const RBAC: &str = "rbac.authorization.k8s.io";
const SYSTEM_NAMESPACES: &str = "default ack-system argo argocd cert-manager crossplane-system flux-system ingress-nginx \
    istio-system linkerd metacontroller projectcontour";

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
    /// Storage that exists outside the cluster. Each becomes a claim with the same name.
    volumes: Vec<volume::Volume>,
    /// Standard apps from `values.apps`. Each gets an Ingress at `<app>.<project>.<domain>`.
    apps: Vec<String>,
    /// More labels for the Namespace, such as its Pod Security level.
    namespace_labels: Labels,
    /// More annotations for the Namespace.
    namespace_annotations: Labels,
}

/// Set one of `user`, `group` and `serviceAccount`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Member {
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

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
struct Quota {
    /// The sum of all CPU requests.
    cpu: Option<Amount>,
    /// The sum of all memory requests.
    memory: Option<Amount>,
    /// The sum of all claims' sizes, the project's own volumes included.
    storage: Option<Amount>,
    /// The number of NVIDIA GPUs.
    gpus: Option<Amount>,
    /// The number of pods.
    pods: Option<Amount>,
    /// Further entries for the ResourceQuota, such as `limits.memory`.
    hard: BTreeMap<String, Amount>,
    /// Requests for containers that state none, which a `cpu` or `memory` quota would otherwise refuse.
    default_requests: BTreeMap<String, Amount>,
}

impl Spec for Project {
    const CHILDREN: &str = "v1/Namespace v1/ServiceAccount v1/ResourceQuota v1/LimitRange v1/PersistentVolume \
        v1/PersistentVolumeClaim rbac.authorization.k8s.io/v1/Role rbac.authorization.k8s.io/v1/RoleBinding \
        networking.k8s.io/v1/Ingress iam.services.k8s.aws/v1alpha1/Role?aws";

    fn expand(self, build: &mut Build) {
        self.add_namespace(build);
        let role = iam::add_role(build, self.iam.as_ref(), &self.volumes);
        let metadata = annotated(
            build.meta(SERVICE_ACCOUNT),
            role.as_deref()
                .map(|arn| ("eks.amazonaws.com/role-arn", arn)),
        );
        build.add(core::ServiceAccount {
            metadata,
            ..Default::default()
        });
        add_members(build, &self.members);
        add_executor_role(build);
        self.quota.add(build);
        build.require_unique(
            self.volumes.iter().map(|volume| volume.name.as_str()),
            |index| format!("spec.volumes[{index}].name"),
        );
        for (index, volume) in self.volumes.iter().enumerate() {
            volume.add(build, &format!("spec.volumes[{index}]"));
        }
        build.require_unique(self.apps.iter().map(String::as_str), |index| {
            format!("spec.apps[{index}]")
        });
        for (index, app) in self.apps.iter().enumerate() {
            add_app(build, app, &format!("spec.apps[{index}]"));
        }
    }
}

impl Project {
    fn add_namespace(&self, build: &mut Build) {
        let name = build.name;
        build.require_syntax("metadata.name", name, syntax::DNS_LABEL);
        if name.starts_with("kube-")
            || SYSTEM_NAMESPACES.split(' ').any(|system| system == name)
            || build.raw_value("ingress.namespace") == name
        {
            let problem = invalid("metadata.name", format!("`{name}` is a system namespace"));
            build.report(problem.hint(
                "a Project owns the namespace of its name, and its members get rights there",
            ));
        }
        let annotations = self
            .namespace_annotations
            .iter()
            .map(|(key, value)| (key.as_str(), value.as_str()));
        let mut metadata = annotated(build.cluster_meta(name), annotations.chain(PROTECTED));
        metadata.labels = Some(
            self.namespace_labels
                .clone()
                .into_iter()
                .chain(build.labels())
                .collect(),
        );
        build.add(core::Namespace {
            metadata,
            ..Default::default()
        });
    }
}

/// One binding for each role, since a binding's role cannot change.
fn add_members(build: &mut Build, members: &[Member]) {
    let mut by_role: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
    for (index, member) in members.iter().enumerate() {
        let subject = match (
            member.user.as_deref(),
            member.group.as_deref(),
            member
                .service_account
                .as_deref()
                .map(|account| account.split_once('/')),
        ) {
            (Some(user), None, None) => ("User", None, user),
            (None, Some(group), None) => ("Group", None, group),
            (None, None, Some(Some((namespace, name)))) => {
                ("ServiceAccount", Some(namespace), name)
            }
            _ => {
                build.refuse(
                    format!("spec.members[{index}]"),
                    "set exactly one of `user`, `group` and `serviceAccount: namespace/name`",
                );
                continue;
            }
        };
        by_role.entry(&member.role).or_default().insert(subject);
    }
    for (role, subjects) in by_role {
        add_binding(
            build,
            &format!("members-{role}"),
            ("ClusterRole", role),
            subjects,
        );
    }
}

fn add_binding<'a>(
    build: &mut Build,
    name: &str,
    role: (&str, &str),
    subjects: impl IntoIterator<Item = (&'a str, Option<&'a str>, &'a str)>,
) {
    let subject = |(kind, namespace, name): (&str, Option<&str>, &str)| rbac::Subject {
        kind: kind.into(),
        name: name.into(),
        api_group: namespace.is_none().then(|| RBAC.into()),
        namespace: namespace.map(String::from),
    };
    let role_ref = rbac::RoleRef {
        api_group: RBAC.into(),
        kind: role.0.into(),
        name: role.1.into(),
    };
    build.add(rbac::RoleBinding {
        metadata: build.meta(name),
        role_ref,
        subjects: Some(subjects.into_iter().map(subject).collect()),
    });
}

/// What Argo's executor needs to report a step's result.
fn add_executor_role(build: &mut Build) {
    const NAME: &str = "argo-executor";
    let verbs = vec!["create".into(), "patch".into()];
    let rule = rbac::PolicyRule {
        api_groups: strings(["argoproj.io"]),
        resources: strings(["workflowtaskresults"]),
        verbs,
        ..Default::default()
    };
    build.add(rbac::Role {
        metadata: build.meta(NAME),
        rules: Some(vec![rule]),
    });
    add_binding(
        build,
        NAME,
        ("Role", NAME),
        [("ServiceAccount", Some(build.namespace), SERVICE_ACCOUNT)],
    );
}

impl Quota {
    fn add(&self, build: &mut Build) {
        let mut hard = quantities(&self.hard);
        let named = [
            ("requests.cpu", &self.cpu),
            ("requests.memory", &self.memory),
            ("requests.storage", &self.storage),
            ("requests.nvidia.com/gpu", &self.gpus),
            ("pods", &self.pods),
        ];
        for (name, amount) in named
            .iter()
            .filter_map(|(name, amount)| Some((*name, amount.as_ref()?)))
        {
            if hard.insert(name.into(), amount.quantity()).is_some() {
                build.refuse(
                    crate::value::FieldPath::from("spec.quota.hard").key(name),
                    format!("`{name}` is already set by a field of `quota`"),
                );
            }
        }
        if let hard @ Some(_) = some(hard) {
            let spec = Some(core::ResourceQuotaSpec {
                hard,
                ..Default::default()
            });
            build.add(core::ResourceQuota {
                metadata: build.meta("quota"),
                spec,
                status: None,
            });
        }
        if let default_request @ Some(_) = some(quantities(&self.default_requests)) {
            let limits = vec![core::LimitRangeItem {
                type_: "Container".into(),
                default_request,
                ..Default::default()
            }];
            build.add(core::LimitRange {
                metadata: build.meta("defaults"),
                spec: Some(core::LimitRangeSpec { limits }),
            });
        }
    }
}

fn add_app(build: &mut Build, app: &str, at: &str) {
    let known = build.raw_value("apps");
    if known[app].is_null() || !syntax::is_dns_label(app) {
        let problem = invalid(
            at,
            format!("`{app}` is not one of the standard apps in `values.apps`"),
        );
        let problem = problem.hint(format!(
            "add it in beget.yaml, as in `apps: {{{app}: {{service: {app}, port: 80}}}}`"
        ));
        return build.report(
            problem.choose_from(app, known.entries().iter().map(|(name, _)| name.as_str())),
        );
    }
    let service = build.value(&format!("apps.{app}.service"), syntax::DNS_1035_LABEL);
    let port = match &known[app]["port"] {
        Value::Int(number @ 1..=65535) => ServiceBackendPort {
            number: Some(*number as i32),
            name: None,
        },
        Value::Str(name) if (syntax::PORT_NAME.test)(name) => ServiceBackendPort {
            number: None,
            name: Some(name.to_string()),
        },
        _ => {
            let problem = Problem::new(
                Code::Values,
                format!("`values.apps.{app}.port` must be a port's number or name"),
            );
            return build.refuse_value(&format!("apps.{app}.port"), problem);
        }
    };
    let domain = build.domain();
    let host = format!("{app}.{}.{domain}", build.name);
    add_ingress(build, app, vec![host], service, port);
}
