//! One entry of `parents` in beget.yaml.

use super::{DEFAULT_PARENTS, Place, file, relative_path};
use crate::object::GroupKind;
use crate::problem::Problem;
use crate::tree::is_within;

#[derive(Clone)]
pub struct Parents {
    pub path: String,
    /// Whether beget.yaml leaves it unsaid.
    pub is_default: bool,
    pub namespaces: Option<Vec<String>>,
    pub kinds: Option<Vec<GroupKind>>,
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
            namespaces: None,
            kinds: None,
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
                path: relative_path(&tenants.path, place, problems),
                is_default: false,
                namespaces: tenants.namespaces.clone(),
                kinds: tenants.kinds.as_deref().map(parse_kinds),
            },
        };
        if let Err(problem) = parents.check_path(output, place) {
            problems.push(problem);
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

fn parse_kinds(names: &[String]) -> Vec<GroupKind> {
    names.iter().map(|name| GroupKind::parse(name)).collect()
}
