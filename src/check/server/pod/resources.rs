//! Requests and limits.

use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::{FieldPath, Value};

const OF_CONTAINERS: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
const COUNTED: [&str; 9] = [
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
const OF_QUOTAS: [&str; 8] = [
    "storage",
    "requests.cpu",
    "requests.memory",
    "requests.storage",
    "requests.ephemeral-storage",
    "limits.cpu",
    "limits.memory",
    "limits.ephemeral-storage",
];

/// A device's, or any other that is not Kubernetes' own.
fn is_extended(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/") && !name.starts_with("requests.")
}

/// Checks a key of `amounts`. Only a container's resources are allowed, unless it is a quota's or the like.
pub fn resource_name<'v>(
    amounts: &'v Value,
    name: &str,
    is_containers: bool,
    f: &mut Findings<'v>,
) {
    let known = if is_containers {
        OF_CONTAINERS.to_vec()
    } else {
        [&OF_CONTAINERS[..], &COUNTED, &OF_QUOTAS].concat()
    };
    let is_valid = match name.contains('/') {
        true => !is_containers || is_extended(name) || name.contains("kubernetes.io/"),
        false => {
            known.contains(&name)
                || name.starts_with("hugepages-")
                || (!is_containers && name.starts_with("requests.hugepages-"))
        }
    };
    if !is_valid || !syntax::is_qualified_name(name) {
        let problem = Problem::new(Code::Name, format!("`{name}` is not a resource"))
            .hint("one that is not Kubernetes' own has a domain, as in `nvidia.com/gpu`");
        f.add(
            amounts,
            problem
                .suggest(name, known)
                .key(FieldPath::default().key(name)),
        );
    }
}

pub fn amount<'v>(name: &str, value: &'v Value, f: &mut Findings<'v>) {
    f.not_negative(value);
    if (is_extended(name) || COUNTED.contains(&name))
        && Quantity::of(value).is_some_and(|size| !size.is_whole())
    {
        f.invalid(Code::Quantity, value, "must be a whole number");
    }
}

pub fn of_container<'v>(resources: &'v Value, pod: &Value, f: &mut Findings<'v>) {
    let (requests, limits) = (&resources["requests"], &resources["limits"]);
    for (amounts, (name, value)) in [requests, limits]
        .into_iter()
        .flat_map(|amounts| amounts.entries().iter().map(move |entry| (amounts, entry)))
    {
        resource_name(amounts, name, true, f);
        amount(name, value, f);
        if let Some(page) = name.strip_prefix("hugepages-") {
            if Quantity::of(value).is_some_and(|size| {
                Quantity::parse(page)
                    .and_then(|page| size.in_units_of(page))
                    .is_none()
            }) {
                f.invalid(
                    Code::Quantity,
                    value,
                    format!("must be a multiple of {page}"),
                );
            }
            if ["cpu", "memory"]
                .iter()
                .all(|usual| requests.get(usual).or(limits.get(usual)).is_none())
            {
                f.field(
                    Code::Required,
                    amounts,
                    name,
                    "needs `cpu` or `memory` beside it",
                );
            }
        }
    }
    for (name, request) in requests.entries() {
        let is_exclusive = is_extended(name) || name.starts_with("hugepages-");
        match (Quantity::of(request), limits.get(name).map(Quantity::of)) {
            (Some(wanted), Some(Some(limit))) if is_exclusive && wanted != limit => f.invalid(
                Code::Quantity,
                request,
                format!("must equal the limit for `{name}`"),
            ),
            (Some(wanted), Some(Some(limit)))
                if wanted.in_thousandths() > limit.in_thousandths() =>
            {
                f.invalid(
                    Code::Quantity,
                    request,
                    format!("must not exceed the limit for `{name}`"),
                )
            }
            (_, None) if is_exclusive => f.field(
                Code::Required,
                requests,
                name,
                "needs an equal entry in `limits`",
            ),
            _ => {}
        }
    }
    for claim in resources["claims"].items().iter().filter(|claim| {
        !pod["resourceClaims"]
            .items()
            .iter()
            .any(|known| known["name"] == claim["name"])
    }) {
        f.invalid(
            Code::Dangling,
            &claim["name"],
            "is not in the pod's `resourceClaims`",
        );
    }
}

pub fn of_pod<'v>(pod: &'v Value, f: &mut Findings<'v>) {
    let resources = &pod["resources"];
    of_container(resources, pod, f);
    for amounts in [&resources["requests"], &resources["limits"]] {
        for (name, _) in amounts.entries().iter().filter(|(name, _)| {
            name != "cpu" && name != "memory" && !name.starts_with("hugepages-")
        }) {
            f.field(Code::Name, amounts, name, "cannot be set for a whole pod");
        }
    }
    for (name, whole) in resources["requests"].entries() {
        let parts: Quantity = pod["containers"]
            .items()
            .iter()
            .filter_map(|container| Quantity::of(&container["resources"]["requests"][name]))
            .sum();
        if Quantity::of(whole).is_some_and(|whole| whole < parts) {
            f.invalid(Code::Quantity, whole, "must cover the containers' requests");
        }
    }
    for (name, whole) in resources["limits"].entries() {
        if Quantity::of(whole).is_some_and(|whole| {
            pod["containers"].items().iter().any(|container| {
                Quantity::of(&container["resources"]["limits"][name]) > Some(whole)
            })
        }) {
            f.invalid(Code::Quantity, whole, "must cover each container's limit");
        }
    }
}
