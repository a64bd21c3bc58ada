//! Calls a hook as Metacontroller would, whether over HTTP or through a pipe.

use super::observed::Observed;
use super::resource::ResourceType;
use super::{Controller, related, response};
use crate::applier::Manager;
use crate::applier::metacontroller::ChildRules;
use crate::logic::{Context, Expander, Expansion, Guess, Observation, ParentEdit};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::value::{Value, from_json, has_too_many_values, value};

/// A hook may go through a few phases of its status before it gives another child.
const MOST_LATER_SYNCS: usize = 3;

pub struct Hook<T> {
    pub transport: T,
    pub controller: Controller,
}

pub trait Transport: Send + Sync {
    /// `path` is the hook's, if a controller names it.
    fn call<'a>(
        &'a self,
        path: Option<&str>,
        request: Value,
        context: &Context<'a>,
    ) -> Result<Reply<'a>, Problem>;
}

pub struct Reply<'a> {
    pub body: Vec<u8>,
    /// Gives what the program printed about this request. That may take another call, so it is only for a body that
    /// is no use.
    pub stderr: Box<dyn FnOnce() -> String + 'a>,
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
        let mut request = self.sync_request(parent, context, &mut guesses)?;
        let mut kept_request = None;
        if let Some(observation) = context.observed {
            self.observe(&mut request, parent, observation);
        } else if context.is_repeat {
            kept_request = Some(request.clone());
        }
        let mut expansion = self.sync(request, context)?;
        // A reply that has a warning is known to be partial.
        if let Some(request) = kept_request
            && expansion.warnings.is_empty()
        {
            let warning = self.look_ahead(&request, parent, &expansion, context);
            expansion.warnings.extend(warning);
        }
        Ok(Expansion {
            guesses,
            ..expansion
        })
    }

    fn is_external(&self) -> bool {
        true
    }

    fn manager(&self) -> Manager {
        if !self.controller.is_from_file() {
            return Manager::Other;
        }
        let rules = ChildRules(self.controller.child_rules().to_vec());
        Manager::Metacontroller(rules.into())
    }

    fn controller(&self) -> Option<&Value> {
        Some(self.controller.manifest())
    }

    fn makes_room(&self) -> bool {
        true
    }

    fn observes_children(&self) -> bool {
        true
    }
}

impl<T: Transport> Hook<T> {
    fn observe(&self, request: &mut Value, parent: &Object, observation: Observation) {
        let children = observation.children.iter();
        let children: Vec<Value> = children.map(|child| child.value.clone()).collect();
        Observed::new(&children, &parent.id).add_to(request, &self.controller);
        let edit = ParentEdit {
            status: observation.status.clone(),
            ..ParentEdit::default()
        };
        set_by_reply(request.entry(self.controller.flavor().parent_key()), &edit);
    }

    fn sync(&self, request: Value, context: &Context) -> Result<Expansion, Problem> {
        let controller = &self.controller;
        self.call("sync", request, context, |response| {
            response::read(response, controller.flavor(), controller.decoding("sync"))
        })
    }

    /// Asks as Metacontroller would once the first reply is in the cluster, and warns if the children then differ.
    fn look_ahead(
        &self,
        first_request: &Value,
        parent: &Object,
        first: &Expansion,
        context: &Context,
    ) -> Option<Problem> {
        let observed = Observed::new(&first.children, &parent.id);
        let mut request = first_request.clone();
        observed.add_to(&mut request, &self.controller);
        let parent_key = self.controller.flavor().parent_key();
        set_by_reply(request.entry(parent_key), &first.parent);
        if request == *first_request {
            return None;
        }
        for _ in 0..MOST_LATER_SYNCS {
            // A hook may fail for want of what only a cluster would add, which shows nothing.
            let later = self.sync(request.clone(), context).ok()?;
            if let Some(warning) = observed.difference(&Observed::new(&later.children, &parent.id))
            {
                return Some(warning);
            }
            let before = request[parent_key].clone();
            set_by_reply(request.entry(parent_key), &later.parent);
            if request[parent_key] == before {
                break;
            }
        }
        None
    }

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
        self.call("customize", request, context, |response| {
            related::find(&response, &parent.id, &self.controller, context, guesses)
        })
    }

    fn call<R>(
        &self,
        hook: &str,
        request: Value,
        context: &Context,
        read: impl FnOnce(Value) -> Result<R, Problem>,
    ) -> Result<R, Problem> {
        let path = self.controller.hook_path(hook);
        match self.transport.call(path.as_deref(), request, context) {
            Ok(reply) => {
                (context.make_room)(reply.body.len())?;
                let outcome = json_object(&reply.body).and_then(read);
                outcome.map_err(|problem| secrets::with_stderr(problem, &(reply.stderr)()))
            }
            Err(problem) if self.controller.is_from_file() => Err(problem),
            Err(problem) => Err(suggest_controller(problem)),
        }
    }
}

fn set_by_reply(parent: &mut Value, edit: &ParentEdit) {
    if !edit.status.entries().is_empty() {
        parent.set("status", edit.status.clone());
    }
    if edit.metadata.is_set() {
        parent.entry("metadata").merge(&edit.metadata);
    }
}

impl Reply<'_> {
    pub fn new(body: Vec<u8>, stderr: String) -> Self {
        Reply {
            body,
            stderr: Box::new(|| stderr),
        }
    }
}

/// A problem never quotes the body, as it may hold a Secret.
fn json_object(body: &[u8]) -> Result<Value, Problem> {
    if has_too_many_values(body) {
        let message = "the hook's reply is over the limit of 2,000,000 values";
        return Err(Problem::new(Code::Limit, message));
    }
    let fault = match from_json(body) {
        Ok(object @ Value::Map(_)) => return Ok(object),
        Ok(other) => format!("is {}, not a JSON object", other.type_name()),
        Err(_) if body.trim_ascii().is_empty() => "is empty".into(),
        Err(error) => format!("is not JSON: {error}"),
    };
    Err(
        Problem::new(Code::Logic, format!("the hook's reply {fault}"))
            .hint("a program's logs must go to stderr"),
    )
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
