//! Compares an object with its earlier version, and refuses a change to what is immutable.

use super::normalize::normalized_field;
use crate::problem::{Code, Findings, Problem};
use crate::value::{FieldPath, Value};

pub const RECREATE_HINT: &str =
    "give the object a new name, or delete it by hand just before this is applied";

/// Two versions of one whole object. Problems are reported on the new one.
#[derive(Clone, Copy)]
pub struct Update<'o, 'v> {
    pub old: &'o Value,
    pub new: &'v Value,
}

impl<'v> Update<'_, 'v> {
    /// Refuses a change at any of some dotted paths. To spell out a default is no change.
    pub fn forbid_changes(self, paths: &[&str], hint: &str, findings: &mut Findings<'v>) {
        for path in paths {
            let key = path.rsplit('.').next().unwrap_or_default();
            let compared = |object: &Value| normalized_field(key, object.at(path));
            self.forbid_change_by(path, compared, hint, findings);
        }
    }

    /// Refuses the update if `compared` gives different values for the two objects. The problem names `path`, and
    /// points at the first difference below it.
    pub fn forbid_change_by(
        self,
        path: &str,
        compared: impl Fn(&Value) -> Value,
        hint: &str,
        findings: &mut Findings<'v>,
    ) {
        let old = compared(self.old);
        let new = compared(self.new);
        if old != new {
            let place = FieldPath::from(path).join(&first_difference(&old, &new));
            self.refuse(place, format!("`{path}` is immutable"), hint, findings);
        }
    }

    pub fn refuse(
        self,
        path: impl Into<FieldPath>,
        message: impl Into<String>,
        hint: &str,
        findings: &mut Findings<'v>,
    ) {
        let problem = Problem::new(Code::Immutable, message);
        findings.add(self.new, problem.field(path).hint(hint));
    }
}

/// The path stops at a list whose length has changed, as its items cannot be paired.
fn first_difference(old: &Value, new: &Value) -> FieldPath {
    for (key, _) in new.entries().iter().chain(old.entries()) {
        if old[key] != new[key] {
            let rest = first_difference(&old[key], &new[key]);
            return FieldPath::default().key(key).join(&rest);
        }
    }
    if old.items().len() == new.items().len() {
        for (index, (old_item, new_item)) in old.items().iter().zip(new.items()).enumerate() {
            if old_item != new_item {
                let rest = first_difference(old_item, new_item);
                return FieldPath::default().index(index).join(&rest);
            }
        }
    }
    FieldPath::default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn the_first_difference_is_as_deep_as_both_sides_go() {
        let old = value!({"a": 1, "list": [{"x": 1}, {"x": 2}]});
        let cases = [
            (
                "an item's field",
                value!({"a": 1, "list": [{"x": 1}, {"x": 3}]}),
                "list[1].x",
            ),
            (
                "a shorter list",
                value!({"a": 1, "list": [{"x": 2}]}),
                "list",
            ),
            (
                "a removed field",
                value!({"list": [{"x": 1}, {"x": 2}]}),
                "a",
            ),
            (
                "what is written comes before what is removed",
                value!({"z": 1}),
                "z",
            ),
        ];
        for (name, new, expected) in cases {
            assert_eq!(first_difference(&old, &new).to_string(), expected, "{name}");
        }
    }
}
