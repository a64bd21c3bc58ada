//! Finds out whether Helm would download a part of a chart's `values.schema.json`.

use crate::value::{Value, from_json};

/// Whether it refers to a document that it does not hold itself.
pub fn is_remote(bytes: &[u8]) -> bool {
    let Ok(schema) = from_json(bytes) else {
        return false;
    };
    let mut held = Vec::new();
    collect(&schema, "$id", &mut held);
    let mut wanted = Vec::new();
    collect(&schema, "$ref", &mut wanted);
    collect(&schema, "$schema", &mut wanted);
    wanted.iter().any(|document| {
        let is_built_in = document.contains("://json-schema.org/") || document.starts_with("urn:");
        !document.is_empty() && !is_built_in && !held.iter().any(|id| id.ends_with(document))
    })
}

fn collect<'a>(schema: &'a Value, keyword: &str, documents: &mut Vec<&'a str>) {
    if let Some(address) = schema[keyword].as_str() {
        documents.extend(address.split('#').next());
    }
    for (_, field) in schema.entries() {
        collect(field, keyword, documents);
    }
    for item in schema.items() {
        collect(item, keyword, documents);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_document_is_remote() {
        let cases = [
            (r##"{"$ref": "#/$defs/a"}"##, false),
            (
                r##"{"$schema": "http://json-schema.org/draft-07/schema#"}"##,
                false,
            ),
            (
                r##"{"$id": "https://example.com/a.json", "$ref": "a.json#/b"}"##,
                false,
            ),
            (
                r##"{"$id": "https://example.com/a.json", "$ref": "b.json"}"##,
                true,
            ),
            (
                r##"{"anyOf": [{"$ref": "https://example.com/b.json#/c"}]}"##,
                true,
            ),
        ];
        for (schema, expected) in cases {
            assert_eq!(is_remote(schema.as_bytes()), expected, "{schema}");
        }
    }
}
