//! Reads `metadata.managedFields`, which is all that server-side apply keeps of what was applied.

use crate::value::{Value, from_json, value};

/// The part of a live value that a `fieldsV1` set names.
pub fn extract(live: &Value, fields: &Value) -> Value {
    // A set says nothing about the inside of what is owned whole.
    if fields.entries().is_empty() {
        return live.clone();
    }
    match live {
        Value::Map(_) => extract_map(live, fields),
        Value::List(items) => Value::List(extract_list(items, fields)),
        scalar => scalar.clone(),
    }
}

fn extract_map(live: &Value, fields: &Value) -> Value {
    let mut part = value!({});
    for (member, below) in fields.entries() {
        if let Some(key) = member.strip_prefix("f:")
            && let Some(field) = live.get(key)
        {
            part.set(key, extract(field, below));
        }
    }
    part
}

fn extract_list(items: &[Value], fields: &Value) -> Vec<Value> {
    let mut members = Vec::new();
    for (member, below) in fields.entries() {
        if let Some((sort, json)) = member.split_once(':')
            && let Ok(wanted) = from_json(json.as_bytes())
        {
            members.push(Member {
                sort,
                wanted,
                below,
            });
        }
    }
    let mut part = Vec::new();
    for (index, item) in items.iter().enumerate() {
        if let Some(member) = members.iter().find(|member| member.is(index, item)) {
            part.push(extract(item, member.below));
        }
    }
    part
}

/// How a set names an item of a list: by its keys (`k:`), its value (`v:`) or its index (`i:`).
struct Member<'a> {
    sort: &'a str,
    wanted: Value,
    below: &'a Value,
}

impl Member<'_> {
    fn is(&self, index: usize, item: &Value) -> bool {
        match self.sort {
            "k" => {
                let mut keys = self.wanted.entries().iter();
                keys.all(|(key, wanted)| item[key.as_str()] == *wanted)
            }
            "v" => self.wanted == *item,
            "i" => self.wanted.as_int() == Some(index as i64),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_a_manager_owns_is_extracted() {
        let live = value!({
            "finalizers": ["ours", "theirs"],
            "replicas": 3,
            "selector": {"a": "b"},
            "ports": [
                {"port": 53, "protocol": "TCP", "name": "theirs"},
                {"port": 53, "protocol": "UDP", "name": "ours", "targetPort": 53},
            ],
        });
        let fields = value!({
            "f:finalizers": {"v:\"ours\"": {}},
            "f:gone": {},
            "f:selector": {},
            "f:ports": {"k:{\"port\":53,\"protocol\":\"UDP\"}": {".": {}, "f:port": {}, "f:protocol": {}, "f:name": {}}},
        });
        let expected = value!({
            "finalizers": ["ours"],
            "selector": {"a": "b"},
            "ports": [{"port": 53, "protocol": "UDP", "name": "ours"}],
        });
        assert_eq!(extract(&live, &fields), expected);
    }
}
