//! Kubernetes' own kinds, from `schemas/kubernetes*.jsonl`.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::definitions::{Body, NamedSchemas};
use super::{Dialect, Node, Schema};
use crate::object::{GroupKind, Scope};
use crate::value::{Str, Value, from_json};

static DEFAULT_FILE: &str = include_str!("../../schemas/kubernetes.jsonl");
/// In the order of [`Release::MINORS`]. The others have only the definitions that differ from the default's.
static FILES: [&str; 5] = [
    include_str!("../../schemas/kubernetes-1.33.jsonl"),
    DEFAULT_FILE,
    include_str!("../../schemas/kubernetes-1.35.jsonl"),
    include_str!("../../schemas/kubernetes-1.36.jsonl"),
    include_str!("../../schemas/kubernetes-1.37.jsonl"),
];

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
    minor: u32,
    /// Sorted. Each object is looked up in it a dozen times.
    pub(super) kinds: IndexMap<GroupKind, NativeKind, FxBuildHasher>,
    /// What `metadata` is in every kind, a custom one too.
    pub(super) object_meta: Arc<Schema>,
}

impl Release {
    /// The minor numbers of the releases that beget knows.
    pub const MINORS: RangeInclusive<u32> = 33..=37;
    /// Of an environment that names none. Charts see it, so it is part of the output's format.
    pub const DEFAULT_MINOR: u32 = 34;

    /// The default release.
    #[cfg(test)]
    pub fn embedded() -> Arc<Release> {
        Release::of(Release::DEFAULT_MINOR)
    }

    /// `minor` must be among [`Release::MINORS`]. Each release is read when it is first asked for.
    pub fn of(minor: u32) -> Arc<Release> {
        static READ: [OnceLock<Arc<Release>>; FILES.len()] =
            [const { OnceLock::new() }; FILES.len()];
        let index = (minor - Release::MINORS.start()) as usize;
        READ[index]
            .get_or_init(|| Arc::new(Release::read(minor, FILES[index])))
            .clone()
    }

    /// Such as 34.
    pub fn minor(&self) -> u32 {
        self.minor
    }

    pub fn has(&self, kind: &GroupKind) -> bool {
        self.kinds.contains_key(kind)
    }

    /// The hint for a field or a kind that this release lacks, and the releases in `minors` have.
    pub fn only_in_others(&self, minors: &[u32]) -> Option<String> {
        let first = *minors.first()?;
        let last = *minors.last()?;
        let releases = if last == *Release::MINORS.end() {
            format!("from Kubernetes 1.{first} on")
        } else if first == last {
            format!("only in Kubernetes 1.{first}")
        } else {
            format!("only in Kubernetes 1.{first} to 1.{last}")
        };
        Some(format!(
            "it exists {releases}, and this environment has 1.{}; `kubernetes` in beget.yaml sets that",
            self.minor
        ))
    }

    /// The first line lists the kinds. Each other is `["name",{…}]`, and stays text until its schema is needed.
    fn read(minor: u32, text: &'static str) -> Release {
        let mut lines = text.lines();
        let first_line = lines.next().unwrap_or_default();
        let index = from_json(first_line.as_bytes()).expect("the first line is JSON");
        let own = lines.filter_map(split_definition);
        let definitions = if minor == Release::DEFAULT_MINOR {
            NamedSchemas::new(Dialect::Native, own)
        } else {
            let mut all: BTreeMap<String, Body> =
                DEFAULT_FILE.lines().filter_map(split_definition).collect();
            all.extend(own);
            NamedSchemas::new(Dialect::Native, all)
        };
        Release {
            minor,
            kinds: IndexMap::from_iter(read_kinds(index["kinds"].items(), &definitions)),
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
    ("DeviceClass", &["spec"]),
    ("EndpointSlice", &["endpoints"]),
    ("Event", &["eventTime", "involvedObject"]),
    ("FileKeySelector", &["key", "path", "volumeName"]),
    ("ForZone", &["name"]),
    ("HTTPHeader", &["value"]),
    ("ISCSIPersistentVolumeSource", &["lun"]),
    ("ISCSIVolumeSource", &["lun"]),
    ("ImageVolumeSource", &["pullPolicy"]),
    ("Lifecycle", &["stopSignal"]),
    ("LimitRangeSpec", &["limits"]),
    ("NetworkPolicySpec", &["podSelector"]),
    ("PodCertificateProjection", &["keyType", "signerName"]),
    ("PodFailurePolicy", &["rules"]),
    ("PodFailurePolicyOnPodConditionsPattern", &["status"]),
    ("PreferredSchedulingTerm", &["preference"]),
    ("PriorityClass", &["value"]),
    ("ResourceClaim", &["spec"]),
    ("ResourceClaimTemplate", &["spec"]),
    ("ResourceClaimTemplateSpec", &["spec"]),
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
    fn each_release_has_its_own_file_and_all_that_it_refers_to() {
        assert_eq!(Release::MINORS.count(), FILES.len());
        for (minor, file) in Release::MINORS.zip(FILES) {
            let release = Release::of(minor);
            assert!(file.contains(&format!(r#""version":"v1.{minor}."#)));
            for rest in file.split(r#""$ref":""#).skip(1) {
                let (name, _) = rest.split_once('"').unwrap();
                let index = release.object_meta.definitions.index_of(name);
                assert!(index.is_some(), "1.{minor} lacks {name}");
            }
        }
    }

    #[test]
    fn every_unenforced_field_is_in_the_embedded_schemas() {
        let mut fields_in_schemas = Vec::new();
        for line in DEFAULT_FILE.lines().skip(1) {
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
