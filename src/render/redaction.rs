//! Which values are hidden in which problems.
//!
//! - A parent's own are hidden in its problems before they leave its step: those of its Secrets, today's and the
//!   earlier ones, and the passwords that its logic is given.
//! - Those of the Secrets among the inputs are hidden in all that `render` reports. Whoever collects further problems
//!   from a `Rendered` calls [`hide_secrets`] on those.

use super::{Renderer, Selection};
use crate::input::{Input, Inputs};
use crate::layout::Folder;
use crate::object::{Id, Object};
use crate::problem::{Problem, has_errors};
use crate::rendered::objects_in;
use crate::secrets::{self, Values};

/// Logic can read the Secrets among the inputs, and pass their values on.
pub fn hide_secrets(inputs: &Inputs, problems: &mut [Problem]) {
    if problems.iter().any(secrets::may_quote) {
        secrets::redact(problems, &secrets_among(inputs));
    }
}

/// It reads every input, so it is not for each parent to call.
pub(super) fn secrets_among(inputs: &Inputs) -> Values {
    let mut values = Values::default();
    for input in inputs.all() {
        values.add_object(&input.object);
        if let Some(unpatched) = &input.unpatched {
            values.add_secrets_in(unpatched);
        }
    }
    values
}

impl Renderer<'_> {
    /// The same as [`hide_secrets`], for each of many parents.
    pub(super) fn hide_input_secrets(&self, problems: &mut [Problem]) {
        if problems.iter().any(secrets::may_quote) {
            let values = self
                .input_secrets
                .get_or_init(|| secrets_among(self.inputs));
            secrets::redact(problems, values);
        }
    }

    /// Logic that talks may well repeat what it puts in a Secret, or put there before.
    pub(super) fn hide_own_secrets(
        &self,
        parent: &Id,
        children: &[Object],
        problems: &mut [Problem],
    ) {
        let input = self.input_that_may_feed_secret(parent);
        if let Some(input) = input
            && children.iter().any(is_likely_holder)
        {
            input.source.mark_as_feeding_secret();
        }
        if !problems.iter().any(secrets::may_quote) {
            return;
        }
        let mut values = self.earlier_secrets(parent);
        let had_secrets = !values.is_empty();
        for child in children {
            values.add_object(child);
        }
        if let Some(input) = input {
            if !values.is_empty() {
                input.source.mark_as_feeding_secret();
            }
            // There is then no telling which of its fields were meant for a Secret.
            if children.is_empty() && has_errors(problems) {
                drop_lines(input, problems, secrets::has_random_word);
                if had_secrets {
                    values.add_random_leaves(&input.object.value["spec"]);
                }
            }
            drop_lines(input, problems, |line| input.source.may_feed_secret(line));
            values.add_credentials(&input.object.value);
            values.add_credentials(&self.definitions.environment.values);
            // Argo CD takes a chart's values as a string.
            let chart_values = input.object.value.at("spec.values");
            if chart_values.as_str().is_some() {
                values.add_chart_values(chart_values);
            }
        }
        secrets::redact(problems, &values);
    }

    /// No other built-in kind makes a Secret of its parent's fields, but an extension may.
    fn input_that_may_feed_secret(&self, parent: &Id) -> Option<&Input> {
        let kind = self.definitions.kind(parent)?;
        if kind.builtin.is_some_and(|name| name != "HelmChart") && !kind.logic.is_extended() {
            return None;
        }
        match &self.request.selection {
            Selection::Alone(input) => Some(input),
            _ => Some(self.inputs.get(parent)?),
        }
    }

    fn earlier_secrets(&self, parent: &Id) -> Values {
        let folder = Folder::of_parent(parent);
        let mut values = Values::default();
        for copy in self.request.earlier.copies() {
            let Some(family) = copy.family(&folder) else {
                continue;
            };
            for file in &family.files.unpack().files {
                if !secrets::may_need_mask(&file.text) {
                    continue;
                }
                let objects = objects_in(&file.text);
                if objects.is_empty() {
                    values.add_secrets_in_text(&file.text);
                }
                for object in &objects {
                    values.add_object(object);
                }
            }
        }
        values
    }
}

/// This is asked of every child, so it looks only into the kinds that carry manifests.
fn is_likely_holder(child: &Object) -> bool {
    let of = &child.id.of;
    let may_hold =
        secrets::is_secret_kind(&of.kind) || of.is("ConfigMap") || !of.has_familiar_group();
    may_hold && secrets::holds_secret(child)
}

fn drop_lines(parent: &Input, problems: &mut [Problem], is_doubtful: impl Fn(&str) -> bool) {
    for problem in problems {
        secrets::keep_lines(problem, |location, line| {
            location.file != parent.source.file() || !is_doubtful(line)
        });
    }
}
