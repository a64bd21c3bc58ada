use proptest::prelude::*;

use super::*;
use crate::schema::Catalog;
use crate::testing::{any_value, seeded};
use crate::value::value;

/// What a Service means: its type, its labels, and its target ports by port.
type Meaning = (bool, Vec<(u8, u8)>, Vec<(u8, u8)>);

fn meaning() -> impl Strategy<Value = Meaning> {
    let pairs = || proptest::collection::btree_map(1..4u8, 1..3u8, 0..3).prop_map(Vec::from_iter);
    (any::<bool>(), pairs(), pairs())
}

/// One of several ways to write it.
fn service((is_public, labels, ports): &Meaning, style: u8) -> Object {
    let mut ports: Vec<Value> = ports
        .iter()
        .map(|(port, target)| value!({"port": port, "targetPort": target}))
        .collect();
    let labels: Value = labels
        .iter()
        .map(|(key, text)| (format!("k{key}"), format!("v{text}").into()))
        .collect();
    let mut object = value!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": "a"}, "spec": {"type": if *is_public { "NodePort" } else { "ClusterIP" }}});
    if style & 1 == 1 {
        ports.reverse();
    }
    if style & 2 == 2 || !ports.is_empty() {
        object.entry("spec").set("ports", ports);
    }
    if style & 4 == 4 || !labels.entries().is_empty() {
        object.entry("metadata").set("labels", labels);
    }
    Object::new(object).unwrap()
}

fn unknown(spec: &Value) -> Object {
    Object::new(value!({"apiVersion": "example.com/v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec})).unwrap()
}

/// The value with one small change, somewhere.
fn nudged(value: &Value, mut choice: usize) -> Value {
    let mut copy = value.clone();
    let mut at = &mut copy;
    loop {
        let (size, step) = (at.items().len() + at.entries().len(), choice);
        choice /= size + 1;
        match (step % (size + 1), &mut *at) {
            (0, Value::List(items)) if !items.is_empty() => break items.rotate_left(1),
            (0, _) => break *at = vec![at.clone()].into(),
            (index, Value::List(_)) => at = &mut at.items_mut()[index - 1],
            (index, _) => at = at.entry(&at.entries()[index - 1].0.clone()),
        }
    }
    copy
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn a_diff_is_empty_exactly_when_the_meaning_is_the_same(a in meaning(), b in meaning(), is_same: bool, styles: (u8, u8)) {
        let b = if is_same { a.clone() } else { b };
        let (old, new, catalog) = (service(&a, styles.0), service(&b, styles.1), Catalog::new(crate::schema::Release::embedded()));
        prop_assert_eq!(compare(&old, &new, catalog.shape(&new)).is_empty(), a == b);
    }

    #[test]
    fn without_a_schema_every_difference_shows(value in any_value(), choice: usize) {
        let other = nudged(&value, choice);
        prop_assert_eq!(compare(&unknown(&value), &unknown(&other), None).is_empty(), value == other);
    }
}
