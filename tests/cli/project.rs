//! Holds the project's own files to the code: examples, schemas and docs.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use regex::Regex;

use crate::support::{ROOT, Repo, is_updating, items, pages, tutorial};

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
fn a_new_project_in_the_platform_example_fits_one_screen() {
    let repo = Repo::new();
    repo.ok(r#"cp -R "$ROOT"/examples/platform/. ."#);
    repo.ok("sed s/atlas/nova/g parents/atlas/project.yaml >parents/nova.yaml");
    for format in ["text", "markdown"] {
        repo.ok(&format!(
            "beget render --diff --format {format} >report 2>&1 && cat report && \
             test $(grep -c 'ResourceQuota nova/quota' report) = 1 && test $(wc -l <report) -le 60"
        ));
    }
}

#[test]
fn the_training_example_is_up_to_date_and_passes_its_tests() {
    Repo::new().ok(
        r#"cp -R "$ROOT/examples/training" .; cd training; beget render --check && beget test"#,
    );
}

#[test]
fn the_examples_and_the_starter_render_without_a_warning() {
    for setup in [
        r#"cp -R "$ROOT"/examples/platform/beget.yaml "$ROOT"/examples/platform/p* ."#,
        r#"cp -R "$ROOT"/examples/training/. .; rm -r rendered"#,
        "beget init",
    ] {
        let repo = Repo::new();
        repo.ok(setup);
        let report = repo.report("");
        assert!(!items(&report["changes"]).is_empty(), "{report}");
        for problem in items(&report["problems"]) {
            assert_eq!(problem["severity"], "note", "{problem}");
        }
    }
}

#[test]
fn the_readme_shows_what_its_command_prints() {
    let readme = std::fs::read_to_string(format!("{ROOT}/README.md")).unwrap();
    let command = readme
        .lines()
        .find_map(|line| line.strip_prefix("cargo run -- "))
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

#[test]
fn the_tutorial_prints_what_it_shows() {
    tutorial::follow(&Repo::new());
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
    let mut schemas = BTreeMap::new();
    schemas.insert("beget.json".to_owned(), repo.ok("beget schema beget.yaml"));
    for kind in &kinds {
        let name = format!("{}.json", kind.to_lowercase());
        schemas.insert(name, repo.ok(&format!("beget schema {kind}")));
    }
    if is_updating() {
        for (name, text) in &schemas {
            std::fs::write(format!("{ROOT}/schemas/{name}"), text).unwrap();
        }
    }
    let mut committed = files("schemas");
    committed.retain(|name, _| name.ends_with(".json"));
    assert!(schemas == committed, "run `UPDATE=1 cargo test schemas`");
}

#[test]
fn every_link_in_the_docs_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        let here = PathBuf::from(format!("{ROOT}/docs/{page}"));
        for link in captures(r"\]\(([^):]+)\)", &text) {
            let (target, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let file = match target {
                "" => here.clone(),
                _ => here.with_file_name(target),
            };
            assert!(file.exists(), "{page}: {link}");
            if !anchor.is_empty() {
                let headings = captures(r"(?m)^#+ (.*)", &std::fs::read_to_string(file).unwrap());
                let is_there = headings.iter().any(|heading| anchor_of(heading) == anchor);
                assert!(is_there, "{page}: {link}");
            }
        }
    }
}

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    let mut anchor = heading.to_lowercase().replace(' ', "-");
    anchor.retain(|c| c.is_alphanumeric() || matches!(c, '-' | '_'));
    anchor
}

#[test]
fn the_readme_lists_every_page() {
    let mut pages = pages();
    let readme = pages.remove("../README.md").unwrap();
    for page in pages.keys() {
        assert!(readme.contains(&format!("(docs/{page})")), "{page}");
    }
}

/// Each built-in kind's page starts with a parent that renders.
#[test]
fn the_examples_on_the_kinds_pages_render() {
    let repo = Repo::new();
    repo.ok(r#"cp "$ROOT/examples/platform/beget.yaml" .; mkdir prod-only"#);
    for (page, text) in files("docs/kinds")
        .iter()
        .filter(|(page, _)| !page.starts_with("helm-") && !page.starts_with("flux-"))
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
