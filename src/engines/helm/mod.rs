//! HelmChart, through `helm template`.

mod content;
pub mod template;

use std::collections::BTreeSet;

use super::Tools;
use super::program::{self, Manifests};
use crate::builtins::{HelmChart, parse_spec};
use crate::config::Kubernetes;
use crate::input::{empty_file, is_left_empty};
use crate::logic::{Context, Expander, Expansion};
use crate::object::{Id, Object, flatten};
use crate::problem::{Code, Problem, has_errors};
use crate::schema::Catalog;
use crate::secrets;
use crate::tree::{self, Entry, Tree};
use crate::value::{Value, value};
use crate::yaml::{self, Duplicates};

/// Helm reads every number in a values file as a float, and from here up prints it with an exponent, as in `3e+07`.
const SMALLEST_WITH_EXPONENT: u64 = 1_000_000;

pub struct Helm {
    pub tools: Tools,
    /// The CRDs that are known before anything expands.
    pub catalog: Catalog,
    pub kubernetes: Kubernetes,
}

impl Expander for Helm {
    fn expand(&self, parent: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        let spec: HelmChart = parse_spec(parent)?;
        let chart = local_chart(&*self.tools.files, &spec.chart)
            .map_err(|problem| problem.field("spec.chart"))?;
        let own_values = Value::of(&spec.values);
        let mut command = self.template_command(&parent.id, &spec, &chart);
        command.extend(values_flags(
            &*self.tools.files,
            &spec.values_files,
            &own_values,
        )?);
        let stdin = yaml::emit(&own_values).into_bytes();
        let mut result = program::manifests(&self.tools.files.on_disk()?, &command, stdin);
        program::redact(&mut result, || {
            secret_values(&*self.tools.files, &spec, &chart)
        });
        let mut expansion = without_release_hooks(result?);
        let empty = empty_values_files(&*self.tools.files, &spec.values_files, &chart)?;
        expansion.warnings.extend(empty);
        Ok(expansion)
    }

    fn is_external(&self) -> bool {
        true
    }
}

impl Helm {
    fn template_command(&self, parent: &Id, spec: &HelmChart, chart: &str) -> Vec<String> {
        let release = spec.release_name.as_deref().unwrap_or(&parent.name);
        let kube_version = match &spec.kube_version {
            Some(own) => own.clone(),
            None => self.kubernetes.to_string(),
        };
        let mut command = vec![
            "helm".to_owned(),
            "template".to_owned(),
            release.to_owned(),
            format!("./{chart}"),
            "--include-crds".to_owned(),
            format!("--namespace={}", parent.namespace),
            format!("--kube-version={kube_version}"),
        ];
        for api_version in self.catalog.api_versions().iter().chain(&spec.api_versions) {
            command.push(format!("--api-versions={api_version}"));
        }
        command
    }
}

/// Helm quotes a value that breaks a template or the chart's schema, and any may be meant for a Secret.
fn secret_values(tree: &dyn Tree, spec: &HelmChart, chart: &str) -> secrets::Values {
    let mut values = secrets::Values::default();
    values.add_chart_values(&Value::of(&spec.values));
    for file in &spec.values_files {
        let bytes = tree::read_inside(tree, file).unwrap_or_default();
        let text = yaml::decode(file, &bytes).unwrap_or_default();
        let mut problems = Vec::new();
        for document in yaml::read_text(file, &text, Duplicates::Refuse, &mut problems) {
            values.add_chart_values(&document.value);
        }
        if !problems.is_empty() {
            values.add_broken_chart_values(&text);
        }
    }
    let defaults = tree::join(chart, "values.yaml");
    let bytes = tree::read_inside(tree, &defaults).unwrap_or_default();
    for document in yaml::read(&defaults, &bytes, &mut Vec::new()) {
        values.add_credentials(&document.value);
    }
    values
}

/// The flags that give Helm each file of values, and then the parent's own values on stdin.
fn values_flags(
    tree: &dyn Tree,
    files: &[String],
    own_values: &Value,
) -> Result<Vec<String>, Problem> {
    let mut flags = Vec::new();
    let mut merged = value!({});
    let mut problems = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let bytes = tree::read_inside(tree, file)
            .map_err(|problem| problem.field(format!("spec.valuesFiles[{index}]")))?;
        let text = yaml::decode(file, &bytes)?;
        for document in yaml::read_text(file, &text, Duplicates::Warn, &mut problems) {
            merged.merge(&document.value);
        }
        // Helm reads this flag as CSV, so a comma in a path needs the quotes.
        let real_path = tree::resolve(tree, file)?.path;
        flags.push(format!("--values=\"./{}\"", real_path.replace('"', "\"\"")));
    }
    // Helm may read a file that beget cannot, and then nobody here knows which file's value wins.
    if has_errors(&problems) {
        merged = value!({});
    }
    merged.merge(own_values);
    flags.push("--values=-".into());
    set_large_integers(&merged, "", &mut flags);
    Ok(flags)
}

/// A warning for each, but for the chart's own defaults.
fn empty_values_files(
    tree: &dyn Tree,
    files: &[String],
    chart: &str,
) -> Result<Vec<Problem>, Problem> {
    let defaults = tree::join(chart, "values.yaml");
    let mut warnings = Vec::new();
    for file in files {
        let path = tree::resolve(tree, file)?.path;
        if path != defaults && is_left_empty(&path, &tree::read_inside(tree, &path)?) {
            warnings.push(empty_file(&path).hint(
                "the chart is rendered without any values that it held; if that is meant, write `{}` in it",
            ));
        }
    }
    Ok(warnings)
}

