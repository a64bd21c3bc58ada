//! PersistentVolume, its claim, and StorageClass.

use crate::check::server::pod;
use crate::check::server::rules::is_given;
use crate::check::server::update::{RECREATE, Update, settled};
use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax::{self, Syntax};
use crate::value::Value;

const NOT_SOURCES: [&str; 9] = [
    "accessModes",
    "capacity",
    "claimRef",
    "mountOptions",
    "nodeAffinity",
    "persistentVolumeReclaimPolicy",
    "storageClassName",
    "volumeAttributesClassName",
    "volumeMode",
];
const NEW_VOLUME: &str =
    "add a volume under a new name, move the data and the pods to it, and then remove this one";

fn sources(spec: &Value) -> Vec<&str> {
    spec.entries()
        .iter()
        .filter(|(key, value)| !NOT_SOURCES.contains(&key.as_str()) && value.is_set())
        .map(|(key, _)| key.as_str())
        .collect()
}

fn shared<'v>(spec: &'v Value, f: &mut Findings<'v>) {
    let modes = spec["accessModes"].items();
    f.require(spec, &["accessModes"]);
    modes.iter().for_each(|mode| {
        f.choice(
            mode,
            &[
                "ReadWriteOnce",
                "ReadOnlyMany",
                "ReadWriteMany",
                "ReadWriteOncePod",
            ],
        )
    });
    if modes.iter().any(|mode| mode == "ReadWriteOncePod")
        && modes.iter().any(|mode| mode != "ReadWriteOncePod")
    {
        f.field(
            Code::Conflict,
            spec,
            "accessModes",
            "cannot have `ReadWriteOncePod` beside another mode",
        );
    }
    f.choice(&spec["volumeMode"], &["Filesystem", "Block"]);
    ["storageClassName", "volumeAttributesClassName"]
        .iter()
        .for_each(|key| f.may(Code::Name, &spec[key], syntax::DNS_SUBDOMAIN));
}

/// A claim, or a template for one.
pub fn claim<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let spec = &object["spec"];
    f.require(object, &["spec"]);
    shared(spec, f);
    f.selector(&spec["selector"]);
    let size = &spec["resources"]["requests"]["storage"];
    if spec.is_set() && size.is_null() {
        f.add(
            spec,
            Problem::new(Code::Required, "`resources.requests.storage` is required")
                .key("resources.requests.storage"),
        );
    }
    f.positive(size);
    if is_given(&spec["dataSourceRef"]) {
        f.require(&spec["dataSourceRef"], &["kind", "name"]);
    }
    let (source, reference) = (&spec["dataSource"], &spec["dataSourceRef"]);
    if reference.is_set() && !is_given(&reference["apiGroup"]) {
        f.choice(&reference["kind"], &["PersistentVolumeClaim"]);
    }
    if source.is_set()
        && reference.is_set()
        && ["apiGroup", "kind", "name"]
            .iter()
            .any(|key| source[key].text() != reference[key].text())
    {
        f.field(
            Code::Conflict,
            spec,
            "dataSource",
            "must equal `dataSourceRef`",
        );
    }
}

/// The earlier claim is taken to be bound at the size that it asked for.
pub fn update_claim<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    const SIZE: &str = "spec.resources.requests.storage";
    update.keeps(
        &[
            "spec.accessModes",
            "spec.selector",
            "spec.volumeMode",
            "spec.resources.limits",
        ],
        NEW_VOLUME,
        f,
    );
    let (old, new) = (&update.old["spec"], &update.new["spec"]);
    // The cluster may have filled these in with just what is now written.
    for key in ["storageClassName", "volumeName"]
        .into_iter()
        .filter(|key| old[key].is_set() && (*key != "volumeName" || old[key] != ""))
    {
        update.keeps(&[&format!("spec.{key}")], NEW_VOLUME, f);
    }
    let others = |spec: &Value| {
        settled(
            "requests",
            &spec
                .at("resources.requests")
                .entries()
                .iter()
                .filter(|(name, _)| name != "storage")
                .cloned()
                .collect(),
        )
    };
    update.keeps_as(
        "spec.resources.requests",
        &others(old),
        &others(new),
        NEW_VOLUME,
        f,
    );
    let class = |object: &Value| {
        object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].clone()
    };
    update.keeps_as(
        "metadata.annotations",
        &class(update.old),
        &class(update.new),
        NEW_VOLUME,
        f,
    );
    if !is_given(&old["volumeName"]) && is_given(&new["volumeName"]) {
        f.add(
            &new["volumeName"],
            Problem::warning(
                Code::NotChecked,
                "this is refused unless it names the volume that the claim is bound to",
            ),
        );
    }
    // The server drops a `dataSource` that is neither a claim nor a snapshot, and copies any other to `dataSourceRef`.
    let source = |spec: &Value| {
        let is_kept = matches!(
            (
                spec["dataSource"]["apiGroup"].text(),
                spec["dataSource"]["kind"].text()
            ),
            ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot")
        );
        settled(
            "",
            &spec[if spec["dataSourceRef"].is_null() && is_kept {
                "dataSource"
            } else {
                "dataSourceRef"
            }],
        )
    };
    if new["dataSource"].is_set() || source(new).is_set() || old["dataSourceRef"].is_set() {
        update.keeps_as("spec.dataSource", &source(old), &source(new), NEW_VOLUME, f);
    }
    match Quantity::of(update.old.at(SIZE)).zip(Quantity::of(update.new.at(SIZE))) {
        Some((before, after)) if after < before => {
            update.refuse(SIZE, "a claim cannot shrink", NEW_VOLUME, f)
        }
        Some((before, after)) if after > before && old["storageClassName"] == "" => {
            update.refuse(
                SIZE,
                "a claim without a storage class cannot be resized",
                "keep the size as it was: it does not limit a volume that was made by hand",
                f,
            );
        }
        _ => {}
    }
}

