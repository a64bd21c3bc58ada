//! The JSON Schema of beget.yaml, which is derived from the types in `file`.

use std::sync::LazyLock;

use super::file;
use crate::problem::{Findings, Problem};
use crate::schema::Schema;
use crate::value::Value;
use crate::yaml::Document;

pub fn json_schema() -> Value {
    let mut schema = Value::of(&schemars::schema_for!(file::File));
    close(&mut schema);
    schema
}

/// Says outright what beget assumes, so that editors flag an unknown field too.
pub fn close(schema: &mut Value) {
    let declares_fields = schema["properties"].as_map().is_some() && schema["type"].is_set();
    if declares_fields && schema["additionalProperties"].is_null() {
        schema.set("additionalProperties", false);
    }
    for item in schema.items_mut() {
        close(item);
    }
    if let Value::Map(map) = schema {
        for (_, field) in map.iter_mut() {
            close(field);
        }
    }
}

pub(super) fn validate(document: &Document) -> Result<(), Vec<Problem>> {
    static SCHEMA: LazyLock<Schema> =
        LazyLock::new(|| Schema::from_json_schema(&json_schema()).expect("a derived schema"));
    let mut findings = Findings::default();
    SCHEMA.validate(&document.value, &mut findings);
    if findings.is_clean() {
        return Ok(());
    }
    let problems = findings.finish(&document.value).into_iter();
    Err(problems
        .map(|problem| document.source.place(problem))
        .collect())
}
