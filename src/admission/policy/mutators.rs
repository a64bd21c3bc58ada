//! What may alter an object before it is validated. Where that cannot be told, it may.

use super::clause::{Clause, Compiler, Outcome};
use super::gaps::Gaps;
use super::matching::{Criteria, Resource};
use super::subject::{Subject, UNKNOWN_VALUE};
use super::{bound_policies, is_own};
use crate::admission::cel::Evaluation;
use crate::admission::{Request, World};
use crate::object::{GroupKind, Id, Object};
use crate::schema::Catalog;
use crate::value::{Str, Value};

const WEBHOOKS: &str = "MutatingWebhookConfiguration";
const POLICY: &str = "MutatingAdmissionPolicy";
const BINDING: &str = "MutatingAdmissionPolicyBinding";

/// Kyverno derives rules for these from a rule for Pods.
const POD_CONTROLLERS: [&str; 7] = [
    "CronJob",
    "DaemonSet",
    "Deployment",
    "Job",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

pub struct Mutator {
    /// If it has a namespace, it acts only there.
    id: Id,
    reach: Reach,
}

enum Reach {
    Rules(Box<Rules>),
    /// Names of kinds in any group. One that ends in `*` stands for all that start so.
    Kinds(Vec<Str>),
}

/// A webhook's or a mutating policy's.
struct Rules {
    criteria: Criteria,
    /// One of them must match too.
    bindings: Vec<Criteria>,
    conditions: Vec<Clause>,
}

#[derive(Clone, Copy)]
enum Engine {
    Kyverno,
    KyvernoCel,
    Gatekeeper,
}

pub fn reads(kind: &GroupKind) -> bool {
    is_own(kind, WEBHOOKS)
        || is_own(kind, POLICY)
        || is_own(kind, BINDING)
        || Engine::of(kind).is_some()
}

pub fn read_all(catalog: &Catalog, objects: &[Object]) -> Vec<Mutator> {
    let mut mutators = Vec::new();
    let mut add = |object: &Object, reach| {
        let id = object.id.clone();
        mutators.push(Mutator { id, reach });
    };
    for bound in bound_policies(objects, POLICY, BINDING) {
        let spec = &bound.policy.value["spec"];
        let mut bindings = Vec::new();
        for binding in bound.bindings {
            bindings.push(Criteria::new(&binding.value["spec"]["matchResources"]));
        }
        let criteria = Criteria::new(&spec["matchConstraints"]);
        add(
            bound.policy,
            Reach::rules(catalog, spec, criteria, bindings),
        );
    }
    for object in objects {
        if let Some(engine) = Engine::of(&object.id.of) {
            let kinds = engine.kinds(catalog, &object.value["spec"]);
            add(object, Reach::Kinds(kinds));
        } else if is_own(&object.id.of, WEBHOOKS) {
            for webhook in object.value["webhooks"].items() {
                let criteria = Criteria::with_rules(webhook, &webhook["rules"]);
                let for_all = vec![Criteria::new(&Value::Null)];
                add(object, Reach::rules(catalog, webhook, criteria, for_all));
            }
        }
    }
    mutators.sort_by(|one, other| one.id.cmp(&other.id));
    mutators
}

pub fn first_match<'a>(all: &'a [Mutator], world: &World, request: &Request) -> Option<&'a Id> {
    let resource = Resource::of(world.catalog, &request.object.id.of);
    // What was added when the object was created is still in it at an update.
    let creation = Request {
        old: None,
        ..*request
    };
    let mut subjects = vec![Subject::new(world, request, &resource)];
    if request.old.is_some() {
        subjects.push(Subject::new(world, &creation, &resource));
    }
    for mutator in all {
        if subjects.iter().any(|subject| mutator.may_alter(subject)) {
            return Some(&mutator.id);
        }
    }
    None
}

impl Mutator {
    fn may_alter(&self, subject: &Subject) -> bool {
        let id = &subject.request.object.id;
        match &self.reach {
            Reach::Rules(rules) => rules.may_match(subject),
            Reach::Kinds(kinds) => {
                (self.id.namespace.is_empty() || self.id.namespace == id.namespace)
                    && kinds.iter().any(|kind| names_kind(kind, &id.of.kind))
            }
        }
    }
}

impl Reach {
    fn rules(
        catalog: &Catalog,
        spec: &Value,
        criteria: Criteria,
        bindings: Vec<Criteria>,
    ) -> Reach {
        let mut compiler = Compiler::new(catalog.release().minor(), spec);
        Reach::Rules(Box::new(Rules {
            criteria,
            bindings,
            conditions: compiler.match_conditions(spec),
        }))
    }
}

