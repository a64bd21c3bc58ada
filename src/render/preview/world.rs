//! The cluster as far as it is known after some rounds, and what logic has asked of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::outcome::Outcome;
use super::root::Beginning;
use super::start::Start;
use crate::applier::nested::bootstrap_source;
use crate::digest::{digest, sha256};
use crate::input::{Input, Inputs};
use crate::logic::Surroundings;
use crate::object::{GroupKind, Id, Object};
use crate::placeholder;
use crate::render::Definitions;
use crate::rendered::{Manager, Read};
use crate::schema::{Catalog, Crd};

pub struct World {
    /// Each comes after the one that gives it.
    pub parents: Vec<Reached>,
    /// Of two for one kind, the later counts.
    pub crds: Vec<Arc<Crd>>,
    pub catalog: Catalog,
    root_source: Id,
    /// Of two with one identity, the first that was reached.
    objects: BTreeMap<Id, Arc<Input>>,
    /// What Flux's Kustomizations apply.
    applied: Vec<Arc<Input>>,
    api_versions: OnceLock<BTreeSet<String>>,
    /// Those of CRDs that have come and gone. A chart may give a CRD only while the cluster lacks it.
    earlier_api_versions: BTreeSet<String>,
}

/// A previewed parent that is in the cluster.
pub struct Reached {
    pub input: Arc<Input>,
    pub made_by: Option<Id>,
    /// A digest of each later copy that differs.
    pub other_copies: Vec<String>,
}

/// Answers one parent's logic, and remembers what it said.
pub struct Asked<'a> {
    world: &'a World,
    answers: Mutex<Answers>,
}

#[derive(Default)]
pub struct Answers {
    objects: BTreeMap<Id, Option<Arc<Input>>>,
    lists: BTreeMap<GroupKind, Vec<Arc<Input>>>,
    root_source: Option<Id>,
    served: BTreeMap<String, bool>,
    all_served: Option<BTreeSet<String>>,
    /// Digests of the files that were read.
    contents: BTreeSet<String>,
    paths: Vec<String>,
}

impl World {
    /// What the start leads to. An outcome counts until it is replaced, even if its parent has changed since.
    pub fn new(
        definitions: &Definitions,
        start: &Start,
        outcomes: &BTreeMap<Id, Outcome>,
        earlier_api_versions: BTreeSet<String>,
    ) -> World {
        let root = start.root.as_ref();
        let mut world = World {
            parents: Vec::new(),
            crds: Vec::new(),
            catalog: definitions.catalog.clone(),
            root_source: root.map_or_else(bootstrap_source, Beginning::source_id),
            objects: BTreeMap::new(),
            applied: Vec::new(),
            api_versions: OnceLock::new(),
            earlier_api_versions,
        };
        let first = root.map(|root| &root.kustomization);
        for input in first.into_iter().chain(&start.written) {
            world.add(definitions, input, None);
        }
        let mut crds = start.crds.clone();
        let mut next = 0;
        while let Some(parent) = world.parents.get(next) {
            next += 1;
            let id = parent.input.object.id.clone();
            let Some(outcome) = outcomes.get(&id) else {
                continue;
            };
            for child in &outcome.children {
                world.add(definitions, child, Some(&id));
            }
            if outcome.manager == Manager::KustomizeController {
                world.applied.extend(outcome.children.iter().cloned());
            }
            // Helm leaves a CRD alone that someone else has made, so those in a chart's `crds/` come first.
            world.crds.extend(outcome.crds_of_chart.iter().cloned());
            crds.extend(outcome.other_crds.iter().cloned());
        }
        if let Some(source) = root.and_then(|root| root.source.clone()) {
            let id = source.object.id.clone();
            world.objects.entry(id).or_insert(source);
        }
        world.crds.extend(crds);
        for crd in &world.crds {
            world.catalog.add(crd.clone());
        }
        world
    }

    fn add(&mut self, definitions: &Definitions, input: &Arc<Input>, made_by: Option<&Id>) {
        let id = &input.object.id;
        if let Some(first) = self.objects.get(id) {
            if !is_same(first, input)
                && let Some(parent) = self
                    .parents
                    .iter_mut()
                    .find(|one| one.input.object.id == *id)
            {
                parent.other_copies.push(digest(&input.object.value));
            }
            return;
        }
        self.objects.insert(id.clone(), input.clone());
        if definitions.environment.previews(id) && definitions.kind(id).is_some() {
            self.parents.push(Reached {
                input: input.clone(),
                made_by: made_by.cloned(),
                other_copies: Vec::new(),
            });
        }
    }

    pub fn as_inputs(&self) -> Inputs {
        Inputs::of_shared(self.objects.values().cloned().collect())
    }

    /// In a `flux` environment, these are the inputs that a kind's logic can read.
    pub fn applied(&self) -> Inputs {
        let mut seen = HashSet::new();
        let mut applied = self.applied.clone();
        applied.retain(|input| seen.insert(input.object.id.clone()));
        Inputs::of_shared(applied)
    }

