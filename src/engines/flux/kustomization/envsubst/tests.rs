use proptest::prelude::*;

use super::*;

/// What Flux's own library gives for each template, with the variables below.
const RECORDED: &str = include_str!("../../../../../testdata/verdicts/envsubst.jsonl");

#[derive(Default)]
struct Strict {
    has_failed: bool,
}

impl Lookup for Strict {
    fn value(&mut self, name: &str, used: Use) -> String {
        match name {
            "a" => "ab/cD.e.1".into(),
            "n" => "2".into(),
            "e" => String::new(),
            "secret" => placeholder::new("secret", "ciphertext"),
            _ => {
                self.has_failed |= used == Use::Bare;
                String::new()
            }
        }
    }
}

fn evaluate(text: &str) -> Option<String> {
    let mut lookup = Strict::default();
    let result = Template::parse(text)?.evaluate(&mut lookup)?;
    (!lookup.has_failed).then_some(result)
}

#[test]
fn each_template_gives_what_it_does_in_flux() {
    for line in RECORDED.lines() {
        let (template, expected): (String, Option<String>) = serde_json::from_str(line).unwrap();
        assert_eq!(evaluate(&template), expected, "{template}");
    }
}

#[test]
fn each_function_of_a_placeholder_gives_another() {
    let templates = [
        "${secret}",
        "${secret^^}",
        "${#secret}",
        "${secret:0:3}",
        "${secret:0:4}",
        "${a/b/${secret}}",
    ];
    let results: std::collections::BTreeSet<String> =
        templates.into_iter().filter_map(evaluate).collect();
    assert_eq!(results.len(), templates.len());
    assert!(results.iter().all(|result| placeholder::is_in_text(result)));
    assert_eq!(evaluate("${secret:=default}"), evaluate("${secret}"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn doubling_each_dollar_keeps_a_text(text in r"[${}a:=/\\é\n]{0,24}") {
        prop_assert_eq!(evaluate(&text.replace('$', "$$")), Some(text));
    }
}
