//! Picks a cause among the edits that may be one, where no trial has shown it.

use super::traces::Traces;
use crate::compare::{Cause, Change, Explanation};

/// A longer list would help no reviewer.
pub const MOST_SUSPECTS: usize = 20;

#[derive(Clone)]
pub struct Suspect {
    pub cause: Cause,
    traces: Traces,
    /// Whether the logic is known to read it.
    is_read: bool,
}

#[derive(Clone, Default)]
pub struct Suspects {
    pub list: Vec<Suspect>,
    /// Whether the logic reads something that may have changed, and that beget cannot compare.
    pub is_incomplete: bool,
}

impl Suspect {
    pub fn new(cause: Cause, traces: Traces) -> Suspect {
        Suspect {
            cause,
            traces,
            is_read: true,
        }
    }

    pub fn of_setting(key: impl ToString) -> Suspect {
        Suspect::new(Cause::Setting(key.to_string()), Traces::default())
    }

    pub fn perhaps_unread(self) -> Suspect {
        Suspect {
            is_read: false,
            ..self
        }
    }
}

impl Suspects {
    pub fn add(&mut self, suspect: Suspect) {
        let known = self.list.iter_mut().find(|one| one.cause == suspect.cause);
        match known {
            Some(known) => known.is_read |= suspect.is_read,
            None => self.list.push(suspect),
        }
    }

    pub fn add_all(&mut self, suspects: impl IntoIterator<Item = Suspect>) {
        for suspect in suspects {
            self.add(suspect);
        }
    }

    pub fn merge(&mut self, other: &Suspects) {
        self.add_all(other.list.iter().cloned());
        self.is_incomplete |= other.is_incomplete;
    }

    /// A suspect is certain if it alone shows in the field, or if nothing else that the logic reads has changed.
    pub fn explain(&self, change: &Change, aspect: usize) -> Explanation {
        let mut candidates: Vec<&Suspect> = self.list.iter().collect();
        if candidates.len() > MOST_SUSPECTS {
            candidates.retain(|suspect| suspect.cause == Cause::Parent);
            let mut explanation = Explanation::of(candidates.iter().map(|one| one.cause.clone()));
            explanation.has_unknown = true;
            return explanation;
        }
        let mut shown = candidates.clone();
        shown.retain(|suspect| suspect.traces.show_in(change, aspect));
        let is_alone = match (&shown[..], &candidates[..]) {
            ([_], _) => true,
            (_, [only]) => only.is_read && !self.is_incomplete,
            (_, []) => return Explanation::unknown(),
            _ => false,
        };
        if !shown.is_empty() {
            candidates = shown;
        }
        // It is most often the parent that names the new version.
        let is_bump = matches!(&candidates[..], [one, other] if is_parent_and_chart(one, other));
        let mut explanation = Explanation::default();
        for Suspect { cause, .. } in candidates {
            if is_alone || is_bump || *cause == Cause::Parent {
                explanation.certain.insert(cause.clone());
            } else {
                explanation.possible.insert(cause.clone());
            }
        }
        explanation
    }
}

fn is_parent_and_chart(one: &Suspect, other: &Suspect) -> bool {
    matches!(
        (&one.cause, &other.cause),
        (Cause::Parent, Cause::Chart { .. }) | (Cause::Chart { .. }, Cause::Parent)
    )
}
