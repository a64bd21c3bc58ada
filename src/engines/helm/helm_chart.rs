//! The logic of a HelmChart.

use super::template::{Chart, Numbers, Release, Templated, ValuesFile, template};
use crate::builtins::{HelmChart, parse_spec};
use crate::engines::Tools;
use crate::input::{empty_file, is_left_empty};
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem, has_errors};
use crate::remote::Remote;
use crate::secrets;
use crate::tree::{self, Entry, Tree};
use crate::value::{Value, value};
use crate::yaml::{self, Duplicates};

pub struct Helm(pub Tools);

impl Expander for Helm {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let Helm(tools) = self;
        let spec: HelmChart = parse_spec(parent)?;
        let chart = match &spec.repository {
            Some(repository) => remote_chart(tools, repository, &spec)?,
            None => local_chart(tools, &spec)?,
        };
        let values = Value::of(&spec.values);
        let files = read_values_files(&*tools.files, &spec.values_files)?;
        let merged = merge_values(&files, &values)?;
        let name = spec.release_name.as_deref().unwrap_or(&parent.id.name);
        let release = Release {
            values_files: &files,
            numbers: Numbers::ExactInPrint(&merged),
            kube_version: spec.kube_version.as_deref(),
            api_versions: &spec.api_versions,
            is_packaged: spec.repository.is_some(),
            ..Release::new(name, &parent.id.namespace, &values)
        };
        let mut templated = match template(tools, context, &chart, &release) {
            Ok(templated) => templated,
            Err(problem) if is_about_files(&problem) => {
                return Err(problem.field("spec.chart").into());
            }
            Err(problem) => {
                let mut problems = vec![problem];
                secrets::redact(&mut problems, &secret_values(&chart, &release));
                return Err(problems);
            }
        };
        if !templated.warnings.is_empty() {
            secrets::redact(&mut templated.warnings, &secret_values(&chart, &release));
        }
        let mut expansion = without_release_hooks(templated);
        expansion
            .warnings
            .extend(empty_values_files(&files, &chart));
        Ok(expansion)
    }

    fn is_external(&self) -> bool {
        true
    }
}

fn local_chart(tools: &Tools, spec: &HelmChart) -> Result<Chart, Problem> {
    if spec.chart.contains("://") {
        let message = "`chart` is a path or a name, and not a URL";
        return Err(Problem::new(Code::OutsideRepository, message)
            .field("spec.chart")
            .hint("put the repository's URL in `repository`, and the chart's name in `chart`"));
    }
    if spec.version.is_some() {
        return Err(
            Problem::new(Code::InvalidSpec, "`version` needs `repository`")
                .field("spec.version")
                .hint("name the chart's repository, or remove `version` if `chart` is a path"),
        );
    }
    let resolved =
        tree::resolve(&*tools.files, &spec.chart).map_err(|problem| problem.field("spec.chart"))?;
    Ok(Chart {
        tree: tools.files.clone(),
        path: resolved.path,
        digest: None,
    })
}

fn remote_chart(tools: &Tools, repository: &str, spec: &HelmChart) -> Result<Chart, Problem> {
    let remote = Remote::Chart {
        repository: repository.to_owned(),
        name: spec.chart.clone(),
        version: spec.version.clone().unwrap_or_else(|| "*".into()),
    };
    let fetched = tools
        .sources
        .open(&remote)
        .map_err(|problem| problem.field("spec.chart"))?;
    // The archive's folder need not be named as the repository names the chart.
    let path = match fetched.files.list("").as_deref() {
        Ok([(only, Entry::Folder)]) => only.clone(),
        _ => spec.chart.clone(),
    };
    Ok(Chart {
        tree: fetched.files,
        path,
        digest: Some(fetched.digest),
    })
}

fn is_about_files(problem: &Problem) -> bool {
    matches!(
        problem.code,
        Code::Io | Code::MissingPath | Code::NotCheckedOut | Code::OutsideRepository
    )
}

fn read_values_files(tree: &dyn Tree, paths: &[String]) -> Result<Vec<ValuesFile>, Problem> {
    let mut files = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let content = tree::read_inside(tree, path)
            .map_err(|problem| problem.field(format!("spec.valuesFiles[{index}]")))?;
        let path = tree::resolve(tree, path)?.path;
        files.push(ValuesFile { path, content });
    }
    Ok(files)
}

/// Those that are known to win.
fn merge_values(files: &[ValuesFile], own: &Value) -> Result<Value, Problem> {
    let mut merged = value!({});
    let mut problems = Vec::new();
    for file in files {
        let text = yaml::decode(&file.path, &file.content)?;
        for document in yaml::read_text(&file.path, &text, Duplicates::Warn, &mut problems) {
            merged.merge(&document.value);
        }
    }
    // Helm may read a file that beget cannot, and then nobody here knows which file's value wins.
    if has_errors(&problems) {
        merged = value!({});
    }
    merged.merge(own);
    Ok(merged)
}

/// Helm quotes a value that breaks a template or the chart's schema, and any may be meant for a Secret.
fn secret_values(chart: &Chart, release: &Release) -> secrets::Values {
    let mut values = secrets::Values::default();
    values.add_chart_values(release.values);
    for file in release.values_files {
        let text = yaml::decode(&file.path, &file.content).unwrap_or_default();
        let mut problems = Vec::new();
        for document in yaml::read_text(&file.path, &text, Duplicates::Refuse, &mut problems) {
            values.add_chart_values(&document.value);
        }
        if !problems.is_empty() {
            values.add_broken_chart_values(&text);
        }
    }
    if let Ok(Some(defaults)) = chart.file("values.yaml") {
        for document in yaml::read("values.yaml", &defaults, &mut Vec::new()) {
            values.add_credentials(&document.value);
        }
    }
    values
}

/// A warning for each, but for the chart's own defaults.
fn empty_values_files(files: &[ValuesFile], chart: &Chart) -> Vec<Problem> {
    let defaults = tree::join(&chart.path, "values.yaml");
    let mut warnings = Vec::new();
    for file in files {
        if file.path != defaults && is_left_empty(&file.path, &file.content) {
            warnings.push(empty_file(&file.path).hint(
                "the chart is rendered without any values that it held; if that is meant, write `{}` in it",
            ));
        }
    }
    warnings
}

/// An applier has no release to test, delete or roll back, and would run such a hook at once.
fn without_release_hooks(templated: Templated) -> Expansion {
    let mut expansion = Expansion {
        warnings: templated.warnings,
        is_repeatable: !templated.may_vary,
        ..Expansion::default()
    };
    for crd in &templated.crds {
        if crd["kind"].text() == "CustomResourceDefinition" {
            expansion
                .chart_crds
                .insert(crd["metadata"]["name"].text().into());
        }
    }
    for child in templated.crds.into_iter().chain(templated.manifests) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_values_that_surely_win_are_merged() {
        let cases: [(&str, &[&str], Value); 3] = [
            (
                "a later file wins",
                &["{a: 1, b: 1}", "{a: 2}"],
                value!({"a": 2, "b": 1, "own": 3}),
            ),
            ("the parent wins", &["{own: 1}"], value!({"own": 3})),
            (
                "a file that cannot be read",
                &["{", "{a: 1}"],
                value!({"own": 3}),
            ),
        ];
        for (name, texts, expected) in cases {
            let file = |text: &&str| ValuesFile {
                path: "values.yaml".into(),
                content: text.as_bytes().into(),
            };
            let files: Vec<ValuesFile> = texts.iter().map(file).collect();
            assert_eq!(
                merge_values(&files, &value!({"own": 3})).unwrap(),
                expected,
                "{name}"
            );
        }
    }
}
