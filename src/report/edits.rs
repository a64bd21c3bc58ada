//! The blocks for objects that are compared with an earlier one.

use super::block::{ChangeBlock, ShownBlock};
use super::digest::Digest;
use super::lines::Sign;
use super::{Detail, fold, renames};
use crate::compare::Change;
use crate::plan::Plan;
use crate::secrets::Encryption;

pub fn blocks(plan: &Plan, detail: Detail) -> Vec<ShownBlock<'_>> {
    let digest = match detail {
        Detail::Brief => Digest::of(plan),
        Detail::Folded | Detail::Full => None,
    };
    let mut blocks = Vec::new();
    if let Some(digest) = digest {
        blocks.extend(digest.blocks);
        for bundle in fold::edits(&digest.remainders, detail) {
            blocks.push(of_bundle(bundle, |index| digest.originals[index]));
        }
    } else {
        for bundle in fold::edits(&plan.changes, detail) {
            blocks.push(of_bundle(bundle, |index| &plan.changes[index]));
        }
    }
    for block in renames::removals(plan, detail) {
        blocks.push(ShownBlock {
            block,
            is_abridged: false,
        });
    }
    blocks
}

fn of_bundle<'a>(bundle: fold::Bundle, change_at: impl Fn(usize) -> &'a Change) -> ShownBlock<'a> {
    let members: Vec<&Change> = bundle.members.into_iter().map(change_at).collect();
    let sign = if members[0].renamed_from().is_some() {
        Sign::Added
    } else {
        Sign::Changed
    };
    let mut lines = Vec::new();
    if bundle
        .lines
        .iter()
        .any(|line| line.text.starts_with("sops"))
    {
        for phrase in shared_readers(&members) {
            lines.push(Sign::Remark.line(format!("it {phrase}")));
        }
    }
    lines.extend(bundle.lines);
    ShownBlock {
        block: ChangeBlock::new(sign, members, lines),
        is_abridged: bundle.is_abridged,
    }
}

/// What a change to the `sops` block means, as far as it is the same for all.
fn shared_readers(members: &[&Change]) -> Vec<String> {
    let mut shared = readers(members[0]);
    for change in &members[1..] {
        if shared.is_empty() {
            break;
        }
        let own = readers(change);
        shared.retain(|phrase| own.contains(phrase));
    }
    shared
}

fn readers(change: &Change) -> Vec<String> {
    let Some(difference) = &change.difference else {
        return Vec::new();
    };
    let before = Encryption::of(&difference.before.object().value);
    let after = Encryption::of(&change.object.object().value);
    after.readers_since(&before)
}
