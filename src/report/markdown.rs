//! The report for a pull request. However large the change, it fits one comment and keeps every count.

use super::escape::{fenced, inert, markdown_sentence as sentence};
use super::lines::Sign;
use super::outline::{Detail, Entry, Group, Outline, not_shown};
use super::risks::alerts;
use super::{Counts, Report, Style, more, problems};
use crate::plan::Plan;
use crate::problem::{Code, Severity};
use crate::risk::Risk;
use crate::text::{count, thousands};

/// GitHub takes 65,536 characters. Counting bytes is on the safe side, and the rest is for the closing lines.
const ROOM: usize = 63_000;
const MOST_ROWS: usize = 40;
/// Lets a CI job find its own comment again.
const MARKER: &str = "<!-- beget -->";

struct Comment(String);

impl Comment {
    /// Adds a block if the whole then stays within `limit`.
    fn add(&mut self, block: &str, limit: usize) -> bool {
        let fits = self.0.len() + block.len() <= limit;
        self.0 += if fits { block } else { "" };
        fits
    }

    /// Adds blocks until one does not fit, and gives how many are left.
    fn add_all(
        &mut self,
        mut blocks: impl ExactSizeIterator<Item = String>,
        limit: usize,
    ) -> usize {
        blocks
            .find(|block| !self.add(block, limit))
            .map_or(0, |_| blocks.len() + 1)
    }
}

pub fn write(report: &Report, style: Style) -> String {
    let detail = if style.full {
        Detail::Full
    } else {
        Detail::Brief
    };
    let errors = report
        .problems
        .iter()
        .filter(|problem| problem.is_error())
        .count();
    let headline = if report.has_failed() {
        format!("{}, nothing rendered", count(errors, "error"))
    } else {
        Counts::of(report.plans).describe()
    };
    let (mut comment, mut cuts) = (
        Comment(format!("{MARKER}\n## beget: {headline}\n\n")),
        Vec::new(),
    );
    if report.plans.iter().any(|plan| !plan.changes.is_empty()) {
        comment.0 += &table(report.plans);
    }
    let alerts = alerts(report, detail);
    if !alerts.is_empty() {
        comment.0 += "### Risks\n\n";
        let items = alerts.iter().map(|alert| {
            format!(
                "- **{}**{} in {}: {}\n",
                alert.risk,
                alert.standing(),
                sentence(&alert.place),
                sentence(&alert.sentence)
            )
        });
        let left = comment.add_all(items, ROOM / 2);
        cuts.extend((left > 0).then(|| format!("Not shown: {}", more(left, "risk"))));
        comment.0 += "\n";
    }
    let shown: Vec<_> = report
        .problems
        .iter()
        .filter(|problem| problem.severity != Severity::Note || problem.code == Code::StaleAllow)
        .collect();
    if !shown.is_empty() {
        comment.0 += "### Problems\n\n";
        let blocks = shown
            .iter()
            .map(|problem| fenced("text", &problems::one(problem, false)) + "\n");
        let left = comment.add_all(
            blocks,
            if report.has_failed() {
                ROOM
            } else {
                (comment.0.len() + ROOM / 6).min(ROOM)
            },
        );
        cuts.extend((left > 0).then(|| format!("Not shown: {}", more(left, "problem"))));
    }
    let changed: Vec<&Plan> = report
        .plans
        .iter()
        .filter(|plan| !plan.changes.is_empty() || !plan.held.is_empty())
        .collect();
    let mut left_out = Vec::new();
    for (position, plan) in changed.iter().enumerate() {
        let limit =
            comment.0.len() + ROOM.saturating_sub(comment.0.len()) / (changed.len() - position);
        let outline = Outline::new(plan, detail);
        let held: String = outline
            .held
            .iter()
            .take(20)
            .map(|held| format!("- {}\n", sentence(held)))
            .collect();
        let ending = outline
            .cut
            .as_ref()
            .map_or(String::new(), |cut| format!("{cut}.\n\n"));
        let has_room = comment.add(
            &format!(
                "### {}\n\n{held}{}",
                sentence(&plan.environment),
                if held.is_empty() { "" } else { "\n" }
            ),
            limit,
        );
        let is_open = outline
            .groups
            .iter()
            .flat_map(|group| &group.entries)
            .map(|entry| entry.lines.len() + 1)
            .sum::<usize>()
            <= 100;
        for group in &outline.groups {
            let kept = if has_room {
                add_group(&mut comment, group, is_open, limit)
            } else {
                0
            };
            left_out.extend(
                group.entries[kept..]
                    .iter()
                    .flat_map(|entry| entry.members.iter().copied()),
            );
        }
        if has_room && comment.add(&ending, ROOM + 1000) && !ending.is_empty() && cuts.is_empty() {
            cuts.push("This report is abridged".into());
        }
    }
    cuts.extend(
        (!left_out.is_empty()).then(|| format!("{}, cut to fit one comment", not_shown(left_out))),
    );
    if !cuts.is_empty() {
        comment.0 += &format!(
            "_{}. `beget render --diff --format html` has everything._\n",
            cuts.join(". ")
        );
    }
    comment.0
}

