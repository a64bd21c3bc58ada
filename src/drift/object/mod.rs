//! One rendered object against the same object as a cluster returns it, with its `managedFields`.

use crate::admission::stored;
use crate::applier::Handler;
use crate::diff::{self, FieldChange};
use crate::object::Object;
use crate::schema::Catalog;
use crate::value::{FieldPath, Value};

/// What is known besides the two objects.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    /// The applier, or the controller of the previewed parent.
    pub handler: Handler<'a>,
    /// Whether an autoscaler in the cluster has this object as its target.
    pub is_autoscaled: bool,
}

pub struct Drifted {
    /// Empty if the two agree, as far as they could be compared.
    pub fields: Vec<Field>,
    /// The cluster's object, trimmed to what is compared. A Secret's values are not masked.
    pub live: Object,
    /// Git's object likewise. It differs from `live` only in `fields`.
    pub wanted: Object,
    /// What could not be compared. This is not agreement.
    pub unseen: Vec<Unseen>,
    /// Differences that are not drift, as the applier was told to leave them.
    pub excused: Vec<Excused>,
    /// Git's fields that another manager holds too. They stay in the cluster when Git drops them.
    pub co_owners: Vec<CoOwner>,
    /// The key of an annotation in which an earlier applier has left a copy of the object, a Secret's values included.
    pub leftover_copy: Option<String>,
}

pub struct Field {
    /// `before` is the cluster's, and `after` is Git's. A Secret's values are masked.
    pub change: FieldChange,
    /// Who holds the field in the cluster, sorted. Nobody holds one that was removed.
    pub managers: Vec<String>,
    /// Whether the applier's next sync leaves the cluster's value as it is.
    pub stays: bool,
}

pub struct Unseen {
    pub path: FieldPath,
    pub why: Unknown,
}

/// Why beget does not know Git's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    Encrypted,
    /// A preview's stand-in for a value that only the cluster has, or that varies.
    Placeholder,
}

pub struct Excused {
    pub paths: Vec<FieldPath>,
    /// As it follows "because of".
    pub because: String,
}

pub struct CoOwner {
    pub manager: String,
    pub paths: Vec<FieldPath>,
}

pub fn compare(wanted: &Object, live: &Object, context: &Context) -> Drifted {
    let shape = context.catalog.shape(wanted);
    let mut wanted = stored::with_defaults(context.catalog, wanted.clone());
    let mut live = stored::with_defaults(context.catalog, live.clone());
    if context.is_autoscaled
        && let Some(spec) = wanted.value.get_mut("spec")
    {
        spec.remove("replicas");
    }
    keep_keys_of(&wanted.value, &mut live.value);
    let mut fields = Vec::new();
    for change in diff::compare(&live, &wanted, shape) {
        fields.push(Field {
            change,
            managers: Vec::new(),
            stays: false,
        });
    }
    Drifted {
        fields,
        live,
        wanted,
        unseen: Vec::new(),
        excused: Vec::new(),
        co_owners: Vec::new(),
        leftover_copy: None,
    }
}

fn keep_keys_of(wanted: &Value, live: &mut Value) {
    if let Value::Map(map) = live {
        map.retain(|key, _| wanted.get(key).is_some());
        for (key, field) in map.iter_mut() {
            keep_keys_of(&wanted[key.as_str()], field);
        }
    }
    for (item, wanted_item) in live.items_mut().iter_mut().zip(wanted.items()) {
        keep_keys_of(wanted_item, item);
    }
}
