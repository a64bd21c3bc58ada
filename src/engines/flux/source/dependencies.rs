//! Adds the dependencies that a chart's folder lacks, as source-controller does before it packages one.

use super::chart::{self, Chart};
use super::{Artifact, Resolver, values, view};
use crate::problem::{Code, Problem};
use crate::remote::Remote;
use crate::remote::version::{Range, Version};
use crate::tree::{self, Entry};
use crate::value::Value;

const SUBCHARTS: &str = "charts";
const IGNORE_FILE: &str = ".helmignore";

/// `folder` is the chart's in `source`. The dependencies of a dependency are not built.
pub fn add_missing(
    resolver: &Resolver,
    chart: &mut Chart,
    source: &Artifact,
    folder: &str,
) -> Result<(), Problem> {
    let wanted = wanted(chart)?;
    if wanted.items().is_empty() {
        return Ok(());
    }
    let vendored = vendored(resolver, chart)?;
    let mut added = Vec::new();
    for dependency in wanted.items() {
        let name = dependency["name"].text();
        if vendored.iter().any(|other| other == name) {
            continue;
        }
        let subchart = find(resolver, dependency, source, folder).map_err(|mut problem| {
            problem.message = format!("the chart's dependency `{name}`: {}", problem.message);
            problem
        })?;
        // Helm goes by a subchart's own name and version, so one copy serves each alias.
        if !added.contains(&subchart.files.recipe) {
            chart.mount(
                &format!("{SUBCHARTS}/dependency-{}", added.len()),
                &subchart.files,
                "",
            );
            added.push(subchart.files.recipe);
        }
    }
    if !added.is_empty() {
        stop_ignoring_subcharts(chart);
    }
    Ok(())
}

/// A lock has the last word. The two `requirements` files are those of Helm 2.
fn wanted(chart: &Chart) -> Result<Value, Problem> {
    for file in ["Chart.lock", "requirements.lock", "requirements.yaml"] {
        if view::entry(&*chart.files.tree, file)?.is_some() {
            let document = values::first(values::documents_of_file(&*chart.files.tree, file)?);
            return Ok(document["dependencies"].clone());
        }
    }
    Ok(chart.metadata["dependencies"].clone())
}

/// The names of the charts in `charts/`.
fn vendored(resolver: &Resolver, chart: &Chart) -> Result<Vec<String>, Problem> {
    let mut names = Vec::new();
    if view::entry(&*chart.files.tree, SUBCHARTS)? != Some(Entry::Folder) {
        return Ok(names);
    }
    for (name, entry) in view::list(&*chart.files.tree, SUBCHARTS)? {
        if name.starts_with(['_', '.']) || (entry != Entry::Folder && !name.ends_with(".tgz")) {
            continue;
        }
        let subchart = chart::at_path(resolver, &chart.files, &tree::join(SUBCHARTS, &name))?;
        names.push(subchart.metadata["name"].text().to_owned());
    }
    Ok(names)
}

fn find(
    resolver: &Resolver,
    dependency: &Value,
    source: &Artifact,
    folder: &str,
) -> Result<Chart, Problem> {
    let name = dependency["name"].text();
    let repository = dependency["repository"].text();
    let range = match &dependency["version"] {
        Value::Null => "*".to_owned(),
        Value::Str(text) => text.to_string(),
        number => number.to_string(),
    };
    let in_subcharts = tree::join(SUBCHARTS, name);
    let local_path = match repository {
        "" => Some(in_subcharts.as_str()),
        url => url.strip_prefix("file://"),
    };
    if let Some(path) = local_path {
        let subchart =
            chart::at_path(resolver, source, &view::confined(&tree::join(folder, path)))?;
        require_version(&subchart, &range)?;
        return Ok(subchart);
    }
    if !repository.contains("://") {
        let message =
            format!("Flux does not know `{repository}`, which is a name from `helm repo add`");
        return Err(Problem::new(Code::InvalidSpec, message)
            .hint("write the repository's URL in Chart.yaml"));
    }
    let remote = Remote::Chart {
        repository: repository.into(),
        name: name.into(),
        version: range,
    };
    chart::fetched(resolver, &remote)
}

fn require_version(subchart: &Chart, range: &str) -> Result<(), Problem> {
    let version = subchart.version();
    let allowed = Range::parse(range)?;
    if Version::parse(&version).is_none_or(|version| allowed.contains(&version)) {
        return Ok(());
    }
    let message = format!("it has version {version}, and `{range}` is wanted");
    Err(Problem::new(Code::InvalidSpec, message)
        .hint("correct Chart.yaml, or run `helm dependency update` for a new Chart.lock"))
}

/// source-controller adds them after it has applied `.helmignore`, and Helm would apply it again.
fn stop_ignoring_subcharts(chart: &mut Chart) {
    let Ok(bytes) = chart.files.tree.read(IGNORE_FILE) else {
        return;
    };
    let text = String::from_utf8_lossy(&bytes);
    let is_for_subcharts = |line: &str| line.trim().trim_matches(['/', '*']) == SUBCHARTS;
    if text.lines().any(is_for_subcharts) {
        let kept: Vec<&str> = text
            .lines()
            .filter(|line| !is_for_subcharts(line))
            .collect();
        chart.replace(IGNORE_FILE, kept.join("\n"));
    }
}
