//! Who is behind each entry of an object's `managedFields`.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::copies;
use super::held::{Held, ListType, ManagerIndex, Place};
use crate::applier::{Actor, Handler};
use crate::diff::FieldChange;
use crate::drift::names::{ARGO_CD, FLUX, FORGOTTEN, HELM, KUBECTL_APPLY, METACONTROLLER};
use crate::object::Object;
use crate::pattern::wildcard;
use crate::schema::Shape;
use crate::value::{Step, Value};
use crate::yaml;

/// The programs with which people apply whole manifests.
const APPLYING_TOOLS: [&str; 7] = [
    "HashiCorp",
    "Terraform",
    "helm",
    "kubectl",
    KUBECTL_APPLY,
    "kubectl-create",
    "oc",
];
/// Those with which they edit. A client that names no manager gets the start of its user agent.
const EDITING_TOOLS: [&str; 11] = [
    "Mozilla",
    "OpenAPI-Generator",
    "argo",
    "argocd",
    "argocd-server",
    "curl",
    "dashboard",
    "flux",
    "k9s",
    "kubectl*",
    "node-fetch",
];
/// Controllers that write to objects whose status is not theirs, or that have none.
const CONTROLLERS: [&str; 23] = [
    "*.crossplane.io/*",
    "*cainjector",
    "*cloud-controller-manager",
    "Reloader",
    "admissionsenforcer",
    "cert-manager-*",
    "cluster-policy-controller",
    "clusterrole-aggregation-controller",
    "crossplane*",
    "csi-*",
    "k3s",
    "keda",
    "kube-apiserver",
    "kube-controller-manager",
    "kube-scheduler",
    "kubelet",
    "kueue*",
    "openshift-controller-manager",
    "openshift.io/*",
    "pilot-discovery",
    "pod-security-admission-label-synchronization-controller",
    "service-ca-operator",
    "workflow-controller",
];

pub struct Managers {
    all: Vec<Manager>,
    held: Held,
}

pub struct Manager {
    pub name: String,
    pub role: Role,
    /// Whether it is taken for the applier only as the object has none by a known name.
    pub is_guessed: bool,
    /// An apply holds just what it sent. An update also holds the defaults that its request got.
    pub is_apply: bool,
    pub is_of_subresource: bool,
    /// Whether it holds anything outside `metadata` and `status`.
    pub holds_content: bool,
    /// Whether it wrote another version of the API, and holds a field that this version has under another name.
    pub holds_renamed: bool,
    /// What it last sent, if it keeps a copy in an annotation.
    pub manifest: Option<Value>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It brings Git's object to the cluster.
    Applier,
    Controller,
    Person,
    Unknown,
}

/// Who holds the cluster's side of a change.
pub struct Holding<'a> {
    pub managers: Vec<&'a Manager>,
    pub is_inside_atomic: bool,
}

impl Managers {
    pub fn of(live: &Object, written: &Value, handler: Handler) -> Managers {
        let entries = live.managed_fields();
        let copies = copies::read(live);
        let mut all = Vec::new();
        let mut held = Held::default();
        for (index, entry) in entries.iter().enumerate() {
            let set = set_of(entry, live);
            if !set.entries().is_empty() {
                held.add(&set, index);
            }
            let copy = copies
                .iter()
                .find(|copy| holds_annotation(entry, copy.annotation));
            let is_other_version = entry["apiVersion"] != live.api_version();
            all.push(Manager {
                name: entry["manager"].text().to_owned(),
                role: role_of(entry, entries, handler),
                is_guessed: false,
                is_apply: entry["operation"] == "Apply",
                is_of_subresource: is_of_subresource(entry),
                holds_content: content(&set).next().is_some(),
                holds_renamed: is_other_version && names_missing_field(&set, &live.value),
                manifest: copy.map(|copy| copy.manifest.clone()),
            });
        }
        let mut managers = Managers { all, held };
        if !managers.all.iter().any(Manager::is_applier) {
            managers.guess_applier(entries, written);
        }
        managers
    }

