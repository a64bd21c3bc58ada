//! Holds the evaluator to the answers of real servers, and to its limits.

use proptest::prelude::*;

use super::*;
use crate::admission::UNKNOWN;
use crate::testing::seeded;
use crate::value::{from_json, value};

const INPUTS: &str = include_str!("../../../testdata/admission/expressions/inputs.json");
const ANSWERS: &str = include_str!("../../../testdata/admission/expressions/answers.jsonl");

/// What the recorded expressions saw.
pub(crate) struct Fixture {
    inputs: Value,
    minor: u32,
    variables: Vec<Variable>,
}

impl Fixture {
    pub(crate) fn new(minor: u32) -> Fixture {
        let mut inputs = from_json(INPUTS.as_bytes()).unwrap();
        let metadata = inputs.entry("object").entry("metadata");
        metadata.set("uid", UNKNOWN);
        metadata.set("creationTimestamp", UNKNOWN);
        let mut fixture = Fixture {
            inputs: inputs.clone(),
            minor,
            variables: Vec::new(),
        };
        for variable in inputs["variables"].items() {
            fixture.define(variable["name"].text(), variable["expression"].text());
        }
        fixture
    }

    fn define(&mut self, name: &str, text: &str) {
        let expression = match self.compile(text, ResultType::Any) {
            Ok(expression) => expression,
            Err(CompileError::Unsupported(reason)) => Expression::unknown(&reason),
            Err(CompileError::Invalid(reason)) => panic!("{text}: {reason}"),
        };
        let name = name.into();
        self.variables.push(Variable { name, expression });
    }

    fn compile(&self, text: &str, result: ResultType) -> Result<Expression, CompileError> {
        let declarations = Declarations {
            minor: self.minor,
            has_params: true,
            variables: &self.variables,
            result,
        };
        Expression::compile(text, &declarations)
    }

    fn evaluation(&self) -> Evaluation<'_> {
        let inputs = Inputs {
            object: &self.inputs["object"],
            old_object: &Value::Null,
            params: &self.inputs["params"],
            namespace_object: &self.inputs["namespaceObject"],
            request: &self.inputs["request"],
        };
        Evaluation::new(inputs, &self.variables)
    }

    pub(crate) fn answer(&self, text: &str) -> &'static str {
        let expression = match self.compile(text, ResultType::Bool) {
            Ok(expression) => expression,
            Err(CompileError::Invalid(_)) => return "invalid",
            Err(CompileError::Unsupported(_)) => return "unknown",
        };
        match self.evaluation().boolean(&expression) {
            Ok(true) => "true",
            Ok(false) => "false",
            Err(Failure::Error(_)) => "error",
            Err(Failure::Unknown(_)) => "unknown",
        }
    }
}

