//! Patches: how they load, what they match and what they do.

use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{Patches, json6902, strategic};
use crate::config::{self, Config};
use crate::object::Object;
use crate::problem::Problem;
use crate::schema::{Catalog, Release};
use crate::testing::{any_value, seeded};
use crate::tree::Memory;
use crate::value::{Value, value};
use crate::yaml;

const CONFIG_MAP: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: default, labels: {tier: front}}}";

fn parse(text: &str) -> Value {
    yaml::read_one("test", text.as_bytes()).unwrap().value
}

fn catalog() -> Catalog {
    Catalog::new(Release::embedded())
}

/// Loads one entry of `patches`, or gives the problems with it.
fn load(entry: &str) -> Result<Patches, Vec<String>> {
    let text = format!("version: 1\npatches:\n- {entry}\n");
    let tree = Memory([(config::FILE_NAME.into(), text.into_bytes())].into());
    let config = Config::read(&tree).unwrap();
    let mut problems = Vec::new();
    let patches = Patches::load(&tree, &config.environments[0].patches, &mut problems);
    if problems.is_empty() {
        Ok(patches)
    } else {
        Err(problems.iter().map(Problem::in_one_line).collect())
    }
}

fn config_map() -> Object {
    Object::new(parse(CONFIG_MAP)).unwrap()
}

fn pod(spec: Value) -> Object {
    let pod = value!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, "spec": spec});
    Object::new(pod).unwrap()
}

#[test]
fn a_bad_entry_is_refused() {
    let cases = [
        (
            "{target: {kind: Pod}}",
            "a patch needs one of `path` and `patch`",
        ),
        ("{path: absent.yaml}", "`absent.yaml` does not exist"),
        (
            r#"{target: {kind: Pod}, patch: "a: 1\n---\nb: 2"}"#,
            "a patch needs one document, or without a `target`, at least one",
        ),
        ("{patch: '[]'}", "a JSON 6902 patch needs a `target`"),
        (
            "{target: {}, patch: text}",
            "a patch is a mapping or a list of operations",
        ),
        (
            "{target: {name: '('}, patch: '[]'}",
            "`(` is not a regular expression",
        ),
        (
            "{target: {labelSelector: 'a b'}, patch: '[]'}",
            "`a b` is not a selector",
        ),
        (
            "{target: {}, patch: '[{op: remove, path: /a}, {op: add, path: /a}]'}",
            "operation 2 needs a known `op`, a `path` that starts with `/`, and its `value` or `from`",
        ),
    ];
    for (entry, expected) in cases {
        assert_eq!(load(entry).err(), Some(vec![expected.into()]), "{entry}");
    }
}

#[test]
fn a_patch_that_matches_nothing_says_what_it_looks_for() {
    let cases = [
        ("{target: {kind: 'Config.*', name: ''}, patch: '[]'}", None),
        ("{target: {labelSelector: tier=front}, patch: '[]'}", None),
        (
            "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}'}",
            None,
        ),
        (
            "{target: {name: 'w|b'}, patch: '[]'}",
            Some("it looks for name `w|b`"),
        ),
        (
            "{target: {name: web, annotationSelector: tier}, patch: '[]'}",
            Some("it looks for name `web`, what its selector matches"),
        ),
        (
            "{patch: '{apiVersion: v1, kind: ConfigMap, metadata: {name: w.b}}'}",
            Some("it looks for no group, version `v1`, kind `ConfigMap`, name `w.b`, no namespace"),
        ),
    ];
    let catalog = catalog();
    for (entry, expected) in cases {
        let patches = load(entry).unwrap();
        patches.apply(&catalog, config_map()).unwrap();
        let unmatched = patches.unmatched();
        let hint = unmatched
            .first()
            .and_then(|problem| problem.hint.as_deref());
        assert_eq!(hint, expected, "{entry}");
    }
}

#[test]
fn a_patch_changes_or_deletes_an_object_but_cannot_rename_it() {
    let mut annotated = parse(CONFIG_MAP);
    annotated
        .entry("metadata")
        .set("annotations", value!({"a": "b"}));
    let renamed = format!(
        "this patch fails on {}: it changes the object's identity",
        config_map().id
    );
    let cases = [
        (
            "[{op: add, path: /metadata/annotations/a, value: b}]",
            Ok(Some(annotated)),
        ),
        ("[]", Ok(Some(parse(CONFIG_MAP)))),
        (
            "{kind: Ignored, metadata: {name: ignored}}",
            Ok(Some(parse(CONFIG_MAP))),
        ),
        ("{$patch: delete}", Ok(None)),
        (
            "[{op: replace, path: /metadata/name, value: other}]",
            Err(renamed),
        ),
    ];
    let catalog = catalog();
    for (patch, expected) in cases {
        let patches = load(&format!("{{target: {{name: web}}, patch: '{patch}'}}")).unwrap();
        let patched = match patches.apply(&catalog, config_map()) {
            Ok(object) => Ok(object.map(|object| object.value)),
            Err(problem) => Err(problem.in_one_line()),
        };
        assert_eq!(patched, expected, "{patch}");
    }
}

