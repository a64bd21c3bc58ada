//! The stages together, on a repository in memory.

use proptest::prelude::*;

use super::in_memory::{Behaviour, Repository};
use crate::compare::{Change, Comparison, compare};
use crate::output::Stored;
use crate::plan::Plan;
use crate::testing::{any_value, seeded};
use crate::value::{Value, value};

const NOTHING: [&str; 0] = [];

fn repository() -> Repository {
    Repository::new(value!({}), value!({}))
}

/// Adds a Box, in the namespace of its own name.
fn add_box(repository: &mut Repository, name: &str, holds: &[Value]) {
    let parent = value!({
        "apiVersion": "a.example/v1",
        "kind": "Box",
        "metadata": {"name": name, "namespace": name},
        "spec": {"holds": holds},
    });
    repository.put(&format!("parents/{name}.yaml"), &parent);
}

fn object(api_version: &str, kind: &str, name: &str, rest: Value) -> Value {
    let mut object = value!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}});
    object.merge(&rest);
    object
}

fn config_map(name: &str, text: &str) -> Value {
    object("v1", "ConfigMap", name, value!({"data": {"a": text}}))
}

fn in_namespace(namespace: &str, mut object: Value) -> Value {
    object.entry("metadata").set("namespace", namespace);
    object
}

fn claim(name: &str) -> Value {
    let spec =
        value!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    object("v1", "PersistentVolumeClaim", name, value!({"spec": spec}))
}

fn vault(name: &str, spec: Value) -> Value {
    object("x.example/v1", "Vault", name, value!({"spec": spec}))
}

/// A Vault is cluster-scoped, and has a `size`.
fn vault_crd() -> Value {
    let spec = value!({"type": "object", "properties": {"size": {"type": "integer"}}});
    let schema = value!({"openAPIV3Schema": {"type": "object", "properties": {"spec": spec}}});
    let definition = value!({"spec": {
        "group": "x.example",
        "scope": "Cluster",
        "names": {"kind": "Vault", "plural": "vaults"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    }});
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "vaults.x.example",
        definition,
    )
}

fn problems(plan: &Plan) -> Vec<String> {
    let describe = |problem: &crate::problem::Problem| {
        let file = problem
            .location
            .as_ref()
            .map_or("nowhere", |location| &location.file);
        format!("{file}: {}: {}", problem.code, problem.message)
    };
    plan.problems.iter().map(describe).collect()
}

fn describe(changes: &[Change]) -> Vec<String> {
    let mut lines = Vec::new();
    for change in changes {
        let mut line = format!(
            "{} {} by {}",
            change.action.name(),
            change.id(),
            change.cause()
        );
        for field in change.fields() {
            line += &format!(", {}", field.path);
        }
        for consequence in &change.risks {
            line += &format!(", {}", consequence.risk);
        }
        lines.push(line);
    }
    lines
}

fn manifests(repository: &Repository) -> Vec<String> {
    let paths = repository.output().into_keys();
    paths
        .filter(|path| !path.ends_with("kustomization.yaml"))
        .collect()
}

#[test]
fn logic_runs_once_and_again_only_for_what_is_new() {
    let mut repository = repository();
    add_box(&mut repository, "operator", &[vault_crd()]);
    add_box(&mut repository, "user", &[vault("main", value!({}))]);
    repository.render(&[]);
    assert_eq!(repository.take_calls(), value!({"operator": 2, "user": 2}));

    add_box(
        &mut repository,
        "user",
        &[vault("main", value!({"size": 1}))],
    );
    repository.render(&[]);
    assert_eq!(repository.take_calls(), value!({"operator": 1, "user": 2}));

    repository.render(&["Box/user"]);
    assert_eq!(repository.take_calls(), value!({"user": 1}));
}

#[test]
fn a_problem_across_parents_is_worded_without_their_logic() {
    let mut repository = repository();
    let volume = value!({"name": "data", "persistentVolumeClaim": {"claimName": "dataa"}});
    let pod = value!({"spec": {"containers": [{"name": "a", "image": "a"}], "volumes": [volume]}});
    add_box(
        &mut repository,
        "a",
        &[claim("data"), object("v1", "Pod", "pod", pod)],
    );
    add_box(&mut repository, "b", &[in_namespace("a", claim("data"))]);
    assert_eq!(
        problems(&repository.render(&[])),
        [
            "parents/b.yaml: duplicate-object: PersistentVolumeClaim a/data comes from both Box/a/a and Box/b/b",
            "parents/a.yaml: missing-reference: `a` has no PersistentVolumeClaim `dataa` in this repository",
        ]
    );
    assert_eq!(repository.take_calls(), value!({"a": 2, "b": 2}));
}

