//! Sorts the many ways in which one field changes into a few groups, so that an example can stand for each group and
//! the odd ones stand alone.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::edit_shape::{Edit, NewNumber};
use super::gather::gather;
use super::lines::{Line, Sign};

/// Fewer entries than this are never shown through an example.
const LEAST_GROUPED: usize = 3;
/// A word or an edit is common if at least one in this many has it.
const COMMONNESS: usize = 5;
/// Numbers are far apart if one is more than this many times the other, with none between them.
const WIDEST_GAP: f64 = 2.0;
/// So many numbers of each edit are compared with those of the others.
const MOST_COMPARED_NUMBERS: usize = 16;

/// Entries that change alike. The first is their example.
#[derive(Debug, PartialEq)]
pub struct Group {
    /// Indexes of entries, in order.
    pub members: Vec<usize>,
    /// What they have in common, such as `each has :1 → :2`. `None` if their lines are equal, so that the example
    /// leaves nothing out.
    pub likeness: Option<String>,
}

impl Group {
    /// The line that goes above the example's, which are those of `holder`.
    pub fn remark(&self, holder: &dyn std::fmt::Display) -> Option<Line> {
        let likeness = self.likeness.as_ref()?;
        Some(Sign::Remark.line(format!("{likeness}; in {holder}:")))
    }
}

/// Each entry has the lines of one field, in one object or one environment. Every entry ends up in exactly one group,
/// and the largest group comes first.
///
/// Equal entries always share a group. If that leaves more than `most` groups, so do those that take out and put in the
/// same words. While there are still too many, those whose edits look alike are joined, the commonest first.
pub fn group(entries: &[&[Line]], most: usize) -> Vec<Group> {
    let equal = gather(0..entries.len(), |index| entries[*index]);
    let ways: Vec<Way> = equal
        .into_iter()
        .map(|holders| Way {
            edit: Edit::of(entries[holders[0]]),
            holders,
        })
        .collect();
    let mut sets: Vec<WaySet> = ways.iter().map(|way| vec![way]).collect();
    if sets.len() > most {
        sets = join(gather(sets, |set| &set[0].edit), 0);
    }
    // An edit that many have is not to be joined with a few that only look like it.
    let (mut sets, rest): (Vec<WaySet>, Vec<WaySet>) = sets
        .into_iter()
        .partition(|set| is_common(count_holders([set]), entries.len()));
    sets.extend(join_similar(rest, most));
    let mut groups: Vec<Group> = sets.iter().map(|set| describe(set)).collect();
    groups.sort_by_key(|group| (Reverse(group.members.len()), group.members[0]));
    groups
}

/// The entries that have equal lines.
struct Way<'a> {
    edit: Edit<'a>,
    holders: Vec<usize>,
}

/// Ways that are shown as one. Never empty.
type WaySet<'w> = Vec<&'w Way<'w>>;

/// Sets that may become one.
type Candidates<'w> = Vec<WaySet<'w>>;

/// Joins candidates, the commonest first, until no more than `most` sets are left. So the rare ones stay apart.
fn join(mut all: Vec<Candidates>, most: usize) -> Vec<WaySet> {
    all.sort_by_cached_key(|candidates| Reverse(count_holders(candidates)));
    let mut left: usize = all.iter().map(Vec::len).sum();
    let mut sets = Vec::new();
    for candidates in all {
        if left > most && count_holders(&candidates) >= LEAST_GROUPED {
            left -= candidates.len() - 1;
            sets.push(candidates.concat());
        } else {
            sets.extend(candidates);
        }
    }
    sets
}

fn join_similar(sets: Vec<WaySet>, most: usize) -> Vec<WaySet> {
    if sets.len() <= most {
        return sets;
    }
    let total = count_holders(&sets);
    let common = common_words(&sets);
    let by_pattern = gather(sets, |set| set[0].edit.pattern(&common));
    let sets = join(
        by_pattern.into_iter().flat_map(split_at_gaps).collect(),
        most,
    );
    if sets.len() <= most {
        return sets;
    }
    // What is left is mostly free text. A common pattern stays as it is, and so do its far numbers.
    let mut all = Vec::new();
    let mut loose = Vec::new();
    for same_pattern in gather(sets, |set| set[0].edit.pattern(&common)) {
        if is_common(count_holders(&same_pattern), total) {
            all.extend(same_pattern.into_iter().map(|set| vec![set]));
        } else {
            loose.extend(same_pattern);
        }
    }
    all.extend(gather(loose, |set| set[0].edit.gist(&common)));
    join(all, most)
}

