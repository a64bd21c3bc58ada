//! The report for a pull request. However large the change, it fits one comment and keeps every count.

use crate::compare::Change;
use crate::plan::Plan;
use crate::problem::{Code, Problem, Severity};
use crate::report::cut::{self, Room};
use crate::report::environments::Environments;
use crate::report::escape::{fenced, inert, markdown_sentence as sentence};
use crate::report::lines::Sign;
use crate::report::phrases::{more, not_shown};
use crate::report::risks::{self, RiskStatement};
use crate::report::section::{Entry, Group, Section};
use crate::report::{Command, Counts, Detail, Report, Style, fleet, problems, tally};
use crate::risk::Risk;
use crate::text::{count, thousands};

/// GitHub takes 65,536 characters. Counting bytes is on the safe side, and the rest is for the closing lines.
const ROOM: usize = 63_000;
/// The sentence that says what a section omits may reach into that rest.
const ROOM_WITH_OMISSIONS: usize = ROOM + 1000;
/// Left free below a group's lines, for their fences and the closing tag.
const ROOM_TO_CLOSE_GROUP: usize = 100;
/// What a group's tags and fences take.
const GROUP_TAGS: usize = 40;
const MOST_ROWS: usize = 40;
/// Further rows of the table are summed up in one.
const ROOM_FOR_ROWS: usize = ROOM / 8;
/// With very many sections, it is better to show some than the headings of all.
const LEAST_SHARE: usize = 1500;
const MOST_HELD: usize = 20;
/// The groups of a longer section start closed.
const MOST_OPEN_LINES: usize = 100;
/// Lets a CI job find its own comment again.
const MARKER: &str = "<!-- beget -->";
const DRIFT_MARKER: &str = "<!-- beget drift -->";

pub fn write(report: &Report, style: Style) -> String {
    let (marker, command) = match report.command {
        Command::Drift => (DRIFT_MARKER, "drift"),
        Command::Render => (MARKER, "render --diff"),
    };
    let mut comment = Comment {
        text: format!("{marker}\n## beget: {}\n\n", headline(report)),
        omissions: Vec::new(),
        dropped: Vec::new(),
        is_abridged: false,
    };
    if report.of_cluster().is_none() && report.plans.iter().any(|plan| !plan.changes.is_empty()) {
        comment.text += &table(report, style.detail());
    }
    comment.add_risks(&risks::statements(report, style.detail()));
    comment.add_problems(report);
    let sections = fleet::sections(report, style.detail());
    for (position, section) in sections.iter().enumerate() {
        // Each section may take an equal share of the room that is left.
        let room = ROOM.saturating_sub(comment.text.len());
        let share = (room / (sections.len() - position)).max(LEAST_SHARE);
        let limit = comment.text.len() + share.min(room);
        comment.add_section(section, limit);
    }
    comment.finish(command)
}

/// A comment as it grows. Each `limit` is a length that the whole text must not pass.
struct Comment<'a> {
    text: String,
    /// Sentences for the last line, which says what is missing.
    omissions: Vec<String>,
    /// The changes of the entries that did not fit.
    dropped: Vec<&'a Change>,
    /// Whether a section leaves something out, however much room there is.
    is_abridged: bool,
}

impl<'a> Comment<'a> {
    fn add_risks(&mut self, statements: &[RiskStatement]) {
        if statements.is_empty() {
            return;
        }
        self.text += "### Risks\n\n";
        let added =
            append_while_fitting(&mut self.text, statements.iter().map(risk_item), ROOM / 2);
        self.note_not_shown(statements.len() - added, "risk");
        self.text += "\n";
    }

    fn add_problems(&mut self, report: &Report) {
        let shown: Vec<&Problem> = report
            .problems
            .iter()
            .filter(|problem| {
                problem.severity != Severity::Note || problem.code == Code::StaleAllow
            })
            .collect();
        if shown.is_empty() {
            return;
        }
        let shown = fleet::problems::fold(&shown);
        self.text += "### Problems\n\n";
        let limit = if report.has_failed() {
            ROOM
        } else {
            (self.text.len() + ROOM / 6).min(ROOM)
        };
        let parts = shown
            .iter()
            .map(|problem| fenced("text", &problems::without_color(problem)) + "\n");
        let added = append_while_fitting(&mut self.text, parts, limit);
        self.note_not_shown(shown.len() - added, "problem");
    }

    fn note_not_shown(&mut self, number: usize, noun: &str) {
        if number > 0 {
            self.omissions
                .push(format!("Not shown: {}", more(number, noun)));
        }
    }

    fn add_section(&mut self, section: &Section<'a>, limit: usize) {
        if !append_if_fitting(&mut self.text, &heading(section), limit) {
            for entry in section.entries() {
                self.dropped.extend(&entry.members);
            }
            return;
        }
        let length: usize = section.entries().map(|entry| entry.lines.len() + 1).sum();
        let opening_tag = if length <= MOST_OPEN_LINES {
            "<details open>"
        } else {
            "<details>"
        };
        let room = Room {
            size: limit.saturating_sub(self.text.len() + ROOM_TO_CLOSE_GROUP),
            of_entry: |entry| diff_lines(entry).len(),
            of_group: |group| summary(group).len() + GROUP_TAGS,
        };
        for (group, kept) in section
            .groups
            .iter()
            .zip(cut::entries(&section.groups, &room))
        {
            let mut entries = Vec::new();
            for (entry, is_kept) in group.entries.iter().zip(kept) {
                if is_kept {
                    entries.push(entry);
                } else {
                    self.dropped.extend(&entry.members);
                }
            }
            let added =
                self.add_group(&format!("{opening_tag}{}", summary(group)), &entries, limit);
            for entry in &entries[added..] {
                self.dropped.extend(&entry.members);
            }
        }
        if let Some(omission) = &section.omission {
            let paragraph = format!("{omission}.\n\n");
            let is_said = append_if_fitting(&mut self.text, &paragraph, ROOM_WITH_OMISSIONS);
            if !is_said && self.omissions.is_empty() {
                self.omissions.push("This report is abridged".into());
            }
            self.is_abridged = true;
        }
    }

