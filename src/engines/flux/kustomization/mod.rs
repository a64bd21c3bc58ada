//! A Kustomization, as kustomize-controller builds it.

mod decryption;
mod envsubst;
mod generate;
mod metadata;
mod patched;
mod shape;
mod spec;
mod strictness;
mod substitution;
mod unseen;
mod variables;
mod written_in;

use super::source::{self, Artifact};
use crate::applier::nested::source_of;
use crate::engines::Tools;
use crate::engines::kustomize::{Gatherer, Origin, Provenance, RemoteBases};
use crate::logic::{Context, Expander, Expansion};
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::rendered::Manager;
use crate::value::{FieldPath, Str, Value};
use crate::yaml::Source;
use generate::Root;

pub struct FluxKustomization(pub Tools);

/// An object on its way from Kustomize to the cluster.
struct Child {
    value: Value,
    /// As Kustomize printed it, which is the text in which Flux substitutes.
    printed: Source,
    written_in: Option<Source>,
}

impl Expander for FluxKustomization {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let mut problems = Vec::new();
        let children = match self.children(parent, context, &mut problems) {
            Ok(children) => children,
            Err(mut failures) => {
                failures.append(&mut problems);
                return Err(failures);
            }
        };
        let mut expansion = Expansion {
            warnings: problems,
            namespace: Some(Str::default()),
            ..Expansion::default()
        };
        for child in children {
            expansion.children.push(child.value);
            expansion.written_in.push(child.written_in);
        }
        Ok(expansion)
    }

    fn manager(&self) -> Manager {
        Manager::KustomizeController
    }
}

impl FluxKustomization {
    /// `problems` takes those that leave the children known.
    fn children(
        &self,
        parent: &Object,
        context: &Context,
        problems: &mut Vec<Problem>,
    ) -> Result<Vec<Child>, Vec<Problem>> {
        let FluxKustomization(tools) = self;
        let spec = spec::read(parent, problems)
            .inspect_err(|_| unseen::note_files(self, parent, context))?;
        let artifact = source::artifact(tools, context, &source_of(parent))
            .inspect_err(|_| unseen::note_same_path_here(tools, &spec, context))
            .map_err(|problem| at_field(problem, "spec.sourceRef"))?;
        problems.extend(artifact.warnings.iter().cloned());
        let origin = Origin::new(artifact.tree.clone(), artifact);

        let root = Root::generate(&origin, &spec, problems)?;
        let mut gatherer = Gatherer::new(&tools.cache, RemoteBases::Open(&tools.sources));
        let gathered = gatherer.add_kustomization(&origin, &root.folder, &root.kustomization);
        context.surroundings.note_content(&gatherer.bundle.digest());
        context
            .surroundings
            .note_paths(gatherer.bundle.paths_in_repository());
        problems.append(&mut gatherer.warnings);
        gathered.map_err(|problem| root.place(&origin, &spec, problem))?;
        decryption::decrypt_files(&spec, &mut gatherer, problems);

        let folder = origin.in_bundle(&root.folder);
        let built = gatherer
            .bundle
            .build(&tools.cache, &folder)
            .map_err(|failure| {
                root.blame(&spec, failure.into_problem(&gatherer.bundle, &folder))
            })?;
        let mut children = written_in::trace(built, &gatherer, &folder, parent, context);
        substitution::apply(tools, parent, context, &mut children, problems)?;
        children.retain(|child| !is_for_kustomize(&child.value));
        decryption::decrypt_objects(&spec, context, &mut children, problems);
        for child in &mut children {
            if !root.keeps_origins {
                written_in::remove_origin(&mut child.value);
            }
            metadata::apply(&spec["commonMetadata"], child, problems);
        }
        Ok(children)
    }
}

impl Provenance for Artifact {
    fn in_repository(&self, path: &str) -> Option<String> {
        Artifact::in_repository(self, path)
    }

    fn why_absent(&self, path: &str) -> Option<String> {
        Artifact::why_absent(self, path)
    }
}

impl Child {
    /// Points a problem at a field of this object, or else at the Kustomization.
    fn place(&self, mut problem: Problem, path: FieldPath) -> Problem {
        let name = self.name();
        match &self.written_in {
            Some(source) => {
                problem.object = Some(name);
                source.place(problem.field(path))
            }
            None if path.is_empty() => problem.with_note(format!("it is in {name}")),
            None => problem.with_note(format!("it is in `{path}` of {name}")),
        }
    }

    fn name(&self) -> String {
        let metadata = &self.value["metadata"];
        let parts = [
            &self.value["kind"],
            &metadata["namespace"],
            &metadata["name"],
        ];
        let present: Vec<&str> = parts.into_iter().filter_map(Value::as_str).collect();
        present.join("/")
    }

    fn is_secret(&self) -> bool {
        self.value["kind"] == "Secret"
    }
}

fn at_field(problem: Problem, field: &str) -> Problem {
    match problem.location {
        Some(_) => problem,
        None => problem.field(field),
    }
}

fn not_followed(message: impl Into<String>) -> Problem {
    Problem::new(Code::NotFollowed, message)
}

/// Flux leaves these out.
fn is_for_kustomize(object: &Value) -> bool {
    let api_version = object["apiVersion"].text();
    object["kind"].text().eq_ignore_ascii_case("Kustomization")
        && api_version.starts_with("kustomize.config.k8s.io/")
}
