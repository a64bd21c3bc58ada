//! The namespace that beget.yaml has for an input that names none.

use std::sync::Arc;

use super::Input;
use crate::config::{Environment, Placed};
use crate::object::Id;
use crate::problem::{Code, Problem};
use crate::syntax::DNS_LABEL;
use crate::tree::is_within;

const SUGGESTION: &str = "beget.yaml can give a default: `namespace: NAME`, or `parents: [{path: teams/*, namespace: \"{folder}\"}]`";

pub struct DefaultNamespace {
    /// With a folder's name for `{folder}`, so it need not be valid.
    pub name: Placed<String>,
    /// Another that `parents` gives the same file, with as much right.
    pub rival: Option<Placed<String>>,
}

/// The default namespace for what is below one root of an entry of `parents`.
pub(super) struct Offer {
    pub namespace: Placed<String>,
    pub root: String,
    pub is_by_wildcard: bool,
}

impl DefaultNamespace {
    /// The one for a file. `offers` are in the order of `parents`.
    pub(super) fn among(offers: &[Arc<Offer>]) -> Option<Arc<DefaultNamespace>> {
        let mut standing: Vec<&Offer> = Vec::new();
        for offer in offers {
            standing.retain(|earlier| !offer.is_narrower_than(earlier) && !offer.replaces(earlier));
            if !standing
                .iter()
                .any(|earlier| earlier.is_narrower_than(offer))
            {
                standing.push(offer);
            }
        }
        let name = standing.first()?.namespace.clone();
        let rival = standing
            .iter()
            .find(|other| other.namespace.value != name.value);
        Some(Arc::new(DefaultNamespace {
            rival: rival.map(|other| other.namespace.clone()),
            name,
        }))
    }

    /// The one for inputs that get none from their entry of `parents`.
    pub fn of_environment(environment: &Environment) -> Option<Arc<DefaultNamespace>> {
        let name = environment.namespace.clone()?;
        Some(Arc::new(DefaultNamespace { name, rival: None }))
    }
}

impl Offer {
    fn is_narrower_than(&self, other: &Offer) -> bool {
        if self.root == other.root {
            !self.is_by_wildcard && other.is_by_wildcard
        } else {
            is_within(&self.root, &other.root)
        }
    }

    /// Whether an environment says again what it inherits.
    fn replaces(&self, earlier: &Offer) -> bool {
        self.root == earlier.root
            && self.is_by_wildcard == earlier.is_by_wildcard
            && self.namespace.place.environment() != earlier.namespace.place.environment()
    }
}

impl Input {
    /// Gives it the default namespace, if it has no namespace and there is one. Its kind must not be cluster-scoped.
    pub fn take_default_namespace(&mut self) -> Result<(), Problem> {
        let Some(default) = &self.default_namespace else {
            return Ok(());
        };
        if !self.object.id.namespace.is_empty() {
            return Ok(());
        }
        if let Some(problem) = self.obstacle_to(default) {
            return Err(problem.at(self.location()));
        }
        let name = default.name.value.as_str();
        self.object.id.namespace = name.into();
        self.object.value.entry("metadata").set("namespace", name);
        self.has_default_namespace = true;
        Ok(())
    }

    fn obstacle_to(&self, default: &DefaultNamespace) -> Option<Problem> {
        let id = &self.object.id;
        let name = &default.name.value;
        let problem = if self.encrypted.is_some() {
            let message =
                format!("{id} is encrypted, so it cannot be given the namespace `{name}`");
            Problem::new(Code::Encrypted, message).hint(
                "beget copies a SOPS file byte for byte; set `metadata.namespace` with `sops`",
            )
        } else if let Some(rival) = &default.rival {
            let other = &rival.value;
            let message = format!(
                "{id} has no namespace, and `parents` gives it both `{name}` and `{other}`"
            );
            Problem::new(Code::Config, message)
                .hint("set `metadata.namespace`, or leave its file with one `namespace`")
                .also(format!("`{other}` is from here"), rival.place.location())
        } else if !DNS_LABEL.accepts(name) {
            let message =
                format!("{id} has no namespace, and its path gives `{name}`, which cannot be one");
            Problem::new(Code::Config, message).hint(
                "set `metadata.namespace`, or move it to a folder whose name has only lower-case letters, digits and `-`",
            )
        } else {
            return None;
        };
        Some(problem.also(
            format!("`{name}` is from here"),
            default.name.place.location(),
        ))
    }

    /// Makes it as it was written, for a kind that has turned out to be cluster-scoped.
    pub fn drop_default_namespace(&mut self) {
        if self.has_default_namespace {
            self.object.id.namespace.clear();
            self.object.value.entry("metadata").remove("namespace");
            self.has_default_namespace = false;
        }
    }

    /// The identity that it will have if its kind is namespaced.
    pub fn id_if_namespaced(&self, environment: &Environment) -> Id {
        let of_entry = self.default_namespace.as_ref().map(|default| &default.name);
        let mut id = self.object.id.clone();
        if id.namespace.is_empty()
            && let Some(name) = of_entry.or(environment.namespace.as_ref())
        {
            id.namespace = name.value.as_str().into();
        }
        id
    }

    /// For a problem with its namespace, which its own file may not show.
    pub fn explain_namespace(&self, problem: Problem) -> Problem {
        match &self.default_namespace {
            Some(default) if self.has_default_namespace => {
                let label = format!("`{}` is from here", default.name.value);
                problem.also(label, default.name.place.location())
            }
            _ => problem,
        }
    }

    /// Tells those who have left out its namespace that there can be a default.
    pub fn suggest_default_namespace(&self, problems: &mut [Problem]) {
        // Flux applies its files as they are, and an encrypted one is copied whole.
        if self.is_made || self.encrypted.is_some() || !self.object.id.namespace.is_empty() {
            return;
        }
        for problem in problems {
            if problem.code == Code::MissingNamespace {
                problem.notes.push(SUGGESTION.into());
            }
        }
    }
}
