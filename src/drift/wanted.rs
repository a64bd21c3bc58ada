//! The objects that a cluster should hold, by their identities there.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{Past, Resources};
use crate::applier::{Handler, Manager};
use crate::compare::{OwnedManifest, Owner, ParentState, Previewed};
use crate::config::Environment;
use crate::layout;
use crate::object::{GroupKind, Id, split_api_version};
use crate::pattern::Pattern;
use crate::problem::Problem;
use crate::rendered::{Cluster, Family, Looked, Manifest, Previews, Rendered};
use crate::secrets::PLACEHOLDER_PREFIX;
use crate::value::Str;

/// An environment as beget renders it.
pub struct Git<'a> {
    pub environment: &'a Environment,
    /// The names of the repository's other environments.
    pub other_environments: Vec<&'a str>,
    /// All of it, with the previews' families.
    pub rendered: &'a Rendered,
    pub previews: &'a Previews,
    pub cluster: &'a Cluster,
    pub past: Past,
    /// With none, all is compared.
    pub patterns: &'a [Pattern],
}

pub struct Wanted<'a> {
    pub(super) git: &'a Git<'a>,
    pub(super) resources: &'a Resources,
    pub(super) objects: BTreeMap<Id, Entry<'a>>,
}

pub(super) struct Entry<'a> {
    pub owned: OwnedManifest,
    pub family: &'a Family,
    /// Whether it is compared. The others are known only so that they do not pass for left over.
    pub is_selected: bool,
}

impl<'a> Wanted<'a> {
    pub fn new(git: &'a Git<'a>, resources: &'a Resources) -> Result<Wanted<'a>, Problem> {
        let mut wanted = Wanted {
            git,
            resources,
            objects: BTreeMap::new(),
        };
        let rendered = git.rendered;
        let mut families: Vec<&Family> = rendered.families.iter().collect();
        families.extend(&rendered.appliers);
        // Whether a preview is selected follows from the object that is its parent, so that comes first.
        families.sort_by_key(|family| git.depth_of(family));
        for family in families {
            wanted.add(family)?;
        }
        Ok(wanted)
    }

    fn add(&mut self, family: &'a Family) -> Result<(), Problem> {
        let is_selected = match &family.parent {
            Some(parent) if family.preview.is_some() => self.selects_preview(parent),
            Some(parent) => self.git.names(parent),
            None => !self.is_narrowed(),
        };
        let owner = Arc::new(owner_of(family, &self.git.rendered.root));
        for manifest in manifests(family, self.git.cluster)? {
            let id = self.resources.place(&manifest.id);
            let is_named_parent = self.git.previews.parents.contains_key(&manifest.id)
                && self.git.names(&manifest.id);
            let entry = Entry {
                owned: OwnedManifest {
                    manifest,
                    owner: owner.clone(),
                },
                family,
                is_selected: is_selected || is_named_parent,
            };
            let earlier = self.objects.get(&id);
            if earlier.is_none_or(Entry::is_only_created) {
                self.objects.insert(id, entry);
            }
        }
        Ok(())
    }

    pub(super) fn is_narrowed(&self) -> bool {
        !self.git.patterns.is_empty()
    }

    /// Whether a previewed parent is named, or comes from one that is.
    pub(super) fn selects_preview(&self, parent: &Id) -> bool {
        self.git.previews.lineage(parent).any(|id| {
            let entry = self.objects.get(id);
            self.git.names(id) || entry.is_some_and(|entry| entry.is_selected)
        })
    }

    pub(super) fn selected(&self) -> impl Iterator<Item = (&Id, &Entry<'a>)> {
        self.objects.iter().filter(|(_, entry)| entry.is_selected)
    }

    pub(super) fn selected_previews(&self) -> impl Iterator<Item = (&'a Id, &'a Looked)> {
        let parents = self.git.previews.parents.iter();
        parents.filter(|(id, _)| self.selects_preview(id))
    }

    /// Those that the selected objects are in, or are.
    pub(super) fn namespaces(&self) -> BTreeSet<Str> {
        let mut namespaces = BTreeSet::new();
        for (id, _) in self.selected() {
            if id.of.is("Namespace") {
                namespaces.insert(id.name.clone());
            } else if !id.namespace.is_empty() {
                namespaces.insert(id.namespace.clone());
            }
        }
        namespaces
    }

    /// For each kind of parent that owns its children, the kinds that those may have.
    pub(super) fn kinds_of_children(&self) -> BTreeMap<&'a GroupKind, BTreeSet<GroupKind>> {
        let mut kinds: BTreeMap<&GroupKind, BTreeSet<GroupKind>> = BTreeMap::new();
        for (id, entry) in &self.objects {
            if let Some(preview) = &entry.family.preview
                && preview.manager.owns_children()
            {
                let of_parent = kinds.entry(&preview.parent.object.id.of).or_default();
                of_parent.insert(id.of.clone());
            }
        }
        for (parent, looked) in &self.git.previews.parents {
            let Manager::Metacontroller(rules) = &looked.preview.manager else {
                continue;
            };
            for rule in &rules.0 {
                let (group, _) = split_api_version(rule["apiVersion"].text());
                let mut served = self.resources.all();
                let named =
                    served.find(|one| one.of.group == group && rule["resource"] == *one.plural);
                let of_parent = kinds.entry(&parent.of).or_default();
                of_parent.extend(named.map(|resource| resource.of.clone()));
            }
        }
        kinds
    }
}

