//! The rules of Metacontroller. It reads no annotation of a child.

use super::{Actor, Effect, Leaving, Outcome, Reason};
use crate::object::{Object, split_api_version};
use crate::schema::Catalog;
use crate::value::Value;

/// A CompositeController's `childResources`, or a DecoratorController's `attachments`.
#[derive(Debug, PartialEq)]
pub struct ChildRules(pub Vec<Value>);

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
        let effect = match method {
            "InPlace" | "RollingInPlace" => Effect::Updates,
            "Recreate" | "RollingRecreate" => Effect::Recreates,
            _ => Effect::Skips,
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
        let of = &child.id.of;
        let resource = self.catalog.plural(of);
        self.rules.0.iter().find(|rule| {
            let (group, _) = split_api_version(rule["apiVersion"].text());
            of.group == group && rule["resource"] == *resource
        })
    }
}

fn unlisted() -> Reason {
    Reason::Stated("a controller that does not list its kind".into())
}
