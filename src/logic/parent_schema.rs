//! Where a kind's parents get their schema from, and in which versions.

use std::cmp::Reverse;
use std::sync::LazyLock;

use super::versions::not_served;
use super::{SpecSchema, VersionListing, Versions};
use crate::check::deprecated_version;
use crate::object::GroupKind;
use crate::problem::{Problem, Severity};
use crate::schema::{Catalog, Lookup, Schema};

pub enum ParentSchema {
    None,
    /// Its logic says what it cannot read, whichever release of the CRD the cluster has.
    OwnChecks,
    /// The kind failed to load, so its schema and its scope may be unknown.
    Unloaded,
    /// One schema for any version. It is made when first needed, as most runs use few of the built-in kinds.
    Spec(Box<LazyLock<SpecSchema, Box<dyn FnOnce() -> SpecSchema + Send>>>),
    /// A schema for each version. No other version exists.
    Versions(Versions),
    /// A catalog that holds the kind's CRD.
    Crd(Catalog),
}

impl ParentSchema {
    pub fn lazily(make: impl FnOnce() -> SpecSchema + Send + 'static) -> ParentSchema {
        ParentSchema::Spec(Box::new(LazyLock::new(Box::new(make))))
    }

    /// The schema of a whole parent. An error says that the version is not served.
    pub fn of(&self, kind: &GroupKind, version: &str) -> Result<Option<&Schema>, Problem> {
        match self {
            ParentSchema::None | ParentSchema::OwnChecks | ParentSchema::Unloaded => Ok(None),
            ParentSchema::Spec(spec) => Ok(Some(&spec.of_parent)),
            ParentSchema::Versions(versions) => match versions.named(version) {
                Some(found) if found.listing.is_served => Ok(Some(&found.schema.of_parent)),
                _ => Err(not_served(kind, version, &self.versions(kind))),
            },
            ParentSchema::Crd(catalog) => match catalog.lookup(kind, version) {
                Lookup::Found(served) => Ok(Some(served.schema)),
                Lookup::Unknown => Ok(None),
                Lookup::Refused(problem) => match &self.versions(kind)[..] {
                    [] => Err(problem),
                    known => Err(not_served(kind, version, known)),
                },
            },
        }
    }

    /// `None` unless the version's schema is from a file, or is a built-in kind's.
    pub fn spec(&self, version: &str) -> Option<&SpecSchema> {
        match self {
            ParentSchema::Spec(spec) => Some(spec),
            ParentSchema::Versions(versions) => Some(&versions.named(version)?.schema),
            _ => None,
        }
    }

    /// The name of the kind's resource, if a CRD under `schema` has it.
    pub fn plural(&self) -> Option<&str> {
        match self {
            ParentSchema::Versions(versions) => versions.plural.as_deref(),
            _ => None,
        }
    }

    /// The best comes first. There are none if any version will do.
    pub fn versions(&self, kind: &GroupKind) -> Vec<VersionListing> {
        match self {
            ParentSchema::Versions(versions) => {
                best_first(versions.all.iter().map(|one| one.listing.clone()).collect())
            }
            ParentSchema::Crd(catalog) => versions_in(catalog, kind),
            _ => Vec::new(),
        }
    }

    /// The warning for a version that has a schema, but should not be used. `catalog` is the environment's.
    pub fn warning(&self, kind: &GroupKind, version: &str, catalog: &Catalog) -> Option<Problem> {
        let ParentSchema::Spec(spec) = self else {
            return deprecation(kind, version, &self.versions(kind));
        };
        if spec.is_deprecated() {
            return Some(deprecated_version(kind, version, "", &[]));
        }
        // One file holds for any version, so only a CRD beside it can tell that this one is a slip.
        let known = versions_in(catalog, kind);
        let is_served = |listing: &VersionListing| listing.name == version && listing.is_served;
        if !known.is_empty() && !known.iter().any(is_served) {
            let mut problem = not_served(kind, version, &known);
            problem.severity = Severity::Warning;
            return Some(problem);
        }
        deprecation(kind, version, &known)
    }
}

fn versions_in(catalog: &Catalog, kind: &GroupKind) -> Vec<VersionListing> {
    match catalog.crd(kind) {
        Some(crd) => best_first(VersionListing::all_of(crd)),
        None => Vec::new(),
    }
}

fn best_first(mut listings: Vec<VersionListing>) -> Vec<VersionListing> {
    listings.sort_by_key(|listing| Reverse(listing.preference()));
    listings
}

fn deprecation(kind: &GroupKind, version: &str, known: &[VersionListing]) -> Option<Problem> {
    let own = known.iter().find(|listing| listing.name == version)?;
    let warning = own.deprecation.as_ref()?;
    let mut current = Vec::new();
    for listing in known {
        if listing.is_served && listing.deprecation.is_none() {
            current.push(listing.name.as_str());
        }
    }
    Some(deprecated_version(kind, version, warning, &current))
}
