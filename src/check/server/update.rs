//! Compares an object with its earlier self as the server does: with defaults filled in, and quantities by size.

use crate::problem::{Code, Findings, Problem};
use crate::quantity::Quantity;
use crate::value::{FieldPath, Str, Value};

pub const RECREATE: &str =
    "give the object a new name, or delete it by hand just before this is applied";

/// What the server fills in, by the field's name. Each name has one default in all that is compared here.
const DEFAULTS: &str = "dnsPolicy=ClusterFirst restartPolicy=Always schedulerName=default-scheduler \
    terminationGracePeriodSeconds=30 terminationMessagePath=/dev/termination-log terminationMessagePolicy=File \
    protocol=TCP scheme=HTTP timeoutSeconds=1 periodSeconds=10 successThreshold=1 failureThreshold=3 timeoutSeconds=0 \
    periodSeconds=0 successThreshold=0 failureThreshold=0 initialDelaySeconds=0 hostPort=0 defaultMode=420 \
    expirationSeconds=3600 readOnly=false stdin=false stdinOnce=false tty=false \
    hostNetwork=false hostPID=false hostIPC=false volumeMode=Filesystem podManagementPolicy=OrderedReady \
    completionMode=NonIndexed reclaimPolicy=Delete volumeBindingMode=Immediate preemptionPolicy=PreemptLowerPriority \
    status=True priority=0 divisor=0 iscsiInterface=default lun=0 partition=0";
/// Mappings whose keys are the user's.
const FREE: [&str; 7] = [
    "labels",
    "annotations",
    "matchLabels",
    "nodeSelector",
    "parameters",
    "volumeAttributes",
    "options",
];

#[derive(Clone, Copy)]
pub struct Update<'o, 'v> {
    pub old: &'o Value,
    pub new: &'v Value,
}

impl<'o, 'v> Update<'o, 'v> {
    /// Refuses a change to any of some dotted paths, and points at the first difference in each.
    pub fn keeps(self, paths: &[&str], hint: &str, f: &mut Findings<'v>) {
        for path in paths {
            let key = path.rsplit('.').next().unwrap_or_default();
            self.keeps_as(
                path,
                &settled(key, self.old.at(path)),
                &settled(key, self.new.at(path)),
                hint,
                f,
            );
        }
    }

    /// The same, for values that the caller has settled.
    pub fn keeps_as(self, path: &str, old: &Value, new: &Value, hint: &str, f: &mut Findings<'v>) {
        if old != new {
            self.refuse(
                FieldPath::from(path).join(&first_difference(old, new)),
                format!("`{path}` is immutable"),
                hint,
                f,
            );
        }
    }

    pub fn refuse(
        self,
        path: impl Into<FieldPath>,
        message: impl Into<String>,
        hint: &str,
        f: &mut Findings<'v>,
    ) {
        f.add(
            self.new,
            Problem::new(Code::Immutable, message)
                .field(path)
                .hint(hint),
        );
    }
}

/// The field `key`, without what only spells out a default. Null if nothing is left.
pub fn settled(key: &str, value: &Value) -> Value {
    let is_default = || {
        DEFAULTS
            .split_whitespace()
            .filter_map(|entry| entry.strip_prefix(key)?.strip_prefix('='))
            .any(|default| value == default || value.is_spelled(default))
    };
    let size = |value: &Value| {
        Quantity::of(value).map_or_else(|| value.clone(), |size| format!("{size:?}").into())
    };
    let each = |settle: &dyn Fn(&Str, &Value) -> Value| {
        value
            .entries()
            .iter()
            .map(|(name, field)| (name.clone(), settle(name, field)))
            .filter(|(_, field)| field.is_set())
            .collect()
    };
    let settled = match value {
        Value::Map(_) if FREE.contains(&key) => each(&|_, text| text.text().into()),
        Value::Map(_) if ["requests", "limits", "overhead"].contains(&key) => {
            each(&|_, amount| size(amount))
        }
        Value::Map(_) => each(&|name, field| match (key, name.as_str()) {
            ("fieldRef", "apiVersion") | ("httpGet", "path") if field == "v1" || field == "/" => {
                Value::Null
            }
            _ => settled(name, field),
        }),
        Value::List(items) => items
            .iter()
            .map(|item| {
                if item.as_map().is_some() {
                    settled("", item)
                } else {
                    item.clone()
                }
            })
            .collect::<Vec<_>>()
            .into(),
        _ if is_default() || (value == "" && key != "storageClassName") => Value::Null,
        _ if key == "sizeLimit" || key == "divisor" => size(value),
        _ => value.clone(),
    };
    let is_empty = matches!(&settled, Value::List(items) if items.is_empty())
        || settled.as_map().is_some_and(|map| map.is_empty());
    if is_empty { Value::Null } else { settled }
}

fn first_difference(old: &Value, new: &Value) -> FieldPath {
    let mut keys = new
        .entries()
        .iter()
        .chain(old.entries())
        .map(|(key, _)| key);
    let is_list = old.items().len() == new.items().len();
    match (
        keys.find(|key| old[key] != new[key]),
        old.items()
            .iter()
            .zip(new.items())
            .position(|(a, b)| a != b),
    ) {
        (Some(key), _) => FieldPath::default()
            .key(key)
            .join(&first_difference(&old[key], &new[key])),
        (_, Some(index)) if is_list => FieldPath::default()
            .index(index)
            .join(&first_difference(&old.items()[index], &new.items()[index])),
        _ => FieldPath::default(),
    }
}
