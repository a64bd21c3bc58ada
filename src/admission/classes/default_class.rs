//! The class that a claim or an Ingress gets if it names none.

use crate::admission::{UNKNOWN, World};
use crate::object::{GroupKind, Object};
use crate::value::Value;

/// How objects of one kind name their class.
pub struct Classes {
    of: &'static str,
    kind: &'static str,
    field: &'static str,
    older_annotation: &'static str,
    /// The annotations that make a class the default.
    marks: &'static [&'static str],
}

const ALL: [Classes; 2] = [
    Classes {
        of: "PersistentVolumeClaim",
        kind: "StorageClass.storage.k8s.io",
        field: "storageClassName",
        older_annotation: "volume.beta.kubernetes.io/storage-class",
        marks: &[
            "storageclass.kubernetes.io/is-default-class",
            "storageclass.beta.kubernetes.io/is-default-class",
        ],
    },
    Classes {
        of: "Ingress.networking.k8s.io",
        kind: "IngressClass.networking.k8s.io",
        field: "ingressClassName",
        older_annotation: "kubernetes.io/ingress.class",
        marks: &["ingressclass.kubernetes.io/is-default-class"],
    },
];

impl Classes {
    /// `None` if the object has a class, or takes none.
    pub fn lacking_in(object: &Object) -> Option<&'static Classes> {
        let classes = ALL.iter().find(|classes| object.id.of.is(classes.of))?;
        let annotations = object.value.at("metadata.annotations");
        let has_one = object.value["spec"][classes.field].is_set()
            || annotations.get(classes.older_annotation).is_some();
        (!has_one).then_some(classes)
    }

    pub fn fill(&self, world: &World, object: &mut Object) {
        let mut defaults = world.all(&self.kind(), "");
        defaults.retain(|class| {
            self.marks
                .iter()
                .any(|mark| class.annotation(mark) == "true")
        });
        match defaults[..] {
            [] => {}
            [only] => self.set(object, &only.id.name),
            // The server takes the newest, which Git does not tell.
            _ => self.set(object, UNKNOWN),
        }
    }

    pub fn set(&self, object: &mut Object, name: &str) {
        if let Some(spec @ Value::Map(_)) = object.value.get_mut("spec") {
            spec.set(self.field, name);
        }
    }

    pub fn kind(&self) -> GroupKind {
        GroupKind::parse(self.kind)
    }
}
