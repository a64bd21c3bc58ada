//! One environment's settings: the top level's of beget.yaml, with those of the environments that it extends and
//! then its own over them.

use std::collections::BTreeMap;

use globset::GlobSet;

use super::layers::{Layers, TopLevel};
use super::{Engine, KindConfig, Kubernetes, Parents, Place, Placed, file};
use crate::object::{FLUX_KUSTOMIZATION, GROUP, GroupKind, HELM_RELEASE, Id, RESOURCE_SET};
use crate::problem::{Code, Levels, Problem};
use crate::risk::{Approval, StatefulKind};
use crate::syntax;
use crate::tree::join;
use crate::value::Value;

#[derive(Clone)]
pub struct Environment {
    pub name: String,
    /// `None` for `output: false`, and with `flux`.
    pub output: Option<String>,
    /// The folder that Flux applies, if the environment is made of that.
    pub flux: Option<Placed<String>>,
    pub kubernetes: Kubernetes,
    pub parents: Vec<Placed<Parents>>,
    /// For namespaced inputs that have none, and get none from their entry of `parents`.
    pub namespace: Option<Placed<String>>,
    pub exclude: GlobSet,
    pub crds: Vec<CrdPath>,
    pub values: Value,
    pub kinds: BTreeMap<GroupKind, KindConfig>,
    pub patches: Vec<Placed<file::Patch>>,
    pub kustomize: Option<Placed<String>>,
    pub allow: Vec<Placed<Approval>>,
    pub stateful: Vec<Placed<StatefulKind>>,
    pub checks: Levels,
    pub applier_kind: Option<file::ApplierKind>,
    pub applier_template: Option<Placed<String>>,
    pub place: Place,
}

/// A file or folder of CRDs.
#[derive(Clone)]
pub struct CrdPath {
    pub path: String,
    /// The default folder has no place, and need not exist.
    pub place: Option<Place>,
}

impl Environment {
    /// Whether objects of a kind are parents.
    pub fn has_logic(&self, of: &GroupKind) -> bool {
        of.group == GROUP || self.kinds.contains_key(of)
    }

    /// Whether a parent is left to its controller.
    pub fn previews(&self, id: &Id) -> bool {
        let Some(kind) = self.kinds.get(&id.of) else {
            // No controller knows the two kinds that name files.
            let names_files = matches!(id.of.kind.as_str(), "HelmChart" | "KustomizeBase");
            let has_controller = (id.of.group == GROUP && !names_files) || id.of.is(RESOURCE_SET);
            return self.flux.is_some() && has_controller;
        };
        self.flux.is_some()
            || kind
                .preview
                .as_ref()
                .is_some_and(|preview| preview.covers(id))
    }

    /// With no entry in `kinds`.
    pub fn without_logic(&self) -> Environment {
        Environment {
            kinds: BTreeMap::new(),
            ..self.clone()
        }
    }

    /// With each kind's logic giving its children, as a test of that logic needs.
    pub fn without_previews(mut self) -> Environment {
        if self.flux.take().is_some() {
            self.kinds
                .retain(|of, _| !of.is(FLUX_KUSTOMIZATION) && !of.is(HELM_RELEASE));
        }
        for kind in self.kinds.values_mut() {
            kind.preview = None;
        }
        self
    }

    pub fn starts_a_hook(&self) -> bool {
        let mut engines = self.kinds.values().map(|kind| &kind.engine);
        engines.any(|engine| matches!(engine, Engine::Webhook { start: Some(_), .. }))
    }

    /// Whether `render` plans it.
    pub fn is_rendered(&self) -> bool {
        self.output.is_some() || self.flux.is_some()
    }

    /// Whether beget gives an object's children in its place.
    pub fn expands(&self, id: &Id) -> bool {
        self.has_logic(&id.of) && !self.previews(id)
    }

    pub fn has_previews(&self) -> bool {
        self.flux.is_some() || self.kinds.values().any(|kind| kind.preview.is_some())
    }

    /// Entries of `stateful` in the baseline's beget.yaml.
    pub fn inherit_stateful(&mut self, kinds: &[GroupKind]) {
        for of in kinds {
            let value = StatefulKind {
                of: of.clone(),
                is_inherited: true,
            };
            let place = self.place.clone();
            self.stateful.push(Placed { value, place });
        }
    }

    /// The output's folder, for a command that needs one.
    pub fn folder(&self) -> Result<&str, Problem> {
        match &self.output {
            Some(folder) => Ok(folder),
            None if self.flux.is_some() => {
                let message = format!("`{}` has `flux`, and so no output", self.name);
                Err(Problem::new(Code::Usage, message).hint("Flux applies its files as they are; `beget render --diff` shows what it will do"))
            }
            None => {
                let message = format!("`{}` has `output: false`", self.name);
                Err(Problem::new(Code::Usage, message)
                    .hint("it is only for `beget expand` and `beget serve`"))
            }
        }
    }

    pub(super) fn resolve(
        name: String,
        own: &file::Environment,
        top: &TopLevel,
        problems: &mut Vec<Problem>,
    ) -> Environment {
        let layers = Layers::of(&name, top);
        check_name(&name, layers.own_place(), problems);
        let flux = layers.flux(problems);
        let is_written = own.output.unwrap_or(true) && flux.is_none();
        let applier = layers.applier();
        let kubernetes = layers.kubernetes(problems);
        let mut environment = Environment {
            kubernetes,
            output: is_written.then(|| join(top.output, &name)),
            namespace: layers.namespace(problems),
            parents: layers.parents(problems),
            crds: layers.crds(problems),
            exclude: layers.exclude(problems),
            allow: layers.allow(problems),
            applier_kind: applier.kind,
            applier_template: layers.placed_path(
                "applier.template",
                applier.template.as_deref(),
                problems,
            ),
            values: layers.merged(|settings| &settings.values),
            kinds: layers.kinds(flux.is_some(), &kubernetes.release(), problems),
            patches: layers.patches(),
            kustomize: layers.kustomize(problems),
            stateful: layers.stateful(),
            checks: layers.checks(problems),
            place: layers.place(),
            flux,
            name,
        };
        if environment.flux.is_some() {
            environment.leave_to_flux(problems);
        }
        environment
    }

    /// What shapes an output has no meaning here. Inherited settings of that sort are for other environments.
    fn leave_to_flux(&mut self, problems: &mut Vec<Problem>) {
        let own = &self.place.document().value["environments"][self.name.as_str()];
        for key in [
            "output",
            "parents",
            "namespace",
            "exclude",
            "patches",
            "kustomize",
            "applier",
        ] {
            if own[key].is_set() {
                let problem = self
                    .place
                    .below(key)
                    .error(format!("`{key}` does not go with `flux`"));
                let hint = if own["flux"].is_set() {
                    "such an environment is what Flux applies, and has no output"
                } else {
                    "this environment inherits `flux`; `flux: null` takes that away"
                };
                problems.push(problem.hint(hint));
            }
        }
        self.parents.clear();
        self.namespace = None;
        self.patches.clear();
        self.kustomize = None;
        self.applier_kind = Some(file::ApplierKind::Flux);
        self.applier_template = None;
    }
}

fn check_name(name: &str, place: &Place, problems: &mut Vec<Problem>) {
    // Some file systems do not tell the cases apart.
    let is_portable =
        syntax::is_qualified_name(name) && !name.contains('/') && name == name.to_lowercase();
    if !is_portable {
        let problem = place
            .error(format!("`{name}` cannot name a folder everywhere"))
            .hint("use lower-case letters, digits, `-`, `_` and `.`");
        problems.push(problem);
    }
}
