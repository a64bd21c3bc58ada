//! The paths of an ignore rule: a JSON Pointer's steps, or the plain sort of jq expression that Argo CD's manual shows.

use std::sync::LazyLock;

use regex::Regex;

use crate::value::{Value, from_json};

pub enum Part {
    /// A key, or the digits of an index.
    Member(String),
    Each,
    /// It goes on only from a value whose field, given as dotted keys, is this.
    Select {
        field: String,
        value: Value,
    },
}

/// Reads such as `.spec.containers[]? | select(.name == "a").env`. `None` for any other sort.
pub fn parse(expression: &str) -> Option<Vec<Part>> {
    static PART: LazyLock<Regex> = LazyLock::new(|| {
        let parts = [
            r"\.(?<name>[A-Za-z_]\w*)",
            r#"\."(?<quoted>[^"\\]*)""#,
            r#"\.?\["(?<bracketed>[^"\\]*)"\]"#,
            r"\.?\[(?<index>\d+)\]",
            r"\.?\[\]",
            r"select\(\s*\.(?<field>[\w.]+)\s*==(?<value>[^)]+)\)",
        ];
        let pattern = format!(r"^[\s|]*(?:{})\??", parts.join("|"));
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let mut parts = Vec::new();
    let mut rest = expression.trim();
    while !rest.is_empty() {
        let found = PART.captures(rest)?;
        let mut members = ["name", "quoted", "bracketed", "index"].into_iter();
        if let Some(member) = members.find_map(|group| found.name(group)) {
            parts.push(Part::Member(member.as_str().into()));
        } else if let Some(field) = found.name("field") {
            parts.push(Part::Select {
                field: field.as_str().into(),
                value: from_json(found["value"].as_bytes()).ok()?,
            });
        } else {
            parts.push(Part::Each);
        }
        rest = &rest[found[0].len()..];
    }
    (!parts.is_empty()).then_some(parts)
}

/// Removes all that a path names below `value`, and each mapping or list that is left empty by that.
pub fn delete(value: &mut Value, path: &[Part]) {
    let Some((first, rest)) = path.split_first() else {
        return;
    };
    match value {
        Value::Map(map) => {
            let mut gone = Vec::new();
            for (key, field) in map.iter_mut() {
                if first.names(key) && is_deleted(field, rest) {
                    gone.push(key.clone());
                }
            }
            map.retain(|key, _| !gone.iter().any(|name| name == key));
        }
        Value::List(items) => {
            let mut kept = Vec::new();
            for (index, mut item) in items.drain(..).enumerate() {
                if !first.names(&index.to_string()) || !is_deleted(&mut item, rest) {
                    kept.push(item);
                }
            }
            *items = kept;
        }
        _ => {}
    }
}

/// Deletes below a value, and says whether the value itself is to go.
fn is_deleted(value: &mut Value, path: &[Part]) -> bool {
    match path {
        [] => true,
        [
            Part::Select {
                field,
                value: wanted,
            },
            rest @ ..,
        ] => value.at(field) == wanted && is_deleted(value, rest),
        _ => {
            let had_members = has_members(value);
            delete(value, path);
            had_members && !has_members(value)
        }
    }
}

fn has_members(value: &Value) -> bool {
    !value.entries().is_empty() || !value.items().is_empty()
}

impl Part {
    fn names(&self, member: &str) -> bool {
        match self {
            Part::Member(own) => own == member,
            Part::Each => true,
            Part::Select { .. } => false,
        }
    }
}
