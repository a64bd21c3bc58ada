//! Makes sure that Helm finds the content of a chart's files, and not what Git leaves in their place.

use crate::problem::Problem;
use crate::tree::{self, Tree, split};

/// `files` are the real paths of all the files of the chart in the folder `top`.
pub fn require_content(tree: &dyn Tree, top: &str, files: &[String]) -> Result<(), Problem> {
    let mut first_unusable = None;
    for file in files {
        match tree::require_content(tree, file) {
            Err(problem) if is_always_loaded(file, top) => return Err(problem),
            Err(problem) if first_unusable.is_none() => first_unusable = Some(problem),
            _ => {}
        }
    }
    // A chart that embeds no file can do without its logo.
    match first_unusable {
        Some(problem) if embeds_files(tree, top, files) => Err(problem),
        _ => Ok(()),
    }
}

fn is_always_loaded(file: &str, top: &str) -> bool {
    // The real path behind a link does not say what the chart takes the file for.
    let Some(path) = tree::below(file, top) else {
        return true;
    };
    let (folder, name) = split(path);
    let has_role = |part: &str| part == "templates" || part == "crds";
    // A linked folder may have been checked out as a file.
    let is_subchart = name == "charts" || split(folder).1 == "charts";
    path.split('/').any(has_role)
        || is_subchart
        || name.ends_with(".tgz")
        || matches!(name, "Chart.yaml" | "values.yaml" | "values.schema.json")
}

fn embeds_files(tree: &dyn Tree, top: &str, files: &[String]) -> bool {
    files.iter().any(|file| {
        is_always_loaded(file, top)
            && String::from_utf8_lossy(&tree.read(file).unwrap_or_default()).contains(".Files")
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Memory;

    const POINTER: &str = "version https://git-lfs.github.com/spec/v1\n";

    #[test]
    fn a_pointer_is_refused_if_helm_may_use_it() {
        let cases = [
            ("c/logo.png", "{{ .Values.a }}", false),
            ("c/data.csv", "{{ .Files.Get \"data.csv\" }}", true),
            ("c/charts/db.tgz", "", true),
            ("c/charts/common", "", true),
            ("c/crds", "", true),
            ("c/crds/a.yaml", "", true),
        ];
        for (pointer, template, is_refused) in cases {
            let files = [(pointer, POINTER), ("c/templates/a.yaml", template)];
            let tree = Memory(files.map(|(path, text)| (path.into(), text.into())).into());
            let paths: Vec<String> = tree.0.keys().cloned().collect();
            let outcome = require_content(&tree, "c", &paths);
            assert_eq!(outcome.is_err(), is_refused, "{pointer}");
        }
    }
}
