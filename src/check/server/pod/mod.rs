//! A pod's `spec`, wherever it stands, and the Pod itself.

mod container;
mod dns;
mod env;
mod mount;
mod resources;
mod restart;
mod scheduling;
mod security;
mod update;
mod volume;

pub use resources::{ResourceNames, check_amount, check_resource_name};
pub use scheduling::{check_required_node_selector, check_scheduling};
pub use update::{check_pod_update, normalized_spec};
pub use volume::check_shared_volume_sources;

use self::container::Phase;
use super::feature::Feature;
use super::field::is_given;
use super::field_checks::FieldChecks;
use super::meta;
use crate::problem::{Code, Findings};
use crate::syntax::{self, Syntax};
use crate::value::Value;

/// The server asks this of a Pod, but not of a template.
const TRIMMED_IMAGE: Syntax = Syntax {
    test: |image| image == image.trim(),
    described: "an image with no space at either end",
};
/// The schema refuses every other wrong value.
const PREEMPTION_POLICY: Syntax = Syntax {
    test: |text| !text.is_empty(),
    described: "`Never` or `PreemptLowerPriority`",
};

pub fn check_pod<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    check_spec(object, &[], findings);
    for container in containers(spec) {
        findings.check_syntax(Code::Format, &container["image"], TRIMMED_IMAGE);
    }
    if Feature::ImageVolumes.is_on(findings) && !Feature::CheckedImageTemplates.is_on(findings) {
        for volume in spec["volumes"].items() {
            findings.require(&volume["image"], &["reference"]);
        }
    }
    if is_given(&spec["nodeName"]) {
        findings.forbid(spec, &["schedulingGates"], "with `nodeName`");
    }
}

/// Checks the field `template` of `holder`. `claim_templates` are a StatefulSet's, and become volumes of each pod.
pub fn check_template<'v>(
    holder: &'v Value,
    claim_templates: &[Value],
    findings: &mut Findings<'v>,
) {
    let template = &holder["template"];
    findings.require(holder, &["template"]);
    findings.require(template, &["spec"]);
    meta::check_labels_and_annotations(&template["metadata"], findings);
    check_spec(template, claim_templates, findings);
}

/// The init containers, and then the others.
pub fn containers(spec: &Value) -> impl Iterator<Item = &Value> {
    let init_containers = spec["initContainers"].items();
    init_containers.iter().chain(spec["containers"].items())
}

/// `pod` is a Pod, or a template for one.
pub fn check_spec<'v>(pod: &'v Value, claim_templates: &[Value], findings: &mut Findings<'v>) {
    let spec = &pod["spec"];
    findings.require(spec, &["containers"]);
    findings.forbid(spec, &["ephemeralContainers"], "in a manifest");
    for volume in spec["volumes"].items() {
        // A claim template takes the place of a volume of its name.
        let is_replaced = claim_templates
            .iter()
            .any(|claim| claim["metadata"]["name"] == volume["name"]);
        if !is_replaced {
            volume::check_volume(volume, findings);
        }
    }
    check_containers(spec, claim_templates, findings);
    scheduling::check_scheduling(spec, findings);
    security::check_pod_security(pod, findings);
    resources::check_pod_resources(spec, findings);
    dns::check_dns(spec, findings);
    check_references(spec, findings);
    findings.check_syntax(Code::Enum, &spec["preemptionPolicy"], PREEMPTION_POLICY);
    findings.within(&spec["activeDeadlineSeconds"], 1..=i32::MAX.into());
    findings.one_of(&spec["os"]["name"], &["linux", "windows"]);
    for gate in spec["readinessGates"].items() {
        findings.check_syntax(Code::Name, &gate["conditionType"], syntax::QUALIFIED_NAME);
    }
    for gate in spec["schedulingGates"].items() {
        findings.check_syntax(Code::Name, &gate["name"], syntax::QUALIFIED_NAME);
    }
    for claim in spec["resourceClaims"].items() {
        check_resource_claim(claim, findings);
    }
}

fn check_containers<'v>(spec: &'v Value, claim_templates: &[Value], findings: &mut Findings<'v>) {
    findings.unique(containers(spec).map(|container| &container["name"]));
    for container in spec["initContainers"].items() {
        container::check_container(container, Phase::Init, spec, findings);
        mount::check_mounts(container, spec, claim_templates, findings);
    }
    for container in spec["containers"].items() {
        container::check_container(container, Phase::Main, spec, findings);
        mount::check_mounts(container, spec, claim_templates, findings);
    }
    container::check_host_ports(spec, findings);
}

/// The names of other objects.
fn check_references<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    for key in ["nodeName", "priorityClassName", "serviceAccountName"] {
        findings.check_syntax_unless_empty(Code::Name, &spec[key], syntax::DNS_SUBDOMAIN);
    }
    // The older spelling counts only without the newer.
    if !is_given(&spec["serviceAccountName"]) {
        findings.check_syntax_unless_empty(
            Code::Name,
            &spec["serviceAccount"],
            syntax::DNS_SUBDOMAIN,
        );
    }
    findings.check_syntax(Code::Name, &spec["runtimeClassName"], syntax::DNS_SUBDOMAIN);
}

fn check_resource_claim<'v>(claim: &'v Value, findings: &mut Findings<'v>) {
    let sources = ["resourceClaimName", "resourceClaimTemplateName"];
    findings.check_syntax(Code::Name, &claim["name"], syntax::DNS_LABEL);
    findings.exactly_one(claim, &sources);
    for key in sources {
        findings.check_syntax(Code::Name, &claim[key], syntax::DNS_SUBDOMAIN);
    }
}
