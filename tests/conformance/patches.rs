//! `patches` beside `kustomize build`.

use serde_json::json;

use crate::support::{ROOT, Repo, documents, items, sorted};

#[test]
fn patches_give_what_kustomize_gives() {
    let (repo, cases) = (
        Repo::new(),
        documents(
            &std::fs::read_to_string(format!("{ROOT}/testdata/conformance/patches.yaml")).unwrap(),
        ),
    );
    repo.ok("command -v kustomize");
    repo.write(
        "parents/objects.yaml",
        items(&cases[0])
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect::<String>(),
    );
    let mut differing = Vec::new();
    for case in items(&cases[1]) {
        let patches = json!([{"target": case["target"], "patch": case["patch"].to_string()}]);
        repo.write(
            "kustomization.yaml",
            json!({"resources": ["parents/objects.yaml"], "patches": patches}).to_string(),
        );
        // A patch may well give an invalid object; that is not the question here.
        let checks: serde_json::Value = [
            "required",
            "selector",
            "dangling",
            "duplicate",
            "conflict",
            "no-schema",
        ]
        .map(|code| (code, "off"))
        .into_iter()
        .collect();
        repo.write(
            "beget.yaml",
            json!({"version": 1, "patches": patches, "checks": checks}).to_string(),
        );
        let [ours, theirs] = ["beget expand", "kustomize build"]
            .map(|command| repo.command(command).output().unwrap());
        let [ours, theirs] = [ours, theirs].map(|output| {
            output
                .status
                .success()
                .then(|| sorted(documents(&String::from_utf8_lossy(&output.stdout))))
        });
        if ours != theirs || theirs.is_none() != (case["fails"] == true) {
            let only = |a: &Option<Vec<_>>, b: &Option<Vec<_>>| {
                json!(a.as_ref().map(|a| {
                    a.iter()
                        .filter(|object| !b.iter().flatten().any(|other| other == *object))
                        .collect::<Vec<_>>()
                }))
            };
            differing.push(format!(
                "{case}\n  ours: {}\n  theirs: {}",
                only(&ours, &theirs),
                only(&theirs, &ours)
            ));
        }
    }
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}
