//! What to ask a cluster for: a list for each kind, and few runs of kubectl for all of them.

use std::collections::{BTreeMap, BTreeSet};

use super::names::KUSTOMIZATION_NAME;
use super::resources::Resource;
use super::wanted::Wanted;
use crate::applier::nested;
use crate::object::{APPLICATION, FLUX_KUSTOMIZATION, GROUP, GroupKind, HELM_RELEASE, Id, Object};
use crate::stakes::{lost_by_deleting, stateful};
use crate::value::{Str, value};

pub const AUTOSCALER: &str = "HorizontalPodAutoscaler.autoscaling";

/// kubectl holds all that one run gets.
const MOST_OBJECTS_IN_A_CALL: usize = 3000;
/// It prints a line for each kind that it may not list, and only the last twenty are kept.
const MOST_KINDS_IN_A_CALL: usize = 16;
/// Up to this many namespaces are asked one by one, where that spares reading the whole cluster.
const FEW_NAMESPACES: usize = 3;
/// Helm's records are Secrets, and each holds a whole chart.
const HELM_RECORD: &str = "helm.sh/release.v1";

/// One kind to be read.
#[derive(Clone)]
pub struct Listing {
    pub resource: Resource,
    pub purpose: Purpose,
    /// The selected objects that Git has of it.
    pub(super) wanted: Vec<Id>,
    /// Where objects of the kind are expected.
    namespaces: BTreeSet<Str>,
    /// Whether those namespaces are enough.
    is_local: bool,
    /// A flag of kubectl that leaves out what cannot matter.
    filter: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    /// It explains other objects: autoscalers, Kustomizations and Applications.
    Background,
    /// Objects of the kind may be left over.
    Search,
    /// Git has such objects.
    Comparison,
}

/// One run of kubectl.
#[derive(Clone)]
pub struct Call<'a> {
    pub listings: Vec<&'a Listing>,
    pub place: Place,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Everywhere,
    Namespace(Str),
    /// Only Git's objects, with a request for each. It is for a cluster-scoped kind that may not be listed.
    ByName,
}

/// Gathers the listings of a survey.
pub(super) struct Listings<'a> {
    wanted: &'a Wanted<'a>,
    namespaces: BTreeSet<Str>,
    by_resource: BTreeMap<Resource, Listing>,
}

/// The kinds that say what other objects are meant to be.
fn background_kinds(wanted: &Wanted) -> Vec<GroupKind> {
    let mut kinds = vec![FLUX_KUSTOMIZATION, APPLICATION];
    let previews_a_release = wanted
        .git
        .previews
        .parents
        .keys()
        .any(|id| id.of.is(HELM_RELEASE));
    if previews_a_release || wanted.git.environment.flux.is_some() {
        kinds.push(HELM_RELEASE);
    }
    if wanted.selected().any(|(id, _)| may_be_scaled(&id.of)) {
        kinds.push(AUTOSCALER);
    }
    kinds.into_iter().map(GroupKind::parse).collect()
}

