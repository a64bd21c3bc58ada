//! `beget explain`.

use super::{Exit, Outcome, console, no_schema, usage};
use crate::describe::Subject;
use crate::logic::ParentSchema;
use crate::object::{GROUP, GroupKind, split_api_version};
use crate::problem::Problem;
use crate::workspace::{Engines, FoundKind, KindFinder};
use crate::{builtins, explain};

const AFTER_HELP: &str = "\
Examples:
  beget explain                  # List the kinds
  beget explain Project.volumes  # Describe a field";

#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// Such as Project or Project.spec.volumes. Without it, the kinds are listed
    #[arg(value_name = "KIND[.FIELD]")]
    subject: Option<String>,
    /// The environment whose kinds to use. The default is the first that has the kind
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
    /// Only this version of the kind, such as v2
    #[arg(long, value_name = "VERSION", requires = "subject")]
    api_version: Option<String>,
}

pub fn run(args: &Args) -> Outcome {
    // No logic runs here, so there is nothing for --hermetic to refuse.
    let finder = KindFinder::open(args.environment.as_deref(), Engines::All)?;
    let Some(subject) = &args.subject else {
        console::print(&explain::kinds(finder.kinds().flatten().collect()))?;
        return Ok(Exit::Fine);
    };
    let FoundKind {
        loaded, of, fields, ..
    } = finder.find(subject)?;
    let definitions = &loaded.definitions;
    let from_catalog = ParentSchema::Crd(definitions.catalog.clone());
    let kind = definitions.kinds.get(&of);
    let schemas = kind.map_or(&from_catalog, |kind| &kind.schema);
    let subject = Subject {
        definitions,
        inputs: &loaded.inputs,
        of: &of,
        only_version: version_asked_for(args.api_version.as_deref(), &of, schemas)?,
    };
    let text = match kind {
        Some(kind) if explain::has_versions_to_show(&of, kind) => {
            explain::field_by_version(&of, schemas, &subject.versions(kind), &fields)?
        }
        _ => {
            let schema = schemas.of(&of, &subject.version())?;
            explain::field(&of, schema.ok_or_else(|| no_schema(&of))?.root(), &fields)?
        }
    };
    console::print(&text)?;
    Ok(Exit::Fine)
}

/// What `--api-version` names. As for kubectl, it may have the group.
pub(super) fn version_asked_for<'a>(
    flag: Option<&'a str>,
    of: &GroupKind,
    schemas: &ParentSchema,
) -> Result<Option<&'a str>, Problem> {
    let Some(api_version) = flag else {
        return Ok(None);
    };
    let (group, version) = split_api_version(api_version);
    let is_of_another_group = !group.is_empty() && group != of.group;
    let mut unknown = usage(format!("`{of}` has no version `{api_version}`"));
    if is_of_another_group || (of.group == GROUP && version != builtins::VERSION) {
        return Err(unknown);
    }
    if let Err(refusal) = schemas.of(of, version) {
        unknown.hint = refusal.hint.clone();
        return Err(unknown);
    }
    Ok(Some(version))
}
