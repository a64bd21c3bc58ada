//! An ExternalArtifact that an ArtifactGenerator makes.

use std::collections::BTreeMap;
use std::sync::Arc;

use regex::Regex;

use super::archive::Archive;
use super::copy::{self, Operation, Strategy};
use super::declared::{Declared, name_of};
use super::fields::Field::{self, Followed, Inert, Nested};
use super::table::Table;
use super::{Artifact, Resolver, Revision, missing, view};
use crate::object::{GroupKind, Id};
use crate::problem::{Code, Problem};
use crate::tree::{self, Entry, Tree};
use crate::value::Value;

const KIND: &str = "ArtifactGenerator.source.extensions.fluxcd.io";

const COPY: &[Field] = &[
    Followed("from"),
    Followed("to"),
    Followed("exclude"),
    Followed("strategy"),
];
const FIELDS: &[Field] = &[
    Nested(
        "sources",
        &[
            Followed("alias"),
            Followed("kind"),
            Followed("name"),
            Followed("namespace"),
        ],
    ),
    Followed("pathPattern"),
    Nested(
        "artifacts",
        &[
            Followed("name"),
            Nested("copy", COPY),
            Followed("revision"),
            Inert("originRevision"),
        ],
    ),
    Inert("commonMetadata"),
];

/// What the names in braces in `pathPattern` stand for, in one folder that it matches.
#[derive(Clone, Default)]
struct Captures(BTreeMap<String, String>);

/// One artifact of a generator.
struct Output {
    name: String,
    /// In `spec.artifacts`.
    index: usize,
    captures: Captures,
}

/// A path in one of the generator's sources, as in `@alias/apps`.
struct Aliased<'a> {
    alias: &'a str,
    path: &'a str,
}

pub fn artifact(resolver: &Resolver, wanted: &Id) -> Result<Artifact, Problem> {
    let mut others = Vec::new();
    let mut first_failure = None;
    for input in resolver.context.surroundings.list(&GroupKind::parse(KIND)) {
        let generator = Declared::of(&input);
        let is_neighbour = generator.id.namespace == wanted.namespace;
        let outputs = match outputs(resolver, &generator) {
            Ok(outputs) => outputs,
            Err(problem) if is_neighbour && problem.code != Code::Cycle => {
                first_failure.get_or_insert(problem);
                continue;
            }
            Err(_) => continue,
        };
        for output in outputs {
            if is_neighbour && output.name == wanted.name {
                return build(resolver, &generator, &output);
            }
            others.push(super::id(
                "ExternalArtifact",
                &generator.id.namespace,
                &output.name,
            ));
        }
    }
    if resolver.context.surroundings.find(wanted).is_some() {
        let message = format!(
            "no ArtifactGenerator makes {}, so its files are not known",
            name_of(wanted)
        );
        return Err(Problem::new(Code::NotFollowed, message));
    }
    Err(first_failure.unwrap_or_else(|| missing::among(wanted, &others)))
}

fn outputs(resolver: &Resolver, generator: &Declared) -> Result<Vec<Output>, Problem> {
    let mut outputs = Vec::new();
    for captures in matches(resolver, generator)? {
        for (index, artifact) in generator.spec["artifacts"].items().iter().enumerate() {
            outputs.push(Output {
                name: captures.fill(artifact["name"].text()).to_lowercase(),
                index,
                captures: captures.clone(),
            });
        }
    }
    Ok(outputs)
}

/// Without a `pathPattern`, there is one match that captures nothing.
fn matches(resolver: &Resolver, generator: &Declared) -> Result<Vec<Captures>, Problem> {
    let Some(pattern) = generator.optional("pathPattern")? else {
        return Ok(vec![Captures::default()]);
    };
    let at_pattern = |problem| generator.at("pathPattern", problem);
    let pattern = Aliased::parse(&pattern).map_err(at_pattern)?;
    let source = source(resolver, generator, pattern.alias).map_err(at_pattern)?;
    let mut steps = Vec::new();
    for step in pattern.path.split('/') {
        steps.push(step_pattern(step).map_err(at_pattern)?);
    }
    let mut found = Vec::new();
    find_folders(&*source.tree, "", &steps, &Captures::default(), &mut found)?;
    Ok(found)
}

fn step_pattern(step: &str) -> Result<Regex, Problem> {
    let pattern = regex::escape(step)
        .replace("\\{", "(?P<")
        .replace("\\}", ">.+)");
    Regex::new(&format!("^{pattern}$")).map_err(|_| {
        let message = format!("`{step}` must have a plain name in each pair of braces");
        Problem::new(Code::InvalidSpec, message).hint("as in `@repo/apps/{app}`")
    })
}