impl<'a> Listings<'a> {
    /// Those of the selected objects, each in the version that Git has.
    pub fn of(wanted: &'a Wanted<'a>) -> Listings<'a> {
        let mut listings = Listings {
            wanted,
            namespaces: wanted.namespaces(),
            by_resource: BTreeMap::new(),
        };
        for (id, entry) in wanted.selected() {
            let Some(preferred) = wanted.resources.get(&id.of) else {
                continue;
            };
            let resource = Resource {
                version: entry.owned.version.clone(),
                ..preferred.clone()
            };
            let listing = listings.entry(resource, Purpose::Comparison);
            listing.wanted.push(id.clone());
            listing.namespaces.insert(id.namespace.clone());
        }
        listings
    }

    /// Nothing else can be judged before these are known.
    pub fn into_background(mut self) -> Vec<Listing> {
        let kinds = background_kinds(self.wanted);
        for of in &kinds {
            self.add(of, Purpose::Background);
        }
        self.by_resource
            .retain(|resource, _| kinds.contains(&resource.of));
        self.finish(false)
    }

    /// `recorded` is what the appliers say that they have, and Git lacks.
    pub fn into_rest(mut self, recorded: &[Id], is_only_flux: bool) -> Vec<Listing> {
        for of in self.kinds_to_search() {
            self.add(&of, Purpose::Search);
        }
        for id in recorded {
            if !self.wanted.is_narrowed() || self.namespaces.contains(&id.namespace) {
                self.add(&id.of, Purpose::Search);
                for listing in self.by_resource.values_mut() {
                    if listing.resource.of == id.of {
                        listing.namespaces.insert(id.namespace.clone());
                    }
                }
            }
        }
        let background = background_kinds(self.wanted);
        self.by_resource
            .retain(|resource, _| !background.contains(&resource.of));
        self.finish(is_only_flux)
    }

    /// Those that hold data, that the output once had, that a previewed parent may own, or that old parents have.
    fn kinds_to_search(&self) -> BTreeSet<GroupKind> {
        let wanted = self.wanted;
        let mut kinds = BTreeSet::new();
        for resource in wanted.resources.all() {
            let of = &resource.of;
            let was_rendered = wanted.git.past.has_kind(of);
            let is_in_reach = resource.is_namespaced || !wanted.is_narrowed();
            if is_in_reach && (was_rendered || holds_data(wanted, &resource.of)) {
                kinds.insert(of.clone());
            }
        }
        for (_, entry) in wanted.selected() {
            let parent = entry.family.parent.as_ref();
            kinds.extend(
                parent
                    .filter(|id| id.of.group != GROUP)
                    .map(|id| id.of.clone()),
            );
        }
        let of_children = wanted.kinds_of_children();
        for (parent, _) in wanted.selected_previews() {
            kinds.extend(of_children.get(&parent.of).into_iter().flatten().cloned());
        }
        kinds
    }

    /// In the version that the server prefers, unless the kind is listed anyway.
    fn add(&mut self, of: &GroupKind, purpose: Purpose) {
        let is_listed = self.by_resource.keys().any(|resource| resource.of == *of);
        if !is_listed && let Some(resource) = self.wanted.resources.get(of) {
            self.entry(resource.clone(), purpose);
        }
    }

    fn entry(&mut self, resource: Resource, purpose: Purpose) -> &mut Listing {
        let listing = Listing {
            resource: resource.clone(),
            purpose,
            wanted: Vec::new(),
            namespaces: BTreeSet::new(),
            is_local: false,
            filter: None,
        };
        self.by_resource.entry(resource).or_insert(listing)
    }

    fn finish(self, is_only_flux: bool) -> Vec<Listing> {
        let mut listings: Vec<Listing> = self.by_resource.into_values().collect();
        for listing in &mut listings {
            let of = &listing.resource.of;
            let is_applier = of.is(FLUX_KUSTOMIZATION) || of.is(APPLICATION);
            if !is_applier && (listing.namespaces.is_empty() || self.wanted.is_narrowed()) {
                listing.namespaces.extend(self.namespaces.iter().cloned());
            }
            listing.namespaces.remove("");
            // A cluster has far more Pods than any repository.
            let is_bounded = of.is("Pod") || (self.wanted.is_narrowed() && !is_applier);
            listing.is_local = is_bounded
                && listing.resource.is_namespaced
                && listing.namespaces.len() <= FEW_NAMESPACES;
            listing.filter = filter(listing, self.wanted, is_only_flux);
        }
        listings
    }
}

/// Among Kubernetes' own kinds, only workloads can be. Of the others, any may be.
fn may_be_scaled(of: &GroupKind) -> bool {
    of.group == "apps" || of.is("ReplicationController") || !of.has_familiar_group()
}

/// Many kinds of a cluster may sound as if they did, and each takes a request. So only those count that the repository
/// knows, or that a built-in kind gives.
fn holds_data(wanted: &Wanted, of: &GroupKind) -> bool {
    let cluster = wanted.git.cluster;
    if cluster.parent_kinds.contains_key(of) {
        return false;
    }
    let is_known = cluster.scope(of).is_some()
        || stateful::is_listed(cluster, of)
        || matches!(of.kind.as_str(), "LustreFileSystem" | "KeycloakRealm");
    let any_object = Object {
        id: Id {
            of: of.clone(),
            namespace: Str::default(),
            name: Str::default(),
        },
        value: value!({}),
    };
    is_known && lost_by_deleting(cluster, &any_object).is_some() && !nested::cascades(&any_object)
}