/// Repeats each large integer with `--set`, which keeps it an integer.
fn set_large_integers(value: &Value, path: &str, flags: &mut Vec<String>) {
    match value {
        Value::Int(number) if number.unsigned_abs() >= SMALLEST_WITH_EXPONENT => {
            flags.push(format!("--set={path}={number}"));
        }
        Value::List(items) => {
            for (index, item) in items.iter().enumerate() {
                set_large_integers(item, &format!("{path}[{index}]"), flags);
            }
        }
        Value::Map(fields) => {
            for (key, field) in fields.iter() {
                set_large_integers(field, &path_to_key(path, key), flags);
            }
        }
        _ => {}
    }
}

/// Adds a key to a path in the syntax of `--set`, where a backslash escapes the next character.
fn path_to_key(parent: &str, key: &str) -> String {
    let mut path = parent.to_owned();
    if !path.is_empty() {
        path.push('.');
    }
    for character in key.chars() {
        if !character.is_alphanumeric() {
            path.push('\\');
        }
        path.push(character);
    }
    path
}

/// An applier has no release to test, delete or roll back, and would run such a hook at once.
fn without_release_hooks(manifests: Manifests) -> Expansion {
    let mut expansion = Expansion {
        warnings: manifests.warnings,
        ..Expansion::default()
    };
    for item in manifests.documents.into_iter().flat_map(flatten) {
        let child = item.value;
        let hooks = child["metadata"]["annotations"]["helm.sh/hook"].text();
        if hooks.is_empty() || hooks.contains("install") || hooks.contains("upgrade") {
            expansion.children.push(child);
            continue;
        }
        let kind = child["kind"].text();
        let name = child["metadata"]["name"].text();
        let message = format!("the chart's `{hooks}` hook is dropped: {kind} {name}");
        let warning = Problem::new(Code::HelmHook, message).field("spec.chart");
        expansion.warnings.push(warning);
    }
    expansion
}

/// The real path of a chart, unless it is remote, or it or any link below it leads out of the repository.
fn local_chart(tree: &dyn Tree, chart: &str) -> Result<String, Problem> {
    if chart.contains("://") {
        let message = "a chart must be a folder or an archive in the repository";
        return Err(Problem::new(Code::OutsideRepository, message)
            .hint("fetch it with `helm pull`, and commit it"));
    }
    let resolved = tree::resolve(tree, chart)?;
    if resolved.entry == Entry::Folder {
        let files = files_inside(tree, &resolved.path)?;
        content::require_content(tree, &resolved.path, &files)?;
    } else {
        tree::require_content(tree, &resolved.path)?;
    }
    Ok(resolved.path)
}

/// The real paths of the files below `top`. A link may not lead out of the repository.
fn files_inside(tree: &dyn Tree, top: &str) -> Result<Vec<String>, Problem> {
    let mut files = Vec::new();
    let mut folders = vec![top.to_owned()];
    let mut seen = BTreeSet::new();
    while let Some(folder) = folders.pop() {
        if !seen.insert(folder.clone()) {
            continue;
        }
        let entries = tree
            .list(&folder)
            .map_err(|error| Problem::io("read", &folder, &error))?;
        for (name, entry) in entries {
            let path = tree::join(&folder, &name);
            match entry {
                Entry::Folder => folders.push(path),
                Entry::Link(_) => {
                    let target = tree::resolve(tree, &path)?;
                    if target.entry == Entry::Folder {
                        folders.push(target.path);
                    } else {
                        files.push(target.path);
                    }
                }
                Entry::File => files.push(path),
                Entry::Other => {}
            }
        }
    }
    Ok(files)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Memory;

    #[test]
    fn the_large_integers_that_win_are_set_again() {
        let files = [
            ("a.yaml", "{size: 30000000, small: 999999}"),
            ("b,\"c\".yaml", "{size: 1}"),
            ("broken.yaml", "{"),
        ];
        let tree = Memory(files.map(|(path, text)| (path.into(), text.into())).into());
        let cases: [(&str, &[&str], Value, &[&str]); 5] = [
            (
                "in a file",
                &["a.yaml"],
                value!({}),
                &[
                    r#"--values="./a.yaml""#,
                    "--values=-",
                    "--set=size=30000000",
                ],
            ),
            (
                "a later file wins",
                &["a.yaml", "b,\"c\".yaml"],
                value!({}),
                &[
                    r#"--values="./a.yaml""#,
                    r#"--values="./b,""c"".yaml""#,
                    "--values=-",
                ],
            ),
            (
                "the parent wins",
                &["a.yaml"],
                value!({"size": 2}),
                &[r#"--values="./a.yaml""#, "--values=-"],
            ),
            (
                "a file that cannot be read",
                &["broken.yaml", "a.yaml"],
                value!({}),
                &[
                    r#"--values="./broken.yaml""#,
                    r#"--values="./a.yaml""#,
                    "--values=-",
                ],
            ),
            (
                "nested, under a key with a dot",
                &[],
                value!({"a.b": [{"c": -1_000_000}]}),
                &["--values=-", r"--set=a\.b[0].c=-1000000"],
            ),
        ];
        for (name, files, own_values, expected) in cases {
            let files: Vec<String> = files.iter().map(|file| file.to_string()).collect();
            assert_eq!(
                values_flags(&tree, &files, &own_values).unwrap(),
                expected,
                "{name}"
            );
        }
    }
}
