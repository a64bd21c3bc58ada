//! One input and all that it yields.

use std::collections::HashSet;

use super::{Platform, learn_crds, parent};
use crate::check;
use crate::digest::digest;
use crate::input::Input;
use crate::logic::{Context, Kind, ParentSchema};
use crate::object::{Id, Object, Scope, flatten};
use crate::problem::{Code, Problem, has_errors};
use crate::rendered::Claim;
use crate::schema::Catalog;
use crate::value::{FieldPath, Step, Value};

const MAX_CHILDREN: usize = 10_000;
const MAX_NESTING: usize = 16;

#[derive(Clone, Default)]
pub struct Family {
    /// A parent's children, or a plain object itself.
    pub objects: Vec<Object>,
    pub claims: Vec<Claim>,
    pub problems: Vec<Problem>,
    /// What the top parent's hook wants in its status.
    pub status: Value,
    /// Whether outside logic had a part in it.
    pub is_outside: bool,
    /// The digest of the parent's `spec` as written.
    pub digest: String,
}

struct Expanding<'a> {
    platform: &'a Platform,
    catalog: &'a Catalog,
    input: &'a Input,
    is_repeat: bool,
    /// The top parent and the nested ones that are being expanded.
    ancestors: Vec<Id>,
    /// Every child so far, nested parents included.
    seen: HashSet<Id>,
    family: Family,
}

impl Platform {
    /// Expands one input. The objects are not yet checked.
    pub fn expand(&self, catalog: &Catalog, input: &Input) -> Family {
        self.family(catalog, input, false)
    }

    /// Expands an input once more, to see whether outside logic gives the same.
    pub fn expand_again(&self, catalog: &Catalog, input: &Input) -> Family {
        self.family(catalog, input, true)
    }

    fn family(&self, catalog: &Catalog, input: &Input, is_repeat: bool) -> Family {
        let Some(kind) = self.kind(&input.object.id) else {
            return Family {
                objects: vec![input.object.clone()],
                ..Family::default()
            };
        };
        let family = Family {
            digest: digest(&input.written()["spec"]),
            ..Family::default()
        };
        let mut state = Expanding {
            platform: self,
            catalog,
            input,
            is_repeat,
            ancestors: Vec::new(),
            seen: HashSet::new(),
            family,
        };
        state.parent(kind, &input.object, &state.family.digest.clone());
        state.family
    }

    /// Checks a family's objects as the API server would, and points each problem at the input.
    pub fn check(&self, catalog: &Catalog, input: &Input, objects: &[Object]) -> Vec<Problem> {
        let check = |object| {
            check::object(catalog, object, &self.environment.checks)
                .into_iter()
                .map(move |problem| blame(input, object, problem))
        };
        objects.iter().flat_map(check).collect()
    }
}

/// Places a problem with a field of `object`, which is the input itself or one of its children.
pub fn blame(input: &Input, object: &Object, mut problem: Problem) -> Problem {
    if problem.code == Code::NoSchema || problem.location.is_some() {
        return problem;
    }
    if object.id == input.object.id {
        return if problem.path.is_empty() {
            problem.at(input.location())
        } else {
            input.source.place(problem)
        };
    }
    problem.object = Some(object.id.to_string());
    // A value that the parent holds in just one place most likely came from there.
    let at_fault = match problem.path.0.last() {
        Some(Step::Key(key)) if problem.on_key => Some(key.clone().into()),
        _ => problem.path.follow(&object.value).cloned(),
    };
    let spec = &input.written()["spec"];
    let origin = at_fault
        .filter(|value| matches!(value, Value::Str(_) | Value::Int(_)) && !object.id.of.is_secret())
        .and_then(|wanted| {
            let holds = |value: &Value| {
                *value == wanted || (problem.on_key && value.get(wanted.text()).is_some())
            };
            let (first, mut count) = (spec.find(&mut |value| holds(value))?, 0);
            spec.find(&mut |value| {
                count += usize::from(holds(value));
                count > 1
            });
            let is_key = first.follow(spec) != Some(&wanted);
            let path = FieldPath::from("spec").join(&first);
            (count == 1).then(|| {
                input.source.find(
                    &if is_key {
                        path.key(wanted.text())
                    } else {
                        path
                    },
                    is_key,
                )
            })
        });
    let mut location = origin.unwrap_or_else(|| input.location());
    location.text.take_if(|_| object.id.of.is_secret());
    problem.at(location)
}

