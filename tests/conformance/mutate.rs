//! Changes one field of a valid object at random.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::Random;

const TEXTS: &str = "|Upper|under_score|with space|a.b|a/b|/abs|../up|-x|9lives|8080|50%|150%|0%|-1|1.5|500m|3Gi|0|10.0.0.1|10.0.0.0/8|*|*.example.com|other|é";
const NUMBERS: [i64; 14] = [
    -1, 0, 1, 2, 3, 10, 101, 512, 601, 1801, 8081, 30080, 65536, 86401,
];

/// The values that the seeds have under each field's name, and the fields that they have in each kind of mapping.
#[derive(Default)]
pub struct Stock {
    values: BTreeMap<String, Vec<Value>>,
    fields: BTreeMap<String, Vec<(String, Value)>>,
}

/// Each value below the root, with its JSON pointer and the name of the nearest field.
fn walk<'a>(
    value: &'a Value,
    pointer: &str,
    name: &str,
    found: &mut Vec<(String, String, &'a Value)>,
) {
    found.push((pointer.into(), name.into(), value));
    for (key, field) in value.as_object().into_iter().flatten() {
        walk(
            field,
            &format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1")),
            key,
            found,
        );
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        walk(
            item,
            &format!("{pointer}/{index}"),
            &format!("{name}[]"),
            found,
        );
    }
}

/// A `spec` and a root are told apart by their kind.
fn places(object: &Value) -> Vec<(String, String, &Value)> {
    let (mut found, kind) = (Vec::new(), object["kind"].as_str().unwrap());
    walk(object, "", kind, &mut found);
    found
        .iter_mut()
        .filter(|(pointer, ..)| pointer == "/spec")
        .for_each(|(_, name, _)| *name = format!("{kind}.spec"));
    found.retain(|(pointer, ..)| {
        !["/apiVersion", "/kind", "/metadata", "/metadata/namespace"].contains(&pointer.as_str())
            && !pointer.starts_with("/status")
    });
    found
}

impl Stock {
    pub fn new(seeds: &[Value]) -> Stock {
        let mut stock = Stock::default();
        for (_, name, value) in seeds.iter().flat_map(places) {
            let fields = value.as_object().into_iter().flatten().filter(|(key, _)| {
                !["apiVersion", "kind", "metadata", "status"].contains(&key.as_str())
            });
            stock
                .fields
                .entry(name.clone())
                .or_default()
                .extend(fields.map(|(key, field)| (key.clone(), field.clone())));
            stock.values.entry(name).or_default().push(value.clone());
        }
        stock
    }

    /// The changed object, and what was done to it.
    pub fn mutate(&self, seed: &Value, random: &mut Random) -> (Value, String) {
        let (pointer, name, value) = random.pick(&places(seed)).clone();
        let (mut object, may_go) = (
            seed.clone(),
            !pointer.is_empty() && pointer != "/metadata/name",
        );
        let replacement = match (random.below(10), value) {
            (0 | 1, _) if may_go => None,
            (2 | 3, _) if may_go => Some(random.pick(&self.values[&name]).clone()),
            (4, _) if may_go && random.below(3) == 0 => Some(
                random
                    .pick(&[
                        json!(null),
                        json!(7),
                        json!("text"),
                        json!([]),
                        json!({}),
                        json!(true),
                    ])
                    .clone(),
            ),
            (_, Value::Object(fields)) if !self.fields[&name].is_empty() => {
                let (mut fields, (key, field)) =
                    (fields.clone(), random.pick(&self.fields[&name]).clone());
                fields.insert(
                    if random.below(12) == 0 {
                        format!("{key}_")
                    } else {
                        key.clone()
                    },
                    field.clone(),
                );
                *object.pointer_mut(&pointer).unwrap() = fields.into();
                return (object, format!("{pointer} + {key}: {field}"));
            }
            (_, Value::Array(items)) => {
                let extra = self
                    .values
                    .get(&format!("{name}[]"))
                    .map(|all| random.pick(all).clone());
                Some(
                    items
                        .iter()
                        .cloned()
                        .chain(if random.below(2) == 0 {
                            items.first().cloned()
                        } else {
                            extra
                        })
                        .collect(),
                )
            }
            (_, Value::Bool(flag)) => Some(json!(!flag)),
            (_, Value::Number(_)) => Some(json!(random.pick(&NUMBERS))),
            (5, Value::String(text)) => Some(json!(text.repeat(*random.pick(&[2, 8, 70])))),
            (6, Value::String(text)) => Some(json!(if random.below(2) == 0 {
                text.to_lowercase()
            } else {
                text.to_uppercase()
            })),
            _ if pointer.is_empty() => Some(seed.clone()),
            _ => Some(json!(random.pick(&TEXTS.split('|').collect::<Vec<_>>()))),
        };
        let Some(replacement) = replacement else {
            let (above, key) = pointer.rsplit_once('/').unwrap();
            match object.pointer_mut(above).unwrap() {
                Value::Array(items) => drop(items.remove(key.parse().unwrap())),
                holder => drop(
                    holder
                        .as_object_mut()
                        .unwrap()
                        .remove(&key.replace("~1", "/").replace("~0", "~")),
                ),
            }
            return (object, format!("{pointer} removed"));
        };
        let done = format!("{pointer} = {:.120}", replacement.to_string());
        *object.pointer_mut(&pointer).unwrap() = replacement;
        (object, done)
    }
}
