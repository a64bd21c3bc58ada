//! Whether a Service's named `targetPort` is a port of the pods beside it.

use std::collections::HashMap;

use super::server::containers;
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::text::Choices;
use crate::value::{Str, Value};

/// One family may be a whole namespace, so no Service looks through all its siblings.
pub struct TargetPorts<'a> {
    siblings: &'a [Object],
    /// Made for the first Service that names a port.
    pods: Option<PodsByLabel<'a>>,
    /// The names of the selected pods' ports, or `None` if no container is selected.
    by_selector: HashMap<Selector<'a>, Option<Choices<'a>>>,
}

/// Pods and pod templates.
type PodsByLabel<'a> = HashMap<Label<'a>, Vec<&'a Value>>;

#[derive(PartialEq, Eq, Hash)]
struct Label<'a> {
    namespace: &'a str,
    key: &'a str,
    value: &'a Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Selector<'a> {
    namespace: &'a str,
    labels: &'a [(Str, Value)],
}

impl<'a> TargetPorts<'a> {
    pub fn among(siblings: &'a [Object]) -> TargetPorts<'a> {
        TargetPorts {
            siblings,
            pods: None,
            by_selector: HashMap::new(),
        }
    }

    /// A warning for each `targetPort` that names a port which none of the selected pods has.
    pub fn unknown(&mut self, service: &'a Object) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (index, port) in service.value["spec"]["ports"].items().iter().enumerate() {
            let name = port["targetPort"].text();
            if !name.is_empty()
                && let Some(names) = self.port_names(service)
                && !names.has(name)
            {
                let message = format!("the pods that this Service selects have no port `{name}`");
                let problem = Problem::new(Code::MissingReference, message)
                    .field(format!("spec.ports[{index}].targetPort"))
                    .choose_among(name, names);
                problems.push(problem);
            }
        }
        problems
    }

    fn port_names(&mut self, service: &'a Object) -> Option<&Choices<'a>> {
        let selector = Selector {
            namespace: &service.id.namespace,
            labels: service.value["spec"]["selector"].entries(),
        };
        let pods = self.pods.get_or_insert_with(|| by_label(self.siblings));
        let known = self.by_selector.entry(selector);
        known.or_insert_with(|| port_names(selector, pods)).as_ref()
    }
}

fn by_label(objects: &[Object]) -> PodsByLabel<'_> {
    let mut pods = PodsByLabel::new();
    for object in objects {
        let pod = object.value["spec"]
            .get("template")
            .unwrap_or(&object.value);
        let namespace = &object.id.namespace;
        for (key, value) in pod["metadata"]["labels"].entries() {
            let label = Label {
                namespace,
                key,
                value,
            };
            pods.entry(label).or_default().push(pod);
        }
    }
    pods
}

fn port_names<'a>(selector: Selector<'a>, pods: &PodsByLabel<'a>) -> Option<Choices<'a>> {
    let mut names = Vec::new();
    let mut has_container = false;
    for pod in selected(selector, pods) {
        for container in containers(&pod["spec"]) {
            has_container = true;
            let ports = container["ports"].items().iter();
            names.extend(ports.filter_map(|port| port["name"].as_str()));
        }
    }
    has_container.then(|| Choices::new(names))
}

/// Without a selector there are none: the endpoints are someone's own.
fn selected<'a>(selector: Selector<'a>, pods: &PodsByLabel<'a>) -> Vec<&'a Value> {
    let wanted = selector.labels.iter().filter(|(_, value)| value.is_set());
    let with_each_label = wanted.map(|(key, value)| {
        let label = Label {
            namespace: selector.namespace,
            key,
            value,
        };
        pods.get(&label).map_or(&[][..], Vec::as_slice)
    });
    let fewest = with_each_label.min_by_key(|pods| pods.len());
    let mut candidates = fewest.unwrap_or_default().to_vec();
    candidates.retain(|pod| {
        let mut labels = selector.labels.iter();
        labels.all(|(key, value)| pod["metadata"]["labels"][key] == *value)
    });
    candidates
}
