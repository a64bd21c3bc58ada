//! What a diff may show of a Secret.

use super::HIDDEN;
use crate::object::Object;
use crate::value::Value;

const HIDDEN_AND_CHANGED: &str = "(hidden, changed)";

/// Every other field is hidden, so that a misspelled `data` is too.
const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// The object as a report may show it. A Secret keeps its keys, and a value that differs from `earlier`'s says so.
pub fn mask(object: &Object, earlier: Option<&Object>) -> Value {
    let mut masked = object.value.clone();
    if object.id.of.is_secret() {
        let earlier = earlier.map_or(&Value::Null, |earlier| &earlier.value);
        hide_fields(&mut masked, earlier);
        hide_copies_in_annotations(&mut masked, earlier);
    }
    masked
}

fn hide_fields(secret: &mut Value, earlier: &Value) {
    let Value::Map(fields) = secret else {
        return;
    };
    for (field, value) in fields.iter_mut() {
        if PUBLIC_FIELDS.contains(&field.as_str()) {
            continue;
        }
        if let Value::Map(entries) = value {
            for (key, entry) in entries.iter_mut() {
                hide(entry, &earlier[field][key]);
            }
        } else {
            hide(value, &earlier[field]);
        }
    }
}

/// Appliers keep a whole copy of an object in an annotation.
fn hide_copies_in_annotations(secret: &mut Value, earlier: &Value) {
    let Some(Value::Map(annotations)) = secret.entry("metadata").get_mut("annotations") else {
        return;
    };
    for (key, value) in annotations.iter_mut() {
        let may_be_document = value.text().contains(['{', '\n']);
        if key.contains("last-applied") || may_be_document {
            hide(value, &earlier["metadata"]["annotations"][key]);
        }
    }
}

fn hide(value: &mut Value, earlier: &Value) {
    let has_changed = earlier.is_set() && earlier != value;
    let stand_in = if has_changed {
        HIDDEN_AND_CHANGED
    } else {
        HIDDEN
    };
    *value = stand_in.into();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    fn object(kind: &str, fields: &Value) -> Object {
        let mut value = value!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}});
        value.merge(fields);
        Object::new(value).unwrap()
    }

    #[test]
    fn a_secret_keeps_its_keys_and_says_which_values_changed() {
        let earlier = object(
            "Secret",
            &value!({"data": {"same": "YQ==", "other": "Yg=="}}),
        );
        let cases = [
            (
                "values",
                value!({"type": "Opaque", "data": {"same": "YQ==", "other": "Yw==", "new": "ZA=="}}),
                value!({"type": "Opaque", "data": {"same": "(hidden)", "other": "(hidden, changed)", "new": "(hidden)"}}),
            ),
            (
                "misspelled and misshapen fields",
                value!({"stringdata": {"a": "b"}, "stringData": ["a"]}),
                value!({"stringdata": {"a": "(hidden)"}, "stringData": "(hidden)"}),
            ),
            (
                "copies in annotations",
                value!({"metadata": {"annotations": {"x/last-applied": "a", "json": "{}", "yaml": "a\nb", "team": "b"}}}),
                value!({"metadata": {"annotations": {"x/last-applied": "(hidden)", "json": "(hidden)", "yaml": "(hidden)", "team": "b"}}}),
            ),
        ];
        for (name, fields, expected) in cases {
            let masked = mask(&object("Secret", &fields), Some(&earlier));
            assert_eq!(masked, object("Secret", &expected).value, "{name}");
        }
    }

    #[test]
    fn another_kind_is_shown_whole() {
        let config_map = object("ConfigMap", &value!({"data": {"a": "b"}}));
        assert_eq!(mask(&config_map, None), config_map.value);
    }
}
