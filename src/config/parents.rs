//! One entry of `parents` in beget.yaml.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{DEFAULT_PARENTS, Environment, Place, Placed, file, relative_path};
use crate::object::GroupKind;
use crate::problem::Problem;
use crate::syntax::DNS_LABEL;
use crate::tree::{is_within, join, normalize};

#[derive(Clone)]
pub struct Parents {
    pub path: String,
    /// Whether beget.yaml leaves it unsaid.
    pub is_default: bool,
    /// For namespaced inputs that have none. It may hold `{folder}`.
    pub namespace: Option<Placed<String>>,
    pub namespaces: Option<Vec<String>>,
    pub kinds: Option<Vec<GroupKind>>,
    /// Whether `exclude` matches its YAML files in every environment that has it. One alone may well opt out.
    pub is_always_excluded: bool,
    /// The paths of all environments' parents, CRDs, patches and templates. What this entry passes over may be theirs.
    pub named_anywhere: Arc<[String]>,
}

impl Parents {
    pub(super) fn default_folder() -> Parents {
        Parents {
            is_default: true,
            ..Parents::unrestricted(DEFAULT_PARENTS.into())
        }
    }

    fn unrestricted(path: String) -> Parents {
        Parents {
            path,
            is_default: false,
            namespace: None,
            namespaces: None,
            kinds: None,
            is_always_excluded: false,
            named_anywhere: Arc::default(),
        }
    }

    pub(super) fn resolve(
        entry: &file::Parents,
        output: &str,
        place: &Place,
        problems: &mut Vec<Problem>,
    ) -> Parents {
        let parents = match entry {
            file::Parents::Path(path) => {
                Parents::unrestricted(relative_path(path, place, problems))
            }
            file::Parents::Tenants(tenants) => Parents {
                namespace: tenants.namespace.clone().map(|value| Placed {
                    value,
                    place: place.below("namespace"),
                }),
                namespaces: tenants.namespaces.clone(),
                kinds: tenants.kinds.as_deref().map(parse_kinds),
                ..Parents::unrestricted(relative_path(&tenants.path, place, problems))
            },
        };
        if let Err(problem) = parents.check_path(output, place) {
            problems.push(problem);
        }
        if let Some(namespace) = &parents.namespace {
            problems.extend(check_namespace(namespace, parents.path.contains('*')).err());
        }
        parents
    }

    fn check_path(&self, output: &str, place: &Place) -> Result<(), Problem> {
        let wildcards = self.path.matches('*').count();
        if wildcards > 1 {
            return Err(place
                .error("a path in `parents` may have one `*`")
                .hint("folders are read to any depth without one"));
        }
        let namespaces = self.namespaces.as_deref().unwrap_or_default();
        let uses_folder = namespaces
            .iter()
            .any(|namespace| namespace.contains("{folder}"));
        if uses_folder && wildcards == 0 {
            return Err(place.error("`{folder}` needs a `*` in `path`"));
        }
        if is_within(&self.path, output) {
            return Err(place.error(format!("`{}` is in the output folder", self.path)));
        }
        Ok(())
    }
}

/// For the key `namespace`. What a folder's name makes of it is checked once an input needs it.
pub(super) fn check_namespace(
    namespace: &Placed<String>,
    has_wildcard: bool,
) -> Result<(), Problem> {
    let Placed { value, place } = namespace;
    if value.contains("{folder}") && !has_wildcard {
        return Err(place.error("`{folder}` needs a `*` in `path`").hint(
            "write it in an entry of `parents`, as in `{path: teams/*, namespace: \"{folder}\"}`",
        ));
    }
    let sample = value.replace("{folder}", "a");
    if DNS_LABEL.accepts(&sample) {
        return Ok(());
    }
    let hint = if sample.contains('{') {
        "the only placeholder is `{folder}`"
    } else {
        "use at most 63 lower-case letters, digits and `-`"
    };
    Err(place
        .error(format!("`{value}` cannot be a namespace"))
        .hint(hint))
}

/// Tells each entry of `parents` what only all the environments together show.
pub(super) fn compare_across(environments: &mut [Environment]) {
    let named: Arc<[String]> = named_paths(environments).into_iter().collect();
    let mut in_use = BTreeSet::new();
    for environment in environments.iter() {
        for parents in &environment.parents {
            if !is_excluded(&parents.value.path, environment) {
                in_use.insert(parents.value.path.clone());
            }
        }
    }
    for environment in environments {
        for parents in &mut environment.parents {
            parents.value.is_always_excluded = !in_use.contains(&parents.value.path);
            parents.value.named_anywhere = named.clone();
        }
    }
}

fn named_paths(environments: &[Environment]) -> BTreeSet<String> {
    let mut named = BTreeSet::new();
    for environment in environments {
        for parents in &environment.parents {
            named.insert(parents.value.path.clone());
        }
        for crds in &environment.crds {
            named.insert(crds.path.clone());
        }
        for patch in &environment.patches {
            named.extend(patch.value.path.as_deref().map(normalize));
        }
        if let Some(template) = &environment.applier_template {
            named.insert(template.value.clone());
        }
    }
    named
}

/// A `*` stands for itself here, so only a glob that takes any name matches it.
fn is_excluded(path: &str, environment: &Environment) -> bool {
    let exclude = &environment.exclude;
    exclude.is_match(path) || exclude.is_match(join(path, "*.yaml"))
}

fn parse_kinds(names: &[String]) -> Vec<GroupKind> {
    names.iter().map(|name| GroupKind::parse(name)).collect()
}
