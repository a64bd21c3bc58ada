//! A Kubernetes object and its identity.

use std::fmt;

use crate::problem::{Code, Findings, LEVELS_ANNOTATION, Levels, Problem};
use crate::text::{cut, nearest};
use crate::value::{FieldPath, Str, Value, order};

/// The API group of the built-in kinds, and the prefix of beget's annotations.
pub const GROUP: &str = "beget.dev";
pub const FLUX_KUSTOMIZATION: &str = "Kustomization.kustomize.toolkit.fluxcd.io";
pub const APPLICATION: &str = "Application.argoproj.io";
pub const RESOURCE_SET: &str = "ResourceSet.fluxcd.controlplane.io";
pub const HELM_RELEASE: &str = "HelmRelease.helm.toolkit.fluxcd.io";
pub const FLUX_SOURCES: &str = "source.toolkit.fluxcd.io";
pub const FLUX_INSTANCE: &str = "FluxInstance.fluxcd.controlplane.io";

pub const LOCAL_CONFIG: &str = "config.kubernetes.io/local-config";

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
        let of = read_group_kind(&value)?;
        if of.kind.ends_with("List")
            && let Some(problem) = faulty_list(&value)
        {
            return Err(problem);
        }
        let Some(metadata) = value.get("metadata") else {
            return Err(missing_field(&value, "", "metadata"));
        };
        let name = read_name(metadata)?;
        let namespace = read_namespace(metadata)?;
        let id = Id {
            of,
            namespace: namespace.into(),
            name: name.into(),
        };
        Ok(Object { id, value })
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

    pub fn label(&self, key: &str) -> &str {
        self.value["metadata"]["labels"][key].text()
    }

    pub fn owner_references(&self) -> &[Value] {
        self.value["metadata"]["ownerReferences"].items()
    }

    /// Only an object that comes from a cluster has any.
    pub fn managed_fields(&self) -> &[Value] {
        self.value["metadata"]["managedFields"].items()
    }

    /// What an `apiVersion`, a `kind` and a `name` within this object refer to, if that is in the same namespace.
    pub fn referent(&self, reference: &Value) -> Id {
        let (group, _) = split_api_version(reference["apiVersion"].text());
        Id {
            of: GroupKind::new(group, reference["kind"].text()),
            namespace: self.id.namespace.clone(),
            name: reference["name"].text().into(),
        }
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

    /// Whether Kustomize leaves it out of what it builds. It reads the flag as text, with or without quotes.
    pub fn is_local_config(&self) -> bool {
        let flag = self.value["metadata"]["annotations"].get(LOCAL_CONFIG);
        flag.is_some_and(|flag| flag != "false" && *flag != Value::Bool(false))
    }

    pub fn is_encrypted(&self) -> bool {
        self.value["sops"]["mac"].is_set()
    }

    /// Only an object that comes from a cluster can be.
    pub fn is_being_deleted(&self) -> bool {
        self.value.at("metadata.deletionTimestamp").is_set()
    }

    /// Drops what `kubectl get` adds to a manifest. An encrypted one is copied as it is, so it keeps all.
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
        if self.is_encrypted() {
            return;
        }
        self.value.remove("status");
        let metadata = self.value.entry("metadata");
        // Only an exported object has a `uid`, and its owners' UIDs mean nothing to another cluster.
        if metadata["uid"].is_set() {
            metadata.remove("ownerReferences");
            drop_cluster_finalizers(metadata);
        }
        for key in SET_BY_SERVER {
            metadata.remove(key);
        }
        drop_last_applied_configuration(metadata);
    }
}

/// Drops the finalizers that Kubernetes and Metacontroller add by themselves.
fn drop_cluster_finalizers(metadata: &mut Value) {
    let Some(Value::List(finalizers)) = metadata.get_mut("finalizers") else {
        return;
    };
    finalizers.retain(|finalizer| {
        let name = finalizer.text();
        !name.starts_with("kubernetes.io/") && !name.starts_with("metacontroller.io/")
    });
    if finalizers.is_empty() {
        metadata.remove("finalizers");
    }
}

fn drop_last_applied_configuration(metadata: &mut Value) {
    let Some(annotations) = metadata.get_mut("annotations") else {
        return;
    };
    let removed = annotations.remove("kubectl.kubernetes.io/last-applied-configuration");
    if removed.is_some() && annotations.entries().is_empty() {
        metadata.remove("annotations");
    }
}

fn read_group_kind(object: &Value) -> Result<GroupKind, Problem> {
    let api_version = required_string(object, "", "apiVersion")?;
    if !is_api_version(api_version) {
        let message = "`apiVersion` must be `version` or `group/version`";
        return Err(Problem::new(Code::NotAnObject, message).field("apiVersion"));
    }
    let kind = required_string(object, "", "kind")?;
    if !kind
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    {
        let message = "`kind` must be letters and digits";
        return Err(Problem::new(Code::NotAnObject, message).field("kind"));
    }
    let (group, _) = split_api_version(api_version);
    Ok(GroupKind::new(group, kind))
}

fn is_api_version(text: &str) -> bool {
    let (group, version) = split_api_version(text);
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-.".contains(&byte);
    !version.is_empty()
        && !text.starts_with('/')
        && group.bytes().all(is_allowed)
        && version.bytes().all(is_allowed)
}

