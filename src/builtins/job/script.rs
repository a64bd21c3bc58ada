//! A step's `script`, which Argo writes to a file, and names at the end of the command line.

use std::sync::LazyLock;

use k8s_openapi::api::core::v1 as core;
use regex::{Captures, Regex};

use crate::builtins::build::refusal;
use crate::builtins::manifest::strings;
use crate::problem::Problem;

const FILE: &str = "/argo/staging/script";

pub fn check(source: &str) -> Result<(), Problem> {
    if source.trim().is_empty() {
        return Err(refusal("the script is empty"));
    }
    if shebang(source).is_some_and(|words| words.is_empty()) {
        return Err(refusal("the script's `#!` line names no program"));
    }
    let (_, after_last_tag) = source.rsplit_once("}}").unwrap_or(("", source));
    if after_last_tag.contains("{{") {
        let problem = refusal("the script has a `{{` that is never closed, which Argo cannot read");
        return Err(problem.hint("put a space between the braces, or `}}` in a comment after them"));
    }
    Ok(())
}

/// Makes the container run the script, with the container's `args` as the script's.
pub fn run_in(container: &mut core::Container, source: &str) {
    let mut command = match container.command.take() {
        Some(command) => reading_a_file(command),
        None => shebang(source).unwrap_or_else(|| strings(["sh", "-e"])),
    };
    if let Some(args) = container.args.take() {
        command.push(FILE.into());
        command.extend(args);
        command = without_further_arguments(command);
    }
    container.command = Some(command);
}

/// The script travels in an environment variable, in which the kubelet makes `$` of each `$$` outside of `$(…)`.
pub fn escape(source: &str) -> String {
    static EXPANDED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\$|\$\([^)]*\)").expect("a valid pattern"));
    let escaped = EXPANDED.replace_all(source, |found: &Captures| match &found[0] {
        "$$" => "$$$$".to_owned(),
        reference => reference.to_owned(),
    });
    escaped.into_owned()
}

fn shebang(source: &str) -> Option<Vec<String>> {
    let line = source.trim_start().lines().next()?.strip_prefix("#!")?;
    Some(line.split_whitespace().map(String::from).collect())
}

/// With `-c`, as in `[python, -c]` or `[sh, -ec]`, the program would take the file's name for the script.
fn reading_a_file(mut command: Vec<String>) -> Vec<String> {
    if let [program, .., last] = &mut command[..] {
        let is_shell_option =
            program.ends_with("sh") && last.starts_with('-') && !last.starts_with("--");
        if last == "-c" {
            command.pop();
        } else if is_shell_option && last.ends_with('c') {
            last.pop();
        }
    }
    command
}

/// Runs exactly these words, so that the file's name, which Argo adds, is not the script's last argument.
fn without_further_arguments(words: Vec<String>) -> Vec<String> {
    let mut line = String::from("exec");
    for position in 1..=words.len() {
        line.push_str(&format!(" \"${{{position}}}\""));
    }
    let mut command = strings(["sh", "-c", &line, "sh"]);
    command.extend(words);
    command
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Value, value};

    #[test]
    fn only_the_dollars_that_the_kubelet_would_halve_are_doubled() {
        let escaped = escape("kill $$; echo $HOME $(ps $$) $$(a) $");
        assert_eq!(escaped, "kill $$$$; echo $HOME $(ps $$) $$$$(a) $");
    }

    #[test]
    fn the_command_reads_the_script_from_its_file() {
        let cases = [
            ("ls", value!({}), value!(["sh", "-e"])),
            (
                "#!/usr/bin/env python3\r\n",
                value!({}),
                value!(["/usr/bin/env", "python3"]),
            ),
            ("#!/bin/sh", value!({"command": ["bash"]}), value!(["bash"])),
            (
                "1",
                value!({"command": ["python", "-u", "-c"]}),
                value!(["python", "-u"]),
            ),
            (
                "ls",
                value!({"command": ["bash", "-euc"]}),
                value!(["bash", "-eu"]),
            ),
            (
                "1",
                value!({"command": ["python"], "args": ["a b"]}),
                value!([
                    "sh",
                    "-c",
                    r#"exec "${1}" "${2}" "${3}""#,
                    "sh",
                    "python",
                    FILE,
                    "a b"
                ]),
            ),
        ];
        for (source, written, expected) in cases {
            let mut container: core::Container = written.parse().unwrap();
            run_in(&mut container, source);
            assert_eq!(Value::of(&container.command), expected, "{source}");
            assert_eq!(container.args, None);
        }
    }
}
