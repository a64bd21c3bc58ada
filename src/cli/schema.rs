//! `beget schema`.

use super::explain::{find, no_schema};
use super::{Exit, Global, Outcome, console, usage};
use crate::expand::describe;
use crate::value::Value;
use crate::{config, yaml};

#[derive(clap::Args)]
pub struct Args {
    /// A kind that has logic, or `beget.yaml`
    kind: String,
    /// What to print
    #[arg(long = "as", value_name = "FORM", default_value = "json")]
    form: Form,
    /// The environment whose kinds and values to use. The default is the first that has the kind
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
    /// Where the controller finds `beget serve`
    #[arg(long, default_value = "http://beget.metacontroller:8080/sync")]
    url: String,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// A JSON Schema of the whole parent, for editors
    Json,
    /// Its CustomResourceDefinition
    Crd,
    /// A CompositeController that has Metacontroller call `beget serve`
    Controller,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    let json = |schema: Value| {
        serde_json::to_string_pretty(&schema).expect("every key is a string") + "\n"
    };
    if args.kind == config::FILE_NAME && args.form == Form::Json {
        console::print(&json(config::json_schema()))?;
        return Ok(Exit::Fine);
    }
    let (platform, of, fields) = find(&args.kind, args.environment.as_deref(), global.hermetic)?;
    let kind = platform.kinds.get(&of).filter(|_| fields.is_empty());
    let kind = kind.ok_or_else(|| {
        usage(format!("`{}` is not a kind that has logic", args.kind))
            .hint("`beget explain` lists them")
    })?;
    console::print(&match args.form {
        Form::Json => {
            json(describe::json_schema(&platform, &of, kind).ok_or_else(|| no_schema(&of))?)
        }
        Form::Crd => yaml::emit(&describe::crd(&platform, &of, kind)),
        Form::Controller => yaml::emit(&describe::controller(&platform, &of, kind, &args.url)?),
    })?;
    Ok(Exit::Fine)
}
