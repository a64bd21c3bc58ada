//! A LimitRange's `min`, `max` and `maxLimitRequestRatio`.

use super::Item;
use crate::admission::Finding;
use crate::admission::pod::{self, Amount, Side};
use crate::admission::quota::show;
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::value::Value;

/// So that many containers under many bounds do not give the product of both in findings.
const MOST_FINDINGS: usize = 20;

pub(super) fn check_claim(items: &[Item], claim: &Value, findings: &mut Vec<Finding>) {
    for item in items {
        if item.is_for("PersistentVolumeClaim") {
            check(*item, Subject::Claim(&claim["spec"]), claim, findings);
        }
    }
}

pub(super) fn check_pod(items: &[Item], pod: &Value, minor: u32, findings: &mut Vec<Finding>) {
    let spec = &pod["spec"];
    for item in items {
        if item.is_for("Pod") {
            check(*item, Subject::Pod { spec, minor }, pod, findings);
        } else if item.is_for("Container") {
            for container in pod::containers(spec) {
                check(*item, Subject::Container(container), pod, findings);
            }
        }
    }
}

/// What an item's bounds are for.
#[derive(Clone, Copy)]
enum Subject<'a> {
    Container(&'a Value),
    Pod { spec: &'a Value, minor: u32 },
    Claim(&'a Value),
}

impl<'a> Subject<'a> {
    fn amount(self, side: Side, resource: &str) -> Amount {
        match self {
            Subject::Pod { spec, .. } if pod::is_huge_pages(resource) => {
                pod::total_of_containers(spec, side, resource)
            }
            Subject::Pod { spec, minor } => pod::total(spec, minor, side, resource),
            Subject::Claim(_) if side == Side::Limits => Amount::Unstated,
            Subject::Container(holder) | Subject::Claim(holder) => {
                Amount::stated_by(holder, side, resource)
            }
        }
    }

    /// The field that states the amount, or else what lacks it.
    fn place(self, side: Side, resource: &str) -> &'a Value {
        let (Subject::Container(holder)
        | Subject::Claim(holder)
        | Subject::Pod { spec: holder, .. }) = self;
        holder["resources"][side.key()]
            .get(resource)
            .unwrap_or(holder)
    }

    fn name(self) -> String {
        match self {
            Subject::Container(container) => format!("container `{}`", container["name"].text()),
            Subject::Pod { .. } => "the pod as a whole".into(),
            Subject::Claim(_) => "the claim".into(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Min,
    Max,
    Ratio,
}

impl Bound {
    fn field(self) -> &'static str {
        match self {
            Bound::Min => "min",
            Bound::Max => "max",
            Bound::Ratio => "maxLimitRequestRatio",
        }
    }
}

enum Breach {
    Lacks(Side),
    Beyond(Side, Quantity),
    Ratio { request: Quantity, limit: Quantity },
}

/// One bound on one resource of one subject.
struct Comparison<'a> {
    subject: Subject<'a>,
    bound: Bound,
    resource: &'a str,
    allowed: Quantity,
}

fn check(item: Item, subject: Subject, object: &Value, findings: &mut Vec<Finding>) {
    for bound in [Bound::Min, Bound::Max, Bound::Ratio] {
        for (resource, allowed) in item.value[bound.field()].entries() {
            if findings.len() >= MOST_FINDINGS {
                return;
            }
            let Some(allowed) = Quantity::of(allowed) else {
                continue;
            };
            let comparison = Comparison {
                subject,
                bound,
                resource,
                allowed,
            };
            let Some(breach) = comparison.breach() else {
                continue;
            };
            let side = match breach {
                Breach::Lacks(side) | Breach::Beyond(side, _) => side,
                Breach::Ratio { .. } => Side::Limits,
            };
            let path = object.path_of(subject.place(side, resource));
            let problem = comparison.describe(&breach, &item.range.id.name);
            let rule = item.rule(bound.field(), resource);
            findings.push(Finding::refused(
                problem.field(path.unwrap_or_default()),
                rule,
            ));
        }
    }
}

impl Comparison<'_> {
    fn breach(&self) -> Option<Breach> {
        match (self.bound, self.subject) {
            (Bound::Ratio, Subject::Claim(_)) => None,
            (Bound::Ratio, _) => self.breach_of_ratio(),
            (Bound::Min, _) | (Bound::Max, Subject::Claim(_)) => {
                self.breach_of_size(Side::Requests, Side::Limits)
            }
            (Bound::Max, _) => self.breach_of_size(Side::Limits, Side::Requests),
        }
    }

    fn breach_of_size(&self, needed: Side, optional: Side) -> Option<Breach> {
        let allowed = self.allowed.in_thousandths();
        for side in [needed, optional] {
            let amount = self.subject.amount(side, self.resource);
            let is_beyond = match (amount, self.bound) {
                (Amount::Unstated, _) if side == needed => return Some(Breach::Lacks(side)),
                (Amount::Exactly(amount), Bound::Min) => amount.in_thousandths() < allowed,
                (_, Bound::Max) => amount.least().in_thousandths() > allowed,
                _ => false,
            };
            if is_beyond {
                return Some(Breach::Beyond(side, amount.least()));
            }
        }
        None
    }

    fn breach_of_ratio(&self) -> Option<Breach> {
        let request = self.subject.amount(Side::Requests, self.resource);
        let limit = self.subject.amount(Side::Limits, self.resource);
        for (side, amount) in [(Side::Requests, request), (Side::Limits, limit)] {
            if matches!(amount, Amount::Unstated | Amount::Exactly(Quantity::ZERO)) {
                return Some(Breach::Lacks(side));
            }
        }
        let Amount::Exactly(request) = request else {
            return None;
        };
        let limit = limit.least();
        // The server divides floats and then scales, which decides a ratio that is exactly at the bound.
        let ratio = limit.in_thousandths() as f64 / request.in_thousandths() as f64;
        let is_over = ratio * 1000.0 > self.allowed.in_thousandths() as f64;
        is_over.then_some(Breach::Ratio { request, limit })
    }

    fn describe(&self, breach: &Breach, range: &str) -> Problem {
        let resource = self.resource;
        let allowed = show(resource, self.allowed);
        let demand = match self.bound {
            Bound::Min => format!("at least {allowed}"),
            Bound::Max => format!("at most {allowed}"),
            Bound::Ratio => format!(
                "a limit of at most {} times the request",
                self.allowed.as_f64()
            ),
        };
        let fact = match *breach {
            Breach::Lacks(side) => format!("no {resource} {}", side.noun()),
            Breach::Beyond(side, amount) => {
                format!(
                    "a {} of {} for {resource}",
                    side.noun(),
                    show(resource, amount)
                )
            }
            Breach::Ratio { request, limit } => format!(
                "a limit of {} and a request of {} for {resource}",
                show(resource, limit),
                show(resource, request),
            ),
        };
        let hint = match *breach {
            Breach::Lacks(side) => format!("set `resources.{}.{resource}`", side.key()),
            Breach::Beyond(side, _) if self.bound == Bound::Min => {
                format!("raise the {}, or lower the range's `min`", side.noun())
            }
            Breach::Beyond(side, _) => {
                format!("lower the {}, or raise the range's `max`", side.noun())
            }
            Breach::Ratio { .. } => "raise the request, or set a lower limit".into(),
        };
        let subject = self.subject.name();
        let message = format!("{subject} has {fact}, but LimitRange {range} needs {demand}");
        Problem::new(Code::LimitRange, message).hint(hint)
    }
}
