//! What a change frees too late for Flux. Its dry run judges each object against the cluster as it was, and it prunes
//! only after the apply. Argo CD prunes first, and applies a quota before what it counts.

use std::collections::BTreeMap;

use crate::object::Object;
use crate::quantity::Quantity;
use crate::schema::Catalog;
use crate::value::Value;

/// Amounts by the names that a ResourceQuota has for them.
type Usage = BTreeMap<String, Quantity>;

/// One namespace's quotas and what counts against them, before the change.
///
/// Only what the objects take themselves is counted, not the pods that controllers make. So the real use is no less.
pub struct QuotaUsage {
    quotas: Vec<Object>,
    used: Usage,
}

pub struct Shortage {
    pub quota: String,
    pub resource: String,
}

impl QuotaUsage {
    pub fn new(catalog: &Catalog, objects: Vec<Object>) -> QuotaUsage {
        let mut used = Usage::new();
        for object in objects.iter().filter(|object| !may_have_ended(object)) {
            for (resource, amount) in usage(catalog, object) {
                add(&mut used, resource, amount);
            }
        }
        QuotaUsage {
            quotas: objects.into_iter().filter(is_unscoped_quota).collect(),
            used,
        }
    }

    /// The quota that refuses to create `new`, or to make it from `old`.
    pub fn shortage(
        &self,
        catalog: &Catalog,
        old: Option<&Object>,
        new: &Object,
    ) -> Option<Shortage> {
        let old_usage = old.map(|old| usage(catalog, old)).unwrap_or_default();
        for (resource, wanted) in usage(catalog, new) {
            let held = old_usage.get(&resource).copied().unwrap_or_default();
            let used = self.used.get(&resource).copied().unwrap_or_default();
            for quota in &self.quotas {
                let Some(hard) = Quantity::of(&quota.value.at("spec.hard")[&resource]) else {
                    continue;
                };
                if wanted > held && used + wanted > hard + held {
                    return Some(Shortage {
                        quota: quota.id.name.to_string(),
                        resource,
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

fn is_unscoped_quota(object: &Object) -> bool {
    let spec = &object.value["spec"];
    object.id.of.is("ResourceQuota")
        && spec["scopes"].items().is_empty()
        && spec["scopeSelector"].is_null()
}

/// A pod that has ended counts no more.
fn may_have_ended(object: &Object) -> bool {
    object.id.of.is("Pod")
        && matches!(
            object.value.at("spec.restartPolicy").text(),
            "Never" | "OnFailure"
        )
}

fn usage(catalog: &Catalog, object: &Object) -> Usage {
    let of = &object.id.of;
    let spec = &object.value["spec"];
    let one = Quantity::whole(1);
    let plural = catalog.plural(of);
    let mut usage = Usage::new();
    if of.group.is_empty() {
        usage.insert(format!("count/{plural}"), one);
        usage.insert(plural, one);
    } else {
        usage.insert(format!("count/{plural}.{}", of.group), one);
    }
    if of.is("Pod") {
        for container in spec["containers"].items() {
            add_container(&mut usage, &container["resources"]);
        }
    } else if of.is("Service") && spec["type"] == "LoadBalancer" {
        usage.insert("services.loadbalancers".into(), one);
    } else if of.is("PersistentVolumeClaim") {
        add_claim(&mut usage, spec);
    }
    usage
}

fn add_claim(usage: &mut Usage, spec: &Value) {
    let size = Quantity::of(spec.at("resources.requests.storage")).unwrap_or_default();
    usage.insert("requests.storage".into(), size);
    if let Some(class) = spec["storageClassName"].as_str() {
        let prefix = format!("{class}.storageclass.storage.k8s.io");
        usage.insert(format!("{prefix}/requests.storage"), size);
        usage.insert(
            format!("{prefix}/persistentvolumeclaims"),
            Quantity::whole(1),
        );
    }
}

fn add_container(usage: &mut Usage, resources: &Value) {
    let requests = &resources["requests"];
    let limits = &resources["limits"];
    // A limit stands for a request that is left out.
    let implied = limits
        .entries()
        .iter()
        .filter(|(name, _)| requests[name].is_null());
    for (name, amount) in requests.entries().iter().chain(implied) {
        let amount = Quantity::of(amount).unwrap_or_default();
        add(usage, format!("requests.{name}"), amount);
        add(usage, name.to_string(), amount);
    }
    for (name, amount) in limits.entries() {
        let amount = Quantity::of(amount).unwrap_or_default();
        add(usage, format!("limits.{name}"), amount);
    }
}

fn add(usage: &mut Usage, resource: String, amount: Quantity) {
    let total = usage.entry(resource).or_default();
    *total = *total + amount;
}
