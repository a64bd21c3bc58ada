//! What one previewed parent gives in one round.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::varying;
use super::world::{Answers, Asked, World};
use crate::input::Input;
use crate::object::{Id, Object, Scope};
use crate::problem::{Code, Problem};
use crate::render::Renderer;
use crate::render::expanded::{Attempt, Child, Expanded, Role, Setting};
use crate::render::settle::yielded_twice;
use crate::rendered::{Manager, ReleaseFacts};
use crate::schema::{Catalog, Crd};
use crate::value::Str;

pub struct Outcome {
    pub parent: Arc<Input>,
    pub manager: Manager,
    /// Whether `children` are all that its controller makes.
    pub is_seen: bool,
    pub children: Vec<Arc<Input>>,
    pub chart_crds: BTreeSet<Str>,
    pub created_namespace: Option<Id>,
    pub release: Option<ReleaseFacts>,
    pub crds_of_chart: Vec<Arc<Crd>>,
    pub other_crds: Vec<Arc<Crd>>,
    pub problems: Vec<Problem>,
    /// The fields that its logic does not follow, whatever level that has.
    pub unfollowed: Vec<Problem>,
    pub answers: Answers,
}

impl Renderer<'_> {
    pub(super) fn look_at(&self, input: &Arc<Input>, world: &World) -> Outcome {
        let asked = Asked::new(world);
        let expand = |attempt| {
            let setting = Setting {
                attempt,
                catalog: &world.catalog,
                preview: Some(&asked),
            };
            self.expand_in(input, setting)
        };
        let mut first = expand(Attempt::First);
        if first.parent.is_external && !first.parent.has_failed {
            varying::leave_out(&mut first, expand(Attempt::Repeat));
        }
        let Expanded {
            mut parent,
            children,
        } = first;
        parent.note_guesses(&world.catalog);
        let kind = self.definitions.kind(&input.object.id);
        let mut outcome = Outcome {
            parent: input.clone(),
            manager: kind.map_or(Manager::Other, |kind| kind.logic.manager()),
            is_seen: !parent.has_failed,
            children: Vec::with_capacity(children.len()),
            chart_crds: parent.chart_crds,
            created_namespace: None,
            release: parent.release,
            crds_of_chart: Vec::new(),
            other_crds: Vec::new(),
            problems: parent.problems,
            unfollowed: parent.unfollowed,
            answers: asked.into_answers(),
        };
        if outcome.is_seen {
            for child in children {
                outcome.learn_crd(&child.object, &world.catalog);
                outcome.children.push(Arc::new(self.as_input(input, child)));
            }
        }
        outcome
    }

    /// It has a namespace unless its kind is known to have none. That is settled again once all CRDs are known.
    fn as_input(&self, parent: &Input, child: Child) -> Input {
        let Child {
            mut object,
            role,
            written_in,
        } = child;
        if let Role::Given { namespace } = role {
            self.give_namespace(&mut object, &namespace, &self.definitions.catalog);
        }
        let source = written_in.map_or_else(|| parent.source_of_name(), |source| *source);
        Input::made(object, source, &parent.fences)
    }

    /// The children with their identities as the server has them. What is wrong with those goes to `problems`.
    pub(super) fn settle_previewed(
        &self,
        outcome: &Outcome,
        catalog: &Catalog,
        problems: &mut Vec<Problem>,
    ) -> Vec<Arc<Input>> {
        let parent = &outcome.parent;
        let mut seen = HashSet::new();
        let mut settled = Vec::with_capacity(outcome.children.len());
        for child in &outcome.children {
            let child = self.without_idle_namespace(child, catalog);
            if let Err(problem) = self.admit_child(parent, &child.object, catalog) {
                problems.push(problem);
            }
            if seen.insert(child.object.id.clone()) {
                settled.push(child);
            } else {
                problems.push(twice(outcome, &child));
            }
        }
        settled
    }

    /// The server ignores the namespace of a cluster-scoped object.
    fn without_idle_namespace(&self, child: &Arc<Input>, catalog: &Catalog) -> Arc<Input> {
        let id = &child.object.id;
        let is_namespaced = self.definitions.scope(catalog, id) != Some(Scope::Cluster);
        if is_namespaced || child.object.value.at("metadata.namespace").is_null() {
            return child.clone();
        }
        let mut child = Input::clone(child);
        child.object.id.namespace.clear();
        child.object.value.entry("metadata").remove("namespace");
        Arc::new(child)
    }
}

impl Outcome {
    fn learn_crd(&mut self, child: &Object, catalog: &Catalog) {
        let crd = Crd::from_object(child, catalog.release());
        if self.chart_crds.contains(&child.id.name) {
            self.crds_of_chart.extend(crd);
        } else {
            self.other_crds.extend(crd);
        }
    }
}

/// Kustomize lets a cluster-scoped object through twice if the namespaces differ, and Flux then applies both.
fn twice(outcome: &Outcome, child: &Input) -> Problem {
    let problem = yielded_twice(&outcome.parent, &child.object.id);
    if outcome.manager == Manager::KustomizeController {
        return Problem::warning(Code::DuplicateObject, problem.message.clone())
            .at(child.location());
    }
    problem
}
