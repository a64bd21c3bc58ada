use super::PlainUpdate::{Accepted, Refused};
use super::*;
use crate::yaml;

fn object(kind: &str, metadata: &str) -> Object {
    let text = format!("{{apiVersion: v1, kind: {kind}, metadata: {{name: a, {metadata}}}}}");
    Object::new(yaml::read_one("", text.as_bytes()).unwrap().value).unwrap()
}

fn annotated(annotations: &str) -> Object {
    object("Service", &format!("annotations: {{{annotations}}}"))
}

#[test]
fn annotations_decide_what_becomes_of_a_refused_update() {
    use Effect::{Recreates, Replaces, Skips, Updates};
    // The effects under Flux and under Argo CD.
    let cases = [
        ("", [Updates, Updates]),
        (
            "kustomize.toolkit.fluxcd.io/force: Enabled",
            [Recreates, Updates],
        ),
        (
            "kustomize.toolkit.fluxcd.io/force: disabled",
            [Updates, Updates],
        ),
        (
            "kustomize.toolkit.fluxcd.io/ssa: ifnotpresent",
            [Skips, Updates],
        ),
        (
            "kustomize.toolkit.fluxcd.io/ssa: Ignore, kustomize.toolkit.fluxcd.io/force: enabled",
            [Skips, Updates],
        ),
        ("kustomize.toolkit.fluxcd.io/ssa: Merge", [Updates, Updates]),
        (
            "argocd.argoproj.io/sync-options: 'Replace=true, Force=true'",
            [Updates, Recreates],
        ),
        (
            "argocd.argoproj.io/sync-options: 'replace=true,force=true'",
            [Updates, Updates],
        ),
        (
            "argocd.argoproj.io/sync-options: Replace=true",
            [Updates, Replaces],
        ),
        (
            "argocd.argoproj.io/sync-options: Force=true",
            [Updates, Recreates],
        ),
        (
            "argocd.argoproj.io/sync-options: 'Force=true,ServerSideApply=true'",
            [Updates, Updates],
        ),
        ("argocd.argoproj.io/hook: PostSync", [Updates, Recreates]),
        ("argocd.argoproj.io/hook: presync", [Updates, Skips]),
        (
            "argocd.argoproj.io/hook: Skip, helm.sh/hook: pre-install",
            [Updates, Skips],
        ),
        (
            "argocd.argoproj.io/hook: Sync, argocd.argoproj.io/hook-delete-policy: HookFailed",
            [Updates, Updates],
        ),
        (
            "helm.sh/hook: 'test, post-upgrade', helm.sh/hook-delete-policy: hook-succeeded",
            [Updates, Recreates],
        ),
        ("helm.sh/hook: test", [Updates, Skips]),
        ("helm.sh/hook: crd-install", [Updates, Updates]),
    ];
    for (annotations, expected) in cases {
        let object = annotated(annotations);
        let outcomes = Applier::default().update(&object, &object, Refused);
        let effects: Vec<Effect> = outcomes.iter().map(|outcome| outcome.effect).collect();
        assert_eq!(effects, expected, "{annotations}");
    }
}

fn without_template(kind: Kind) -> Applier {
    Applier {
        kind: Some(kind),
        template: None,
    }
}

/// The effect under the one applier that it may be.
fn effect(applier: &Applier, old: &Object, new: &Object, plain: PlainUpdate) -> Effect {
    applier.update(old, new, plain)[0].effect
}

#[test]
fn flux_reads_labels_too_and_forces_only_what_is_refused() {
    let flux = without_template(Kind::Flux);
    let forced = object(
        "Service",
        "labels: {kustomize.toolkit.fluxcd.io/force: enabled}",
    );
    let unmarked = annotated("");
    assert_eq!(
        effect(&flux, &forced, &unmarked, Refused),
        Effect::Recreates
    );
    assert_eq!(effect(&flux, &forced, &forced, Accepted), Effect::Updates);
}

