//! What a tenant's folder may hold and reach.

use crate::object::{GroupKind, Id};
use crate::pattern::wildcard;
use crate::problem::{Code, Problem};

pub struct Fence {
    /// For messages, such as "`teams/atlas`".
    pub holder: String,
    pub namespaces: Option<Vec<String>>,
    pub kinds: Option<Vec<GroupKind>>,
}

impl Fence {
    pub fn admit_input(&self, id: &Id) -> Result<(), Problem> {
        if let Some(kinds) = self.kinds.as_ref().filter(|kinds| !kinds.contains(&id.of)) {
            let names: Vec<String> = kinds.iter().map(GroupKind::to_string).collect();
            let problem = Problem::new(
                Code::Tenant,
                format!("{} may not hold a `{}`", self.holder, id.of),
            );
            return Err(problem
                .field("kind")
                .hint(format!("it may hold: {}", names.join(", "))));
        }
        self.admit(id)
    }

    /// A cluster-scoped object is in no namespace, so it is refused too.
    pub fn admit(&self, id: &Id) -> Result<(), Problem> {
        let Some(allowed) = &self.namespaces else {
            return Ok(());
        };
        if !id.namespace.is_empty()
            && allowed
                .iter()
                .any(|pattern| wildcard(pattern, &id.namespace))
        {
            return Ok(());
        }
        let reach = if id.namespace.is_empty() {
            format!("{id}, which is in no namespace")
        } else {
            format!("the namespace `{}`", id.namespace)
        };
        let problem = Problem::new(
            Code::Tenant,
            format!("{} may not reach {reach}", self.holder),
        );
        Err(problem
            .field("metadata.namespace")
            .hint(format!("its objects must be in: {}", allowed.join(", "))))
    }
}
