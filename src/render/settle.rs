//! Gives children their namespace, holds them to their tenant's limits and patches them.

use std::collections::HashSet;

use super::Renderer;
use super::expanded::{Child, Expanded, Parent, Role};
use crate::builtins::renew_spec_digest;
use crate::check;
use crate::input::Input;
use crate::object::{Id, Object, Scope};
use crate::problem::{Code, Problem};
use crate::rendered::{Cluster, blame};
use crate::schema::Catalog;
use crate::value::Value;

pub struct Settled {
    pub parent: Parent,
    pub objects: Vec<Object>,
    /// The objects before the last step changed them, if they are to be compared with a second answer.
    pub before_last_step: Option<Vec<Object>>,
}

impl Renderer<'_> {
    pub(super) fn settle(&self, expanded: Expanded, cluster: &Cluster) -> Settled {
        let Expanded {
            mut parent,
            children,
        } = expanded;
        parent.note_guesses(&cluster.catalog);
        let mut seen = HashSet::with_capacity(children.len());
        let mut objects = Vec::with_capacity(children.len());
        for child in children {
            let id = &child.object.id;
            if id.of.is_crd() && parent.crds_held_elsewhere.contains(&id.name) {
                continue;
            }
            match self.settle_child(&parent.input, child, &cluster.catalog, &mut seen) {
                Ok(object) => objects.extend(object),
                Err(mut problem) => {
                    problem.cut_huge_parts();
                    parent.problems.push(problem);
                }
            }
        }
        Settled {
            parent,
            objects,
            before_last_step: None,
        }
    }

    /// `None` if a patch deletes it.
    pub(super) fn settle_child(
        &self,
        input: &Input,
        child: Child,
        catalog: &Catalog,
        seen: &mut HashSet<Id>,
    ) -> Result<Option<Object>, Problem> {
        let Child {
            mut object, role, ..
        } = child;
        let Role::Given { namespace } = role else {
            return Ok(Some(object));
        };
        self.place(input, &mut object, &namespace, catalog)?;
        if !seen.insert(object.id.clone()) {
            return Err(yielded_twice(input, &object.id));
        }
        let mut patched = self.patches().apply(catalog, object)?;
        if let Some(object) = &mut patched {
            renew_spec_digest(object);
        }
        Ok(patched)
    }

    /// Gives a child that needs a namespace its parent's, and refuses one that reaches too far.
    pub(super) fn place(
        &self,
        input: &Input,
        child: &mut Object,
        namespace: &str,
        catalog: &Catalog,
    ) -> Result<(), Problem> {
        self.give_namespace(child, namespace, catalog);
        self.admit_child(input, child, catalog)
    }

    pub(super) fn give_namespace(&self, child: &mut Object, namespace: &str, catalog: &Catalog) {
        if self.definitions.scope(catalog, &child.id) == Some(Scope::Cluster) {
            child.id.namespace.clear();
        } else if child.id.namespace.is_empty() && !namespace.is_empty() {
            child.id.namespace = namespace.into();
            child.value.entry("metadata").set("namespace", namespace);
        }
    }

    pub(super) fn admit_child(
        &self,
        input: &Input,
        child: &Object,
        catalog: &Catalog,
    ) -> Result<(), Problem> {
        let scope = self.definitions.scope(catalog, &child.id);
        let placed = |problem| blame(input, child, problem);
        self.definitions.recognize(catalog, child).map_err(placed)?;
        for fence in &input.fences {
            fence.admit(&child.id).map_err(placed)?;
        }
        if let Err(problem) = check::own_object(input, child, scope)
            && self.is_tenants_choice(input, child)
        {
            return Err(placed(problem));
        }
        Ok(())
    }

    /// Whether a tenant has chosen this child's kind, and not the platform's logic: it comes from files that the tenant
    /// names, or the parent holds a manifest of that kind.
    fn is_tenants_choice(&self, input: &Input, child: &Object) -> bool {
        let kind = self.definitions.kind(&input.object.id);
        if kind.is_some_and(|kind| kind.names_files) {
            return true;
        }
        let mut is_manifest = |value: &Value| {
            value["kind"] == child.value["kind"] && value["metadata"].as_map().is_some()
        };
        let mut fields = input.written().entries().iter();
        fields.any(|(_, value)| value.find(&mut is_manifest).is_some())
    }
}

pub fn yielded_twice(input: &Input, child: &Id) -> Problem {
    let message = format!("{} yields {child} twice", input.object.id.as_parent());
    Problem::new(Code::DuplicateObject, message).at(input.location())
}
