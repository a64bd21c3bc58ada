//! What `beget schema` prints of each built-in kind is a `schema` for a kind of one's own.

use crate::support::Repo;

const LOGIC: &str = "def expand(parent, ctx):\n    return []\n";

fn built_in_kinds() -> Vec<String> {
    let listing = Repo::new().ok("beget explain");
    let lines = listing.lines();
    let names = lines.filter_map(|line| line.strip_suffix(".beget.dev"));
    names.map(String::from).collect()
}

/// `form` is a value of `--as`.
fn assert_round_trip(form: &str) {
    let kinds = built_in_kinds();
    assert!(kinds.len() > 5, "{kinds:?}");
    for kind in kinds {
        let repo = Repo::new();
        let printed = repo.ok(&format!("beget schema {kind} --as {form}"));
        let fields = repo.ok(&format!("beget explain {kind} | grep -o '^  [a-zA-Z]*  <'"));
        let config = format!(
            "{{version: 1, kinds: {{{kind}.example.com: {{starlark: logic.star, schema: printed}}}}}}"
        );
        let parent = format!(
            "{{apiVersion: example.com/v1, kind: {kind}, metadata: {{name: a, namespace: a}}, spec: {{typo: 1}}}}"
        );
        repo.write("printed", &printed)
            .write("logic.star", LOGIC)
            .write("beget.yaml", config)
            .write("parents/a.yaml", parent);

        let again = repo.ok(&format!("beget schema {kind}.example.com --as {form}"));
        let in_own_group = |text: &str| text.replace("beget.dev", "example.com");
        assert_eq!(in_own_group(&again), in_own_group(&printed), "{kind}");
        let own_fields = repo.ok(&format!(
            "beget explain {kind}.example.com | grep -o '^  [a-zA-Z]*  <'"
        ));
        assert_eq!(own_fields, fields, "{kind}");
        let (_, said) = repo.run("beget render");
        assert!(said.contains("unknown field `typo`"), "{kind}: {said}");
    }
}

#[test]
fn the_schema_of_a_whole_parent_comes_back_the_same() {
    assert_round_trip("json");
}

#[test]
fn a_crd_comes_back_the_same() {
    assert_round_trip("crd");
}
