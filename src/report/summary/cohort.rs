//! The summary of many parents of one kind: what they share is said once, and the rest under the parent that has it.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;

use super::child::{Child, sign_of};
use super::{Family, family, unlike};
use crate::compare::Change;
use crate::object::GroupKind;
use crate::report::block::ChangeBlock;
use crate::report::fold::LEAST_FOLDED;
use crate::report::lines::{Line, Sign};
use crate::report::phrases::owner_name;
use crate::report::placeholders;
use crate::report::shown::Successions;
use crate::text::{count, listing, thousands};

/// Children of one shape that differ in more ways than this are shown through one example.
const MOST_VARIANTS: usize = 12;
/// If so many parents of a large cohort have their own child of one shape, none of them is odd for that.
const LEAST_LISTED: usize = 5;
const MOST_PARENTS_NAMED: usize = 5;
/// How many families are parsed at a time, which bounds the memory.
const BATCH_SIZE: usize = 256;

#[derive(Clone, Copy)]
struct Member<'a> {
    /// Its position in the cohort.
    family: usize,
    change: &'a Change,
}

/// Children that are the same but for their parents' names.
struct Variant<'a> {
    /// With placeholders for those.
    general: Child,
    members: Vec<Member<'a>>,
}

/// Children that one entry of the shared block stands for.
struct Shared<'a> {
    shown: Vec<Child>,
    members: Vec<Member<'a>>,
    form: Form,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// One child with placeholders, which holds for all.
    General,
    Example,
    /// Every child.
    List,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Shape<'a> {
    kind: &'a GroupKind,
    /// Empty if it is the parent's own.
    namespace: &'a str,
    /// Empty unless many parents have a child of this name. So a child more, or one fewer, shows.
    name: String,
    facts: Vec<String>,
}

pub fn blocks<'a>(families: &[Family<'a>], successions: &Successions<'a>) -> Vec<ChangeBlock<'a>> {
    let mut shared = Vec::new();
    let mut own: BTreeMap<usize, Family> = BTreeMap::new();
    for variants in by_shape(variants(families, successions)) {
        if variants.len() > MOST_VARIANTS && is_widespread(&variants) {
            shared.push(through_example(variants, successions));
            continue;
        }
        let mut unshared = Vec::new();
        for variant in variants {
            if variant.members.len() >= LEAST_FOLDED {
                shared.push(Shared {
                    shown: vec![variant.general],
                    members: variant.members,
                    form: Form::General,
                });
            } else {
                unshared.extend(variant.members);
            }
        }
        unshared.sort_by_key(|member| member.family);
        if families.len() > MOST_VARIANTS && is_worth_a_list(&unshared) {
            shared.push(as_list(unshared, successions));
            continue;
        }
        for member in unshared {
            own.entry(member.family).or_default().push(member.change);
        }
    }
    let mut blocks = Vec::new();
    for (position, mut children) in own {
        children.sort_by_key(|change| change.id());
        let heading = if children.len() == families[position].len() {
            "its children, summarised"
        } else {
            "its children that are unlike the others', summarised"
        };
        blocks.push(family::block(heading, children, successions));
    }
    for entry in &shared {
        let members: Vec<&Change> = entry.members.iter().map(|member| member.change).collect();
        if entry.form != Form::List && !members[0].is_removal() {
            blocks.extend(unlike::compare(&members, successions).odd_ones);
        }
    }
    if !shared.is_empty() {
        blocks.push(shared_block(families, shared));
    }
    blocks
}

fn variants<'a>(families: &[Family<'a>], successions: &Successions<'a>) -> Vec<Variant<'a>> {
    let mut members_of: HashMap<Child, Vec<Member>> = HashMap::new();
    for (number, batch) in families.chunks(BATCH_SIZE).enumerate() {
        let mut members = Vec::new();
        for (offset, children) in batch.iter().enumerate() {
            let family = number * BATCH_SIZE + offset;
            members.extend(children.iter().map(|change| Member { family, change }));
        }
        let children: Vec<Child> = members
            .par_iter()
            .map(|member| generalised(member.change, successions))
            .collect();
        for (member, child) in members.into_iter().zip(children) {
            members_of.entry(child).or_default().push(member);
        }
    }
    let mut variants = Vec::new();
    for (general, members) in members_of {
        variants.push(Variant { general, members });
    }
    variants.sort_by_key(|variant| variant.members[0].change.id());
    variants
}

fn generalised<'a>(change: &'a Change, successions: &Successions<'a>) -> Child {
    let mut child = Child::of(change, successions);
    let id = change.id();
    let name = placeholders::for_parent(change, &id.qualified_name());
    child.name = format!("{} {name}", id.of.label());
    for fact in &mut child.facts {
        fact.text = placeholders::for_parent(change, &fact.text);
        fact.shape = placeholders::for_parent(change, &fact.shape);
    }
    child
}