impl Rules {
    fn may_match(&self, subject: &Subject) -> bool {
        let matched = self.criteria.matches(subject);
        let mut bindings = self.bindings.iter();
        let mut conditions = self.conditions.iter();
        self.criteria.has_rules()
            && !matched.answer.is_no()
            && bindings.any(|binding| !binding.matches(subject).answer.is_no())
            && !conditions.any(|clause| is_surely_false(clause, subject, matched.version))
    }
}

fn is_surely_false(clause: &Clause, subject: &Subject, version: &str) -> bool {
    let gaps = Gaps {
        subject,
        version,
        param: None,
    };
    let mentions = &clause.mentions;
    if gaps.in_any_result(mentions).is_some() || gaps.in_refusal(mentions).is_some() {
        return false;
    }
    let view = subject.view(version, mentions);
    let evaluation = Evaluation::new(view.inputs_of_conditions(&UNKNOWN_VALUE), &[]);
    matches!(clause.test(&evaluation), Outcome::False)
}

impl Engine {
    fn of(kind: &GroupKind) -> Option<Engine> {
        match (kind.group.as_str(), kind.kind.as_str()) {
            ("kyverno.io", "ClusterPolicy" | "Policy") => Some(Engine::Kyverno),
            ("policies.kyverno.io", "MutatingPolicy" | "NamespacedMutatingPolicy") => {
                Some(Engine::KyvernoCel)
            }
            ("mutations.gatekeeper.sh", _) => Some(Engine::Gatekeeper),
            _ => None,
        }
    }

    fn kinds(self, catalog: &Catalog, spec: &Value) -> Vec<Str> {
        let mut kinds = match self {
            Engine::Kyverno => kyverno_kinds(spec),
            Engine::KyvernoCel => kyverno_cel_kinds(catalog, spec),
            Engine::Gatekeeper => return gatekeeper_kinds(spec),
        };
        if kinds.iter().any(|kind| kind == "Pod") {
            kinds.extend(POD_CONTROLLERS.map(Str::from));
        }
        kinds
    }
}

fn kyverno_kinds(spec: &Value) -> Vec<Str> {
    let mut kinds = Vec::new();
    for rule in spec["rules"].items() {
        // Verifying an image pins it to its digest by default.
        if rule["mutate"].is_null() && rule["verifyImages"].is_null() {
            continue;
        }
        let matched = &rule["match"];
        let filters = matched["any"].items().iter().chain(matched["all"].items());
        let before = kinds.len();
        for filter in filters.chain([matched]) {
            for entry in filter["resources"]["kinds"].items() {
                kinds.extend(kyverno_kind(entry.text()));
            }
        }
        if kinds.len() == before {
            kinds.push("*".into());
        }
    }
    kinds
}

/// The kind in `Pod`, `apps/v1/Deployment`, `*/Job` or `Pod/status`.
fn kyverno_kind(text: &str) -> Option<Str> {
    let mut parts = text.split('/');
    let named = parts.find(|part| part.starts_with(|c: char| c.is_ascii_uppercase()));
    match named {
        Some(kind) => Some(kind.into()),
        None if text.contains(['*', '?']) => Some("*".into()),
        None => None,
    }
}

fn kyverno_cel_kinds(catalog: &Catalog, spec: &Value) -> Vec<Str> {
    let mut kinds = Vec::new();
    for rule in spec["matchConstraints"]["resourceRules"].items() {
        for entry in rule["resources"].items() {
            let plural = entry.text().trim_end_matches("/*");
            let before = kinds.len();
            for kind in catalog.kinds() {
                if catalog.plural(kind) == plural {
                    kinds.push(kind.kind.clone());
                }
            }
            if kinds.len() == before && !plural.contains('/') {
                kinds.push("*".into());
            }
        }
    }
    kinds
}

fn gatekeeper_kinds(spec: &Value) -> Vec<Str> {
    let mut entries = spec["applyTo"].items();
    if entries.is_empty() {
        entries = spec["match"]["kinds"].items();
    }
    let mut kinds = Vec::new();
    for entry in entries {
        let listed = entry["kinds"].items();
        kinds.extend(listed.iter().map(|kind| Str::from(kind.text())));
        if listed.is_empty() {
            kinds.push("*".into());
        }
    }
    if entries.is_empty() {
        kinds.push("*".into());
    }
    kinds
}

fn names_kind(pattern: &str, kind: &str) -> bool {
    match pattern.split_once(['*', '?']) {
        Some((start, _)) => kind.starts_with(start),
        None => pattern == kind,
    }
}
