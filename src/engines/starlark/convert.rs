//! Values into Starlark and back. The crate's own conversion has no depth limit, and retypes keys.

use std::fmt;

use starlark::values::dict::{AllocDict, DictRef};
use starlark::values::float::UnpackFloat;
use starlark::values::list::{AllocList, ListRef};
use starlark::values::structs::StructRef;
use starlark::values::tuple::TupleRef;
use starlark::values::{Heap, UnpackValue, Value as Star};

use super::quantity::Amount;
use crate::logic::compact::Compact;
use crate::tree::MAX_BYTES;
use crate::value::{FieldPath, MAX_DEPTH, Step, Value};

/// A value's share of the budget, besides its text. It covers a key of this length too.
const NODE_BYTES: usize = 32;

/// Why a value of Starlark's is not data. Its text completes "the argument …".
pub enum ConvertError {
    TooLarge,
    TooDeep,
    Invalid { path: FieldPath, fault: Fault },
}

pub enum Fault {
    KeyOfType(&'static str),
    ValueOfType(&'static str),
    IntegerTooLarge,
    NotFinite,
}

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

pub fn from_starlark(value: Star) -> Result<Compact, ConvertError> {
    let mut converter = Converter {
        compact: Compact::default(),
        bytes_left: MAX_BYTES,
    };
    converter.value(value, 0)?;
    Ok(converter.compact)
}

struct Converter {
    compact: Compact,
    bytes_left: usize,
}

impl Converter {
    fn value(&mut self, value: Star, depth: usize) -> Result<(), ConvertError> {
        self.spend(NODE_BYTES)?;
        if let Some(text) = value.unpack_str() {
            self.spend(text.len())?;
            self.compact.push_str(text);
            return Ok(());
        }
        if depth > MAX_DEPTH {
            return Err(ConvertError::TooDeep);
        }
        if let Some(dict) = DictRef::from_value(value) {
            return self.fields(dict.iter(), depth);
        }
        if let Some(list) = ListRef::from_value(value) {
            return self.items(list.content(), depth);
        }
        if let Some(tuple) = TupleRef::from_value(value) {
            return self.items(tuple.content(), depth);
        }
        if let Some(structure) = StructRef::from_value(value) {
            let fields = structure.iter().map(|(key, field)| (key.to_value(), field));
            return self.fields(fields, depth);
        }
        self.compact.push(&convert_scalar(value)?);
        Ok(())
    }

    fn fields<'v>(
        &mut self,
        fields: impl ExactSizeIterator<Item = (Star<'v>, Star<'v>)>,
        depth: usize,
    ) -> Result<(), ConvertError> {
        self.compact.begin_map(fields.len());
        for (key, field) in fields {
            let Some(key) = key.unpack_str() else {
                return Err(Fault::KeyOfType(key.get_type()).into());
            };
            self.spend(key.len().saturating_sub(NODE_BYTES))?;
            self.compact.push_key(key);
            self.value(field, depth + 1)
                .map_err(|error| error.below(Step::Key(key.into())))?;
        }
        Ok(())
    }

    fn items(&mut self, items: &[Star], depth: usize) -> Result<(), ConvertError> {
        self.compact.begin_list(items.len());
        for (index, item) in items.iter().enumerate() {
            self.value(*item, depth + 1)
                .map_err(|error| error.below(Step::Index(index)))?;
        }
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), ConvertError> {
        if bytes > self.bytes_left {
            return Err(ConvertError::TooLarge);
        }
        self.bytes_left -= bytes;
        Ok(())
    }
}

fn convert_scalar(value: Star) -> Result<Value, Fault> {
    if let Some(amount) = Amount::from_value(value) {
        return Ok(amount.to_string().into());
    }
    match value.get_type() {
        "NoneType" => Ok(Value::Null),
        "bool" => Ok(value.to_bool().into()),
        "int" => match i64::unpack_value(value) {
            Ok(Some(number)) => Ok(Value::Int(number)),
            _ => Err(Fault::IntegerTooLarge),
        },
        "float" => match UnpackFloat::unpack_value(value) {
            Ok(Some(UnpackFloat(number))) => Value::float(number).ok_or(Fault::NotFinite),
            _ => Err(Fault::NotFinite),
        },
        other => Err(Fault::ValueOfType(other)),
    }
}

impl ConvertError {
    /// This error as seen from one level up. A limit is about the whole value, so it has no path.
    fn below(self, step: Step) -> ConvertError {
        match self {
            ConvertError::Invalid { path, fault } => ConvertError::Invalid {
                path: path.below(step),
                fault,
            },
            ConvertError::TooLarge | ConvertError::TooDeep => self,
        }
    }
}

impl From<Fault> for ConvertError {
    fn from(fault: Fault) -> ConvertError {
        ConvertError::Invalid {
            path: FieldPath::default(),
            fault,
        }
    }
}

impl fmt::Display for ConvertError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            ConvertError::TooLarge => write!(f, "is over the limit of 64 MiB"),
            ConvertError::TooDeep => {
                write!(
                    f,
                    "nests deeper than the limit of {MAX_DEPTH}, or holds itself"
                )
            }
            ConvertError::Invalid { path, fault } if path.is_empty() => write!(f, "{fault}"),
            ConvertError::Invalid { path, fault } => write!(f, "{fault} at `{path}`"),
        }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Fault::KeyOfType(name) => write!(f, "has a key of type `{name}`, not a string,"),
            Fault::ValueOfType(name) => write!(f, "has a `{name}`, which is not data,"),
            Fault::IntegerTooLarge => write!(f, "has an integer of more than 64 bits"),
            Fault::NotFinite => write!(f, "has a number that is not finite"),
        }
    }
}
