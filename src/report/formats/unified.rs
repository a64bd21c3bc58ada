//! The report as a line diff of each changed object's file.

use crate::compare::{Action, Change, OwnedManifest};
use crate::layout;
use crate::report::lines::line_diff;
use crate::report::shown::{self, Successions};
use crate::report::terminal::{BOLD, DIM, Page, paint};
use crate::report::{Report, Style, drift, renames, tally};

/// As many as `git diff` shows.
const CONTEXT_LINES: usize = 3;

pub fn write(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    for plan in report.plans {
        let successions = Successions::of(&plan.changes);
        for change in &plan.changes {
            for comment in drift::comments(change) {
                page.write_line(DIM, &comment);
            }
            if let Some(comment) = renames::comment(plan, change) {
                page.write_line(DIM, &comment);
            }
            write_change(&mut page, change, &successions);
        }
    }
    if let Some(plan) = report.of_cluster().filter(|plan| plan.has_news()) {
        let name = &plan.environment;
        page.write_line(
            DIM,
            &format!("# {name}: {}; --- is the cluster, +++ is Git", tally(plan)),
        );
    }
    page.into_text()
}

fn write_change<'a>(page: &mut Page, change: &'a Change, successions: &Successions<'a>) {
    let object = &change.object;
    match (change.action, &change.difference) {
        // The addition that goes with it shows both names.
        (Action::RenamedAway, _) => {}
        (Action::Removed, _) => {
            write_header(page, Some(object), None);
            write_hunks(page, as_shown(object, &successions.text(change)), "");
        }
        (Action::Added | Action::Changed, None) => {
            write_header(page, None, Some(object));
            write_hunks(page, "", as_shown(object, &successions.text(change)));
        }
        (Action::Added | Action::Changed, Some(difference)) => {
            write_header(page, Some(&difference.before), Some(object));
            let files = shown::versions(&difference.before, object);
            let before = as_shown(&difference.before, &files.before);
            write_hunks(page, before, as_shown(object, &files.after));
        }
    }
}

/// No file is generated for a previewed object, so it goes without the line that says so.
fn as_shown<'a>(manifest: &OwnedManifest, text: &'a str) -> &'a str {
    match text.split_once('\n') {
        Some((first, rest)) if manifest.owner.preview.is_some() && layout::is_mark(first) => rest,
        _ => text,
    }
}

fn write_header(page: &mut Page, old: Option<&OwnedManifest>, new: Option<&OwnedManifest>) {
    page.write_line(BOLD, &format!("--- {}", path("a", old)));
    page.write_line(BOLD, &format!("+++ {}", path("b", new)));
}

fn write_hunks(page: &mut Page, old: &str, new: &str) {
    for hunk in line_diff::hunks(old, new, CONTEXT_LINES) {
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
    let id = &manifest.id;
    if let Some(previewed) = &manifest.owner.preview {
        return format!("{prefix}/{} (preview of {id})", previewed.file_of(id));
    }
    if manifest.is_unwritten
        && let Some(input) = &manifest.owner.file
    {
        return format!("{prefix}/{input} (guarded fields of {id})");
    }
    let file = layout::file_name(id);
    format!("{prefix}/{}/{file}", manifest.owner.path)
}
