//! The `spec` of a built-in kind: what its type must provide, and how a parent is read into it and expanded.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::build::{Build, invalid};
use super::child_type::ChildType;
use crate::logic::{Context, Expansion};
use crate::object::Object;
use crate::problem::Problem;
use crate::value::value;

/// The doc comments of such a type, and of the types within it, become `explain`, the JSON Schema and the CRD.
pub trait Spec: DeserializeOwned + JsonSchema {
    const CHILDREN: &[ChildType];

    fn expand(self, build: &mut Build);
}

pub fn expand<S: Spec>(parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
    let spec: S = parse_spec(parent)?;
    let mut build = Build::new(parent, *context);
    spec.expand(&mut build);
    build.finish()
}

/// Reads a parent's `spec` into its type.
pub fn parse_spec<S: DeserializeOwned>(parent: &Object) -> Result<S, Problem> {
    let spec = &parent.value["spec"];
    let parsed = if spec.is_set() {
        spec.parse()
    } else {
        value!({}).parse()
    };
    parsed.map_err(|error| invalid("spec", without_position(&error)))
}

/// The position is in JSON that the user never sees, and `serde_json` offers no message without it.
fn without_position(error: &serde_json::Error) -> String {
    let text = error.to_string();
    match text.split_once(" at line ") {
        Some((message, _position)) => message.into(),
        None => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parse_error_loses_its_position() {
        let error = value!("many").parse::<bool>().unwrap_err();
        assert_eq!(
            without_position(&error),
            r#"invalid type: string "many", expected a boolean"#
        );
    }
}
