//! The report as a line diff of each changed object's file.

use super::lines::masked_text;
use super::terminal::{BOLD, DIM, Page, paint};
use super::{Report, Style, line_diff};
use crate::compare::{Action, OwnedManifest};
use crate::layout;

/// As many as `git diff` shows.
const CONTEXT_LINES: usize = 3;

pub fn write(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    for change in report.plans.iter().flat_map(|plan| &plan.changes) {
        match change.action {
            // The addition that goes with it shows both names.
            Action::RenamedAway => {}
            Action::Removed => write_file(&mut page, Some(&change.object), None),
            Action::Added | Action::Changed => {
                let old = change
                    .difference
                    .as_ref()
                    .map(|difference| &difference.before);
                write_file(&mut page, old, Some(&change.object));
            }
        }
    }
    page.into_text()
}

fn write_file(page: &mut Page, old: Option<&OwnedManifest>, new: Option<&OwnedManifest>) {
    page.write_line(BOLD, &format!("--- {}", path("a", old)));
    page.write_line(BOLD, &format!("+++ {}", path("b", new)));
    let old_text = old.map(|old| masked_text(old, None)).unwrap_or_default();
    let new_text = new.map(|new| masked_text(new, old)).unwrap_or_default();
    for hunk in line_diff::hunks(&old_text, &new_text, CONTEXT_LINES) {
        page.write_line(DIM, &hunk.header.to_string());
        for line in hunk.lines {
            let text = line.text.trim_end_matches('\n');
            page.write_line(paint(line.sign), &format!("{}{text}", line.sign.symbol()));
        }
    }
}

fn path(prefix: &str, manifest: Option<&OwnedManifest>) -> String {
    let Some(manifest) = manifest else {
        return "/dev/null".into();
    };
    let file = layout::file_name(&manifest.id);
    format!("{prefix}/{}/{file}", manifest.owner.path)
}
