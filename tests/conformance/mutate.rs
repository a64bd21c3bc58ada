//! Changes one field of a valid object at random.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Random, items};

const TEXTS: &str = "|Upper|under_score|with space|a.b|a/b|/abs|../up|-x|9lives|8080|50%|150%|0%|-1|1.5|500m|3Gi|0|10.0.0.1|10.0.0.0/8|*|*.example.com|other|é";
const NUMBERS: [i64; 14] = [
    -1, 0, 1, 2, 3, 10, 101, 512, 601, 1801, 8081, 30080, 65536, 86401,
];

/// Every mutant keeps these, so that it can be sent to the server.
const FIXED: [&str; 4] = ["/apiVersion", "/kind", "/metadata", "/metadata/namespace"];

/// The values that the seeds have under each field's name, and the fields that they have in each kind of mapping.
#[derive(Default)]
pub struct Stock {
    values: BTreeMap<String, Vec<Value>>,
    fields: BTreeMap<String, Vec<Field>>,
}

pub struct Mutant {
    pub object: Value,
    /// What was done to it.
    pub change: String,
}

struct Field {
    key: String,
    value: Value,
}

/// A value somewhere in an object.
struct Place<'a> {
    /// A JSON pointer.
    pointer: String,
    /// The name of the nearest field. A `spec` and a root are told apart by their kind.
    name: String,
    value: &'a Value,
}

enum Mutation<'a> {
    Remove,
    Replace(Value),
    /// Adds a field to a mapping, under a key that may be misspelled.
    Add {
        field: &'a Field,
        key: String,
    },
}

fn places(object: &Value) -> Vec<Place<'_>> {
    let kind = object["kind"].as_str().unwrap();
    let mut places = Vec::new();
    walk(object, "", kind, &mut places);
    for place in &mut places {
        if place.pointer == "/spec" {
            place.name = format!("{kind}.spec");
        }
    }
    places.retain(|place| {
        !FIXED.contains(&place.pointer.as_str()) && !place.pointer.starts_with("/status")
    });
    places
}

fn walk<'a>(value: &'a Value, pointer: &str, name: &str, found: &mut Vec<Place<'a>>) {
    found.push(Place {
        pointer: pointer.into(),
        name: name.into(),
        value,
    });
    if let Some(fields) = value.as_object() {
        for (key, field) in fields {
            let escaped = key.replace('~', "~0").replace('/', "~1");
            walk(field, &format!("{pointer}/{escaped}"), key, found);
        }
    }
    for (index, item) in items(value).iter().enumerate() {
        walk(
            item,
            &format!("{pointer}/{index}"),
            &format!("{name}[]"),
            found,
        );
    }
}

impl Stock {
    pub fn new(seeds: &[Value]) -> Stock {
        let mut stock = Stock::default();
        for place in seeds.iter().flat_map(places) {
            let fields = stock.fields.entry(place.name.clone()).or_default();
            if let Some(mapping) = place.value.as_object() {
                for (key, value) in mapping {
                    if !["apiVersion", "kind", "metadata", "status"].contains(&key.as_str()) {
                        fields.push(Field {
                            key: key.clone(),
                            value: value.clone(),
                        });
                    }
                }
            }
            stock
                .values
                .entry(place.name)
                .or_default()
                .push(place.value.clone());
        }
        stock
    }

    pub fn mutate(&self, seed: &Value, random: &mut Random) -> Mutant {
        let places = places(seed);
        let place = random.pick(&places);
        let pointer = &place.pointer;
        let mut object = seed.clone();
        let change = match self.choose(place, random) {
            Mutation::Remove => {
                remove(&mut object, pointer);
                format!("{pointer} removed")
            }
            Mutation::Replace(value) => {
                let change = format!("{pointer} = {:.120}", value.to_string());
                *object.pointer_mut(pointer).unwrap() = value;
                change
            }
            Mutation::Add { field, key } => {
                object.pointer_mut(pointer).unwrap()[key] = field.value.clone();
                format!("{pointer} + {}: {}", field.key, field.value)
            }
        };
        Mutant { object, change }
    }

    fn choose(&self, place: &Place, random: &mut Random) -> Mutation<'_> {
        let Place {
            pointer,
            name,
            value,
        } = place;
        let is_root = pointer.is_empty();
        let may_go = !is_root && pointer != "/metadata/name";
        let replacement = match (random.below(10), *value) {
            (0 | 1, _) if may_go => return Mutation::Remove,
            (2 | 3, _) if may_go => random.pick(&self.values[name]).clone(),
            (4, _) if may_go && random.below(3) == 0 => {
                let of_each_type = [
                    json!(null),
                    json!(7),
                    json!("text"),
                    json!([]),
                    json!({}),
                    json!(true),
                ];
                random.pick(&of_each_type).clone()
            }
            (_, Value::Object(_)) if !self.fields[name].is_empty() => {
                let field = random.pick(&self.fields[name]);
                let mut key = field.key.clone();
                if random.below(12) == 0 {
                    key.push('_');
                }
                return Mutation::Add { field, key };
            }
            (_, Value::Array(items)) => self.longer_list(name, items, random),
            (_, Value::Bool(flag)) => json!(!flag),
            (_, Value::Number(_)) => json!(random.pick(&NUMBERS)),
            (5, Value::String(text)) => json!(text.repeat(*random.pick(&[2, 8, 70]))),
            (6, Value::String(text)) if random.below(2) == 0 => json!(text.to_lowercase()),
            (6, Value::String(text)) => json!(text.to_uppercase()),
            (_, root) if is_root => root.clone(),
            _ => {
                let texts: Vec<&str> = TEXTS.split('|').collect();
                json!(random.pick(&texts))
            }
        };
        Mutation::Replace(replacement)
    }

    /// The list with its first item again, or with one from a seed's list of the same name.
    fn longer_list(&self, name: &str, items: &[Value], random: &mut Random) -> Value {
        let from_seeds = self
            .values
            .get(&format!("{name}[]"))
            .map(|all| random.pick(all));
        let extra = if random.below(2) == 0 {
            items.first()
        } else {
            from_seeds
        };
        items.iter().chain(extra).cloned().collect()
    }
}

fn remove(object: &mut Value, pointer: &str) {
    let (above, last) = pointer.rsplit_once('/').unwrap();
    let holder = object.pointer_mut(above).unwrap();
    if let Some(items) = holder.as_array_mut() {
        items.remove(last.parse().unwrap());
    } else {
        let key = last.replace("~1", "/").replace("~0", "~");
        holder.as_object_mut().unwrap().remove(&key);
    }
}
