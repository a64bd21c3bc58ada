//! ResourceQuota and LimitRange.

use std::collections::BTreeSet;

use crate::check::server::field::field_of_each;
use crate::check::server::field_checks::FieldChecks;
use crate::check::server::pod::{ResourceNames, check_amount, check_resource_name};
use crate::check::server::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings};
use crate::quantity::Quantity;
use crate::value::Value;

/// The fields of a limit that must be in this order, from the least to the most.
const RISING_BOUNDS: [&str; 4] = ["min", "defaultRequest", "default", "max"];
/// Leaves room for the rounding of a division.
const RATIO_TOLERANCE: f64 = 1.0 + 1e-9;

pub fn check_quota<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    let hard = &spec["hard"];
    for (name, amount) in hard.entries() {
        check_resource_name(hard, name, ResourceNames::OfQuota, findings);
        check_amount(name, amount, findings);
        if name == "storage" {
            findings.field(Code::Name, hard, name, "is `requests.storage` in a quota");
        }
    }

    let expressions = &spec["scopeSelector"]["matchExpressions"];
    let listed_scopes: Vec<&Value> = spec["scopes"].items().iter().collect();
    let selected_scopes: Vec<&Value> = field_of_each(expressions, "scopeName").collect();
    check_scopes(&listed_scopes, hard, findings);
    check_scopes(&selected_scopes, hard, findings);
    for expression in expressions.items() {
        findings.check_match_expression(expression);
        let scope = expression["scopeName"].text();
        if !matches!(scope, "PriorityClass" | "VolumeAttributesClass") {
            findings.one_of(&expression["operator"], &["Exists"]);
        }
    }
}

fn check_scopes<'v>(scopes: &[&'v Value], hard: &Value, findings: &mut Findings<'v>) {
    for scope in scopes {
        let mut names = hard.entries().iter().map(|(name, _)| name);
        if let Some(name) = names.find(|name| !can_limit(scope.text(), name)) {
            let complaint = format!("is a scope that cannot limit `{name}`");
            findings.invalid(Code::Conflict, scope, complaint);
        }
        if let Some(negation) = negation_of(scope.text())
            && scopes.iter().any(|other| *other == negation)
        {
            let complaint = "cannot be set together with its opposite";
            findings.invalid(Code::Conflict, scope, complaint);
        }
    }
}

fn can_limit(scope: &str, resource: &str) -> bool {
    let tracked: &[&str] = match scope {
        "BestEffort" => &["pods"],
        "VolumeAttributesClass" => &["persistentvolumeclaims", "requests.storage"],
        _ => &[
            "pods",
            "cpu",
            "memory",
            "requests.cpu",
            "requests.memory",
            "limits.cpu",
            "limits.memory",
        ],
    };
    resource.contains('/') || tracked.contains(&resource)
}

/// In one direction only, so that a pair is reported once.
fn negation_of(scope: &str) -> Option<&'static str> {
    match scope {
        "BestEffort" => Some("NotBestEffort"),
        "Terminating" => Some("NotTerminating"),
        _ => None,
    }
}

pub fn check_quota_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    if scope_set(update.old) != scope_set(update.new) {
        let message = "`spec.scopes` is immutable";
        update.refuse("spec.scopes", message, RECREATE_HINT, findings);
    }
}

fn scope_set(quota: &Value) -> BTreeSet<&str> {
    let scopes = quota["spec"]["scopes"].items();
    scopes.iter().map(Value::text).collect()
}

pub fn check_limit_range<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let limits = &object["spec"]["limits"];
    findings.unique(field_of_each(limits, "type"));
    for limit in limits.items() {
        check_limit_type(limit, findings);
        check_bounds(limit, findings);
        check_device_defaults(limit, findings);
        check_ratios(limit, findings);
    }
}

fn check_limit_type<'v>(limit: &'v Value, findings: &mut Findings<'v>) {
    let limit_type = &limit["type"];
    if !limit_type.text().contains('/') {
        findings.one_of(limit_type, &["Pod", "Container", "PersistentVolumeClaim"]);
    }
    if limit_type == "Pod" {
        for key in ["default", "defaultRequest"] {
            if !limit[key].entries().is_empty() {
                findings.field(Code::Conflict, limit, key, "cannot be set for `type: Pod`");
            }
        }
    }
    if limit_type == "PersistentVolumeClaim"
        && limit["min"].get("storage").is_none()
        && limit["max"].get("storage").is_none()
    {
        let complaint = "or `min` must have `storage` for a claim";
        findings.field(Code::Required, limit, "max", complaint);
    }
}

fn check_bounds<'v>(limit: &'v Value, findings: &mut Findings<'v>) {
    let allowed = match limit["type"].text() {
        "Pod" | "Container" => ResourceNames::OfContainer,
        _ => ResourceNames::OfQuota,
    };
    for (position, bound) in RISING_BOUNDS.iter().enumerate() {
        let higher_bounds = &RISING_BOUNDS[position + 1..];
        for (name, amount) in limit[bound].entries() {
            check_resource_name(&limit[bound], name, allowed, findings);
            let exceeded = higher_bounds
                .iter()
                .find(|higher| exceeds(amount, &limit[higher][name]));
            if let Some(higher) = exceeded {
                findings.invalid(
                    Code::Quantity,
                    amount,
                    format!("must not exceed `{higher}`"),
                );
            }
        }
    }
    let ratios = &limit["maxLimitRequestRatio"];
    for (name, _) in ratios.entries() {
        check_resource_name(ratios, name, allowed, findings);
    }
}

fn exceeds(amount: &Value, bound: &Value) -> bool {
    match (Quantity::of(amount), Quantity::of(bound)) {
        (Some(amount), Some(bound)) => amount > bound,
        _ => false,
    }
}

/// A device cannot be overcommitted, so its request must equal its limit.
fn check_device_defaults<'v>(limit: &'v Value, findings: &mut Findings<'v>) {
    for (name, request) in limit["defaultRequest"].entries() {
        let is_device = name.contains('/') && !name.contains("kubernetes.io/");
        if is_device
            && let Some(default_limit) = Quantity::of(&limit["default"][name])
            && Quantity::of(request) != Some(default_limit)
        {
            findings.invalid(Code::Quantity, request, "must equal `default` for a device");
        }
    }
}

fn check_ratios<'v>(limit: &'v Value, findings: &mut Findings<'v>) {
    for (name, value) in limit["maxLimitRequestRatio"].entries() {
        let Some(ratio) = Quantity::of(value).map(Quantity::as_f64) else {
            continue;
        };
        let min = Quantity::of(&limit["min"][name]);
        let max = Quantity::of(&limit["max"][name]);
        let highest_ratio = match (min, max) {
            (Some(min), Some(max)) => max.as_f64() / min.as_f64(),
            _ => f64::INFINITY,
        };
        if ratio < 1.0 || ratio > highest_ratio * RATIO_TOLERANCE {
            findings.invalid(Code::Quantity, value, "must be from 1 to `max` over `min`");
        }
    }
}
