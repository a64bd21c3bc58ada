//! Finds among the inputs the related objects that a customize hook asks for.

use super::HookVersion;
use super::resource::ResourceType;
use crate::logic::{Context, Guess};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::selector;
use crate::value::{Value, value};

/// The `related` field of a sync request: objects by type, and then by name.
pub fn find(
    customize_response: &Value,
    parent: &Id,
    version: HookVersion,
    context: &Context,
    guesses: &mut Vec<Guess>,
) -> Result<Value, Problem> {
    // In version 1, a namespaced parent sees only its own namespace, and names go without it.
    let sees_all_namespaces = version == HookVersion::V2 || parent.namespace.is_empty();
    let mut related = value!({});
    for written in customize_response["relatedResources"].items() {
        let rule = Rule::read(written)?;
        let resource_type = ResourceType::of_rule(written, context, guesses);
        let by_name = related.entry(&resource_type.key);
        if by_name.is_null() {
            *by_name = value!({});
        }
        for input in context.inputs.list(&resource_type.kind, None) {
            let object = &input.object;
            let is_visible = sees_all_namespaces || object.id.namespace == parent.namespace;
            if !is_visible || !rule.selects(object, context) {
                continue;
            }
            let name = if sees_all_namespaces {
                object.id.qualified_name()
            } else {
                object.id.name.to_string()
            };
            by_name.set(&name, context.with_defaults(object).into_owned());
        }
    }
    Ok(related)
}

/// An item of `relatedResources`. What it leaves out selects everything.
struct Rule<'a> {
    names: &'a [Value],
    namespace: Option<&'a str>,
    label_selector: &'a Value,
    namespace_selector: &'a Value,
}

impl Rule<'_> {
    fn read(written: &Value) -> Result<Rule<'_>, Problem> {
        let rule = Rule {
            names: written["names"].items(),
            namespace: written["namespace"]
                .as_str()
                .filter(|name| !name.is_empty()),
            label_selector: &written["labelSelector"],
            namespace_selector: &written["namespaceSelector"],
        };
        if written["resource"].text().is_empty() || rule.has_conflict() {
            let message = format!("the customize hook gave an invalid rule: {written}");
            return Err(Problem::new(Code::Logic, message).hint(
                "a rule needs `resource`; `names` excludes selectors, and `namespace` excludes `namespaceSelector`",
            ));
        }
        Ok(rule)
    }

    fn has_conflict(&self) -> bool {
        let has_selector = self.label_selector.is_set() || self.namespace_selector.is_set();
        (!self.names.is_empty() && has_selector)
            || (self.namespace.is_some() && self.namespace_selector.is_set())
    }

    fn selects(&self, object: &Object, context: &Context) -> bool {
        self.selects_name(&object.id.name)
            && self.selects_namespace(&object.id.namespace, context)
            && selector::matches(self.label_selector, &object.value["metadata"]["labels"])
    }

    fn selects_name(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|wanted| wanted == name)
    }

    fn selects_namespace(&self, namespace: &str, context: &Context) -> bool {
        if self.namespace_selector.is_set() {
            return selector::matches(
                self.namespace_selector,
                &namespace_labels(namespace, context),
            );
        }
        let is_cluster_scoped = namespace.is_empty();
        is_cluster_scoped || self.namespace.is_none_or(|wanted| wanted == namespace)
    }
}

fn namespace_labels(name: &str, context: &Context) -> Value {
    let id = Id {
        of: GroupKind::new("", "Namespace"),
        namespace: "".into(),
        name: name.into(),
    };
    let mut labels = match context.inputs.get(&id) {
        Some(input) => input.object.value.at("metadata.labels").clone(),
        None => Value::Null,
    };
    // The API server gives every Namespace this label.
    labels.set("kubernetes.io/metadata.name", name);
    labels
}
