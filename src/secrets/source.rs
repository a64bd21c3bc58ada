//! Whether a source's lines may be shown. It goes by the text, as a broken document has no kind to ask for.

use std::sync::LazyLock;

use regex::Regex;

static SIGNS_OF_A_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let signs = [
        // `kind: Secret` or `SecretList`, in any case, misspelled or without its colon.
        r#"(?i-u:\bkind["']?\s*:?\s*["']?se[cret]{2,5}s?(list)?\b)"#,
        // `Secret` at the end of a line, in case `kind` is the word that is misspelled.
        r#"(?-u:\bSecret\b["']?\s*(\n|$))"#,
        // Words that go with a Secret's values.
        r"(?-u:\b(stringData|Opaque|secretGenerator)\b)",
    ];
    Regex::new(&signs.join("|")).expect("a valid pattern")
});

/// Whether a YAML document or a Starlark file may spell out a Secret's values.
pub fn may_hold_secret(text: &str) -> bool {
    SIGNS_OF_A_SECRET.is_match(text) || is_json_patch_of_data(text)
}

/// Whether a document may be the rest of the one before it, cut off by a stray `---`.
pub fn may_be_fragment(text: &str) -> bool {
    !text.contains("kind")
}

/// A line of a Starlark file, if it may be shown. A line with `fail` shows only what the problem says anyway.
pub fn starlark_line<'a>(file_text: &str, line: &'a str) -> Option<&'a str> {
    let is_call_of_fail = line.trim_start().starts_with("fail(");
    if is_call_of_fail || !may_hold_secret(file_text) {
        Some(line)
    } else {
        None
    }
}

/// A JSON patch does not say what kind it is for.
fn is_json_patch_of_data(text: &str) -> bool {
    let has_operation = text.contains("op:") || text.contains("\"op\"");
    has_operation && text.contains("/data/") && !text.contains("kind")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_recognised_even_when_it_is_broken() {
        let cases = [
            ("YAML", "kind: Secret # a\n", true),
            ("JSON", r#"{"kind": "Secret", "data": {}}"#, true),
            ("a list", "{kind: SecretList}", true),
            ("a misspelled kind", "{Kind: secert}", true),
            ("no colon", "{kind Secret}", true),
            ("a misspelled key", "knid: Secret\ndata: {}", true),
            ("stringData", "stringData: {}", true),
            ("its type", "{type: Opaque}", true),
            ("a generator", "secretGenerator: []", true),
            ("a JSON patch", "- {op: add, path: /data/a}", true),
            (
                "a JSON patch in JSON",
                r#"[{"op": "add", "path": "/data/a"}]"#,
                true,
            ),
            (
                "a patch with a target",
                "{kind: ConfigMap, op: add, path: /data/a}",
                false,
            ),
            (
                "a patch of another field",
                "- {op: add, path: /spec/a}",
                false,
            ),
            ("a reference", "kind: Pod\nsecretName: a\n", false),
            ("another kind", "kind: ExternalSecret\n", false),
            ("a longer kind", "kind: SecretStore\n", false),
        ];
        for (name, text, expected) in cases {
            assert_eq!(may_hold_secret(text), expected, "{name}");
        }
    }

    #[test]
    fn a_document_without_a_kind_may_be_a_fragment() {
        assert!(may_be_fragment("---\n  password: a\n"));
        assert!(!may_be_fragment("---\nkind: ConfigMap\n"));
    }

    #[test]
    fn a_starlark_file_with_a_secret_shows_only_calls_of_fail() {
        let cases = [
            (
                "no Secret",
                r#"{"kind": "Pod"}"#,
                "  a = 1",
                Some("  a = 1"),
            ),
            ("a Secret", r#"{"kind": "Secret"}"#, "  a = 1", None),
            (
                "a call of fail",
                r#"{"kind": "Secret"}"#,
                "  fail(a)",
                Some("  fail(a)"),
            ),
        ];
        for (name, file_text, line, expected) in cases {
            assert_eq!(starlark_line(file_text, line), expected, "{name}");
        }
    }
}
