//! A HelmRelease, as helm-controller renders it.

mod failure;
mod fields;
mod hooks;
mod post_render;
mod render;
mod strvals;
mod values;

use std::collections::BTreeSet;

use super::source::chart::{self, Chart};
use super::source::declared::Declared;
use super::source::{self, Resolver};
use crate::digest::{digest, sha256};
use crate::engines::Tools;
use crate::logic::{Context, Expander, Expansion};
use crate::object::{GroupKind, Id, Object};
use crate::placeholder;
use crate::problem::{Code, Problem, Severity};
use crate::rendered::{Manager, ReleaseFacts, Upgrade};
use crate::secrets;
use crate::tree;
use crate::value::{Str, Value};
use render::Rendering;
use values::Values;

/// Helm's limit.
const LONGEST_NAME: usize = 53;
const HASH_DIGITS: usize = 12;

pub struct HelmRelease(pub Tools);

impl Expander for HelmRelease {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let decrypted = parent
            .is_encrypted()
            .then(|| placeholder::decrypted(parent));
        let parent = decrypted.as_ref().unwrap_or(parent);
        let mut problems = fields::check(parent)?;
        if context.is_preview {
            problems.extend(fields::preserved_values(parent));
        }
        let result = self.release(parent, context, &mut problems);
        match result {
            Ok(mut expansion) if context.is_preview || !problems.iter().any(is_unknown) => {
                expansion.warnings.extend(problems);
                return Ok(expansion);
            }
            Ok(_) => {}
            Err(problem) => problems.push(problem),
        }
        if !context.is_preview {
            problems = problems.into_iter().map(refuse_unknown).collect();
        }
        Err(problems)
    }

    fn is_external(&self) -> bool {
        true
    }

    fn manager(&self) -> Manager {
        Manager::HelmController
    }
}

impl HelmRelease {
    fn release(
        &self,
        parent: &Object,
        context: &Context,
        warnings: &mut Vec<Problem>,
    ) -> Result<Expansion, Problem> {
        let HelmRelease(tools) = self;
        let release = Declared::in_parent(parent.id.clone(), parent.value["spec"].clone(), "spec");
        if release.spec["kubeConfig"].is_set() {
            let message = "this release goes to another cluster, so its children are not shown";
            return Err(Problem::new(Code::NotFollowed, message).key("spec.kubeConfig"));
        }
        // Both are read before either may fail, so that a change to each shows.
        let values = Values::gather(&release, context, warnings);
        let chart = find_chart(&Resolver::new(tools, context), &release)?;
        if values.is_err() {
            context
                .surroundings
                .note_content(&chart.content_digest(&tools.cache)?);
        }
        context.surroundings.note_paths(paths_of(&chart, &release));
        warnings.extend(chart.files.warnings.iter().cloned());
        let values = values?;
        let own_namespace = parent.id.namespace.to_string();
        let target = release.optional("targetNamespace")?;
        let rendering = Rendering {
            tools,
            context,
            spec: &release.spec,
            chart: &chart,
            values: &values,
            name: &release_name(&release)?,
            namespace: target.as_ref().unwrap_or(&own_namespace),
        };
        let mut expansion = children(&rendering, parent).map_err(|mut problem| {
            hide_values(std::slice::from_mut(&mut problem), &rendering);
            problem
        })?;
        if !expansion.warnings.is_empty() {
            hide_values(&mut expansion.warnings, &rendering);
        }
        if let Some(target) = &target
            && release.spec["install"]["createNamespace"].is_true()
            && !context.is_preview
        {
            warnings.extend(unwritten_namespace(target, context));
        }
        Ok(expansion)
    }
}

fn find_chart(resolver: &Resolver, release: &Declared) -> Result<Chart, Problem> {
    let template = &release.spec["chart"];
    if template.is_set() == release.spec["chartRef"].is_set() {
        let message = "a HelmRelease needs either `chart` or `chartRef`";
        return Err(Problem::new(Code::InvalidSpec, message).key("spec"));
    }
    if template.is_null() {
        let id = release.reference("chartRef")?;
        return chart::referenced(resolver, &id)
            .map_err(|problem| release.at("chartRef.name", problem));
    }
    let kind = template["kind"].as_str().unwrap_or("HelmChart");
    let name = format!("{}-{}", release.id.namespace, release.id.name);
    let id = source::id(kind, &release.id.namespace, &name);
    let made = Declared::in_parent(id, template["spec"].clone(), "spec.chart.spec");
    match kind {
        "HelmChart" => chart::built(resolver, &made),
        "OCIRepository" => {
            chart::pulled(resolver, &made).map_err(|problem| made.at("url", problem))
        }
        _ => {
            let message = format!("beget does not know a chart of the kind `{kind}`");
            let problem = Problem::new(Code::NotFollowed, message).field("spec.chart.kind");
            Err(problem.choose_from(kind, ["HelmChart", "OCIRepository"]))
        }
    }
}

