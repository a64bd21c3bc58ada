//! Kinds in Starlark. A file is compiled once, and its frozen module serves every thread.

mod convert;
mod library;

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use starlark::codemap::FileSpan;
use starlark::environment::{FrozenModule, Module};
use starlark::eval::{Evaluator, FileLoader};
use starlark::syntax::{AstModule, Dialect};
use starlark::values::{FrozenHeapName, OwnedFrozenValue};

use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Location, Problem};
use crate::sys::memory;
use crate::text::shorten;
use crate::tree::{self, Tree, join, normalize, split};
use crate::value::Value;
use crate::yaml;

const MOST_STEPS: u64 = 10_000_000;
const MOST_HEAP_BYTES: usize = 128 << 20;
const MOST_TIME: Duration = Duration::from_secs(30);
const MOST_CALL_DEPTH: usize = 100;
const DIALECT: Dialect = Dialect {
    enable_f_strings: true,
    ..Dialect::Extended
};

pub struct Starlark {
    file: String,
    expand: OwnedFrozenValue,
}

struct Loader<'a> {
    tree: &'a dyn Tree,
    /// The files that are being loaded, outermost first.
    loading: RefCell<Vec<String>>,
    loaded: RefCell<HashMap<String, FrozenModule>>,
    /// The innermost failure, which says more than the `load` that led to it.
    failure: RefCell<Option<Problem>>,
}

impl Starlark {
    pub fn load(tree: &dyn Tree, file: &str) -> Result<Starlark, Problem> {
        let loader = Loader {
            tree,
            loading: RefCell::default(),
            loaded: RefCell::default(),
            failure: RefCell::default(),
        };
        let module = loader.module(file)?;
        let expand = module
            .get("expand")
            .ok()
            .filter(|expand| expand.value().get_type() == "function")
            .ok_or_else(|| {
                let problem = Problem::new(
                    Code::Starlark,
                    format!("`{file}` defines no function `expand`"),
                )
                .in_file(file);
                problem.hint(
                    "a kind needs `def expand(parent, ctx)`, which returns the list of children",
                )
            })?;
        Ok(Starlark {
            file: file.into(),
            expand,
        })
    }
}

impl Expander for Starlark {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let (prints, reach) = (library::Prints::default(), library::Reach(*context));
        let _budget = memory::Budget::start(&self.file, Some(&parent.id));
        let result = Module::with_temp_heap(|module| {
            let (heap, mut eval) = (module.heap(), evaluator(&module, &prints));
            eval.extra = Some(&reach);
            let arguments = [
                convert::to_starlark(heap, &parent.value),
                library::ctx(heap, context),
            ];
            let returned = eval.eval_function(
                heap.access_owned_frozen_value(&self.expand),
                &arguments,
                &[],
            );
            let misfit = |why: String| Problem::new(Code::Logic, why).in_file(&self.file);
            match convert::from_starlark(
                returned.map_err(|error| problem(Code::Logic, &error, &self.file))?,
            ) {
                Ok(Value::List(children)) => Ok(children),
                Ok(Value::Null) => Err(misfit("`expand` returned None, not a list".into())
                    .hint("is a `return` missing? For no children, return []")),
                Ok(other) => Err(misfit(format!(
                    "`expand` returned {}, not a list",
                    other.type_name()
                ))
                .hint("return the list of children")),
                Err(why) => Err(misfit(format!(
                    "what `expand` returned {}",
                    why.trim_end_matches(',')
                ))),
            }
        });
        let printed = prints.0.into_inner();
        let note = (!printed.is_empty()).then(|| {
            Problem::new(Code::Print, format!("`{}` printed:", self.file))
                .with_note(printed.join("\n"))
        });
        match result {
            Ok(children) => Ok(Expansion {
                children,
                warnings: note.into_iter().collect(),
                ..Expansion::default()
            }),
            Err(problem) => Err(note.into_iter().chain([problem]).collect()),
        }
    }
}

fn evaluator<'v, 'a, 'e>(
    module: &'a Module<'v>,
    prints: &'a library::Prints,
) -> Evaluator<'v, 'a, 'e> {
    let (mut eval, deadline) = (Evaluator::new(module), Instant::now() + MOST_TIME);
    eval.set_print_handler(prints);
    eval.set_check_cancelled(Box::new(move || Instant::now() > deadline));
    let limits = [
        eval.set_max_tick_count(MOST_STEPS),
        eval.set_max_heap_size(MOST_HEAP_BYTES),
        eval.set_max_callstack_size(MOST_CALL_DEPTH),
    ];
    limits
        .into_iter()
        .for_each(|set| set.expect("each limit is set once, and is not zero"));
    eval
}

