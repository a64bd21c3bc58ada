//! A kind that has logic, as beget.yaml and the built-in kinds define it.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Expander, ParentSchema};
use crate::config::Coverage;
use crate::object::{GroupKind, Id, Scope};
use crate::pattern::Pattern;
use crate::problem::{Code, Problem};
use crate::schema::Catalog;

pub type Kinds = BTreeMap<GroupKind, Kind>;

pub struct Kind {
    pub scope: Scope,
    pub schema: ParentSchema,
    pub logic: Arc<dyn Expander>,
    /// The name of the built-in kind that this is, under whichever API group.
    pub builtin: Option<&'static str>,
    /// Whether a parent's `spec` says which of the repository's files run.
    pub names_files: bool,
    pub freeze: Option<Coverage>,
    pub keep: bool,
    pub canary: Option<Box<Canary>>,
    pub elsewhere: Option<Box<Elsewhere>>,
    /// About its files, from when they were read.
    pub warnings: Vec<Problem>,
}

/// For a kind whose files are those of a revision, or of another repository.
pub struct Elsewhere {
    /// Says so, for a problem with one of those files.
    pub note: String,
    /// The kinds that name files, such as HelmChart. Among this kind's children, they find them there too.
    pub wrapped: Kinds,
}

/// Where `ref` pins a kind's logic: the parents that use today's instead.
pub struct Canary {
    pub parents: Vec<Pattern>,
    pub today: Kind,
}

impl Kind {
    pub fn for_parent(&self, parent: &Id) -> &Kind {
        if let Some(canary) = &self.canary
            && canary.parents.iter().any(|pattern| pattern.matches(parent))
        {
            return &canary.today;
        }
        self
    }

    /// Whether its logic runs no other program, and reads no file that a parent names.
    pub fn is_pure(&self) -> bool {
        !self.logic.is_external() && !self.names_files
    }

    /// A parent that comes through the cluster's API may not choose which files run.
    pub fn servable(&self, of: &GroupKind) -> Result<(), Problem> {
        if self.names_files {
            let message = format!("a `{of}` names files, so it cannot be served");
            return Err(Problem::new(Code::Tenant, message).hint("wrap it in a kind of your own"));
        }
        Ok(())
    }

    /// For a kind without a schema whose CRD has turned up in a preview. Its controller sees the CRD's defaults.
    pub fn with_crd_from(&self, catalog: &Catalog, of: &GroupKind) -> Option<Kind> {
        if !matches!(self.schema, ParentSchema::None) {
            return None;
        }
        Some(Kind {
            scope: catalog.scope(of)?,
            schema: ParentSchema::Crd(catalog.clone()),
            logic: self.logic.clone(),
            freeze: None,
            canary: None,
            elsewhere: None,
            warnings: Vec::new(),
            ..*self
        })
    }

    pub fn freezes(&self, parent: &Id) -> bool {
        self.freeze
            .as_ref()
            .is_some_and(|freeze| freeze.covers(parent))
    }
}
