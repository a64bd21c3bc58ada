//! The registry of the kinds that come with beget. Adding one is a file here and a line in [`BUILTINS`].

mod amount;
mod app;
mod build;
mod child_type;
mod container;
mod fsx;
mod ingress;
mod job;
mod keycloak;
mod manifest;
mod packaged;
mod project;
mod schema;
mod slips;
mod spec;
mod values;
mod workload;

use std::sync::Arc;

use schemars::JsonSchema;

use crate::config::Coverage;
use crate::logic::{Context, Expander, Expansion, Kind, ParentSchema, SpecSchema};
use crate::object::{Object, Scope};
use crate::problem::{Code, Problem};
use crate::schema::Release;
use crate::value::Value;
use child_type::ChildType;
pub use job::renew_spec_digest;
pub use packaged::{HelmChart, KustomizeBase};
pub use slips::advise_on_field;
use spec::Spec;
pub use spec::parse_spec;

/// How many children a parent of any kind may have, with those of its nested parents.
pub const MAX_CHILDREN: usize = 10_000;

/// The one version of the built-in kinds.
pub const VERSION: &str = "v1";

pub static BUILTINS: &[Builtin] = &[
    Builtin::of::<project::Project>("Project").cluster_scoped(),
    Builtin::of::<job::Job>("Job").frozen(),
    Builtin::of::<container::Container>("Container"),
    Builtin::of::<keycloak::KeycloakRealm>("KeycloakRealm"),
    Builtin::of::<keycloak::KeycloakClient>("KeycloakClient"),
    Builtin::of::<fsx::FsxFileSystem>("FSXFileSystem"),
    Builtin::of::<app::App>("App"),
    Builtin::with::<HelmChart>("HelmChart", Logic::Helm),
    Builtin::with::<KustomizeBase>("KustomizeBase", Logic::Kustomize),
];

pub struct Builtin {
    pub name: &'static str,
    pub scope: Scope,
    pub frozen: bool,
    pub logic: Logic,
    children: &'static [ChildType],
    spec_schema: fn() -> Value,
}

#[derive(Clone, Copy)]
pub enum Logic {
    Pure(Pure),
    Helm,
    Kustomize,
}

/// Logic that is a function in this module, and so runs no other program.
#[derive(Clone, Copy)]
pub struct Pure(fn(&Object, &Context) -> Result<Expansion, Vec<Problem>>);

impl Expander for Pure {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        self.0(parent, context)
    }
}

impl Builtin {
    pub fn find(name: &str) -> Result<&'static Builtin, Problem> {
        if let Some(builtin) = BUILTINS.iter().find(|builtin| builtin.name == name) {
            return Ok(builtin);
        }
        let message = format!("`{name}` is not a built-in kind");
        let names = BUILTINS.iter().map(|builtin| builtin.name);
        Err(Problem::new(Code::UnknownBuiltin, message).choose_from(name, names))
    }

    /// Each type of child that a parent can yield with these values.
    pub fn child_types(&self, values: &Value) -> impl Iterator<Item = &ChildType> {
        self.children
            .iter()
            .filter(|child| child.is_used_with(values))
    }

    /// Whether a parent's `spec` says which files run.
    pub fn names_files(&self) -> bool {
        matches!(self.logic, Logic::Helm | Logic::Kustomize)
    }

    pub fn kind(&'static self, logic: Arc<dyn Expander>, release: Arc<Release>) -> Kind {
        let schema = ParentSchema::lazily(move || {
            SpecSchema::compile((self.spec_schema)(), &release).expect("a derived schema")
        });
        Kind {
            scope: self.scope,
            schema,
            logic,
            builtin: Some(self.name),
            names_files: self.names_files(),
            freeze: self.frozen.then_some(Coverage::All),
            keep: false,
            canary: None,
            elsewhere: None,
            warnings: Vec::new(),
        }
    }

    const fn of<S: Spec>(name: &'static str) -> Builtin {
        Builtin {
            children: S::CHILDREN,
            ..Builtin::with::<S>(name, Logic::Pure(Pure(spec::expand::<S>)))
        }
    }

    const fn with<S: JsonSchema>(name: &'static str, logic: Logic) -> Builtin {
        Builtin {
            name,
            scope: Scope::Namespaced,
            frozen: false,
            logic,
            children: &[],
            spec_schema: schema::derive::<S>,
        }
    }

    const fn cluster_scoped(self) -> Builtin {
        Builtin {
            scope: Scope::Cluster,
            ..self
        }
    }

    const fn frozen(self) -> Builtin {
        Builtin {
            frozen: true,
            ..self
        }
    }
}
