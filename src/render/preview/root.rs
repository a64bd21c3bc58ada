//! Finds the Kustomization that Flux begins with, and with it the source that stands for this repository.

use std::cmp::Reverse;
use std::sync::Arc;

use super::world::World;
use crate::applier::nested::{FLUX_SYSTEM, is_bootstrap_source, is_repository, source_of};
use crate::config::Placed;
use crate::input::Input;
use crate::object::{FLUX_INSTANCE, FLUX_KUSTOMIZATION, GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::remote::is_same_repository;
use crate::render::Checkout;
use crate::rendered::Root;
use crate::tree::{join, normalize};
use crate::value::{Value, value};

pub struct Beginning {
    /// It is made up, until the folder turns out to hold one for itself.
    pub kustomization: Arc<Input>,
    /// Its source as last applied. The cluster still has that if the Kustomization then fails on it.
    pub source: Option<Arc<Input>>,
    /// The environment's folder, as a GitRepository and as an OCIRepository of this repository have it.
    paths: [String; 2],
    /// Says so if the folder's own `flux-system` applies another folder.
    warning: Option<Problem>,
    /// Says so if the cluster's artifact is made from a folder below beget.yaml's.
    misplaced_config: Option<Problem>,
}

/// Why a Kustomization that names the environment's folder is taken for the first. A later reason is a better one.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    /// Nothing speaks against it, and so many Kustomizations beside it use its source.
    Users(usize),
    SourceIsThisRepository,
    SameName,
}

/// What the environment's folder holds.
struct Folder<'a> {
    objects: &'a [Arc<Input>],
    checkout: &'a Checkout,
}

impl Beginning {
    pub fn made_up(setting: &Placed<String>, checkout: &Checkout) -> Beginning {
        let from_top = normalize(&join(&checkout.path_in_git, &setting.value));
        Beginning {
            kustomization: made_up_kustomization(setting, &from_top),
            source: None,
            paths: [from_top, setting.value.clone()],
            warning: None,
            misplaced_config: None,
        }
    }

    pub fn id(&self) -> &Id {
        &self.kustomization.object.id
    }

    pub fn source_id(&self) -> Id {
        source_of(&self.kustomization.object)
    }

    /// Takes the Kustomization among its `children` that applies the same folder, as `flux bootstrap` writes one. Its
    /// patches and its decryption hold for that folder.
    pub fn adopt(&mut self, children: &[Arc<Input>], checkout: &Checkout) -> Result<(), Problem> {
        let folder = Folder {
            objects: children,
            checkout,
        };
        if let Some(real) = self.likeliest_in(&folder) {
            self.kustomization = real.clone();
            return Ok(());
        }
        let [_, from_config] = &self.paths;
        if let Some(top) = folder.pushed_top(from_config) {
            self.misplaced_config = Some(misplaced_config(top).at(self.kustomization.location()));
        }
        let mut value = self.kustomization.object.value.clone();
        if let Some(namesake) = folder.get(self.id()) {
            self.warning
                .get_or_insert_with(|| applies_another_folder(namesake));
            // That one applies another folder, so the made-up one needs another name.
            value.entry("metadata").set("name", "bootstrap");
        }
        if let Some(source) = folder.source_of_installer() {
            let reference = value.entry("spec").entry("sourceRef");
            reference.set("name", source.name);
            reference.set("namespace", source.namespace);
        }
        self.kustomization = Arc::new(Input {
            object: Object::new(value)?,
            ..Input::clone(&self.kustomization)
        });
        Ok(())
    }

    pub fn look_for_source(&mut self, applied: &[Arc<Input>]) {
        let id = self.source_id();
        self.source.take_if(|source| source.object.id != id);
        if let Some(source) = applied.iter().find(|input| input.object.id == id) {
            self.source = Some(source.clone());
        }
    }

    pub fn as_root(&self, world: &World) -> Root {
        Root {
            id: self.id().clone(),
            folder: self.paths[0].clone(),
            source: self.source_id(),
            declared_source: world.get(&self.source_id()),
        }
    }

