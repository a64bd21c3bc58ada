//! The kinds that decide who may do what.

use super::is_realm;
use crate::object::{GroupKind, Object};

/// The annotations by which a ServiceAccount's pods assume a role in a cloud.
pub const CLOUD_ROLES: [&str; 4] = [
    "eks.amazonaws.com/role-arn",
    "iam.gke.io/gcp-service-account",
    "azure.workload.identity/client-id",
    "pod-identity.alibabacloud.com/role-name",
];
/// A Namespace's labels and annotations that decide whether a mesh, Gatekeeper or a cloud's rules hold in it.
pub const NAMESPACE_SWITCHES: [&str; 6] = [
    "admission.gatekeeper.sh/ignore",
    "config.linkerd.io/default-inbound-policy",
    "iam.amazonaws.com/permitted",
    "istio-injection",
    "istio.io/dataplane-mode",
    "linkerd.io/inject",
];

/// What it does to add, change or remove such an object.
#[derive(Clone, Copy)]
pub struct Rights {
    pub added: Adding,
    pub changed: &'static str,
    /// `None` if the cluster is only the stricter for it.
    pub removed: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Adding {
    Does(&'static str),
    /// It lets no one do more than before.
    IsHarmless,
    /// It depends on the object's rules, as [`Adding::by_rules`] says.
    DependsOnRules,
}

const MUTATES: &str = "lets admission change or make objects after they were reviewed.";

const RBAC: Rights = Rights {
    added: Adding::Does("adds rights in the cluster."),
    changed: "changes rights in the cluster.",
    removed: Some("takes away rights in the cluster."),
};
const CLOUD: Rights = Rights {
    added: Adding::Does("adds rights in the cloud."),
    changed: "changes rights in the cloud.",
    removed: Some("takes away rights in the cloud."),
};
const CONNECTIONS: Rights = Rights {
    added: Adding::Does("adds rules on who may connect."),
    changed: "changes who may connect.",
    removed: Some("takes away rules on who may connect."),
};
const LOGINS: Rights = Rights {
    added: Adding::Does("adds to who may log in, and to what."),
    changed: "changes who may log in, and to what.",
    removed: Some("takes away from who may log in, and to what."),
};
/// A new one has no users and no clients.
const REALM: Rights = Rights {
    added: Adding::IsHarmless,
    ..LOGINS
};
const VALIDATION: Rights = Rights {
    added: Adding::IsHarmless,
    changed: "changes what the cluster admits.",
    removed: Some("takes away rules on what the cluster admits."),
};
const MUTATION: Rights = Rights {
    added: Adding::Does(MUTATES),
    ..VALIDATION
};
const KYVERNO_POLICY: Rights = Rights {
    added: Adding::DependsOnRules,
    ..VALIDATION
};
const EXEMPTION: Rights = Rights {
    added: Adding::Does("exempts objects from rules on what the cluster admits."),
    removed: None,
    ..VALIDATION
};

impl Adding {
    /// What a new Kyverno policy does, if that is more than to validate.
    pub fn by_rules(policy: &Object) -> Option<&'static str> {
        for rule in policy.value.at("spec.rules").items() {
            if rule["mutate"].is_set() || rule["generate"].is_set() {
                return Some(MUTATES);
            }
        }
        None
    }
}

pub fn rights(of: &GroupKind) -> Option<Rights> {
    match of.group.as_str() {
        "" | "apps" | "batch" | "autoscaling" => None,
        "rbac.authorization.k8s.io" | "authorization.openshift.io" | "security.openshift.io" => {
            Some(RBAC)
        }
        "argoproj.io" if of.kind == "AppProject" => Some(RBAC),
        _ if is_about_connections(of) => Some(CONNECTIONS),
        _ if is_about_the_cloud(of) => Some(CLOUD),
        _ if is_realm(of) => Some(REALM),
        _ if is_about_logins(of) => Some(LOGINS),
        _ => admission(of),
    }
}

fn is_about_connections(of: &GroupKind) -> bool {
    of.kind.ends_with("NetworkPolicy")
        || of.kind == "AzureAdApplication"
        || matches!(of.group.as_str(), "security.istio.io" | "policy.linkerd.io")
}

fn is_about_the_cloud(of: &GroupKind) -> bool {
    const GROUP_STARTS: [&str; 7] = [
        "iam.",
        "aadpodidentity.",
        "authorization.azure.",
        "identity.aws.",
        "managedidentity.azure.",
        "rolesanywhere.aws.",
        "ssoadmin.aws.",
    ];
    const KIND_ENDS: [&str; 9] = [
        "AccessEntry",
        "AccessPolicyAssociation",
        "BucketPolicy",
        "IAMBinding",
        "IAMMember",
        "IAMPolicy",
        "PodIdentityAssociation",
        "RoleAssignment",
        "BucketPublicAccessBlock",
    ];
    let is_google_identity = of.group.starts_with("cloudplatform.gcp.")
        && (of.kind.starts_with("ServiceAccount") || of.kind.ends_with("IAMCustomRole"));
    is_google_identity
        || of.group.contains(".azuread.")
        || GROUP_STARTS.iter().any(|start| of.group.starts_with(start))
        || KIND_ENDS.iter().any(|end| of.kind.ends_with(end))
}

/// What Keycloak holds, but not the server itself.
fn is_about_logins(of: &GroupKind) -> bool {
    let is_keycloaks = of.group.contains("keycloak") || of.kind.contains("Keycloak");
    let is_the_server = ["Keycloak", "KeycloakBackup", "ProviderConfig"]
        .iter()
        .any(|end| of.kind.ends_with(end));
    is_keycloaks && !is_the_server
}

fn admission(of: &GroupKind) -> Option<Rights> {
    let kind = of.kind.as_str();
    let rights = match of.group.as_str() {
        "admissionregistration.k8s.io" if kind.starts_with("Mutating") => MUTATION,
        "admissionregistration.k8s.io" => VALIDATION,
        "kyverno.io" | "policies.kyverno.io" => match kind {
            "PolicyException" => EXEMPTION,
            "Policy" | "ClusterPolicy" => KYVERNO_POLICY,
            _ if kind.ends_with("ValidatingPolicy") => VALIDATION,
            _ if kind.ends_with("MutatingPolicy") || kind.ends_with("GeneratingPolicy") => MUTATION,
            _ => return None,
        },
        "constraints.gatekeeper.sh" | "templates.gatekeeper.sh" => VALIDATION,
        "mutations.gatekeeper.sh" => MUTATION,
        // It also lists what Gatekeeper's rules can see, so they may be the weaker without it.
        "config.gatekeeper.sh" => Rights {
            removed: VALIDATION.removed,
            ..EXEMPTION
        },
        _ => return None,
    };
    Some(rights)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_governs_rights_by_its_group_or_its_name() {
        let cases = [
            ("PodIdentityAssociation.eks.services.k8s.aws", Some(CLOUD)),
            ("ProjectIAMMember.cloudplatform.gcp.upbound.io", Some(CLOUD)),
            ("RoleAssignment.authorization.azure.com", Some(CLOUD)),
            ("Cluster.eks.services.k8s.aws", None),
            ("KeycloakRealmGroup.v1.edp.epam.com", Some(LOGINS)),
            ("Client.openidclient.keycloak.crossplane.io", Some(LOGINS)),
            ("Keycloak.k8s.keycloak.org", None),
            (
                "K8sRequiredLabels.constraints.gatekeeper.sh",
                Some(VALIDATION),
            ),
            (
                "ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io",
                Some(VALIDATION),
            ),
            ("GlobalContextEntry.kyverno.io", None),
        ];
        for (kind, expected) in cases {
            let found = rights(&GroupKind::parse(kind));
            let changed = |rights: Rights| rights.changed;
            assert_eq!(found.map(changed), expected.map(changed), "{kind}");
        }
    }
}
