//! Pairs the earlier objects of one folder with the wanted ones. Only the files that differ are read as objects.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::judge::{self, ParsedManifest};
use super::{
    Action, Change, Comparison, Difference, Found, OwnedManifest, Owner, ParentState, Previewed,
};
use crate::applier::Handler;
use crate::diff;
use crate::layout::{self, Record};
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::rendered::{
    BlindSpot, Cluster, Contents, Family, File, Manifest, Origin, PackedText, Reading, read_objects,
};

/// One copy of a folder, unpacked. It is empty if the copy has no such folder.
#[derive(Default)]
struct Unpacked {
    contents: Contents,
    texts: Vec<PackedText>,
}

/// What the files that differ hold.
#[derive(Default)]
struct Differing {
    objects: Vec<ParsedManifest>,
    /// Files that cannot be read. Their names still say what the cluster would lose.
    damaged: Vec<OwnedManifest>,
    blind_spots: Vec<BlindSpot>,
}

/// An addition or a removal may yet turn out to be a move or a rename.
pub fn changes(comparison: &Comparison, before: Option<&Family>, after: Option<&Family>) -> Found {
    let Some(family) = after.or(before) else {
        return Found::default();
    };
    let previewed = Previewed::of(before, after);
    let is_rearranged = previewed.as_ref().is_some_and(Previewed::is_rearranged);
    if let (Some(before), Some(after)) = (before, after)
        && before.files.is_shared_with(&after.files)
        && !is_rearranged
    {
        return Found::default();
    }
    let earlier = Unpacked::of(before);
    let wanted = Unpacked::of(after);
    let mut owner = owner(comparison, family, &earlier.contents, &wanted.contents);
    if let Some(previewed) = previewed {
        owner.state = after.map_or(ParentState::Gone, |_| previewed.state());
        owner.file = after.map(|_| previewed.latest.parent.source.file().into());
        owner.is_frozen = false;
        owner.preview = Some(Box::new(previewed));
    }
    let owner = Arc::new(owner);
    let mut found = Found::default();
    if before.is_none() && !family.summary.new_manifests.is_empty() {
        for manifest in &family.summary.new_manifests {
            let object = OwnedManifest {
                manifest: manifest.clone(),
                owner: owner.clone(),
            };
            found
                .changes
                .push(judge::added(comparison, object, &mut found.problems));
        }
    } else {
        // Helm goes through all of a release's objects and hooks, whichever one has changed.
        let is_release = matches!(owner.handler(comparison.cluster), Handler::Helm(_));
        let reads_all = is_rearranged || (is_release && !earlier.has_the_files_of(&wanted));
        let is_replaced = |file: &File| {
            let successor = wanted.contents.file(&file.name);
            reads_all || successor.is_none_or(|successor| !earlier.contents.has(successor))
        };
        let old = earlier.read(comparison.cluster, &owner, is_replaced);
        let new = wanted.read(comparison.cluster, &owner, |file| {
            reads_all || !earlier.contents.has(file)
        });
        found = pair(comparison, old, new.objects);
    }
    found.changes.shrink_to_fit();
    found
}

fn pair(comparison: &Comparison, old: Differing, new: Vec<ParsedManifest>) -> Found {
    let mut earlier = BTreeMap::new();
    for parsed in old.objects {
        earlier.entry(parsed.object.id.clone()).or_insert(parsed);
    }
    let mut damaged = old.damaged;
    let mut found = Found {
        blind_spots: old.blind_spots,
        ..Found::default()
    };
    for parsed in new {
        if let Some(old) = earlier.remove(&parsed.object.id) {
            found
                .changes
                .extend(judge::changed(comparison, old, parsed, &mut found.problems));
        } else if let Some(position) = position_of_its_file(&damaged, &parsed.object.id) {
            found
                .changes
                .push(repaired(damaged.remove(position), parsed));
        } else {
            found.changes.push(judge::added(
                comparison,
                parsed.manifest,
                &mut found.problems,
            ));
        }
    }
    for old in earlier.into_values() {
        found.changes.push(judge::removed(comparison, old));
    }
    for manifest in damaged {
        found
            .changes
            .push(judge::removed(comparison, ParsedManifest::of(manifest)));
    }
    found.changes.sort_by(|one, other| one.id().cmp(other.id()));
    found
}

/// There is no telling what the cluster holds, so every field may change.
fn repaired(damaged: OwnedManifest, new: ParsedManifest) -> Change {
    let manifest = Manifest {
        id: new.object.id.clone(),
        version: new.manifest.version.clone(),
        file: damaged.file.clone(),
        is_ordinary: false,
        is_unwritten: false,
    };
    let fields = diff::compare(&manifest.object(), &new.object, None);
    let before = OwnedManifest {
        manifest: manifest.into(),
        owner: damaged.owner,
    };
    Change {
        action: Action::Changed,
        object: new.manifest,
        risks: Box::default(),
        difference: Some(Box::new(Difference { before, fields })),
        explanations: None,
        drift: None,
    }
}