    /// What has been assumed.
    pub fn remarks(&self, world: &World, checkout: &Checkout) -> Vec<Problem> {
        let mut remarks = Vec::from_iter(self.warning.clone());
        remarks.extend(self.misplaced_config.clone());
        remarks.extend(self.note_on_source(world, checkout));
        remarks
    }

    fn note_on_source(&self, world: &World, checkout: &Checkout) -> Option<Problem> {
        let id = self.source_id();
        if id.of.kind != "GitRepository" || is_bootstrap_source(&id) {
            return None;
        }
        let is_taken = format!(
            "GitRepository {} is taken for this repository",
            id.qualified_name()
        );
        let Some(source) = world.get(&id) else {
            let message = format!("{is_taken}, as this environment uses it and no file defines it");
            return Some(
                Problem::note(Code::NotChecked, message).at(self.kustomization.location()),
            );
        };
        if checkout.has_remote(url_of(&source)) {
            return None;
        }
        let message = format!("{is_taken}, though no remote of the checkout has its URL");
        let note = Problem::note(Code::NotChecked, message)
            .field("spec.url")
            .with_note("the Kustomization for this environment's folder names it")
            .hint("in a fork or a mirror, that is right, and `git remote add upstream URL` ends this note");
        Some(source.source.place(note))
    }

    /// Of equals, the first.
    fn likeliest_in<'a>(&self, folder: &Folder<'a>) -> Option<&'a Arc<Input>> {
        let mut candidates = Vec::new();
        for kustomization in folder.kustomizations() {
            if !self.paths.contains(&path_of(kustomization)) {
                continue;
            }
            if kustomization.object.id == *self.id() {
                candidates.push((Reason::SameName, kustomization));
            } else if let Some(reason) = folder.reason_for(kustomization) {
                candidates.push((reason, kustomization));
            }
        }
        candidates.sort_by(|(one, _), (other, _)| other.cmp(one));
        Some(candidates.first()?.1)
    }
}

impl<'a> Folder<'a> {
    /// A tenant's Kustomization may well name the same path in a repository of its own, above all `./`.
    fn reason_for(&self, kustomization: &Input) -> Option<Reason> {
        if kustomization.object.value.at("spec.kubeConfig").is_set() {
            return None;
        }
        let source = source_of(&kustomization.object);
        if self.is_this_repository(&source) {
            return Some(Reason::SourceIsThisRepository);
        }
        let users = self.users_of(&source).count();
        let is_at_top = path_of(kustomization).is_empty();
        if self.shows_source_of_cluster() || (is_at_top && users == 1) {
            return None;
        }
        Some(Reason::Users(users))
    }

    /// The GitRepository that no file here defines and that most Kustomizations use for a folder of the checkout. An
    /// installer may make it under any name.
    fn source_of_installer(&self) -> Option<Id> {
        if self.shows_source_of_cluster() {
            return None;
        }
        let mut sources = Vec::new();
        for kustomization in self.kustomizations() {
            let source = source_of(&kustomization.object);
            let is_undefined = source.of.kind == "GitRepository" && self.get(&source).is_none();
            if is_undefined && self.checkout.has_folder(&path_of(kustomization)) {
                sources.push(source);
            }
        }
        let most_used = |source: &Id| Reverse(self.users_of(source).count());
        sources.into_iter().min_by_key(most_used)
    }

