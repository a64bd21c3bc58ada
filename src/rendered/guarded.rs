//! The fields of a parent that its kind's `oldSelf` rules guard. No cluster stores a parent, so its folder's
//! kustomization remembers them for the next render.

use std::collections::{BTreeMap, BTreeSet};

use super::{BlindSpot, Family};
use crate::object::{Id, Object, join_api_version};
use crate::problem::Problem;
use crate::schema::GuardedPath;
use crate::value::{Str, Value, from_json, pointer_steps, value};

/// A top parent or a nested one, as it is rendered now.
#[derive(Clone)]
pub struct GuardedParent {
    pub id: Id,
    pub version: Str,
    pub fields: GuardedFields,
}

/// Each field by its JSON Pointer. It is null if the parent has what is above it but lacks the field, and missing if
/// nothing is known of it.
#[derive(Clone, PartialEq)]
pub struct GuardedFields(Value);

impl GuardedParent {
    /// An approval may name this parent, or the one at the top of its family.
    pub fn blind_spot(&self, family: &Family, warning: Problem) -> BlindSpot {
        let mut about = vec![self.id.clone()];
        about.extend(family.parent.clone());
        BlindSpot { warning, about }
    }
}

impl GuardedFields {
    pub fn take(parent: &Value, paths: &BTreeSet<GuardedPath>) -> GuardedFields {
        let mut fields = GuardedFields(value!({}));
        // A path sorts before those below it, which it covers.
        for path in paths {
            if !fields.has(path) {
                fields.add(parent, path);
            }
        }
        fields
    }

    /// To a rule, a missing mapping is not an empty one. So the path ends where the parent's mappings do.
    fn add(&mut self, parent: &Value, path: &[Str]) {
        let mut field = parent;
        let mut length = 0;
        while length < path.len() && field.as_map().is_some() {
            field = &field[path[length].as_str()];
            length += 1;
        }
        self.0.set(&pointer(&path[..length]), field.clone());
    }

    /// Whether they say what each of these fields was. A rule may be newer than they are.
    pub fn cover(&self, paths: &BTreeSet<GuardedPath>) -> bool {
        paths.iter().all(|path| self.has(path))
    }

    fn has(&self, path: &[Str]) -> bool {
        (1..=path.len()).any(|length| self.0.get(&pointer(&path[..length])).is_some())
    }

    /// A parent with nothing but these fields.
    pub fn to_object(&self, id: &Id, version: &str) -> Object {
        let mut parent = value!({
            "apiVersion": join_api_version(&id.of.group, version),
            "kind": id.of.kind,
            "metadata": {"name": id.name},
        });
        if !id.namespace.is_empty() {
            parent
                .entry("metadata")
                .set("namespace", id.namespace.as_str());
        }
        for (pointer, field) in self.0.entries() {
            let mut keys: Vec<String> = pointer_steps(pointer).collect();
            let Some(last) = keys.pop() else { continue };
            let mut holder = &mut parent;
            for key in keys {
                holder = holder.entry(&key);
            }
            if field.is_set() {
                holder.set(&last, field.clone());
            } else if holder.is_null() {
                *holder = value!({});
            }
        }
        Object {
            id: id.clone(),
            value: parent,
        }
    }
}

fn pointer(path: &[Str]) -> String {
    let mut pointer = String::new();
    for key in path {
        pointer.push('/');
        pointer.push_str(&key.replace('~', "~0").replace('/', "~1"));
    }
    pointer
}

/// For `Record::guarded`, and so a stored format: JSON on one line, which needs no escape within YAML's single quotes.
pub fn encode_guarded(parents: &[GuardedParent]) -> Option<String> {
    if parents.is_empty() {
        return None;
    }
    let mut by_parent = value!({});
    for parent in parents {
        by_parent.set(&parent.id.in_full(), parent.fields.0.clone());
    }
    let mut text = String::new();
    for character in by_parent.to_string().chars() {
        if (' '..='~').contains(&character) && character != '\'' {
            text.push(character);
            continue;
        }
        for unit in character.encode_utf16(&mut [0; 2]) {
            text += &format!("\\u{unit:04x}");
        }
    }
    Some(text)
}

/// What is damaged counts as not recorded.
pub fn decode_guarded(text: &str) -> BTreeMap<Id, GuardedFields> {
    let mut parents = BTreeMap::new();
    let by_parent = from_json(text.as_bytes()).unwrap_or_default();
    for (name, fields) in by_parent.entries() {
        if let Some(id) = Id::parse(name) {
            parents.insert(id, GuardedFields(fields.clone()));
        }
    }
    parents
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::layout::{Record, index_text, read_index};
    use crate::testing::seeded;
    use crate::yaml;

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_field_comes_back_from_a_kustomization(
            key in "[a/~01'. ]{1,4}",
            text in "(\\PC|['\"\\\\\n\u{85}\u{2028}\u{7f}]|: |- ){0,6}",
            number in any::<i64>(),
        ) {
            let id = Id::parse("Box.a.example/team/box").unwrap();
            let mut written = value!({"spec": {"free": 1}});
            written.entry("spec").set(&key, value!({"text": text, "list": [number, 0.5]}));
            let paths = BTreeSet::from([vec!["spec".into(), key.as_str().into()]]);
            let fields = GuardedFields::take(&written, &paths);
            let parent = GuardedParent { id: id.clone(), version: "v1".into(), fields };
            let record = Record { guarded: encode_guarded(&[parent]), ..Record::default() };
            let index = index_text(&record, []);

            let as_yaml = yaml::read_one("", index.as_bytes()).unwrap().value;
            let stored = read_index(&index).record.guarded.unwrap();
            prop_assert_eq!(as_yaml.at("metadata.annotations")["beget.dev/guarded-fields"].text(), &stored);
            let earlier = &decode_guarded(&stored)[&id];
            prop_assert!(earlier.cover(&paths));
            written.entry("spec").remove("free");
            prop_assert_eq!(&earlier.to_object(&id, "v1").value["spec"], &written["spec"]);
        }
    }
}
