//! `beget.yaml`, checked and resolved into one set of settings for each environment.

pub mod file;
mod kind;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use globset::{GlobBuilder, GlobSet};
pub use kind::{Engine, Freeze, KindConfig};

use crate::object::GroupKind;
use crate::problem::{Code, Findings, Levels, Location, Problem, has_errors};
use crate::risk::Approval;
use crate::schema::{Release, Schema};
use crate::tree::{Tree, is_absolute, is_within, join, normalize};
use crate::value::{FieldPath, Value, value};
use crate::yaml::{self, Source};

pub const FILE_NAME: &str = "beget.yaml";

pub struct Config {
    /// The folder above the environments' folders.
    pub output: String,
    /// Sorted by name.
    pub environments: Vec<Environment>,
    pub warnings: Vec<Problem>,
}

#[derive(Clone)]
pub struct Environment {
    pub name: String,
    /// `None` for `output: false`.
    pub output: Option<String>,
    pub parents: Vec<Placed<Parents>>,
    pub exclude: GlobSet,
    /// The default folder has no place, and need not exist.
    pub crds: Vec<(String, Option<Place>)>,
    pub values: Value,
    pub kinds: BTreeMap<GroupKind, KindConfig>,
    pub patches: Vec<Placed<file::Patch>>,
    pub kustomize: Option<Placed<String>>,
    pub allow: Vec<Placed<Approval>>,
    pub stateful: Vec<GroupKind>,
    pub checks: Levels,
    pub applier_kind: Option<file::ApplierKind>,
    pub applier_template: Option<Placed<String>>,
    pub place: Place,
}

#[derive(Clone)]
pub struct Parents {
    pub path: String,
    /// Whether beget.yaml leaves it unsaid.
    pub is_default: bool,
    pub namespaces: Option<Vec<String>>,
    pub kinds: Option<Vec<GroupKind>>,
}

pub type Placed<T> = (T, Place);

/// Where a setting stands in beget.yaml: in the environment if it is set there, else at the top level.
#[derive(Clone)]
pub struct Place {
    file: std::sync::Arc<yaml::Document>,
    candidates: Vec<FieldPath>,
}

impl Place {
    pub fn below(&self, path: impl Into<FieldPath>) -> Place {
        let path = path.into();
        Place {
            file: self.file.clone(),
            candidates: self
                .candidates
                .iter()
                .map(|start| start.clone().join(&path))
                .collect(),
        }
    }

    /// The field that is written, or the nearest one above it.
    pub fn location(&self) -> Location {
        let written = |path: &&FieldPath| {
            (0..=path.0.len()).rev().position(|end| {
                FieldPath(path.0[..end].to_vec())
                    .follow(&self.file.value)
                    .is_some()
            })
        };
        self.file.source.find(
            self.candidates
                .iter()
                .min_by_key(written)
                .unwrap_or(&FieldPath::default()),
            false,
        )
    }

    /// Points a problem here, unless it has a location.
    pub fn blame(&self, problem: Problem) -> Problem {
        if problem.location.is_some() {
            problem
        } else {
            problem.at(self.location())
        }
    }

    pub fn error(&self, message: impl Into<String>) -> Problem {
        self.blame(Problem::new(Code::Config, message))
    }
}

pub fn json_schema() -> Value {
    let mut schema = Value::of(&schemars::schema_for!(file::File));
    close(&mut schema);
    schema
}

/// Says outright what beget assumes, so that editors flag an unknown field too.
pub fn close(schema: &mut Value) {
    if schema["properties"].as_map().is_some()
        && schema["type"].is_set()
        && schema["additionalProperties"].is_null()
    {
        schema.set("additionalProperties", false);
    }
    schema.items_mut().iter_mut().for_each(close);
    if let Value::Map(map) = schema {
        map.iter_mut().for_each(|(_, below)| close(below));
    }
}

