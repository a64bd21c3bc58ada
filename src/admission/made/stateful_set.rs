//! A StatefulSet's claims and pods. Those of the first replica stand for all.

use std::collections::BTreeSet;

use super::child::{self, CLAIM};
use super::{Made, Sources};
use crate::admission::UNKNOWN;
use crate::admission::stored::edit::{mapping, put};
use crate::object::Object;
use crate::value::Value;

/// The most claims of one StatefulSet that are named.
const MOST_NAMES: usize = 10_000;

#[derive(Clone, Copy)]
struct Ordinals {
    first: u64,
    count: u64,
}

pub fn claims_and_pods(set: &Object) -> Vec<Made> {
    let spec = &set.value["spec"];
    let Some(count) = child::wanted(&spec["replicas"]) else {
        return Vec::new();
    };
    let first = child::wanted(spec.at("ordinals.start")).unwrap_or(0);
    let ordinals = Ordinals { first, count };
    let mut made = Vec::new();
    for index in 0..claim_templates(set).len() {
        made.push(claim(set, index, ordinals));
    }
    made.extend(pod(set, ordinals));
    made
}

fn claim_templates(set: &Object) -> &[Value] {
    set.value.at("spec.volumeClaimTemplates").items()
}

fn claim_name(set: &Object, template: &Value, ordinal: u64) -> String {
    format!(
        "{}-{}-{ordinal}",
        template.at("metadata.name").text(),
        set.id.name
    )
}

fn claim(set: &Object, index: usize, ordinals: Ordinals) -> Made {
    let templates = claim_templates(set);
    let template = &templates[index];
    let name = claim_name(set, template, ordinals.first);
    let mut claim = child::from_template(set, CLAIM, &name, template);
    child::copy(
        &template["metadata"],
        "finalizers",
        child::metadata(&mut claim),
    );
    for (key, value) in set.value.at("spec.selector.matchLabels").entries() {
        child::label(&mut claim, key, value.clone());
    }
    let sources = Sources::template(format!("spec.volumeClaimTemplates[{index}]"));
    let mut made = Made::new(claim, ordinals.count, sources);
    let named = ordinals
        .count
        .min(MOST_NAMES.div_ceil(templates.len()) as u64);
    for ordinal in ordinals.first..ordinals.first + named {
        made.names.push(claim_name(set, template, ordinal));
    }
    made
}

fn pod(set: &Object, ordinals: Ordinals) -> Option<Made> {
    let mut pod = child::pod(set, &format!("{}-", set.id.name))?;
    let name = format!("{}-{}", set.id.name, ordinals.first);
    pod.id.name = name.as_str().into();
    child::metadata(&mut pod).set("name", name.as_str());
    child::label(
        &mut pod,
        "apps.kubernetes.io/pod-index",
        ordinals.first.to_string(),
    );
    child::label(&mut pod, "controller-revision-hash", UNKNOWN);
    child::label(
        &mut pod,
        "statefulset.kubernetes.io/pod-name",
        name.as_str(),
    );

    let spec = pod.value.entry("spec");
    put(spec, "hostname", name);
    put(spec, "subdomain", set.value.at("spec.serviceName").clone());
    let mut sources = Sources::template("spec.template");
    sources.caused("spec.subdomain", "spec.serviceName");
    if !claim_templates(set).is_empty() {
        spec.set("volumes", volumes(set, ordinals.first, &mut sources));
    }
    Some(Made::new(pod, ordinals.count, sources))
}

/// The claims come first, and each replaces a volume of its name.
fn volumes(set: &Object, ordinal: u64, sources: &mut Sources) -> Vec<Value> {
    let mut volumes = Vec::new();
    let mut claimed = BTreeSet::new();
    for (index, template) in claim_templates(set).iter().enumerate() {
        let name = template.at("metadata.name");
        claimed.insert(name.text());
        let claim = mapping([("claimName", claim_name(set, template, ordinal).into())]);
        volumes.push(mapping([
            ("name", name.clone()),
            ("persistentVolumeClaim", claim),
        ]));
        sources.caused(
            format!("spec.volumes[{index}]"),
            format!("spec.volumeClaimTemplates[{index}]"),
        );
    }
    let written = set.value.at("spec.template.spec.volumes").items();
    for (index, volume) in written.iter().enumerate() {
        if !claimed.contains(volume["name"].text()) {
            sources.copied(
                format!("spec.volumes[{}]", volumes.len()),
                format!("spec.template.spec.volumes[{index}]"),
            );
            volumes.push(volume.clone());
        }
    }
    volumes
}
