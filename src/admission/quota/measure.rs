//! What each name in a quota's `spec.hard` measures.

use crate::admission::UNKNOWN;
use crate::admission::pod::{self, Amount, Side};
use crate::object::{GroupKind, Object};
use crate::quantity::Quantity;
use crate::schema::Catalog;
use crate::value::Value;

/// The most devices that one claim can get. A request for all of them is charged as many.
const MOST_DEVICES: i64 = 32;

#[derive(Clone, Copy)]
pub(super) enum Measure<'a> {
    Objects,
    Compute { side: Side, resource: &'a str },
    LoadBalancers,
    NodePorts,
    Storage,
    StorageOfClass(&'a str),
    ClaimsOfClass(&'a str),
    DevicesOfClass(&'a str),
}

impl<'a> Measure<'a> {
    /// `None` if the name measures nothing in objects of this kind.
    pub fn named(catalog: &Catalog, name: &'a str, kind: &GroupKind) -> Option<Measure<'a>> {
        if let Some(resource) = name.strip_prefix("count/") {
            return is_resource_of(catalog, resource, kind).then_some(Measure::Objects);
        }
        if kind.is("ResourceClaim.resource.k8s.io") {
            let class = name.strip_suffix(".deviceclass.resource.k8s.io/devices")?;
            return Some(Measure::DevicesOfClass(class));
        }
        if !kind.group.is_empty() {
            return None;
        }
        match (kind.kind.as_str(), name) {
            ("ConfigMap", "configmaps")
            | ("PersistentVolumeClaim", "persistentvolumeclaims")
            | ("Pod", "pods")
            | ("ReplicationController", "replicationcontrollers")
            | ("ResourceQuota", "resourcequotas")
            | ("Secret", "secrets")
            | ("Service", "services") => Some(Measure::Objects),
            ("Service", "services.loadbalancers") => Some(Measure::LoadBalancers),
            ("Service", "services.nodeports") => Some(Measure::NodePorts),
            ("PersistentVolumeClaim", "requests.storage") => Some(Measure::Storage),
            ("PersistentVolumeClaim", _) => Measure::of_storage_class(name),
            ("Pod", _) => Measure::of_compute(name),
            _ => None,
        }
    }

    pub fn of_compute(name: &'a str) -> Option<Measure<'a>> {
        let is_basic = |resource| matches!(resource, "cpu" | "memory" | "ephemeral-storage");
        if let Some(resource) = name.strip_prefix("limits.") {
            let side = Side::Limits;
            return is_basic(resource).then_some(Measure::Compute { side, resource });
        }
        let prefixed = name.strip_prefix("requests.");
        let resource = prefixed.unwrap_or(name);
        let is_counted = is_basic(resource)
            || pod::is_huge_pages(resource)
            || prefixed.is_some_and(pod::is_extended);
        let side = Side::Requests;
        is_counted.then_some(Measure::Compute { side, resource })
    }

    fn of_storage_class(name: &'a str) -> Option<Measure<'a>> {
        match name.split_once(".storageclass.storage.k8s.io/")? {
            (class, "requests.storage") => Some(Measure::StorageOfClass(class)),
            (class, "persistentvolumeclaims") => Some(Measure::ClaimsOfClass(class)),
            _ => None,
        }
    }

    pub fn of(self, object: &Object, minor: u32) -> Quantity {
        let spec = &object.value["spec"];
        match self {
            Measure::Objects => Quantity::ONE,
            Measure::Compute { side, resource } => {
                pod::total_with_overhead(spec, minor, side, resource).least()
            }
            Measure::LoadBalancers if spec["type"] == "LoadBalancer" => Quantity::ONE,
            Measure::NodePorts => Quantity::ONE.times(node_ports(spec) as u64),
            Measure::Storage => storage(spec),
            Measure::StorageOfClass(class) if storage_class(object) == class => storage(spec),
            Measure::ClaimsOfClass(class) if storage_class(object) == class => Quantity::ONE,
            Measure::DevicesOfClass(class) => devices(spec, class),
            Measure::LoadBalancers | Measure::StorageOfClass(_) | Measure::ClaimsOfClass(_) => {
                Quantity::ZERO
            }
        }
    }
}

/// `resource` is such as `pods` or `jobs.batch`. No quota counts Events.
fn is_resource_of(catalog: &Catalog, resource: &str, kind: &GroupKind) -> bool {
    let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
    if kind.group != group || kind.is("Event") || kind.is("Event.events.k8s.io") {
        return false;
    }
    catalog.plural(kind) == plural
}

fn node_ports(spec: &Value) -> usize {
    let ports = spec["ports"].items();
    let allocates = &spec["allocateLoadBalancerNodePorts"];
    match spec["type"].text() {
        "LoadBalancer" if *allocates == Value::Bool(false) || allocates == UNKNOWN => {
            let is_chosen = |port: &&Value| port["nodePort"].as_int().unwrap_or(0) != 0;
            ports.iter().filter(is_chosen).count()
        }
        "LoadBalancer" | "NodePort" => ports.len(),
        _ => 0,
    }
}

fn storage(spec: &Value) -> Quantity {
    let requested = Amount::stated_by(spec, Side::Requests, "storage");
    requested.least().rounded_up_to(Quantity::ONE)
}

fn storage_class(claim: &Object) -> &str {
    let annotations = claim.value.at("metadata.annotations");
    match annotations.get("volume.beta.kubernetes.io/storage-class") {
        Some(class) => class.text(),
        None => claim.value.at("spec.storageClassName").text(),
    }
}

/// Of a request's alternatives, the largest is charged.
fn devices(spec: &Value, class: &str) -> Quantity {
    let mut total = Quantity::ZERO;
    for request in spec.at("devices.requests").items() {
        // In v1beta1 a request holds the fields of `exactly` itself.
        let mut most = devices_asked(request.get("exactly").unwrap_or(request), class);
        for alternative in request["firstAvailable"].items() {
            most = most.max(devices_asked(alternative, class));
        }
        total = total + Quantity::whole(most);
    }
    total
}

fn devices_asked(request: &Value, class: &str) -> i64 {
    if request["deviceClassName"] != class {
        return 0;
    }
    match request["allocationMode"].text() {
        "All" => MOST_DEVICES,
        _ => request["count"].as_int().unwrap_or(1),
    }
}
