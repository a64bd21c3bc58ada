//! Gives each kind of an environment its logic and its schema.

mod elsewhere;

use std::sync::Arc;

use super::extension::Extender;
use super::{Engines, Workspace};
use crate::builtins::{BUILTINS, Builtin, Logic};
use crate::config::{Engine, Environment, KindConfig};
use crate::engines::{
    Controller, Exec, FluxKustomization, Helm, HelmRelease, Hook, KustomizeBuild, ResourceSet,
    Starlark, Tools, Webhook,
};
use crate::input::Input;
use crate::logic::{Canary, Context, Expander, Expansion, Kind, Kinds, ParentSchema, SchemaReader};
use crate::object::{GROUP, GroupKind, Object, RESOURCE_SET, Scope};
use crate::problem::{Code, Problem};
use crate::schema::Catalog;
use crate::sys::Files;

/// Logic that could not be loaded. Its parents fail with it, rather than pass as plain objects.
struct Broken(Vec<Problem>);

impl Expander for Broken {
    fn expand(&self, _: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        Err(self.0.clone())
    }
}

pub fn not_hermetic(what: &str) -> Problem {
    let message = format!("--hermetic refuses {what}, as it runs a program or opens a socket");
    Problem::new(Code::Hermetic, message)
}

pub fn load(
    workspace: &Workspace,
    environment: &Environment,
    catalog: &Catalog,
    inputs: &[Input],
    problems: &mut Vec<Problem>,
) -> Kinds {
    let mut kinds = Kinds::new();
    for builtin in BUILTINS {
        kinds.insert(
            GroupKind::new(GROUP, builtin.name),
            load_builtin(workspace, builtin, workspace.tools(), catalog),
        );
    }
    if environment.flux.is_some() {
        let kind = flux_kind(Arc::new(ResourceSet), "ResourceSet");
        kinds.insert(GroupKind::parse(RESOURCE_SET), kind);
    }
    for (of, config) in &environment.kinds {
        let loader = Loader {
            workspace,
            environment,
            catalog,
            of,
            config,
            tools: workspace.tools(),
        };
        let mut faults = Vec::new();
        kinds.insert(of.clone(), loader.load(&mut faults));
        // Where parents are frozen, it is for each of them to say whether broken logic matters.
        if config.freeze.is_some() && inputs.iter().any(|input| input.object.id.of == *of) {
            faults.retain(|fault| {
                !fault.is_error() || matches!(fault.code, Code::Hermetic | Code::Unfetched)
            });
        }
        // For a previewed parent, a source that is missing has the level that is asked for.
        if config.preview.is_some() || environment.flux.is_some() {
            faults.retain(|fault| fault.code != Code::Unfetched);
        }
        problems.extend(faults);
        if catalog.release().has(of)
            && config.keep.is_none()
            && config.preview.is_none()
            && environment.flux.is_none()
        {
            let message =
                format!("`{of}` has a generator, so its objects are left out of the output");
            let hint =
                "set `keep: true` to have them applied too, or `keep: false` if this is meant";
            problems.push(
                config
                    .place
                    .blame(Problem::warning(Code::Config, message).hint(hint)),
            );
        }
    }
    kinds
}

fn load_builtin(
    workspace: &Workspace,
    builtin: &'static Builtin,
    tools: Tools,
    catalog: &Catalog,
) -> Kind {
    let logic: Arc<dyn Expander> = match builtin.logic {
        Logic::Pure(pure) => Arc::new(pure),
        _ if workspace.engines == Engines::Hermetic => {
            Arc::new(Broken(not_hermetic(&format!("a {}", builtin.name)).into()))
        }
        Logic::Helm => Arc::new(Helm(tools)),
        Logic::Kustomize => Arc::new(KustomizeBuild(tools)),
    };
    builtin.kind(logic, catalog.release().clone())
}

fn flux_kind(logic: Arc<dyn Expander>, name: &'static str) -> Kind {
    Kind {
        scope: Scope::Namespaced,
        schema: ParentSchema::OwnChecks,
        logic,
        builtin: Some(name),
        names_files: true,
        freeze: None,
        keep: false,
        canary: None,
        elsewhere: None,
        warnings: Vec::new(),
    }
}

/// Loads one entry of `kinds`.
struct Loader<'a> {
    workspace: &'a Workspace,
    environment: &'a Environment,
    catalog: &'a Catalog,
    of: &'a GroupKind,
    config: &'a KindConfig,
    /// Their files are where a HelmChart or a KustomizeBase finds its paths.
    tools: Tools,
}

