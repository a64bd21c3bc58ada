//! The protocol of a KRM function, by which Kustomize and kpt call beget: a `ResourceList` in, and one out.

use crate::config::Environment;
use crate::input::{self, Input};
use crate::object::Object;
use crate::problem::{Problem, Severity};
use crate::value::{Value, value};
use crate::yaml::{self, Document};

/// The name of standard input in messages.
pub const STDIN: &str = "<stdin>";

/// Where `functionConfig` may name the environment: in a ConfigMap, or in a kind of the user's own.
const ENVIRONMENT_FIELDS: [&str; 4] = [
    "data.env",
    "data.environment",
    "spec.env",
    "spec.environment",
];
/// The annotations that Kustomize adds on the way are in these domains.
const BOOKKEEPING: [&str; 2] = ["config.kubernetes.io/", "config.k8s.io/"];

pub struct ResourceList(Document);

impl ResourceList {
    /// `None` unless the file is one `ResourceList` and nothing else.
    pub fn read(file: &str, bytes: &[u8]) -> Option<ResourceList> {
        let mut documents = yaml::read(file, bytes, &mut Vec::new());
        let only = documents.pop()?;
        let is_list = documents.is_empty() && only.value["kind"] == "ResourceList";
        is_list.then_some(ResourceList(only))
    }

    pub fn file(&self) -> &str {
        self.0.source.file()
    }

    pub fn environment(&self) -> Option<&str> {
        let config = &self.0.value["functionConfig"];
        ENVIRONMENT_FIELDS
            .iter()
            .find_map(|field| config.at(field).as_str())
    }

    /// Every item, so that logic can read them all. Only a parent's faults are problems, as the rest pass through.
    pub fn inputs(&self, environment: &Environment, problems: &mut Vec<Problem>) -> Vec<Input> {
        let mut inputs = Vec::new();
        let mut take = |path: String, item: &Value| {
            let document = Document {
                value: without_bookkeeping(item),
                source: self.0.source.within(&path.into()),
            };
            let mut faults = Vec::new();
            inputs.extend(input::from_document(document, &mut faults));
            if is_parent(environment, item) {
                problems.extend(faults);
            }
        };
        let items = self.0.value["items"].items();
        for (index, item) in items.iter().enumerate() {
            take(format!("items[{index}]"), item);
        }
        // Kustomize passes a generator's own manifest only as the configuration.
        let config = &self.0.value["functionConfig"];
        if is_parent(environment, config) && !items.iter().any(|item| is_same_object(item, config))
        {
            take("functionConfig".into(), config);
        }
        inputs
    }

    /// The list with `children` in place of its parents. After an error, it is as it came.
    pub fn reply(
        &self,
        environment: &Environment,
        children: Vec<Value>,
        problems: &[Problem],
    ) -> String {
        let mut items = self.0.value["items"].items().to_vec();
        if !crate::problem::has_errors(problems) {
            items.retain(|item| !is_parent(environment, item));
            items.extend(children);
        }
        let results: Vec<Value> = problems.iter().map(result).collect();
        yaml::emit(&value!({
            "apiVersion": "config.kubernetes.io/v1",
            "kind": "ResourceList",
            "items": items,
            "results": results,
        }))
    }
}

fn is_parent(environment: &Environment, item: &Value) -> bool {
    Object::new(item.clone()).is_ok_and(|object| environment.expands(&object.id))
}

fn is_same_object(one: &Value, other: &Value) -> bool {
    ["kind", "metadata.name", "metadata.namespace"]
        .iter()
        .all(|field| one.at(field) == other.at(field))
}

/// An item as its author wrote it.
fn without_bookkeeping(item: &Value) -> Value {
    let mut item = item.clone();
    let metadata = item.entry("metadata");
    if let Some(Value::Map(annotations)) = metadata.get_mut("annotations") {
        annotations.retain(|key, _| !BOOKKEEPING.iter().any(|domain| key.contains(domain)));
        if annotations.is_empty() {
            metadata.remove("annotations");
        }
    }
    item
}

fn result(problem: &Problem) -> Value {
    let severity = match problem.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Note => "info",
    };
    let mut result = value!({"message": problem.in_one_line(), "severity": severity});
    if !problem.path.is_empty() {
        result.set("field", value!({"path": problem.path.to_string()}));
    }
    if let Some(location) = &problem.location
        && location.file != STDIN
    {
        result.set("file", value!({"path": location.file}));
    }
    result
}
