//! Checks an expression for an environment that beget does not have, such as that of a device's selector.

use super::{CompileError, parser};

pub fn check(text: &str, minor: u32) -> Result<(), CompileError> {
    parser::parse(text, minor)?;
    Ok(())
}
