//! FSXFileSystem: FSx for Lustre, for Crossplane's AWS provider.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::amount::Amount;
use super::build::{Build, invalid};
use super::child_type::ChildType;
use super::manifest::{PROTECTED, annotated, non_empty};
use super::spec::Spec;
use crate::problem::Problem;
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::value;

const FILE_SYSTEM: ChildType = ChildType::new("fsx.aws.m.upbound.io/v1beta1", "LustreFileSystem");

const GIB: i64 = 1 << 30;

/// A new FSx for Lustre file system. AWS chooses its ID and mount name; once it exists, put them in a Project's `fsx`
/// volume.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct FsxFileSystem {
    /// The size, such as `2400Gi`. AWS takes only certain steps.
    capacity: Amount,
    /// Scratch file systems are not replicated.
    #[schemars(extend("enum" = ["SCRATCH_1", "SCRATCH_2", "PERSISTENT_1", "PERSISTENT_2"]))]
    deployment_type: String,
    /// MB/s for each TiB. A persistent file system needs it.
    throughput: Option<i64>,
    /// The default is `SSD`. `HDD` needs `PERSISTENT_1`.
    #[schemars(extend("enum" = ["SSD", "HDD"]))]
    storage_type: Option<String>,
    /// The one subnet that it is in.
    #[schemars(pattern(r"^subnet-[0-9a-f]{8,}$"))]
    subnet_id: String,
    /// Who may reach it. The default is the VPC's default group.
    #[serde(default)]
    #[schemars(length(max = 50), inner(pattern(r"^sg-[0-9a-f]{8,}$")))]
    security_group_ids: Vec<String>,
    /// Compresses data with LZ4.
    #[serde(default)]
    compression: bool,
    /// The ARN of the KMS key for a persistent file system.
    kms_key_id: Option<String>,
    /// AWS tags.
    #[serde(default)]
    tags: BTreeMap<String, String>,
}

impl Spec for FsxFileSystem {
    const CHILDREN: &[ChildType] = &[FILE_SYSTEM];

    fn expand(self, build: &mut Build) {
        if self.is_hdd() && self.deployment_type != "PERSISTENT_1" {
            build.refuse(
                "spec.storageType",
                "`HDD` needs `deploymentType: PERSISTENT_1`",
            );
            return;
        }
        match self.throughputs() {
            Some(offered) => self.check_throughput(build, offered),
            None => self.check_scratch(build),
        }
        let capacity = match self.capacity_in_gib() {
            Ok(capacity) => Some(capacity),
            Err(problem) => {
                build.report(problem);
                None
            }
        };
        let provider = build.optional_value("aws.providerConfig", syntax::DNS_SUBDOMAIN);
        let region = build.region();
        let mut spec = value!({
            "forProvider": {
                "region": region,
                "deploymentType": self.deployment_type,
                "storageCapacity": capacity,
                "storageType": self.storage_type,
                "driveCacheType": self.is_hdd().then_some("NONE"),
                "perUnitStorageThroughput": self.throughput,
                "subnetIds": [self.subnet_id],
                "securityGroupIds": non_empty(self.security_group_ids),
                "dataCompressionType": self.compression.then_some("LZ4"),
                "kmsKeyId": self.kms_key_id,
                "tags": non_empty(self.tags),
            },
        });
        if let Some(name) = provider {
            let reference = value!({"kind": "ClusterProviderConfig", "name": name});
            spec.set("providerConfigRef", reference);
        }
        let metadata = annotated(build.meta(build.name), PROTECTED);
        build.add_custom(FILE_SYSTEM, metadata, spec);
    }
}

impl FsxFileSystem {
    fn is_hdd(&self) -> bool {
        self.storage_type.as_deref() == Some("HDD")
    }

