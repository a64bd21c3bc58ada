//! The entries of `patches` that differ from the commit's, and what each does to an object.

use super::files::FileEdits;
use super::traces::aspects_that_differ;
use crate::compare::{Cause, Change, Event};
use crate::config::{Environment, FILE_NAME, Placed, file};
use crate::object::Object;
use crate::patch::Patches;
use crate::rendered::Cluster;
use crate::tree::{self, Memory, Tree, normalize};
use crate::yaml;

pub struct PatchLists {
    earlier: Vec<Entry>,
    today: Vec<Entry>,
}

struct Entry {
    path: Option<String>,
    /// With the text of its file in place of the path.
    inline: Placed<file::Patch>,
}

pub struct PatchEdit {
    pub cause: Cause,
    /// Its positions in the two lists.
    earlier: Option<usize>,
    today: Option<usize>,
    before: Patches,
    after: Patches,
}

impl PatchLists {
    pub fn read(earlier: &Environment, today: &Environment, files: &FileEdits) -> PatchLists {
        PatchLists {
            earlier: entries(earlier, files.earlier),
            today: entries(today, files.today),
        }
    }

    pub fn edits(&self) -> Vec<PatchEdit> {
        let mut gone: Vec<usize> = (0..self.earlier.len()).collect();
        let mut take = |fits: &dyn Fn(&Entry) -> bool| {
            let found = gone.iter().position(|old| fits(&self.earlier[*old]))?;
            Some(gone.remove(found))
        };
        let mut new = Vec::new();
        for (position, entry) in self.today.iter().enumerate() {
            if take(&|old| old.inline.value == entry.inline.value).is_none() {
                new.push(position);
            }
        }
        let mut edits = Vec::new();
        for position in new {
            let earlier = take(&|old| old.has_become(&self.today[position]));
            edits.extend(self.edit(earlier, Some(position)));
        }
        for position in gone {
            edits.extend(self.edit(Some(position), None));
        }
        edits
    }

    /// Of two patches that set one field, the later wins.
    pub fn is_reordered(&self) -> bool {
        let mut positions = Vec::new();
        for entry in &self.today {
            let is_same = |position: &usize| {
                let old = &self.earlier[*position];
                let has_same_file = old.path.is_some() && old.path == entry.path;
                (has_same_file || old.inline.value == entry.inline.value)
                    && !positions.contains(position)
            };
            let found = (0..self.earlier.len()).find(is_same);
            positions.extend(found);
        }
        !positions.is_sorted()
    }

    fn edit(&self, earlier: Option<usize>, today: Option<usize>) -> Option<PatchEdit> {
        let before = earlier.map(|position| &self.earlier[position]);
        let after = today.map(|position| &self.today[position]);
        let latest = after.or(before)?;
        let name = match &latest.path {
            Some(path) => path.clone(),
            None => format!("{FILE_NAME}:{}", latest.inline.place.location().line),
        };
        Some(PatchEdit {
            cause: Cause::Patch {
                name,
                event: Event::of(before.is_some(), after.is_some()),
            },
            earlier,
            today,
            before: load(before),
            after: load(after),
        })
    }

    /// Today's patches, with some edits undone.
    pub fn without(&self, edits: &[&PatchEdit]) -> Patches {
        let mut entries = Vec::new();
        for (position, entry) in self.today.iter().enumerate() {
            match edits.iter().find(|edit| edit.today == Some(position)) {
                Some(edit) => entries.extend(edit.earlier.map(|old| &self.earlier[old])),
                None => entries.push(entry),
            }
        }
        for edit in edits {
            if let (Some(position), None) = (edit.earlier, edit.today) {
                entries.insert(position.min(entries.len()), &self.earlier[position]);
            }
        }
        load(entries)
    }
}

impl Entry {
    fn has_become(&self, later: &Entry) -> bool {
        let old = &self.inline.value;
        let new = &later.inline.value;
        match &self.path {
            Some(_) => self.path == later.path,
            None => later.path.is_none() && (old.target == new.target || old.patch == new.patch),
        }
    }
}

fn entries(environment: &Environment, files: &dyn Tree) -> Vec<Entry> {
    let mut entries = Vec::new();
    for written in &environment.patches {
        let mut inline = written.clone();
        let path = inline.value.path.take();
        if let Some(path) = &path {
            let bytes = tree::read_inside(files, path).unwrap_or_default();
            inline.value.patch = yaml::decode(path, &bytes).ok();
        }
        entries.push(Entry {
            path: path.as_deref().map(normalize),
            inline,
        });
    }
    entries
}

fn load<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Patches {
    let inline: Vec<_> = entries.into_iter().map(|one| one.inline.clone()).collect();
    Patches::load(&Memory::default(), &inline, &mut Vec::new())
}

impl PatchEdit {
    pub fn targets(&self, object: &Object) -> bool {
        self.before.touches(object) || self.after.touches(object)
    }

    /// The aspects of a change that the two versions treat differently. `objects` are its object before and after.
    pub fn aspects_of(&self, change: &Change, objects: &[Object], cluster: &Cluster) -> Vec<usize> {
        let mut aspects = Vec::new();
        for object in objects.iter().filter(|object| self.targets(object)) {
            let apply = |patches: &Patches| patches.apply(&cluster.catalog, object.clone());
            // An operation such as `remove` fails where it has been done already.
            if let (Ok(old), Ok(new)) = (apply(&self.before), apply(&self.after)) {
                aspects.extend(aspects_that_differ(
                    change,
                    old.as_ref(),
                    new.as_ref(),
                    cluster,
                ));
            }
        }
        aspects
    }
}
