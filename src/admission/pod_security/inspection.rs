//! One pod under one version of a level, and the faults found in it so far.

use super::Level;
use crate::admission::{UNKNOWN, pod};
use crate::text::shorten;
use crate::value::Value;

/// More than there are checks. Only a long list of ports, say, gives so many.
const MOST_FAULTS: usize = 24;
const LONGEST_FAULT: usize = 200;

pub(super) struct Inspection<'a> {
    pub spec: &'a Value,
    pub annotations: &'a Value,
    pub level: Level,
    /// Such as 34.
    pub version: u32,
    faults: Vec<Fault<'a>>,
}

pub(super) struct Fault<'a> {
    pub what: String,
    pub fix: &'static str,
    /// The first field that has this fault, or what lacks the field.
    pub place: &'a Value,
    pub containers: Vec<&'a str>,
}

/// The pod's `spec` or one of its containers, which have many settings in common.
#[derive(Clone, Copy)]
pub(super) struct Holder<'a> {
    pub value: &'a Value,
    /// Its `securityContext`.
    context: &'a Value,
    /// `None` for the pod.
    container: Option<&'a str>,
}

impl<'a> Holder<'a> {
    fn new(value: &'a Value, container: Option<&'a str>) -> Holder<'a> {
        Holder {
            value,
            context: pod::reach(value, "securityContext"),
            container,
        }
    }

    /// A field of its `securityContext`.
    pub fn setting(self, keys: &str) -> &'a Value {
        pod::reach(self.context, keys)
    }
}

impl<'a> Inspection<'a> {
    pub fn new(pod: &'a Value, level: Level, version: u32) -> Inspection<'a> {
        Inspection {
            spec: &pod["spec"],
            annotations: pod.at("metadata.annotations"),
            level,
            version,
            faults: Vec::new(),
        }
    }

    pub fn pod(&self) -> Holder<'a> {
        Holder::new(self.spec, None)
    }

    pub fn containers(&self) -> impl Iterator<Item = Holder<'a>> + use<'a> {
        pod::containers(self.spec)
            .map(|container| Holder::new(container, Some(container["name"].text())))
    }

    /// From 1.35 on, some checks spare a pod whose root is not the node's.
    pub fn is_spared_by_user_namespace(&self) -> bool {
        let host_users = &self.spec["hostUsers"];
        self.version >= 35 && (*host_users == Value::Bool(false) || host_users == UNKNOWN)
    }

    /// From 1.25 on, the checks of what only Linux has spare a pod for Windows.
    pub fn is_spared_by_windows(&self) -> bool {
        let system = pod::reach(self.spec, "os.name");
        self.version >= 25 && (system == "windows" || system == UNKNOWN)
    }

    /// `field` is null if the fault is that it is absent.
    pub fn fail(&mut self, holder: Holder<'a>, field: &'a Value, what: &str, fix: &'static str) {
        let what = shorten(what, LONGEST_FAULT);
        if let Some(same) = self.faults.iter_mut().find(|fault| fault.what == what) {
            if same.containers.last().copied() != holder.container {
                same.containers.extend(holder.container);
            }
        } else if self.faults.len() < MOST_FAULTS {
            self.faults.push(Fault {
                what,
                fix,
                place: if field.is_set() { field } else { holder.value },
                containers: holder.container.into_iter().collect(),
            });
        }
    }

    pub fn into_faults(self) -> Vec<Fault<'a>> {
        self.faults
    }
}
