//! Reads a sync hook's response.

use super::{Decoding, Flavor};
use crate::logic::{Expansion, ParentEdit};
use crate::problem::{Code, Problem};
use crate::value::{Value, value};

pub fn read(mut response: Value, flavor: Flavor, decoding: Decoding) -> Result<Expansion, Problem> {
    if decoding == Decoding::Strict || may_misplace_children(&response, flavor) {
        refuse_unknown_fields(&response, flavor)?;
    }
    let children = take_children(&mut response, flavor)?;
    let mut warnings = Vec::new();
    let resync_seconds = response["resyncAfterSeconds"].as_number();
    if resync_seconds.is_some_and(|seconds| seconds > 0.0) {
        warnings.push(partial_reply());
    }
    let parent = ParentEdit {
        metadata: parent_metadata(&response, flavor),
        status: response.remove("status").unwrap_or_default(),
        passes_through: false,
    };
    Ok(Expansion {
        children,
        warnings,
        parent,
        ..Expansion::default()
    })
}

/// Metacontroller takes a response without children as "delete them all", so a doubtful one is read strictly.
fn may_misplace_children(response: &Value, flavor: Flavor) -> bool {
    let other_flavor = match flavor {
        Flavor::Composite => Flavor::Decorator,
        Flavor::Decorator => Flavor::Composite,
    };
    response.get(flavor.children_key()).is_none()
        || !response[other_flavor.children_key()].items().is_empty()
}

fn known_fields(flavor: Flavor) -> &'static [&'static str] {
    match flavor {
        Flavor::Composite => &["children", "status", "resyncAfterSeconds", "finalized"],
        Flavor::Decorator => &[
            "attachments",
            "labels",
            "annotations",
            "status",
            "resyncAfterSeconds",
            "finalized",
        ],
    }
}

fn refuse_unknown_fields(response: &Value, flavor: Flavor) -> Result<(), Problem> {
    let known = known_fields(flavor);
    let mut fields = response.entries().iter().map(|(key, _)| key.as_str());
    let Some(unknown) = fields.find(|field| !known.contains(field)) else {
        return Ok(());
    };
    let message = format!("the hook's reply has the unknown field `{unknown}`");
    let problem = Problem::new(Code::Logic, message);
    if unknown == Flavor::Decorator.children_key() {
        return Err(problem.hint("for a decorator, name its file in `controller`"));
    }
    Err(problem.choose_from(unknown, known.iter().copied()))
}

fn take_children(response: &mut Value, flavor: Flavor) -> Result<Vec<Value>, Problem> {
    let key = flavor.children_key();
    match response.remove(key) {
        Some(Value::List(children)) => Ok(children),
        // That is how Go writes a nil slice.
        Some(Value::Null) => Ok(Vec::new()),
        Some(other) => {
            let found = other.type_name();
            let message = format!("`{key}` in the hook's reply is {found}, not a list");
            Err(Problem::new(Code::Logic, message))
        }
        // A decorator may only want to label its parent.
        None if flavor == Flavor::Decorator => Ok(Vec::new()),
        None => Err(
            Problem::new(Code::Logic, "the hook's reply has no `children`")
                .hint(r#"for no children, reply {"children": []}"#),
        ),
    }
}

fn partial_reply() -> Problem {
    let message = "the hook's reply has `resyncAfterSeconds`, so it may be partial";
    Problem::new(Code::PartialReply, message).hint(
        "beget calls a hook once, with no observed children; one that waits for them belongs in the cluster",
    )
}

/// The labels and annotations that a decorator wants on its parent.
fn parent_metadata(response: &Value, flavor: Flavor) -> Value {
    let mut metadata = value!({});
    if flavor == Flavor::Decorator {
        for field in ["labels", "annotations"] {
            if !response[field].entries().is_empty() {
                metadata.set(field, response[field].clone());
            }
        }
    }
    metadata
}

#[cfg(test)]
mod tests {
    use super::*;
    use Decoding::{Loose, Strict};
    use Flavor::{Composite, Decorator};

    #[test]
    fn a_response_gives_its_children_unless_it_is_doubtful() {
        let cases = [
            (
                "children",
                Composite,
                Loose,
                value!({"children": [1]}),
                Ok(value!([1])),
            ),
            (
                "null",
                Composite,
                Loose,
                value!({"children": null}),
                Ok(value!([])),
            ),
            (
                "an extra field",
                Composite,
                Loose,
                value!({"children": [], "a": 1}),
                Ok(value!([])),
            ),
            (
                "only labels",
                Decorator,
                Loose,
                value!({"labels": {"a": "b"}}),
                Ok(value!([])),
            ),
            (
                "an extra field, read strictly",
                Composite,
                Strict,
                value!({"children": [], "a": 1}),
                Err(
                    "the hook's reply has the unknown field `a` (expected one of `children`, `status`, `resyncAfterSeconds`, `finalized`)",
                ),
            ),
            (
                "a misspelling",
                Decorator,
                Loose,
                value!({"atachments": [1]}),
                Err(
                    "the hook's reply has the unknown field `atachments` (did you mean `attachments`?)",
                ),
            ),
            (
                "the other flavor's children",
                Composite,
                Loose,
                value!({"children": [], "attachments": [1]}),
                Err(
                    "the hook's reply has the unknown field `attachments` (for a decorator, name its file in `controller`)",
                ),
            ),
            (
                "nothing",
                Composite,
                Loose,
                value!({}),
                Err(
                    r#"the hook's reply has no `children` (for no children, reply {"children": []})"#,
                ),
            ),
            (
                "a mapping",
                Composite,
                Loose,
                value!({"children": {}}),
                Err("`children` in the hook's reply is a mapping, not a list"),
            ),
        ];
        for (name, flavor, decoding, response, expected) in cases {
            let found = match read(response, flavor, decoding) {
                Ok(expansion) => Ok(Value::List(expansion.children)),
                Err(problem) => Err(problem.in_one_line()),
            };
            assert_eq!(found, expected.map_err(String::from), "{name}");
        }
    }
}
