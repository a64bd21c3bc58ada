//! Where each namespace's objects are in one copy of an environment, so that one namespace at a time can be read.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::admission::UNKNOWN;
use crate::admission::is_shared_rule;
use crate::applier::Handler;
use crate::compare::FOLDERS_AT_A_TIME;
use crate::layout::{self, INDEX};
use crate::object::{GroupKind, Id, Object, Scope};
use crate::placeholder;
use crate::rendered::{
    Cluster, Family, Origin, Packed, PackedFiles, Rendered, identities_in, objects_in,
};
use crate::value::Str;
use crate::yaml;

pub struct Index<'a> {
    cluster: &'a Cluster,
    folders: Vec<Holder<'a>>,
    /// A Namespace is listed under its own name, and all else that is cluster-scoped under none.
    namespaces: BTreeMap<Str, Vec<Part>>,
    with_shared_rules: Vec<Part>,
    cluster_scoped_kinds: BTreeSet<GroupKind>,
}

/// A folder of the output.
pub struct Holder<'a> {
    /// `None` for one that a render of some parents leaves out.
    pub family: Option<&'a Family>,
    pub parent: Option<Id>,
    pub is_frozen: bool,
}

/// The objects that are judged together: a namespace's, or some that are cluster-scoped.
pub struct Group<'a> {
    pub namespace: &'a str,
    parts: &'a [Part],
}

#[derive(Clone)]
struct Part {
    folder: usize,
    files: PackedFiles,
}

/// One object, still as text.
pub struct Entry<'a> {
    pub id: Id,
    pub holder: &'a Holder<'a>,
    pub text: String,
}

/// What one folder adds to the index.
struct Scan<'a> {
    holder: Holder<'a>,
    parts: Vec<ScannedPart>,
    cluster_scoped_kinds: Vec<GroupKind>,
}

struct ScannedPart {
    files: PackedFiles,
    namespaces: BTreeSet<Str>,
    has_shared_rule: bool,
}

impl<'a> Index<'a> {
    pub fn new(cluster: &'a Cluster, rendered: &'a Rendered, left_out: &[Packed]) -> Index<'a> {
        let mut index = Index {
            cluster,
            folders: Vec::new(),
            namespaces: BTreeMap::new(),
            with_shared_rules: Vec::new(),
            cluster_scoped_kinds: BTreeSet::new(),
        };
        let families: Vec<&Family> = rendered.families.iter().chain(&rendered.appliers).collect();
        for some in families.chunks(FOLDERS_AT_A_TIME) {
            let scan_family = |family: &&'a Family| scan(cluster, Some(family), &family.files);
            index.add(some.par_iter().map(scan_family).collect());
        }
        index.add(
            left_out
                .par_iter()
                .map(|files| scan(cluster, None, files))
                .collect(),
        );
        index
    }

    fn add(&mut self, scans: Vec<Scan<'a>>) {
        for scan in scans {
            let folder = self.folders.len();
            self.folders.push(scan.holder);
            self.cluster_scoped_kinds.extend(scan.cluster_scoped_kinds);
            for scanned in scan.parts {
                let part = Part {
                    folder,
                    files: scanned.files,
                };
                for namespace in scanned.namespaces {
                    let parts = self.namespaces.entry(namespace);
                    parts
                        .or_insert_with(|| Vec::with_capacity(1))
                        .push(part.clone());
                }
                if scanned.has_shared_rule {
                    self.with_shared_rules.push(part);
                }
            }
        }
    }

    pub fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.namespaces.keys().map(Str::as_str)
    }

    pub fn cluster_scoped_kinds(&self) -> impl Iterator<Item = &GroupKind> {
        self.cluster_scoped_kinds.iter()
    }

    pub fn group<'i>(&'i self, namespace: &'i str) -> Group<'i> {
        Group {
            namespace,
            parts: self.namespaces.get(namespace).map_or(&[], Vec::as_slice),
        }
    }

    /// Whether any of it is not left out.
    pub fn is_rendered(&self, group: &Group) -> bool {
        let mut parts = group.parts.iter();
        parts.any(|part| self.folders[part.folder].family.is_some())
    }

    /// The objects of one kind. A Namespace is in itself.
    pub fn of_kind(&self, kind: &GroupKind, namespace: &str) -> Vec<Entry<'_>> {
        let is_wanted = |id: &Id| id.of == *kind && namespace_of(id) == namespace;
        self.entries(self.group(namespace).parts, &is_wanted)
    }

    /// Policies, classes and the like, which hold for every namespace.
    pub fn shared_rules(&self) -> Vec<Entry<'_>> {
        self.entries(&self.with_shared_rules, &is_shared_rule)
    }

    /// Sorted by identity.
    fn entries(&self, parts: &[Part], is_wanted: &dyn Fn(&Id) -> bool) -> Vec<Entry<'_>> {
        let mut entries = Vec::new();
        for part in parts {
            let holder = &self.folders[part.folder];
            part.files.read(&mut |name, text| {
                if name == INDEX {
                    return;
                }
                identities_in(text, &mut |id| {
                    let id = scoped(self.cluster, id);
                    if is_wanted(&id) {
                        let text = text.into();
                        entries.push(Entry { id, holder, text });
                    }
                });
            });
        }
        entries.sort_by(|one, other| one.id.cmp(&other.id));
        // A child that has moved is also in the folder that it has left, if that is left out.
        entries.dedup_by(|later, earlier| later.id == earlier.id);
        entries
    }
}