#[test]
fn an_answer_that_varies_is_refused() {
    let mut repository = repository();
    *repository.logic.behaviour.lock().unwrap() = Behaviour::Varies;
    add_box(&mut repository, "a", &[config_map("c", "")]);
    assert_eq!(
        problems(&repository.render(&[])),
        [
            "parents/a.yaml: not-repeatable: the generator of Box/a/a answered differently when asked twice: \
          `metadata.labels` of ConfigMap a/c varies"
        ]
    );
}

#[test]
fn a_crd_that_is_a_child_gives_other_objects_their_scope() {
    let mut repository = repository();
    add_box(&mut repository, "user", &[vault("child", value!({}))]);
    add_box(&mut repository, "z-operator", &[vault_crd()]);
    repository.put(
        "parents/plain.yaml",
        &in_namespace("red", vault("plain", value!({}))),
    );
    assert_eq!(problems(&repository.render(&[])), NOTHING);
    assert_eq!(
        manifests(&repository),
        [
            "_cluster/plain/vault.x.example_plain.yaml",
            "user/box.a.example_user/vault.x.example_child.yaml",
            "z-operator/box.a.example_z-operator/customresourcedefinition_vaults.x.example.yaml",
        ]
    );
}

#[test]
fn a_partial_render_checks_against_the_crds_that_the_others_gave() {
    let mut repository = repository();
    add_box(&mut repository, "operator", &[vault_crd()]);
    repository.render(&[]);
    add_box(
        &mut repository,
        "user",
        &[vault("main", value!({"sise": 1}))],
    );
    assert_eq!(
        problems(&repository.render(&["Box/user"])),
        ["parents/user.yaml: unknown-field: unknown field `sise`"]
    );
}

#[test]
fn a_crd_counts_as_it_is_patched() {
    let patch = value!({
        "target": {"kind": "CustomResourceDefinition"},
        "patch": r#"[{"op": "replace", "path": "/spec/scope", "value": "Namespaced"}]"#,
    });
    let mut repository = Repository::new(value!({"patches": [patch]}), value!({}));
    add_box(
        &mut repository,
        "a",
        &[vault("main", value!({})), vault_crd()],
    );
    assert_eq!(problems(&repository.render(&[])), NOTHING);
    assert_eq!(
        manifests(&repository)[1],
        "a/box.a.example_a/vault.x.example_a_main.yaml"
    );
}

#[test]
fn a_tenant_cannot_pass_a_cluster_scoped_object_whose_crd_is_a_child() {
    let tenants = value!({"parents": ["parents", {"path": "teams/*", "namespaces": ["{folder}"]}]});
    let mut repository = Repository::new(tenants, value!({}));
    add_box(&mut repository, "operator", &[vault_crd()]);
    repository.put(
        "teams/red/plain.yaml",
        &in_namespace("red", vault("plain", value!({}))),
    );
    let holds = value!({"spec": {"holds": [vault("child", value!({}))]}});
    repository.put(
        "teams/red/box.yaml",
        &in_namespace("red", object("a.example/v1", "Box", "b", holds)),
    );
    assert_eq!(
        problems(&repository.render(&[])),
        [
            "teams/red/plain.yaml: tenant: `teams/red` may not reach Vault.x.example plain, which is in no namespace",
            "teams/red/box.yaml: tenant: `teams/red` may not reach Vault.x.example child, which is in no namespace",
        ]
    );
}

