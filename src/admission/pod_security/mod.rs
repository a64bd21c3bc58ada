//! Pod Security Admission, from the labels of a pod's Namespace.

use super::{Finding, Request, World};

pub(super) fn check(_world: &World, _request: &Request, _findings: &mut Vec<Finding>) {}
