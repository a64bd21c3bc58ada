//! `applier.template`: a Flux Kustomization or an Argo CD Application, to be written once for each top folder.

mod checks;
mod placeholder;

use super::Kind;
use crate::digest::{sha256, with_suffix};
use crate::layout;
use crate::object::{Id, Object};
use crate::problem::Problem;
use crate::syntax;
use crate::tree::join;
use crate::value::{FieldPath, Value};
use crate::yaml::{self, Source};
use placeholder::with_line_as_written;

/// Both appliers put their object's name in a label.
const LONGEST_NAME: usize = 63;
/// `{folder}` for `_cluster`, where `_` is not allowed.
const CLUSTER_NAME: &str = "cluster-scoped";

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
        let text = yaml::decode(file, bytes)?;
        let document = yaml::read_one(file, placeholder::mark(&text).as_bytes())?;
        let source = document.source;
        let object = Object::new(document.value).map_err(|problem| source.place(problem))?;
        let kind = checks::kind_of(&object).map_err(|problem| source.place(problem))?;
        let template = Template {
            kind,
            source,
            object,
            environment: environment.into(),
            root: root.into(),
        };
        match template.validate() {
            Ok(()) => Ok(template),
            Err(problem) => Err(template.source.place(problem).into()),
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
            if let Some(Value::List(dependencies)) = object.value.entry("spec").get_mut("dependsOn")
            {
                // One that is in the list waits only for those before it, or they would wait for each other.
                if let Some(own) = dependencies
                    .iter()
                    .position(|entry| refers_to(entry, &id.namespace, id))
                {
                    dependencies.truncate(own);
                }
                if !has_cluster {
                    dependencies.retain(|entry| !refers_to(entry, &id.namespace, &cluster));
                }
            }
            objects.push(object);
        }
        Ok(objects)
    }

    fn fill_one(&self, folder: &str) -> Result<Object, Problem> {
        let folder_name = if folder == layout::CLUSTER {
            CLUSTER_NAME
        } else {
            folder
        };
        let mut value = self.object.value.clone();
        value.map_strings(&|text| self.substitute(text, folder, folder_name));
        // Only the path needs the folder's real name.
        if let Some(path) = self.path_field().follow_mut(&mut value) {
            *path = self.substitute(self.path(), folder, folder).into();
        }
        make_name_valid(value.entry("metadata"));
        if let Some(dependencies) = value.entry("spec").get_mut("dependsOn") {
            for dependency in dependencies.items_mut() {
                make_name_valid(dependency);
            }
        }
        Object::new(value).map_err(|problem| self.place(problem))
    }

    /// The field that says which folder to apply.
    fn path_field(&self) -> FieldPath {
        if self.kind == Kind::Flux {
            return FieldPath::from("spec.path");
        }
        let sources = self.spec()["sources"].items();
        match sources.iter().position(|source| source["path"].is_set()) {
            Some(index) => FieldPath::from("spec.sources").index(index).key("path"),
            None => FieldPath::from("spec.source.path"),
        }
    }

    /// The text of that field.
    fn path(&self) -> &str {
        self.path_field()
            .follow(&self.object.value)
            .map_or("", Value::text)
    }

    /// `folder` goes into `{path}`, and `folder_name` stands for `{folder}`.
    fn substitute(&self, text: &str, folder: &str, folder_name: &str) -> String {
        text.replace(placeholder::ENVIRONMENT, &self.environment)
            .replace(placeholder::FOLDER, folder_name)
            .replace(placeholder::PATH, &join(&self.root, folder))
    }
}

/// Whether an entry of `dependsOn` names `target`. Without a namespace, it means that of its own Kustomization.
fn refers_to(dependency: &Value, own_namespace: &str, target: &Id) -> bool {
    let namespace = dependency["namespace"].as_str().unwrap_or(own_namespace);
    dependency["name"] == *target.name && namespace == target.namespace
}

fn make_name_valid(named: &mut Value) {
    let name = valid_name(named["name"].text());
    named.set("name", name);
}

/// The hash keeps names apart that differ only in what is replaced or cut.
fn valid_name(name: &str) -> String {
    if name.len() <= LONGEST_NAME && syntax::DNS_SUBDOMAIN.accepts(name) {
        return name.into();
    }
    let safe = name
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-")
        .to_ascii_lowercase();
    with_suffix(
        safe.trim_start_matches('-'),
        &sha256(name)[..8],
        LONGEST_NAME,
    )
}
