//! One problem for those that several environments have in the same place.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{marks, rows};
use crate::problem::{Location, Problem};
use crate::report::environments::{FEW, Names, in_order};
use crate::report::placeholders::for_environment;

/// Equal problems are one already. This joins those that differ by their environment's name, or in their message, as
/// when it quotes a value.
pub fn fold<'p>(problems: &[&'p Problem]) -> Vec<Cow<'p, Problem>> {
    let mut groups: Vec<Vec<&Problem>> = Vec::new();
    let mut positions: HashMap<Problem, usize> = HashMap::new();
    for problem in problems {
        let position = match problem.environments.first() {
            Some(environment) => {
                let key = without_message(problem, environment);
                *positions.entry(key).or_insert(groups.len())
            }
            None => groups.len(),
        };
        if position == groups.len() {
            groups.push(Vec::new());
        }
        groups[position].push(problem);
    }
    let mut folded = Vec::new();
    for group in groups {
        match join(&group) {
            Some(joined) => folded.push(Cow::Owned(joined)),
            None => folded.extend(group.into_iter().map(Cow::Borrowed)),
        }
    }
    folded
}

/// `None` if they are better read apart, or if an environment has several of them.
fn join(group: &[&Problem]) -> Option<Problem> {
    // An error is to be acted on, which a placeholder makes harder, and without a place there is little to repeat.
    let first = group[0];
    let is_worth_it_for_few = !first.is_error() && first.location.is_some();
    if group.len() == 1 || (group.len() <= FEW && !is_worth_it_for_few) {
        return None;
    }
    let mut messages = Vec::new();
    for problem in group {
        for environment in &problem.environments {
            messages.push((environment.as_str(), problem.message.clone()));
        }
    }
    let names: Names = messages.iter().map(|(name, _)| *name).collect();
    if names.len() < messages.len() {
        return None;
    }
    let mut joined = without_message(first, &first.environments[0]);
    let mut texts = marks::texts(rows::variants(messages), &names).into_iter();
    joined.message = texts.next()?;
    joined.notes.insert(0, Vec::from_iter(texts).join("\n"));
    joined.environments = in_order(&names).into_iter().map(String::from).collect();
    Some(joined)
}

/// With a placeholder wherever the rest of it names the environment.
fn without_message(problem: &Problem, environment: &str) -> Problem {
    let generalise = |text: &mut String| *text = for_environment(text, environment);
    let generalise_place = |location: &mut Location| generalise(&mut location.file);
    let mut general = problem.clone();
    general.message.clear();
    general.environments.clear();
    general.hint.iter_mut().for_each(generalise);
    general.object.iter_mut().for_each(generalise);
    general.notes.iter_mut().for_each(generalise);
    general.location.iter_mut().for_each(generalise_place);
    for related in &mut general.related {
        generalise_place(&mut related.location);
    }
    general
}
