//! What `beget render` says of the files, where the report speaks of objects.

use crate::plan::Plan;
use crate::text::count;

const MOST_LISTED: usize = 5;

/// Which copy of the output was found out of date.
#[derive(Clone, Copy, PartialEq)]
pub enum Checked {
    Folder,
    Index,
    IndexWithFolderWritten,
}

/// `output` is the folder above the environments' folders.
pub fn outdated(plans: &[Plan], checked: Checked, output: &str) -> Vec<String> {
    let mut paths = plans
        .iter()
        .flat_map(|plan| plan.outdated.files())
        .map(|file| file.path);
    let listed: Vec<String> = paths.by_ref().take(MOST_LISTED).collect();
    let unlisted = paths.count();
    let which = if checked == Checked::Folder {
        "output"
    } else {
        "staged output"
    };
    let files = count(listed.len() + unlisted, "file");
    let mut lines = vec![format!("The {which} is out of date in {files}:")];
    lines.extend(listed.iter().map(|path| format!("  {path}")));
    if unlisted > 0 {
        lines.push("  …".into());
    }
    lines.push(match checked {
        Checked::Folder => "Run `beget render`, and commit the result.".into(),
        Checked::Index => {
            format!("Run `beget render --staged` and `git add {output}`, and commit again.")
        }
        Checked::IndexWithFolderWritten => {
            format!("The folder is now up to date. Run `git add {output}`, and commit again.")
        }
    });
    lines
}

/// Files can change where no object does, as after a merge conflict. "No changes" alone would then mislead.
pub fn rewritten(plans: &[Plan]) -> Option<String> {
    if plans.iter().any(|plan| !plan.changes.is_empty()) {
        return None;
    }
    let existing = plans.iter().filter(|plan| !plan.edits.is_first);
    match existing.flat_map(|plan| plan.edits.files()).count() {
        0 => None,
        files => Some(format!(
            "Rewrote {} in the folder to match.",
            count(files, "file")
        )),
    }
}
