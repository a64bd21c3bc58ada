//! A pod's volumes.

use super::container::downward;
use crate::check::server::{core, meta};
use crate::problem::{Code, Findings, Problem};
use crate::syntax::{self, Syntax};
use crate::value::Value;

const ITEM_PATH: Syntax = Syntax {
    test: |path| (syntax::RELATIVE_PATH.test)(path) && !path.starts_with(".."),
    ..syntax::RELATIVE_PATH
};
const DRIVER: Syntax = Syntax {
    test: |name| name.len() <= 63 && syntax::is_dns_subdomain(&name.to_lowercase()),
    described: "a DNS name of at most 63 characters",
};

pub fn check<'v>(volume: &'v Value, f: &mut Findings<'v>) {
    f.may(Code::Name, &volume["name"], syntax::DNS_LABEL);
    f.at_most_one(
        volume,
        &volume
            .entries()
            .iter()
            .map(|(key, _)| key.as_str())
            .filter(|key| *key != "name")
            .collect::<Vec<_>>(),
    );
    source(volume, f);
    f.not_negative(&volume["emptyDir"]["sizeLimit"]);
    f.require(&volume["secret"], &["secretName"]);
    f.require(&volume["csi"]["nodePublishSecretRef"], &["name"]);
    f.may(
        Code::Name,
        &volume["csi"]["nodePublishSecretRef"]["name"],
        syntax::DNS_SUBDOMAIN,
    );
    let projections = volume["projected"]["sources"].items();
    mode(&volume["projected"]["defaultMode"], f);
    for holder in projections.iter().chain([volume]) {
        f.require(&holder["configMap"], &["name"]);
        for files in ["configMap", "secret", "downwardAPI"].map(|key| &holder[key]) {
            mode(&files["defaultMode"], f);
            for item in files["items"].items() {
                f.must(Code::Path, &item["path"], ITEM_PATH);
                mode(&item["mode"], f);
            }
        }
        for item in holder["downwardAPI"]["items"].items() {
            f.exactly_one(item, &["fieldRef", "resourceFieldRef"]);
            f.require(&item["resourceFieldRef"], &["containerName"]);
            downward(item, &["metadata.labels", "metadata.annotations"], f);
        }
    }
    for projection in projections {
        f.at_most_one(
            projection,
            &["secret", "configMap", "downwardAPI", "serviceAccountToken"],
        );
        f.require(&projection["secret"], &["name"]);
        f.within(
            &projection["serviceAccountToken"]["expirationSeconds"],
            600..=1 << 32,
        );
        f.must(
            Code::Path,
            &projection["serviceAccountToken"]["path"],
            ITEM_PATH,
        );
    }
    let items = projections.iter().flat_map(|projection| {
        ["secret", "configMap", "downwardAPI"]
            .into_iter()
            .flat_map(|key| projection[key]["items"].items())
    });
    f.unique(items.map(|item| &item["path"]));
    let template = &volume["ephemeral"]["volumeClaimTemplate"];
    f.require(&volume["ephemeral"], &["volumeClaimTemplate"]);
    f.forbid(&template["metadata"], &["name", "namespace"], "here");
    meta::labels_and_annotations(&template["metadata"], f);
    core::storage::claim(template, f);
}

/// The sources that a pod's volume and a PersistentVolume share.
pub fn source<'v>(holder: &'v Value, f: &mut Findings<'v>) {
    ["hostPath", "local"]
        .iter()
        .for_each(|key| f.must(Code::Path, &holder[key]["path"], syntax::NO_BACKSTEPS));
    f.may(Code::Path, &holder["nfs"]["path"], syntax::ABSOLUTE_PATH);
    f.may(Code::Name, &holder["csi"]["driver"], DRIVER);
    ["awsElasticBlockStore", "gcePersistentDisk", "iscsi", "fc"]
        .iter()
        .for_each(|key| {
            ["partition", "lun"]
                .iter()
                .for_each(|number| f.within(&holder[key][number], 0..=255))
        });
    ["rbd", "cephfs"]
        .iter()
        .for_each(|key| f.require(&holder[key], &["monitors"]));
}

fn mode<'v>(mode: &'v Value, f: &mut Findings<'v>) {
    if let Some(number) = mode.as_int().filter(|number| !(0..=0o777).contains(number)) {
        let problem = Problem::new(
            Code::Range,
            format!("`{number}` must be a file mode from 0 to 0777"),
        );
        f.add(
            mode,
            if number > 0 {
                problem.hint(format!(
                    "a number is decimal unless it starts with 0; did you mean 0{number}?"
                ))
            } else {
                problem
            },
        );
    }
}