/// What keeps a value that is meant as a list of objects from being one. A custom kind may end in `List` too.
fn faulty_list(list: &Value) -> Option<Problem> {
    let kind = list["kind"].text();
    let is_core_list = kind == "List" && list["apiVersion"] == "v1";
    if !is_core_list && list["metadata"]["name"].is_set() {
        return None;
    }
    match list.get("items") {
        Some(Value::Null | Value::List(_)) => return None,
        Some(other) => {
            let message = format!("`items` must be a list, not {}", other.type_name());
            let problem = Problem::new(Code::NotAnObject, message).key("items");
            return Some(problem.hint("start each object with `- `"));
        }
        None => {}
    }
    let problem = Problem::new(Code::NotAnObject, format!("this {kind} has no `items`"));
    let written_keys = list.entries().iter().map(|(key, _)| key.as_str());
    match nearest("items", written_keys) {
        Some(typo) => Some(
            problem
                .key(FieldPath::default().key(typo))
                .hint("did you mean `items`?"),
        ),
        None if is_core_list => Some(problem.field("kind").hint("put its objects under `items`")),
        None => None,
    }
}

fn read_name(metadata: &Value) -> Result<&str, Problem> {
    if metadata["name"].is_null() && metadata["generateName"].is_set() {
        let message = "`generateName` without `name`: neither Flux nor Kustomize can apply it";
        return Err(Problem::new(Code::NotAnObject, message)
            .key("metadata.generateName")
            .hint("give the object a `name`"));
    }
    required_string(metadata, "metadata", "name")
}

/// Empty if there is none.
fn read_namespace(metadata: &Value) -> Result<&str, Problem> {
    let namespace = &metadata["namespace"];
    if namespace.is_null() || namespace == "" {
        return Ok("");
    }
    required_string(metadata, "metadata", "namespace")
}

fn required_string<'a>(
    holder: &'a Value,
    holder_path: &str,
    key: &str,
) -> Result<&'a str, Problem> {
    match &holder[key] {
        Value::Str(text) if !text.is_empty() => Ok(text),
        Value::Null | Value::Str(_) => Err(missing_field(holder, holder_path, key)),
        other => Err(not_a_string(other, FieldPath::from(holder_path).key(key))),
    }
}

fn not_a_string(value: &Value, path: FieldPath) -> Problem {
    let message = format!("`{path}` must be a string, not {}", value.type_name());
    let problem = Problem::new(Code::WrongType, message).field(path);
    match value {
        Value::List(_) | Value::Map(_) => problem,
        _ => problem.hint("quote it"),
    }
}

fn missing_field(holder: &Value, holder_path: &str, key: &str) -> Problem {
    let path = FieldPath::from(holder_path).key(key);
    let problem = Problem::new(Code::NotAnObject, format!("this object has no `{path}`"));
    let written_keys = holder.entries().iter().map(|(other, _)| other.as_str());
    match nearest(key, written_keys) {
        Some(typo) if typo != key => problem
            .key(FieldPath::from(holder_path).key(typo))
            .hint(format!("did you mean `{key}`?")),
        _ => problem.field(path).hint(NEEDS),
    }
}

/// One of the objects that [`flatten`] finds.
pub struct FlatItem {
    /// Empty for a value that is no list.
    pub path: FieldPath,
    pub value: Value,
}

/// The objects in a value: the items of a kind that ends in `List`, or else the value itself.
pub fn flatten(mut value: Value) -> Vec<FlatItem> {
    let is_list = value["kind"].text().ends_with("List")
        && matches!(value.get("items"), Some(Value::Null | Value::List(_)));
    if !is_list {
        return vec![FlatItem {
            path: FieldPath::default(),
            value,
        }];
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
        for inner in flatten(item) {
            let path = FieldPath::from("items").index(index).join(&inner.path);
            objects.push(FlatItem {
                path,
                value: inner.value,
            });
        }
    }
    objects
}

pub fn split_api_version(api_version: &str) -> (&str, &str) {
    cut(api_version, b'/').unwrap_or(("", api_version))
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
        match text.strip_prefix(self.kind.as_str()) {
            None => false,
            Some(rest) if self.group.is_empty() => rest.is_empty(),
            Some(rest) => rest.strip_prefix('.') == Some(&self.group),
        }
    }

    pub fn is_secret(&self) -> bool {
        self.is("Secret")
    }

    /// An empty collection for the problems in an object of this kind.
    pub fn findings<'a>(&self) -> Findings<'a> {
        if self.is_secret() {
            Findings::for_secret()
        } else {
            Findings::default()
        }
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
        if self.group.is_empty() {
            write!(f, "{}", self.kind)
        } else {
            write!(f, "{}.{}", self.kind, self.group)
        }
    }
}

impl Id {
    pub fn in_namespace(&self, namespace: &str) -> Id {
        Id {
            namespace: namespace.into(),
            ..self.clone()
        }
    }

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
        let between = if self.namespace.is_empty() { "" } else { "/" };
        [&self.of.kind, "/", &self.namespace, between, &self.name].concat()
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
