//! A pod that is valid as written, but not with the defaults of a LimitRange.

use std::collections::BTreeSet;

use super::{Item, defaults};
use crate::admission::pod::{self, Amount, Side};
use crate::admission::quota::show;
use crate::admission::{Finding, UNKNOWN};
use crate::problem::{Code, Problem};
use crate::quantity::Quantity;
use crate::value::Value;

/// An amount that a container has from a range.
struct Given<'a> {
    pod: &'a Value,
    container: &'a Value,
    side: Side,
    resource: &'a str,
    amount: Quantity,
}

struct Clash<'a> {
    /// How the message goes on after it has named the default.
    reason: String,
    place: &'a Value,
}

/// Reports the first clash for each resource.
pub(super) fn check(items: &[Item], pod: &Value, minor: u32, findings: &mut Vec<Finding>) {
    if pod.at("metadata.annotations")[defaults::ANNOTATION].is_null() {
        return;
    }
    for item in items.iter().filter(|item| item.is_for("Container")) {
        let mut clashing = BTreeSet::new();
        for side in [Side::Limits, Side::Requests] {
            for (resource, default) in item.value[defaults::field_for(side)].entries() {
                let Some(amount) = Quantity::of(default) else {
                    continue;
                };
                let all_given = pod::containers(&pod["spec"]).map(|container| Given {
                    pod,
                    container,
                    side,
                    resource,
                    amount,
                });
                if let Some(finding) = first_clash(*item, all_given, minor)
                    && clashing.insert(resource)
                {
                    findings.push(finding);
                }
            }
        }
    }
}

fn first_clash<'a>(
    item: Item,
    candidates: impl Iterator<Item = Given<'a>>,
    minor: u32,
) -> Option<Finding> {
    // The pod's own amounts are compared with all containers at once.
    let mut is_first = true;
    for given in candidates {
        if given.stated(given.side) != Amount::Exactly(given.amount) {
            continue;
        }
        let mut clash = given.clash_in_container();
        if clash.is_none() && is_first {
            clash = given.clash_with_pod(minor);
        }
        if let Some(clash) = clash {
            return Some(given.finding(item, clash));
        }
        is_first = false;
    }
    None
}

impl<'a> Given<'a> {
    fn stated(&self, side: Side) -> Amount {
        Amount::stated_by(self.container, side, self.resource)
    }

    fn clash_in_container(&self) -> Option<Clash<'a>> {
        let resource = self.resource;
        let is_exclusive = pod::is_extended(resource) || pod::is_huge_pages(resource);
        let requested = &self.container["resources"]["requests"][resource];
        if self.side == Side::Limits
            && let Amount::Exactly(request) = self.stated(Side::Requests)
            && (request > self.amount || is_exclusive && request != self.amount)
        {
            let relation = if is_exclusive {
                "must equal"
            } else {
                "is below"
            };
            return Some(Clash {
                reason: format!(
                    "which {relation} its request of {}",
                    show(resource, request)
                ),
                place: requested,
            });
        }
        let reason = if is_exclusive && self.stated(Side::Limits) == Amount::Unstated {
            "which needs an equal limit"
        } else if pod::is_huge_pages(resource) && !states_cpu_or_memory(self.container) {
            "which needs cpu or memory beside it"
        } else {
            return None;
        };
        Some(Clash {
            reason: reason.into(),
            place: self.container,
        })
    }

    fn clash_with_pod(&self, minor: u32) -> Option<Clash<'a>> {
        let own = pod::own_resources(&self.pod["spec"], minor)?;
        if self.side == Side::Requests
            && let Some(clash) = self.clash_with_own(own, Side::Requests)
        {
            return Some(clash);
        }
        self.clash_with_own(own, Side::Limits)
    }

    /// What a pod states for itself must cover the requests of all its containers, and the limit of each.
    fn clash_with_own(&self, resources: &'a Value, side: Side) -> Option<Clash<'a>> {
        let spec = &self.pod["spec"];
        let place = &resources[side.key()][self.resource];
        let own = Quantity::of(place)?;
        let needed = if self.side == Side::Requests || pod::is_huge_pages(self.resource) {
            pod::total_of_containers(spec, self.side, self.resource).least()
        } else {
            let containers = spec["containers"].items().iter();
            let limits = containers.map(|one| Amount::stated_by(one, self.side, self.resource));
            limits.map(Amount::least).max()?
        };
        if needed <= own {
            return None;
        }
        let reason = format!(
            "so that the containers need {}, but the pod's own {} is {}",
            show(self.resource, needed),
            side.noun(),
            show(self.resource, own),
        );
        Some(Clash { reason, place })
    }

    fn finding(&self, item: Item, clash: Clash) -> Finding {
        let resource = self.resource;
        let message = format!(
            "LimitRange {} gives container `{}` a {} of {} for {resource}, {}",
            item.range.id.name,
            self.container["name"].text(),
            self.side.noun(),
            show(resource, self.amount),
            clash.reason,
        );
        let problem = Problem::new(Code::LimitRange, message)
            .field(self.pod.path_of(clash.place).unwrap_or_default())
            .hint(format!(
                "give the container its own request and limit for {resource}"
            ));
        Finding::refused(problem, item.rule(defaults::field_for(self.side), resource))
    }
}

fn states_cpu_or_memory(container: &Value) -> bool {
    for side in [Side::Requests, Side::Limits] {
        let list = &container["resources"][side.key()];
        if list == UNKNOWN || list.get("cpu").is_some() || list.get("memory").is_some() {
            return true;
        }
    }
    false
}
