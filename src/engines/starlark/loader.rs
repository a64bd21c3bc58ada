//! Compiles a Starlark file, and each file that it loads, once.

use std::cell::RefCell;
use std::collections::HashMap;

use starlark::environment::{FrozenModule, Module};
use starlark::eval::FileLoader;
use starlark::syntax::{AstModule, Dialect};
use starlark::values::FrozenHeapName;

use super::failure::EvalFailure;
use super::host::Host;
use super::library::GLOBALS;
use super::sandbox::{MOST_CALL_DEPTH, Sandbox};
use super::shift;
use crate::problem::{Code, Problem};
use crate::tree::{self, join, normalize};

const DIALECT: Dialect = Dialect {
    enable_f_strings: true,
    ..Dialect::Extended
};

pub fn load(host: &Host, file: &str) -> Result<FrozenModule, Problem> {
    let loader = Loader {
        host,
        loading: RefCell::default(),
        loaded: RefCell::default(),
        inner_problem: RefCell::default(),
    };
    loader.module(file)
}

struct Loader<'a> {
    host: &'a Host,
    /// The files that are being loaded, outermost first.
    loading: RefCell<Vec<String>>,
    loaded: RefCell<HashMap<String, FrozenModule>>,
    /// Why a `load` failed, which says more than the error that Starlark makes of it.
    inner_problem: RefCell<Option<Problem>>,
}

impl FileLoader for Loader<'_> {
    fn load(&self, path: &str) -> starlark::Result<FrozenModule> {
        match self.module(&self.resolve(path)) {
            Ok(module) => Ok(module),
            Err(problem) => {
                let error = starlark::Error::new_other(anyhow::anyhow!("{}", problem.message));
                self.inner_problem.replace(Some(problem));
                Err(error)
            }
        }
    }
}

impl Loader<'_> {
    fn module(&self, file: &str) -> Result<FrozenModule, Problem> {
        if let Some(module) = self.loaded.borrow().get(file) {
            return Ok(module.clone());
        }
        self.refuse_cycle(file)?;
        let text = self.host.source(file)?;
        let syntax = shift::parse(file, text, &DIALECT).map_err(|error| {
            EvalFailure::outside_evaluation(error).problem(Code::Starlark, file)
        })?;
        self.loading.borrow_mut().push(file.into());
        let evaluated = self.evaluate(file, syntax);
        self.loading.borrow_mut().pop();
        let module = evaluated.map_err(|failure| self.explain(&failure, file))?;
        self.loaded.borrow_mut().insert(file.into(), module.clone());
        Ok(module)
    }

    fn refuse_cycle(&self, file: &str) -> Result<(), Problem> {
        let loading = self.loading.borrow();
        if loading.iter().any(|outer| outer == file) || loading.len() >= MOST_CALL_DEPTH {
            let message = format!("`load` forms a cycle: {} → {file}", loading.join(" → "));
            return Err(Problem::new(Code::Starlark, message));
        }
        Ok(())
    }

    fn evaluate(&self, file: &str, syntax: AstModule) -> Result<FrozenModule, EvalFailure> {
        let sandbox = Sandbox::new();
        Module::with_temp_heap(|module| {
            let mut eval = sandbox.evaluator(&module);
            eval.set_loader(self);
            if let Err(error) = eval.eval_module(syntax, &GLOBALS) {
                return Err(sandbox.failure(&eval, error));
            }
            drop(eval);
            module
                .freeze_named(FrozenHeapName::User(Box::new(file.to_owned())))
                .map_err(|error| EvalFailure::outside_evaluation(error.into()))
        })
    }

    /// A loaded file's own problem wins. If it has no place, as with a missing file, it gets that of the `load`.
    fn explain(&self, failure: &EvalFailure, file: &str) -> Problem {
        let Some(mut problem) = self.inner_problem.take() else {
            return failure.problem(Code::Starlark, file);
        };
        if problem.location.is_none() {
            problem.location = failure.location();
        }
        problem
    }

    /// A path is tried beside the file that names it, and then from beget.yaml's folder. `//` starts only there.
    fn resolve(&self, path: &str) -> String {
        if let Some(from_root) = path.strip_prefix("//") {
            return normalize(from_root);
        }
        if tree::is_absolute(path) {
            return path.into();
        }
        let loading = self.loading.borrow();
        let current_file = loading
            .last()
            .expect("only a file that is being loaded can load another");
        let (folder, _) = tree::split(current_file);
        let beside = normalize(&join(folder, path));
        let from_root = normalize(path);
        if beside != from_root && !self.host.has_file(&beside) && self.host.has_file(&from_root) {
            from_root
        } else {
            beside
        }
    }
}
