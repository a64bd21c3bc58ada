//! Strategic merge, as Kustomize does it. It differs from kubectl's in the order of a merged list.

use crate::schema::{List, Shape};
use crate::value::{Str, Value, value};

const DIRECTIVE: &str = "$patch";

/// `None` if the patch deletes the value.
pub fn merge(
    original: Option<Value>,
    patch: &Value,
    shape: Option<Shape>,
) -> Result<Option<Value>, String> {
    match patch {
        Value::Null => Ok(None),
        Value::Map(_) => mapping(original, patch, shape),
        Value::List(items) => list(original, items, shape),
        _ if matches!(original, Some(Value::Map(_) | Value::List(_))) => {
            Err(mismatch(original.as_ref(), patch))
        }
        _ => Ok(Some(patch.clone())),
    }
}

fn mismatch(original: Option<&Value>, patch: &Value) -> String {
    format!(
        "it has {} where the object has {}",
        patch.type_name(),
        original.unwrap_or(&Value::Null).type_name()
    )
}

fn mapping(
    original: Option<Value>,
    patch: &Value,
    shape: Option<Shape>,
) -> Result<Option<Value>, String> {
    let mut merged = match (patch[DIRECTIVE].as_str(), original) {
        (Some("delete"), _) => return Ok(None),
        (Some("replace"), _) | (None | Some("merge"), None | Some(Value::Null)) => value!({}),
        (None | Some("merge"), Some(original @ Value::Map(_))) => original,
        (None | Some("merge"), original) => return Err(mismatch(original.as_ref(), patch)),
        (Some(other), _) => {
            return Err(format!(
                "`$patch: {other}` is not one of `merge`, `replace` and `delete`"
            ));
        }
    };
    for (key, edit) in patch.entries().iter().filter(|(key, _)| key != DIRECTIVE) {
        if let Some(field) = merge(
            merged.remove(key),
            edit,
            shape.and_then(|shape| shape.field(key)),
        )? {
            merged.set(key, field);
        }
    }
    Ok(Some(merged))
}

/// The patch's items come first, and then the ones that it does not mention.
fn list(
    original: Option<Value>,
    patch: &[Value],
    shape: Option<Shape>,
) -> Result<Option<Value>, String> {
    if !matches!(original, None | Some(Value::Null | Value::List(_))) {
        return Err(mismatch(original.as_ref(), &Value::List(Vec::new())));
    }
    let Some((shape, merge_key)) =
        shape.and_then(|shape| Some((shape, shape.node.merge_key.as_ref()?)))
    else {
        return Ok(Some(patch.to_vec().into()));
    };
    let is_directive = |item: &&Value| item.entries().len() == 1 && item[DIRECTIVE].is_set();
    let mut rest = match (
        patch
            .iter()
            .find(is_directive)
            .map(|item| item[DIRECTIVE].text()),
        original,
    ) {
        (Some("delete"), _) => return Ok(None),
        (None | Some("merge"), Some(Value::List(items))) => items,
        _ => Vec::new(),
    };
    let keys = if let List::Map(keys) = &shape.node.list {
        &keys[..]
    } else {
        std::slice::from_ref(merge_key)
    };
    // A second key, such as a port's protocol, counts only where both items have it.
    let same = |a: &Value, b: &Value| {
        let agree = |key: &Str| {
            a[key] == b[key] || (key != merge_key && (a[key].is_null() || b[key].is_null()))
        };
        if merge_key.is_empty() {
            a == b
        } else {
            keys.iter().all(agree)
        }
    };
    // Where a second key is in use, an item that is merged keeps its place.
    let keeps_places = patch.iter().chain(&rest).any(|item| {
        keys.iter()
            .any(|key| key != merge_key && item[key].is_set())
    });
    let mut merged = Vec::new();
    for edit in patch.iter().filter(|item| !is_directive(item)) {
        if !merge_key.is_empty() && edit[merge_key].is_null() {
            return Err(format!(
                "a list item lacks `{merge_key}`, by which that list is merged"
            ));
        }
        if edit[DIRECTIVE] == "replace" {
            return Err("Kustomize ignores `$patch: replace` within a list's item; use a JSON 6902 `replace`".into());
        }
        let place = rest.iter().position(|item| same(item, edit));
        match (
            merge(place.map(|index| rest.remove(index)), edit, shape.item())?,
            place,
        ) {
            (Some(item), Some(index)) if keeps_places => rest.insert(index, item),
            (item, _) => merged.extend(item),
        }
    }
    merged.append(&mut rest);
    Ok(Some(merged.into()))
}
