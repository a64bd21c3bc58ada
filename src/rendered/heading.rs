//! Which objects an output file holds, mostly without parsing it.

use super::objects_in;
use crate::layout;
use crate::object::{GroupKind, Id, split_api_version};
use crate::text::Lines;

/// Calls `found` with each. A cluster-scoped object keeps any namespace that is written in it.
pub fn identities_in(text: &str, found: &mut dyn FnMut(Id)) {
    if let Some(id) = as_emitted(text) {
        found(id);
        return;
    }
    for object in objects_in(text) {
        found(object.id);
    }
}

/// A file that beget has emitted holds one object, and starts with what identifies it.
fn as_emitted(text: &str) -> Option<Id> {
    let mut lines = Lines(text);
    if !layout::is_mark(lines.next()?) {
        return None;
    }
    let api_version = word_after("apiVersion: ", lines.next()?)?;
    let kind = word_after("kind: ", lines.next()?)?;
    if lines.next()? != "metadata:" {
        return None;
    }
    let name = word_after("  name: ", lines.next()?)?;
    let mut namespace = "";
    for line in lines.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        if line.starts_with("  namespace:") {
            namespace = word_after("  namespace: ", line)?;
            break;
        }
    }
    let (group, _) = split_api_version(api_version);
    Some(Id {
        of: GroupKind::new(group, kind),
        namespace: namespace.into(),
        name: name.into(),
    })
}

/// `None` for a value that is quoted, or is anything but a plain string.
fn word_after<'a>(key: &str, line: &'a str) -> Option<&'a str> {
    let word = line.strip_prefix(key)?;
    let is_plain = word.starts_with(|first: char| first.is_ascii_alphabetic()) && word != "null";
    is_plain.then_some(word)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::object::Object;
    use crate::testing::seeded;
    use crate::value::value;

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn it_agrees_with_the_parser(
            name in "[a-c1:# -]{1,4}|null|true",
            namespace in proptest::option::of("[a-c1-]{0,3}|no"),
            note in "(\n|  |namespace: x|kind: Pod){0,5}",
        ) {
            let mut value = value!({
                "apiVersion": "example.com/v1",
                "kind": "Gear",
                "data": {"namespace": "other"},
                "metadata": {"name": name, "annotations": {"namespace": note}},
            });
            if let Some(namespace) = namespace {
                value.entry("metadata").set("namespace", namespace);
            }
            let Ok(object) = Object::new(value) else { return Ok(()) };
            let mut found = Vec::new();
            identities_in(&layout::object_text(&object, None), &mut |id| found.push(id));
            prop_assert_eq!(found, [object.id]);
        }
    }
}
