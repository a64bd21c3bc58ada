//! A repository, opened. It loads each environment for `render`, and gives the commands what they ask of it.

mod abandoned;
mod applier;
mod baseline;
mod causes;
mod crds;
mod drift;
mod expand;
mod extension;
mod fetch;
mod history;
mod kinds;
mod lookup;
mod missing_crds;
mod parent_updates;
mod plan;
mod plan_previews;
mod preview;
mod revision;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

pub use baseline::Against;
pub use drift::DriftRequest;
pub use expand::{ExpandedManifests, Given, Shown};
pub use fetch::{FetchRequest, FetchResult};
pub use lookup::{FoundKind, KindFinder};
pub use plan::{PlanOptions, Planned};
pub use revision::Revision;

use crate::applier::Applier;
use crate::config::{self, Config, Environment, Placed};
use crate::engines::{KustomizeComponent, Servers, Tools, flux_prefix};
use crate::input::{self, Input, Inputs};
use crate::logic::LastStep;
use crate::patch::Patches;
use crate::problem::{Code, Problem};
use crate::render::{Checkout, Definitions, Guards};
use crate::sources::Sources;
use crate::sys::Files;
use crate::sys::cache::{Cache, Results};
use crate::sys::disk::{Disk, LockFor};
use crate::sys::git::{Snapshot, Version, remote_urls};
use crate::tree::{Memory, Tree, join};

pub struct Workspace {
    /// The folder of beget.yaml.
    pub root: PathBuf,
    pub disk: Arc<Disk>,
    /// Where the inputs come from: the disk, Git's index or a commit.
    pub files: Arc<dyn Files>,
    pub config: Config,
    pub engines: Engines,
    pub cache: Arc<Cache>,
    pub sources: Arc<Sources>,
    /// What the environments share: the CRDs, the pinned revisions, and the started hooks.
    crds: crds::Cache,
    revisions: Mutex<HashMap<String, Arc<dyn Files>>>,
    /// By revision, the repository as the previews are compared with it.
    baselines: Mutex<HashMap<String, Option<Arc<Workspace>>>>,
    /// By `flux` environment, the previews that a fetch has just worked out.
    fetched_sides: Mutex<HashMap<String, plan_previews::Sides>>,
    servers: Arc<Servers>,
}

/// Where a workspace's files come from.
pub enum ReadFrom {
    Disk,
    Index,
    Commit(String),
    /// There is no repository, only the built-in kinds.
    Nowhere,
}

/// Which engines may run.
#[derive(Clone, Copy, PartialEq)]
pub enum Engines {
    All,
    /// All, and none is spared a run by the cache.
    Uncached,
    /// None that runs a program or opens a socket.
    Hermetic,
}

impl Engines {
    fn results(self) -> Results {
        match self {
            Engines::Uncached => Results::RunAnew,
            Engines::All | Engines::Hermetic => Results::Reuse,
        }
    }
}

/// One environment, ready to render.
pub struct Loaded {
    pub definitions: Definitions,
    pub inputs: Inputs,
    /// What could not be loaded. The rest still works, so that one run reports everything.
    pub problems: Vec<Problem>,
}

/// The nearest folder with a beget.yaml, from the working directory up.
pub fn find_root() -> Result<PathBuf, Problem> {
    let here = std::env::current_dir().map_err(|error| Problem::io("read", ".", &error))?;
    let holding = |name: &str| {
        here.ancestors()
            .find(|folder| folder.join(name).symlink_metadata().is_ok())
    };
    if let Some(root) = holding(config::FILE_NAME) {
        return Ok(root.into());
    }
    let hint = match holding("beget.yml") {
        Some(_) => "rename beget.yml to beget.yaml",
        None => "run `beget init` to start a repository, or pass -C DIR",
    };
    Err(Problem::new(
        Code::NoRepository,
        "there is no beget.yaml in this folder or above it",
    )
    .hint(hint))
}

/// Waits for other runs in `root`, and holds them off until the result is dropped.
pub fn lock(root: &Path, purpose: LockFor, on_wait: impl FnOnce()) -> Option<std::fs::File> {
    Disk::open(root).ok()?.lock(purpose, on_wait)
}

impl Workspace {
    pub fn open(
        root: PathBuf,
        from: ReadFrom,
        engines: Engines,
    ) -> Result<Workspace, Vec<Problem>> {
        let disk = Arc::new(Disk::open(&root)?);
        let snapshot = match &from {
            ReadFrom::Disk | ReadFrom::Nowhere => None,
            ReadFrom::Index => Some(open_snapshot(&root, Version::Index)?),
            ReadFrom::Commit(commit) => {
                Some(open_snapshot(&root, Version::Commit(commit.clone()))?)
            }
        };
        let files: Arc<dyn Files> = match &snapshot {
            Some(snapshot) => snapshot.clone(),
            None => disk.clone(),
        };
        let config = match from {
            ReadFrom::Nowhere => Config::read(&empty_repository())?,
            _ => Config::read(&*files)?,
        };
        if let Some(snapshot) = snapshot {
            snapshot.skip_on_disk(&config.output);
        }
        let cache = Cache::new(engines.results());
        let sources = Sources::offline(&*files, cache.folder());
        Ok(Workspace {
            root,
            disk,
            files,
            config,
            engines,
            cache: Arc::new(cache),
            sources: Arc::new(sources),
            crds: crds::Cache::default(),
            revisions: Mutex::default(),
            baselines: Mutex::default(),
            fetched_sides: Mutex::default(),
            servers: Arc::default(),
        })
    }

