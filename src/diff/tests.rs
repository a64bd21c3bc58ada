use std::collections::BTreeMap;

use proptest::collection::btree_map;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};

use super::*;
use crate::admission::stored::with_defaults;
use crate::schema::{Catalog, Release};
use crate::testing::{any_value, seeded};
use crate::value::value;

/// What a Service means.
#[derive(Clone, Debug, PartialEq)]
struct Meaning {
    is_public: bool,
    labels: BTreeMap<u8, u8>,
    target_ports: BTreeMap<u8, u8>,
}

/// One of several ways to write the same Service.
#[derive(Debug)]
struct Spelling {
    writes_empty_ports: bool,
    writes_empty_labels: bool,
}

prop_compose! {
    fn meaning()(
        is_public in any::<bool>(),
        labels in btree_map(1..4u8, 1..3u8, 0..3),
        target_ports in btree_map(1..4u8, 1..3u8, 0..3),
    ) -> Meaning {
        Meaning { is_public, labels, target_ports }
    }
}

prop_compose! {
    fn spelling()(
        writes_empty_ports in any::<bool>(),
        writes_empty_labels in any::<bool>(),
    ) -> Spelling {
        Spelling { writes_empty_ports, writes_empty_labels }
    }
}

fn service(meaning: &Meaning, spelling: &Spelling) -> Object {
    let ports: Vec<Value> = meaning
        .target_ports
        .iter()
        .map(|(port, target)| value!({"port": port, "targetPort": target}))
        .collect();
    let labels: Value = meaning
        .labels
        .iter()
        .map(|(key, text)| (format!("k{key}"), format!("v{text}").into()))
        .collect();
    let service_type = if meaning.is_public {
        "NodePort"
    } else {
        "ClusterIP"
    };
    let mut object = value!({
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {"name": "a"},
        "spec": {"type": service_type}
    });
    if spelling.writes_empty_ports || !ports.is_empty() {
        object.entry("spec").set("ports", ports);
    }
    if spelling.writes_empty_labels || !labels.entries().is_empty() {
        object.entry("metadata").set("labels", labels);
    }
    Object::new(object).unwrap()
}

fn without_schema(spec: &Value) -> Object {
    let object = value!({
        "apiVersion": "example.com/v1",
        "kind": "A",
        "metadata": {"name": "a"},
        "spec": spec
    });
    Object::new(object).unwrap()
}

/// Makes one small change, at the place that `choice` leads to.
fn nudge(value: &mut Value, choice: usize) {
    let places = 1 + value.items().len() + value.entries().len();
    let is_list = !value.items().is_empty();
    match choice % places {
        0 if is_list => value.items_mut().rotate_left(1),
        0 => *value = vec![value.clone()].into(),
        place if is_list => nudge(&mut value.items_mut()[place - 1], choice / places),
        place => {
            let key = value.entries()[place - 1].0.clone();
            nudge(value.entry(&key), choice / places);
        }
    }
}

fn describe(change: &FieldChange) -> String {
    let side = |value: &Option<Value>| match value {
        Some(value) => value.to_string(),
        None => "nothing".into(),
    };
    let verb = if change.reordered {
        "is reordered"
    } else {
        "goes"
    };
    format!(
        "{} {verb} from {} to {}",
        change.path,
        side(&change.before),
        side(&change.after)
    )
}

