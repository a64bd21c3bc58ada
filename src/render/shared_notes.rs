//! Keeps one copy of each note on a kind, such as that its CRD is missing. Every parent of a fleet may have it.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use crate::problem::Problem;
use crate::value::fitted;

#[derive(Default)]
pub struct SharedNotes(Mutex<HashSet<Problem>>);

impl SharedNotes {
    /// The same problems, in less memory.
    pub fn share(&self, mut problems: Vec<Problem>) -> Vec<Problem> {
        for problem in &mut problems {
            if !problem.is_note_on_a_kind() {
                continue;
            }
            let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(same) = known.get(problem) {
                *problem = same.clone();
            } else {
                known.insert(problem.clone());
            }
        }
        fitted(problems)
    }
}
