//! Chooses what to keep where not all fits: one of each sort of edit, and the rare before the common.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use super::lines::{Line, Sign};
use super::phrases::more;
use super::section::{Entry, Group};
use super::{facts, odd_ones};

/// Edits count as alike only while there are more sorts of them than this.
const MOST_SORTS: usize = 12;
/// How much of a long edit is kept before the others have had their turn.
const LINES_AT_FIRST: usize = 6;
/// Enough for `capabilities`, `add` and the first of them.
const LINES_OF_PRIVILEGE: usize = 3;
/// So many lines of an entry say what sort it is.
const MOST_COMPARED_LINES: usize = 100;

/// The room in a report, and what takes it up.
pub struct Room {
    pub size: usize,
    pub of_entry: fn(&Entry) -> usize,
    /// Without its entries.
    pub of_group: fn(&Group) -> usize,
}

/// For each group, whether each of its entries is among those that fit.
pub fn entries(groups: &[Group], room: &Room) -> Vec<Vec<bool>> {
    let mut all = Vec::new();
    let mut total = 0;
    for (group, holder) in groups.iter().enumerate() {
        total += (room.of_group)(holder);
        for (index, entry) in holder.entries.iter().enumerate() {
            let size = (room.of_entry)(entry);
            total += size;
            all.push(Candidate {
                group,
                index,
                size,
                entry,
            });
        }
    }
    let fits_whole = total <= room.size;
    let mut kept: Vec<Vec<bool>> = groups
        .iter()
        .map(|group| vec![fits_whole; group.entries.len()])
        .collect();
    if fits_whole {
        return kept;
    }
    let samples: Vec<Cow<[Line]>> = all.iter().map(|one| sample(one.entry)).collect();
    let samples: Vec<&[Line]> = samples.iter().map(AsRef::as_ref).collect();
    let mut open_groups = BTreeSet::new();
    let mut left = room.size;
    for position in by_priority(&samples) {
        let Candidate {
            group,
            index,
            mut size,
            ..
        } = all[position];
        if !open_groups.contains(&group) {
            size += (room.of_group)(&groups[group]);
        }
        if size <= left {
            left -= size;
            open_groups.insert(group);
            kept[group][index] = true;
        }
    }
    kept
}

struct Candidate<'e> {
    group: usize,
    index: usize,
    size: usize,
    entry: &'e Entry<'e>,
}

/// What tells an entry from others. For objects that come or go, it is their kind.
fn sample<'e>(entry: &'e Entry) -> Cow<'e, [Line]> {
    if entry.sign == Sign::Changed {
        return Cow::Borrowed(&entry.lines[..entry.lines.len().min(MOST_COMPARED_LINES)]);
    }
    let kinds = entry.members.first().map(|change| &change.id().of.kind);
    kinds
        .iter()
        .map(|kind| entry.sign.line(kind.as_str()))
        .collect()
}

/// The indexes of entries, such as blocks, in the order in which they deserve room.
fn by_priority(entries: &[&[Line]]) -> Vec<usize> {
    let mut by_subject: BTreeMap<BTreeSet<String>, Vec<usize>> = BTreeMap::new();
    for (index, lines) in entries.iter().enumerate() {
        by_subject.entry(subject(lines)).or_default().push(index);
    }
    let mut ranks = Vec::new();
    for indexes in by_subject.values() {
        let alike: Vec<&[Line]> = indexes.iter().map(|index| entries[*index]).collect();
        for group in odd_ones::group(&alike, MOST_SORTS) {
            for member in &group.members {
                ranks.push(Rank {
                    is_repeat: *member != group.members[0],
                    group_size: group.members.len(),
                    index: indexes[*member],
                });
            }
        }
    }
    ranks.sort_unstable();
    ranks.iter().map(|rank| rank.index).collect()
}

/// Cuts the lines of changed fields down to `most`, the remarks on what is missing included.
pub fn edits(lines: &[Line], most: usize) -> Vec<Line> {
    with_remarks(lines, &kept_edits(lines, most))
}

/// The indexes of the lines that [`edits`] keeps.
pub fn kept_edits(lines: &[Line], most: usize) -> BTreeSet<usize> {
    let all = split_into_edits(lines);
    let texts: Vec<Vec<Line>> = all
        .iter()
        .map(|edit| edit.iter().map(|index| lines[*index].clone()).collect())
        .collect();
    let entries: Vec<&[Line]> = texts.iter().map(Vec::as_slice).collect();
    let order = by_priority(&entries);
    let mut kept = BTreeSet::new();
    for index in &order {
        for excerpt in privileges_in(lines, &all[*index]) {
            keep_some(lines, &excerpt, most, &mut kept, most / 2);
        }
    }
    for allowance in [LINES_AT_FIRST, most] {
        for index in &order {
            if !keep_some(lines, &all[*index], allowance, &mut kept, most) {
                return kept;
            }
        }
    }
    kept
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    is_repeat: bool,
    group_size: usize,
    index: usize,
}

/// The mappings whose fields some lines are about, whichever item of a list holds them.
fn subject(lines: &[Line]) -> BTreeSet<String> {
    let mut mappings = BTreeSet::new();
    for line in lines.iter().filter(|line| line.starts_field()) {
        let path = line.text.split([':', ' ']).next().unwrap_or_default();
        let outside_brackets: String = path.split(['[', ']']).step_by(2).collect();
        let mapping = match outside_brackets.rsplit_once('.') {
            Some((mapping, _key)) if !path.ends_with(']') => mapping,
            _ => &outside_brackets,
        };
        mappings.insert(mapping.to_owned());
    }
    mappings
}

