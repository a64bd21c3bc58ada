//! Holds the stored form to what a real server gave for `testdata/admission/stored`.

use proptest::prelude::*;

use super::*;
use crate::schema::Release;
use crate::testing::{any_value, seeded};
use crate::value::{FieldPath, Step, from_json, value};
use crate::yaml;

const SENT: &str = include_str!("../../../testdata/admission/stored/sent.yaml");
const STORED: &str = include_str!("../../../testdata/admission/stored/stored.jsonl");

pub fn catalog() -> Catalog {
    Catalog::new(Release::embedded())
}

pub fn objects(text: &str) -> Vec<Object> {
    let mut problems = Vec::new();
    let documents = yaml::read("cases.yaml", text.as_bytes(), &mut problems);
    assert!(problems.is_empty(), "{problems:?}");
    let values = documents.into_iter().map(|document| document.value);
    values.map(|value| Object::new(value).unwrap()).collect()
}

pub fn stored(catalog: &Catalog, sent: Object) -> Object {
    let mut object = with_defaults(catalog, sent);
    prepare(catalog, &mut object);
    super::read_back(&mut object);
    object
}

/// As the recordings spell it.
pub fn spelled(mut value: Value) -> String {
    value.map_strings(&|text| text.replace(UNKNOWN, "?"));
    value.to_string()
}

/// Replaces one value of the object, at a depth and a place that `choices` pick.
pub fn damage(object: &mut Object, choices: &[usize], replacement: Value) {
    let mut path = FieldPath::default();
    let mut value = &object.value;
    for choice in choices {
        if !value.items().is_empty() {
            let index = choice % value.items().len();
            path.0.push(Step::Index(index));
            value = &value.items()[index];
        } else if !value.entries().is_empty() {
            let (key, field) = &value.entries()[choice % value.entries().len()];
            path = path.key(key);
            value = field;
        }
    }
    *path.follow_mut(&mut object.value).unwrap() = replacement;
}

#[test]
fn objects_are_as_the_server_has_them() {
    let cases = objects(SENT);
    let mut catalog = catalog();
    catalog.learn(&cases);
    assert_eq!(cases.len(), STORED.lines().count());
    for (sent, line) in cases.into_iter().zip(STORED.lines()) {
        let recorded = from_json(line.as_bytes()).unwrap();
        let found = spelled(stored(&catalog, sent).value);
        assert_eq!(
            found,
            recorded["stored"].to_string(),
            "{}",
            recorded["case"]
        );
    }
}

#[test]
fn defaults_change_nothing_the_second_time() {
    let catalog = catalog();
    for sent in objects(SENT) {
        let once = with_defaults(&catalog, sent);
        assert_eq!(with_defaults(&catalog, once.clone()), once);
    }
}

#[test]
fn what_is_encrypted_is_unknown() {
    let sent = value!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "a"},
        "stringData": {"hidden": "ENC[AES256_GCM,data:YQ==]", "open": "a"},
        "sops": {"mac": "ENC[AES256_GCM,data:YQ==]"},
    });
    let expected = value!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": "a"},
        "data": {"hidden": UNKNOWN, "open": "YQ=="},
        "type": "Opaque",
    });
    assert_eq!(
        with_defaults(&catalog(), Object::new(sent).unwrap()).value,
        expected
    );
}

#[test]
fn an_existing_object_has_a_status_only_if_its_kind_does() {
    let cases = [
        (
            "v1",
            "ConfigMap",
            value!({"status": null, "generation": null}),
        ),
        (
            "v1",
            "Service",
            value!({"status": UNKNOWN, "generation": null}),
        ),
        (
            "networking.k8s.io/v1",
            "NetworkPolicy",
            value!({"status": null, "generation": UNKNOWN}),
        ),
        (
            "apps/v1",
            "Deployment",
            value!({"status": UNKNOWN, "generation": UNKNOWN}),
        ),
        (
            "example.com/v1",
            "Widget",
            value!({"status": UNKNOWN, "generation": UNKNOWN}),
        ),
    ];
    let catalog = catalog();
    for (api_version, kind, expected) in cases {
        let sent = value!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "a"}});
        let mut object = stored(&catalog, Object::new(sent).unwrap());
        as_existing(&mut object);
        let found = &object.value;
        assert_eq!(found.at("metadata.resourceVersion"), UNKNOWN, "{kind}");
        let found =
            value!({"status": found["status"], "generation": found.at("metadata.generation")});
        assert_eq!(found, expected, "{kind}");
    }
}

#[test]
fn a_damaged_object_keeps_its_identity() {
    let catalog = catalog();
    let cases = objects(SENT);
    let choices = proptest::collection::vec(0..100usize, 1..7);
    proptest!(seeded(1000), |(case in 0..cases.len(), choices in choices, replacement in any_value())| {
        let mut sent = cases[case].clone();
        damage(&mut sent, &choices, replacement);
        let mut object = stored(&catalog, sent);
        as_existing(&mut object);
        prop_assert_eq!(&object.id, &cases[case].id);
    });
}
