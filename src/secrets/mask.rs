//! What a diff may show of an object that is or holds a Secret.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap, VecDeque};

use super::embedded;
use super::nested::{self, Extent, Label, Part};
use super::{HIDDEN, HIDDEN_AND_CHANGED, signs, sops};
use crate::value::{FieldPath, Step, Value};

/// Two versions of an object. One that hides nothing is borrowed.
pub struct Masked<'v> {
    pub before: Cow<'v, Value>,
    pub after: Cow<'v, Value>,
}

/// An object as a report may show it. A Secret keeps its keys.
pub fn mask(object: &Value) -> Cow<'_, Value> {
    without(object, &nested::find(object).parts, |_| HIDDEN)
}

/// The same for an object that takes a Secret's place under another kind, or the reverse.
pub fn mask_as_secret(object: &Value) -> Cow<'_, Value> {
    let itself = BTreeSet::from([Label::default()]);
    let parts = nested::find_also(object, &itself).parts;
    without(object, &parts, |_| HIDDEN)
}

/// Two versions of an object, which still differ if they did: a value that has changed says so.
pub fn mask_both<'v>(before: &'v Value, after: &'v Value) -> Masked<'v> {
    let mut old = nested::find(before);
    let mut new = nested::find(after);
    // What is a Secret in one version only may have just another kind in the other.
    let in_one = &old.secrets ^ &new.secrets;
    if !in_one.is_empty() {
        old = nested::find_also(before, &in_one);
        new = nested::find_also(after, &in_one);
    }
    let stand_ins = stand_ins(&old.parts, &new.parts);
    let mut masked = Masked {
        before: without(before, &old.parts, |_| HIDDEN),
        after: without(after, &new.parts, |index| stand_ins[index]),
    };
    if let (Some(earlier), Some(block)) = (sops::block_of(before), sops::block_of(after)) {
        masked
            .after
            .to_mut()
            .set("sops", sops::masked_after(block, earlier));
    }
    masked
}

/// Whether a file of manifests needs a closer look before it is shown.
pub fn may_need_mask(file: &str) -> bool {
    signs::has_signs(file) || file.contains("ENC[")
}

/// Whether a file spells out a Secret's value, even if it is damaged.
pub fn spells_out_secret(file: &str) -> bool {
    let found = embedded::find(file, embedded::Search::Secrets);
    !found.spans.is_empty()
}

/// One for each of `new`.
fn stand_ins(old: &[Part], new: &[Part]) -> Vec<&'static str> {
    let mut by_label: HashMap<&Label, VecDeque<&Part>> = HashMap::new();
    for part in old {
        by_label.entry(&part.label).or_default().push_back(part);
    }
    let mut stand_ins = Vec::with_capacity(new.len());
    for (index, part) in new.iter().enumerate() {
        let mut earlier = by_label.get_mut(&part.label).and_then(VecDeque::pop_front);
        // Its Secret has another name.
        if earlier.is_none() && old.len() == new.len() && old[index].label.place == part.label.place
        {
            earlier = Some(&old[index]);
        }
        if earlier.is_some_and(|earlier| earlier.content != part.content) {
            stand_ins.push(HIDDEN_AND_CHANGED);
        } else {
            stand_ins.push(HIDDEN);
        }
    }
    stand_ins
}

/// `stand_in` takes the index of a part.
fn without<'v>(
    object: &'v Value,
    parts: &[Part],
    stand_in: impl Fn(usize) -> &'static str,
) -> Cow<'v, Value> {
    let mut masked = Cow::Borrowed(object);
    let mut index = 0;
    for of_one_field in parts.chunk_by(|one, next| one.path == next.path) {
        let Part { path, extent, .. } = &of_one_field[0];
        let shown = match extent {
            Extent::Value | Extent::KeyAndValue => stand_in(index).to_owned(),
            Extent::Text(_) => {
                let text = path.follow(object).map_or("", Value::text);
                let ranges = of_one_field.iter().filter_map(|part| match &part.extent {
                    Extent::Text(range) => Some(range.clone()),
                    Extent::Value | Extent::KeyAndValue => None,
                });
                embedded::replace(text, ranges.zip((index..).map(&stand_in)))
            }
        };
        if let Some(field) = path.follow_mut(masked.to_mut()) {
            *field = shown.into();
        }
        if let Extent::KeyAndValue = extent {
            hide_key(masked.to_mut(), path.clone(), index);
        }
        index += of_one_field.len();
    }
    if let Some(block) = sops::block_of(object) {
        masked
            .to_mut()
            .set("sops", sops::masked(block, &Value::Null));
    }
    masked
}

