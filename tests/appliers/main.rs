//! Real Flux and Argo CD apply what beget renders. Each test is a script in `testdata/appliers`, on an empty cluster.
//! A program that is missing fails its test. `.ci/run` installs them.

mod sandbox;
#[path = "../support/mod.rs"]
mod support;

use sandbox::{Case, OPERATORS};

/// Declares tests as `NAME: APPLIER, SCRIPT, CRDS, VARIABLE=VALUE...;`, and one that fails if a script is left out.
macro_rules! cases {
    ($($name:ident: $applier:literal, $script:literal, $crds:expr $(, $key:ident = $value:literal)*;)*) => {
        $(#[test]
        fn $name() {
            let test = concat!(module_path!(), "::", stringify!($name));
            let variables = &[$((stringify!($key), $value)),*];
            Case { test, applier: $applier, script: $script, crds: $crds, variables }.run();
        })*

        #[test]
        fn every_script_is_run() {
            let scripts = support::Repo::new().tree(&format!("{}/testdata/appliers", support::ROOT));
            let run = [$(concat!($script, ".txt")),*];
            let left_out: Vec<&String> = scripts.keys().filter(|name| !run.contains(&name.as_str())).collect();
            assert!(left_out.is_empty(), "{left_out:?}");
        }
    };
}

cases! {
    flux_prod_from_a_folder: "flux", "example", OPERATORS, E = "prod", SOURCE = "folder";
    flux_prod_from_a_branch: "flux", "example", OPERATORS, E = "prod", SOURCE = "branch";
    flux_prod_from_an_artifact: "flux", "example", OPERATORS, E = "prod", SOURCE = "artifact";
    flux_nonprod_from_a_folder: "flux", "example", OPERATORS, E = "nonprod", SOURCE = "folder";
    flux_nonprod_from_a_branch: "flux", "example", OPERATORS, E = "nonprod", SOURCE = "branch";
    flux_nonprod_from_an_artifact: "flux", "example", OPERATORS, E = "nonprod", SOURCE = "artifact";
    argo_cd_prod_from_a_folder: "argo-cd", "example", OPERATORS, E = "prod", SOURCE = "folder";
    argo_cd_prod_from_a_branch: "argo-cd", "example", OPERATORS, E = "prod", SOURCE = "branch";
    argo_cd_prod_from_an_artifact: "argo-cd", "example", OPERATORS, E = "prod", SOURCE = "artifact";
    argo_cd_nonprod_from_a_folder: "argo-cd", "example", OPERATORS, E = "nonprod", SOURCE = "folder";
    argo_cd_nonprod_from_a_branch: "argo-cd", "example", OPERATORS, E = "nonprod", SOURCE = "branch";
    argo_cd_nonprod_from_an_artifact: "argo-cd", "example", OPERATORS, E = "nonprod", SOURCE = "artifact";
    flux_example_job: "flux", "example_job", OPERATORS;
    flux_job_steps: "flux", "job_steps", &[];
    flux_training: "flux", "training", &[];
    argo_cd_training: "argo-cd", "training", &[];
    flux_edits: "flux", "edits", OPERATORS;
    argo_cd_edits: "argo-cd", "edits", OPERATORS;
    flux_frozen_job: "flux", "frozen_job", &[];
    argo_cd_frozen_job: "argo-cd", "frozen_job", &[];
    flux_container: "flux", "container", &["cert-manager", "contour"];
    argo_cd_container: "argo-cd", "container", &["cert-manager", "contour"];
    flux_tenants: "flux", "tenants", &[];
    argo_cd_tenants: "argo-cd", "tenants", &[];
    flux_risks: "flux", "risks", &[];
    argo_cd_risks: "argo-cd", "risks", &[];
    flux_order: "flux", "flux_order", &[];
    flux_admission: "flux", "flux_admission", &[];
    flux_helm_risks: "flux", "flux_helm_risks", &[], HELM_CONTROLLER = "1";
    flux_takeover: "flux", "flux_takeover", &[], HELM_CONTROLLER = "1";
    flux_leaving_metacontroller: "flux", "leaving_metacontroller", &["metacontroller"];
    argo_cd_leaving_metacontroller: "argo-cd", "leaving_metacontroller", &["metacontroller"];
    flux_drift: "flux", "flux_drift", OPERATORS;
    flux_workflow_defaults: "flux", "workflow_defaults", &[];
    flux_annotations: "flux", "flux_annotations", &[];
    flux_sops: "flux", "flux_sops", &[];
    flux_kustomizations: "flux", "flux_kustomizations", &[], HELM_CONTROLLER = "1";
    flux_helm_releases: "flux", "flux_helm_releases", &[], HELM_CONTROLLER = "1";
    argo_cd_order: "argo-cd", "argo_cd_order", &[];
    argo_cd_hooks: "argo-cd", "argo_cd_hooks", &[];
    argo_cd_options: "argo-cd", "argo_cd_options", &[];
}
