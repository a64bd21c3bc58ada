//! The CompositeController that has Metacontroller call `beget serve`.

use crate::object::GroupKind;
use crate::value::{Value, value};

/// A type of object, as a controller names it.
pub struct Resource {
    pub of: GroupKind,
    pub api_version: String,
    pub plural: String,
}

pub fn composite_controller(parent: &Resource, children: &[Resource], url: &str) -> Value {
    let child_rules: Vec<Value> = children.iter().map(child_rule).collect();
    value!({
        "apiVersion": "metacontroller.k8s.io/v1alpha1",
        "kind": "CompositeController",
        "metadata": {"name": format!("{}.{}", parent.plural, parent.of.group)},
        "spec": {
            "generateSelector": true,
            "parentResource": {"apiVersion": parent.api_version, "resource": parent.plural},
            "childResources": child_rules,
            "hooks": {"sync": {"webhook": {"url": url}}},
        },
    })
}

fn child_rule(child: &Resource) -> Value {
    // Argo writes its progress into a Workflow, which must then be left alone.
    let method = if child.of.kind == "Workflow" {
        "OnDelete"
    } else {
        "InPlace"
    };
    value!({"apiVersion": child.api_version, "resource": child.plural, "updateStrategy": {"method": method}})
}
