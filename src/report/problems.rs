//! Problems as rustc words them.

use std::collections::{BTreeSet, HashMap};

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

pub use super::annotations::annotations;
use super::escape::{inert, is_control};
use super::fleet;
use super::phrases::more;
use super::terminal::wrap;
use crate::problem::{Code, KindName, Location, Problem, Related, Severity};
use crate::text::{listing, shorten};

/// Of one fault in many places, this many are shown in full. The others get a line each.
const MOST_ALIKE: usize = 5;
const MOST_IN_FULL: usize = 200;
const MOST_LISTED: usize = 200;
const LONGEST_LISTED_MESSAGE: usize = 200;
const LONGEST_FIELD: usize = 300;
const MOST_KINDS: usize = 15;
const WIDTH_OF_KINDS: usize = 110;

pub fn all_in_color(problems: &[Problem]) -> String {
    render_all(problems, &Renderer::styled())
}

pub fn all_without_color(problems: &[Problem]) -> String {
    render_all(problems, &Renderer::plain())
}

pub(super) fn without_color(problem: &Problem) -> String {
    render(problem, &Renderer::plain())
}

/// For a fault in the logic, the parent that was being expanded.
pub(super) fn parent_that_met(problem: &Problem) -> Option<&Location> {
    if !problem.is_from_logic() {
        return None;
    }
    Some(&problem.related.first()?.location)
}

/// What is equal for one fault in many places.
#[derive(PartialEq, Eq, Hash)]
struct Fault<'a> {
    code: Code,
    hint: Option<&'a str>,
    /// What stands before a message's last colon tends to name the place.
    end_of_message: &'a str,
}

impl Fault<'_> {
    fn of(problem: &Problem) -> Fault<'_> {
        let end_of_message = match problem.message.rsplit_once(": ") {
            _ if problem.code == Code::Unfetched => "",
            Some((_, end)) => end,
            None => &problem.message,
        };
        Fault {
            code: problem.code,
            hint: problem.hint.as_deref(),
            end_of_message,
        }
    }
}

fn render_all(problems: &[Problem], renderer: &Renderer) -> String {
    let mut shown: Vec<&Problem> = problems.iter().collect();
    let merged = merge_unfetched_crds(problems);
    if let Some(merged) = &merged {
        shown.retain(|problem| unfetched_crd(problem).is_none());
        shown.push(merged);
    }
    let mut text = String::new();
    let mut counts: HashMap<Fault, usize> = HashMap::new();
    let mut in_full = 0;
    let mut repeats = Vec::new();
    let shown = fleet::problems::fold(&shown);
    for problem in &shown {
        let count = counts.entry(Fault::of(problem)).or_default();
        *count += 1;
        if *count <= MOST_ALIKE && in_full < MOST_IN_FULL {
            in_full += 1;
            text += &render(problem, renderer);
            text += "\n";
        } else {
            repeats.push(problem.as_ref());
        }
    }
    if !repeats.is_empty() {
        text += if in_full < MOST_IN_FULL {
            "More of the same:\n"
        } else {
            "More problems:\n"
        };
        text += &list_repeats(&repeats);
    }
    text
}

/// The kind of a note that its CRD is missing. A warning or an error has a place, and is shown on its own.
fn unfetched_crd(problem: &Problem) -> Option<&KindName> {
    if problem.severity != Severity::Note {
        return None;
    }
    problem.kind_without_crd.as_ref()
}

/// One note for all the kinds that lack their CRD, if there are several.
fn merge_unfetched_crds(problems: &[Problem]) -> Option<Problem> {
    let kinds: BTreeSet<&KindName> = problems.iter().filter_map(unfetched_crd).collect();
    if kinds.len() < 2 {
        return None;
    }
    let mut names = Vec::new();
    for kind in &kinds {
        let namesakes = kinds.iter().filter(|other| other.short == kind.short);
        if namesakes.count() > 1 {
            names.push(kind.full.clone());
        } else {
            names.push(kind.short.clone());
        }
    }
    let names = listing(names.into_iter(), MOST_KINDS);
    let message = format!(
        "{} kinds are not checked, as their CRDs are not in `crds`",
        kinds.len()
    );
    let merged = Problem::new(Code::NoSchema, message)
        .with_note(wrap(&names, WIDTH_OF_KINDS).join("\n"))
        .hint("run `beget fetch --crds` to save them from a cluster");
    Some(merged)
}

