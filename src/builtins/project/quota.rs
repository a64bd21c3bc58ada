//! A Project's ResourceQuota, and the LimitRange that gives containers their default requests.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::amount::{Amount, quantities};
use crate::builtins::build::Build;
use crate::builtins::slips;
use crate::problem::{Code, Problem};
use crate::value::FieldPath;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Quota {
    /// The sum of all CPU requests.
    cpu: Option<Amount>,
    /// The sum of all memory requests.
    memory: Option<Amount>,
    /// The sum of all claims' sizes, the project's own volumes included.
    storage: Option<Amount>,
    /// The number of NVIDIA GPUs.
    gpus: Option<Amount>,
    /// The number of pods.
    pods: Option<Amount>,
    /// Further entries for the ResourceQuota, such as `limits.memory`.
    hard: BTreeMap<String, Amount>,
    /// Requests for containers that state none, which a `cpu` or `memory` quota would otherwise refuse.
    default_requests: BTreeMap<String, Amount>,
}

impl Quota {
    pub fn add(&self, build: &mut Build) {
        self.check_amounts(build);
        self.check_names(build);
        self.add_resource_quota(build);
        self.add_limit_range(build);
    }

    fn check_amounts(&self, build: &mut Build) {
        let at = || FieldPath::from("spec.quota");
        for (name, amount) in [
            ("cpu", &self.cpu),
            ("memory", &self.memory),
            ("storage", &self.storage),
        ] {
            if let Some(amount) = amount
                && let Some(warning) = slips::of_amount(name, amount)
            {
                build.report(warning.field(at().key(name)));
            }
        }
        for (name, amount) in &self.hard {
            if let Some(warning) = slips::of_amount(name, amount) {
                build.report(warning.field(at().key("hard").key(name)));
            }
        }
        for (name, amount) in &self.default_requests {
            if let Some(warning) = slips::of_container(name, amount) {
                build.report(warning.field(at().key("defaultRequests").key(name)));
            }
        }
    }

    /// A quota counts a device only as `requests.DOMAIN/NAME`.
    fn check_names(&self, build: &mut Build) {
        for name in self.hard.keys() {
            let is_count = name.starts_with("count/") || name.contains(".k8s.io/");
            let is_of_requests = name.starts_with("requests.") && name.contains('/');
            if !slips::means_gpus(name) || is_count || is_of_requests {
                continue;
            }
            let mut device = name.strip_prefix("limits.").unwrap_or(name);
            if !device.contains('/') {
                device = slips::GPU;
            }
            let warning = Problem::warning(Code::Quota, format!("`{name}` limits no GPUs"))
                .key(FieldPath::from("spec.quota.hard").key(name))
                .hint(format!("did you mean `requests.{device}`?"));
            build.report(warning);
        }
    }

    fn add_resource_quota(&self, build: &mut Build) {
        let shorthands = [
            ("requests.cpu", &self.cpu),
            ("requests.memory", &self.memory),
            ("requests.storage", &self.storage),
            ("requests.nvidia.com/gpu", &self.gpus),
            ("pods", &self.pods),
        ];
        let mut hard = quantities(&self.hard);
        for (name, amount) in shorthands {
            let Some(amount) = amount else {
                continue;
            };
            if hard.contains_key(name) {
                build.refuse(
                    FieldPath::from("spec.quota.hard").key(name),
                    format!("`{name}` is already set by a field of `quota`"),
                );
            }
            hard.insert(name.into(), amount.quantity());
        }
        if hard.is_empty() {
            return;
        }
        let spec = core::ResourceQuotaSpec {
            hard: Some(hard),
            ..Default::default()
        };
        build.add(core::ResourceQuota {
            metadata: build.meta("quota"),
            spec: Some(spec),
            status: None,
        });
    }

    fn add_limit_range(&self, build: &mut Build) {
        if self.default_requests.is_empty() {
            return;
        }
        let limits = vec![core::LimitRangeItem {
            type_: "Container".into(),
            default_request: Some(quantities(&self.default_requests)),
            ..Default::default()
        }];
        build.add(core::LimitRange {
            metadata: build.meta("defaults"),
            spec: Some(core::LimitRangeSpec { limits }),
        });
    }
}
