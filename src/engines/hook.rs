//! Metacontroller's protocol, whether it goes over HTTP or through a pipe.

use super::controller::{Controller, kind_of};
use crate::logic::{Context, Expander, Expansion, ParentEdit};
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::selector;
use crate::value::{Value, from_json, value};

pub struct Hook<T> {
    pub transport: T,
    pub controller: Controller,
}

pub trait Transport: Send + Sync {
    /// Gives the reply and the tail of the program's stderr. `path` is the hook's, if a controller names it.
    fn call(
        &self,
        path: Option<String>,
        request: Value,
        context: &Context,
    ) -> Result<(Vec<u8>, String), Problem>;
}

impl<T: Transport> Expander for Hook<T> {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let controller = &self.controller;
        if !controller.selects(parent, context.catalog) {
            return Ok(Expansion {
                parent: ParentEdit {
                    passes_through: true,
                    ..ParentEdit::default()
                },
                ..Expansion::default()
            });
        }
        let (parent_key, children_key) = if controller.is_decorator() {
            ("object", "attachments")
        } else {
            ("parent", "children")
        };
        let mut warnings = Vec::new();
        let observed: Value = controller
            .child_rules()
            .iter()
            .map(|rule| (type_key(rule, context, &mut warnings).1, value!({})))
            .collect();
        let related = if controller.hook("customize").is_set() {
            self.related(parent, context, &mut warnings)?
        } else {
            value!({})
        };
        let fields = [
            ("controller", controller.0.clone()),
            (parent_key, parent.value.clone()),
            (children_key, observed),
            ("related", related),
            ("finalizing", false.into()),
        ];
        let mut reply = self.ask("sync", fields.into_iter().collect(), context)?;
        let known = if controller.is_decorator() {
            &["attachments", "labels", "annotations"][..]
        } else {
            &["children"]
        };
        let known = [known, &["status", "resyncAfterSeconds", "finalized"]].concat();
        // Metacontroller takes a reply without children as "delete them all", so a doubtful one is refused.
        let is_silent = reply.get(children_key).is_none()
            || ["children", "attachments"]
                .iter()
                .any(|key| *key != children_key && !reply[key].items().is_empty());
        if let Some((key, _)) = reply
            .entries()
            .iter()
            .find(|(key, _)| !known.contains(&key.as_str()))
            .filter(|_| is_silent || controller.is_v2("sync"))
        {
            let problem = Problem::new(
                Code::Logic,
                format!("the hook's reply has the unknown field `{key}`"),
            )
            .choose_from(key, known);
            return Err(if key == "attachments" {
                problem.hint("for a decorator, name its file in `controller`")
            } else {
                problem
            }
            .into());
        }
        let children = match reply.remove(children_key) {
            Some(Value::List(children)) => children,
            Some(Value::Null) => Vec::new(),
            None if controller.is_decorator() => Vec::new(),
            None => {
                return Err(
                    Problem::new(Code::Logic, "the hook's reply has no `children`")
                        .hint(r#"for no children, reply {"children": []}"#)
                        .into(),
                );
            }
            Some(other) => {
                return Err(Problem::new(
                    Code::Logic,
                    format!(
                        "`{children_key}` in the hook's reply is {}, not a list",
                        other.type_name()
                    ),
                )
                .into());
            }
        };
        if reply["resyncAfterSeconds"]
            .as_number()
            .is_some_and(|seconds| seconds > 0.0)
        {
            let problem = Problem::new(
                Code::PartialReply,
                "the hook's reply has `resyncAfterSeconds`, so it may be partial",
            );
            warnings.push(problem.hint(
                "beget calls a hook once, with no observed children; one that waits for them belongs in the cluster",
            ));
        }
        let decorations = ["labels", "annotations"]
            .into_iter()
            .filter(|key| controller.is_decorator() && !reply[key].entries().is_empty());
        let metadata = decorations.map(|key| (key, reply[key].clone())).collect();
        Ok(Expansion {
            children,
            warnings,
            parent: ParentEdit {
                status: reply.remove("status").unwrap_or_default(),
                metadata,
                passes_through: false,
            },
            ..Expansion::default()
        })
    }

    fn is_external(&self) -> bool {
        true
    }
}

