//! HelmChart, through `helm template`.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::builtins::{HelmChart, parse_spec};
use crate::logic::{Context, Expander, Expansion};
use crate::object::{Object, flatten, join_api_version};
use crate::problem::{Code, Problem};
use crate::schema::Catalog;
use crate::sys::Files;
use crate::tree::{self, Entry, Tree};
use crate::value::{Value, value};
use crate::yaml::{self, Duplicates};

/// Part of the output, so it does not follow beget's schemas or the `helm` at hand.
const KUBE_VERSION: &str = "1.34.0";

pub struct Helm {
    pub files: Arc<dyn Files>,
    /// The CRDs that are known before anything expands.
    pub catalog: Catalog,
}

impl Expander for Helm {
    fn expand(&self, parent: &Object, _: &Context) -> Result<Expansion, Vec<Problem>> {
        let spec: HelmChart = parse_spec(parent)?;
        if spec.chart.contains("://") {
            let problem = Problem::new(
                Code::OutsideRepository,
                "a chart must be a folder or an archive in the repository",
            );
            return Err(problem
                .field("spec.chart")
                .hint("fetch it with `helm pull`, and commit it")
                .into());
        }
        let chart = stays_inside(&*self.files, &spec.chart)
            .map_err(|problem| problem.field("spec.chart"))?;
        let release = spec.release_name.as_deref().unwrap_or(&parent.id.name);
        let version = spec.kube_version.as_deref().unwrap_or(KUBE_VERSION);
        let mut words = [
            "helm",
            "template",
            release,
            &format!("./{chart}"),
            "--include-crds",
        ]
        .map(String::from)
        .to_vec();
        words.extend([
            format!("--namespace={}", parent.id.namespace),
            format!("--kube-version={version}"),
        ]);
        words.extend(
            self.api_versions()
                .iter()
                .chain(&spec.api_versions)
                .map(|version| format!("--api-versions={version}")),
        );
        let (own, mut merged) = (Value::of(&spec.values), Some(value!({})));
        for (index, file) in spec.values_files.iter().enumerate() {
            let place = |problem: Problem| problem.field(format!("spec.valuesFiles[{index}]"));
            let text = yaml::decode(file, &tree::read_inside(&*self.files, file).map_err(place)?)?;
            let mut problems = Vec::new();
            let documents = yaml::read_text(file, &text, Duplicates::Warn, &mut problems);
            merged = merged.filter(|_| !crate::problem::has_errors(&problems));
            merged.iter_mut().for_each(|merged| {
                documents
                    .iter()
                    .for_each(|document| merged.merge(&document.value))
            });
            words.push(format!(
                "--values=\"./{}\"",
                tree::resolve(&*self.files, file)?.0.replace('"', "\"\"")
            ));
        }
        let mut merged = merged.unwrap_or_default();
        merged.merge(&own);
        words.push("--values=-".into());
        large_integers(&merged, "", &mut words);
        let mut expansion = Expansion::default();
        let printed = super::manifests(
            &self.files.on_disk()?,
            &words,
            yaml::emit(&own).into(),
            &mut expansion.warnings,
        )?;
        for (_, child) in printed.into_iter().flat_map(flatten) {
            // An applier has no release to test, delete or roll back, and would run such a hook at once.
            let hooks = child["metadata"]["annotations"]["helm.sh/hook"].text();
            if hooks.is_empty() || hooks.contains("install") || hooks.contains("upgrade") {
                expansion.children.push(child);
            } else {
                let message = format!(
                    "the chart's `{hooks}` hook is dropped: {} {}",
                    child["kind"].text(),
                    child["metadata"]["name"].text()
                );
                expansion
                    .warnings
                    .push(Problem::new(Code::HelmHook, message).field("spec.chart"));
            }
        }
        Ok(expansion)
    }

    fn is_external(&self) -> bool {
        true
    }
}

impl Helm {
    /// What a cluster with these schemas would report: `group/version` and `group/version/Kind`.
    fn api_versions(&self) -> BTreeSet<String> {
        let served = self.catalog.kinds().flat_map(|of| {
            self.catalog
                .versions(of)
                .into_iter()
                .map(move |version| (of, join_api_version(&of.group, version)))
        });
        served
            .flat_map(|(of, version)| [format!("{version}/{}", of.kind), version])
            .collect()
    }
}

/// Helm reads every number in a values file as a float, and prints 30000000 as `3e+07`. `--set` keeps an integer.
fn large_integers(value: &Value, path: &str, words: &mut Vec<String>) {
    if value
        .as_int()
        .is_some_and(|number| number.unsigned_abs() >= 1_000_000)
    {
        words.push(format!("--set={path}={value}"));
    }
    for (index, item) in value.items().iter().enumerate() {
        large_integers(item, &format!("{path}[{index}]"), words);
    }
    for (key, field) in value.entries() {
        let escaped: String = key
            .chars()
            .flat_map(|c| {
                (!c.is_alphanumeric())
                    .then_some('\\')
                    .into_iter()
                    .chain([c])
            })
            .collect();
        large_integers(
            field,
            &if path.is_empty() {
                escaped
            } else {
                format!("{path}.{escaped}")
            },
            words,
        );
    }
}

/// The real path of a file or folder, unless it or any link below it leads out of the repository.
fn stays_inside(tree: &dyn Tree, path: &str) -> Result<String, Problem> {
    let start = tree::resolve(tree, path)?;
    let (mut todo, mut seen) = (vec![start.clone()], BTreeSet::new());
    while let Some((folder, entry)) = todo.pop() {
        if entry == Entry::Folder && seen.insert(folder.clone()) {
            for (name, entry) in tree
                .list(&folder)
                .map_err(|error| Problem::io("read", &folder, &error))?
            {
                let path = tree::join(&folder, &name);
                todo.push(if let Entry::Link(_) = entry {
                    tree::resolve(tree, &path)?
                } else {
                    (path, entry)
                });
            }
        }
    }
    Ok(start.0)
}
