//! A cluster compared with what beget renders.

pub mod object;
