//! `beget explain`.

use super::{Exit, Outcome, console, no_schema};
use crate::describe::Subject;
use crate::explain;
use crate::logic::ParentSchema;
use crate::workspace::{Engines, FoundKind, KindFinder};

#[derive(clap::Args)]
pub struct Args {
    /// Such as Project or Project.spec.volumes. Without it, the kinds are listed
    #[arg(value_name = "KIND[.FIELD]")]
    subject: Option<String>,
    /// The environment whose kinds to use. The default is the first that has the kind
    #[arg(long = "env", value_name = "E")]
    environment: Option<String>,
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
    let version = Subject {
        definitions,
        inputs: &loaded.inputs,
        of: &of,
    }
    .version();
    let from_catalog = ParentSchema::Crd(definitions.catalog.clone());
    let schemas = match definitions.kinds.get(&of) {
        Some(kind) => &kind.schema,
        None => &from_catalog,
    };
    let schema = schemas.of(&of, &version)?.ok_or_else(|| no_schema(&of))?;
    console::print(&explain::field(&of, schema.root(), &fields)?)?;
    Ok(Exit::Fine)
}
