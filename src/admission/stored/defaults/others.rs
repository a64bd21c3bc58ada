//! The defaults of kinds that make no pods.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{fill, fill_from, is_unknown, put};
use crate::value::Value;

pub fn service(spec: &mut Value, _minor: u32) {
    if spec["sessionAffinity"] == "None" {
        spec.remove("sessionAffinityConfig");
    } else if spec["sessionAffinity"] == "ClientIP" {
        let client = spec.entry("sessionAffinityConfig").entry("clientIP");
        fill(client, "timeoutSeconds", 10_800);
    }
    if spec["type"] == "ExternalName" {
        return;
    }
    fill(spec, "internalTrafficPolicy", "Cluster");
    if spec["type"] != "ClusterIP" || spec["externalIPs"].is_set() {
        fill(spec, "externalTrafficPolicy", "Cluster");
    }
    if spec["type"] == "LoadBalancer" {
        fill(spec, "allocateLoadBalancerNodePorts", true);
    }
}

pub fn service_port(port: &mut Value, _minor: u32) {
    if port["targetPort"] == Value::Int(0) || port["targetPort"] == "" {
        port.set("targetPort", port["port"].clone());
    }
}

pub fn secret(secret: &mut Value, _minor: u32) {
    let Some(texts) = secret.remove("stringData") else {
        return;
    };
    let mut data = secret["data"].entries().to_vec();
    for (key, text) in texts.entries() {
        let encoded = if is_unknown(text) {
            UNKNOWN.into()
        } else {
            BASE64_STANDARD.encode(text.text()).into()
        };
        data.push((key.clone(), encoded));
    }
    secret.set("data", Value::Map(data.into()));
}

pub fn namespace(namespace: &mut Value, _minor: u32) {
    let metadata = namespace.entry("metadata");
    let name = metadata["name"].clone();
    put(
        metadata.entry("labels"),
        "kubernetes.io/metadata.name",
        name,
    );
}

pub fn limit_range_item(item: &mut Value, _minor: u32) {
    if item["type"] != "Container" {
        return;
    }
    for (target, source) in [
        ("default", "max"),
        ("defaultRequest", "default"),
        ("defaultRequest", "min"),
    ] {
        let amounts = item[source].clone();
        fill_from(item, target, &amounts);
    }
}

pub fn network_policy(spec: &mut Value, _minor: u32) {
    let mut types = vec![Value::from("Ingress")];
    if spec["egress"].is_set() {
        types.push("Egress".into());
    }
    fill(spec, "policyTypes", types);
}

pub fn subject(subject: &mut Value, _minor: u32) {
    if matches!(subject["kind"].text(), "User" | "Group") {
        fill(subject, "apiGroup", "rbac.authorization.k8s.io");
    }
}

pub fn device_request(request: &mut Value, _minor: u32) {
    if request["allocationMode"] == "ExactCount" {
        fill(request, "count", 1);
    }
}

pub fn crd_names(names: &mut Value, _minor: u32) {
    let kind = names["kind"].text().to_owned();
    fill(names, "singular", kind.to_lowercase());
    fill(names, "listKind", format!("{kind}List"));
}
