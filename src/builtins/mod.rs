//! The kinds that come with beget. Adding one is a file here and a line in [`BUILTINS`].

mod app;
mod build;
mod container;
mod fsx;
mod job;
mod keycloak;
mod packaged;
mod project;
mod values;
mod workload;

use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;

use crate::config::{self, Freeze};
use crate::logic::{Context, Expander, Expansion, Kind, ParentSchema, SpecSchema};
use crate::object::{Object, Scope};
use crate::problem::{Code, Problem};
use crate::schema::Release;
use crate::value::{Value, value};
use build::Build;
pub use packaged::{HelmChart, KustomizeBase};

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

/// The `spec` of a built-in kind. Its comments become `explain`, the JSON Schema and the CRD.
trait Spec: DeserializeOwned + JsonSchema {
    /// The types of its children, as `apiVersion/Kind`. After `?` comes a value that must be set, or `name=value`.
    const CHILDREN: &str;

    fn expand(self, build: &mut Build);
}

pub struct Builtin {
    pub name: &'static str,
    pub scope: Scope,
    pub frozen: bool,
    pub logic: Logic,
    children: &'static str,
    spec_schema: fn() -> Value,
}

#[derive(Clone, Copy)]
pub enum Logic {
    Pure(Pure),
    Helm,
    Kustomize,
}

#[derive(Clone, Copy)]
pub struct Pure(fn(&Object, &Context) -> Result<Expansion, Vec<Problem>>);

impl Expander for Pure {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        self.0(parent, context)
    }
}

impl Builtin {
    const fn of<S: Spec>(name: &'static str) -> Builtin {
        Builtin {
            children: S::CHILDREN,
            ..Builtin::with::<S>(name, Logic::Pure(Pure(build::run::<S>)))
        }
    }

    const fn with<S: JsonSchema>(name: &'static str, logic: Logic) -> Builtin {
        Builtin {
            name,
            scope: Scope::Namespaced,
            frozen: false,
            logic,
            children: "",
            spec_schema: spec_schema::<S>,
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

    /// Each `apiVersion` and kind that a parent can yield with these values.
    pub fn child_types(
        &self,
        values: &Value,
    ) -> impl Iterator<Item = (&'static str, &'static str)> {
        let holds = |condition: &str| {
            condition
                .split_once('=')
                .map_or(values.at(condition).is_set(), |(name, wanted)| {
                    values.at(name) == wanted
                })
        };
        self.children.split_whitespace().filter_map(move |entry| {
            entry
                .split_once('?')
                .map_or(Some(entry), |(entry, condition)| {
                    holds(condition).then_some(entry)
                })?
                .rsplit_once('/')
        })
    }

    pub fn find(name: &str) -> Result<&'static Builtin, Problem> {
        let unknown = || {
            Problem::new(
                Code::UnknownBuiltin,
                format!("`{name}` is not a built-in kind"),
            )
        };
        BUILTINS
            .iter()
            .find(|builtin| builtin.name == name)
            .ok_or_else(|| unknown().choose_from(name, BUILTINS.iter().map(|builtin| builtin.name)))
    }

    pub fn kind(&'static self, logic: Arc<dyn Expander>, release: Arc<Release>) -> Kind {
        let compile =
            move || SpecSchema::compile((self.spec_schema)(), &release).expect("a derived schema");
        Kind {
            scope: self.scope,
            schema: ParentSchema::lazily(compile),
            logic,
            builtin: Some(self.name),
            names_files: matches!(self.logic, Logic::Helm | Logic::Kustomize),
            freeze: self.frozen.then_some(Freeze::All),
            keep: false,
            canary: None,
        }
    }
}

/// It has no defaults: an API server would write them into `spec`, and so change a frozen parent's digest.
fn spec_schema<S: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let tidy = |schema: &mut schemars::Schema| {
        schema.remove("default");
        schema.remove("title");
        if let Some(serde_json::Value::String(text)) = schema.get_mut("description") {
            *text = text
                .split("\n\n")
                .map(|paragraph| paragraph.replace('\n', " "))
                .collect::<Vec<_>>()
                .join("\n\n");
        }
    };
    let generator = settings
        .with_transform(schemars::transform::RecursiveTransform(tidy))
        .into_generator();
    let mut schema = Value::of(&generator.into_root_schema_for::<S>());
    config::close(&mut schema);
    schema
}

/// Reads a parent's `spec` into its type.
pub fn parse_spec<S: DeserializeOwned>(parent: &Object) -> Result<S, Problem> {
    let spec = parent.value.get("spec").filter(|spec| spec.is_set());
    spec.unwrap_or(&value!({})).parse().map_err(|error| {
        let text = error.to_string();
        Problem::new(
            Code::InvalidSpec,
            text.split(" at line ").next().unwrap_or_default(),
        )
        .field("spec")
    })
}
