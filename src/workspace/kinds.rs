//! Gives each kind of an environment its logic and its schema.

use std::sync::Arc;

use super::Workspace;
use crate::builtins::{BUILTINS, Builtin, Logic};
use crate::config::{Engine, Environment, KindConfig};
use crate::engines::{Base, Controller, Exec, Helm, Hook, Starlark, Webhook};
use crate::expand::learn_crds;
use crate::input::{self, Input};
use crate::logic::{Canary, Context, Expander, Expansion, Kind, Kinds, ParentSchema, SpecSchema};
use crate::object::{GROUP, GroupKind, Object};
use crate::problem::{Code, Problem};
use crate::schema::Catalog;
use crate::sys::Files;
use crate::sys::git::{Git, Snapshot, Version};
use crate::sys::process::locked;
use crate::{tree, yaml};

/// Logic that could not be loaded. Its parents fail with it, rather than pass as plain objects.
struct Broken(Vec<Problem>);

impl Expander for Broken {
    fn expand(&self, _: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        Err(self.0.clone())
    }
}

pub fn not_hermetic(what: &str) -> Problem {
    Problem::new(
        Code::Hermetic,
        format!("--hermetic refuses {what}, as it runs a program or opens a socket"),
    )
}

pub fn load(
    workspace: &Workspace,
    environment: &Environment,
    catalog: &Catalog,
    inputs: &[Input],
    problems: &mut Vec<Problem>,
) -> Kinds {
    let loader = Loader {
        workspace,
        environment,
        catalog,
    };
    let mut kinds: Kinds = BUILTINS
        .iter()
        .map(|builtin| (GroupKind::new(GROUP, builtin.name), loader.builtin(builtin)))
        .collect();
    for (of, config) in &environment.kinds {
        // Where parents are frozen, it is for each of them to say whether broken logic matters.
        let is_frozen_away =
            config.freeze.is_some() && inputs.iter().any(|input| input.object.id.of == *of);
        let mut settle = |loaded: Result<Kind, Vec<Problem>>| {
            let kind = loaded.unwrap_or_else(|found| {
                let found: Vec<Problem> = found
                    .into_iter()
                    .map(|problem| config.place.blame(problem))
                    .collect();
                problems.extend(
                    found
                        .iter()
                        .filter(|problem| !is_frozen_away || problem.code == Code::Hermetic)
                        .cloned(),
                );
                Kind {
                    schema: ParentSchema::Unloaded,
                    ..plain_kind(of, config, catalog, Arc::new(Broken(found)))
                }
            });
            Kind {
                freeze: config.freeze.clone().or(kind.freeze),
                keep: config.keep == Some(true),
                ..kind
            }
        };
        let today = || loader.kind(of, config, workspace.files.clone(), catalog);
        let kind = match &config.revision {
            None => settle(today()),
            Some(revision) => {
                let canary = (!config.canary.is_empty()).then(|| {
                    Box::new(Canary {
                        parents: config.canary.clone(),
                        today: settle(today()),
                    })
                });
                Kind {
                    canary,
                    ..settle(loader.pinned(of, config, revision))
                }
            }
        };
        if workspace.release.has(of) && config.keep.is_none() {
            let warning = Problem::warning(
                Code::Config,
                format!("`{of}` has logic, so its objects are left out of the output"),
            );
            problems.push(config.place.blame(warning.hint(
                "set `keep: true` to have them applied too, or `keep: false` if this is meant",
            )));
        }
        kinds.insert(of.clone(), kind);
    }
    kinds
}

struct Loader<'a> {
    workspace: &'a Workspace,
    environment: &'a Environment,
    catalog: &'a Catalog,
}

