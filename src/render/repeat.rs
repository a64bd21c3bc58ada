//! Asks another program a second time, and refuses an answer that differs. Output that varies would never settle.

use std::collections::HashMap;
use std::sync::Arc;

use super::Renderer;
use super::expand::Attempt;
use crate::diff;
use crate::input::Input;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::Cluster;

impl Renderer<'_> {
    pub(super) fn repeat(
        &self,
        input: &Arc<Input>,
        first: &[Object],
        cluster: &Cluster,
    ) -> Vec<Problem> {
        // The run has failed already.
        if self.has_given_up() {
            return Vec::new();
        }
        let second = self.settle(self.expand(input, Attempt::Repeat), cluster);
        let mut problems = second.parent.problems;
        if has_errors(&problems) {
            self.count_limits(&problems);
            crate::secrets::redact(&mut problems, first.iter());
            return problems;
        }
        let Some(what) = what_varies(first, &second.objects) else {
            return Vec::new();
        };
        let message = format!(
            "the logic of {} answered differently when asked twice: {what} varies",
            input.object.id.as_parent()
        );
        let hint = "equal inputs must give equal output; pass random values and times in, or keep them in a Secret made elsewhere";
        vec![
            Problem::new(Code::NotRepeatable, message)
                .at(input.location())
                .hint(hint),
        ]
    }
}

fn what_varies(first: &[Object], second: &[Object]) -> Option<String> {
    let first: HashMap<&Id, &Object> = first.iter().map(|object| (&object.id, object)).collect();
    for object in second {
        let id = &object.id;
        let Some(earlier) = first.get(id) else {
            return Some(format!("`metadata.name` of {id}"));
        };
        if earlier.value != object.value {
            return match diff::compare_exactly(earlier, object, None).first() {
                Some(field) => Some(format!("`{}` of {id}", field.path)),
                None => Some(id.to_string()),
            };
        }
    }
    (first.len() != second.len()).then(|| "the number of children".into())
}
