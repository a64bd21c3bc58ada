//! A LimitRange's defaults and bounds.

use super::{Finding, Request, World};
use crate::object::Object;

pub(super) fn fill(_world: &World, _object: &mut Object) {}

pub(super) fn check(_world: &World, _request: &Request, _findings: &mut Vec<Finding>) {}