fn filter(listing: &Listing, wanted: &Wanted, is_only_flux: bool) -> Option<String> {
    let of = &listing.resource.of;
    let is_bulky = of.is_crd() || of.is_secret() || of.is("ConfigMap") || of.is("Pod");
    // Argo CD marks its objects with an annotation, and no list can select by that.
    let has_previews = !wanted.git.previews.parents.is_empty();
    if is_bulky && is_only_flux && !has_previews && listing.wanted.is_empty() {
        return Some(format!("--selector={KUSTOMIZATION_NAME}"));
    }
    let is_helm_record = |id: &Id| wanted.objects[id].owned.object().value["type"] == HELM_RECORD;
    if of.is_secret() && !listing.wanted.iter().any(is_helm_record) {
        return Some(format!("--field-selector=type!={HELM_RECORD}"));
    }
    None
}

/// The calls that read some listings, for a user who may read all.
pub fn calls(listings: &[Listing]) -> Vec<Call<'_>> {
    let mut asks = Vec::new();
    for listing in listings {
        if listing.is_local {
            asks.extend(listing.in_each_namespace());
        } else {
            asks.push(listing.ask(Place::Everywhere));
        }
    }
    merged(asks)
}

/// The calls that get what they can of listings that the user may not read across the cluster.
pub fn calls_within_rights<'a>(refused: &[&'a Listing]) -> Vec<Call<'a>> {
    let mut asks = Vec::new();
    for listing in refused {
        if listing.resource.is_namespaced {
            asks.extend(listing.in_each_namespace());
        } else if !listing.wanted.is_empty() {
            asks.push(listing.ask(Place::ByName));
        }
    }
    merged(asks)
}

fn merged(mut asks: Vec<Call<'_>>) -> Vec<Call<'_>> {
    asks.sort_by_key(|ask| (ask.place.clone(), ask.filter().map(String::from)));
    let mut calls: Vec<Call> = Vec::new();
    for ask in asks {
        match calls.last_mut() {
            Some(call) if call.has_room_for(&ask) => call.listings.extend(ask.listings),
            _ => calls.push(ask),
        }
    }
    calls
}

impl Listing {
    pub fn ask(&self, place: Place) -> Call<'_> {
        Call {
            listings: vec![self],
            place,
        }
    }

    fn in_each_namespace(&self) -> impl Iterator<Item = Call<'_>> {
        let namespaces = self.namespaces.iter();
        namespaces.map(|namespace| self.ask(Place::Namespace(namespace.clone())))
    }

    /// As kubectl takes it: `deployments.v1.apps`, or `secrets.v1.` in the core group.
    fn argument(&self) -> String {
        let Resource {
            of,
            version,
            plural,
            ..
        } = &self.resource;
        format!("{plural}.{version}.{}", of.group)
    }
}

impl Call<'_> {
    /// A page takes a request, and kubectl's own pages are small.
    pub fn arguments(&self) -> Vec<String> {
        let mut arguments = Vec::from(
            [
                "get",
                "--output=json",
                "--show-managed-fields",
                "--chunk-size=5000",
            ]
            .map(String::from),
        );
        match &self.place {
            Place::Everywhere => arguments.push("--all-namespaces".into()),
            Place::Namespace(namespace) => arguments.push(format!("--namespace={namespace}")),
            Place::ByName => {
                arguments.push("--ignore-not-found".into());
                for listing in &self.listings {
                    for id in &listing.wanted {
                        arguments.push(format!("{}/{}", listing.argument(), id.name));
                    }
                }
                return arguments;
            }
        }
        arguments.extend(self.filter().map(String::from));
        let kinds: Vec<String> = self.listings.iter().map(|one| one.argument()).collect();
        arguments.push(kinds.join(","));
        arguments
    }

    fn filter(&self) -> Option<&str> {
        self.listings[0].filter.as_deref()
    }

    fn has_room_for(&self, other: &Call) -> bool {
        let both = || self.listings.iter().chain(&other.listings);
        let objects: usize = both().map(|listing| listing.wanted.len()).sum();
        let is_small = self.place != Place::Everywhere || objects <= MOST_OBJECTS_IN_A_CALL;
        self.place == other.place
            && self.place != Place::ByName
            && self.filter() == other.filter()
            && both().count() <= MOST_KINDS_IN_A_CALL
            && is_small
    }
}