fn count_holders<'s, 'w: 's>(sets: impl IntoIterator<Item = &'s WaySet<'w>>) -> usize {
    sets.into_iter()
        .flatten()
        .map(|way| way.holders.len())
        .sum()
}

fn is_common(number: usize, total: usize) -> bool {
    number >= LEAST_GROUPED && number * COMMONNESS >= total
}

fn common_words<'w>(sets: &[WaySet<'w>]) -> HashSet<&'w str> {
    let mut uses: HashMap<&str, usize> = HashMap::new();
    for set in sets {
        for word in set[0].edit.words() {
            *uses.entry(word).or_default() += 1;
        }
    }
    uses.retain(|_, number| is_common(*number, sets.len()));
    uses.into_keys().collect()
}

/// Parts edits of one pattern where a number is far from the others, or grows far more than they do.
fn split_at_gaps(sets: Candidates) -> Vec<Candidates> {
    let numbers: Vec<Vec<NewNumber>> = sets.iter().map(|set| set[0].edit.new_numbers()).collect();
    let places = numbers.iter().map(Vec::len).min().unwrap_or(0);
    let mut all_bands = Vec::new();
    for place in 0..places.min(MOST_COMPARED_NUMBERS) {
        let column = numbers.iter().map(|of_one| &of_one[place]);
        let sizes: Vec<f64> = column.clone().map(|number| number.size).collect();
        let growths: Vec<f64> = column.map(growth).collect();
        all_bands.push(bands(&sizes));
        all_bands.push(bands(&growths));
    }
    let parts = gather(0..sets.len(), |index| -> Vec<usize> {
        all_bands.iter().map(|bands| bands[*index]).collect()
    });
    parts
        .iter()
        .map(|indexes| indexes.iter().map(|index| sets[*index].clone()).collect())
        .collect()
}

fn growth(number: &NewNumber) -> f64 {
    match number.old_size {
        Some(old) if old > 0.0 => number.size / old,
        _ => 1.0,
    }
}

/// For each number, how many wide gaps there are below it.
fn bands(numbers: &[f64]) -> Vec<usize> {
    let mut sorted = numbers.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut starts = Vec::new();
    for pair in sorted.windows(2) {
        if pair[1] > pair[0] * WIDEST_GAP {
            starts.push(pair[1]);
        }
    }
    numbers
        .iter()
        .map(|number| starts.partition_point(|start| start <= number))
        .collect()
}

fn describe(set: &[&Way]) -> Group {
    let mut members: Vec<usize> = set.iter().flat_map(|way| &way.holders).copied().collect();
    members.sort_unstable();
    let first = &set[0].edit;
    let likeness = if set.len() == 1 {
        None
    } else if set.iter().all(|way| way.edit == *first) {
        Some(match first.quoted() {
            Some(edit) => format!("each {edit}"),
            None => "each has the same edit".into(),
        })
    } else {
        Some(range(set).unwrap_or_else(|| "the values differ".into()))
    };
    Group { members, likeness }
}

