//! Whether an edit shows in a change.

use std::sync::Arc;

use super::number_of_aspects;
use crate::compare::{Action, Change};
use crate::diff;
use crate::object::Object;
use crate::rendered::Cluster;
use crate::value::{FieldPath, Value};

/// Each is looked for in each changed field.
const MOST_TRACES: usize = 64;
/// A shorter text, such as `1`, is in many a field by chance.
const LEAST_TELLING_LENGTH: usize = 3;

/// The strings and numbers that an edit replaces, adds or removes. None of them is ever printed.
#[derive(Clone, Default)]
pub struct Traces(Arc<[Trace]>);

struct Trace {
    gone: Option<String>,
    come: Option<String>,
}

impl Traces {
    pub fn between(before: &Value, after: &Value) -> Traces {
        let mut traces = Vec::new();
        collect(before, after, &mut traces);
        Traces(traces.into())
    }

    /// An object that comes or goes has only its name to show them in.
    pub fn show_in(&self, change: &Change, aspect: usize) -> bool {
        let name = Value::from(change.id().name.clone());
        let (before, after) = match (change.action, change.fields().get(aspect)) {
            (Action::Changed, Some(field)) => (field.before.as_ref(), field.after.as_ref()),
            (Action::Changed, None) => return false,
            (Action::Added, _) => (None, Some(&name)),
            (Action::Removed | Action::RenamedAway, _) => (Some(&name), None),
        };
        self.0.iter().any(|trace| trace.shows(before, after))
    }
}

impl Trace {
    fn shows(&self, before: Option<&Value>, after: Option<&Value>) -> bool {
        let moves = |text: &str, from, to| has_word(from, text) && !has_word(to, text);
        let has_gone = self.gone.as_ref().map(|text| moves(text, before, after));
        let has_come = self.come.as_ref().map(|text| moves(text, after, before));
        let mut texts = self.gone.iter().chain(&self.come);
        let is_telling = texts.all(|text| text.len() >= LEAST_TELLING_LENGTH);
        match (has_gone, has_come) {
            (Some(true), Some(true)) => true,
            // `example.com` is still in `nonprod.example.com`.
            (Some(has_gone), Some(has_come)) if before.is_some() && after.is_some() => {
                let is_in = |text: &Option<String>, value| {
                    text.as_ref().is_some_and(|text| has_word(value, text))
                };
                (has_gone || has_come) && is_in(&self.gone, before) && is_in(&self.come, after)
            }
            _ => is_telling && (has_gone == Some(true) || has_come == Some(true)),
        }
    }
}

fn collect(before: &Value, after: &Value, traces: &mut Vec<Trace>) {
    if before == after || traces.len() >= MOST_TRACES {
        return;
    }
    if before.is_scalar() && after.is_scalar() {
        let trace = Trace {
            gone: text_of(before),
            come: text_of(after),
        };
        if trace.gone.is_some() || trace.come.is_some() {
            traces.push(trace);
        }
        return;
    }
    for (key, value) in before.entries() {
        collect(value, &after[key.as_str()], traces);
    }
    for (key, value) in after.entries() {
        if before.get(key).is_none() {
            collect(&Value::Null, value, traces);
        }
    }
    let old = before.items();
    let new = after.items();
    if old.len() == new.len() {
        for (old, new) in old.iter().zip(new) {
            collect(old, new, traces);
        }
        return;
    }
    for item in old.iter().filter(|item| !new.contains(item)) {
        collect(item, &Value::Null, traces);
    }
    for item in new.iter().filter(|item| !old.contains(item)) {
        collect(&Value::Null, item, traces);
    }
}

/// One switch that flips looks like any other.
fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::Str(text) if !matches!(text.as_str(), "" | "true" | "false") => {
            Some(text.to_string())
        }
        Value::Int(_) | Value::Float(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Whether a text is anywhere in a value, and not just as a part of a longer word or number.
fn has_word(value: Option<&Value>, word: &str) -> bool {
    let mut holds = |value: &Value| has_word_in(&text_of(value).unwrap_or_default(), word);
    value.is_some_and(|value| value.find(&mut holds).is_some())
}

pub fn has_word_in(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + word.len()..].starts_with(char::is_alphanumeric)
    })
}

/// Those aspects of a change in which two other versions of its object differ too. `None` is no such object.
pub fn aspects_that_differ(
    change: &Change,
    one: Option<&Object>,
    other: Option<&Object>,
    cluster: &Cluster,
) -> Vec<usize> {
    let (one, other) = match (one, other) {
        (None, None) => return Vec::new(),
        (Some(one), Some(other)) => (one, other),
        _ => return (0..number_of_aspects(change)).collect(),
    };
    if change.action != Action::Changed || one.value == other.value {
        return Vec::new();
    }
    let differences = diff::compare(one, other, cluster.catalog.shape(other));
    let mut aspects = Vec::new();
    for (aspect, field) in change.fields().iter().enumerate() {
        if differences
            .iter()
            .any(|found| overlap(&found.path, &field.path))
        {
            aspects.push(aspect);
        }
    }
    aspects
}

fn overlap(one: &FieldPath, other: &FieldPath) -> bool {
    one.0.starts_with(&other.0) || other.0.starts_with(&one.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::FieldChange;
    use crate::value::value;

    #[test]
    fn an_edit_shows_only_where_its_texts_come_and_go() {
        // Each has the edit's old and new value, and then the field's.
        let cases = [
            (value!(["a.org", "b.org", "www.a.org", "www.b.org"]), true),
            (value!(["a.org", "x.a.org", "w.a.org", "w.x.a.org"]), true),
            (value!([2, 3, "2", "3"]), true),
            (value!([null, "gold", null, "tier-gold"]), true),
            (value!([["abc"], ["abc", "def"], "abc", "abc,def"]), true),
            (value!([2, 3, 12, 13]), false),
            (value!([2, 3, 3, 2]), false),
            (value!([null, 1, null, 1]), false),
            (value!([true, false, true, false]), false),
            (value!(["old", "new", "other", "new"]), false),
            (value!(["old", "new", "old new 1", "old new 2"]), false),
        ];
        for (case, expected) in cases {
            let [old, new, before, after] = case.items() else {
                unreachable!("each case has four values");
            };
            let field = FieldChange {
                path: "spec.a".into(),
                before: Some(before.clone()).filter(Value::is_set),
                after: Some(after.clone()),
                ..FieldChange::default()
            };
            let change = Change::for_test("a", "a", vec![field]);
            assert_eq!(
                Traces::between(old, new).show_in(&change, 0),
                expected,
                "{case}"
            );
        }
    }
}
