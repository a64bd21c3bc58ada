//! What an environment will hold, for the checks of what is missing from it.

use std::cell::OnceCell;
use std::collections::HashSet;

use super::preview_of;
use crate::object::{FLUX_KUSTOMIZATION, GroupKind, HELM_RELEASE, Id, Object, RESOURCE_SET};
use crate::problem::Problem;
use crate::rendered::{Cluster, Family, Rendered, identity_hash};

/// The kinds whose controller makes a Secret, each with the field that names it if its own name does not.
const SECRET_MAKERS: [(&str, &str); 5] = [
    ("Certificate.cert-manager.io", "spec.secretName"),
    ("ExternalSecret.external-secrets.io", "spec.target.name"),
    ("OnePasswordItem.onepassword.com", "metadata.name"),
    ("SealedSecret.bitnami.com", "spec.template.metadata.name"),
    (
        "VaultStaticSecret.secrets.hashicorp.com",
        "spec.destination.name",
    ),
];

pub struct Stock<'a> {
    wanted: &'a Rendered,
    cluster: &'a Cluster,
    identities: HashSet<u64>,
    /// Read back only once something seems to be missing.
    objects: OnceCell<Vec<Object>>,
}

impl<'a> Stock<'a> {
    pub fn of(wanted: &'a Rendered, cluster: &'a Cluster) -> Stock<'a> {
        let mut identities = HashSet::new();
        for family in &wanted.families {
            identities.extend(&family.summary.identities);
            // No file need hold the Kustomization that Flux starts from.
            if let Some(preview) = &family.preview {
                identities.insert(identity_hash(&preview.parent.object.id));
            }
        }
        Stock {
            wanted,
            cluster,
            identities,
            objects: OnceCell::new(),
        }
    }

    /// Whether it is among the objects, or is a Secret that a controller makes for one of them.
    pub fn has(&self, id: &Id) -> bool {
        if self.identities.contains(&identity_hash(id)) {
            return true;
        }
        id.of.is_secret() && self.objects().iter().any(|one| makes_secret(one, id))
    }

    /// A `flux` environment has no output, and is all that Flux applies to its cluster.
    pub fn is_of_flux(&self) -> bool {
        let mut families = self.wanted.families.iter();
        families.all(|family| family.preview.is_some())
    }

    /// Whether no parent has children that beget does not know.
    pub fn is_all_seen(&self) -> bool {
        let may_give_more = |id: &Id| {
            let is_parent = is_kustomization_or_release(&id.of) || id.of.is(RESOURCE_SET);
            is_parent && preview_of(self.wanted, id).is_none()
        };
        !self.objects().iter().any(|one| may_give_more(&one.id))
    }

    /// Adds what may be meant by a name that is not here, and why it may exist all the same.
    pub fn explain(&self, missing: &Id, mut warning: Problem) -> Problem {
        let mut neighbours = Vec::new();
        for Object { id, .. } in self.objects() {
            if id.of != missing.of || id == missing {
                continue;
            }
            if id.namespace == missing.namespace {
                neighbours.push(id.name.as_str());
            } else if id.name == missing.name {
                warning = warning.hint(format!("there is one in `{}`", id.namespace));
            }
        }
        if !self.is_all_seen() {
            warning =
                warning.with_note("it may come from a parent whose children beget cannot see");
        }
        warning.suggest(&missing.name, neighbours)
    }

    fn objects(&self) -> &[Object] {
        self.objects.get_or_init(|| {
            let families = self.wanted.families.iter();
            families
                .flat_map(|family| objects_of(family, self.cluster))
                .collect()
        })
    }
}

pub fn is_kustomization_or_release(of: &GroupKind) -> bool {
    of.is(FLUX_KUSTOMIZATION) || of.is(HELM_RELEASE)
}

/// The comparison of its folder tells of a family that cannot be read.
pub fn objects_of(family: &Family, cluster: &Cluster) -> Vec<Object> {
    family.objects(cluster).unwrap_or_default()
}

pub fn makes_secret(object: &Object, secret: &Id) -> bool {
    SECRET_MAKERS.iter().any(|(kind, field)| {
        let name = object.value.at(field).as_str().unwrap_or(&object.id.name);
        object.id.of.is(kind) && object.id.namespace == secret.namespace && secret.name == name
    })
}
