//! A test for each script in `testdata/cli`. A case starts in an empty repository, after its folder's `_setup.txt`.

use std::path::Path;

use crate::support::{ROOT, Repo, script};

const SETUP: &str = "_setup.txt";

/// Declares the test `FOLDER::CASE` for each `testdata/cli/FOLDER/CASE.txt`, and lists those files in `LISTED`.
macro_rules! cases {
    ($($folder:ident { $($case:ident)* })*) => {
        const LISTED: &[&str] = &[$($(concat!(stringify!($folder), "/", stringify!($case), ".txt"),)*)*];

        $(mod $folder {
            $(#[test]
            fn $case() {
                super::run(stringify!($folder), stringify!($case));
            })*
        })*
    };
}

fn run(folder: &str, case: &str) {
    let mut repo = Repo::new();
    repo.use_programs_in("../bin");
    let setup = format!("testdata/cli/{folder}/{SETUP}");
    if Path::new(ROOT).join(&setup).exists() {
        script::run(&repo, &setup);
    }
    script::run(&repo, &format!("testdata/cli/{folder}/{case}.txt"));
}

#[test]
fn every_case_is_run() {
    let left_out: Vec<String> = Repo::new()
        .tree(&format!("{ROOT}/testdata/cli"))
        .into_keys()
        .filter(|path| path.ends_with(".txt") && !path.ends_with(&format!("/{SETUP}")))
        .filter(|path| !LISTED.contains(&path.as_str()))
        .collect();
    assert!(
        left_out.is_empty(),
        "add these to the list in tests/cli/cases.rs: {left_out:?}"
    );
}

#[test]
fn an_edit_that_changes_nothing_ends_its_command() {
    let repo = Repo::new();
    repo.write("file", "one\n");
    let (code, output) = repo.run("edit file s/two/three/; echo carried on");
    assert_eq!(code, 1);
    assert_eq!(output, "edit: no change to file\n");
}

