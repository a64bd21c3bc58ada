//! One document's events to a value, with aliases, merges and tags.

use std::collections::HashMap;

use base64::Engine;
use granit_parser::{ErrorKind, Event, Parser, ScalarKind, ScanError, Span, StrInput, Tag};

use super::outline::Mark;
use super::{Limit, Source, causes, read_simple, repair, scalar};
use crate::problem::{Code, Problem, Severity, has_errors, slips};
use crate::tree::MAX_BYTES;
use crate::value::{MAX_DEPTH, MAX_VALUES, Str, Value, fitted};

const MAX_ALIASED_NODES: usize = 1_000_000;
/// Of errors, and of warnings, in one document.
const MOST_PROBLEMS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Duplicates {
    Refuse,
    /// The last one wins, with a warning: a chart's users cannot mend its output.
    Warn,
}

pub struct ParsedValue {
    /// `None` if one of the problems is an error.
    pub value: Option<Value>,
    pub problems: Vec<Problem>,
    /// Without a value, how many had been read.
    pub values_given_up: usize,
}

pub fn document(source: &Source, duplicates: Duplicates) -> ParsedValue {
    match read_simple(source.text()) {
        Some(value) => ParsedValue {
            value: Some(value),
            problems: Vec::new(),
            values_given_up: 0,
        },
        None => in_full(source, duplicates),
    }
}

pub fn in_full(source: &Source, duplicates: Duplicates) -> ParsedValue {
    let text = repair::before_parsing(source.text());
    let mut reader = Reader {
        events: events(&text),
        text: &text,
        source,
        duplicates,
        anchors: HashMap::new(),
        seen: Size::default(),
        copied: Size::default(),
        keys: 0,
        problems: Vec::new(),
        errors: 0,
        warnings: 0,
    };
    let result = reader.document();
    let values_given_up = reader.values_read();
    let mut problems = reader.problems;
    let value = match result {
        Ok(_) if has_errors(&problems) => None,
        Ok(value) => Some(value),
        Err(problem) => {
            problems.push(problem);
            None
        }
    };
    ParsedValue {
        value,
        problems,
        values_given_up,
    }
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

    fn since(self, earlier: Size) -> Size {
        Size {
            nodes: self.nodes - earlier.nodes,
            bytes: self.bytes - earlier.bytes,
        }
    }
}

struct Anchor {
    value: Value,
    size: Size,
}

struct Reader<'a> {
    events: Parser<'a, StrInput<'a>>,
    text: &'a str,
    source: &'a Source,
    duplicates: Duplicates,
    anchors: HashMap<usize, Anchor>,
    /// The size of all that has been read, aliases expanded.
    seen: Size,
    /// The size of the copies that anchors and aliases have cost.
    copied: Size,
    /// How many of the nodes that have been read are keys.
    keys: usize,
    /// Those after which reading goes on. One that ends it is returned.
    problems: Vec<Problem>,
    errors: usize,
    warnings: usize,
}

