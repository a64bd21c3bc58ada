//! Finds the patches that may match an object without trying each, as there may be one for every tenant.

use std::collections::{BTreeSet, HashMap};

use crate::config::Target;
use crate::object::Id;

/// The positions of targets, by how the namespace starts and then by how the name does.
#[derive(Default)]
pub struct Index(ByPrefix<ByPrefix<Vec<usize>>>);

#[derive(Default)]
struct ByPrefix<T> {
    lengths: BTreeSet<usize>,
    values: HashMap<String, T>,
}

impl Index {
    pub fn add(&mut self, position: usize, target: &Target) {
        let in_namespace = self.0.entry(target.namespace_prefix());
        in_namespace.entry(target.name_prefix()).push(position);
    }

    /// In order. It holds every target that matches, and may hold others.
    pub fn candidates(&self, id: &Id) -> Vec<usize> {
        let mut positions = Vec::new();
        for in_namespace in self.0.matching(&id.namespace) {
            for with_name in in_namespace.matching(&id.name) {
                positions.extend(with_name);
            }
        }
        positions.sort_unstable();
        positions
    }
}

impl<T: Default> ByPrefix<T> {
    fn entry(&mut self, prefix: &str) -> &mut T {
        self.lengths.insert(prefix.len());
        self.values.entry(prefix.into()).or_default()
    }

    fn matching(&self, text: &str) -> impl Iterator<Item = &T> {
        let prefixes = self.lengths.iter().filter_map(|length| text.get(..*length));
        prefixes.filter_map(|prefix| self.values.get(prefix))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::config::file;
    use crate::object::Object;
    use crate::testing::seeded;
    use crate::value::value;

    const PATTERN: &str = r"([ab-]|[ab-]|\.|\\\.|\*|\?|\+|\||\(|\)|\{0\}|\[ab\]|\(\?i\)|A){0,4}";

    proptest! {
        #![proptest_config(seeded(1024))]

        #[test]
        fn a_target_is_a_candidate_for_all_that_its_regular_expression_matches(pattern in PATTERN) {
            let written = file::Target { name: Some(pattern.clone()), ..file::Target::default() };
            let Ok(target) = Target::new(&written) else { return Ok(()) };
            let regex = regex::Regex::new(&format!("^(?:{pattern})$")).unwrap();
            let mut index = Index::default();
            index.add(0, &target);
            for name in ["a", "b", "aa", "ab", "ba", "a-", "a.", "a.b", "a-b", "aab", "abab"] {
                let object = value!({"apiVersion": "v1", "kind": "A", "metadata": {"name": name}});
                let object = Object::new(object).unwrap();
                let is_found = index.candidates(&object.id) == [0] && target.matches(&object);
                prop_assert_eq!(is_found, pattern.is_empty() || regex.is_match(name), "{}", name);
            }
        }
    }
}
