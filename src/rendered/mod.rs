//! An environment's objects as a value. `render` makes one, and so does reading stored output.
//!
//! It holds no logic, so nothing that takes it can run an engine. A fleet's objects would not fit in memory as values,
//! so they are kept as the compressed text of their files, beside a [`Summary`] of what is needed of all at once.

pub mod appliers;
mod blind_spot;
mod cluster;
mod contents;
mod facts;
mod guarded;
mod heading;
mod manifest;
mod origin;
mod packed;
mod preview;
mod summary;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, LazyLock};

pub use blind_spot::BlindSpot;
pub use cluster::Cluster;
pub use contents::{Contents, File, LaidOut, Reading, ToLayOut, objects_in, read_objects};
pub use facts::{Fact, Referent, facts};
pub use guarded::{GuardedFields, GuardedParent, decode_guarded, encode_guarded};
pub use heading::identities_in;
pub use manifest::Manifest;
pub use origin::{Origin, blame};
pub use packed::{Packed, PackedFiles, PackedText, Packer};
pub use preview::{Edition, Looked, Preview, Previews, Read, ReleaseFacts, Root, Upgrade};
pub use summary::{Claim, Held, Summary, identity_hash};

pub use crate::applier::Manager;
use crate::layout::Folder;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::schema::Crd;

#[derive(Default)]
pub struct Rendered {
    /// The environment's folder in the output.
    pub root: String,
    /// Sorted by folder.
    pub families: Vec<Family>,
    /// What `applier.template` gives for the top folders.
    pub appliers: Option<Family>,
    /// Whether only some parents were asked for.
    pub is_partial: bool,
    /// The other folders that the output has, if it is partial.
    pub left_out: Vec<Folder>,
    /// The CRDs that rendering found among the children.
    pub crds: Vec<Arc<Crd>>,
}

/// One folder of the output: a parent's children, or a namespace's plain objects.
#[derive(Clone)]
pub struct Family {
    pub folder: Folder,
    pub parent: Option<Id>,
    pub origin: Origin,
    pub files: Packed,
    /// Empty for stored output.
    pub summary: Arc<Summary>,
    /// Set if its objects are not written, as a controller makes them in the cluster.
    pub preview: Option<Arc<Preview>>,
}

impl Rendered {
    /// Whether it has no folder of objects, not even one that was left out.
    pub fn is_empty(&self) -> bool {
        self.families.is_empty() && self.left_out.is_empty()
    }

    /// Earlier output with some folders' files replaced, or added.
    pub fn with_folders(&self, folders: BTreeMap<Folder, Contents>) -> Rendered {
        let copy = |family: &Family| Family {
            folder: family.folder.clone(),
            parent: family.parent.clone(),
            origin: Origin::Stored,
            files: family.files.clone(),
            summary: family.summary.clone(),
            preview: family.preview.clone(),
        };
        let mut families = Vec::new();
        for family in &self.families {
            if !folders.contains_key(&family.folder) {
                families.push(copy(family));
            }
        }
        let packer = Packer::default();
        for (folder, contents) in folders {
            families.push(Family::stored(folder, &contents, packer.pack(&contents)));
        }
        families.sort_by(|one, other| one.folder.cmp(&other.folder));
        Rendered {
            root: self.root.clone(),
            families,
            appliers: self.appliers.as_ref().map(copy),
            is_partial: self.is_partial,
            left_out: self.left_out.clone(),
            crds: self.crds.clone(),
        }
    }

    /// With some more families, which have folders of their own.
    pub fn with_families(&self, more: &[Family]) -> Rendered {
        let mut families = [&self.families, more].concat();
        families.sort_by(|one, other| one.folder.cmp(&other.folder));
        Rendered {
            root: self.root.clone(),
            families,
            appliers: self.appliers.clone(),
            is_partial: self.is_partial,
            left_out: self.left_out.clone(),
            crds: self.crds.clone(),
        }
    }

    pub fn family(&self, folder: &Folder) -> Option<&Family> {
        let found = self
            .families
            .binary_search_by(|family| family.folder.cmp(folder));
        found.ok().map(|index| &self.families[index])
    }

