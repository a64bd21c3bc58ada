//! What `beget drift` asks of a real API server, and what it does with the rights that it has.

use crate::cluster::Cluster;
use crate::support::{Repo, script, yaml_blocks_in_docs};

#[test]
fn a_fleet_takes_few_requests_and_a_tenant_needs_few_rights() {
    let cluster = Cluster::start().with_crds(
        "ack-iam argo-cd argo-workflows cert-manager contour crossplane-aws flux istio keycloak-epam nais",
    );
    let mut blocks = yaml_blocks_in_docs();
    blocks.retain(|block| block.contains("name: beget-drift"));
    cluster.repo.write("../role.yaml", &blocks[0]);
    script::run(&cluster.repo, "testdata/conformance/servers/drift.txt");
}

/// The previews need Kustomize and Helm. The cluster is the stand-in of the other cases.
#[test]
fn a_flux_repository_is_compared_by_its_previews() {
    let mut repo = Repo::new();
    repo.use_programs_in("../bin");
    script::run(&repo, "testdata/cli/drift/_setup.txt");
    script::run(&repo, "testdata/conformance/servers/drift_flux.txt");
}
