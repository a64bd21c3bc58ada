//! What admission looks up by name and adds to a new object: its account, and its priority, runtime and storage classes.

use super::{Finding, World};
use crate::object::Object;

pub(super) fn fill(_world: &World, _object: &mut Object, _findings: &mut Vec<Finding>) {}
