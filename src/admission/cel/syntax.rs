//! Checks an expression for an environment that beget does not have, such as that of a mutation or a device's selector.

use super::CompileError;
use super::parser::{self, Messages};

pub fn check(text: &str, minor: u32) -> Result<(), CompileError> {
    parser::parse(text, minor, Messages::AsMaps)?;
    Ok(())
}