struct Entry {
    key: Str,
    value: Value,
    mark: Mark,
    /// Whether a `<<` brought it in.
    is_merged: bool,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Value, Problem> {
        if let Some(span) = repair::comment_that_hides_text(self.text) {
            let message =
                "this comment has U+2028 or U+2029, and kubectl reads what follows as content";
            return Err(self
                .fault(Code::YamlSyntax, message, span)
                .hint("remove the character, or make it an ordinary line break"));
        }
        let mut value = None;
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::StreamEnd { .. }) {
                return Ok(value.unwrap_or_default());
            }
            if !event.is_node() {
                continue;
            }
            if value.is_some() {
                return Err(self.second_document(span));
            }
            value = Some(self.node(event, span, 0)?);
        }
    }

    fn second_document(&self, span: Span) -> Problem {
        let message = "a second document needs a `---` line before it";
        let problem = self.fault(Code::YamlSyntax, message, span);
        self.with_cause(problem, span)
    }

    fn values_read(&self) -> usize {
        self.seen.nodes.saturating_sub(self.keys)
    }

    fn report(&mut self, problem: Problem) {
        let count = if problem.is_error() {
            &mut self.errors
        } else {
            &mut self.warnings
        };
        *count += 1;
        if *count <= MOST_PROBLEMS {
            self.problems.push(problem);
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Problem> {
        match self.events.next_event() {
            Some(Ok(event)) => Ok(event),
            Some(Err(error)) => Err(self.syntax_error(&error)),
            None => Ok((Event::stream_end(), Span::default())),
        }
    }

    fn syntax_error(&self, error: &ScanError) -> Problem {
        let span = Span::empty(*error.marker());
        // The parser looks ahead in flow style, so it can reach its own limit before we reach ours.
        if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
            return self.too_deep(span);
        }
        // The parser's words can quote the text.
        let message = if self.source.is_sensitive() {
            "invalid YAML".to_owned()
        } else {
            format!("invalid YAML: {}", error.info())
        };
        let problem = self.fault(Code::YamlSyntax, message, span);
        self.with_cause(problem, span)
    }

    fn with_cause(&self, problem: Problem, span: Span) -> Problem {
        match causes::of_syntax_error(self.text, span.start.line()) {
            Some(cause) => problem.hint(cause),
            None => problem,
        }
    }

    fn fault(&self, code: Code, message: impl Into<String>, span: Span) -> Problem {
        Problem::new(code, message).at(self.source.location(span))
    }

    fn too_deep(&self, span: Span) -> Problem {
        let message = format!("nesting is over the limit of {MAX_DEPTH} levels");
        self.fault(Code::Limit, message, span)
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Value, Problem> {
        let seen_before = self.seen;
        let anchor_id = event.anchor_id().filter(|id| *id != 0);
        self.seen.nodes += 1;
        if self.values_read() > MAX_VALUES {
            let location = self.source.location(span);
            return Err(Limit::DOCUMENT.too_many_values().at(location));
        }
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
        if let Some(id) = anchor_id {
            let size = self.seen.since(seen_before);
            self.count_copy(size, span)?;
            let value = value.clone();
            self.anchors.insert(id, Anchor { value, size });
        }
        Ok(value)
    }

    fn count_copy(&mut self, size: Size, span: Span) -> Result<(), Problem> {
        self.copied.add(size);
        if self.copied.nodes > MAX_ALIASED_NODES || self.copied.bytes > MAX_BYTES {
            let message =
                "aliases expand this document past the limit of 64 MiB or a million nodes";
            return Err(self.fault(Code::Limit, message, span));
        }
        Ok(())
    }

    fn alias(&mut self, id: usize, span: Span, depth: usize) -> Result<Value, Problem> {
        // An anchor is recorded when its node ends.
        let Some(&Anchor { size, .. }) = self.anchors.get(&id) else {
            let message = "this alias is inside its own anchor";
            return Err(self.fault(Code::YamlSyntax, message, span));
        };
        self.count_copy(size, span)?;
        self.seen.add(size);
        let value = &self.anchors[&id].value;
        if depth + value.height() > MAX_DEPTH {
            return Err(self.too_deep(span));
        }
        Ok(value.clone())
    }

    fn expect_tag(&mut self, tag: Option<&Tag>, expected: &str, span: Span) {
        if let Some(tag) = tag
            && tag.core_suffix() != Some(expected)
        {
            self.unknown_tag(tag, span);
        }
    }

    fn unknown_tag(&mut self, tag: &Tag, span: Span) {
        // A password that starts with `!` reads as a tag.
        let message = if self.source.is_sensitive() {
            "unknown tag".to_owned()
        } else {
            format!("unknown tag `{}`", tag.original())
        };
        let problem = self
            .fault(Code::YamlTag, message, span.tag_span().unwrap_or(span))
            .hint("kubectl would drop it; quote a value that starts with `!`");
        self.report(problem);
    }

    fn scalar(&mut self, text: &str, style: ScalarKind, tag: Option<&Tag>, span: Span) -> Value {
        self.seen.bytes += text.len();
        if let Some(tag) = tag {
            return self.tagged_scalar(text, tag, span);
        }
        match style {
            ScalarKind::Plain => self.plain_scalar(text, span),
            ScalarKind::SingleQuoted | ScalarKind::DoubleQuoted => {
                self.quoted_scalar(text, style, span)
            }
            _ => text.into(),
        }
    }

    fn plain_scalar(&mut self, text: &str, span: Span) -> Value {
        if let Some(value) = scalar::resolve(text) {
            return value;
        }
        let problem = self
            .fault(Code::YamlSyntax, "Kubernetes has no infinity or NaN", span)
            .hint("quote it if it is a string");
        self.report(problem);
        Value::Null
    }

    fn quoted_scalar(&mut self, text: &str, style: ScalarKind, span: Span) -> Value {
        let written = span.slice(self.text).unwrap_or_default();
        if style == ScalarKind::DoubleQuoted && has_escaped_slash(written) {
            let message = "kubectl does not know the escape `\\/`";
            let problem = self.fault(Code::YamlSyntax, message, span);
            self.report(problem.hint("write `/`"));
        }
        if written.is_ascii() {
            text.into()
        } else {
            repair::trim_around_separators(text, written).into()
        }
    }

    fn tagged_scalar(&mut self, text: &str, tag: &Tag, span: Span) -> Value {
        let name = tag.suffix_in_namespace("tag:yaml.org,2002:");
        let resolved = scalar::resolve(text);
        let value = match name.as_deref() {
            Some("str" | "timestamp") => Some(text.into()),
            Some("int") => resolved.filter(|value| matches!(value, Value::Int(_))),
            Some("float") => resolved.filter(|value| value.as_number().is_some()),
            Some("bool") => resolved.filter(|value| matches!(value, Value::Bool(_))),
            Some("null") => resolved.filter(Value::is_null),
            Some("binary") => decode_binary(text),
            _ => {
                self.unknown_tag(tag, span);
                return Value::Null;
            }
        };
        if value.is_none() {
            let message = format!("this value is not a `{}`", tag.original());
            self.report(self.fault(Code::YamlTag, message, span));
        }
        value.unwrap_or_default()
    }

    fn list(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut items = Vec::new();
        while let (event, span) = self.next()?
            && event.is_node()
        {
            items.push(self.node(event, span, depth)?);
        }
        Ok(Value::List(fitted(items)))
    }

    fn mapping(&mut self, depth: usize) -> Result<Value, Problem> {
        let mut entries = Vec::new();
        match self.read_entries(depth, &mut entries) {
            Ok(()) => {}
            Err(problem) if depth == 1 => return Err(name_object(problem, &entries)),
            Err(problem) => return Err(problem),
        }
        entries.sort_by(|a, b| a.key.cmp(&b.key));
        for [earlier, later] in entries.array_windows() {
            if earlier.key == later.key {
                self.repeated_key(earlier, later, depth);
            }
        }
        Ok(entries
            .into_iter()
            .map(|entry| (entry.key, entry.value))
            .collect())
    }

    fn read_entries(&mut self, depth: usize, entries: &mut Vec<Entry>) -> Result<(), Problem> {
        while let (event, span) = self.next()?
            && event.is_node()
        {
            let plain_key = plain_text(&event);
            self.keys += 1;
            let key = self.node(event, span, depth)?;
            let (event, value_span) = self.next()?;
            let value = self.node(event, value_span, depth)?;
            if plain_key.as_deref() == Some("<<") {
                self.merge(&value, span, entries);
            } else if let Some(key) = self.key(key, plain_key.as_deref(), span) {
                entries.push(Entry {
                    key,
                    value,
                    mark: Mark::of(span),
                    is_merged: false,
                });
            }
        }
        Ok(())
    }

    /// A key as a string. `written` is its text, if it has neither quotes nor a tag.
    fn key(&mut self, key: Value, written: Option<&str>, span: Span) -> Option<Str> {
        if let Value::Str(key) = key {
            return Some(key);
        }
        if matches!(key, Value::Null | Value::List(_) | Value::Map(_)) {
            let message = format!("a key must be a string, not {}", key.type_name());
            let hint = match key {
                // Without quotes, `{{ … }}` is a mapping whose key is a mapping.
                Value::Map(_) => slips::BRACES,
                _ => "quote it",
            };
            let problem = self.fault(Code::YamlKey, message, span).hint(hint);
            self.report(problem);
            return None;
        }
        if let Some(written) = written
            && !key.is_spelled(written)
        {
            let message = format!("kubectl reads the key `{written}` as `{key}`");
            let problem = self
                .fault(Code::YamlKey, message, span)
                .hint(format!("quote it: \"{written}\""));
            self.report(problem);
            return None;
        }
        Some(key.to_string().into())
    }

    /// Adds the entries that a `<<` brings in.
    fn merge(&mut self, value: &Value, span: Span, entries: &mut Vec<Entry>) {
        let maps = match value {
            Value::List(maps) => maps,
            _ => std::slice::from_ref(value),
        };
        // In a list, the first mapping wins.
        for map in maps.iter().rev() {
            if map.as_map().is_none() {
                let message = "`<<` takes a mapping or a list of mappings";
                self.report(self.fault(Code::YamlSyntax, message, span));
            }
            for (key, value) in map.entries() {
                entries.push(Entry {
                    key: key.clone(),
                    value: value.clone(),
                    mark: Mark::of(span),
                    is_merged: true,
                });
            }
        }
    }

    fn repeated_key(&mut self, earlier: &Entry, later: &Entry, depth: usize) {
        // What a `<<` brings in is there to be overridden.
        if earlier.is_merged {
            return;
        }
        let key = &later.key;
        let mut problem = if later.is_merged {
            let message = format!("this `<<` overrides `{key}`, which is set before it");
            self.fault(Code::DuplicateKey, message, later.mark.span())
                .hint("move the `<<` to the top of the mapping")
        } else {
            let message = format!("the key `{key}` is repeated");
            let is_field_of_every_object =
                depth == 1 && matches!(key.as_str(), "apiVersion" | "kind");
            let hint = if is_field_of_every_object {
                "if another object starts here, put a `---` line before it"
            } else {
                "kubectl would keep only the last one"
            };
            self.fault(Code::DuplicateKey, message, later.mark.span())
                .hint(hint)
        };
        if self.duplicates == Duplicates::Warn {
            problem.severity = Severity::Warning;
        }
        let first = self.source.location(earlier.mark.span());
        self.report(problem.also("first set here", first));
    }
}

/// Says which object is over a limit, if the fields that have been read show that.
fn name_object(mut problem: Problem, entries: &[Entry]) -> Problem {
    if problem.code == Code::Limit {
        let known = entries
            .iter()
            .filter(|entry| matches!(entry.key.as_str(), "kind" | "metadata"));
        let head = known.map(|entry| (entry.key.clone(), entry.value.clone()));
        problem.object = super::object_name(&head.collect());
    }
    problem
}

/// The text of a scalar that has neither quotes nor a tag.
fn plain_text(event: &Event) -> Option<Str> {
    let (text, style) = event.scalar()?;
    let is_plain = style.kind() == ScalarKind::Plain && event.tag().is_none();
    is_plain.then(|| Str::from(text))
}

/// Whether a double-quoted scalar has `\/`, and not merely `\\` before a slash.
fn has_escaped_slash(written: &str) -> bool {
    written.contains("\\/") && written.replace("\\\\", "").contains("\\/")
}

/// `None` unless it is base64 for UTF-8.
fn decode_binary(text: &str) -> Option<Value> {
    let digits = text.replace(['\n', ' '], "");
    let bytes = base64::prelude::BASE64_STANDARD.decode(digits).ok()?;
    String::from_utf8(bytes).ok().map(Value::from)
}
