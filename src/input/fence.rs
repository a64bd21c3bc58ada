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
        if let Some(kinds) = &self.kinds
            && !kinds.contains(&id.of)
        {
            let names: Vec<String> = kinds.iter().map(GroupKind::to_string).collect();
            let message = format!("{} may not hold a `{}`", self.holder, id.of);
            return Err(Problem::new(Code::Tenant, message)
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
        let refused = if id.namespace.is_empty() {
            format!("{id}, which is in no namespace")
        } else if allowed
            .iter()
            .any(|pattern| wildcard(pattern, &id.namespace))
        {
            return Ok(());
        } else {
            format!("the namespace `{}`", id.namespace)
        };
        let message = format!("{} may not reach {refused}", self.holder);
        Err(Problem::new(Code::Tenant, message)
            .field("metadata.namespace")
            .hint(format!("its objects must be in: {}", allowed.join(", "))))
    }
}