    /// The throughputs that AWS offers. A scratch file system has no choice.
    fn throughputs(&self) -> Option<&'static [i64]> {
        match self.deployment_type.as_str() {
            "PERSISTENT_1" if self.is_hdd() => Some(&[12, 40]),
            "PERSISTENT_1" => Some(&[50, 100, 200]),
            "PERSISTENT_2" => Some(&[125, 250, 500, 1000]),
            _ => None,
        }
    }

    fn check_throughput(&self, build: &mut Build, offered: &[i64]) {
        if let Some(throughput) = self.throughput
            && offered.contains(&throughput)
        {
            return;
        }
        let deployment = &self.deployment_type;
        let storage = if self.is_hdd() { "HDD" } else { "SSD" };
        build.refuse(
            "spec.throughput",
            format!("for {deployment} on {storage}, `throughput` must be one of {offered:?}"),
        );
    }

    fn check_scratch(&self, build: &mut Build) {
        let deployment = &self.deployment_type;
        if self.throughput.is_some() {
            let message = format!("`throughput` cannot be set for {deployment}");
            build.refuse("spec.throughput", message);
        }
        if self.kms_key_id.is_some() {
            let message = format!("`kmsKeyId` cannot be set for {deployment}");
            build.refuse("spec.kmsKeyId", message);
        }
    }

    fn capacity_in_gib(&self) -> Result<i64, Problem> {
        let offered = self.capacities();
        let wanted = self.capacity.size();
        if let Some(gib) = wanted.in_units_of(Quantity::whole(GIB))
            && offered.contains(gib)
        {
            return Ok(gib);
        }
        let message = format!(
            "for {}, `capacity` must be {}",
            self.deployment_type,
            offered.describe()
        );
        let next = offered.at_least(wanted.as_f64() / GIB as f64);
        Err(invalid("spec.capacity", message).hint(format!("the next size up is `{next}Gi`")))
    }

    fn capacities(&self) -> Capacities {
        if self.is_hdd() {
            let step = if self.throughput == Some(12) {
                6000
            } else {
                1800
            };
            Capacities { small: &[], step }
        } else if self.deployment_type == "SCRATCH_1" {
            Capacities {
                small: &[1200, 2400],
                step: 3600,
            }
        } else {
            Capacities {
                small: &[1200],
                step: 2400,
            }
        }
    }
}

/// The sizes that AWS offers, in GiB: a few small ones, and then every multiple of `step`.
struct Capacities {
    small: &'static [i64],
    step: i64,
}

impl Capacities {
    fn contains(&self, gib: i64) -> bool {
        self.small.contains(&gib) || (gib > 0 && gib % self.step == 0)
    }

    /// The smallest that holds `gib`.
    fn at_least(&self, gib: f64) -> i64 {
        if let Some(size) = self.small.iter().find(|size| **size as f64 >= gib) {
            return *size;
        }
        let steps = (gib / self.step as f64).ceil().max(1.0) as i64;
        steps.saturating_mul(self.step)
    }

    fn describe(&self) -> String {
        let mut choices: Vec<String> = self.small.iter().map(|size| format!("{size}Gi")).collect();
        choices.push(format!("a multiple of {}Gi", self.step));
        choices.join(" or ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capacity_must_be_one_that_aws_offers() {
        let cases = [
            (
                "a small size",
                value!({"deploymentType": "SCRATCH_1", "capacity": "2400Gi"}),
                Ok(2400),
            ),
            (
                "a multiple, in another unit",
                value!({"deploymentType": "PERSISTENT_2", "capacity": "75Ti"}),
                Ok(76_800),
            ),
            (
                "between small sizes",
                value!({"deploymentType": "SCRATCH_1", "capacity": "2Ti"}),
                Err(
                    "spec.capacity: for SCRATCH_1, `capacity` must be 1200Gi or 2400Gi or a multiple of 3600Gi \
                     (the next size up is `2400Gi`)",
                ),
            ),
            (
                "between multiples, on slow disks",
                value!({"deploymentType": "PERSISTENT_1", "storageType": "HDD", "throughput": 12, "capacity": "7200Gi"}),
                Err(
                    "spec.capacity: for PERSISTENT_1, `capacity` must be a multiple of 6000Gi \
                     (the next size up is `12000Gi`)",
                ),
            ),
            (
                "zero, on faster disks",
                value!({"deploymentType": "PERSISTENT_1", "storageType": "HDD", "throughput": 40, "capacity": 0}),
                Err(
                    "spec.capacity: for PERSISTENT_1, `capacity` must be a multiple of 1800Gi \
                     (the next size up is `1800Gi`)",
                ),
            ),
        ];
        for (name, mut spec, expected) in cases {
            spec.set("subnetId", "subnet-00000000");
            let capacity = spec.parse::<FsxFileSystem>().unwrap().capacity_in_gib();
            assert_eq!(
                capacity.map_err(|problem| problem.in_one_line()),
                expected.map_err(String::from),
                "{name}"
            );
        }
    }
}
