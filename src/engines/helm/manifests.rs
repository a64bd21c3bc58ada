//! Reads what `helm template` prints.

use serde::{Deserialize, Serialize};

use super::role::Role;
use crate::digest::sha256;
use crate::object::flatten;
use crate::problem::Problem;
use crate::sys::cache::Cache;
use crate::value::{Str, Tagged, Value};
use crate::yaml::{self, Duplicates, Limit, Load};

/// One object, and not a list.
pub struct Manifest {
    pub value: Value,
    /// The file that gives it, after the chart's name.
    pub template: Str,
}

impl Manifest {
    pub fn is_from_crds(&self) -> bool {
        let (_, in_chart) = self.template.split_once('/').unwrap_or_default();
        Role::of(in_chart) == Role::Crds
    }
}

/// A [`Manifest`] in the cache.
#[derive(Serialize, Deserialize)]
struct Kept {
    value: Tagged,
    template: Str,
}

/// Parsing would be the largest part of a run in which Helm need not start, so the objects are cached too.
pub fn read(
    cache: &Cache,
    output: &str,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Manifest>, Problem> {
    let inputs = format!("objects of Helm's output {}", sha256(output));
    if let Some(kept) = cache.recall::<Vec<Kept>>(&inputs) {
        return Ok(kept.into_iter().map(Manifest::from).collect());
    }
    let mut found = Vec::new();
    let manifests = parse(output, &mut found)?;
    // The cache has no form for problems.
    if found.is_empty() {
        cache.keep(&inputs, &Vec::from_iter(manifests.iter().map(Kept::from)));
    }
    warnings.append(&mut found);
    Ok(manifests)
}

impl From<&Manifest> for Kept {
    fn from(manifest: &Manifest) -> Kept {
        Kept {
            value: Tagged::from(&manifest.value),
            template: manifest.template.clone(),
        }
    }
}

impl From<Kept> for Manifest {
    fn from(kept: Kept) -> Manifest {
        Manifest {
            value: kept.value.into(),
            template: kept.template,
        }
    }
}

fn parse(output: &str, warnings: &mut Vec<Problem>) -> Result<Vec<Manifest>, Problem> {
    let mut manifests = Vec::new();
    let mut load = Load::default();
    for (template, text) in by_template(output) {
        for source in yaml::split("helm", text) {
            let parsed = yaml::parse(source, Duplicates::Warn);
            for fault in parsed.problems {
                let problem = in_output(&fault, template);
                if problem.is_error() {
                    return Err(problem);
                }
                warnings.push(problem);
            }
            load.add(parsed.load);
            Limit::REPLY.check(&load)?;
            let Some(document) = parsed.document else {
                continue;
            };
            for item in flatten(document.value) {
                manifests.push(Manifest {
                    value: item.value,
                    template: template.into(),
                });
            }
        }
    }
    Ok(manifests)
}

/// Helm names each document's template in a comment, but a file of `crds/` only once.
fn by_template(output: &str) -> impl Iterator<Item = (&str, &str)> {
    const HEADING: &str = "---\n# Source: ";
    let mut starts = vec![0];
    for (start, _) in output.match_indices(HEADING) {
        if output[..start].ends_with('\n') {
            starts.push(start);
        }
    }
    starts.push(output.len());
    (1..starts.len()).map(move |next| {
        let text = &output[starts[next - 1]..starts[next]];
        let heading = text.strip_prefix(HEADING).unwrap_or_default();
        (heading.lines().next().unwrap_or_default(), text)
    })
}

/// The fault's location is left out, as its line may be a Secret's.
fn in_output(fault: &Problem, template: &str) -> Problem {
    let message = match template {
        "" => format!("in the output of `helm`: {}", fault.message),
        _ => format!("in the output of `helm` from {template}: {}", fault.message),
    };
    Problem::with_severity(fault.severity, fault.code, message)
}
