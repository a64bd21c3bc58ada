//! ResourceQuota and LimitRange.

use crate::check::server::pod::{amount, resource_name};
use crate::check::server::update::{RECREATE, Update};
use crate::problem::{Code, Findings};
use crate::quantity::Quantity;
use crate::value::Value;

const OPPOSITES: [[&str; 2]; 2] = [
    ["BestEffort", "NotBestEffort"],
    ["Terminating", "NotTerminating"],
];

pub fn quota<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, hard) = (&object["spec"], &object["spec"]["hard"]);
    for (name, value) in hard.entries() {
        resource_name(hard, name, false, f);
        amount(name, value, f);
        if name == "storage" {
            f.field(Code::Name, hard, name, "is `requests.storage` in a quota");
        }
    }
    let expressions = spec["scopeSelector"]["matchExpressions"].items();
    for scopes in [
        spec["scopes"].items().iter().collect::<Vec<_>>(),
        expressions
            .iter()
            .map(|expression| &expression["scopeName"])
            .collect(),
    ] {
        for scope in &scopes {
            let tracked = match scope.text() {
                "BestEffort" => "pods",
                "VolumeAttributesClass" => "persistentvolumeclaims requests.storage",
                _ => "pods cpu memory requests.cpu requests.memory limits.cpu limits.memory",
            };
            if let Some((name, _)) = hard.entries().iter().find(|(name, _)| {
                !name.contains('/') && !tracked.split(' ').any(|known| known == name)
            }) {
                f.invalid(
                    Code::Conflict,
                    scope,
                    format!("is a scope that cannot limit `{name}`"),
                );
            }
            if OPPOSITES
                .iter()
                .any(|[one, other]| *scope == one && scopes.iter().any(|scope| *scope == other))
            {
                f.invalid(
                    Code::Conflict,
                    scope,
                    "cannot be set together with its opposite",
                );
            }
        }
    }
    for expression in expressions {
        f.expression(expression);
        if !matches!(
            expression["scopeName"].text(),
            "PriorityClass" | "VolumeAttributesClass"
        ) {
            f.choice(&expression["operator"], &["Exists"]);
        }
    }
}

pub fn update_quota<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    let scopes = |object: &Value| {
        object["spec"]["scopes"]
            .items()
            .iter()
            .map(|scope| (scope.text(), Value::Bool(true)))
            .collect::<Value>()
    };
    if scopes(update.old) != scopes(update.new) {
        update.refuse("spec.scopes", "`spec.scopes` is immutable", RECREATE, f);
    }
}

pub fn limit_range<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let limits = object["spec"]["limits"].items();
    f.unique(limits.iter().map(|limit| &limit["type"]));
    for limit in limits {
        let kind = limit["type"].text();
        if !kind.contains('/') {
            f.choice(
                &limit["type"],
                &["Pod", "Container", "PersistentVolumeClaim"],
            );
        }
        for key in ["default", "defaultRequest"]
            .iter()
            .filter(|key| kind == "Pod" && !limit[key].entries().is_empty())
        {
            f.field(Code::Conflict, limit, key, "cannot be set for `type: Pod`");
        }
        if kind == "PersistentVolumeClaim"
            && limit["min"]
                .get("storage")
                .or(limit["max"].get("storage"))
                .is_none()
        {
            f.field(
                Code::Required,
                limit,
                "max",
                "or `min` must have `storage` for a claim",
            );
        }
        // From the least to the most.
        let order = ["min", "defaultRequest", "default", "max"];
        for (position, key) in order.iter().chain(&["maxLimitRequestRatio"]).enumerate() {
            for (name, value) in limit[key].entries() {
                resource_name(&limit[key], name, kind == "Pod" || kind == "Container", f);
                let exceeds = |above: &&&str| {
                    Quantity::of(&limit[above][name])
                        .is_some_and(|most| Quantity::of(value) > Some(most))
                };
                if let Some(above) = order.iter().skip(position + 1).find(exceeds) {
                    f.invalid(Code::Quantity, value, format!("must not exceed `{above}`"));
                }
            }
        }
        for (name, request) in limit["defaultRequest"]
            .entries()
            .iter()
            .filter(|(name, _)| name.contains('/') && !name.contains("kubernetes.io/"))
        {
            if Quantity::of(&limit["default"][name])
                .is_some_and(|limit| Some(limit) != Quantity::of(request))
            {
                f.invalid(Code::Quantity, request, "must equal `default` for a device");
            }
        }
        for (name, value) in limit["maxLimitRequestRatio"].entries() {
            let [ratio, min, max] = [value, &limit["min"][name], &limit["max"][name]]
                .map(|value| Quantity::of(value).map(Quantity::as_f64));
            if ratio.is_some_and(|ratio| {
                ratio < 1.0
                    || min
                        .zip(max)
                        .is_some_and(|(min, max)| ratio > max / min * (1.0 + 1e-9))
            }) {
                f.invalid(Code::Quantity, value, "must be from 1 to `max` over `min`");
            }
        }
    }
}
