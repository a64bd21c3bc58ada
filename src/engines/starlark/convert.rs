//! Values into Starlark and back. The crate's own conversion has no depth limit, and retypes keys.

use starlark::values::dict::{AllocDict, DictRef};
use starlark::values::float::UnpackFloat;
use starlark::values::list::{AllocList, ListRef};
use starlark::values::structs::StructRef;
use starlark::values::tuple::TupleRef;
use starlark::values::{Heap, UnpackValue, Value as Star};

use crate::tree::MAX_BYTES;
use crate::value::{FieldPath, MAX_DEPTH, Step, Str, Value};

/// A value's share of the budget, besides its text.
const NODE_BYTES: usize = 32;

pub fn to_starlark<'v>(heap: Heap<'v>, value: &Value) -> Star<'v> {
    match value {
        Value::Null => Star::new_none(),
        Value::Bool(flag) => Star::new_bool(*flag),
        Value::Int(number) => heap.alloc(*number),
        Value::Float(number) => heap.alloc(*number),
        Value::Str(text) => heap.alloc(text.as_str()),
        Value::List(items) => {
            heap.alloc(AllocList(items.iter().map(|item| to_starlark(heap, item))))
        }
        Value::Map(map) => heap.alloc(AllocDict(
            map.iter()
                .map(|(key, field)| (key.as_str(), to_starlark(heap, field))),
        )),
    }
}

/// An error completes "the result …".
pub fn from_starlark(value: Star) -> Result<Value, String> {
    convert(value, 0, &mut { MAX_BYTES }).map_err(|(path, why)| {
        if path.is_empty() || why.contains("limit") {
            why
        } else {
            format!("{why} at `{path}`")
        }
    })
}

fn convert(value: Star, depth: usize, budget: &mut usize) -> Result<Value, (FieldPath, String)> {
    let refuse = |why: String| (FieldPath::default(), why);
    let size = NODE_BYTES + value.unpack_str().map_or(0, str::len);
    *budget = budget
        .checked_sub(size)
        .ok_or_else(|| refuse("is over the limit of 64 MiB".into()))?;
    if let Some(text) = value.unpack_str() {
        return Ok(text.into());
    }
    if depth > MAX_DEPTH {
        return Err(refuse(format!(
            "nests deeper than the limit of {MAX_DEPTH}, or holds itself"
        )));
    }
    let mut below = |step: &dyn Fn() -> Step, value| {
        convert(value, depth + 1, budget).map_err(|(path, why)| (path.below(step()), why))
    };
    if let Some(dict) = DictRef::from_value(value) {
        let mut entries = Vec::with_capacity(dict.len());
        for (key, field) in dict.iter() {
            let key = key.unpack_str().ok_or_else(|| {
                refuse(format!(
                    "has a key of type `{}`, not a string,",
                    key.get_type()
                ))
            })?;
            entries.push((Str::from(key), below(&|| Step::Key(key.into()), field)?));
        }
        return Ok(Value::Map(entries.into()));
    }
    if let Some(items) = ListRef::from_value(value)
        .map(ListRef::content)
        .or_else(|| TupleRef::from_value(value).map(TupleRef::content))
    {
        return items
            .iter()
            .enumerate()
            .map(|(index, item)| below(&|| Step::Index(index), *item))
            .collect::<Result<Vec<_>, _>>()
            .map(Value::List);
    }
    if let Some(fields) = StructRef::from_value(value) {
        return fields
            .iter()
            .map(|(key, field)| {
                Ok((
                    key.as_str(),
                    below(&|| Step::Key(key.as_str().into()), field)?,
                ))
            })
            .collect();
    }
    match value.get_type() {
        "NoneType" => Ok(Value::Null),
        "bool" => Ok(value.to_bool().into()),
        "int" => i64::unpack_value(value)
            .ok()
            .flatten()
            .map(Value::Int)
            .ok_or_else(|| refuse("has an integer of more than 64 bits".into())),
        "float" => UnpackFloat::unpack_value(value)
            .ok()
            .flatten()
            .and_then(|number| Value::float(number.0))
            .ok_or_else(|| refuse("has a number that is not finite".into())),
        other => Err(refuse(format!("has a `{other}`, which is not data,"))),
    }
}
