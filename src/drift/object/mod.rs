//! One rendered object against the same object as a cluster returns it, with its `managedFields`.
//!
//! Both get the form that the server stores (`forms`). `trim` then walks them side by side, and takes out each
//! difference that is not drift. What is left is an ordinary diff.

mod copies;
mod extras;
mod forms;
mod held;
mod ignored;
mod jq;
mod managers;
mod marks;
mod ordinary;
mod pairing;
mod refusals;
mod spelling;
mod sync;
#[cfg(test)]
mod tests;
mod trim;

use self::forms::Forms;
use self::managers::Managers;
use self::sync::NextSync;
use crate::applier::Handler;
use crate::diff::{self, FieldChange};
use crate::object::Object;
use crate::schema::{Catalog, Shape};
use crate::value::{FieldPath, Value};

/// What is known besides the two objects.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    /// The applier, or the controller of the previewed parent.
    pub handler: Handler<'a>,
    /// The autoscaler in the cluster that has this object as its target.
    pub autoscaler: Option<Autoscaler>,
}

#[derive(Clone, Copy)]
pub struct Autoscaler {
    /// Most do not, and are turned off by a target without replicas.
    pub scales_to_zero: bool,
}

impl Autoscaler {
    /// KEDA goes to zero itself, and leaves the rest to an autoscaler that it owns.
    pub fn of(live: &Object) -> Autoscaler {
        let mut owners = live.owner_references().iter();
        let is_of_keda = owners.any(|owner| owner["kind"] == "ScaledObject");
        Autoscaler {
            scales_to_zero: is_of_keda || *live.value.at("spec.minReplicas") == Value::Int(0),
        }
    }
}

pub struct Drifted {
    /// Empty if the two agree, as far as they could be compared.
    pub fields: Vec<Field>,
    /// The cluster's object, trimmed to what is compared. A Secret's values are not masked.
    pub live: Object,
    /// Git's object likewise. It differs from `live` only in `fields`.
    pub wanted: Object,
    /// What could not be compared. This is not agreement.
    pub unseen: Vec<Unseen>,
    /// Differences that are not counted, as the applier was told to leave them or as they are most likely defaults.
    pub excused: Vec<Excused>,
    /// Git's fields that another manager holds too. They stay in the cluster when Git drops them.
    pub co_owners: Vec<CoOwner>,
    /// The key of an annotation in which an earlier applier has left a copy of the object, a Secret's values included.
    pub leftover_copy: Option<String>,
}

pub struct Field {
    /// `before` is the cluster's, and `after` is Git's. A Secret's values are masked.
    pub change: FieldChange,
    /// Who holds the field in the cluster, sorted. Nobody holds one that was removed.
    pub managers: Vec<String>,
    /// Whether the applier's next sync leaves the cluster's value as it is.
    pub stays: bool,
    pub obstacle: Option<Obstacle>,
}

/// Why an ordinary update does not mend a field.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    /// The server refuses to change it.
    Refused,
    OtherFieldRefused,
    /// The server refuses the update, and the applier then deletes the object and creates it again.
    NeedsNewObject,
    /// A controller updates only the children that their parent owns.
    NotOwned,
}

pub struct Unseen {
    pub path: FieldPath,
    pub why: Unknown,
}

/// Why beget does not know Git's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unknown {
    Encrypted,
    /// A preview's stand-in for a value that only the cluster has, or that varies.
    Placeholder,
}

pub struct Excused {
    pub paths: Vec<FieldPath>,
    /// As it follows "because of".
    pub because: String,
}

pub struct CoOwner {
    pub manager: String,
    pub paths: Vec<FieldPath>,
}

pub fn compare(wanted: &Object, live: &Object, context: &Context) -> Drifted {
    let forms = Forms::of(wanted, live, context);
    let managers = Managers::of(live, &forms.written, context.handler);
    let sync = NextSync::of(wanted, live, &managers, context.handler);
    let mut drifted = trim::trim(&forms, &managers, &sync, context);
    drifted.leftover_copy = copies::leftover(live, context.handler);
    if drifted.live.value == drifted.wanted.value {
        return drifted;
    }

    copies::hide_values_in_metadata(&mut drifted.live, &forms);
    let differ = Differ {
        managers: &managers,
        sync: &sync,
        written: &forms.written,
        shape: context.catalog.shape(wanted),
    };
    drifted.fields = differ.fields(&drifted);
    if let Some(rule) = ignored::rule(wanted, &sync, context.handler) {
        rule.take_out(&mut drifted, |rest| differ.fields(rest));
    }
    refusals::mark(&mut drifted, wanted, live, &sync, context);
    // They may still differ in an order that means nothing.
    if drifted.fields.is_empty() {
        drifted.live = drifted.wanted.clone();
    }
    drifted
}

/// Compares the trimmed objects, and says of each difference who holds it and what becomes of it.
struct Differ<'a> {
    managers: &'a Managers,
    sync: &'a NextSync,
    written: &'a Value,
    shape: Option<Shape<'a>>,
}

impl Differ<'_> {
    fn fields(&self, drifted: &Drifted) -> Vec<Field> {
        let live = &drifted.live;
        let mut fields = Vec::new();
        for change in diff::compare(live, &drifted.wanted, self.shape) {
            let holding = self.managers.holding(&live.value, self.shape, &change);
            fields.push(Field {
                managers: managers::names(&holding.managers),
                stays: self.sync.leaves(&change, &holding, self.written),
                obstacle: None,
                change,
            });
        }
        fields
    }
}

impl Drifted {
    /// Takes back those for what is at or below a path, and gives the reason of one.
    fn withdraw_excuses(&mut self, path: &FieldPath) -> Option<String> {
        let mut because = None;
        for excused in &mut self.excused {
            let count = excused.paths.len();
            excused.paths.retain(|inner| !inner.0.starts_with(&path.0));
            if excused.paths.len() < count {
                because = Some(excused.because.clone());
            }
        }
        self.excused.retain(|excused| !excused.paths.is_empty());
        because
    }

    fn excuse(&mut self, path: FieldPath, because: &str) {
        let mut excused = self.excused.iter_mut();
        match excused.find(|excused| excused.because == because) {
            Some(excused) => excused.paths.push(path),
            None => self.excused.push(Excused {
                paths: vec![path],
                because: because.into(),
            }),
        }
    }
}
