//! A [`Value`] for binary formats, which cannot tell a type without a tag.

use serde::{Deserialize, Serialize};

use super::{Map, Str, Value};

#[derive(Serialize, Deserialize)]
pub enum Tagged {
    Null,
    Bool(bool),
    Int(i64),
    Float(f64),
    Str(Str),
    List(Vec<Tagged>),
    /// Sorted by key.
    Map(Vec<(Str, Tagged)>),
}

impl From<&Value> for Tagged {
    fn from(value: &Value) -> Tagged {
        match value {
            Value::Null => Tagged::Null,
            Value::Bool(truth) => Tagged::Bool(*truth),
            Value::Int(number) => Tagged::Int(*number),
            Value::Float(number) => Tagged::Float(*number),
            Value::Str(text) => Tagged::Str(text.clone()),
            Value::List(items) => Tagged::List(items.iter().map(Tagged::from).collect()),
            Value::Map(Map(entries)) => {
                let tag = |(key, field): &(Str, Value)| (key.clone(), Tagged::from(field));
                Tagged::Map(entries.iter().map(tag).collect())
            }
        }
    }
}

impl From<Tagged> for Value {
    fn from(tagged: Tagged) -> Value {
        match tagged {
            Tagged::Null => Value::Null,
            Tagged::Bool(truth) => Value::Bool(truth),
            Tagged::Int(number) => Value::Int(number),
            Tagged::Float(number) => Value::Float(number),
            Tagged::Str(text) => Value::Str(text),
            Tagged::List(items) => Value::List(items.into_iter().map(Value::from).collect()),
            Tagged::Map(entries) => {
                let untag = |(key, field): (Str, Tagged)| (key, Value::from(field));
                Value::Map(Map(entries.into_iter().map(untag).collect()))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{any_value, seeded};

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn any_value_comes_back_from_its_bytes(value in any_value()) {
            let bytes = postcard::to_stdvec(&Tagged::from(&value)).unwrap();
            let read: Tagged = postcard::from_bytes(&bytes).unwrap();
            prop_assert_eq!(Value::from(read), value);
        }
    }
}
