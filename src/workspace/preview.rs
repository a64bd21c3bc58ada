//! Renders an environment's previews, as they are today and as they were at the baseline's commit.

use std::sync::{Arc, OnceLock};

use super::{Against, Loaded, Workspace, kinds};
use crate::config::{self, Config, Environment};
use crate::object::Id;
use crate::output::Stored;
use crate::plan::Side;
use crate::problem::{Code, Problem, has_errors};
use crate::render::{self, Checks, Earlier, Selection, SettledPreviews};
use crate::rendered::{Previews, Rendered};
use crate::sys::git::{SHALLOW, Snapshot, Version};
use crate::sys::process::locked;
use crate::tree::{Tree, normalize};

/// An environment at the baseline's commit, ready to be previewed.
pub(super) struct Then {
    loaded: Loaded,
    written: Rendered,
    settled: OnceLock<SettledPreviews>,
    /// Why some of it may be missing.
    pub doubt: Option<Problem>,
}

impl Workspace {
    /// All of the output, without reading or comparing the stored one.
    pub(super) fn written_today(&self, loaded: &Loaded, problems: &mut Vec<Problem>) -> Rendered {
        let head = self.output_at(Version::Head);
        loaded.render_whole(&[&*self.disk, &head], problems)
    }

    /// `None` if nothing was previewed then, or would have been with today's settings.
    pub(super) fn then(&self, today: &Loaded, against: &Against) -> Result<Option<Then>, Problem> {
        let Some(workspace) = self.baseline_workspace(against)? else {
            return Ok(None);
        };
        let environment = &today.definitions.environment;
        let Some(mut earlier) = self.counterpart(&workspace, environment) else {
            return Ok(None);
        };
        // A change of a level is no change in the cluster, and may be what lets a change through.
        earlier.checks = environment.checks.clone();
        let own_logic = self.inherit_kinds(&workspace, &mut earlier, environment);
        if !earlier.has_previews() && own_logic.kinds.is_empty() {
            return Ok(None);
        }
        let mut loaded = workspace.load(&earlier);
        let definitions = &mut loaded.definitions;
        let mut logic = kinds::load(
            self,
            &own_logic,
            &today.definitions.catalog,
            &[],
            &mut Vec::new(),
        );
        for (of, config) in own_logic.kinds {
            definitions.kinds.extend(logic.remove_entry(&of));
            definitions.environment.kinds.insert(of, config);
        }
        Ok(Some(workspace.with_output(loaded)))
    }

    /// Where no commit has the environment, its earlier output still has the parents.
    pub(super) fn then_by_output(&self, today: &Loaded, baseline: &Rendered) -> Option<Then> {
        if baseline.is_empty() {
            return None;
        }
        // No lock names the earlier sources, so no fetch would bring them. A change to such a parent is a blind spot.
        let mut environment = today.definitions.environment.clone();
        environment.checks.set(Code::Unfetched.name(), "off").ok()?;
        Some(Then {
            loaded: self.load(&environment),
            written: baseline.with_families(&[]),
            settled: OnceLock::new(),
            doubt: None,
        })
    }

    /// The repository at the commit that the previews are compared with. `None` if there is no commit.
    pub(super) fn baseline_workspace(
        &self,
        against: &Against,
    ) -> Result<Option<Arc<Workspace>>, Problem> {
        let commit = match against {
            Against::Revision(revision) | Against::Branch(revision) => revision.commit.clone(),
            _ => "HEAD".into(),
        };
        if let Some(known) = locked(&self.baselines).get(&commit) {
            return Ok(known.clone());
        }
        let opened = self.open_at(&commit)?.map(Arc::new);
        locked(&self.baselines).insert(commit, opened.clone());
        Ok(opened)
    }

    fn open_at(&self, revision: &str) -> Result<Option<Workspace>, Problem> {
        let Some(git) = self.git()? else {
            return Ok(None);
        };
        let Some(commit) = git.commit(revision) else {
            // A branch that has yet to be published has no commit to name.
            if revision == "HEAD" || revision.is_empty() {
                return Ok(None);
            }
            let message =
                format!("this clone lacks {revision:.12}, which the previews are compared with");
            return Err(Problem::new(Code::Git, message).hint(SHALLOW));
        };
        let version = Version::Commit(commit.clone());
        let files = Arc::new(Snapshot::new(self.root.clone(), version, None).opened()?);
        // On the first day, beget.yaml is not committed yet. One that is not valid has never rendered anything.
        let is_committed = matches!(files.entry(config::FILE_NAME), Ok(Some(_)));
        let config = match is_committed.then(|| Config::read(&*files)) {
            Some(Ok(config)) => config,
            _ => self.config.without_logic(),
        };
        files.skip_on_disk(&config.output);
        Ok(Some(Workspace {
            root: self.root.clone(),
            disk: self.disk.clone(),
            sources: self.sources.for_baseline(commit, &*files),
            files,
            config,
            engines: self.engines,
            cache: self.cache.clone(),
            crds: Default::default(),
            revisions: Default::default(),
            baselines: Default::default(),
            fetched_sides: Default::default(),
            servers: self.servers.clone(),
        }))
    }

