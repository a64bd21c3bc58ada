//! A repository, opened: from its files to a platform for each environment.

mod applier;
mod kinds;
mod plans;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use crate::applier::Applier;
use crate::config::{self, Config, Environment};
use crate::engines::{Component, Servers};
use crate::expand::{LastStep, Platform, learn_crds};
use crate::input::{self, Input, Inputs};
use crate::object::{GROUP, GroupKind};
use crate::patch::Patches;
use crate::problem::{Code, Problem};
use crate::schema::{Catalog, Crd, Release};
use crate::sys::Files;
use crate::sys::disk::Disk;
use crate::sys::git::{Snapshot, Version};
use crate::sys::process::locked;
use crate::tree::{Entry, Memory, Tree, join};

type Crds = Vec<Arc<Crd>>;

pub struct Workspace {
    /// The folder of beget.yaml.
    pub root: PathBuf,
    pub disk: Arc<Disk>,
    /// Where the inputs come from: the disk, Git's index or a commit.
    pub files: Arc<dyn Files>,
    pub config: Config,
    /// The Kubernetes whose schemas count.
    pub release: Arc<Release>,
    /// Refuses every engine that runs a program or opens a socket.
    pub hermetic: bool,
    /// What the environments share: the CRDs by revision and file, the revisions, and the started hooks.
    crds: Mutex<HashMap<(String, String), Crds>>,
    revisions: Mutex<HashMap<String, Arc<dyn Files>>>,
    servers: Servers,
}

/// Where a workspace's files come from.
pub enum Origin {
    Disk,
    Index,
    Commit(String),
    /// There is no repository, only the built-in kinds.
    Nowhere,
}

/// The nearest folder with a beget.yaml, from the working directory up.
pub fn find_root() -> Result<PathBuf, Problem> {
    let here = std::env::current_dir().map_err(|error| Problem::io("read", ".", &error))?;
    let holding = |name: &str| {
        here.ancestors()
            .find(|folder| folder.join(name).symlink_metadata().is_ok())
    };
    holding(config::FILE_NAME)
        .map(PathBuf::from)
        .ok_or_else(|| {
            let hint = if holding("beget.yml").is_some() {
                "rename beget.yml to beget.yaml"
            } else {
                "run `beget init` to start a repository, or pass -C DIR"
            };
            Problem::new(
                Code::NoRepository,
                "there is no beget.yaml in this folder or above it",
            )
            .hint(hint)
        })
}

/// Waits for other runs in `root`, and holds them off until the result is dropped.
pub fn take_turn(root: &Path, writes: bool, on_wait: impl FnOnce()) -> Option<std::fs::File> {
    Disk::open(root).ok()?.lock(writes, on_wait)
}

/// Whether objects of a kind are parents.
pub fn has_logic(environment: &Environment, of: &GroupKind) -> bool {
    of.group == GROUP || environment.kinds.contains_key(of)
}

impl Workspace {
    pub fn open(root: PathBuf, origin: Origin, hermetic: bool) -> Result<Workspace, Vec<Problem>> {
        let disk = Arc::new(Disk::open(&root)?);
        let release = Release::embedded();
        let from_git = |version, state: &str| {
            let snapshot = Snapshot::new(root.clone(), version, None).opened()?;
            if matches!(snapshot.entry(config::FILE_NAME), Ok(None)) {
                return Err(
                    Problem::new(Code::NoRepository, format!("beget.yaml is not {state}")).into(),
                );
            }
            let config = Config::read(&snapshot, &release)?;
            snapshot.skip_on_disk(&config.output);
            Ok::<_, Vec<Problem>>((Arc::new(snapshot) as Arc<dyn Files>, config))
        };
        let (files, config) = match origin {
            Origin::Disk => (
                disk.clone() as Arc<dyn Files>,
                Config::read(&*disk, &release)?,
            ),
            Origin::Index => from_git(Version::Index, "staged")?,
            Origin::Commit(commit) => from_git(Version::Commit(commit), "committed")?,
            Origin::Nowhere => (
                disk.clone() as Arc<dyn Files>,
                Config::read(
                    &Memory(
                        [(
                            config::FILE_NAME.into(),
                            "{version: 1, parents: [], crds: []}".into(),
                        )]
                        .into(),
                    ),
                    &release,
                )?,
            ),
        };
        Ok(Workspace {
            root,
            disk,
            files,
            config,
            release,
            hermetic,
            crds: Mutex::default(),
            revisions: Mutex::default(),
            servers: Servers::default(),
        })
    }

    /// The output as some version has it.
    pub fn output_at(&self, version: Version) -> Snapshot {
        Snapshot::new(self.root.clone(), version, Some(&self.config.output))
    }

