//! Fields and values that a release's schemas have, while their feature gate is off by default.

use std::ops::RangeInclusive;

use super::places::{pod_of, visit};
use crate::check::server::containers;
use crate::object::Object;
use crate::problem::{Code, Findings, Problem};
use crate::schema::Release;
use crate::value::{FieldPath, Value};

const MOST_DROPPED: usize = 100;

const OF_PODS: &[Gated] = &[
    Gated::new("containers.restartPolicy", "ContainerRestartRules", 33..=33).refused(),
    Gated::new("containers.restartPolicy", "ContainerRestartRules", 34..=34),
    Gated::new(
        "initContainers.restartPolicy",
        "ContainerRestartRules",
        33..=33,
    )
    .only(|value| value != "Always")
    .refused(),
    Gated::new(
        "initContainers.restartPolicy",
        "ContainerRestartRules",
        34..=34,
    )
    .only(|value| value != "Always"),
    Gated::new("evictionResponders", "EvictionRequestAPI", 37..=37),
    Gated::new("hostnameOverride", "HostnameOverride", 34..=34),
    Gated::new("resourceClaims", "DynamicResourceAllocation", 33..=33),
    Gated::new("resources", "PodLevelResources", 33..=33),
    Gated::new("schedulingGroup", "GenericWorkload", 36..=37),
    Gated::new(
        "securityContext.seLinuxChangePolicy",
        "SELinuxMount",
        33..=36,
    )
    .only(|value| value == "MountOption")
    .refused(),
    Gated::new(
        "tolerations.operator",
        "TaintTolerationComparisonOperators",
        35..=37,
    )
    .only(|value| value == "Gt" || value == "Lt")
    .refused(),
    Gated::new("workloadRef", "GenericWorkload", 35..=35),
];
const OF_CONTAINERS: &[Gated] = &[
    Gated::new("env.valueFrom.fileKeyRef", "EnvFiles", 34..=34).refused(),
    Gated::new("lifecycle.stopSignal", "ContainerStopSignals", 33..=37),
    Gated::new("resources.claims", "DynamicResourceAllocation", 33..=33),
    Gated::new("restartPolicyRules", "ContainerRestartRules", 34..=34),
    Gated::new(
        "volumeMounts.bindMountOptions",
        "VolumeBindMountOptions",
        37..=37,
    ),
];
const OF_ACTIONS: &[Gated] = &[
    Gated::new("grpc.mode", "GRPCContainerProbeTLS", 37..=37),
    Gated::new("httpGet.protocol", "H2CContainerProbe", 37..=37),
];
const OF_VOLUMES: &[Gated] = &[
    Gated::new("emptyDir.mode", "EmptyDirVolumeMode", 37..=37),
    Gated::new("image", "ImageVolume", 33..=34),
    Gated::new(
        "projected.sources.clusterTrustBundle",
        "ClusterTrustBundleProjection",
        33..=36,
    ),
    Gated::new(
        "projected.sources.podCertificate",
        "PodCertificateRequest",
        34..=36,
    ),
];
const OF_FILE_SOURCES: &[Gated] = &[
    Gated::new("defaultUser", "AtomicWriteVolumeUserFields", 37..=37),
    Gated::new("items.user", "AtomicWriteVolumeUserFields", 37..=37),
    Gated::new("user", "AtomicWriteVolumeUserFields", 37..=37),
];
const OF_AUTOSCALERS: &[Gated] = &[
    Gated::new(
        "behavior.scaleDown.tolerance",
        "HPAConfigurableTolerance",
        33..=34,
    ),
    Gated::new(
        "behavior.scaleUp.tolerance",
        "HPAConfigurableTolerance",
        33..=34,
    ),
];
const OF_CLAIMS: &[Gated] = &[
    Gated::new(
        "dataSourceRef.namespace",
        "CrossNamespaceVolumeDataSource",
        33..=37,
    ),
    Gated::new(
        "volumeAttributesClassName",
        "VolumeAttributesClass",
        33..=33,
    ),
];
const OF_CRON_JOBS: &[Gated] = &[Gated::new(
    "jobTemplate.spec.scheduling",
    "WorkloadWithJob",
    37..=37,
)];
const OF_DRIVERS: &[Gated] = &[
    Gated::new(
        "nodeAllocatableUpdatePeriodSeconds",
        "MutableCSINodeAllocatableCount",
        33..=34,
    ),
    Gated::new(
        "preventPodSchedulingIfMissing",
        "VolumeLimitScaling",
        36..=36,
    ),
];
const OF_ENDPOINT_SLICES: &[Gated] = &[Gated::new(
    "endpoints.hints.forNodes",
    "PreferSameTrafficDistribution",
    33..=33,
)];
const OF_JOBS: &[Gated] = &[Gated::new("scheduling", "WorkloadWithJob", 37..=37)];
const OF_SERVICES: &[Gated] = &[Gated::new(
    "trafficDistribution",
    "PreferSameTrafficDistribution",
    33..=33,
)
.only(|value| value == "PreferSameZone" || value == "PreferSameNode")
.refused()];
const OF_STATEFUL_SETS: &[Gated] = &[
    Gated::new(
        "updateStrategy.rollingUpdate.maxUnavailable",
        "MaxUnavailableStatefulSet",
        33..=36,
    ),
    Gated::new(
        "updateStrategy.type",
        "StatefulSetRecreateStrategy",
        37..=37,
    )
    .only(|value| value == "Recreate")
    .refused(),
];

