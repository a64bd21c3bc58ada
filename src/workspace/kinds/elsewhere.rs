//! A kind whose files are not today's: `ref` pins them to a revision, or `from` takes them from another repository.

use std::sync::Arc;

use super::{Loader, load_builtin};
use crate::builtins::BUILTINS;
use crate::config::{Engine, KindSource};
use crate::engines::Tools;
use crate::input;
use crate::logic::{Elsewhere, Kind, Kinds};
use crate::object::{GROUP, GroupKind};
use crate::problem::Problem;
use crate::remote::Remote;
use crate::schema::Catalog;
use crate::sys::Files;
use crate::sys::exported::Exported;
use crate::sys::git::{Git, Snapshot, Version};
use crate::sys::process::locked;
use crate::workspace::Workspace;

impl Loader<'_> {
    /// The kind as of a revision of this repository.
    pub(super) fn pinned(&self, revision: &str) -> Result<Kind, Vec<Problem>> {
        let place = self.config.place.below("ref");
        if self.is_hook_of_others() && self.config.extension.is_none() {
            let problem = place.error("`ref` cannot pin a hook that beget does not start");
            return Err(problem.hint("give the webhook a `start`").into());
        }
        let files = self
            .workspace
            .revision(revision)
            .map_err(|problem| place.blame(problem))?;
        let mut catalog = self.catalog.clone();
        if self.config.schema.is_none()
            && let Some(crd) = self.catalog_at(revision, &*files).crd(self.of)
        {
            catalog.add(crd.clone());
        }
        let note = format!("the generator of `{}` is read as of `{revision}`", self.of);
        self.read_elsewhere(files, &catalog, note)
    }

    /// The kind as another repository has it. `pinned` is its own `ref`.
    pub(super) fn fetched(
        &self,
        source: &KindSource,
        pinned: Option<&str>,
    ) -> Result<Kind, Vec<Problem>> {
        let config = self.config;
        let names_files =
            config.schema.is_some() || config.controller.is_some() || config.extension.is_some();
        if self.is_hook_of_others() && !names_files {
            let message = "`from` has no use for a hook that beget does not start";
            let problem = source.place.error(message);
            return Err(problem.hint("give the webhook a `start`").into());
        }
        let remote = source.remote(pinned);
        let files = self
            .workspace
            .other_repository(&remote)
            .map_err(|problem| source.place.blame(problem))?;
        let note = format!("the files of `{}` are read from {remote}", self.of);
        self.read_elsewhere(files, self.catalog, note)
    }

    fn is_hook_of_others(&self) -> bool {
        matches!(self.config.engine, Engine::Webhook { start: None, .. })
    }

    fn read_elsewhere(
        &self,
        files: Arc<dyn Files>,
        catalog: &Catalog,
        note: String,
    ) -> Result<Kind, Vec<Problem>> {
        let mut kind = match self.read(files.clone(), catalog) {
            Ok(kind) => kind,
            Err(found) => {
                let noted = found.into_iter().map(|problem| problem.with_note(&note));
                return Err(noted.collect());
            }
        };
        // The files that such a kind's parents name are their authors', and only its extension is elsewhere.
        if !kind.names_files {
            let wrapped = self.wrappable_kinds(files);
            kind.elsewhere = Some(Box::new(Elsewhere { note, wrapped }));
        }
        Ok(kind)
    }

    /// HelmChart and KustomizeBase, under each name that they have here, with their paths in `files`.
    fn wrappable_kinds(&self, files: Arc<dyn Files>) -> Kinds {
        let tools = Tools {
            files,
            ..self.workspace.tools()
        };
        let mut kinds = Kinds::new();
        for builtin in BUILTINS.iter().filter(|builtin| builtin.names_files()) {
            let plain = load_builtin(self.workspace, builtin, tools.clone(), self.catalog);
            kinds.insert(GroupKind::new(GROUP, builtin.name), plain);
            for (of, config) in &self.environment.kinds {
                if config.engine != Engine::Builtin(builtin.name.into()) {
                    continue;
                }
                let loader = Loader {
                    of,
                    config,
                    tools: tools.clone(),
                    ..*self
                };
                // Its faults are reported where it is loaded for its own parents.
                kinds.insert(of.clone(), loader.load(&mut Vec::new()));
            }
        }
        kinds
    }

    /// Only the kind's own CRD is wanted of it, so what else was wrong at that revision does not matter.
    fn catalog_at(&self, revision: &str, files: &dyn Files) -> Catalog {
        let mut catalog =
            self.workspace
                .catalog(Some(revision), files, self.environment, &mut Vec::new());
        if catalog.crd(self.of).is_none() && self.catalog.crd(self.of).is_some() {
            let inputs = input::read(
                files,
                self.environment,
                &self.workspace.config.output,
                &mut Vec::new(),
            );
            catalog.learn(inputs.iter().map(|input| &input.object));
        }
        catalog
    }
}

impl Workspace {
    /// The files at a revision. Kinds that are pinned to the same one share them.
    fn revision(&self, revision: &str) -> Result<Arc<dyn Files>, Problem> {
        if let Some(known) = locked(&self.revisions).get(revision) {
            return Ok(known.clone());
        }
        let commit = Git::find(&self.root)?.resolve(revision)?;
        let snapshot = Snapshot::new(self.root.clone(), Version::Commit(commit), None).opened()?;
        snapshot.skip_on_disk(&self.config.output);
        let files: Arc<dyn Files> = Arc::new(snapshot);
        locked(&self.revisions).insert(revision.into(), files.clone());
        Ok(files)
    }

    /// The files of a fetched commit. Kinds from the same one share them.
    fn other_repository(&self, remote: &Remote) -> Result<Arc<dyn Files>, Problem> {
        let fetched = self.sources.open_configured(remote)?;
        let mut revisions = locked(&self.revisions);
        let files = revisions
            .entry(fetched.digest)
            .or_insert_with(|| Arc::new(Exported::new(fetched.files)));
        Ok(files.clone())
    }
}
