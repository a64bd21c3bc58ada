//! The strategic merge of a pod's spec or of a template. Items keep their places, so that paths stay true.

use std::collections::BTreeMap;

use crate::value::Value;

pub fn merge(base: &mut Value, over: &Value) {
    if over.as_map().is_none() {
        *base = over.clone();
        return;
    }
    if base.as_map().is_none() {
        *base = Value::Map(Default::default());
    }
    for (name, value) in over.entries() {
        if value.is_null() {
            base.remove(name);
            continue;
        }
        match (base.entry(name), value, merge_key(name)) {
            (Value::List(items), Value::List(others), Some(key)) => merge_items(items, others, key),
            (field, _, _) => merge(field, value),
        }
    }
}

/// The same merge with `written` on top, which is how the controller adds its defaults.
pub fn fill_in(written: &mut Value, defaults: &Value) {
    if written.is_null() {
        *written = defaults.clone();
    } else if written.as_map().is_some() {
        for (name, default) in defaults.entries() {
            match (written.entry(name), merge_key(name)) {
                (Value::List(items), Some(key)) => fill_in_items(items, default.items(), key),
                (field, _) => fill_in(field, default),
            }
        }
    }
}

fn fill_in_items(items: &mut Vec<Value>, defaults: &[Value], key: &str) {
    for default in defaults {
        match items.iter_mut().find(|item| item[key] == default[key]) {
            Some(item) => fill_in(item, default),
            None => items.push(default.clone()),
        }
    }
}

/// The field by which the items of a list are paired. Any other list is replaced.
pub fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "containers" | "env" | "imagePullSecrets" | "initContainers" | "parameters"
        | "resourceClaims" | "schedulingGates" | "sidecars" | "templates" | "volumes" => {
            Some("name")
        }
        "hostAliases" => Some("ip"),
        "ports" => Some("containerPort"),
        "topologySpreadConstraints" => Some("topologyKey"),
        "volumeDevices" => Some("devicePath"),
        "volumeMounts" => Some("mountPath"),
        _ => None,
    }
}

fn merge_items(items: &mut Vec<Value>, others: &[Value], key: &str) {
    let mut places = BTreeMap::new();
    for (index, item) in items.iter().enumerate() {
        places.insert(item[key].to_string(), index);
    }
    for other in others {
        match places.get(&other[key].to_string()) {
            Some(&index) => merge(&mut items[index], other),
            None => items.push(other.clone()),
        }
    }
}
