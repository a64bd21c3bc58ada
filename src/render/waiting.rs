//! Keeps a parent's children until every CRD is known, so that its logic need not run again.
//!
//! A fleet's children would not fit in memory as values, so they wait as compressed JSON.

use std::collections::HashSet;
use std::sync::Arc;

use super::Renderer;
use super::expand::{Child, Expanded, Parent, Role};
use super::frozen::Frozen;
use super::settle::Settled;
use crate::object::Object;
use crate::problem::{Code, Problem};
use crate::rendered::{Cluster, PackedText};
use crate::schema::Crd;
use crate::value::{Str, from_json};

pub struct Waiting {
    parent: Parent,
    /// The CRDs that the cluster will get from it.
    pub crds: Vec<Arc<Crd>>,
    slots: Box<[Slot]>,
    /// A line for each packed child.
    lines: PackedText,
}

/// One child's place in the order.
enum Slot {
    Packed { namespace: Str },
    KeptParent(Box<Object>),
}

impl Renderer<'_> {
    pub(super) fn put_aside(&self, expanded: Expanded) -> Waiting {
        let crds = self.crds_of(&expanded);
        let mut slots = Vec::with_capacity(expanded.children.len());
        let mut lines = String::new();
        for child in expanded.children {
            match child.role {
                Role::Given { namespace } => {
                    lines.push_str(&child.object.value.to_string());
                    lines.push('\n');
                    slots.push(Slot::Packed { namespace });
                }
                Role::KeptParent => slots.push(Slot::KeptParent(Box::new(child.object))),
            }
        }
        Waiting {
            parent: expanded.parent,
            crds,
            slots: slots.into(),
            lines: self.waiting_room.pack_text(&lines),
        }
    }

    pub(super) fn resume(&self, waiting: Waiting, cluster: &Cluster) -> Settled {
        let Waiting {
            mut parent,
            slots,
            lines,
            ..
        } = waiting;
        let text = lines.unpack();
        let mut lines = text.lines();
        let mut children = Vec::with_capacity(slots.len());
        for slot in slots {
            match slot {
                Slot::KeptParent(object) => children.push(Child {
                    object: *object,
                    role: Role::KeptParent,
                }),
                Slot::Packed { namespace } => match read_back(lines.next().unwrap_or_default()) {
                    Ok(object) => children.push(Child {
                        object,
                        role: Role::Given { namespace },
                    }),
                    Err(problem) => parent.problems.push(problem.at(parent.input.location())),
                },
            }
        }
        let expanded = self.correct_guesses(Expanded { parent, children }, &cluster.catalog);
        self.settle(expanded, cluster)
    }

    fn crds_of(&self, expanded: &Expanded) -> Vec<Arc<Crd>> {
        let mut definitions = Vec::new();
        if let Frozen::InPlace(files) = &expanded.parent.frozen {
            definitions = files.unpack().objects_of_kind("CustomResourceDefinition");
        } else if !expanded.parent.keeps_earlier_children() {
            for child in expanded
                .children
                .iter()
                .filter(|child| child.object.id.of.is_crd())
            {
                // What is wrong with one is said when it is settled with the others.
                let input = &expanded.parent.input;
                let settled = self.settle_child(
                    input,
                    child.clone(),
                    &self.definitions.catalog,
                    &mut HashSet::new(),
                );
                definitions.extend(settled.unwrap_or_default());
            }
        }
        let release = self.definitions.catalog.release();
        definitions
            .iter()
            .filter_map(|object| Crd::from_object(object, release))
            .collect()
    }
}

/// It fails only on an object at the very limit of nesting, where JSON's reader stops a level before YAML's.
fn read_back(line: &str) -> Result<Object, Problem> {
    match from_json(line.as_bytes()) {
        Ok(value) => Object::new(value),
        Err(error) => Err(Problem::new(
            Code::Limit,
            format!("a child is beyond what beget can hold: {error}"),
        )),
    }
}
