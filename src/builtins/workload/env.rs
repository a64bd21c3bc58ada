//! A container's environment variables: `env` and `envFrom`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use k8s_openapi::api::core::v1 as core;
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::build::Build;
use crate::syntax;
use crate::value::FieldPath;

#[derive(Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Variable {
    Text(String),
    From(Reference),
}

/// Set one of the two.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Reference {
    /// A key of a Secret in the same namespace.
    secret_key_ref: Option<KeyRef>,
    /// A key of a ConfigMap in the same namespace.
    config_map_key_ref: Option<KeyRef>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct KeyRef {
    /// The object's name.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub name: String,
    /// The key within it.
    #[schemars(pattern(r"^[-._a-zA-Z0-9]+$"))]
    pub key: String,
}

/// Set one of the two.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EnvSource {
    /// The name of a Secret.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub secret: Option<String>,
    /// The name of a ConfigMap.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub config_map: Option<String>,
}

/// `at` is the path of what holds `env`.
pub fn check_variables(build: &mut Build, env: &BTreeMap<String, Variable>, at: &str) {
    for (name, variable) in env {
        let field = FieldPath::from(format!("{at}.env")).key(name);
        build.require_syntax(field.clone(), name, syntax::ENV_NAME);
        if let Variable::From(from) = variable
            && from.secret_key_ref.is_some() == from.config_map_key_ref.is_some()
        {
            build.refuse(
                field,
                "set exactly one of `secretKeyRef` and `configMapKeyRef`",
            );
        }
    }
}

/// `at` is the path of what holds `envFrom`.
pub fn check_sources(build: &mut Build, env_from: &[EnvSource], at: &str) {
    for (index, source) in env_from.iter().enumerate() {
        if source.secret.is_some() == source.config_map.is_some() {
            build.refuse(
                format!("{at}.envFrom[{index}]"),
                "set exactly one of `secret` and `configMap`",
            );
        }
    }
}

/// By name, but each after those that it uses as `$(NAME)`, since the kubelet expands only earlier ones.
pub fn in_order(env: &BTreeMap<String, Variable>) -> Vec<core::EnvVar> {
    let mut ordered = Vec::new();
    let mut seen = BTreeSet::new();
    for first in env.keys() {
        if !seen.insert(first.as_str()) {
            continue;
        }
        let mut waiting = vec![(first.as_str(), env[first].used_names())];
        while let Some((name, used)) = waiting.last_mut() {
            let Some(next) = used.pop() else {
                ordered.push(env[*name].to_env_var(name));
                waiting.pop();
                continue;
            };
            if env.contains_key(next) && seen.insert(next) {
                waiting.push((next, env[next].used_names()));
            }
        }
    }
    ordered
}

impl Variable {
    fn used_names(&self) -> Vec<&str> {
        // `$$` is an escaped `$`.
        static USE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\$|\$\(([^)]*)\)").expect("a valid pattern"));
        let Variable::Text(text) = self else {
            return Vec::new();
        };
        let names = USE.captures_iter(text).filter_map(|found| found.get(1));
        names.map(|name| name.as_str()).collect()
    }

    pub fn to_env_var(&self, name: &str) -> core::EnvVar {
        let mut variable = core::EnvVar {
            name: name.into(),
            ..Default::default()
        };
        match self {
            Variable::Text(text) => variable.value = Some(text.clone()),
            Variable::From(reference) => variable.value_from = Some(reference.to_source()),
        }
        variable
    }
}

impl Reference {
    fn to_source(&self) -> core::EnvVarSource {
        let mut source = core::EnvVarSource::default();
        if let Some(secret) = &self.secret_key_ref {
            source.secret_key_ref = Some(core::SecretKeySelector {
                name: secret.name.clone(),
                key: secret.key.clone(),
                optional: None,
            });
        }
        if let Some(config_map) = &self.config_map_key_ref {
            source.config_map_key_ref = Some(core::ConfigMapKeySelector {
                name: config_map.name.clone(),
                key: config_map.key.clone(),
                optional: None,
            });
        }
        source
    }
}

impl EnvSource {
    pub fn to_env_from(&self) -> core::EnvFromSource {
        let mut source = core::EnvFromSource::default();
        if let Some(name) = &self.secret {
            source.secret_ref = Some(core::SecretEnvSource {
                name: name.clone(),
                optional: None,
            });
        }
        if let Some(name) = &self.config_map {
            source.config_map_ref = Some(core::ConfigMapEnvSource {
                name: name.clone(),
                optional: None,
            });
        }
        source
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn a_variable_follows_those_that_it_uses() {
        let cases = [
            (value!({"B": "$(A)", "A": "$(OTHER)"}), "AB"),
            (
                value!({"A": "$(C)/a", "B": "", "C": "$(D)", "D": ""}),
                "DCAB",
            ),
            (value!({"A": "$$(B) $B", "B": ""}), "AB"),
            (value!({"A": "$(B)", "B": "$(A)$(B)"}), "BA"),
        ];
        for (written, expected) in cases {
            let ordered = in_order(&written.parse().unwrap());
            let names: String = ordered.iter().map(|each| each.name.as_str()).collect();
            assert_eq!(names, expected, "{written}");
        }
    }
}
