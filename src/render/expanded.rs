//! How a parent's logic is run, and what it has given.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::frozen::Frozen;
use super::guesses::OpenGuess;
use super::trial::MetParents;
use crate::input::Input;
use crate::logic::{Observation, Surroundings};
use crate::object::Object;
use crate::problem::Problem;
use crate::rendered::{Claim, GuardedParent, ReleaseFacts};
use crate::schema::Catalog;
use crate::value::{Size, Str, Value};
use crate::yaml::Source;

#[derive(Clone, Copy)]
pub enum Attempt<'a> {
    First,
    /// To see whether the answer holds.
    Repeat,
    /// The same, but the top parent's hook observes its first answer.
    Observing(Observation<'a>),
    /// Only to learn which claims it yields, for another parent's sake.
    ForClaims,
}

/// What logic is run with.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub attempt: Attempt<'a>,
    pub catalog: &'a Catalog,
    /// The cluster, if the children are only looked at.
    pub preview: Option<&'a dyn Surroundings>,
}

pub struct Expanded {
    pub parent: Parent,
    /// In the order of the logic. The nested parents are not among them, unless they are kept.
    pub children: Vec<Child>,
}

/// All that goes with a parent from step to step, but its children.
pub struct Parent {
    pub input: Arc<Input>,
    /// The digest of its `spec` as written.
    pub spec_digest: String,
    pub problems: Vec<Problem>,
    pub guesses: Vec<OpenGuess>,
    /// Whether its logic was given the CRDs that are children too.
    pub has_seen_all_crds: bool,
    pub claims: Vec<Claim>,
    /// Itself and its nested parents, if their kinds have rules with `oldSelf`.
    pub guarded: Vec<GuardedParent>,
    /// What its hook wants in its status.
    pub status: Value,
    /// The labels and annotations that a decorator's hook wants on it, if it is rendered alone.
    pub metadata: Value,
    /// Whether another program had a part in its children, and might give others if asked again.
    pub is_external: bool,
    /// Whether some of its children are missing.
    pub has_failed: bool,
    /// The problems with the code `not-followed`, before any level is applied.
    pub unfollowed: Vec<Problem>,
    /// The names of the CRDs that come from a chart's `crds/`.
    pub chart_crds: BTreeSet<Str>,
    /// Those of them that another parent's folder has.
    pub crds_held_elsewhere: BTreeSet<Str>,
    pub release: Option<ReleaseFacts>,
    pub frozen: Frozen,
    /// Of all that it yields, nested parents included.
    pub size: Size,
    /// How much of its problems is in the totals already, if it has had to wait.
    pub counted_problem_bytes: usize,
    /// Only in a trial.
    pub met: Option<Box<MetParents>>,
}

#[derive(Clone)]
pub struct Child {
    pub object: Object,
    pub role: Role,
    /// The document that a person would edit, if its logic knows of one.
    pub written_in: Option<Box<Source>>,
}

#[derive(Clone)]
pub enum Role {
    /// It is as the logic gave it. If it needs a namespace, it gets this one.
    Given { namespace: Str },
    /// A parent that is to be applied too. It has been settled already.
    KeptParent,
}

impl Parent {
    pub fn new(input: Arc<Input>, spec_digest: String) -> Parent {
        Parent {
            input,
            spec_digest,
            problems: Vec::new(),
            guesses: Vec::new(),
            has_seen_all_crds: false,
            claims: Vec::new(),
            guarded: Vec::new(),
            status: Value::Null,
            metadata: Value::Null,
            is_external: false,
            has_failed: false,
            unfollowed: Vec::new(),
            chart_crds: BTreeSet::new(),
            crds_held_elsewhere: BTreeSet::new(),
            release: None,
            frozen: Frozen::No,
            size: Size::default(),
            counted_problem_bytes: 0,
            met: None,
        }
    }
}
