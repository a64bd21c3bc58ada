//! A test as data: input files, commands, and all that each command prints.
//!
//! `-- PATH --` starts a file, `$ COMMAND` is followed by its output and any `[exit N]`, and `## ` starts a comment.
//! With `UPDATE=1`, the outputs are rewritten.

use std::sync::Mutex;

use similar::TextDiff;

use super::{ROOT, Repo, is_updating, read_project_file};

/// Several tests may run one script, and none may read it while another rewrites it.
static SCRIPT_FILES: Mutex<()> = Mutex::new(());

/// Declares a test for each script in a folder of `testdata`, and one that fails if a script is left out.
#[macro_export]
macro_rules! scripts {
    ($folder:literal, $run:expr, $($(#[$attribute:meta])? $name:ident)*) => {
        $(#[test]
        $(#[$attribute])?
        fn $name() {
            $run(concat!("testdata/", $folder, "/", stringify!($name), ".txt"));
        })*

        #[test]
        fn every_script_is_run() {
            let listed = [$(concat!(stringify!($name), ".txt")),*];
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/", $folder);
            for entry in std::fs::read_dir(folder).unwrap() {
                let name = entry.unwrap().file_name().into_string().unwrap();
                assert!(!name.ends_with(".txt") || listed.contains(&name.as_str()), "{name} is not run");
            }
        }
    };
}

/// Runs the script at a path from the project's root, and fails unless every command prints what the script says.
pub fn run(repo: &Repo, script: &str) {
    let expected = {
        let _lock = SCRIPT_FILES.lock();
        read_project_file(script)
    };
    let actual = transcript(repo, &expected);
    if actual == expected {
        return;
    }
    if !is_updating() {
        let difference = TextDiff::from_lines(&expected, &actual);
        panic!("{script} differs:\n{}", difference.unified_diff());
    }
    let _lock = SCRIPT_FILES.lock();
    std::fs::write(format!("{ROOT}/{script}"), actual).unwrap();
}

/// The script, with what its commands print now.
fn transcript(repo: &Repo, script: &str) -> String {
    let mut transcript = String::new();
    let mut lines = script.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let mut body = String::new();
        while let Some(next) = lines.next_if(|next| !is_directive(next)) {
            body += next;
        }
        transcript += line;
        if let Some(command) = line.strip_prefix("$ ") {
            transcript += &output_of(repo, command);
            // A blank line before the next step is layout, not output.
            if body == "\n" || body.ends_with("\n\n") {
                transcript.push('\n');
            }
        } else {
            if let Some(path) = file_path(line) {
                repo.write(path, format!("{}\n", body.trim_end_matches('\n')));
            }
            transcript += &body;
        }
    }
    transcript
}

fn output_of(repo: &Repo, command: &str) -> String {
    let (code, printed) = repo.run(command);
    let mut output = String::new();
    for line in printed.trim_end().lines() {
        if is_directive(line) {
            output.push('\\');
        }
        output += line.trim_end();
        output.push('\n');
    }
    if code != 0 {
        output += &format!("[exit {code}]\n");
    }
    output
}

fn is_directive(line: &str) -> bool {
    line.starts_with("$ ") || line.starts_with("## ") || file_path(line).is_some()
}

fn file_path(line: &str) -> Option<&str> {
    line.trim_end().strip_prefix("-- ")?.strip_suffix(" --")
}
