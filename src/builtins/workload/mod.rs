//! The part of a `spec` that App, Container and Job share, and the container and the pod that it describes.

mod claim;
mod env;
mod mount;
mod resources;
pub mod security;

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use super::build::Build;
use super::manifest::non_empty;
use crate::syntax;
use crate::value::FieldPath;
pub use claim::{Sharing, check_sharing, sharing};
pub use env::{EnvSource, KeyRef, Variable};
pub use mount::{Mount, PodVolumes, claim_volumes, volume_mounts};
use resources::Resources;

/// The name of every project's service account.
pub const SERVICE_ACCOUNT: &str = "project";

/// What a container runs with.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Runtime {
    /// Environment variables by name: a string, or one key of a Secret or a ConfigMap.
    pub env: BTreeMap<String, Variable>,
    /// Secrets and ConfigMaps whose keys all become environment variables.
    pub env_from: Vec<EnvSource>,
    /// CPU, memory and devices. Unless set, a container requests 100m of CPU and 128Mi of memory.
    pub resources: Resources,
    /// The labels that a node must have.
    pub node_selector: BTreeMap<String, String>,
    /// The nodes' taints that are acceptable.
    pub tolerations: Vec<Toleration>,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Toleration {
    /// The taint's key.
    key: String,
    /// The taint's value. Without it, any value is tolerated.
    value: Option<String>,
    /// The taint's effect. Without it, every effect is tolerated.
    #[schemars(extend("enum" = ["NoSchedule", "PreferNoSchedule", "NoExecute"]))]
    effect: Option<String>,
}

impl Runtime {
    /// Reports what the API server would refuse only when the pod is made. `at` is this runtime's path.
    pub fn check(&self, build: &mut Build, at: &str) {
        security::check_default_level(build);
        env::check_variables(build, &self.env, at);
        env::check_sources(build, &self.env_from, at);
        for (key, value) in &self.node_selector {
            let field = FieldPath::from(format!("{at}.nodeSelector")).key(key);
            build.require_syntax(field.clone(), key, syntax::QUALIFIED_NAME);
            build.require_syntax(field, value, syntax::LABEL_VALUE);
        }
        for problem in self.resources.problems(at) {
            build.report(problem);
        }
    }

    /// This runtime over a more general one.
    pub fn over(self, general: Runtime) -> Runtime {
        let mut merged = general;
        merged.env.extend(self.env);
        merged.env_from.extend(self.env_from);
        merged.node_selector.extend(self.node_selector);
        merged.tolerations.extend(self.tolerations);
        if !self.resources.is_empty() {
            merged.resources = self.resources;
        }
        merged
    }

    pub fn container(&self, name: &str, image: &str) -> core::Container {
        let env_from = self.env_from.iter().map(EnvSource::to_env_from);
        core::Container {
            name: name.into(),
            image: Some(image.into()),
            env: non_empty(env::in_order(&self.env)),
            env_from: non_empty(env_from.collect()),
            resources: Some(self.resources.to_requirements()),
            ..Default::default()
        }
    }

    /// A pod that is placed as this runtime asks.
    pub fn pod(&self) -> core::PodSpec {
        let mut tolerations: Vec<core::Toleration> = self
            .tolerations
            .iter()
            .map(Toleration::to_toleration)
            .collect();
        // Nodes with a device are usually tainted with its name.
        for device in self.resources.devices() {
            tolerations.push(core::Toleration {
                key: Some(device.into()),
                operator: Some("Exists".into()),
                effect: Some("NoSchedule".into()),
                ..Default::default()
            });
        }
        core::PodSpec {
            node_selector: non_empty(self.node_selector.clone()),
            tolerations: non_empty(tolerations),
            ..Default::default()
        }
    }
}

impl Toleration {
    fn to_toleration(&self) -> core::Toleration {
        let operator = match self.value {
            Some(_) => "Equal",
            None => "Exists",
        };
        core::Toleration {
            key: Some(self.key.clone()),
            operator: Some(operator.into()),
            value: self.value.clone(),
            effect: self.effect.clone(),
            toleration_seconds: None,
        }
    }
}

pub fn image_pull_secrets(names: &[String]) -> Option<Vec<core::LocalObjectReference>> {
    let references = names
        .iter()
        .map(|name| core::LocalObjectReference { name: name.clone() });
    non_empty(references.collect())
}
