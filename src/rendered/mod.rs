//! What rendering gives.

use crate::value::FieldPath;

/// Something outside the cluster that only one parent can have.
#[derive(Clone)]
pub struct Claim {
    /// Such as "the IAM role `atlas`".
    pub what: String,
    pub field: FieldPath,
}
