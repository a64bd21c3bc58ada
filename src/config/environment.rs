//! One environment's settings: the top level's of beget.yaml, with its own over them.

use std::collections::BTreeMap;

use globset::{Glob, GlobBuilder, GlobSet};

use super::{
    DEFAULT_CRDS, Engine, KindConfig, Kubernetes, Parents, Place, Placed, file, kind, relative_path,
};
use crate::object::{FLUX_KUSTOMIZATION, GROUP, GroupKind, HELM_RELEASE, Id, RESOURCE_SET};
use crate::problem::{Code, Levels, Problem};
use crate::risk::{Approval, StatefulKind};
use crate::schema::Release;
use crate::syntax;
use crate::tree::{join, normalize};
use crate::value::{Value, value};

#[derive(Clone)]
pub struct Environment {
    pub name: String,
    /// `None` for `output: false`, and with `flux`.
    pub output: Option<String>,
    /// The folder that Flux applies, if the environment is made of that.
    pub flux: Option<Placed<String>>,
    pub kubernetes: Kubernetes,
    pub parents: Vec<Placed<Parents>>,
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

/// What all environments share.
pub(super) struct TopLevel<'a> {
    pub settings: &'a file::Settings,
    pub place: &'a Place,
    /// The folder above the environments' folders.
    pub output: &'a str,
    pub kubernetes: Kubernetes,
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
        let layers = Layers {
            top,
            own: &own.settings,
            own_place: top.place.below("environments").below_key(&name),
        };
        check_name(&name, &layers.own_place, problems);
        let is_written = own.output.unwrap_or(true) && own.flux.is_none();
        let applier = merged_applier(&top.place.document().value, &name);
        let kubernetes =
            Kubernetes::read(layers.own, &layers.own_place, problems).unwrap_or(top.kubernetes);
        let mut environment = Environment {
            kubernetes,
            flux: layers.placed_path("flux", own.flux.as_deref(), problems),
            output: is_written.then(|| join(top.output, &name)),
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
            kinds: layers.kinds(own, &kubernetes.release(), problems),
            patches: layers.patches(),
            kustomize: layers.kustomize(problems),
            stateful: layers.stateful(),
            checks: layers.checks(problems),
            place: layers.place(),
            name,
        };
        if environment.flux.is_some() {
            environment.leave_to_flux(problems);
        }
        environment
    }

    /// What shapes an output has no meaning here. The top level's settings of that sort are for other environments.
    fn leave_to_flux(&mut self, problems: &mut Vec<Problem>) {
        let own = &self.place.document().value["environments"][self.name.as_str()];
        for key in [
            "output",
            "parents",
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
                problems.push(
                    problem.hint("such an environment is what Flux applies, and has no output"),
                );
            }
        }
        self.parents.clear();
        self.patches.clear();
        self.kustomize = None;
        self.applier_kind = Some(file::ApplierKind::Flux);
        self.applier_template = None;
    }
}

/// The two places in which an environment's settings are written.
struct Layers<'a> {
    top: &'a TopLevel<'a>,
    own: &'a file::Settings,
    own_place: Place,
}

impl<'a> Layers<'a> {
    fn place(&self) -> Place {
        self.own_place.or(self.top.place)
    }

