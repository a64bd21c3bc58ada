//! All that logic may know besides the parent.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Kinds, Surroundings};
use crate::config::Environment;
use crate::input::{Input, Inputs};
use crate::object::{GroupKind, Id, Object};
use crate::problem::Problem;
use crate::schema::Catalog;
use crate::value::{Str, Value};

/// Asks whether so many more bytes of a result may become values. In `serve`, other requests may have the memory.
pub type MakeRoom<'a> = &'a (dyn Fn(usize) -> Result<(), Problem> + Sync);

/// The PersistentVolumeClaims that a namespace's parents yield. To tell, their logic is run, so ask only in need.
pub trait YieldedClaims: Sync {
    fn find(&self, namespace: &str, name: &str) -> Option<Arc<Object>>;

    fn names(&self, namespace: &str) -> Vec<Str>;
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub environment: &'a Environment,
    pub inputs: &'a Inputs,
    /// It lacks the CRDs that are children, unless a guess has proved wrong without them.
    pub catalog: &'a Catalog,
    pub kinds: &'a Kinds,
    /// The digest of the parent's `spec` as written.
    pub digest: &'a str,
    /// The parent's.
    pub namespace: &'a str,
    /// Whether the same question has been asked before, to see if the answer holds.
    pub is_repeat: bool,
    /// What the cluster would hold after the first answer, if a hook is to be asked with that.
    pub observed: Option<Observation<'a>>,
    pub make_room: MakeRoom<'a>,
    pub surroundings: &'a dyn Surroundings,
    /// Whether the children are only looked at. Only then may they hold a placeholder.
    pub is_preview: bool,
    /// `None` while the logic runs only to show which claims it yields.
    pub yielded_claims: Option<&'a dyn YieldedClaims>,
}

#[derive(Clone, Copy)]
pub struct Observation<'a> {
    pub children: &'a [Object],
    pub status: &'a Value,
}

impl<'a> Context<'a> {
    /// Another input as logic sees it: a parent has its defaults.
    pub fn with_defaults<'o>(&self, object: &'o Object) -> Cow<'o, Value> {
        let id = &object.id;
        let mut value = Cow::Borrowed(&object.value);
        if let Some(kind) = self.kinds.get(&id.of)
            && let Ok(Some(schema)) = kind.for_parent(id).schema.of(&id.of, object.version())
            && schema.has_defaults()
        {
            schema.apply_defaults(value.to_mut());
        }
        value
    }

    /// The inputs that the built-in kind `name` expands, under whichever API group.
    pub fn builtin_inputs(self, name: &'a str) -> impl Iterator<Item = &'a Input> {
        self.kinds_served_by(name)
            .flat_map(move |of| self.inputs.list(of, None))
            .map(|input| &**input)
    }

    /// The same, in one namespace.
    pub fn builtin_inputs_in(
        self,
        name: &'a str,
        namespace: &'a str,
    ) -> impl Iterator<Item = &'a Input> {
        self.kinds_served_by(name)
            .flat_map(move |of| self.inputs.list(of, Some(namespace)))
            .map(|input| &**input)
    }

    pub fn builtin_input(self, kind: &'a str, namespace: &str, name: &str) -> Option<&'a Input> {
        for of in self.kinds_served_by(kind) {
            let id = Id {
                of: of.clone(),
                namespace: namespace.into(),
                name: name.into(),
            };
            if let Some(input) = self.inputs.get(&id) {
                return Some(input);
            }
        }
        None
    }

    fn kinds_served_by(self, name: &'a str) -> impl Iterator<Item = &'a GroupKind> {
        self.kinds
            .iter()
            .filter(move |(_, kind)| kind.builtin == Some(name))
            .map(|(of, _)| of)
    }
}
