//! Asks another program a second time, and refuses an answer that differs. Output that varies would never settle.

use std::collections::HashMap;

use super::Renderer;
use super::expanded::{Attempt, Parent};
use super::settle::Settled;
use crate::diff;
use crate::logic::Observation;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::Cluster;
use crate::secrets;
use crate::value::Value;

impl Renderer<'_> {
    pub(super) fn repeat(
        &self,
        parent: &Parent,
        first: &[Object],
        cluster: &Cluster,
    ) -> Vec<Problem> {
        // The run has failed already.
        if self.has_given_up() {
            return Vec::new();
        }
        let input = &parent.input;
        // It must be asked just as it was before.
        let catalog = if parent.has_seen_all_crds {
            &cluster.catalog
        } else {
            &self.definitions.catalog
        };
        let ask_again = |attempt| {
            let mut expanded = self.expand(input, attempt, catalog);
            expanded.parent.crds_held_elsewhere = parent.crds_held_elsewhere.clone();
            self.settle(expanded, cluster)
        };
        if self.can_observe_at_once(parent, first) {
            let observation = Observation {
                children: first,
                status: &parent.status,
            };
            let second = ask_again(Attempt::Observing(observation));
            if is_settled(parent, first, &second) {
                return Vec::new();
            }
        }
        let second = ask_again(Attempt::Repeat);
        let mut problems = second.parent.problems;
        if has_errors(&problems) {
            self.count_limits(&problems);
            self.hide_own_secrets(&input.object.id, first, &mut problems);
            return problems;
        }
        let Some(what) = what_varies(first, &second.objects) else {
            // Only when it is asked again does a hook show whether it waits for its children.
            problems.retain(|problem| is_new_partial_reply(problem, parent));
            return problems;
        };
        let message = format!(
            "the generator of {} answered differently when asked twice: {what} varies",
            input.object.id.as_parent()
        );
        let hint = "equal inputs must give equal output; pass random values and times in, or keep them in a Secret made elsewhere";
        vec![
            Problem::new(Code::NotRepeatable, message)
                .at(input.location())
                .hint(hint),
        ]
    }

    /// For most hooks, one more call shows both that the answer repeats and that it waits for nothing. But a hook may
    /// make up a password or a time and then keep the one that it observes, and a decorator observes its parent too.
    fn can_observe_at_once(&self, parent: &Parent, first: &[Object]) -> bool {
        let id = &parent.input.object.id;
        let kind = self.definitions.kind(id);
        kind.is_some_and(|kind| kind.logic.observes_children())
            && !first
                .iter()
                .any(|child| child.id == *id || may_be_made_up(child))
    }
}

fn may_be_made_up(child: &Object) -> bool {
    // Such as a year, or seconds since 1970.
    let has_long_number = |text: &str| {
        text.split(|c: char| !c.is_ascii_digit())
            .any(|digits| digits.len() >= 4)
    };
    let is_doubtful = |value: &Value| match value {
        Value::Str(text) => secrets::has_random_word(text) || has_long_number(text),
        Value::Int(number) => *number > i64::from(u16::MAX),
        _ => false,
    };
    child.id.of.is_secret() || child.value.find(&mut |value| is_doubtful(value)).is_some()
}

fn is_settled(parent: &Parent, first: &[Object], second: &Settled) -> bool {
    let is_news = |problem: &Problem| problem.is_error() || is_new_partial_reply(problem, parent);
    !second.parent.problems.iter().any(is_news)
        && second.parent.status == parent.status
        && what_varies(first, &second.objects).is_none()
}

fn is_new_partial_reply(problem: &Problem, parent: &Parent) -> bool {
    problem.code == Code::PartialReply && !parent.problems.contains(problem)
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
