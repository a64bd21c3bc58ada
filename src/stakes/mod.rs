//! What is at stake with an object: the data that goes with it, what guards that data, and the rights that it governs.

mod data;
pub mod keycloak;
mod rights;
mod safeguards;
pub mod stateful;
pub mod stateful_set;

pub use data::{Stake, lost_by_deleting, lost_by_replacing};
pub use rights::{Adding, CLOUD_ROLES, NAMESPACE_SWITCHES, rights};
pub use safeguards::lost_safeguards;

use crate::object::GroupKind;

/// Operators spell their kinds in different cases, as in `FileSystem` and `Filesystem`.
fn ends_in(kind: &str, word: &str) -> bool {
    let Some(start) = kind.len().checked_sub(word.len()) else {
        return false;
    };
    kind.as_bytes()[start..].eq_ignore_ascii_case(word.as_bytes())
}

fn is_realm(of: &GroupKind) -> bool {
    ends_in(&of.kind, "KeycloakRealm") || (of.kind == "Realm" && of.group.contains("keycloak"))
}
