//! beget expands Kubernetes custom resources into plain manifests offline, checks them and shows the diff.
//!
//! The command line is the public interface. `docs/architecture.md` maps the modules.

mod admission;
mod applier;
mod builtins;
mod causes;
mod check;
mod cli;
mod compare;
mod config;
mod cron;
mod describe;
mod diff;
mod digest;
mod drift;
mod engines;
mod explain;
mod fixtures;
mod freeze;
mod input;
mod krm;
mod layout;
mod logic;
mod metacontroller;
mod object;
mod output;
mod patch;
mod pattern;
mod placeholder;
mod plan;
mod problem;
mod publish;
mod quantity;
mod remote;
mod render;
mod rendered;
mod report;
mod risk;
mod schema;
mod secrets;
mod selector;
mod sequence;
mod serve;
mod sources;
mod stakes;
mod syntax;
mod sys;
#[cfg(test)]
mod testing;
mod text;
mod tree;
mod value;
mod watch;
mod workspace;
mod yaml;

pub use cli::main;

/// A worker's bound on memory is a setting of this allocator's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