/// The expressions are model-written. A line's `answer` is that of 1.34, and `others` has the releases that differ.
/// `beget` marks where it cannot tell.
#[test]
fn answers_are_those_of_the_servers() {
    let mut wrong = Vec::new();
    for minor in 33..=37 {
        let fixture = Fixture::new(minor);
        for line in ANSWERS.lines() {
            let case = from_json(line.as_bytes()).unwrap();
            let other = case["others"][&minor.to_string()].as_str();
            let expected = other.unwrap_or(case["answer"].text());
            let answer = fixture.answer(case["expression"].text());
            if answer != expected && case["beget"] != answer {
                wrong.push(format!("1.{minor}: {answer} for {line}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn an_unknown_value_matters_only_where_it_decides() {
    let mut fixture = Fixture::new(34);
    let object = value!({"a": UNKNOWN, "name": format!("web-{UNKNOWN}"), "list": [UNKNOWN, 1], "map": {"a": UNKNOWN, "b": 1}});
    fixture.inputs.set("object", object);
    fixture.variables.push(Variable {
        name: "odd".into(),
        expression: Expression::unknown("it is odd"),
    });
    let cases = [
        ("object.a == 1", "unknown"),
        ("object.a.b == 1", "unknown"),
        ("has(object.a)", "true"),
        ("has(object.a.b)", "unknown"),
        ("object.?a.hasValue()", "true"),
        ("object.?a.?b.hasValue()", "unknown"),
        ("object.?a.orValue(1) == 1", "unknown"),
        ("object.?a == optional.of(1)", "unknown"),
        ("object.name.startsWith('web')", "unknown"),
        ("object.a && false", "false"),
        ("object.a || true", "true"),
        ("object.missing && object.a", "unknown"),
        ("object.a || object.missing", "unknown"),
        ("object.a ? true : true", "unknown"),
        ("size(object.list) == 2", "true"),
        ("1 in object.list", "true"),
        ("2 in object.list", "unknown"),
        ("object.list.all(n, n == 2)", "false"),
        ("object.list.all(n, n == 1)", "unknown"),
        ("object.list == [1, 2]", "false"),
        ("object.map == {'a': 1, 'b': 1}", "unknown"),
        ("object.map.map(k, k) == ['a', 'b']", "unknown"),
        ("object.map.map(k, k)[0] == 'a'", "unknown"),
        ("variables.odd", "unknown"),
        ("[variables.odd, 'a'].size() == 2 || true", "true"),
    ];
    for (text, expected) in cases {
        assert_eq!(fixture.answer(text), expected, "{text}");
    }
}

#[test]
fn a_message_is_a_string_and_cannot_ask_the_authorizer() {
    let fixture = Fixture::new(34);
    let message = fixture
        .compile("'not ' + object.kind", ResultType::String)
        .unwrap();
    assert_eq!(
        fixture.evaluation().string(&message),
        Ok("not Sample".into())
    );
    let cases = [
        ("object.kind", "its type must be string, but is dyn"),
        ("null", "its type must be string, but is null"),
        (
            "authorizer.path('/').check('get').reason()",
            "`authorizer` is not declared",
        ),
    ];
    for (text, reason) in cases {
        let error = fixture.compile(text, ResultType::String).err();
        assert_eq!(error, Some(CompileError::Invalid(reason.into())));
    }
    assert!(fixture.compile("null", ResultType::StringOrNull).is_ok());
}

#[test]
fn an_error_names_a_field_but_never_a_value() {
    let fixture = Fixture::new(34);
    let cases = [
        ("object.spec.hostPID == true", "no such key: hostPID"),
        ("object.spec[object.spec.text] == 1", "no such key"),
        ("int(object.spec.text) == 1", "type conversion error"),
    ];
    for (text, reason) in cases {
        let expression = fixture.compile(text, ResultType::Bool).unwrap();
        let outcome = fixture.evaluation().boolean(&expression);
        assert_eq!(outcome, Err(Failure::Error(reason.into())));
    }
}

fn nest(open: &str, core: &str, close: &str, depth: usize) -> String {
    format!("{}{core}{}", open.repeat(depth), close.repeat(depth))
}

/// A test's thread has the same 2 MiB of stack as rayon's.
#[test]
fn deep_nesting_fits_the_stack() {
    let fixture = Fixture::new(35);
    let wrappers = [
        ("(", ")"),
        ("bool(", ")"),
        ("[1].all(a, ", ")"),
        ("false ? false : ", ""),
        ("true && (", ")"),
        ("", " == true"),
    ];
    for (open, close) in wrappers {
        assert_eq!(
            fixture.answer(&nest(open, "true", close, 45)),
            "true",
            "{open}"
        );
        assert_ne!(
            fixture.answer(&nest(open, "true", close, 97)),
            "invalid",
            "{open}"
        );
        assert_eq!(
            fixture.answer(&nest(open, "true", close, 5000)),
            "unknown",
            "{open}"
        );
    }
    assert_eq!(fixture.answer(&nest("true && ", "true", "", 5000)), "true");
}

#[test]
fn what_grows_without_bounds_is_unknown() {
    let fixture = Fixture::new(35);
    for text in [
        nest("[1, 2, 3, 4].all(a, ", "true", ")", 40),
        nest("", "['ab']", ".map(a, a + a)", 60) + " != []",
        nest("", "[[1]]", ".map(a, a + a)", 60) + " != []",
        nest("", "[1]", ".map(a, {a: a})", 60) + " != []",
        nest("", "[1]", ".map(a, dyn([a, a]))", 60) + " != []",
        nest("", "['ab']", ".map(a, a.replace('', a))", 20) + " != []",
        "lists.range(9999999999).size() > 0 || true".into(),
    ] {
        assert_eq!(fixture.answer(&text), "unknown", "{text}");
    }
}

#[test]
fn a_long_chain_of_variables_is_unknown() {
    let mut fixture = Fixture::new(34);
    fixture.define("v0", "true");
    for number in 1..=3000 {
        fixture.define(
            &format!("v{number}"),
            &format!("!variables.v{}", number - 1),
        );
    }
    assert_eq!(fixture.answer("variables.v20"), "true");
    assert_eq!(fixture.answer("variables.v3000"), "unknown");
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn spliced_expressions_never_panic(
        first in any::<prop::sample::Index>(),
        second in any::<prop::sample::Index>(),
        cut in any::<prop::sample::Index>(),
    ) {
        static FIXTURE: std::sync::LazyLock<Fixture> = std::sync::LazyLock::new(|| Fixture::new(37));
        let lines: Vec<&str> = ANSWERS.lines().collect();
        let start = from_json(first.get(&lines).as_bytes()).unwrap();
        let end = from_json(second.get(&lines).as_bytes()).unwrap();
        let start = start["expression"].text();
        let end = end["expression"].text();
        let head = &start[..start.floor_char_boundary(cut.index(start.len()))];
        let tail = &end[end.floor_char_boundary(cut.index(end.len()))..];
        FIXTURE.answer(&format!("{head}{tail}"));
    }
}