/// The indexes of the lines that make sense only together. In a text, those are a line, the one that takes its place,
/// and the line with the field's path.
fn split_into_edits(lines: &[Line]) -> Vec<Vec<usize>> {
    let mut edits = Vec::new();
    let mut heading = Vec::new();
    let indexes: Vec<usize> = (0..lines.len()).collect();
    for field in indexes.chunk_by(|_, next| lines[*next].is_indented()) {
        heading.push(field[0]);
        // A remark introduces the field below it.
        if lines[field[0]].sign == Sign::Remark && field[0] + field.len() < lines.len() {
            continue;
        }
        let body = &field[1..];
        let parts = if lines[field[0]].sign == Sign::Changed {
            replacements(lines, body)
        } else {
            Vec::new()
        };
        if parts.is_empty() {
            edits.push([&heading, body].concat());
        }
        for part in parts {
            edits.push([heading.clone(), part].concat());
        }
        heading.clear();
    }
    edits
}

fn replacements(lines: &[Line], body: &[usize]) -> Vec<Vec<usize>> {
    let mut parts = Vec::new();
    for run in body.chunk_by(|one, next| lines[*one].is_in_one_edit_with(&lines[*next])) {
        if matches!(lines[run[0]].sign, Sign::Context | Sign::Remark) {
            continue;
        }
        let middle = run.partition_point(|index| lines[*index].sign == Sign::Removed);
        let (removed, added) = run.split_at(middle);
        for place in 0..removed.len().max(added.len()) {
            let pair = removed.get(place).into_iter().chain(added.get(place));
            parts.push(pair.copied().collect());
        }
    }
    parts
}

/// Each place where an added value gives a pod a privilege, with the line that has the value's path.
fn privileges_in(lines: &[Line], edit: &[usize]) -> Vec<Vec<usize>> {
    let mut excerpts = Vec::new();
    for (place, index) in edit.iter().enumerate().skip(1) {
        let line = &lines[*index];
        if line.sign != Sign::Added || !facts::may_give_privilege(&line.text) {
            continue;
        }
        let length = if line.text.ends_with(':') {
            LINES_OF_PRIVILEGE
        } else {
            1
        };
        let mut excerpt = vec![edit[0]];
        excerpt.extend(edit[place..].iter().take(length));
        excerpts.push(excerpt);
    }
    excerpts
}

/// Keeps the first lines of an edit, and says whether there was room for them. A short edit is kept whole or not at all.
fn keep_some(
    lines: &[Line],
    edit: &[usize],
    allowance: usize,
    kept: &mut BTreeSet<usize>,
    most: usize,
) -> bool {
    let wanted = &edit[..edit.len().min(allowance)];
    for portion in wanted.chunks(LINES_AT_FIRST) {
        if portion.iter().all(|index| kept.contains(index)) {
            continue;
        }
        let mut longer = kept.clone();
        longer.extend(portion);
        if with_remarks(lines, &longer).len() > most {
            return false;
        }
        *kept = longer;
    }
    true
}

/// With an ellipsis for each gap within a field, and a count at the end.
fn with_remarks(lines: &[Line], kept: &BTreeSet<usize>) -> Vec<Line> {
    let mut shown = Vec::new();
    let mut next = 0;
    for &index in kept {
        if index > next && lines[next].is_indented() {
            shown.push(Sign::Remark.line("  …"));
        }
        shown.push(lines[index].clone());
        next = index + 1;
    }
    let missing = more(lines.len() - kept.len(), "line");
    shown.push(Sign::Remark.line(format!("… and {missing}")));
    shown
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff;
    use crate::object::Object;
    use crate::report::lines::{self, LongValues};
    use crate::value::{Value, value};

    const MOST: usize = 40;

    /// What is kept where 300 hosts move to `b.io`, but for one.
    fn kept(data: impl Fn(Vec<String>) -> Value) -> String {
        let version = |usual: &str, odd: &str| {
            let mut hosts: Vec<String> = (0..300).map(|n| format!("host{n}.{usual}.io")).collect();
            hosts[250] = format!("host250.{odd}.io");
            let data = data(hosts);
            let object =
                value!({"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "data": data});
            Object::new(object).unwrap()
        };
        let mut all = Vec::new();
        for field in diff::compare(&version("a", "a"), &version("b", "odd"), None) {
            all.extend(lines::of_field(&field, LongValues::Trimmed));
        }
        let shown = edits(&all, MOST);
        assert!(all.len() > MOST && shown.len() <= MOST);
        shown.iter().map(|line| format!("{line}\n")).collect()
    }

    #[test]
    fn the_rare_edit_outlasts_the_common_ones() {
        let as_fields = kept(|hosts| {
            let numbered = hosts.into_iter().enumerate();
            numbered
                .map(|(n, host)| (format!("k{n:03}"), host.into()))
                .collect()
        });
        let as_lines = kept(|hosts| hosts.join("\n").into());
        let as_one_line = kept(|hosts| hosts.join(", ").into());
        for shown in [as_fields, as_lines, as_one_line] {
            assert!(shown.contains("host250.odd.io"), "{shown}");
            assert!(shown.contains("host0.b.io"), "{shown}");
        }
    }
}