/// Reports each gated field, and returns those that the server drops.
pub fn check<'v>(minor: u32, object: &'v Object, findings: &mut Findings<'v>) -> Vec<FieldPath> {
    let mut search = Search {
        minor,
        root: &object.value,
        findings,
        dropped: Vec::new(),
    };
    let of_spec = match object.id.of.kind.as_str() {
        "CSIDriver" => OF_DRIVERS,
        "CronJob" => OF_CRON_JOBS,
        "HorizontalPodAutoscaler" => OF_AUTOSCALERS,
        "Job" => OF_JOBS,
        "PersistentVolume" | "PersistentVolumeClaim" => OF_CLAIMS,
        "Service" => OF_SERVICES,
        "StatefulSet" => OF_STATEFUL_SETS,
        _ => &[],
    };
    search.within(&object.value["spec"], of_spec);
    if object.id.of.is("EndpointSlice.discovery.k8s.io") {
        search.within(&object.value, OF_ENDPOINT_SLICES);
    }
    if let Some(pod) = pod_of(object) {
        search.within_pod(&pod["spec"]);
    }
    search.dropped
}

struct Gated {
    path: &'static str,
    gate: &'static str,
    /// The minor numbers of the releases in which the field exists and the gate is off.
    off_in: RangeInclusive<u32>,
    applies_to: fn(&Value) -> bool,
    outcome: Outcome,
}

#[derive(PartialEq)]
enum Outcome {
    Dropped,
    Refused,
}

impl Gated {
    const fn new(path: &'static str, gate: &'static str, off_in: RangeInclusive<u32>) -> Gated {
        Gated {
            path,
            gate,
            off_in,
            applies_to: |_| true,
            outcome: Outcome::Dropped,
        }
    }

    const fn only(self, applies_to: fn(&Value) -> bool) -> Gated {
        Gated { applies_to, ..self }
    }

    const fn refused(self) -> Gated {
        Gated {
            outcome: Outcome::Refused,
            ..self
        }
    }

    fn problem(&self, minor: u32) -> Problem {
        let verb = match self.outcome {
            Outcome::Dropped => "drops",
            Outcome::Refused => "refuses",
        };
        let key = self.path.rsplit('.').next().unwrap_or_default();
        let message = format!(
            "Kubernetes 1.{minor} {verb} this `{key}`, as the feature gate {} is off by default",
            self.gate
        );
        // A repository that names no release may be for any cluster.
        let problem = if minor == Release::DEFAULT_MINOR {
            Problem::note(Code::NotChecked, message)
        } else if self.outcome == Outcome::Dropped {
            Problem::warning(Code::NotChecked, message)
        } else {
            Problem::new(Code::Enum, message)
        };
        let hint = format!(
            "leave it out; or, if the cluster has that gate on, annotate the object with `beget.dev/checks: {}=off`",
            problem.code.name()
        );
        problem.hint(hint)
    }
}

struct Search<'s, 'v> {
    minor: u32,
    root: &'v Value,
    findings: &'s mut Findings<'v>,
    dropped: Vec<FieldPath>,
}

impl<'v> Search<'_, 'v> {
    fn within_pod(&mut self, spec: &'v Value) {
        self.within(spec, OF_PODS);
        for container in containers(spec) {
            self.within(container, OF_CONTAINERS);
            for (key, field) in container.entries() {
                if key.ends_with("Probe") {
                    self.within(field, OF_ACTIONS);
                }
            }
            for (_, hook) in container["lifecycle"].entries() {
                self.within(hook, OF_ACTIONS);
            }
        }
        for volume in spec["volumes"].items() {
            self.within(volume, OF_VOLUMES);
            for key in ["configMap", "downwardAPI", "projected", "secret"] {
                self.within(&volume[key], OF_FILE_SOURCES);
            }
            for projection in volume["projected"]["sources"].items() {
                for (_, source) in projection.entries() {
                    self.within(source, OF_FILE_SOURCES);
                }
            }
        }
    }

    fn within(&mut self, holder: &'v Value, fields: &[Gated]) {
        for gated in fields {
            if gated.off_in.contains(&self.minor) {
                visit(holder, gated.path, &mut |value| self.report(gated, value));
            }
        }
    }

    fn report(&mut self, gated: &Gated, value: &'v Value) {
        let is_empty_list = matches!(value, Value::List(items) if items.is_empty());
        if is_empty_list || !(gated.applies_to)(value) {
            return;
        }
        // Finding a path takes a walk through the object, so their number is bounded as that of problems is.
        if gated.outcome == Outcome::Dropped {
            if self.dropped.len() >= MOST_DROPPED {
                return;
            }
            self.dropped.extend(self.root.path_of(value));
        }
        self.findings.add(value, gated.problem(self.minor));
    }
}