    /// Adds as many of a group's entries as fit, and gives their number.
    fn add_group(&mut self, summary: &str, entries: &[&Entry], limit: usize) -> usize {
        let room = limit.saturating_sub(self.text.len() + summary.len() + ROOM_TO_CLOSE_GROUP);
        let mut body = String::new();
        let added = append_while_fitting(&mut body, entries.iter().copied().map(diff_lines), room);
        if added == 0 {
            return 0;
        }
        let details = format!("{summary}{}\n</details>\n\n", fenced("diff", &body));
        if append_if_fitting(&mut self.text, &details, limit) {
            added
        } else {
            0
        }
    }

    fn finish(mut self, command: &str) -> String {
        if !self.dropped.is_empty() {
            let dropped = not_shown(self.dropped);
            self.omissions
                .push(format!("{dropped}, cut to fit one comment"));
        }
        if self.is_abridged || !self.omissions.is_empty() {
            let mut sentences = self.omissions;
            sentences.push(format!("`beget {command} --format html` has everything"));
            self.text += &format!("_{}._\n", sentences.join(". "));
        }
        self.text
    }
}

/// Appends a part if the text then stays within `limit`, and says whether it did.
fn append_if_fitting(text: &mut String, part: &str, limit: usize) -> bool {
    let fits = text.len() + part.len() <= limit;
    if fits {
        text.push_str(part);
    }
    fits
}

/// Appends parts until one does not fit, and gives how many did.
fn append_while_fitting(
    text: &mut String,
    parts: impl Iterator<Item = String>,
    limit: usize,
) -> usize {
    let mut added = 0;
    for part in parts {
        if !append_if_fitting(text, &part, limit) {
            break;
        }
        added += 1;
    }
    added
}

fn headline(report: &Report) -> String {
    if !report.has_failed() {
        return sentence(&report.totals());
    }
    let errors = report.problems.iter().filter(|problem| problem.is_error());
    format!("{}, {}", count(errors.count(), "error"), report.failure())
}

/// Of many environments, those with the same numbers share a row.
fn table(report: &Report, detail: Detail) -> String {
    let mut table = String::from("| Environment | Added | Changed | Removed | Held | Risks |\n");
    table += "|---|--:|--:|--:|--:|---|\n";
    let environments = Environments::of(report);
    let groups = tally::with_equal_counts(report.plans, detail, |plan| cells(&[plan]));
    let rows = groups.iter().take(MOST_ROWS).map(|plans| {
        let mut name = environments.heading(&tally::names(plans));
        if plans.len() > 1 {
            name += " (in each)";
        }
        format!("| {} | {} |\n", sentence(&name), cells(&plans[..1]))
    });
    let added = append_while_fitting(&mut table, rows, ROOM_FOR_ROWS);
    let rest = groups[added..].concat();
    if !rest.is_empty() {
        let name = more(rest.len(), "environment");
        table += &format!("| {name} | {} |\n", cells(&rest));
    }
    table + "\n"
}

/// The sums for some plans.
fn cells(plans: &[&Plan]) -> String {
    let counts = Counts::of(plans.iter().copied());
    let numbers = [counts.added, counts.changed, counts.removed, counts.held].map(thousands);
    let mut risks = Vec::new();
    for risk in Risk::ALL {
        let all = plans.iter().flat_map(|plan| plan.risks());
        let number = all.filter(|(_, other)| *other == risk).count();
        if number > 0 {
            risks.push(format!("{} {risk}", thousands(number)));
        }
    }
    format!("{} | {}", numbers.join(" | "), risks.join(", "))
}

fn risk_item(statement: &RiskStatement) -> String {
    format!(
        "- **{}**{} in {}: {}\n",
        statement.risk,
        statement.decision_suffix(),
        sentence(&statement.place),
        sentence(&statement.sentence)
    )
}

/// The environments' names and their held parents.
fn heading(section: &Section) -> String {
    let mut heading = format!("### {}\n\n", sentence(&section.heading));
    for held in section.held.iter().take(MOST_HELD) {
        heading += &format!("- {}\n", sentence(held));
    }
    if !section.held.is_empty() {
        heading += "\n";
    }
    heading
}

fn summary(group: &Group) -> String {
    let title = sentence(&group.title);
    let mut cause = sentence(&group.remark);
    for remark in &group.other_remarks {
        cause += &format!("; {}", sentence(remark));
    }
    format!("<summary><b>{title}</b> ({cause})</summary>\n\n")
}

fn diff_lines(entry: &Entry) -> String {
    let mut text = format!("{} {}\n", symbol(entry.sign), inert(&entry.title));
    for line in &entry.lines {
        text += &format!("{}     {}\n", symbol(line.sign), inert(&line.text));
    }
    text
}

/// These are the signs that GitHub and GitLab colour.
fn symbol(sign: Sign) -> char {
    match sign {
        Sign::Changed => '!',
        _ => sign.symbol(),
    }
}