/// What could not be read has only a guess for a kind, but the name of its file is sure.
fn position_of_its_file(damaged: &[OwnedManifest], id: &Id) -> Option<usize> {
    damaged
        .iter()
        .position(|manifest| layout::file_name(&manifest.id) == layout::file_name(id))
}

pub(super) fn owner(
    comparison: &Comparison,
    family: &Family,
    earlier: &Contents,
    wanted: &Contents,
) -> Owner {
    let then = earlier.record();
    let now = wanted.record();
    let state = if family.parent.is_none() {
        ParentState::Untouched
    } else if wanted.is_empty() {
        ParentState::Gone
    } else if earlier.is_empty() {
        ParentState::New
    } else if is_edited(&then, &now) {
        ParentState::Edited
    } else {
        ParentState::Untouched
    };
    let file = match &family.origin {
        Origin::Parent(input) if state != ParentState::Gone => Some(input.source.file().into()),
        _ => None,
    };
    Owner {
        parent: family.parent.clone(),
        file,
        state,
        is_frozen: then.children.is_some() || now.children.is_some(),
        folder: family.folder.clone(),
        path: family.folder.below(&comparison.wanted.root),
        preview: None,
    }
}

fn is_edited(then: &Record, now: &Record) -> bool {
    then.spec != now.spec || then.metadata != now.metadata
}

impl Unpacked {
    fn of(family: Option<&Family>) -> Unpacked {
        match family {
            Some(family) => Unpacked {
                contents: family.files.unpack(),
                texts: family.files.texts(),
            },
            None => Unpacked::default(),
        }
    }

    fn has_the_files_of(&self, other: &Unpacked) -> bool {
        let files = &other.contents.files;
        self.contents.files.len() == files.len() && files.iter().all(|file| self.contents.has(file))
    }

    fn read(
        &self,
        cluster: &Cluster,
        owner: &Arc<Owner>,
        differs: impl Fn(&File) -> bool,
    ) -> Differing {
        let own = |manifest: Manifest| OwnedManifest {
            manifest: manifest.into(),
            owner: owner.clone(),
        };
        let mut differing = Differing::default();
        let mut copies = Vec::new();
        for (file, text) in self.contents.files.iter().zip(&self.texts) {
            if !differs(file) {
                continue;
            }
            let Reading { objects, is_whole } = read_objects(&file.text);
            if !is_whole {
                let named = from_name(cluster, &file.name, text);
                let spot = unreadable(owner, &file.name, named.as_ref());
                differing.blind_spots.push(spot);
                if objects.is_empty() {
                    differing.damaged.extend(named.map(own));
                }
            }
            for object in objects {
                let object = cluster.scoped(object);
                let is_copy = layout::file_name(&object.id) != file.name;
                let manifest = own(Manifest::new(&object, text.clone()));
                let list = if is_copy {
                    &mut copies
                } else {
                    &mut differing.objects
                };
                list.push(ParsedManifest { manifest, object });
            }
        }
        // Of two files with one object, the one that is named for it counts.
        differing.objects.append(&mut copies);
        differing
    }
}

fn unreadable(owner: &Owner, file_name: &str, named: Option<&Manifest>) -> BlindSpot {
    let message = format!(
        "the earlier `{}/{file_name}` is missing or damaged, so it could not be compared",
        owner.path
    );
    let mut about = Vec::from_iter(named.map(|manifest| manifest.id.clone()));
    about.extend(owner.parent.clone());
    BlindSpot {
        warning: Problem::new(Code::NotCompared, message),
        about,
    }
}

/// The object that a file is named for: `kind_namespace_name.yaml`, or `kind_name.yaml`.
fn from_name(cluster: &Cluster, file_name: &str, text: &PackedText) -> Option<Manifest> {
    let (label, rest) = file_name.strip_suffix(".yaml")?.split_once('_')?;
    let (namespace, name) = rest.split_once('_').unwrap_or(("", rest));
    let known = cluster
        .catalog
        .kinds()
        .find(|kind| kind.label().eq_ignore_ascii_case(label));
    let of = known.cloned().unwrap_or_else(|| GroupKind::parse(label));
    let version = cluster
        .catalog
        .versions(&of)
        .last()
        .copied()
        .unwrap_or("v1")
        .into();
    Some(Manifest {
        id: Id {
            of,
            namespace: namespace.into(),
            name: name.into(),
        },
        version,
        file: text.clone(),
        is_ordinary: false,
        is_unwritten: false,
    })
}