impl Git<'_> {
    /// The first pattern that names no parent.
    pub fn unmatched_pattern(&self) -> Option<&Pattern> {
        self.patterns.iter().find(|pattern| {
            let mut parents = self.rendered.parents().chain(self.previews.parents.keys());
            !parents.any(|id| pattern.matches(id))
        })
    }

    fn names(&self, parent: &Id) -> bool {
        self.patterns.is_empty() || self.patterns.iter().any(|one| one.matches(parent))
    }

    /// How many previewed parents it comes from.
    fn depth_of(&self, family: &Family) -> usize {
        match &family.parent {
            Some(parent) if family.preview.is_some() => self.previews.lineage(parent).count(),
            _ => 0,
        }
    }
}

impl Entry<'_> {
    pub fn handler<'c>(&'c self, cluster: &'c Cluster) -> Handler<'c> {
        cluster.handler(self.family.preview.as_deref())
    }

    /// The Namespace of `install.createNamespace` has to exist, but nothing keeps it as it was made.
    pub fn is_only_created(&self) -> bool {
        let preview = self.family.preview.as_ref();
        preview.is_some_and(|preview| preview.created_namespace.as_ref() == Some(&self.owned.id))
    }
}

/// A preview has a stand-in where a name comes from a value that only the cluster knows.
pub(super) fn has_unknown_name(id: &Id) -> bool {
    id.name.contains(PLACEHOLDER_PREFIX) || id.namespace.contains(PLACEHOLDER_PREFIX)
}

pub(super) fn owner_of(family: &Family, root: &str) -> Owner {
    let input = family
        .parent
        .as_ref()
        .and_then(|parent| match &family.preview {
            Some(preview) => Some(&*preview.parent),
            None => family.origin.input_of(parent),
        });
    Owner {
        parent: family.parent.clone(),
        file: input.map(|input| input.source.file().into()),
        preview: Previewed::of(None, Some(family)).map(Box::new),
        ..owner_at(family.folder.clone(), root)
    }
}

/// For objects that have no parent.
pub(super) fn owner_at(folder: layout::Folder, root: &str) -> Owner {
    Owner {
        parent: None,
        file: None,
        state: ParentState::Untouched,
        is_frozen: false,
        path: folder.below(root),
        folder,
        preview: None,
    }
}

fn manifests(family: &Family, cluster: &Cluster) -> Result<Vec<Arc<Manifest>>, Problem> {
    if family.summary.new_manifests.len() == family.size() {
        return Ok(family.summary.new_manifests.to_vec());
    }
    let mut manifests = Vec::new();
    for object in family.objects(cluster)? {
        let manifest = Manifest::as_written(&object, family.parent.as_ref());
        manifests.push(Arc::new(manifest));
    }
    Ok(manifests)
}