    /// The folder above `own_path` at which an OCIRepository's paths start, if that is not beget.yaml's. One of its
    /// Kustomizations then applies the environment's folder from there, and another a second folder.
    fn pushed_top<'p>(&self, own_path: &'p str) -> Option<&'p str> {
        for kustomization in self.kustomizations() {
            let source = source_of(&kustomization.object);
            let path = path_of(kustomization);
            let Some(top) = own_path.strip_suffix(&format!("/{path}")) else {
                continue;
            };
            let is_only_below_top = |other: String| {
                let from_config = join(&self.checkout.path_in_git, &other);
                let from_top = join(&join(&self.checkout.path_in_git, top), &other);
                other != path
                    && self.checkout.has_folder(&from_top)
                    && !self.checkout.has_folder(&from_config)
            };
            let mut paths = self.users_of(&source).map(|one| path_of(one));
            if source.of.kind == "OCIRepository" && paths.any(is_only_below_top) {
                return Some(top);
            }
        }
        None
    }

    fn is_this_repository(&self, source: &Id) -> bool {
        if is_bootstrap_source(source) {
            return true;
        }
        let Some(declared) = self.get(source) else {
            let mut syncs = self.syncs();
            return is_repository(source) && syncs.any(|sync| sync["name"] == source.name.as_str());
        };
        let url = url_of(declared);
        let mut urls_of_cluster: Vec<&str> = self.syncs().map(|sync| sync["url"].text()).collect();
        for input in self.objects {
            if is_bootstrap_source(&input.object.id) {
                urls_of_cluster.push(url_of(input));
            }
        }
        let is_same = |other: &&str| is_same_repository(url, other);
        self.checkout.has_remote(url) || urls_of_cluster.iter().any(is_same)
    }

    /// Whether it says that the cluster is synchronised by `flux bootstrap`'s source, or by the operator's.
    fn shows_source_of_cluster(&self) -> bool {
        let mut declared = self.objects.iter().map(|input| &input.object.id);
        let mut used = self.kustomizations().map(|one| source_of(&one.object));
        self.syncs().next().is_some()
            || declared.any(is_bootstrap_source)
            || used.any(|source| is_bootstrap_source(&source))
    }

    fn get(&self, id: &Id) -> Option<&'a Arc<Input>> {
        self.objects.iter().find(|input| input.object.id == *id)
    }

    fn kustomizations(&self) -> impl Iterator<Item = &'a Arc<Input>> + use<'a> {
        let objects = self.objects.iter();
        objects.filter(|input| input.object.id.of.is(FLUX_KUSTOMIZATION))
    }

    fn users_of(&self, source: &Id) -> impl Iterator<Item = &'a Arc<Input>> {
        self.kustomizations()
            .filter(move |one| source_of(&one.object) == *source)
    }

    /// The `sync` of each FluxInstance that has one.
    fn syncs(&self) -> impl Iterator<Item = &'a Value> {
        self.objects
            .iter()
            .filter(|input| input.object.id.of.is(FLUX_INSTANCE))
            .map(|instance| instance.object.value.at("spec.sync"))
            .filter(|sync| sync.is_set())
    }
}

/// Whether the real one decrypts is not known, so this one does.
fn made_up_kustomization(setting: &Placed<String>, from_top: &str) -> Arc<Input> {
    let metadata = value!({"name": FLUX_SYSTEM, "namespace": FLUX_SYSTEM});
    let source = value!({"kind": "GitRepository", "name": FLUX_SYSTEM});
    let path = format!("./{from_top}");
    let decryption = value!({"provider": "sops"});
    let spec = value!({"path": path, "prune": true, "sourceRef": source, "decryption": decryption});
    let object = Object {
        id: Id {
            of: GroupKind::parse(FLUX_KUSTOMIZATION),
            namespace: FLUX_SYSTEM.into(),
            name: FLUX_SYSTEM.into(),
        },
        value: value!({
            "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
            "kind": "Kustomization",
            "metadata": metadata,
            "spec": spec
        }),
    };
    Arc::new(Input::made(object, setting.place.source(), &[]))
}

fn applies_another_folder(kustomization: &Input) -> Problem {
    let message = format!(
        "{} applies `./{}`, and not this environment's folder",
        kustomization.object.id.as_parent(),
        path_of(kustomization)
    );
    Problem::new(Code::NotFollowed, message)
        .at(kustomization.location())
        .with_note("beget takes the folder to be applied too, by a Kustomization that it calls `bootstrap`")
        .hint("unless something else applies the folder, set `flux` in beget.yaml to that path")
}

/// beget would read the last push in place of the checkout, so no baseline excuses it.
fn misplaced_config(top: &str) -> Problem {
    let message = format!(
        "the cluster's artifact is made from `{top}`, so beget would see no edit from here"
    );
    Problem::new(Code::Config, message)
        .hint(format!(
            "move beget.yaml to `{top}`, and let `flux` start there"
        ))
        .circumstantial()
}

fn path_of(kustomization: &Input) -> String {
    normalize(kustomization.object.value.at("spec.path").text())
}

fn url_of(source: &Input) -> &str {
    source.object.value.at("spec.url").text()
}
