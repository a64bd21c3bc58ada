//! Reads beget.yaml from a tree in memory.

use std::time::Duration;

use super::*;
use crate::object::GroupKind;
use crate::tree::Memory;

/// Reads `version: 1` and then `text`, which thus starts on line 2.
fn read_beside(text: &str, other_files: &[&str]) -> Result<Config, Vec<Problem>> {
    let mut tree = Memory::default();
    tree.0
        .insert(FILE_NAME.into(), format!("version: 1\n{text}").into());
    for path in other_files {
        tree.0.insert(path.to_string(), Vec::new());
    }
    Config::read(&tree)
}

fn environment(text: &str, name: &str) -> Environment {
    read_beside(text, &[])
        .unwrap()
        .environment(name)
        .unwrap()
        .clone()
}

/// Each as `line:column: message`.
fn problems(text: &str) -> Vec<String> {
    let problems = match read_beside(text, &[]) {
        Ok(config) => config.warnings,
        Err(problems) => problems,
    };
    let mut lines = Vec::new();
    for problem in problems {
        let at = problem.location.as_ref().unwrap();
        lines.push(format!("{}:{}: {}", at.line, at.column, problem.message));
    }
    lines
}

#[test]
fn a_fault_is_named_where_it_is_written() {
    let cases = [
        ("output: ..", "2:9: the output needs a folder of its own"),
        (
            "output: .git/x",
            "2:9: the output needs a folder of its own",
        ),
        ("environments: {}", "2:1: `environments` is empty"),
        (
            "environments: {Prod: {}}",
            "2:16: `Prod` cannot name a folder everywhere",
        ),
        (
            "requires: soon\nnewer: 1",
            "2:11: `soon` is not a range of versions",
        ),
        (
            "crds: [a, /b]",
            "2:11: this must be a path relative to beget.yaml",
        ),
        (
            "parents: [a/*/*]",
            "2:11: a path in `parents` may have one `*`",
        ),
        (
            "parents: [rendered/a]",
            "2:11: `rendered/a` is in the output folder",
        ),
        (
            "parents: [{path: a, namespaces: ['{folder}']}]",
            "2:11: `{folder}` needs a `*` in `path`",
        ),
        (
            "values: {tag: 1.10}",
            "2:15: `1.10` is read as a number, which loses its zeros",
        ),
        (
            "kinds: {Box: {starlark: a}}",
            "2:9: `Box` is not `Kind.group`",
        ),
        ("kinds: {Box.a.b: {}}", "2:9: `Box.a.b` has no generator"),
        (
            "kinds: {Box.a.b: {builtin: App, starlark: a}}",
            "2:9: `Box.a.b` has more than one generator",
        ),
        (
            "kinds: {App.beget.dev: {ref: v1}}",
            "2:30: `ref` does not apply to a built-in kind without `extend`",
        ),
        (
            "kinds: {Box.a.b: {exec: {command: [a], timeout: 0s}}}",
            "2:49: this must be a duration, such as `30s` or `2m`",
        ),
    ];
    for (text, expected) in cases {
        assert_eq!(problems(text), [expected], "{text}");
    }
}

#[test]
fn a_merged_setting_is_blamed_on_the_layer_that_has_it() {
    let text = "\
kinds:
  Box.a.b: {starlark: /shared}
environments:
  dev: {kinds: {Box.a.b: {keep: true}}}
  prod: {kinds: {Box.a.b: {starlark: /own}}}
";
    let expected = [
        "3:23: this must be a path relative to beget.yaml",
        "6:38: this must be a path relative to beget.yaml",
    ];
    assert_eq!(problems(text), expected);
}

#[test]
fn an_environment_merges_mappings_and_adds_to_lists() {
    let text = "\
values: {dns: {zone: a, ttl: 5}, gone: 1}
stateful: [Bucket.a.b]
applier: {kind: flux, template: flux.yaml}
environments:
  prod:
    values: {dns: {zone: b}, gone: null}
    stateful: [Queue.a.b]
    applier: {template: null}
";
    let prod = environment(text, "prod");
    assert_eq!(prod.output.as_deref(), Some("rendered/prod"));
    assert_eq!(prod.values, value!({"dns": {"zone": "b", "ttl": 5}}));
    let stateful = prod.stateful.iter().map(|entry| entry.value.of.clone());
    assert_eq!(
        Vec::from_iter(stateful),
        ["Bucket.a.b", "Queue.a.b"].map(GroupKind::parse)
    );
    assert_eq!(prod.applier_kind, Some(file::ApplierKind::Flux));
    assert!(prod.applier_template.is_none());
}

