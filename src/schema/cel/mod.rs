//! A schema's `x-kubernetes-validations`. A rule that cannot be evaluated is "not checked", never a refusal.

mod analysis;
mod convert;
mod cost;
mod functions;
mod guarded;
mod optionals;
mod parse;
mod reads;
mod rule;
mod types;

use std::collections::HashMap;

pub use analysis::{Analysis, Analyzer, Purpose};
pub use guarded::{GuardedPath, guarded_paths};
pub(super) use rule::CelRule;
use rule::RuleInput;
pub use types::Subject;

use super::{List, Shape, validate};
use crate::problem::{Code, Findings};
use crate::value::Value;

/// The rules that hold for any object.
pub(super) fn check<'v>(shape: Shape, value: &'v Value, findings: &mut Findings<'v>) {
    walk(shape, None, value, Rules::Validation, findings);
}

/// The rules that look at `oldSelf`. `old` is null for an object that is new.
pub(super) fn check_update<'v>(
    shape: Shape,
    old: &Value,
    new: &'v Value,
    findings: &mut Findings<'v>,
) {
    walk(shape, Some(old), new, Rules::Transition, findings);
}

/// Which rules a walk evaluates.
#[derive(Clone, Copy)]
enum Rules {
    Validation,
    Transition,
}

impl Rules {
    fn include(self, rule: &CelRule, old: Option<&Value>) -> bool {
        match self {
            Rules::Validation => !rule.is_transition(),
            Rules::Transition => rule.is_transition() && (old.is_some() || rule.optional_old_self),
        }
    }
}

fn walk<'v>(
    shape: Shape,
    old: Option<&Value>,
    value: &'v Value,
    rules: Rules,
    findings: &mut Findings<'v>,
) {
    if !shape.node.has_rules || value.is_null() {
        return;
    }
    let old = old.filter(|old| old.is_set());
    for rule in &shape.node.rules {
        if rules.include(rule, old)
            && !findings.is_full(Code::Cel)
            && let Some(problem) = rule.check(RuleInput { shape, old, value })
        {
            findings.add(value, problem);
        }
    }
    // One wrapper at a time, as each may have rules.
    if let Some(wrapped) = shape.wrapped() {
        walk(wrapped, old, value, rules, findings);
        return;
    }
    // A CRD can have no rule in these, but a JSON Schema can.
    if let Rules::Transition = rules {
        let fitting = shape
            .alternatives()
            .filter(|branch| validate::passes(*branch, value, &mut 0));
        for part in shape.parts().chain(fitting) {
            walk(part, old, value, rules, findings);
        }
    }
    for (key, field) in value.entries() {
        if let Some(field_shape) = shape.property(key).or_else(|| shape.each_value()) {
            let old_field = old.and_then(|old| old.get(key));
            walk(field_shape, old_field, field, rules, findings);
        }
    }
    walk_items(shape, old, value, rules, findings);
}

fn walk_items<'v>(
    shape: Shape,
    old: Option<&Value>,
    list: &'v Value,
    rules: Rules,
    findings: &mut Findings<'v>,
) {
    let Some(item_shape) = shape.item() else {
        return;
    };
    // Only the items of a keyed list have a past.
    let (List::Map(keys), Some(old)) = (&shape.node.list, old) else {
        for item in list.items() {
            walk(item_shape, None, item, rules, findings);
        }
        return;
    };
    let old_items: HashMap<_, _> = old
        .items()
        .iter()
        .map(|item| (shape.item_key(keys, item), item))
        .collect();
    for item in list.items() {
        let old_item = old_items.get(&shape.item_key(keys, item)).copied();
        walk(item_shape, old_item, item, rules, findings);
    }
}