    fn tools(&self) -> Tools {
        Tools {
            files: self.files.clone(),
            root: self.root.clone(),
            served: Arc::default(),
            cache: self.cache.clone(),
            sources: self.sources.clone(),
        }
    }

    /// The output as some version has it.
    pub fn output_at(&self, version: Version) -> Snapshot {
        Snapshot::new(self.root.clone(), version, Some(&self.config.output))
    }

    /// The environment that `--env` names, which may be left out if there is only one.
    pub fn one_environment(&self, name: Option<&str>) -> Result<&Environment, Problem> {
        if let Some(name) = name {
            return self.config.environment(name);
        }
        if let [only] = &self.config.environments[..] {
            return Ok(only);
        }
        let names = self.config.environments.iter().map(|one| one.name.as_str());
        Err(Problem::new(
            Code::Usage,
            "there are several environments, so --env is needed",
        )
        .choose_from("", names))
    }

    /// The environments that `--env` names, or else all that have an output or `flux`.
    pub fn environments_with_output(&self, names: &[String]) -> Result<Vec<&Environment>, Problem> {
        for name in names {
            let environment = self.config.environment(name)?;
            if environment.flux.is_none() {
                environment.folder()?;
            }
        }
        let is_selected = |one: &&Environment| {
            one.is_rendered() && (names.is_empty() || names.contains(&one.name))
        };
        let environments: Vec<_> = self
            .config
            .environments
            .iter()
            .filter(is_selected)
            .collect();
        if environments.is_empty() {
            let problem = Problem::new(Code::Usage, "every environment has `output: false`");
            return Err(problem.hint("use `beget expand` or `beget serve`"));
        }
        Ok(environments)
    }

    /// For a command whose parents come from elsewhere, so that the default folder need not exist.
    pub fn without_absent_default(&self, environment: &Environment) -> Environment {
        let is_absent = |path: &str| matches!(self.files.entry(path), Ok(None));
        let mut environment = environment.clone();
        environment
            .parents
            .retain(|parents| !(parents.value.is_default && is_absent(&parents.value.path)));
        environment
    }

    pub fn load(&self, environment: &Environment) -> Loaded {
        let mut problems = Vec::new();
        let inputs = self.read_inputs(environment, &mut problems);
        self.load_with(environment, inputs, problems)
    }

    fn read_inputs(&self, environment: &Environment, problems: &mut Vec<Problem>) -> Vec<Input> {
        input::read(&*self.files, environment, &self.config.output, problems)
    }

    /// With other inputs than the environment's own. `problems` are those of reading them.
    pub fn load_with(
        &self,
        environment: &Environment,
        inputs: Vec<Input>,
        mut problems: Vec<Problem>,
    ) -> Loaded {
        let mut catalog = self.catalog(None, &*self.files, environment, &mut problems);
        catalog.learn(inputs.iter().map(|input| &input.object));
        let kinds = kinds::load(self, environment, &catalog, &inputs, &mut problems);
        let patches = Patches::load(&*self.files, &environment.patches, &mut problems);
        let last_step = self.last_step(environment, &mut problems);
        let applier = match self.applier(environment, &inputs) {
            Ok(applier) => applier,
            Err(found) => {
                problems.extend(found);
                Applier::default()
            }
        };
        let mut definitions = Definitions {
            environment: environment.clone(),
            root: join(&self.config.output, &environment.name),
            checkout: Checkout::default(),
            applier: Arc::new(applier),
            catalog,
            guards: Guards::new(&kinds),
            kinds,
            patches,
            last_step,
        };
        if environment.flux.is_some() {
            definitions.checkout = Checkout {
                path_in_git: flux_prefix(&self.tools()),
                files: Some(self.files.clone()),
                remote_urls: remote_urls(&self.root),
            };
        }
        let inputs = definitions.admit_all(inputs, &mut problems);
        Loaded {
            definitions,
            inputs,
            problems,
        }
    }

    fn last_step(
        &self,
        environment: &Environment,
        problems: &mut Vec<Problem>,
    ) -> Option<Box<dyn LastStep>> {
        let Placed { value: path, place } = environment.kustomize.clone()?;
        if self.engines == Engines::Hermetic {
            problems.push(place.blame(kinds::not_hermetic("the `kustomize` step")));
            return None;
        }
        Some(Box::new(KustomizeComponent {
            tools: self.tools(),
            path,
            place,
        }))
    }
}

fn open_snapshot(root: &Path, version: Version) -> Result<Arc<Snapshot>, Problem> {
    let state = if let Version::Index = version {
        "staged"
    } else {
        "committed"
    };
    let snapshot = Snapshot::new(root.into(), version, None).opened()?;
    if matches!(snapshot.entry(config::FILE_NAME), Ok(None)) {
        return Err(Problem::new(
            Code::NoRepository,
            format!("beget.yaml is not {state}"),
        ));
    }
    Ok(Arc::new(snapshot))
}

fn empty_repository() -> Memory {
    let config = "{version: 1, parents: [], crds: []}";
    Memory([(config::FILE_NAME.into(), config.into())].into())
}

/// These would only follow from an input that could not be read.
fn follows_from_a_lost_input(problem: &Problem) -> bool {
    matches!(problem.code, Code::Empty | Code::UnmatchedPatch)
}

impl Loaded {
    /// The problems of loading, and then those of a later stage.
    fn with_problems(&self, mut later: Vec<Problem>) -> Vec<Problem> {
        if crate::problem::has_errors(&self.problems) {
            later.retain(|problem| !follows_from_a_lost_input(problem));
        }
        let mut problems = self.problems.clone();
        problems.extend(later);
        crate::render::hide_secrets(&self.inputs, &mut problems);
        problems
    }
}
