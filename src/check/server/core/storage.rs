//! PersistentVolume, its claim, and StorageClass.

use crate::check::server::field::{field_of_each, is_given};
use crate::check::server::field_checks::FieldChecks;
use crate::check::server::normalize::{normalized, normalized_field};
use crate::check::server::pod;
use crate::check::server::update::{RECREATE_HINT, Update};
use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::syntax::{self, Syntax};
use crate::value::Value;

/// Every other field of a PersistentVolume's `spec` is a source, such as `csi` or `nfs`.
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
const ACCESS_MODES: [&str; 4] = [
    "ReadWriteOnce",
    "ReadOnlyMany",
    "ReadWriteMany",
    "ReadWriteOncePod",
];
const NEW_VOLUME_HINT: &str =
    "add a volume under a new name, move the data and the pods to it, and then remove this one";

pub const PROVISIONER: Syntax = Syntax {
    test: |name| syntax::is_qualified_name(&name.to_lowercase()),
    ..syntax::QUALIFIED_NAME
};

/// What a volume and a claim both have.
fn check_modes_and_classes<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let modes = spec["accessModes"].items();
    findings.require(spec, &["accessModes"]);
    for mode in modes {
        findings.one_of(mode, &ACCESS_MODES);
    }
    if modes.iter().any(|mode| mode == "ReadWriteOncePod")
        && modes.iter().any(|mode| mode != "ReadWriteOncePod")
    {
        let complaint = "cannot have `ReadWriteOncePod` beside another mode";
        findings.field(Code::Conflict, spec, "accessModes", complaint);
    }
    findings.one_of(&spec["volumeMode"], &["Filesystem", "Block"]);
    for key in ["storageClassName", "volumeAttributesClassName"] {
        findings.check_syntax_unless_empty(Code::Name, &spec[key], syntax::DNS_SUBDOMAIN);
    }
}

/// A claim, or a template for one.
pub fn check_claim<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    check_modes_and_classes(spec, findings);
    findings.check_label_selector(&spec["selector"]);
    let size = &spec["resources"]["requests"]["storage"];
    if spec.is_set() && size.is_null() {
        let problem = Problem::new(Code::Required, "`resources.requests.storage` is required");
        findings.add(spec, problem.key("resources.requests.storage"));
    }
    findings.positive_quantity(size);
    check_data_source(spec, findings);
}

fn check_data_source<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let source = &spec["dataSource"];
    let reference = &spec["dataSourceRef"];
    if reference.is_null() {
        return;
    }
    findings.require(reference, &["kind", "name"]);
    if !is_given(&reference["apiGroup"]) {
        findings.one_of(&reference["kind"], &["PersistentVolumeClaim"]);
    }
    let are_equal = ["apiGroup", "kind", "name"]
        .iter()
        .all(|key| source[key].text() == reference[key].text());
    if source.is_set() && !are_equal {
        let complaint = "must equal `dataSourceRef`";
        findings.field(Code::Conflict, spec, "dataSource", complaint);
    }
}

/// The earlier claim is taken to be bound at the size that it asked for.
pub fn check_claim_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = &update.old["spec"];
    let new = &update.new["spec"];
    let hint = NEW_VOLUME_HINT;
    let immutable = [
        "spec.accessModes",
        "spec.selector",
        "spec.volumeMode",
        "spec.resources.limits",
    ];
    update.forbid_changes(&immutable, hint, findings);
    // Where the old claim leaves these two out, the cluster may have filled in just what is now written.
    if old["storageClassName"].is_set() {
        update.forbid_changes(&["spec.storageClassName"], hint, findings);
    }
    if old["volumeName"].is_set() && old["volumeName"] != "" {
        update.forbid_changes(&["spec.volumeName"], hint, findings);
    }
    update.forbid_change_by("spec.resources.requests", other_requests, hint, findings);
    update.forbid_change_by("metadata.annotations", annotated_class, hint, findings);
    if !is_given(&old["volumeName"]) && is_given(&new["volumeName"]) {
        let message = "this is refused unless it names the volume that the claim is bound to";
        let warning = Problem::warning(Code::NotChecked, message);
        findings.add(&new["volumeName"], warning);
    }
    if new["dataSource"].is_set()
        || stored_data_source(update.new).is_set()
        || old["dataSourceRef"].is_set()
    {
        update.forbid_change_by("spec.dataSource", stored_data_source, hint, findings);
    }
    check_resize(update, findings);
}

/// A claim's requests, but for `storage`.
fn other_requests(claim: &Value) -> Value {
    let requests = claim.at("spec.resources.requests").entries();
    let others = requests.iter().filter(|(name, _)| name != "storage");
    normalized_field("requests", &others.cloned().collect())
}

fn annotated_class(claim: &Value) -> Value {
    claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"].clone()
}

/// The server drops a `dataSource` that is neither a claim nor a snapshot, and copies any other to `dataSourceRef`.
fn stored_data_source(claim: &Value) -> Value {
    let source = &claim["spec"]["dataSource"];
    let reference = &claim["spec"]["dataSourceRef"];
    if reference.is_set() {
        return normalized(reference);
    }
    match (source["apiGroup"].text(), source["kind"].text()) {
        ("", "PersistentVolumeClaim") | ("snapshot.storage.k8s.io", "VolumeSnapshot") => {
            normalized(source)
        }
        _ => Value::Null,
    }
}

