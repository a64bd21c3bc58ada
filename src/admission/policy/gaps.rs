//! Where what an expression reads may differ from what the server gives it.

use super::doubt::{Doubt, names_applier_marks};
use super::mentions::{Chain, Link, Mentions, Root};
use super::subject::Subject;
use crate::admission::Sender;
use crate::object::Object;
use crate::schema::Crd;
use crate::value::Value;

/// What every version of a kind has alike. A conversion may put fields that do not fit into annotations.
const IN_EVERY_VERSION: [&str; 5] = [
    "apiVersion",
    "kind",
    "metadata.labels",
    "metadata.name",
    "metadata.namespace",
];
const IN_EVERY_AUTOSCALER: [&str; 3] = [
    "spec.maxReplicas",
    "spec.minReplicas",
    "spec.scaleTargetRef",
];
/// The cluster writes these, so a parameter has more there than Git does.
const WRITTEN_BY_CLUSTER: [&str; 6] = [
    "metadata.creationTimestamp",
    "metadata.generation",
    "metadata.managedFields",
    "metadata.resourceVersion",
    "metadata.uid",
    "status",
];

/// An object from Git that expressions read.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub object: &'a Object,
    /// The one in which they get it.
    pub version: &'a str,
}

pub struct Gaps<'a> {
    pub subject: &'a Subject<'a>,
    /// The one in which expressions get the request's objects.
    pub version: &'a str,
    pub param: Option<Source<'a>>,
}

impl Gaps<'_> {
    /// Why no result of an expression means anything.
    pub fn in_any_result(&self, mentions: &Mentions) -> Option<Doubt> {
        let subject = self.subject;
        for root in [Root::Object, Root::OldObject, Root::Params] {
            if let Some(source) = self.source(root)
                && !survives_conversion(subject, source, root, mentions)
            {
                return Some(Doubt::Conversion(source.version.into()));
            }
        }
        if !mentions.stays_within(Root::Namespace, &["metadata.name"])
            && !subject.namespace_name.is_empty()
            && subject.namespace.is_none()
        {
            return Some(Doubt::ForeignNamespace);
        }
        None
    }

    /// Why a result may be wrong, as the cluster may have a little more than Git. That casts doubt only on a refusal.
    pub fn in_refusal(&self, mentions: &Mentions) -> Option<Doubt> {
        if self.may_read_applier_marks(mentions) {
            return Some(Doubt::ApplierMarks);
        }
        let catalog = self.subject.world.catalog;
        for root in [Root::Object, Root::OldObject, Root::Params] {
            let Some(Source { object, .. }) = self.source(root) else {
                continue;
            };
            let mut chains = mentions.chains_of(root);
            if mentions.reads(root)
                && catalog.scope(&object.id.of).is_none()
                && chains.any(|chain| may_have_default(chain, &object.value))
            {
                return Some(Doubt::NoCrd(object.id.of.kind.clone()));
            }
        }
        for chain in mentions.chains_of(Root::Params) {
            if self.param.is_some() && WRITTEN_BY_CLUSTER.iter().any(|path| chain.is_within(path)) {
                return Some(Doubt::ForeignParams);
            }
        }
        None
    }

    fn may_read_applier_marks(&self, mentions: &Mentions) -> bool {
        if mentions.names_applier_marks {
            return self.subject.request.sender == Sender::Applier
                || mentions.reads(Root::Namespace)
                || mentions.reads(Root::Params);
        }
        // A parameter may list the labels that an object must have.
        let Some(param) = self.param else {
            return false;
        };
        let mut is_mark = |value: &Value| names_applier_marks(value.text());
        self.subject.request.sender == Sender::Applier
            && mentions.reads(Root::Params)
            && param.object.value.find(&mut is_mark).is_some()
    }

    fn source(&self, root: Root) -> Option<Source<'_>> {
        let object = match root {
            Root::Object => self.subject.request.object,
            Root::OldObject => self.subject.request.old?,
            Root::Params => return self.param,
            Root::Namespace | Root::Request => return None,
        };
        Some(Source {
            object,
            version: self.version,
        })
    }
}

fn survives_conversion(subject: &Subject, source: Source, root: Root, mentions: &Mentions) -> bool {
    if !mentions.reads(root) || source.object.version() == source.version {
        return true;
    }
    let mut kept = IN_EVERY_VERSION.to_vec();
    if source
        .object
        .id
        .of
        .is("HorizontalPodAutoscaler.autoscaling")
    {
        kept.extend(IN_EVERY_AUTOSCALER);
    }
    if mentions.stays_within(root, &kept) {
        return true;
    }
    let Some(crd) = subject.world.catalog.crd(&source.object.id.of) else {
        return false;
    };
    // Without a webhook, only `apiVersion` changes. But what is read from storage is pruned and defaulted anew.
    let is_as_requested = root != Root::Params && source.object.version() == subject.version;
    !crd.has_conversion_webhook && (is_as_requested || has_one_schema(crd, source))
}

fn has_one_schema(crd: &Crd, source: Source) -> bool {
    match (
        crd.version(source.object.version()),
        crd.version(source.version),
    ) {
        (Ok(Some(own)), Ok(Some(other))) => own.source == other.source,
        _ => false,
    }
}

/// Whether a CRD's defaults could change what a chain reads. They fill only what is missing, and never metadata.
fn may_have_default(chain: &Chain, object: &Value) -> bool {
    if chain.is_within("metadata") {
        return false;
    }
    let mut value = object;
    for link in &chain.links {
        if let Link::Key(key) = link {
            value = &value[key.as_str()];
        }
    }
    let is_plain_list = matches!(value, Value::List(items) if items.iter().all(Value::is_scalar));
    value.is_null() || !(value.is_scalar() || is_plain_list)
}
