//! The pod of one template of a Workflow.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::config::ArgoConfig;
use super::containers::{self, RUN_VOLUME, STAGING_VOLUME};
use super::merge::merge;
use super::patch::Patch;
use super::reach::{POD_KINDS, Reached};
use super::tags::Tags;
use super::{WORKFLOW_LABEL, claim_name, executor};
use crate::admission::UNKNOWN;
use crate::admission::made::child::{self, POD};
use crate::admission::made::{Certainty, Made, Sources};
use crate::admission::stored::edit::{mapping, push, put};
use crate::object::Object;
use crate::value::{FieldPath, Map, Value};

/// A pod's name ends in a hash of its node's.
const HASH_IN_NAME: &str = "1000000000";

/// A place where settings are written.
#[derive(Clone, Copy)]
struct Level<'a> {
    value: &'a Value,
    path: &'a str,
}

struct Draft<'a> {
    workflow: &'a Object,
    of_template: Level<'a>,
    of_caller: Level<'a>,
    of_workflow: Level<'a>,
    spec: Value,
    sources: Sources,
}

/// The error is the path of a patch that cannot be read.
pub fn build(
    workflow: &Object,
    reached: &Reached,
    tags: &Tags,
    config: Option<&ArgoConfig>,
) -> Result<Made, FieldPath> {
    let template = with_defaults(reached.template, workflow.value.at("spec.templateDefaults"));
    let mut draft = Draft {
        workflow,
        of_template: Level {
            value: &template,
            path: &reached.path,
        },
        of_caller: Level {
            value: reached.caller,
            path: &reached.caller_path,
        },
        of_workflow: Level {
            value: &workflow.value["spec"],
            path: "spec",
        },
        spec: mapping([("restartPolicy", "Never".into())]),
        sources: Sources::near(reached.path.clone()),
    };
    executor::add_to(&mut draft.spec, &workflow.value["spec"], &template, config);
    containers::add_written(
        &mut draft.spec,
        &template,
        &reached.path,
        config,
        &mut draft.sources,
    );
    draft.add_settings();
    draft.add_volumes();
    draft.patch(tags)?;
    containers::wrap(&mut draft.spec);

    let mut made = draft.into_pod();
    tags.resolve_in(&mut made.object.value);
    made.items_at_once = reached.at_once;
    made.certainty = if reached.is_conditional {
        Certainty::Conditional
    } else if config.is_some() {
        Certainty::AsConfigured
    } else {
        Certainty::AsWritten
    };
    Ok(made)
}

/// The template keeps its own kind, whichever the defaults have.
fn with_defaults<'a>(template: &'a Value, defaults: &Value) -> Cow<'a, Value> {
    if defaults.as_map().is_none() {
        return Cow::Borrowed(template);
    }
    let mut merged = defaults.clone();
    for kind in POD_KINDS {
        if template[kind].is_null() {
            merged.remove(kind);
        }
    }
    merge(&mut merged, template);
    Cow::Owned(merged)
}

