//! Turns an error of Starlark's into a problem, with its place and its traceback.

use starlark::ErrorKind;
use starlark::codemap::FileSpan;

use super::sandbox::Limit;
use crate::problem::{Code, Location, Problem};
use crate::secrets;
use crate::text::shorten;

const MOST_MESSAGE_CHARACTERS: usize = 2000;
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
            None => Problem::new(code, shorten(&self.message(), MOST_MESSAGE_CHARACTERS)),
        };
        let problem = match self.location() {
            Some(location) => problem.at(location),
            None => problem.in_file(file),
        };
        let traceback = self.traceback();
        if traceback.is_empty() {
            return problem;
        }
        problem.with_note(traceback.join("\n"))
    }

    pub fn location(&self) -> Option<Location> {
        self.error.span().map(location)
    }

    fn message(&self) -> String {
        match self.error.kind() {
            ErrorKind::Fail(arguments) => arguments.to_string().trim().to_owned(),
            _ => self.error.without_diagnostic().to_string(),
        }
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
