//! What is wrong with objects.

mod object;
mod server;
pub mod tree;

pub use object::{creation, object, update};
pub use server::metadata;

use crate::object::Object;
use crate::problem::{Levels, Problem};

pub use crate::problem::LEVELS_ANNOTATION as ANNOTATION;

pub fn adjust(levels: &Levels, object: &Object, mut problems: Vec<Problem>) -> Vec<Problem> {
    problems.extend(object.faults_in_levels());
    object.levels(levels).apply_all(problems)
}
