//! The files that source-controller would serve for one of its objects.

mod archive;
mod branch;
pub mod chart;
mod copy;
pub mod declared;
mod dependencies;
pub mod fields;
mod generator;
mod git;
mod ignore;
mod missing;
mod name_pattern;
mod oci;
mod own;
mod table;
pub mod values;
mod view;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

pub use own::{checkout, flux_prefix, url_of_cluster};

use crate::digest::sha256;
use crate::engines::Tools;
use crate::logic::Context;
use crate::object::{FLUX_SOURCES, GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::sys::process::locked;
use crate::tree::Tree;
use declared::Declared;
use view::View;

#[derive(Clone)]
pub struct Artifact {
    /// From the artifact's top, without what the ignore rules leave out. It has no links.
    pub tree: Arc<dyn Tree>,
    /// What stands for the content of `tree`, where that is known without reading it.
    pub digest: Option<String>,
    /// About the source's own object, and placed there. Whoever uses the artifact passes them on.
    pub warnings: Vec<Problem>,
    view: Arc<dyn View>,
    /// Equal for artifacts that are made in the same way from the same files.
    recipe: String,
    revision: Revision,
}

/// What the artifact's status would say.
#[derive(Clone, Default)]
enum Revision {
    /// A commit that is yet to be made, or what is built from one.
    #[default]
    Future,
    /// The digest of an archive that only the cluster makes.
    OfContent,
    /// A chart's version, without a digest.
    Version,
    Known {
        /// A tag or a branch. It may be empty.
        name: String,
        /// In hex.
        hash: String,
    },
}

/// What many parents ask of one version of the repository, so that it is worked out once.
#[derive(Default)]
pub struct Served {
    checkout: OnceLock<Arc<dyn View>>,
    remotes: OnceLock<Vec<String>>,
    default_branches: OnceLock<Vec<String>>,
    /// By their recipes.
    artifacts: Mutex<HashMap<String, Arc<Made>>>,
}

type Made = OnceLock<Result<Artifact, Problem>>;

/// Follows one source to those that it is made from.
#[derive(Clone)]
pub struct Resolver<'a> {
    tools: &'a Tools,
    context: &'a Context<'a>,
    /// The sources that wait for this one.
    chain: Vec<Id>,
}

/// `source` is a GitRepository, an OCIRepository, an ExternalArtifact or the like. A problem has no place, unless the
/// fault is in the source's own object.
pub fn artifact(tools: &Tools, context: &Context, source: &Id) -> Result<Artifact, Problem> {
    Resolver::new(tools, context).artifact(source)
}

/// The identity of one of source-controller's objects.
pub fn id(kind: &str, namespace: &str, name: &str) -> Id {
    Id {
        of: GroupKind::new(FLUX_SOURCES, kind),
        namespace: namespace.into(),
        name: name.into(),
    }
}

impl Artifact {
    /// Where one of its files is in this repository, from beget.yaml's folder. `None` if it comes from elsewhere.
    pub fn in_repository(&self, path: &str) -> Option<String> {
        self.view.in_repository(path)
    }

    /// A hint for a path that the repository has and the artifact lacks.
    pub fn why_absent(&self, path: &str) -> Option<String> {
        self.view.why_absent(path)
    }

    fn new(view: Arc<dyn View>, recipe: String) -> Artifact {
        Artifact {
            tree: view.clone(),
            digest: None,
            warnings: Vec::new(),
            view,
            recipe,
            revision: Revision::Future,
        }
    }

    /// Of files whose content `digest` stands for.
    fn fixed(view: Arc<dyn View>, digest: &str) -> Artifact {
        let mut artifact = Artifact::new(view, digest.into());
        artifact.digest = Some(digest.into());
        artifact
    }
}

impl<'a> Resolver<'a> {
    pub fn new(tools: &'a Tools, context: &'a Context<'a>) -> Resolver<'a> {
        Resolver {
            tools,
            context,
            chain: Vec::new(),
        }
    }

    fn artifact(&self, source: &Id) -> Result<Artifact, Problem> {
        let inner = self.entering(source)?;
        match source.of.kind.as_str() {
            "GitRepository" => git::artifact(&inner, &self.declared(source)?),
            "OCIRepository" => oci::artifact(&inner, &self.declared(source)?),
            "ExternalArtifact" => generator::artifact(&inner, source),
            "HelmChart" => chart::artifact(&inner, &self.declared(source)?),
            "Bucket" => {
                let message = format!("beget does not read {}", declared::name_of(source));
                Err(Problem::new(Code::NotFollowed, message))
            }
            other => {
                let message = format!("a `{other}` is not a source of files");
                let kinds = [
                    "GitRepository",
                    "OCIRepository",
                    "ExternalArtifact",
                    "Bucket",
                ];
                Err(Problem::new(Code::InvalidSpec, message).choose_from(other, kinds))
            }
        }
    }

    fn entering(&self, source: &Id) -> Result<Resolver<'a>, Problem> {
        if self.chain.contains(source) {
            let message = format!("{} is made from itself", declared::name_of(source));
            return Err(Problem::new(Code::Cycle, message));
        }
        let mut inner = self.clone();
        inner.chain.push(source.clone());
        Ok(inner)
    }

    fn declared(&self, source: &Id) -> Result<Declared, Problem> {
        if let Some(input) = self.context.surroundings.find(source) {
            return Ok(Declared::of(&input));
        }
        match own::undeclared(self.context, source) {
            Some(declared) => Ok(declared),
            None => Err(missing::source(self.context, source)),
        }
    }

    /// What `make` gives, which may depend only on `how` and on the files of `parts`.
    fn derive(
        &self,
        how: &str,
        parts: &[&Artifact],
        make: impl FnOnce() -> Result<Arc<dyn View>, Problem>,
    ) -> Result<Artifact, Problem> {
        let mut recipe = how.to_owned();
        for part in parts {
            recipe.push('\0');
            recipe.push_str(&part.recipe);
        }
        let recipe = sha256(recipe);
        let mut artifact = self.once(&recipe, || Ok(Artifact::new(make()?, recipe.clone())))?;
        if parts.iter().all(|part| part.digest.is_some()) {
            artifact.digest = Some(recipe);
        }
        for part in parts {
            artifact.warnings.extend(part.warnings.iter().cloned());
        }
        Ok(artifact)
    }

    fn once(
        &self,
        recipe: &str,
        make: impl FnOnce() -> Result<Artifact, Problem>,
    ) -> Result<Artifact, Problem> {
        let slot = locked(&self.tools.served.artifacts)
            .entry(recipe.into())
            .or_default()
            .clone();
        if let Some(made) = slot.get() {
            return made.clone();
        }
        // No thread waits here: `make` may use the pool, which could give its thread another parent with this source.
        let made = make();
        slot.get_or_init(|| made).clone()
    }
}
