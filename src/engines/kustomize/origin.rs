//! Where a bundle's files come from: the repository, an artifact of Flux, or a remote base.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use super::FILE_NAMES;
use super::bundle::{Bundle, SOURCE};
use crate::digest::sha256;
use crate::engines::Tools;
use crate::problem::{Code, Problem};
use crate::sources::Fetched;
use crate::sys::process::locked;
use crate::tree::{self, Entry, Resolved, Tree, join};
use crate::value::Value;
use crate::yaml::{self, Document, Duplicates, Source};

const HASH_DIGITS: usize = 12;

/// How an origin's files relate to the repository's.
pub trait Provenance {
    fn in_repository(&self, path: &str) -> Option<String>;

    /// A hint for a path that the repository has and the origin lacks.
    fn why_absent(&self, _path: &str) -> Option<String> {
        None
    }
}

pub struct TheRepository;

struct Elsewhere;

pub struct Origin {
    tree: Remembering,
    /// Its folder in the bundle.
    top: String,
    provenance: Box<dyn Provenance>,
}

/// The paths of one build share most of their way, and each step of it would be a call to the system.
struct Remembering {
    tree: Arc<dyn Tree>,
    entries: Mutex<BTreeMap<String, Option<Entry>>>,
    /// The links and folders that have been met, and are not yet in the bundle.
    newly_met: Mutex<Vec<(String, Entry)>>,
}

impl Origin {
    pub fn new(tree: Arc<dyn Tree>, provenance: impl Provenance + 'static) -> Origin {
        let tree = Remembering {
            tree,
            entries: Mutex::default(),
            newly_met: Mutex::default(),
        };
        Origin {
            tree,
            top: SOURCE.into(),
            provenance: Box::new(provenance),
        }
    }

    pub fn repository(tools: &Tools) -> Origin {
        Origin::new(tools.files.clone(), TheRepository)
    }

    pub(super) fn remote(fetched: &Fetched) -> Origin {
        let mut origin = Origin::new(fetched.files.clone(), Elsewhere);
        origin.top = format!("remote-{}", &sha256(&fetched.digest)[..HASH_DIGITS]);
        origin
    }

    pub fn tree(&self) -> &dyn Tree {
        &self.tree
    }

    pub fn in_bundle(&self, path: &str) -> String {
        tree::normalize(&join(&self.top, path))
    }

    pub fn in_repository(&self, path: &str) -> Option<String> {
        self.provenance.in_repository(path)
    }

    pub fn find(&self, path: &str) -> Result<Resolved, Problem> {
        tree::resolve(&self.tree, path).map_err(|problem| match self.provenance.why_absent(path) {
            Some(reason) if problem.code == Code::MissingPath => problem.hint(reason),
            _ => problem,
        })
    }

    pub fn read(&self, path: &str) -> Result<Vec<u8>, Problem> {
        tree::read_inside(&self.tree, path)
    }

    /// The path of a folder's kustomization.
    pub fn kustomization_in(&self, folder: &str) -> Result<Option<String>, Problem> {
        let mut found: Option<String> = None;
        for name in FILE_NAMES {
            let file = join(folder, name);
            match self.tree.entry(&file) {
                Ok(None | Some(Entry::Folder)) => continue,
                Ok(Some(_)) => {}
                // Reading it says why.
                Err(_) => return Ok(found.or(Some(file))),
            }
            if let Some(first) = found {
                let message = format!("`{first}` and `{file}` are both kustomizations");
                return Err(Problem::new(Code::Logic, message)
                    .hint("Kustomize takes only one for a folder"));
            }
            found = Some(file);
        }
        Ok(found)
    }

    /// Reads a kustomization. Kustomize heeds only the first document.
    pub fn parse(&self, path: &str, bytes: &[u8]) -> Result<Document, Problem> {
        let name = self.in_repository(path).unwrap_or_else(|| path.into());
        let mut problems = Vec::new();
        let text = yaml::decode(&name, bytes)?;
        let documents = yaml::read_text(&name, &text, Duplicates::Warn, &mut problems);
        if let Some(error) = problems.into_iter().find(Problem::is_error) {
            return Err(self.unplace_if_remote(path, error));
        }
        Ok(documents.into_iter().next().unwrap_or_else(|| Document {
            value: Value::Null,
            source: Source::new(&name.into(), "", 1),
        }))
    }

    /// Points a problem at its field in a file, if that is in the repository.
    pub fn place(&self, path: &str, source: &Source, problem: Problem) -> Problem {
        if problem.location.is_some() {
            return problem;
        }
        self.unplace_if_remote(path, source.place(problem))
    }

    fn unplace_if_remote(&self, path: &str, mut problem: Problem) -> Problem {
        if self.in_repository(path).is_none()
            && let Some(location) = problem.location.take()
        {
            problem.on_key = false;
            problem
                .notes
                .push(format!("it is met at {location}, outside this repository"));
        }
        problem
    }

    /// Also gives the bundle the links and folders on the way.
    pub(super) fn resolve(&self, path: &str, bundle: &mut Bundle) -> Result<Resolved, Problem> {
        let resolved = self.find(path)?;
        for (met, entry) in locked(&self.tree.newly_met).drain(..) {
            let (_, name) = tree::split(&met);
            match entry {
                Entry::Folder => {
                    bundle.folders.insert(self.in_bundle(&met));
                }
                // The bundle has a copy of such a file.
                Entry::Link(_) if FILE_NAMES.contains(&name) => {}
                Entry::Link(target) => {
                    bundle.links.insert(self.in_bundle(&met), target);
                }
                Entry::File | Entry::Other => {}
            }
        }
        Ok(resolved)
    }
}

impl Provenance for TheRepository {
    fn in_repository(&self, path: &str) -> Option<String> {
        Some(path.into())
    }
}

impl Provenance for Elsewhere {
    fn in_repository(&self, _: &str) -> Option<String> {
        None
    }
}

impl Tree for Remembering {
    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.tree.read(path)
    }

    fn list(&self, path: &str) -> io::Result<Vec<(String, Entry)>> {
        self.tree.list(path)
    }

    fn entry(&self, path: &str) -> io::Result<Option<Entry>> {
        if let Some(known) = locked(&self.entries).get(path) {
            return Ok(known.clone());
        }
        let entry = self.tree.entry(path)?;
        if let Some(met @ (Entry::Folder | Entry::Link(_))) = &entry {
            locked(&self.newly_met).push((path.into(), met.clone()));
        }
        locked(&self.entries).insert(path.into(), entry.clone());
        Ok(entry)
    }
}
