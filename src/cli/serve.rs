//! `beget serve`.

use super::{Exit, Global, Outcome, console};
use crate::problem::{has_errors, tidy};
use crate::serve::{self, Service};
use crate::sys::process;
use crate::workspace::ReadFrom;

const AFTER_HELP: &str = "\
Example:
  beget serve --env prod --listen 0.0.0.0:8080  # Answer on every address, as in a pod";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The environment, if there are several
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
    /// The address to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    listen: String,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    process::leave_signals_alone();
    let workspace = global.open(ReadFrom::Disk)?;
    let environment = workspace.one_environment(args.environment.as_deref())?;
    let loaded = workspace.load(&workspace.without_absent_default(environment));
    let problems = [workspace.config.warnings.clone(), loaded.problems].concat();
    if has_errors(&problems) {
        return Err(problems);
    }
    console::tell(&tidy(problems));
    let service = Service::new(loaded.definitions, loaded.inputs, &*workspace.disk)?;
    serve::listen(service, &args.listen, super::STACK_BYTES, console::say)?;
    Ok(Exit::Fine)
}
