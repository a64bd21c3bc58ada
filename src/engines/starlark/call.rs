//! In a worker: what the functions that a generator calls know of the call that they are in.

use std::cell::{Cell, RefCell};

use starlark::eval::Evaluator;
use starlark::values::ProvidesStaticType;

use crate::logic::compact::Compact;
use crate::problem::Problem;

/// One call of `expand` or `extend`. An evaluator has it as its `extra`, except while a file is loaded.
#[derive(ProvidesStaticType)]
pub struct Call {
    /// The first is the parent.
    pub arguments: Compact,
    pub warnings: RefCell<Vec<Problem>>,
    pub lists: Cell<Lists>,
}

/// How `ctx.list` gives a long list.
#[derive(Clone, Copy, PartialEq)]
pub enum Lists {
    /// It has given none yet.
    Unused,
    /// It has given one that cannot be changed.
    Shared,
    /// It must give copies.
    Copied,
}

impl Call {
    pub fn new(arguments: Compact) -> Call {
        Call {
            arguments,
            warnings: RefCell::default(),
            lists: Cell::new(Lists::Unused),
        }
    }

    pub fn of<'a>(eval: &Evaluator<'_, 'a, '_>) -> Option<&'a Call> {
        eval.extra?.downcast_ref()
    }
}