    /// Each folder that this or `other` has a family in, sorted.
    pub fn folders_with<'a>(&'a self, other: &'a Rendered) -> Vec<&'a Folder> {
        let both = self.families.iter().chain(&other.families);
        let mut folders: Vec<&Folder> = both.map(|family| &family.folder).collect();
        folders.sort();
        folders.dedup();
        folders
    }

    /// The top folders that there are with these families beside `left_out`, sorted.
    pub fn tops_beside(&self, left_out: &[Folder]) -> Vec<String> {
        let folders = self
            .families
            .iter()
            .map(|family| &family.folder)
            .chain(left_out);
        let tops: BTreeSet<&String> = folders.map(|folder| &folder.top).collect();
        tops.into_iter().cloned().collect()
    }

    pub fn tops(&self) -> Vec<String> {
        self.tops_beside(&self.left_out)
    }

    pub fn parents(&self) -> impl Iterator<Item = &Id> {
        self.families
            .iter()
            .filter_map(|family| family.parent.as_ref())
    }

    pub fn held(&self) -> impl Iterator<Item = &Held> {
        self.families
            .iter()
            .filter_map(|family| family.summary.held.as_deref())
    }
}

impl Family {
    /// A folder of earlier output, whose `files` are its `contents` packed.
    pub fn stored(folder: Folder, contents: &Contents, files: Packed) -> Family {
        static NO_SUMMARY: LazyLock<Arc<Summary>> = LazyLock::new(Arc::default);
        Family {
            folder,
            parent: contents.record().parent,
            origin: Origin::Stored,
            files,
            summary: NO_SUMMARY.clone(),
            preview: None,
        }
    }

    /// Its objects, in the order in which its logic gave them. Those of stored output come in the order of their files.
    pub fn objects(&self, cluster: &Cluster) -> Result<Vec<Object>, Problem> {
        if let Origin::Stored = self.origin {
            return self.stored_objects(cluster);
        }
        if let Some(objects) = &self.summary.objects {
            return Ok(objects.to_vec());
        }
        let identities: BTreeSet<u64> = self.summary.identities.iter().copied().collect();
        let mut read = HashMap::new();
        for file in self.files.unpack().files {
            for object in objects_in(&file.text) {
                // The last step can change a kind's scope after its objects have got their identities.
                let is_known = identities.contains(&identity_hash(&object.id));
                let object = if is_known {
                    object
                } else {
                    cluster.scoped(object)
                };
                read.insert(identity_hash(&object.id), object);
            }
        }
        let mut objects = Vec::with_capacity(read.len());
        let mut seen = BTreeSet::new();
        for identity in &self.summary.identities {
            if !seen.insert(identity) {
                continue;
            }
            // Leaving an object out would pass for its removal.
            let Some(object) = read.remove(identity) else {
                let message = format!("beget cannot read back an object of {}", self.name());
                return Err(Problem::new(Code::Internal, message));
            };
            objects.push(object);
        }
        Ok(objects)
    }

    /// Stored output has no summary to say what it should hold, but each file must hold something.
    fn stored_objects(&self, cluster: &Cluster) -> Result<Vec<Object>, Problem> {
        let mut objects = Vec::new();
        for file in self.files.unpack().files {
            let in_file = objects_in(&file.text);
            if in_file.is_empty() {
                let message = format!("`{}` of {} is damaged", file.name, self.name());
                return Err(Problem::new(Code::NotAnObject, message));
            }
            objects.extend(in_file.into_iter().map(|object| cluster.scoped(object)));
        }
        Ok(objects)
    }

    /// How many objects were rendered for it.
    pub fn size(&self) -> usize {
        self.summary.identities.len()
    }

    /// Who gives its objects, for a message.
    pub fn name(&self) -> String {
        source_name(self.parent.as_ref())
    }
}

/// Who gives an object, for a message.
pub fn source_name(parent: Option<&Id>) -> String {
    match parent {
        Some(parent) => parent.as_parent(),
        None => "a static manifest".into(),
    }
}
