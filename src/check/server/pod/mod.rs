//! A pod's `spec`, wherever it stands, and the Pod itself.

mod container;
mod resources;
mod scheduling;
mod security;
mod volume;

pub use resources::{amount, resource_name};
pub use scheduling::node_selector_term;
pub use volume::source as volume_source;

use super::meta;
use super::rules::{is_given, or_default};
use super::update::{Update, settled};
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

pub fn pod<'v>(object: &'v Value, f: &mut Findings<'v>) {
    f.require(object, &["spec"]);
    spec(object, &Value::Null, f);
    for container in containers(&object["spec"]) {
        f.must(
            Code::Format,
            &container["image"],
            Syntax {
                test: |image| image == image.trim(),
                described: "an image with no space at either end",
            },
        );
    }
    if is_given(&object["spec"]["nodeName"]) {
        f.forbid(&object["spec"], &["schedulingGates"], "with `nodeName`");
    }
}

/// `claims` are a StatefulSet's claim templates, which become volumes.
pub fn template<'v>(holder: &'v Value, claims: &Value, f: &mut Findings<'v>) {
    let template = &holder["template"];
    f.require(holder, &["template"]);
    f.require(template, &["spec"]);
    meta::labels_and_annotations(&template["metadata"], f);
    spec(template, claims, f);
}

/// The init containers, and then the others.
pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    spec["initContainers"]
        .items()
        .iter()
        .chain(spec["containers"].items())
}

fn spec<'v>(pod: &'v Value, claims: &Value, f: &mut Findings<'v>) {
    let spec = &pod["spec"];
    f.require(spec, &["containers"]);
    f.forbid(spec, &["ephemeralContainers"], "in a manifest");
    // A claim template takes the place of a volume of its name.
    let is_claim = |name: &Value| {
        claims
            .items()
            .iter()
            .any(|claim| claim["metadata"]["name"] == *name)
    };
    spec["volumes"]
        .items()
        .iter()
        .filter(|volume| !is_claim(&volume["name"]))
        .for_each(|volume| volume::check(volume, f));
    f.unique(containers(spec).map(|container| &container["name"]));
    for (index, container) in containers(spec).enumerate() {
        container::check(
            container,
            index < spec["initContainers"].items().len(),
            spec,
            f,
        );
        container::mounts(container, spec, claims, f);
    }
    container::host_ports(spec, f);
    scheduling::check(spec, f);
    security::of_pod(pod, f);
    resources::of_pod(spec, f);
    networking(spec, f);
    for key in ["nodeName", "priorityClassName", "serviceAccountName"] {
        f.may(Code::Name, &spec[key], syntax::DNS_SUBDOMAIN);
    }
    if !is_given(&spec["serviceAccountName"]) {
        f.may(Code::Name, &spec["serviceAccount"], syntax::DNS_SUBDOMAIN);
    }
    f.must(Code::Name, &spec["runtimeClassName"], syntax::DNS_SUBDOMAIN);
    f.must(
        Code::Enum,
        &spec["preemptionPolicy"],
        Syntax {
            test: |text| !text.is_empty(),
            described: "`Never` or `PreemptLowerPriority`",
        },
    );
    f.within(&spec["activeDeadlineSeconds"], 1..=i32::MAX.into());
    f.choice(&spec["os"]["name"], &["linux", "windows"]);
    spec["readinessGates"]
        .items()
        .iter()
        .for_each(|gate| f.must(Code::Name, &gate["conditionType"], syntax::QUALIFIED_NAME));
    spec["schedulingGates"]
        .items()
        .iter()
        .for_each(|gate| f.must(Code::Name, &gate["name"], syntax::QUALIFIED_NAME));
    for claim in spec["resourceClaims"].items() {
        f.must(Code::Name, &claim["name"], syntax::DNS_LABEL);
        f.exactly_one(claim, &["resourceClaimName", "resourceClaimTemplateName"]);
        ["resourceClaimName", "resourceClaimTemplateName"]
            .iter()
            .for_each(|key| f.must(Code::Name, &claim[key], syntax::DNS_SUBDOMAIN));
    }
}