#[test]
fn a_frozen_parent_keeps_its_children_and_their_crds_until_its_spec_changes() {
    let mut repository = Repository::new(value!({}), value!({"freeze": ["Box/operator"]}));
    add_box(&mut repository, "operator", &[vault_crd()]);
    repository.render(&[]);
    let frozen = repository.output();

    repository.put(
        "parents/plain.yaml",
        &vault("plain", value!({"size": "large"})),
    );
    *repository.logic.behaviour.lock().unwrap() = Behaviour::Fails;
    assert_eq!(
        problems(&repository.render(&[])),
        ["parents/plain.yaml: wrong-type: expected an integer, found a string"]
    );

    repository.files.0.remove("parents/plain.yaml");
    let plan = repository.render(&[]);
    assert_eq!(
        plan.held[0].failure.as_deref(),
        Some("cannot expand Box/operator/operator: it broke")
    );

    *repository.logic.behaviour.lock().unwrap() = Behaviour::Labels;
    let plan = repository.render(&[]);
    assert_eq!(plan.held[0].failure, None);
    assert_eq!(repository.output(), frozen);

    add_box(
        &mut repository,
        "operator",
        &[vault_crd(), config_map("c", "")],
    );
    assert_eq!(
        describe(&repository.render(&[]).changes),
        [
            "added ConfigMap operator/c by parent, rerun",
            "changed CustomResourceDefinition vaults.x.example by parent, metadata.labels.new, rerun",
        ]
    );
}

#[test]
fn a_last_step_sees_the_same_scopes_and_runs_no_logic_again() {
    let mut outputs = Vec::new();
    for settings in [value!({}), value!({"kustomize": "step"})] {
        let mut repository = Repository::new(settings, value!({}));
        add_box(&mut repository, "operator", &[vault_crd()]);
        add_box(&mut repository, "user", &[vault("main", value!({}))]);
        repository.put(
            "parents/plain.yaml",
            &in_namespace("a", config_map("c", "")),
        );
        assert_eq!(problems(&repository.render(&[])), NOTHING);
        assert_eq!(repository.take_calls(), value!({"operator": 2, "user": 2}));
        outputs.push(repository.output());
    }
    assert_eq!(outputs[0], outputs[1]);
}

#[test]
fn frozen_parents_that_hang_neither_stop_a_render_nor_make_it_skip_another() {
    let mut repository = Repository::new(
        value!({"kustomize": "step"}),
        value!({"freeze": ["Box/slow*"]}),
    );
    for number in 0..6 {
        add_box(
            &mut repository,
            &format!("slow{number}"),
            &[config_map("c", "")],
        );
    }
    add_box(&mut repository, "slow-operator", &[vault_crd()]);
    add_box(&mut repository, "user", &[vault("main", value!({}))]);
    repository.render(&[]);
    *repository.logic.behaviour.lock().unwrap() = Behaviour::Hangs;
    // On one thread, `user` comes after all the others.
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    for parents in [&[][..], &["Box/user"]] {
        let plan = one_thread.install(|| repository.render(parents));
        assert_eq!(problems(&plan), NOTHING);
        assert_eq!(describe(&plan.changes), NOTHING);
    }
}

#[test]
fn an_object_that_moves_is_no_loss_and_one_that_is_renamed_is() {
    let mut repository = repository();
    add_box(&mut repository, "a", &[claim("moves"), claim("old")]);
    repository.render(&[]);
    add_box(&mut repository, "a", &[claim("new")]);
    add_box(&mut repository, "b", &[in_namespace("a", claim("moves"))]);
    assert_eq!(
        describe(&repository.render(&[]).changes),
        [
            "added PersistentVolumeClaim a/new by parent, metadata.name",
            "removed PersistentVolumeClaim a/old by parent, data-loss",
            "changed PersistentVolumeClaim a/moves by parent",
        ]
    );
}

#[test]
fn a_family_gives_its_objects_in_the_order_of_its_logic() {
    let mut repository = Repository::new(value!({}), value!({"keep": true}));
    add_box(
        &mut repository,
        "a",
        &[vault("z", value!({})), config_map("y", ""), vault_crd()],
    );
    let (rendered, cluster) = repository.render_afresh();
    let objects = rendered.families[0].objects(&cluster).unwrap();
    let ids: Vec<String> = objects.iter().map(|object| object.id.to_string()).collect();
    assert_eq!(
        ids,
        [
            "Box.a.example a/a",
            "Vault.x.example z",
            "ConfigMap a/y",
            "CustomResourceDefinition vaults.x.example"
        ]
    );
}

