//! ServiceAccount. The server's own code checks only its metadata.

use crate::problem::{Code, Findings};
use crate::value::Value;

/// Server-side apply merges `secrets` by name, though the schema does not ask for one.
pub fn check_service_account<'v>(object: &'v Value, findings: &mut Findings<'v>) {
    for secret in object["secrets"].items() {
        if secret.as_map().is_some() && secret.get("name").is_none() {
            findings.field(Code::Required, secret, "name", "is required");
        }
    }
}
