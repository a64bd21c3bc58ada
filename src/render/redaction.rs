//! Which Secrets are hidden in which problems.
//!
//! - A parent's own Secrets, today's and the earlier ones, are hidden in its problems before they leave its step.
//! - The Secrets among the inputs are hidden in all that `render` reports. Whoever collects further problems from a
//!   `Rendered` calls [`hide_secrets`] on those.

use super::Renderer;
use crate::input::Inputs;
use crate::layout::Folder;
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::secrets;

/// Logic can read the Secrets among the inputs, and pass their values on.
pub fn hide_secrets(inputs: &Inputs, problems: &mut [Problem]) {
    if quote_nothing(problems) {
        return;
    }
    let all = inputs.list(&GroupKind::new("", "Secret"), None);
    let readable = all.iter().filter(|input| input.encrypted.is_none());
    secrets::redact(problems, readable.map(|input| &input.object));
}

impl Renderer<'_> {
    /// Logic that talks may well repeat what it puts in a Secret, or put there before.
    pub(super) fn hide_own_secrets(
        &self,
        parent: &Id,
        children: &[Object],
        problems: &mut [Problem],
    ) {
        if quote_nothing(problems) {
            return;
        }
        let folder = Folder::of_parent(parent);
        let mut earlier = Vec::new();
        for copy in self.request.earlier.copies() {
            if let Some(family) = copy.family(&folder) {
                earlier.extend(family.files.unpack().objects_of_kind("Secret"));
            }
        }
        secrets::redact(problems, earlier.iter().chain(children));
    }
}

/// Most families have nothing but a note that a kind has no schema, and then no Secret needs to be read.
fn quote_nothing(problems: &[Problem]) -> bool {
    problems
        .iter()
        .all(|problem| problem.code == Code::NoSchema)
}