impl Loader<'_> {
    fn load(&self, faults: &mut Vec<Problem>) -> Kind {
        let today = || self.read_at(None);
        let Some(revision) = &self.config.revision else {
            return self.configure(today(), faults);
        };
        let mut canary = None;
        if !self.config.canary.is_empty() {
            canary = Some(Box::new(Canary {
                parents: self.config.canary.clone(),
                today: self.configure(today(), faults),
            }));
        }
        Kind {
            canary,
            ..self.configure(self.read_at(Some(revision)), faults)
        }
    }

    /// `pinned` is the kind's `ref`, which its canary goes without.
    fn read_at(&self, pinned: Option<&str>) -> Result<Kind, Vec<Problem>> {
        match (&self.config.source, pinned) {
            (Some(source), _) => self.fetched(source, pinned),
            (None, Some(revision)) => self.pinned(revision),
            (None, None) => self.read(self.workspace.files.clone(), self.catalog),
        }
    }

    /// Adds the settings that hold whichever engine it has, and even if that is broken.
    fn configure(&self, loaded: Result<Kind, Vec<Problem>>, faults: &mut Vec<Problem>) -> Kind {
        let config = self.config;
        let kind = match loaded {
            Ok(kind) => kind,
            Err(found) => {
                let found: Vec<Problem> = found
                    .into_iter()
                    .map(|problem| config.place.blame(problem))
                    .collect();
                faults.extend(found.clone());
                Kind {
                    schema: ParentSchema::Unloaded,
                    ..self.broken(found)
                }
            }
        };
        faults.extend(kind.warnings.clone());
        Kind {
            freeze: config.freeze.clone().or(kind.freeze),
            keep: config.keep == Some(true),
            ..kind
        }
    }

    /// To other kinds, a built-in one stays what it is even if its extension is broken.
    fn broken(&self, faults: Vec<Problem>) -> Kind {
        let logic = Arc::new(Broken(faults));
        if let Engine::Builtin(name) = &self.config.engine
            && let Ok(builtin) = Builtin::find(name)
        {
            return builtin.kind(logic, self.catalog.release().clone());
        }
        self.with_logic(logic, self.catalog)
    }

    fn read(&self, files: Arc<dyn Files>, catalog: &Catalog) -> Result<Kind, Vec<Problem>> {
        let extender = Extender {
            of: self.of,
            config: self.config,
            files: &*files,
            own_files: &*self.workspace.files,
            catalog,
        };
        extender.extend(self.read_engine(files.clone(), catalog)?)
    }

    fn read_engine(&self, files: Arc<dyn Files>, catalog: &Catalog) -> Result<Kind, Vec<Problem>> {
        let workspace = self.workspace;
        let at = |key: &'static str| move |problem| self.config.place.below(key).blame(problem);
        let logic: Arc<dyn Expander> = match self.config.engine.clone() {
            Engine::Builtin(name) => {
                let builtin = Builtin::find(&name).map_err(at("builtin"))?;
                return Ok(load_builtin(
                    workspace,
                    builtin,
                    self.tools.clone(),
                    self.catalog,
                ));
            }
            Engine::Starlark(file) => {
                Arc::new(Starlark::load(&*files, &file).map_err(at("starlark"))?)
            }
            _ if workspace.engines == Engines::Hermetic => {
                return Err(not_hermetic(&format!("`{}`", self.of)).into());
            }
            Engine::FluxKustomization => {
                return Ok(flux_kind(
                    Arc::new(FluxKustomization(workspace.tools())),
                    "FluxKustomization",
                ));
            }
            Engine::HelmRelease => {
                return Ok(flux_kind(
                    Arc::new(HelmRelease(workspace.tools())),
                    "HelmRelease",
                ));
            }
            Engine::Exec {
                command,
                stream,
                timeout,
            } => Arc::new(Hook {
                controller: self.controller(&*files, catalog)?,
                transport: if stream {
                    Exec::streaming(files.clone(), command, timeout)
                } else {
                    Exec::per_parent(files.clone(), command, timeout)
                },
            }),
            Engine::Webhook {
                url,
                start,
                timeout,
            } => Arc::new(Hook {
                controller: self.controller(&*files, catalog)?,
                transport: Webhook::new(&url, start, timeout, files.clone(), &workspace.servers),
            }),
        };
        let mut kind = self.with_logic(logic, catalog);
        if let Some(named) = &self.config.schema {
            let mut reader = SchemaReader {
                files: &*files,
                of: self.of,
                release: catalog.release(),
                warnings: &mut kind.warnings,
            };
            kind.schema = reader.read(named, &self.config.place.below("schema"))?;
        }
        if let ParentSchema::Versions(versions) = &kind.schema
            && let Some(scope) = self.config.scope.or(versions.scope)
        {
            kind.scope = scope;
        }
        Ok(kind)
    }

    fn controller(&self, files: &dyn Files, catalog: &Catalog) -> Result<Controller, Vec<Problem>> {
        match &self.config.controller {
            Some(file) => Controller::read(files, file, self.of, catalog),
            None => Ok(Controller::default()),
        }
    }

    /// A kind that takes its schema and its scope from the catalog.
    fn with_logic(&self, logic: Arc<dyn Expander>, catalog: &Catalog) -> Kind {
        let known_scope = catalog.scope(self.of);
        let schema = match known_scope {
            Some(_) => ParentSchema::Crd(catalog.clone()),
            None => ParentSchema::None,
        };
        Kind {
            scope: self.config.scope.or(known_scope).unwrap_or_default(),
            schema,
            logic,
            builtin: None,
            names_files: false,
            freeze: None,
            keep: false,
            canary: None,
            elsewhere: None,
            warnings: Vec::new(),
        }
    }
}
