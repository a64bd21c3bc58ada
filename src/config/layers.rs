//! How each key of an environment merges over what it inherits.

use std::collections::BTreeMap;

use globset::{Glob, GlobBuilder, GlobSet};

use super::parents::check_namespace;
use super::{
    CrdPath, DEFAULT_CRDS, KindConfig, Kubernetes, Parents, Place, Placed, file, inheritance, kind,
    relative_path,
};
use crate::object::GroupKind;
use crate::problem::{Levels, Problem};
use crate::risk::{Approval, StatefulKind};
use crate::schema::Release;
use crate::tree::normalize;
use crate::value::{Value, value};

/// What all environments share.
pub(super) struct TopLevel<'a> {
    pub settings: &'a file::Settings,
    pub place: &'a Place,
    /// The folder above the environments' folders.
    pub output: &'a str,
    pub environments: &'a BTreeMap<String, file::Environment>,
}

/// The places in which an environment's settings are written.
pub(super) struct Layers<'a> {
    output: &'a str,
    top: Layer<'a>,
    /// Those that it extends, the farthest first, and then its own.
    environments: Vec<Layer<'a>>,
}

struct Layer<'a> {
    settings: &'a file::Settings,
    /// The same as data, which tells a `null` from a key that is left out.
    written: &'a Value,
    place: Place,
}

impl<'a> Layers<'a> {
    pub fn of(name: &str, top: &TopLevel<'a>) -> Layers<'a> {
        let file = &top.place.document().value;
        let mut environments = Vec::new();
        for name in inheritance::chain(&file["environments"], name) {
            environments.push(Layer {
                settings: &top.environments[name].settings,
                written: &file["environments"][name],
                place: top.place.below("environments").below_key(name),
            });
        }
        Layers {
            output: top.output,
            top: Layer {
                settings: top.settings,
                written: file,
                place: top.place.clone(),
            },
            environments,
        }
    }

    /// In the order in which they merge.
    fn all(&self) -> impl Iterator<Item = &Layer<'a>> {
        std::iter::once(&self.top).chain(&self.environments)
    }

