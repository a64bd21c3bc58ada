//! The Flux Operator's ResourceSet. beget does not expand it, but must not pass it for an object without children.

use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem};

pub struct ResourceSet;

impl Expander for ResourceSet {
    fn expand(&self, _: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        let message = "beget does not expand a ResourceSet, so its objects are not in the diff";
        Err(Problem::new(Code::NotFollowed, message).into())
    }
}
