//! JSON patches (RFC 6902), with the liberties that Kustomize takes.

use json_patch::{AddOperation, PatchOperation, ReplaceOperation};
use serde_json::Value as Json;

use crate::value::Value;

pub fn parse(written: &[Value]) -> Result<Vec<PatchOperation>, String> {
    let mut operations = Vec::new();
    for (index, operation) in written.iter().enumerate() {
        let Ok(operation) = operation.parse() else {
            return Err(format!(
                "operation {} needs a known `op`, a `path` that starts with `/`, and its `value` or `from`",
                index + 1
            ));
        };
        operations.push(operation);
    }
    Ok(operations)
}

pub fn apply(object: &Value, operations: &[PatchOperation]) -> Result<Value, String> {
    let mut json = serde_json::to_value(object).map_err(|error| error.to_string())?;
    for (index, operation) in operations.iter().enumerate() {
        let mut operation = operation.clone();
        resolve_negative_index(&mut operation, &json);
        let operation = let_replace_add_a_key(operation, &json);
        if let Err(error) = json_patch::patch(&mut json, &[operation]) {
            let number = index + 1;
            return Err(format!(
                "operation {number} at `{}`: {}",
                error.path, error.kind
            ));
        }
    }
    Ok(json.into())
}

/// Kustomize counts a negative index from the end of its list.
fn resolve_negative_index(operation: &mut PatchOperation, json: &Json) {
    let is_add = matches!(operation, PatchOperation::Add(_));
    let path = match operation {
        PatchOperation::Add(add) => &mut add.path,
        PatchOperation::Remove(remove) => &mut remove.path,
        PatchOperation::Replace(replace) => &mut replace.path,
        PatchOperation::Test(test) => &mut test.path,
        PatchOperation::Move(_) | PatchOperation::Copy(_) => return,
    };
    let Some((list, digits)) = path.as_str().rsplit_once("/-") else {
        return;
    };
    let Some(Json::Array(items)) = json.pointer(list) else {
        return;
    };
    // `add` can also name the place after the last item, so its -1 appends.
    let places = if is_add { items.len() + 1 } else { items.len() };
    if let Ok(from_the_end) = digits.parse()
        && let Some(index) = places.checked_sub(from_the_end)
        && let Ok(resolved) = format!("{list}/{index}").parse()
    {
        *path = resolved;
    }
}

/// Kustomize lets `replace` add a key to a mapping that exists.
fn let_replace_add_a_key(operation: PatchOperation, json: &Json) -> PatchOperation {
    let PatchOperation::Replace(ReplaceOperation { path, value }) = operation else {
        return operation;
    };
    let parent = path
        .parent()
        .and_then(|parent| json.pointer(parent.as_str()));
    match parent {
        Some(Json::Object(_)) => PatchOperation::Add(AddOperation { path, value }),
        _ => PatchOperation::Replace(ReplaceOperation { path, value }),
    }
}