    pub fn get(&self, id: &Id) -> Option<Arc<Input>> {
        self.objects.get(id).cloned()
    }

    pub fn holds(&self, id: &Id) -> bool {
        self.objects.contains_key(id)
    }

    pub fn size(&self) -> usize {
        self.objects.len()
    }

    pub fn api_versions(&self) -> &BTreeSet<String> {
        self.api_versions.get_or_init(|| {
            let mut served = self.catalog.api_versions();
            served.extend(self.earlier_api_versions.iter().cloned());
            served
        })
    }

    fn list(&self, of: &GroupKind) -> Vec<Arc<Input>> {
        let first = Id {
            of: of.clone(),
            namespace: "".into(),
            name: "".into(),
        };
        let from_there = self.objects.range(first..);
        from_there
            .take_while(|(id, _)| id.of == *of)
            .map(|(_, input)| input.clone())
            .collect()
    }
}

impl<'a> Asked<'a> {
    pub fn new(world: &'a World) -> Asked<'a> {
        Asked {
            world,
            answers: Mutex::default(),
        }
    }

    pub fn into_answers(self) -> Answers {
        self.answers
            .into_inner()
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn remember(&self, add: impl FnOnce(&mut Answers)) {
        add(&mut self.answers.lock().unwrap_or_else(PoisonError::into_inner));
    }
}

impl Surroundings for Asked<'_> {
    fn find(&self, id: &Id) -> Option<Arc<Input>> {
        let found = self.world.get(id);
        self.remember(|answers| {
            answers.objects.insert(id.clone(), found.clone());
        });
        found
    }

    fn list(&self, of: &GroupKind) -> Vec<Arc<Input>> {
        let found = self.world.list(of);
        self.remember(|answers| {
            answers.lists.insert(of.clone(), found.clone());
        });
        found
    }

    fn root_source(&self) -> Id {
        let source = &self.world.root_source;
        self.remember(|answers| answers.root_source = Some(source.clone()));
        source.clone()
    }

    fn serves(&self, api_version: &str) -> bool {
        let is_served = self.world.api_versions().contains(api_version);
        self.remember(|answers| {
            answers.served.insert(api_version.into(), is_served);
        });
        is_served
    }

    fn api_versions(&self) -> BTreeSet<String> {
        let served = self.world.api_versions();
        self.remember(|answers| answers.all_served = Some(served.clone()));
        served.clone()
    }

    fn note_content(&self, digest: &str) {
        self.remember(|answers| {
            answers.contents.insert(digest.into());
        });
    }

    fn note_paths(&self, paths: Vec<String>) {
        self.remember(|answers| answers.paths.extend(paths));
    }
}

impl Answers {
    /// Whether this world would say the same.
    pub fn hold_in(&self, world: &World) -> bool {
        for (id, given) in &self.objects {
            let now = world.get(id);
            if !are_same(given.as_slice(), now.as_slice()) {
                return false;
            }
        }
        for (of, given) in &self.lists {
            if !are_same(given, &world.list(of)) {
                return false;
            }
        }
        if let Some(given) = &self.root_source
            && *given != world.root_source
        {
            return false;
        }
        for (api_version, was_served) in &self.served {
            if world.api_versions().contains(api_version) != *was_served {
                return false;
            }
        }
        let all_served = self.all_served.as_ref();
        all_served.is_none_or(|given| given == world.api_versions())
    }

    /// The Secrets that were found by name, and the ConfigMaps whose content is as little known.
    pub fn secrets(&self) -> Vec<Arc<Input>> {
        let found = self.objects.values().flatten();
        found
            .filter(|input| is_opaque(&input.object))
            .cloned()
            .collect()
    }

    pub fn read(&self) -> Read {
        Read {
            objects: self.objects.values().flatten().cloned().collect(),
            paths: self.paths.clone(),
        }
    }

    /// Of the parent, and of the objects and files that its logic asked for by name.
    pub fn fingerprint(&self, parent: &Input) -> String {
        let mut listing = digest(&parent.object.value);
        for input in self.objects.values().flatten() {
            listing += &digest(&input.object.value);
        }
        listing.extend(self.contents.iter().map(String::as_str));
        sha256(listing)
    }
}

fn is_opaque(object: &Object) -> bool {
    let is_unknown = || object.is_encrypted() || placeholder::is_in(&object.value["data"]);
    object.id.of.is_secret() || (object.id.of.is("ConfigMap") && is_unknown())
}

pub fn is_same(one: &Arc<Input>, other: &Arc<Input>) -> bool {
    Arc::ptr_eq(one, other) || one.object.value == other.object.value
}

fn are_same(these: &[Arc<Input>], those: &[Arc<Input>]) -> bool {
    let mut pairs = these.iter().zip(those);
    these.len() == those.len() && pairs.all(|(one, other)| is_same(one, other))
}
