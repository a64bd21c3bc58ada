//! Every field of a HelmRelease's `spec`, and what beget makes of it.

use crate::engines::flux::source::chart::REFERENCE;
use crate::engines::flux::source::fields::Field::{self, Followed, Inert, Nested};
use crate::engines::flux::source::fields::{self, Shape};
use crate::object::Object;
use crate::problem::{Code, Problem};

const VERSIONS: [&str; 3] = ["v2", "v2beta2", "v2beta1"];

/// Of the inert ones, `suspend`, `storageNamespace`, `driftDetection` and `uninstall` count for the risks.
const SPEC: &[Field] = &[
    // `spec` is a source's, with a table of its own.
    Nested(
        "chart",
        &[Followed("kind"), Followed("spec"), Inert("metadata")],
    ),
    Nested("chartRef", REFERENCE),
    Nested(
        "commonMetadata",
        &[Followed("annotations"), Followed("labels")],
    ),
    Nested("install", INSTALL),
    Followed("kubeConfig"),
    Nested("postRenderers", &[Nested("kustomize", KUSTOMIZE)]),
    Followed("postRenderStrategy"),
    Followed("releaseName"),
    Followed("targetNamespace"),
    Nested("upgrade", UPGRADE),
    Followed("values"),
    Nested("valuesFrom", VALUES_FROM),
    Inert("dependsOn"),
    Inert("driftDetection"),
    Inert("healthCheckExprs"),
    Inert("interval"),
    Inert("maxHistory"),
    Inert("persistentClient"),
    Inert("rollback"),
    Inert("serviceAccountName"),
    Inert("storageNamespace"),
    Inert("suspend"),
    Inert("test"),
    Inert("timeout"),
    Inert("uninstall"),
    Inert("waitStrategy"),
];

const INSTALL: &[Field] = &[
    Followed("crds"),
    Followed("createNamespace"),
    Followed("disableHooks"),
    Followed("disableSchemaValidation"),
    Inert("disableOpenAPIValidation"),
    Inert("disableTakeOwnership"),
    Inert("disableWait"),
    Inert("disableWaitForJobs"),
    Inert("remediation"),
    Inert("replace"),
    Inert("serverSideApply"),
    // The CRD still has it, but the controller no longer reads it.
    Inert("skipCRDs"),
    Inert("strategy"),
    Inert("timeout"),
];

const UPGRADE: &[Field] = &[
    Followed("crds"),
    Followed("disableHooks"),
    Followed("disableSchemaValidation"),
    Followed("preserveValues"),
    Inert("chartNameChangeStrategy"),
    Inert("cleanupOnFail"),
    Inert("disableOpenAPIValidation"),
    Inert("disableTakeOwnership"),
    Inert("disableWait"),
    Inert("disableWaitForJobs"),
    Inert("force"),
    Inert("remediation"),
    Inert("serverSideApply"),
    Inert("strategy"),
    Inert("timeout"),
];

const VALUES_FROM: &[Field] = &[
    Followed("kind"),
    Followed("literal"),
    Followed("name"),
    Followed("optional"),
    Followed("targetPath"),
    Followed("valuesKey"),
];

const KUSTOMIZE: &[Field] = &[
    Nested(
        "images",
        &[
            Followed("digest"),
            Followed("name"),
            Followed("newName"),
            Followed("newTag"),
        ],
    ),
    Nested("patches", &[Followed("patch"), Followed("target")]),
    Followed("patchesJson6902"),
    Followed("patchesStrategicMerge"),
];

/// The fields that would be read as empty if they had another type.
const SHAPES: &[(&str, Shape)] = &[
    ("spec", Shape::Mapping),
    ("spec.chart", Shape::Mapping),
    ("spec.chart.spec.valuesFiles", Shape::List),
    ("spec.commonMetadata", Shape::Mapping),
    ("spec.commonMetadata.annotations", Shape::Mapping),
    ("spec.commonMetadata.labels", Shape::Mapping),
    ("spec.install", Shape::Mapping),
    ("spec.postRenderers", Shape::List),
    ("spec.upgrade", Shape::Mapping),
    ("spec.values", Shape::Mapping),
    ("spec.valuesFrom", Shape::List),
];

const CRD_POLICIES: [&str; 3] = ["Create", "CreateReplace", "Skip"];
const CHOICES: [(&str, [&str; 3]); 3] = [
    ("spec.install.crds", CRD_POLICIES),
    ("spec.upgrade.crds", CRD_POLICIES),
    (
        "spec.postRenderStrategy",
        ["combined", "separate", "nohooks"],
    ),
];

/// A warning for each field that is not followed.
pub fn check(parent: &Object) -> Result<Vec<Problem>, Problem> {
    let version = parent.version();
    if !VERSIONS.contains(&version) {
        let message = format!("beget does not know version `{version}` of HelmRelease");
        let problem = Problem::new(Code::NotFollowed, message).field("apiVersion");
        return Err(problem.choose_from(version, VERSIONS));
    }
    for (field, shape) in SHAPES {
        shape.require(&parent.value, field)?;
    }
    let spec = &parent.value["spec"];
    let mut warnings = fields::unknown(spec, SPEC, &"spec".into());
    for (field, choices) in CHOICES {
        let written = parent.value.at(field);
        if written.is_set() && !choices.contains(&written.text()) {
            let message = format!("beget does not know the value {written}, and takes the default");
            let warning = Problem::new(Code::NotFollowed, message).field(field);
            warnings.push(warning.choose_from(written.text(), choices));
        }
    }
    Ok(warnings)
}

/// Any change may then give other objects than beget shows, so the warning is about all of `spec`.
pub fn preserved_values(parent: &Object) -> Option<Problem> {
    if !parent.value.at("spec.upgrade.preserveValues").is_true() {
        return None;
    }
    let message = "with `upgrade.preserveValues`, an upgrade also uses earlier values, which only the cluster has";
    let warning = Problem::new(Code::NotFollowed, message).key("spec");
    Some(warning.hint("write all the values in the HelmRelease, and remove that field"))
}