fn networking<'v>(spec: &'v Value, f: &mut Findings<'v>) {
    ["hostname", "subdomain"]
        .iter()
        .for_each(|key| f.may(Code::Name, &spec[key], syntax::DNS_LABEL));
    let dns = &spec["dnsConfig"];
    if spec["dnsPolicy"] == "None" {
        f.require_because(spec, "dnsConfig", "with `dnsPolicy: None`");
        f.require_because(dns, "nameservers", "with `dnsPolicy: None`");
    }
    f.at_most_items(&dns["nameservers"], 3);
    f.each_must(Code::Address, &dns["nameservers"], syntax::IP);
    f.at_most_items(&dns["searches"], 32);
    let test = |name: &str| {
        name == "."
            || name
                .strip_suffix('.')
                .unwrap_or(name)
                .split('.')
                .all(|part| {
                    syntax::is_dns_subdomain(
                        &part.strip_prefix('_').unwrap_or(part).replace('_', "-"),
                    )
                })
    };
    f.each_must(
        Code::Name,
        &dns["searches"],
        Syntax {
            test,
            described: "a lower-case DNS name",
        },
    );
    dns["options"]
        .items()
        .iter()
        .for_each(|option| f.require(option, &["name"]));
    for alias in spec["hostAliases"].items() {
        f.must(Code::Address, &alias["ip"], syntax::IP);
        f.each_must(Code::Name, &alias["hostnames"], syntax::DNS_SUBDOMAIN);
    }
}

/// A pod's `spec` with what the server derives, for comparing.
pub fn settled_spec(spec: &Value) -> Value {
    let mut spec = spec.clone();
    let account = or_default(&spec["serviceAccountName"], spec["serviceAccount"].text()).to_owned();
    spec.remove("serviceAccount");
    spec.set("serviceAccountName", account);
    for key in ["initContainers", "containers"] {
        for container in spec.get_mut(key).map_or(&mut [][..], Value::items_mut) {
            let image = container["image"].text();
            let tag = image
                .split('@')
                .next()
                .and_then(|name| name.rsplit('/').next()?.split_once(':'))
                .map(|(_, tag)| tag);
            let usual = if tag == Some("latest") || (tag.is_none() && !image.contains('@')) {
                "Always"
            } else {
                "IfNotPresent"
            };
            if container["imagePullPolicy"] == usual {
                container.remove("imagePullPolicy");
            }
            if container["restartPolicy"].is_set() {
                container.set("restartPolicy", vec![container["restartPolicy"].clone()]);
            }
        }
    }
    settled("spec", &spec)
}

pub fn update<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    const HINT: &str = "give the Pod a new name, or let a Deployment own it";
    let (old, new) = (&update.old["spec"], &update.new["spec"]);
    let deadline = |spec: &Value| spec["activeDeadlineSeconds"].as_int().unwrap_or(i64::MAX);
    if deadline(new) > deadline(old) {
        update.refuse(
            "spec.activeDeadlineSeconds",
            "a Pod's deadline can only be shortened",
            HINT,
            f,
        );
    }
    for (key, is_growing) in [("tolerations", true), ("schedulingGates", false)] {
        let (fewer, more) = if is_growing { (old, new) } else { (new, old) };
        let bare = |item: &Value| {
            settled(
                "",
                &item
                    .entries()
                    .iter()
                    .filter(|(key, _)| key != "tolerationSeconds")
                    .cloned()
                    .collect(),
            )
        };
        if !fewer[key].items().iter().all(|item| {
            more[key]
                .items()
                .iter()
                .any(|other| bare(other) == bare(item))
        }) {
            update.refuse(
                format!("spec.{key}"),
                format!(
                    "a Pod's `{key}` can only be {}",
                    if is_growing { "added to" } else { "taken from" }
                ),
                HINT,
                f,
            );
        }
    }
    // Until it is scheduled, a gated pod's placement may be narrowed.
    let placement = if is_given(&old["schedulingGates"]) {
        &["nodeSelector", "affinity"][..]
    } else {
        &[]
    };
    let fixed = |spec: &Value| {
        let mut spec = spec.clone();
        ["activeDeadlineSeconds", "tolerations", "schedulingGates"]
            .iter()
            .chain(placement)
            .for_each(|key| drop(spec.remove(key)));
        // An account that is left out stays, through its older spelling.
        if !is_given(&spec["serviceAccountName"])
            && !is_given(&spec["serviceAccount"])
            && !is_given(&old["serviceAccount"])
        {
            spec.set("serviceAccountName", old["serviceAccountName"].clone());
        }
        spec.set(
            "enableServiceLinks",
            spec["enableServiceLinks"] != Value::Bool(false),
        );
        for key in ["initContainers", "containers"] {
            for (container, earlier) in spec
                .get_mut(key)
                .map_or(&mut [][..], Value::items_mut)
                .iter_mut()
                .zip(old[key].items())
            {
                container.set("image", earlier["image"].clone());
                // A Pod's requests default to its limits.
                let mut requests = container["resources"]["limits"].clone();
                container["resources"]
                    .get("requests")
                    .filter(|own| own.is_set())
                    .inspect(|own| requests.merge(own));
                container.entry("resources").set("requests", requests);
            }
        }
        settled_spec(&spec)
    };
    update.keeps_as("spec", &fixed(old), &fixed(new), HINT, f);
}
