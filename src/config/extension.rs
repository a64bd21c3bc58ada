//! A kind's `extend` in beget.yaml.

use super::{Place, file, relative_path};
use crate::problem::Problem;

#[derive(Clone)]
pub struct Extension {
    pub starlark: Option<String>,
    pub schema: Option<String>,
    pub place: Place,
}

impl Extension {
    /// `None` if there is none, or an environment has taken all of it away.
    pub(super) fn resolve(
        written: Option<&file::Extension>,
        place: Place,
        problems: &mut Vec<Problem>,
    ) -> Option<Extension> {
        let written = written?;
        let mut path = |key: &str, path: &Option<String>| {
            Some(relative_path(path.as_ref()?, &place.below(key), problems))
        };
        let starlark = path("starlark", &written.starlark);
        let schema = path("schema", &written.schema);
        if starlark.is_some() || schema.is_some() {
            return Some(Extension {
                starlark,
                schema,
                place,
            });
        }
        if !place.below("starlark").is_written() && !place.below("schema").is_written() {
            let problem = place.error("`extend` needs `starlark`, `schema` or both");
            problems.push(problem.hint("for no extension, write `extend: null`"));
        }
        None
    }

    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.starlark.iter().chain(&self.schema)
    }
}