#[test]
fn the_items_of_lists_without_a_schema_are_paired() {
    let cases = [
        (
            "an insertion shifts nothing",
            value!([1, 3]),
            value!([1, 2, 3]),
            vec!["spec[1] goes from nothing to 2"],
        ),
        (
            "two items for one",
            value!([1, 2, 3]),
            value!([4, 3]),
            vec!["spec[0] goes from 1 to 4", "spec[1] goes from 2 to nothing"],
        ),
        (
            "another order",
            value!([1, 2]),
            value!([2, 1]),
            vec!["spec is reordered from [1,2] to [2,1]"],
        ),
        (
            "by a likely key",
            value!([{"name": "a"}, {"name": "b", "size": 1}]),
            value!([{"name": "b", "size": 2}]),
            vec![
                r#"spec[name=a] goes from {"name":"a"} to nothing"#,
                "spec[name=b].size goes from 1 to 2",
            ],
        ),
        (
            "the likely key itself is edited",
            value!([{"name": "a"}]),
            value!([{"name": "b"}]),
            vec![r#"spec[0].name goes from "a" to "b""#],
        ),
        (
            "a policy's actions have no order",
            value!(r#"{"Statement": {"Effect": "Allow", "Action": ["get", "put"]}}"#),
            value!(r#"{"Statement": {"Effect": "Allow", "Action": ["put", "list", "get"]}}"#),
            vec![r#"spec.Statement.Action[1] goes from nothing to "list""#],
        ),
        (
            "numbers in JSON are numbers, unless only their spellings differ",
            value!(r#"{"a": 1.0, "b": 1.0, "c": 1.0, "d": 12345678901234567890, "e": "\" 1.0"}"#),
            value!(r#"{"a": 1, "b": 2.50, "c": 1.0, "d": 12345678901234567891, "e": "\" 1.0"}"#),
            vec![
                r#"spec.a goes from "1.0" to "1""#,
                "spec.b goes from 1 to 2.5",
                r#"spec.d goes from "12345678901234567890" to "12345678901234567891""#,
            ],
        ),
    ];
    for (case, before, after, expected) in cases {
        let changes = compare(&without_schema(&before), &without_schema(&after), None);
        let described: Vec<String> = changes.iter().map(describe).collect();
        assert_eq!(described, expected, "{case}");
    }
}

/// JSON of few values, each with several spellings.
fn json_text() -> impl Strategy<Value = String> {
    let scalars = [
        "1",
        "1.0",
        "1e0",
        "10E-1",
        "0",
        "-0",
        r#""a""#,
        r#""\u0061""#,
        r#""1""#,
    ];
    let leaf = select(scalars.to_vec()).prop_map(String::from);
    leaf.prop_recursive(2, 4, 2, |inner| {
        let templates = [
            "[<a>,<b>]",
            "[<a>, <b>]",
            r#"{"a":<a>,"b":<b>}"#,
            r#"{"b":<b>,"a":<a>}"#,
            r#"{"a":<a>,"a":<b>}"#,
            r#"{"Action":[<a>,<b>]}"#,
        ];
        (select(templates.to_vec()), inner.clone(), inner)
            .prop_map(|(template, a, b)| template.replace("<a>", &a).replace("<b>", &b))
    })
}

/// Each text is valid base64 too, and the last is that of the second.
fn secret() -> impl Strategy<Value = Object> {
    let entries = || {
        let texts = select(vec!["", "YQ==", "YQ\n==", "WVE9PQ=="]);
        btree_map(select(vec!["a", "b"]), texts, 0..3)
    };
    (entries(), entries()).prop_map(|(data, texts)| {
        let secret = value!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "data": data, "stringData": texts});
        Object::new(secret).unwrap()
    })
}

/// A CronJob, whose template no risk looks at, with its lists in any order and its empty fields written in any way.
fn cron_job() -> impl Strategy<Value = Object> {
    let names = || subsequence(vec!["a", "b"], 0..=2).prop_shuffle();
    let memory = select(vec!["1Gi", "1024Mi", "1G"]);
    let lists = [
        "containers",
        "initContainers",
        "volumes",
        "imagePullSecrets",
        "env",
        "volumeMounts",
        "tolerations",
    ];
    let empty = select(vec![Value::Null, value!([])]);
    (select(lists.to_vec()), names(), memory, empty).prop_map(|(list, names, memory, empty)| {
        let item = |name: &&str| match list {
            "tolerations" => value!({"key": name}),
            "volumeMounts" => value!({"name": name, "mountPath": name}),
            _ => value!({"name": name}),
        };
        let items = if names.is_empty() { empty } else { Value::List(names.iter().map(item).collect()) };
        let mut pod = value!({"containers": [{"name": "c", "resources": {"limits": {"memory": memory}}}]});
        match list {
            "env" | "volumeMounts" => pod.entry("containers").items_mut()[0].set(list, items),
            _ => pod.set(list, items),
        }
        let spec = value!({"jobTemplate": {"spec": {"template": {"spec": pod}}}});
        Object::new(value!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "a"}, "spec": spec})).unwrap()
    })
}

/// Admission's model of what the server stores is held to real servers, and shares no code with the diff.
fn check_against_stored(old: &Object, new: &Object) -> Result<(), TestCaseError> {
    let catalog = Catalog::new(Release::embedded());
    let stored = |object: &Object| {
        let mut value = with_defaults(&catalog, object.clone()).value;
        // The server keeps bytes, and not their base64.
        value.map_strings(&|text| text.replace('\n', ""));
        value
    };
    let changes = compare(old, new, catalog.shape(new));
    prop_assert_eq!(
        changes.is_empty(),
        stored(old) == stored(new),
        "{:?}",
        changes
    );
    Ok(())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_diff_is_empty_exactly_when_the_meaning_is_the_same(
        old_meaning in meaning(),
        other_meaning in meaning(),
        is_same: bool,
        old_spelling in spelling(),
        new_spelling in spelling(),
    ) {
        let new_meaning = if is_same { old_meaning.clone() } else { other_meaning };
        let old = service(&old_meaning, &old_spelling);
        let new = service(&new_meaning, &new_spelling);
        let catalog = Catalog::new(Release::embedded());
        let changes = compare(&old, &new, catalog.shape(&new));
        prop_assert_eq!(changes.is_empty(), old_meaning == new_meaning);
    }

    #[test]
    fn a_secret_differs_exactly_when_it_is_stored_otherwise(old in secret(), new in secret()) {
        check_against_stored(&old, &new)?;
    }

    #[test]
    fn a_template_differs_exactly_when_it_is_stored_otherwise(old in cron_job(), new in cron_job()) {
        check_against_stored(&old, &new)?;
    }

    #[test]
    fn every_other_spelling_of_json_shows(old in json_text(), new in json_text()) {
        let holder = |text: &str| without_schema(&format!("[{text}]").into());
        let changes = compare(&holder(&old), &holder(&new), None);
        prop_assert_eq!(changes.is_empty(), old == new);
        for change in changes {
            prop_assert_ne!(&change.before, &change.after);
            prop_assert!(!describe(&change).contains("u0000"));
        }
    }

    #[test]
    fn without_a_schema_every_difference_shows(old in any_value(), choice: usize) {
        let mut new = old.clone();
        nudge(&mut new, choice);
        let changes = compare(&without_schema(&old), &without_schema(&new), None);
        prop_assert_eq!(changes.is_empty(), old == new);
    }
}
