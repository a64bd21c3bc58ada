//! A container's environment variables: `env` and `envFrom`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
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

impl Variable {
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
