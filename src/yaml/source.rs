//! Where a document came from. Values carry no positions: a problem's field is found by parsing again.

use std::sync::{Arc, OnceLock};

use granit_parser::Span;

use super::lines::Lines;
use super::outline::{Field, PlainScalar};
use super::scalar;
use crate::problem::{Location, Problem};
use crate::secrets::{self, Private};
use crate::value::{FieldPath, Value};

/// A longer line is not shown under a problem.
const MOST_LINE_BYTES: usize = 4096;

#[derive(Clone, Debug)]
pub struct Source {
    document: Arc<Text>,
    /// The path to the object, if it is an item of a list.
    prefix: FieldPath,
    /// Set once it is known that the object is a parent whose logic makes a Secret.
    feeds_secret: OnceLock<()>,
    overlay: Option<Arc<dyn Overlay>>,
}

/// What has changed a document on its way to being an object, such as Kustomize's patches.
pub trait Overlay: std::fmt::Debug + Send + Sync {
    /// Where a field of the object is written, unless that is at the same path in the document.
    fn locate(&self, path: &FieldPath) -> Option<Location>;
}

#[derive(Debug)]
struct Text {
    file: Arc<str>,
    text: Box<str>,
    first_line: usize,
    /// Whether it may be a piece of a Secret that a stray `---` has cut off.
    may_continue_secret: bool,
    outline: OnceLock<Box<Outline>>,
}

/// Built at the first problem and kept, so that many problems in one document cost one parse.
#[derive(Debug)]
struct Outline {
    /// A problem that the reader finds needs no fields.
    fields: OnceLock<Field>,
    lines: Lines,
    private: OnceLock<Private>,
}

impl Source {
    pub fn new(file: &Arc<str>, text: &str, first_line: usize) -> Source {
        let document = Text {
            file: file.clone(),
            text: text.into(),
            first_line,
            may_continue_secret: false,
            outline: OnceLock::new(),
        };
        Source {
            document: Arc::new(document),
            prefix: FieldPath::default(),
            feeds_secret: OnceLock::new(),
            overlay: None,
        }
    }

    /// A document that follows `earlier` in its file.
    pub(super) fn after(mut self, earlier: Option<&Source>) -> Source {
        if secrets::may_be_fragment(self.text())
            && earlier.is_some_and(Source::has_private_part)
            && let Some(document) = Arc::get_mut(&mut self.document)
        {
            document.may_continue_secret = true;
        }
        self
    }

    /// The source of a part of this document.
    pub fn within(&self, path: &FieldPath) -> Source {
        Source {
            document: self.document.clone(),
            prefix: self.prefix.clone().join(path),
            feeds_secret: OnceLock::new(),
            overlay: None,
        }
    }

    pub fn with_overlay(mut self, overlay: Arc<dyn Overlay>) -> Source {
        self.overlay = Some(overlay);
        self
    }

    /// Reads it again. It is null if it does not parse.
    pub fn value(&self) -> Value {
        let whole = super::parse(self.clone(), super::Duplicates::Warn).document;
        let part = whole.and_then(|document| self.prefix.follow(&document.value).cloned());
        part.unwrap_or_default()
    }

    pub fn file(&self) -> &str {
        &self.document.file
    }

    pub fn text(&self) -> &str {
        &self.document.text
    }

    /// From now on, no line is quoted in which a field that goes into a Secret may stand beside the one that is meant.
    pub fn mark_as_feeding_secret(&self) {
        self.feeds_secret.get_or_init(|| ());
    }

    pub fn may_feed_secret(&self, line: &str) -> bool {
        self.feeds_secret.get().is_some() && secrets::has_several_fields(line)
    }

    fn has_private_part(&self) -> bool {
        self.private().overlaps(0..self.text().len())
    }

    /// Whether a message that quotes the text may give a Secret's value away.
    pub fn is_sensitive(&self) -> bool {
        self.private().may_be_quoted_by_parser(self.text())
    }

    /// Gives a problem the location of its field, unless it has one.
    pub fn place(&self, problem: Problem) -> Problem {
        if problem.location.is_some() {
            return problem;
        }
        let location = if problem.on_key {
            self.find_key(&problem.path)
        } else {
            self.find_value(&problem.path)
        };
        problem.at(location)
    }

    /// The location of a field's value, if that is written beside its key. Otherwise as [`Source::find_key`].
    pub fn find_value(&self, path: &FieldPath) -> Location {
        if let Some(elsewhere) = self.find_in_overlay(path) {
            return elsewhere;
        }
        match self.fields().inline_value(&self.prefix.clone().join(path)) {
            Some(span) => self.location(span),
            None => self.find_key(path),
        }
    }

