//! The field of an object that a failed expression is most likely about.

use super::mentions::{Chain, Link, Mentions, Root};
use crate::value::{FieldPath, Value};

/// Each item costs a copy of the object and an evaluation.
const MOST_ITEMS_TRIED: usize = 16;

/// Whether the expression fails on another object too.
type Fails<'a> = &'a dyn Fn(&Value) -> bool;

/// In the request's object.
pub fn field(mentions: &Mentions, object: &Value, fails: Fails) -> FieldPath {
    deepest(mentions, Root::Object, object, fails)
}

/// In a parameter or a Namespace, where no item of a list is at fault.
pub fn field_read(mentions: &Mentions, root: Root, object: &Value) -> FieldPath {
    deepest(mentions, root, object, &|_| true)
}

/// The deepest field that the expression names and the object has. Of several, it is the first.
fn deepest(mentions: &Mentions, root: Root, object: &Value, fails: Fails) -> FieldPath {
    let mut culprits = Culprits {
        object,
        fails,
        found: Vec::new(),
    };
    let mut deepest = FieldPath::default();
    for chain in &mentions.guesses {
        if chain.root == root {
            let path = follow(chain, &mut culprits);
            if path.0.len() > deepest.0.len() {
                deepest = path;
            }
        }
    }
    deepest
}

/// As far as the object has it.
fn follow(chain: &Chain, culprits: &mut Culprits) -> FieldPath {
    let mut path = FieldPath::default();
    let mut value = culprits.object;
    for link in &chain.links {
        match link {
            Link::Key(key) => {
                let Some(field) = value.get(key) else {
                    break;
                };
                value = field;
                path = path.key(key);
            }
            Link::EachItem => {
                let Some(index) = culprits.in_list(&path, value.items()) else {
                    break;
                };
                value = &value.items()[index];
                path = path.index(index);
            }
        }
    }
    path
}

struct Culprits<'a> {
    object: &'a Value,
    fails: Fails<'a>,
    found: Vec<Culprit>,
}

struct Culprit {
    list: FieldPath,
    index: Option<usize>,
}

impl Culprits<'_> {
    fn in_list(&mut self, list: &FieldPath, items: &[Value]) -> Option<usize> {
        if let Some(known) = self.found.iter().find(|known| known.list == *list) {
            return known.index;
        }
        let index = self.search(list, items);
        self.found.push(Culprit {
            list: list.clone(),
            index,
        });
        index
    }

    /// The first item with which alone the expression fails. If it fails with none too, no item is at fault.
    fn search(&self, list: &FieldPath, items: &[Value]) -> Option<usize> {
        if items.is_empty() || items.len() > MOST_ITEMS_TRIED {
            return None;
        }
        let mut object = self.object.clone();
        *list.follow_mut(&mut object)? = Value::List(Vec::new());
        if (self.fails)(&object) {
            return None;
        }
        for (index, item) in items.iter().enumerate() {
            *list.follow_mut(&mut object)? = Value::List(vec![item.clone()]);
            if (self.fails)(&object) {
                return Some(index);
            }
        }
        None
    }
}
