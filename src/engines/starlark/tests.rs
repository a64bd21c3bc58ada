//! Runs Starlark from a tree in memory.

use std::os::fd::AsFd;

use super::*;
use crate::config::Config;
use crate::input::{Input, Inputs};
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

/// The harness is the executable here, and the other tests start it for this one.
#[test]
#[ignore = "it is the worker process of the other tests"]
fn worker() {
    if worker::is_this_process() {
        Starlark::work(std::io::stdout().as_fd());
    }
}

/// Logic whose `expand` has this body.
fn logic(body: &str) -> Starlark {
    let body = body.replace('\n', "\n    ");
    let source = format!("def expand(parent, ctx):\n    {body}\n");
    Starlark::load(&tree(&[("a.star", &source)]), "a.star").unwrap()
}

fn expand(logic: &Starlark, spec: Value, inputs: &Inputs) -> Result<Vec<Value>, Problem> {
    let tree = tree(&[("beget.yaml", "version: 1"), ("parents/.keep", "")]);
    let release = Release::embedded();
    let Ok(config) = Config::read(&tree) else {
        panic!("beget.yaml is not valid");
    };
    let catalog = Catalog::new(release);
    let context = Context {
        make_room: &|_| Ok(()),
        environment: &config.environments[0],
        inputs,
        catalog: &catalog,
        kinds: &Kinds::new(),
        digest: "",
        namespace: "",
        is_repeat: false,
        observed: None,
        yielded_claims: None,
        surroundings: &crate::logic::AmongInputs {
            inputs,
            catalog: &catalog,
        },
        is_preview: false,
    };
    let metadata = value!({"name": "a"});
    let parent =
        value!({"apiVersion": "a.example/v1", "kind": "A", "metadata": metadata, "spec": spec});
    match logic.expand(&Object::new(parent).unwrap(), &context) {
        Ok(expansion) => Ok(expansion.children),
        Err(mut problems) => Err(problems.pop().unwrap()),
    }
}

fn problem_of(body: &str) -> Problem {
    expand(&logic(body), Value::Null, &Inputs::default()).unwrap_err()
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

        let problem = problem_of(&format!("return {{}}['{text}']"));
        assert_eq!(
            (problem.code, &problem.message),
            (Code::Logic, &missing_key)
        );

        let problem = problem_of(&format!("fail('{text}')"));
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
    let too_deep = "the generator's calls nest deeper than the limit of 100";
    let cases = [
        (
            "for i in range(2000000000): pass",
            "the generator is over its limit of 10 million steps",
        ),
        (
            "return ['x' * 10000 + str(i) for i in range(1000000)]",
            "the generator is over its memory limit of 128 MiB",
        ),
        ("return expand(parent, ctx)", too_deep),
        (
            "return sorted([1], key = lambda _: expand(parent, ctx))",
            too_deep,
        ),
        ("return map(lambda _: expand(parent, ctx), [1])", too_deep),
    ];
    for (body, expected) in cases {
        let problem = problem_of(body);
        assert_eq!(
            (problem.code, problem.message.as_str()),
            (Code::Limit, expected),
            "{body}"
        );
    }
}

/// It compares 2^60 pairs in one step.
const ENDLESS_STEP: &str = "\
x, y = [1], [1]
for i in range(60): x, y = [x, x], [y, y]
same = x == y";

#[test]
fn one_long_step_is_ended_at_the_deadline() {
    let time = Duration::from_millis(100);
    let too_late = "the generator is over its time limit of 30 s";
    let hasty = Starlark {
        time,
        ..logic(ENDLESS_STEP)
    };
    let problem = expand(&hasty, Value::Null, &Inputs::default()).unwrap_err();
    assert_eq!((problem.code, &*problem.message), (Code::Limit, too_late));

    let at_top_level = tree(&[("a.star", ENDLESS_STEP)]);
    let loaded = Starlark::load_within(&at_top_level, "a.star", Function::Expand, time);
    let problem = loaded.err().unwrap();
    assert_eq!((problem.code, &*problem.message), (Code::Limit, too_late));
}