impl Loader<'_> {
    fn module(&self, file: &str) -> Result<FrozenModule, Problem> {
        if let Some(module) = self.loaded.borrow().get(file) {
            return Ok(module.clone());
        }
        let chain = self.loading.borrow().clone();
        if chain.iter().any(|outer| outer == file) || chain.len() >= MOST_CALL_DEPTH {
            return Err(Problem::new(
                Code::Starlark,
                format!("`load` forms a cycle: {} → {file}", chain.join(" → ")),
            ));
        }
        let text = yaml::decode(file, &tree::read_inside(self.tree, file)?)?;
        let _budget = chain.is_empty().then(|| memory::Budget::start(file, None));
        let syntax = AstModule::parse(file, text, &DIALECT)
            .map_err(|error| problem(Code::Starlark, &error, file))?;
        self.loading.borrow_mut().push(file.into());
        let module = Module::with_temp_heap(|module| {
            let prints = library::Prints::default();
            let mut eval = evaluator(&module, &prints);
            eval.set_loader(self);
            eval.eval_module(syntax, &library::GLOBALS)?;
            drop(eval);
            Ok(module.freeze_named(FrozenHeapName::User(Box::new(file.to_owned())))?)
        });
        self.loading.borrow_mut().pop();
        let module =
            module.map_err(
                |error: starlark::Error| match (self.failure.take(), error.span()) {
                    (Some(inner), Some(span)) if inner.location.is_none() => {
                        inner.at(location(span))
                    }
                    (inner, _) => inner.unwrap_or_else(|| problem(Code::Starlark, &error, file)),
                },
            )?;
        self.loaded.borrow_mut().insert(file.into(), module.clone());
        Ok(module)
    }
}

impl FileLoader for Loader<'_> {
    /// A path is tried beside the file that names it, and then from beget.yaml's folder. `//` starts only there.
    fn load(&self, path: &str) -> starlark::Result<FrozenModule> {
        let beside = self
            .loading
            .borrow()
            .last()
            .map(|file| normalize(&join(split(file).0, path)))
            .unwrap_or_default();
        let exists = |file: &str| {
            tree::is_within(file, "") && self.tree.entry(file).is_ok_and(|entry| entry.is_some())
        };
        let file = match path.strip_prefix("//") {
            Some(rooted) => normalize(rooted),
            None if tree::is_absolute(path) => path.into(),
            None if !exists(&beside) && exists(&normalize(path)) => normalize(path),
            None => beside,
        };
        self.module(&file).map_err(|problem| {
            let error = starlark::Error::new_other(anyhow::anyhow!("{}", problem.message));
            self.failure.replace(Some(problem));
            error
        })
    }
}

fn problem(code: Code, error: &starlark::Error, file: &str) -> Problem {
    let said = error.without_diagnostic().to_string();
    let is_failure = matches!(error.kind(), starlark::ErrorKind::Fail(_));
    let message = match said.to_lowercase() {
        _ if is_failure => said.trim_start_matches("fail:").trim().into(),
        said if said.contains("tick") && said.contains("exceeded") => {
            "the logic is over its limit of 10 million steps".into()
        }
        said if said.contains("heap") && said.contains("exceeded") => {
            "the logic is over its memory limit of 128 MiB".into()
        }
        said if said.contains("evaluation cancelled") => {
            "the logic is over its time limit of 30 s".into()
        }
        said if said.contains("call stack overflow") => {
            format!("the logic's calls nest deeper than the limit of {MOST_CALL_DEPTH}")
        }
        _ => said.clone(),
    };
    let code = if is_failure || message == said {
        code
    } else {
        Code::Limit
    };
    let problem = Problem::new(code, shorten(&message, 2000));
    let problem = error.span().map_or_else(
        || problem.clone().in_file(file),
        |span| problem.clone().at(location(span)),
    );
    let frames = error.call_stack().frames.iter().rev().filter_map(|frame| {
        Some((
            frame,
            frame
                .location
                .as_ref()
                .filter(|span| Some(*span) != error.span())?,
        ))
    });
    let calls: Vec<String> = frames
        .take(8)
        .map(|(frame, span)| {
            format!(
                "in `{}`, called at {}:{}",
                frame.name,
                span.filename(),
                location(span).line
            )
        })
        .collect();
    if calls.is_empty() {
        problem
    } else {
        problem.with_note(calls.join("\n"))
    }
}

fn location(span: &FileSpan) -> Location {
    let place = span.resolve_span();
    let line = span.file.source_line(place.begin.line);
    let end = if place.end.line == place.begin.line {
        place.end.column
    } else {
        line.chars().count()
    };
    let is_sensitive = yaml::Source::new(&"".into(), span.file.source(), 1).is_sensitive();
    Location {
        file: span.filename().into(),
        line: place.begin.line + 1,
        column: place.begin.column + 1,
        width: end.saturating_sub(place.begin.column).max(1),
        // A file that makes a Secret may spell out its values. A line with `fail` shows only what it says anyway.
        text: (!is_sensitive || line.trim_start().starts_with("fail(")).then(|| line.into()),
    }
}
