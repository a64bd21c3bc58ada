//! `beget schema`.

use super::explain::version_asked_for;
use super::{Exit, Global, Outcome, console, editors, no_schema, usage};
use crate::describe::Subject;
use crate::describe::editors::FOLDER;
use crate::render::OtherCrds;
use crate::text::count;
use crate::value::Value;
use crate::workspace::{FoundKind, KindFinder, find_root};
use crate::{config, yaml};

const AFTER_HELP: &str = "\
Examples:
  beget schema Project --as crd  # Print the CRD of a kind
  beget schema --for-editors     # Update the editors' schemas after a kind has changed";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[command(override_usage = "beget schema [OPTIONS] <KIND>\n       beget schema --for-editors")]
pub struct Args {
    /// A kind that beget expands, or `beget.yaml`
    #[arg(required_unless_present = "for_editors")]
    kind: Option<String>,
    /// Write the JSON Schemas of beget.yaml and of every kind into .beget/schemas
    #[arg(long, conflicts_with_all = ["kind", "form", "api_version", "url"])]
    for_editors: bool,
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
    let Some(name) = &args.kind else {
        let kinds = editors::write_schemas(&find_root()?, args.environment.as_deref())?;
        let kinds = count(kinds, "kind");
        console::print(&format!("Wrote {FOLDER}, for beget.yaml and {kinds}.\n"))?;
        return Ok(Exit::Fine);
    };
    if name == config::FILE_NAME && args.form == Form::Json {
        console::print(&as_json(&config::json_schema()))?;
        return Ok(Exit::Fine);
    }
    let finder = KindFinder::open(args.environment.as_deref(), global.engines())?;
    let FoundKind {
        workspace,
        mut loaded,
        of,
        fields,
    } = finder.find(name)?;
    // It changes no child's type, and would need every other parent expanded.
    loaded.definitions.last_step = None;
    let definitions = &loaded.definitions;
    let kind = match definitions.kinds.get(&of) {
        Some(kind) if fields.is_empty() => kind,
        _ => {
            let problem = usage(format!("`{name}` is not a kind that beget expands"));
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

pub(super) fn as_json(schema: &Value) -> String {
    serde_json::to_string_pretty(schema).expect("every key is a string") + "\n"
}
