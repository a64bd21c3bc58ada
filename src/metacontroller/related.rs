//! Finds among the inputs the related objects that a customize hook asks for.

use super::resource::ResourceType;
use super::{Controller, Decoding, HookVersion};
use crate::logic::{Context, Guess};
use crate::object::{GroupKind, Id, Object, Scope};
use crate::problem::{Code, Problem};
use crate::selector;
use crate::value::{Value, value};

const RULE_FIELDS: [&str; 6] = [
    "apiVersion",
    "resource",
    "labelSelector",
    "namespaceSelector",
    "namespace",
    "names",
];

/// The `related` field of a sync request: objects by type, and then by name.
///
/// The customize hook's version decides which objects are listed, and the sync hook's which of those it is sent.
pub fn find(
    customize_response: &Value,
    parent: &Id,
    controller: &Controller,
    context: &Context,
    guesses: &mut Vec<Guess>,
) -> Result<Value, Problem> {
    if controller.decoding("customize") == Decoding::Strict {
        refuse_unknown_fields(customize_response)?;
    }
    let is_confined =
        |hook| controller.version(hook) == HookVersion::V1 && !parent.namespace.is_empty();
    let mut related = value!({});
    for written in customize_response["relatedResources"].items() {
        let mut rule = Rule::read(written)?;
        let resource_type = ResourceType::of_rule(written, context, guesses);
        if !is_namespaced(&resource_type.kind, context) {
            rule.require_no_namespace_selector(written)?;
        } else if is_confined("customize") {
            rule.confine_to(&parent.namespace, written)?;
        }
        let by_name = related.entry(&resource_type.key);
        if by_name.is_null() {
            *by_name = value!({});
        }
        for input in context.inputs.list(&resource_type.kind, None) {
            let object = &input.object;
            if !rule.selects(object, context) {
                continue;
            }
            // A sync hook of version 1 sees only its parent's namespace, and names go without it.
            let name = if !is_confined("sync") {
                object.id.qualified_name()
            } else if object.id.namespace == parent.namespace {
                object.id.name.to_string()
            } else {
                continue;
            };
            by_name.set(&name, context.with_defaults(object).into_owned());
        }
    }
    Ok(related)
}

fn refuse_unknown_fields(response: &Value) -> Result<(), Problem> {
    let refuse = |object: &Value, known: &[&'static str]| {
        let mut fields = object.entries().iter().map(|(key, _)| key.as_str());
        let Some(unknown) = fields.find(|field| !known.contains(field)) else {
            return Ok(());
        };
        let message = format!("the customize hook's reply has the unknown field `{unknown}`");
        Err(Problem::new(Code::Logic, message).choose_from(unknown, known.iter().copied()))
    };
    refuse(response, &["relatedResources"])?;
    for rule in response["relatedResources"].items() {
        refuse(rule, &RULE_FIELDS)?;
    }
    Ok(())
}

/// Without its CRD, a kind is taken to be what its objects are.
fn is_namespaced(of: &GroupKind, context: &Context) -> bool {
    let of_logic = context.kinds.get(of).map(|kind| kind.scope);
    if let Some(scope) = of_logic.or_else(|| context.catalog.scope(of)) {
        return scope == Scope::Namespaced;
    }
    let objects = context.inputs.list(of, None);
    objects
        .first()
        .is_none_or(|input| !input.object.id.namespace.is_empty())
}

fn invalid_rule(written: &Value, hint: &str) -> Problem {
    let message = format!("the customize hook gave an invalid rule: {written}");
    Problem::new(Code::Logic, message).hint(hint)
}

/// An item of `relatedResources`. What it leaves out selects everything.
struct Rule<'a> {
    names: &'a [Value],
    namespace: Option<&'a str>,
    label_selector: &'a Value,
    namespace_selector: &'a Value,
}

impl<'a> Rule<'a> {
    fn read(written: &'a Value) -> Result<Rule<'a>, Problem> {
        let rule = Rule {
            names: written["names"].items(),
            namespace: written["namespace"]
                .as_str()
                .filter(|name| !name.is_empty()),
            label_selector: &written["labelSelector"],
            namespace_selector: &written["namespaceSelector"],
        };
        if written["resource"].text().is_empty() || rule.has_conflict() {
            return Err(invalid_rule(
                written,
                "a rule needs `resource`; `names` excludes selectors, and `namespace` excludes `namespaceSelector`",
            ));
        }
        Ok(rule)
    }

    /// What version 1 allows a namespaced parent.
    fn confine_to(&mut self, namespace: &'a str, written: &Value) -> Result<(), Problem> {
        if self.namespace_selector.is_set()
            || self.namespace.is_some_and(|other| other != namespace)
        {
            let hint = format!(
                "in version 1, Metacontroller refuses a rule that reaches beyond `{namespace}`; \
                 give the customize and sync hooks `version: v2`"
            );
            return Err(invalid_rule(written, &hint));
        }
        // Metacontroller looks for `names` in every namespace all the same.
        if self.names.is_empty() {
            self.namespace = Some(namespace);
        }
        Ok(())
    }

    fn require_no_namespace_selector(&self, written: &Value) -> Result<(), Problem> {
        if self.namespace_selector.is_set() {
            let hint = "`namespaceSelector` is only for resources that are in a namespace";
            return Err(invalid_rule(written, hint));
        }
        Ok(())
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
