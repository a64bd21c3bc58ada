//! Kubernetes' own kinds, from `schemas/kubernetes.jsonl`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::definitions::{Body, NamedSchemas};
use super::{Dialect, Node, Schema};
use crate::object::{GroupKind, Scope};
use crate::value::{Str, Value, from_json};

pub(super) struct NativeKind {
    pub plural: Str,
    pub scope: Scope,
    pub versions: Vec<NativeVersion>,
}

pub(super) struct NativeVersion {
    pub name: Str,
    pub schema: Schema,
}

/// The kinds of one release of Kubernetes.
pub struct Release {
    /// Such as `v1.34.3`.
    pub version: String,
    pub(super) kinds: BTreeMap<GroupKind, NativeKind>,
    /// What `metadata` is in every kind, a custom one too.
    pub(super) object_meta: Arc<Schema>,
}

impl Release {
    /// The release whose schemas are built into beget.
    pub fn embedded() -> Arc<Release> {
        let text = include_str!("../../schemas/kubernetes.jsonl");
        Arc::new(Release::read(text))
    }

    /// Such as 34.
    pub fn minor(&self) -> u32 {
        let minor = self.version.split('.').nth(1).unwrap_or_default();
        minor.parse().expect("the version has a minor number")
    }

    pub fn has(&self, kind: &GroupKind) -> bool {
        self.kinds.contains_key(kind)
    }

    /// The first line lists the kinds. Each other is `["name",{…}]`, and stays text until its schema is needed.
    fn read(text: &'static str) -> Release {
        let mut lines = text.lines();
        let first_line = lines.next().unwrap_or_default();
        let index = from_json(first_line.as_bytes()).expect("the first line is JSON");
        let definitions = NamedSchemas::new(Dialect::Native, lines.filter_map(split_definition));
        Release {
            version: index["version"].text().into(),
            kinds: read_kinds(index["kinds"].items(), &definitions),
            object_meta: Arc::new(schema_of("meta.v1.ObjectMeta", &definitions)),
        }
    }
}

fn split_definition(line: &'static str) -> Option<(String, Body)> {
    let inner = line.strip_prefix("[\"")?.strip_suffix(']')?;
    let (name, json) = inner.split_once("\",")?;
    Some((name.into(), Body::Embedded(json)))
}

/// There is a row for each version of each kind.
fn read_kinds(rows: &[Value], definitions: &Arc<NamedSchemas>) -> BTreeMap<GroupKind, NativeKind> {
    let mut kinds = BTreeMap::new();
    for row in rows {
        let [group, version, kind, plural, namespaced, definition] = row.items() else {
            unreachable!("six columns")
        };
        let scope = if namespaced.is_true() {
            Scope::Namespaced
        } else {
            Scope::Cluster
        };
        let native = kinds
            .entry(GroupKind::new(group.text(), kind.text()))
            .or_insert(NativeKind {
                plural: plural.text().into(),
                scope,
                versions: Vec::new(),
            });
        native.versions.push(NativeVersion {
            name: version.text().into(),
            schema: schema_of(definition.text(), definitions),
        });
    }
    kinds
}

fn schema_of(definition: &str, definitions: &Arc<NamedSchemas>) -> Schema {
    Schema {
        root: Node {
            reference: definitions.index_of(definition),
            ..Node::default()
        },
        definitions: definitions.clone(),
        object_meta: None,
    }
}

/// The server publishes `required` and `enum`, but validates with Go code. These are published and not enforced, or
/// are enforced only in some places, where a rule in `check` does it. The fields are listed by their Go type.
const NOT_ENFORCED: &[(&str, &[&str])] = &[
    ("APIServiceSpec", &["groupPriorityMinimum"]),
    ("CSIDriver", &["spec"]),
    ("CSINode", &["spec"]),
    ("CSINodeSpec", &["drivers"]),
    ("ClusterTrustBundleProjection", &["path"]),
    ("ContainerRestartRule", &["action"]),
    ("ContainerRestartRuleOnExitCodes", &["operator"]),
    ("ControllerRevision", &["revision"]),
    ("CustomResourceDefinitionVersion", &["served", "storage"]),
    ("EndpointSlice", &["endpoints"]),
    ("Event", &["eventTime", "involvedObject"]),
    ("FileKeySelector", &["key", "path", "volumeName"]),
    ("HTTPHeader", &["value"]),
    ("ISCSIPersistentVolumeSource", &["lun"]),
    ("ISCSIVolumeSource", &["lun"]),
    ("ImageVolumeSource", &["pullPolicy"]),
    ("Lifecycle", &["stopSignal"]),
    ("LimitRangeSpec", &["limits"]),
    ("PodCertificateProjection", &["keyType", "signerName"]),
    ("PodFailurePolicy", &["rules"]),
    ("PodFailurePolicyOnPodConditionsPattern", &["status"]),
    ("PreferredSchedulingTerm", &["preference"]),
    ("PriorityClass", &["value"]),
    ("RoleRef", &["apiGroup"]),
    ("SecurityContext", &["procMount"]),
    ("SleepAction", &["seconds"]),
    ("Sysctl", &["value"]),
    ("TokenRequest", &["audience"]),
    ("TypedLocalObjectReference", &["kind"]),
];

/// Takes out of a definition, such as `core.v1.Sysctl`, the `required` and `enum` that the server does not enforce.
pub(super) fn drop_unenforced(definition: &str, node: &mut Node) {
    let go_type = definition.rsplit('.').next().unwrap_or_default();
    node.required.retain(|field| is_enforced(go_type, field));
    for (field, property) in &mut node.properties {
        if !property.choices.is_empty() && !is_enforced(go_type, field) {
            property.choices.clear();
        }
    }
}

fn is_enforced(go_type: &str, field: &str) -> bool {
    // The server ignores a manifest's status, once it has the right types.
    let is_status = go_type.ends_with("Status")
        || (go_type.ends_with("Condition") && go_type != "MatchCondition");
    let is_listed = NOT_ENFORCED
        .iter()
        .any(|(listed_type, fields)| *listed_type == go_type && fields.contains(&field));
    !is_status && !is_listed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_unenforced_field_is_in_the_embedded_schemas() {
        let mut fields_in_schemas = Vec::new();
        for line in include_str!("../../schemas/kubernetes.jsonl")
            .lines()
            .skip(1)
        {
            let row = from_json(line.as_bytes()).unwrap();
            let [name, schema] = row.items() else {
                panic!("{line}")
            };
            let go_type = name.text().rsplit('.').next().unwrap();
            for (field, _) in schema["properties"].entries() {
                fields_in_schemas.push(format!("{go_type}.{field}"));
            }
        }
        for (go_type, fields) in NOT_ENFORCED {
            for field in *fields {
                let entry = format!("{go_type}.{field}");
                assert!(fields_in_schemas.contains(&entry), "{entry}");
            }
        }
    }
}
