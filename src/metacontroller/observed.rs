//! A reply's children as Metacontroller would observe them at the next sync.

use std::collections::BTreeMap;

use super::{Controller, HookVersion};
use crate::object::{Id, Object, flatten};
use crate::problem::{Code, Problem};
use crate::value::{Value, value};

pub struct Observed<'a> {
    parent: &'a Id,
    children: BTreeMap<Id, Object>,
}

impl<'a> Observed<'a> {
    /// What is no object is left out, and reported when the reply is rendered.
    pub fn new(reply: &[Value], parent: &'a Id) -> Observed<'a> {
        let mut children = BTreeMap::new();
        for item in reply.iter().cloned().flat_map(flatten) {
            let Ok(mut child) = Object::new(item.value) else {
                continue;
            };
            if child.id.namespace.is_empty() && !parent.namespace.is_empty() {
                child.id.namespace = parent.namespace.clone();
                let metadata = child.value.entry("metadata");
                metadata.set("namespace", parent.namespace.as_str());
            }
            // As for an object that its controller has yet to look at.
            child.value.set("status", value!({}));
            children.insert(child.id.clone(), child);
        }
        Observed { parent, children }
    }

    /// Lists the children in a sync request, by type and then by name.
    pub fn add_to(&self, request: &mut Value, controller: &Controller) {
        let names_namespaces =
            controller.version("sync") == HookVersion::V2 || self.parent.namespace.is_empty();
        let by_type = request.entry(controller.flavor().children_key());
        for (id, child) in &self.children {
            let type_key = format!("{}.{}", id.of.kind, child.api_version());
            // Metacontroller watches only the types that the controller declares.
            if controller.is_from_file() && by_type.get(&type_key).is_none() {
                continue;
            }
            let name = if names_namespaces {
                id.qualified_name()
            } else {
                id.name.to_string()
            };
            by_type.entry(&type_key).set(&name, child.value.clone());
        }
    }

    /// A warning that names the first child that a later reply adds, changes or drops.
    pub fn difference(&self, later: &Observed) -> Option<Problem> {
        for (id, child) in &later.children {
            match self.children.get(id) {
                None => return Some(partial_reply("adds", id)),
                Some(first) if first.value != child.value => {
                    return Some(partial_reply("changes", id));
                }
                Some(_) => {}
            }
        }
        let mut ids = self.children.keys();
        let dropped = ids.find(|id| !later.children.contains_key(id))?;
        Some(partial_reply("drops", dropped))
    }
}

fn partial_reply(verb: &str, child: &Id) -> Problem {
    let message = format!("the hook {verb} {child} once it observes its first children and status");
    Problem::new(Code::PartialReply, message).hint(
        "beget renders only the first reply; return every child at once, or leave this hook in the cluster",
    )
}
