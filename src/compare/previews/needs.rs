//! What a Kustomization or a HelmRelease names, and cannot go on without.

use crate::object::{FLUX_SOURCES, GroupKind, Id, Object};
use crate::placeholder;
use crate::value::{FieldPath, Value};

pub struct Need {
    pub id: Id,
    pub role: Role,
    /// The mapping that names it.
    pub field: FieldPath,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Of `dependsOn`.
    Dependency,
    /// Of `substituteFrom` or `valuesFrom`.
    Values,
    /// A source or a key. The parent's logic has its say on one that is not in the environment.
    Access,
}

pub fn of(parent: &Object) -> Vec<Need> {
    let mut list = Needs {
        parent,
        needs: Vec::new(),
    };
    for field in entries(parent, "spec.dependsOn") {
        list.add(Role::Dependency, field, |_| parent.id.of.clone());
    }
    for path in ["spec.postBuild.substituteFrom", "spec.valuesFrom"] {
        for field in entries(parent, path) {
            list.add(Role::Values, field, |kind| GroupKind::new("", kind));
        }
    }
    for path in [
        "spec.sourceRef",
        "spec.chartRef",
        "spec.chart.spec.sourceRef",
    ] {
        list.add(Role::Access, path.into(), |kind| {
            GroupKind::new(FLUX_SOURCES, kind)
        });
    }
    for path in ["spec.decryption.secretRef", "spec.kubeConfig.secretRef"] {
        list.add(Role::Access, path.into(), |_| GroupKind::new("", "Secret"));
    }
    list.needs
}

struct Needs<'a> {
    parent: &'a Object,
    needs: Vec<Need>,
}

impl Needs<'_> {
    fn add(&mut self, role: Role, field: FieldPath, kind_of: impl Fn(&str) -> GroupKind) {
        let reference = field.follow(&self.parent.value).unwrap_or(&Value::Null);
        let name = reference["name"].text();
        let mut namespace = reference["namespace"].text();
        if namespace.is_empty() {
            namespace = &self.parent.id.namespace;
        }
        let is_unknown = [name, namespace, reference["kind"].text()]
            .into_iter()
            .any(placeholder::is_in_text);
        let may_be_optional =
            reference["optional"].is_true() || placeholder::is_in(&reference["optional"]);
        if name.is_empty() || is_unknown || may_be_optional {
            return;
        }
        let id = Id {
            of: kind_of(reference["kind"].text()),
            namespace: namespace.into(),
            name: name.into(),
        };
        self.needs.push(Need { id, role, field });
    }
}

fn entries(parent: &Object, path: &str) -> Vec<FieldPath> {
    let number = parent.value.at(path).items().len();
    (0..number)
        .map(|index| FieldPath::from(path).index(index))
        .collect()
}
