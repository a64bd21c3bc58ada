//! One document's events to a value, with aliases, merges and tags.

use std::collections::HashMap;

use base64::Engine;
use granit_parser::{Event, Parser, ScalarKind, Span, StrInput, Tag};

use super::{Source, scalar};
use crate::problem::{Code, Problem, Severity, has_errors};
use crate::tree::MAX_BYTES;
use crate::value::{MAX_DEPTH, Str, Value};

const MAX_ALIASED_NODES: usize = 1_000_000;
/// Each repair parses the document again.
const MOST_REPAIRS: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    Refuse,
    /// The last one wins, with a warning: a chart's users cannot mend its output.
    Warn,
}

pub fn document(source: &Source, duplicates: Duplicates) -> (Option<Value>, Vec<Problem>) {
    let mut text = std::borrow::Cow::Borrowed(source.text());
    if !text.is_ascii() {
        text = text.replace('\u{85}', "\n").into(); // A line break in YAML 1.1.
    }
    if text.contains('#')
        && ["\"#", "'#", "]#", "}#"]
            .iter()
            .any(|pair| text.contains(pair))
    {
        for _ in 0..MOST_REPAIRS {
            let Some(at) = unspaced_comment(&text) else {
                break;
            };
            text.to_mut().insert(at, ' ');
        }
    }
    let (anchors, problems) = (HashMap::new(), Vec::new());
    let (seen, aliased) = (Size::default(), Size::default());
    let mut reader = Reader {
        events: events(&text),
        text: &text,
        source,
        duplicates,
        anchors,
        seen,
        aliased,
        problems,
    };
    let value = reader
        .document()
        .map_err(|problem| reader.problems.push(problem))
        .ok();
    (
        value.filter(|_| !has_errors(&reader.problems)),
        reader.problems,
    )
}

/// Where the parser stops at a comment with no space before it, as in `"x"#note`, which kubectl takes.
fn unspaced_comment(text: &str) -> Option<usize> {
    let marker = *events(text).find_map(Result::err)?.marker();
    let start: usize = text
        .split_inclusive('\n')
        .take(marker.line().saturating_sub(1))
        .map(str::len)
        .sum();
    let at = start + text[start..].char_indices().nth(marker.col())?.0;
    (text[at..].starts_with('#') && text[..at].ends_with(['"', '\'', ']', '}'])).then_some(at)
}

pub fn events(text: &str) -> Parser<'_, StrInput<'_>> {
    Parser::new_from_str_with_options(text, granit_parser::options! { emit_comments: false })
}

#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
}

impl Size {
    fn add(&mut self, other: Size) {
        self.nodes += other.nodes;
        self.bytes += other.bytes;
    }
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    source: &'a Source,
    duplicates: Duplicates,
    anchors: HashMap<usize, (Value, Size)>,
    /// The size of all that has been read, aliases expanded.
    seen: Size,
    /// The size of the copies that anchors and aliases have cost.
    aliased: Size,
    problems: Vec<Problem>,
}

struct Entry {
    key: Str,
    value: Value,
    span: Span,
    merged: bool,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Value, Problem> {
        let mut value = None;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(value.unwrap_or_default()),
                (event, span) if event.is_node() && value.is_some() => {
                    return Err(self.fault(
                        Code::YamlSyntax,
                        "a second document needs a `---` line before it",
                        span,
                    ));
                }
                (event, span) if event.is_node() => value = Some(self.node(event, span, 0)?),
                _ => {}
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        let error = match self.events.next_event() {
            Some(Ok(event)) => return Ok(event),
            Some(Err(error)) => error,
            None => return Ok((Event::stream_end(), Span::default())),
        };
        let (span, reason) = (Span::empty(*error.marker()), error.info());
        if reason.contains("recursion limit") || reason.contains("nesting") {
            return Err(self.too_deep(span));
        }
        // The parser's words can quote the text.
        let reason = if self.source.is_sensitive() {
            String::new()
        } else {
            format!(": {reason}")
        };
        let problem = self.fault(Code::YamlSyntax, format!("invalid YAML{reason}"), span);
        let line = self
            .text
            .lines()
            .nth(span.start.line().saturating_sub(1))
            .unwrap_or_default();
        Err(
            if self.text.lines().any(|line| line.starts_with("<<<<<<<")) {
                problem.hint("the file has merge conflict markers")
            } else if self.text.lines().any(|line| line.starts_with("```")) {
                problem.hint("remove the Markdown code fence")
            } else if line.trim_start_matches(' ').starts_with('\t') {
                problem.hint("indent with spaces, not tabs")
            } else if self.text.contains('\u{A0}') {
                problem.hint("the document has a no-break space (U+00A0), which YAML does not take for a space")
            } else {
                problem
            },
        )
    }

    fn fault(&self, code: Code, message: impl Into<String>, span: Span) -> Problem {
        Problem::new(code, message).at(self.source.location(span))
    }