#[test]
fn an_environment_replaces_an_engine_or_adjusts_it() {
    let text = "\
kinds:
  Box.a.b: {exec: {command: [hook]}, controller: c.yaml}
environments:
  adjusts: {kinds: {Box.a.b: {exec: {timeout: 2m}}}}
  replaces: {kinds: {Box.a.b: {starlark: box.star}}}
";
    let of = GroupKind::parse("Box.a.b");

    let adjusted = &environment(text, "adjusts").kinds[&of];
    let expected = Engine::Exec {
        command: vec!["hook".into()],
        stream: false,
        timeout: Duration::from_secs(120),
    };
    assert_eq!(adjusted.engine, expected);
    assert_eq!(adjusted.controller.as_deref(), Some("c.yaml"));

    let replaced = &environment(text, "replaces").kinds[&of];
    assert_eq!(replaced.engine, Engine::Starlark("box.star".into()));
    assert_eq!(replaced.controller, None);
}

#[test]
fn the_default_parents_are_dropped_only_if_absent_and_unneeded() {
    let all_own = "environments: {a: {parents: [own]}}";
    let some_own = "environments: {a: {parents: [own]}, b: null}";
    let cases: [(&str, &str, &[&str], &[&str]); 4] = [
        ("absent and unneeded", all_own, &[], &["own"]),
        ("present", all_own, &["parents/a.yaml"], &["parents", "own"]),
        ("needed by another", some_own, &[], &["parents", "own"]),
        ("replaced", "parents: [./b/]", &["parents/a.yaml"], &["b"]),
    ];
    for (name, text, files, expected) in cases {
        let config = read_beside(text, files).unwrap();
        let entries = config.environments[0].parents.iter();
        let paths: Vec<&str> = entries.map(|parents| parents.value.path.as_str()).collect();
        assert_eq!(paths, expected, "{name}");
    }
}

#[test]
fn each_key_has_its_rule_along_a_chain() {
    let text = "\
kubernetes: '1.35'
allow: [access]
kinds:
  Box.a.b: {exec: {command: [hook]}, controller: c.yaml}
  Gone.a.b: {starlark: gone.star}
environments:
  base:
    output: false
    kubernetes: '1.36'
    kustomize: overlay
    namespace: shop
    allow: [restart]
    applier: {kind: flux, template: flux.yaml}
    checks: {enum: note}
    kinds: {Box.a.b: {starlark: box.star}, Gone.a.b: null}
  same: {extends: base, allow: [rerun]}
  other:
    extends: same
    kubernetes: null
    kustomize: null
    namespace: null
    applier: {template: null}
    checks: {enum: null}
    kinds: {Box.a.b: {exec: {command: [other]}}}
";
    let of = GroupKind::parse("Box.a.b");
    let approvals = |environment: &Environment| {
        let all = environment.allow.iter();
        Vec::from_iter(all.map(|approval| approval.value.to_string()))
    };

    let base = environment(text, "base");
    let same = environment(text, "same");
    assert_eq!(same.output.as_deref(), Some("rendered/same"));
    assert_eq!(approvals(&same), ["access", "rerun"]);
    assert_eq!(same.kubernetes.to_string(), "1.36.0");
    assert_eq!(same.kustomize.unwrap().place.location().line, 11);
    assert_eq!(same.namespace.unwrap().value, "shop");
    assert_eq!(same.applier_template.unwrap().place.location().line, 14);
    assert_eq!(same.checks, base.checks);
    assert_eq!(Vec::from_iter(same.kinds.keys()), [&of]);
    assert_eq!(same.kinds[&of].engine, Engine::Starlark("box.star".into()));

    let other = environment(text, "other");
    assert_eq!(approvals(&other), ["access"]);
    assert_eq!(other.kubernetes.to_string(), "1.35.0");
    assert!(other.kustomize.is_none());
    assert!(other.namespace.is_none());
    assert_eq!(other.applier_kind, Some(file::ApplierKind::Flux));
    assert!(other.applier_template.is_none());
    assert_eq!(other.checks, Default::default());
    assert!(matches!(other.kinds[&of].engine, Engine::Exec { .. }));
    assert_eq!(other.kinds[&of].controller, None);
}
