//! The report as a line diff of each changed object's file.

use similar::ChangeTag;

use super::lines::{Sign, line_diff, masked_text};
use super::text::{BOLD, DIM, Page, paint};
use super::{Report, Style};
use crate::layout;
use crate::plan::{Action, OwnedManifest};

pub fn write(report: &Report, style: Style) -> String {
    let mut page = Page {
        text: String::new(),
        color: style.color,
    };
    for change in report.plans.iter().flat_map(|plan| &plan.changes) {
        let (old, new) = match change.action {
            Action::RenamedAway => continue,
            Action::Removed => (Some(&*change.object), None),
            Action::Added | Action::Changed => (
                change.difference.as_ref().map(|edit| &edit.before),
                Some(&*change.object),
            ),
        };
        let path = |prefix: &str, side: Option<&OwnedManifest>| {
            side.map_or("/dev/null".into(), |side| {
                format!(
                    "{prefix}/{}/{}",
                    side.owner.path,
                    layout::file_name(&side.id)
                )
            })
        };
        page.line(&[(BOLD, &format!("--- {}", path("a", old)))]);
        page.line(&[(BOLD, &format!("+++ {}", path("b", new)))]);
        let (before, after) = (
            old.map(|side| masked_text(side, None)).unwrap_or_default(),
            new.map(|side| masked_text(side, old)).unwrap_or_default(),
        );
        for hunk in line_diff(&before, &after).unified_diff().iter_hunks() {
            page.line(&[(DIM, &hunk.header().to_string())]);
            for line in hunk.iter_changes() {
                let sign = match line.tag() {
                    ChangeTag::Equal => Sign::Context,
                    ChangeTag::Delete => Sign::Removed,
                    ChangeTag::Insert => Sign::Added,
                };
                page.line(&[(
                    paint(sign),
                    &format!("{}{}", sign.symbol(), line.value().trim_end_matches('\n')),
                )]);
            }
        }
    }
    page.text
}
