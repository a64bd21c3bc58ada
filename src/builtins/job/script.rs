//! A step's `script`, which Argo writes to a file, and names at the end of the command line.

use std::sync::LazyLock;

use k8s_openapi::api::core::v1 as core;
use regex::{Captures, Regex};

use crate::builtins::build::refusal;
use crate::builtins::manifest::strings;
use crate::problem::Problem;

const FILE: &str = "/argo/staging/script";
const SHELLS: [&str; 6] = ["ash", "bash", "dash", "ksh", "sh", "zsh"];
const EVALUATING_WITH_E: [&str; 6] = ["Rscript", "julia", "lua", "node", "perl", "ruby"];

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

/// A shell that is given a line of its own would run that, and succeed without the script.
pub fn check_command(command: &[String]) -> Result<(), Problem> {
    let [program, .., option, line] = command else {
        return Ok(());
    };
    let is_a_line = is_short_option(option) && option.contains('c') && !line.starts_with('-');
    if is_shell(program) && is_a_line && !line.contains("$0") {
        let problem = refusal("the shell would run this line, and never the step's `script`");
        return Err(problem.hint("move the line into the script, or name that as `\"$0\"`"));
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

/// Drops an option with which the program would take the file's name for the script, as in `[python, -c]`, or would
/// read an empty standard input and succeed, as in `[bash, -s]`.
fn reading_a_file(mut command: Vec<String>) -> Vec<String> {
    let [program, .., last] = &mut command[..] else {
        return command;
    };
    let name = file_name(program);
    if is_shell(name) && is_short_option(last) {
        *last = last.replace(['c', 's'], "");
    } else if name.starts_with("python") && last == "-uc" {
        *last = "-u".into();
    } else if EVALUATING_WITH_E.contains(&name) && last == "-e" {
        command.pop();
        return command;
    }
    // A program such as `env` or `conda run` may stand before the one that has the option.
    if matches!(last.as_str(), "-" | "-c" | "--eval") {
        command.pop();
    }
    command
}

pub fn is_shell(program: &str) -> bool {
    SHELLS.contains(&file_name(program))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Such as `-c`, or several in one, as in `-euc`.
fn is_short_option(word: &str) -> bool {
    let letters = word.strip_prefix('-');
    letters.is_some_and(|letters| letters.bytes().all(|byte| byte.is_ascii_alphabetic()))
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
                "ls",
                value!({"command": ["sh", "-ce"]}),
                value!(["sh", "-e"]),
            ),
            (
                "ls",
                value!({"command": ["/bin/bash", "-s"]}),
                value!(["/bin/bash"]),
            ),
            (
                "1",
                value!({"command": ["python3", "-"]}),
                value!(["python3"]),
            ),
            (
                "1",
                value!({"command": ["python3", "-uc"]}),
                value!(["python3", "-u"]),
            ),
            ("1", value!({"command": ["node", "-e"]}), value!(["node"])),
            (
                "1",
                value!({"command": ["uv", "run", "python", "-c"]}),
                value!(["uv", "run", "python"]),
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
