//! Kinds in Starlark. A file is compiled once, and its frozen module serves every thread.

mod convert;
mod failure;
mod library;
mod loader;
mod sandbox;
#[cfg(test)]
mod tests;

use starlark::environment::Module;
use starlark::values::{OwnedFrozenValue, Value as Star};

use self::convert::{from_starlark, to_starlark};
use self::library::CurrentContext;
use self::sandbox::Sandbox;
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::sys::memory;
use crate::tree::Tree;
use crate::value::Value;

pub struct Starlark {
    file: String,
    expand: OwnedFrozenValue,
}

impl Expander for Starlark {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let _budget = memory::Budget::start(&self.file, Some(&parent.id));
        let sandbox = Sandbox::new();
        let result = self.call_expand(parent, context, &sandbox);
        let mut problems = Vec::new();
        let printed = sandbox.into_printed();
        if !printed.is_empty() {
            let note = Problem::new(Code::Print, format!("`{}` printed:", self.file));
            problems.push(note.with_note(printed.join("\n")));
        }
        match result {
            Ok(children) => Ok(Expansion {
                children,
                warnings: problems,
                ..Expansion::default()
            }),
            Err(error) => {
                problems.push(error);
                Err(problems)
            }
        }
    }
}

impl Starlark {
    pub fn load(tree: &dyn Tree, file: &str) -> Result<Starlark, Problem> {
        let module = loader::load(tree, file)?;
        match module.get("expand") {
            Ok(expand) if expand.value().get_type() == "function" => Ok(Starlark {
                file: file.into(),
                expand,
            }),
            _ => {
                let message = format!("`{file}` defines no function `expand`");
                Err(Problem::new(Code::Starlark, message).in_file(file).hint(
                    "a kind needs `def expand(parent, ctx)`, which returns the list of children",
                ))
            }
        }
    }

    fn call_expand(
        &self,
        parent: &Object,
        context: &Context,
        sandbox: &Sandbox,
    ) -> Result<Vec<Value>, Problem> {
        let current_context = CurrentContext(*context);
        Module::with_temp_heap(|module| {
            let heap = module.heap();
            let mut eval = sandbox.evaluator(&module);
            eval.extra = Some(&current_context);
            let arguments = [
                to_starlark(heap, &parent.value),
                library::ctx(heap, context),
            ];
            let function = heap.access_owned_frozen_value(&self.expand);
            match eval.eval_function(function, &arguments, &[]) {
                Ok(returned) => children(returned).map_err(|problem| problem.in_file(&self.file)),
                Err(error) => Err(sandbox
                    .failure(&eval, error)
                    .problem(Code::Logic, &self.file)),
            }
        })
    }
}

fn children(returned: Star) -> Result<Vec<Value>, Problem> {
    match from_starlark(returned) {
        Ok(Value::List(children)) => Ok(children),
        Ok(Value::Null) => Err(
            Problem::new(Code::Logic, "`expand` returned None, not a list")
                .hint("is a `return` missing? For no children, return []"),
        ),
        Ok(other) => {
            let message = format!("`expand` returned {}, not a list", other.type_name());
            Err(Problem::new(Code::Logic, message).hint("return the list of children"))
        }
        Err(error) => {
            let message = format!("what `expand` returned {error}");
            Err(Problem::new(Code::Logic, message.trim_end_matches(',')))
        }
    }
}
