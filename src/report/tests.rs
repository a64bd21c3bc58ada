use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::lines::{self, LongValues};
use super::{Detail, fold};
use crate::compare::Change;
use crate::diff::FieldChange;

fn edit(path: &str, after: &str) -> FieldChange {
    FieldChange {
        path: path.into(),
        before: Some("old".into()),
        after: Some(after.into()),
        ..FieldChange::default()
    }
}

/// Each bundle on a line, where the object `web` of the parent `p0`, `p1` and so on sets one field to each value.
fn folded(values: &[String], detail: Detail) -> Vec<String> {
    let mut changes = Vec::new();
    for (index, value) in values.iter().enumerate() {
        changes.push(Change::for_test(
            &format!("p{index}"),
            "web",
            vec![edit("a", value)],
        ));
    }
    let mut shown = Vec::new();
    for bundle in fold::edits(&changes, detail) {
        let lines: Vec<String> = bundle.lines.into_iter().map(|line| line.text).collect();
        shown.push(format!("{:?} {}", bundle.members, lines.join(" ")));
    }
    shown
}

#[test]
fn three_equal_edits_fold() {
    let cases = [
        ("equal", ["x", "x", "x"], vec!["[0, 1, 2] a: old → x"]),
        (
            "only two are equal",
            ["x", "x", "z"],
            vec!["[0] a: old → x", "[1] a: old → x", "[2] a: old → z"],
        ),
        (
            "equal but for the parent's name",
            ["p0-x", "p1-x", "p2-x"],
            vec!["[0, 1, 2] a: old → ‹parent›-x"],
        ),
        (
            "a name that all share stays",
            ["web", "web", "web"],
            vec!["[0, 1, 2] a: old → web"],
        ),
    ];
    for (case, values, expected) in cases {
        assert_eq!(
            folded(&values.map(String::from), Detail::Folded),
            expected,
            "{case}"
        );
    }
}

#[test]
fn a_brief_report_gives_one_example_of_many_rare_edits() {
    let mut values = vec!["usual".to_owned(); 4];
    values.extend((0..13).map(|index| format!("rare{index}")));
    let expected = [
        "[0, 1, 2, 3] a: old → usual",
        "[4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] \
         the values differ; in Ingress p4/web: a: old → rare0",
    ];
    assert_eq!(folded(&values, Detail::Brief), expected);
    assert_eq!(folded(&values, Detail::Folded).len(), 1 + 13);
    assert_eq!(folded(&values[..16], Detail::Brief).len(), 1 + 12);
    assert_eq!(folded(&values, Detail::Full).len(), 4 + 13);
}

#[derive(Clone, Copy, Debug)]
enum NewValue {
    Shared,
    WithOwnNames,
    Unique,
    /// A name for some objects, and a constant for the others.
    NameOfFirstParent,
}

/// The new values of one object's fields, by the number of the field.
fn new_values() -> impl Strategy<Value = BTreeMap<u8, NewValue>> {
    let value = prop_oneof![
        Just(NewValue::Shared),
        Just(NewValue::WithOwnNames),
        Just(NewValue::Unique),
        Just(NewValue::NameOfFirstParent),
    ];
    btree_map(0..3u8, value, 1..3)
}

/// Each parent has two objects.
fn change(index: usize, values: &BTreeMap<u8, NewValue>) -> Change {
    let parent = format!("team-{}", index / 2);
    let name = format!("web{}", index % 2);
    let mut fields = Vec::new();
    for (number, value) in values {
        let after = match value {
            NewValue::Shared => "same".into(),
            NewValue::WithOwnNames => format!("{name}.{parent}.example.com"),
            NewValue::Unique => format!("only{index}"),
            NewValue::NameOfFirstParent => "team-0".into(),
        };
        fields.push(edit(&format!("spec.f{number}"), &after));
    }
    Change::for_test(&parent, &name, fields)
}

/// An object's lines as its bundles have them, with its names put back.
fn unfolded_lines(bundles: &[fold::Bundle], index: usize, change: &Change) -> Vec<String> {
    let id = change.id();
    let mut lines: Vec<String> = bundles
        .iter()
        .filter(|bundle| bundle.members.contains(&index))
        .flat_map(|bundle| &bundle.lines)
        .map(|line| {
            line.text
                .replace("‹parent›", &id.namespace)
                .replace("‹name›", &id.name)
        })
        .collect();
    lines.sort();
    lines
}

fn own_lines(change: &Change) -> Vec<String> {
    change
        .fields()
        .iter()
        .flat_map(|field| lines::of_field(field, LongValues::Trimmed))
        .map(|line| line.text)
        .collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn folding_loses_no_change(objects in vec(new_values(), 0..40)) {
        let mut changes = Vec::new();
        for (index, values) in objects.iter().enumerate() {
            changes.push(change(index, values));
        }

        let bundles = fold::edits(&changes, Detail::Folded);
        for (index, change) in changes.iter().enumerate() {
            prop_assert_eq!(unfolded_lines(&bundles, index, change), own_lines(change));
        }

        let summarised: BTreeSet<usize> = fold::edits(&changes, Detail::Brief)
            .into_iter()
            .flat_map(|bundle| bundle.members)
            .collect();
        prop_assert_eq!(summarised.len(), changes.len());
    }
}
