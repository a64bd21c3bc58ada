//! The `spec` of a source, and where it is written.

use super::fields::{self, Field};
use crate::input::Input;
use crate::object::Id;
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::value::{FieldPath, Value};
use crate::yaml::Source;

pub struct Declared {
    pub id: Id,
    pub spec: Value,
    /// Whether it is the cluster's own source, and no file defines it. Then `spec` is empty.
    pub is_installers: bool,
    /// The way to `spec` in its document.
    path: FieldPath,
    /// `None` if that is the parent's own, or if there is none.
    document: Option<Source>,
}

impl Declared {
    pub fn of(input: &Input) -> Declared {
        let mut spec = input.object.value["spec"].clone();
        if input.object.is_encrypted() {
            spec = placeholder::decrypted(&input.object).value["spec"].clone();
        }
        Declared {
            id: input.object.id.clone(),
            spec,
            is_installers: false,
            path: "spec".into(),
            document: Some(input.source.clone()),
        }
    }

    /// For one that a controller makes from the parent's field at `path`.
    pub fn in_parent(id: Id, spec: Value, path: &str) -> Declared {
        Declared {
            id,
            spec,
            is_installers: false,
            path: path.into(),
            document: None,
        }
    }

    /// The one that it is written in.
    pub fn file(&self) -> Option<&str> {
        self.document.as_ref().map(Source::file)
    }

    pub fn name(&self) -> String {
        name_of(&self.id)
    }

    /// Puts a problem at a field of `spec`, unless it has a place.
    pub fn at(&self, field: &str, problem: Problem) -> Problem {
        if problem.location.is_some() || !problem.path.is_empty() {
            return problem;
        }
        self.place(problem.field(self.path.clone().join(&field.into())))
    }

    /// The text of a field that must be there, and must be known.
    pub fn required(&self, field: &str) -> Result<&str, Problem> {
        let text = self.known(field)?.text();
        if text.is_empty() {
            let message = format!("{} needs a string in `{field}`", self.name());
            return Err(self.at(field, Problem::new(Code::InvalidSpec, message)));
        }
        Ok(text)
    }

    /// The text of a field, if it has any.
    pub fn optional(&self, field: &str) -> Result<Option<String>, Problem> {
        match self.known(field)? {
            Value::Null => Ok(None),
            Value::Str(text) if text.is_empty() => Ok(None),
            Value::Str(text) => Ok(Some(text.to_string())),
            other => {
                let message = format!("`{field}` must be a string, not {}", other.type_name());
                Err(self.at(
                    field,
                    Problem::new(Code::WrongType, message).hint("quote it"),
                ))
            }
        }
    }

    /// The source that a field names by `kind`, `name` and perhaps `namespace`.
    pub fn reference(&self, field: &str) -> Result<Id, Problem> {
        let kind = self.required(&format!("{field}.kind"))?;
        let name = self.required(&format!("{field}.name"))?;
        let namespace = self.optional(&format!("{field}.namespace"))?;
        Ok(super::id(
            kind,
            namespace.as_deref().unwrap_or(&self.id.namespace),
            name,
        ))
    }

    /// A field that says which files there are, so that nothing can stand in for it.
    pub fn known(&self, field: &str) -> Result<&Value, Problem> {
        let path = FieldPath::from(field);
        let value = path.follow(&self.spec).unwrap_or(&Value::Null);
        if placeholder::is_in(value) {
            let message = format!("only the cluster knows `{field}` of {}", self.name());
            return Err(self.at(field, Problem::new(Code::NotFollowed, message)));
        }
        Ok(value)
    }

    /// A warning for each field that the table lacks, and one if the source stands still.
    pub fn unfollowed(&self, table: &[Field]) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for warning in fields::unknown(&self.spec, table, &self.path) {
            warnings.push(self.place(warning));
        }
        if self.spec["suspend"].is_true() {
            let message = format!(
                "{} is suspended, so the cluster keeps the files that it last had",
                self.name()
            );
            let warning = Problem::new(Code::NotFollowed, message)
                .hint("beget shows what follows when it is resumed");
            warnings.push(self.at("suspend", warning));
        }
        warnings
    }

    fn place(&self, problem: Problem) -> Problem {
        match &self.document {
            Some(document) => document.place(problem),
            None => problem,
        }
    }
}

/// As Flux's own messages have it, without the API group.
pub fn name_of(id: &Id) -> String {
    format!("{} {}", id.of.kind, id.qualified_name())
}
