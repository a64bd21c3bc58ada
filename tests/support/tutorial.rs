//! Follows docs/tutorial.md as its reader would.
//!
//! A `sh` block is run, and the `text` block after it is what it prints. Its last command exits with 0 unless a comment
//! says otherwise. A `diff` block edits the file that the paragraph before it names first. With `UPDATE=1`, the `text`
//! blocks are rewritten.

use similar::TextDiff;

use super::{ROOT, Repo, is_updating, read_project_file};

const PAGE: &str = "docs/tutorial.md";

pub fn follow(repo: &Repo) {
    let expected = read_project_file(PAGE);
    let actual = with_real_output(repo, &expected);
    if actual == expected {
        return;
    }
    let difference = TextDiff::from_lines(&expected, &actual);
    assert!(is_updating(), "{}", difference.unified_diff());
    std::fs::write(format!("{ROOT}/{PAGE}"), actual).unwrap();
}

fn with_real_output(repo: &Repo, page: &str) -> String {
    let mut parts: Vec<String> = page.split("```").map(String::from).collect();
    let mut printed = String::new();
    for index in (1..parts.len()).step_by(2) {
        let block = parts[index].clone();
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                assert_eq!(printed, "", "the tutorial does not show this");
                printed = run(repo, commands);
            }
            ("diff", lines) => edit(repo, file_named_in(&parts[index - 1]), lines),
            ("text", _) => {
                parts[index] = format!("text\n{}\n", printed.trim_end());
                printed.clear();
            }
            (other, _) => panic!("a block of {other} cannot be followed"),
        }
    }
    parts.join("```")
}

fn run(repo: &Repo, commands: &str) -> String {
    let expected_code = match commands.split_once("# exits with ") {
        Some((_, code)) => code.trim().parse().unwrap(),
        None => 0,
    };
    let (code, printed) = repo.run(&format!("set -e\n{commands}"));
    assert_eq!(code, expected_code, "{commands}{printed}");
    printed
}

fn file_named_in(prose: &str) -> &str {
    let paragraph = prose.trim_end().rsplit("\n\n").next().unwrap();
    paragraph.split('`').nth(1).unwrap()
}

fn edit(repo: &Repo, file: &str, lines: &str) {
    let side = |sign: char| -> String {
        let signed = lines.split_inclusive('\n');
        signed.filter_map(|line| line.strip_prefix(sign)).collect()
    };
    let text = repo.read(file);
    assert_eq!(text.matches(&side('-')).count(), 1, "{file}: {lines}");
    repo.write(file, text.replace(&side('-'), &side('+')));
}
