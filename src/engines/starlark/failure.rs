//! Turns an error of Starlark's into a problem, with its place and its traceback.

use starlark::ErrorKind;
use starlark::codemap::FileSpan;

use super::complaints::Refusal;
use super::quantity;
use super::sandbox::Limit;
use crate::problem::{Code, Location, Problem};
use crate::secrets;
use crate::text::shorten;
use crate::value::FieldPath;

pub const MOST_MESSAGE_CHARACTERS: usize = 2000;
const MOST_FRAMES: usize = 8;

pub struct EvalFailure {
    pub error: starlark::Error,
    /// The limit that the error is about, if any.
    pub limit: Option<Limit>,
}

impl EvalFailure {
    /// For an error from before or after an evaluation, where no limit applies.
    pub fn outside_evaluation(error: starlark::Error) -> EvalFailure {
        EvalFailure { error, limit: None }
    }

    /// `code` is for any error but a limit's, and `file` for one that has no place of its own.
    pub fn problem(&self, code: Code, file: &str) -> Problem {
        let problem = match self.limit {
            Some(limit) => Problem::new(Code::Limit, limit.message()),
            None => self.in_own_words(code),
        };
        let problem = match (self.error.span(), self.refused_field()) {
            // It is the parent that must change, so `render` points there.
            (Some(span), Some(field)) => problem.field(field.clone()).with_note(origin(span)),
            (Some(span), None) => problem.at(location(span)),
            (None, _) => problem.in_file(file),
        };
        let traceback = self.traceback();
        if traceback.is_empty() {
            return problem;
        }
        problem.with_note(traceback.join("\n"))
    }

    /// Whether it is neither a limit's nor raised by `fail`.
    pub fn is_from_interpreter(&self) -> bool {
        self.limit.is_none() && self.refusal().is_none()
    }

    pub fn location(&self) -> Option<Location> {
        self.error.span().map(location)
    }

    fn in_own_words(&self, code: Code) -> Problem {
        if let Some(refusal) = self.refusal() {
            return Problem::new(code, shorten(&refusal.to_string(), MOST_MESSAGE_CHARACTERS));
        }
        let message = self.error.without_diagnostic().to_string();
        let problem = Problem::new(code, shorten(&message, MOST_MESSAGE_CHARACTERS));
        // The interpreter knows only that an operation or an attribute does not fit the type.
        if message.contains("`quantity") || message.contains("'quantity'") {
            return problem.hint(quantity::USAGE);
        }
        problem
    }

    fn refusal(&self) -> Option<&Refusal> {
        match self.error.kind() {
            ErrorKind::Fail(raised) => raised.downcast_ref(),
            _ => None,
        }
    }

    fn refused_field(&self) -> Option<&FieldPath> {
        let field = &self.refusal()?.field;
        (!field.is_empty()).then_some(field)
    }

    /// The calls that led to the error, innermost first.
    fn traceback(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for frame in self.error.call_stack().frames.iter().rev() {
            let Some(call) = &frame.location else {
                continue;
            };
            if Some(call) == self.error.span() {
                continue;
            }
            let file = call.filename();
            let line = call.resolve_span().begin.line + 1;
            lines.push(format!("in `{}`, called at {file}:{line}", frame.name));
        }
        lines.truncate(MOST_FRAMES);
        lines
    }
}

/// For a problem that points at the parent: which line of the logic says so.
pub fn origin(span: &FileSpan) -> String {
    let line = span.resolve_span().begin.line + 1;
    format!("from {}:{line}", span.filename())
}

fn location(span: &FileSpan) -> Location {
    let place = span.resolve_span();
    let line = span.file.source_line(place.begin.line);
    let end_column = if place.end.line == place.begin.line {
        place.end.column
    } else {
        line.chars().count()
    };
    Location {
        file: span.filename().into(),
        line: place.begin.line + 1,
        column: place.begin.column + 1,
        width: end_column.saturating_sub(place.begin.column).max(1),
        text: secrets::starlark_line(span.file.source(), line).map(String::from),
    }
}
