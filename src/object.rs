//! A Kubernetes object and its identity.

use std::fmt;

use crate::problem::{Code, LEVELS_ANNOTATION, Levels, Problem};
use crate::text::nearest;
use crate::value::{FieldPath, Str, Value, order};

/// The API group of the built-in kinds, and the prefix of beget's annotations.
pub const GROUP: &str = "beget.dev";

const NEEDS: &str = "every object needs `apiVersion`, `kind` and `metadata.name`";

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub id: Id,
    pub value: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GroupKind {
    pub kind: Str,
    pub group: Str,
}

/// What makes two manifests the same object to a cluster. The version is not part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Id {
    pub of: GroupKind,
    /// Empty if the object is cluster-scoped.
    pub namespace: Str,
    pub name: Str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
pub enum Scope {
    #[default]
    Namespaced,
    Cluster,
}

impl Object {
    /// Requires `apiVersion`, `kind` and `metadata.name`.
    pub fn new(value: Value) -> Result<Object, Problem> {
        if value.as_map().is_none() {
            let message = format!("expected a Kubernetes object, found {}", value.type_name());
            return Err(Problem::new(Code::NotAnObject, message).hint(NEEDS));
        }
        let api_version = required(&value, "", "apiVersion")?;
        let (group, version) = split_api_version(api_version);
        let in_version = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
        if version.is_empty()
            || api_version.starts_with('/')
            || !group.bytes().chain(version.bytes()).all(in_version)
        {
            return Err(Problem::new(
                Code::NotAnObject,
                "`apiVersion` must be `version` or `group/version`",
            )
            .field("apiVersion"));
        }
        let kind = required(&value, "", "kind")?;
        if !kind
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
        {
            return Err(
                Problem::new(Code::NotAnObject, "`kind` must be letters and digits").field("kind"),
            );
        }
        let metadata = value
            .get("metadata")
            .ok_or_else(|| absent(&value, "", "metadata"))?;
        if metadata["name"].is_null() && metadata["generateName"].is_set() {
            return Err(Problem::new(
                Code::NotAnObject,
                "`generateName` without `name`: neither Flux nor Kustomize can apply it",
            )
            .key("metadata.generateName")
            .hint("give the object a `name`"));
        }
        let name = required(metadata, "metadata", "name")?;
        let unset = metadata["namespace"].is_null() || metadata["namespace"] == "";
        let namespace = if unset {
            ""
        } else {
            required(metadata, "metadata", "namespace")?
        };
        Ok(Object {
            id: Id {
                of: GroupKind::new(group, kind),
                namespace: namespace.into(),
                name: name.into(),
            },
            value,
        })
    }

    pub fn api_version(&self) -> &str {
        self.value["apiVersion"].text()
    }

    pub fn version(&self) -> &str {
        split_api_version(self.api_version()).1
    }

    pub fn annotation(&self, key: &str) -> &str {
        self.value["metadata"]["annotations"][key].text()
    }

    /// The repository's levels of checks, with this object's own over them.
    pub fn levels(&self, repository: &Levels) -> Levels {
        repository.with_annotation(self.annotation(LEVELS_ANNOTATION))
    }

    pub fn has_own_levels(&self) -> bool {
        !self.annotation(LEVELS_ANNOTATION).is_empty()
    }

    pub fn faults_in_levels(&self) -> Vec<Problem> {
        Levels::faults_in(self.annotation(LEVELS_ANNOTATION))
    }

    pub fn is_encrypted(&self) -> bool {
        self.value["sops"]["mac"].is_set()
    }

    /// Drops what `kubectl get` adds to a manifest.
    pub fn drop_server_fields(&mut self) {
        const SET_BY_SERVER: [&str; 8] = [
            "creationTimestamp",
            "deletionGracePeriodSeconds",
            "deletionTimestamp",
            "generation",
            "managedFields",
            "resourceVersion",
            "selfLink",
            "uid",
        ];
        self.value.remove("status");
        let metadata = self.value.entry("metadata");
        // Only an exported object has a `uid`, and its owners' UIDs mean nothing to another cluster.
        if metadata["uid"].is_set() {
            metadata.remove("ownerReferences");
            if let Some(Value::List(finalizers)) = metadata.get_mut("finalizers") {
                finalizers.retain(|name| {
                    !["kubernetes.io/", "metacontroller.io/"]
                        .iter()
                        .any(|own| name.text().starts_with(own))
                });
                if finalizers.is_empty() {
                    metadata.remove("finalizers");
                }
            }
        }
        for key in SET_BY_SERVER {
            metadata.remove(key);
        }
        if let Some(annotations) = metadata.get_mut("annotations")
            && annotations
                .remove("kubectl.kubernetes.io/last-applied-configuration")
                .is_some()
            && annotations.entries().is_empty()
        {
            metadata.remove("annotations");
        }
    }
}