    /// What one of today's environments was in the `earlier` workspace.
    pub(super) fn counterpart(
        &self,
        earlier: &Workspace,
        today: &Environment,
    ) -> Option<Environment> {
        let Some(flux) = &today.flux else {
            let mut renames = earlier
                .todays_environments()
                .renames(&self.todays_environments());
            let name = renames.remove(&today.name).unwrap_or(today.name.clone());
            let environment = earlier.config.environment(&name).ok()?;
            return Some(environment.clone());
        };
        let mut with_flux = earlier
            .config
            .environments
            .iter()
            .filter(|one| one.flux.is_some());
        let has_same_path = |one: &&Environment| {
            one.flux
                .as_ref()
                .is_some_and(|path| path.value == flux.value)
        };
        // One that extends another may have its folder too.
        let in_same_folder = with_flux.clone().filter(has_same_path);
        let found = in_same_folder.min_by_key(|one| one.name != today.name);
        let environment = match found.or_else(|| with_flux.find(|one| one.name == today.name)) {
            Some(environment) => environment.clone(),
            // Flux applied the folder whether or not beget.yaml knew of it.
            None => today.without_logic(),
        };
        let is_new = matches!(
            earlier.files.entry(&environment.flux.as_ref()?.value),
            Ok(None)
        );
        (!is_new).then_some(environment)
    }

    /// The cluster expanded a kind before beget.yaml had logic for it. Where that commit has the logic's files too, the
    /// kind goes into `earlier`. The result has the others, for which today's files must stand.
    fn inherit_kinds(
        &self,
        then: &Workspace,
        earlier: &mut Environment,
        today: &Environment,
    ) -> Environment {
        let is_file =
            |tree: &dyn Tree, path: &str| matches!(tree.entry(&normalize(path)), Ok(Some(_)));
        let is_new = |path: &&str| is_file(&*self.files, path) && !is_file(&*then.files, path);
        let mut own_logic = today.without_logic();
        for (of, kind) in &today.kinds {
            let is_previewed = today.flux.is_some() || kind.preview.is_some();
            if !is_previewed
                || earlier.kinds.contains_key(of)
                || (earlier.has_logic(of) && today.flux.is_none())
            {
                continue;
            }
            let heir = if kind.possible_files().iter().any(is_new) {
                &mut own_logic
            } else {
                &mut *earlier
            };
            heir.kinds.insert(of.clone(), kind.clone());
        }
        own_logic
    }

    /// The committed output is what the cluster got. Without one, the inputs say what was published.
    fn with_output(&self, loaded: Loaded) -> Then {
        let mut problems = Vec::new();
        let mut written = Rendered::default();
        if let Some(folder) = &loaded.definitions.environment.output {
            match Stored::read(&*self.files, folder, None, &[]) {
                Ok(stored) if stored.exists() => written = stored.rendered,
                _ => {
                    written = loaded.render_whole(&[], &mut problems);
                    problems.extend(loaded.problems.iter().cloned());
                }
            }
        }
        // Its inputs may have come with beget.yaml.
        problems.retain(|problem| problem.code != Code::MissingPath);
        let doubt = has_errors(&problems).then(|| {
            let name = &loaded.definitions.environment.name;
            let message = format!(
                "`{name}` does not render in the baseline, so its previews may be incomplete"
            );
            Problem::new(Code::NotCompared, message)
        });
        Then {
            loaded,
            written,
            settled: OnceLock::new(),
            doubt,
        }
    }
}

impl Then {
    pub fn previews(&self, id: &Id) -> bool {
        self.loaded.definitions.environment.previews(id)
    }

    pub fn preview(&self, checks: Checks) -> Previews {
        let Loaded {
            definitions,
            inputs,
            ..
        } = &self.loaded;
        let settle = || render::preview(definitions, inputs, &self.written, &|_| ());
        self.settled.get_or_init(settle).finish(definitions, checks)
    }

    pub fn checked(&self) -> Side {
        let previews = self.preview(Checks::All);
        Side {
            written: self.written.with_families(&[]),
            cluster: self.loaded.definitions.cluster(&previews.crds),
            previews,
        }
    }
}

impl Loaded {
    /// Frozen children are looked for in `outputs`.
    fn render_whole(&self, outputs: &[&dyn Tree], problems: &mut Vec<Problem>) -> Rendered {
        let mut request = render::Request::fresh(Selection::All);
        request.repeats = false;
        if self.definitions.environment.output.is_some() {
            request.earlier = Earlier {
                fallbacks: outputs,
                ..Earlier::default()
            };
        }
        render::render(&self.definitions, &self.inputs, &request, problems)
    }

    pub(super) fn preview(
        &self,
        written: &Rendered,
        checks: Checks,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Previews {
        let settled = render::preview(&self.definitions, &self.inputs, written, progress);
        settled.finish(&self.definitions, checks)
    }
}
