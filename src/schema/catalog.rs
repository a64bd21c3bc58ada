//! Every kind whose schema is known: Kubernetes' own, and the repository's CRDs.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Crd, Release, Schema, Shape};
use crate::object::{GroupKind, Object, Scope, join_api_version};
use crate::problem::{Code, Problem};

#[derive(Clone)]
pub struct Catalog {
    release: Arc<Release>,
    crds: BTreeMap<GroupKind, Arc<Crd>>,
}

pub enum Lookup<'a> {
    Found {
        schema: &'a Schema,
        ignores_status: bool,
    },
    Unknown,
    /// No cluster that matches these schemas serves it.
    Refused(Problem),
}

impl Catalog {
    pub fn new(release: Arc<Release>) -> Catalog {
        Catalog {
            release,
            crds: BTreeMap::new(),
        }
    }

    pub fn release(&self) -> &Arc<Release> {
        &self.release
    }

    /// Adds those of some objects that are CRDs, which the cluster will hold too.
    pub fn learn<'a>(&mut self, objects: impl IntoIterator<Item = &'a Object>) {
        for object in objects {
            if let Some(crd) = Crd::from_object(object, &self.release) {
                self.add(crd);
            }
        }
    }

    /// A later CRD replaces an earlier one of the same kind.
    pub fn add(&mut self, crd: Arc<Crd>) {
        self.crds.insert(crd.of.clone(), crd);
    }

    pub fn crd(&self, kind: &GroupKind) -> Option<&Arc<Crd>> {
        self.crds.get(kind)
    }

    pub fn kinds(&self) -> impl Iterator<Item = &GroupKind> {
        self.crds.keys().chain(self.release.kinds.keys())
    }

    pub fn scope(&self, kind: &GroupKind) -> Option<Scope> {
        self.release
            .kinds
            .get(kind)
            .map(|native| native.scope)
            .or_else(|| Some(self.crd(kind)?.scope))
    }

    /// An object whose identity has no namespace if its kind has none.
    pub fn scoped(&self, mut object: Object) -> Object {
        if self.scope(&object.id.of) == Some(Scope::Cluster) {
            object.id.namespace.clear();
        }
        object
    }

    /// The name of a kind's resource, such as `configmaps`. For an unknown kind, it is the usual guess.
    pub fn plural(&self, kind: &GroupKind) -> String {
        let known = self
            .release
            .kinds
            .get(kind)
            .map(|native| &native.plural)
            .or_else(|| Some(&self.crd(kind)?.plural));
        known.map_or_else(
            || crate::text::plural(&kind.kind).to_lowercase(),
            ToString::to_string,
        )
    }

    /// The served versions.
    pub fn versions(&self, kind: &GroupKind) -> Vec<&str> {
        match self.release.kinds.get(kind) {
            Some(native) => native
                .versions
                .iter()
                .map(|(name, _)| name.as_str())
                .collect(),
            None => self
                .crd(kind)
                .iter()
                .flat_map(|crd| &crd.served)
                .map(|name| name.as_str())
                .collect(),
        }
    }

    pub fn shape(&self, object: &Object) -> Option<Shape<'_>> {
        if let Lookup::Found { schema, .. } = self.lookup(&object.id.of, object.version()) {
            Some(schema.root())
        } else {
            None
        }
    }

    pub fn lookup(&self, kind: &GroupKind, version: &str) -> Lookup<'_> {
        if let Some(native) = self.release.kinds.get(kind) {
            if let Some((_, schema)) = native.versions.iter().find(|(name, _)| name == version) {
                return Lookup::Found {
                    schema,
                    ignores_status: false,
                };
            }
        } else if let Some(crd) = self.crd(kind) {
            match crd.version(version) {
                Ok(Some(found)) if crd.served.contains(&found.name) => {
                    return Lookup::Found {
                        schema: found.schema(),
                        ignores_status: found.ignores_status,
                    };
                }
                Err(problem) => return Lookup::Refused(problem),
                Ok(_) => {}
            }
        } else {
            return self
                .unknown_kind(kind, version)
                .map_or(Lookup::Unknown, Lookup::Refused);
        }
        Lookup::Refused(self.unserved(kind, &join_api_version(&kind.group, version)))
    }

    fn unserved(&self, kind: &GroupKind, written: &str) -> Problem {
        let problem = Problem::new(
            Code::ApiVersion,
            format!("`{}` is not served in `{written}`", kind.kind),
        )
        .field("apiVersion");
        match self.versions(kind).last() {
            Some(latest) => {
                problem.hint(format!("use `{}`", join_api_version(&kind.group, latest)))
            }
            None => problem,
        }
    }

    fn unknown_kind(&self, kind: &GroupKind, version: &str) -> Option<Problem> {
        let (own, written) = (&self.release.kinds, join_api_version(&kind.group, version));
        let in_group = || own.keys().filter(|other| other.group == kind.group);
        // A CRD's group must have a dot.
        let is_own_group = !kind.group.contains('.') || in_group().next().is_some();
        let is_near =
            |other: &GroupKind| is_own_group || crate::text::is_near(&other.group, &kind.group);
        if let Some(moved) = own
            .keys()
            .find(|other| other.kind == kind.kind && is_near(other))
        {
            return Some(self.unserved(moved, &written));
        }
        let problem = Problem::new(
            Code::UnknownKind,
            format!("`{written}` has no kind `{}`", kind.kind),
        )
        .field("kind");
        let problem = match kind.kind.as_str() {
            "PodSecurityPolicy" => {
                problem.hint("it was removed in Kubernetes 1.25; use Pod Security Admission's namespace labels")
            }
            _ => problem.hint(format!(
                "beget knows Kubernetes {}; for a newer kind, set `checks: {{unknown-kind: warning}}` in beget.yaml",
                self.release.version
            )),
        };
        is_own_group
            .then(|| problem.suggest(&kind.kind, in_group().map(|other| other.kind.as_str())))
    }
}
