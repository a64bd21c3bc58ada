//! Kubernetes' own kinds, from `schemas/kubernetes.jsonl`.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Body, Definitions, Dialect, Node, Schema};
use crate::object::{GroupKind, Scope};
use crate::value::{Str, from_json};

pub(super) struct Native {
    pub plural: Str,
    pub scope: Scope,
    pub versions: Vec<(Str, Schema)>,
}

/// The kinds of one release of Kubernetes.
pub struct Release {
    /// Such as `v1.34.3`.
    pub version: String,
    pub(super) kinds: BTreeMap<GroupKind, Native>,
    /// What `metadata` is in every kind, a custom one too.
    pub(super) object_meta: Arc<Schema>,
}

impl Release {
    /// The release whose schemas are built into beget.
    pub fn embedded() -> Arc<Release> {
        Arc::new(Release::read(include_str!(
            "../../schemas/kubernetes.jsonl"
        )))
    }

    pub fn has(&self, kind: &GroupKind) -> bool {
        self.kinds.contains_key(kind)
    }

    /// The first line lists the kinds. Each other is `["name",{…}]`, and stays text until its schema is needed.
    fn read(text: &'static str) -> Release {
        let mut lines = text.lines();
        let head =
            from_json(lines.next().unwrap_or_default().as_bytes()).expect("the first line is JSON");
        let bodies = lines.filter_map(|line| {
            line.strip_prefix("[\"")?
                .strip_suffix(']')?
                .split_once("\",")
        });
        let definitions = Definitions::new(
            Dialect::Native,
            bodies.map(|(name, json)| (name.into(), Body::Embedded(json))),
        );
        let schema_named = |name: &str| Schema {
            root: Node {
                reference: definitions.find(name),
                ..Node::default()
            },
            definitions: definitions.clone(),
            object_meta: None,
        };
        let mut kinds = BTreeMap::new();
        for row in head["kinds"].items() {
            let [group, version, kind, plural, namespaced, name] = row.items() else {
                unreachable!("six columns")
            };
            let scope = if namespaced.is_true() {
                Scope::Namespaced
            } else {
                Scope::Cluster
            };
            let native = kinds
                .entry(GroupKind::new(group.text(), kind.text()))
                .or_insert(Native {
                    plural: plural.text().into(),
                    scope,
                    versions: Vec::new(),
                });
            native
                .versions
                .push((version.text().into(), schema_named(name.text())));
        }
        Release {
            version: head["version"].text().into(),
            kinds,
            object_meta: Arc::new(schema_named("meta.v1.ObjectMeta")),
        }
    }
}

/// The server publishes `required` and `enum`, but validates with Go code. These are published and not enforced, or
/// are enforced only in some places, where a rule in `check` does it.
const NOT_ENFORCED: &str = "
    APIServiceSpec.groupPriorityMinimum ControllerRevision.revision CustomResourceDefinitionVersion.served
    CustomResourceDefinitionVersion.storage CSIDriver.spec CSINode.spec CSINodeSpec.drivers EndpointSlice.endpoints
    Event.eventTime Event.involvedObject HTTPHeader.value ISCSIPersistentVolumeSource.lun ISCSIVolumeSource.lun
    LimitRangeSpec.limits PodFailurePolicy.rules PreferredSchedulingTerm.preference PriorityClass.value RoleRef.apiGroup
    SleepAction.seconds Sysctl.value TokenRequest.audience Lifecycle.stopSignal ImageVolumeSource.pullPolicy
    SecurityContext.procMount ContainerRestartRule.action ContainerRestartRuleOnExitCodes.operator
    ClusterTrustBundleProjection.path PodCertificateProjection.signerName PodCertificateProjection.keyType
    PodFailurePolicyOnPodConditionsPattern.status TypedLocalObjectReference.kind
    FileKeySelector.volumeName FileKeySelector.path FileKeySelector.key
";

pub(super) fn correct(definition: &str, node: &mut Node) {
    let name = definition.rsplit('.').next().unwrap_or_default();
    // The server ignores a manifest's status, once it has the right types.
    let is_status =
        name.ends_with("Status") || (name.ends_with("Condition") && name != "MatchCondition");
    let lenient: Vec<&str> = NOT_ENFORCED
        .split_whitespace()
        .filter_map(|entry| entry.strip_prefix(name)?.strip_prefix('.'))
        .collect();
    let is_lenient = |field: &str| is_status || lenient.contains(&field);
    node.required.retain(|field| !is_lenient(field));
    node.properties
        .iter_mut()
        .filter(|(field, _)| is_lenient(field))
        .for_each(|(_, field)| field.choices.clear());
}
