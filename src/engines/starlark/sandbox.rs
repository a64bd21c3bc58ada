//! Holds one evaluation to its limits, and keeps what it prints.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use starlark::environment::Module;
use starlark::eval::Evaluator;
use starlark::{ErrorKind, PrintHandler};

use super::failure::EvalFailure;
use crate::text::shorten;

const MOST_STEPS: u64 = 10_000_000;
const MOST_HEAP_BYTES: usize = 128 << 20;
pub const MOST_TIME: Duration = Duration::from_secs(30);
pub const MOST_CALL_DEPTH: usize = 100;
const MOST_PRINTS: usize = 100;
const MOST_PRINT_CHARACTERS: usize = 4000;

pub struct Sandbox {
    deadline: Instant,
    /// Whether the evaluator has been told to stop. The clock may pass the deadline after another error.
    was_cancelled: Cell<bool>,
    printed: RefCell<Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Memory,
    Steps,
    CallDepth,
    Stack,
}

impl Sandbox {
    pub fn new() -> Sandbox {
        Sandbox {
            deadline: Instant::now() + MOST_TIME,
            was_cancelled: Cell::new(false),
            printed: RefCell::default(),
        }
    }

    pub fn evaluator<'v, 'a, 'e>(&'a self, module: &'a Module<'v>) -> Evaluator<'v, 'a, 'e> {
        const VALID: &str = "each limit is set once, and is not zero";
        let mut eval = Evaluator::new(module);
        eval.set_print_handler(self);
        eval.set_check_cancelled(Box::new(|| self.cancel_if_late()));
        eval.set_max_tick_count(MOST_STEPS).expect(VALID);
        eval.set_max_heap_size(MOST_HEAP_BYTES).expect(VALID);
        eval.set_max_callstack_size(MOST_CALL_DEPTH).expect(VALID);
        eval
    }

    /// Works out whether the error that `eval` has just returned is a limit's.
    ///
    /// The library has an error kind only for the depth of calls. But as an evaluation ends, it checks the other
    /// limits once more, in this order, and one that is exceeded takes the place of any other result.
    pub fn failure(&self, eval: &Evaluator, error: starlark::Error) -> EvalFailure {
        let heap_bytes = eval.heap().peak_allocated_bytes() + eval.frozen_heap().allocated_bytes();
        let limit = if self.was_cancelled.get() {
            Some(Limit::Time)
        } else if heap_bytes > MOST_HEAP_BYTES {
            Some(Limit::Memory)
        } else if eval.get_total_tick_count() > MOST_STEPS {
            Some(Limit::Steps)
        } else if matches!(error.kind(), ErrorKind::StackOverflow(_)) {
            Some(Limit::CallDepth)
        } else {
            None
        };
        EvalFailure { error, limit }
    }

    pub fn forget_printed(&self) {
        self.printed.take();
    }

    pub fn into_printed(self) -> Vec<String> {
        self.printed.into_inner()
    }

    fn cancel_if_late(&self) -> bool {
        let is_late = Instant::now() > self.deadline;
        self.was_cancelled.set(is_late);
        is_late
    }
}

impl PrintHandler for Sandbox {
    fn println(&self, text: &str) -> starlark::Result<()> {
        let mut printed = self.printed.borrow_mut();
        if printed.len() < MOST_PRINTS {
            printed.push(shorten(text, MOST_PRINT_CHARACTERS));
        }
        Ok(())
    }
}

impl Limit {
    pub fn message(self) -> String {
        match self {
            Limit::Time => "the generator is over its time limit of 30 s".into(),
            Limit::Memory => "the generator is over its memory limit of 128 MiB".into(),
            Limit::Steps => "the generator is over its limit of 10 million steps".into(),
            Limit::Stack => {
                "the generator's values or expressions nest too deeply for its stack".into()
            }
            Limit::CallDepth => {
                format!("the generator's calls nest deeper than the limit of {MOST_CALL_DEPTH}")
            }
        }
    }
}
