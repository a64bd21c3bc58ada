//! All that renders an environment but its inputs, and how an input is let in.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Guards;
use crate::applier::Applier;
use crate::builtins::{Builtin, VERSION};
use crate::check;
use crate::config::Environment;
use crate::input::{DefaultNamespace, Input, Inputs};
use crate::logic::{Kind, Kinds, LastStep};
use crate::object::{GROUP, GroupKind, Id, Object, Scope};
use crate::patch::Patches;
use crate::problem::{Code, Problem};
use crate::remote::is_same_repository;
use crate::rendered::Cluster;
use crate::schema::{Catalog, Crd};
use crate::text::is_near;
use crate::tree::{Entry, Tree, below};

pub struct Definitions {
    pub environment: Environment,
    /// The environment's folder in the output.
    pub root: String,
    pub checkout: Checkout,
    pub applier: Arc<Applier>,
    /// Kubernetes' own kinds, and the CRDs in `crds` and among the inputs.
    pub catalog: Catalog,
    pub kinds: Kinds,
    pub guards: Guards,
    pub patches: Patches,
    pub last_step: Option<Box<dyn LastStep>>,
}

/// What tells a source of Flux's for this repository. Only a `flux` environment needs it.
#[derive(Default)]
pub struct Checkout {
    /// The folder of beget.yaml, from where a GitRepository's paths start.
    pub path_in_git: String,
    pub files: Option<Arc<dyn Tree>>,
    pub remote_urls: Vec<String>,
}

impl Checkout {
    pub fn has_remote(&self, url: &str) -> bool {
        let mut remotes = self.remote_urls.iter();
        remotes.any(|remote| is_same_repository(url, remote))
    }

    /// `path` is as a GitRepository has it. Only those below beget.yaml's folder count.
    pub fn has_folder(&self, path: &str) -> bool {
        let (Some(files), Some(own)) = (&self.files, below(path, &self.path_in_git)) else {
            return false;
        };
        !own.is_empty() && matches!(files.entry(own), Ok(Some(Entry::Folder)))
    }
}

impl Definitions {
    /// The cluster once it has these CRDs too.
    pub fn cluster(&self, crds: &[Arc<Crd>]) -> Cluster {
        let mut catalog = self.catalog.clone();
        for crd in crds {
            catalog.add(crd.clone());
        }
        let mut parent_kinds = BTreeMap::new();
        for (of, kind) in &self.kinds {
            if self.environment.flux.is_none() || catalog.scope(of).is_none() {
                parent_kinds.insert(of.clone(), kind.scope);
            }
        }
        Cluster {
            catalog,
            applier: self.applier.clone(),
            levels: self.environment.checks.clone(),
            stateful: self.environment.stateful.clone(),
            parent_kinds,
        }
    }

    /// The logic for a parent. A plain object has none.
    pub fn kind(&self, id: &Id) -> Option<&Kind> {
        Some(self.kinds.get(&id.of)?.for_parent(id))
    }

    /// To the output, a previewed parent is a plain object.
    pub fn is_parent(&self, input: &Input) -> bool {
        self.expands(&input.object.id)
    }

    /// Whether beget gives an object's children in its place.
    pub fn expands(&self, id: &Id) -> bool {
        self.kinds.contains_key(&id.of) && !self.environment.previews(id)
    }

    /// A Job with a schedule is frozen only if beget.yaml says so. Each of its runs has a copy of the CronWorkflow's
    /// `spec` that nothing changes, and the next ones must suit the Project as it is by then.
    pub fn freezes(&self, parent: &Object) -> bool {
        let id = &parent.id;
        let Some(kind) = self.kind(id) else {
            return false;
        };
        let is_scheduled = kind.builtin == Some("Job") && parent.value.at("spec.schedule").is_set();
        kind.freezes(id) && (!is_scheduled || self.sets_freeze(&id.of))
    }

    /// Whether beget.yaml says which of a kind's parents are frozen.
    pub fn sets_freeze(&self, of: &GroupKind) -> bool {
        let settings = self.environment.kinds.get(of);
        settings.is_some_and(|kind| kind.freeze.is_some())
    }

    /// The inputs to render, and for logic to read.
    pub fn admit_all(&self, inputs: Vec<Input>, problems: &mut Vec<Problem>) -> Inputs {
        let mut admitted = Vec::with_capacity(inputs.len());
        let fallback = DefaultNamespace::of_environment(&self.environment);
        for mut input in inputs {
            if input.default_namespace.is_none() {
                input.default_namespace.clone_from(&fallback);
            }
            match self.admit(input, &self.catalog) {
                Ok(input) => admitted.extend(input),
                Err(problem) => problems.push(problem),
            }
        }
        let inputs = Inputs::new(admitted, problems);
        problems.extend(check::taken_namespaces(inputs.all(), &self.environment));
        inputs
    }

