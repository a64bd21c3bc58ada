//! Where a document came from. Values carry no positions: a problem's field is found by parsing again.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use granit_parser::{Event, ScalarKind, Span};
use regex::Regex;

use super::{parse, scalar};
use crate::problem::{Location, Problem};
use crate::value::{FieldPath, Step, Value};

#[derive(Clone, Debug)]
pub struct Source {
    document: Arc<Text>,
    /// The path to the object, if it is an item of a list.
    prefix: FieldPath,
}

#[derive(Debug)]
struct Text {
    file: Arc<str>,
    text: Box<str>,
    first_line: usize,
    /// Whether it may be a piece of a Secret that a stray `---` has cut off.
    is_stray: bool,
    outline: OnceLock<Box<Outline>>,
}

/// Built at the first problem and kept, so that many problems in one document cost one parse.
#[derive(Debug)]
struct Outline {
    fields: HashMap<FieldPath, Field>,
    line_starts: Vec<usize>,
    sensitive: bool,
}

#[derive(Clone, Copy, Debug)]
struct Field {
    key: Option<Span>,
    value: Span,
    /// Set for a scalar.
    style: Option<ScalarKind>,
}

impl Source {
    pub fn new(file: &Arc<str>, text: &str, first_line: usize) -> Source {
        let document = Text {
            file: file.clone(),
            text: text.into(),
            first_line,
            is_stray: false,
            outline: OnceLock::new(),
        };
        Source {
            document: Arc::new(document),
            prefix: FieldPath::default(),
        }
    }

    /// A document that follows `earlier` in its file.
    pub(super) fn after(mut self, earlier: Option<&Source>) -> Source {
        let is_stray = !self.text().contains("kind") && earlier.is_some_and(Source::is_sensitive);
        Arc::get_mut(&mut self.document)
            .into_iter()
            .for_each(|document| document.is_stray = is_stray);
        self
    }

    /// The source of a part of this document.
    pub fn within(&self, path: &FieldPath) -> Source {
        Source {
            document: self.document.clone(),
            prefix: self.prefix.clone().join(path),
        }
    }

    pub fn file(&self) -> &str {
        &self.document.file
    }

    pub fn text(&self) -> &str {
        &self.document.text
    }

    /// Whether the text may hold a Secret. It goes by the text, as a broken document has no kind to ask for.
    pub fn is_sensitive(&self) -> bool {
        self.outline().sensitive
    }

    /// Gives a problem the location of its field, unless it has one.
    pub fn place(&self, problem: Problem) -> Problem {
        if problem.location.is_some() {
            return problem;
        }
        let location = self.find(&problem.path, problem.on_key);
        problem.at(location)
    }

    /// The location of a field, or else of the nearest one above it.
    pub fn find(&self, path: &FieldPath, on_key: bool) -> Location {
        let (mut path, mut on_key) = (self.prefix.clone().join(path), on_key);
        let span = loop {
            match self.outline().fields.get(&path) {
                Some(field)
                    if !on_key && field.style.is_some_and(is_inline) && !field.value.is_empty() =>
                {
                    break field.value;
                }
                Some(field) => break field.key.unwrap_or(Span::empty(field.value.start)),
                None if path.0.pop().is_some() => on_key = true,
                None => break Span::default(),
            }
        };
        self.location(span)
    }

    /// Unquoted numbers whose digits do not survive reading, such as `012345` and `1.10`, with their spelling.
    pub fn respelled_numbers(&self) -> Vec<(FieldPath, &str)> {
        let suspect = |text: &str| {
            let is_mode = text.len() <= 4 && text.bytes().all(|byte| (b'0'..b'8').contains(&byte));
            let padded = text.starts_with('0')
                || (text.contains('.') && text.ends_with('0') && !text.ends_with(".0"));
            let number = scalar::resolve(text)
                .filter(|value| matches!(value, Value::Int(_) | Value::Float(_)));
            padded
                && !is_mode
                && !text.contains(['x', 'o', 'b'])
                && number.is_some_and(|number| !number.is_spelled(text))
        };
        let plain = self
            .outline()
            .fields
            .iter()
            .filter(|(_, field)| field.style == Some(ScalarKind::Plain));
        let written =
            plain.filter_map(|(path, field)| Some((path.clone(), field.value.slice(self.text())?)));
        let mut found: Vec<_> = written.filter(|(_, text)| suspect(text)).collect();
        found.sort();
        found
    }

    pub(super) fn location(&self, span: Span) -> Location {
        let (outline, line) = (self.outline(), span.start.line().max(1));
        let text = outline
            .line_starts
            .get(line - 1)
            .and_then(|start| self.text()[*start..].lines().next());
        let on_one_line = span.end.line() == span.start.line();
        Location {
            file: self.file().into(),
            line: self.document.first_line + line - 1,
            column: span.start.col() + 1,
            width: if on_one_line { span.len().max(1) } else { 1 },
            text: text
                .filter(|text| !outline.sensitive && text.len() <= 4096)
                .map(String::from),
        }
    }

    fn outline(&self) -> &Outline {
        static SECRET: LazyLock<Regex> = LazyLock::new(|| {
            let kind = r#"(?i-u)\bkind["']?\s*:?\s*["']?se[cret]{2,5}s?(list)?\b"#;
            let keys = r#"\bstringData\b|\bOpaque\b|\bsecretGenerator\b|\bSecret\b["']?\s*(\n|$)"#;
            Regex::new(&format!("{kind}|(?-i){keys}")).expect("a valid pattern")
        });
        self.document.outline.get_or_init(|| {
            let text = self.text();
            let line_starts = [0]
                .into_iter()
                .chain(text.match_indices('\n').map(|(at, _)| at + 1))
                .collect();
            // A JSON patch does not say what it is for.
            let is_patch_of_data = text.contains("/data/")
                && ["op:", "\"op\""].iter().any(|op| text.contains(op))
                && !text.contains("kind");
            Box::new(Outline {
                fields: fields(text),
                line_starts,
                sensitive: SECRET.is_match(text) || is_patch_of_data || self.document.is_stray,
            })
        })
    }
}

fn is_inline(style: ScalarKind) -> bool {
    !matches!(style, ScalarKind::Literal | ScalarKind::Folded)
}

/// Every field up to the first syntax error.
fn fields(text: &str) -> HashMap<FieldPath, Field> {
    enum Open {
        List(usize),
        Map(Option<(Step, Span)>),
    }
    let (mut fields, mut open, mut path) = (HashMap::new(), Vec::new(), FieldPath::default());
    for (event, span) in parse::events(text).map_while(Result::ok) {
        if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
            open.pop();
            path.0.pop();
        }
        if !event.is_node() {
            continue;
        }
        let mut key = None;
        match (open.last_mut(), event.scalar()) {
            (Some(Open::Map(pending @ None)), Some((name, _))) => {
                *pending = Some((Step::Key(name.into()), span));
                continue;
            }
            (Some(Open::Map(pending)), _) => {
                let Some((step, key_span)) = pending.take() else {
                    break;
                };
                path.0.push(step);
                key = Some(key_span);
            }
            (Some(Open::List(next)), _) => {
                path.0.push(Step::Index(std::mem::replace(next, *next + 1)))
            }
            (None, _) => {}
        }
        fields.insert(
            path.clone(),
            Field {
                key,
                value: span,
                style: event.scalar().map(|(_, style)| style.kind()),
            },
        );
        match event {
            Event::SequenceStart { .. } => open.push(Open::List(0)),
            Event::MappingStart { .. } => open.push(Open::Map(None)),
            _ => drop(path.0.pop()),
        }
    }
    fields
}
