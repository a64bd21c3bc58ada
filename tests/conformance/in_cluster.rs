//! What beget gives, on a real control plane.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::support::{
    ROOT, documents, eventually, free_port, items, read_project_file, script, yaml_blocks_in_docs,
};

const SAMPLE: &str = r#"cp -R "$ROOT"/examples/platform/beget.yaml "$ROOT"/examples/platform/p* .; cp -R "$CRDS" crds"#;

#[test]
fn the_platform_example_applies_and_applies_again_after_an_edit_to_each_kind() {
    for environment in ["nonprod", "prod"] {
        let mut cluster = Cluster::start()
            .with_crds("ack-iam argo-workflows cert-manager contour crossplane-aws istio keycloak-epam linkerd nais")
            .with_controllers();
        cluster.repo.set("E", environment);
        cluster.repo.ok(SAMPLE);
        script::run(&cluster.repo, "testdata/conformance/servers/platform.txt");
    }
}

#[test]
fn missing_crds_are_saved_from_a_cluster() {
    let cluster = Cluster::start().with_crds("cert-manager");
    script::run(&cluster.repo, "testdata/conformance/servers/fetch_crds.txt");
}

#[test]
fn awkward_strings_come_back_through_kubectl_and_kustomize() {
    let cluster = Cluster::start();
    let strings = serde_json::from_str(&read_project_file("testdata/yaml/strings.json")).unwrap();
    let mut data: Value = items(&strings)
        .iter()
        .enumerate()
        .map(|(index, text)| (format!("k{index}"), text.clone()))
        .collect();
    for source in [
        "-f rendered/default/default/plain/configmap_default_strings.yaml",
        "-k rendered/default",
    ] {
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "strings", "namespace": "default"}, "data": data});
        cluster
            .repo
            .write("beget.yaml", "version: 1")
            .write("parents/strings.json", object.to_string())
            .ok("beget render");
        let stored = cluster.repo.ok(&format!(
            "kubectl create {source} -o json; kubectl delete {source} >&2"
        ));
        assert_eq!(
            serde_json::from_str::<Value>(&stored).unwrap()["data"],
            data,
            "{source}"
        );
        // Kustomize reads its own JSON as YAML, and so breaks these however they are written.
        data.as_object_mut()
            .unwrap()
            .retain(|_, text| !text.as_str().unwrap().contains(['\u{7F}', '\u{85}']));
    }
}

#[test]
fn the_generated_crds_and_controllers_and_the_guides_objects_are_accepted() {
    let cluster = Cluster::start().with_crds("metacontroller");
    cluster.repo.ok(SAMPLE);
    script::run(&cluster.repo, "testdata/conformance/servers/crds.txt");
    // What the server stores is what `serve` is sent, and must give the same run.
    let stored = cluster
        .repo
        .ok("kubectl get jobs.beget.dev,apps,projects -A -o json >stored.json; beget expand --env prod stored.json");
    assert_eq!(
        stored,
        cluster.repo.ok("beget expand --env prod parents/atlas/retrain.yaml parents/shop parents/atlas/project.yaml")
    );
    let mut objects = Vec::new();
    for block in yaml_blocks_in_docs() {
        if block.contains("args: [serve") {
            objects.extend(documents(&block));
        }
    }
    assert_eq!(objects.len(), 2);
    for object in objects {
        cluster
            .repo
            .write("object.json", object.to_string())
            .ok("kubectl apply --server-side --dry-run=server -f object.json");
    }
}

#[test]
fn served_parents_settle_under_a_stand_in_for_metacontroller() {
    run_with_served_kinds("testdata/conformance/servers/serving.txt");
}

#[test]
fn tilt_applies_an_edited_parents_children() {
    let cluster = Cluster::start();
    let repo = &cluster.repo;
    repo.write(
        "Tiltfile",
        format!("allow_k8s_contexts('local')\nload('{ROOT}/integrations/tilt/Tiltfile', 'beget')\nbeget()\n"),
    )
    .ok("command -v tilt; beget init");
    let _tilt = repo.spawn(&format!(
        r#"env TILT_DISABLE_ANALYTICS=1 tilt up --stream --host 127.0.0.1 --port {} >"$HOME/tilt.log" 2>&1"#,
        free_port()
    ));
    let has_quota = |cpu: &str| {
        let (_, output) =
            repo.run(r"kubectl get quota -n demo quota -o jsonpath='{.spec.hard.requests\.cpu}'");
        output == cpu
    };
    eventually("Tilt applies the children", || has_quota("8"));
    repo.ok("edit parents/demo/project.yaml s/quota:/qouta:/");
    eventually("Tilt shows the problem", || {
        repo.read("../tilt.log").contains("did you mean `quota`?")
    });
    repo.ok("edit parents/demo/project.yaml 's/qouta: {cpu: 8/quota: {cpu: 9/'");
    eventually("Tilt applies the edit", || has_quota("9"));
}

#[test]
fn the_guides_steps_keep_a_claim_under_the_garbage_collector() {
    run_with_served_kinds("testdata/conformance/servers/leaving.txt");
}

fn run_with_served_kinds(script: &str) {
    let mut cluster = Cluster::start().with_crds("ack-iam metacontroller");
    script::run(
        &cluster.repo,
        "testdata/conformance/servers/serving_setup.txt",
    );
    let server = cluster.repo.serve("");
    cluster.repo.set("URL", &server.url);
    cluster.repo.use_programs_in("bin");
    script::run(&cluster.with_controllers().repo, script);
}

#[test]
fn a_chart_sees_the_api_versions_that_helm_finds_on_the_server() {
    let cluster = Cluster::start();
    script::run(&cluster.repo, "testdata/conformance/servers/discovery.txt");
}

#[test]
fn the_server_takes_a_kinds_versions_and_judges_its_updates_as_beget_does() {
    let cluster = Cluster::start();
    script::run(&cluster.repo, "testdata/conformance/servers/versions.txt");
}