pub fn volume<'v>(object: &'v Value, f: &mut Findings<'v>) {
    let (spec, capacity) = (&object["spec"], &object["spec"]["capacity"]);
    f.require(object, &["spec"]);
    shared(spec, f);
    if spec.is_set() && (capacity.get("storage").is_none() || capacity.entries().len() > 1) {
        f.field(
            Code::Required,
            spec,
            "capacity",
            "must have `storage`, and nothing else",
        );
    }
    f.positive(&capacity["storage"]);
    if spec.is_set() && sources(spec).is_empty() {
        f.add(
            spec,
            Problem::new(
                Code::Required,
                "a source is required, such as `csi` or `nfs`",
            ),
        );
    }
    f.at_most_one(spec, &sources(spec));
    pod::volume_source(spec, f);
    for (_, secret) in spec["csi"]
        .entries()
        .iter()
        .filter(|(key, _)| key.ends_with("SecretRef") && key != "nodeStageSecretRef")
    {
        f.require(secret, &["name", "namespace"]);
        f.may(Code::Name, &secret["name"], syntax::DNS_SUBDOMAIN);
        f.may(Code::Name, &secret["namespace"], syntax::DNS_LABEL);
    }
    if spec["local"].is_set() {
        f.require_because(spec, "nodeAffinity", "for a local volume");
    }
    if spec["hostPath"]["path"] == "/" && spec["persistentVolumeReclaimPolicy"] == "Recycle" {
        f.field(
            Code::Conflict,
            spec,
            "persistentVolumeReclaimPolicy",
            "cannot be `Recycle` for the host's root",
        );
    }
    f.require(&spec["nodeAffinity"], &["required"]);
    f.require(&spec["nodeAffinity"]["required"], &["nodeSelectorTerms"]);
    spec["nodeAffinity"]["required"]["nodeSelectorTerms"]
        .items()
        .iter()
        .for_each(|term| pod::node_selector_term(term, true, f));
}

pub fn update_volume<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    let (old, mut new) = (&update.old["spec"], update.new["spec"].clone());
    // This one may be added later.
    if old["csi"]["controllerExpandSecretRef"].is_null() {
        new.get_mut("csi")
            .map(|csi| csi.remove("controllerExpandSecretRef"));
    }
    let source = |spec: &Value| {
        settled(
            "",
            &sources(spec)
                .into_iter()
                .map(|key| (key, spec[key].clone()))
                .collect(),
        )
    };
    let key = sources(old).first().copied().unwrap_or_default();
    update.keeps_as(
        &format!("spec.{key}"),
        &source(old)[key],
        &source(&new)[key],
        NEW_VOLUME,
        f,
    );
    update.keeps(
        &["spec.volumeMode", "spec.nodeAffinity"][..1 + usize::from(old["nodeAffinity"].is_set())],
        NEW_VOLUME,
        f,
    );
}

pub fn class<'v>(object: &'v Value, f: &mut Findings<'v>) {
    f.may(
        Code::Name,
        &object["provisioner"],
        Syntax {
            test: |name| syntax::is_qualified_name(&name.to_lowercase()),
            ..syntax::QUALIFIED_NAME
        },
    );
    f.choice(&object["reclaimPolicy"], &["", "Delete", "Retain"]);
    f.choice(
        &object["volumeBindingMode"],
        &["Immediate", "WaitForFirstConsumer"],
    );
    if object["parameters"].get("").is_some() {
        f.field(Code::Name, object, "parameters", "cannot have an empty key");
    }
    f.unique(object["allowedTopologies"].items());
    for term in object["allowedTopologies"].items() {
        f.require(term, &["matchLabelExpressions"]);
        let expressions = term["matchLabelExpressions"].items();
        f.unique(expressions.iter().map(|expression| &expression["key"]));
        for expression in expressions {
            f.may(Code::Label, &expression["key"], syntax::QUALIFIED_NAME);
            f.require(expression, &["values"]);
            f.unique(expression["values"].items());
        }
    }
}

pub fn update_class<'v>(update: Update<'_, 'v>, f: &mut Findings<'v>) {
    update.keeps(
        &[
            "provisioner",
            "parameters",
            "reclaimPolicy",
            "volumeBindingMode",
        ],
        RECREATE,
        f,
    );
}