    /// The top level's items of the list `key`, and then the environment's.
    fn concatenated<T>(
        &self,
        key: &str,
        list: fn(&file::Settings) -> &Option<Vec<T>>,
    ) -> Vec<Placed<&'a T>> {
        let mut items = placed_items(list(self.top.settings), &self.top.place.below(key));
        items.extend(placed_items(list(self.own), &self.own_place.below(key)));
        items
    }

    /// The top level's mapping, with the environment's merged over it.
    fn merged(&self, mapping: fn(&file::Settings) -> &Option<BTreeMap<String, Value>>) -> Value {
        let mut merged = match mapping(self.top.settings) {
            Some(shared) => Value::of(shared),
            None => value!({}),
        };
        if let Some(own) = mapping(self.own) {
            merged.merge(&Value::of(own));
        }
        merged
    }

    fn placed_path(
        &self,
        field: &str,
        path: Option<&str>,
        problems: &mut Vec<Problem>,
    ) -> Option<Placed<String>> {
        let place = self.place().below(field);
        let path = relative_path(path?, &place, problems);
        Some(Placed { value: path, place })
    }

    fn parents(&self, problems: &mut Vec<Problem>) -> Vec<Placed<Parents>> {
        let mut all = Vec::new();
        if self.top.settings.parents.is_none() {
            all.push(Placed {
                value: Parents::default_folder(),
                place: self.top.place.below("parents"),
            });
        }
        for Placed { value, place } in self.concatenated("parents", |settings| &settings.parents) {
            let parents = Parents::resolve(value, self.top.output, &place, problems);
            all.push(Placed {
                value: parents,
                place,
            });
        }
        all
    }

    fn crds(&self, problems: &mut Vec<Problem>) -> Vec<CrdPath> {
        let mut all = Vec::new();
        if self.top.settings.crds.is_none() {
            all.push(CrdPath {
                path: DEFAULT_CRDS.into(),
                place: None,
            });
        }
        for Placed { value, place } in self.concatenated("crds", |settings| &settings.crds) {
            let path = relative_path(value, &place, problems);
            all.push(CrdPath {
                path,
                place: Some(place),
            });
        }
        all
    }

    fn exclude(&self, problems: &mut Vec<Problem>) -> GlobSet {
        let mut globs = GlobSet::builder();
        for Placed { value, place } in self.concatenated("exclude", |settings| &settings.exclude) {
            match parse_glob(value) {
                Ok(glob) => {
                    globs.add(glob);
                }
                Err(error) => problems.push(place.error(format!("invalid glob: {}", error.kind()))),
            }
        }
        globs.build().unwrap_or_default()
    }

    fn allow(&self, problems: &mut Vec<Problem>) -> Vec<Placed<Approval>> {
        let mut approvals = Vec::new();
        for Placed { value, place } in self.concatenated("allow", |settings| &settings.allow) {
            match value.parse::<Approval>() {
                Ok(approval) => approvals.push(Placed {
                    value: approval,
                    place,
                }),
                Err(message) => problems.push(place.error(message)),
            }
        }
        approvals
    }

    fn kinds(
        &self,
        own: &file::Environment,
        release: &Release,
        problems: &mut Vec<Problem>,
    ) -> BTreeMap<GroupKind, KindConfig> {
        let mut written = kind::merge(self.top.settings.kinds.as_ref(), self.own.kinds.as_ref());
        if own.flux.is_some() {
            kind::add_flux_kinds(&mut written);
        }
        kind::resolve_all(&written, &self.place().below("kinds"), release, problems)
    }

    fn patches(&self) -> Vec<Placed<file::Patch>> {
        let patches = self.concatenated("patches", |settings| &settings.patches);
        patches
            .into_iter()
            .map(|patch| Placed {
                value: patch.value.clone(),
                place: patch.place,
            })
            .collect()
    }

    fn kustomize(&self, problems: &mut Vec<Problem>) -> Option<Placed<String>> {
        let shared = self.top.settings.kustomize.as_deref();
        let path = self.own.kustomize.as_deref().or(shared);
        self.placed_path("kustomize", path, problems)
    }

    fn stateful(&self) -> Vec<Placed<StatefulKind>> {
        let names = self.concatenated("stateful", |settings| &settings.stateful);
        names
            .into_iter()
            .map(|name| Placed {
                value: StatefulKind::new(name.value),
                place: name.place,
            })
            .collect()
    }

    fn checks(&self, problems: &mut Vec<Problem>) -> Levels {
        let written = self.merged(|settings| &settings.checks);
        let place = self.place().below("checks");
        let mut levels = Levels::default();
        for (code, level) in written.entries() {
            let level_name = match level {
                // YAML reads a bare `off` as false.
                Value::Bool(false) => "off",
                _ => level.text(),
            };
            if let Err(problem) = levels.set(code, level_name) {
                problems.push(place.below_key(code).blame(problem));
            }
        }
        levels
    }
}

fn placed_items<'a, T>(list: &'a Option<Vec<T>>, place: &Place) -> Vec<Placed<&'a T>> {
    let items = list.as_deref().unwrap_or_default().iter();
    items
        .enumerate()
        .map(|(index, item)| Placed {
            value: item,
            place: place.item(index),
        })
        .collect()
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

fn parse_glob(text: &str) -> Result<Glob, globset::Error> {
    let mut glob = normalize(text);
    // As in .gitignore, a glob without a slash matches at any depth.
    if !glob.contains('/') {
        glob.insert_str(0, "**/");
    }
    GlobBuilder::new(&glob).literal_separator(true).build()
}

/// It is merged as written, since an environment's `null` takes the top level's setting away.
fn merged_applier(file: &Value, environment: &str) -> file::Applier {
    let mut merged = file["applier"].clone();
    if let Some(own) = file["environments"][environment].get("applier") {
        merged.merge(own);
    }
    merged.parse().unwrap_or_default()
}
