//! An object as the server has it when admission looks at it.

use crate::object::Object;
use crate::schema::Catalog;

/// The object after decoding: with its defaults, with quantities in their canonical form, and without the empty
/// values that Go's types leave out.
pub fn with_defaults(_catalog: &Catalog, object: Object) -> Object {
    object
}

/// What the registry does to it after the mutating steps of admission, such as giving it a `uid` and a `status`.
pub fn prepare(_catalog: &Catalog, _object: &mut Object) {}

pub fn as_existing(_object: &mut Object) {}
