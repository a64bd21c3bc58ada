//! `beget schema`.

use super::explain::version_asked_for;
use super::{Exit, Global, Outcome, console, no_schema, usage};
use crate::describe::Subject;
use crate::render::OtherCrds;
use crate::value::Value;
use crate::workspace::{FoundKind, KindFinder};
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
    /// Only this version of the kind, such as v2
    #[arg(long, value_name = "VERSION")]
    api_version: Option<String>,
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
    /// A CompositeController or DecoratorController that has Metacontroller call `beget serve`
    Controller,
}

pub fn run(args: &Args, global: Global) -> Outcome {
    if args.kind == config::FILE_NAME && args.form == Form::Json {
        console::print(&as_json(&config::json_schema()))?;
        return Ok(Exit::Fine);
    }
    let finder = KindFinder::open(args.environment.as_deref(), global.engines())?;
    let FoundKind {
        workspace,
        mut loaded,
        of,
        fields,
    } = finder.find(&args.kind)?;
    // It changes no child's type, and would need every other parent expanded.
    loaded.definitions.last_step = None;
    let definitions = &loaded.definitions;
    let kind = match definitions.kinds.get(&of) {
        Some(kind) if fields.is_empty() => kind,
        _ => {
            let problem = usage(format!("`{}` is not a kind that has logic", args.kind));
            return Err(problem.hint("`beget explain` lists them").into());
        }
    };
    let subject = Subject {
        definitions,
        inputs: &loaded.inputs,
        of: &of,
        only_version: version_asked_for(args.api_version.as_deref(), &of, &kind.schema)?,
    };
    let text = match args.form {
        Form::Json => as_json(&subject.json_schema(kind)?.ok_or_else(|| no_schema(&of))?),
        Form::Crd => {
            console::tell(&subject.lost_in_storage(kind));
            yaml::emit(&subject.crd(kind)?)
        }
        Form::Controller => {
            let other_crds = OtherCrds::InOutput(&*workspace.disk);
            let controller = subject.controller(kind, other_crds, &args.url)?;
            console::tell(&controller.warnings);
            yaml::emit(&controller.manifest)
        }
    };
    console::print(&text)?;
    Ok(Exit::Fine)
}

fn as_json(schema: &Value) -> String {
    serde_json::to_string_pretty(schema).expect("every key is a string") + "\n"
}
