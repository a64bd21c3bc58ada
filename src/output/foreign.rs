//! Other people's files in the output that an applier would read. beget neither checks nor removes them.

use std::collections::{BTreeMap, BTreeSet};

use super::Stored;
use super::entries::OTHER_INDEX_NAMES;
use super::listing::{Others, read_file};
use crate::applier::{Applier, Kind, Template};
use crate::input::is_manifest_name;
use crate::layout::{self, Text};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::rendered::{BlindSpot, Rendered, objects_in};
use crate::tree::{Entry, Tree, is_within, join};

/// The attributes by which the checkout that beget reads would differ from the one that an applier reads.
const CONVERSIONS: [&str; 3] = ["filter", "ident", "working-tree-encoding"];

/// By path.
type Files = BTreeMap<String, Content>;

#[derive(PartialEq)]
enum Content {
    /// A file's text, or a link's target.
    Known(Text),
    /// That of a file or a folder whose name is not UTF-8.
    Unknown,
}

/// Kustomize refuses a folder with two kustomizations, and so builds nothing of the environment.
pub fn second_kustomizations(stored: &Stored, wanted: &Rendered) -> Vec<Problem> {
    let mut problems = Vec::new();
    for (folder, others) in others_by_folder(stored) {
        for name in OTHER_INDEX_NAMES {
            if others.get(name).is_some() && gets_our_index(wanted, &folder) {
                let message = format!(
                    "`{folder}/{name}` would be beside beget's {}, and Kustomize refuses such a folder",
                    layout::INDEX
                );
                problems.push(Problem::new(Code::ForeignFile, message).hint("move or delete it"));
            }
        }
    }
    problems
}

fn gets_our_index(wanted: &Rendered, folder: &str) -> bool {
    let families = wanted.families.iter().chain(&wanted.appliers);
    let mut folders = families
        .map(|family| &family.folder)
        .chain(&wanted.left_out);
    folder == wanted.root || folders.any(|one| is_within(&one.below(&wanted.root), folder))
}

/// Those that came, went or changed since the baseline. `compared` are the files whose objects the report has.
pub fn changed_foreign_files(
    baseline: &Stored,
    today: &Stored,
    applier: &Applier,
    compared: &BTreeSet<String>,
) -> Result<Vec<BlindSpot>, Problem> {
    let template = applier.template.as_ref().map(Template::object);
    let earlier_template = first_applier(baseline);
    let before = read_by(applier, earlier_template.as_ref().or(template), baseline)?;
    let after = read_by(applier, template, today)?;
    let paths: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    let mut blind_spots = Vec::new();
    for path in paths {
        let now = after.get(path);
        let may_differ = before.get(path) != now || now == Some(&Content::Unknown);
        if may_differ && !compared.contains(path) {
            let message = format!(
                "what Flux or Argo CD reads from `{path}` may change, and beget did not write it"
            );
            let hint = "put objects and patches among the inputs, where they are checked";
            blind_spots.push(Problem::new(Code::NotCompared, message).hint(hint).into());
        }
    }
    Ok(blind_spots)
}

/// The folders that were read and hold anything but beget's own files and folders.
fn others_by_folder<'a>(stored: &'a Stored) -> Vec<(String, &'a Others)> {
    let root = &stored.rendered.root;
    let mut found = vec![(root.clone(), &stored.at_root.others)];
    for (top, listing) in &stored.tops {
        if listing.others.has_files() {
            found.push((join(root, top), &listing.others));
        }
    }
    for (folder, others) in &stored.others {
        found.push((folder.below(root), others));
    }
    found
}

/// All of them come from one template.
fn first_applier(stored: &Stored) -> Option<Object> {
    let files = &stored.tops.get(layout::APPLIERS)?.ours.files;
    objects_in(&files.first()?.text).pop()
}

/// `template` is one of the Kustomizations or Applications that apply this copy, if they are known.
fn read_by(
    applier: &Applier,
    template: Option<&Object>,
    stored: &Stored,
) -> Result<Files, Problem> {
    let mut reader = Reader {
        tree: stored.tree,
        applier,
        takes_all: may_take_all(applier, template, stored),
        files: Files::new(),
    };
    let root = &stored.rendered.root;
    for (folder, others) in others_by_folder(stored) {
        let depth = folder[root.len()..].matches('/').count();
        for (name, entry) in others.all() {
            // The folders of the first two levels have been read, and come in their own turn.
            if *entry != Entry::Folder || depth == 2 || name.starts_with('.') {
                reader.visit(&folder, name, entry)?;
            }
        }
    }
    Ok(reader.files)
}

/// Whether the applier may take every manifest in the folder, rather than those that the kustomizations list.
fn may_take_all(applier: &Applier, template: Option<&Object>, stored: &Stored) -> bool {
    if stored.at_root.ours.index.is_none() {
        return true;
    }
    match template {
        Some(template) => template.value.at("spec.source.directory").is_set(),
        None => applier.may_be(Kind::ArgoCd),
    }
}

struct Reader<'a> {
    tree: &'a dyn Tree,
    applier: &'a Applier,
    takes_all: bool,
    files: Files,
}

impl Reader<'_> {
    fn visit(&mut self, folder: &str, name: &str, entry: &Entry) -> Result<(), Problem> {
        let path = join(folder, name);
        let steers = self.steers_the_applier(name);
        let may_be_applied =
            self.takes_all && (is_manifest_name(name) || name.ends_with(".jsonnet"));
        match entry {
            Entry::Folder => {
                let entries = self.tree.list(&path);
                for (name, entry) in entries.map_err(|error| Problem::io("read", &path, &error))? {
                    self.visit(&path, &name, &entry)?;
                }
            }
            Entry::File if name == ".gitattributes" => {
                let text = read_file(self.tree, &path)?;
                if CONVERSIONS.iter().any(|word| text.contains(word)) {
                    self.files.insert(path, Content::Known(text));
                }
            }
            Entry::Link(target) if steers || may_be_applied => {
                self.files
                    .insert(path, Content::Known(target.as_str().into()));
            }
            Entry::File if steers || may_be_applied => {
                let text = read_file(self.tree, &path)?;
                if steers || name.ends_with(".jsonnet") || !objects_in(&text).is_empty() {
                    self.files.insert(path, Content::Known(text));
                }
            }
            // Without an extension, it may be a folder.
            Entry::Other if may_be_applied || (self.takes_all && !name.contains('.')) => {
                self.files.insert(path, Content::Unknown);
            }
            _ => {}
        }
        Ok(())
    }

    /// Flux leaves out what `.sourceignore` names. Argo CD takes a folder with `Chart.yaml` for a chart, and lets
    /// `.argocd-source.yaml` override an Application's source, patches included.
    fn steers_the_applier(&self, name: &str) -> bool {
        if name == ".sourceignore" {
            return self.applier.may_be(Kind::Flux);
        }
        (name == "Chart.yaml" || name.starts_with(".argocd-source"))
            && self.applier.may_be(Kind::ArgoCd)
    }
}
