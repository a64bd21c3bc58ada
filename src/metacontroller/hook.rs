//! Calls a hook as Metacontroller would, whether over HTTP or through a pipe.

use super::resource::ResourceType;
use super::{Controller, related, response};
use crate::logic::{Context, Expander, Expansion, Guess, ParentEdit};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::value::{Value, from_json, value};

pub struct Hook<T> {
    pub transport: T,
    pub controller: Controller,
}

pub trait Transport: Send + Sync {
    /// `path` is the hook's, if a controller names it.
    fn call(&self, path: Option<&str>, request: Value, context: &Context)
    -> Result<Reply, Problem>;
}

pub struct Reply {
    pub body: Vec<u8>,
    /// The tail of the program's stderr, to show if the body is no use.
    pub stderr: String,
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
        let mut guesses = Vec::new();
        let request = self.sync_request(parent, context, &mut guesses)?;
        let response = self.call("sync", request, context)?;
        let expansion = response::read(response, controller.flavor(), controller.sync_version())?;
        Ok(Expansion {
            guesses,
            ..expansion
        })
    }

    fn is_external(&self) -> bool {
        true
    }
}

impl<T: Transport> Hook<T> {
    /// The request for a parent that has no children yet.
    fn sync_request(
        &self,
        parent: &Object,
        context: &Context,
        guesses: &mut Vec<Guess>,
    ) -> Result<Value, Problem> {
        // Metacontroller lists every type of child, even one without objects.
        let mut children = value!({});
        for rule in self.controller.child_rules() {
            let resource_type = ResourceType::of_rule(rule, context, guesses);
            children.set(&resource_type.key, value!({}));
        }
        let related = self.related_objects(parent, context, guesses)?;
        let flavor = self.controller.flavor();
        Ok(Value::from_iter([
            ("controller", self.controller.manifest().clone()),
            (flavor.parent_key(), parent.value.clone()),
            (flavor.children_key(), children),
            ("related", related),
            ("finalizing", false.into()),
        ]))
    }

    /// Asks the customize hook, if there is one, which other objects matter.
    fn related_objects(
        &self,
        parent: &Object,
        context: &Context,
        guesses: &mut Vec<Guess>,
    ) -> Result<Value, Problem> {
        if !self.controller.has_hook("customize") {
            return Ok(value!({}));
        }
        let request = value!({"controller": self.controller.manifest(), "parent": parent.value});
        let response = self.call("customize", request, context)?;
        let version = self.controller.sync_version();
        related::find(&response, &parent.id, version, context, guesses)
    }

    fn call(&self, hook: &str, request: Value, context: &Context) -> Result<Value, Problem> {
        let path = self.controller.hook_path(hook);
        match self.transport.call(path.as_deref(), request, context) {
            Ok(reply) => reply.json_object(),
            Err(problem) if self.controller.is_from_file() => Err(problem),
            Err(problem) => Err(suggest_controller(problem)),
        }
    }
}

impl Reply {
    /// A problem never quotes the body, as it may hold a Secret.
    fn json_object(&self) -> Result<Value, Problem> {
        let fault = match from_json(&self.body) {
            Ok(object @ Value::Map(_)) => return Ok(object),
            Ok(other) => format!("is {}, not a JSON object", other.type_name()),
            Err(_) if self.body.trim_ascii().is_empty() => "is empty".into(),
            Err(error) => format!("is not JSON: {error}"),
        };
        let problem = Problem::new(Code::Logic, format!("the hook's reply {fault}"))
            .hint("a program's logs must go to stderr");
        Err(secrets::with_stderr(problem, &self.stderr))
    }
}

/// Without a controller, a request lists no types of children, and a hook in Python that looks one up raises a
/// `KeyError`. Only its traceback says so, and only a hint depends on it.
fn suggest_controller(problem: Problem) -> Problem {
    let has_key_error = problem.notes.iter().any(|note| note.contains("KeyError"));
    if !has_key_error || problem.hint.is_some() {
        return problem;
    }
    problem.hint(
        "if the hook looks up its child types in `children`, name its controller's file in `controller`",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_error_in_python_suggests_a_controller() {
        let failure = |stderr| secrets::with_stderr(Problem::new(Code::Logic, "failed"), stderr);
        let cases = [
            (
                "a KeyError",
                failure("KeyError: 'Pod.v1'"),
                Some(
                    "if the hook looks up its child types in `children`, name its controller's file in `controller`",
                ),
            ),
            ("another error", failure("ValueError: a"), None),
            (
                "a hint of its own",
                failure("KeyError: 'a'").hint("flush"),
                Some("flush"),
            ),
        ];
        for (name, problem, expected) in cases {
            assert_eq!(
                suggest_controller(problem).hint.as_deref(),
                expected,
                "{name}"
            );
        }
    }
}
