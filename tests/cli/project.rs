//! Holds the project's own files to the code: examples, schemas, docs and layers.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::{ROOT, Repo};

fn files(folder: &str) -> BTreeMap<String, String> {
    Repo::new().tree(&format!("{ROOT}/{folder}"))
}

fn captures(pattern: &str, text: &str) -> BTreeSet<String> {
    Regex::new(pattern)
        .unwrap()
        .captures_iter(text)
        .map(|found| found[1].to_owned())
        .collect()
}

#[test]
fn the_platform_example_is_up_to_date() {
    Repo::new().ok(r#"cp -R "$ROOT/examples/platform" .; beget -C platform render --check"#);
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    let readme = std::fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let command = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run -q -- "))
        .unwrap();
    let repo = Repo::new();
    let (code, output) = repo.run(&format!(r#"cp -R "$ROOT/docs" .; beget {command}"#));
    assert!(
        code == 0
            && output.contains("data-loss")
            && readme.contains(&format!("```text\n{output}```")),
        "{output}"
    );
}

/// Every later release must open this tree, and leave its frozen children as they are.
#[test]
fn output_format_1_opens_unchanged() {
    let repo = Repo::new();
    let summary = repo.ok(r#"cp -R "$ROOT"/testdata/format-1/* .; beget render --check"#);
    assert!(
        summary.starts_with("default: no changes, 1 held"),
        "{summary}"
    );
    let (code, output) = repo.run(
        r#"edit rendered/default/kustomization.yaml 's/format: "1"/format: "2"/'; beget render"#,
    );
    assert!(code == 2 && output.contains("upgrade beget"), "{output}");
}

/// `UPDATE=1` rewrites them.
#[test]
fn the_json_schemas_are_not_stale() {
    let repo = Repo::new();
    let kinds = captures(r"(?m)^(\w+)\.beget\.dev$", &repo.ok("beget explain"));
    let schemas: BTreeMap<_, _> = kinds
        .iter()
        .map(String::as_str)
        .chain(["beget.yaml"])
        .map(|kind| {
            (
                kind.to_lowercase().replace(".yaml", "") + ".json",
                repo.ok(&format!("beget schema {kind}")),
            )
        })
        .collect();
    if std::env::var_os("UPDATE").is_some() {
        schemas.iter().for_each(|(name, text)| {
            std::fs::write(format!("{ROOT}/schemas/{name}"), text).unwrap()
        });
    }
    assert!(
        schemas.len() == 10
            && schemas
                == files("schemas")
                    .into_iter()
                    .filter(|(name, _)| name.ends_with(".json"))
                    .collect()
    );
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    let readme = (
        "../README.md".to_owned(),
        std::fs::read_to_string(format!("{ROOT}/README.md")).unwrap(),
    );
    for (page, text) in files("docs").into_iter().chain([readme]) {
        for target in captures(r"\]\(([^)#:]+)[)#]", &text) {
            assert!(
                std::path::Path::new(&format!("{ROOT}/docs/{page}"))
                    .with_file_name(&target)
                    .exists(),
                "{page}: {target}"
            );
        }
    }
}

/// Each built-in kind's page starts with a parent that renders.
#[test]
fn the_examples_on_the_kinds_pages_render() {
    let repo = Repo::new();
    repo.ok(r#"cp "$ROOT/examples/platform/beget.yaml" .; mkdir prod-only"#);
    for (page, text) in files("docs/kinds")
        .iter()
        .filter(|(page, _)| *page != "helm-and-kustomize.md")
    {
        repo.write(
            &format!("parents/{page}.yaml"),
            text.split("```yaml\n")
                .nth(1)
                .unwrap()
                .split("```")
                .next()
                .unwrap(),
        );
    }
    let (code, output) = repo.run("beget render");
    assert!(code == 0 && !output.contains("warning"), "{output}");
}

/// From the bottom up. A module uses only those before it.
const CORE: &str = "value text problem tree syntax quantity selector testing object pattern secrets yaml digest risk schema config input layout freeze diff applier rendered stakes check output compare plan report logic metacontroller patch builtins render describe explain krm";
const SHELL: &str = "sys engines workspace fixtures watch serve publish cli lib main";

#[test]
fn modules_use_only_the_layers_below_them_and_the_core_does_no_io() {
    let order: Vec<&str> = CORE.split(' ').chain(SHELL.split(' ')).collect();
    let position = |module: &str| {
        order
            .iter()
            .position(|known| *known == module)
            .unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let (io, printing) = (
        Regex::new(r"std::(fs|process|env|net::Tcp)|SystemTime|Instant|ureq").unwrap(),
        Regex::new(r"println!|io::std(out|err)|process::exit").unwrap(),
    );
    for (path, text) in files("src")
        .iter()
        .filter(|(path, _)| path.ends_with(".rs") && !path.ends_with("tests.rs"))
    {
        let (module, code) = (
            path.split(['/', '.']).next().unwrap(),
            text.split("#[cfg(test)]\nmod tests {").next().unwrap(),
        );
        for used in captures(r"crate::(\w+|\{[\w, ]+\})", code)
            .iter()
            .flat_map(|found| captures(r"(\w+)", found))
        {
            assert!(position(&used) <= position(module), "{path} uses {used}");
        }
        assert!(
            position(module) >= position("sys") || !io.is_match(code),
            "{path} does I/O"
        );
        assert!(
            module == "cli" || path == "sys/memory.rs" || !printing.is_match(code),
            "{path} prints or exits"
        );
        assert!(
            text.starts_with("//! "),
            "{path} does not say what it is for"
        );
    }
}
