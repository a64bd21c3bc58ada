//! A hook's CompositeController or DecoratorController.

use super::{Decoding, Flavor, HookVersion};
use crate::applier::metacontroller::{UpdateMethod, rule_for};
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
    pub fn new(manifest: Value) -> Controller {
        Controller { manifest }
    }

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

    pub fn is_from_file(&self) -> bool {
        self.manifest["kind"].is_set()
    }

    pub fn flavor(&self) -> Flavor {
        if self.manifest["kind"] == "DecoratorController" {
            Flavor::Decorator
        } else {
            Flavor::Composite
        }
    }

    pub(super) fn version(&self, hook: &str) -> HookVersion {
        if self.hook(hook)["version"] == "v2" {
            HookVersion::V2
        } else {
            HookVersion::V1
        }
    }

    pub(super) fn decoding(&self, hook: &str) -> Decoding {
        let mode = self.hook(hook)["webhook"]["responseUnMarshallMode"].as_str();
        match (mode, self.version(hook)) {
            (Some("strict"), _) | (None, HookVersion::V2) => Decoding::Strict,
            _ => Decoding::Loose,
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

    /// `None` if no rule is for this type of child.
    pub(super) fn update_method(&self, child: &Object, catalog: &Catalog) -> Option<UpdateMethod> {
        let rules = self.child_rules();
        if let Some(rule) = rule_for(rules, &child.id.of, catalog) {
            return Some(UpdateMethod::of_rule(rule));
        }
        // Without its CRD, a kind's resource is a guess. Any rule of its API may be the one, so the worst counts.
        let of_its_api = rules
            .iter()
            .filter(|rule| rule["apiVersion"] == child.api_version());
        of_its_api.map(UpdateMethod::of_rule).max()
    }

    /// Whether Metacontroller would call the hook for this object.
    pub(super) fn selects(&self, parent: &Object, catalog: &Catalog) -> bool {
        let rules = self.rules_for(&parent.id.of, &catalog.plural(&parent.id.of));
        rules.is_empty() || rules.iter().any(|rule| rule_selects(rule, parent))
    }

    /// The rules that select a kind's parents. The only one of its API group counts, whichever resource it names.
    pub(super) fn rules_for(&self, of: &GroupKind, resource: &str) -> Vec<&Value> {
        let mut rules = self.parent_rules(&of.group);
        if rules.len() > 1 {
            rules.retain(|rule| rule["resource"] == resource);
        }
        rules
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