#[test]
fn argo_cd_never_recreates_a_namespace_to_replace_it() {
    let argo_cd = without_template(Kind::ArgoCd);
    let namespace = object(
        "Namespace",
        "annotations: {argocd.argoproj.io/sync-options: 'Force=true,Replace=true'}",
    );
    assert_eq!(
        effect(&argo_cd, &namespace, &namespace, Accepted),
        Effect::Replaces
    );
}

#[test]
fn argo_cd_prunes_what_becomes_a_hook_that_no_sync_runs() {
    let argo_cd = without_template(Kind::ArgoCd);
    let cases = [
        ("", "helm.sh/hook: test", Effect::Prunes),
        ("", "argocd.argoproj.io/hook: PostDelete", Effect::Prunes),
        ("", "argocd.argoproj.io/hook: Skip", Effect::Skips),
        (
            "argocd.argoproj.io/sync-options: Prune=false",
            "helm.sh/hook: test",
            Effect::Skips,
        ),
        (
            "helm.sh/hook: pre-install",
            "helm.sh/hook: test",
            Effect::Skips,
        ),
    ];
    for (old, new, expected) in cases {
        let found = effect(&argo_cd, &annotated(old), &annotated(new), Accepted);
        assert_eq!(found, expected, "{old} to {new}");
    }
}

#[test]
fn an_applications_own_options_replace_but_never_force() {
    let text = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: {folder}, namespace: a}, \
        spec: {source: {path: {path}}, syncPolicy: {syncOptions: [Force=true, Replace=true]}}}";
    let argo_cd = Applier {
        kind: Some(Kind::ArgoCd),
        template: Some(Template::read("", text.as_bytes(), "prod", "prod").unwrap()),
    };
    let unmarked = annotated("");
    assert_eq!(
        effect(&argo_cd, &unmarked, &unmarked, Refused),
        Effect::Replaces
    );
}

#[test]
fn appliers_that_are_waited_for_wait_only_for_those_listed_before_them() {
    let text = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: {folder}, namespace: a}, \
        spec: {path: {path}, dependsOn: [{name: cluster-scoped}, {name: infra}]}}";
    let template = Template::read("", text.as_bytes(), "prod", "prod").unwrap();
    let objects = template
        .fill(&["_cluster", "infra", "shop"].map(String::from))
        .unwrap();
    let waits: Vec<usize> = objects
        .iter()
        .map(|object| object.value.at("spec.dependsOn").items().len())
        .collect();
    assert_eq!(waits, [0, 1, 2]);
}

#[test]
fn hooks_come_before_waves() {
    let in_order = [
        "helm.sh/hook: 'post-install,pre-upgrade', helm.sh/hook-weight: '-5'",
        "argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/sync-wave: '9', helm.sh/hook-weight: '-9'",
        "argocd.argoproj.io/sync-wave: '-1'",
        "argocd.argoproj.io/sync-wave: first",
        "argocd.argoproj.io/hook: Sync, argocd.argoproj.io/sync-wave: '1'",
        "argocd.argoproj.io/hook: PostSync, helm.sh/hook: pre-install",
    ];
    let steps = in_order.map(|annotations| order::step(&annotated(annotations)).unwrap());
    assert!(
        steps.is_sorted_by(|earlier, later| earlier < later),
        "{steps:?}"
    );
}

proptest::proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn each_folder_gets_a_valid_name_of_its_own(
        first in "[a-z0-9][a-z0-9._-]{0,80}",
        second in "[a-z0-9][a-z0-9._-]{0,80}",
    ) {
        let text = "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, \
            metadata: {name: {environment}-{folder}, namespace: a}, spec: {path: {path}}}";
        let template = Template::read("", text.as_bytes(), "prod", "out/prod").unwrap();
        let objects = template.fill(&[first.clone(), second.clone()]).unwrap();
        let one = &objects[0];
        let other = &objects[1];
        proptest::prop_assert!(one.id.name.len() <= 63);
        proptest::prop_assert!(crate::syntax::DNS_SUBDOMAIN.accepts(&one.id.name));
        proptest::prop_assert_eq!(one.id == other.id, first == second);
        proptest::prop_assert_eq!(one.value.at("spec.path").text(), format!("out/prod/{first}"));
    }
}
