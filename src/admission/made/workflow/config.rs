//! Argo Workflows' `workflow-controller-configmap`, as far as it shapes pods.

use crate::object::{Id, Object};
use crate::value::{Map, Value};
use crate::yaml;

/// Argo's Helm chart puts its release's name before it.
const NAME: &str = "workflow-controller-configmap";
const INSTANCE_LABEL: &str = "workflows.argoproj.io/controller-instanceid";
const SECTIONS: [&str; 4] = [
    "executor",
    "initlessPod",
    "mainContainer",
    "workflowDefaults",
];

/// The settings of each controller in the repository.
#[derive(Default)]
pub struct ArgoConfigs(Vec<Installed>);

struct Installed {
    id: Id,
    /// `None` if it is encrypted or malformed.
    config: Option<ArgoConfig>,
}

/// The default is what a controller with an empty ConfigMap has.
#[derive(Default)]
pub struct ArgoConfig {
    pub source: Option<Id>,
    settings: Value,
}

/// What the repository says of the controller that will run a Workflow.
#[derive(Clone, Copy)]
pub enum Argo<'a> {
    Configured(&'a ArgoConfig),
    NotInRepository,
    Unreadable(&'a Id),
    /// This ConfigMap or another.
    Ambiguous(&'a Id),
}

impl<'a> Argo<'a> {
    pub fn config(self) -> Option<&'a ArgoConfig> {
        match self {
            Argo::Configured(config) => Some(config),
            _ => None,
        }
    }
}

impl ArgoConfigs {
    pub fn reads(id: &Id) -> bool {
        id.of.is("ConfigMap") && id.name.ends_with(NAME)
    }

    pub fn new(config_maps: &[Object]) -> ArgoConfigs {
        let mut installed = Vec::new();
        for config_map in config_maps {
            installed.push(Installed {
                id: config_map.id.clone(),
                config: ArgoConfig::read(config_map),
            });
        }
        ArgoConfigs(installed)
    }

    pub fn for_workflow(&self, workflow: &Object) -> Argo<'_> {
        let mut candidates: Vec<&Installed> = self.0.iter().collect();
        candidates.retain(|one| one.may_run(workflow));
        let Some(first) = candidates.first().copied() else {
            return Argo::NotInRepository;
        };
        if candidates.len() > 1 {
            // Several controllers take the same Workflows only if each is limited to its namespace by a flag.
            candidates.retain(|one| one.id.namespace == workflow.id.namespace);
        }
        let [only] = candidates.as_slice() else {
            return Argo::Ambiguous(&first.id);
        };
        match &only.config {
            Some(config) => Argo::Configured(config),
            None => Argo::Unreadable(&only.id),
        }
    }
}

impl Installed {
    fn may_run(&self, workflow: &Object) -> bool {
        let Some(config) = &self.config else {
            return true;
        };
        let instance = workflow.value.at("metadata.labels")[INSTANCE_LABEL].text();
        let watched = config.settings["namespace"].text();
        config.settings["instanceID"].text() == instance
            && (watched.is_empty() || watched == workflow.id.namespace)
    }
}

impl ArgoConfig {
    /// `None` if it is malformed. All settings are under the key `config`, which must then be the only one, or else
    /// each has a key of its own.
    pub fn setting(config_map: &Object, name: &str) -> Option<Value> {
        let data = &config_map.value["data"];
        if data["config"].is_null() {
            return parse(&data[name]);
        }
        let all = parse(&data["config"])?;
        let is_well_formed = data.entries().len() == 1 && is_section(&all);
        is_well_formed.then(|| all[name].clone())
    }

    fn read(config_map: &Object) -> Option<ArgoConfig> {
        let mut settings = Value::Map(Map::default());
        for name in SECTIONS {
            let section = ArgoConfig::setting(config_map, name).filter(is_section)?;
            settings.set(name, section);
        }
        for name in ["instanceID", "namespace"] {
            settings.set(name, ArgoConfig::setting(config_map, name)?);
        }
        Some(ArgoConfig {
            source: Some(config_map.id.clone()),
            settings,
        })
    }

    pub(super) fn executor(&self) -> &Value {
        &self.settings["executor"]
    }

    pub(super) fn main_container(&self) -> &Value {
        &self.settings["mainContainer"]
    }

    pub(super) fn default_spec(&self) -> &Value {
        self.settings.at("workflowDefaults.spec")
    }

    /// Whether one container, `supervisor`, does the work of `init` and `wait`.
    pub(super) fn is_initless(&self) -> bool {
        self.settings.at("initlessPod.enabled").is_true()
    }
}

fn is_section(value: &Value) -> bool {
    value.is_null() || value.as_map().is_some()
}

fn parse(text: &Value) -> Option<Value> {
    if text.text().trim().is_empty() {
        return Some(Value::Null);
    }
    let document = yaml::read_one("", text.text().as_bytes()).ok()?;
    Some(document.value)
}
