//! `beget.yaml`, checked and resolved into one set of settings for each environment.

mod environment;
mod extension;
pub mod file;
mod from;
mod inheritance;
mod kind;
mod kubernetes;
mod layers;
mod parents;
mod place;
mod schema;
mod target;
#[cfg(test)]
mod tests;
mod version;

use std::collections::BTreeMap;

pub use environment::{CrdPath, Environment};
pub use extension::Extension;
pub use file::SchemaFiles;
pub use from::KindSource;
pub use inheritance::spelled_out;
pub use kind::{Coverage, Engine, KindConfig};
pub use kubernetes::Kubernetes;
pub use parents::Parents;
pub use place::{Place, Placed};
pub use schema::{close, json_schema};
pub use target::Target;

use self::layers::TopLevel;
use crate::problem::{Code, Problem, has_errors, tidy};
use crate::remote::Mirrors;
use crate::tree::{Tree, is_absolute, normalize};
use crate::value::{FieldPath, Value, value};
use crate::yaml::{self, Document, Source};

pub const FILE_NAME: &str = "beget.yaml";

pub const DEFAULT_OUTPUT: &str = "rendered";
pub const DEFAULT_ENVIRONMENT: &str = "default";
const DEFAULT_PARENTS: &str = "parents";
const DEFAULT_CRDS: &str = "crds";

#[derive(Clone)]
pub struct Config {
    /// The folder above the environments' folders.
    pub output: String,
    /// Sorted by name.
    pub environments: Vec<Environment>,
    pub mirrors: Mirrors,
    pub warnings: Vec<Problem>,
}

impl Config {
    pub fn read(tree: &dyn Tree) -> Result<Config, Vec<Problem>> {
        let top = Place::top(read_document(tree)?);
        let document = top.document();
        // A newer file may have keys that this version would call unknown.
        version::check(&document.value, &top)?;
        schema::validate(document)?;
        let file: file::File = document
            .value
            .parse()
            .map_err(|error| top.error(error.to_string()))?;
        // Without its base, an environment would only show faults that follow from that.
        inheritance::check(&document.value["environments"], &top.below("environments"))?;

        let mut problems = respelled_values(&document.source);
        let output = output_folder(file.output.as_deref(), &top.below("output"), &mut problems);
        let written =
            written_environments(file.environments, &top.below("environments"), &mut problems);
        let mirrors = mirrors(file.mirrors, &top.below("mirrors"), &mut problems);
        let mut settings = file.settings;
        if settings.parents.is_none() {
            if can_do_without_default_parents(tree, &document.value, &output) {
                settings.parents = Some(Vec::new());
            } else if output == DEFAULT_PARENTS {
                let message = format!("`{output}` holds the inputs, so it cannot be the output");
                problems.push(top.below("output").error(message));
            }
        }
        // These are faults even if every environment has its own.
        Kubernetes::read(&settings, &top, &mut problems);
        if let Some(namespace) = settings.namespace.clone() {
            let placed = Placed {
                value: namespace,
                place: top.below("namespace"),
            };
            problems.extend(parents::check_namespace(&placed, false).err());
        }
        let top_level = TopLevel {
            settings: &settings,
            place: &top,
            output: &output,
            environments: &written,
        };
        let mut environments = Vec::new();
        for (name, own) in &written {
            let environment = Environment::resolve(name.clone(), own, &top_level, &mut problems);
            problems.extend(idle_approvals(&environment, own));
            environments.push(environment);
        }
        // Each environment has found the faults in what it inherits.
        let problems = tidy(problems);
        if has_errors(&problems) {
            return Err(problems);
        }
        parents::compare_across(&mut environments);
        Ok(Config {
            output,
            environments,
            mirrors,
            warnings: problems,
        })
    }

    /// The same environments, with no entry in `kinds`.
    pub fn without_logic(&self) -> Config {
        Config {
            environments: self
                .environments
                .iter()
                .map(Environment::without_logic)
                .collect(),
            ..self.clone()
        }
    }

    pub fn environment(&self, name: &str) -> Result<&Environment, Problem> {
        if let Some(found) = self
            .environments
            .iter()
            .find(|environment| environment.name == name)
        {
            return Ok(found);
        }
        let names = self
            .environments
            .iter()
            .map(|environment| environment.name.as_str());
        let message = format!("there is no environment `{name}`");
        Err(Problem::new(Code::Usage, message).choose_from(name, names))
    }
}

