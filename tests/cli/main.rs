//! The binary, as a user runs it. These need only Git and a POSIX shell.

mod admission;
mod architecture;
mod cases;
mod faults;
mod fetch;
mod fleet;
mod project;
mod properties;
mod registry;
mod releases;
mod schemas;
mod secrecy;
mod serve;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
mod watch;
mod webhook;
