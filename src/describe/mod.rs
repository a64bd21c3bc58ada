//! What an editor and a cluster need to know about a kind: its JSON Schema, its CRD and its controller.

mod controller;
pub mod editors;
mod schemas;

use crate::builtins;
use crate::input::Inputs;
use crate::object::GroupKind;
use crate::render::Definitions;

/// One kind of one environment.
pub struct Subject<'a> {
    pub definitions: &'a Definitions,
    pub inputs: &'a Inputs,
    pub of: &'a GroupKind,
    /// Leaves out the kind's other versions.
    pub only_version: Option<&'a str>,
}

impl Subject<'_> {
    /// The version to describe where there is room for only one: that of its parents, or else its best.
    pub fn version(&self) -> String {
        if let Some(version) = self.only_version {
            return version.into();
        }
        if let Some(parent) = self.inputs.list(self.of, None).first() {
            return parent.object.version().into();
        }
        if let Some(kind) = self.definitions.kinds.get(self.of)
            && let Some(best) = kind.schema.versions(self.of).first()
        {
            return best.name.to_string();
        }
        let served = self.definitions.catalog.versions(self.of);
        served.last().copied().unwrap_or(builtins::VERSION).into()
    }
}
