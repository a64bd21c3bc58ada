//! FSXFileSystem: FSx for Lustre, for Crossplane's AWS provider.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Spec;
use super::build::{Build, PROTECTED, annotated, invalid, some};
use super::workload::Amount;
use crate::quantity::Quantity;
use crate::syntax;
use crate::value::value;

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
    const CHILDREN: &str = "fsx.aws.m.upbound.io/v1beta1/LustreFileSystem";

    fn expand(self, build: &mut Build) {
        let (kind, is_hdd) = (
            self.deployment_type.as_str(),
            self.storage_type.as_deref() == Some("HDD"),
        );
        let throughputs: &[i64] = match (kind, is_hdd) {
            ("PERSISTENT_1", true) => &[12, 40],
            (_, true) => {
                return build.refuse(
                    "spec.storageType",
                    "`HDD` needs `deploymentType: PERSISTENT_1`",
                );
            }
            ("PERSISTENT_1", _) => &[50, 100, 200],
            ("PERSISTENT_2", _) => &[125, 250, 500, 1000],
            _ => &[],
        };
        if throughputs.is_empty() {
            for (field, _) in [
                ("throughput", self.throughput.is_some()),
                ("kmsKeyId", self.kms_key_id.is_some()),
            ]
            .iter()
            .filter(|(_, is_set)| *is_set)
            {
                build.refuse(
                    format!("spec.{field}"),
                    format!("`{field}` cannot be set for {kind}"),
                );
            }
        } else if !self
            .throughput
            .is_some_and(|throughput| throughputs.contains(&throughput))
        {
            build.refuse(
                "spec.throughput",
                format!(
                    "for {kind} on {}, `throughput` must be one of {throughputs:?}",
                    if is_hdd { "HDD" } else { "SSD" }
                ),
            );
        }
        let (small, step): (&[i64], i64) = match (kind, is_hdd, self.throughput) {
            (_, true, Some(12)) => (&[], 6000),
            (_, true, _) => (&[], 1800),
            ("SCRATCH_1", ..) => (&[1200, 2400], 3600),
            _ => (&[1200], 2400),
        };
        let size = self
            .capacity
            .size()
            .in_units_of(Quantity::whole(1 << 30))
            .filter(|size| small.contains(size) || (*size > 0 && size % step == 0));
        if size.is_none() {
            let wanted = self.capacity.size().as_f64() / f64::from(1 << 30);
            let next = small
                .iter()
                .copied()
                .find(|size| *size as f64 >= wanted)
                .unwrap_or(((wanted / step as f64).ceil().max(1.0) as i64).saturating_mul(step));
            let small: String = small.iter().map(|size| format!("{size}Gi or ")).collect();
            build.report(
                invalid(
                    "spec.capacity",
                    format!("for {kind}, `capacity` must be {small}a multiple of {step}Gi"),
                )
                .hint(format!("the next size up is `{next}Gi`")),
            );
        }
        let provider = build.optional_value("aws.providerConfig", syntax::DNS_SUBDOMAIN);
        let spec = value!({
            "providerConfigRef": provider.map(|name| value!({"kind": "ClusterProviderConfig", "name": name})),
            "forProvider": {
                "region": build.region(),
                "deploymentType": kind,
                "storageCapacity": size,
                "storageType": self.storage_type,
                "driveCacheType": is_hdd.then_some("NONE"),
                "perUnitStorageThroughput": self.throughput,
                "subnetIds": [self.subnet_id],
                "securityGroupIds": some(self.security_group_ids),
                "dataCompressionType": self.compression.then_some("LZ4"),
                "kmsKeyId": self.kms_key_id,
                "tags": some(self.tags),
            },
        });
        build.add_custom(
            "fsx.aws.m.upbound.io/v1beta1",
            "LustreFileSystem",
            annotated(build.meta(build.name), PROTECTED),
            spec,
        );
    }
}
