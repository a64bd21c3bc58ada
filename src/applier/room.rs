//! What a change frees too late for Flux. Its dry run judges each object against the cluster as it was, and it prunes
//! only after the apply. Argo CD prunes first, and applies a quota before what it counts.

use crate::admission::quota::{self, Usage};
use crate::admission::{made, stored};
use crate::object::Object;
use crate::quantity::Quantity;
use crate::schema::Catalog;
use crate::value::Value;

/// One namespace's quotas and what counts against them, before the change.
///
/// What may have ended is not counted, and nor are a LimitRange's defaults. So the real use is no less.
pub struct QuotaUsage {
    quotas: Vec<UsedQuota>,
}

struct UsedQuota {
    object: Object,
    used: Usage,
}

pub struct Shortage {
    pub quota: String,
    pub resource: String,
}

impl QuotaUsage {
    pub fn new(catalog: &Catalog, objects: Vec<Object>) -> QuotaUsage {
        let mut usage = QuotaUsage { quotas: Vec::new() };
        for object in objects.iter().filter(|one| one.id.of.is("ResourceQuota")) {
            usage.quotas.push(UsedQuota {
                object: object.clone(),
                used: Usage::new(),
            });
        }
        for object in objects {
            usage.add(catalog, object, 1);
        }
        usage
    }

    /// Adds some copies of an object, and the pods that are made for them.
    fn add(&mut self, catalog: &Catalog, object: Object, copies: u64) {
        if may_have_ended(&object) {
            return;
        }
        let object = stored::with_defaults(catalog, object);
        for quota in &mut self.quotas {
            for (resource, amount) in quota::usage(catalog, &quota.object, &object) {
                let used = quota.used.entry(resource).or_default();
                *used = *used + amount.times(copies);
            }
        }
        if object.id.of.group != "apps" {
            return;
        }
        // A StatefulSet's claims may be among the objects themselves.
        for made in made::made_by(&object, None) {
            if made.names.is_empty() {
                self.add(catalog, made.object, made.count.saturating_mul(copies));
            }
        }
    }

    /// The quota that refuses to create `new`, or to make it from `old`.
    pub fn shortage(
        &self,
        catalog: &Catalog,
        old: Option<Object>,
        new: Object,
    ) -> Option<Shortage> {
        let old = old.map(|old| stored::with_defaults(catalog, old));
        let new = stored::with_defaults(catalog, new);
        for quota in &self.quotas {
            let usage_of = |object| quota::usage(catalog, &quota.object, object);
            let old_usage = old.as_ref().map(usage_of).unwrap_or_default();
            for (resource, wanted) in usage_of(&new) {
                let held = old_usage.get(&resource).copied().unwrap_or_default();
                let used = quota.used.get(&resource).copied().unwrap_or_default();
                let hard = Quantity::of(&quota.object.value.at("spec.hard")[resource.as_str()]);
                if wanted > held && hard.is_some_and(|hard| used + wanted > hard + held) {
                    return Some(Shortage {
                        quota: quota.object.id.name.to_string(),
                        resource: resource.into(),
                    });
                }
            }
        }
        None
    }
}

/// What only one object of a cluster can hold at a time, in words.
pub fn exclusive_holdings(object: &Object) -> Vec<String> {
    let of = &object.id.of;
    if of.is("Service") {
        service_holdings(&object.value["spec"])
    } else if of.is("PriorityClass.scheduling.k8s.io") && object.value["globalDefault"].is_true() {
        vec!["`globalDefault`".into()]
    } else {
        Vec::new()
    }
}

fn service_holdings(spec: &Value) -> Vec<String> {
    let mut holdings = Vec::new();
    let node_ports = spec["ports"].items().iter().map(|port| &port["nodePort"]);
    for port in node_ports.chain([&spec["healthCheckNodePort"]]) {
        if let Some(port) = port.as_int()
            && port != 0
        {
            holdings.push(format!("the node port {port}"));
        }
    }
    let addresses = spec["clusterIPs"]
        .items()
        .iter()
        .chain([&spec["clusterIP"]]);
    for address in addresses.map(Value::text) {
        if !matches!(address, "" | "None") {
            holdings.push(format!("the address {address}"));
        }
    }
    holdings
}

/// A pod that has ended counts no more.
fn may_have_ended(object: &Object) -> bool {
    object.id.of.is("Pod")
        && matches!(
            object.value.at("spec.restartPolicy").text(),
            "Never" | "OnFailure"
        )
}