    fn too_deep(&self, span: Span) -> Problem {
        self.fault(
            Code::Limit,
            format!("nesting is over the limit of {MAX_DEPTH} levels"),
            span,
        )
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Value, Problem> {
        let (before, anchor) = (self.seen, event.anchor_id().filter(|id| *id != 0));
        self.seen.nodes += 1;
        let value = match event {
            Event::Scalar {
                value, style, tag, ..
            } => self.scalar(&value, style.kind(), tag.as_deref(), span),
            Event::Alias { anchor_id, .. } => return self.alias(anchor_id, span, depth),
            _ if depth >= MAX_DEPTH => return Err(self.too_deep(span)),
            Event::SequenceStart { tag, .. } => {
                self.expect_tag(tag.as_deref(), "seq", span);
                self.list(depth + 1)?
            }
            other => {
                self.expect_tag(other.tag(), "map", span);
                self.mapping(depth + 1)?
            }
        };
        if let Some(id) = anchor {
            let size = Size {
                nodes: self.seen.nodes - before.nodes,
                bytes: self.seen.bytes - before.bytes,
            };
            self.copy(size, span)?;
            self.anchors.insert(id, (value.clone(), size));
        }
        Ok(value)
    }

    fn copy(&mut self, size: Size, span: Span) -> Result<(), Problem> {
        self.aliased.add(size);
        if self.aliased.nodes > MAX_ALIASED_NODES || self.aliased.bytes > MAX_BYTES {
            let message =
                "aliases expand this document past the limit of 64 MiB or a million nodes";
            return Err(self.fault(Code::Limit, message, span));
        }
        Ok(())
    }

    fn alias(&mut self, id: usize, span: Span, depth: usize) -> Result<Value, Problem> {
        let Some(&(_, size)) = self.anchors.get(&id) else {
            return Err(self.fault(
                Code::YamlSyntax,
                "this alias is inside its own anchor",
                span,
            ));
        };
        self.copy(size, span)?;
        self.seen.add(size);
        let value = &self.anchors[&id].0;
        if depth + height(value) > MAX_DEPTH {
            Err(self.too_deep(span))
        } else {
            Ok(value.clone())
        }
    }

    fn expect_tag(&mut self, tag: Option<&Tag>, expected: &str, span: Span) {
        if let Some(tag) = tag.filter(|tag| tag.core_suffix() != Some(expected)) {
            self.unknown_tag(tag, span);
        }
    }

    fn unknown_tag(&mut self, tag: &Tag, span: Span) {
        let name = if self.source.is_sensitive() {
            String::new()
        } else {
            format!(" `{}`", tag.original())
        };
        let problem = self.fault(
            Code::YamlTag,
            format!("unknown tag{name}"),
            span.tag_span().unwrap_or(span),
        );
        self.problems
            .push(problem.hint("kubectl would drop it; quote a value that starts with `!`"));
    }

    fn scalar(&mut self, text: &str, style: ScalarKind, tag: Option<&Tag>, span: Span) -> Value {
        self.seen.bytes += text.len();
        if let Some(tag) = tag {
            return self.tagged(text, tag, span);
        }
        match style {
            ScalarKind::Plain => scalar::resolve(text).unwrap_or_else(|| {
                let problem =
                    self.fault(Code::YamlSyntax, "Kubernetes has no infinity or NaN", span);
                self.problems
                    .push(problem.hint("quote it if it is a string"));
                Value::Null
            }),
            ScalarKind::SingleQuoted | ScalarKind::DoubleQuoted => {
                let written = span.slice(self.text).unwrap_or_default();
                if style == ScalarKind::DoubleQuoted
                    && written.contains("\\/")
                    && written.replace("\\\\", "").contains("\\/")
                {
                    let problem = self.fault(
                        Code::YamlSyntax,
                        "kubectl does not know the escape `\\/`",
                        span,
                    );
                    self.problems.push(problem.hint("write `/`"));
                }
                if written.is_ascii() {
                    text.into()
                } else {
                    trim_around_separators(text, written).into()
                }
            }
            _ => text.into(),
        }
    }

    fn tagged(&mut self, text: &str, tag: &Tag, span: Span) -> Value {
        let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
        let value = match (name.as_deref(), scalar::resolve(text)) {
            (Some("str" | "timestamp"), _) => Some(text.into()),
            (Some("int"), Some(value @ Value::Int(_)))
            | (Some("float"), Some(value @ (Value::Int(_) | Value::Float(_))))
            | (Some("bool"), Some(value @ Value::Bool(_)))
            | (Some("null"), Some(value @ Value::Null)) => Some(value),
            (Some("binary"), _) => {
                let bytes = base64::prelude::BASE64_STANDARD.decode(text.replace(['\n', ' '], ""));
                bytes
                    .ok()
                    .and_then(|bytes| String::from_utf8(bytes).ok())
                    .map(Value::from)
            }
            (Some("int" | "float" | "bool" | "null"), _) => None,
            _ => {
                self.unknown_tag(tag, span);
                return Value::Null;
            }
        };
        value.unwrap_or_else(|| {
            self.problems.push(self.fault(
                Code::YamlTag,
                format!("this value is not a `{}`", tag.original()),
                span,
            ));
            Value::Null
        })
    }

    fn list(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut items = Vec::new();
        while let (event, span) = self.next()?
            && event.is_node()
        {
            items.push(self.node(event, span, depth)?);
        }
        items.shrink_to_fit();
        Ok(Value::List(items))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut entries = Vec::new();
        while let (event, span) = self.next()?
            && event.is_node()
        {
            let plain = event
                .scalar()
                .filter(|(_, style)| style.kind() == ScalarKind::Plain && event.tag().is_none());
            let written = plain.map(|(text, _)| Str::from(text));
            let key = self.node(event, span, depth)?;
            let (event, value_span) = self.next()?;
            let value = self.node(event, value_span, depth)?;
            if written.as_deref() == Some("<<") {
                self.merge(&value, span, &mut entries);
            } else if let Some(key) = self.key(key, written.as_deref(), span) {
                entries.push(Entry {
                    key,
                    value,
                    span,
                    merged: false,
                });
            }
        }
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        for pair in entries.windows(2).filter(|pair| pair[0].key == pair[1].key) {
            self.repeated(&pair[0], &pair[1]);
        }
        Ok(entries
            .into_iter()
            .map(|entry| (entry.key, entry.value))
            .collect())
    }

    fn key(&mut self, key: Value, written: Option<&str>, span: Span) -> Option<Str> {
        let problem = match (key, written) {
            (Value::Str(key), _) => return Some(key),
            (key @ (Value::Null | Value::List(_) | Value::Map(_)), _) => self
                .fault(
                    Code::YamlKey,
                    format!("a key must be a string, not {}", key.type_name()),
                    span,
                )
                .hint("quote it; `{{ … }}` without quotes is a mapping"),
            (key, Some(written)) if !key.is_spelled(written) => self
                .fault(
                    Code::YamlKey,
                    format!("kubectl reads the key `{written}` as `{key}`"),
                    span,
                )
                .hint(format!("quote it: \"{written}\"")),
            (key, _) => return Some(key.to_string().into()),
        };
        self.problems.push(problem);
        None
    }

    fn merge(&mut self, value: &Value, span: Span, entries: &mut Vec<Entry>) {
        let maps = if let Value::List(maps) = value {
            maps
        } else {
            std::slice::from_ref(value)
        };
        // In a list, the first mapping wins.
        for map in maps.iter().rev() {
            if map.as_map().is_none() {
                self.problems.push(self.fault(
                    Code::YamlSyntax,
                    "`<<` takes a mapping or a list of mappings",
                    span,
                ));
            }
            let merged = |(key, value): &(Str, Value)| Entry {
                key: key.clone(),
                value: value.clone(),
                span,
                merged: true,
            };
            entries.extend(map.entries().iter().map(merged));
        }
    }

    fn repeated(&mut self, earlier: &Entry, later: &Entry) {
        let key = &later.key;
        let mut problem = match (earlier.merged, later.merged) {
            (true, _) => return,
            (false, true) => self
                .fault(
                    Code::DuplicateKey,
                    format!("this `<<` overrides `{key}`, which is set before it"),
                    later.span,
                )
                .hint("move the `<<` to the top of the mapping"),
            (false, false) => self
                .fault(
                    Code::DuplicateKey,
                    format!("the key `{key}` is repeated"),
                    later.span,
                )
                .hint("kubectl would keep only the last one"),
        };
        if self.duplicates == Duplicates::Warn {
            problem.severity = Severity::Warning;
        }
        self.problems
            .push(problem.also("first set here", self.source.location(earlier.span)));
    }
}

fn height(value: &Value) -> usize {
    let below = value
        .items()
        .iter()
        .chain(value.entries().iter().map(|(_, value)| value));
    below.map(|child| height(child) + 1).max().unwrap_or(0)
}

/// U+2028 and U+2029 break a line in YAML 1.1, so the blanks beside an unescaped one are indentation.
fn trim_around_separators(text: &str, written: &str) -> String {
    let mut text = text.to_owned();
    for separator in ["\u{2028}", "\u{2029}"]
        .into_iter()
        .filter(|separator| written.contains(separator))
    {
        let mut lines: Vec<&str> = text.split(separator).collect();
        for index in 1..lines.len() {
            lines[index - 1] = lines[index - 1].trim_end_matches([' ', '\t']);
            lines[index] = lines[index].trim_start_matches([' ', '\t']);
        }
        text = lines.join(separator);
    }
    text
}