cases! {
    access {
        a_cluster_roles_label_matters_only_if_it_is_selected
        a_kyverno_policy_is_harmless_to_add_unless_it_mutates
        a_namespace_leaves_a_webhook
        a_network_policy_selects_a_namespace
        a_network_policy_selects_pods
        a_new_namespace_may_be_privileged
        a_realms_looks_are_no_risk
        a_render_of_one_parent_reads_the_others_selectors
        a_role_that_moves_between_parents_is_no_risk
        a_webhook_is_weakened_or_removed
        an_account_comes_and_goes_with_its_cloud_role
        only_weaker_pod_security_is_a_risk
    }
    admission {
        a_change_that_starts_no_pods_is_not_blamed
        a_claim_may_get_a_default_class
        a_frozen_run_is_named_only_by_the_change_that_stops_it
        a_job_that_may_have_ended_makes_no_error
        a_namespace_can_make_an_exception
        a_new_pod_that_is_refused_is_an_error
        a_pod_cannot_undo_what_its_runtime_class_added
        a_policy_does_not_print_a_secret
        a_quota_says_by_how_much_and_who_holds_the_rest
        a_refused_update_is_the_risk_rejected
        a_rollout_needs_a_second_replica_set
        a_rollout_needs_room_for_one_more_pod
        a_rule_that_cannot_be_evaluated_is_one_note
        a_second_default_priority_class_is_refused
        a_smaller_quota_is_blamed_beside_what_grows
        a_smaller_quota_names_the_workloads_that_it_stops
        a_stricter_label_names_the_workloads_that_it_stops
        a_stricter_policy_names_the_objects_that_it_blocks
        a_tenant_cannot_waive_the_risk
        a_workload_whose_pods_are_refused_is_stalled
        a_workflows_parts_must_fit_together
        an_account_stays_with_a_workload_that_stops_naming_it
        an_autoscalers_minimum_counts
        argos_containers_are_judged_by_its_config_map
        argos_containers_need_room_and_limits
        argos_containers_are_there_without_its_config_map
        each_workflow_has_its_own_controllers_settings
        flux_tries_an_object_before_it_loosens_the_policy
        one_parent_is_judged_by_the_others_output
        removing_an_account_stalls_its_workloads
        runs_at_other_times_are_not_added_up
        what_may_be_mutated_is_only_a_warning
    }
    against {
        a_missing_revision_says_how_to_fetch_it
        a_shallow_clone_says_how_to_deepen_it
        allow_in_the_settings_approves_and_goes_stale
        three_dots_show_only_the_branchs_own_changes
        without_dots_what_the_branch_lacks_is_removed
    }
    applier_order {
        a_hook_cannot_read_a_config_map_of_the_main_phase
        a_node_port_is_free_only_after_the_prune
        a_pod_cannot_come_with_its_service_account
        a_pods_successor_needs_room_in_the_quota
    }
    applier_risks {
        a_claim_that_is_a_hook_loses_its_data_under_argo_cd
        a_default_ttl_matters_once_there_is_a_workflow
        a_hook_with_a_ttl_runs_again_only_under_flux
        a_job_with_a_ttl_runs_again_and_again
        a_misspelled_applier_is_refused
        a_new_claim_that_is_a_hook_is_a_risk_at_once
        a_recreated_claim_loses_its_data
        argo_cd_cannot_replace_a_bound_claim
        argo_cd_prunes_what_becomes_a_test
        argo_cd_recreates_a_forced_job
        argo_cd_runs_a_changed_hook_again
        flux_recreates_a_forced_job
        flux_skips_a_change_to_what_it_only_creates
        only_flux_heeds_its_own_prune_annotation
        the_cluster_may_lack_what_flux_has_skipped
    }
    approvals {
        a_child_is_approved_alone
        a_parents_name_does_not_approve_a_child_of_that_name
        a_wildcard_for_the_kind_names_no_child
        an_approval_of_a_child_is_stale_once_it_is_merged
    }
    argo_cd_template {
        a_server_side_diff_stops_before_a_forced_job_is_recreated
        an_archive_holds_an_application_for_each_folder
        prune_false_does_not_save_what_leaves_a_deleted_application
        without_a_finalizer_a_removed_tenants_objects_stay
    }
    baseline {
        a_branch_follows_a_rename_and_a_move
        a_branch_that_lost_its_folder_passes_no_gate
        a_deleted_folder_is_judged_by_head
        a_folder_that_a_move_leaves_behind_draws_a_warning
        a_new_environment_passes
        a_rename_is_found_after_another_environment_is_published
        a_renamed_environment_keeps_its_risks_and_frozen_children
        a_revision_without_output_passes_no_gate
        a_staged_change_is_judged_against_head
        an_abandoned_folder_counts_when_it_is_edited_or_deleted
        an_environment_that_is_deleted_shows_its_removals
        damaged_settings_hide_no_output
        each_part_of_a_split_environment_is_compared
        moved_settings_and_output_are_found
        stateful_cannot_leave_with_the_data
        what_may_be_a_rename_is_not_taken_for_new
    }
    builds {
        a_child_is_checked_too
        a_field_that_kustomize_follows_needs_its_shape
        a_parents_name_cannot_end_the_comment_in_its_files
        a_patched_object_is_checked_too
        a_secrets_character_is_not_named
        items_are_refused_whatever_the_checks_say
        no_namespace_is_default_to_kustomize
        two_controls_are_a_warning_where_kustomize_may_not_be_used
        what_still_builds_draws_a_warning
    }
    causes {
        a_file_of_the_logic_is_named
        a_hook_is_not_run_for_it
        a_large_fleet_is_not_all_expanded_again
        a_new_value_comes_with_the_logic_that_reads_it
        a_parent_and_the_platform_both_change
        a_patch_is_named_for_what_it_changes
        a_pinned_kind_changes_by_its_ref
        a_secret_value_is_named_by_its_key
        an_idle_edit_is_not_blamed
        an_input_that_is_looked_up_is_named
        each_group_names_only_its_own_value
        the_baseline_must_be_the_commits_output
    }
    checks {
        a_built_in_kind_without_rules_is_noted_once
        a_check_that_is_off_hides_no_other
        a_file_in_the_way_is_told_beside_other_errors
        a_hundred_findings_that_are_off_crowd_out_no_error
        a_kind_newer_than_beget_can_be_let_through
        a_kind_without_a_crd_is_noted_once
        a_misspelled_check_is_refused
        a_namespaced_object_needs_a_namespace
        a_namespaced_parent_needs_a_namespace
        a_policy_that_does_not_compile_is_refused
        a_repository_or_an_object_can_turn_a_check_down
        a_webhook_that_the_server_refuses_is_refused
        an_error_for_a_missing_schema_has_a_place
        an_unknown_kind_in_a_group_of_kubernetes_is_refused
        expand_warns_of_an_object_that_no_applier_creates
        kustomize_builds_what_is_unquoted_false_for_local_config
        kustomize_drops_local_config
    }
    child_crds {
        a_controller_names_the_resource_as_its_crd_does
        a_hook_is_asked_anew_if_its_kind_was_guessed_wrong
        a_hooks_guessed_kind_is_noted_only_without_its_crd
        expand_gives_no_namespace_to_a_cluster_scoped_child
        one_parent_renders_as_it_does_among_all
        two_plain_objects_that_differ_only_in_namespace_are_one
    }
    crd_rules {
        a_broken_rule_speaks_in_the_crds_words
        a_crd_whose_schema_is_broken_is_not_printed_as_open
        a_rule_for_new_objects_lets_an_update_pass
        a_rule_for_new_objects_refuses_a_new_one
        a_rule_that_cannot_be_evaluated_is_noted
    }
    crd_updates {
        a_version_that_leaves_may_have_been_stored
        an_emptied_mapping_is_rejected
        an_object_can_be_too_large_to_store_or_to_send
        an_update_through_a_webhook_is_not_checked
    }
    data_loss {
        a_helm_release_is_uninstalled
        a_kept_parent_goes_with_its_kind
        a_removed_owner_takes_a_claim_with_it
        a_suspended_kustomization_deletes_nothing
        a_template_that_reads_another_repository_prunes
        an_absent_owner_takes_a_claim_with_it
        an_autoscaler_may_scale_down
        an_ephemeral_volume_is_no_loss
        fixed_replicas_may_be_fewer_than_an_autoscaler_gave
        protection_in_the_same_change_is_not_believed
        scaling_down_deletes_claims
        the_policy_that_comes_with_the_scaling_counts
        what_kustomize_comes_to_drop_is_removed
        what_kustomize_no_longer_drops_is_added
    }
    default_namespace {
        a_crd_decides_the_scope
        a_name_that_is_no_namespace_is_refused
        an_encrypted_file_cannot_get_it
        it_neither_limits_nor_gets_around_limits
        only_namespaced_inputs_without_one_get_it
        patches_and_logic_see_it
        the_error_without_it_points_to_it
        the_narrowest_entry_gives_it
    }
    diff {
        json_names_each_action_and_where_an_object_came_from
        renames_moves_and_reorderings_are_shown_as_such
        a_cut_keeps_the_odd_one_out
        a_fold_shows_the_odd_one_out
        a_secret_is_compared_as_the_server_stores_it
        an_item_says_where_it_enters_or_moves
        what_the_server_stores_otherwise_is_a_change
    }
    drift {
        a_cluster_that_agrees_is_only_read
        a_cluster_that_cannot_be_read_is_a_failure
        a_kind_that_is_not_served_or_that_fails
        a_kustomization_may_apply_more_than_the_output
        a_parent_narrows_what_is_read
        a_preview_and_then_its_old_parent
        a_secrets_values_stay_hidden
        a_tenant_leaves_with_its_kustomization
        an_api_that_is_down_may_hide_leftovers
        an_autoscaler_in_the_cluster_owns_the_replicas
        argo_cd_and_plain_kubectl_leave_objects_too
        each_format_has_the_findings
        git_remembers_the_kinds_that_have_left
        git_remembers_the_objects_that_have_left
        metacontroller_updates_only_what_a_parent_owns
        no_replicas_turn_an_autoscaler_off
        not_all_that_is_absent_is_missing
        one_environment_is_one_cluster
        only_this_environments_objects_are_left_over
        the_applier_leaves_what_metacontroller_holds
        the_same_drift_in_many_tenants_folds
        the_server_refuses_to_mend_an_immutable_field
        what_may_not_be_read_is_not_agreement
    }
    edited_output {
        a_copy_is_no_second_object
        a_damaged_file_passes_no_gate
        a_file_that_was_listed_by_hand_leaves_the_build_but_not_the_disk
        a_folder_that_was_listed_by_hand_can_move_among_the_parents
        a_listed_file_that_is_missing_is_still_in_the_cluster
        a_manifest_whose_name_is_not_utf8_passes_no_gate
        a_new_file_that_an_applier_may_read_passes_no_gate
        a_second_kustomization_stops_the_build
        a_template_that_comes_to_read_more_or_to_patch_passes_no_gate
        an_edit_of_the_output_alone_is_not_no_changes
        an_encrypted_file_that_a_killed_run_left_is_ours
        what_a_kustomization_did_by_hand_cannot_be_compared
        what_was_taken_off_a_list_is_added_again
    }
    empty_files {
        a_file_of_crds
        a_file_of_values
        a_resource_of_a_base
    }
    encrypted_checks {
        a_plain_field_is_still_immutable
        a_plain_value_is_a_plain_secret
        ciphertext_may_stand_for_anything
        keys_and_plain_values_are_checked
        kustomize_must_read_all_that_is_copied
    }
    environments {
        a_chain_merges_in_order
        a_cycle_or_an_unknown_name_is_refused
        a_refactoring_changes_nothing
        an_approval_is_not_inherited
        an_inherited_fault_is_told_once
        flux_is_inherited
        the_default_parents_need_not_exist_for_a_base
    }
    escaping {
        html_has_no_script_or_escape_codes
        markdown_has_a_longer_fence
        text_has_no_escape_codes_or_workflow_commands
    }
    exec {
        a_hook_gets_a_request_and_big_numbers_stay_whole
        a_hook_that_answers_differently_is_refused
        a_hook_that_fails_shows_its_stderr_and_prunes_nothing
        a_killed_hook_names_the_signal
        a_missing_program_says_how_to_get_it
        a_reply_that_is_not_a_json_object_is_refused
        a_reply_without_a_list_of_children_is_refused
        a_silent_worker_times_out
        a_worker_shows_only_what_it_printed_about_the_parent
        a_worker_that_answers_differently_in_each_process_is_refused
        hermetic_refuses_a_program
    }
    expand {
        a_resource_list_gets_children_in_place_of_parents
        a_resource_list_gets_errors_as_results
        an_empty_stdin_is_refused
        an_environment_without_output_cannot_be_rendered
        it_prints_children_and_plain_objects
        it_takes_one_file
        it_takes_stdin
        several_environments_need_env
    }
    explain {
        a_built_in_kind_needs_no_repository
        a_field_of_a_built_in_kind
        a_kind_of_the_repository
        a_misspelled_field
        a_misspelled_kind
        a_controller_for_a_decorator_or_a_kind_with_data
        a_schema_as_a_controller
        a_schema_as_a_crd
    }
    extend {
        a_changed_extension_is_a_change_of_the_platform
        a_frozen_job_outlasts_its_extension
        a_hook_is_still_asked_again
        a_preview_shows_the_extensions_children
        a_project_gets_a_field_a_label_and_a_child
        added_fields_have_defaults_definitions_and_rules
        an_environment_pins_replaces_or_removes_it
        an_extension_must_return_the_children
        an_extension_shows_no_secret_of_the_engines
        an_extension_that_changes_nothing_keeps_every_byte
        fields_are_added_to_any_sort_of_schema
        mistakes_in_the_schema
        mistakes_in_the_settings
        tests_and_the_controller_have_the_new_child
        the_kind_stays_what_it_was_to_others
    }
    fixtures {
        an_unknown_test_is_refused
        changed_logic_fails_until_the_test_is_updated
        update_does_not_hide_that_an_expected_error_is_gone
        update_records_an_error
    }
    fleet {
        a_denied_risk_is_apart_from_an_allowed_one
        a_new_parent_shows_what_its_summary_would_hide
        a_problem_with_each_environments_value_shows_once
        an_example_hides_no_environments_odd_value
        environments_with_different_tenants_fold
        held_parents_show_once
        one_change_shows_once
        secrets_that_differ_stay_hidden
        the_odd_ones_out_are_shown
        values_that_differ_are_listed_or_follow_a_pattern
    }
    flux_template {
        a_missing_template_is_refused
        a_name_prefix_makes_flux_prune
        a_namespace_for_each_and_suspend_draw_warnings
        a_new_name_deletes_all_that_was_applied
        a_plain_kustomization_of_the_same_name_is_refused
        a_removed_tenant_loses_its_own
        a_tenant_that_is_rendered_alone_gets_its_own
        a_wrong_path_and_a_target_namespace_draw_warnings
        an_edit_by_hand_is_undone
        an_encrypted_secret_needs_decryption
        an_environment_can_do_without_the_template
        an_unknown_placeholder_is_refused
        another_path_makes_flux_prune
        each_top_folder_gets_a_kustomization
        expand_leaves_the_kustomizations_out
        nothing_waits_for_a_folder_that_does_not_exist
        the_name_must_hold_the_folder
        the_path_must_end_in_the_folder
        the_template_must_fit_the_applier
        the_template_must_hold_an_appliers_kind
        the_template_needs_a_namespace
        two_folders_cannot_share_a_kustomization
        two_kustomizations_race_over_a_claim_that_moves
    }
    formats {
        colour
        json
        markdown
        text_with_check_from_a_folder_below
        unified
    }
    freezing {
        a_frozen_child_needs_a_frozen_parent
        a_name_in_freeze_that_matches_nothing_is_noted
        a_new_spec_is_a_new_run
        an_edit_of_held_children_is_an_error
        deleted_output_comes_back_even_without_its_logic
        expand_prints_the_held_children
        thaw_expands_one_parent_anew
        thaw_must_name_a_parent
        values_patches_labels_formatting_and_file_names_thaw_nothing
    }
    git_filters {
        a_commit_is_read_by_its_own_attributes
        a_filter_that_fails_is_an_error
        a_pointer_in_place_of_a_file_is_refused
        an_input_and_the_output_are_read_as_checked_out
        line_ends_encodings_and_ids_are_converted
    }
    helm_cache {
        a_broken_cache_changes_only_the_time
        a_refusal_is_kept_and_a_crash_is_not
        a_second_answer_is_asked_for_only_if_it_may_differ
        an_unchanged_chart_is_never_run_again
        only_a_crd_that_a_chart_asks_for_runs_it_again
    }
    helm_and_kustomize {
        a_template_whose_name_is_not_utf8_is_refused
        a_version_needs_a_repository
        a_chart_outside_the_repository_is_refused
        a_missing_helm_says_how_to_get_it
        a_remote_base_is_refused
    }
    idle_rules {
        a_rule_for_a_cluster_needs_this_clusters_name
        an_outbound_rule_must_name_its_app
        entra_id_has_no_wildcards
        linkerd_cannot_allow_a_name_from_any_namespace
    }
    input {
        a_byte_order_mark_crlf_and_utf_16_are_read
        a_kustomization_that_changes_objects_is_refused
        a_no_break_space_is_pointed_out
        an_empty_file_draws_a_warning
        an_exported_list_loses_what_the_server_set
        an_octal_number_is_read_as_kubectl_reads_it
        any_other_encoding_is_refused
        every_problem_is_reported_in_one_run_and_nothing_is_pruned
        excluded_and_hidden_files_are_not_read
        github_actions_gets_annotations
        strings_that_look_like_something_else_stay_strings
    }
    jobs {
        a_job_has_at_most_200_templates
        a_restricted_project_gets_pods_without_root
        a_schedule_gives_a_cron_workflow
        a_script_gets_shared_memory_and_a_folder_to_write_in
        artifacts_pass_between_steps
        fan_out_and_conditions
        mistakes_in_a_schedule
        mistakes_in_fan_out_and_conditions
        mistakes_in_finally
        mistakes_in_scripts_artifacts_and_shared_memory
        other_tools_spellings_get_ours
        paths_take_tags_and_hide_no_source
        what_argo_would_fail_on_later
        what_would_run_otherwise_than_it_reads
    }
    keycloak {
        a_client_keeps_scopes_and_last_entries
        a_realm_cannot_change_its_name
        a_realm_keeps_what_is_removed
        a_removed_realm_stays_and_a_client_goes
        another_client_id_leaves_the_earlier_client
        plain_objects_are_judged_alike
        removing_registration_closes_it
    }
    kind_sources {
        a_branch_moves_only_with_update
        a_fetched_kind_can_be_extended_here
        a_preview_compares_with_the_baselines_revision
        a_test_is_of_the_work_tree_unless_it_names_an_environment
        a_wrapped_chart_and_a_program_are_there_too
        an_extension_can_come_from_a_folder
        an_extension_in_both_repositories_draws_a_warning
        environments_and_canaries_take_other_revisions
        it_is_fetched_locked_and_then_read_offline
        mistakes_are_told_at_their_line
        ref_pins_a_wrapped_chart_and_no_other
    }
    kinds {
        a_container_needs_whole_ssh_keys
        a_file_system_needs_sizes_that_aws_takes
        a_job_is_checked_step_by_step
        a_project_cannot_own_a_system_namespace
        a_realm_or_a_client_has_one_owner
        an_app_is_told_of_calls_that_stay_blocked
        kinds_without_crds_are_listed_in_one_note
        missing_and_mistyped_values_are_refused
        one_value_swaps_the_mesh
    }
    kubernetes {
        a_crd_can_deprecate_a_version
        a_field_or_kind_of_another_release_says_so
        a_gated_field_is_only_a_note_in_the_default_release
        a_release_must_be_one_that_beget_knows
        a_removed_version_names_its_release_and_successor
        raising_the_release_shows_what_breaks_in_that_environment
        what_is_deprecated_is_a_warning
    }
    later_syncs {
        a_child_that_changes_or_goes_draws_a_warning
        a_child_that_waits_for_a_later_status_draws_a_warning
        a_child_that_waits_for_another_draws_a_warning
        a_hook_that_does_not_wait_or_cannot_tell_draws_none
        a_hook_that_is_settled_is_called_twice
        what_a_hook_makes_up_and_then_keeps_does_not_repeat
    }
    layers {
        a_missing_revision_says_how_to_fetch_it
        a_patch_cannot_rename_an_object
        a_patch_that_matches_nothing_is_refused
        new_logic_reaches_only_the_canaries_of_a_pinned_kind
        patches_reach_a_parent_and_a_child
    }
    library {
        a_complaint_shows_no_secret
        a_files_own_names_win
        a_nested_parents_field_is_traced_to_the_top_one
        a_warnings_level_can_be_changed
        fail_and_warn_take_what_print_takes
        fail_points_at_the_parents_field
        quantities_are_exact
        regular_expressions_are_pythons
        warn_points_at_any_field
    }
    limits {
        a_huge_file
        a_program_that_prints_without_end
        a_result_that_doubles_by_sharing
        a_result_that_holds_itself
        a_worker_that_never_ends_its_line
        aliases_that_double
        logic_that_calls_itself
        logic_that_doubles_a_string
        logic_that_hangs_is_not_waited_for_by_every_parent
        logic_that_makes_many_strings
        logic_that_takes_too_many_steps
        logic_with_a_huge_constant
        many_aliases_of_a_long_string
        parents_that_branch_without_end
        parents_that_nest_without_end
        too_many_children
        yaml_that_nests_too_deep
    }
    links {
        a_file_that_is_no_manifest_is_not_quoted
        a_tenant_may_link_within_its_folder
        a_tenant_may_not_link_out_of_its_folder
        a_tenants_folder_may_not_be_a_link
        a_wildcard_follows_a_link_in_the_index_too
    }
    links_as_files {
        a_link_on_the_way_is_missed
        a_link_that_a_wildcard_matches_is_missed
        a_linked_file_is_missed
        a_linked_folder_is_missed
        git_is_not_asked_without_a_sign
        what_leads_to_no_input_is_let_be
    }
    many {
        a_flat_list_from_a_hook
        a_flat_list_in_json
        a_huge_key_is_cut_in_its_message
        a_huge_key_is_cut_in_its_path
        a_job_gets_at_most_100_errors
        a_job_whose_steps_multiply_its_env
        aliases_in_many_documents
        aliases_in_many_files
        alternatives_that_multiply_with_depth
        empty_documents_cost_nothing
        indentation_that_would_make_a_huge_file
        nested_parents_whose_children_add_up
        only_200_problems_are_shown_in_full
        problems_of_many_parents_add_up
        problems_of_many_plain_objects_add_up
        too_many_documents
        too_many_items_in_a_list
        warnings_of_one_parent_add_up
        what_nested_parents_print_adds_up
    }
    names {
        derived_names_never_meet
    }
    output {
        a_link_leads_no_read_outside
        a_link_leads_no_write_or_deletion_outside
        an_object_cannot_have_two_sources
        an_unknown_environment_is_refused
        an_unknown_parent_is_refused
        crlf_is_no_change
        damage_and_a_merge_conflict_are_repaired
        each_object_has_a_file_whose_name_is_safe_everywhere
        other_peoples_files_are_no_change
        output_without_an_environment_draws_a_warning
        removing_the_last_parents_needs_allow_empty
        rendering_one_parent_touches_only_its_folder
        someone_elses_file_is_never_overwritten
    }
    parent_updates {
        a_crd_has_rules_for_new_parents_and_across_versions
        a_field_that_may_be_in_a_secret_is_not_shown
        a_frozen_parent_keeps_its_record
        a_nested_parent_is_judged_too
        a_rule_in_an_alternative_holds_for_what_fits_it
        a_rule_that_can_have_no_effect_is_pointed_out
        a_rule_that_ends_in_an_error_does_not_pass_a_gate
        an_extension_can_add_an_immutable_field
        an_immutable_field_is_rejected_though_no_child_changes
        an_optional_field_can_be_neither_added_nor_removed
        each_gate_sees_it
        ending_a_preview_hides_no_change
        only_what_a_rule_reads_is_recorded
        output_from_before_the_rule_is_compared_by_its_commit
        what_the_rules_allow_passes
    }
    preview {
        a_broken_parent_is_a_note_until_it_changes
        a_change_of_logic_is_shown
        a_flux_environment_takes_no_parents
        a_kind_that_loses_its_preview_is_a_blind_spot
        a_named_parent_is_previewed_alone
        a_previewed_child_of_another_parent
        a_problem_of_the_baseline_is_a_note
        a_secret_that_logic_reads_is_hidden
        a_test_runs_previewed_logic
        a_varying_field_is_left_out
        an_archive_gives_the_earlier_parents
        expand_prints_previews_when_asked
        init_finds_the_clusters
        only_the_listed_parents
        the_first_day_changes_nothing
        without_a_committed_output
        without_git
    }
    preview_risks {
        a_child_follows_its_update_method
        a_change_of_controller_is_a_blind_spot
        an_omitted_child_is_deleted_whatever_its_annotations
        children_go_with_their_parent
        ending_a_preview_deletes_what_the_applier_adopts
        every_format_marks_a_preview
        starting_a_preview_prunes_what_was_written
    }
    projects {
        a_claim_cannot_shrink_or_change_its_class
        a_claim_grows_only_if_its_class_allows_it
        a_container_in_a_restricted_project_runs_without_root
        a_label_or_a_value_can_tell_the_level
        a_mesh_may_keep_an_app_from_starting
        a_policy_survives_being_url_decoded
        a_restricted_container_has_no_root_login
        a_slip_in_a_storage_class_is_a_warning
        a_volume_comes_from_a_storage_class_or_nfs
        a_volume_is_checked_field_by_field
        an_app_can_write_to_a_disk_and_hand_it_on
        an_app_gets_a_role_for_the_buckets_that_it_mounts
        an_app_scales_by_its_own_container_under_linkerd
        an_app_without_its_project_may_lack_a_role
        an_nfs_volume_is_written_as_in_kubernetes
        pod_security_cannot_clash_with_a_label
        two_workloads_cannot_hold_one_disk
        weakening_pod_security_is_access
    }
    protected {
        a_claim_stays_with_its_data
        a_claim_takes_a_volume_with_it
        a_crd_takes_a_file_system_with_it
        a_namespace_takes_a_claim_with_it
        a_renamed_claim_keeps_its_data
        an_owner_decides_for_its_claim
        only_one_applier_may_spare_it
    }
    publish {
        a_deletion_is_denied
        a_file_that_is_no_archive_is_never_overwritten
        a_local_branch_needs_no_remote
        a_password_in_a_registrys_name_is_not_shown
        a_push_leaves_the_work_tree_and_the_local_branches_alone
        a_second_push_changes_nothing
        an_archive_depends_only_on_its_files
        an_archive_holds_frozen_children
        an_older_commit_needs_rollback
        only_what_is_committed_is_published
        other_peoples_files_and_frozen_children_stay
        output_that_git_would_encrypt_is_not_published_in_plain_text
        the_checked_out_branch_is_refused
    }
    references {
        a_pod_needs_its_claim
        a_repository_can_turn_the_check_off
        a_service_needs_its_target_port
        an_ingress_needs_its_service_its_port_and_a_host_of_its_own
    }
    reruns {
        a_frozen_parent_in_another_group_runs_again
        a_job_in_another_namespace_runs_again
        a_job_that_does_other_work_is_new
        a_job_with_another_hash_runs_again
        a_job_with_the_next_number_runs_again
        a_namesake_of_another_kind_hides_no_rerun
        a_renamed_frozen_parent_runs_again
        a_renamed_job_runs_again
    }
    restarts {
        a_paused_deployment_rolls_once_it_is_resumed
        defaults_that_are_spelled_out_roll_nothing
        without_replicas_nothing_rolls
    }
    returns {
        a_path_that_git_would_quote_hides_nothing
        a_shallow_clone_says_that_it_cannot_tell
        it_comes_back_as_an_update
        it_may_come_back_as_it_was
        what_the_applier_pruned_is_new
    }
    schedules {
        a_deleted_claim_stalls_a_schedule
        a_fan_out_that_must_wait_for_a_quota_is_a_note
        a_schedule_follows_its_project_unless_it_is_frozen
        a_schedule_whose_pods_are_refused_is_stalled
        only_deleting_a_schedule_reaches_its_runs
        the_digest_follows_whatever_changes_the_spec
    }
    seals {
        a_lost_seal_is_not_made_anew
        a_new_parent_must_have_the_children_of_its_spec
        a_promotion_trusts_the_branch_that_it_comes_from
        children_that_logic_still_gives_need_no_seal
        freezing_a_kind_keeps_what_is_rendered
        held_children_are_confined_and_checked
    }
    secrecy {
        a_cases_differences_hide_a_nested_secret
        a_charts_values_are_hidden_in_what_helm_says
        a_charts_values_are_not_quoted
        a_damaged_secret_in_the_baseline_is_hidden
        a_field_that_went_into_a_secret_is_hidden_when_logic_fails
        a_generators_values_are_hidden_in_what_kustomize_says
        a_line_of_a_nested_secret_is_not_quoted
        a_line_with_a_field_that_goes_into_a_secret_is_not_quoted
        a_nested_secret_in_plain_text_is_a_warning
        a_nested_secret_is_masked_and_still_changes
        a_patch_that_names_no_kind_is_not_quoted
        a_secret_that_changes_kind_stays_hidden
        a_secret_that_logic_prints_before_it_fails_is_hidden
        a_value_that_slips_into_a_key_is_hidden
        a_variable_that_is_named_like_a_password_is_hidden
        escaped_and_cut_values_are_hidden_in_what_logic_says
        operators_keep_a_secrets_values_in_their_own_way
    }
    secrets {
        a_changed_value_is_hidden_in_every_format
        a_failed_check_quotes_no_line
        a_new_secret_is_hidden
        a_piece_that_a_stray_separator_cuts_off_is_not_quoted
        a_syntax_error_quotes_no_line
        an_encrypted_file_cannot_be_patched
        an_encrypted_file_is_copied_byte_for_byte
        what_a_failing_hook_prints_is_hidden
    }
    settings {
        a_misspelled_folder_is_refused
        a_misspelled_setting_is_refused
        a_value_that_loses_its_zeros_draws_a_warning
        an_unmatched_patch_can_be_turned_down
        requires_refuses_another_version
        with_dash_c_a_problems_path_starts_at_the_settings
    }
    skipped {
        a_manifest_with_another_name_draws_a_warning
        an_exclude_that_takes_a_whole_entry_draws_a_warning
        an_input_among_the_crds_draws_a_warning
        backups_prose_and_hidden_files_draw_none
        the_output_may_lie_among_the_inputs
        the_output_may_not_cover_inputs
        what_a_wildcard_passes_over_draws_a_warning
    }
    slips {
        a_dangling_link
        a_helm_template
        a_jinja_template
        a_list_without_its_items
        a_missing_separator
        a_soft_hyphen_in_a_key
        a_value_that_a_patch_set
        a_variable_of_envsubst
        a_ytt_template
        a_zero_width_space_in_a_kind
        a_zero_width_space_in_a_name
        an_error_of_kubectl
        an_html_page
        content_hidden_in_a_comment
        curly_quotes
        files_joined_with_their_byte_order_marks
        no_break_spaces_as_indentation
    }
    sources {
        a_baseline_keeps_what_an_uncommitted_lock_loses
        a_baseline_without_a_lock_is_fetched_too
        a_damaged_cache_is_fetched_again
        a_failure_stops_no_other_source
        a_range_keeps_its_version_until_an_update
        against_names_the_baseline
        an_edited_lock_hides_no_bump
        an_entry_goes_only_after_a_whole_fetch
        an_input_cannot_steer_git
        another_repositorys_fetch_changes_no_baseline
        bumps_of_neighbours_merge
        each_sort_of_git_ref_is_resolved
        many_missing_sources_get_a_line_each
        replaced_content_is_refused
    }
    sparse {
        a_base_and_a_chart_must_be_whole
        a_file_that_git_is_told_to_skip_is_missed
        a_git_that_cannot_answer_is_an_error
        a_team_that_is_left_out_is_an_error
        an_excluded_team_may_be_left_out
        another_repository_is_asked_too
        only_what_is_read_must_be_there
        the_default_crds_must_be_there
        the_output_must_be_there
    }
    staged {
        a_draft_and_an_unstaged_edit_do_not_count
        a_name_that_is_not_utf8_is_refused
        a_staged_removal_counts
        the_output_is_written_but_must_be_staged_by_hand
        the_staged_version_of_a_file_is_rendered
    }
    starlark {
        a_bad_child_is_blamed_on_its_parent
        a_child_whose_kind_is_nearly_a_parents_is_refused
        a_failure_names_the_line_and_the_parent
        a_parent_cannot_yield_itself
        a_parent_needs_a_version_that_its_crd_serves
        a_shift_loses_no_bits
        a_syntax_error_names_its_line
        grandchildren_go_in_the_top_parents_folder
        load_cannot_form_a_cycle
        load_stays_in_the_repository
        logic_cannot_open_files
        logic_has_defaults_a_context_and_a_library
        the_result_must_be_a_list_of_objects
        the_result_must_be_data
    }
    start {
        completions_know_the_flags
        init_overwrites_nothing
        init_keeps_the_settings_that_a_repository_has
        init_writes_a_repository_that_renders_and_passes_its_test
        the_editors_schemas_follow_the_kinds
        the_first_output_is_plain_manifests_and_indexes
        without_a_repository_beget_says_how_to_start_one
    }
    stateful {
        a_typo_draws_a_warning_and_protects
        an_entry_for_several_kinds_protects_them_all
        an_exact_entry_does_not_mean_a_similar_kind
        another_spelling_is_the_same_kind
        removing_a_listed_kind_is_data_loss
        removing_an_unlisted_kind_is_no_risk
    }
    submodules {
        a_commit_that_the_clone_lacks_is_an_error
        a_deinitialised_one_is_read_from_the_index
        a_missing_one_shows_without_git
        a_program_sees_the_recorded_commit
        an_output_in_one_is_compared
        an_unrelated_one_need_not_be_checked_out
        one_that_is_deleted_or_undeclared_is_missed
        one_that_is_not_checked_out_is_an_error
        the_recorded_commit_is_read
    }
    summaries {
        a_chart_bump_hides_no_version_and_no_pruning
        a_chart_bump_leads_with_versions_and_images
        a_grant_shows_wherever_a_kind_keeps_it
        a_large_crd_takes_a_line
        a_new_parent_says_what_its_children_grant
        a_rename_is_a_deletion_and_a_creation
        a_small_parent_is_shown_whole
        a_version_label_that_is_selected_is_no_churn
        an_example_says_where_the_others_differ
        an_object_that_is_cut_says_what_it_grants
        dashboards_make_way_for_workloads
        many_parents_fold_but_for_the_odd_one
        ordinary_parents_are_not_called_odd
        the_odd_one_among_new_objects_shows_its_fields
        the_recipients_of_an_encrypted_file_are_shown
    }
    tenant_levels {
        a_level_that_beget_yaml_sets_stays
        a_parent_cannot_silence_its_childrens_warnings
        a_patch_makes_an_exception
        a_waived_error_is_a_risk
        an_annotation_that_reaches_a_child_is_the_tenants
        an_immutable_field_stays_a_risk
    }
    tenant_reach {
        a_base_cannot_bring_a_kind_of_unknown_scope
        a_folders_name_can_take_a_namespace
        a_kind_of_unknown_scope_must_be_listed
        a_tenant_cannot_bring_a_crd_to_vouch_for_a_kind
        an_appliers_object_cannot_name_another_namespace
        only_the_logic_may_choose_a_child_of_unknown_scope
        the_last_step_does_not_get_a_forged_earlier_name
    }
    tenants {
        a_tenant_may_use_its_kinds_in_its_namespace
        other_namespaces_and_kinds_are_refused
    }
    unprotected {
        a_claim_loses_its_annotations
        a_cloud_resource_is_no_longer_orphaned
        a_template_comes_to_prune
        a_volume_is_no_longer_retained
        what_holds_no_data_needs_no_protection
    }
    updates {
        allow_lets_the_named_objects_through
        an_immutable_field_and_a_smaller_claim_are_denied
        deny_with_check_needs_against
        only_the_cluster_knows_the_address_of_a_service
        only_the_cluster_knows_the_volume_of_a_claim
    }
    verbatim {
        a_line_separator_in_a_comment
        a_lone_carriage_return
        a_next_line_character
        an_object_on_the_line_of_its_separator
    }
    versions {
        a_crd_says_which_versions_are_served
        a_deprecated_version_warns_and_moving_on_keeps_the_children
        a_whole_parent_as_pydantic_writes_it
        an_extension_adds_its_fields_to_each_version
        an_unknown_version_is_refused
        explain_shows_each_version
        mistakes_in_the_setting
        one_file_holds_for_any_version
        schema_prints_each_version
        what_schema_prints_is_a_schema
    }
    workers {
        a_value_that_overflows_the_stack
        logic_that_needs_a_large_worker_prints_once_and_fails_no_other
        one_step_over_the_memory_limit_is_reported_in_the_format_asked_for
        source_that_overflows_the_stack
        the_text_of_a_shared_list_outgrows_the_memory
    }
    workloads {
        a_claim_for_one_node_is_not_for_several_pods
        a_wrong_unit_is_a_warning
        an_unknown_claim_is_an_error_unless_it_is_external
        any_claim_of_the_namespace_can_be_mounted
        gpus_are_asked_for_by_their_resource
        only_a_job_avoids_the_names_of_argos_volumes
        other_parents_run_only_if_the_project_lacks_the_claim
    }
}