impl Config {
    pub fn read(tree: &dyn Tree, release: &Release) -> Result<Config, Vec<Problem>> {
        static SCHEMA: LazyLock<Schema> =
            LazyLock::new(|| Schema::from_json_schema(&json_schema()).expect("a derived schema"));
        let bytes = tree
            .read(FILE_NAME)
            .map_err(|error| Problem::io("read", FILE_NAME, &error))?;
        let mut document = yaml::read_one(FILE_NAME, &bytes)?;
        if document.value.is_null() {
            document.value = value!({});
        }
        let top = Place {
            file: document.into(),
            candidates: vec![FieldPath::default()],
        };
        let (written, source) = (&top.file.value, &top.file.source);
        // A newer file may have keys that this version would call unknown.
        check_version(written, &top)?;
        let mut findings = Findings::default();
        SCHEMA.validate(written, &mut findings);
        if !findings.is_clean() {
            return Err(findings
                .finish(written)
                .into_iter()
                .map(|problem| source.place(problem))
                .collect());
        }
        let file: file::File = written
            .parse()
            .map_err(|error| top.error(error.to_string()))?;
        let mut problems = respelled_values(source);
        let output = relative(
            file.output.as_deref().unwrap_or("rendered"),
            &top.below("output"),
            &mut problems,
        );
        if output.is_empty()
            || output.split('/').all(|part| part == "..")
            || output.split('/').any(|part| part == ".git")
        {
            problems.push(
                top.below("output")
                    .error("the output needs a folder of its own"),
            );
        }
        let named = file
            .environments
            .unwrap_or_else(|| [("default".into(), None)].into());
        if named.is_empty() {
            problems.push(
                top.below("environments")
                    .error("`environments` is empty")
                    .hint("name one, or remove the key"),
            );
        }
        let mut shared = file.settings;
        let all_name_theirs = named.values().all(|own| {
            own.as_ref()
                .is_some_and(|own| own.settings.parents.is_some())
        });
        if shared.parents.is_none() && all_name_theirs && matches!(tree.entry("parents"), Ok(None))
        {
            shared.parents = Some(Vec::new());
        }
        let resolve = |(name, own): (String, Option<file::Environment>)| {
            Environment::resolve(
                name,
                &output,
                (&shared, &top),
                &own.unwrap_or_default(),
                release,
                &mut problems,
            )
        };
        let environments = named.into_iter().map(resolve).collect();
        if has_errors(&problems) {
            Err(problems)
        } else {
            Ok(Config {
                output,
                environments,
                warnings: problems,
            })
        }
    }

    pub fn environment(&self, name: &str) -> Result<&Environment, Problem> {
        let names = self
            .environments
            .iter()
            .map(|environment| environment.name.as_str());
        let unknown = || {
            Problem::new(Code::Usage, format!("there is no environment `{name}`"))
                .choose_from(name, names)
        };
        self.environments
            .iter()
            .find(|environment| environment.name == name)
            .ok_or_else(unknown)
    }
}

impl Environment {
    /// The output's folder, for a command that needs one.
    pub fn folder(&self) -> Result<&str, Problem> {
        let unwritten = || {
            Problem::new(Code::Usage, format!("`{}` has `output: false`", self.name))
                .hint("it is only for `beget expand` and `beget serve`")
        };
        self.output.as_deref().ok_or_else(unwritten)
    }