    /// A flag can rename an applier, and some teams apply with kubectl. It is whoever holds the most of Git's fields.
    fn guess_applier(&mut self, entries: &[Value], written: &Value) {
        let mut best = None;
        let mut most = 0;
        for (index, manager) in self.all.iter().enumerate() {
            let only_edits = manager.role == Role::Person && !manager.is_one_of(&APPLYING_TOOLS);
            if only_edits || manager.role == Role::Controller || manager.is_of_subresource {
                continue;
            }
            let count = count_held(&entries[index]["fieldsV1"], written);
            if count > most {
                best = Some(index);
                most = count;
            }
        }
        if let Some(index) = best {
            self.all[index].role = Role::Applier;
            self.all[index].is_guessed = true;
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Manager> {
        self.all.iter()
    }

    /// Whether the object says who wrote it. If not, a default cannot be told from a person's field by its holder.
    pub fn are_recorded(&self) -> bool {
        !self.all.is_empty()
    }

    pub fn root<'a>(&'a self, shape: Option<Shape<'a>>) -> Place<'a> {
        Place::root(&self.held, shape)
    }

    pub fn at(&self, place: Place) -> Vec<&Manager> {
        self.numbered(place.holders())
    }

    fn numbered(&self, indexes: impl IntoIterator<Item = ManagerIndex>) -> Vec<&Manager> {
        indexes.into_iter().map(|index| &self.all[index]).collect()
    }

    /// `live` is the object that the change was found in.
    pub fn holding(&self, live: &Value, shape: Option<Shape>, change: &FieldChange) -> Holding<'_> {
        let mut place = self.root(shape);
        let mut value = live;
        for step in &change.path.0 {
            let next = match step {
                Step::Key(key) => value.get(key).map(|field| (place.field(key), field)),
                _ => find_item(value, step, change).map(|index| {
                    let item = &value.items()[index];
                    (place.item(index, item), item)
                }),
            };
            match next {
                Some(next) => (place, value) = next,
                // The path goes on inside a string that holds JSON.
                None if value.is_scalar() => break,
                None => return self.holding_around(place, step),
            }
        }
        let mut indexes = BTreeSet::new();
        // Managers hold such a list's items, and the server does not record who has moved one.
        let is_only_order = change.reordered && !matches!(place.list_type(), ListType::Atomic);
        if !is_only_order {
            place.collect_holders(value, &mut indexes);
        }
        let mut managers = self.numbered(indexes);
        if managers.is_empty() {
            managers.extend(self.iter().filter(|manager| manager.holds_renamed));
        }
        Holding {
            managers,
            is_inside_atomic: place.is_inside_atomic(),
        }
    }

    /// Nobody holds what the cluster lacks, unless it is missing from an atomic value.
    fn holding_around(&self, place: Place, step: &Step) -> Holding<'_> {
        let missing = match step {
            Step::Key(key) => place.field(key),
            _ => place.item(usize::MAX, &Value::Null),
        };
        let is_inside_atomic = missing.is_inside_atomic();
        let mut managers = self.at(missing);
        managers.retain(|_| is_inside_atomic);
        Holding {
            managers,
            is_inside_atomic,
        }
    }
}

impl Manager {
    pub fn is_applier(&self) -> bool {
        self.role == Role::Applier
    }

    pub fn is_person(&self) -> bool {
        self.role == Role::Person
    }

    pub fn is_controller(&self) -> bool {
        self.role == Role::Controller
    }

    fn is_one_of(&self, patterns: &[&str]) -> bool {
        is_one_of(&self.name, patterns)
    }
}

/// Sorted, and each once.
pub fn names(managers: &[&Manager]) -> Vec<String> {
    let names: BTreeSet<&String> = managers.iter().map(|manager| &manager.name).collect();
    names.into_iter().cloned().collect()
}

fn is_one_of(name: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| wildcard(pattern, name))
}

fn role_of(entry: &Value, entries: &[Value], handler: Handler) -> Role {
    let name = entry["manager"].text();
    if !is_of_subresource(entry) && is_applier(entry, handler) {
        return Role::Applier;
    }
    if is_one_of(name, &APPLYING_TOOLS) || is_one_of(name, &EDITING_TOOLS) {
        return Role::Person;
    }
    // Metacontroller writes the status of a child that is also a parent, and has made the rest of it as an applier.
    if name == METACONTROLLER || name == FORGOTTEN {
        return Role::Unknown;
    }
    let mut own_entries = entries.iter().filter(|other| other["manager"] == name);
    if own_entries.any(writes_status) || is_one_of(name, &CONTROLLERS) {
        Role::Controller
    } else {
        Role::Unknown
    }
}

