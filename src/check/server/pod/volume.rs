//! A pod's volumes.

use super::env::{check_field_ref, check_resource_field_ref};
use crate::check::server::core::storage;
use crate::check::server::feature::Feature;
use crate::check::server::field::field_of_each;
use crate::check::server::field_checks::FieldChecks;
use crate::check::server::meta;
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

/// The sources whose `items` become files.
const FILE_SOURCES: [&str; 3] = ["configMap", "secret", "downwardAPI"];
/// What a file's `fieldRef` may name, besides one label or annotation.
const FIELD_PATHS: &[&str] = &[
    "metadata.name",
    "metadata.namespace",
    "metadata.uid",
    "metadata.labels",
    "metadata.annotations",
];
const KEY_TYPES: &[&str] = &[
    "",
    "RSA3072",
    "RSA4096",
    "ECDSAP256",
    "ECDSAP384",
    "ECDSAP521",
    "ED25519",
];

const ITEM_PATH: Syntax = Syntax {
    test: |path| syntax::RELATIVE_PATH.accepts(path) && !path.starts_with(".."),
    ..syntax::RELATIVE_PATH
};
const CSI_DRIVER: Syntax = Syntax {
    test: |name| name.len() <= 63 && syntax::is_dns_subdomain(&name.to_lowercase()),
    described: "a DNS name of at most 63 characters",
};

pub fn check_volume<'v>(volume: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &volume["name"], syntax::DNS_LABEL);
    let keys = volume.entries().iter().map(|(key, _)| key.as_str());
    let sources: Vec<&str> = keys.filter(|key| *key != "name").collect();
    findings.at_most_one(volume, &sources);
    check_shared_volume_sources(volume, findings);
    findings.non_negative_quantity(&volume["emptyDir"]["sizeLimit"]);
    findings.require(&volume["secret"], &["secretName"]);
    let csi_secret = &volume["csi"]["nodePublishSecretRef"];
    findings.require(csi_secret, &["name"]);
    findings.check_syntax_unless_empty(Code::Name, &csi_secret["name"], syntax::DNS_SUBDOMAIN);

    let projections = volume["projected"]["sources"].items();
    check_file_mode(&volume["projected"]["defaultMode"], findings);
    for projection in projections {
        check_file_sources(projection, findings);
    }
    check_file_sources(volume, findings);
    check_projections(projections, findings);
    check_ephemeral(&volume["ephemeral"], findings);
    if Feature::ImageVolumes.is_on(findings) {
        findings.one_of(
            &volume["image"]["pullPolicy"],
            &["", "Always", "IfNotPresent", "Never"],
        );
    }
    if Feature::CheckedImageTemplates.is_on(findings) {
        findings.require(&volume["image"], &["reference"]);
    }
}

/// The sources that a pod's volume and a PersistentVolume share.
pub fn check_shared_volume_sources<'v>(holder: &'v Value, findings: &mut Findings<'v>) {
    for key in ["hostPath", "local"] {
        findings.check_syntax(Code::Path, &holder[key]["path"], syntax::NO_BACKSTEPS);
    }
    findings.check_syntax_unless_empty(Code::Path, &holder["nfs"]["path"], syntax::ABSOLUTE_PATH);
    findings.check_syntax_unless_empty(Code::Name, &holder["csi"]["driver"], CSI_DRIVER);
    for key in ["awsElasticBlockStore", "gcePersistentDisk", "iscsi", "fc"] {
        findings.within(&holder[key]["partition"], 0..=255);
        findings.within(&holder[key]["lun"], 0..=255);
    }
    for key in ["rbd", "cephfs"] {
        findings.require(&holder[key], &["monitors"]);
    }
}

/// `holder` is a volume, or one projection of a projected volume.
fn check_file_sources<'v>(holder: &'v Value, findings: &mut Findings<'v>) {
    findings.require(&holder["configMap"], &["name"]);
    for key in FILE_SOURCES {
        let source = &holder[key];
        check_file_mode(&source["defaultMode"], findings);
        for item in source["items"].items() {
            findings.check_syntax(Code::Path, &item["path"], ITEM_PATH);
            check_file_mode(&item["mode"], findings);
        }
    }
    for item in holder["downwardAPI"]["items"].items() {
        findings.exactly_one(item, &["fieldRef", "resourceFieldRef"]);
        findings.require(&item["resourceFieldRef"], &["containerName"]);
        check_field_ref(&item["fieldRef"], FIELD_PATHS, findings);
        check_resource_field_ref(&item["resourceFieldRef"], findings);
    }
}

fn check_projections<'v>(projections: &'v [Value], findings: &mut Findings<'v>) {
    let mut paths = Vec::new();
    for projection in projections {
        let sources = ["secret", "configMap", "downwardAPI", "serviceAccountToken"];
        findings.at_most_one(projection, &sources);
        findings.require(&projection["secret"], &["name"]);
        if Feature::CertificateProjections.is_on(findings) {
            check_certificates(projection, findings);
        }
        let token = &projection["serviceAccountToken"];
        findings.within(&token["expirationSeconds"], 600..=1 << 32);
        findings.check_syntax(Code::Path, &token["path"], ITEM_PATH);
        for key in ["secret", "configMap", "downwardAPI"] {
            paths.extend(field_of_each(&projection[key]["items"], "path"));
        }
    }
    findings.unique(paths);
}

fn check_certificates<'v>(projection: &'v Value, findings: &mut Findings<'v>) {
    let bundle = &projection["clusterTrustBundle"];
    findings.exactly_one(bundle, &["name", "signerName"]);
    findings.require(bundle, &["path"]);
    findings.check_syntax(Code::Path, &bundle["path"], ITEM_PATH);

    let certificate = &projection["podCertificate"];
    findings.require(certificate, &["signerName", "keyType"]);
    findings.one_of(&certificate["keyType"], KEY_TYPES);
}

fn check_ephemeral<'v>(ephemeral: &'v Value, findings: &mut Findings<'v>) {
    findings.require(ephemeral, &["volumeClaimTemplate"]);
    let template = &ephemeral["volumeClaimTemplate"];
    findings.forbid(&template["metadata"], &["name", "namespace"], "here");
    meta::check_labels_and_annotations(&template["metadata"], findings);
    storage::check_claim(template, findings);
}

fn check_file_mode<'v>(mode: &'v Value, findings: &mut Findings<'v>) {
    let Some(number) = mode.as_int() else {
        return;
    };
    if (0..=0o777).contains(&number) {
        return;
    }
    let message = format!("`{number}` must be a file mode from 0 to 0777");
    let mut problem = Problem::new(Code::Range, message);
    if number > 0 {
        let hint = format!("a number is decimal unless it starts with 0; did you mean 0{number}?");
        problem = problem.hint(hint);
    }
    findings.add(mode, problem);
}
