//! Renders a parent that comes from the cluster.

use std::sync::Arc;

use super::unwritten::Unwritten;
use crate::input::{Fence, Input, Inputs};
use crate::logic::MakeRoom;
use crate::object::Object;
use crate::problem::{Code, Levels, Problem, Severity};
use crate::render::{self, Definitions, OtherCrds, Request, Selection};
use crate::schema::{Catalog, Crd};
use crate::tree::Tree;
use crate::value::Value;

pub struct Service {
    pub definitions: Definitions,
    inputs: Inputs,
    /// Those that are children of the repository's own parents.
    crds: Vec<Arc<Crd>>,
    /// With those CRDs.
    pub(super) catalog: Catalog,
    pub(super) levels: Levels,
    pub(super) unwritten: Unwritten,
}

/// What today's logic makes of a parent.
#[derive(Default)]
pub struct Today {
    pub children: Vec<Object>,
    /// What its hook wants in its status.
    pub status: Value,
    /// The labels and annotations that a decorator's hook wants on it.
    pub metadata: Value,
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Service {
    pub fn new(
        definitions: Definitions,
        inputs: Inputs,
        output: &dyn Tree,
    ) -> Result<Service, Problem> {
        let mut crds = Vec::new();
        if definitions.environment.output.is_some() {
            crds = render::stored_crds(&definitions, &inputs, &Selection::Parents(&[]), output)?;
        }
        let cluster = definitions.cluster(&crds);
        Ok(Service {
            catalog: cluster.catalog,
            levels: cluster.levels,
            unwritten: Unwritten::default(),
            definitions,
            inputs,
            crds,
        })
    }

    pub fn render(&self, parent: Object, make_room: MakeRoom) -> Today {
        let mut today = Today::default();
        if let Err(problem) = self.fill(parent, make_room, &mut today) {
            today.errors.push(problem);
        }
        let mut problems = std::mem::take(&mut today.errors);
        render::hide_secrets(&self.inputs, &mut problems);
        for problem in problems {
            if problem.is_error() {
                today.errors.push(problem);
            } else if holds_in_the_cluster(&problem) {
                today.warnings.push(problem);
            }
        }
        today
    }

    fn fill(&self, parent: Object, make_room: MakeRoom, today: &mut Today) -> Result<(), Problem> {
        let input = Arc::new(self.admit(parent)?);
        let request = Request {
            other_crds: OtherCrds::Known(&self.crds),
            // Metacontroller asks again and again anyway.
            repeats: false,
            make_room,
            ..Request::fresh(Selection::Alone(input.clone()))
        };
        let rendered = render::render(&self.definitions, &self.inputs, &request, &mut today.errors);
        // The family's warnings are about Flux and Argo CD, which do not apply these children.
        for family in &rendered.families {
            for verdict in &family.summary.verdicts {
                // Nor does Kustomize build them.
                if verdict.code != Code::BreaksBuild {
                    today.errors.push(verdict.clone());
                }
            }
            today.status = family.summary.status.clone();
            today.metadata = family.summary.metadata.clone();
            today.children = family.objects(&self.definitions.cluster(&rendered.crds))?;
        }
        // The cluster has the parent already, whether or not its kind says `keep`.
        today.children.retain(|child| child.id != input.object.id);
        Ok(())
    }

    fn admit(&self, parent: Object) -> Result<Input, Problem> {
        let definitions = &self.definitions;
        let id = parent.id.clone();
        let Some(kind) = definitions.kind(&id) else {
            let message = format!(
                "`{}` has no generator in `{}`",
                id.of, definitions.environment.name
            );
            return Err(Problem::new(Code::UnknownKind, message));
        };
        kind.servable(&id.of)?;
        let mut input = Input::without_text(parent, "");
        // Parents come from tenants here, so a namespaced one reaches only its own namespace.
        if !id.namespace.is_empty() {
            input.fences.push(Arc::new(Fence {
                holder: id.as_parent(),
                namespaces: Some(vec![id.namespace.to_string()]),
                kinds: None,
            }));
        }
        let admitted = definitions.admit(input, &definitions.catalog)?;
        admitted.ok_or_else(|| Problem::new(Code::Patch, "a patch deletes this parent"))
    }
}

/// What the repository lacks, the cluster may well have.
fn holds_in_the_cluster(problem: &Problem) -> bool {
    let is_about_absence = matches!(problem.code, Code::MissingReference | Code::IdleRule);
    problem.severity == Severity::Warning && !is_about_absence
}