#[test]
fn each_parent_gets_the_memory_that_it_needs_whatever_came_before() {
    let logic = logic("return [len('x' * (parent['spec'] << 20))]");
    let over = "the generator is over its memory limit of 128 MiB";
    for mebibytes in [1, 100, 2000, 100, 1, 2000, 1] {
        let result = expand(&logic, Value::Int(mebibytes), &Inputs::default());
        let expected = match mebibytes {
            2000 => Err(over.to_owned()),
            _ => Ok(vec![Value::Int(mebibytes << 20)]),
        };
        assert_eq!(result.map_err(|problem| problem.message.clone()), expected);
    }
}

#[test]
fn every_sort_of_value_comes_back_from_a_worker() {
    let spec = value!([null, true, i64::MIN, i64::MAX, -0.1, 1e300, "", "é\0", [], {}, {"b": [{"": 1}], "a": 2}]);
    let result = expand(
        &logic("return parent['spec']"),
        spec.clone(),
        &Inputs::default(),
    );
    assert_eq!(result.unwrap(), spec.items());
}

#[test]
fn a_worker_lists_the_inputs_of_now_and_not_those_that_it_has_kept() {
    let logic = logic(
        "\
ctx.list('v1', 'ConfigMap')[0]['data'] = 'edited'
return [one['data'] for one in ctx.list('v1', 'ConfigMap')]",
    );
    for (count, data) in [(20, "first"), (20, "second"), (2, "few")] {
        let mut all = Vec::new();
        for index in 0..count {
            let metadata = value!({"name": format!("a{index}")});
            let object = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data});
            all.push(Input::without_text(Object::new(object).unwrap(), ""));
        }
        let inputs = Inputs::new(all, &mut Vec::new());
        for _ in 0..2 {
            let listed = expand(&logic, Value::Null, &inputs).unwrap();
            assert_eq!(listed, vec![Value::from(data); count]);
        }
    }
}

fn config_maps(namespaces: usize, in_each: usize) -> Inputs {
    let mut all = Vec::new();
    for namespace in 0..namespaces {
        for index in 0..in_each {
            let metadata =
                value!({"name": format!("a{index}"), "namespace": format!("n{namespace}")});
            let object = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"l": [1]}});
            all.push(Input::without_text(Object::new(object).unwrap(), ""));
        }
    }
    Inputs::new(all, &mut Vec::new())
}

#[test]
fn a_long_list_of_inputs_can_be_changed_in_every_way() {
    let cases = [
        ("all.append(1)", "len(all)", 21),
        ("all += [1, 2]", "len(all)", 22),
        ("all.pop()", "len(all)", 19),
        ("all.clear()", "len(all)", 0),
        ("all[0] = 7", "all[0]", 7),
        ("all[0]['data'] |= {'b': 2}", "len(all[0]['data'])", 2),
        ("all[0]['data'].update(b = 2)", "all[0]['data']['b']", 2),
        ("all[0].setdefault('b', 3)", "all[0]['b']", 3),
        ("all[0]['data']['l'][0] += 4", "all[0]['data']['l'][0]", 5),
        ("map(lambda one: one.clear(), all)", "len(all[3])", 0),
    ];
    let inputs = config_maps(1, 20);
    for (change, result, expected) in cases {
        let body = format!("all = ctx.list('v1', 'ConfigMap')\n{change}\nreturn [{result}]");
        let found = expand(&logic(&body), Value::Null, &inputs).unwrap();
        assert_eq!(found, [Value::Int(expected)], "{change}");
    }
}

/// With a copy for each call, this would be over the limit on memory.
#[test]
fn a_long_list_of_inputs_is_not_copied_for_reading() {
    let body = "return [min([len(ctx.list('v1', 'ConfigMap')) for _ in range(2000)])]";
    let found = expand(&logic(body), Value::Null, &config_maps(1, 500)).unwrap();
    assert_eq!(found, [Value::Int(500)]);
}

#[test]
fn more_lists_than_a_worker_keeps_are_each_right() {
    let body = "\
lists = [ctx.list('v1', 'ConfigMap', 'n%d' % (index % 11)) for index in range(30)]
return [all[19]['metadata']['namespace'] for all in lists]";
    let found = expand(&logic(body), Value::Null, &config_maps(11, 20)).unwrap();
    let expected: Vec<Value> = (0..30)
        .map(|index| format!("n{}", index % 11).into())
        .collect();
    assert_eq!(found, expected);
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
        (
            "return [{'x' * 1000000: 0}] * 100",
            "is over the limit of 64 MiB",
        ),
    ];
    for (body, expected) in cases {
        let problem = problem_of(body);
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
