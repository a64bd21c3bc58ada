//! How many pods a step's loop starts together.

use super::tags::Tags;
use crate::admission::UNKNOWN;
use crate::value::Value;
use crate::yaml;

/// One, unless the step has a loop whose length is known before the Workflow runs.
pub fn items(step: &Value, tags: &Tags) -> u64 {
    let length = if step["withItems"].is_set() {
        Some(step["withItems"].items().len() as u64)
    } else if let Some(list) = step["withParam"].as_str() {
        length_of_list(&tags.replace(list, UNKNOWN))
    } else {
        length_of_sequence(&step["withSequence"], tags)
    };
    length.unwrap_or(1).max(1)
}

/// `holder` is a Workflow's `spec`, or a `dag` or `steps` template.
pub fn within_parallelism(wanted: u64, holder: &Value) -> u64 {
    match holder["parallelism"].as_int() {
        Some(most @ 1..) => wanted.min(most.unsigned_abs()),
        _ => wanted,
    }
}

fn length_of_list(json: &str) -> Option<u64> {
    let list = yaml::read_one("", json.as_bytes()).ok()?.value;
    Some(list.items().len() as u64)
}

fn length_of_sequence(sequence: &Value, tags: &Tags) -> Option<u64> {
    let number = |key: &str| match &sequence[key] {
        Value::Str(text) => tags.replace(text, UNKNOWN).parse().ok(),
        other => other.as_int(),
    };
    if sequence["count"].is_set() {
        return number("count")?.try_into().ok();
    }
    let start = if sequence["start"].is_set() {
        number("start")?
    } else {
        0
    };
    // It counts down if the end is below the start, and includes both.
    Some(number("end")?.abs_diff(start).saturating_add(1))
}
