//! Guesses why a text is not the manifest that it was meant to be.

use crate::problem::{Code, Problem, slips};
use crate::tree::is_lfs_pointer;
use crate::value::{FieldPath, Value};

/// How kubectl, Helm and curl start what they print instead of manifests.
const ERROR_OUTPUT: [&str; 9] = [
    "Error from server",
    "Error: ",
    "error: ",
    "The connection to the server",
    "Unable to connect to the server",
    "No resources found",
    "404: Not Found",
    "404 page not found",
    "curl: (",
];

/// A hint for a syntax error on a line, which counts from 1.
pub fn of_syntax_error(text: &str, line_number: usize) -> Option<String> {
    if let Some(cause) = of_another_format(text) {
        return Some(cause.into());
    }
    let mut up_to_fault = text.lines().take(line_number.max(1));
    let mut line_before = "";
    let mut faulty_line = up_to_fault.next().unwrap_or_default();
    for line in up_to_fault {
        if !faulty_line.trim().is_empty() {
            line_before = faulty_line;
        }
        faulty_line = line;
    }
    if faulty_line.trim_start_matches(' ').starts_with('\t') {
        return Some("indent with spaces, not tabs".into());
    }
    if has_bare_schedule(faulty_line) {
        return Some("quote the schedule, as YAML gives a leading `*` or `@` a meaning".into());
    }
    // The parser often stops a line after the slip.
    for line in [faulty_line, line_before] {
        if let Some(cause) = slips::template(line) {
            return Some(cause.into());
        }
    }
    if let Some(character) = slips::odd_character(faulty_line) {
        return Some(character.advice("the document"));
    }
    let character = slips::invisible_character(text)?;
    Some(character.advice("the document"))
}

fn has_bare_schedule(line: &str) -> bool {
    ["schedule: *", "schedule: @", "cron: *", "cron: @"]
        .iter()
        .any(|start| line.contains(start))
}

/// The problem with a document that is valid YAML only by accident. `None` for any that could be an object.
pub fn not_a_manifest(text: &str, document: &Value) -> Option<Problem> {
    let has_type = document["kind"].is_set() && document["apiVersion"].is_set();
    if has_type && document["metadata"]["name"].is_set() {
        return None;
    }
    if document["kind"] == "Status" && document["status"] == "Failure" {
        return Some(refusal(
            "it is an error from the API server, so the export failed",
        ));
    }
    if !has_type && let Some(cause) = of_another_format(text) {
        return Some(refusal(cause));
    }
    // A patch or a list of them may have any keys.
    if document["kind"].is_null() && document["apiVersion"].is_null() {
        return None;
    }
    odd_key(document, FieldPath::default())
        .or_else(|| odd_key(&document["metadata"], "metadata".into()))
}

fn refusal(cause: impl Into<String>) -> Problem {
    Problem::new(Code::NotAnObject, "this is not a Kubernetes object").hint(cause)
}

/// Indentation that is made of odd spaces becomes part of a key.
fn odd_key(holder: &Value, path: FieldPath) -> Option<Problem> {
    // With such a space after its colon, a key and its value are one string.
    if let Some(character) = slips::invisible_character(holder.text()) {
        return Some(refusal(character.advice("this text")).field(path));
    }
    for (key, _) in holder.entries() {
        if let Some(character) = slips::odd_character(key) {
            return Some(refusal(character.advice("this text")).key(path.key(key)));
        }
    }
    None
}

fn of_another_format(text: &str) -> Option<&'static str> {
    let start = text.trim_start();
    let has_line = |prefix: &str| text.lines().any(|line| line.starts_with(prefix));
    if has_line("<<<<<<<") || has_line(">>>>>>>") {
        Some("the file has merge conflict markers")
    } else if has_line("```") {
        Some("remove the Markdown code fence")
    } else if is_lfs_pointer(start.as_bytes()) {
        Some("this is a Git LFS pointer; run `git lfs pull`, or keep manifests out of LFS")
    } else if start.starts_with('<') && !start.starts_with("<<") {
        Some("this is HTML or XML, such as the error page that a failed download leaves")
    } else if ERROR_OUTPUT.iter().any(|words| start.starts_with(words)) {
        Some("this is an error message, so the export or download that made the file failed")
    } else if start.starts_with("$ANSIBLE_VAULT;") || start.starts_with("-----BEGIN ") {
        Some("this is a key or an encrypted file; of encrypted files, beget takes only SOPS's")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use crate::yaml::read;

    const OBJECT: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: db\n";

    #[test]
    fn the_first_hint_names_the_cause() {
        let cases = [
            (OBJECT.replace("  ", "\u{A0}\u{A0}"), "U+00A0"),
            (OBJECT.replace("  ", "\u{3000}"), "U+3000"),
            (OBJECT.replace("name: ", "name:\u{A0}"), "U+00A0"),
            (OBJECT.replace("name", "na\u{200B}me"), "U+200B"),
            (OBJECT.replace("kind", "“kind”"), "curly quote"),
            (OBJECT.replace("  ", "\t"), "tabs"),
            (format!("{OBJECT}\u{FEFF}data: {{}}\n"), "byte-order mark"),
            (format!("{{{{- if .Values.on }}}}\n{OBJECT}"), "Helm"),
            (format!("{OBJECT}{{{{- end }}}}\n"), "Helm"),
            (OBJECT.replace("db", "{{ .Values.name }}"), "Helm"),
            (OBJECT.replace("db", "{{ name }}-db"), "Jinja"),
            (format!("{{% if on %}}\n{OBJECT}"), "Jinja"),
            (format!("{OBJECT}${{EXTRA}}\n"), "postBuild"),
            (format!("{OBJECT}schedule: */5 * * * *\n"), "quote the"),
            (format!("{OBJECT}schedule: @daily\n"), "quote the"),
            (format!("{OBJECT}{OBJECT}"), "`---`"),
            (format!("{OBJECT}>>>>>>> main\n"), "merge conflict"),
            (format!("{OBJECT}# a\u{2028}data: {{}}\n"), "line break"),
            (format!("# a\u{2029}b: c\n---\n{OBJECT}"), "line break"),
            (
                "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n".into(),
                "Git LFS",
            ),
            ("\0GITCRYPT\0abc".into(), "git-crypt unlock"),
            ("<html>\n<h1>404</h1>\n</html>\n".into(), "HTML"),
            ("<!DOCTYPE html>\n<p>\nError: a: b\n".into(), "HTML"),
            ("Error from server (NotFound): no\n".into(), "error message"),
            ("error: a: b: c\n".into(), "error message"),
            (
                r#"{"apiVersion": "v1", "kind": "Status", "status": "Failure"}"#.into(),
                "API server",
            ),
        ];
        for (text, cause) in cases {
            let mut problems = Vec::new();
            read("a.yaml", text.as_bytes(), &mut problems);
            let hint = problems.first().and_then(|problem| problem.hint.as_ref());
            assert!(
                hint.is_some_and(|hint| hint.contains(cause)),
                "{text:?}: {problems:?}"
            );
        }
    }

    #[test]
    fn an_object_may_hold_any_of_these() {
        for rest in [
            "data: {\"a\u{A0}b\": “c”}\n",
            "data:\n  a: |\n    {{ if }}\n    <<<<<<< HEAD\n",
            "data: {a: 'b # \u{2028}c'}\n",
            "# a\u{2028}\n# b\u{2029} # c\n",
        ] {
            let mut problems = Vec::new();
            let documents = read("a.yaml", [OBJECT, rest].concat().as_bytes(), &mut problems);
            assert_eq!((documents.len(), problems), (1, Vec::new()), "{rest}");
        }
    }
}