struct MergeCase {
    name: &'static str,
    /// This and the next two are a Pod's `spec`.
    original: &'static str,
    patch: &'static str,
    expected: Result<&'static str, &'static str>,
}

const MERGE_CASES: &[MergeCase] = &[
    MergeCase {
        name: "mappings merge, and null deletes",
        original: "{nodeSelector: {a: x, b: x}}",
        patch: "{nodeSelector: {a: null, c: x}}",
        expected: Ok("{nodeSelector: {b: x, c: x}}"),
    },
    MergeCase {
        name: "a mapping is replaced on request",
        original: "{nodeSelector: {a: x}}",
        patch: "{nodeSelector: {$patch: replace, c: x}}",
        expected: Ok("{nodeSelector: {c: x}}"),
    },
    MergeCase {
        name: "a list without a merge key is replaced",
        original: "{tolerations: [{key: a}]}",
        patch: "{tolerations: [{key: b}]}",
        expected: Ok("{tolerations: [{key: b}]}"),
    },
    MergeCase {
        name: "the patch's items come first",
        original: "{containers: [{name: a}, {name: b, image: i}]}",
        patch: "{containers: [{name: c}, {name: b, tty: true}]}",
        expected: Ok("{containers: [{name: c}, {name: b, image: i, tty: true}, {name: a}]}"),
    },
    MergeCase {
        name: "an item is deleted",
        original: "{containers: [{name: a}, {name: b}]}",
        patch: "{containers: [{name: a, $patch: delete}]}",
        expected: Ok("{containers: [{name: b}]}"),
    },
    MergeCase {
        name: "a list is replaced on request",
        original: "{containers: [{name: a}]}",
        patch: "{containers: [{name: b}, {$patch: replace}]}",
        expected: Ok("{containers: [{name: b}]}"),
    },
    MergeCase {
        name: "a list is deleted",
        original: "{volumes: [{name: a}]}",
        patch: "{volumes: [{$patch: delete}]}",
        expected: Ok("{}"),
    },
    MergeCase {
        name: "a second key tells items apart, and they keep their places",
        original: "{containers: [{name: a, ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP, name: dns}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP, name: dns}]}]}",
        ),
    },
    MergeCase {
        name: "a second key that one side lacks has its default",
        original: "{containers: [{name: a, ports: [{containerPort: 80, protocol: TCP}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 80, name: web}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 80, protocol: TCP, name: web}]}]}",
        ),
    },
    MergeCase {
        name: "a UDP port leaves the port without a protocol alone",
        original: "{containers: [{name: a, ports: [{containerPort: 53}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53}]}]}",
        ),
    },
    MergeCase {
        name: "a port without a protocol leaves the UDP port alone",
        original: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP, name: udp}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, name: tcp}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 53, name: tcp}, {containerPort: 53, protocol: UDP, name: udp}]}]}",
        ),
    },
    MergeCase {
        name: "of two ports, one without a protocol means TCP",
        original: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}, {containerPort: 53, protocol: TCP}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, $patch: delete}]}]}",
        expected: Ok("{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}]}]}"),
    },
    MergeCase {
        name: "the same name shows the same port",
        original: "{containers: [{name: a, ports: [{containerPort: 53, name: dns}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP, name: dns}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP, name: dns}]}]}",
        ),
    },
    MergeCase {
        name: "an edit by number alone reaches the only such port",
        original: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, hostPort: 53}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP, hostPort: 53}]}]}",
        ),
    },
    MergeCase {
        name: "a port that the patch names is not taken for another",
        original: "{containers: [{name: a, ports: [{containerPort: 53, protocol: UDP}]}]}",
        patch: "{containers: [{name: a, ports: [{containerPort: 53, hostPort: 53}, {containerPort: 53, protocol: UDP}]}]}",
        expected: Ok(
            "{containers: [{name: a, ports: [{containerPort: 53, hostPort: 53}, {containerPort: 53, protocol: UDP}]}]}",
        ),
    },
    MergeCase {
        name: "a second key without a default may be left out",
        original: "{topologySpreadConstraints: [{topologyKey: a, whenUnsatisfiable: DoNotSchedule}]}",
        patch: "{topologySpreadConstraints: [{topologyKey: a, maxSkew: 2}]}",
        expected: Ok(
            "{topologySpreadConstraints: [{topologyKey: a, whenUnsatisfiable: DoNotSchedule, maxSkew: 2}]}",
        ),
    },
    MergeCase {
        name: "an item that fits two",
        original: "{topologySpreadConstraints: [{topologyKey: a, whenUnsatisfiable: DoNotSchedule}, {topologyKey: a, whenUnsatisfiable: ScheduleAnyway}]}",
        patch: "{topologySpreadConstraints: [{topologyKey: a, maxSkew: 2}]}",
        expected: Err(
            "a list item fits several of the object's; give it all of `topologyKey` and `whenUnsatisfiable`",
        ),
    },
    MergeCase {
        name: "a list's unknown directive",
        original: "{containers: [{name: a}]}",
        patch: "{containers: [{name: b}, {$patch: marge}]}",
        expected: Err("`$patch: marge` is not one of `merge`, `replace` and `delete`"),
    },
    MergeCase {
        name: "a directive that is no string",
        original: "{}",
        patch: "{$patch: true}",
        expected: Err("`$patch: true` is not one of `merge`, `replace` and `delete`"),
    },
    MergeCase {
        name: "an item without its key",
        original: "{}",
        patch: "{containers: [{image: i}]}",
        expected: Err("a list item lacks `name`, by which that list is merged"),
    },
    MergeCase {
        name: "an item to be replaced",
        original: "{}",
        patch: "{containers: [{name: a, $patch: replace}]}",
        expected: Err(
            "Kustomize ignores `$patch: replace` within a list's item; use a JSON 6902 `replace`",
        ),
    },
    MergeCase {
        name: "another type",
        original: "{containers: []}",
        patch: "{containers: {name: a}}",
        expected: Err("it has a mapping where the object has a list"),
    },
    MergeCase {
        name: "an unknown directive",
        original: "{}",
        patch: "{$patch: keep}",
        expected: Err("`$patch: keep` is not one of `merge`, `replace` and `delete`"),
    },
];

