use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{fold, lines};
use crate::diff::FieldChange;
use crate::plan::Change;

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    /// Each object's own lines come back from the bundles that it is in, once its names are put back.
    #[test]
    fn folding_loses_no_change(objects in proptest::collection::vec(proptest::collection::btree_map(0..3u8, 0..4usize, 1..3), 0..40)) {
        let change = |(index, fields): (usize, &std::collections::BTreeMap<u8, usize>)| {
            let (parent, name) = (format!("team-{}", index / 2), format!("web{}", index % 2));
            let field = |(key, which): (&u8, &usize)| {
                let after = ["same".into(), format!("{name}.{parent}.example.com"), format!("only{index}"), "team-0".into()][*which].clone();
                FieldChange { path: format!("spec.f{key}").into(), before: Some("old".into()), after: Some(after.into()), reordered: false }
            };
            Change::for_test(&parent, &name, fields.iter().map(field).collect())
        };
        let changes: Vec<Change> = objects.iter().enumerate().map(change).collect();
        let mut shown = vec![Vec::new(); changes.len()];
        for bundle in fold::edits(&changes, true, false) {
            for index in bundle.members {
                let id = changes[index].id();
                shown[index].extend(bundle.lines.iter().map(|line| line.text.replace("‹parent›", &id.namespace).replace("‹name›", &id.name)));
            }
        }
        for (change, mut shown) in changes.iter().zip(shown) {
            shown.sort();
            prop_assert_eq!(shown, change.fields().iter().flat_map(|field| lines::of_field(field, false)).map(|line| line.text).collect::<Vec<_>>());
        }
        let summarised: BTreeSet<usize> = fold::edits(&changes, true, true).into_iter().flat_map(|bundle| bundle.members).collect();
        prop_assert_eq!(summarised.len(), changes.len());
    }
}
