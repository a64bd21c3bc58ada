//! What Metacontroller's default strategy, `dynamic-apply`, makes of an update. It knows no schema, so it merges a list
//! by the first of a few conventional keys that every item has.

use std::collections::HashMap;

use crate::value::{FieldPath, Value};

const MERGE_KEYS: [&str; 7] = [
    "containerPort",
    "port",
    "mountPath",
    "name",
    "uid",
    "ip",
    "path",
];

/// A list with different items that have the same merge key. An update makes each of them a copy of the last.
#[derive(Debug, PartialEq)]
pub struct Collision {
    pub list: FieldPath,
    pub key: &'static str,
}

/// The first list that an update of `live` to `desired` would spoil.
pub fn collision(live: &Value, desired: &Value) -> Option<Collision> {
    collision_below(live, desired, &FieldPath::default())
}

fn collision_below(live: &Value, desired: &Value, path: &FieldPath) -> Option<Collision> {
    for (name, field) in desired.entries() {
        // Of two variables with one name, a container gets the last anyway.
        if name != "env"
            && !field.is_scalar()
            && let Some(live) = live.get(name)
            && let Some(found) = collision_below(live, field, &path.clone().key(name))
        {
            return Some(found);
        }
    }
    // Without a key, a list is replaced whole, with the lists inside it.
    let key = merge_key(live.items(), desired.items())?;
    let live_items = by_key(live.items(), key);
    let last_items = by_key(desired.items(), key);
    for (index, item) in desired.items().iter().enumerate() {
        let identity = item[key].to_string();
        if last_items[&identity] != item {
            let list = path.clone();
            return Some(Collision { list, key });
        }
        if let Some(live) = live_items.get(&identity)
            && let Some(found) = collision_below(live, item, &path.clone().index(index))
        {
            return Some(found);
        }
    }
    None
}

/// Whether applying again what was last applied leaves `live` as it is.
pub fn is_unchanged_by(live: &Value, applied: &Value) -> bool {
    match live {
        Value::Map(_) => applied.entries().iter().all(|(name, field)| {
            let live = live.get(name);
            live.is_some_and(|live| is_unchanged_by(live, field))
        }),
        Value::List(items) => {
            let Some(key) = merge_key(items, applied.items()) else {
                return live == applied;
            };
            let live_items = by_key(items, key);
            if live_items.len() < items.len() {
                return false;
            }
            applied.items().iter().all(|item| {
                let live = live_items.get(&item[key].to_string());
                live.is_some_and(|live| is_unchanged_by(live, item))
            })
        }
        scalar => scalar == applied,
    }
}

fn merge_key(live: &[Value], desired: &[Value]) -> Option<&'static str> {
    if live.is_empty() && desired.is_empty() {
        return None;
    }
    let all_have = |key: &&str| {
        live.iter()
            .chain(desired)
            .all(|item| item.get(key).is_some())
    };
    MERGE_KEYS.into_iter().find(all_have)
}

/// Of items with the same key, the last counts.
fn by_key<'a>(items: &'a [Value], key: &str) -> HashMap<String, &'a Value> {
    let entries = items.iter().map(|item| (item[key].to_string(), item));
    entries.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn a_list_is_spoiled_only_where_the_merge_reaches_it() {
        let dns = value!([{"port": 53, "protocol": "TCP"}, {"port": 53, "protocol": "UDP"}]);
        let mounts = value!([{"name": "a", "mountPath": "/a"}, {"name": "a", "mountPath": "/b"}]);
        let cases = [
            (value!({"ports": dns}), Some("ports by port")),
            (
                value!({"rules": [{"name": "a", "ports": dns}]}),
                Some("rules[0].ports by port"),
            ),
            (value!({"egress": [{"ports": dns}]}), None),
            (value!({"volumeMounts": mounts}), None),
            (value!({"same": [{"name": "a"}, {"name": "a"}]}), None),
            (
                value!({"env": [{"name": "a", "value": "1"}, {"name": "a"}]}),
                None,
            ),
        ];
        for (object, expected) in cases {
            let found = collision(&object, &object);
            let found = found.map(|found| format!("{} by {}", found.list, found.key));
            assert_eq!(found.as_deref(), expected, "{object}");
        }
        assert_eq!(collision(&value!({}), &value!({"ports": dns})), None);
    }

    #[test]
    fn what_others_add_is_no_change_but_what_they_edit_is() {
        let applied = value!({"size": "1Gi", "modes": ["a"], "ports": [{"port": 1}]});
        let cases = [
            (value!({"class": "b"}), true),
            (value!({"ports": [{"port": 2}, {"port": 1, "a": 1}]}), true),
            (value!({"size": "2Gi"}), false),
            (value!({"size": null}), false),
            (value!({"modes": ["a", "b"]}), false),
            (value!({"ports": [{"port": 2}]}), false),
        ];
        for (edit, expected) in cases {
            let mut live = applied.clone();
            live.merge(&edit);
            assert_eq!(is_unchanged_by(&live, &applied), expected, "{edit}");
        }
    }
}
