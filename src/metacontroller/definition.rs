//! The controller that has Metacontroller call `beget serve`.

use std::time::Duration;

use super::{Controller, Flavor};
use crate::applier::metacontroller::UpdateMethod;
use crate::object::GroupKind;
use crate::value::{Value, value};

/// How long `beget serve` may take. Metacontroller's default is to wait 10 s.
pub const ANSWER_TIMEOUT: Duration = Duration::from_secs(35);
const TIME_IN_TRANSIT: Duration = Duration::from_secs(5);
/// A parent's finalizer is `metacontroller.io/compositecontroller-NAME`, with at most 63 characters after the slash.
const LONGEST_NAME_WITH_FINALIZER: usize = 63 - "compositecontroller-".len();

/// A type of object, as a controller names it.
#[derive(Clone)]
pub struct Resource {
    pub of: GroupKind,
    pub api_version: String,
    pub plural: String,
}

pub struct Definition<'a> {
    pub flavor: Flavor,
    pub parent: Resource,
    pub children: Vec<Resource>,
    /// The controller of the kind's hook, which has the selectors and may list more types of children.
    pub written: Controller,
    /// For parents that `written` does not select.
    pub label_selector: Option<Value>,
    pub has_finalize_hook: bool,
    pub url: &'a str,
}

impl Resource {
    /// As kubectl names it. So is its controller.
    pub fn name(&self) -> String {
        match self.of.group.as_str() {
            "" => self.plural.clone(),
            group => format!("{}.{group}", self.plural),
        }
    }

    pub fn can_have_finalizer(&self) -> bool {
        self.name().len() <= LONGEST_NAME_WITH_FINALIZER
    }

    fn rule(&self) -> Value {
        value!({"apiVersion": self.api_version, "resource": self.plural})
    }
}

impl Definition<'_> {
    pub fn manifest(&self) -> Value {
        let timeout = format!("{}s", (ANSWER_TIMEOUT + TIME_IN_TRANSIT).as_secs());
        let hook = value!({"webhook": {"url": self.url, "timeout": timeout}});
        let mut hooks = value!({"sync": hook});
        if self.has_finalize_hook {
            hooks.set("finalize", hook);
        }
        let mut manifest = match self.flavor {
            Flavor::Composite => value!({"kind": "CompositeController", "spec": {
                "generateSelector": true,
                "parentResource": self.parent_rules()[0],
                "childResources": self.child_rules(),
            }}),
            Flavor::Decorator => value!({"kind": "DecoratorController", "spec": {
                "resources": self.parent_rules(),
                "attachments": self.child_rules(),
            }}),
        };
        manifest.set("apiVersion", "metacontroller.k8s.io/v1alpha1");
        manifest.set("metadata", value!({"name": self.parent.name()}));
        manifest.entry("spec").set("hooks", hooks);
        manifest
    }

    /// There is at least one.
    fn parent_rules(&self) -> Vec<Value> {
        let mut rules = Vec::new();
        for written in self.written.rules_for(&self.parent.of, &self.parent.plural) {
            let mut rule = self.parent.rule();
            for key in ["labelSelector", "annotationSelector"] {
                if written[key].is_set() {
                    rule.set(key, written[key].clone());
                }
            }
            rules.push(rule);
        }
        if rules.is_empty() {
            let mut rule = self.parent.rule();
            if let Some(selector) = &self.label_selector {
                rule.set("labelSelector", selector.clone());
            }
            rules.push(rule);
        }
        rules
    }

    fn child_rules(&self) -> Vec<Value> {
        let mut rules = Vec::new();
        for child in &self.children {
            rules.push(with_method(child.rule(), update_method(&child.of)));
        }
        for written in self.written.child_rules() {
            let is_same = |rule: &Value| {
                rule["apiVersion"] == written["apiVersion"]
                    && rule["resource"] == written["resource"]
            };
            if !rules.iter().any(is_same) {
                let rule =
                    value!({"apiVersion": written["apiVersion"], "resource": written["resource"]});
                let method = match written["resource"].text() {
                    "workflows" => UpdateMethod::OnDelete,
                    _ => UpdateMethod::InPlace,
                };
                rules.push(with_method(rule, method));
            }
        }
        rules
    }
}

/// It is never `Recreate`, which deletes a child to update it.
pub(super) fn update_method(child: &GroupKind) -> UpdateMethod {
    // Argo writes its progress into a Workflow, which must then be left alone.
    if child.kind == "Workflow" {
        UpdateMethod::OnDelete
    } else {
        UpdateMethod::InPlace
    }
}

fn with_method(mut rule: Value, method: UpdateMethod) -> Value {
    rule.set("updateStrategy", value!({"method": method.name()}));
    rule
}
