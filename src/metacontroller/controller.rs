//! A hook's CompositeController or DecoratorController.

use super::{Flavor, HookVersion};
use crate::object::{GroupKind, Object, flatten, split_api_version};
use crate::problem::{Code, Problem};
use crate::schema::Catalog;
use crate::tree::{self, Tree};
use crate::value::{Value, value};
use crate::{selector, yaml};

/// Without a file, it is a composite controller that declares nothing.
pub struct Controller {
    manifest: Value,
}

impl Default for Controller {
    fn default() -> Controller {
        Controller {
            manifest: value!({}),
        }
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
        let mut candidates = Controller::all_in(tree, file)?;
        if candidates.len() > 1 {
            let resource = catalog.plural(of);
            candidates.retain(|controller| controller.watches(&of.group, &resource));
        }
        if candidates.len() != 1 || candidates[0].parent_rules(&of.group).is_empty() {
            let message = format!(
                "`{file}` must hold one CompositeController or DecoratorController for `{of}`"
            );
            return Err(Problem::new(Code::Config, message).into());
        }
        Ok(candidates.remove(0))
    }

    fn all_in(tree: &dyn Tree, file: &str) -> Result<Vec<Controller>, Vec<Problem>> {
        let mut problems = Vec::new();
        let documents = yaml::read(file, &tree::read_inside(tree, file)?, &mut problems);
        if !problems.is_empty() {
            return Err(problems);
        }
        let mut controllers = Vec::new();
        for document in documents {
            for item in flatten(document.value) {
                let manifest = item.value;
                if let "CompositeController" | "DecoratorController" = manifest["kind"].text() {
                    controllers.push(Controller { manifest });
                }
            }
        }
        Ok(controllers)
    }

    pub(super) fn manifest(&self) -> &Value {
        &self.manifest
    }

    pub(super) fn is_from_file(&self) -> bool {
        self.manifest["kind"].is_set()
    }

    pub(super) fn flavor(&self) -> Flavor {
        if self.manifest["kind"] == "DecoratorController" {
            Flavor::Decorator
        } else {
            Flavor::Composite
        }
    }

    pub(super) fn sync_version(&self) -> HookVersion {
        if self.hook("sync")["version"] == "v2" {
            HookVersion::V2
        } else {
            HookVersion::V1
        }
    }

    pub(super) fn has_hook(&self, name: &str) -> bool {
        self.hook(name).is_set()
    }

    /// The path and query at which a hook is called, if the controller gives them.
    pub(super) fn hook_path(&self, name: &str) -> Option<String> {
        let webhook = &self.hook(name)["webhook"];
        let path = match webhook["url"].as_str() {
            Some(url) => path_and_query(url),
            None => webhook["path"].as_str()?.to_owned(),
        };
        Some(format!("/{}", path.trim_start_matches('/')))
    }

    /// The rules that name the children's resources.
    pub(super) fn child_rules(&self) -> &[Value] {
        let field = match self.flavor() {
            Flavor::Composite => "childResources",
            Flavor::Decorator => "attachments",
        };
        self.manifest["spec"][field].items()
    }

    /// Whether Metacontroller would call the hook for this object.
    pub(super) fn selects(&self, parent: &Object, catalog: &Catalog) -> bool {
        let mut rules = self.parent_rules(&parent.id.of.group);
        if rules.len() > 1 {
            let resource = catalog.plural(&parent.id.of);
            rules.retain(|rule| rule["resource"] == *resource);
        }
        rules.is_empty() || rules.iter().any(|rule| rule_selects(rule, parent))
    }

    fn hook(&self, name: &str) -> &Value {
        &self.manifest["spec"]["hooks"][name]
    }

    fn watches(&self, group: &str, resource: &str) -> bool {
        let rules = self.parent_rules(group);
        rules.iter().any(|rule| rule["resource"] == resource)
    }

    /// The rules for parents in an API group: a decorator's `resources`, or a composite's `parentResource`.
    fn parent_rules(&self, group: &str) -> Vec<&Value> {
        let spec = &self.manifest["spec"];
        let mut rules = Vec::new();
        for rule in spec["resources"]
            .items()
            .iter()
            .chain(spec.get("parentResource"))
        {
            let (its_group, _) = split_api_version(rule["apiVersion"].text());
            if its_group == group {
                rules.push(rule);
            }
        }
        rules
    }
}

fn rule_selects(rule: &Value, parent: &Object) -> bool {
    let metadata = &parent.value["metadata"];
    let annotation_selector = &rule["annotationSelector"];
    let as_label_selector = value!({
        "matchLabels": annotation_selector["matchAnnotations"],
        "matchExpressions": annotation_selector["matchExpressions"],
    });
    selector::matches(&rule["labelSelector"], &metadata["labels"])
        && selector::matches(&as_label_selector, &metadata["annotations"])
}

/// It is cut out as written. `url` would normalise it, and would refuse a placeholder such as `hook:${PORT}` for the
/// host, which is never used.
fn path_and_query(url: &str) -> String {
    let from_host = url.split_once("://").map_or(url, |(_, rest)| rest);
    from_host
        .trim_start_matches(|character| !matches!(character, '/' | '?'))
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hook_is_called_at_the_path_that_its_controller_gives() {
        let cases = [
            (
                "a URL",
                value!({"url": "http://hook.platform:80/sync?a=b"}),
                Some("/sync?a=b"),
            ),
            ("no path", value!({"url": "http://hook"}), Some("/")),
            (
                "only a query",
                value!({"url": "http://hook?a=/b"}),
                Some("/?a=/b"),
            ),
            (
                "an escape",
                value!({"url": "http://hook/a%2Fb"}),
                Some("/a%2Fb"),
            ),
            (
                "a placeholder",
                value!({"url": "http://hook:${PORT}/sync"}),
                Some("/sync"),
            ),
            (
                "no scheme",
                value!({"url": "hook:8080/sync"}),
                Some("/sync"),
            ),
            ("a path", value!({"path": "sync"}), Some("/sync")),
            (
                "both",
                value!({"url": "http://hook/a", "path": "/b"}),
                Some("/a"),
            ),
            ("neither", value!({"service": {"name": "hook"}}), None),
        ];
        for (name, webhook, expected) in cases {
            let manifest = value!({"spec": {"hooks": {"sync": {"webhook": webhook}}}});
            let path = Controller { manifest }.hook_path("sync");
            assert_eq!(path.as_deref(), expected, "{name}");
        }
    }
}
