//! A finding, as it bears on an object of the repository.

use super::{Finding, Verdict};
use crate::object::{GroupKind, Id};
use crate::problem::Code;
use crate::quantity::Quantity;

#[derive(Clone)]
pub struct Objection {
    /// Its problem's path is in the repository's object.
    pub finding: Finding,
    pub stops: Stops,
    pub doubt: Doubt,
    /// By how much a quota is exceeded.
    pub excess: Quantity,
}

/// Why an object may pass after all.
#[derive(Clone, Debug, PartialEq)]
pub enum Doubt {
    None,
    /// By this webhook or policy.
    MayBeAltered(Id),
    PodsMayNotRun,
    MayGetDefaultClass,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Stops {
    /// The applier's request.
    Apply,
    /// A controller's request for an object of this kind.
    Making(GroupKind),
    /// The applier's request for a Pod that is there now, once that is gone.
    Return,
    /// Only what comes after it.
    Nothing,
}

impl Objection {
    pub fn surely_stops_apply(&self) -> bool {
        self.stops == Stops::Apply
            && self.finding.verdict == Verdict::Refused
            && self.doubt == Doubt::None
    }

    /// Whether `other` says nothing worse of the same object.
    pub fn covers(&self, other: &Objection) -> bool {
        let is_less_sure = self.doubt != Doubt::None && self.doubt != other.doubt;
        self.finding.problem.code == other.finding.problem.code
            && self.finding.verdict == other.finding.verdict
            && self.has_the_rule_of(other)
            && self.stops == other.stops
            && self.excess >= other.excess
            && !is_less_sure
    }

    fn has_the_rule_of(&self, other: &Objection) -> bool {
        let own = self.finding.rules.first();
        let others = other.finding.rules.first();
        // A policy's expressions may have moved, and its message tells them apart.
        if self.finding.problem.code == Code::Policy {
            return own.map(|rule| &rule.id) == others.map(|rule| &rule.id)
                && self.finding.problem.message == other.finding.problem.message;
        }
        own == others
    }
}
