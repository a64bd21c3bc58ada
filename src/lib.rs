//! beget expands Kubernetes custom resources into plain manifests offline, checks them and shows the diff.
//!
//! The command line is the public interface. `docs/architecture.md` maps the modules.

mod applier;
mod check;
mod cli;
mod codes;
mod config;
mod diff;
mod engines;
mod expand;
mod findings;
mod input;
mod kinds;
mod layout;
mod object;
mod patch;
mod plan;
mod problem;
mod publish;
mod quantity;
mod report;
mod risk;
mod schema;
mod selector;
mod serve;
mod syntax;
mod sys;
#[cfg(test)]
mod testing;
mod tree;
mod value;
mod watch;
mod workspace;
mod yaml;

pub use cli::main;
