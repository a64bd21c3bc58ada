//! What Argo accepts in a step, and then fails on or runs otherwise than it reads.

use std::sync::LazyLock;

use regex::Regex;

use super::Step;
use super::scope::Scope;
use super::script::is_shell;
use super::tags::braced;
use crate::builtins::build::Build;
use crate::builtins::workload::Runtime;
use crate::problem::{Code, Problem};
use crate::value::FieldPath;

const SHELL_OPERATORS: [&str; 6] = ["&&", "||", "|", ">", ">>", "2>&1"];

static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$\{?(\w+)"));
static PYTHON_IMPORT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(import [\w., ]+$|from [\w.]+ import )"));
/// Its group `end` is what follows the tag's name.
static TAG: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?<dollar>\$?)\{\{(?<space> *)(?<name>[-\w.]+) *(?<end>\}{0,2})"));

/// `runtime` is the step's over the Job's, and `at` the step's path.
pub fn check_step(build: &mut Build, step: &Step, runtime: &Runtime, at: &str) {
    let field = |key: &str| FieldPath::from(at).key(key);
    if let Some(folder) = &step.working_dir
        && !folder.is_empty()
        && !folder.starts_with(['/', '{'])
    {
        let problem = warning(format!("a container cannot start in `{folder}`"));
        let hint = "give the folder's whole path, from `/`";
        build.report(problem.hint(hint).field(field("workingDir")));
    }
    let Some(program) = step.command.first() else {
        if step.script.as_deref().is_some_and(is_bare_python) {
            let problem = warning("the script looks like Python, and `sh` would run it");
            build.report(
                problem
                    .hint("add `command: [python]`")
                    .field(field("script")),
            );
        }
        return;
    };
    if program.contains(' ') && !program.contains("{{") {
        let problem = warning(format!("all of `{program}` is taken for a program's name"));
        let hint =
            "make each word an item, as in `[python, train.py]`, or put the line in `script`";
        build.report(problem.hint(hint).field(field("command").index(0)));
        return;
    }
    if step
        .command
        .iter()
        .chain(&step.args)
        .any(|word| is_shell(word))
    {
        return;
    }
    for (key, words) in [("command", &step.command), ("args", &step.args)] {
        for (index, word) in words.iter().enumerate() {
            if let Some(problem) = needing_a_shell(word, runtime) {
                build.report(problem.field(field(key).index(index)));
            }
        }
    }
}

/// A warning for the first text that is all but one of the step's tags, and so stays as it is.
pub fn of_tags(scope: &Scope, text: &str) -> Option<Problem> {
    let last_close = text.rfind("}}");
    for found in TAG.captures_iter(text) {
        let name = &found["name"];
        let is_ours = name.starts_with("parameters.")
            || name.starts_with("steps.")
            || name.split('.').next() == Some("item");
        if is_ours && last_close.is_none_or(|close| close < found.get_match().start()) {
            let problem = warning(format!("`{}` is never closed, and so is no tag", &found[0]));
            return Some(problem.hint(format!("did you mean `{}`?", braced(name))));
        }
        if &found["end"] != "}}" {
            continue;
        }
        // Without the spaces of GitHub Actions' tags, the `$` may well be meant.
        if is_ours && !found["dollar"].is_empty() && !found["space"].is_empty() {
            let problem = warning(format!("the `$` of `{}` stays before the value", &found[0]));
            return Some(problem.hint(format!("did you mean `{}`?", braced(name))));
        }
        if !is_ours && let Some(meant) = with_its_prefix(scope, name) {
            let problem = warning(format!("`{}` is no tag, and stays as it is", braced(name)));
            return Some(problem.hint(format!("did you mean `{}`?", braced(&meant))));
        }
    }
    None
}

fn with_its_prefix(scope: &Scope, name: &str) -> Option<String> {
    if scope.job.parameters.contains_key(name) {
        return Some(format!("parameters.{name}"));
    }
    let [step, "outputs" | "artifacts", _] = name.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    scope.graph.find(step).ok()?;
    Some(format!("steps.{name}"))
}

fn needing_a_shell(word: &str, runtime: &Runtime) -> Option<Problem> {
    if SHELL_OPERATORS.contains(&word) {
        let problem = warning(format!(
            "`{word}` is only an argument, as no shell reads it"
        ));
        return Some(problem.hint("put the line in `script`"));
    }
    // One with spaces may be code for the program, which then reads the variable itself.
    if word.contains(char::is_whitespace) {
        return None;
    }
    let name = &VARIABLE.captures(word)?[1];
    runtime.env.get(name)?;
    let problem = warning(format!("`{word}` stays as it is, as no shell reads it"));
    Some(problem.hint(format!("write `$({name})`, which Kubernetes expands")))
}

fn is_bare_python(script: &str) -> bool {
    if script.trim_start().starts_with("#!") {
        return false;
    }
    let mut lines = script.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| PYTHON_IMPORT.is_match(line))
}

fn warning(message: impl Into<String>) -> Problem {
    Problem::warning(Code::StepSlip, message)
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}
