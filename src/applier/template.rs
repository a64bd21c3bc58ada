//! `applier.template`: a Flux Kustomization or an Argo CD Application, to be written once for each top folder.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Kind;
use crate::digest::{sha256, with_suffix};
use crate::layout;
use crate::object::{Id, Object};
use crate::problem::{Code, Problem};
use crate::syntax;
use crate::tree::{join, normalize, split};
use crate::value::{FieldPath, Value};
use crate::yaml::{self, Source};

/// Both appliers put their object's name in a label.
const LONGEST_NAME: usize = 63;
/// `{folder}` for `_cluster`, where `_` is not allowed.
const CLUSTER_NAME: &str = "cluster-scoped";
/// Fields by which the applier changes objects after beget has checked them.
const REWRITING: [&str; 9] = [
    "spec.components",
    "spec.images",
    "spec.namePrefix",
    "spec.nameSuffix",
    "spec.patches",
    "spec.postBuild",
    "spec.targetNamespace",
    "spec.source.kustomize",
    "spec.source.plugin",
];
/// Those among them that give the objects other identities.
const RENAMING: [&str; 6] = [
    "spec.namePrefix",
    "spec.nameSuffix",
    "spec.targetNamespace",
    "spec.source.kustomize.namePrefix",
    "spec.source.kustomize.nameSuffix",
    "spec.source.kustomize.namespace",
];

pub struct Template {
    pub kind: Kind,
    source: Source,
    /// With `‹folder›` for `{folder}`, and so on.
    object: Object,
    environment: String,
    /// The environment's output folder, from the top of the Git repository.
    root: String,
}

impl Template {
    pub fn read(
        file: &str,
        bytes: &[u8],
        environment: &str,
        root: &str,
    ) -> Result<Template, Vec<Problem>> {
        let template = Template::parse(file, bytes, environment, root);
        template.map_err(|problems| problems.into_iter().map(with_line_as_written).collect())
    }

    fn parse(
        file: &str,
        bytes: &[u8],
        environment: &str,
        root: &str,
    ) -> Result<Template, Vec<Problem>> {
        // YAML would read an unquoted `{folder}` as a mapping. `${folder}` is Flux's own.
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(\$?)\{(environment|folder|path)\}").expect("a pattern"));
        let text = yaml::decode(file, bytes)?;
        let text = PLACEHOLDER.replace_all(&text, |found: &Captures| {
            if found[1].is_empty() {
                format!("‹{}›", &found[2])
            } else {
                found[0].to_owned()
            }
        });
        let document = yaml::read_one(file, text.as_bytes())?;
        let source = document.source;
        let object = Object::new(document.value).map_err(|problem| source.place(problem))?;
        let Some(kind) = Kind::of(&object) else {
            let problem = invalid(
                "kind",
                format!("`applier.template` holds a `{}`", object.id.of),
            );
            return Err(source
                .place(problem.hint("it needs a Flux Kustomization or an Argo CD Application"))
                .into());
        };
        let template = Template {
            kind,
            source,
            object,
            environment: environment.into(),
            root: root.into(),
        };
        match template.fault() {
            Some(problem) => Err(template.source.place(problem).into()),
            None => Ok(template),
        }
    }

    pub fn object(&self) -> &Object {
        &self.object
    }

    pub fn spec(&self) -> &Value {
        &self.object.value["spec"]
    }

    /// Gives a problem the place of its field in the template.
    pub fn place(&self, problem: Problem) -> Problem {
        with_line_as_written(self.source.place(problem))
    }

    /// The Kustomization or the Application for each top folder.
    pub fn fill(&self, folders: &[String]) -> Result<Vec<Object>, Problem> {
        let cluster = self.fill_one(layout::CLUSTER)?.id;
        let has_cluster = folders.iter().any(|folder| folder == layout::CLUSTER);
        let mut objects = Vec::with_capacity(folders.len());
        for folder in folders {
            let mut object = self.fill_one(folder)?;
            let id = &object.id;
            let names = |other: &Value, named: &Id| {
                other["name"] == *named.name
                    && other["namespace"].as_str().unwrap_or(&id.namespace) == named.namespace
            };
            if let Some(Value::List(others)) = object.value.entry("spec").get_mut("dependsOn") {
                // One that is in the list waits only for those before it, or they would wait for each other.
                if let Some(own) = others.iter().position(|other| names(other, id)) {
                    others.truncate(own);
                }
                others.retain(|other| has_cluster || !names(other, &cluster));
            }
            objects.push(object);
        }
        Ok(objects)
    }

    fn fill_one(&self, folder: &str) -> Result<Object, Problem> {
        let named = if folder == layout::CLUSTER {
            CLUSTER_NAME
        } else {
            folder
        };
        let mut value = self.object.value.clone();
        value.map_strings(&|text| self.substitute(text, folder, named));
        let (field, path) = self.path();
        if let Some(slot) = field.follow_mut(&mut value) {
            *slot = self.substitute(path, folder, folder).into();
        }
        let name = valid_name(value.at("metadata.name").text());
        value.entry("metadata").set("name", name);
        for other in value
            .entry("spec")
            .get_mut("dependsOn")
            .map(Value::items_mut)
            .unwrap_or_default()
        {
            other.set("name", valid_name(other["name"].text()));
        }
        Object::new(value).map_err(|problem| self.place(problem))
    }

