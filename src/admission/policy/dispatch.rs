//! One policy's verdict on one request, through each binding and each parameter.

use super::blame;
use super::clause::{Clause, Outcome};
use super::definition::{Binding, Policy, Validation};
use super::doubt::{Answer, Doubt};
use super::gaps::{Gaps, Source};
use super::mentions::Root;
use super::params::{ParamRef, Params};
use super::subject::{NULL, Subject, View, relabelled};
use super::wording;
use crate::admission::cel::{Evaluation, Failure, Inputs};
use crate::admission::{Finding, Rule, Verdict};
use crate::object::Object;
use crate::problem::Problem;
use crate::secrets;
use crate::value::{FieldPath, Value};

/// In bytes. The server drops a longer result of a `messageExpression`.
const LONGEST_MESSAGE: usize = 5 * 1024;

pub fn check(policy: &Policy, subject: &Subject, findings: &mut Vec<Finding>) {
    let matched = policy.criteria.matches(subject);
    if matched.answer.is_no() {
        return;
    }
    if let Some(kind) = policy.unserved_param_kind()
        && policy.fault.is_none()
    {
        // The server gives up before it looks at any binding.
        let rule = Rule::new(&policy.id, "spec.paramKind");
        match matched.answer {
            _ if policy.ignores_failures => {}
            Answer::Maybe(doubt) => add_doubt(findings, rule, &doubt),
            _ => findings.push(Finding::refused(wording::unserved(policy, kind), rule)),
        }
        return;
    }
    let mut view = None;
    for binding in &policy.bindings {
        let applies = binding.criteria.matches(subject).answer;
        if applies.is_no() {
            continue;
        }
        let trial = Trial {
            policy,
            binding,
            subject,
            view: view.get_or_insert_with(|| subject.view(matched.version, &policy.mentions)),
            param: None,
            applies: matched.answer.clone().and(applies),
        };
        if let Some(fault) = &policy.fault {
            trial.doubt(
                &fault.path,
                &Doubt::InvalidPolicy(fault.reason.clone()),
                findings,
            );
        } else if let Some(reference) = &binding.params {
            trial.run_with_params(reference, findings);
        } else {
            trial.run(&NULL, findings);
        }
    }
}

/// One binding's part in a request.
struct Trial<'a> {
    policy: &'a Policy,
    binding: &'a Binding,
    subject: &'a Subject<'a>,
    view: &'a View<'a>,
    param: Option<Source<'a>>,
    /// Whether the server gets this far. It is never `No`.
    applies: Answer,
}

impl<'a> Trial<'a> {
    fn run_with_params(&self, reference: &'a ParamRef, findings: &mut Vec<Finding>) {
        let found = match reference.find(self.subject) {
            Params::Found(found) => found,
            lack => return self.report_lack(reference, lack, findings),
        };
        let version = &reference.kind.version;
        let start = findings.len();
        for param in found {
            let trial = Trial {
                param: Some(Source {
                    object: param.object,
                    version,
                }),
                applies: self.applies.clone().and(param.is_selected),
                ..*self
            };
            trial.run(&relabelled(param.object, version), findings);
            // The other parameters would mostly say the same again.
            let mut new = findings[start..].iter();
            if new.any(|finding| finding.verdict == Verdict::Refused) {
                return;
            }
        }
    }

