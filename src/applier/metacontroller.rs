//! The rules of Metacontroller. It reads no annotation of a child.

use super::{Actor, Effect, Leaving, Outcome, Reason};
use crate::object::{GroupKind, Object, split_api_version};
use crate::schema::Catalog;
use crate::value::Value;

/// A CompositeController's `childResources`, or a DecoratorController's `attachments`.
#[derive(Debug, PartialEq)]
pub struct ChildRules(pub Vec<Value>);

/// What happens to a child that differs from a hook's response, whether all at once or rolling. The mildest is first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum UpdateMethod {
    OnDelete,
    InPlace,
    Recreate,
}

#[derive(Clone, Copy)]
pub struct Metacontroller<'a> {
    pub rules: &'a ChildRules,
    pub catalog: &'a Catalog,
}

impl<'a> Metacontroller<'a> {
    pub fn update(self, child: &Object) -> Outcome {
        let by = Actor::Metacontroller;
        let Some(rule) = self.rule_for(child) else {
            return by.outcome(Effect::Skips, unlisted());
        };
        let method = rule.at("updateStrategy.method").text();
        let effect = match UpdateMethod::of_rule(rule) {
            UpdateMethod::InPlace => Effect::Updates,
            UpdateMethod::Recreate => Effect::Recreates,
            UpdateMethod::OnDelete => Effect::Skips,
        };
        let reason = match method {
            "" => "the default update method, `OnDelete`".into(),
            _ => format!("the update method `{method}`"),
        };
        by.outcome(effect, Reason::Stated(reason))
    }

    /// It creates a child of any kind with an owner reference, but looks again only at those that it lists.
    pub fn keeps(self, child: &Object, leaving: Leaving) -> Option<Reason> {
        match leaving {
            Leaving::With(_) => None,
            _ if self.rule_for(child).is_some() => None,
            _ => Some(unlisted()),
        }
    }

    fn rule_for(self, child: &Object) -> Option<&'a Value> {
        rule_for(&self.rules.0, &child.id.of, self.catalog)
    }
}

impl UpdateMethod {
    /// As a controller spells it.
    pub fn name(self) -> &'static str {
        match self {
            UpdateMethod::OnDelete => "OnDelete",
            UpdateMethod::InPlace => "InPlace",
            UpdateMethod::Recreate => "Recreate",
        }
    }

    pub fn of_rule(rule: &Value) -> UpdateMethod {
        match rule.at("updateStrategy.method").text() {
            "InPlace" | "RollingInPlace" => UpdateMethod::InPlace,
            "Recreate" | "RollingRecreate" => UpdateMethod::Recreate,
            _ => UpdateMethod::OnDelete,
        }
    }
}

pub fn rule_for<'a>(rules: &'a [Value], of: &GroupKind, catalog: &Catalog) -> Option<&'a Value> {
    let resource = catalog.plural(of);
    rules.iter().find(|rule| {
        let (group, _) = split_api_version(rule["apiVersion"].text());
        of.group == group && rule["resource"] == *resource
    })
}

fn unlisted() -> Reason {
    Reason::Stated("a controller that does not list its kind".into())
}
