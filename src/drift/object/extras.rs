//! Whether it is drift that one side has a value which the other lacks.

use super::forms::Forms;
use super::held::Place;
use super::managers::{Manager, Managers};
use super::ordinary::Site;
use super::spelling::is_zero;
use crate::drift::names::FORGOTTEN;
use crate::value::Value;

// Each follows "because of".
const NO_CRD: &str = "the lack of a CRD, which would tell whether they are defaults";
const NO_MANAGER: &str = "the lack of a manager, as with all that admission adds";
const PRUNED: &str =
    "the server, which drops a field that its schema lacks or whose feature is off";
const ADDED_BY_CONTROLLER: &str = "the object's controller, which has added to the list";
const MAY_BE_INJECTED: &str = "admission, which may have added them to the Pod";
/// Go writes these even when they are empty, so they are in what a controller or a webhook sends back.
const NEVER_OMITTED: [&str; 7] = [
    "arguments",
    "inputs",
    "metadata",
    "name",
    "outputs",
    "resources",
    "status",
];
/// What the controller of tokens puts in a Secret that asks for one.
const OF_A_TOKEN: [&str; 3] = ["ca.crt", "namespace", "token"];
/// The keywords of a CRD's schema that the server leaves out when they are empty or false.
const OMITTED_KEYWORDS: [&str; 18] = [
    "allOf",
    "anyOf",
    "description",
    "enum",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "nullable",
    "oneOf",
    "pattern",
    "required",
    "title",
    "type",
    "uniqueItems",
    "x-kubernetes-embedded-resource",
    "x-kubernetes-int-or-string",
    "x-kubernetes-list-map-keys",
    "x-kubernetes-validations",
];

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Drift,
    Ordinary,
    /// Most likely not drift, but worth a note.
    Excused(&'static str),
}

/// What is known of the kind.
#[derive(Clone, Copy, PartialEq)]
pub enum Knowledge {
    /// One of Kubernetes' own, with its defaults.
    Native,
    Crd,
    Nothing,
}

pub struct Judge<'a> {
    pub forms: &'a Forms,
    pub managers: &'a Managers,
    pub knowledge: Knowledge,
}

