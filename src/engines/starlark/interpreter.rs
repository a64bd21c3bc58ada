//! In a worker: loads files and calls their `expand` or `extend`, one order after another.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use starlark::environment::Module;
use starlark::values::{OwnedFrozenValue, Value as Star};

use super::call::{Call, Lists};
use super::convert::{from_starlark, to_starlark};
use super::failure::EvalFailure;
use super::host::{self, Host};
use super::protocol::{Fault, Function, Order, Outcome, ProgramId, Report, Setting};
use super::sandbox::Sandbox;
use super::{library, loader};
use crate::logic::compact::Compact;
use crate::problem::{Code, Problem};
use crate::sys::process::worker::Link;

/// An order that takes longer may have used much memory, which an idle worker should not keep.
const LONG_ORDER: Duration = Duration::from_millis(20);

#[derive(Default)]
struct Interpreter {
    programs: HashMap<ProgramId, Program>,
    setting: Setting,
}

struct Program {
    file: String,
    function: Function,
    code: OwnedFrozenValue,
}

pub fn follow_orders(link: Link) {
    let host = host::connect(link);
    let mut interpreter = Interpreter::default();
    while let Ok(order) = host.next_order() {
        let started = Instant::now();
        let outcome = interpreter.follow(order, host);
        if host.report(Report::Done(outcome)).is_err() {
            return;
        }
        if started.elapsed() > LONG_ORDER {
            mimalloc::collect(true);
        }
    }
}

impl Interpreter {
    fn follow(&mut self, order: Order, host: &Host) -> Outcome {
        let sandbox = Sandbox::new();
        let mut warnings = Vec::new();
        let result = match order {
            Order::Load {
                program,
                file,
                function,
            } => self
                .load(program, file, function, host)
                .map(|()| Compact::default()),
            Order::Expand {
                program,
                arguments,
                setting,
            } => {
                if let Some(setting) = setting {
                    self.setting = setting;
                }
                let call = Call::new(arguments);
                let result = self.programs[&program].call(&call, &self.setting, &sandbox);
                warnings = call.warnings.into_inner();
                result
            }
        };
        Outcome {
            returned: result.map_err(Fault::from),
            printed: sandbox.into_printed(),
            warnings: warnings.into_iter().map(Fault::from).collect(),
        }
    }

    fn load(
        &mut self,
        id: ProgramId,
        file: String,
        function: Function,
        host: &Host,
    ) -> Result<(), Problem> {
        let module = loader::load(host, &file)?;
        match module.get(function.name()) {
            Ok(code) if code.value().get_type() == "function" => {
                self.programs.insert(
                    id,
                    Program {
                        file,
                        function,
                        code,
                    },
                );
                Ok(())
            }
            _ => {
                let message = format!("`{file}` defines no function `{}`", function.name());
                Err(Problem::new(Code::Starlark, message)
                    .in_file(&file)
                    .hint(function.usage()))
            }
        }
    }
}

impl Program {
    fn call(&self, call: &Call, setting: &Setting, sandbox: &Sandbox) -> Result<Compact, Problem> {
        let mut outcome = self.evaluate(call, setting, sandbox);
        // It may have tried to change a shared list. As it has no side effects, it cannot notice a second try.
        if call.lists.get() == Lists::Shared
            && outcome
                .as_ref()
                .is_err_and(EvalFailure::is_from_interpreter)
        {
            call.lists.set(Lists::Copied);
            call.warnings.take();
            sandbox.forget_printed();
            outcome = self.evaluate(call, setting, sandbox);
        }
        outcome.map_err(|failure| self.explain(&failure))?
    }

    fn evaluate(
        &self,
        call: &Call,
        setting: &Setting,
        sandbox: &Sandbox,
    ) -> Result<Result<Compact, Problem>, EvalFailure> {
        Module::with_temp_heap(|module| {
            let heap = module.heap();
            let mut eval = sandbox.evaluator(&module);
            eval.extra = Some(call);
            let mut arguments = Vec::new();
            for value in call.arguments.values() {
                arguments.push(to_starlark(heap, &value));
            }
            arguments.push(library::ctx(heap, setting));
            let function = heap.access_owned_frozen_value(&self.code);
            match eval.eval_function(function, &arguments, &[]) {
                Ok(returned) => Ok(self.as_data(returned)),
                Err(error) => Err(sandbox.failure(&eval, error)),
            }
        })
    }

    fn as_data(&self, returned: Star) -> Result<Compact, Problem> {
        from_starlark(returned).map_err(|error| {
            let message = format!("what `{}` returned {error}", self.function.name());
            Problem::new(Code::Logic, message.trim_end_matches(',')).in_file(&self.file)
        })
    }

    fn explain(&self, failure: &EvalFailure) -> Problem {
        let problem = failure.problem(Code::Logic, &self.file);
        // Only beget's own call is at no line of a file.
        if failure.limit.is_none() && failure.location().is_none() {
            return problem.hint(self.function.usage());
        }
        problem
    }
}
