//! Every kind whose schema is known: Kubernetes' own, and the repository's CRDs.

use std::collections::BTreeMap;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Crd, Release, Schema, Shape, lifetimes};
use crate::object::{GroupKind, Object, Scope, join_api_version};
use crate::problem::{Code, Problem};
use crate::text::is_near;

#[derive(Clone)]
pub struct Catalog {
    release: Arc<Release>,
    crds: BTreeMap<GroupKind, Arc<Crd>>,
}

pub enum Lookup<'a> {
    Found(Served<'a>),
    Unknown,
    /// No cluster that matches these schemas serves it.
    Refused(Problem),
}

/// One version of a kind, as the API server serves it.
#[derive(Clone, Copy)]
pub struct Served<'a> {
    pub schema: &'a Schema,
    pub ignores_status: bool,
    /// Of the release that serves it, such as 34.
    pub minor: u32,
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

    /// Whether Kubernetes itself has a kind of this name, in any group.
    pub fn is_name_of_own_kind(&self, name: &str) -> bool {
        self.release.kinds.keys().any(|own| own.kind == name)
    }

    /// What a cluster with these schemas would report: `group/version` and `group/version/Kind`.
    pub fn api_versions(&self) -> BTreeSet<String> {
        let mut served = BTreeSet::new();
        for of in self.kinds() {
            for version in self.versions(of) {
                let api_version = join_api_version(&of.group, version);
                served.insert(format!("{api_version}/{}", of.kind));
                served.insert(api_version);
            }
        }
        served
    }

    pub fn scope(&self, kind: &GroupKind) -> Option<Scope> {
        match self.release.kinds.get(kind) {
            Some(native) => Some(native.scope),
            None => Some(self.crd(kind)?.scope),
        }
    }

    /// The name of a kind's resource, such as `configmaps`. For an unknown kind, it is the usual guess.
    pub fn plural(&self, kind: &GroupKind) -> String {
        if let Some(native) = self.release.kinds.get(kind) {
            native.plural.to_string()
        } else if let Some(crd) = self.crd(kind) {
            crd.plural.to_string()
        } else {
            guess_resource_name(&kind.kind)
        }
    }

    /// The served versions.
    pub fn versions(&self, kind: &GroupKind) -> Vec<&str> {
        if let Some(native) = self.release.kinds.get(kind) {
            native
                .versions
                .iter()
                .map(|version| version.name.as_str())
                .collect()
        } else if let Some(crd) = self.crd(kind) {
            crd.served.iter().map(|name| name.as_str()).collect()
        } else {
            Vec::new()
        }
    }

    pub fn shape(&self, object: &Object) -> Option<Shape<'_>> {
        match self.lookup(&object.id.of, object.version()) {
            Lookup::Found(Served { schema, .. }) => Some(schema.root()),
            Lookup::Unknown | Lookup::Refused(_) => None,
        }
    }

    pub fn lookup(&self, kind: &GroupKind, version: &str) -> Lookup<'_> {
        if let Some(native) = self.release.kinds.get(kind) {
            return match native.versions.iter().find(|found| found.name == version) {
                Some(found) => Lookup::Found(Served {
                    schema: &found.schema,
                    ignores_status: false,
                    minor: self.release.minor(),
                }),
                None => self.not_served(kind, &join_api_version(&kind.group, version)),
            };
        }
        let Some(crd) = self.crd(kind) else {
            return self.lookup_unknown(kind, version);
        };
        match crd.version(version) {
            Ok(Some(found)) if crd.served.contains(&found.name) => Lookup::Found(Served {
                schema: found.schema(),
                ignores_status: found.ignores_status,
                minor: self.release.minor(),
            }),
            Ok(_) => self.not_served(kind, &join_api_version(&kind.group, version)),
            Err(problem) => Lookup::Refused(problem),
        }
    }

    fn not_served(&self, kind: &GroupKind, api_version: &str) -> Lookup<'_> {
        let message = format!("`{}` is not served in `{api_version}`", kind.kind);
        let mut problem = Problem::new(Code::ApiVersion, message).field("apiVersion");
        if let Some(latest) = self.versions(kind).last() {
            let successor = join_api_version(&kind.group, latest);
            problem = problem.hint(match lifetimes::removed_in(api_version, &kind.kind) {
                Some(minor) => format!("it was removed in Kubernetes 1.{minor}; use `{successor}`"),
                None => format!("use `{successor}`"),
            });
        }
        Lookup::Refused(problem)
    }

    /// A kind without a schema is refused only where it must be meant as one of Kubernetes' own.
    fn lookup_unknown(&self, kind: &GroupKind, version: &str) -> Lookup<'_> {
        let api_version = join_api_version(&kind.group, version);
        let native_kinds = self.release.kinds.keys();
        let kinds_in_group: Vec<&str> = native_kinds
            .clone()
            .filter(|native| native.group == kind.group)
            .map(|native| native.kind.as_str())
            .collect();
        // A CRD's group must have a dot.
        let is_native_group = !kind.group.contains('.') || !kinds_in_group.is_empty();
        for native in native_kinds {
            // The kind has moved to another group, or the group is mistyped.
            if native.kind == kind.kind && (is_native_group || is_near(&native.group, &kind.group))
            {
                return self.not_served(native, &api_version);
            }
        }
        let later_releases = lifetimes::releases_with(kind);
        // A repository that names no release may be for a cluster that has the newer group.
        let is_too_new =
            !later_releases.is_empty() && self.release.minor() != Release::DEFAULT_MINOR;
        if !is_native_group && !is_too_new {
            return Lookup::Unknown;
        }
        let message = format!("`{api_version}` has no kind `{}`", kind.kind);
        let problem = Problem::new(Code::UnknownKind, message).field("kind");
        Lookup::Refused(match self.release.only_in_others(&later_releases) {
            Some(hint) => problem.hint(hint),
            None => problem
                .hint(self.unknown_kind_hint(&kind.kind))
                .suggest(&kind.kind, kinds_in_group),
        })
    }

    fn unknown_kind_hint(&self, kind: &str) -> String {
        if kind == "PodSecurityPolicy" {
            return "it was removed in Kubernetes 1.25; use Pod Security Admission's namespace labels".into();
        }
        format!(
            "beget knows Kubernetes up to 1.{}; for a newer kind, or one that is off by default, set `checks: {{unknown-kind: warning}}` in beget.yaml",
            Release::MINORS.end()
        )
    }
}

/// The resource name that a CRD for this kind most likely has. It ends up in the CRDs and controllers that beget
/// writes, and is compared with those that users wrote, so it must not change when the English of messages does.
fn guess_resource_name(kind: &str) -> String {
    let plural = if kind == "Endpoints" {
        kind.to_owned()
    } else if let Some(stem) = kind.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'o', 'u'])
    {
        format!("{stem}ies")
    } else if ["s", "x", "ch", "sh"]
        .iter()
        .any(|ending| kind.ends_with(ending))
    {
        format!("{kind}es")
    } else {
        format!("{kind}s")
    };
    plural.to_lowercase()
}