    fn own(&self) -> &Layer<'a> {
        self.environments.last().expect("a chain has its own end")
    }

    pub fn own_place(&self) -> &Place {
        &self.own().place
    }

    pub fn place(&self) -> Place {
        let mut place = self.top.place.clone();
        for layer in &self.environments {
            place = layer.place.or(&place);
        }
        place
    }

    /// The layer whose `key` counts, for a key with one value. A `null` goes back to the top level's.
    fn deciding(&self, key: &str) -> &Layer<'a> {
        let mut nearest_first = self.environments.iter().rev();
        match nearest_first.find(|layer| layer.written.get(key).is_some()) {
            Some(layer) if layer.written[key].is_set() => layer,
            _ => &self.top,
        }
    }

    fn text(&self, key: &str) -> Option<Placed<String>> {
        let layer = self.deciding(key);
        Some(Placed {
            value: layer.written[key].as_str()?.into(),
            place: layer.place.below(key),
        })
    }

    fn path(&self, key: &str, problems: &mut Vec<Problem>) -> Option<Placed<String>> {
        let mut path = self.text(key)?;
        path.value = relative_path(&path.value, &path.place, problems);
        Some(path)
    }

    /// Every layer's items of the list `key`.
    fn concatenated<T>(
        &self,
        key: &str,
        list: fn(&file::Settings) -> &Option<Vec<T>>,
    ) -> Vec<Placed<&'a T>> {
        let mut items = Vec::new();
        for layer in self.all() {
            items.extend(placed_items(list(layer.settings), &layer.place.below(key)));
        }
        items
    }

    /// The top level's mapping, with each environment's merged over it.
    pub fn merged(
        &self,
        mapping: fn(&file::Settings) -> &Option<BTreeMap<String, Value>>,
    ) -> Value {
        let mut merged = match mapping(self.top.settings) {
            Some(shared) => Value::of(shared),
            None => value!({}),
        };
        for layer in &self.environments {
            if let Some(own) = mapping(layer.settings) {
                merged.merge(&Value::of(own));
            }
        }
        merged
    }

    pub fn flux(&self, problems: &mut Vec<Problem>) -> Option<Placed<String>> {
        self.path("flux", problems)
    }

    pub fn kubernetes(&self, problems: &mut Vec<Problem>) -> Kubernetes {
        let layer = self.deciding("kubernetes");
        Kubernetes::read(layer.settings, &layer.place, problems).unwrap_or_default()
    }

    pub fn namespace(&self, problems: &mut Vec<Problem>) -> Option<Placed<String>> {
        let namespace = self.text("namespace")?;
        problems.extend(check_namespace(&namespace, false).err());
        Some(namespace)
    }

    /// It is merged as written, since an environment's `null` takes an inherited setting away.
    pub fn applier(&self) -> file::Applier {
        let mut merged = Value::Null;
        for layer in self.all() {
            if let Some(own) = layer.written.get("applier") {
                merged.merge(own);
            }
        }
        merged.parse().unwrap_or_default()
    }

    pub fn placed_path(
        &self,
        field: &str,
        path: Option<&str>,
        problems: &mut Vec<Problem>,
    ) -> Option<Placed<String>> {
        let place = self.place().below(field);
        let path = relative_path(path?, &place, problems);
        Some(Placed { value: path, place })
    }

    pub fn parents(&self, problems: &mut Vec<Problem>) -> Vec<Placed<Parents>> {
        let mut all = Vec::new();
        if self.top.settings.parents.is_none() {
            all.push(Placed {
                value: Parents::default_folder(),
                place: self.top.place.below("parents"),
            });
        }
        for Placed { value, place } in self.concatenated("parents", |settings| &settings.parents) {
            let parents = Parents::resolve(value, self.output, &place, problems);
            all.push(Placed {
                value: parents,
                place,
            });
        }
        all
    }

    pub fn crds(&self, problems: &mut Vec<Problem>) -> Vec<CrdPath> {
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

    pub fn exclude(&self, problems: &mut Vec<Problem>) -> GlobSet {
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

    /// Those of the environments that it extends do not count.
    pub fn allow(&self, problems: &mut Vec<Problem>) -> Vec<Placed<Approval>> {
        let mut approvals = Vec::new();
        let mut written = Vec::new();
        for layer in [&self.top, self.own()] {
            written.extend(placed_items(
                &layer.settings.allow,
                &layer.place.below("allow"),
            ));
        }
        for Placed { value, place } in written {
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

    pub fn kinds(
        &self,
        is_flux: bool,
        release: &Release,
        problems: &mut Vec<Problem>,
    ) -> BTreeMap<GroupKind, KindConfig> {
        let mut written = self.top.settings.kinds.clone().unwrap_or(value!({}));
        for layer in &self.environments {
            if let Some(own) = &layer.settings.kinds {
                kind::merge(&mut written, own);
            }
        }
        if is_flux {
            kind::add_flux_kinds(&mut written);
        }
        kind::resolve_all(&written, &self.place().below("kinds"), release, problems)
    }

    pub fn patches(&self) -> Vec<Placed<file::Patch>> {
        let patches = self.concatenated("patches", |settings| &settings.patches);
        patches
            .into_iter()
            .map(|patch| Placed {
                value: patch.value.clone(),
                place: patch.place,
            })
            .collect()
    }

    pub fn kustomize(&self, problems: &mut Vec<Problem>) -> Option<Placed<String>> {
        self.path("kustomize", problems)
    }

    pub fn stateful(&self) -> Vec<Placed<StatefulKind>> {
        let names = self.concatenated("stateful", |settings| &settings.stateful);
        names
            .into_iter()
            .map(|name| Placed {
                value: StatefulKind::new(name.value),
                place: name.place,
            })
            .collect()
    }

    pub fn checks(&self, problems: &mut Vec<Problem>) -> Levels {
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

fn parse_glob(text: &str) -> Result<Glob, globset::Error> {
    let mut glob = normalize(text);
    // As in .gitignore, a glob without a slash matches at any depth.
    if !glob.contains('/') {
        glob.insert_str(0, "**/");
    }
    GlobBuilder::new(&glob).literal_separator(true).build()
}
