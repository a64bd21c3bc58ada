//! CSIDriver and VolumeAttributesClass.

use std::collections::HashSet;

use super::core::storage::PROVISIONER;
use super::field::is_given;
use super::field_checks::FieldChecks;
use super::minor;
use super::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings};
use crate::syntax;
use crate::value::{Value, value};

const MOST_PARAMETERS: usize = 512;
const MOST_PARAMETER_BYTES: usize = 256 << 10;

pub fn check_driver<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.check_syntax(
        Code::Name,
        object.at("metadata.name"),
        syntax::DNS_SUBDOMAIN,
    );
    let policies = ["File", "None", "ReadWriteOnceWithFSType"];
    findings.one_of(&spec["fsGroupPolicy"], &policies);
    for mode in spec["volumeLifecycleModes"].items() {
        findings.one_of(mode, &["Ephemeral", "Persistent"]);
    }
    let mut audiences = HashSet::new();
    for request in spec["tokenRequests"].items() {
        if !audiences.insert(request["audience"].text()) {
            let complaint = "must differ from those of the other requests";
            findings.field(Code::Duplicate, request, "audience", complaint);
        }
        findings.within(&request["expirationSeconds"], 600..=1 << 32);
    }
    // An earlier server drops these fields.
    if minor(findings) >= 35 {
        findings.at_least(spec, &["nodeAllocatableUpdatePeriodSeconds"], 10);
        if !is_given(&spec["tokenRequests"]) {
            let why = "without `tokenRequests`";
            findings.forbid(spec, &["serviceAccountTokenInSecrets"], why);
        }
    }
}

pub fn check_driver_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let defaults = [
        ("spec.attachRequired", value!(true)),
        ("spec.volumeLifecycleModes", value!(["Persistent"])),
    ];
    for (path, default) in defaults {
        let compared = |driver: &Value| match driver.at(path) {
            given if is_given(given) => given.clone(),
            _ => default.clone(),
        };
        update.forbid_change_by(path, compared, RECREATE_HINT, findings);
    }
}

pub fn check_attributes_class<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &object["driverName"], PROVISIONER);
    let parameters = object["parameters"].entries();
    let bytes: usize = parameters
        .iter()
        .map(|(key, value)| key.len() + value.text().len())
        .sum();
    if parameters.is_empty() {
        let complaint = "must have at least one entry";
        findings.field(Code::Required, object, "parameters", complaint);
    } else if parameters.len() > MOST_PARAMETERS || bytes > MOST_PARAMETER_BYTES {
        let complaint = "is over the limit of 512 entries or 256 KiB";
        findings.field(Code::Size, object, "parameters", complaint);
    } else if object["parameters"].get("").is_some() {
        findings.field(Code::Name, object, "parameters", "cannot have an empty key");
    }
}

pub fn check_attributes_class_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    update.forbid_changes(&["driverName", "parameters"], RECREATE_HINT, findings);
}
