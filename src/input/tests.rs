//! Finds and reads inputs in a tree in memory.

use super::*;
use crate::config::Config;
use crate::tree::Memory;

const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";

/// Each input's file with the namespaces of its fences, and then each problem's message.
fn outcome(settings: &str, files: &[(&str, &str)]) -> Vec<String> {
    let mut tree = Memory::default();
    tree.0.insert(
        "beget.yaml".into(),
        format!("version: 1\n{settings}").into(),
    );
    for (path, text) in files {
        tree.0.insert(path.to_string(), text.as_bytes().into());
    }
    let config = Config::read(&tree).unwrap();
    let mut problems = Vec::new();
    let mut lines = Vec::new();
    for input in read(
        &tree,
        &config.environments[0],
        &config.output,
        &mut problems,
    ) {
        let mut line = input.source.file().to_owned();
        for fence in &input.fences {
            line += &format!(" in {}", fence.namespaces.as_ref().unwrap().join(", "));
        }
        lines.push(line);
    }
    lines.extend(problems.iter().map(|problem| problem.message.clone()));
    lines
}

#[test]
fn parents_name_the_files_that_are_read() {
    let files = [
        "crds/c.yaml",
        "notes.txt",
        "rendered/default/r.yaml",
        "teams/.hidden/h.yaml",
        "teams/team-blue/b.JSON",
        "teams/team-red/prod/r.yml",
    ]
    .map(|path| (path, CONFIG_MAP));
    let cases: [(&str, &[&str]); 9] = [
        (
            "parents: [.]",
            &[
                "teams/team-blue/b.JSON",
                "teams/team-red/prod/r.yml",
                "`notes.txt` holds a manifest, but its name keeps it from being read",
                "`crds/c.yaml` is not read as an input, since `crds` is for CRDs",
                "`rendered/default/r.yaml` is not read as an input, since `rendered` is the output",
            ],
        ),
        (
            "parents: [.]\nexclude: [prod, notes.txt, crds, rendered]",
            &["teams/team-blue/b.JSON"],
        ),
        ("parents: [crds]", &["crds/c.yaml"]),
        ("parents: [notes.txt]", &["notes.txt"]),
        (
            "parents: [teams/*/prod]",
            &[
                "teams/team-red/prod/r.yml",
                "`teams/team-blue/b.JSON` holds a manifest, but the `*` in `parents` passes it over",
            ],
        ),
        ("parents: [teams/*/dev]", &["`teams/*/dev` matches nothing"]),
        ("parents: [team]", &["`team` does not exist"]),
        (
            "parents: [{path: teams/team-*, namespaces: ['{folder}']}]",
            &[
                "teams/team-blue/b.JSON in blue",
                "teams/team-red/prod/r.yml in red",
            ],
        ),
        (
            "parents: [{path: crds, namespaces: [a]}, crds, {path: crds, namespaces: [b]}]",
            &["crds/c.yaml in a in b"],
        ),
    ];
    for (settings, expected) in cases {
        assert_eq!(outcome(settings, &files), expected, "{settings}");
    }
}

#[test]
fn a_file_without_objects_is_empty_unless_it_is_commented_out() {
    let empty = ["`parents/a.yaml` is empty, as a failed export would leave it"];
    let cases: [(&str, &[&str]); 10] = [
        ("\u{FEFF}", &empty),
        ("null\n", &empty),
        ("---\n---\n", &empty),
        ("{apiVersion: v1, kind: List, items: []}", &empty),
        ("# Exported.\n{kind: PodList, items: null}", &empty),
        ("{}", &["this object has no `apiVersion`"]),
        ("[]", &["expected a Kubernetes object, found a list"]),
        ("# kind: Pod\n", &[]),
        ("---\n# kind: Pod\n---\n", &[]),
        ("\u{FEFF}# kind: Pod\n", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(outcome("", &[("parents/a.yaml", text)]), expected, "{text}");
    }
}

#[test]
fn a_kustomization_is_skipped_only_if_that_loses_nothing() {
    let cases: [(&str, &[&str]); 4] = [
        ("resources: [a.yaml, ./sub]", &[]),
        (
            "resources: [a.yaml, sub]\nnamePrefix: x",
            &["the effect of `namePrefix` would be lost"],
        ),
        (
            "resources: [a.yaml, sub, ../base]",
            &["this resource is not an input beside the kustomization"],
        ),
        (
            "resources: [a.yaml]",
            &["this kustomization leaves out `parents/sub/b.yaml`, which beget would render"],
        ),
    ];
    for (kustomization, problems) in cases {
        let files = [
            ("parents/a.yaml", CONFIG_MAP),
            ("parents/kustomization.yaml", kustomization),
            ("parents/sub/b.yaml", CONFIG_MAP),
        ];
        let expected = [&["parents/a.yaml", "parents/sub/b.yaml"], problems].concat();
        assert_eq!(outcome("", &files), expected, "{kustomization}");
    }
}

#[test]
fn an_encrypted_file_must_be_fit_to_copy_whole() {
    let secret = |metadata: &str| {
        format!("---\n{{apiVersion: v1, kind: Secret, metadata: {metadata}, sops: {{mac: x}}}}\n")
    };
    let mixed = "an encrypted file is copied whole, so all its objects must be encrypted and in one namespace";
    let cases = [
        (secret("{name: a}") + &secret("{name: b}"), None),
        (
            secret("{name: 'ENC[x]'}"),
            Some("Flux and Argo CD need `metadata` in plain text"),
        ),
        (
            secret("{name: a}") + &secret("{name: b, namespace: other}"),
            Some(mixed),
        ),
        (secret("{name: a}") + "---\n" + CONFIG_MAP, Some(mixed)),
    ];
    for (text, refusal) in cases {
        let mut problems = Vec::new();
        let inputs = parse("s.yaml", text.as_bytes(), &mut problems);
        let messages: Vec<&str> = problems
            .iter()
            .map(|problem| problem.message.as_str())
            .collect();
        assert_eq!(messages, refusal.as_slice(), "{text}");
        assert_eq!(inputs[0].encrypted.is_some(), refusal.is_none(), "{text}");
    }
}

#[test]
fn inputs_are_unique_and_listed_by_kind_and_namespace() {
    let text = "\
kind: List
items:
- {apiVersion: v1, kind: Service, metadata: {name: a, namespace: red}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: b, namespace: red}}
- {apiVersion: v1, kind: ConfigMap, metadata: {name: c, namespace: blue}}
- {apiVersion: v2, kind: ConfigMap, metadata: {name: b, namespace: red}}
";
    let mut problems = Vec::new();
    let all = parse("list.yaml", text.as_bytes(), &mut problems);
    let inputs = Inputs::new(all, &mut problems);

    let [duplicate] = &problems[..] else {
        panic!("{problems:?}")
    };
    assert_eq!(duplicate.message, "ConfigMap red/b is defined twice");
    assert_eq!(duplicate.location.as_ref().unwrap().line, 6);

    let kinds: Vec<String> = inputs.kinds().map(GroupKind::to_string).collect();
    assert_eq!(kinds, ["ConfigMap", "Service"]);

    let cases: [(Option<&str>, &[&str]); 3] = [
        (None, &["c", "b"]),
        (Some("red"), &["b"]),
        (Some("green"), &[]),
    ];
    for (namespace, expected) in cases {
        let listed = inputs.list(&GroupKind::parse("ConfigMap"), namespace);
        let names: Vec<&str> = listed
            .iter()
            .map(|input| input.object.id.name.as_str())
            .collect();
        assert_eq!(names, expected, "{namespace:?}");
    }
}
