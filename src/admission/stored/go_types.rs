//! The API server's Go types, from `schemas/go_types.txt`, each with its defaults.

use std::sync::OnceLock;

use super::defaults::{self, Defaulter};
use super::gates;
use crate::object::Object;
use crate::value::{Map, Str, Value, order};

const TABLE: &str = include_str!("../../../schemas/go_types.txt");
const OLDEST: u32 = 33;
pub const NEWEST: u32 = 37;

/// The types of one release.
pub struct GoTypes {
    pub minor: u32,
    /// Sorted. Each names the type at the same index.
    names: Vec<TypeName<'static>>,
    types: Vec<GoType>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct TypeName<'a> {
    name: &'a str,
    /// Such as `apps`.
    package: &'a str,
    version: &'a str,
}

pub struct GoType {
    /// Sorted by name. Any other field is plain, and is left out when it is empty.
    pub fields: Vec<Field>,
    /// What stands for a field that is not set: its default, or else the zero that Go writes.
    pub fallbacks: Vec<Fallback>,
    /// Fields that the server drops, as their feature is off.
    pub disabled: Vec<&'static str>,
    pub defaulter: Option<Defaulter>,
}

pub struct Field {
    pub name: &'static str,
    pub holds: Holds,
    /// Whether `false`, `0`, `""`, `[]` or `{}` differs from not being set.
    pub keeps_empty: bool,
}

pub struct Fallback {
    pub name: Str,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub enum Holds {
    Plain,
    Quantity,
    Quantities,
    /// A `ResourceList`, whose quantities are rounded up to thousandths.
    Resources,
    Struct(TypeIndex),
    ListOf(TypeIndex),
    MapOf(TypeIndex),
}

#[derive(Clone, Copy)]
pub struct TypeIndex(usize);

/// One line of the table.
struct Line {
    name: TypeName<'static>,
    full_name: &'static str,
    fields: &'static str,
}

impl GoTypes {
    pub fn of_release(minor: u32) -> &'static GoTypes {
        const COUNT: usize = (NEWEST - OLDEST + 1) as usize;
        static RELEASES: [OnceLock<GoTypes>; COUNT] = [const { OnceLock::new() }; COUNT];
        let minor = minor.clamp(OLDEST, NEWEST);
        let position = (minor - OLDEST) as usize;
        RELEASES[position].get_or_init(|| GoTypes::read(minor))
    }

    pub fn get(&self, index: TypeIndex) -> &GoType {
        &self.types[index.0]
    }

    /// For an object of one of Kubernetes' own kinds.
    pub fn of_object(&self, object: &Object) -> Option<&GoType> {
        let package = match object.id.of.group.split('.').next() {
            None | Some("") => "core",
            Some(first_label) => first_label,
        };
        let index = self.find(TypeName {
            name: &object.id.of.kind,
            package,
            version: object.version(),
        })?;
        Some(self.get(index))
    }

    pub fn object_meta(&self) -> &GoType {
        let index = self.find(TypeName::parse("metav1.ObjectMeta"));
        self.get(index.expect("the table has it"))
    }

    fn find(&self, name: TypeName) -> Option<TypeIndex> {
        self.names.binary_search(&name).ok().map(TypeIndex)
    }

    fn read(minor: u32) -> GoTypes {
        let mut lines: Vec<Line> = TABLE.lines().map(Line::parse).collect();
        lines.sort_by_key(|line| line.name);
        let mut table = GoTypes {
            minor,
            names: lines.iter().map(|line| line.name).collect(),
            types: Vec::new(),
        };
        table.types = lines.iter().map(|line| table.read_type(line)).collect();
        table
    }

