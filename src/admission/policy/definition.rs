//! A ValidatingAdmissionPolicy and its bindings, read and compiled.

use super::Bound;
use super::clause::{Clause, Compiler, Fault};
use super::matching::{Criteria, Resource};
use super::mentions::Mentions;
use super::params::{ParamKind, ParamRef};
use crate::admission::cel::{ResultType, Variable};
use crate::object::{Id, Object};
use crate::schema::Catalog;
use crate::value::{FieldPath, Value};

pub struct Policy {
    pub id: Id,
    pub criteria: Criteria,
    pub ignores_failures: bool,
    pub param_kind: Option<ParamKind>,
    pub conditions: Vec<Clause>,
    pub variables: Vec<Variable>,
    pub validations: Vec<Validation>,
    pub audit_annotations: Vec<Clause>,
    /// Those of all its expressions together.
    pub mentions: Mentions,
    pub fault: Option<Fault>,
    pub bindings: Vec<Binding>,
}

pub struct Validation {
    pub clause: Clause,
    /// May be empty.
    pub message: String,
    pub message_expression: Option<Clause>,
}

pub struct Binding {
    pub id: Id,
    pub criteria: Criteria,
    /// Whether `Deny` is among its actions.
    pub denies: bool,
    pub params: Option<ParamRef>,
}

impl Policy {
    /// `None` if it can refuse nothing.
    pub fn new(catalog: &Catalog, bound: &Bound) -> Option<Policy> {
        let spec = &bound.policy.value["spec"];
        let criteria = Criteria::new(&spec["matchConstraints"]);
        if !criteria.has_rules() {
            return None;
        }
        let ignores_failures = spec["failurePolicy"] == "Ignore";
        let param_kind = ParamKind::new(catalog, &spec["paramKind"]);

        let mut bindings = Vec::new();
        for object in &bound.bindings {
            bindings.push(Binding::new(object, param_kind.as_ref()));
        }
        // Whatever its actions, a binding refuses if its parameters or an audit annotation fail.
        let can_fail = param_kind.is_some() || !spec["auditAnnotations"].items().is_empty();
        if ignores_failures || !can_fail {
            bindings.retain(|binding| binding.denies);
        }
        if bindings.is_empty() {
            return None;
        }

        let mut compiler = Compiler::new(catalog.release().minor(), spec);
        let conditions = compiler.match_conditions(spec);
        compiler.declare_variables(spec);
        Some(Policy {
            id: bound.policy.id.clone(),
            criteria,
            ignores_failures,
            param_kind,
            conditions,
            validations: read_validations(spec, &mut compiler),
            audit_annotations: read_audit_annotations(spec, &mut compiler),
            variables: compiler.variables,
            mentions: compiler.mentions,
            fault: compiler.first_fault,
            bindings,
        })
    }

    /// False if no create or update of this kind matches.
    pub fn may_match(&self, resource: &Resource) -> bool {
        let mut bindings = self.bindings.iter();
        self.criteria.may_match(resource)
            && (self.unserved_param_kind().is_some()
                || bindings.any(|binding| binding.criteria.may_match(resource)))
    }

    pub fn unserved_param_kind(&self) -> Option<&ParamKind> {
        self.param_kind.as_ref().filter(|kind| !kind.may_be_served)
    }
}

impl Binding {
    fn new(binding: &Object, param_kind: Option<&ParamKind>) -> Binding {
        let spec = &binding.value["spec"];
        let mut actions = spec["validationActions"].items().iter();
        Binding {
            id: binding.id.clone(),
            criteria: Criteria::new(&spec["matchResources"]),
            denies: actions.any(|action| action == "Deny"),
            params: param_kind.and_then(|kind| ParamRef::new(kind, &spec["paramRef"])),
        }
    }
}

fn read_validations(spec: &Value, compiler: &mut Compiler) -> Vec<Validation> {
    let mut validations = Vec::new();
    for (index, item) in spec["validations"].items().iter().enumerate() {
        let path = FieldPath::from("spec.validations").index(index);
        let clause = compiler.clause(item, path.clone(), "expression", ResultType::Bool);
        let mut message_expression = None;
        if !item["messageExpression"].text().is_empty() {
            let clause = compiler.clause(item, path, "messageExpression", ResultType::String);
            message_expression = Some(clause);
        }
        validations.push(Validation {
            clause,
            message: item["message"].text().trim().into(),
            message_expression,
        });
    }
    validations
}

fn read_audit_annotations(spec: &Value, compiler: &mut Compiler) -> Vec<Clause> {
    let mut clauses = Vec::new();
    for (index, item) in spec["auditAnnotations"].items().iter().enumerate() {
        let path = FieldPath::from("spec.auditAnnotations").index(index);
        clauses.push(compiler.clause(item, path, "valueExpression", ResultType::StringOrNull));
    }
    clauses
}
