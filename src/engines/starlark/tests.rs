//! Runs Starlark from a tree in memory.

use std::time::{Duration, Instant};

use super::*;
use crate::config::Config;
use crate::input::Inputs;
use crate::logic::Kinds;
use crate::schema::{Catalog, Release};
use crate::tree::Memory;
use crate::value::value;

fn tree(files: &[(&str, &str)]) -> Memory {
    let files = files
        .iter()
        .map(|(path, text)| (path.to_string(), text.as_bytes().to_vec()));
    Memory(files.collect())
}

/// The problem of an `expand` whose body is one line.
fn problem_of(body: &str, sandbox: &Sandbox) -> Problem {
    let source = format!("def expand(parent, ctx):\n    {body}\n");
    let tree = tree(&[
        ("beget.yaml", "version: 1"),
        ("parents/.keep", ""),
        ("a.star", &source),
    ]);
    let release = Release::embedded();
    let Ok(config) = Config::read(&tree, &release) else {
        panic!("beget.yaml is not valid");
    };
    let context = Context {
        environment: &config.environments[0],
        inputs: &Inputs::default(),
        catalog: &Catalog::new(release),
        kinds: &Kinds::new(),
        digest: "",
        namespace: "",
        is_repeat: false,
    };
    let parent = value!({"apiVersion": "a.example/v1", "kind": "A", "metadata": {"name": "a"}});
    let logic = Starlark::load(&tree, "a.star").unwrap();
    logic
        .call_expand(&Object::new(parent).unwrap(), &context, sandbox)
        .unwrap_err()
}

#[test]
fn an_error_that_reads_like_a_limit_is_not_one() {
    let texts = [
        "tickets-exceeded",
        "heap exceeded",
        "evaluation cancelled",
        "call stack overflow",
        "Execution duration limit of 10000000 ticks has been exceeded",
    ];
    for text in texts {
        let missing_key = format!("Key `\"{text}\"` was not found");

        let problem = problem_of(&format!("return {{}}['{text}']"), &Sandbox::new());
        assert_eq!(
            (problem.code, &problem.message),
            (Code::Logic, &missing_key)
        );

        let problem = problem_of(&format!("fail('{text}')"), &Sandbox::new());
        assert_eq!(
            (problem.code, problem.message.as_str()),
            (Code::Logic, text)
        );

        let at_top_level = tree(&[("a.star", &format!("a = {{}}['{text}']"))]);
        let problem = Starlark::load(&at_top_level, "a.star").err().unwrap();
        assert_eq!(
            (problem.code, &problem.message),
            (Code::Starlark, &missing_key)
        );
    }
}

#[test]
fn each_limit_is_named() {
    let too_deep = "the logic's calls nest deeper than the limit of 100";
    let cases = [
        (
            "for i in range(2000000000): pass",
            "the logic is over its limit of 10 million steps",
        ),
        (
            "return ['x' * 10000 + str(i) for i in range(1000000)]",
            "the logic is over its memory limit of 128 MiB",
        ),
        ("return expand(parent, ctx)", too_deep),
        (
            "return sorted([1], key = lambda _: expand(parent, ctx))",
            too_deep,
        ),
        ("return map(lambda _: expand(parent, ctx), [1])", too_deep),
    ];
    for (body, expected) in cases {
        let problem = problem_of(body, &Sandbox::new());
        assert_eq!(
            (problem.code, problem.message.as_str()),
            (Code::Limit, expected),
            "{body}"
        );
    }
}

#[test]
fn the_time_limit_is_named() {
    let late = Sandbox::until(Instant::now() - Duration::from_millis(1));
    let problem = problem_of("for i in range(2000000000): pass", &late);
    assert_eq!(problem.code, Code::Limit);
    assert_eq!(problem.message, "the logic is over its time limit of 30 s");
}

#[test]
fn what_is_not_data_is_named_with_its_path() {
    let cases = [
        ("return expand", "has a `function`, which is not data"),
        (
            "return [{'limit': expand}]",
            "has a `function`, which is not data, at `[0].limit`",
        ),
        (
            "return [{1: 2}]",
            "has a key of type `int`, not a string, at `[0]`",
        ),
        (
            "return [struct(a = (0, 1 << 64))]",
            "has an integer of more than 64 bits at `[0].a[1]`",
        ),
        (
            "return [float('inf')]",
            "has a number that is not finite at `[0]`",
        ),
        (
            "a = []; a.append(a); return a",
            "nests deeper than the limit of 128, or holds itself",
        ),
        (
            "return ['x' * 1000000] * 100",
            "is over the limit of 64 MiB",
        ),
    ];
    for (body, expected) in cases {
        let problem = problem_of(body, &Sandbox::new());
        assert_eq!(
            problem.message,
            format!("what `expand` returned {expected}")
        );
    }
}

#[test]
fn a_load_looks_beside_the_file_and_then_at_the_root() {
    let cases = [
        ("both.star", "kinds/both.star:1:1: beside"),
        ("//both.star", "both.star:1:1: at the root"),
        ("root.star", "root.star:1:1: only at the root"),
        (
            "none.star",
            "kinds/a.star:1:1: `kinds/none.star` does not exist",
        ),
        (
            "a.star",
            "kinds/a.star:1:1: `load` forms a cycle: kinds/a.star → kinds/a.star",
        ),
    ];
    for (path, expected) in cases {
        let tree = tree(&[
            ("kinds/a.star", &format!("load('{path}', 'b')")),
            ("kinds/both.star", "fail('beside')"),
            ("both.star", "fail('at the root')"),
            ("root.star", "fail('only at the root')"),
        ]);
        let problem = Starlark::load(&tree, "kinds/a.star").err().unwrap();
        let location = problem.location.as_ref().unwrap();
        assert_eq!(format!("{location}: {}", problem.message), expected);
    }
}