impl Judge<'_> {
    /// For a value that only the cluster has: a scalar, an atomic list, or an empty mapping.
    pub fn only_live(&self, site: &Site, place: Place, value: &Value) -> Verdict {
        if site.is_assigned(value) || self.is_from_token_controller(site) {
            return Verdict::Ordinary;
        }
        let holders = self.setters(site, place, value);
        let is_by_person = holders.iter().any(|holder| holder.is_person());
        if site.is_in_pod_spec() {
            return only_in_live_pod(site, place, &holders);
        }
        if site.is_usual() || self.is_in_secret_left_empty(site) {
            let is_applied = holders.iter().any(|holder| holder.is_applier());
            return drift_if(is_by_person || is_applied);
        }
        if are_controllers(&holders) {
            let is_queued = holders
                .iter()
                .any(|holder| holder.name.starts_with("kueue"));
            let halts = site.halts(value) && !is_queued;
            return drift_if(halts || site.grants() || self.is_container(site));
        }
        if site.is_never_a_default() || self.is_container(site) {
            return Verdict::Drift;
        }
        if holders.is_empty() && self.managers.are_recorded() {
            return self.without_holder(site, place);
        }
        if self.knowledge != Knowledge::Native && is_left_by_go(site, value) {
            return Verdict::Ordinary;
        }
        let may_be_default = holders
            .iter()
            .all(|holder| may_hold_defaults(holder, place));
        if may_be_default && self.may_have_unknown_default(site) && !site.halts(value) {
            return Verdict::Excused(NO_CRD);
        }
        Verdict::Drift
    }

    /// For an item that only the cluster has, in an atomic list that Git has too.
    pub fn only_live_item(&self, site: &Site, place: Place) -> Verdict {
        let holders = self.managers.at(place);
        if site.is_in_pod_spec() {
            let is_injected = matches!(
                site.keys(),
                [.., "tolerations" | "envFrom" | "matchExpressions"]
            );
            return drift_if(!is_injected || holders.iter().any(|holder| holder.is_person()));
        }
        if !are_controllers(&holders) || site.grants() {
            return Verdict::Drift;
        }
        if site.is_usual() {
            return Verdict::Ordinary;
        }
        // The controller holds the whole list once it has written to it, a person's item included.
        Verdict::Excused(ADDED_BY_CONTROLLER)
    }

    /// For a field that only Git has. `mapping` is the place of what should hold it.
    pub fn only_in_git(&self, site: &Site, mapping: Place, key: &str, value: &Value) -> Verdict {
        if site.is_within("metadata") || site.of.is_secret() {
            return Verdict::Drift;
        }
        if is_idle_keyword(site, key, value) {
            return Verdict::Ordinary;
        }
        if mapping.shape.is_some_and(|shape| shape.prunes(key)) || self.was_pruned(site, value) {
            return Verdict::Excused(PRUNED);
        }
        let place = mapping.field(key);
        let holders = self.managers.at(place);
        // Whoever removes a field takes it from its holders, but the server's own steps do not.
        let is_still_held =
            !place.is_inside_atomic() && holders.iter().any(|holder| holder.is_applier());
        if self.knowledge == Knowledge::Native {
            if is_still_held && value.is_scalar() {
                return Verdict::Excused(PRUNED);
            }
            return Verdict::Drift;
        }
        // A controller or a webhook reads an object into Go's types, and writes it back without its empty fields.
        let was_rewritten = if place.is_inside_atomic() {
            are_controllers(&holders)
        } else {
            is_still_held || self.has_rewriting_controller()
        };
        drift_if(!is_zero(value) || !was_rewritten)
    }

    /// The holders of a field, but for those who hold it only as a default of their request.
    fn setters(&self, site: &Site, place: Place, value: &Value) -> Vec<&Manager> {
        let mut holders = self.managers.at(place);
        if site.is_within("metadata") {
            return holders;
        }
        if holders.is_empty() {
            let strangers = self.managers.iter().filter(|manager| !manager.is_applier());
            holders.extend(strangers.filter(|manager| manager.holds_renamed));
        }
        // The server respells the values of its own kinds, so only a custom resource's can be looked for.
        let value = (self.knowledge != Knowledge::Native).then_some(value);
        holders.retain(|holder| match &holder.manifest {
            Some(manifest) if !site.of.is_secret() => has_field(manifest, site.keys(), value),
            _ => true,
        });
        holders
    }

    fn without_holder(&self, site: &Site, place: Place) -> Verdict {
        // Another release may have more defaults, and a custom resource's are often a webhook's.
        let is_default = !place.holders().is_empty() || self.knowledge != Knowledge::Native;
        // A request to `scale` is recorded only if someone held the replicas before.
        if site.keys() == ["spec", "replicas"]
            && self.has_default_replicas()
            && place.holders().is_empty()
        {
            return Verdict::Drift;
        }
        let is_derived = matches!(site.keys(), [.., "imagePullPolicy"]);
        if is_default || is_derived || site.is_within("metadata") {
            Verdict::Ordinary
        } else {
            Verdict::Excused(NO_MANAGER)
        }
    }

    fn has_default_replicas(&self) -> bool {
        self.forms.wanted.value.at("spec.replicas").is_set()
    }

    fn is_container(&self, site: &Site) -> bool {
        self.knowledge == Knowledge::Native && site.names_container()
    }

    fn may_have_unknown_default(&self, site: &Site) -> bool {
        self.knowledge == Knowledge::Nothing && !site.is_within("metadata")
    }

    fn is_from_token_controller(&self, site: &Site) -> bool {
        let asks_for_token =
            self.forms.wanted.value["type"] == "kubernetes.io/service-account-token";
        site.of.is_secret()
            && asks_for_token
            && matches!(site.keys(), ["data", key] if OF_A_TOKEN.contains(key))
    }

    /// Charts ship an empty Secret for their controller to put its certificate in.
    fn is_in_secret_left_empty(&self, site: &Site) -> bool {
        let mut data = self.forms.written["data"].entries().iter();
        site.of.is_secret() && site.is_within("data") && data.all(|(_, value)| is_zero(value))
    }

    /// Whether the applier sent this field when it created the object, and nobody has changed that since.
    fn was_pruned(&self, site: &Site, value: &Value) -> bool {
        let appliers = self.managers.iter().filter(|manager| manager.is_applier());
        let mut manifests = appliers.filter_map(|applier| applier.manifest.as_ref());
        self.knowledge == Knowledge::Nothing
            && self.forms.is_as_created
            && manifests.any(|manifest| has_field(manifest, site.keys(), Some(value)))
    }

    fn has_rewriting_controller(&self) -> bool {
        let mut managers = self.managers.iter();
        managers.any(|manager| {
            manager.is_controller() && manager.holds_content && !manager.is_of_subresource
        })
    }
}

