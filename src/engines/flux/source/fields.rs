//! Tables of the fields that beget knows in one of Flux's objects, so that no other is ignored in silence.

use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};

pub enum Field {
    /// It shapes the objects, and beget does as the controller does.
    Followed(&'static str),
    /// It says when, how or as whom the controller works, and not what the objects are.
    Inert(&'static str),
    /// A mapping, or a list of them.
    Nested(&'static str, &'static [Field]),
}

#[derive(Clone, Copy)]
pub enum Shape {
    Mapping,
    List,
}

impl Shape {
    /// The field may also be absent.
    pub fn require(self, object: &Value, field: &str) -> Result<(), Problem> {
        let path = FieldPath::from(field);
        let value = path.follow(object).unwrap_or(&Value::Null);
        let expected = match (self, value) {
            (_, Value::Null) | (Shape::Mapping, Value::Map(_)) | (Shape::List, Value::List(_)) => {
                return Ok(());
            }
            (Shape::Mapping, _) => "a mapping",
            (Shape::List, _) => "a list",
        };
        if placeholder::is_in_text(value.text()) {
            let message = format!("only the cluster knows `{field}`");
            return Err(Problem::new(Code::NotFollowed, message).field(path));
        }
        let message = format!("expected {expected}, found {}", value.type_name());
        Err(Problem::new(Code::WrongType, message).key(path))
    }
}

impl Field {
    fn name(&self) -> &'static str {
        match self {
            Field::Followed(name) | Field::Inert(name) | Field::Nested(name, _) => name,
        }
    }
}

/// A warning for each field of `value`, which is at `path`, that is not in the table.
pub fn unknown(value: &Value, table: &[Field], path: &FieldPath) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for (index, item) in value.items().iter().enumerate() {
        warnings.extend(unknown(item, table, &path.clone().index(index)));
    }
    for (key, inner) in value.entries() {
        let inner_path = path.clone().key(key);
        match table.iter().find(|field| field.name() == key) {
            Some(Field::Nested(_, fields)) => warnings.extend(unknown(inner, fields, &inner_path)),
            Some(_) => {}
            None => {
                let message = format!("beget does not know the field `{key}`, and leaves it out");
                let warning = Problem::new(Code::NotFollowed, message).key(inner_path);
                warnings.push(warning.suggest(key, table.iter().map(Field::name)));
            }
        }
    }
    warnings
}
