//! Flux's Kustomization and KustomizeBase, with the real Kustomize.

use crate::scripts;
use crate::support::script;

fn run(name: &str) {
    let repo = crate::repo();
    script::run(&repo, "testdata/conformance/kustomizations/setup");
    script::run(&repo, name);
}

scripts!(
    "conformance/kustomizations",
    run,
    a_base_reads_any_file_of_the_repository
    a_claim_and_its_volume_share_their_data
    a_folder_without_a_kustomization
    a_problem_is_where_a_person_would_edit
    a_remote_base_comes_from_the_cache
    a_remote_file_comes_from_the_cache
    all_that_is_read_is_in_the_key
    beget_can_write_the_children
    encrypted_values_are_placeholders
    the_spec_edits_the_kustomization
    variables_are_substituted_in_text
    variables_that_only_the_cluster_has
    what_is_not_followed
    who_can_decrypt_is_said
);
