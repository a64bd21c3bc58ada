//! Strategic merge, as Kustomize does it. It differs from kubectl's in the order of a merged list.

use crate::schema::{List, Shape};
use crate::value::{Map, Str, Value};

const DIRECTIVE: &str = "$patch";

/// `None` if the patch deletes the value.
pub fn merge(
    original: Option<Value>,
    patch: &Value,
    shape: Option<Shape>,
) -> Result<Option<Value>, String> {
    let original = original.unwrap_or(Value::Null);
    match patch {
        Value::Null => Ok(None),
        Value::Map(_) => merge_mapping(original, patch, shape),
        Value::List(_) => merge_list(original, patch, shape),
        _ if matches!(original, Value::Map(_) | Value::List(_)) => Err(mismatch(&original, patch)),
        _ => Ok(Some(patch.clone())),
    }
}

fn mismatch(original: &Value, patch: &Value) -> String {
    format!(
        "it has {} where the object has {}",
        patch.type_name(),
        original.type_name()
    )
}

fn merge_mapping(
    original: Value,
    patch: &Value,
    shape: Option<Shape>,
) -> Result<Option<Value>, String> {
    let mut merged = match patch[DIRECTIVE].as_str().unwrap_or("merge") {
        "delete" => return Ok(None),
        "replace" => Value::Map(Map::default()),
        "merge" => match original {
            Value::Null => Value::Map(Map::default()),
            Value::Map(_) => original,
            _ => return Err(mismatch(&original, patch)),
        },
        other => {
            return Err(format!(
                "`$patch: {other}` is not one of `merge`, `replace` and `delete`"
            ));
        }
    };
    for (key, field_patch) in patch.entries() {
        if key == DIRECTIVE {
            continue;
        }
        let field = merged.remove(key);
        let field_shape = shape.and_then(|shape| shape.field(key));
        if let Some(field) = merge(field, field_patch, field_shape)? {
            merged.set(key, field);
        }
    }
    Ok(Some(merged))
}

/// A list whose schema has no merge key is replaced whole.
fn merge_list(
    original: Value,
    patch: &Value,
    shape: Option<Shape>,
) -> Result<Option<Value>, String> {
    let original = match original {
        Value::Null => Vec::new(),
        Value::List(items) => items,
        _ => return Err(mismatch(&original, patch)),
    };
    let Some(list) = shape.and_then(KeyedList::of) else {
        return Ok(Some(patch.clone()));
    };
    let directive = match patch.items().iter().find(|item| is_directive(item)) {
        Some(item) => item[DIRECTIVE].text(),
        None => "merge",
    };
    let original = match directive {
        "delete" => return Ok(None),
        "merge" => original,
        _ => Vec::new(),
    };
    let merged = list.merge(original, patch.items())?;
    Ok(Some(merged.into()))
}

/// Whether an item is only a `$patch`, which then is about its list.
fn is_directive(item: &Value) -> bool {
    item.entries().len() == 1 && item[DIRECTIVE].is_set()
}

/// The schema of a list that is merged item by item.
struct KeyedList<'a> {
    /// Empty for a list of scalars, each of which is its own key.
    merge_key: &'a Str,
    /// The merge key and any second one, such as a port's protocol.
    keys: &'a [Str],
    item_shape: Option<Shape<'a>>,
}

impl<'a> KeyedList<'a> {
    fn of(shape: Shape<'a>) -> Option<KeyedList<'a>> {
        let merge_key = shape.node.merge_key.as_ref()?;
        let keys = match &shape.node.list {
            List::Map(keys) => &keys[..],
            _ => std::slice::from_ref(merge_key),
        };
        Some(KeyedList {
            merge_key,
            keys,
            item_shape: shape.item(),
        })
    }

    /// The patch's items come first, and then the ones that it does not mention. But where a second key is in use,
    /// an item that is merged keeps its place.
    fn merge(&self, original: Vec<Value>, patch: &[Value]) -> Result<Vec<Value>, String> {
        let keeps_places = patch
            .iter()
            .chain(&original)
            .any(|item| self.has_second_key(item));
        let mut front = Vec::new();
        let mut rest = original;
        for item_patch in patch.iter().filter(|item| !is_directive(item)) {
            self.check_item(item_patch)?;
            let position = rest.iter().position(|item| self.is_same(item, item_patch));
            let item = position.map(|index| rest.remove(index));
            let Some(merged) = merge(item, item_patch, self.item_shape)? else {
                continue;
            };
            match position {
                Some(index) if keeps_places => rest.insert(index, merged),
                _ => front.push(merged),
            }
        }
        front.append(&mut rest);
        Ok(front)
    }

    fn check_item(&self, item_patch: &Value) -> Result<(), String> {
        let merge_key = self.merge_key;
        if !merge_key.is_empty() && item_patch[merge_key].is_null() {
            return Err(format!(
                "a list item lacks `{merge_key}`, by which that list is merged"
            ));
        }
        if item_patch[DIRECTIVE] == "replace" {
            return Err("Kustomize ignores `$patch: replace` within a list's item; use a JSON 6902 `replace`".into());
        }
        Ok(())
    }

    fn has_second_key(&self, item: &Value) -> bool {
        self.keys
            .iter()
            .any(|key| key != self.merge_key && item[key].is_set())
    }

    /// A second key counts only where both items have it.
    fn is_same(&self, a: &Value, b: &Value) -> bool {
        if self.merge_key.is_empty() {
            return a == b;
        }
        self.keys
            .iter()
            .filter(|key| *key == self.merge_key || (a[key].is_set() && b[key].is_set()))
            .all(|key| a[key] == b[key])
    }
}
