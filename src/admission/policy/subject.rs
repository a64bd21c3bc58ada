//! A request as policies see it. What few expressions read is built only when one does.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::sync::LazyLock;

use super::labels::NAME_LABEL;
use super::matching::Resource;
use super::mentions::{Mentions, Root};
use crate::admission::cel::Inputs;
use crate::admission::{Request, Sender, UNKNOWN, World};
use crate::object::{Object, join_api_version};
use crate::value::Value;

pub static NULL: Value = Value::Null;
pub static UNKNOWN_VALUE: LazyLock<Value> = LazyLock::new(|| UNKNOWN.into());

pub struct Subject<'a> {
    pub world: &'a World<'a>,
    pub request: &'a Request<'a>,
    pub resource: &'a Resource,
    pub version: &'a str,
    /// A Namespace is in itself. Empty for other cluster-scoped kinds.
    pub namespace_name: &'a str,
    /// `None` if it is not in the repository, or if there is none.
    pub namespace: Option<&'a Object>,
    namespace_object: OnceCell<Value>,
    admission_request: OnceCell<Value>,
}

/// What one policy's expressions see, in the version that its rules ask for.
pub struct View<'a> {
    pub version: &'a str,
    object: Cow<'a, Value>,
    old_object: Cow<'a, Value>,
    namespace_object: &'a Value,
    request: Cow<'a, Value>,
}

impl<'a> Subject<'a> {
    pub fn new(world: &'a World, request: &'a Request, resource: &'a Resource) -> Subject<'a> {
        let id = &request.object.id;
        let mut namespace_name = &id.name;
        let mut namespace = Some(request.object);
        if !id.of.is("Namespace") {
            namespace_name = &id.namespace;
            namespace = world.namespace(namespace_name);
        }
        Subject {
            world,
            request,
            resource,
            version: request.object.version(),
            namespace_name,
            namespace,
            namespace_object: OnceCell::new(),
            admission_request: OnceCell::new(),
        }
    }

    pub fn operation(&self) -> &'static str {
        match self.request.old {
            Some(_) => "UPDATE",
            None => "CREATE",
        }
    }

    pub fn view<'v>(&'v self, version: &'v str, mentions: &Mentions) -> View<'v> {
        let mut view = View {
            version,
            object: relabelled(self.request.object, version),
            old_object: match self.request.old {
                Some(old) => relabelled(old, version),
                None => Cow::Borrowed(&NULL),
            },
            namespace_object: &UNKNOWN_VALUE,
            request: Cow::Borrowed(&UNKNOWN_VALUE),
        };
        if mentions.reads(Root::Namespace) {
            view.namespace_object = self
                .namespace_object
                .get_or_init(|| self.build_namespace_object());
        }
        if mentions.reads(Root::Request) {
            let request = self.admission_request.get_or_init(|| self.build_request());
            view.request = Cow::Borrowed(request);
            if version != self.version {
                let request = view.request.to_mut();
                request.entry("kind").set("version", version);
                request.entry("resource").set("version", version);
            }
        }
        view
    }

    /// It has no `apiVersion` and no `kind`, and only some of its metadata.
    fn build_namespace_object(&self) -> Value {
        let name = self.request.object.id.namespace.as_str();
        if name.is_empty() {
            return Value::Null;
        }
        let mut metadata = strings([
            ("creationTimestamp", UNKNOWN),
            ("name", name),
            ("resourceVersion", UNKNOWN),
            ("uid", UNKNOWN),
        ]);
        if let Some(namespace) = self.namespace {
            for key in ["annotations", "finalizers", "generateName", "labels"] {
                if let Some(value) = namespace.value["metadata"].get(key) {
                    metadata.set(key, value.clone());
                }
            }
        }
        metadata.entry("labels").set(NAME_LABEL, name);
        let finalizers = Value::from(vec![Value::from("kubernetes")]);
        Value::from_iter([
            ("metadata", metadata),
            ("spec", Value::from_iter([("finalizers", finalizers)])),
            ("status", strings([("phase", "Active")])),
        ])
    }

    fn build_request(&self) -> Value {
        let object = self.request.object;
        let group = ("group", object.id.of.group.as_str());
        let version = ("version", self.version);
        let kind = strings([group, ("kind", &object.id.of.kind), version]);
        let resource = strings([group, ("resource", &self.resource.plural), version]);
        let options_kind = match self.request.old {
            Some(_) => "UpdateOptions",
            None => "CreateOptions",
        };
        let mut options = strings([("apiVersion", "meta.k8s.io/v1"), ("kind", options_kind)]);
        let mut dry_run = Value::Bool(false);
        if self.request.sender == Sender::Applier {
            // Flux sends each object as a dry run first.
            dry_run = UNKNOWN.into();
            for key in ["dryRun", "fieldManager", "fieldValidation"] {
                options.set(key, UNKNOWN);
            }
        }
        let mut request = Value::from_iter([
            ("dryRun", dry_run),
            ("kind", kind.clone()),
            ("name", object.value["metadata"]["name"].clone()),
            ("operation", self.operation().into()),
            ("options", options),
            ("requestKind", kind),
            ("requestResource", resource.clone()),
            ("resource", resource),
            ("uid", UNKNOWN.into()),
            ("userInfo", UNKNOWN.into()),
        ]);
        if !self.namespace_name.is_empty() {
            request.set("namespace", self.namespace_name);
        }
        request
    }
}

impl View<'_> {
    pub fn inputs<'a>(&'a self, params: &'a Value) -> Inputs<'a> {
        Inputs {
            object: &self.object,
            old_object: &self.old_object,
            params,
            namespace_object: self.namespace_object,
            request: &self.request,
        }
    }

    /// The server gives match conditions no Namespace.
    pub fn inputs_of_conditions<'a>(&'a self, params: &'a Value) -> Inputs<'a> {
        Inputs {
            namespace_object: &NULL,
            ..self.inputs(params)
        }
    }
}

/// The object with another `apiVersion`. Its fields are not converted.
pub fn relabelled<'a>(object: &'a Object, version: &str) -> Cow<'a, Value> {
    let mut value = Cow::Borrowed(&object.value);
    if object.version() != version {
        let api_version = join_api_version(&object.id.of.group, version);
        value.to_mut().set("apiVersion", api_version);
    }
    value
}

fn strings<const N: usize>(entries: [(&str, &str); N]) -> Value {
    Value::from_iter(entries.map(|(key, text)| (key, Value::from(text))))
}
