//! Runs one parent's logic, and that of each child which is a parent in its turn.

use std::collections::HashSet;
use std::sync::Arc;

use super::claims::ClaimSearch;
use super::expanded::{Attempt, Child, Expanded, Parent, Role, Setting};
use super::guesses::OpenGuess;
use super::totals::{MOST_PROBLEMS_BESIDE_EXCESS, ProblemBudget};
use super::trial::Unexpanded;
use super::{Renderer, parent};
use crate::builtins::MAX_CHILDREN;
use crate::digest::digest;
use crate::input::Input;
use crate::logic::{AmongInputs, Context, Elsewhere, Expansion, Guess, Kind};
use crate::object::{Id, Object, flatten};
use crate::placeholder;
use crate::problem::{Code, Levels, Problem, Severity, has_errors};
use crate::rendered::{Manager, blame};
use crate::schema::Catalog;
use crate::tree::MAX_BYTES;
use crate::value::{MAX_VALUES, Size};

const MAX_NESTING: usize = 16;
/// Of all that one input yields, through all its nested parents.
const MAX_SIZE: Size = Size {
    values: MAX_VALUES,
    bytes: 2 * MAX_BYTES,
};
/// No more nested parents are expanded after so many errors.
const MOST_ERRORS: usize = 100;
const KEEP_PREVIEWING: &str = "leave this parent to its controller, with `preview` in beget.yaml";

/// The way down from one input through its nested parents.
struct Descent<'a> {
    renderer: &'a Renderer<'a>,
    input: &'a Arc<Input>,
    setting: Setting<'a>,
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
        let setting = Setting {
            attempt,
            catalog,
            preview: None,
        };
        self.expand_in(input, setting)
    }

    pub(super) fn expand_in(&self, input: &Arc<Input>, setting: Setting) -> Expanded {
        let spec_digest = digest(&input.written()["spec"]);
        let parent = Parent::new(input.clone(), spec_digest.clone());
        let mut descent = Descent {
            renderer: self,
            input,
            setting,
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
            let mut with_crd = None;
            if descent.is_preview() {
                with_crd = kind.with_crd_from(setting.catalog, &input.object.id.of);
            }
            descent.parent(
                with_crd.as_ref().unwrap_or(kind),
                &input.object,
                &spec_digest,
                None,
            );
        }
        descent.expanded
    }
}

