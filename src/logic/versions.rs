//! The versions in which a kind's parents may be written.

use std::cmp::Reverse;

use super::SpecSchema;
use crate::object::{GroupKind, Scope, join_api_version};
use crate::problem::{Code, Problem};
use crate::schema::Crd;
use crate::value::Str;

/// What the files under a kind's `schema` say, where they name its versions.
pub struct Versions {
    pub all: Vec<Version>,
    /// Set if they were a CRD.
    pub plural: Option<Str>,
    pub scope: Option<Scope>,
}

pub struct Version {
    pub listing: VersionListing,
    pub schema: SpecSchema,
}

/// What a CRD says of a version, besides its schema.
#[derive(Clone)]
pub struct VersionListing {
    pub name: Str,
    pub is_served: bool,
    pub is_storage: bool,
    /// If it is deprecated, what to tell its users, which may be empty.
    pub deprecation: Option<Str>,
}

impl Versions {
    /// Unless one is marked, the newest that is in use becomes the storage version.
    pub fn new(mut all: Vec<Version>) -> Versions {
        if !all.iter().any(|version| version.listing.is_storage)
            && let Some(best) = all.iter_mut().max_by_key(|one| one.listing.preference())
        {
            best.listing.is_storage = true;
        }
        Versions {
            all,
            plural: None,
            scope: None,
        }
    }

    /// The same versions, each with another schema.
    pub fn with_schemas(
        &self,
        mut change: impl FnMut(&SpecSchema) -> Result<SpecSchema, Problem>,
    ) -> Result<Versions, Problem> {
        let mut all = Vec::new();
        for version in &self.all {
            all.push(Version {
                listing: version.listing.clone(),
                schema: change(&version.schema)?,
            });
        }
        Ok(Versions {
            all,
            plural: self.plural.clone(),
            scope: self.scope,
        })
    }

    pub fn named(&self, name: &str) -> Option<&Version> {
        self.all.iter().find(|version| version.listing.name == name)
    }
}

/// As Kubernetes orders versions, from the last that it would choose.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Maturity {
    /// A name such as `first`.
    Other(Reverse<Str>),
    Alpha {
        major: u64,
        minor: u64,
    },
    Beta {
        major: u64,
        minor: u64,
    },
    Stable {
        major: u64,
    },
}

/// Ordered by its fields, with the best last.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Preference {
    is_served: bool,
    is_current: bool,
    maturity: Maturity,
}

impl VersionListing {
    pub fn served(name: &str) -> VersionListing {
        VersionListing {
            name: name.into(),
            is_served: true,
            is_storage: false,
            deprecation: None,
        }
    }

    /// There are none if the CRD cannot be parsed, which a lookup in it reports.
    pub fn all_of(crd: &Crd) -> Vec<VersionListing> {
        let mut listings = Vec::new();
        for version in crd.versions().unwrap_or_default() {
            listings.push(VersionListing {
                name: version.name.clone(),
                is_served: crd.served.contains(&version.name),
                is_storage: crd.storage == version.name,
                deprecation: version.deprecation.clone(),
            });
        }
        listings
    }

    pub fn preference(&self) -> Preference {
        let other = || Maturity::Other(Reverse(self.name.clone()));
        Preference {
            is_served: self.is_served,
            is_current: self.deprecation.is_none(),
            maturity: maturity(&self.name).unwrap_or_else(other),
        }
    }
}

fn maturity(name: &str) -> Option<Maturity> {
    let numbers = name.strip_prefix('v')?;
    if let Some((major, minor)) = numbers.split_once("alpha") {
        return Some(Maturity::Alpha {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
        });
    }
    if let Some((major, minor)) = numbers.split_once("beta") {
        return Some(Maturity::Beta {
            major: major.parse().ok()?,
            minor: minor.parse().ok()?,
        });
    }
    Some(Maturity::Stable {
        major: numbers.parse().ok()?,
    })
}

/// The error for a version that is not among those served.
pub fn not_served(of: &GroupKind, version: &str, known: &[VersionListing]) -> Problem {
    let api_version = join_api_version(&of.group, version);
    let message = format!("`{}` is not served in `{api_version}`", of.kind);
    let problem = Problem::new(Code::ApiVersion, message).field("apiVersion");
    let mut choices = Vec::new();
    for listing in known.iter().filter(|listing| listing.is_served) {
        let name = join_api_version(&of.group, &listing.name);
        choices.push(match listing.deprecation {
            Some(_) => format!("`{name}` (deprecated)"),
            None => format!("`{name}`"),
        });
    }
    if choices.is_empty() {
        return problem.hint("none of its versions has `served: true`");
    }
    problem.hint(format!("use {}", choices.join(" or ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_preferred_as_kubernetes_does() {
        let best_first = [
            "v10",
            "v2",
            "v1",
            "v11beta2",
            "v10beta3",
            "v3beta1",
            "v12alpha1",
            "v11alpha2",
            "foo1",
            "foo10",
        ];
        let mut sorted = best_first;
        sorted.sort();
        sorted.sort_by_key(|name| Reverse(VersionListing::served(name).preference()));
        assert_eq!(sorted, best_first);
    }
}
