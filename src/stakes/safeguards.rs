//! What keeps an object's data when the object, or a part of it, goes.

use super::stateful_set::{self, When};
use super::{keycloak, lost_by_deleting};
use crate::applier::{Actor, Handler, Kind, Leaving, nested};
use crate::object::Object;
use crate::rendered::Cluster;
use crate::value::{FieldPath, Value};

/// The annotations by which an operator leaves what it manages in place, with the values that ask for that.
const ORPHANING: [(&str, &[&str]); 4] = [
    ("cnrm.cloud.google.com/deletion-policy", &["abandon"]),
    (keycloak::PRESERVE_ANNOTATION, &["true"]),
    (
        "serviceoperator.azure.com/reconcile-policy",
        &["detach-on-delete", "skip"],
    ),
    ("services.k8s.aws/deletion-policy", &["retain"]),
];
const DELETION_PROTECTION: [&str; 4] = [
    "spec.deletionProtection",
    "spec.deletionProtectionEnabled",
    "spec.forProvider.deletionProtection",
    "spec.forProvider.deletionProtectionEnabled",
];
const DELETES_OUTSIDE: &str = "deleting it will delete what it stands for outside the cluster";

pub struct Safeguard {
    /// What holds once it is gone. Two safeguards for which this is the same can stand in for each other.
    pub without_it: &'static str,
    pub field: FieldPath,
}

/// Those that an update takes away.
pub fn lost_safeguards(
    cluster: &Cluster,
    handler: Handler,
    old: &Object,
    new: &Object,
) -> Vec<Safeguard> {
    let mut lost = not_among(
        of_the_object_itself(handler, old),
        &of_the_object_itself(handler, new),
    );
    if !lost.is_empty() && lost_by_deleting(cluster, new).is_none() {
        lost.clear();
    }
    let mut all = not_among(of_what_it_holds(old), &of_what_it_holds(new));
    all.extend(lost);
    all
}

fn not_among(mut earlier: Vec<Safeguard>, kept: &[Safeguard]) -> Vec<Safeguard> {
    earlier.retain(|one| kept.iter().all(|other| other.without_it != one.without_it));
    earlier.dedup_by_key(|safeguard| safeguard.without_it);
    earlier
}

impl Safeguard {
    fn new(without_it: &'static str, field: impl Into<FieldPath>) -> Safeguard {
        Safeguard {
            without_it,
            field: field.into(),
        }
    }
}

fn of_what_it_holds(object: &Object) -> Vec<Safeguard> {
    let mut found = of_storage(object);
    found.extend(of_nested_applier(object));
    found.extend(from_operators(object));
    found
}

fn of_the_object_itself(handler: Handler, object: &Object) -> Vec<Safeguard> {
    let mut found = Vec::new();
    for actor in handler.actors() {
        if handler.keeps(*actor, object, Leaving::Pruned).is_some() {
            let without_it = match actor {
                Actor::Flux => "Flux will delete it once it leaves Git",
                Actor::ArgoCd => "Argo CD will delete it once it leaves Git",
                Actor::Helm => "Helm will delete it once it leaves the release",
                Actor::Metacontroller | Actor::OtherController => continue,
            };
            found.push(Safeguard::new(without_it, "metadata"));
        }
    }
    if let Handler::Applier(applier) = handler
        && applier.outlives_its_application(object)
    {
        let without_it = "Argo CD will delete it with its Application";
        found.push(Safeguard::new(without_it, "metadata"));
    }
    if object
        .value
        .at("metadata.ownerReferences")
        .items()
        .is_empty()
    {
        let without_it = "the cluster will delete it once no owner has the `uid` that it names";
        found.push(Safeguard::new(without_it, "metadata.ownerReferences"));
    }
    found
}

fn of_storage(object: &Object) -> Vec<Safeguard> {
    const RECLAIM: &str = "spec.persistentVolumeReclaimPolicy";
    let of = &object.id.of;
    let value = &object.value;
    let mut found = Vec::new();
    // A volume's default is `Retain`, and a class's is `Delete`.
    if of.is("PersistentVolume") && !matches!(value.at(RECLAIM).text(), "Delete" | "Recycle") {
        found.push(Safeguard::new("its data will go with its claim", RECLAIM));
    }
    if of.is("StorageClass.storage.k8s.io") && value["reclaimPolicy"] == "Retain" {
        let without_it = "the data of its new volumes will go with their claims";
        found.push(Safeguard::new(without_it, "reclaimPolicy"));
    }
    if of.kind == "VolumeSnapshotClass" && value["deletionPolicy"] == "Retain" {
        let without_it = "the data of its new snapshots will go with them";
        found.push(Safeguard::new(without_it, "deletionPolicy"));
    }
    if stateful_set::makes_claims(object) {
        if !stateful_set::deletes_claims(object, When::Deleted) {
            let without_it = "its claims will go with it";
            found.push(Safeguard::new(without_it, When::Deleted.field()));
        }
        if !stateful_set::deletes_claims(object, When::Scaled) {
            let without_it = "scaling it down will delete claims";
            found.push(Safeguard::new(without_it, When::Scaled.field()));
        }
    }
    found
}

fn of_nested_applier(object: &Object) -> Vec<Safeguard> {
    let mut found = Vec::new();
    if let Some(field) = nested::sparing_field(object) {
        found.push(Safeguard::new(
            "it will delete what has left its source",
            field,
        ));
    }
    if let Some(field) = nested::orphaning_field(object) {
        found.push(Safeguard::new(
            "deleting it will delete what it has applied",
            field,
        ));
    }
    found
}

fn from_operators(object: &Object) -> Vec<Safeguard> {
    let spec = &object.value["spec"];
    let mut found = Vec::new();
    for (key, values) in ORPHANING {
        if values.contains(&object.annotation(key)) {
            found.push(Safeguard::new(DELETES_OUTSIDE, "metadata"));
        }
    }
    let policy = spec["deletionPolicy"].text();
    if matches!(policy, "Orphan" | "Retain") && Kind::of(object).is_none() {
        found.push(Safeguard::new(DELETES_OUTSIDE, "spec.deletionPolicy"));
    }
    if lacks_deletion(&spec["managementPolicies"]) {
        found.push(Safeguard::new(DELETES_OUTSIDE, "spec.managementPolicies"));
    }
    for field in DELETION_PROTECTION {
        if object.value.at(field).is_true() {
            found.push(Safeguard::new("the cloud will let it be deleted", field));
        }
    }
    found
}

/// Crossplane's default is `*`.
fn lacks_deletion(management_policies: &Value) -> bool {
    let mut actions = management_policies.items().iter();
    management_policies.is_set() && !actions.any(|action| action == "Delete" || action == "*")
}
