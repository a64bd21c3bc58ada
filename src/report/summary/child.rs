//! One child in a summary.

use crate::compare::Change;
use crate::report::facts::{self, Fact};
use crate::report::lines::{Line, Sign};
use crate::report::shown::Successions;
use crate::report::wrap;

/// A child's facts follow its name if they are no longer than this together. Otherwise each gets a line.
const LONGEST_INLINE: usize = 110;
/// A longer line is broken, never cut.
const LONGEST_LINE: usize = 280;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Child {
    /// With its kind.
    pub name: String,
    pub facts: Vec<Fact>,
}

impl Child {
    /// One that is removed is only named.
    pub fn of<'a>(change: &'a Change, successions: &Successions<'a>) -> Child {
        let facts = if change.is_removal() {
            Vec::new()
        } else {
            facts::of(&change.id().of, &successions.value(change))
        };
        Child {
            name: change.id().to_string(),
            facts,
        }
    }

    pub fn is_broad(&self) -> bool {
        self.facts.iter().any(|fact| fact.is_broad)
    }

    pub fn lines(&self, sign: Sign) -> Vec<Line> {
        let facts: Vec<&str> = self.facts.iter().map(|fact| fact.text.as_str()).collect();
        let together = facts.join("; ");
        if facts.is_empty() {
            return broken(sign, "", &self.name);
        }
        if facts.len() == 1 || together.len() <= LONGEST_INLINE {
            return broken(sign, "", &format!("{}: {together}", self.name));
        }
        let mut lines = broken(sign, "", &format!("{}:", self.name));
        for fact in facts {
            lines.extend(broken(sign, "  ", fact));
        }
        lines
    }
}

pub fn sign_of(change: &Change) -> Sign {
    if change.is_removal() {
        Sign::Removed
    } else {
        Sign::Added
    }
}

fn broken(sign: Sign, indent: &str, text: &str) -> Vec<Line> {
    let mut lines = Vec::new();
    for part in wrap(text, LONGEST_LINE) {
        let further = if lines.is_empty() { "" } else { "    " };
        lines.push(sign.line(format!("{indent}{further}{part}")));
    }
    lines
}