impl Descent<'_> {
    /// `wrapper` is set if the parent was given by a kind whose files are elsewhere.
    fn parent(
        &mut self,
        kind: &Kind,
        written: &Object,
        spec_digest: &str,
        wrapper: Option<&Elsewhere>,
    ) {
        // A chart or a base is a part of the kind that wraps it. Any other kind has files of its own.
        let elsewhere = if kind.names_files {
            wrapper
        } else {
            kind.elsewhere.as_deref()
        };
        if self.renderer.trial.is_some() {
            let met = self.expanded.parent.met.get_or_insert_default();
            if !kind.is_pure() {
                met.unexpanded.push(Unexpanded {
                    parent: written.clone(),
                    is_elsewhere: kind.names_files && wrapper.is_some(),
                });
                return;
            }
            met.expanded.push(written.id.clone());
        }
        let checks = &self.renderer.definitions.environment.checks;
        let levels = written.levels(&self.input.levels_for(written, checks));
        let Some(mut expansion) = self.run_logic(kind, written, spec_digest, &levels, elsewhere)
        else {
            self.expanded.parent.has_failed = true;
            return;
        };
        self.take_findings(written, &mut expansion, &levels);
        let is_applied_anyway = self.is_preview() && self.ancestors.is_empty();
        if (kind.keep || expansion.parent.passes_through) && !is_applied_anyway {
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
                written_in: None,
            });
        }
        self.ancestors.push(written.id.clone());
        for child in self.identify(written, expansion) {
            if self.has_given_up() {
                break;
            }
            if let Err(problem) = self.count_child(kind, &child.object) {
                self.fail(problem);
                break;
            }
            if let Err(problem) = self
                .require_known(kind, written, &child.object)
                .and_then(|()| self.child(child, elsewhere))
            {
                self.fail(problem);
            }
        }
        self.ancestors.pop();
    }

    fn is_preview(&self) -> bool {
        self.setting.preview.is_some()
    }

    /// Only Flux's kinds give placeholders, and none may be written.
    fn require_known(&self, kind: &Kind, parent: &Object, child: &Object) -> Result<(), Problem> {
        let is_of_flux = matches!(
            kind.logic.manager(),
            Manager::KustomizeController | Manager::HelmController
        );
        if self.is_preview() || !is_of_flux || !placeholder::is_in_object(child) {
            return Ok(());
        }
        let message = format!(
            "{} cannot be written, as {} needs a value that is encrypted or exists only in the cluster",
            child.id,
            parent.id.as_parent()
        );
        Err(
            Problem::with_severity(Severity::Error, Code::NotFollowed, message)
                .hint(KEEP_PREVIEWING),
        )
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
        elsewhere: Option<&Elsewhere>,
    ) -> Option<Expansion> {
        let mut problems = Vec::new();
        let definitions = self.renderer.definitions;
        let parent = parent::prepare(kind, written, &definitions.catalog, levels, &mut problems);
        if written.id == self.input.object.id {
            self.input.suggest_default_namespace(&mut problems);
        }
        let is_valid = !has_errors(&problems);
        self.report(written, problems);
        if !is_valid {
            return None;
        }
        if !self.is_preview() {
            self.expanded
                .parent
                .guarded
                .extend(definitions.guarded(&parent));
        }
        let among_inputs = AmongInputs {
            inputs: self.renderer.inputs,
            catalog: &definitions.catalog,
        };
        let Setting {
            attempt,
            catalog,
            preview,
        } = self.setting;
        let claim_search = ClaimSearch {
            renderer: self.renderer,
            asker: self.input,
            catalog,
        };
        let context = Context {
            environment: self.renderer.environment(),
            inputs: self.renderer.inputs,
            catalog,
            kinds: &definitions.kinds,
            digest: spec_digest,
            namespace: &written.id.namespace,
            is_repeat: !matches!(attempt, Attempt::First | Attempt::ForClaims),
            observed: match attempt {
                Attempt::Observing(observation) if self.ancestors.is_empty() => Some(observation),
                _ => None,
            },
            make_room: self.renderer.request.make_room,
            surroundings: preview.unwrap_or(&among_inputs),
            is_preview: preview.is_some(),
            yielded_claims: match attempt {
                Attempt::ForClaims => None,
                _ => Some(&claim_search),
            },
        };
        let outcome = kind.logic.expand(&parent, &context);
        let is_repeatable = outcome
            .as_ref()
            .is_ok_and(|expansion| expansion.is_repeatable);
        self.expanded.parent.is_external |= kind.logic.is_external() && !is_repeatable;
        match outcome {
            Ok(expansion) => Some(expansion),
            Err(problems) => {
                let mut problems = self.at_their_levels(problems, levels);
                if let Some(elsewhere) = elsewhere {
                    say_where_files_are(kind, elsewhere, &mut problems);
                }
                self.report(written, problems);
                None
            }
        }
    }

    /// For the problems that have kept logic from giving children. To write none would delete them.
    fn at_their_levels(&self, problems: Vec<Problem>, levels: &Levels) -> Vec<Problem> {
        let mut kept = Vec::new();
        for problem in problems {
            if problem.code == Code::LogicWarning {
                kept.extend(levels.apply(problem));
            } else if !matches!(problem.code, Code::Unfetched | Code::NotFollowed) {
                kept.push(problem);
            } else if self.is_preview() {
                kept.extend(levels.apply(problem));
            } else {
                kept.push(as_error(problem));
            }
        }
        kept
    }

    /// Takes what the logic said besides its children.
    fn take_findings(&mut self, written: &Object, expansion: &mut Expansion, levels: &Levels) {
        let mut warnings = Vec::new();
        for warning in std::mem::take(&mut expansion.warnings) {
            if warning.code == Code::NotFollowed {
                self.expanded.parent.unfollowed.push(warning.clone());
            }
            warnings.extend(levels.apply(warning));
        }
        self.report(written, warnings);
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
            parent.release = expansion.release.take();
            if self.renderer.request.selection.is_alone() {
                parent.metadata = expansion.parent.metadata.clone();
            }
        }
        parent.chart_crds.append(&mut expansion.chart_crds);
    }

    fn identify(&mut self, parent: &Object, expansion: Expansion) -> Vec<Child> {
        let namespace = expansion.namespace.unwrap_or(parent.id.namespace.clone());
        let mut sources = expansion.written_in.into_iter();
        let mut objects = Vec::with_capacity(expansion.children.len());
        for (index, child) in expansion.children.into_iter().enumerate() {
            let written_in = sources.next().flatten().map(Box::new);
            for item in flatten(child) {
                if self.has_given_up() {
                    return objects;
                }
                match Object::new(item.value) {
                    Ok(object) => objects.push(Child {
                        object,
                        role: Role::Given {
                            namespace: namespace.clone(),
                        },
                        written_in: written_in.clone(),
                    }),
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

    fn child(&mut self, given: Child, wrapper: Option<&Elsewhere>) -> Result<(), Problem> {
        let definitions = self.renderer.definitions;
        let mut placed = None;
        if let Role::Given { namespace } = &given.role
            && definitions.kinds.contains_key(&given.object.id.of)
        {
            // A nested parent cannot wait for the CRDs, and need not: its kind has a scope of its own.
            let mut child = given.object.clone();
            self.renderer
                .place(self.input, &mut child, namespace, &definitions.catalog)?;
            placed = Some(child);
        }
        match placed {
            Some(child) if definitions.expands(&child.id) => self.nested_parent(child, wrapper),
            _ => {
                self.expanded.children.push(given);
                Ok(())
            }
        }
    }

    fn nested_parent(&mut self, child: Object, wrapper: Option<&Elsewhere>) -> Result<(), Problem> {
        let definitions = self.renderer.definitions;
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
        // No controller knows of the patches in beget.yaml.
        let patched = if self.is_preview() {
            Some(child)
        } else {
            self.renderer.patches().apply(&definitions.catalog, child)?
        };
        if let Some(child) = patched
            && let Some(kind) = definitions.kind(&child.id)
        {
            self.may_nest(&child)?;
            let wrapped = wrapper.and_then(|wrapper| wrapper.wrapped.get(&child.id.of));
            let kind = match wrapped {
                Some(wrapped) if kind.names_files => wrapped.for_parent(&child.id),
                _ => kind,
            };
            self.parent(kind, &child, &spec_digest, wrapper);
        }
        Ok(())
    }

    fn may_nest(&self, child: &Object) -> Result<(), Problem> {
        let definitions = self.renderer.definitions;
        let nested = &child.id;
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
        if definitions.freezes(child) && !definitions.freezes(&self.input.object) {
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
        self.expanded.parent.has_failed = true;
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
            let refuses_field =
                problem.code == Code::Logic && !problem.path.is_empty() && !problem.on_key;
            if problem.is_from_logic() && !refuses_field {
                let parent = about.id.as_parent();
                if problem.location.is_some() {
                    // A fault in the logic's own file also says which parent met it.
                    problem =
                        problem.also(format!("while expanding {parent}"), self.input.location());
                } else {
                    problem.message = format!("cannot expand {parent}: {}", problem.message);
                    let names_own_key = problem.on_key && about.id == self.input.object.id;
                    if !names_own_key {
                        problem = problem.at(self.input.location());
                    }
                }
            }
            self.keep(blame(self.input, about, problem));
        }
    }
}

/// The work tree may have no such file, or another by that name.
fn say_where_files_are(kind: &Kind, elsewhere: &Elsewhere, problems: &mut [Problem]) {
    for problem in problems {
        if kind.names_files || problem.location.is_some() {
            problem.notes.push(elsewhere.note.clone());
        }
    }
}

fn as_error(mut problem: Problem) -> Problem {
    problem.severity = Severity::Error;
    if problem.code == Code::NotFollowed && problem.hint.is_none() {
        return problem.hint(KEEP_PREVIEWING);
    }
    problem
}
