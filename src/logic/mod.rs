//! The contract between `render` and whatever turns a parent into children: a built-in kind or an engine.

pub mod compact;
mod context;
mod kind;
mod parent_schema;
mod schema_file;
mod spec_schema;
mod surroundings;
mod versions;

use std::collections::BTreeSet;

pub use context::{Context, MakeRoom, Observation, YieldedClaims};
pub use kind::{Canary, Elsewhere, Kind, Kinds};
pub use parent_schema::ParentSchema;
pub use schema_file::SchemaReader;
pub use spec_schema::SpecSchema;
pub use surroundings::{AmongInputs, Surroundings};
pub use versions::{Version, VersionListing, Versions};

use crate::object::{GroupKind, Object};
use crate::problem::Problem;
use crate::rendered::{Claim, Manager, ReleaseFacts};
use crate::value::{Str, Value};
use crate::yaml::Source;

/// Turns a parent into children. The parent has its defaults and has passed its schema.
pub trait Expander: Send + Sync {
    /// A problem without a location is about a field of the parent. If beget cannot tell what the children are, the
    /// problem that says so has the code `not-followed`, and need not be an error.
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>>;

    /// Whether this is another program, which might answer differently if asked again.
    fn is_external(&self) -> bool {
        false
    }

    /// Whether it heeds `Context::observed`.
    fn observes_children(&self) -> bool {
        false
    }

    /// Whether it calls [`Context::make_room`] itself. Otherwise that is done for the children that it returns.
    fn makes_room(&self) -> bool {
        false
    }

    /// Whether an extension has the last word on the children, so that they may be of any kind.
    fn is_extended(&self) -> bool {
        false
    }

    /// The Starlark files that it has loaded.
    fn files(&self) -> Vec<&str> {
        Vec::new()
    }

    /// A hook's CompositeController or DecoratorController.
    fn controller(&self) -> Option<&Value> {
        None
    }

    /// Who does its work in the cluster, while a parent is previewed.
    fn manager(&self) -> Manager {
        Manager::Other
    }
}

/// Rewrites all of an environment's objects at once.
pub trait LastStep: Send + Sync {
    fn apply(&self, objects: &[&Object]) -> Result<Vec<Rewritten>, Vec<Problem>>;

    /// The file to name in a problem with a new object.
    fn file(&self) -> &str;
}

/// An object as a [`LastStep`] leaves it.
pub struct Rewritten {
    /// The index of the object that it was, unless it is new.
    pub was: Option<usize>,
    pub object: Object,
}

#[derive(Default)]
pub struct Expansion {
    pub children: Vec<Value>,
    /// Warnings and notes. An error is returned in place of an expansion.
    pub warnings: Vec<Problem>,
    pub guesses: Vec<Guess>,
    pub claims: Vec<Claim>,
    pub parent: ParentEdit,
    /// What a child without a namespace gets, if that is not the parent's. If it is empty, the child gets none.
    pub namespace: Option<Str>,
    /// For each child, the document that a person would edit, if there is one. It may be shorter than `children`.
    pub written_in: Vec<Option<Source>>,
    /// The names of the CRDs that come from a chart's `crds/`.
    pub chart_crds: BTreeSet<Str>,
    /// Whether another program is sure to give the same again, and so need not be asked twice.
    pub is_repeatable: bool,
    pub release: Option<ReleaseFacts>,
}

/// A kind that the logic had to guess for want of its CRD, which may yet turn up among the children.
pub struct Guess {
    /// As the controller names it, such as `octopi`.
    pub resource: Str,
    pub kind: GroupKind,
    /// What to say if it does not.
    pub note: Problem,
}

/// What logic wants of the parent itself.
#[derive(Default)]
pub struct ParentEdit {
    /// Only a cluster has a place for it.
    pub status: Value,
    /// Labels and annotations, to merge into a parent that is kept.
    pub metadata: Value,
    /// The logic does not apply to this parent, so it passes through like a plain object.
    pub passes_through: bool,
}