#[test]
fn a_stored_family_gives_its_objects_too_unless_a_file_is_damaged() {
    let mut repository = repository();
    add_box(&mut repository, "a", &[claim("b"), config_map("c", "")]);
    repository.render(&[]);
    let (rendered, cluster) = repository.render_afresh();
    let read = |repository: &Repository| {
        let stored = Stored::read(&repository.files, &rendered.root, None, &[]).unwrap();
        stored.rendered.families[0].objects(&cluster)
    };
    let mut expected = rendered.families[0].objects(&cluster).unwrap();
    expected.reverse();
    assert_eq!(read(&repository), Ok(expected));

    let file = "rendered/default/a/box.a.example_a/configmap_a_c.yaml";
    repository.files.0.insert(file.into(), "{".into());
    assert_eq!(
        read(&repository).unwrap_err().message,
        "`configmap_a_c.yaml` of Box/a/a is damaged"
    );
}

/// For each of three Boxes, if it exists, what it holds.
type Fleet = Vec<Option<Vec<Value>>>;

const BOXES: [&str; 3] = ["a", "b", "c"];

/// Children are named for their Box, so that no two Boxes give the same.
fn any_fleet() -> impl Strategy<Value = Fleet> {
    let holds = |name: &'static str| {
        let choices = vec![
            claim(name),
            config_map(&format!("{name}-fixed"), ""),
            vault(name, value!({})),
        ];
        (proptest::sample::subsequence(choices, 0..=3), "[xy]").prop_map(
            move |(mut holds, text)| {
                holds.push(config_map(name, &text));
                holds
            },
        )
    };
    BOXES
        .map(|name| proptest::option::weighted(0.8, holds(name)))
        .to_vec()
}

fn with_operator() -> Repository {
    let mut repository = repository();
    add_box(&mut repository, "operator", &[vault_crd()]);
    repository
}

fn set_fleet(repository: &mut Repository, fleet: &Fleet) {
    for (name, holds) in BOXES.iter().zip(fleet) {
        repository.files.0.remove(&format!("parents/{name}.yaml"));
        if let Some(holds) = holds {
            add_box(repository, name, holds);
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn the_output_depends_on_neither_its_history_nor_on_how_many_parents_are_rendered_at_once(
        before in any_fleet(),
        after in any_fleet(),
    ) {
        let mut at_once = with_operator();
        set_fleet(&mut at_once, &after);
        prop_assert_eq!(problems(&at_once.render(&[])), NOTHING);

        let mut one_by_one = with_operator();
        set_fleet(&mut one_by_one, &before);
        one_by_one.render(&[]);
        set_fleet(&mut one_by_one, &after);
        for name in BOXES {
            one_by_one.render(&[&format!("Box/{name}")]);
        }
        prop_assert_eq!(one_by_one.output(), at_once.output());
        prop_assert!(one_by_one.render(&[]).edits.is_empty());
    }

    #[test]
    fn a_baseline_from_earlier_inputs_gives_the_same_changes_as_their_stored_output(
        before in any_fleet(),
        after in any_fleet(),
    ) {
        let mut repository = with_operator();
        set_fleet(&mut repository, &before);
        repository.render(&[]);
        let (baseline, _) = repository.render_afresh();
        set_fleet(&mut repository, &after);
        let (wanted, cluster) = repository.render_afresh();
        let comparison = Comparison {
            baseline: &baseline,
            wanted: &wanted,
            cluster: &cluster,
            left_out_below: &|_| Ok(Vec::new()),
        };
        let changes = compare(&comparison, &mut Vec::new()).unwrap().changes;
        prop_assert_eq!(changes.is_empty(), before == after);
        prop_assert_eq!(describe(&changes), describe(&repository.render(&[]).changes));
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    /// It waits for the CRDs as JSON, and is then kept as YAML.
    #[test]
    fn a_custom_resource_comes_out_as_its_logic_gave_it(spec in any_value()) {
        let mut child = in_namespace("a", vault("main", value!({})));
        child.set("spec", spec);
        let mut repository = repository();
        add_box(&mut repository, "a", std::slice::from_ref(&child));
        let (rendered, cluster) = repository.render_afresh();
        prop_assert_eq!(&rendered.families[0].objects(&cluster).unwrap()[0].value, &child);
    }
}