#[test]
fn a_strategic_merge_follows_the_schema() {
    let catalog = catalog();
    for case in MERGE_CASES {
        let original = pod(parse(case.original));
        let patch = value!({"spec": parse(case.patch)});
        let merged = strategic::merge(
            Some(original.value.clone()),
            &patch,
            catalog.shape(&original),
        );
        let expected = case.expected.map(|spec| Some(pod(parse(spec)).value));
        assert_eq!(merged, expected.map_err(String::from), "{}", case.name);
    }
}

#[test]
fn json_operations_take_kustomizes_liberties() {
    let cases = [
        (
            "{op: add, path: /list/-, value: c}",
            Ok("{list: [a, b, c]}"),
        ),
        (
            "{op: add, path: /list/-1, value: c}",
            Ok("{list: [a, b, c]}"),
        ),
        (
            "{op: add, path: /list/-3, value: c}",
            Ok("{list: [c, a, b]}"),
        ),
        ("{op: remove, path: /list/-1}", Ok("{list: [a]}")),
        (
            "{op: replace, path: /list/-2, value: c}",
            Ok("{list: [c, b]}"),
        ),
        (
            "{op: replace, path: /-1, value: c}",
            Ok("{list: [a, b], '-1': c}"),
        ),
        (
            "{op: remove, path: /list/-3}",
            Err("operation 1 at `/list/-3`: path is invalid"),
        ),
        (
            "{op: replace, path: /absent/key, value: c}",
            Err("operation 1 at `/absent/key`: path is invalid"),
        ),
    ];
    for (operation, expected) in cases {
        let operations = json6902::parse(&[parse(operation)]).unwrap();
        let patched = json6902::apply(&parse("{list: [a, b]}"), &operations);
        assert_eq!(
            patched,
            expected.map(parse).map_err(String::from),
            "{operation}"
        );
    }
}

/// A Pod's `spec` that has `content` both within a merged list and outside the schema.
fn spec_with(container_names: &BTreeSet<String>, content: &Value) -> Value {
    let containers: Vec<Value> = container_names
        .iter()
        .map(|name| value!({"name": name, "env": content}))
        .collect();
    value!({"containers": containers, "other": content})
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn merging_twice_is_merging_once(
        original in any_value(),
        patch in any_value(),
        names in proptest::collection::btree_set("[ab]", 0..3),
    ) {
        let pod = pod(spec_with(&names, &original));
        let patch = value!({"spec": spec_with(&names, &patch)});
        let catalog = catalog();
        let shape = catalog.shape(&pod);
        if let Ok(once) = strategic::merge(Some(pod.value.clone()), &patch, shape) {
            prop_assert_eq!(strategic::merge(once.clone(), &patch, shape), Ok(once));
        }
    }

    #[test]
    fn what_an_operation_adds_can_be_removed_again(
        value in any_value(),
        path in "(/(a|b|0|-|~0|~|)){1,3}",
    ) {
        let object = value!({"a": {"a": [1]}});
        let add = json6902::parse(&[value!({"op": "add", "path": path, "value": value})]);
        let remove = json6902::parse(&[value!({"op": "remove", "path": path})]);
        let overwrites_or_appends = ["/a", "/a/a", "/a/a/-"].contains(&path.as_str());
        if let (Ok(add), Ok(remove)) = (add, remove)
            && !overwrites_or_appends
            && let Ok(added) = json6902::apply(&object, &add)
        {
            prop_assert_eq!(json6902::apply(&added, &remove), Ok(object));
        }
    }
}
