//! A test as data: input files, commands, and all that each command prints.
//!
//! `-- PATH --` starts a file, `$ COMMAND` is followed by its output and any `[exit N]`, and `## ` starts a comment.
//! With `UPDATE=1`, the outputs are rewritten.

use super::{ROOT, Repo};

/// Declares a test for each script in a folder of `testdata`, and one that fails if a script is left out.
#[macro_export]
macro_rules! scripts {
    ($folder:literal, $run:expr, $($name:ident)*) => {
        $(#[test]
        fn $name() {
            $run(concat!("testdata/", $folder, "/", stringify!($name), ".txt"));
        })*

        #[test]
        fn every_script_is_run() {
            let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/", $folder)).unwrap();
            let mut found: Vec<String> = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
            found.retain(|name| name.ends_with(".txt") && ![$(concat!(stringify!($name), ".txt")),*].contains(&name.as_str()));
            assert_eq!(found, Vec::<String>::new());
        }
    };
}

pub fn run(repo: &Repo, script: &str) {
    let path = format!("{ROOT}/{script}");
    let expected = std::fs::read_to_string(&path).unwrap();
    let file_name = |line: &'_ str| {
        line.trim_end()
            .strip_prefix("-- ")
            .and_then(|rest| rest.strip_suffix(" --"))
            .map(String::from)
    };
    let is_directive =
        |line: &str| line.starts_with("$ ") || line.starts_with("## ") || file_name(line).is_some();
    let (mut lines, mut actual) = (expected.split_inclusive('\n').peekable(), String::new());
    while let Some(line) = lines.next() {
        let body: String =
            std::iter::from_fn(|| lines.next_if(|line| !is_directive(line))).collect();
        actual += line;
        if let Some(command) = line.strip_prefix("$ ") {
            let (code, output) = repo.run(command);
            actual.extend(output.trim_end().lines().map(|line| {
                format!(
                    "{}{}\n",
                    if is_directive(line) { "\\" } else { "" },
                    line.trim_end()
                )
            }));
            actual.extend((code != 0).then(|| format!("[exit {code}]\n")));
            actual.extend((body.ends_with("\n\n") || body == "\n").then_some('\n'));
        } else {
            file_name(line)
                .map(|name| repo.write(&name, format!("{}\n", body.trim_end_matches('\n'))));
            actual += &body;
        }
    }
    if std::env::var_os("UPDATE").is_some() {
        return std::fs::write(path, actual).unwrap();
    }
    assert!(
        actual == expected,
        "{script} differs:\n{}",
        similar::TextDiff::from_lines(&expected, &actual).unified_diff()
    );
}
