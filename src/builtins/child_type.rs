//! The types of children that a built-in kind declares, which its CompositeController lists.

use crate::value::Value;

#[derive(Clone, Copy)]
pub struct ChildType {
    pub api_version: &'static str,
    pub kind: &'static str,
    condition: Condition,
}

/// What the platform's `values` must say for a type to be listed, as Metacontroller needs the CRD of each.
#[derive(Clone, Copy)]
enum Condition {
    Always,
    IsSet {
        path: &'static str,
    },
    Equals {
        path: &'static str,
        wanted: &'static str,
    },
}

impl ChildType {
    /// One of Kubernetes' own kinds.
    pub const fn of<R: k8s_openapi::Resource>() -> ChildType {
        ChildType::new(R::API_VERSION, R::KIND)
    }

    pub const fn new(api_version: &'static str, kind: &'static str) -> ChildType {
        ChildType {
            api_version,
            kind,
            condition: Condition::Always,
        }
    }

    pub const fn if_value_is_set(self, path: &'static str) -> ChildType {
        ChildType {
            condition: Condition::IsSet { path },
            ..self
        }
    }

    pub const fn if_value_equals(self, path: &'static str, wanted: &'static str) -> ChildType {
        ChildType {
            condition: Condition::Equals { path, wanted },
            ..self
        }
    }

    pub fn is_used_with(&self, values: &Value) -> bool {
        match self.condition {
            Condition::Always => true,
            Condition::IsSet { path } => values.at(path).is_set(),
            Condition::Equals { path, wanted } => values.at(path) == wanted,
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::builtins::Builtin;
    use crate::value::value;

    #[test]
    fn values_choose_the_custom_resources_of_an_app() {
        let cases = [
            ("no mesh", value!({"mesh": "none"}), vec![]),
            (
                "Istio",
                value!({"mesh": "istio"}),
                vec![
                    ("security.istio.io/v1", "AuthorizationPolicy"),
                    ("security.istio.io/v1", "PeerAuthentication"),
                ],
            ),
            (
                "Linkerd and Entra ID",
                value!({"mesh": "linkerd", "entraId": {}}),
                vec![
                    ("policy.linkerd.io/v1beta3", "Server"),
                    ("policy.linkerd.io/v1alpha1", "AuthorizationPolicy"),
                    ("policy.linkerd.io/v1alpha1", "MeshTLSAuthentication"),
                    ("nais.io/v1", "AzureAdApplication"),
                ],
            ),
        ];
        let always = [
            ("apps/v1", "Deployment"),
            ("v1", "Service"),
            ("v1", "ServiceAccount"),
            ("autoscaling/v2", "HorizontalPodAutoscaler"),
            ("policy/v1", "PodDisruptionBudget"),
            ("networking.k8s.io/v1", "Ingress"),
            ("networking.k8s.io/v1", "NetworkPolicy"),
        ];
        let app = Builtin::find("App").unwrap();
        for (name, values, custom) in cases {
            let types: Vec<_> = app
                .child_types(&values)
                .map(|child| (child.api_version, child.kind))
                .collect();
            assert_eq!(types, [&always[..], &custom].concat(), "{name}");
        }
    }
}
