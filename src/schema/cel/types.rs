//! The types that the server gives to the values of a CRD's schema in CEL, and the sizes that it assumes for them.

use super::convert::escape;
use crate::value::Value;

/// Where a schema sets no bound, the server assumes what fits in a request.
const REQUEST_BYTES: u64 = 3 << 20;

/// What a rule calls `self`.
#[derive(Clone, Copy)]
pub struct Subject<'s> {
    pub schema: &'s Value,
    pub has_optional_old_self: bool,
    is_resource: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Type<'s> {
    /// Any type that beget does not follow. Nothing is refused of it.
    Unknown,
    Null,
    Bool,
    Int,
    Double,
    /// With the most bytes that the server assumes, or fewer.
    String(u64),
    /// With the schema of the list or the mapping itself.
    List(&'s Value),
    Map(&'s Value),
    Object(&'s Value),
    /// An object that also has `apiVersion`, `kind` and `metadata`.
    Resource(&'s Value),
    Metadata(&'s Value),
}

impl<'s> Subject<'s> {
    pub fn root(schema: &'s Value) -> Subject<'s> {
        Subject {
            is_resource: true,
            ..Subject::field(schema)
        }
    }

    pub fn field(schema: &'s Value) -> Subject<'s> {
        Subject {
            schema,
            has_optional_old_self: false,
            is_resource: false,
        }
    }

    /// How many such values the server assumes where the lists around them have no bound.
    pub fn most_in_a_request(self) -> u64 {
        REQUEST_BYTES / (least_bytes(self.schema) + 1)
    }

    pub(super) fn cel_type(self) -> Option<Type<'s>> {
        match Type::of(self.schema)? {
            Type::Object(schema) if self.is_resource => Some(Type::Resource(schema)),
            other => Some(other),
        }
    }
}

impl<'s> Type<'s> {
    /// `None` for a value that is hidden from rules, as its schema has no type.
    pub fn of(schema: &'s Value) -> Option<Type<'s>> {
        if schema["x-kubernetes-int-or-string"].is_true() {
            return Some(Type::Unknown);
        }
        let values = &schema["additionalProperties"];
        match schema["type"].text() {
            "boolean" => Some(Type::Bool),
            "integer" => Some(Type::Int),
            "number" => Some(Type::Double),
            "string" => Some(string(schema)),
            "array" => Type::of(&schema["items"]).and(Some(Type::List(schema))),
            "object" if values.as_map().is_some() => Type::of(values).and(Some(Type::Map(schema))),
            "object" if schema["x-kubernetes-embedded-resource"].is_true() => {
                Some(Type::Resource(schema))
            }
            "object" => Some(Type::Object(schema)),
            _ => None,
        }
    }

    /// `None` if it has no such field.
    pub fn field(self, name: &str) -> Option<Type<'s>> {
        match (self, name) {
            (Type::Unknown | Type::Null, _) => Some(Type::Unknown),
            (Type::Map(_), _) => Some(self.element()),
            (Type::Resource(_), "apiVersion" | "kind") => Some(Type::String(0)),
            (Type::Resource(schema), "metadata") => {
                Some(Type::Metadata(&schema["properties"]["metadata"]))
            }
            (Type::Metadata(_), "name" | "generateName") => Some(Type::String(0)),
            (Type::Object(schema) | Type::Resource(schema) | Type::Metadata(schema), _) => {
                Type::of(property(schema, name)?)
            }
            _ => None,
        }
    }

    /// What an index gives.
    pub fn element(self) -> Type<'s> {
        let element = match self {
            Type::List(schema) => Type::of(&schema["items"]),
            Type::Map(schema) => Type::of(&schema["additionalProperties"]),
            _ => None,
        };
        element.unwrap_or(Type::Unknown)
    }

    /// The most bytes, items or entries that the server assumes, or fewer.
    pub fn size(self) -> u64 {
        let (bound, least_of_each) = match self {
            Type::String(bytes) => return bytes,
            Type::List(schema) => (&schema["maxItems"], least_bytes(&schema["items"]) + 1),
            Type::Map(schema) => (
                &schema["maxProperties"],
                least_bytes(&schema["additionalProperties"]) + 6,
            ),
            _ => return 0,
        };
        match bound.as_int() {
            Some(most) => most.max(0) as u64,
            None => (REQUEST_BYTES - 2) / least_of_each,
        }
    }

    pub fn is_known(self) -> bool {
        !matches!(self, Type::Unknown)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Type::Int | Type::Double)
    }

    pub fn is_object(self) -> bool {
        matches!(
            self,
            Type::Object(_) | Type::Resource(_) | Type::Metadata(_)
        )
    }

    /// Whether the two are certainly not one type.
    pub fn differs_from(self, other: Type) -> bool {
        self.is_known() && other.is_known() && self.described() != other.described()
    }

    pub fn described(self) -> &'static str {
        match self {
            Type::Unknown => "a value",
            Type::Null => "null",
            Type::Bool => "a bool",
            Type::Int => "an int",
            Type::Double => "a double",
            Type::String(_) => "a string",
            Type::List(_) => "a list",
            Type::Map(_) => "a map",
            Type::Object(_) | Type::Resource(_) | Type::Metadata(_) => "an object",
        }
    }

    /// The names of its fields, for a hint.
    pub fn field_names(self) -> Vec<&'s str> {
        let (Type::Object(schema) | Type::Resource(schema)) = self else {
            return Vec::new();
        };
        let properties = schema["properties"].entries().iter();
        properties
            .filter(|(_, property)| Type::of(property).is_some())
            .map(|(name, _)| name.as_str())
            .collect()
    }
}

fn string(schema: &Value) -> Type<'_> {
    if matches!(
        schema["format"].text(),
        "byte" | "date" | "date-time" | "duration"
    ) {
        return Type::Unknown;
    }
    if let Some(characters) = schema["maxLength"].as_int() {
        return Type::String((characters.max(0) as u64).saturating_mul(4));
    }
    let choices = schema["enum"].items().iter();
    let longest = choices.map(|choice| choice.text().len() as u64).max();
    Type::String(longest.unwrap_or(REQUEST_BYTES - 2))
}

fn property<'s>(schema: &'s Value, name: &str) -> Option<&'s Value> {
    let properties = &schema["properties"];
    if let Some(property) = properties.get(name) {
        return Some(property);
    }
    for (key, property) in properties.entries() {
        if escape(key).is_some_and(|escaped| escaped == name) {
            return Some(property);
        }
    }
    None
}

/// The length of the shortest JSON that the server assumes for a schema.
fn least_bytes(schema: &Value) -> u64 {
    match (schema["type"].text(), schema["format"].text()) {
        ("boolean", _) => 4,
        ("string", "duration") => 3,
        ("string", "date") => 12,
        ("string", "date-time") => 21,
        ("string" | "array", _) => 2,
        ("object", _) => {
            let mut bytes = 2;
            for (name, property) in schema["properties"].entries() {
                let mut required = schema["required"].items().iter();
                if required.any(|key| key == name.as_str()) && property["default"].is_null() {
                    bytes += name.len() as u64 + least_bytes(property) + 4;
                }
            }
            bytes
        }
        _ => 1,
    }
}