fn is_applier(entry: &Value, handler: Handler) -> bool {
    let name = entry["manager"].text();
    // A Flux controller also puts its finalizer on its own kinds, by an update.
    let is_only_finalizer = entry["operation"] != "Apply"
        && content(&entry["fieldsV1"]).next().is_none()
        && entry.at("fieldsV1.f:metadata.f:labels").is_null();
    if handler.owns_children() && holds_annotation(entry, copies::OF_METACONTROLLER) {
        return true;
    }
    handler.actors().iter().any(|actor| match actor {
        Actor::Flux => name == FLUX && !is_only_finalizer,
        Actor::ArgoCd => name == ARGO_CD,
        Actor::Helm => name == HELM && !is_only_finalizer,
        Actor::Metacontroller => name == METACONTROLLER,
        Actor::OtherController => false,
    })
}

fn is_of_subresource(entry: &Value) -> bool {
    !entry["subresource"].text().is_empty()
}

/// A kind without the subresource has its status in the ordinary entry.
fn writes_status(entry: &Value) -> bool {
    let status = entry.at("fieldsV1.f:status");
    entry["subresource"] == "status" || !status.entries().is_empty()
}

fn holds_annotation(entry: &Value, key: &str) -> bool {
    let annotations = entry.at("fieldsV1.f:metadata.f:annotations");
    annotations.get(&format!("f:{key}")).is_some()
}

/// The server moves a Secret's `stringData` to `data`, but leaves an apply's set as it was sent.
fn set_of<'e>(entry: &'e Value, live: &Object) -> Cow<'e, Value> {
    let mut set = Cow::Borrowed(&entry["fieldsV1"]);
    if live.id.of.is_secret()
        && let Some(keys) = set.to_mut().remove("f:stringData")
    {
        set.to_mut().entry("f:data").merge(&keys);
    }
    set
}

/// The members of a whole object's set that are not `metadata` or `status`.
fn content(set: &Value) -> impl Iterator<Item = &Value> {
    let members = set.entries().iter();
    members
        .filter(|(member, _)| member != "f:metadata" && member != "f:status")
        .map(|(_, below)| below)
}

fn names_missing_field(set: &Value, value: &Value) -> bool {
    set.entries().iter().any(|(member, below)| {
        let Some(key) = member.strip_prefix("f:").filter(|key| *key != "status") else {
            return false;
        };
        value
            .get(key)
            .is_none_or(|field| names_missing_field(below, field))
    })
}

/// How many of the fields of `written` a set names. A list counts as one.
fn count_held(set: &Value, written: &Value) -> usize {
    let mut count = 0;
    for (key, field) in written.entries() {
        let Some(below) = set.get(&format!("f:{key}")) else {
            continue;
        };
        if field.entries().is_empty() || below.entries().is_empty() {
            count += 1;
        } else {
            count += count_held(below, field);
        }
    }
    count
}

/// The position in the cluster's list of the item that a step of a change's path names.
fn find_item(list: &Value, step: &Step, change: &FieldChange) -> Option<usize> {
    let items = list.items();
    if let Step::Item(keys) = step {
        return items.iter().position(|item| has_keys(item, keys));
    }
    // An index may be that of Git's list.
    let is_last_step = change
        .path
        .0
        .last()
        .is_some_and(|last| std::ptr::eq(last, step));
    match step {
        _ if is_last_step => items
            .iter()
            .position(|item| Some(item) == change.before.as_ref()),
        Step::Index(index) if *index < items.len() => Some(*index),
        _ => None,
    }
}

/// `keys` is such as `port=80,protocol=TCP`.
pub fn has_keys(item: &Value, keys: &str) -> bool {
    let mut rest = keys;
    while let Some((key, tail)) = rest.split_once('=') {
        let Some(tail) = tail.strip_prefix(&*yaml::emit_scalar(&item[key])) else {
            return false;
        };
        match tail.strip_prefix(',') {
            Some(next) => rest = next,
            None => return tail.is_empty(),
        }
    }
    false
}