fn by_shape(variants: Vec<Variant<'_>>) -> Vec<Vec<Variant<'_>>> {
    let mut uses_of_name: HashMap<String, usize> = HashMap::new();
    for variant in &variants {
        let name = variant.general.name.clone();
        *uses_of_name.entry(name).or_default() += variant.members.len();
    }
    let mut shapes: BTreeMap<Shape, Vec<Variant>> = BTreeMap::new();
    for variant in variants {
        let change = variant.members[0].change;
        let namespace = change.id().namespace.as_str();
        let is_own = placeholders::for_parent(change, namespace) != namespace;
        let mut name = variant.general.name.clone();
        if uses_of_name[&name] <= MOST_VARIANTS {
            name.clear();
        }
        let facts = variant.general.facts.iter();
        let shape = Shape {
            kind: &change.id().of,
            namespace: if is_own { "" } else { namespace },
            name,
            facts: facts.map(|fact| fact.shape.clone()).collect(),
        };
        shapes.entry(shape).or_default().push(variant);
    }
    shapes.into_values().collect()
}

/// Whether the variants come from many parents that each have their own, and not from a few with many children.
fn is_widespread(variants: &[Variant]) -> bool {
    let mut families: Vec<usize> = variants
        .iter()
        .map(|variant| variant.members[0].family)
        .collect();
    families.sort_unstable();
    families.dedup();
    families.len() > MOST_VARIANTS
}

fn through_example<'a>(variants: Vec<Variant<'a>>, successions: &Successions<'a>) -> Shared<'a> {
    let shown = Child::of(variants[0].members[0].change, successions);
    let mut members: Vec<Member> = variants
        .into_iter()
        .flat_map(|variant| variant.members)
        .collect();
    members.sort_by_key(|member| member.family);
    Shared {
        shown: vec![shown],
        members,
        form: Form::Example,
    }
}

/// Whether enough parents have one each. `members` is sorted by family.
fn is_worth_a_list(members: &[Member]) -> bool {
    let holders = members.chunk_by(|a, b| a.family == b.family).count();
    holders >= LEAST_LISTED && holders == members.len()
}

fn as_list<'a>(members: Vec<Member<'a>>, successions: &Successions<'a>) -> Shared<'a> {
    let mut shown = Vec::new();
    for member in &members {
        shown.push(Child::of(member.change, successions));
    }
    Shared {
        shown,
        members,
        form: Form::List,
    }
}

/// What most parents have comes first.
fn shared_block<'a>(families: &[Family<'a>], mut shared: Vec<Shared<'a>>) -> ChangeBlock<'a> {
    let sign = sign_of(families[0][0]);
    shared.sort_by_key(|entry| entry.members[0].change.id());
    let mut by_holders: BTreeMap<Vec<usize>, Vec<&Shared>> = BTreeMap::new();
    for entry in &shared {
        let mut holders: Vec<usize> = entry.members.iter().map(|member| member.family).collect();
        holders.dedup();
        by_holders.entry(holders).or_default().push(entry);
    }
    let mut by_holders: Vec<_> = by_holders.into_iter().collect();
    by_holders.sort_by_key(|(holders, _)| std::cmp::Reverse(holders.len()));
    let mut lines = Vec::new();
    let mut left_out = Vec::new();
    for (holders, entries) in by_holders {
        let mut remark = Some(Sign::Remark.line(who_has(families, &holders)));
        for entry in entries {
            if lines.len() < family::MOST_LINES || entry.shown.iter().any(Child::is_broad) {
                lines.extend(remark.take());
                lines.extend(entry.lines(sign));
            } else {
                left_out.extend(entry.members.iter().map(|member| member.change));
            }
        }
    }
    if !left_out.is_empty() {
        lines.push(family::remark_on_left_out(&left_out));
    }
    let members = shared.iter().flat_map(|entry| &entry.members);
    let members = members.map(|member| member.change).collect();
    ChangeBlock::summary(sign, "their children, summarised".into(), members, lines)
}

impl Shared<'_> {
    fn lines(&self, sign: Sign) -> Vec<Line> {
        let mut lines = Vec::new();
        for child in &self.shown {
            lines.extend(child.lines(sign));
        }
        if self.form == Form::Example {
            let others = thousands(self.members.len() - 1);
            let remark = format!("  and {others} more like it, with other names or amounts");
            lines.push(Sign::Remark.line(remark));
        }
        lines
    }
}

/// A parent that lacks what nearly all have is named too. `holders` is sorted.
fn who_has(families: &[Family], holders: &[usize]) -> String {
    let names = |positions: &[usize]| {
        let owners = positions
            .iter()
            .map(|position| families[*position][0].owner());
        listing(owners.map(owner_name), MOST_PARENTS_NAMED)
    };
    let others: Vec<usize> = (0..families.len())
        .filter(|position| holders.binary_search(position).is_err())
        .collect();
    if others.is_empty() {
        format!("in each of the {}:", count(holders.len(), "parent"))
    } else if others.len() < holders.len() {
        format!("in all but {}:", names(&others))
    } else {
        format!("in {}:", names(holders))
    }
}
