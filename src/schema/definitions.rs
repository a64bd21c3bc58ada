//! What `$ref` can name. Each definition is compiled when it is first used.

use std::sync::{Arc, OnceLock};

use super::{Dialect, Node, compile, kubernetes};
use crate::value::{Value, from_json};

pub(super) struct NamedSchemas {
    pub dialect: Dialect,
    /// Sorted. They are kept apart from the large nodes, so that a search touches little memory.
    names: Vec<String>,
    /// In the order of `names`.
    definitions: Vec<Definition>,
}

struct Definition {
    body: Body,
    compiled: OnceLock<Node>,
}

pub(super) enum Body {
    Parsed(Value),
    /// The JSON of one of Kubernetes' own types.
    Embedded(&'static str),
}

impl NamedSchemas {
    /// The bodies must be sorted by name.
    pub fn new(
        dialect: Dialect,
        bodies: impl IntoIterator<Item = (String, Body)>,
    ) -> Arc<NamedSchemas> {
        let mut names = Vec::new();
        let mut definitions = Vec::new();
        for (name, body) in bodies {
            names.push(name);
            definitions.push(Definition {
                body,
                compiled: OnceLock::new(),
            });
        }
        Arc::new(NamedSchemas {
            dialect,
            names,
            definitions,
        })
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.names
            .binary_search_by(|other| other.as_str().cmp(name))
            .ok()
    }

    pub fn node(&self, index: usize) -> &Node {
        self.definitions[index]
            .compiled
            .get_or_init(|| self.compile(index))
    }

    fn compile(&self, index: usize) -> Node {
        match &self.definitions[index].body {
            Body::Parsed(schema) => compile::node(schema, self),
            Body::Embedded(json) => {
                let schema = from_json(json.as_bytes()).expect("embedded schemas are JSON");
                let mut node = compile::node(&schema, self);
                kubernetes::drop_unenforced(&self.names[index], &mut node);
                node
            }
        }
    }
}
