//! The claims and volumes that are bound to each other, among some objects.

use std::collections::HashMap;

use super::OwnedManifest;
use crate::object::{GroupKind, Id, Object};
use crate::stakes::Stake;

const CLAIM: &str = "PersistentVolumeClaim";
const VOLUME: &str = "PersistentVolume";

/// Each claim's volume, and each volume's claim. The partner need not be among the objects.
pub struct Bindings(HashMap<Id, Id>);

impl Bindings {
    pub fn among<'a>(manifests: impl Iterator<Item = &'a OwnedManifest>) -> Bindings {
        let mut partners = HashMap::new();
        for manifest in manifests {
            let id = &manifest.id;
            if let Some(named) = partner_named_by(manifest) {
                // What an object says of itself counts over what another says of it.
                partners.entry(named.clone()).or_insert_with(|| id.clone());
                partners.insert(id.clone(), named);
            }
        }
        Bindings(partners)
    }

    /// The claim whose deletion has a volume deleted.
    pub fn reclaimed_after(&self, volume: &Object) -> Option<&Id> {
        let policy = &volume.value["spec"]["persistentVolumeReclaimPolicy"];
        if !volume.id.of.is(VOLUME) || *policy != "Delete" {
            return None;
        }
        self.0.get(&volume.id)
    }

    /// A claim and its volume hold the same data, so the one's sentence must not deny the other's.
    pub fn beside_partner(&self, stake: Stake, id: &Id, is_kept: impl Fn(&Id) -> bool) -> Stake {
        let has_kept_partner = self.0.get(id).is_some_and(is_kept);
        match stake {
            Stake::Claim if has_kept_partner => Stake::ClaimOfKeptVolume,
            Stake::Volume if has_kept_partner => Stake::VolumeOfKeptClaim,
            _ => stake,
        }
    }
}

fn partner_named_by(manifest: &OwnedManifest) -> Option<Id> {
    if manifest.id.of.is(VOLUME) {
        let volume = manifest.object();
        let claim = volume.value.at("spec.claimRef");
        let name = claim["name"].as_str()?;
        Some(core_id(CLAIM, claim["namespace"].text(), name))
    } else if manifest.id.of.is(CLAIM) {
        let claim = manifest.object();
        let name = claim.value.at("spec.volumeName").as_str()?;
        Some(core_id(VOLUME, "", name))
    } else {
        None
    }
}

pub fn core_id(kind: &str, namespace: &str, name: &str) -> Id {
    Id {
        of: GroupKind::new("", kind),
        namespace: namespace.into(),
        name: name.into(),
    }
}