    fn resolve(
        name: String,
        output: &str,
        (shared, top): (&file::Settings, &Place),
        own: &file::Environment,
        release: &Release,
        problems: &mut Vec<Problem>,
    ) -> Environment {
        let here = top.below(FieldPath::from("environments").key(&name));
        if !crate::syntax::is_qualified_name(&name)
            || name.contains('/')
            || name != name.to_lowercase()
        {
            problems.push(
                here.error(format!("`{name}` cannot name a folder everywhere"))
                    .hint("use lower-case letters, digits, `-`, `_` and `.`"),
            );
        }
        let place = Place {
            file: top.file.clone(),
            candidates: [&here.candidates[..], &top.candidates[..]].concat(),
        };
        let layers = [(shared, top), (&own.settings, &here)];
        let mut parents = Vec::from_iter(shared.parents.is_none().then(|| {
            (
                Parents {
                    is_default: true,
                    ..Parents::open("parents".into())
                },
                top.below("parents"),
            )
        }));
        for (entry, at) in listed(&layers, "parents", |settings| &settings.parents) {
            parents.push((Parents::resolve(entry, output, &at, problems), at));
        }
        let mut crds = Vec::from_iter(shared.crds.is_none().then(|| ("crds".into(), None)));
        crds.extend(
            listed(&layers, "crds", |settings| &settings.crds)
                .map(|(path, at)| (relative(path, &at, problems), Some(at))),
        );
        let mut exclude = GlobSet::builder();
        for (glob, at) in listed(&layers, "exclude", |settings| &settings.exclude) {
            // As in .gitignore, a glob without a slash matches at any depth.
            let glob = normalize(glob);
            match GlobBuilder::new(&if glob.contains('/') {
                glob
            } else {
                format!("**/{glob}")
            })
            .literal_separator(true)
            .build()
            {
                Ok(glob) => drop(exclude.add(glob)),
                Err(error) => problems.push(at.error(format!("invalid glob: {}", error.kind()))),
            }
        }
        let approve = |(text, at): (&String, Place)| {
            text.parse()
                .map_err(|error: String| problems.push(at.error(error)))
                .ok()
                .map(|approval| (approval, at))
        };
        let allow = listed(&layers, "allow", |settings| &settings.allow)
            .filter_map(approve)
            .collect();
        let merged = |pick: fn(&file::Settings) -> Value| {
            let mut all = Some(pick(shared))
                .filter(Value::is_set)
                .unwrap_or(value!({}));
            Some(pick(&own.settings))
                .filter(Value::is_set)
                .inspect(|over| all.merge(over));
            all
        };
        let kustomize = own
            .settings
            .kustomize
            .as_ref()
            .or(shared.kustomize.as_ref());
        let applier = applier(&top.file.value, &name);
        let template_place = place.below("applier.template");
        Environment {
            applier_kind: applier.kind,
            applier_template: applier
                .template
                .map(|path| (relative(&path, &template_place, problems), template_place)),
            output: (own.output != Some(false)).then(|| join(output, &name)),
            parents,
            exclude: exclude.build().unwrap_or_default(),
            crds,
            values: merged(|settings| Value::of(&settings.values)),
            kinds: kind::resolve(
                shared.kinds.as_ref(),
                own.settings.kinds.as_ref(),
                &place.below("kinds"),
                release,
                problems,
            ),
            patches: listed(&layers, "patches", |settings| &settings.patches)
                .map(|(patch, at)| (patch.clone(), at))
                .collect(),
            kustomize: kustomize.map(|path| {
                (
                    relative(path, &place.below("kustomize"), problems),
                    place.below("kustomize"),
                )
            }),
            allow,
            stateful: listed(&layers, "stateful", |settings| &settings.stateful)
                .map(|(kind, _)| GroupKind::parse(kind))
                .collect(),
            checks: levels(
                &merged(|settings| Value::of(&settings.checks)),
                &place.below("checks"),
                problems,
            ),
            name,
            place,
        }
    }
}

impl Parents {
    fn open(path: String) -> Parents {
        Parents {
            path,
            is_default: false,
            namespaces: None,
            kinds: None,
        }
    }

