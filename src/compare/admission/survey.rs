//! Puts the objects of one namespace before admission, and parses only those that a rule may bear on.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::index::{Entry, Index};
use super::shortage;
use crate::admission::made::ArgoConfigs;
use crate::admission::policy::{ParamSource, Policies};
use crate::admission::{
    self, Judged, Minimums, Objection, Objects, Past, Setting, Standing, Stops, UNKNOWN, World,
    made, stored,
};
use crate::applier::{Actor, Handler};
use crate::object::{GroupKind, Id, Object};
use crate::rendered::Cluster;

/// A pod with none of these in its text needs nothing but what every cluster has.
const SIGNS_OF_A_REFERENCE: [&str; 5] = [
    "serviceAccount",
    "priority",
    "preemptionPolicy",
    "runtimeClassName",
    "overhead",
];

const POD_SECURITY_LABELS: &str = "pod-security.kubernetes.io/";

/// What controllers make.
const MADE_KINDS: [&str; 5] = [
    "Pod",
    "PersistentVolumeClaim",
    "ReplicaSet.apps",
    "Job.batch",
    "Workflow.argoproj.io",
];

/// What holds for every namespace in one copy of an environment.
pub struct Survey<'a> {
    cluster: &'a Cluster,
    pub index: &'a Index<'a>,
    pub shared_entries: Vec<Entry<'a>>,
    policies: Policies,
    has_policy_on_what_is_made: bool,
    shared: Objects,
    argo: ArgoConfigs,
    /// The kinds of the parameters that policies look for in each request's namespace.
    local_params: Vec<GroupKind>,
    /// Where the other parameters are.
    shared_params: BTreeSet<ParamSource>,
    /// The namespaces from which the change removes an account, so that the repository is where theirs come from.
    pub with_accounts: HashSet<&'a str>,
}

/// An objection to one of the entries.
pub struct Raised {
    pub entry: usize,
    /// Of the part of it that the objection is about: its pods may stay as they are while it changes.
    pub standing: Standing,
    pub objection: Objection,
}

pub type PastOf<'a> = &'a (dyn Fn(&Id) -> Past + Sync);

impl<'a> Survey<'a> {
    pub fn new(cluster: &'a Cluster, index: &'a Index) -> Survey<'a> {
        let mut shared_entries = index.shared_rules();
        shared_entries.retain(may_matter);
        let mut shared = with_defaults(cluster, &shared_entries);
        let is_for_argo = |object: &mut Object| ArgoConfigs::reads(&object.id);
        let of_argo: Vec<Object> = shared.extract_if(.., is_for_argo).collect();
        let mut of_policies = shared.clone();
        of_policies.retain(|object| Policies::reads(&object.id.of));
        let policies = Policies::new(&cluster.catalog, &of_policies);

        let mut local_params = Vec::new();
        let mut shared_params = BTreeSet::new();
        for source in policies.params() {
            let Some(namespace) = &source.namespace else {
                local_params.push(source.kind);
                continue;
            };
            let params = params_in(index, &source.kind, namespace);
            shared_params.insert(source);
            shared.extend(with_defaults(cluster, &params));
            shared_entries.extend(params);
        }
        shared_entries.sort_by(|one, other| one.id.cmp(&other.id));
        let may_refuse =
            |kind: &&str| policies.may_refuse(&cluster.catalog, &GroupKind::parse(kind));
        Survey {
            cluster,
            has_policy_on_what_is_made: MADE_KINDS.iter().any(may_refuse),
            index,
            shared_entries,
            policies,
            shared: Objects::new(shared),
            argo: ArgoConfigs::new(&of_argo),
            local_params,
            shared_params,
            with_accounts: HashSet::new(),
        }
    }

    pub fn may_refuse(&self, kind: &GroupKind) -> bool {
        kind.is("PriorityClass.scheduling.k8s.io")
            || self.policies.may_refuse(&self.cluster.catalog, kind)
    }

    /// Whether admission may read this object for a request in any namespace.
    pub fn is_shared_rule(&self, id: &Id) -> bool {
        let source = ParamSource {
            kind: id.of.clone(),
            namespace: Some(id.namespace.clone()),
        };
        admission::is_shared_rule(id) || self.shared_params.contains(&source)
    }

    /// Whether admission reads objects of this kind when it judges others in their namespace.
    pub fn is_local_rule(&self, kind: &GroupKind) -> bool {
        admission::is_local_rule(kind) || self.local_params.contains(kind)
    }

    /// `entries` are all of the namespace's, or any that are cluster-scoped if it is empty.
    pub fn objections(&self, namespace: &str, entries: &[Entry], past_of: PastOf) -> Vec<Raised> {
        let cluster = self.cluster;
        let quotas = with_defaults(cluster, entries.iter().filter(is_quota));
        let subjects = self.subjects(namespace, entries, &quotas);
        if subjects.is_empty() {
            return Vec::new();
        }

        let is_other_rule = |entry: &&Entry| self.is_local_rule(&entry.id.of) && !is_quota(entry);
        let mut other_rules = with_defaults(cluster, entries.iter().filter(is_other_rule));
        let has_account = entries.iter().any(|entry| entry.id.of.is("ServiceAccount"));
        if self.with_accounts.contains(namespace) && !has_account {
            other_rules.extend(admission::built_in("ServiceAccount", namespace, "default"));
        }
        let local = Objects::new(quotas.into_iter().chain(other_rules));
        let is_claim = |entry: &&Entry| entry.id.of.is("PersistentVolumeClaim");
        let claims = entries.iter().filter(is_claim);
        let setting = Setting {
            world: World {
                catalog: &cluster.catalog,
                policies: &self.policies,
                shared: &self.shared,
                local: &local,
            },
            quotas: local.of_kind(&GroupKind::new("", "ResourceQuota")),
            claims: claims.map(|entry| entry.id.name.as_str()).collect(),
            minimums: Minimums::of(
                local.of_kind(&GroupKind::new("autoscaling", "HorizontalPodAutoscaler")),
            ),
            argo: &self.argo,
            judges_pods: self.judges_pods(entries),
        };
        let judged: Vec<Option<Judged>> = subjects
            .par_iter()
            .with_min_len(32)
            .map(|position| {
                let entry = &entries[*position];
                let handler = entry.handler(cluster);
                let object = as_sent(handler, entry.object(cluster)?);
                let past = match past_of(&entry.id) {
                    Past::Other(old) => Past::Other(as_sent(handler, old)),
                    past => past,
                };
                Some(admission::judge(&setting, object, past))
            })
            .collect();
        raise(
            &setting,
            namespace,
            entries,
            judged.into_iter().flatten().collect(),
        )
    }

    fn judges_pods(&self, entries: &[Entry]) -> bool {
        let is_rule = |entry: &Entry| is_range(entry) || is_quota(&entry) || is_labelled(entry);
        self.has_policy_on_what_is_made || entries.iter().any(is_rule)
    }

    /// The positions of the entries that something may refuse or count.
    fn subjects(&self, namespace: &str, entries: &[Entry], quotas: &[Object]) -> Vec<usize> {
        let catalog = &self.cluster.catalog;
        let has_range = entries.iter().any(is_range);
        let judges_pods = self.judges_pods(entries) || self.with_accounts.contains(namespace);
        let mut subjects = Vec::new();
        let mut position = 0;
        for of_kind in entries.chunk_by(|one, other| one.id.of == other.id.of) {
            let kind = &of_kind[0].id.of;
            let has_pods = kind.is("Pod") || made::is_maker(kind);
            // No schema tells whether the pods that Argo puts together are valid.
            let needs_its_pods = judges_pods || kind.group == "argoproj.io";
            let is_subject = (has_pods && needs_its_pods)
                || (has_range && kind.is("PersistentVolumeClaim"))
                || self.may_refuse(kind)
                || admission::is_counted(catalog, quotas, kind);
            for entry in of_kind {
                if is_subject || is_labelled(entry) || (has_pods && may_refer(entry)) {
                    subjects.push(position);
                }
                position += 1;
            }
        }
        subjects
    }
}

