//! Requests and limits.

use crate::check::server::feature::Feature;
use crate::check::server::field::field_of_each;
use crate::check::server::field_checks::FieldChecks;
use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::{FieldPath, Value};

const HUGE_PAGES: &str = "hugepages-";
const CONTAINER_RESOURCES: &[&str] = &["cpu", "memory", "ephemeral-storage"];
const OBJECT_COUNTS: &[&str] = &[
    "pods",
    "resourcequotas",
    "services",
    "replicationcontrollers",
    "secrets",
    "configmaps",
    "persistentvolumeclaims",
    "services.nodeports",
    "services.loadbalancers",
];
const QUOTA_TOTALS: &[&str] = &[
    "storage",
    "requests.cpu",
    "requests.memory",
    "requests.storage",
    "requests.ephemeral-storage",
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
];

/// Which resources may be named in some place.
#[derive(Clone, Copy)]
pub enum ResourceNames {
    OfContainer,
    /// A container's, and also counts of objects and totals.
    OfQuota,
}

impl ResourceNames {
    fn standard(self) -> impl Iterator<Item = &'static str> {
        let lists: &[&[&str]] = match self {
            ResourceNames::OfContainer => &[CONTAINER_RESOURCES],
            ResourceNames::OfQuota => &[CONTAINER_RESOURCES, OBJECT_COUNTS, QUOTA_TOTALS],
        };
        lists.iter().copied().flatten().copied()
    }

    fn allows(self, name: &str) -> bool {
        if self.standard().any(|known| known == name) {
            return true;
        }
        if !syntax::is_qualified_name(name) {
            return false;
        }
        if name.starts_with(HUGE_PAGES) {
            return true;
        }
        match self {
            ResourceNames::OfContainer => is_extended(name) || name.contains("kubernetes.io/"),
            ResourceNames::OfQuota => name.contains('/') || name.starts_with("requests.hugepages-"),
        }
    }
}

/// A device's, or any other that is not Kubernetes' own.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

/// `name` is a key of `amounts`.
pub fn check_resource_name<'v>(
    amounts: &'v Value,
    name: &str,
    allowed: ResourceNames,
    findings: &mut Findings<'v>,
) {
    if allowed.allows(name) {
        return;
    }
    let problem = Problem::new(Code::Name, format!("`{name}` is not a resource"))
        .hint("one that is not Kubernetes' own has a domain, as in `nvidia.com/gpu`")
        .suggest(name, allowed.standard())
        .key(FieldPath::default().key(name));
    findings.add(amounts, problem);
}

pub fn check_amount<'v>(name: &str, amount: &'v Value, findings: &mut Findings<'v>) {
    findings.non_negative_quantity(amount);
    let is_counted = is_extended(name) || OBJECT_COUNTS.contains(&name);
    if is_counted && Quantity::of(amount).is_some_and(|size| !size.is_whole()) {
        findings.invalid(Code::Quantity, amount, "must be a whole number");
    }
}

/// The field `resources` of a container, or of a whole pod.
pub fn check_resources<'v>(resources: &'v Value, pod_spec: &Value, findings: &mut Findings<'v>) {
    for amounts in [&resources["requests"], &resources["limits"]] {
        for (name, amount) in amounts.entries() {
            check_resource_name(amounts, name, ResourceNames::OfContainer, findings);
            check_amount(name, amount, findings);
            if let Some(page_size) = name.strip_prefix(HUGE_PAGES) {
                check_whole_pages(amount, page_size, findings);
                if !has_cpu_or_memory(resources) {
                    let complaint = "needs `cpu` or `memory` beside it";
                    findings.field(Code::Required, amounts, name, complaint);
                }
            }
        }
    }
    check_requests_fit_limits(resources, findings);
    for name in field_of_each(&resources["claims"], "name") {
        if !field_of_each(&pod_spec["resourceClaims"], "name").any(|known| known == name) {
            findings.invalid(Code::Dangling, name, "is not in the pod's `resourceClaims`");
        }
    }
}

fn check_whole_pages<'v>(amount: &'v Value, page_size: &str, findings: &mut Findings<'v>) {
    let Some(size) = Quantity::of(amount) else {
        return;
    };
    let pages = Quantity::parse(page_size).and_then(|page| size.in_units_of(page));
    if pages.is_none() {
        let complaint = format!("must be a multiple of {page_size}");
        findings.invalid(Code::Quantity, amount, complaint);
    }
}

fn has_cpu_or_memory(resources: &Value) -> bool {
    [&resources["requests"], &resources["limits"]]
        .iter()
        .any(|amounts| amounts.get("cpu").is_some() || amounts.get("memory").is_some())
}

fn check_requests_fit_limits<'v>(resources: &'v Value, findings: &mut Findings<'v>) {
    let requests = &resources["requests"];
    for (name, request) in requests.entries() {
        // Devices and huge pages cannot be overcommitted.
        let must_be_equal = is_extended(name) || name.starts_with(HUGE_PAGES);
        let Some(limit) = resources["limits"].get(name) else {
            if must_be_equal {
                let complaint = "needs an equal entry in `limits`";
                findings.field(Code::Required, requests, name, complaint);
            }
            continue;
        };
        let Some(limit) = Quantity::of(limit) else {
            continue;
        };
        let Some(requested) = Quantity::of(request) else {
            continue;
        };
        if must_be_equal && requested != limit {
            let complaint = format!("must equal the limit for `{name}`");
            findings.invalid(Code::Quantity, request, complaint);
        } else if requested.in_thousandths() > limit.in_thousandths() {
            let complaint = format!("must not exceed the limit for `{name}`");
            findings.invalid(Code::Quantity, request, complaint);
        }
    }
}

pub fn check_pod_resources<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    if !Feature::PodResources.is_on(findings) {
        return;
    }
    let resources = &spec["resources"];
    findings.forbid(resources, &["claims"], "for a whole pod");
    if spec["os"]["name"] == "windows" {
        findings.forbid(spec, &["resources"], "for Windows");
    }
    check_resources(resources, spec, findings);
    for amounts in [&resources["requests"], &resources["limits"]] {
        for (name, _) in amounts.entries() {
            if name != "cpu" && name != "memory" && !name.starts_with(HUGE_PAGES) {
                findings.field(Code::Name, amounts, name, "cannot be set for a whole pod");
            }
        }
    }
    for (name, request) in resources["requests"].entries() {
        let total: Quantity = container_amounts(spec, "requests", name).sum();
        if Quantity::of(request).is_some_and(|size| size < total) {
            let complaint = "must cover the containers' requests";
            findings.invalid(Code::Quantity, request, complaint);
        }
    }
    for (name, limit) in resources["limits"].entries() {
        if let Some(highest) = container_amounts(spec, "limits", name).max()
            && Quantity::of(limit).is_some_and(|size| size < highest)
        {
            findings.invalid(Code::Quantity, limit, "must cover each container's limit");
        }
    }
}

/// What each container has of the resource `name`. `key` is `requests` or `limits`.
fn container_amounts(spec: &Value, key: &str, name: &str) -> impl Iterator<Item = Quantity> {
    field_of_each(&spec["containers"], "resources")
        .filter_map(move |resources| Quantity::of(&resources[key][name]))
}