    /// What may keep the appliers from applying what was reviewed. The problems are not yet placed.
    pub fn warnings(&self) -> Vec<Problem> {
        let mut warnings = Vec::new();
        for field in REWRITING
            .into_iter()
            .filter(|field| self.object.value.at(field).is_set())
        {
            let message = format!("`{field}` changes the objects after beget has checked them");
            let hint =
                "make that change in beget.yaml, so that what is reviewed is what is applied";
            warnings.push(
                Problem::warning(Code::NotChecked, message)
                    .key(field)
                    .hint(hint),
            );
        }
        if self.spec()["suspend"].is_true() {
            let problem = Problem::new(
                Code::NotApplied,
                "Flux applies nothing while the template has `suspend`",
            );
            warnings.push(problem.key("spec.suspend"));
        }
        if self.object.id.namespace.contains("‹folder›") {
            let message =
                "each of these needs its namespace before it can apply the folder that makes it";
            let hint = "put them all in one namespace, unless something else makes each of these";
            warnings.push(
                Problem::new(Code::ApplyOrder, message)
                    .field("metadata.namespace")
                    .hint(hint),
            );
        }
        if let Some(expected) = self.other_path_expected() {
            let problem = Problem::new(
                Code::MissingReference,
                "this is not the path that beget writes the folder to",
            );
            warnings.push(
                problem
                    .field(self.path().0)
                    .hint(format!("write `{}`", as_written(expected))),
            );
        }
        warnings
    }

    /// The field by which an applier made from this template comes to apply other objects than it did.
    pub fn redirects(&self, old: &Object, new: &Object) -> Option<FieldPath> {
        let mut fields: Vec<FieldPath> = RENAMING.into_iter().map(FieldPath::from).collect();
        // A path that follows the output, as when an artifact takes the place of Git, leads to the same objects.
        if self.other_path_expected().is_some() {
            fields.push(self.path().0);
        }
        fields
            .into_iter()
            .find(|field| field.follow(&old.value) != field.follow(&new.value))
    }

    /// The placeholder that leads to where beget writes, if the template's path leads elsewhere.
    fn other_path_expected(&self) -> Option<&'static str> {
        let spec = self.spec();
        let is_oci = |source: &Value| source["repoURL"].text().starts_with("oci://");
        let is_artifact = spec.at("sourceRef.kind") == "OCIRepository"
            || is_oci(&spec["source"])
            || spec["sources"]
                .items()
                .iter()
                .any(|source| source["path"].is_set() && is_oci(source));
        // An artifact has the environment's folder at its root.
        let expected = if is_artifact {
            "‹folder›"
        } else {
            "‹path›"
        };
        let resolved = |path: &str| normalize(&self.substitute(path, "a", "a"));
        (resolved(self.path().1) != resolved(expected)).then_some(expected)
    }

    fn fault(&self) -> Option<Problem> {
        static UNKNOWN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:^|[^${])\{([A-Za-z]+)\}").expect("a pattern"));
        let value = &self.object.value;
        let mut unknown = None;
        let field = value.find(&mut |value| {
            unknown = UNKNOWN
                .captures(value.text())
                .map(|found| found[1].to_owned());
            unknown.is_some()
        });
        if let (Some(field), Some(word)) = (field, unknown) {
            let problem = invalid(field, format!("`{{{word}}}` is not a placeholder"));
            return Some(problem.hint("there are `{environment}`, `{folder}` and `{path}`"));
        }
        let varies = |text: &str| text.contains("‹folder›") || text.contains("‹path›");
        let id = &self.object.id;
        let (field, path) = self.path();
        if id.namespace.is_empty() {
            let usual = if self.kind == Kind::Flux {
                "flux-system"
            } else {
                "argocd"
            };
            Some(
                invalid("metadata", "the template needs a namespace")
                    .hint(format!("add `namespace: {usual}`")),
            )
        } else if !varies(&id.name) && !varies(&id.namespace) {
            let problem = invalid("metadata.name", "every top folder would get this name");
            Some(problem.hint("write it as in `{environment}-{folder}`"))
        } else if !matches!(split(path.trim_end_matches('/')).1, "‹folder›" | "‹path›") {
            let problem = invalid(field, "the path must end in the top folder");
            Some(problem.hint("write `{path}` for a Git repository, or `{folder}` for an artifact"))
        } else {
            None
        }
    }

    /// The field that says which folder to apply, and its text.
    fn path(&self) -> (FieldPath, &str) {
        let field = match self.kind {
            Kind::Flux => FieldPath::from("spec.path"),
            Kind::ArgoCd => match self.spec()["sources"]
                .items()
                .iter()
                .position(|source| source["path"].is_set())
            {
                Some(index) => FieldPath::from("spec.sources").index(index).key("path"),
                None => FieldPath::from("spec.source.path"),
            },
        };
        let text = field.follow(&self.object.value).map_or("", Value::text);
        (field, text)
    }

    fn substitute(&self, text: &str, folder: &str, folder_name: &str) -> String {
        text.replace("‹environment›", &self.environment)
            .replace("‹folder›", folder_name)
            .replace("‹path›", &join(&self.root, folder))
    }
}

fn invalid(field: impl Into<FieldPath>, message: impl Into<String>) -> Problem {
    Problem::new(Code::Config, message).field(field)
}

fn with_line_as_written(mut problem: Problem) -> Problem {
    if let Some(location) = &mut problem.location {
        location.text = location.text.as_deref().map(as_written);
    }
    problem
}

fn as_written(text: &str) -> String {
    text.replace('‹', "{").replace('›', "}")
}

/// The hash keeps names apart that differ only in what is replaced or cut.
fn valid_name(name: &str) -> String {
    if name.len() <= LONGEST_NAME && (syntax::DNS_SUBDOMAIN.test)(name) {
        return name.into();
    }
    let safe: String = name
        .chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() {
                c.to_ascii_lowercase()
            } else {
                '-'
            }
        })
        .collect();
    with_suffix(
        safe.trim_start_matches('-'),
        &sha256(name)[..8],
        LONGEST_NAME,
    )
}