/// Where the new values lie, if all are numbers.
fn range(set: &[&Way]) -> Option<String> {
    let numbers: Option<Vec<NewNumber>> = set.iter().map(|way| way.edit.only_number()).collect();
    let mut numbers = numbers?;
    numbers.sort_by(|a, b| a.size.total_cmp(&b.size));
    let least = numbers.first()?.text;
    let greatest = numbers.last()?.text;
    if least == greatest {
        Some(format!("each becomes {least}"))
    } else {
        Some(format!("the new values are from {least} to {greatest}"))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MOST: usize = 12;

    /// `old → new` is an edit, and anything else an added value.
    fn groups_of(edits: &[String]) -> Vec<Group> {
        let mut lines = Vec::new();
        for edit in edits {
            let sign = if edit.contains(" → ") {
                Sign::Changed
            } else {
                Sign::Added
            };
            lines.push([sign.line(format!("a: {edit}"))]);
        }
        let entries: Vec<&[Line]> = lines.iter().map(|lines| &lines[..]).collect();
        group(&entries, MOST)
    }

    /// Forty edits, with `{n}` as 10, 11 and so on, `{m}` as one more, and `{w}` as a word of each one's own.
    fn many(template: &str) -> Vec<String> {
        let mut edits = Vec::new();
        for n in 10..50u8 {
            let word: String = [n / 10, n % 10]
                .map(|d| char::from(b'a' + d))
                .iter()
                .collect();
            let edit = template
                .replace("{n}", &n.to_string())
                .replace("{m}", &(n + 1).to_string())
                .replace("{w}", &word);
            edits.push(edit);
        }
        edits
    }

    #[test]
    fn the_odd_one_stands_alone() {
        let same_tag = "r.io/{w}:1 → r.io/{w}:2";
        let own_tag = "r.io/{w}:1.{n}.0 → r.io/{w}:1.{m}.0";
        let differ = "the values differ";
        let range = "the new values are from 11 to 50";
        let cases = [
            (same_tag, "r.io/x:1 → evil.io/x:2", "each has :1 → :2"),
            (same_tag, "r.io/x:1 → r.io/x:3", "each has :1 → :2"),
            (own_tag, "r.io/x:1.2.0 → s.io/x:1.3.0", differ),
            (own_tag, "r.io/x:1.2.0 → r.io/x:latest", differ),
            (own_tag, "r.io/x:1.2.0 → r.io/x:1.1.0", differ),
            (own_tag, "r.io/x:1.2.0 → r.io/x:2.0.0", differ),
            ("{n} → {m}", "20 → 0", range),
            ("{n} → {m}", "21 → 20", range),
            ("{n} → {m}", "200 → 201", range),
            ("{n} → {m}", "2 → 20", range),
            ("{n} → 64", "20 → 63", "each becomes 64"),
            (
                "{n}Mi → {m}Mi",
                "20Mi → 21Gi",
                "the new values are from 11Mi to 50Mi",
            ),
            (
                "{w}=false → {w}=true",
                "x=true → x=false",
                "each has =false → =true",
            ),
            ("{w}.a.io → {w}.b.io", "x.a.io → x.c.io", "each has .a → .b"),
            ("{w} → {w}-eu", "x → x-us", "each gains -eu"),
            ("r.io/{w}:2", "s.io/x:2", differ),
            ("10.0.{n}.0/24", "0.0.0.0/0", differ),
        ];
        for (usual, odd, likeness) in cases {
            let mut edits = many(usual);
            edits.insert(7, odd.into());
            let groups = groups_of(&edits);
            assert_eq!(groups.len(), 2, "{odd}: {groups:?}");
            assert_eq!(groups[0].likeness.as_deref(), Some(likeness), "{odd}");
            assert_eq!(groups[1].members, [7], "{odd}");
        }
    }

    #[test]
    fn odd_ones_that_look_alike_stay_apart_while_there_is_room() {
        let mut edits = many("r.io/{w}:{n} → r.io/{w}:{m}");
        for registry in ["s", "t", "u"] {
            edits.push(format!("r.io/x:1 → {registry}.io/x:2"));
        }
        assert_eq!(groups_of(&edits).len(), 1 + 3);
    }

    #[test]
    fn hashes_are_alike_however_they_read() {
        let mut checksums = many("a{n}f → b{m}f");
        checksums.push(r#"c1f → "1c1f""#.into());
        let mut tags = many("x:abcde{n} → x:fedcb{m}");
        tags.push("x:2722280 → x:1659409".into());
        assert_eq!(groups_of(&checksums).len(), 1);
        assert_eq!(groups_of(&tags).len(), 1);
    }

    #[test]
    fn texts_of_every_length_get_one_example() {
        let mut edits = many("{w}");
        for (length, edit) in edits.iter_mut().enumerate() {
            *edit = format!("{edit} ").repeat(length + 1);
        }
        assert_eq!(groups_of(&edits).len(), 1);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn each_entry_is_in_one_group(
            edits in proptest::collection::vec("([ab0-2é.:]{0,4} → )?[ab0-2é.:]{0,4}", 0..60),
        ) {
            let mut members = Vec::new();
            for group in groups_of(&edits) {
                let example = &edits[group.members[0]];
                let are_equal = group.members.iter().all(|index| edits[*index] == *example);
                prop_assert_eq!(are_equal, group.likeness.is_none());
                members.extend(group.members);
            }
            members.sort_unstable();
            prop_assert!(members.into_iter().eq(0..edits.len()));
        }
    }
}