/// With the Namespace that they are in.
fn params_in<'a>(index: &'a Index, kind: &GroupKind, namespace: &str) -> Vec<Entry<'a>> {
    let mut params = index.of_kind(&GroupKind::new("", "Namespace"), namespace);
    if kind.is("Namespace") {
        for name in index.namespaces() {
            params.extend(index.of_kind(kind, name));
        }
    } else {
        params.extend(index.of_kind(kind, namespace));
    }
    params
}

fn raise(
    setting: &Setting,
    namespace: &str,
    entries: &[Entry],
    mut judged: Vec<Judged>,
) -> Vec<Raised> {
    let mut subjects = Vec::with_capacity(judged.len());
    for one in &mut judged {
        let position = entries.partition_point(|entry| entry.id < one.id);
        // A frozen parent has had its run.
        if entries[position].holder.is_frozen && one.standing == Standing::Unchanged {
            one.demand.end();
        }
        subjects.push(&entries[position]);
    }
    let shortages = admission::shortages(setting, namespace, &judged);
    shortage::add_objections(setting, &subjects, shortages, &mut judged);

    let mut raised = Vec::new();
    for one in judged {
        for objection in one.objections {
            let mut standing = one.standing;
            if objection.stops != Stops::Apply && !one.may_start_pods {
                standing = Standing::Unchanged;
            }
            raised.push(Raised {
                entry: entries.partition_point(|entry| entry.id < one.id),
                standing,
                objection,
            });
        }
    }
    raised
}

/// Flux labels every object with its Kustomization.
fn as_sent(handler: Handler, mut object: Object) -> Object {
    if handler.actor() == Some(Actor::Flux) {
        let labels = object.value.entry("metadata").entry("labels");
        labels.set("kustomize.toolkit.fluxcd.io/name", UNKNOWN);
        labels.set("kustomize.toolkit.fluxcd.io/namespace", UNKNOWN);
    }
    object
}

fn is_quota(entry: &&Entry) -> bool {
    entry.id.of.is("ResourceQuota")
}

fn is_range(entry: &Entry) -> bool {
    entry.id.of.is("LimitRange")
}

fn is_labelled(entry: &Entry) -> bool {
    entry.id.of.is("Namespace") && entry.text.contains(POD_SECURITY_LABELS)
}

fn may_refer(entry: &Entry) -> bool {
    SIGNS_OF_A_REFERENCE
        .iter()
        .any(|sign| entry.text.contains(sign))
}

/// A fleet may have a storage class for each tenant, and admission reads only the default one.
fn may_matter(entry: &Entry) -> bool {
    !entry.id.of.is("StorageClass.storage.k8s.io") || entry.text.contains("is-default-class")
}

fn with_defaults<'e>(
    cluster: &Cluster,
    entries: impl IntoIterator<Item = &'e Entry<'e>>,
) -> Vec<Object> {
    let mut objects = Vec::new();
    for entry in entries {
        if let Some(object) = entry.object(cluster) {
            objects.push(stored::with_defaults(&cluster.catalog, object));
        }
    }
    objects
}