fn list_repeats(repeats: &[&Problem]) -> String {
    let mut text = String::new();
    for problem in repeats.iter().take(MOST_LISTED) {
        let message = shorten(&problem.message, LONGEST_LISTED_MESSAGE);
        let line = match parent_that_met(problem).or(problem.location.as_ref()) {
            Some(location) => format!("  {location}: {message}"),
            None => format!("  {message}"),
        };
        text += &inert(&line);
        text += "\n";
    }
    if repeats.len() > MOST_LISTED {
        let unlisted = more(repeats.len() - MOST_LISTED, "problem");
        text += &format!("  and {unlisted}; --format json lists all\n");
    }
    text + "\n"
}

fn render(problem: &Problem, renderer: &Renderer) -> String {
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(inert_lines(&problem.message));
    let mut group = Group::with_title(title.id(problem.code.name()));
    if let Some(location) = &problem.location {
        let label = if field_labels_source(problem) {
            field(problem)
        } else {
            None
        };
        group = group.element(element(location, AnnotationKind::Primary, label.as_deref()));
    }
    for Related { label, location } in &problem.related {
        if location.text.is_some() {
            group = group.element(element(location, AnnotationKind::Context, Some(label)));
        }
    }
    for note in notes(problem) {
        group = group.element(Level::NOTE.message(inert_lines(&note)));
    }
    if let Some(hint) = &problem.hint {
        group = group.element(Level::HELP.message(inert_lines(hint)));
    }
    renderer.render(&[group]) + "\n"
}

fn field(problem: &Problem) -> Option<String> {
    if problem.path.is_empty() {
        return None;
    }
    Some(shorten(&problem.path.to_string(), LONGEST_FIELD))
}

/// Whether the field's path stands below the quoted line, rather than in a note.
fn field_labels_source(problem: &Problem) -> bool {
    let quotes_source = problem
        .location
        .as_ref()
        .is_some_and(|location| location.text.is_some());
    quotes_source && problem.object.is_none()
}

fn notes(problem: &Problem) -> Vec<String> {
    let mut notes = Vec::new();
    match (&problem.object, field(problem)) {
        (Some(object), Some(field)) => notes.push(format!("in {object}, at `{field}`")),
        (Some(object), None) => notes.push(format!("in {object}")),
        (None, Some(field)) if !field_labels_source(problem) => notes.push(format!("at `{field}`")),
        (None, _) => {}
    }
    for Related { label, location } in &problem.related {
        if location.text.is_none() {
            notes.push(format!("{label}: {location}"));
        }
    }
    if !problem.environments.is_empty() {
        notes.push(format!("for {}", problem.environments.join(", ")));
    }
    notes.extend(
        problem
            .notes
            .iter()
            .filter(|note| !note.is_empty())
            .cloned(),
    );
    notes
}

fn inert_lines(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(inert).collect();
    lines.join("\n")
}

/// A location's line with marks below it, or only its place if the line may not be shown.
fn element(location: &Location, kind: AnnotationKind, label: Option<&str>) -> Element<'static> {
    let file = inert(&location.file).into_owned();
    let Some(text) = &location.text else {
        let mut origin = Origin::path(file);
        if location.line > 0 {
            origin = origin.line(location.line).char_column(location.column);
        }
        return origin.into();
    };
    // One character for one, so that the marks stay in place.
    let text = text
        .replace(is_control, "\u{FFFD}")
        .replace("##[", "#\u{FF03}[");
    let start = location.column.saturating_sub(1);
    let span = byte_offset(&text, start)..byte_offset(&text, start + location.width);
    let label = label.map(|label| inert(label).into_owned());
    Snippet::source(text)
        .line_start(location.line)
        .path(file)
        .annotation(kind.span(span).label(label))
        .into()
}

fn byte_offset(text: &str, characters: usize) -> usize {
    match text.char_indices().nth(characters) {
        Some((offset, _)) => offset,
        None => text.len(),
    }
}