impl Draft<'_> {
    fn add_settings(&mut self) {
        let template = self.of_template;
        let workflow = self.of_workflow;
        for key in ["affinity", "nodeSelector", "tolerations"] {
            self.take(key, key, &[workflow, self.of_caller, template]);
        }
        for key in [
            "automountServiceAccountToken",
            "resourceClaims",
            "schedulerName",
            "securityContext",
            "serviceAccountName",
        ] {
            self.take(key, key, &[workflow, template]);
        }
        for key in ["dnsConfig", "dnsPolicy", "hostNetwork", "imagePullSecrets"] {
            self.take(key, key, &[workflow]);
        }
        self.take("resources", "podResources", &[workflow, template]);
        self.take("priorityClassName", "podPriorityClassName", &[workflow]);
        self.take("priorityClassName", "priorityClassName", &[template]);
        self.take(
            "activeDeadlineSeconds",
            "activeDeadlineSeconds",
            &[template],
        );

        if self.spec["automountServiceAccountToken"].is_true() {
            self.spec.remove("automountServiceAccountToken");
        }
        // What is left of a longer deadline depends on when the pod starts.
        if workflow.value["activeDeadlineSeconds"].is_set()
            || template.value["timeout"].is_set()
            || self.spec["activeDeadlineSeconds"].as_str().is_some()
        {
            self.spec.set("activeDeadlineSeconds", UNKNOWN);
        }
        for level in [workflow, template] {
            for alias in level.value["hostAliases"].items() {
                push(self.spec.entry("hostAliases"), alias.clone());
            }
        }
    }

    /// Sets a field of the pod to `key` of the last level that has it.
    fn take(&mut self, field: &str, key: &str, levels: &[Level]) {
        for level in levels.iter().rev() {
            let value = &level.value[key];
            let is_empty = match value {
                Value::List(items) => items.is_empty(),
                Value::Map(map) => map.is_empty() && key == "nodeSelector",
                _ => value.is_null() || value == "",
            };
            if !is_empty {
                self.spec.set(field, value.clone());
                self.sources
                    .copied(format!("spec.{field}"), format!("{}.{key}", level.path));
                return;
            }
        }
    }

    /// It gets all of the template's, but only those of the Workflow's that a container mounts.
    fn add_volumes(&mut self) {
        let mut wanted = mounted_volumes(&self.spec);
        self.spec.set(
            "volumes",
            vec![empty_dir(RUN_VOLUME), empty_dir("tmp-dir-argo")],
        );
        let Level {
            value: template,
            path,
        } = self.of_template;
        for (index, volume) in template["volumes"].items().iter().enumerate() {
            wanted.remove(volume["name"].text());
            self.add_volume(volume.clone(), format!("{path}.volumes[{index}]"));
        }
        let spec = self.of_workflow.value;
        for (index, volume) in spec["volumes"].items().iter().enumerate() {
            if wanted.remove(volume["name"].text()) {
                self.add_volume(volume.clone(), format!("spec.volumes[{index}]"));
            }
        }
        for (index, claim) in spec["volumeClaimTemplates"].items().iter().enumerate() {
            let name = claim.at("metadata.name");
            if wanted.remove(name.text()) {
                let source = mapping([("claimName", claim_name(self.workflow, claim).into())]);
                let volume = mapping([("name", name.clone()), ("persistentVolumeClaim", source)]);
                self.add_volume(volume, format!("spec.volumeClaimTemplates[{index}]"));
            }
        }
        if !template.at("inputs.artifacts").items().is_empty() {
            push(self.spec.entry("volumes"), empty_dir("input-artifacts"));
        }
        if wanted.contains(STAGING_VOLUME) {
            push(self.spec.entry("volumes"), empty_dir(STAGING_VOLUME));
        }
    }

    fn add_volume(&mut self, volume: Value, source: String) {
        let place = self.spec["volumes"].items().len();
        self.sources
            .copied(format!("spec.volumes[{place}]"), source);
        push(self.spec.entry("volumes"), volume);
    }

    fn patch(&mut self, tags: &Tags) -> Result<(), FieldPath> {
        for level in [self.of_workflow, self.of_template] {
            let written = &level.value["podSpecPatch"];
            if written.is_null() || written == "" {
                continue;
            }
            let path = format!("{}.podSpecPatch", level.path);
            match Patch::read(written, tags) {
                Some(patch) => patch.apply(&mut self.spec, &path, &mut self.sources),
                None => return Err(path.into()),
            }
        }
        Ok(())
    }

    fn into_pod(mut self) -> Made {
        let workflow = self.workflow;
        let template = self.of_template.value;
        let name = match template["name"].text() {
            "" => format!("{}-{HASH_IN_NAME}", workflow.id.name),
            step => format!(
                "{}-{}-{HASH_IN_NAME}",
                workflow.id.name,
                step.to_lowercase()
            ),
        };
        let mut pod = child::with_spec(workflow, POD, &name, self.spec);
        child::set_owner(&mut pod, workflow);
        child::label(&mut pod, "workflows.argoproj.io/completed", "false");
        child::label(&mut pod, WORKFLOW_LABEL, workflow.id.name.clone());
        for key in [
            "kubectl.kubernetes.io/default-container",
            "workflows.argoproj.io/node-id",
            "workflows.argoproj.io/node-name",
        ] {
            child::annotate(&mut pod, key, UNKNOWN);
        }
        // The controller copies the Workflow's over the template's when it looks the template up.
        for written in [
            &template["metadata"],
            &self.of_workflow.value["podMetadata"],
        ] {
            for list in ["annotations", "labels"] {
                for (key, value) in written[list].entries() {
                    put(child::metadata(&mut pod).entry(list), key, value.clone());
                }
            }
        }
        if template["metadata"].entries().is_empty()
            && self.of_workflow.value["podMetadata"].is_set()
        {
            self.sources.copied("metadata", "spec.podMetadata");
        } else {
            self.sources
                .copied("metadata", format!("{}.metadata", self.of_template.path));
        }
        Made::new(pod, 1, self.sources)
    }
}

fn mounted_volumes(spec: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for list in ["containers", "initContainers"] {
        for container in spec[list].items() {
            for mount in container["volumeMounts"].items() {
                names.insert(mount["name"].text().to_owned());
            }
        }
    }
    names
}

fn empty_dir(name: &str) -> Value {
    mapping([("emptyDir", Map::default().into()), ("name", name.into())])
}