fn required<'a>(holder: &'a Value, at: &str, key: &str) -> Result<&'a str, Problem> {
    let path = || FieldPath::from(at).key(key);
    match &holder[key] {
        Value::Str(text) if !text.is_empty() => Ok(text),
        Value::Null | Value::Str(_) => Err(absent(holder, at, key)),
        other => {
            let problem = Problem::new(
                Code::WrongType,
                format!("`{}` must be a string, not {}", path(), other.type_name()),
            );
            let is_scalar = !matches!(other, Value::List(_) | Value::Map(_));
            Err(if is_scalar {
                problem.hint("quote it")
            } else {
                problem
            }
            .field(path()))
        }
    }
}

fn absent(holder: &Value, at: &str, key: &str) -> Problem {
    let problem = Problem::new(
        Code::NotAnObject,
        format!("this object has no `{}`", FieldPath::from(at).key(key)),
    );
    match nearest(
        key,
        holder.entries().iter().map(|(other, _)| other.as_str()),
    )
    .filter(|other| *other != key)
    {
        Some(typo) => problem
            .key(FieldPath::from(at).key(typo))
            .hint(format!("did you mean `{key}`?")),
        None => problem.field(FieldPath::from(at).key(key)).hint(NEEDS),
    }
}

/// The objects in a value: the items of a kind that ends in `List`, or else the value itself.
pub fn flatten(mut value: Value) -> Vec<(FieldPath, Value)> {
    let is_list = value["kind"].text().ends_with("List")
        && matches!(value.get("items"), Some(Value::Null | Value::List(_)));
    if !is_list {
        return vec![(FieldPath::default(), value)];
    }
    let Some(Value::List(items)) = value.remove("items") else {
        return Vec::new();
    };
    let item_kind = value["kind"]
        .text()
        .strip_suffix("List")
        .unwrap_or_default();
    let mut objects = Vec::new();
    for (index, mut item) in items.into_iter().enumerate() {
        // The API server leaves these out of a typed list's items.
        if !item_kind.is_empty()
            && item.as_map().is_some()
            && item["kind"].is_null()
            && item["apiVersion"].is_null()
        {
            item.set("kind", item_kind);
            item.set("apiVersion", value["apiVersion"].clone());
        }
        objects.extend(
            flatten(item)
                .into_iter()
                .map(|(path, item)| (FieldPath::from("items").index(index).join(&path), item)),
        );
    }
    objects
}

pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

pub fn join_api_version(group: &str, version: &str) -> String {
    if group.is_empty() {
        version.into()
    } else {
        format!("{group}/{version}")
    }
}

impl GroupKind {
    pub fn new(group: &str, kind: &str) -> GroupKind {
        GroupKind {
            group: group.into(),
            kind: kind.into(),
        }
    }

    /// Reads `Kind.group`, or `Kind` for the core group.
    pub fn parse(text: &str) -> GroupKind {
        let (kind, group) = text.split_once('.').unwrap_or((text, ""));
        GroupKind::new(group, kind)
    }

    /// Compares with `Kind.group`.
    pub fn is(&self, text: &str) -> bool {
        let rest = text.strip_prefix(self.kind.as_str());
        rest.is_some_and(|rest| {
            if self.group.is_empty() {
                rest.is_empty()
            } else {
                rest.strip_prefix('.') == Some(&self.group)
            }
        })
    }

    pub fn is_secret(&self) -> bool {
        self.is("Secret")
    }

    pub fn is_crd(&self) -> bool {
        self.is("CustomResourceDefinition.apiextensions.k8s.io")
    }

    /// Whether the kind alone is clear enough, in a file name or a report.
    pub fn has_familiar_group(&self) -> bool {
        self.group == GROUP || !self.group.contains('.') || self.group.ends_with(".k8s.io")
    }

    /// `Kind`, or `Kind.group` where the group is needed.
    pub fn label(&self) -> String {
        if self.has_familiar_group() {
            self.kind.to_string()
        } else {
            self.to_string()
        }
    }
}

impl Ord for GroupKind {
    fn cmp(&self, other: &GroupKind) -> std::cmp::Ordering {
        order(&self.kind, &other.kind).then_with(|| order(&self.group, &other.group))
    }
}

impl PartialOrd for GroupKind {
    fn partial_cmp(&self, other: &GroupKind) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for GroupKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}{}{}",
            self.kind,
            if self.group.is_empty() { "" } else { "." },
            self.group
        )
    }
}

impl Id {
    /// `namespace/name`, or `name`.
    pub fn qualified_name(&self) -> String {
        if self.namespace.is_empty() {
            self.name.to_string()
        } else {
            format!("{}/{}", self.namespace, self.name)
        }
    }

    /// How a parent is named: `Job/atlas/retrain`.
    pub fn as_parent(&self) -> String {
        format!("{}/{}", self.of.kind, self.qualified_name())
    }

    /// `Job.beget.dev/atlas/retrain`, which [`Id::parse`] reads.
    pub fn in_full(&self) -> String {
        format!("{}/{}", self.of, self.qualified_name())
    }

    pub fn parse(text: &str) -> Option<Id> {
        let (kind, rest) = text.split_once('/')?;
        let (namespace, name) = rest.split_once('/').unwrap_or(("", rest));
        Some(Id {
            of: GroupKind::parse(kind),
            namespace: namespace.into(),
            name: name.into(),
        })
    }
}

/// How any other object is named: `ConfigMap atlas/settings`.
impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.of.label(), self.qualified_name())
    }
}