    fn resolve(
        entry: &file::Parents,
        output: &str,
        at: &Place,
        problems: &mut Vec<Problem>,
    ) -> Parents {
        let parents = match entry {
            file::Parents::Path(path) => Parents::open(relative(path, at, problems)),
            file::Parents::Tenants(tenants) => Parents {
                path: relative(&tenants.path, at, problems),
                is_default: false,
                namespaces: tenants.namespaces.clone(),
                kinds: tenants
                    .kinds
                    .as_ref()
                    .map(|kinds| kinds.iter().map(|kind| GroupKind::parse(kind)).collect()),
            },
        };
        let stars = parents.path.matches('*').count();
        if stars > 1 {
            problems.push(
                at.error("a path in `parents` may have one `*`")
                    .hint("folders are read to any depth without one"),
            );
        } else if stars == 0
            && parents
                .namespaces
                .iter()
                .flatten()
                .any(|namespace| namespace.contains("{folder}"))
        {
            problems.push(at.error("`{folder}` needs a `*` in `path`"));
        } else if is_within(&parents.path, output) {
            problems.push(at.error(format!("`{}` is in the output folder", parents.path)));
        }
        parents
    }
}

/// It is merged as written, since an environment's `null` takes the top level's setting away.
fn applier(file: &Value, environment: &str) -> file::Applier {
    let mut merged = file["applier"].clone();
    if let Some(own) = file["environments"][environment].get("applier") {
        merged.merge(own);
    }
    merged.parse().unwrap_or_default()
}

/// The top level's items and then the environment's, each with its place.
fn listed<'a, T: 'a>(
    layers: &'a [(&'a file::Settings, &'a Place)],
    key: &'a str,
    pick: fn(&file::Settings) -> &Option<Vec<T>>,
) -> impl Iterator<Item = (&'a T, Place)> {
    layers.iter().flat_map(move |(settings, place)| {
        pick(settings)
            .iter()
            .flatten()
            .enumerate()
            .map(move |(index, item)| (item, place.below(FieldPath::from(key).index(index))))
    })
}

fn relative(path: &str, at: &Place, problems: &mut Vec<Problem>) -> String {
    if is_absolute(path) || path.is_empty() {
        problems.push(at.error("this must be a path relative to beget.yaml"));
    }
    normalize(path)
}

fn check_version(file: &Value, top: &Place) -> Result<(), Problem> {
    let ours = env!("CARGO_PKG_VERSION");
    if let Some(requires) = file["requires"].as_str() {
        let at = top.below("requires");
        let range = semver::VersionReq::parse(requires).map_err(|_| {
            at.error(format!("`{requires}` is not a range of versions"))
                .hint("write it as in `>=0.1` or `>=0.1, <0.3`")
        })?;
        if !ours.parse().is_ok_and(|ours| range.matches(&ours)) {
            let message = format!("this repository requires beget {requires}, and this is {ours}");
            return Err(at
                .error(message)
                .hint("install a version that fits, so that laptops and CI agree"));
        }
    }
    match file["version"].as_int() {
        Some(2..) => Err(top
            .below("version")
            .error(format!("beget {ours} reads only `version: 1`"))
            .hint("upgrade beget")),
        _ => Ok(()),
    }
}

/// Values have no schema that could say that a string is due.
fn respelled_values(source: &Source) -> Vec<Problem> {
    let in_values = |path: &FieldPath| {
        path.starts_with("values")
            || FieldPath(path.0.iter().skip(2).cloned().collect()).starts_with("values")
    };
    let warn = |(path, text): (FieldPath, &str)| {
        let problem = Problem::new(
            Code::RespelledNumber,
            format!("`{text}` is read as a number, which loses its zeros"),
        );
        source.place(
            problem
                .field(path)
                .hint(format!("quote it if it is a string: \"{text}\"")),
        )
    };
    source
        .respelled_numbers()
        .into_iter()
        .filter(|(path, _)| in_values(path))
        .map(warn)
        .collect()
}

fn levels(checks: &Value, place: &Place, problems: &mut Vec<Problem>) -> Levels {
    let mut levels = Levels::default();
    for (code, level) in checks.entries() {
        // YAML reads a bare `off` as false.
        let name = if *level == Value::Bool(false) {
            "off"
        } else {
            level.text()
        };
        if let Err(problem) = levels.set(code, name) {
            problems.push(place.below(FieldPath::default().key(code)).blame(problem));
        }
    }
    levels
}
