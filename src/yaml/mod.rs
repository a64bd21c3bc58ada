//! YAML as kubectl reads it, and the one way in which beget writes it.

mod decode;
mod emit;
mod parse;
mod repair;
mod scalar;
mod source;
#[cfg(test)]
pub mod tests;

use std::sync::Arc;

use rayon::prelude::*;

pub use decode::decode;
pub use emit::{emit, emit_into, scalar as emit_scalar};
pub use parse::Duplicates;
pub use source::Source;

use crate::problem::{Code, Problem};
use crate::value::{self, JsonText, Value};

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    pub source: Source,
}

pub struct Parsed {
    /// `None` if it is empty, or one of the problems is an error.
    pub document: Option<Document>,
    pub problems: Vec<Problem>,
}

/// Decodes a file and reads its documents. One with a problem is left out, and so is an empty one.
pub fn read(file: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Vec<Document> {
    match decode(file, bytes) {
        Ok(text) => read_text(file, &text, Duplicates::Refuse, problems),
        Err(problem) => {
            problems.push(problem);
            Vec::new()
        }
    }
}

/// Reads a file that holds one document. An empty file is null.
pub fn read_one(file: &str, bytes: &[u8]) -> Result<Document, Vec<Problem>> {
    let mut problems = Vec::new();
    let mut documents = read(file, bytes, &mut problems);
    if let Some(second) = documents.get(1) {
        let problem = Problem::new(Code::YamlSyntax, "this file must hold one document");
        problems.push(second.source.place(problem));
    }
    if !problems.is_empty() {
        return Err(problems);
    }
    Ok(documents.pop().unwrap_or_else(|| Document {
        value: Value::Null,
        source: Source::new(&file.into(), "", 1),
    }))
}

pub fn read_text(
    file: &str,
    text: &str,
    duplicates: Duplicates,
    problems: &mut Vec<Problem>,
) -> Vec<Document> {
    if let Some(documents) = read_json(file, text) {
        return documents;
    }
    let parsed: Vec<_> = split(file, text)
        .into_par_iter()
        .map(|source| parse(source, duplicates))
        .collect();
    let mut documents = Vec::with_capacity(parsed.len());
    for one in parsed {
        problems.extend(one.problems);
        documents.extend(one.document);
    }
    documents
}

/// Parses one of the documents that [`split`] found.
pub fn parse(source: Source, duplicates: Duplicates) -> Parsed {
    let parsed = parse::document(&source, duplicates);
    let document = match parsed.value {
        None | Some(Value::Null) => None,
        Some(value) => Some(Document { value, source }),
    };
    Parsed {
        document,
        problems: parsed.problems,
    }
}

/// Cuts a stream at its `---` lines, as kubectl does, so that a fault in one document hides none in the next.
pub fn split(file: &str, text: &str) -> Vec<Source> {
    let file: Arc<str> = file.into();
    let mut sources = Vec::new();
    let mut start = 0;
    let mut first_line = 1;
    for end in separator_offsets(text).chain([text.len()]) {
        let chunk = &text[start..end];
        if chunk.lines().any(is_content) {
            let source = Source::new(&file, chunk, first_line).after(sources.last());
            sources.push(source);
        }
        first_line += count_line_breaks(chunk);
        start = end;
    }
    sources
}

/// Where each `---` line starts, unless it is the first line.
fn separator_offsets(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices("\n---")
        .map(|(line_break, _)| line_break + 1)
        .filter(|start| {
            let after_dashes = text.as_bytes().get(start + "---".len());
            matches!(after_dashes, None | Some(b' ' | b'\t' | b'\n'))
        })
}

/// Whether a line is more than a directive, a comment or blanks.
fn is_content(line: &str) -> bool {
    let trimmed = line.trim_start();
    !line.starts_with('%') && !trimmed.is_empty() && !trimmed.starts_with('#')
}

fn count_line_breaks(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

/// JSON has escapes that kubectl's YAML lacks, and needs no `---`. Text that is not clean JSON goes to the YAML
/// parser, which can say where the fault is.
fn read_json(file: &str, text: &str) -> Option<Vec<Document>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let texts = value::from_json_stream(text).ok()?;
    let file: Arc<str> = file.into();
    let mut documents = Vec::with_capacity(texts.len());
    let mut start = 0;
    let mut first_line = 1;
    for JsonText { value, end } in texts {
        let chunk = &text[start..end];
        let source = Source::new(&file, chunk, first_line);
        documents.push(Document { value, source });
        first_line += count_line_breaks(chunk);
        start = end;
    }
    Some(documents)
}