    /// A binding that cannot get its parameters refuses whatever its actions are.
    fn report_lack(&self, reference: &ParamRef, lack: Params, findings: &mut Vec<Finding>) {
        let policy = self.policy;
        let binding = self.binding;
        let path = FieldPath::from("spec.paramKind");
        let refuses_without = reference.is_required && !policy.ignores_failures;
        let mut verdict = Verdict::Refused;
        let mut wanted = None;
        let problem = match lack {
            Params::Absent(id) if refuses_without => {
                wording::absent(policy, binding, wanted.insert(id))
            }
            Params::Elsewhere(id) if refuses_without => {
                verdict = Verdict::Missing(id.clone());
                wording::elsewhere(policy, binding, wanted.insert(id))
            }
            Params::Elsewhere(_) => return self.doubt(&path, &Doubt::ForeignParams, findings),
            Params::Unknown(doubt) => return self.doubt(&path, &doubt, findings),
            Params::Found(_) | Params::Absent(_) => return,
            _ if policy.ignores_failures => return,
            Params::NeedlessNamespace => wording::needless_namespace(policy, binding),
            Params::NoNamespace => wording::no_namespace(policy, binding),
        };
        if let Answer::Maybe(doubt) = &self.applies {
            return self.doubt(&path, doubt, findings);
        }
        let mut rules = vec![
            Rule::new(&policy.id, path),
            Rule::new(&binding.id, "spec.paramRef"),
        ];
        if let Some(id) = wanted
            && !id.name.is_empty()
        {
            rules.push(Rule::new(&id, FieldPath::default()));
        }
        rules.extend(self.selected_namespace());
        findings.push(Finding {
            verdict,
            problem,
            rules,
        });
    }

    fn run(&self, params: &Value, findings: &mut Vec<Finding>) {
        let Some(applies) = self.run_conditions(params, findings) else {
            return;
        };
        let trial = Trial { applies, ..*self };
        let inputs = self.view.inputs(params);
        let evaluation = Evaluation::new(inputs, &self.policy.variables);
        if self.binding.denies {
            for validation in &self.policy.validations {
                let clause = &validation.clause;
                match trial.test(clause, &evaluation) {
                    Outcome::True => {}
                    Outcome::False => {
                        let message = trial.message(validation, &evaluation);
                        let problem = wording::denied(self.policy, self.binding, &message);
                        trial.refuse(clause, inputs, problem, findings);
                    }
                    Outcome::Error(error) => trial.fail(clause, inputs, &error, findings),
                    Outcome::Unknown(doubt) => trial.doubt(&clause.path, &doubt, findings),
                }
            }
        }
        if self.policy.ignores_failures {
            return;
        }
        // One that cannot be evaluated gets no note, since it is no rule.
        for clause in &self.policy.audit_annotations {
            if self.gaps().in_any_result(&clause.mentions).is_none()
                && let Err(Failure::Error(error)) = clause.string(&evaluation)
            {
                trial.fail(clause, inputs, &error, findings);
            }
        }
    }

    /// Whether the server goes on to the validations, or `None` if it does not. A false condition outweighs an error.
    fn run_conditions(&self, params: &Value, findings: &mut Vec<Finding>) -> Option<Answer> {
        let mut applies = self.applies.clone();
        if self.policy.conditions.is_empty() {
            return Some(applies);
        }
        let inputs = self.view.inputs_of_conditions(params);
        let evaluation = Evaluation::new(inputs, &[]);
        let mut first_error = None;
        for clause in &self.policy.conditions {
            let outcome = match self.gaps().in_refusal(&clause.mentions) {
                Some(doubt) => Outcome::Unknown(doubt),
                None => self.test(clause, &evaluation),
            };
            match outcome {
                Outcome::True => {}
                Outcome::False => return None,
                Outcome::Unknown(Doubt::Expression(reason)) => {
                    applies = applies.and(Answer::Maybe(Doubt::Condition(reason)));
                }
                Outcome::Unknown(doubt) => applies = applies.and(Answer::Maybe(doubt)),
                Outcome::Error(error) => {
                    first_error.get_or_insert((clause, error));
                }
            }
        }
        let Some((clause, error)) = first_error else {
            return Some(applies);
        };
        if self.binding.denies {
            Trial { applies, ..*self }.fail(clause, inputs, &error, findings);
        }
        None
    }

