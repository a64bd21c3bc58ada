//! Holds what is made to what real controllers created for `testdata/admission/made`.

use proptest::prelude::*;

use super::*;
use crate::admission::UNKNOWN;
use crate::admission::stored::tests::{catalog, damage, objects, spelled, stored};
use crate::testing::{any_value, seeded};
use crate::value::{from_json, value};

const MAKERS: &str = include_str!("../../../testdata/admission/made/makers.yaml");
const MADE: &str = include_str!("../../../testdata/admission/made/made.jsonl");

fn makers() -> Vec<Object> {
    let catalog = catalog();
    let mut makers = Vec::new();
    for mut maker in objects(MAKERS) {
        maker.id.namespace = "default".into();
        makers.push(stored(&catalog, maker));
    }
    makers
}

fn workflow(spec: Value) -> Object {
    let value = value!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "Workflow",
        "metadata": {"name": "flow", "namespace": "team"},
        "spec": spec,
    });
    Object::new(value).unwrap()
}

fn patched(patch: &str) -> Object {
    let template = value!({"name": "only", "container": {"image": "a:{{item}}"}});
    workflow(value!({"entrypoint": "only", "podSpecPatch": patch, "templates": [template]}))
}

/// They are not recorded, as next to nothing is known of them without the controller's settings.
fn without_executors(spec: &mut Value) {
    for list in ["containers", "initContainers"] {
        if let Some(Value::List(containers)) = spec.get_mut(list) {
            containers.retain(|container| !is_executor(container));
            if containers.is_empty() {
                spec.remove(list);
            }
        }
    }
}

#[test]
fn controllers_make_what_the_real_ones_do() {
    let catalog = catalog();
    assert_eq!(makers().len(), MADE.lines().count());
    for (maker, line) in makers().iter().zip(MADE.lines()) {
        let recorded = from_json(line.as_bytes()).unwrap();
        let mut found = Vec::new();
        for made in made_by(maker, None) {
            let mut object = stored(&catalog, made.object).value;
            object.remove("status");
            if is_workflow(maker) {
                without_executors(object.entry("spec"));
            }
            found.push(value!({"count": made.count, "names": made.names, "object": object}));
        }
        assert_eq!(
            spelled(found.into()),
            recorded["made"].to_string(),
            "{}",
            recorded["case"]
        );
    }
}

#[test]
fn a_field_leads_back_to_where_it_is_written() {
    #[rustfmt::skip]
    let cases = [
        ("web", 0, "spec.template.spec.hostPID", "spec.template.spec.hostPID"),
        ("web", 0, "metadata.labels.app", "spec.template.metadata.labels.app"),
        ("older", 0, "spec.containers[0].image", "spec.template.spec.containers[0].image"),
        ("often", 0, "spec.template", "spec.jobTemplate.spec.template"),
        ("db", 0, "spec.resources", "spec.volumeClaimTemplates[0].spec.resources"),
        ("db", 1, "spec.volumes[0].persistentVolumeClaim", "spec.volumeClaimTemplates[0]"),
        ("db", 1, "spec.volumes[1].emptyDir", "spec.template.spec.volumes[0].emptyDir"),
        ("scratch", 0, "spec", "spec.volumes[1].ephemeral.volumeClaimTemplate.spec"),
        ("settings", 1, "spec.containers[1].image", "spec.templates[1].container.image"),
        ("settings", 1, "spec.containers[1].resources.limits", "spec.templates[1].podSpecPatch"),
        ("settings", 1, "spec.containers[2].image", "spec.templates[1].sidecars[0].image"),
        ("settings", 1, "spec.nodeSelector", "spec.templates[0].nodeSelector"),
        ("settings", 1, "spec.volumes[2].emptyDir", "spec.volumes[0].emptyDir"),
        ("settings", 2, "spec.securityContext.runAsNonRoot", "spec.securityContext.runAsNonRoot"),
        ("settings", 2, "spec.hostPID", "spec.templates[2]"),
        ("settings", 3, "spec.containers[2]", "spec.templates[3].containerSet.containers[1]"),
    ];
    let makers = makers();
    for (name, index, path, expected) in cases {
        let maker = makers.iter().find(|maker| maker.id.name == name).unwrap();
        let source = made_by(maker, None)[index].source_of(&path.into());
        assert_eq!(source.to_string(), expected, "{name}: {path}");
    }
}

