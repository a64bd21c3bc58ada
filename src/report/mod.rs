//! Plans and problems in words: one value, and a writer for each format.

mod escape;
pub mod explain;
mod fold;
mod html;
mod json;
mod lines;
mod markdown;
mod outline;
pub mod problems;
mod risks;
#[cfg(test)]
mod tests;
mod text;
mod unified;

pub use escape::inert;

use crate::plan::{Action, Gate, Plan};
use crate::problem::{Problem, has_errors};
use crate::text::{count, thousands};

pub struct Report<'a> {
    /// Empty if there is an error.
    pub plans: &'a [Plan],
    pub problems: &'a [Problem],
    pub gate: &'a Gate<'a>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// Risks first, then the changes by meaning, with equal ones folded
    #[default]
    Text,
    /// A line diff of each object's file
    Unified,
    /// For a pull request: at most 65,536 characters
    Markdown,
    /// One object, to which later versions only add
    Json,
    /// One self-contained page to search and filter
    Html,
}

#[derive(Clone, Copy, Default)]
pub struct Style {
    pub color: bool,
    /// Folds and cuts nothing.
    pub full: bool,
}

#[derive(Clone, Copy, Default, serde::Serialize)]
struct Counts {
    added: usize,
    changed: usize,
    removed: usize,
    held: usize,
}

impl Report<'_> {
    pub fn write(&self, format: Format, style: Style) -> String {
        match format {
            Format::Text => text::diff(self, style),
            Format::Unified => unified::write(self, style),
            Format::Markdown => markdown::write(self, style),
            Format::Json => json::write(self),
            Format::Html => html::write(self),
        }
    }

    /// The grave risks, the held parents and a line for each environment.
    pub fn summary(&self, style: Style) -> String {
        text::summary(self, style)
    }

    /// Whether the run failed before it could tell what changes.
    fn has_failed(&self) -> bool {
        self.plans.is_empty() && has_errors(self.problems)
    }
}

/// A changed field as lines that each start with their sign.
pub fn field_lines(field: &crate::diff::FieldChange) -> Vec<String> {
    lines::of_field(field, false)
        .iter()
        .map(|line| format!("{} {}", line.sign.symbol(), line.text))
        .collect()
}

/// One environment's counts in words, such as `2 added, 1 removed`.
pub fn tally(plan: &Plan) -> String {
    Counts::of([plan]).describe()
}

impl Counts {
    fn of<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Counts {
        let mut counts = Counts::default();
        for plan in plans {
            counts.held += plan.held.len();
            for change in &plan.changes {
                *match change.action {
                    Action::Added => &mut counts.added,
                    Action::Changed => &mut counts.changed,
                    Action::Removed | Action::RenamedAway => &mut counts.removed,
                } += 1;
            }
        }
        counts
    }

    fn describe(self) -> String {
        let changes = [
            (self.added, "added"),
            (self.changed, "changed"),
            (self.removed, "removed"),
        ];
        let mut parts: Vec<String> = changes
            .iter()
            .filter(|(number, _)| *number > 0)
            .map(|(number, word)| format!("{} {word}", thousands(*number)))
            .collect();
        parts.extend(parts.is_empty().then(|| "no changes".into()));
        parts.extend((self.held > 0).then(|| format!("{} held", thousands(self.held))));
        parts.join(", ")
    }
}

/// `3 more parents`.
fn more(number: usize, noun: &str) -> String {
    count(number, &format!("more {noun}"))
}
