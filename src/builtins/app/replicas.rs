//! How many pods an App has: a fixed number, or what a HorizontalPodAutoscaler chooses.

use k8s_openapi::api::autoscaling::v2 as autoscaling;
use schemars::JsonSchema;
use serde::Deserialize;

use super::mesh::Mesh;
use crate::builtins::build::Build;

const DEFAULT_MIN: i32 = 2;
const DEFAULT_MAX: i32 = 4;
const DEFAULT_CPU_PERCENTAGE: i32 = 50;

/// With `max` above `min`, an autoscaler chooses.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Replicas {
    /// The default is 2.
    #[schemars(range(min = 0))]
    min: Option<i32>,
    /// The default is 4, or `min` if that is more.
    #[schemars(range(min = 0))]
    max: Option<i32>,
    /// The use of CPU to aim for, as a percentage of the request. The default is 50.
    #[schemars(range(min = 1))]
    cpu_threshold_percentage: Option<i32>,
}

impl Replicas {
    /// The Deployment's `replicas`. It has none beside an autoscaler, which Flux or Argo CD would otherwise fight.
    pub fn fixed(&self) -> Option<i32> {
        if self.min() == self.max() {
            Some(self.min())
        } else {
            None
        }
    }

    pub fn may_be_several(&self) -> bool {
        self.max() > 1
    }

    /// Adds nothing if the number is fixed.
    pub fn add_autoscaler(&self, build: &mut Build, mesh: Mesh) {
        if self.fixed().is_some() {
            return;
        }
        if self.min() == 0 {
            build.refuse("spec.replicas.min", "`min` can be 0 only if `max` is too");
        } else if self.min() > self.max() {
            build.refuse("spec.replicas.min", "`min` must not exceed `max`");
        }
        let spec = autoscaling::HorizontalPodAutoscalerSpec {
            min_replicas: Some(self.min()),
            max_replicas: self.max(),
            metrics: Some(vec![self.cpu_metric(build.name, mesh)]),
            scale_target_ref: autoscaling::CrossVersionObjectReference {
                api_version: Some("apps/v1".into()),
                kind: "Deployment".into(),
                name: build.name.into(),
            },
            behavior: None,
        };
        build.add(autoscaling::HorizontalPodAutoscaler {
            metadata: build.meta(build.name),
            spec: Some(spec),
            status: None,
        });
    }

    fn min(&self) -> i32 {
        match (self.min, self.max) {
            (Some(min), _) => min,
            (None, Some(max)) => DEFAULT_MIN.min(max),
            (None, None) => DEFAULT_MIN,
        }
    }

    fn max(&self) -> i32 {
        self.max.unwrap_or(DEFAULT_MAX.max(self.min()))
    }

    fn cpu_metric(&self, container: &str, mesh: Mesh) -> autoscaling::MetricSpec {
        let percentage = self
            .cpu_threshold_percentage
            .unwrap_or(DEFAULT_CPU_PERCENTAGE);
        let target = autoscaling::MetricTarget {
            type_: "Utilization".into(),
            average_utilization: Some(percentage),
            ..Default::default()
        };
        match mesh {
            Mesh::None | Mesh::Istio => autoscaling::MetricSpec {
                type_: "Resource".into(),
                resource: Some(autoscaling::ResourceMetricSource {
                    name: "cpu".into(),
                    target,
                }),
                ..Default::default()
            },
            // A metric of the whole pod fails on Linkerd's proxy, which requests no CPU. Istio's does.
            Mesh::Linkerd => autoscaling::MetricSpec {
                type_: "ContainerResource".into(),
                container_resource: Some(autoscaling::ContainerResourceMetricSource {
                    container: container.into(),
                    name: "cpu".into(),
                    target,
                }),
                ..Default::default()
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn a_default_gives_way_to_the_bound_that_is_set() {
        let cases = [
            ("neither", value!({}), 2..=4),
            ("a low min", value!({"min": 1}), 1..=4),
            ("a high min", value!({"min": 6}), 6..=6),
            ("a low max", value!({"max": 1}), 1..=1),
            ("a high max", value!({"max": 9}), 2..=9),
        ];
        for (name, written, expected) in cases {
            let replicas: Replicas = written.parse().unwrap();
            assert_eq!(replicas.min()..=replicas.max(), expected, "{name}");
        }
    }
}
