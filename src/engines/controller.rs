//! A hook's CompositeController or DecoratorController.

use crate::logic::Context;
use crate::object::{GroupKind, Object, split_api_version};
use crate::problem::{Code, Problem};
use crate::schema::Catalog;
use crate::tree::{self, Tree};
use crate::value::{Value, value};
use crate::{selector, yaml};

/// Without a file, it is a composite controller that declares nothing.
pub struct Controller(pub Value);

impl Default for Controller {
    fn default() -> Controller {
        Controller(value!({}))
    }
}

impl Controller {
    /// Of several controllers in the file, takes the one for the kind `of`.
    pub fn read(
        tree: &dyn Tree,
        file: &str,
        of: &GroupKind,
        catalog: &Catalog,
    ) -> Result<Controller, Vec<Problem>> {
        let mut problems = Vec::new();
        let documents = yaml::read(file, &tree::read_inside(tree, file)?, &mut problems);
        if !problems.is_empty() {
            return Err(problems);
        }
        let objects = documents
            .into_iter()
            .flat_map(|document| crate::object::flatten(document.value))
            .map(|(_, object)| object);
        let mut all: Vec<Controller> = objects
            .filter(|object| {
                matches!(
                    object["kind"].text(),
                    "CompositeController" | "DecoratorController"
                )
            })
            .map(Controller)
            .collect();
        if all.len() > 1 {
            all.retain(|controller| {
                controller
                    .parent_rules(of)
                    .iter()
                    .any(|rule| rule["resource"] == *catalog.plural(of))
            });
        }
        match all.pop() {
            Some(only) if all.is_empty() && !only.parent_rules(of).is_empty() => Ok(only),
            _ => Err(Problem::new(
                Code::Config,
                format!(
                    "`{file}` must hold one CompositeController or DecoratorController for `{of}`"
                ),
            )
            .into()),
        }
    }

    pub fn is_given(&self) -> bool {
        self.0["kind"].is_set()
    }

    pub fn is_decorator(&self) -> bool {
        self.0["kind"] == "DecoratorController"
    }

    pub fn hook(&self, name: &str) -> &Value {
        &self.0["spec"]["hooks"][name]
    }

    pub fn is_v2(&self, hook: &str) -> bool {
        self.hook(hook)["version"] == "v2"
    }

    /// The path of a hook's URL, if the controller has that hook.
    pub fn path(&self, hook: &str) -> Option<String> {
        let webhook = &self.hook(hook)["webhook"];
        let of_url = webhook["url"].as_str().map(|url| split_url(url).1);
        of_url
            .or(webhook["path"].as_str())
            .map(|path| format!("/{}", path.trim_start_matches('/')))
    }

    pub fn child_rules(&self) -> &[Value] {
        self.0["spec"][if self.is_decorator() {
            "attachments"
        } else {
            "childResources"
        }]
        .items()
    }

    /// Whether Metacontroller would call the hook for this object.
    pub fn selects(&self, parent: &Object, catalog: &Catalog) -> bool {
        let metadata = &parent.value["metadata"];
        let holds = |rule: &&Value| {
            let by_annotation = &rule["annotationSelector"];
            let as_labels = value!({"matchLabels": by_annotation["matchAnnotations"], "matchExpressions": by_annotation["matchExpressions"]});
            selector::matches(&rule["labelSelector"], &metadata["labels"])
                && selector::matches(&as_labels, &metadata["annotations"])
        };
        let mut rules = self.parent_rules(&parent.id.of);
        if rules.len() > 1 {
            rules.retain(|rule| rule["resource"] == *catalog.plural(&parent.id.of));
        }
        rules.is_empty() || rules.iter().any(holds)
    }

    fn parent_rules(&self, of: &GroupKind) -> Vec<&Value> {
        let spec = &self.0["spec"];
        let rules = spec["resources"]
            .items()
            .iter()
            .chain(spec.get("parentResource"));
        rules
            .filter(|rule| split_api_version(rule["apiVersion"].text()).0 == of.group)
            .collect()
    }
}

/// `http://host:80` and `/path?query`.
pub fn split_url(url: &str) -> (&str, &str) {
    let start = url.find("://").map_or(0, |at| at + 3);
    url.split_at(
        url[start..]
            .find(['/', '?'])
            .map_or(url.len(), |at| start + at),
    )
}

/// The kind that a rule's `apiVersion` and `resource` name. An error carries a guess.
pub fn kind_of(rule: &Value, context: &Context) -> Result<GroupKind, GroupKind> {
    let (group, resource) = (
        split_api_version(rule["apiVersion"].text()).0,
        rule["resource"].text(),
    );
    let mut known = context
        .catalog
        .kinds()
        .chain(context.kinds.keys())
        .chain(context.inputs.kinds());
    known
        .find(|kind| kind.group == group && context.catalog.plural(kind) == resource)
        .cloned()
        .ok_or_else(|| {
            let endings = [
                ("ies", "y"),
                ("sses", "ss"),
                ("ches", "ch"),
                ("xes", "x"),
                ("s", ""),
            ];
            let singular = endings
                .iter()
                .find_map(|(plural, one)| Some(format!("{}{one}", resource.strip_suffix(plural)?)));
            let singular = singular.unwrap_or_else(|| resource.into());
            GroupKind::new(
                group,
                &singular
                    .chars()
                    .take(1)
                    .flat_map(char::to_uppercase)
                    .chain(singular.chars().skip(1))
                    .collect::<String>(),
            )
        })
}