    fn test<'e>(&self, clause: &'e Clause, evaluation: &Evaluation<'e>) -> Outcome {
        match self.gaps().in_any_result(&clause.mentions) {
            Some(doubt) => Outcome::Unknown(doubt),
            None => clause.test(evaluation),
        }
    }

    fn message<'e>(&self, validation: &'e Validation, evaluation: &Evaluation<'e>) -> String {
        if let Some(clause) = &validation.message_expression
            && !self.sees_secret()
            && self.gaps().in_any_result(&clause.mentions).is_none()
            && let Ok(text) = clause.string(evaluation)
        {
            let text = text.trim();
            if !text.is_empty() && text.len() <= LONGEST_MESSAGE && !text.contains('\n') {
                return text.into();
            }
        }
        if validation.message.is_empty() {
            return wording::is_false(&validation.clause);
        }
        validation.message.clone()
    }

    /// Reports an error in an expression.
    fn fail(&self, clause: &Clause, inputs: Inputs, error: &str, findings: &mut Vec<Finding>) {
        if self.policy.ignores_failures {
            return;
        }
        let shown = if self.sees_secret() {
            None
        } else {
            Some(error)
        };
        let problem = wording::failed(self.policy, self.binding, clause, shown);
        self.refuse(clause, inputs, problem, findings);
    }

    fn refuse(
        &self,
        clause: &Clause,
        inputs: Inputs,
        problem: Problem,
        findings: &mut Vec<Finding>,
    ) {
        if let Answer::Maybe(doubt) = &self.applies {
            return self.doubt(&clause.path, doubt, findings);
        }
        if let Some(doubt) = self.gaps().in_refusal(&clause.mentions) {
            return self.doubt(&clause.path, &doubt, findings);
        }
        let fails = |object: &Value| {
            let evaluation = Evaluation::new(Inputs { object, ..inputs }, &self.policy.variables);
            !matches!(clause.test(&evaluation), Outcome::True)
        };
        findings.push(Finding {
            verdict: Verdict::Refused,
            problem: problem.field(blame::field(&clause.mentions, inputs.object, &fails)),
            rules: self.rules(clause),
        });
    }

    fn doubt(&self, path: &FieldPath, doubt: &Doubt, findings: &mut Vec<Finding>) {
        if !self.binding.denies {
            return;
        }
        let rule = Rule::new(&self.policy.id, path.clone());
        match doubt {
            // The evaluator's reason might quote a value.
            Doubt::Expression(_) | Doubt::Condition(_) if self.sees_secret() => {
                add_doubt(findings, rule, &Doubt::Secret)
            }
            _ => add_doubt(findings, rule, doubt),
        }
    }

    fn rules(&self, clause: &Clause) -> Vec<Rule> {
        let mut rules = vec![
            Rule::new(&self.policy.id, clause.path.clone()),
            Rule::new(&self.binding.id, "spec"),
        ];
        if let Some(param) = self.param {
            let path = blame::field_read(&clause.mentions, Root::Params, &param.object.value);
            rules.push(Rule::new(&param.object.id, path));
        }
        if clause.mentions.reads(Root::Namespace)
            && let Some(namespace) = self.outer_namespace()
        {
            let path = blame::field_read(&clause.mentions, Root::Namespace, &namespace.value);
            rules.push(Rule::new(&namespace.id, path));
        } else {
            rules.extend(self.selected_namespace());
        }
        rules
    }

    /// The Namespace's labels, if a selector went by them.
    fn selected_namespace(&self) -> Option<Rule> {
        if self.policy.criteria.namespaces.is_empty() && self.binding.criteria.namespaces.is_empty()
        {
            return None;
        }
        Some(Rule::new(&self.outer_namespace()?.id, "metadata.labels"))
    }

    fn outer_namespace(&self) -> Option<&'a Object> {
        if self.subject.request.object.id.namespace.is_empty() {
            return None;
        }
        self.subject.namespace
    }

    fn sees_secret(&self) -> bool {
        let request = self.subject.request;
        let param = self.param.map(|param| param.object);
        let mut objects = [Some(request.object), request.old, param]
            .into_iter()
            .flatten();
        objects.any(|object| object.id.of.is_secret() || secrets::holds_secret(object))
    }

    fn gaps(&self) -> Gaps<'a> {
        Gaps {
            subject: self.subject,
            version: self.view.version,
            param: self.param,
        }
    }
}

/// Adds it once, however many bindings and parameters lead to it.
fn add_doubt(findings: &mut Vec<Finding>, rule: Rule, doubt: &Doubt) {
    let problem = wording::not_checked(&rule, doubt);
    if findings.iter().all(|earlier| earlier.problem != problem) {
        findings.push(Finding {
            verdict: Verdict::NotChecked,
            problem,
            rules: vec![rule],
        });
    }
}
