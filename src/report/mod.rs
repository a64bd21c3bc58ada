//! Plans and problems in words: one value, and a writer for each format.

mod added_removed;
mod annotations;
mod block;
mod causes;
mod cut;
mod digest;
mod drift;
mod edit_shape;
mod edits;
mod environments;
mod escape;
mod facts;
mod fleet;
mod fold;
mod formats;
mod gather;
mod group;
mod lines;
mod odd_ones;
mod phrases;
mod placeholders;
pub mod problems;
mod renames;
mod risks;
mod section;
mod shown;
mod summary;
mod tally;
mod terminal;
#[cfg(test)]
mod tests;

pub use escape::inert;
pub use terminal::wrap;

use crate::compare::Action;
use crate::diff::FieldChange;
use crate::plan::{Gate, Plan};
use crate::problem::{Problem, has_errors};
use crate::text::thousands;
use formats::{html, json, markdown, text, unified};
use lines::LongValues;

pub struct Report<'a> {
    pub command: Command,
    /// Empty if there is an error.
    pub plans: &'a [Plan],
    pub problems: &'a [Problem],
    pub gate: &'a Gate<'a>,
}

/// What a report comes from. After an error there is no plan to tell it by.
#[derive(Clone, Copy)]
pub enum Command {
    Render,
    Drift,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// For a terminal: the changes by meaning, with equal ones folded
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

/// How much of the changes a report shows.
#[derive(Clone, Copy, PartialEq)]
enum Detail {
    /// Folds, summarises and cuts.
    Brief,
    /// Folds only what is truly the same.
    Folded,
    Full,
}

#[derive(Clone, Copy, Default, serde::Serialize)]
struct Counts {
    added: usize,
    changed: usize,
    removed: usize,
    held: usize,
    /// How many of the changes are to previewed objects.
    #[serde(skip_serializing_if = "is_zero")]
    previewed: usize,
    #[serde(skip)]
    is_stale: bool,
    #[serde(skip)]
    has_blind_spots: bool,
}

impl<'a> Report<'a> {
    pub fn write(&self, format: Format, style: Style) -> String {
        match format {
            Format::Text => text::diff(self, style),
            Format::Unified => unified::write(self, style),
            Format::Markdown => markdown::write(self, style),
            Format::Json => json::write(self),
            Format::Html => html::write(self),
        }
    }

    /// The grave risks, the held parents and the counts.
    pub fn summary(&self, style: Style) -> String {
        text::summary(self, style)
    }

    /// The plan, if the report is of a cluster.
    fn of_cluster(&self) -> Option<&Plan> {
        self.plans.first().filter(|plan| plan.context.is_some())
    }

    /// The counts of all environments in words.
    fn totals(&self) -> String {
        match self.of_cluster() {
            Some(plan) => format!("{}: {}", plan.environment, tally(plan)),
            None => Counts::of(self.plans).describe(),
        }
    }

    /// Whether the run failed before it could tell what changes.
    fn has_failed(&self) -> bool {
        self.plans.is_empty() && has_errors(self.problems)
    }

    /// What a headline says of such a run.
    fn failure(&self) -> &'static str {
        match self.command {
            Command::Render => "nothing rendered",
            Command::Drift => "the cluster was not compared",
        }
    }

    /// The plans that get a section of their own.
    fn plans_to_show(&self) -> impl Iterator<Item = &'a Plan> {
        self.plans
            .iter()
            .filter(|plan| !plan.changes.is_empty() || !plan.held.is_empty())
    }
}

impl Style {
    fn detail(self) -> Detail {
        if self.full {
            Detail::Full
        } else {
            Detail::Brief
        }
    }
}

/// A changed field as lines that each start with their sign.
pub fn field_lines(field: &FieldChange) -> Vec<String> {
    lines::of_field(field, LongValues::Trimmed)
        .iter()
        .map(|line| line.to_string())
        .collect()
}

/// One environment's counts in words, such as `2 added, 1 removed`.
pub fn tally(plan: &Plan) -> String {
    match &plan.context {
        Some(context) => drift::tally(plan, context),
        None => Counts::of([plan]).describe(),
    }
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Counts {
    fn of<'a>(plans: impl IntoIterator<Item = &'a Plan>) -> Counts {
        let mut counts = Counts::default();
        for plan in plans {
            counts.is_stale |= plan.is_stale;
            counts.has_blind_spots |= !plan.blind_spots.is_empty();
            counts.held += plan.held.len();
            for change in &plan.changes {
                if change.is_previewed() {
                    counts.previewed += 1;
                }
                match change.action {
                    Action::Added => counts.added += 1,
                    Action::Changed => counts.changed += 1,
                    Action::Removed | Action::RenamedAway => counts.removed += 1,
                }
            }
        }
        counts
    }

    fn describe(self) -> String {
        let mut parts = Vec::new();
        if self.added > 0 {
            parts.push(format!("{} added", thousands(self.added)));
        }
        if self.changed > 0 {
            parts.push(format!("{} changed", thousands(self.changed)));
        }
        if self.removed > 0 {
            parts.push(format!("{} removed", thousands(self.removed)));
        }
        if self.previewed > 0 {
            let is_all = self.previewed == self.added + self.changed + self.removed;
            parts.push(if is_all {
                "all previewed".into()
            } else {
                format!("{} of them previewed", thousands(self.previewed))
            });
        }
        if self.is_stale {
            parts.push("output out of date".into());
        } else if self.has_blind_spots {
            parts.push("not fully compared".into());
        }
        if parts.is_empty() {
            parts.push("no changes".into());
        }
        if self.held > 0 {
            parts.push(format!("{} held", thousands(self.held)));
        }
        parts.join(", ")
    }
}
