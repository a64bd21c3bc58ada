//! A writer for each value of `--format`.

pub mod html;
pub mod json;
pub mod markdown;
pub mod text;
pub mod unified;
