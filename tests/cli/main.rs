//! The binary, as a user runs it. These need only Git and a POSIX shell.

mod faults;
mod fleet;
mod project;
mod properties;
mod registry;
mod serve;
#[path = "../support/mod.rs"]
mod support;
mod verdicts;
mod watch;
mod webhook;

scripts!(
    "cli",
    |script| support::script::run(&support::Repo::new(), script),
    applier_order applier_risks applier_template checks diff exec expand freezing input kinds layers limits output publish secrets staged starlark start tenants
);
