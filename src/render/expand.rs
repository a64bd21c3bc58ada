//! Runs one parent's logic, and that of each child which is a parent in its turn.

use std::collections::HashSet;
use std::sync::Arc;

use super::frozen::Frozen;
use super::guesses::OpenGuess;
use super::totals::{MOST_PROBLEMS_BESIDE_EXCESS, ProblemBudget};
use super::{Renderer, parent};
use crate::builtins::MAX_CHILDREN;
use crate::digest::digest;
use crate::input::Input;
use crate::logic::{AmongInputs, Context, Expansion, Guess, Kind, Observation};
use crate::object::{Id, Object, flatten};
use crate::problem::{Code, Levels, Problem, has_errors};
use crate::rendered::{Claim, blame};
use crate::schema::Catalog;
use crate::tree::MAX_BYTES;
use crate::value::{MAX_VALUES, Size, Str, Value};

const MAX_NESTING: usize = 16;
/// Of all that one input yields, through all its nested parents.
const MAX_SIZE: Size = Size {
    values: MAX_VALUES,
    bytes: 2 * MAX_BYTES,
};
/// No more nested parents are expanded after so many errors.
const MOST_ERRORS: usize = 100;

#[derive(Clone, Copy)]
pub enum Attempt<'a> {
    First,
    /// To see whether the answer holds.
    Repeat,
    /// The same, but the top parent's hook observes its first answer.
    Observing(Observation<'a>),
}

pub struct Expanded {
    pub parent: Parent,
    /// In the order of the logic. The nested parents are not among them, unless they are kept.
    pub children: Vec<Child>,
}

/// All that goes with a parent from step to step, but its children.
pub struct Parent {
    pub input: Arc<Input>,
    /// The digest of its `spec` as written.
    pub spec_digest: String,
    pub problems: Vec<Problem>,
    pub guesses: Vec<OpenGuess>,
    /// Whether its logic was given the CRDs that are children too.
    pub has_seen_all_crds: bool,
    pub claims: Vec<Claim>,
    /// What its hook wants in its status.
    pub status: Value,
    /// Whether another program had a part in its children.
    pub is_external: bool,
    pub frozen: Frozen,
    /// Of all that it yields, nested parents included.
    pub size: Size,
    /// How much of its problems is in the totals already, if it has had to wait.
    pub counted_problem_bytes: usize,
}

#[derive(Clone)]
pub struct Child {
    pub object: Object,
    pub role: Role,
}

#[derive(Clone)]
pub enum Role {
    /// It is as the logic gave it. If it needs a namespace, it gets this one.
    Given { namespace: Str },
    /// A parent that is to be applied too. It has been settled already.
    KeptParent,
}

/// The way down from one input through its nested parents.
struct Descent<'a> {
    renderer: &'a Renderer<'a>,
    input: &'a Input,
    attempt: Attempt<'a>,
    /// What the logic is given.
    catalog: &'a Catalog,
    /// The top parent and the nested ones that are being expanded.
    ancestors: Vec<Id>,
    nested_parents: HashSet<Id>,
    /// How many children there have been, nested parents included.
    count: usize,
    errors: usize,
    budget: ProblemBudget,
    is_over_limit: bool,
    expanded: Expanded,
}

impl Renderer<'_> {
    pub(super) fn expand(
        &self,
        input: &Arc<Input>,
        attempt: Attempt,
        catalog: &Catalog,
    ) -> Expanded {
        let spec_digest = digest(&input.written()["spec"]);
        let parent = Parent {
            input: input.clone(),
            spec_digest: spec_digest.clone(),
            problems: Vec::new(),
            guesses: Vec::new(),
            has_seen_all_crds: false,
            claims: Vec::new(),
            status: Value::Null,
            is_external: false,
            frozen: Frozen::No,
            size: Size::default(),
            counted_problem_bytes: 0,
        };
        let mut descent = Descent {
            renderer: self,
            input,
            attempt,
            catalog,
            ancestors: Vec::new(),
            nested_parents: HashSet::new(),
            count: 0,
            errors: 0,
            budget: ProblemBudget::default(),
            is_over_limit: false,
            expanded: Expanded {
                parent,
                children: Vec::new(),
            },
        };
        if let Some(kind) = self.definitions.kind(&input.object.id) {
            descent.parent(kind, &input.object, &spec_digest);
        }
        descent.expanded
    }
}