/// The number keeps two hidden keys apart.
fn hide_key(object: &mut Value, mut path: FieldPath, number: usize) {
    if let Some(Step::Key(key)) = path.0.pop()
        && let Some(mapping) = path.follow_mut(object)
        && let Some(value) = mapping.remove(&key)
    {
        mapping.set(&format!("(hidden key {})", number + 1), value);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    fn object(kind: &str, fields: &Value) -> Value {
        let mut value = value!({"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}});
        value.merge(fields);
        value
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
                "misplaced fields",
                value!({"metadata": {"data": {"a": "b"}, "c": 1}, "spec": {"data": {"a": "b"}}}),
                value!({"metadata": {"data": {"a": "(hidden)"}, "c": "(hidden)"}, "spec": {"data": "(hidden)"}}),
            ),
            (
                "a value in a key",
                value!({"data": {"a:b": ""}}),
                value!({"data": {"(hidden key 1)": "(hidden)"}}),
            ),
            (
                "copies in annotations",
                value!({"metadata": {"annotations": {"x/last-applied": "a", "json": "{}", "yaml": "a\nb", "team": "b"}}}),
                value!({"metadata": {"annotations": {"x/last-applied": "(hidden)", "json": "(hidden)", "yaml": "(hidden)", "team": "b"}}}),
            ),
        ];
        for (name, fields, expected) in cases {
            let secret = object("Secret", &fields);
            let masked = mask_both(&earlier, &secret);
            assert_eq!(*masked.after, object("Secret", &expected), "{name}");
        }
    }

    #[test]
    fn a_secret_is_masked_wherever_it_is() {
        let cases = [
            (
                "under another version",
                value!({"apiVersion": "core/v1", "kind": "secrets", "metadata": {}, "a": "b"}),
                value!({"apiVersion": "core/v1", "kind": "secrets", "metadata": {}, "a": "(hidden)"}),
            ),
            (
                "an operator's kind",
                value!({"apiVersion": "a.example/v1", "kind": "Secret", "spec": {"region": "a", "data": "b"}}),
                value!({"apiVersion": "a.example/v1", "kind": "Secret", "spec": {"region": "a", "data": "(hidden)"}}),
            ),
            (
                "a typed list",
                value!({"kind": "SecretList", "items": [{"data": {"a": "b"}}]}),
                value!({"kind": "SecretList", "items": [{"data": {"a": "(hidden)"}}]}),
            ),
            (
                "without a kind",
                value!({"template": {"stringData": {"a": "b"}}}),
                value!({"template": {"stringData": {"a": "(hidden)"}}}),
            ),
            (
                "a patch",
                value!({"target": {"kind": "Secret"}, "patch": "- value: a"}),
                value!({"target": {"kind": "Secret"}, "patch": "(hidden)"}),
            ),
            (
                "a generator",
                value!({"secretGenerator": [{"name": "a", "literals": ["b=c"]}]}),
                value!({"secretGenerator": [{"name": "a", "literals": "(hidden)"}]}),
            ),
        ];
        for (name, value, expected) in cases {
            assert_eq!(*mask(&value), expected, "{name}");
        }
    }

    #[test]
    fn a_nested_secret_is_paired_with_its_earlier_version() {
        let item = |kind: &str, name: &str, value: &str| value!({"kind": kind, "metadata": {"name": name}, "data": {"a": value}});
        let before = value!({"items": [item("Secret", "a", "x")]});
        let cases = [
            (
                "after a new item",
                value!([item("Secret", "b", "y"), item("Secret", "a", "x")]),
                value!([item("Secret", "b", HIDDEN), item("Secret", "a", HIDDEN)]),
            ),
            (
                "under a new name",
                value!([item("Secret", "b", "y")]),
                value!([item("Secret", "b", HIDDEN_AND_CHANGED)]),
            ),
            (
                "under another kind",
                value!([item("ConfigMap", "a", "x")]),
                value!([item("ConfigMap", "a", HIDDEN)]),
            ),
        ];
        for (name, items, expected) in cases {
            let after = value!({"items": items});
            assert_eq!(
                mask_both(&before, &after).after["items"],
                expected,
                "{name}"
            );
        }
    }

    #[test]
    fn what_holds_no_secret_is_shown_whole() {
        let values = [
            object("ConfigMap", &value!({"data": {"a": "b"}})),
            value!({"apiVersion": "v1", "kind": "Secret", "name": "a", "fieldPath": "data.a"}),
            value!({"properties": {"stringData": {"type": "object"}}}),
        ];
        for value in values {
            assert_eq!(*mask(&value), value);
        }
    }
}
