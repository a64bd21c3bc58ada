//! Who can decrypt a previewed object. Flux drops its `sops` block, so the diff of what is applied cannot show that.

use std::collections::{BTreeMap, BTreeSet};

use super::{MOST_NAMED, warn};
use crate::compare::{Comparison, Found};
use crate::object::Id;
use crate::problem::{Code, Location, Problem, Severity};
use crate::rendered::{Origin, Preview, Rendered};
use crate::secrets::Encryption;
use crate::text::listing;

struct Encrypted<'a> {
    encryption: Encryption,
    preview: &'a Preview,
    location: Location,
}

/// Objects share a warning if this is equal.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct News {
    phrases: Vec<String>,
    /// A new file for keys that could already decrypt another is no surprise.
    is_routine: bool,
}

pub fn warn_of_changed(comparison: &Comparison, found: &mut Found) {
    let earlier = encrypted_in(comparison.baseline);
    let wanted = encrypted_in(comparison.wanted);
    let known: BTreeSet<&String> = earlier
        .values()
        .flat_map(|one| one.encryption.recipients.keys())
        .collect();
    let mut by_news: BTreeMap<News, Vec<&Id>> = BTreeMap::new();
    for (id, Encrypted { encryption, .. }) in &wanted {
        let news = match earlier.get(id) {
            Some(old) if old.encryption == *encryption => continue,
            Some(old) => News {
                phrases: encryption.news_since(&old.encryption),
                is_routine: false,
            },
            None => News {
                phrases: encryption.phrases(),
                is_routine: encryption.recipients.keys().all(|key| known.contains(key)),
            },
        };
        if !news.phrases.is_empty() {
            by_news.entry(news).or_default().push(id);
        }
    }
    for (news, ids) in by_news {
        let first = &wanted[ids[0]];
        let names = listing(ids.iter().map(|id| id.to_string()), MOST_NAMED);
        let message = format!("{names}: {}", news.phrases.join("; "));
        let mut problem = Problem::new(Code::Recipients, message);
        if news.is_routine {
            problem.severity = Severity::Note;
        }
        if let Some(mut problem) = warn(comparison, first.preview, problem) {
            problem.location = Some(first.location.clone());
            found.problems.push(problem);
        }
    }
}

fn encrypted_in(rendered: &Rendered) -> BTreeMap<&Id, Encrypted<'_>> {
    let mut all = BTreeMap::new();
    for family in &rendered.families {
        let (Some(preview), Origin::Plain(children)) = (&family.preview, &family.origin) else {
            continue;
        };
        for child in children {
            // One that stays encrypted has its block in the diff.
            if child.object.is_encrypted() || !child.source.text().contains("ENC[") {
                continue;
            }
            // A child without a file of its own has its parent's.
            let written = child.source.value();
            let encryption = Encryption::of(&written);
            if written["kind"] == child.object.value["kind"] && !encryption.recipients.is_empty() {
                let location = child.location();
                all.insert(
                    &child.object.id,
                    Encrypted {
                        encryption,
                        preview,
                        location,
                    },
                );
            }
        }
    }
    all
}