#[test]
fn only_the_first_of_a_huge_number_of_claims_are_named() {
    let mut set = makers()
        .into_iter()
        .find(|maker| maker.id.name == "db")
        .unwrap();
    set.value.entry("spec").set("replicas", i64::MAX);
    set.value
        .entry("spec")
        .entry("ordinals")
        .set("start", i64::MAX);
    let claims = &made_by(&set, None)[0];
    assert_eq!(
        (claims.count, claims.names.len()),
        (i64::MAX as u64, 10_000)
    );
}

#[test]
fn a_tag_is_unknown_in_a_template_and_in_a_patch() {
    let maker = patched(
        "containers: [{name: main, resources: {limits: {cpu: {{inputs.parameters.cpu}} }}}]",
    );
    let pod = &made_by(&maker, None)[0];
    let main = &pod.object.value.at("spec.containers").items()[1];
    assert_eq!(main["image"], UNKNOWN);
    assert_eq!(main["resources"], value!({"limits": {"cpu": UNKNOWN}}));
    assert_eq!(not_followed(&maker, None), []);
}

#[test]
fn a_patch_of_unknown_shape_leaves_the_pod_out() {
    for patch in [
        "{{inputs.parameters.patch}}",
        "containers: {{inputs.parameters.containers}}",
        "containers: [{name: '{{item}}'}]",
        "securityContext: {$patch: replace}",
        "[",
    ] {
        let maker = patched(patch);
        assert!(made_by(&maker, None).is_empty(), "{patch}");
        assert_eq!(
            not_followed(&maker, None),
            ["spec.podSpecPatch".into()],
            "{patch}"
        );
    }
}

#[test]
fn steps_are_followed_once_and_a_condition_makes_a_pod_unsure() {
    let container = value!({"image": "a:1"});
    let maker = workflow(
        value!({"entrypoint": "all", "onExit": "last", "templates": [
            {"name": "all", "steps": [[
                {"template": "all"},
                {"template": "rare", "when": "{{item}} == 1"},
                {"template": "last", "when": "{{item}} == 1"},
                {"templateRef": {"name": "other"}},
                {"inline": {"container": container}},
            ]]},
            {"name": "rare", "container": container},
            {"name": "last", "container": container},
        ]}),
    );
    let image = FieldPath::from("spec.containers[1].image");
    let mut found = Vec::new();
    for pod in made_by(&maker, None) {
        assert!(pod.takes_turns() && !pod.is_sure(&"spec.containers[1].securityContext".into()));
        found.push(format!("{} {}", pod.source_of(&image), pod.is_sure(&image)));
    }
    let expected = [
        "spec.templates[0].steps[0][4].inline.container.image true",
        "spec.templates[1].container.image false",
        "spec.templates[2].container.image true",
    ];
    assert_eq!(found, expected);
    assert_eq!(
        not_followed(&maker, None),
        ["spec.templates[0].steps[0][3].templateRef".into()]
    );
}

#[test]
fn a_cron_workflow_makes_a_workflow() {
    let cron = value!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "CronWorkflow",
        "metadata": {"name": "often", "namespace": "team"},
        "spec": {"workflowMetadata": {"labels": {"a": "b"}}, "workflowSpec": {"entrypoint": "only"}},
    });
    let made = &made_by(&Object::new(cron).unwrap(), None)[0];
    let labels = value!({"a": "b", "workflows.argoproj.io/cron-workflow": "often"});
    assert_eq!(made.object.value.at("metadata.labels"), &labels);
    assert_eq!(made.object.value["spec"], value!({"entrypoint": "only"}));
    assert_eq!(
        made.source_of(&"spec.entrypoint".into()),
        "spec.workflowSpec.entrypoint".into()
    );
}

#[test]
fn a_rollout_makes_a_replica_set() {
    let mut rollout = makers().swap_remove(0);
    rollout.id.of = GroupKind::new("argoproj.io", "Rollout");
    let set = &made_by(&rollout, None)[0].object;
    let pods = &made_by(set, None)[0];
    let labels = value!({"app": "web", "rollouts-pod-template-hash": UNKNOWN});
    assert_eq!(
        (pods.count, pods.object.value.at("metadata.labels")),
        (2, &labels)
    );
}

#[test]
fn a_damaged_maker_makes_only_what_it_wants() {
    let makers = makers();
    let choices = proptest::collection::vec(0..100usize, 1..8);
    proptest!(seeded(1000), |(case in 0..makers.len(), choices in choices, replacement in any_value())| {
        let mut maker = makers[case].clone();
        damage(&mut maker, &choices, replacement);
        for made in made_by(&maker, None) {
            prop_assert!(made.count > 0);
            prop_assert_eq!(&made.object.id.namespace, &maker.id.namespace);
        }
    });
}