    fn read_type(&self, line: &Line) -> GoType {
        let mut fields = Vec::new();
        let mut fallbacks = defaults::constants(line.full_name);
        for entry in line.fields.split_whitespace() {
            let Some(entry) = in_release(entry, self.minor) else {
                continue;
            };
            let (name, spelled) = entry.split_once(':').expect("a field has a type");
            let holds = self.read_holds(line.name, spelled.trim_end_matches('!'));
            let has_default = fallbacks.iter().any(|fallback| fallback.name == name);
            let zero = self.zero(spelled, holds);
            // An apply makes null of an empty list that Go always writes.
            let keeps_zero = zero.is_some() && !has_default && !spelled.starts_with("[]");
            fields.push(Field {
                name,
                holds,
                keeps_empty: spelled.starts_with('*') || keeps_zero,
            });
            if let Some(value) = zero
                && !has_default
            {
                fallbacks.push(Fallback {
                    name: name.into(),
                    value,
                });
            }
        }
        fields.sort_by(|one, other| order(one.name, other.name));
        GoType {
            fields,
            fallbacks,
            disabled: gates::disabled_fields(line.full_name, self.minor),
            defaulter: defaults::defaulter(line.full_name),
        }
    }

    fn read_holds(&self, holder: TypeName<'static>, spelled: &'static str) -> Holds {
        let spelled = spelled.trim_start_matches('*');
        match spelled {
            "quantity" => return Holds::Quantity,
            "[]quantity" | "map[]quantity" => return Holds::Quantities,
            "resources" => return Holds::Resources,
            _ => {}
        }
        let name = spelled.trim_start_matches("map[]").trim_start_matches("[]");
        let name = if name.contains('.') {
            TypeName::parse(name)
        } else {
            TypeName { name, ..holder }
        };
        match self.find(name) {
            None => Holds::Plain,
            Some(index) if spelled.starts_with("[]") => Holds::ListOf(index),
            Some(index) if spelled.starts_with("map[]") => Holds::MapOf(index),
            Some(index) => Holds::Struct(index),
        }
    }

    /// What Go writes for a field that is not set, if anything.
    fn zero(&self, spelled: &str, holds: Holds) -> Option<Value> {
        match spelled {
            "string!" => Some("".into()),
            "int!" => Some(Value::Int(0)),
            "bool!" => Some(Value::Bool(false)),
            "quantity" => Some("0".into()),
            // It has `omitzero` since 1.34.
            "time" if self.minor < 34 => Some(Value::Null),
            _ if spelled.ends_with('!') => Some(Value::Null),
            _ if spelled.starts_with('*') => None,
            _ if matches!(holds, Holds::Struct(_)) => Some(Map::default().into()),
            _ => None,
        }
    }
}

impl GoType {
    pub fn field(&self, name: &str) -> Option<&Field> {
        let found = self
            .fields
            .binary_search_by(|field| order(field.name, name));
        Some(&self.fields[found.ok()?])
    }
}

impl Line {
    fn parse(text: &'static str) -> Line {
        let (full_name, fields) = text.split_once(' ').unwrap_or((text, ""));
        Line {
            name: TypeName::parse(full_name),
            full_name,
            fields,
        }
    }
}

impl<'a> TypeName<'a> {
    /// Reads `apps.v1.Deployment` or `metav1.ObjectMeta`.
    fn parse(text: &'a str) -> TypeName<'a> {
        let (path, name) = text.rsplit_once('.').unwrap_or(("", text));
        let (package, version) = path.split_once('.').unwrap_or((path, ""));
        TypeName {
            name,
            package,
            version,
        }
    }
}

/// The entry without its `@35-37`, unless that leaves this release out.
fn in_release(entry: &str, minor: u32) -> Option<&str> {
    let Some((field, releases)) = entry.split_once('@') else {
        return Some(entry);
    };
    let (first, last) = releases.split_once('-')?;
    let releases = first.parse::<u32>().ok()?..=last.parse().ok()?;
    releases.contains(&minor).then_some(field)
}

#[cfg(test)]
pub fn has_type(full_name: &str) -> bool {
    let name = TypeName::parse(full_name);
    GoTypes::of_release(NEWEST).find(name).is_some()
}