impl Descent<'_> {
    fn parent(&mut self, kind: &Kind, written: &Object, spec_digest: &str) {
        let checks = &self.renderer.definitions.environment.checks;
        let levels = written.levels(&self.input.levels_for(written, checks));
        let Some(mut expansion) = self.run_logic(kind, written, spec_digest, &levels) else {
            return;
        };
        self.take_findings(written, &mut expansion, &levels);
        if kind.keep || expansion.parent.passes_through {
            let mut object = written.clone();
            if expansion.parent.metadata.is_set() {
                object
                    .value
                    .entry("metadata")
                    .merge(&expansion.parent.metadata);
            }
            self.expanded.children.push(Child {
                object,
                role: Role::KeptParent,
            });
        }
        self.ancestors.push(written.id.clone());
        for child in self.identify(written, expansion.children) {
            if self.has_given_up() {
                break;
            }
            if let Err(problem) = self.count_child(kind, &child) {
                self.fail(problem);
                break;
            }
            if let Err(problem) = self.child(child, &written.id.namespace) {
                self.fail(problem);
            }
        }
        self.ancestors.pop();
    }

    /// Nested parents multiply, and each of them would meet the same fault.
    fn has_given_up(&self) -> bool {
        self.is_over_limit || self.errors >= MOST_ERRORS
    }

    fn count_child(&mut self, kind: &Kind, child: &Object) -> Result<(), Problem> {
        self.count += 1;
        let size = Size::of(&child.value);
        self.expanded.parent.size.add(size);
        if !kind.logic.makes_room() {
            (self.renderer.request.make_room)(size.bytes)?;
        }
        let limit = if self.count > MAX_CHILDREN {
            "10,000 children"
        } else if self.expanded.parent.size.exceeds(MAX_SIZE) {
            "128 MiB or 2,000,000 values"
        } else {
            return Ok(());
        };
        let parent = self.input.object.id.as_parent();
        let message = format!("{parent} yields more than the limit of {limit}");
        Err(Problem::new(Code::Limit, message))
    }

    fn run_logic(
        &mut self,
        kind: &Kind,
        written: &Object,
        spec_digest: &str,
        levels: &Levels,
    ) -> Option<Expansion> {
        let mut problems = Vec::new();
        let parent = parent::prepare(kind, written, levels, &mut problems);
        let is_valid = !has_errors(&problems);
        self.report(written, problems);
        if !is_valid {
            return None;
        }
        let definitions = self.renderer.definitions;
        let context = Context {
            environment: &definitions.environment,
            inputs: self.renderer.inputs,
            catalog: self.catalog,
            kinds: &definitions.kinds,
            digest: spec_digest,
            namespace: &written.id.namespace,
            is_repeat: !matches!(self.attempt, Attempt::First),
            observed: match self.attempt {
                Attempt::Observing(observation) if self.ancestors.is_empty() => Some(observation),
                _ => None,
            },
            make_room: self.renderer.request.make_room,
            surroundings: &AmongInputs {
                inputs: self.renderer.inputs,
                catalog: &definitions.catalog,
            },
            is_preview: false,
        };
        self.expanded.parent.is_external |= kind.logic.is_external();
        match kind.logic.expand(&parent, &context) {
            Ok(expansion) => Some(expansion),
            Err(problems) => {
                self.report(written, problems);
                None
            }
        }
    }

    /// Takes what the logic said besides its children.
    fn take_findings(&mut self, written: &Object, expansion: &mut Expansion, levels: &Levels) {
        self.report(
            written,
            levels.apply_all(std::mem::take(&mut expansion.warnings)),
        );
        let parent = &mut self.expanded.parent;
        for Guess {
            resource,
            kind,
            note,
        } in expansion.guesses.drain(..)
        {
            let note = levels
                .apply(note)
                .map(|note| blame(self.input, written, note));
            parent.guesses.push(OpenGuess {
                resource,
                kind,
                note,
            });
        }
        let is_top = self.ancestors.is_empty();
        for mut claim in expansion.claims.drain(..) {
            // A nested parent's fields are in no file.
            if !is_top {
                claim.field = "metadata.name".into();
            }
            parent.claims.push(claim);
        }
        if is_top {
            parent.status = std::mem::take(&mut expansion.parent.status);
        }
    }

    fn identify(&mut self, parent: &Object, children: Vec<Value>) -> Vec<Object> {
        let mut objects = Vec::with_capacity(children.len());
        for (index, child) in children.into_iter().enumerate() {
            for item in flatten(child) {
                if self.has_given_up() {
                    return objects;
                }
                match Object::new(item.value) {
                    Ok(object) => objects.push(object),
                    Err(mut problem) => {
                        problem.object =
                            Some(format!("child {} of {}", index + 1, parent.id.as_parent()));
                        self.fail(problem);
                    }
                }
            }
        }
        objects
    }

    fn child(&mut self, mut child: Object, namespace: &Str) -> Result<(), Problem> {
        let definitions = self.renderer.definitions;
        if !definitions.kinds.contains_key(&child.id.of) {
            let role = Role::Given {
                namespace: namespace.clone(),
            };
            self.expanded.children.push(Child {
                object: child,
                role,
            });
            return Ok(());
        }
        // A nested parent cannot wait for the CRDs, and need not: its kind has a scope of its own.
        self.renderer
            .place(self.input, &mut child, namespace, &definitions.catalog)?;
        if self.ancestors.contains(&child.id) {
            let chain: Vec<String> = self
                .ancestors
                .iter()
                .chain([&child.id])
                .map(Id::as_parent)
                .collect();
            return Err(Problem::new(
                Code::Cycle,
                format!("parents form a cycle: {}", chain.join(" → ")),
            ));
        }
        if !self.nested_parents.insert(child.id.clone()) {
            return Err(super::settle::yielded_twice(self.input, &child.id));
        }
        let spec_digest = digest(&child.value["spec"]);
        if let Some(child) = definitions.patches.apply(&definitions.catalog, child)?
            && let Some(kind) = definitions.kind(&child.id)
        {
            self.may_nest(&child.id)?;
            self.parent(kind, &child, &spec_digest);
        }
        Ok(())
    }

    fn may_nest(&self, nested: &Id) -> Result<(), Problem> {
        let definitions = self.renderer.definitions;
        let top = &self.input.object.id;
        if self.ancestors.len() >= MAX_NESTING {
            let message = format!(
                "parents nest deeper than the limit of {MAX_NESTING}, at {}",
                nested.as_parent()
            );
            return Err(Problem::new(Code::Limit, message)
                .hint("does a kind yield its own kind, under a new name each time?"));
        }
        // Only a whole folder can be held.
        if definitions.freezes(nested) && !definitions.freezes(top) {
            let message = format!(
                "{} is frozen, but its parent {} is not",
                nested.as_parent(),
                top.as_parent()
            );
            let hint = format!("set `freeze: true` on `{}` in beget.yaml", top.of);
            return Err(Problem::new(Code::NestedFreeze, message).hint(hint));
        }
        Ok(())
    }

    /// Points a problem at the top parent, unless it has a place.
    fn fail(&mut self, mut problem: Problem) {
        if problem.location.is_none() {
            problem = problem.at(self.input.location());
        }
        self.keep(problem);
    }

    fn keep(&mut self, mut problem: Problem) {
        problem.cut_huge_parts();
        if let Err(excess) = self.budget.spend(&problem, self.input) {
            if self.is_over_limit {
                return;
            }
            self.expanded
                .parent
                .problems
                .truncate(MOST_PROBLEMS_BESIDE_EXCESS);
            problem = excess;
        }
        if problem.is_error() {
            self.errors += 1;
            self.is_over_limit |= problem.code == Code::Limit;
        }
        self.expanded.parent.problems.push(problem);
    }

    /// Takes problems with `about`, which is the top parent or a nested one.
    fn report(&mut self, about: &Object, problems: Vec<Problem>) {
        for mut problem in problems {
            if problem.is_from_logic() {
                let parent = about.id.as_parent();
                if problem.location.is_some() {
                    // A fault in the logic's own file also says which parent met it.
                    problem =
                        problem.also(format!("while expanding {parent}"), self.input.location());
                } else {
                    problem.message = format!("cannot expand {parent}: {}", problem.message);
                    problem = problem.at(self.input.location());
                }
            }
            self.keep(blame(self.input, about, problem));
        }
    }
}
