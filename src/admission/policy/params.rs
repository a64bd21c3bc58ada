//! The objects that a binding gives its policy as `params`.

use super::ParamSource;
use super::doubt::{Answer, Doubt};
use super::labels::Selector;
use super::subject::Subject;
use crate::admission::{Sender, World};
use crate::object::{GroupKind, Id, Object, Scope, split_api_version};
use crate::schema::{Catalog, Lookup};
use crate::value::{Str, Value};

#[derive(Clone)]
pub struct ParamKind {
    pub of: GroupKind,
    pub version: Str,
    /// `None` for a kind without a CRD.
    pub scope: Option<Scope>,
    pub may_be_served: bool,
}

pub struct ParamRef {
    pub kind: ParamKind,
    /// Empty if it selects by labels.
    pub name: Str,
    /// Empty for the request's.
    namespace: Str,
    selector: Selector,
    /// Whether `parameterNotFoundAction` is `Deny`.
    pub is_required: bool,
}

pub enum Params<'a> {
    /// At least one.
    Found(Vec<Param<'a>>),
    /// The repository has none, where it would have them. Without a name, the `Id` stands for any of its kind.
    Absent(Id),
    /// The repository has none, but the cluster may have one from somewhere else.
    Elsewhere(Id),
    Unknown(Doubt),
    /// The binding names a namespace for a cluster-scoped kind.
    NeedlessNamespace,
    /// Neither the binding nor the request has a namespace in which to look.
    NoNamespace,
}

pub struct Param<'a> {
    pub object: &'a Object,
    pub is_selected: Answer,
}

impl ParamKind {
    pub fn new(catalog: &Catalog, param_kind: &Value) -> Option<ParamKind> {
        let (group, version) = split_api_version(param_kind["apiVersion"].as_str()?);
        let of = GroupKind::new(group, param_kind["kind"].as_str()?);
        let scope = catalog.scope(&of);
        let may_be_served = match scope {
            Some(_) => catalog.versions(&of).contains(&version),
            None => !matches!(catalog.lookup(&of, version), Lookup::Refused(_)),
        };
        Some(ParamKind {
            of,
            version: version.into(),
            scope,
            may_be_served,
        })
    }
}

impl ParamRef {
    pub fn new(kind: &ParamKind, reference: &Value) -> Option<ParamRef> {
        reference.as_map()?;
        Some(ParamRef {
            kind: kind.clone(),
            name: reference["name"].text().into(),
            namespace: reference["namespace"].text().into(),
            selector: Selector::new(&reference["selector"]),
            is_required: reference["parameterNotFoundAction"] == "Deny",
        })
    }

    pub fn sources(&self) -> Vec<ParamSource> {
        let source = |namespace| ParamSource {
            kind: self.kind.of.clone(),
            namespace,
        };
        match self.kind.scope {
            Some(Scope::Cluster) => vec![source(Some(Str::default()))],
            _ if !self.namespace.is_empty() => vec![source(Some(self.namespace.clone()))],
            Some(Scope::Namespaced) => vec![source(None)],
            None => vec![source(None), source(Some(Str::default()))],
        }
    }

    pub fn find<'a>(&self, subject: &Subject<'a>) -> Params<'a> {
        let world = subject.world;
        let is_cluster_scoped = match self.kind.scope {
            Some(scope) => scope == Scope::Cluster,
            None => self.namespace.is_empty() && !world.all(&self.kind.of, "").is_empty(),
        };
        let namespace = match (is_cluster_scoped, self.namespace.as_str()) {
            (true, "") => "",
            (true, _) => return Params::NeedlessNamespace,
            (false, "") => subject.namespace_name,
            (false, fixed) => fixed,
        };
        if namespace.is_empty() && self.kind.scope == Some(Scope::Namespaced) {
            return Params::NoNamespace;
        }
        let found = self.find_in(world, namespace);
        if !found.is_empty() {
            return Params::Found(found);
        }
        let id = Id {
            of: self.kind.of.clone(),
            namespace: namespace.into(),
            name: self.name.clone(),
        };
        if self.may_find_what_clusters_make() {
            Params::Unknown(Doubt::ForeignParams)
        } else if is_cluster_scoped || self.repository_covers(world, namespace) {
            Params::Absent(id)
        } else {
            Params::Elsewhere(id)
        }
    }

    fn find_in<'a>(&self, world: &World<'a>, namespace: &str) -> Vec<Param<'a>> {
        let mut found = Vec::new();
        if self.name.is_empty() {
            for object in world.all(&self.kind.of, namespace) {
                let is_selected = self.selector.selects(&object.value, Sender::Applier);
                if !is_selected.is_no() {
                    found.push(Param {
                        object,
                        is_selected,
                    });
                }
            }
        } else if let Some(object) = world.get(&self.kind.of, namespace, &self.name) {
            found.push(Param {
                object,
                is_selected: Answer::Yes,
            });
        }
        found
    }

    fn repository_covers(&self, world: &World, namespace: &str) -> bool {
        // A kind without a CRD may be cluster-scoped, unless the binding names a namespace.
        let is_namespaced = self.kind.scope.is_some() || !self.namespace.is_empty();
        is_namespaced && world.namespace(namespace).is_some()
    }

    fn may_find_what_clusters_make(&self) -> bool {
        let name = self.name.as_str();
        let selects_unlabelled =
            name.is_empty() && !self.selector.selects(&Value::Null, Sender::Applier).is_no();
        match (self.kind.of.group.as_str(), self.kind.of.kind.as_str()) {
            ("", "ConfigMap") => selects_unlabelled || name == "kube-root-ca.crt",
            ("", "ServiceAccount") => selects_unlabelled || name == "default",
            ("", "Namespace") => name.is_empty() || name == "default" || name.starts_with("kube-"),
            ("", "Node") => true,
            ("scheduling.k8s.io", "PriorityClass") => {
                selects_unlabelled || name.starts_with("system-")
            }
            ("rbac.authorization.k8s.io", "ClusterRole") => {
                name.starts_with("system:")
                    || matches!(name, "" | "admin" | "cluster-admin" | "edit" | "view")
            }
            _ => false,
        }
    }
}
