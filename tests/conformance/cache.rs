//! A cache changes only the time: after any edit, a run with it prints what a run without it does.

use crate::support::{Random, Repo, number_in};

const REPOSITORY: [(&str, &str); 12] = [
    ("beget.yaml", "version: 1\n"),
    (
        "parents/chart.yaml",
        "{apiVersion: beget.dev/v1, kind: HelmChart, metadata: {name: a, namespace: a},
          spec: {chart: chart, valuesFiles: [values.yaml], values: {own: 0}}}",
    ),
    (
        "parents/base.yaml",
        "{apiVersion: beget.dev/v1, kind: KustomizeBase, metadata: {name: b, namespace: a}, spec: {path: base}}",
    ),
    ("values.yaml", "{}"),
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: chart, version: 1.0.0}",
    ),
    (
        "chart/templates/_helpers.tpl",
        r#"{{ define "helper" }}0{{ end }}"#,
    ),
    (
        "chart/templates/all.yaml",
        r#"
apiVersion: v1
kind: ConfigMap
metadata: {name: all}
data:
  values: {{ toJson .Values | quote }}
  helper: {{ include "helper" . | quote }}
  files: {{ (.Files.Glob "files/**").AsConfig | quote }}
  chart: {{ .Chart.Version }} {{ .Release.Name }}
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "example.com/v1" }}
"#,
    ),
    ("chart/files/a", "0"),
    (
        "inner/Chart.yaml",
        "{apiVersion: v2, name: inner, version: 1.0.0}",
    ),
    (
        "base/kustomization.yaml",
        "{resources: [../shared], configMapGenerator: [{name: made, files: [a]}]}",
    ),
    ("base/a", "0"),
    (
        "shared/kustomization.yaml",
        "configMapGenerator: [{name: shared, literals: [a=0]}]",
    ),
];

/// For the edits. `N` is a digit, so that an edit often leaves a file's size as it is, or undoes an earlier one.
const FUNCTIONS: &str = r#"
object() { echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1}, data: {a: '$N'}}"; }
crd() {
    echo "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: $2.example.com},
      spec: {group: example.com, scope: Cluster, names: {kind: $1, plural: $2},
        versions: [{name: v$N, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}"
}
rewrite() { sed "$2" "$1" >new; mv new "$1"; }
mkdir -p chart/charts chart/crds crds inner/templates linked "$BEGET_CACHE/results"
"#;

const EDITS: [&str; 25] = [
    r#"rewrite parents/chart.yaml "s/own: ./own: $N/""#,
    r#"rewrite parents/chart.yaml "s/{name: [a-z0-9]*/{name: a$N/""#,
    r#"echo "{file: ${N}0000000}" >values.yaml"#,
    r#"echo "{default: $N}" >chart/values.yaml"#,
    r#"echo "{\"properties\": {\"own\": {\"maximum\": $N}}}" >chart/values.schema.json"#,
    r#"rewrite chart/Chart.yaml "s/1.0../1.0.$N/""#,
    r#"object more >chart/templates/more.yaml"#,
    r#"[ $N = 0 ] && echo '{{ fail "no" }}' >chart/templates/more.yaml || rm -f chart/templates/more.yaml"#,
    r#"rewrite chart/templates/_helpers.tpl "s/}}./}}$N/""#,
    r#"for file in chart/files/a*; do echo $N >$file; done"#,
    r#"mv chart/files/a* moved; mv moved chart/files/a$N"#,
    r#"[ $N = 0 ] && echo 'more.yaml' >chart/.helmignore || echo "files/a$N" >chart/.helmignore"#,
    r#"object packed >inner/templates/a.yaml; helm package inner -d chart/charts"#,
    r#"mkdir -p chart/charts/plain/templates; sed s/inner/plain/ inner/Chart.yaml >chart/charts/plain/Chart.yaml
       object plain >chart/charts/plain/templates/a.yaml"#,
    r#"echo $N >linked/$N; ln -sf ../../linked/$N chart/files/link"#,
    r#"echo $N >linked/file; ln -sfn ../../linked chart/files/folder"#,
    r#"crd Gear gears >chart/crds/a.yaml"#,
    r#"crd Cog cogs >crds/a.yaml"#,
    r#"printf 'version: 1\nkubernetes: "1.%s"\n' $((33 + N)) >beget.yaml"#,
    r#"rm base/a; echo $N >base/a"#,
    r#"echo $N >linked/base; ln -sf ../linked/base base/a"#,
    r#"rewrite shared/kustomization.yaml "s/a=./a=$N/""#,
    r#"for entry in "$BEGET_CACHE"/results/*; do [ -f "$entry" ] || continue; head -c $((N * 40)) "$entry" >cut; mv cut "$entry"; done"#,
    r#"for entry in "$BEGET_CACHE"/results/*; do [ -f "$entry" ] || continue; tr ab ba <"$entry" >swapped; mv swapped "$entry"; done"#,
    r#"rm -r "$BEGET_CACHE""#,
];

/// `SEED` and `ROUNDS` choose other edits, and more of them. Each round makes every edit once.
#[test]
fn a_cached_run_prints_what_an_uncached_one_does() {
    let first = number_in("SEED", 0);
    for seed in first..first + number_in("ROUNDS", 2) {
        let mut random = Random(seed as u64);
        let mut repo = Repo::new();
        repo.set("BEGET_CACHE", repo.path("../cache").to_str().unwrap());
        for (path, text) in REPOSITORY {
            repo.write(path, text);
        }
        let mut earlier = repo.run("beget expand");
        let mut changes = 0;
        let mut edits = EDITS.to_vec();
        while !edits.is_empty() {
            let edit = edits.swap_remove(random.below(edits.len()));
            let digit = random.below(4);
            repo.ok(&format!("N={digit}\n{FUNCTIONS}\n{edit}"));
            let uncached = repo.run("beget expand --no-cache");
            // The second run finds what the first has stored.
            for _ in 0..2 {
                let cached = repo.run("beget expand");
                assert_eq!(cached, uncached, "seed {seed}, N={digit}: {edit}");
            }
            let has_failed = uncached.0 != 0;
            if has_failed {
                repo.ok("rm -f chart/templates/more.yaml chart/values.schema.json");
            } else if uncached != earlier {
                changes += 1;
                earlier = uncached;
            }
        }
        assert!(changes >= 10, "seed {seed}: only {changes} edits showed");
    }
}
