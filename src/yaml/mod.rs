//! YAML as kubectl reads it, and the one way in which beget writes it.

mod causes;
mod decode;
mod emit;
mod lines;
mod load;
mod outline;
mod parse;
mod readable;
mod repair;
mod scalar;
mod simple;
mod source;
#[cfg(test)]
pub mod tests;
mod verbatim;

use std::sync::Arc;

pub use decode::decode;
pub use emit::{emit, emit_into, scalar as emit_scalar};
pub use load::{Limit, Load};
pub use parse::{Duplicates, events};
pub use readable::check_readable;
pub use simple::read_simple;
pub use source::{Overlay, Source};
pub use verbatim::check_verbatim;

use crate::problem::{Code, Location, Problem};
use crate::text::shorten;
use crate::value::{self, JsonText, Value};

const LONGEST_OBJECT_NAME: usize = 300;

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    pub source: Source,
}

pub struct Parsed {
    /// `None` if it is empty, or one of the problems is an error.
    pub document: Option<Document>,
    pub problems: Vec<Problem>,
    /// For whoever keeps several documents, to hold their sum to a [`Limit`].
    pub load: Load,
}

/// Decodes a file of manifests and reads its documents. One with a problem is left out, and so is an empty one.
pub fn read(file: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Vec<Document> {
    let mut documents = read_bytes(file, bytes, problems);
    documents.retain(|Document { value, source }| {
        let Some(problem) = causes::not_a_manifest(source.text(), value) else {
            return true;
        };
        problems.push(source.place(problem));
        false
    });
    documents
}

fn read_bytes(file: &str, bytes: &[u8], problems: &mut Vec<Problem>) -> Vec<Document> {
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
    let mut documents = read_bytes(file, bytes, &mut problems);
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
    match read_json(file, text) {
        Ok(Some(documents)) => return documents,
        Ok(None) => {}
        Err(problem) => {
            problems.push(problem);
            return Vec::new();
        }
    }
    let sources = split(file, text);
    if sources.len() > Limit::FILE.objects {
        problems.push(Limit::FILE.too_many_objects().in_file(file));
        return Vec::new();
    }
    let read_document = |source: &Source| parse(source.clone(), duplicates);
    let limited = match &sources[..] {
        [only] => load::Limited {
            results: vec![read_document(only)],
            excess: None,
        },
        _ => Limit::FILE.read_all(&sources, read_document, |parsed| parsed.load),
    };
    let mut documents = Vec::with_capacity(limited.results.len());
    for one in limited.results {
        problems.extend(one.problems);
        documents.extend(one.document);
    }
    if let Some(excess) = limited.excess {
        problems.push(match documents.last() {
            Some(last) => at_document(excess, &last.value, &last.source),
            None => excess.in_file(file),
        });
        return Vec::new();
    }
    documents
}

/// Parses one of the documents that [`split`] found.
pub fn parse(source: Source, duplicates: Duplicates) -> Parsed {
    let parsed = parse::document(&source, duplicates);
    let mut problems = parsed.problems;
    let mut load = Load::default();
    let mut document = None;
    match parsed.value {
        // It counts as a problem, and not for its size as well.
        None if problems.iter().any(|problem| problem.code == Code::Limit) => {}
        None => load.size.values = parsed.values_given_up,
        Some(Value::Null) => {}
        Some(value) => match measure(&value, &source) {
            Ok(measured) => {
                load = measured;
                document = Some(Document { value, source });
            }
            Err(problem) => problems.push(problem),
        },
    }
    load.add_problems(&problems);
    Parsed {
        document,
        problems,
        load,
    }
}

fn measure(document: &Value, source: &Source) -> Result<Load, Problem> {
    let mut load = Load::default();
    load.add_document(document);
    match Limit::DOCUMENT.check(&load) {
        Ok(()) => Ok(load),
        Err(excess) => Err(at_document(excess, document, source)),
    }
}

fn at_document(mut problem: Problem, document: &Value, source: &Source) -> Problem {
    problem.object = object_name(document);
    let start = source.location(Default::default());
    problem.at(Location {
        text: None,
        ..start
    })
}

/// `Kind/namespace/name`, for a document that has not become an object.
fn object_name(document: &Value) -> Option<String> {
    let kind = document["kind"].as_str()?;
    let name = document["metadata"]["name"].as_str()?;
    let whole = match document["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{kind}/{namespace}/{name}"),
        None => format!("{kind}/{name}"),
    };
    Some(shorten(&whole, LONGEST_OBJECT_NAME))
}

/// Cuts a stream at its `---` lines, as kubectl does, so that a fault in one document hides none in the next.
///
/// It leaves out the empty documents. Past the limit of a file, the rest stays in one piece, which does not parse.
pub fn split(file: &str, text: &str) -> Vec<Source> {
    let file: Arc<str> = file.into();
    let mut sources = Vec::new();
    let mut start = 0;
    let mut first_line = 1;
    for end in separator_offsets(text).chain([text.len()]) {
        let is_past_limit = sources.len() > Limit::FILE.objects;
        if is_past_limit && end < text.len() {
            continue;
        }
        let chunk = &text[start..end];
        if has_content(chunk) {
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

/// Whether a piece of a stream is more than its `---`, comments and blanks.
fn has_content(chunk: &str) -> bool {
    match chunk.strip_prefix("---") {
        Some(rest) if !rest.starts_with('#') => rest.lines().any(is_content),
        Some(_) => true,
        // Directives come before the first `---`.
        None => chunk
            .lines()
            .any(|line| !line.starts_with('%') && is_content(line)),
    }
}

fn is_content(line: &str) -> bool {
    let trimmed = line.trim_start();
    if trimmed.starts_with('#') {
        return repair::hides_text(trimmed);
    }
    !trimmed.is_empty()
}

fn count_line_breaks(text: &str) -> usize {
    text.bytes().filter(|byte| *byte == b'\n').count()
}

/// JSON has escapes that kubectl's YAML lacks, and needs no `---`. `None` for text that is not clean JSON, which goes
/// to the YAML parser, as that can say where the fault is.
fn read_json(file: &str, text: &str) -> Result<Option<Vec<Document>>, Problem> {
    if !text.trim_start().starts_with('{') {
        return Ok(None);
    }
    if value::has_too_many_values(text.as_bytes()) && is_json(text) {
        return Err(Limit::FILE.too_many_values().in_file(file));
    }
    let Ok(texts) = value::from_json_stream(text) else {
        return Ok(None);
    };
    let shared_file: Arc<str> = file.into();
    let mut documents = Vec::new();
    let mut total = Load::default();
    let mut start = 0;
    let mut first_line = 1;
    for JsonText { value, end } in texts {
        let chunk = &text[start..end];
        let source = Source::new(&shared_file, chunk, first_line);
        total.add(measure(&value, &source)?);
        Limit::FILE
            .check(&total)
            .map_err(|excess| at_document(excess, &value, &source))?;
        documents.push(Document { value, source });
        first_line += count_line_breaks(chunk);
        start = end;
    }
    Ok(Some(documents))
}

fn is_json(text: &str) -> bool {
    let mut texts = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    texts.all(|text| text.is_ok())
}