fn table(plans: &[Plan]) -> String {
    let row = |name: &str, plans: &[Plan]| {
        let Counts {
            added,
            changed,
            removed,
            held,
        } = Counts::of(plans);
        let carrying = |risk: Risk| {
            plans
                .iter()
                .flat_map(Plan::risks)
                .filter(|(_, other)| *other == risk)
                .count()
        };
        let risks: Vec<String> = Risk::ALL
            .iter()
            .map(|risk| (carrying(*risk), risk))
            .filter(|(number, _)| *number > 0)
            .map(|(number, risk)| format!("{} {risk}", thousands(number)))
            .collect();
        format!(
            "| {} | {} | {} |\n",
            sentence(name),
            [added, changed, removed, held].map(thousands).join(" | "),
            risks.join(", ")
        )
    };
    let (listed, rest) = plans.split_at(plans.len().min(MOST_ROWS));
    let rows = listed
        .iter()
        .map(|plan| row(&plan.environment, std::slice::from_ref(plan)))
        .chain((!rest.is_empty()).then(|| row(&more(rest.len(), "environment"), rest)));
    format!(
        "| Environment | Added | Changed | Removed | Held | Risks |\n|---|--:|--:|--:|--:|---|\n{}\n",
        rows.collect::<String>()
    )
}

/// Adds as many of a group's entries as fit, and gives their number.
fn add_group(comment: &mut Comment, group: &Group, is_open: bool, limit: usize) -> usize {
    let summary = format!(
        "<details{}><summary><b>{}</b> ({})</summary>\n\n",
        if is_open { " open" } else { "" },
        sentence(&group.title),
        sentence(&group.cause)
    );
    let room = limit.saturating_sub(comment.0.len() + summary.len() + 100);
    let mut body = Comment(String::new());
    let kept = group.entries.len() - body.add_all(group.entries.iter().map(diff_lines), room);
    if kept > 0
        && comment.add(
            &format!("{summary}{}\n</details>\n\n", fenced("diff", &body.0)),
            limit,
        )
    {
        kept
    } else {
        0
    }
}

fn diff_lines(entry: &Entry) -> String {
    // These are the signs that GitHub and GitLab colour.
    let symbol = |sign: Sign| {
        if sign == Sign::Changed {
            '!'
        } else {
            sign.symbol()
        }
    };
    let body = entry
        .lines
        .iter()
        .map(|line| format!("{}     {}\n", symbol(line.sign), inert(&line.text)));
    [format!(
        "{} {}\n",
        symbol(entry.sign),
        inert(&entry.title())
    )]
    .into_iter()
    .chain(body)
    .collect()
}
