//! The authorizer's functions. They compile, but only the cluster knows who may do what.

use super::{Function, function};
use crate::admission::cel::datum::Stop;

const NARROW: &str = "ResourceCheck.(string) ResourceCheck";

pub const FUNCTIONS: &[Function] = &[
    declared("path", "Authorizer.(string) PathCheck"),
    declared("group", "Authorizer.(string) GroupCheck"),
    declared("serviceAccount", "Authorizer.(string string) Authorizer"),
    declared("resource", "GroupCheck.(string) ResourceCheck"),
    declared("subresource", NARROW),
    declared("namespace", NARROW),
    declared("name", NARROW),
    declared("fieldSelector", NARROW),
    declared("labelSelector", NARROW),
    declared(
        "check",
        "PathCheck.(string) Decision; ResourceCheck.(string) Decision",
    ),
    declared("allowed", "Decision.() bool"),
    declared("errored", "Decision.() bool"),
    declared("reason", "Decision.() string"),
    declared("error", "Decision.() string"),
];

const fn declared(name: &'static str, signatures: &'static str) -> Function {
    function(name, signatures, |_| {
        Err(Stop::Unknown("it asks the authorizer"))
    })
}
