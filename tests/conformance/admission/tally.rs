//! Counts the cluster's verdicts and beget's mistakes, by family.

use std::collections::BTreeMap;
use std::fmt;

use crate::support::admission::{Answer, Case, Verdict};

#[derive(Default)]
pub struct Tally {
    families: BTreeMap<String, Counts>,
    all: Counts,
}

#[derive(Default)]
struct Counts {
    applies: usize,
    refused: usize,
    stalls: usize,
    updates: usize,
    missed: usize,
    wrongly_stopped: usize,
}

impl Tally {
    pub fn add(&mut self, case: &Case, answer: &Answer) {
        let family = self.families.entry(case.family.clone()).or_default();
        family.add(case, answer);
        self.all.add(case, answer);
    }

    /// Agreement says little of a family that nearly always gets one verdict.
    pub fn assert_is_balanced(&self) {
        for (family, counts) in &self.families {
            let cases = counts.applies + counts.stopped();
            assert!(counts.applies * 5 >= cases, "{family} seldom applies");
            assert!(counts.stopped() * 6 >= cases, "{family} is seldom stopped");
            assert!(counts.stalls > 0, "{family} never stalls");
            assert!(counts.updates > 0, "{family} has no updates");
        }
    }

    pub fn assert_agreement(&self) {
        assert_eq!(self.all.wrongly_stopped, 0, "some are wrongly stopped");
        let is_enough = self.all.missed * 100 <= self.all.stopped();
        assert!(is_enough, "under 99% are caught");
    }
}

impl Counts {
    fn add(&mut self, case: &Case, answer: &Answer) {
        match case.verdict {
            Verdict::Applies | Verdict::Lingers => self.applies += 1,
            Verdict::Refused => self.refused += 1,
            Verdict::Stalls => self.stalls += 1,
        }
        self.updates += usize::from(!case.before.is_null());
        self.missed += usize::from(case.is_missed_by(answer));
        self.wrongly_stopped += usize::from(case.is_wrongly_stopped_by(answer));
    }

    fn stopped(&self) -> usize {
        self.refused + self.stalls
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (family, counts) in &self.families {
            writeln!(out, "{family}: {counts}")?;
        }
        write!(out, "all: {}", self.all)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(
            out,
            "caught {} of {} ({} refused, {} stall); wrongly stopped {}, and {} apply; {} are updates",
            self.stopped() - self.missed,
            self.stopped(),
            self.refused,
            self.stalls,
            self.wrongly_stopped,
            self.applies,
            self.updates,
        )
    }
}
