//! `beget explain`.

use super::{Exit, Outcome, console, usage};
use crate::expand::Platform;
use crate::logic::ParentSchema;
use crate::object::{GROUP, GroupKind};
use crate::problem::Problem;
use crate::report::explain;
use crate::workspace::{self, Origin, Workspace};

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
    let Some(subject) = &args.subject else {
        let platforms = platforms(args.environment.as_deref(), false)?;
        console::print(&explain::kinds(
            platforms
                .iter()
                .flat_map(|(platform, _)| &platform.kinds)
                .collect(),
        ))?;
        return Ok(Exit::Fine);
    };
    let (platform, of, fields) = find(subject, args.environment.as_deref(), false)?;
    let version = platform.version(&of);
    let from_catalog = ParentSchema::Crd(platform.catalog.clone());
    let schema = platform
        .kinds
        .get(&of)
        .map_or(&from_catalog, |kind| &kind.schema)
        .of(&of, &version)?;
    console::print(&explain::field(
        &of,
        schema.ok_or_else(|| no_schema(&of))?.root(),
        &fields,
    )?)?;
    Ok(Exit::Fine)
}

pub fn no_schema(of: &GroupKind) -> Problem {
    usage(format!("`{of}` has no schema"))
        .hint("give the kind a `schema` in beget.yaml, or put its CRD in `crds`")
}

/// Each environment's platform with its problems. Outside a repository there is one, with the built-in kinds.
fn platforms(
    environment: Option<&str>,
    hermetic: bool,
) -> Result<Vec<(Platform, Vec<Problem>)>, Vec<Problem>> {
    let workspace = workspace::find_root().map_or_else(
        |_| Workspace::open("/".into(), Origin::Nowhere, hermetic),
        |root| Workspace::open(root, Origin::Disk, hermetic),
    )?;
    environment
        .map(|name| workspace.config.environment(name))
        .transpose()?;
    let wanted = workspace
        .config
        .environments
        .iter()
        .filter(|one| environment.is_none_or(|name| name == one.name));
    Ok(wanted
        .map(|one| {
            let mut problems = Vec::new();
            (workspace.platform(one, &mut problems), problems)
        })
        .collect())
}

/// Splits `Kind[.group][.field]…`. A kind of the repository's wins over a built-in one, and that over any other.
pub fn find(
    subject: &str,
    environment: Option<&str>,
    hermetic: bool,
) -> Result<(Platform, GroupKind, Vec<String>), Vec<Problem>> {
    let mut platforms = platforms(environment, hermetic)?;
    let after = |name: &str| {
        subject
            .get(..name.len())
            .filter(|start| start.eq_ignore_ascii_case(name))
            .map(|_| &subject[name.len()..])
            .filter(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let kinds = || {
        platforms
            .iter()
            .enumerate()
            .flat_map(|(at, (platform, _))| {
                platform
                    .kinds
                    .keys()
                    .chain(platform.catalog.kinds())
                    .map(move |of| (at, platform, of))
            })
    };
    let matches = kinds().filter_map(|(at, platform, of)| {
        let rest = after(&of.to_string()).or_else(|| after(&of.kind))?;
        Some((
            (
                rest.len(),
                !platform.kinds.contains_key(of),
                of.group == GROUP,
                !of.has_familiar_group(),
                at,
            ),
            of.clone(),
            rest,
        ))
    });
    let Some(((.., at), of, rest)) = matches.min() else {
        let name = subject.split('.').next().unwrap_or_default();
        return Err(usage(format!("there is no kind `{name}`"))
            .hint("`beget explain` lists the kinds")
            .suggest(name, kinds().map(|(.., of)| of.kind.as_str()))
            .into());
    };
    let (platform, problems) = platforms.swap_remove(at);
    if platform
        .kinds
        .get(&of)
        .is_some_and(|kind| matches!(kind.schema, ParentSchema::Unloaded))
        && !problems.is_empty()
    {
        return Err(problems);
    }
    Ok((
        platform,
        of,
        rest.split('.').skip(1).map(String::from).collect(),
    ))
}
