//! What a kind is, and the kinds that come with beget. Adding one is a file here and a line in [`BUILTINS`].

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

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;

use crate::config::{self, Environment, Freeze};
use crate::input::{Input, Inputs};
use crate::object::{GroupKind, Id, Object, Pattern, Scope};
use crate::problem::Problem;
use crate::schema::{Catalog, Lookup, Schema};
use crate::value::{FieldPath, Value, value};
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

/// Turns a parent into children. The parent has its defaults and has passed its schema.
pub trait Expander: Send + Sync {
    /// A problem without a location is about a field of the parent.
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>>;

    /// Whether this is outside logic, which might answer differently if asked again.
    fn is_outside(&self) -> bool {
        false
    }
}

#[derive(Default)]
pub struct Expansion {
    pub children: Vec<Value>,
    pub warnings: Vec<Problem>,
    pub claims: Vec<Claim>,
    /// What a hook wants in the parent's status.
    pub status: Value,
    /// A decorator's labels and annotations, to merge into a parent that is kept.
    pub metadata: Value,
    /// The controller's selector leaves this parent out, so it passes through like a plain object.
    pub is_unselected: bool,
}

/// Something outside the cluster that only one parent can have.
#[derive(Clone)]
pub struct Claim {
    /// Such as "the IAM role `atlas`".
    pub what: String,
    pub field: FieldPath,
}

/// All that logic may know besides the parent.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub environment: &'a Environment,
    pub inputs: &'a Inputs,
    pub catalog: &'a Catalog,
    pub kinds: &'a Kinds,
    /// The digest of the parent's `spec` as written.
    pub digest: &'a str,
    /// The parent's.
    pub namespace: &'a str,
    /// Whether the same question has been asked before, to see if the answer holds.
    pub is_repeat: bool,
}

pub type Kinds = BTreeMap<GroupKind, Kind>;

pub struct Kind {
    pub scope: Scope,
    pub schema: ParentSchema,
    pub logic: Arc<dyn Expander>,
    pub builtin: Option<&'static Builtin>,
    pub freeze: Option<Freeze>,
    pub keep: bool,
    /// Where `ref` pins the logic: the parents that use today's instead, and today's.
    pub canary: Option<(Vec<Pattern>, Box<Kind>)>,
}

type Lazy<T> = LazyLock<T, Box<dyn FnOnce() -> T + Send>>;

pub enum ParentSchema {
    None,
    /// The kind failed to load, so its schema and its scope may be unknown.
    Unloaded,
    /// A JSON Schema for `spec`, and the same compiled for the whole parent when first needed.
    Spec(Box<Lazy<(Value, Schema)>>),
    /// A catalog that holds the kind's CRD.
    Crd(Catalog),
}

impl Kind {
    pub fn for_parent(&self, parent: &Id) -> &Kind {
        match &self.canary {
            Some((canaries, today)) if canaries.iter().any(|canary| canary.matches(parent)) => {
                today
            }
            _ => self,
        }
    }

    /// A parent that comes through the cluster's API may not choose which files run.
    pub fn servable(&self, of: &GroupKind) -> Result<(), Problem> {
        match self.builtin.map(|builtin| builtin.logic) {
            Some(Logic::Helm | Logic::Kustomize) => Err(Problem::error(
                "tenant",
                format!("a `{of}` names files, so it cannot be served"),
            )
            .hint("wrap it in a kind of your own")),
            _ => Ok(()),
        }
    }

    pub fn freezes(&self, parent: &Id) -> bool {
        self.freeze
            .as_ref()
            .is_some_and(|freeze| freeze.covers(parent))
    }
}

impl ParentSchema {
    /// The schema of a whole parent. An error says that the version is not served.
    pub fn of(&self, kind: &GroupKind, version: &str) -> Result<Option<&Schema>, Problem> {
        match self {
            ParentSchema::None | ParentSchema::Unloaded => Ok(None),
            ParentSchema::Spec(spec) => Ok(Some(&spec.1)),
            ParentSchema::Crd(catalog) => match catalog.lookup(kind, version) {
                Lookup::Found { schema, .. } => Ok(Some(schema)),
                Lookup::Unknown => Ok(None),
                Lookup::Refused(problem) => Err(problem),
            },
        }
    }

    /// An error's path points into `source`.
    pub fn from_json(source: Value) -> Result<ParentSchema, Problem> {
        let schema = Schema::from_json_schema(&source)?.for_parent();
        Ok(ParentSchema::Spec(Box::new(Lazy::new(Box::new(|| {
            (source, schema)
        })))))
    }
}

impl<'a> Context<'a> {
    /// Another input as logic sees it: a parent has its defaults.
    pub fn with_defaults<'o>(&self, object: &'o Object) -> Cow<'o, Value> {
        let (id, mut value) = (&object.id, Cow::Borrowed(&object.value));
        let schema = self.kinds.get(&id.of).and_then(|kind| {
            kind.for_parent(id)
                .schema
                .of(&id.of, object.version())
                .ok()?
        });
        schema
            .filter(|schema| schema.has_defaults())
            .inspect(|schema| schema.apply_defaults(value.to_mut()));
        value
    }

    /// The inputs that the built-in kind `name` expands, under whichever API group.
    fn builtin_inputs(self, name: &'a str) -> impl Iterator<Item = &'a Input> {
        self.kinds_served_by(name)
            .flat_map(move |of| self.inputs.list(of, None))
    }

    fn builtin_input(self, kind: &'a str, namespace: &str, name: &str) -> Option<&'a Input> {
        self.kinds_served_by(kind).find_map(|of| {
            self.inputs.get(&Id {
                of: of.clone(),
                namespace: namespace.into(),
                name: name.into(),
            })
        })
    }

    fn kinds_served_by(self, name: &'a str) -> impl Iterator<Item = &'a GroupKind> {
        self.kinds
            .iter()
            .filter(move |(_, kind)| kind.builtin.is_some_and(|builtin| builtin.name == name))
            .map(|(of, _)| of)
    }
}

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
            Problem::error(
                "unknown-builtin",
                format!("`{name}` is not a built-in kind"),
            )
        };
        BUILTINS
            .iter()
            .find(|builtin| builtin.name == name)
            .ok_or_else(|| unknown().choose_from(name, BUILTINS.iter().map(|builtin| builtin.name)))
    }

    pub fn kind(&'static self, logic: Arc<dyn Expander>) -> Kind {
        let compile = || {
            let source = (self.spec_schema)();
            let schema = Schema::from_json_schema(&source)
                .expect("a derived schema")
                .for_parent();
            (source, schema)
        };
        let (schema, freeze) = (
            ParentSchema::Spec(Box::new(Lazy::new(Box::new(compile)))),
            self.frozen.then_some(Freeze::All),
        );
        Kind {
            scope: self.scope,
            schema,
            logic,
            builtin: Some(self),
            freeze,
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
        Problem::error(
            "invalid-spec",
            text.split(" at line ").next().unwrap_or_default(),
        )
        .field("spec")
    })
}
