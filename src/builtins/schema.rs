//! Derives the JSON Schema of a built-in kind's `spec` from its type.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};

use crate::config;
use crate::value::Value;

/// It has no defaults: an API server would write them into `spec`, and so change a frozen parent's digest.
pub fn derive<S: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let generator = settings
        .with_transform(RecursiveTransform(tidy))
        .into_generator();
    let mut schema = Value::of(&generator.into_root_schema_for::<S>());
    config::close(&mut schema);
    schema
}

fn tidy(schema: &mut Schema) {
    schema.remove("default");
    schema.remove("title");
    if let Some(serde_json::Value::String(description)) = schema.get_mut("description") {
        *description = one_line_per_paragraph(description);
    }
}

fn one_line_per_paragraph(text: &str) -> String {
    let paragraphs: Vec<String> = text
        .split("\n\n")
        .map(|paragraph| paragraph.replace('\n', " "))
        .collect();
    paragraphs.join("\n\n")
}
