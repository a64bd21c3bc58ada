//! The hunks in which two texts differ. The work is bounded by a count and not by the clock, so that equal texts give
//! equal hunks on every machine.

use similar::udiff::UnifiedHunkHeader;
use similar::{ChangeTag, DiffOp, DiffableStr};

use super::Sign;
use crate::sequence;

/// The most lines to search, in both texts together, between their first and their last difference. The search takes
/// about n·√n steps for n lines at worst. Beyond this, that whole stretch is shown as replaced.
const MOST_SEARCHED_LINES: usize = 200_000;

pub struct Hunk<'t> {
    /// Such as `@@ -1,3 +1,4 @@`.
    pub header: UnifiedHunkHeader,
    pub lines: Vec<HunkLine<'t>>,
}

pub struct HunkLine<'t> {
    pub sign: Sign,
    /// With its line end, if it has one.
    pub text: &'t str,
}

/// Each hunk has up to `context` unchanged lines at either end.
pub fn hunks<'t>(old: &'t str, new: &'t str, context: usize) -> Vec<Hunk<'t>> {
    let old_lines = old.tokenize_lines();
    let new_lines = new.tokenize_lines();
    let shared = SharedEnds::of(&old_lines, &new_lines);
    let searched = shared.middle(&old_lines).len() + shared.middle(&new_lines).len();
    let steps = if searched <= MOST_SEARCHED_LINES {
        sequence::diff(&old_lines, &new_lines)
    } else {
        replace_middle(&old_lines, &new_lines, shared)
    };
    similar::group_diff_ops(steps, context)
        .iter()
        .map(|steps| Hunk::new(steps, &old_lines, &new_lines))
        .collect()
}

/// How many items two sequences share at their start, and how many more at their end.
#[derive(Clone, Copy)]
pub struct SharedEnds {
    pub start: usize,
    pub end: usize,
}

impl SharedEnds {
    pub fn of<T: PartialEq>(old: &[T], new: &[T]) -> SharedEnds {
        let forwards = old.iter().zip(new);
        let start = forwards.take_while(|(old, new)| old == new).count();
        let backwards = old[start..].iter().rev().zip(new[start..].iter().rev());
        let end = backwards.take_while(|(old, new)| old == new).count();
        SharedEnds { start, end }
    }

    pub fn middle<T>(self, items: &[T]) -> &[T] {
        &items[self.start..items.len() - self.end]
    }
}

impl<'t> Hunk<'t> {
    fn new(steps: &[DiffOp], old: &[&'t str], new: &[&'t str]) -> Hunk<'t> {
        let mut lines = Vec::new();
        for change in steps.iter().flat_map(|step| step.iter_changes(old, new)) {
            let sign = match change.tag() {
                ChangeTag::Equal => Sign::Context,
                ChangeTag::Delete => Sign::Removed,
                ChangeTag::Insert => Sign::Added,
            };
            lines.push(HunkLine {
                sign,
                text: change.value(),
            });
        }
        Hunk {
            header: UnifiedHunkHeader::new(steps),
            lines,
        }
    }
}

/// A diff that is right without any search, though seldom the shortest.
fn replace_middle(old: &[&str], new: &[&str], shared: SharedEnds) -> Vec<DiffOp> {
    vec![
        DiffOp::Equal {
            old_index: 0,
            new_index: 0,
            len: shared.start,
        },
        DiffOp::Replace {
            old_index: shared.start,
            old_len: shared.middle(old).len(),
            new_index: shared.start,
            new_len: shared.middle(new).len(),
        },
        DiffOp::Equal {
            old_index: old.len() - shared.end,
            new_index: new.len() - shared.end,
            len: shared.end,
        },
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    /// So many lines on each side are just within the bound.
    const HALF: usize = MOST_SEARCHED_LINES / 2;

    fn numbered(numbers: impl Iterator<Item = usize>) -> String {
        numbers.map(|number| format!("{number}\n")).collect()
    }

    fn headers(old: &str, new: &str) -> Vec<String> {
        let hunks = hunks(old, new, 1);
        hunks.iter().map(|hunk| hunk.header.to_string()).collect()
    }

    /// The headers for a text of `length` lines whose first and last are edited.
    fn headers_for_edited_ends(length: usize) -> Vec<String> {
        let between = numbered(2..length);
        headers(&format!("a\n{between}a\n"), &format!("b\n{between}b\n"))
    }

    #[test]
    fn the_search_ends_at_a_number_of_lines() {
        assert_eq!(
            headers_for_edited_ends(HALF),
            ["@@ -1,2 +1,2 @@", "@@ -99999,2 +99999,2 @@"]
        );
        assert_eq!(
            headers_for_edited_ends(HALF + 1),
            ["@@ -1,100001 +1,100001 @@"]
        );
    }

    #[test]
    fn lines_shared_at_either_end_do_not_count() {
        let shared = numbered(0..HALF);
        let old = format!("{shared}a\nx\nx\nx\na\n{shared}");
        let new = format!("{shared}b\nx\nx\nx\nb\n{shared}");
        assert_eq!(
            headers(&old, &new),
            ["@@ -100000,3 +100000,3 @@", "@@ -100004,3 +100004,3 @@"]
        );
    }

    #[test]
    fn a_large_reversed_text_is_shown_as_replaced() {
        let forwards = numbered(0..MOST_SEARCHED_LINES);
        let backwards = numbered((0..MOST_SEARCHED_LINES).rev());
        let old = format!("far\nabove\n{forwards}below\nfar\n");
        let new = format!("far\nabove\n{backwards}below\nfar\n");
        let hunks = hunks(&old, &new, 1);
        assert_eq!(hunks.len(), 1);
        let runs: Vec<(Sign, String)> = hunks[0]
            .lines
            .chunk_by(|a, b| a.sign == b.sign)
            .map(|run| (run[0].sign, run.iter().map(|line| line.text).collect()))
            .collect();
        let expected = [
            (Sign::Context, "above\n".to_owned()),
            (Sign::Removed, forwards),
            (Sign::Added, backwards),
            (Sign::Context, "below\n".to_owned()),
        ];
        // `assert_eq!` would print megabytes.
        assert!(runs == expected);
    }
}
