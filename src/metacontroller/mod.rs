//! Metacontroller's protocol. It does no I/O: a [`Transport`] carries the requests.

mod applied;
mod controller;
mod definition;
mod dynamic_apply;
mod hook;
mod incoming;
mod managed_fields;
mod observed;
mod related;
mod resource;
mod response;

pub use applied::{Applied, Strategy};
pub use controller::Controller;
pub use definition::{ANSWER_TIMEOUT, Definition, Resource};
pub use dynamic_apply::{Collision, collision};
pub use hook::{Hook, Reply, Transport};
pub use incoming::{SyncRequest, SyncResponse};

/// The two kinds of controller, whose hooks have different names for the same things.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Composite,
    Decorator,
}

impl Flavor {
    /// The field of a sync request that holds the parent.
    pub fn parent_key(self) -> &'static str {
        match self {
            Flavor::Composite => "parent",
            Flavor::Decorator => "object",
        }
    }

    /// The field of a sync request, and of its response, that holds the children.
    pub fn children_key(self) -> &'static str {
        match self {
            Flavor::Composite => "children",
            Flavor::Decorator => "attachments",
        }
    }
}

/// The version of the protocol that a controller declares for a hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum HookVersion {
    V1,
    V2,
}

/// Whether Metacontroller refuses a response with a field that it does not know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Decoding {
    Loose,
    Strict,
}
