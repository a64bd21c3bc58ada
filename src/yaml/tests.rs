//! Holds the reader to kubectl's recorded answers, and the writer to the reader and to another library.

use proptest::prelude::*;

use super::*;
use crate::testing::{any_value, seeded};
use crate::value::{from_json, value};

fn read_all(text: &str) -> Result<Vec<Value>, Vec<Problem>> {
    let mut problems = Vec::new();
    let documents = read("test.yaml", text.as_bytes(), &mut problems);
    if problems.is_empty() {
        Ok(documents
            .into_iter()
            .map(|document| document.value)
            .collect())
    } else {
        Err(problems)
    }
}

fn refusal(text: &str) -> Problem {
    read_all(text).unwrap_err().remove(0)
}

#[test]
fn reads_as_kubectl_does_or_names_the_cause() {
    let stricter = value!({
        "dup key": "duplicate-key", "merge after key": "duplicate-key", "v !foo bar": "yaml-tag",
        "key on": "yaml-key", "key y": "yaml-key", "key 0644": "yaml-key", "key 1.10": "yaml-key", "key 0x1F": "yaml-key",
    });
    for line in include_str!("../../testdata/yaml/reads.jsonl").lines() {
        let case = from_json(line.as_bytes()).unwrap();
        let id = case["id"].text();
        let text = case["text"].text();
        if let Some(code) = stricter[id].as_str() {
            assert_eq!(refusal(text).code.name(), code, "{id}");
        } else {
            let specs = read_all(text)
                .map(|values| values.iter().map(|value| value["spec"].clone()).collect());
            assert_eq!(
                specs.map(Value::List).unwrap_or_default(),
                case["specs"],
                "{id}"
            );
        }
    }
}

fn assert_reads_back(value: &Value) {
    let text = emit(value);
    assert_eq!(
        read_all(&text).unwrap(),
        std::slice::from_ref(value),
        "{text}"
    );
    assert_eq!(
        &serde_yaml::from_str::<Value>(&text).unwrap(),
        value,
        "{text}"
    );
}

#[test]
fn awkward_strings_read_back() {
    let strings = from_json(include_bytes!("../../testdata/yaml/strings.json")).unwrap();
    for text in strings
        .items()
        .iter()
        .map(Value::text)
        .chain([&*"k".repeat(2000)])
    {
        assert_reads_back(
            &value!({"value": text, "list": [text, [text], {"in": text}], text: {text: 1}}),
        );
    }
}

#[test]
fn layout_is_fixed() {
    let object = value!({
        "spec": {"z": [{"b": 1, "name": "x"}, []], "big": 9007199254740993i64, "script": "a \n---\n", "tiny": 1e-7},
        "metadata": {"labels": {}, "name": "a"}, "kind": "K", "apiVersion": "v1", "data": {"n": "no"},
    });
    let expected = "apiVersion: v1\nkind: K\nmetadata:\n  name: a\n  labels: {}\ndata:\n  \"n\": \"no\"\nspec:\n  \
        big: 9007199254740993\n  script: |\n    a \n    ---\n  tiny: 1.0e-7\n  z:\n  - name: x\n    b: 1\n  - []\n";
    assert_eq!(emit(&object), expected);
}

#[test]
fn json_keeps_its_own_escapes_and_needs_no_separator() {
    let values = read_all("{\"a\": \"\\/\\ud83d\\ude00\"}\n{\n\t\"b\": 1.50}").unwrap();
    assert_eq!(values, [value!({"a": "/😀"}), value!({"b": 1.5})]);
    assert_eq!(
        refusal("{\"a\": 1,\n \"a\": 2}")
            .location
            .as_ref()
            .unwrap()
            .line,
        2
    );
}

#[test]
fn limits_are_refused_by_name() {
    let laughs: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    let chain: String = (1..200)
        .map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1))
        .collect();
    for (text, named) in [
        (laughs, "a million nodes"),
        (chain, "128"),
        ("k: ".to_owned() + &"[".repeat(9999), "128"),
    ] {
        let problem = refusal(&format!("a0: &a0 x\n{text}"));
        assert!(
            problem.code == Code::Limit && problem.message.contains(named),
            "{problem:?}"
        );
    }
}

#[test]
fn a_syntax_error_names_its_likely_cause() {
    let cases = [
        (
            "a: 1\n<<<<<<< HEAD\nb: 2\n",
            Some("the file has merge conflict markers"),
        ),
        (
            "```yaml\na: 1\n```\n",
            Some("remove the Markdown code fence"),
        ),
        ("a:\n\tb: 1\n", Some("indent with spaces, not tabs")),
        ("a: [1\n", None),
    ];
    for (text, hint) in cases {
        assert_eq!(refusal(text).hint.as_deref(), hint, "{text}");
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn any_value_reads_back_as_written(value in any_value()) {
        assert_reads_back(&[("v", value)].into_iter().collect());
    }

    #[test]
    fn a_scalar_that_is_not_a_string_is_never_written_plain(text in "[-+._0-9a-fxoXOE:ynYN~]{0,7}") {
        let plain = emit_scalar(&text.as_str().into()) == text;
        prop_assert!(!plain || scalar::resolve(&text) == Some(text.as_str().into()));
    }

    #[test]
    fn any_text_is_read_or_refused_with_a_place(text in "([-?:,\\[\\]{}#&*!|>'\"% \n\té]|a|<<|---|!!int){0,24}") {
        if let Err(problems) = read_all(&text) {
            prop_assert!(problems.iter().all(|problem| problem.location.as_ref().is_some_and(|at| at.line > 0)));
        }
    }
}
