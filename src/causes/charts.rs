//! What has changed of a chart: its version, or else its files.

use std::collections::BTreeSet;

use super::files::FileEdits;
use super::suspects::{MOST_SUSPECTS, Suspect};
use super::traces::Traces;
use crate::compare::{Cause, Event};
use crate::remote::{Lock, Remote};
use crate::rendered::ReleaseFacts;
use crate::tree::{self, Tree, join, normalize};
use crate::value::Value;
use crate::yaml;

/// By the `spec` of a HelmChart.
pub fn of_helm_chart(files: &FileEdits, earlier: &Value, spec: &Value) -> Vec<Suspect> {
    let before = edition(files.earlier, earlier);
    let after = edition(files.today, spec);
    let mut suspects = Vec::new();
    if let (Some(before), Some(after)) = (&before, &after) {
        suspects.extend(bump(before, after));
    }
    let is_bumped = !suspects.is_empty();
    let chart = normalize(spec["chart"].text());
    if !is_bumped && spec["repository"].is_null() {
        suspects.extend(edited_files(files, &chart));
    }
    for path in spec["valuesFiles"].items() {
        if !is_bumped || !tree::is_within(&normalize(path.text()), &chart) {
            suspects.extend(files.at(path.text()));
        }
    }
    suspects
}

/// For a previewed HelmRelease, which has read `paths`.
pub fn of_release(
    files: &FileEdits,
    before: &ReleaseFacts,
    after: &ReleaseFacts,
    paths: &BTreeSet<&String>,
) -> Vec<Suspect> {
    // After a `+`, Flux adds the commit or the generation.
    let edition = |release: &ReleaseFacts| Edition {
        name: release.chart.to_string(),
        version: release.version.split('+').next().unwrap_or_default().into(),
    };
    let mut suspects = Vec::from_iter(bump(&edition(before), &edition(after)));
    let is_bumped = !suspects.is_empty();
    for path in paths {
        let is_chart = matches!(files.today.entry(&join(path, "Chart.yaml")), Ok(Some(_)));
        if !is_bumped || !is_chart {
            suspects.extend(edited_files(files, path));
        }
    }
    suspects
}

struct Edition {
    name: String,
    version: String,
}

fn edition(files: &dyn Tree, spec: &Value) -> Option<Edition> {
    let chart = spec["chart"].text();
    if let Some(repository) = spec["repository"].as_str() {
        let remote = Remote::Chart {
            repository: repository.into(),
            name: chart.into(),
            version: spec["version"].as_str().unwrap_or("*").into(),
        };
        let pin = Lock::read(files).ok()?.0.remove(&remote);
        let written = || spec["version"].as_str().map(String::from);
        return Some(Edition {
            name: chart.into(),
            version: pin.map(|pin| pin.version).or_else(written)?,
        });
    }
    let path = join(chart, "Chart.yaml");
    let bytes = tree::read_inside(files, &path).ok()?;
    let metadata = yaml::read_one(&path, &bytes).ok()?.value;
    Some(Edition {
        name: metadata["name"].as_str()?.into(),
        version: metadata["version"].as_str()?.into(),
    })
}

fn bump(before: &Edition, after: &Edition) -> Option<Suspect> {
    if before.name != after.name || before.version == after.version {
        return None;
    }
    let traces = Traces::between(
        &before.version.as_str().into(),
        &after.version.as_str().into(),
    );
    let cause = Cause::Chart {
        name: after.name.clone(),
        before: before.version.clone(),
        after: after.version.clone(),
    };
    Some(Suspect::new(cause, traces))
}

/// Many files go by their folder.
fn edited_files(files: &FileEdits, path: &str) -> Vec<Suspect> {
    let mut suspects = files.at(path);
    let is_for_people = |suspect: &Suspect| {
        let name = suspect.cause.name().unwrap_or_default();
        name.ends_with(".md") || name.ends_with("/NOTES.txt")
    };
    suspects.retain(|suspect| !is_for_people(suspect));
    if suspects.len() <= MOST_SUSPECTS / 2 {
        return suspects;
    }
    let cause = Cause::File {
        path: format!("{path}/"),
        event: Event::Changed,
    };
    vec![Suspect::new(cause, Traces::default())]
}