impl<T: Transport> Hook<T> {
    fn ask(&self, hook: &str, request: Value, context: &Context) -> Result<Value, Problem> {
        let (bytes, stderr) = self.transport.call(self.controller.path(hook), request, context).map_err(|problem| match problem.hint {
            None if !self.controller.is_given() && problem.notes.iter().any(|note| note.contains("KeyError")) => {
                problem.hint("if the hook looks up its child types in `children`, name its controller's file in `controller`")
            }
            _ => problem,
        })?;
        // The reply is never quoted, as it may hold a Secret.
        let fault = match from_json(&bytes) {
            Ok(reply @ Value::Map(_)) => return Ok(reply),
            Ok(other) => format!("is {}, not a JSON object", other.type_name()),
            Err(_) if bytes.trim_ascii().is_empty() => "is empty".into(),
            Err(error) => format!("is not JSON: {error}"),
        };
        Err(super::with_stderr(
            Problem::new(Code::Logic, format!("the hook's reply {fault}"))
                .hint("a program's logs must go to stderr"),
            &stderr,
        ))
    }

    /// Asks the customize hook which other objects matter, and finds them among the inputs.
    fn related(
        &self,
        parent: &Object,
        context: &Context,
        warnings: &mut Vec<Problem>,
    ) -> Result<Value, Problem> {
        let reply = self.ask(
            "customize",
            value!({"controller": self.controller.0, "parent": parent.value}),
            context,
        )?;
        let (own, is_v2) = (parent.id.namespace.as_str(), self.controller.is_v2("sync"));
        let mut related = value!({});
        for rule in reply["relatedResources"].items() {
            let (names, namespace) = (
                rule["names"].items(),
                rule["namespace"].as_str().filter(|name| !name.is_empty()),
            );
            let has_selector = rule["labelSelector"].is_set() || rule["namespaceSelector"].is_set();
            if rule["resource"].text().is_empty()
                || (!names.is_empty() && has_selector)
                || (namespace.is_some() && rule["namespaceSelector"].is_set())
            {
                let problem = Problem::new(
                    Code::Logic,
                    format!("the customize hook gave an invalid rule: {rule}"),
                );
                return Err(problem.hint(
                    "a rule needs `resource`; `names` excludes selectors, and `namespace` excludes `namespaceSelector`",
                ));
            }
            let (of, key) = type_key(rule, context, warnings);
            let is_wanted = |object: &&Object| {
                let Id {
                    namespace: its,
                    name,
                    ..
                } = &object.id;
                let is_visible = own.is_empty() || is_v2 || its == own;
                let in_namespace = namespace.is_none_or(|wanted| its == wanted || its.is_empty());
                let by_namespace = rule["namespaceSelector"].is_null()
                    || selector::matches(
                        &rule["namespaceSelector"],
                        &namespace_labels(its, context),
                    );
                let by_name =
                    names.is_empty() || names.iter().any(|wanted| wanted == name.as_str());
                is_visible
                    && in_namespace
                    && by_namespace
                    && by_name
                    && selector::matches(
                        &rule["labelSelector"],
                        &object.value["metadata"]["labels"],
                    )
            };
            let group = related.entry(&key);
            group.merge(&value!({}));
            for object in context
                .inputs
                .list(&of, None)
                .iter()
                .map(|input| &input.object)
                .filter(is_wanted)
            {
                let name = if is_v2 || own.is_empty() {
                    object.id.qualified_name()
                } else {
                    object.id.name.to_string()
                };
                group.set(&name, context.with_defaults(object).into_owned());
            }
        }
        Ok(related)
    }
}

fn namespace_labels(name: &str, context: &Context) -> Value {
    let namespace = context.inputs.get(&Id {
        of: GroupKind::new("", "Namespace"),
        namespace: "".into(),
        name: name.into(),
    });
    let mut labels = namespace
        .map(|input| input.object.value.at("metadata.labels").clone())
        .unwrap_or_default();
    labels.set("kubernetes.io/metadata.name", name);
    labels
}

/// A rule's kind, and its key in a request, such as `Deployment.apps/v1`.
fn type_key(rule: &Value, context: &Context, warnings: &mut Vec<Problem>) -> (GroupKind, String) {
    let of = kind_of(rule, context).unwrap_or_else(|guess| {
        let note = Problem::new(
            Code::NoSchema,
            format!(
                "the resource `{}` is taken to be the kind `{guess}`",
                rule["resource"].text()
            ),
        );
        warnings.push(note.hint("if that is wrong, add its CRD to `crds`"));
        guess
    });
    let key = format!("{}.{}", of.kind, rule["apiVersion"].text());
    (of, key)
}