/// An empty file is an empty mapping.
fn read_document(tree: &dyn Tree) -> Result<Document, Vec<Problem>> {
    let bytes = tree
        .read(FILE_NAME)
        .map_err(|error| Problem::io("read", FILE_NAME, &error))?;
    let mut document = yaml::read_one(FILE_NAME, &bytes)?;
    if document.value.is_null() {
        document.value = value!({});
    }
    Ok(document)
}

fn output_folder(written: Option<&str>, place: &Place, problems: &mut Vec<Problem>) -> String {
    let output = relative_path(written.unwrap_or(DEFAULT_OUTPUT), place, problems);
    let holds_repository = output.is_empty() || output.split('/').all(|part| part == "..");
    let is_in_git_folder = output.split('/').any(|part| part == ".git");
    if holds_repository || is_in_git_folder {
        problems.push(place.error("the output needs a folder of its own"));
    }
    output
}

fn mirrors(
    written: Option<BTreeMap<String, String>>,
    place: &Place,
    problems: &mut Vec<Problem>,
) -> Mirrors {
    let mut mirrors = Mirrors::default();
    for (prefix, target) in written.unwrap_or_default() {
        if let Err(mut problem) = mirrors.add(&prefix, &target) {
            problem = place.below_key(&prefix).blame(problem);
            // The line may hold a password.
            if let Some(location) = &mut problem.location {
                location.text.take_if(|line| line.contains('@'));
            }
            problems.push(problem);
        }
    }
    mirrors
}

fn written_environments(
    written: Option<BTreeMap<String, Option<file::Environment>>>,
    place: &Place,
    problems: &mut Vec<Problem>,
) -> BTreeMap<String, file::Environment> {
    let Some(written) = written else {
        return BTreeMap::from([(DEFAULT_ENVIRONMENT.into(), file::Environment::default())]);
    };
    if written.is_empty() {
        let problem = place.error("`environments` is empty");
        problems.push(problem.hint("name one, or remove the key"));
    }
    written
        .into_iter()
        .map(|(name, own)| (name, own.unwrap_or_default()))
        .collect()
}

/// The default folder need not exist if every environment names its own, or is only there to be extended.
fn can_do_without_default_parents(tree: &dyn Tree, file: &Value, output: &str) -> bool {
    let environments = &file["environments"];
    if environments.entries().is_empty() {
        return false;
    }
    for (name, _) in environments.entries() {
        let settings = spelled_out(file, name);
        let is_only_a_base =
            settings["output"] == Value::Bool(false) && inheritance::is_base(environments, name);
        if settings["parents"].is_null() && settings["flux"].is_null() && !is_only_a_base {
            return false;
        }
    }
    output == DEFAULT_PARENTS || matches!(tree.entry(DEFAULT_PARENTS), Ok(None))
}

/// No plan is made of a base without an output, so nothing else would say that its approvals are of no use.
fn idle_approvals(environment: &Environment, own: &file::Environment) -> Option<Problem> {
    let name = &environment.name;
    let environments = &environment.place.document().value["environments"];
    let has_approvals = own
        .settings
        .allow
        .as_ref()
        .is_some_and(|all| !all.is_empty());
    if !has_approvals || environment.is_rendered() || !inheritance::is_base(environments, name) {
        return None;
    }
    let message = format!("`{name}` has no output, and its `allow` is not inherited");
    let warning = Problem::warning(Code::StaleAllow, message)
        .hint("move each entry to the environment that it is for, or to the top level for all");
    Some(environment.place.below("allow").blame(warning))
}

/// Normalizes a path, and reports one that is not relative.
fn relative_path(path: &str, place: &Place, problems: &mut Vec<Problem>) -> String {
    if is_absolute(path) || path.is_empty() {
        problems.push(place.error("this must be a path relative to beget.yaml"));
    }
    normalize(path)
}

/// Values have no schema that could say that a string is due.
fn respelled_values(source: &Source) -> Vec<Problem> {
    let mut warnings = Vec::new();
    for (path, text) in source.respelled_numbers() {
        if !is_in_values(&path) {
            continue;
        }
        let message = format!("`{text}` is read as a number, which loses its zeros");
        let warning = Problem::new(Code::RespelledNumber, message)
            .field(path)
            .hint(format!("quote it if it is a string: \"{text}\""));
        warnings.push(source.place(warning));
    }
    warnings
}

/// Whether a path is below `values` or `environments.NAME.values`.
fn is_in_values(path: &FieldPath) -> bool {
    let within_environment = FieldPath(path.0.iter().skip(2).cloned().collect());
    path.starts_with("values") || within_environment.starts_with("values")
}