impl Loader<'_> {
    fn builtin(&self, builtin: &'static Builtin) -> Kind {
        let files = self.workspace.files.clone();
        builtin.kind(
            match builtin.logic {
                Logic::Pure(pure) => Arc::new(pure),
                _ if self.workspace.hermetic => {
                    Arc::new(Broken(not_hermetic(&format!("a {}", builtin.name)).into()))
                }
                Logic::Helm => Arc::new(Helm {
                    files,
                    catalog: self.catalog.clone(),
                }),
                Logic::Kustomize => Arc::new(Base(files)),
            },
            self.workspace.release.clone(),
        )
    }

    fn kind(
        &self,
        of: &GroupKind,
        config: &KindConfig,
        files: Arc<dyn Files>,
        catalog: &Catalog,
    ) -> Result<Kind, Vec<Problem>> {
        let at = |key: &'static str| move |problem| config.place.below(key).blame(problem);
        let controller = || {
            config
                .controller
                .as_ref()
                .map_or(Ok(Controller::default()), |file| {
                    Controller::read(&*files, file, of, catalog)
                })
        };
        let logic: Arc<dyn Expander> = match config.engine.clone() {
            Engine::Builtin(name) => {
                return Ok(self.builtin(Builtin::find(&name).map_err(at("builtin"))?));
            }
            Engine::Starlark(file) => {
                Arc::new(Starlark::load(&*files, &file).map_err(at("starlark"))?)
            }
            _ if self.workspace.hermetic => return Err(not_hermetic(&format!("`{of}`")).into()),
            Engine::Exec {
                command,
                stream,
                timeout,
            } => Arc::new(Hook {
                controller: controller()?,
                transport: Exec::new(files.clone(), command, stream, timeout),
            }),
            Engine::Webhook {
                url,
                start,
                timeout,
            } => Arc::new(Hook {
                controller: controller()?,
                transport: Webhook::new(
                    &url,
                    start,
                    timeout,
                    files.clone(),
                    &self.workspace.servers,
                ),
            }),
        };
        let mut kind = plain_kind(of, config, catalog, logic);
        if let Some(file) = &config.schema {
            let document = yaml::read_one(
                file,
                &tree::read_inside(&*files, file).map_err(at("schema"))?,
            )?;
            let schema = SpecSchema::compile(document.value, &self.workspace.release)
                .map_err(|problem| document.source.place(problem))?;
            kind.schema = ParentSchema::lazily(|| schema);
        }
        Ok(kind)
    }

    /// The kind with its logic and schema as of a revision.
    fn pinned(
        &self,
        of: &GroupKind,
        config: &KindConfig,
        revision: &str,
    ) -> Result<Kind, Vec<Problem>> {
        let (workspace, place) = (self.workspace, config.place.below("ref"));
        if let Engine::Webhook { start: None, .. } = config.engine {
            return Err(place
                .error("`ref` cannot pin a hook that beget does not start")
                .hint("give the webhook a `start`")
                .into());
        }
        let known = locked(&workspace.revisions).get(revision).cloned();
        let files = known
            .map_or_else(|| self.open_revision(revision), Ok)
            .map_err(|problem| place.blame(problem))?;
        let mut catalog = self.catalog.clone();
        if config.schema.is_none() {
            let mut then = workspace.catalog(revision, &*files, self.environment, &mut Vec::new());
            if then.crd(of).is_none() && catalog.crd(of).is_some() {
                let inputs = input::read(
                    &*files,
                    self.environment,
                    &workspace.config.output,
                    &mut Vec::new(),
                );
                learn_crds(&mut then, inputs.iter().map(|input| &input.object));
            }
            then.crd(of)
                .cloned()
                .into_iter()
                .for_each(|crd| catalog.add(crd));
        }
        let as_of = |problem: Problem| {
            problem.with_note(format!("the logic of `{of}` is read as of `{revision}`"))
        };
        self.kind(of, config, files, &catalog)
            .map_err(|found| found.into_iter().map(as_of).collect())
    }

    fn open_revision(&self, revision: &str) -> Result<Arc<dyn Files>, Problem> {
        let workspace = self.workspace;
        let snapshot = Snapshot::new(
            workspace.root.clone(),
            Version::Commit(Git::find(&workspace.root)?.resolve(revision)?),
            None,
        )
        .opened()?;
        snapshot.skip_on_disk(&workspace.config.output);
        Ok(locked(&workspace.revisions)
            .entry(revision.into())
            .or_insert(Arc::new(snapshot))
            .clone())
    }
}

/// A kind that takes its schema and its scope from the catalog.
fn plain_kind(
    of: &GroupKind,
    config: &KindConfig,
    catalog: &Catalog,
    logic: Arc<dyn Expander>,
) -> Kind {
    let known = catalog.scope(of);
    let schema = if known.is_some() {
        ParentSchema::Crd(catalog.clone())
    } else {
        ParentSchema::None
    };
    Kind {
        scope: config.scope.or(known).unwrap_or_default(),
        schema,
        logic,
        builtin: None,
        names_files: false,
        freeze: None,
        keep: false,
        canary: None,
    }
}
