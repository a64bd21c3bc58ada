//! Files of Helm's values, as Flux reads and merges them.

use crate::problem::{Code, Problem};
use crate::tree::{self, Tree};
use crate::value::{Value, value};
use crate::yaml::{self, Duplicates};

/// Mappings merge deeply. A null stays, since Helm removes the chart's default for it.
pub fn merge(values: &mut Value, over: &Value) {
    for (key, value) in over.entries() {
        let existing = values.entry(key);
        if existing.as_map().is_some() && value.as_map().is_some() {
            merge(existing, value);
        } else {
            *existing = value.clone();
        }
    }
}

/// Each document of a text. An error quotes nothing of it and has no place, as the text may be a Secret's.
pub fn documents(name: &str, text: &str) -> Result<Vec<Value>, Problem> {
    let mut problems = Vec::new();
    let documents = yaml::read_text(name, text, Duplicates::Warn, &mut problems);
    if let Some(fault) = problems.iter().find(|problem| problem.is_error()) {
        let line = fault.location.as_ref().map_or(1, |location| location.line);
        let message = format!("{name} is not valid YAML, at its line {line}");
        return Err(Problem::new(fault.code, message));
    }
    let mut all = Vec::new();
    for document in documents {
        if document.value.as_map().is_none() {
            let message = format!(
                "{name} must be a mapping, not {}",
                document.value.type_name()
            );
            return Err(Problem::new(Code::WrongType, message));
        }
        all.push(document.value);
    }
    Ok(all)
}

pub fn documents_of_file(tree: &dyn Tree, path: &str) -> Result<Vec<Value>, Problem> {
    let bytes = tree::read_inside(tree, path)?;
    documents(&format!("`{path}`"), &yaml::decode(path, &bytes)?)
}

/// Go's YAML reader stops after one document.
pub fn first(documents: Vec<Value>) -> Value {
    documents.into_iter().next().unwrap_or(value!({}))
}
