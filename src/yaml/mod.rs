//! YAML as kubectl reads it, and the one way in which beget writes it.

mod emit;
mod parse;
mod scalar;
mod source;
#[cfg(test)]
pub mod tests;

use rayon::prelude::*;

pub use emit::{emit, emit_into, scalar as emit_scalar};
pub use parse::Duplicates;
pub use source::Source;

use crate::problem::{Code, Problem};
use crate::value::{self, Value};

#[derive(Clone, Debug)]
pub struct Document {
    pub value: Value,
    pub source: Source,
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
        problems.push(second.source.place(Problem::new(
            Code::YamlSyntax,
            "this file must hold one document",
        )));
    }
    let empty = || Document {
        value: Value::Null,
        source: Source::new(&file.into(), "", 1),
    };
    if problems.is_empty() {
        Ok(documents.pop().unwrap_or_else(empty))
    } else {
        Err(problems)
    }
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
    for (document, found) in parsed {
        problems.extend(found);
        documents.extend(document);
    }
    documents
}

/// Parses one of the documents that [`split`] found.
pub fn parse(source: Source, duplicates: Duplicates) -> (Option<Document>, Vec<Problem>) {
    let (value, problems) = parse::document(&source, duplicates);
    (
        value
            .filter(Value::is_set)
            .map(|value| Document { value, source }),
        problems,
    )
}

/// Cuts a stream at its `---` lines, as kubectl does, so that a fault in one document hides none in the next.
pub fn split(file: &str, text: &str) -> Vec<Source> {
    let file = file.into();
    let (mut sources, mut start, mut line) = (Vec::new(), 0, 1);
    let is_marker = |at: &usize| {
        matches!(
            text.as_bytes().get(at + 3),
            None | Some(b' ' | b'\t' | b'\n')
        )
    };
    for end in text
        .match_indices("\n---")
        .map(|(at, _)| at + 1)
        .filter(is_marker)
        .chain([text.len()])
    {
        let chunk = &text[start..end];
        if chunk.lines().any(|line| {
            !line.starts_with('%') && !matches!(line.trim_start().bytes().next(), None | Some(b'#'))
        }) {
            sources.push(Source::new(&file, chunk, line).after(sources.last()));
        }
        line += chunk.bytes().filter(|byte| *byte == b'\n').count();
        start = end;
    }
    sources
}

/// UTF-8, or with a byte-order mark UTF-16. Line ends become `\n`.
pub fn decode(file: &str, bytes: &[u8]) -> Result<String, Problem> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = rest.as_chunks::<2>();
        char::decode_utf16(pairs.iter().copied().map(unit))
            .collect::<Result<String, _>>()
            .ok()
            .filter(|_| odd.is_empty())
    };
    let text = match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => std::str::from_utf8(rest).ok().map(String::from),
    };
    let Some(text) = text.filter(|text| !text.contains('\0')) else {
        let valid = std::str::from_utf8(bytes).map_or_else(|error| error.valid_up_to(), |_| 0);
        let mut problem = Problem::new(
            Code::Encoding,
            "this file is not UTF-8, nor UTF-16 with a byte-order mark",
        )
        .hint("save it as UTF-8")
        .in_file(file);
        if let Some(location) = &mut problem.location {
            (location.line, location.column) =
                (bytes[..valid].split(|byte| *byte == b'\n').count(), 1);
        }
        return Err(problem);
    };
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text
    })
}

/// JSON has escapes that kubectl's YAML lacks, and needs no `---`. Text that is not clean JSON goes to the YAML
/// parser, which can say where the fault is.
fn read_json(file: &str, text: &str) -> Option<Vec<Document>> {
    let values = text
        .trim_start()
        .starts_with('{')
        .then(|| value::from_json_stream(text).ok())??;
    let (file, mut start, mut line) = (file.into(), 0, 1);
    let document = |(value, end)| {
        let chunk = &text[std::mem::replace(&mut start, end)..end];
        let source = Source::new(&file, chunk, line);
        line += chunk.matches('\n').count();
        Document { value, source }
    };
    Some(values.into_iter().map(document).collect())
}
