//! beget beside the real programs, on loopback. A program that is missing fails its test. `.ci/run` installs them.

mod cluster;
mod differential;
mod mutate;
#[path = "../support/mod.rs"]
mod support;