fn find_folders(
    tree: &dyn Tree,
    folder: &str,
    steps: &[Regex],
    so_far: &Captures,
    found: &mut Vec<Captures>,
) -> Result<(), Problem> {
    let [step, rest @ ..] = steps else {
        found.push(so_far.clone());
        return Ok(());
    };
    for (name, entry) in view::list(tree, folder)? {
        let Some(matched) = step.captures(&name).filter(|_| entry == Entry::Folder) else {
            continue;
        };
        let mut captures = so_far.clone();
        for key in step.capture_names().flatten() {
            captures.0.insert(key.into(), matched[key].into());
        }
        find_folders(tree, &tree::join(folder, &name), rest, &captures, found)?;
    }
    Ok(())
}

fn build(resolver: &Resolver, generator: &Declared, output: &Output) -> Result<Artifact, Problem> {
    let field = format!("artifacts[{}]", output.index);
    let spec = generator.known(&field)?;
    let at_copy =
        |index: usize, problem| generator.at(&format!("{field}.copy[{index}].from"), problem);
    let mut operations = Vec::new();
    for (index, written) in spec["copy"].items().iter().enumerate() {
        let operation = operation(resolver, generator, written, &output.captures);
        operations.push(operation.map_err(|problem| at_copy(index, problem))?);
    }
    let parts: Vec<&Artifact> = operations
        .iter()
        .map(|operation| &operation.source)
        .collect();
    let how = format!("{} {} {spec}", generator.name(), output.name);
    let mut artifact = resolver.derive(&how, &parts, || {
        let mut staged = Table::default();
        for (index, operation) in operations.iter().enumerate() {
            copy::apply(operation, &mut staged).map_err(|problem| at_copy(index, problem))?;
        }
        Ok(Arc::new(Archive::with_default_rules(Arc::new(staged))))
    })?;
    artifact.revision = match spec["revision"].text().strip_prefix('@') {
        Some(alias) => {
            let at_revision = |problem| generator.at(&format!("{field}.revision"), problem);
            source(resolver, generator, alias)
                .map_err(at_revision)?
                .revision
        }
        None => Revision::OfContent,
    };
    artifact.warnings.extend(generator.unfollowed(FIELDS));
    Ok(artifact)
}

fn operation(
    resolver: &Resolver,
    generator: &Declared,
    written: &Value,
    captures: &Captures,
) -> Result<Operation, Problem> {
    let from = captures.fill(written["from"].text());
    let from = Aliased::parse(&from)?;
    let to = captures.fill(written["to"].text());
    let Some(to) = to.strip_prefix("@artifact/") else {
        return Err(Problem::new(
            Code::InvalidSpec,
            "`to` must start with `@artifact/`",
        ));
    };
    Ok(Operation {
        source: source(resolver, generator, from.alias)?,
        from: from.path.into(),
        to: to.into(),
        exclude: copy::exclusions(&written["exclude"])?,
        strategy: Strategy::named(written["strategy"].text())?,
    })
}

fn source(resolver: &Resolver, generator: &Declared, alias: &str) -> Result<Artifact, Problem> {
    let sources = generator.spec["sources"].items();
    let Some(index) = sources.iter().position(|source| source["alias"] == alias) else {
        let aliases = sources.iter().map(|source| source["alias"].text());
        let message = format!("no source has the alias `{alias}`");
        return Err(Problem::new(Code::InvalidSpec, message).choose_from(alias, aliases));
    };
    let field = format!("sources[{index}]");
    let id = generator.reference(&field)?;
    resolver
        .artifact(&id)
        .map_err(|problem| generator.at(&format!("{field}.name"), problem))
}

impl Captures {
    fn fill(&self, template: &str) -> String {
        let mut text = template.to_owned();
        for (key, value) in &self.0 {
            text = text.replace(&format!("{{{key}}}"), value);
        }
        text
    }
}

impl Aliased<'_> {
    fn parse(text: &str) -> Result<Aliased<'_>, Problem> {
        match text.strip_prefix('@').and_then(|rest| rest.split_once('/')) {
            Some((alias, path)) => Ok(Aliased { alias, path }),
            None => {
                let message = format!("`{text}` must have the form `@ALIAS/PATH`");
                Err(Problem::new(Code::InvalidSpec, message))
            }
        }
    }
}