pub fn are_controllers(holders: &[&Manager]) -> bool {
    !holders.is_empty() && holders.iter().all(|holder| holder.is_controller())
}

fn drift_if(is_drift: bool) -> Verdict {
    if is_drift {
        Verdict::Drift
    } else {
        Verdict::Ordinary
    }
}

/// Admission adds much to a Pod, and little of it can be changed afterwards.
fn only_in_live_pod(site: &Site, place: Place, holders: &[&Manager]) -> Verdict {
    let changeable = [
        "spec.activeDeadlineSeconds",
        "spec.containers.resources",
        "spec.ephemeralContainers",
        "spec.tolerations",
    ];
    let can_change = changeable.iter().any(|path| site.is_within(path));
    if can_change && holders.iter().any(|holder| holder.is_person()) {
        return Verdict::Drift;
    }
    match holders.iter().find(|holder| holder.is_applier()) {
        _ if place.is_inside_atomic() => Verdict::Ordinary,
        Some(applier) if applier.is_guessed => Verdict::Excused(MAY_BE_INJECTED),
        Some(_) => Verdict::Drift,
        None => Verdict::Ordinary,
    }
}

/// Whether a holder may have this field without having sent it.
fn may_hold_defaults(holder: &Manager, place: Place) -> bool {
    if holder.name == FORGOTTEN || holder.is_controller() {
        return true;
    }
    holder.is_applier()
        && holder.manifest.is_none()
        && (!holder.is_apply || place.is_inside_atomic())
}

fn is_idle_keyword(site: &Site, key: &str, value: &Value) -> bool {
    if !site.of.is_crd() || !site.is_within("spec.versions.schema") {
        return false;
    }
    match value.as_map() {
        Some(_) => key == "properties" && value.entries().is_empty(),
        None => OMITTED_KEYWORDS.contains(&key) && is_zero(value),
    }
}

fn is_left_by_go(site: &Site, value: &Value) -> bool {
    let is_empty = value.as_map().is_some() || value == "";
    is_empty
        && site
            .keys()
            .last()
            .is_some_and(|key| NEVER_OMITTED.contains(key))
}

/// Whether a manifest has a field below these keys, in any item of the lists on the way.
fn has_field(manifest: &Value, keys: &[&str], value: Option<&Value>) -> bool {
    let is_in_an_item = |keys| {
        manifest
            .items()
            .iter()
            .any(|item| has_field(item, keys, value))
    };
    match keys {
        [] => {
            value.is_none_or(|value| !value.is_scalar() || manifest == value) || is_in_an_item(keys)
        }
        [first, rest @ ..] => match manifest.get(first) {
            Some(field) => has_field(field, rest, value),
            None => is_in_an_item(keys),
        },
    }
}