/// Of a chart that is in this repository: its folder, and the files of values that go into it.
fn paths_of(chart: &Chart, release: &Declared) -> Vec<String> {
    let Some(templates) = chart.files.in_repository("templates") else {
        return Vec::new();
    };
    let (folder, _) = tree::split(&templates);
    let mut paths = vec![folder.to_owned()];
    for file in release.spec.at("chart.spec.valuesFiles").items() {
        let path = tree::normalize(file.text());
        if !tree::is_within(&path, folder) {
            paths.push(path);
        }
    }
    paths
}

fn release_name(release: &Declared) -> Result<String, Problem> {
    if let Some(name) = release.optional("releaseName")? {
        return Ok(shortened(name));
    }
    Ok(shortened(match release.optional("targetNamespace")? {
        Some(target) => format!("{target}-{}", release.id.name),
        None => release.id.name.to_string(),
    }))
}

fn shortened(name: String) -> String {
    if name.len() <= LONGEST_NAME {
        return name;
    }
    let start = &name[..name.floor_char_boundary(LONGEST_NAME - HASH_DIGITS - 1)];
    format!("{start}-{}", &sha256(&name)[..HASH_DIGITS])
}

fn children(rendering: &Rendering, parent: &Object) -> Result<Expansion, Problem> {
    let templated = rendering.template()?;
    let mut expansion = Expansion {
        namespace: Some(rendering.namespace.into()),
        is_repeatable: !templated.may_vary,
        release: Some(facts(rendering, templated.upgrade)),
        ..Expansion::default()
    };
    for warning in templated.warnings {
        expansion
            .warnings
            .push(warning.field(rendering.chart_field()));
    }
    let manifests = post_render::apply(rendering.tools, parent, templated.manifests)?;
    let manifests = hooks::keep_those_that_run(rendering, manifests, &mut expansion.warnings);
    if rendering.applies_crds() {
        add_crds(
            templated.crds,
            &manifests,
            rendering.chart_field(),
            &mut expansion,
        );
    }
    expansion.children.extend(manifests);
    Ok(expansion)
}

fn facts(rendering: &Rendering, upgrade: Upgrade) -> ReleaseFacts {
    let values = rendering.values;
    let is_preserved = rendering.spec["upgrade"]["preserveValues"].is_true();
    ReleaseFacts {
        chart: rendering.chart.metadata["name"].text().into(),
        version: rendering.chart.metadata["version"].text().into(),
        edition: rendering.chart.edition.clone(),
        values: digest(&values.merged),
        app_version: rendering.chart.metadata["appVersion"].text().into(),
        lacks_values: values.lacks_a_file || is_preserved,
        may_lack_values: values.is_partial || is_preserved,
        upgrade,
    }
}

/// helm-controller applies them by itself, with no post-renderer.
fn add_crds(crds: Vec<Value>, manifests: &[Value], chart_field: &str, expansion: &mut Expansion) {
    let is_crd = |object: &Value| object["kind"] == "CustomResourceDefinition";
    let mut templated = BTreeSet::new();
    for crd in manifests.iter().filter(|object| is_crd(object)) {
        templated.insert(crd["metadata"]["name"].text());
    }
    for object in crds {
        let name = Str::from(object["metadata"]["name"].text());
        if !is_crd(&object) {
            let kind = object["kind"].text();
            let message = format!(
                "Flux takes only CRDs from the chart's `crds/`, and leaves out {kind} {name}"
            );
            expansion
                .warnings
                .push(Problem::note(Code::NotApplied, message).field(chart_field));
        } else if !templated.contains(name.as_str()) && expansion.chart_crds.insert(name) {
            expansion.children.push(object);
        }
    }
}

/// Helm never deletes it, but an applier would prune it with the release. In a preview, `render` adds it.
fn unwritten_namespace(name: &str, context: &Context) -> Option<Problem> {
    let id = Id {
        of: GroupKind::parse("Namespace"),
        namespace: Str::default(),
        name: name.into(),
    };
    if context.inputs.get(&id).is_some() {
        return None;
    }
    let message = format!("beget does not write the Namespace `{name}` for a release");
    let warning = Problem::new(Code::MissingReference, message).key("spec.install.createNamespace");
    Some(warning.hint("add the Namespace to the inputs"))
}

/// Helm quotes a value that breaks a template or the chart's schema, and any may be meant for a Secret.
fn hide_values(problems: &mut [Problem], rendering: &Rendering) {
    let mut hidden = rendering.values.private();
    hidden.add_credentials(&rendering.chart.default_values());
    secrets::redact(problems, &hidden);
}

fn is_unknown(problem: &Problem) -> bool {
    problem.code == Code::NotFollowed && problem.severity != Severity::Note
}

/// What beget writes is applied, so it may rest on no guess.
fn refuse_unknown(problem: Problem) -> Problem {
    if !is_unknown(&problem) {
        return problem;
    }
    let mut error = problem.with_note("beget writes this release's children, so it must know all of it; with `preview` it need not");
    error.code = Code::InvalidSpec;
    error.severity = Severity::Error;
    error
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_over_helms_limit_ends_in_a_hash() {
        assert_eq!(shortened("a".repeat(53)), "a".repeat(53));
        let hash = "a3f01b693925";
        assert_eq!(
            shortened("a".repeat(54)),
            format!("{}-{hash}", "a".repeat(40))
        );
    }
}