    /// Settles an input's identity, holds it to its tenant's limits and patches it. `None` if a patch deletes it.
    pub fn admit(&self, mut input: Input, catalog: &Catalog) -> Result<Option<Input>, Problem> {
        if let Err(problem) = self.recognize(catalog, &input.object) {
            return Err(input.source.place(problem));
        }
        let scope = self.scope(catalog, &input.object.id);
        let is_cluster_scoped = scope == Some(Scope::Cluster);
        if is_cluster_scoped {
            input.drop_default_namespace();
            input.object.id.namespace.clear();
        } else if let Err(problem) = input.take_default_namespace()
            // A CRD among the children may yet show that it needs none.
            && scope.is_some()
        {
            return Err(problem);
        }
        let is_parent = self.is_parent(&input);
        if is_parent && let Err(problem) = check::parent_name(&input.object.id) {
            return Err(input.source.place(problem));
        }
        if is_cluster_scoped && is_parent {
            input.object.value.entry("metadata").remove("namespace");
        }
        for fence in &input.fences {
            if let Err(mut problem) = fence.admit_input(&input.object.id) {
                if problem.path.starts_with("metadata") {
                    problem = input.explain_namespace(problem);
                }
                return Err(input.source.place(problem));
            }
        }
        let is_patched = self.patches.touches(&input.object);
        if input.encrypted.is_some() && (is_parent || is_patched) {
            let what = if is_parent { "expanded" } else { "patched" };
            let message = format!("{} is encrypted, so it cannot be {what}", input.object.id);
            let hint = "beget copies a SOPS file byte for byte; edit it with `sops`";
            return Err(Problem::new(Code::Encrypted, message)
                .at(input.location())
                .hint(hint));
        }
        if is_patched {
            input.unpatched = Some(Box::new(input.object.value.clone()));
            let Some(patched) = self.patches.apply(catalog, input.object)? else {
                return Ok(None);
            };
            input.object = patched;
        }
        Ok(Some(input))
    }

    pub(super) fn scope(&self, catalog: &Catalog, id: &Id) -> Option<Scope> {
        match self.kind(id) {
            // Its CRD may be among what Flux applies.
            Some(kind) if self.environment.flux.is_some() => {
                catalog.scope(&id.of).or(Some(kind.scope))
            }
            Some(kind) => Some(kind.scope),
            None => catalog.scope(&id.of),
        }
    }

    /// Refuses what was surely meant as a parent. Passed through as a plain object, it would lose its children.
    pub(super) fn recognize(&self, catalog: &Catalog, object: &Object) -> Result<(), Problem> {
        let of = &object.id.of;
        if of.group == GROUP && !self.kinds.contains_key(of) {
            Builtin::find(&of.kind).map_err(|problem| problem.field("kind"))?;
        }
        if (of.group == GROUP && object.version() != VERSION) || object.api_version() == GROUP {
            let problem = Problem::new(
                Code::UnknownBuiltin,
                format!("there is no `{}`", object.api_version()),
            );
            return Err(problem
                .field("apiVersion")
                .hint(format!("use `{GROUP}/{VERSION}`")));
        }
        if self.kinds.contains_key(of) || catalog.scope(of).is_some() {
            return Ok(());
        }
        for meant in self.kinds.keys() {
            if let Some(typo) = Typo::of(meant, object) {
                let message =
                    format!("`{of}` has no generator and no schema, but `{meant}` has a generator");
                return Err(Problem::new(Code::NearMiss, message)
                    .field(typo.field)
                    .hint(format!("did you mean `{}`?", typo.correction))
                    .with_note("if it is a kind of its own, add its CRD to `crds`"));
            }
        }
        Ok(())
    }
}

struct Typo {
    field: &'static str,
    correction: String,
}

impl Typo {
    fn of(meant: &GroupKind, object: &Object) -> Option<Typo> {
        let of = &object.id.of;
        if meant.group == of.group && is_near(&meant.kind, &of.kind) {
            return Some(Typo {
                field: "kind",
                correction: meant.kind.to_string(),
            });
        }
        if meant.kind != of.kind {
            return None;
        }
        let version = if is_near(&meant.group, &of.group) {
            object.version()
        } else if meant.group == object.api_version() {
            "v1"
        } else {
            return None;
        };
        Some(Typo {
            field: "apiVersion",
            correction: format!("{}/{version}", meant.group),
        })
    }
}