fn check_resize<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    const SIZE: &str = "spec.resources.requests.storage";
    let Some(old_size) = Quantity::of(update.old.at(SIZE)) else {
        return;
    };
    let Some(new_size) = Quantity::of(update.new.at(SIZE)) else {
        return;
    };
    if new_size < old_size {
        update.refuse(SIZE, "a claim cannot shrink", NEW_VOLUME_HINT, findings);
    } else if new_size > old_size && update.old["spec"]["storageClassName"] == "" {
        let message = "a claim without a storage class cannot be resized";
        let hint = "keep the size as it was: it does not limit a volume that was made by hand";
        update.refuse(SIZE, message, hint, findings);
    }
}

pub fn check_volume<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    let spec = &object["spec"];
    findings.require(object, &["spec"]);
    check_modes_and_classes(spec, findings);
    let capacity = &spec["capacity"];
    let has_only_storage = capacity.get("storage").is_some() && capacity.entries().len() == 1;
    if spec.is_set() && !has_only_storage {
        let complaint = "must have `storage`, and nothing else";
        findings.field(Code::Required, spec, "capacity", complaint);
    }
    findings.positive_quantity(&capacity["storage"]);
    check_volume_source(spec, findings);
    findings.require(&spec["nodeAffinity"], &["required"]);
    pod::check_required_node_selector(&spec["nodeAffinity"]["required"], findings);
}

fn check_volume_source<'v>(spec: &'v Value, findings: &mut Findings<'v>) {
    let sources = source_keys(spec);
    if spec.is_set() && sources.is_empty() {
        let message = "a source is required, such as `csi` or `nfs`";
        findings.add(spec, Problem::new(Code::Required, message));
    }
    findings.at_most_one(spec, &sources);
    pod::check_shared_volume_sources(spec, findings);
    for (key, secret) in spec["csi"].entries() {
        if key.ends_with("SecretRef") && key != "nodeStageSecretRef" {
            findings.require(secret, &["name", "namespace"]);
            findings.check_syntax_unless_empty(Code::Name, &secret["name"], syntax::DNS_SUBDOMAIN);
            findings.check_syntax_unless_empty(Code::Name, &secret["namespace"], syntax::DNS_LABEL);
        }
    }
    if spec["local"].is_set() {
        findings.require_because(spec, "nodeAffinity", "for a local volume");
    }
    let policy = "persistentVolumeReclaimPolicy";
    if spec["hostPath"]["path"] == "/" && spec[policy] == "Recycle" {
        let complaint = "cannot be `Recycle` for the host's root";
        findings.field(Code::Conflict, spec, policy, complaint);
    }
}

fn source_keys(spec: &Value) -> Vec<&str> {
    spec.entries()
        .iter()
        .filter(|(key, value)| !NOT_SOURCES.contains(&key.as_str()) && value.is_set())
        .map(|(key, _)| key.as_str())
        .collect()
}

pub fn check_volume_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let old = &update.old["spec"];
    if let Some(key) = source_keys(old).first() {
        let source = |volume: &Value| immutable_source(&volume["spec"], key, old);
        update.forbid_change_by(&format!("spec.{key}"), source, NEW_VOLUME_HINT, findings);
    }
    update.forbid_changes(&["spec.volumeMode"], NEW_VOLUME_HINT, findings);
    if old["nodeAffinity"].is_set() {
        update.forbid_changes(&["spec.nodeAffinity"], NEW_VOLUME_HINT, findings);
    }
}

/// The part of the source `key` that cannot change in a volume whose earlier spec is `old_spec`.
fn immutable_source(spec: &Value, key: &str, old_spec: &Value) -> Value {
    const MAY_BE_ADDED: &str = "controllerExpandSecretRef";
    let mut source = spec[key].clone();
    if key == "csi" && old_spec["csi"][MAY_BE_ADDED].is_null() {
        source.remove(MAY_BE_ADDED);
    }
    normalized_field(key, &source)
}

pub fn check_class<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    findings.check_syntax_unless_empty(Code::Name, &object["provisioner"], PROVISIONER);
    findings.one_of(&object["reclaimPolicy"], &["", "Delete", "Retain"]);
    let binding_mode = &object["volumeBindingMode"];
    findings.one_of(binding_mode, &["Immediate", "WaitForFirstConsumer"]);
    if object["parameters"].get("").is_some() {
        findings.field(Code::Name, object, "parameters", "cannot have an empty key");
    }
    findings.unique(object["allowedTopologies"].items());
    for term in object["allowedTopologies"].items() {
        findings.require(term, &["matchLabelExpressions"]);
        let expressions = &term["matchLabelExpressions"];
        findings.unique(field_of_each(expressions, "key"));
        for expression in expressions.items() {
            findings.check_syntax_unless_empty(
                Code::Label,
                &expression["key"],
                syntax::QUALIFIED_NAME,
            );
            findings.require(expression, &["values"]);
            findings.unique(expression["values"].items());
        }
    }
}

pub fn check_class_update<'v>(update: Update<'_, 'v>, findings: &mut Findings<'v>) {
    let immutable = [
        "provisioner",
        "parameters",
        "reclaimPolicy",
        "volumeBindingMode",
    ];
    update.forbid_changes(&immutable, RECREATE_HINT, findings);
}
