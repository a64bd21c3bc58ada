//! `patches` beside `kustomize build`.

use serde_json::{Value, json};

use crate::support::{Repo, documents, items, read_project_file, sorted};

/// A patch may well give an invalid object; that is not the question here.
const CHECKS_OFF: [&str; 6] = [
    "required",
    "selector",
    "dangling",
    "duplicate",
    "conflict",
    "no-schema",
];

#[test]
fn patches_give_what_kustomize_gives() {
    let data = documents(&read_project_file("testdata/conformance/patches.yaml"));
    let objects = items(&data[0]);
    let cases = items(&data[1]);
    let repo = Repo::new();
    repo.ok("command -v kustomize");
    let stream: String = objects
        .iter()
        .map(|object| format!("---\n{object}\n"))
        .collect();
    repo.write("parents/objects.yaml", stream);
    let checks: Value = CHECKS_OFF.iter().map(|code| (*code, "off")).collect();

    let mut differing = Vec::new();
    for case in cases {
        let patches = json!([{"target": case["target"], "patch": case["patch"].to_string()}]);
        let kustomization = json!({"resources": ["parents/objects.yaml"], "patches": patches});
        repo.write("kustomization.yaml", kustomization.to_string());
        let settings = json!({"version": 1, "patches": patches, "checks": checks});
        repo.write("beget.yaml", settings.to_string());

        let ours = objects_from(&repo, "beget expand");
        let theirs = objects_from(&repo, "kustomize build");
        let should_fail = case["fails"] == true;
        if ours != theirs || theirs.is_none() != should_fail {
            differing.push(format!(
                "{case}\n  ours: {}\n  theirs: {}",
                only_in(ours.as_deref(), theirs.as_deref()),
                only_in(theirs.as_deref(), ours.as_deref())
            ));
        }
    }
    assert!(differing.is_empty(), "{}", differing.join("\n"));
}

/// None if the command fails.
fn objects_from(repo: &Repo, command: &str) -> Option<Vec<Value>> {
    let output = repo.command(command).output().unwrap();
    if !output.status.success() {
        return None;
    }
    Some(sorted(documents(&String::from_utf8_lossy(&output.stdout))))
}

fn only_in(one: Option<&[Value]>, other: Option<&[Value]>) -> Value {
    let Some(one) = one else {
        return "it fails".into();
    };
    let other = other.unwrap_or_default();
    one.iter()
        .filter(|object| !other.contains(object))
        .cloned()
        .collect()
}