impl<'a> Group<'a> {
    pub fn entries<'i>(&self, index: &'i Index) -> Vec<Entry<'i>> {
        index.entries(self.parts, &|id| namespace_of(id) == self.namespace)
    }

    /// Into groups that each take little memory.
    pub fn split(&self) -> Vec<Group<'a>> {
        let namespace = self.namespace;
        let parts = self.parts.chunks(1);
        parts.map(|parts| Group { namespace, parts }).collect()
    }
}

/// The name that the index lists an object under.
pub fn namespace_of(id: &Id) -> &Str {
    if id.of.is("Namespace") {
        &id.name
    } else {
        &id.namespace
    }
}

fn scoped(cluster: &Cluster, mut id: Id) -> Id {
    if !id.namespace.is_empty() && cluster.scope(&id.of) == Some(Scope::Cluster) {
        id.namespace.clear();
    }
    id
}

fn scan<'a>(cluster: &Cluster, family: Option<&'a Family>, files: &Packed) -> Scan<'a> {
    let mut holder = Holder {
        family,
        parent: None,
        is_frozen: false,
    };
    let mut cluster_scoped_kinds = Vec::new();
    let mut parts = Vec::new();
    for files in files.parts() {
        let mut namespaces = BTreeSet::new();
        let mut has_shared_rule = false;
        files.read(&mut |name, text| {
            if name == INDEX {
                let record = layout::read_index(text).record;
                holder.parent = record.parent;
                holder.is_frozen = record.children.is_some();
                return;
            }
            identities_in(text, &mut |id| {
                let id = scoped(cluster, id);
                has_shared_rule |= is_shared_rule(&id);
                let namespace = namespace_of(&id);
                namespaces.insert(namespace.clone());
                if namespace.is_empty() && cluster_scoped_kinds.last() != Some(&id.of) {
                    cluster_scoped_kinds.push(id.of);
                }
            });
        });
        parts.push(ScannedPart {
            files,
            namespaces,
            has_shared_rule,
        });
    }
    Scan {
        holder,
        parts,
        cluster_scoped_kinds,
    }
}

impl Entry<'_> {
    /// `None` if no applier creates it, or if stored output is damaged, which the comparison reports.
    pub fn object(&self, cluster: &Cluster) -> Option<Object> {
        let mut object = self.parse(cluster)?;
        let family = self.holder.family;
        if family.is_some_and(|family| family.preview.is_some())
            && placeholder::is_in_text(&self.text)
        {
            make_placeholders_unknown(&mut object);
        }
        self.handler(cluster).creates(&object).then_some(object)
    }

    pub fn handler<'h>(&'h self, cluster: &'h Cluster) -> Handler<'h> {
        let family = self.holder.family;
        cluster.handler(family.and_then(|family| family.preview.as_deref()))
    }

    fn parse(&self, cluster: &Cluster) -> Option<Object> {
        if let Some(value) = yaml::read_simple(&self.text) {
            let id = self.id.clone();
            return Some(Object { id, value });
        }
        let mut objects = objects_in(&self.text)
            .into_iter()
            .map(|one| cluster.scoped(one));
        objects.find(|object| object.id == self.id)
    }

    pub fn origin(&self) -> &Origin {
        match self.holder.family {
            Some(family) => &family.origin,
            None => &Origin::Stored,
        }
    }
}

/// Nothing may be refused because of one. Its name stays, as others refer to it.
fn make_placeholders_unknown(object: &mut Object) {
    object.value.map_strings(&|text| {
        let known = if placeholder::is_in_text(text) {
            UNKNOWN
        } else {
            text
        };
        known.to_owned()
    });
    let metadata = object.value.entry("metadata");
    metadata.set("name", object.id.name.clone());
    if !object.id.namespace.is_empty() {
        metadata.set("namespace", object.id.namespace.clone());
    }
}
