//! What `render` and `publish` share: the flags of a review, and what a run concludes from its plans.

use super::console::{self, Progress};
use super::{Exit, Outcome};
use crate::config::Environment;
use crate::pattern::Pattern;
use crate::plan::{Gate, Plan};
use crate::problem::{Problem, has_errors, tidy};
use crate::render::Unvouched;
use crate::report::{Command, Format, Report, Style};
use crate::risk::{Approval, Risk};
use crate::tree::Tree;
use crate::workspace::{Against, PlanOptions};

#[derive(Clone, clap::Args)]
pub struct Review {
    /// Print what would change, and write nothing
    #[arg(long)]
    pub diff: bool,
    /// How to print the changes [default: text]
    #[arg(long)]
    pub format: Option<Format>,
    /// Fold and cut nothing in the diff
    #[arg(long)]
    full: bool,
    /// Expand a frozen parent anew
    #[arg(long, value_name = "PARENT")]
    thaw: Vec<Pattern>,
    /// Exit 3 and write nothing if a change has one of these risks: data-loss, rejected, stalled, rerun, restart, access
    #[arg(long, value_name = "RISK", value_delimiter = ',')]
    pub deny: Vec<Risk>,
    /// Approve a risk: everywhere, for a parent's children, or for one object
    #[arg(long, value_name = "RISK[=NAME]", value_delimiter = ',')]
    pub allow: Vec<Approval>,
    /// Let an environment be left with no objects
    #[arg(long)]
    allow_empty: bool,
}

/// What a run found, and what it has to say.
pub struct Conclusion {
    pub exit: Exit,
    pub problems: Vec<Problem>,
    pub report: String,
    /// Whether the report says more than "no changes".
    pub has_news: bool,
    /// Lines on what to do next, for stderr.
    pub advice: Vec<String>,
}

impl Review {
    /// For all parents, with one copy of the output that is both checked and written.
    pub fn options<'a>(&'a self, against: &'a Against, output: &'a dyn Tree) -> PlanOptions<'a> {
        PlanOptions {
            parents: &[],
            is_for_everything: true,
            thaw: &self.thaw,
            allow_empty: self.allow_empty,
            against,
            checked: output,
            destination: output,
            trusted: None,
            unvouched: Unvouched::Accept,
            names_causes: self.prints_changes(),
            progress_for: progress_bar,
        }
    }

    /// With an error among the problems, the report has only the problems.
    pub fn conclude(&self, plans: &[Plan], mut problems: Vec<Problem>, gate: &Gate) -> Conclusion {
        let has_failed = has_errors(&problems);
        let plans = if has_failed { &[] } else { plans };
        let mut denials = gate.denials(plans);
        denials.extend(gate.blind_spots(plans));
        let exit = if has_failed {
            Exit::Failed
        } else if has_errors(&denials) {
            Exit::Denied
        } else {
            Exit::Fine
        };
        problems.extend(denials);
        let problems = tidy(problems);
        let report = Report {
            command: Command::Render,
            plans,
            problems: &problems,
            gate,
        };
        let style = Style {
            color: console::stdout_has_color(),
            full: self.full,
        };
        let report = if self.prints_changes() {
            report.write(self.format.unwrap_or_default(), style)
        } else {
            report.summary(style)
        };
        Conclusion {
            exit,
            problems,
            report,
            has_news: plans.iter().any(Plan::has_news),
            advice: Vec::new(),
        }
    }

    /// A failure is still reported in the format that was asked for.
    pub fn failure(&self, problems: Vec<Problem>) -> Conclusion {
        self.conclude(&[], problems, &Gate::default())
    }

    /// Otherwise only their summary is printed.
    fn prints_changes(&self) -> bool {
        self.diff || self.format.is_some()
    }

    /// Whether stdout is for people, so that more lines may follow the report.
    pub fn is_text(&self) -> bool {
        self.format.unwrap_or_default() == Format::Text
    }
}

impl Conclusion {
    pub fn announce(&self) -> Outcome {
        // A denial makes sense only after the report.
        let (denials, others): (Vec<_>, Vec<_>) = self
            .problems
            .iter()
            .cloned()
            .partition(|problem| self.exit == Exit::Denied && problem.is_error());
        console::tell(&others);
        console::print(&self.report)?;
        console::tell(&denials);
        for line in &self.advice {
            console::say(line);
        }
        Ok(self.exit)
    }
}

fn progress_bar(environment: &Environment) -> Box<dyn Fn(usize) + Sync> {
    let progress = Progress::new(&environment.name);
    Box::new(move |total| progress.step(total))
}
