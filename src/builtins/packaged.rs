//! HelmChart and KustomizeBase. Their logic is another program, so only their `spec` is here.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::value::Value;

/// What `helm template` gives for a chart, in the HelmChart's namespace.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HelmChart {
    /// The chart's folder or archive, relative to beget.yaml. With `repository`, its name there.
    #[schemars(length(min = 1))]
    pub chart: String,
    /// The `https://` or `oci://` repository that has the chart. `beget fetch` downloads it.
    #[schemars(pattern(r"^(https?|oci)://."))]
    pub repository: Option<String>,
    /// A version or a range in `repository`. The default is the newest. `beget.lock` records which it was.
    #[schemars(length(min = 1))]
    pub version: Option<String>,
    /// Values, which win over those in `valuesFiles`.
    #[serde(default)]
    pub values: BTreeMap<String, Value>,
    /// Files of values, relative to beget.yaml. A later one wins.
    #[serde(default)]
    pub values_files: Vec<String>,
    /// The release's name. The default is the HelmChart's.
    #[schemars(extend("format" = "k8s-long-name"))]
    pub release_name: Option<String>,
    /// The Kubernetes version that the chart sees. The default is the environment's `kubernetes`.
    #[schemars(pattern(r"^v?[0-9]+\.[0-9]+"))]
    pub kube_version: Option<String>,
    /// API versions that the chart sees, besides Kubernetes' own and those of the known CRDs.
    #[serde(default)]
    pub api_versions: Vec<String>,
}

/// What `kustomize build` gives for a folder in the repository. Objects without a namespace take the KustomizeBase's.
#[derive(Deserialize, JsonSchema)]
pub struct KustomizeBase {
    /// The folder with the kustomization, relative to beget.yaml.
    #[schemars(length(min = 1))]
    pub path: String,
}
