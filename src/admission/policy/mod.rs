//! ValidatingAdmissionPolicies with their bindings, and what may alter an object before they see it.

mod blame;
mod clause;
mod definition;
mod dispatch;
mod doubt;
mod gaps;
mod labels;
mod matching;
mod mentions;
mod mutators;
mod params;
mod subject;
#[cfg(test)]
mod tests;
mod wording;

use std::borrow::Cow;
use std::collections::HashMap;

use self::definition::Policy;
use self::matching::Resource;
use self::mutators::Mutator;
use self::subject::Subject;
use super::{Finding, Request, World};
use crate::object::{GroupKind, Id, Object};
use crate::schema::Catalog;
use crate::value::Str;

const GROUP: &str = "admissionregistration.k8s.io";
const POLICY: &str = "ValidatingAdmissionPolicy";
const BINDING: &str = "ValidatingAdmissionPolicyBinding";

/// Compiled once for an environment, and shared by threads.
#[derive(Default)]
pub struct Policies {
    /// Only those with a binding that can refuse.
    policies: Vec<Policy>,
    /// For each kind that the catalog knows.
    by_kind: HashMap<GroupKind, Candidates>,
    mutators: Vec<Mutator>,
}

/// Where a binding looks for its parameters.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ParamSource {
    pub kind: GroupKind,
    /// Empty for a cluster-scoped kind. `None` for the namespace of each request.
    pub namespace: Option<Str>,
}

/// The policies whose rules name one kind.
#[derive(Clone)]
struct Candidates {
    resource: Resource,
    /// Indexes into [`Policies::policies`].
    policies: Vec<usize>,
}

impl Policies {
    /// Whether `new` wants the objects of this kind: a policy, a binding, or what mutates.
    pub fn reads(kind: &GroupKind) -> bool {
        is_own(kind, POLICY) || is_own(kind, BINDING) || mutators::reads(kind)
    }

    /// `objects` have their defaults.
    pub fn new(catalog: &Catalog, objects: &[Object]) -> Policies {
        let mut policies = Vec::new();
        for bound in bound_policies(objects, POLICY, BINDING) {
            policies.extend(Policy::new(catalog, &bound));
        }
        let mut by_kind = HashMap::new();
        if !policies.is_empty() {
            for kind in catalog.kinds() {
                by_kind.insert(kind.clone(), Candidates::new(catalog, kind, &policies));
            }
        }
        Policies {
            policies,
            by_kind,
            mutators: mutators::read_all(catalog, objects),
        }
    }

    pub fn params(&self) -> Vec<ParamSource> {
        let mut sources = Vec::new();
        for policy in &self.policies {
            for binding in &policy.bindings {
                if let Some(reference) = &binding.params {
                    sources.extend(reference.sources());
                }
            }
        }
        sources.sort();
        sources.dedup();
        sources
    }

    /// False if no policy can refuse an object of this kind, whatever it holds.
    pub fn may_refuse(&self, catalog: &Catalog, kind: &GroupKind) -> bool {
        !self.policies.is_empty() && !self.candidates(catalog, kind).policies.is_empty()
    }

    /// A webhook or a mutating policy that may alter the object, so that a refusal is not certain.
    pub fn mutator(&self, world: &World, request: &Request) -> Option<Id> {
        if self.mutators.is_empty() || is_exempt(&request.object.id.of) {
            return None;
        }
        mutators::first_match(&self.mutators, world, request).cloned()
    }

    pub(super) fn check(&self, world: &World, request: &Request, findings: &mut Vec<Finding>) {
        if self.policies.is_empty() {
            return;
        }
        let candidates = self.candidates(world.catalog, &request.object.id.of);
        if candidates.policies.is_empty() {
            return;
        }
        let subject = Subject::new(world, request, &candidates.resource);
        for &index in &candidates.policies {
            dispatch::check(&self.policies[index], &subject, findings);
        }
    }

    fn candidates(&self, catalog: &Catalog, kind: &GroupKind) -> Cow<'_, Candidates> {
        match self.by_kind.get(kind) {
            Some(candidates) => Cow::Borrowed(candidates),
            None => Cow::Owned(Candidates::new(catalog, kind, &self.policies)),
        }
    }
}

impl Candidates {
    fn new(catalog: &Catalog, kind: &GroupKind, all: &[Policy]) -> Candidates {
        let resource = Resource::of(catalog, kind);
        let mut policies = Vec::new();
        for (index, policy) in all.iter().enumerate() {
            if policy.may_match(&resource) && !is_exempt(kind) {
                policies.push(index);
            }
        }
        Candidates { resource, policies }
    }
}

/// A validating or a mutating policy, and the bindings that name it.
struct Bound<'a> {
    policy: &'a Object,
    bindings: Vec<&'a Object>,
}

/// The policies that have a binding. Both are sorted by name, so that findings do not depend on the order of files.
fn bound_policies<'a>(objects: &'a [Object], policy: &str, binding: &str) -> Vec<Bound<'a>> {
    let mut sorted: Vec<&Object> = objects.iter().collect();
    sorted.sort_by(|one, other| one.id.cmp(&other.id));
    let mut by_policy: HashMap<&str, Vec<&Object>> = HashMap::new();
    for object in &sorted {
        if is_own(&object.id.of, binding) {
            let name = object.value["spec"]["policyName"].text();
            by_policy.entry(name).or_default().push(object);
        }
    }
    let mut bound = Vec::new();
    for object in sorted {
        if is_own(&object.id.of, policy)
            && let Some(bindings) = by_policy.remove(object.id.name.as_str())
        {
            bound.push(Bound {
                policy: object,
                bindings,
            });
        }
    }
    bound
}

fn is_own(kind: &GroupKind, name: &str) -> bool {
    kind.kind == name && kind.group == GROUP
}

/// No policy sees these, so that none can lock itself in or stop the server from checking a caller's rights.
fn is_exempt(kind: &GroupKind) -> bool {
    match kind.group.as_str() {
        GROUP => kind.kind.contains("AdmissionPolicy"),
        "authentication.k8s.io" | "authorization.k8s.io" => kind.kind.ends_with("Review"),
        _ => false,
    }
}
