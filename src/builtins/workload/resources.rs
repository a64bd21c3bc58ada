//! A container's requests and limits.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::api::core::v1 as core;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::builtins::amount::{Amount, quantities};
use crate::builtins::build::refusal;
use crate::builtins::manifest::non_empty;
use crate::builtins::slips;
use crate::problem::Problem;
use crate::quantity::Quantity;
use crate::value::FieldPath;

const STANDARD: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
/// Under a quota, a pod without requests is refused.
const DEFAULT_REQUESTS: [(&str, &str); 2] = [("cpu", "100m"), ("memory", "128Mi")];

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Resources {
    /// What is reserved, by resource: `cpu`, `memory`, `ephemeral-storage`.
    requests: BTreeMap<String, Amount>,
    /// The most that may be used, by resource. Ask for a device here, as in `nvidia.com/gpu: 1`.
    limits: BTreeMap<String, Amount>,
}

impl Resources {
    pub fn is_empty(&self) -> bool {
        self.requests.is_empty() && self.limits.is_empty()
    }

    pub fn devices(&self) -> BTreeSet<&str> {
        self.limits
            .keys()
            .chain(self.requests.keys())
            .map(String::as_str)
            .filter(|name| is_device(name))
            .collect()
    }

    /// `at` is the path of what holds `resources`.
    pub fn problems(&self, at: &str) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (key, amounts) in [("requests", &self.requests), ("limits", &self.limits)] {
            for (name, amount) in amounts {
                let field = FieldPath::from(at).key("resources").key(key).key(name);
                if let Err(problem) = self.check_amount(name, amount.size()) {
                    problems.push(problem.field(field.clone()));
                }
                if let Some(warning) = slips::of_container(name, amount) {
                    problems.push(warning.field(field));
                }
            }
        }
        problems
    }

    fn check_amount(&self, name: &str, size: Quantity) -> Result<(), Problem> {
        if !(STANDARD.contains(&name) || is_huge_pages(name) || is_device(name)) {
            let problem = refusal(format!("`{name}` is not a resource"));
            if slips::means_gpus(name) {
                return Err(problem.hint(format!("did you mean `{}`?", slips::GPU)));
            }
            return Err(problem
                .hint("a device has a domain, as in `nvidia.com/gpu`")
                .suggest(name, STANDARD));
        }
        if size < Quantity::ZERO || (is_device(name) && !size.is_whole()) {
            let wanted = if is_device(name) && !size.is_whole() {
                "whole and at least 0"
            } else {
                "at least 0"
            };
            return Err(refusal(format!("`{name}` must be {wanted}")));
        }
        let Some(limit) = self.limits.get(name).map(Amount::size) else {
            return Ok(());
        };
        if is_device(name) && size != limit {
            let message = format!("the request for `{name}` must equal its limit");
            return Err(refusal(message));
        }
        if size > limit {
            let message = format!("the request for `{name}` must not exceed its limit");
            return Err(refusal(message));
        }
        Ok(())
    }

    pub fn to_requirements(&self) -> core::ResourceRequirements {
        let mut requests = quantities(&self.requests);
        let mut limits = quantities(&self.limits);
        for (name, default) in DEFAULT_REQUESTS {
            // The API server takes a limit for the request, where there is none.
            if !requests.contains_key(name) && !limits.contains_key(name) {
                requests.insert(name.into(), Amount::from(default).quantity());
            }
        }
        // The API server wants a limit for what cannot be overcommitted.
        for (name, request) in &requests {
            if (is_device(name) || is_huge_pages(name)) && !limits.contains_key(name) {
                limits.insert(name.clone(), request.clone());
            }
        }
        core::ResourceRequirements {
            requests: non_empty(requests),
            limits: non_empty(limits),
            claims: None,
        }
    }
}

/// Whether it is an extended resource, such as `nvidia.com/gpu`.
fn is_device(name: &str) -> bool {
    name.contains('/')
}

fn is_huge_pages(name: &str) -> bool {
    name.starts_with("hugepages-")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Value, value};

    #[test]
    fn missing_requests_and_limits_are_filled_in() {
        let cases = [
            (
                "nothing set",
                value!({}),
                value!({"requests": {"cpu": "100m", "memory": "128Mi"}}),
            ),
            (
                "a limit stands for its request",
                value!({"limits": {"memory": "64Mi"}}),
                value!({"requests": {"cpu": "100m"}, "limits": {"memory": "64Mi"}}),
            ),
            (
                "a device and huge pages get limits",
                value!({"requests": {"cpu": 2, "a.io/gpu": 1, "hugepages-2Mi": "4Mi"}}),
                value!({
                    "requests": {"cpu": "2", "memory": "128Mi", "a.io/gpu": "1", "hugepages-2Mi": "4Mi"},
                    "limits": {"a.io/gpu": "1", "hugepages-2Mi": "4Mi"},
                }),
            ),
        ];
        for (name, written, expected) in cases {
            let resources: Resources = written.parse().unwrap();
            assert_eq!(Value::of(&resources.to_requirements()), expected, "{name}");
        }
    }

    #[test]
    fn what_the_api_server_would_refuse_is_a_problem() {
        let cases = [
            (
                "a request below its limit",
                value!({"requests": {"cpu": "500m"}, "limits": {"cpu": 1}}),
                vec![],
            ),
            (
                "a request above its limit",
                value!({"requests": {"cpu": 2}, "limits": {"cpu": "1500m"}}),
                vec![
                    "spec.resources.requests.cpu: the request for `cpu` must not exceed its limit",
                ],
            ),
            (
                "a device below its limit",
                value!({"requests": {"a.io/gpu": 1}, "limits": {"a.io/gpu": 2}}),
                vec![
                    r#"spec.resources.requests["a.io/gpu"]: the request for `a.io/gpu` must equal its limit"#,
                ],
            ),
            (
                "half a device",
                value!({"limits": {"a.io/gpu": 0.5}}),
                vec![
                    r#"spec.resources.limits["a.io/gpu"]: `a.io/gpu` must be whole and at least 0"#,
                ],
            ),
            (
                "less than no CPU",
                value!({"requests": {"cpu": -0.5}}),
                vec!["spec.resources.requests.cpu: `cpu` must be at least 0"],
            ),
            (
                "a typo",
                value!({"limits": {"memroy": "1Gi"}}),
                vec![
                    "spec.resources.limits.memroy: `memroy` is not a resource (did you mean `memory`?)",
                ],
            ),
        ];
        for (name, written, expected) in cases {
            let problems = written.parse::<Resources>().unwrap().problems("spec");
            let lines: Vec<String> = problems.iter().map(Problem::in_one_line).collect();
            assert_eq!(lines, expected, "{name}");
        }
    }
}