    /// The environment that `--env` names, which may be left out if there is only one.
    pub fn one_environment(&self, name: Option<&str>) -> Result<&Environment, Problem> {
        match (name, &self.config.environments[..]) {
            (Some(name), _) => self.config.environment(name),
            (None, [only]) => Ok(only),
            (None, all) => Err(Problem::new(
                Code::Usage,
                "there are several environments, so --env is needed",
            )
            .choose_from("", all.iter().map(|one| one.name.as_str()))),
        }
    }

    /// For a command whose parents come from elsewhere, so that the default folder need not exist.
    pub fn without_absent_default(&self, environment: &Environment) -> Environment {
        let mut environment = environment.clone();
        environment.parents.retain(|(parents, _)| {
            !(parents.is_default && matches!(self.files.entry(&parents.path), Ok(None)))
        });
        environment
    }

    /// What is wrong goes to `problems`, and the platform still works for the rest, so that one run reports it all.
    pub fn platform(&self, environment: &Environment, problems: &mut Vec<Problem>) -> Platform {
        let inputs = input::read(&*self.files, environment, &self.config.output, problems);
        self.platform_with(environment, inputs, problems)
    }

    pub fn platform_with(
        &self,
        environment: &Environment,
        inputs: Vec<Input>,
        problems: &mut Vec<Problem>,
    ) -> Platform {
        let mut catalog = self.catalog("", &*self.files, environment, problems);
        learn_crds(&mut catalog, inputs.iter().map(|input| &input.object));
        let kinds = kinds::load(self, environment, &catalog, &inputs, problems);
        let patches = Patches::load(&*self.files, &environment.patches, problems);
        let last_step = environment.kustomize.clone().and_then(|(path, place)| {
            if self.hermetic {
                problems.push(place.blame(kinds::not_hermetic("the `kustomize` step")));
                return None;
            }
            Some(Box::new(Component {
                files: self.files.clone(),
                path,
                place,
            }) as Box<dyn LastStep>)
        });
        let applier = self.applier(environment, &inputs).unwrap_or_else(|found| {
            problems.extend(found);
            Applier::default()
        });
        let mut platform = Platform {
            environment: environment.clone(),
            applier,
            catalog,
            kinds,
            inputs: Inputs::default(),
            patches,
            last_step,
        };
        platform.set_inputs(inputs, problems);
        platform
    }

    /// The CRDs in `crds`. `revision` is empty for today's.
    fn catalog(
        &self,
        revision: &str,
        tree: &dyn Tree,
        environment: &Environment,
        problems: &mut Vec<Problem>,
    ) -> Catalog {
        let mut catalog = Catalog::new(self.release.clone());
        for (path, place) in &environment.crds {
            if (place.is_none() || !revision.is_empty()) && matches!(tree.entry(path), Ok(None)) {
                continue;
            }
            let mut found = Vec::new();
            let read = |file: String| -> Result<Crds, Vec<Problem>> {
                let key = (revision.to_owned(), file);
                if let Some(known) = locked(&self.crds).get(&key) {
                    return Ok(known.clone());
                }
                let bytes = tree
                    .read(&key.1)
                    .map_err(|error| Problem::io("read", &key.1, &error))?;
                let crds: Vec<_> = Crd::read(&key.1, &bytes, &self.release)?
                    .into_iter()
                    .map(Arc::new)
                    .collect();
                locked(&self.crds).insert(key, crds.clone());
                Ok(crds)
            };
            for crds in input::files_below(tree, path, &|_| false, &mut found)
                .into_par_iter()
                .map(read)
                .collect::<Vec<_>>()
            {
                crds.map_err(|faults| found.extend(faults))
                    .into_iter()
                    .flatten()
                    .for_each(|crd| catalog.add(crd));
            }
            problems.extend(found.into_iter().map(|problem| {
                place
                    .iter()
                    .fold(problem, |problem, place| place.blame(problem))
            }));
        }
        catalog
    }

    /// Output that no environment renders any more. It is left alone, since an applier may still follow it.
    pub fn abandoned_output(&self) -> Vec<Problem> {
        let folders = self
            .files
            .list(&self.config.output)
            .unwrap_or_default()
            .into_iter()
            .filter(|(_, entry)| *entry == Entry::Folder);
        let is_abandoned = |path: &String| {
            let index = || {
                self.files
                    .read(&join(path, crate::layout::INDEX))
                    .unwrap_or_default()
            };
            self.config
                .environments
                .iter()
                .all(|one| one.output.as_ref() != Some(path))
                && crate::layout::is_marked(&String::from_utf8_lossy(&index()))
        };
        let warn = |path| {
            Problem::new(
                Code::AbandonedOutput,
                format!("no environment renders `{path}` any more"),
            )
            .hint("delete it once no applier follows it")
        };
        folders
            .map(|(name, _)| join(&self.config.output, &name))
            .filter(is_abandoned)
            .map(warn)
            .collect()
    }
}
