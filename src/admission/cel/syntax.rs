//! Checks an expression for an environment that beget does not have, such as that of a device's selector.

use super::{CompileError, parser};

pub fn check(text: &str) -> Result<(), CompileError> {
    parser::parse(text)?;
    Ok(())
}
