//! What is known of a family that a controller makes in the cluster, and that beget only looks at.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::input::Input;
use crate::object::Id;
use crate::value::Str;

pub struct Preview {
    /// The parent as the cluster has it, with the file that it is written in.
    pub parent: Arc<Input>,
    pub manager: Manager,
    /// The previewed parent that gives this one. `None` if it is in the output, or is where Flux starts.
    pub made_by: Option<Id>,
    /// The names of the CRDs in a chart's `crds/`, which are no part of the release.
    pub chart_crds: BTreeSet<Str>,
    /// The Secrets that its logic read. Their values may be anywhere in the children.
    pub secrets: Vec<Arc<Input>>,
}

/// Who creates, updates and deletes a previewed parent's children.
#[derive(Clone, Debug, PartialEq)]
pub enum Manager {
    KustomizeController,
    HelmController,
    /// Such as Metacontroller.
    Other,
}
