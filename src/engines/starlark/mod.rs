//! Kinds in Starlark. The interpreter cannot be stopped within a step, and aborts when memory or stack runs out, so it
//! runs in worker processes.
//!
//! | Side | Files |
//! |---|---|
//! | beget | `pool`, `session`, `sources`, `lookup` |
//! | both | `protocol` |
//! | a worker | `interpreter`, `call`, `host`, `kept`, `loader`, `sandbox`, `convert`, `failure` |
//! | what logic calls there | `library`, `complaints`, `field`, `quantity`, `re` |

#[expect(unsafe_code, reason = "only in what `ProvidesStaticType` derives")]
mod call;
mod complaints;
mod convert;
mod failure;
mod field;
mod host;
mod interpreter;
mod kept;
mod library;
mod loader;
mod lookup;
mod pool;
mod protocol;
#[expect(unsafe_code, reason = "only in what `ProvidesStaticType` derives")]
mod quantity;
#[expect(unsafe_code, reason = "only in what `ProvidesStaticType` derives")]
mod re;
mod sandbox;
mod session;
mod shift;
mod sources;
#[cfg(test)]
mod tests;

use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use signal_hook::consts::SIGKILL;

use self::pool::{Failure, GRACE, Pool, Size};
use self::protocol::{Fault, Function, Outcome, ProgramId};
use self::sandbox::{Limit, MOST_TIME};
use self::session::Session;
use self::sources::{Shelf, Sources};
use crate::logic::compact::Compact;
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::sys::process::worker::{self, Stop};
use crate::text::reason;
use crate::tree::Tree;
use crate::value::Value;

const TIME_UNTIL_KILLED: Duration = MOST_TIME.saturating_add(GRACE);

static NEXT_ID: AtomicU64 = AtomicU64::new(0);

pub struct Starlark {
    id: ProgramId,
    file: String,
    function: Function,
    sources: Sources,
    /// The worker that loading it takes.
    size: Size,
    time: Duration,
    pool: Arc<Pool>,
}

impl Expander for Starlark {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        self.run(&[&parent.value], context)
    }

    fn makes_room(&self) -> bool {
        true
    }

    fn files(&self) -> Vec<&str> {
        self.sources.files()
    }
}

impl Starlark {
    pub fn load(tree: &dyn Tree, file: &str) -> Result<Starlark, Problem> {
        Starlark::load_within(tree, file, Function::Expand, TIME_UNTIL_KILLED)
    }

    pub fn load_extension(tree: &dyn Tree, file: &str) -> Result<Starlark, Problem> {
        Starlark::load_within(tree, file, Function::Extend, TIME_UNTIL_KILLED)
    }

    /// For what [`Starlark::load_extension`] has loaded. `children` is a list.
    pub fn extend(
        &self,
        parent: &Object,
        children: &Value,
        context: &Context,
    ) -> Result<Expansion, Vec<Problem>> {
        self.run(&[&parent.value, children], context)
    }

    /// Frees the memory that they hold.
    pub fn end_idle_workers() {
        Pool::shared().end_idle_workers();
    }

    /// All that a worker process does.
    pub fn work(stdout: BorrowedFd) {
        // There is nobody to tell but the host, which sees the worker end.
        worker::run(stdout, interpreter::follow_orders).ok();
    }

    fn load_within(
        tree: &dyn Tree,
        file: &str,
        function: Function,
        time: Duration,
    ) -> Result<Starlark, Problem> {
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let pool = Pool::shared();
        let mut sources = Sources::default();
        let mut shelf = Shelf::Tree(tree, &mut sources);
        let work = |session: &mut Session, deadline| {
            session.load(id, file, function, &mut shelf, deadline)
        };
        let finished = pool
            .run(Size::Small, time, work)
            .map_err(|failure| explain(failure, file))?;
        finished.result.returned?;
        Ok(Starlark {
            id,
            file: file.into(),
            function,
            sources,
            size: finished.size,
            time,
            pool,
        })
    }

    fn run(&self, arguments: &[&Value], context: &Context) -> Result<Expansion, Vec<Problem>> {
        let work =
            |session: &mut Session, deadline| self.call(session, arguments, context, deadline);
        let Outcome {
            returned,
            printed,
            warnings,
        } = match self.pool.run(self.size, self.time, work) {
            Ok(finished) => finished.result,
            Err(failure) => return Err(explain(failure, &self.file).into()),
        };
        if let Ok(result) = &returned {
            (context.make_room)(result.text().len())?;
        }
        let mut problems: Vec<Problem> = warnings.into_iter().map(Problem::from).collect();
        if !printed.is_empty() {
            let note = Problem::new(Code::Print, format!("`{}` printed:", self.file));
            problems.push(note.with_note(printed.join("\n")));
        }
        match self.children(returned) {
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

    fn call(
        &self,
        session: &mut Session,
        arguments: &[&Value],
        context: &Context,
        deadline: Instant,
    ) -> Result<Outcome, Stop> {
        if !session.has_loaded(self.id) {
            let mut shelf = Shelf::Recorded(&self.sources);
            let loaded = session.load(self.id, &self.file, self.function, &mut shelf, deadline)?;
            if loaded.returned.is_err() {
                return Ok(loaded);
            }
        }
        session.expand(self.id, arguments, context, deadline)
    }

    fn children(&self, returned: Result<Compact, Fault>) -> Result<Vec<Value>, Problem> {
        let returned = match returned?.value() {
            Value::List(children) => return Ok(children),
            other => other,
        };
        let found = if returned.is_null() {
            "None"
        } else {
            returned.type_name()
        };
        let hint = match self.function {
            _ if returned.is_set() => "return the list of children",
            Function::Expand => "is a `return` missing? For no children, return []",
            Function::Extend => "end it with `return children`, also if it changes them in place",
        };
        let message = format!("`{}` returned {found}, not a list", self.function.name());
        let problem = Problem::new(Code::Logic, message).hint(hint);
        Err(problem.in_file(&self.file))
    }
}

fn explain(failure: Failure, file: &str) -> Problem {
    let over = |limit: Limit| Problem::new(Code::Limit, limit.message());
    let problem = match failure {
        Failure::Stopped(Stop::Late) => over(Limit::Time),
        Failure::Stopped(Stop::OutOfMemory) => over(Limit::Memory),
        Failure::Stopped(Stop::OutOfStack) => over(Limit::Stack),
        Failure::Stopped(Stop::Interrupted) => {
            Problem::new(Code::Limit, "the generator was cancelled")
        }
        Failure::Stopped(Stop::Ended { status, .. }) if status.signal() == Some(SIGKILL) => {
            Problem::new(Code::Limit, "the process that ran the generator was killed")
                .hint("the machine or the container may have run out of memory")
        }
        Failure::Stopped(Stop::Ended { status, stderr }) => {
            let message = format!("the process that ran the generator ended with {status}");
            secrets::with_stderr(Problem::new(Code::Logic, message), &stderr)
        }
        Failure::Stopped(Stop::Broken(error)) => {
            let message = format!(
                "there is no process to run the generator: {}",
                reason(&error)
            );
            Problem::new(Code::Logic, message)
        }
        Failure::Crowded => Problem::new(
            Code::Limit,
            "the generator was not run, as it had to wait for another parent's that is over its time limit",
        ),
    };
    problem.in_file(file)
}
