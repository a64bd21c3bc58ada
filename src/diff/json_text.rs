//! Strings that hold JSON, compared by what is in them.
//!
//! A reader may tell `1.0` from `1`, and hold more digits than a float does. So a number that a [`Value`] would spell
//! otherwise is read as a string, with a mark before it.

use super::{Differ, FieldChange, Strictness, Within};
use crate::value::{Value, from_json};

const MARK: char = '\0';
const MARK_IN_JSON: &str = "\\u0000";
/// A 64-bit float holds any number of this many digits.
const MOST_EXACT_DIGITS: usize = 15;

impl Differ {
    /// Compares two different strings as JSON, and says whether they are that.
    pub(super) fn json_texts(&mut self, before: &Value, after: &Value) -> bool {
        let (Some(old), Some(new)) = (read(before), read(after)) else {
            return false;
        };
        let outer = self.within;
        let is_policy = is_iam_policy(&old) && is_iam_policy(&new);
        self.within = if is_policy {
            Within::IamPolicy
        } else {
            Within::Json
        };
        let start = self.changes.len();
        self.values(&old, &new, None);
        self.within = outer;
        for change in &mut self.changes[start..] {
            unmark_change(change);
        }
        // An operator hands a policy to AWS. Any other text may be mounted, hashed or read by anything.
        let is_only_parsed = is_policy && !self.is_native && !self.path.starts_with("metadata");
        let minds_bytes = self.strictness == Strictness::Cluster && !is_only_parsed;
        if self.changes.len() == start && minds_bytes {
            self.record(Some(before), Some(after)).reformatted = true;
        }
        true
    }
}

fn read(value: &Value) -> Option<Value> {
    let text = value.as_str()?;
    if !text.trim_start().starts_with(['{', '[']) || text.contains(MARK_IN_JSON) {
        return None;
    }
    let json = from_json(text.as_bytes()).ok()?;
    match with_marked_numbers(text) {
        Some(marked) => from_json(marked.as_bytes()).ok(),
        None => Some(json),
    }
}

fn is_iam_policy(json: &Value) -> bool {
    let statements = match &json["Statement"] {
        Value::List(all) => all,
        one => std::slice::from_ref(one),
    };
    let has_effect = |statement: &Value| matches!(statement["Effect"].text(), "Allow" | "Deny");
    !statements.is_empty() && statements.iter().all(has_effect)
}

/// For valid JSON. `None` if no number needs a mark.
fn with_marked_numbers(text: &str) -> Option<String> {
    let mut marked = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(start) = rest.find(|c: char| c == '"' || c == '-' || c.is_ascii_digit()) {
        marked.push_str(&rest[..start]);
        rest = &rest[start..];
        let is_string = rest.starts_with('"');
        let length = if is_string {
            string_length(rest)
        } else {
            rest.find(|c| !"0123456789+-.eE".contains(c))?
        };
        let (token, after) = rest.split_at(length);
        if is_string || number(token).is_some_and(|number| number.is_spelled(token)) {
            marked.push_str(token);
        } else {
            marked.push_str(&format!("\"{MARK_IN_JSON}{token}\""));
        }
        rest = after;
    }
    marked.push_str(rest);
    (marked != text).then_some(marked)
}

/// Of the string that a text starts with, both quotes included.
fn string_length(text: &str) -> usize {
    let mut is_escaped = false;
    for (index, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return index + 1;
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    text.len()
}

fn number(spelling: &str) -> Option<Value> {
    from_json(spelling.as_bytes()).ok()
}

/// Numbers become numbers again, but where only their spellings differ. Those are given as text.
fn unmark_change(change: &mut FieldChange) {
    let old = change.before.as_ref().map(unmarked);
    let new = change.after.as_ref().map(unmarked);
    if old == new {
        change.before = change.before.as_ref().map(spelled);
        change.after = change.after.as_ref().map(spelled);
    } else {
        change.before = old;
        change.after = new;
    }
    if let Some(position) = &mut change.position {
        position.after = position.after.as_ref().map(unmarked);
    }
}

fn unmarked(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(unmarked).collect()),
        Value::Map(map) => map
            .iter()
            .map(|(key, field)| (key.clone(), unmarked(field)))
            .collect(),
        _ => match value.text().strip_prefix(MARK) {
            Some(spelling) => exact_number(spelling).unwrap_or_else(|| spelling.into()),
            None => value.clone(),
        },
    }
}

fn exact_number(spelling: &str) -> Option<Value> {
    let digits = spelling.bytes().filter(u8::is_ascii_digit).count();
    number(spelling).filter(|_| digits <= MOST_EXACT_DIGITS)
}

fn spelled(value: &Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.iter().map(spelled).collect()),
        Value::Str(text) => text.trim_start_matches(MARK).into(),
        _ => value.to_string().into(),
    }
}