impl Expanding<'_> {
    fn report(&mut self, about: &Object, problems: Vec<Problem>) -> bool {
        let failed = has_errors(&problems);
        for mut problem in problems {
            // A fault in the logic's own file also says which parent met it.
            if problem.is_from_logic() && problem.location.is_some() {
                problem = problem.also(
                    format!("while expanding {}", about.id.as_parent()),
                    self.input.location(),
                );
            } else if problem.is_from_logic() {
                problem.message = format!(
                    "cannot expand {}: {}",
                    about.id.as_parent(),
                    problem.message
                );
                problem = problem.at(self.input.location());
            }
            self.family.problems.push(blame(self.input, about, problem));
        }
        failed
    }

    fn parent(&mut self, kind: &Kind, written: &Object, digest: &str) {
        let platform = self.platform;
        let levels = &platform.environment.checks;
        let (parent, mut problems) = parent::prepare(kind, written);
        if let ParentSchema::None = kind.schema {
            let note = Problem::new(
                Code::NoSchema,
                format!(
                    "parents of `{}` are not checked, as it has no schema",
                    written.id.of
                ),
            );
            problems.extend(check::adjust(
                levels,
                written,
                vec![note.hint("give the kind a `schema` in beget.yaml, or put its CRD in `crds`")],
            ));
        }
        if self.report(written, problems) {
            return;
        }
        let context = Context {
            environment: &platform.environment,
            inputs: &platform.inputs,
            catalog: self.catalog,
            kinds: &platform.kinds,
            digest,
            namespace: &written.id.namespace,
            is_repeat: self.is_repeat,
        };
        self.family.is_outside |= kind.logic.is_external();
        let expansion = match kind.logic.expand(&parent, &context) {
            Ok(expansion) => expansion,
            Err(problems) => {
                self.report(written, problems);
                return;
            }
        };
        self.report(written, check::adjust(levels, written, expansion.warnings));
        let is_top = self.ancestors.is_empty();
        self.family
            .claims
            .extend(expansion.claims.into_iter().map(|claim| Claim {
                field: if is_top {
                    claim.field
                } else {
                    "metadata.name".into()
                },
                ..claim
            }));
        if is_top {
            self.family.status = expansion.parent.status;
        }
        if kind.keep || expansion.parent.passes_through {
            let mut kept = written.clone();
            if expansion.parent.metadata.is_set() {
                kept.value
                    .entry("metadata")
                    .merge(&expansion.parent.metadata);
            }
            self.family.objects.push(kept);
        }
        self.ancestors.push(written.id.clone());
        let children = self.identify(written, expansion.children);
        // A chart brings the CRDs that give its own objects their scope.
        let own_catalog = children.iter().any(|child| child.id.of.is_crd()).then(|| {
            let mut catalog = self.catalog.clone();
            learn_crds(&mut catalog, &children);
            catalog
        });
        for child in children {
            if self.seen.len() >= MAX_CHILDREN {
                let message = format!(
                    "{} yields more than the limit of 10,000 children",
                    self.input.object.id.as_parent()
                );
                self.family
                    .problems
                    .push(Problem::new(Code::Limit, message).at(self.input.location()));
                break;
            }
            if let Err(problem) = self.child(
                own_catalog.as_ref().unwrap_or(self.catalog),
                &written.id,
                child,
            ) {
                self.family.problems.push(problem);
            }
        }
        self.ancestors.pop();
    }

    fn identify(&mut self, parent: &Object, children: Vec<Value>) -> Vec<Object> {
        let mut objects = Vec::with_capacity(children.len());
        for (index, child) in children.into_iter().enumerate() {
            for (_, value) in flatten(child) {
                match Object::new(value) {
                    Ok(object) => objects.push(object),
                    Err(mut problem) => {
                        problem.object =
                            Some(format!("child {} of {}", index + 1, parent.id.as_parent()));
                        self.family.problems.push(problem.at(self.input.location()));
                    }
                }
            }
        }
        objects
    }

    fn child(&mut self, catalog: &Catalog, parent: &Id, mut child: Object) -> Result<(), Problem> {
        let (platform, input) = (self.platform, self.input);
        if platform.scope(catalog, &child.id) == Some(Scope::Cluster) {
            child.id.namespace.clear();
        } else if child.id.namespace.is_empty() && !parent.namespace.is_empty() {
            child.id.namespace = parent.namespace.clone();
            child
                .value
                .entry("metadata")
                .set("namespace", parent.namespace.clone());
        }
        let at_parent = |code, message: String| Problem::new(code, message).at(input.location());
        let admitted = platform.recognize(catalog, &child).and_then(|()| {
            input
                .fences
                .iter()
                .try_for_each(|fence| fence.admit(&child.id))
        });
        admitted.map_err(|problem| blame(input, &child, problem))?;
        if self.ancestors.contains(&child.id) {
            let chain: Vec<String> = self
                .ancestors
                .iter()
                .chain([&child.id])
                .map(Id::as_parent)
                .collect();
            return Err(at_parent(
                Code::Cycle,
                format!("parents form a cycle: {}", chain.join(" → ")),
            ));
        }
        if !self.seen.insert(child.id.clone()) {
            return Err(at_parent(
                Code::DuplicateObject,
                format!("{} yields {} twice", input.object.id.as_parent(), child.id),
            ));
        }
        let kind = platform.kind(&child.id);
        let spec_digest = kind
            .map(|_| digest(&child.value["spec"]))
            .unwrap_or_default();
        let Some(child) = platform.patches.apply(catalog, child)? else {
            return Ok(());
        };
        match kind {
            None => self.family.objects.push(child),
            Some(_) if self.ancestors.len() >= MAX_NESTING => {
                let message = format!(
                    "parents nest deeper than the limit of {MAX_NESTING}, at {}",
                    child.id.as_parent()
                );
                return Err(at_parent(Code::Limit, message)
                    .hint("does a kind yield its own kind, under a new name each time?"));
            }
            Some(kind)
                if kind.freezes(&child.id)
                    && !platform
                        .kind(&input.object.id)
                        .is_some_and(|top| top.freezes(&input.object.id)) =>
            {
                let message = format!(
                    "{} is frozen, but its parent {} is not",
                    child.id.as_parent(),
                    input.object.id.as_parent()
                );
                return Err(at_parent(Code::NestedFreeze, message).hint(format!(
                    "set `freeze: true` on `{}` in beget.yaml",
                    input.object.id.of
                )));
            }
            Some(kind) => self.parent(kind, &child, &spec_digest),
        }
        Ok(())
    }
}