    /// The location of a field's key, or else of the nearest one above it.
    pub fn find_key(&self, path: &FieldPath) -> Location {
        if let Some(elsewhere) = self.find_in_overlay(path) {
            return elsewhere;
        }
        self.location(self.fields().nearest_key(&self.prefix.clone().join(path)))
    }

    fn find_in_overlay(&self, path: &FieldPath) -> Option<Location> {
        self.overlay.as_ref()?.locate(path)
    }

    /// Unquoted numbers whose digits do not survive reading, such as `012345` and `1.10`, with their spelling.
    pub fn respelled_numbers(&self) -> Vec<(FieldPath, &str)> {
        let mut found = Vec::new();
        for PlainScalar { path, text } in self.fields().plain_scalars(self.text()) {
            if is_respelled_number(text) {
                found.push((path, text));
            }
        }
        found.sort();
        found
    }

    pub(super) fn location(&self, span: Span) -> Location {
        let line_index = span.start.line().saturating_sub(1);
        let is_on_one_line = span.end.line() == span.start.line();
        Location {
            file: self.file().into(),
            line: self.document.first_line + line_index,
            column: span.start.col() + 1,
            width: if is_on_one_line { span.len().max(1) } else { 1 },
            text: self.line_to_show(line_index).map(String::from),
        }
    }

    fn line_to_show(&self, index: usize) -> Option<&str> {
        let range = self.outline().lines.range(self.text(), index)?;
        let line = &self.text()[range.clone()];
        if line.len() > MOST_LINE_BYTES
            || self.private().overlaps(range)
            || self.may_feed_secret(line)
        {
            return None;
        }
        Some(line)
    }

    fn private(&self) -> &Private {
        self.outline().private.get_or_init(|| {
            if self.document.may_continue_secret {
                return Private::All;
            }
            Private::in_document(self.text())
        })
    }

    fn fields(&self) -> &Field {
        self.outline()
            .fields
            .get_or_init(|| Field::root(self.text()))
    }

    fn outline(&self) -> &Outline {
        let document = &self.document;
        document
            .outline
            .get_or_init(|| Box::new(Outline::of(document)))
    }
}

impl Outline {
    fn of(document: &Text) -> Outline {
        let text = &document.text;
        Outline {
            fields: OnceLock::new(),
            lines: Lines::of(text),
            private: OnceLock::new(),
        }
    }
}

fn is_respelled_number(text: &str) -> bool {
    let has_leading_zero = text.starts_with('0');
    let has_trailing_zero = text.contains('.') && text.ends_with('0') && !text.ends_with(".0");
    if !has_leading_zero && !has_trailing_zero {
        return false;
    }
    // These are meant as numbers in another base: `0644`, `0x1F`.
    let is_file_mode = text.len() <= 4 && text.bytes().all(|byte| matches!(byte, b'0'..=b'7'));
    let names_its_base = text.contains(['x', 'o', 'b']);
    if is_file_mode || names_its_base {
        return false;
    }
    match scalar::resolve(text) {
        Some(number @ (Value::Int(_) | Value::Float(_))) => !number.is_spelled(text),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_is_found_or_else_the_nearest_above_it() {
        let text =
            "spec:\n  name: web\n  empty:\n  script: |\n    true\n  ports:\n  - {port: 80}\n";
        let source = Source::new(&"a.yaml".into(), text, 11);
        let cases = [
            ("a value", "spec.name", "a.yaml:12:9"),
            ("an empty value", "spec.empty", "a.yaml:13:3"),
            ("a block", "spec.script", "a.yaml:14:3"),
            ("an item", "spec.ports[0]", "a.yaml:17:5"),
            ("in an item", "spec.ports[0].port", "a.yaml:17:12"),
            ("missing", "spec.name.first", "a.yaml:12:3"),
        ];
        for (name, path, expected) in cases {
            assert_eq!(
                source.find_value(&path.into()).to_string(),
                expected,
                "{name}"
            );
        }
        assert_eq!(
            source.find_key(&"spec.name".into()).to_string(),
            "a.yaml:12:3"
        );
    }

    #[test]
    fn a_number_is_respelled_if_it_loses_zeros() {
        let cases = [
            ("012345", true),
            ("1.10", true),
            ("0644", false),
            ("0x10", false),
            ("1.0", false),
            ("0.5", false),
            ("100", false),
            ("1.2.30", false),
        ];
        for (text, expected) in cases {
            assert_eq!(is_respelled_number(text), expected, "{text}");
        }
    }

    #[test]
    fn what_a_stray_marker_cuts_off_a_secret_is_sensitive() {
        let text = "kind: Secret\ndata:\n---\n  a: YQ==\n---\nkind: Pod\n---\na: b\n";
        let sources = crate::yaml::split("a.yaml", text);
        let found: Vec<bool> = sources.iter().map(Source::is_sensitive).collect();
        assert_eq!(found, [true, true, false, false]);
    }
}
