//! Problems as rustc words them, and as GitHub's annotations.

use std::collections::HashMap;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use super::escape::inert;
use crate::problem::{Code, Location, Problem, Severity};
use crate::text::shorten;

/// Of one fault in many places, this many are shown in full. The others get a line each.
const MOST_ALIKE: usize = 5;
const MOST_LISTED: usize = 200;

pub fn write(problems: &[Problem], color: bool) -> String {
    let (mut seen, mut text, mut rest) = (HashMap::new(), String::new(), Vec::new());
    let is_unfetched = |problem: &&Problem| {
        problem.code == Code::NoSchema
            && problem.severity == Severity::Note
            && problem.hint_is_command
    };
    let commands: Vec<&str> = problems
        .iter()
        .filter(is_unfetched)
        .filter_map(|problem| problem.hint.as_deref())
        .collect();
    let together = (commands.len() > 1).then(|| {
        let note = Problem::new(
            Code::NoSchema,
            format!(
                "{} kinds are not checked, as their CRDs are not in `crds`",
                commands.len()
            ),
        );
        note.hint(format!(
            "fetch them from a cluster:\n{}",
            commands.join("\n")
        ))
    });
    for problem in problems
        .iter()
        .filter(|problem| together.is_none() || !is_unfetched(problem))
        .chain(&together)
    {
        let alike = seen
            .entry((
                problem.code,
                &problem.hint,
                problem.message.rsplit(": ").next(),
            ))
            .or_insert(0);
        *alike += 1;
        if *alike <= MOST_ALIKE {
            text += &(one(problem, color) + "\n")
        } else {
            rest.push(problem)
        }
    }
    if !rest.is_empty() {
        text += "More of the same:\n";
        for problem in rest.iter().take(MOST_LISTED) {
            let place = problem
                .related
                .first()
                .filter(|_| problem.is_from_logic())
                .map(|(_, place)| place)
                .or(problem.location.as_ref());
            let line = format!(
                "  {}{}",
                place.map_or(String::new(), |place| format!("{place}: ")),
                shorten(&problem.message, 200)
            );
            text.extend([&inert(&line), "\n"]);
        }
        text.extend((rest.len() > MOST_LISTED).then(|| {
            format!(
                "  and {}; --format json lists all\n",
                super::more(rest.len() - MOST_LISTED, "problem")
            )
        }));
        text += "\n";
    }
    text
}

pub fn one(problem: &Problem, color: bool) -> String {
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let clean = |text: &str| text.lines().map(inert).collect::<Vec<_>>().join("\n");
    let mut group = Group::with_title(
        level
            .primary_title(clean(&problem.message))
            .id(problem.code.name()),
    );
    let field = (!problem.path.is_empty()).then(|| shorten(&problem.path.to_string(), 300));
    let (label, subject) = match (&problem.object, field) {
        (Some(object), Some(field)) => (None, Some(format!("in {object}, at `{field}`"))),
        (Some(object), None) => (None, Some(format!("in {object}"))),
        (None, field)
            if problem
                .location
                .as_ref()
                .is_some_and(|location| location.text.is_some()) =>
        {
            (field, None)
        }
        (None, field) => (None, field.map(|field| format!("at `{field}`"))),
    };
    group = group.elements(
        problem
            .location
            .iter()
            .map(|location| element(location, AnnotationKind::Primary, label.as_deref())),
    );
    let (quoted, bare): (Vec<_>, Vec<_>) = problem
        .related
        .iter()
        .partition(|(_, location)| location.text.is_some());
    group = group.elements(
        quoted
            .into_iter()
            .map(|(label, location)| element(location, AnnotationKind::Context, Some(label))),
    );
    let environments = (!problem.environments.is_empty())
        .then(|| format!("for {}", problem.environments.join(", ")));
    let notes = subject
        .into_iter()
        .chain(
            bare.into_iter()
                .map(|(label, location)| format!("{label}: {location}")),
        )
        .chain(environments)
        .chain(problem.notes.clone());
    group = group.elements(
        notes
            .filter(|note| !note.is_empty())
            .map(|note| Level::NOTE.message(clean(&note))),
    );
    group = group.elements(
        problem
            .hint
            .iter()
            .map(|hint| Level::HELP.message(clean(hint))),
    );
    let renderer = if color {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group]) + "\n"
}

fn element(location: &Location, kind: AnnotationKind, label: Option<&str>) -> Element<'static> {
    let file = inert(&location.file).into_owned();
    let Some(text) = &location.text else {
        let origin = Origin::path(file);
        return if location.line == 0 {
            origin
        } else {
            origin.line(location.line).char_column(location.column)
        }
        .into();
    };
    // One character for one, so that the marks stay in place.
    let text = text
        .replace(super::escape::is_control, "\u{FFFD}")
        .replace("##[", "#\u{FF03}[");
    let offset = |column: usize| {
        text.char_indices()
            .nth(column)
            .map_or(text.len(), |(at, _)| at)
    };
    let start = location.column.saturating_sub(1);
    let span = offset(start)..offset(start + location.width);
    Snippet::source(text)
        .line_start(location.line)
        .path(file)
        .annotation(
            kind.span(span)
                .label(label.map(|label| inert(label).into_owned())),
        )
        .into()
}

/// Workflow commands that put each problem on its line of a pull request. `path` gives a file as Git names it.
pub fn annotations(problems: &[Problem], path: &dyn Fn(&str) -> String) -> String {
    let data = |text: &str| {
        text.lines()
            .map(|line| inert(line).replace('%', "%25"))
            .collect::<Vec<_>>()
            .join("%0A")
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let annotate = |problem: &Problem| {
        let level = ["error", "warning", "notice"][problem.severity as usize];
        // A fault in the logic shows on the parent that met it, as that is what a pull request has changed.
        let parent = problem
            .related
            .first()
            .filter(|_| problem.is_from_logic())
            .map(|(_, location)| location);
        let place = parent
            .or(problem.location.as_ref())
            .map_or(String::new(), |location| match location.line {
                0 => format!("file={},", property(&path(&location.file))),
                line => format!(
                    "file={},line={line},col={},",
                    property(&path(&location.file)),
                    location.column
                ),
            });
        let subject = problem
            .object
            .as_ref()
            .map(|object| format!("in {object}, at `{}`", problem.path));
        let origin = parent
            .and(problem.location.as_ref())
            .map(|location| format!("at {location}"));
        let lines: Vec<String> = [
            Some(problem.message.clone()),
            subject,
            origin,
            problem.hint.clone(),
        ]
        .into_iter()
        .flatten()
        .collect();
        format!(
            "::{level} {place}title={}::{}\n",
            property(&format!("beget {}", problem.code)),
            data(&lines.join("\n"))
        )
    };
    // GitHub shows ten of each level for a step.
    problems
        .chunk_by(|a, b| a.severity == b.severity)
        .flat_map(|level| level.iter().take(10))
        .map(annotate)
        .collect()
}
