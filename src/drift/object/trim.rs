//! The walk over both objects that takes out each difference which is not drift.

use super::extras::{Judge, Knowledge, Verdict};
use super::forms::Forms;
use super::held::{ListType, Place};
use super::managers::Managers;
use super::ordinary::Site;
use super::pairing::{Pairs, may_stand_for};
use super::sync::NextSync;
use super::{Autoscaler, CoOwner, Context, Drifted, Unknown, Unseen, spelling};
use crate::object::Object;
use crate::placeholder;
use crate::secrets::HIDDEN;
use crate::value::{FieldPath, Map, Step, Str, Value};
use crate::yaml;

/// All of the result but its `fields`.
pub fn trim(forms: &Forms, managers: &Managers, sync: &NextSync, context: &Context) -> Drifted {
    let shape = context.catalog.shape(&forms.wanted);
    let knowledge = if context.catalog.release().has(&forms.wanted.id.of) {
        Knowledge::Native
    } else if shape.is_some() {
        Knowledge::Crd
    } else {
        Knowledge::Nothing
    };
    let empty = Object {
        id: forms.wanted.id.clone(),
        value: Value::Null,
    };
    let mut walk = Walk {
        judge: Judge {
            forms,
            managers,
            knowledge,
        },
        sync,
        autoscaler: context.autoscaler,
        path: FieldPath::default(),
        result: Drifted {
            fields: Vec::new(),
            live: empty.clone(),
            wanted: empty,
            unseen: Vec::new(),
            excused: Vec::new(),
            co_owners: Vec::new(),
            leftover_copy: None,
        },
    };
    let sides = Sides {
        written: &forms.written,
        wanted: &forms.wanted.value,
        live: &forms.live.value,
        place: managers.root(shape),
    };
    let kept = walk.mappings(sides);
    walk.result.wanted.value = kept.wanted;
    walk.result.live.value = kept.live;
    walk.result
}

struct Walk<'a> {
    judge: Judge<'a>,
    sync: &'a NextSync,
    autoscaler: Option<Autoscaler>,
    path: FieldPath,
    result: Drifted,
}

/// One field. It is null on a side that lacks it.
#[derive(Clone, Copy)]
struct Sides<'a> {
    written: &'a Value,
    wanted: &'a Value,
    live: &'a Value,
    place: Place<'a>,
}

/// What is left of one field. It is null on a side that is not to have it.
#[derive(Default)]
struct Kept {
    wanted: Value,
    live: Value,
}

impl Kept {
    fn agreed(value: &Value) -> Kept {
        Kept {
            wanted: value.clone(),
            live: value.clone(),
        }
    }

    fn as_they_are(sides: Sides) -> Kept {
        Kept {
            wanted: sides.wanted.clone(),
            live: sides.live.clone(),
        }
    }
}

impl Walk<'_> {
    fn site(&self) -> Site<'_> {
        Site::new(&self.judge.forms.wanted.id.of, &self.path)
    }

    /// For a field that Git has, if only by default, and that the cluster has too.
    fn both(&mut self, sides: Sides) -> Kept {
        match (sides.wanted, sides.live) {
            (Value::Map(_), Value::Map(_)) => self.mappings(sides),
            _ if sides.written.is_null() => self.default_and_live(sides),
            (Value::List(_), Value::List(_)) => self.lists(sides),
            _ => self.leaves(sides),
        }
    }

    fn mappings(&mut self, sides: Sides) -> Kept {
        let entries = sides.wanted.entries().iter().chain(sides.live.entries());
        let mut keys: Vec<&Str> = entries.map(|(key, _)| key).collect();
        keys.sort();
        keys.dedup();
        let unknown_keys = self.pair_unknown_keys(sides);
        keys.retain(|key| !unknown_keys.contains(key));

        let mut wanted = Vec::new();
        let mut live = Vec::new();
        for key in keys {
            self.path.0.push(Step::Key(key.clone()));
            let kept = self.field(sides, key);
            self.path.0.pop();
            if kept.wanted.is_set() {
                wanted.push((key.clone(), kept.wanted));
            }
            if kept.live.is_set() {
                live.push((key.clone(), kept.live));
            }
        }
        Kept {
            wanted: Map::from(wanted).into(),
            live: Map::from(live).into(),
        }
    }

    /// Git's keys that have a placeholder, and the cluster's keys that they may stand for.
    fn pair_unknown_keys<'s>(&mut self, sides: Sides<'s>) -> Vec<&'s Str> {
        let mut keys = Vec::new();
        for (key, _) in sides.wanted.entries() {
            if !placeholder::is_in_text(key) {
                continue;
            }
            self.cannot_see(self.path.clone().key(key));
            keys.push(key);
            for (found, _) in sides.live.entries() {
                if sides.wanted.get(found).is_none() && placeholder::fits(key, found) {
                    keys.push(found);
                }
            }
        }
        keys
    }

    fn field(&mut self, mapping: Sides, key: &str) -> Kept {
        let sides = Sides {
            written: &mapping.written[key],
            wanted: &mapping.wanted[key],
            live: &mapping.live[key],
            place: mapping.place.field(key),
        };
        if self.is_out_of_gits_hands(mapping, key, sides) {
            return Kept::default();
        }
        if sides.wanted.is_null() {
            return Kept {
                wanted: Value::Null,
                live: self.only_live(sides.live, sides.place),
            };
        }
        if sides.live.is_null() {
            return self.only_in_git(mapping.place, key, sides);
        }
        self.both(sides)
    }

    fn is_out_of_gits_hands(&self, mapping: Sides, key: &str, sides: Sides) -> bool {
        let of = &self.judge.forms.wanted.id.of;
        match key {
            "replicas" if self.site().keys() == ["spec", "replicas"] => self.is_autoscaled(sides),
            "rules" => {
                of.is("ClusterRole.rbac.authorization.k8s.io")
                    && mapping.wanted["aggregationRule"].is_set()
            }
            // The server keeps it equal to `serviceAccountName`.
            "serviceAccount" => {
                self.judge.knowledge == Knowledge::Native && mapping.wanted["containers"].is_set()
            }
            _ => false,
        }
    }

    fn is_autoscaled(&self, replicas: Sides) -> bool {
        let Some(autoscaler) = self.autoscaler else {
            return false;
        };
        if *replicas.live != Value::Int(0) {
            return true;
        }
        let holders = self.judge.managers.at(replicas.place);
        // A request to `scale` leaves no holder if it asks for none, whoever has sent it.
        if holders.is_empty() {
            return autoscaler.scales_to_zero;
        }
        !holders.iter().any(|holder| holder.is_person())
    }

    fn lists(&mut self, sides: Sides) -> Kept {
        let list_type = sides.place.list_type();
        let live_items = sides.live.items();
        let pairs = Pairs::new(sides.wanted.items(), live_items, &list_type);
        // Decoding drops an item only if its feature is off.
        let mut written = sides.written.items();
        if written.len() != sides.wanted.items().len() {
            written = sides.wanted.items();
        }

        let mut wanted = sides.wanted.items().to_vec();
        let mut live = vec![Value::Null; live_items.len()];
        for (index, item) in sides.wanted.items().iter().enumerate() {
            let Some(partner) = pairs.partner_of(index) else {
                continue;
            };
            self.path.0.push(step_to(index, item, &list_type));
            let kept = self.both(Sides {
                written: &written[index],
                wanted: item,
                live: &live_items[partner],
                place: sides.place.item(partner, &live_items[partner]),
            });
            self.path.0.pop();
            wanted[index] = kept.wanted;
            live[partner] = kept.live;
        }

        let mut kept = Vec::new();
        for (index, item) in live.into_iter().enumerate() {
            if pairs.has_partner(index) {
                kept.push(item);
            } else if self.is_item_drift(index, &live_items[index], sides.place, &list_type) {
                kept.push(self.without_unknown_values(&live_items[index], sides.wanted, &pairs));
            }
        }
        if matches!(list_type, ListType::Set) {
            kept.sort_by_key(|item| {
                wanted
                    .iter()
                    .position(|other| other == item)
                    .unwrap_or(usize::MAX)
            });
        }
        Kept {
            wanted: wanted.into(),
            live: kept.into(),
        }
    }

    /// An item without a partner may be an edit of one whose placeholder stands for a Secret's value.
    fn without_unknown_values(&self, item: &Value, wanted: &Value, pairs: &Pairs) -> Value {
        let mut lone = wanted.items().iter().enumerate();
        let may_be_secret = lone
            .any(|(index, other)| pairs.partner_of(index).is_none() && placeholder::is_in(other));
        let mut item = item.clone();
        if may_be_secret {
            item.map_strings(&|_| HIDDEN.into());
        }
        item
    }

    fn leaves(&mut self, sides: Sides) -> Kept {
        let Sides { wanted, live, .. } = sides;
        if wanted == live {
            self.note_co_owners(sides.place);
            return Kept::agreed(wanted);
        }
        if placeholder::is_in_field(&self.judge.forms.wanted, wanted.text()) {
            return self.placeholder_and_live(sides);
        }
        let site = self.site();
        let holders = self.judge.managers.at(sides.place);
        let is_same = if self.judge.knowledge == Knowledge::Native {
            spelling::is_same_to_server(wanted, live, sides.place.shape)
        } else {
            spelling::is_respelled(&site, wanted, live, &holders)
        };
        let is_filled = spelling::is_left_to_fill(&site, wanted)
            && !holders.is_empty()
            && !holders
                .iter()
                .any(|holder| holder.is_person() || holder.is_applier());
        if is_same || is_filled {
            return Kept::agreed(wanted);
        }
        Kept::as_they_are(sides)
    }

    /// The cluster's value is never shown, as the placeholder may stand for a Secret's.
    fn placeholder_and_live(&mut self, sides: Sides) -> Kept {
        let object = &self.judge.forms.wanted;
        let text = sides.wanted.text();
        let may_be_same = if placeholder::is_in_text(text) {
            may_stand_for(text, sides.live)
        } else {
            let live = placeholder::decoded(object, sides.live.text());
            placeholder::fits(&placeholder::decoded(object, text), &live)
        };
        if may_be_same {
            self.cannot_see(self.path.clone());
            return Kept::agreed(sides.wanted);
        }
        Kept {
            wanted: sides.wanted.clone(),
            live: HIDDEN.into(),
        }
    }

    /// For a field that Git has only as the server's default.
    fn default_and_live(&mut self, sides: Sides) -> Kept {
        if sides.wanted == sides.live {
            return Kept::agreed(sides.wanted);
        }
        if self.only_live(sides.live, sides.place).is_null() {
            return Kept::default();
        }
        Kept::as_they_are(sides)
    }

    fn only_in_git(&mut self, mapping: Place, key: &str, sides: Sides) -> Kept {
        // A default may depend on another field, whose change is then the drift.
        if sides.written.is_null() {
            return Kept::default();
        }
        let site = self.site();
        // The server drops a field whose value turns out empty, but keeps such a key.
        let is_key = mapping
            .shape
            .is_some_and(|shape| shape.each_value().is_some());
        let may_be_empty = placeholder::is_whole(sides.wanted.text()) && !is_key;
        if may_be_empty {
            self.cannot_see(self.path.clone());
            return Kept::default();
        }
        let verdict = self.judge.only_in_git(&site, mapping, key, sides.wanted);
        if self.counts(verdict) {
            Kept::as_they_are(sides)
        } else {
            Kept::default()
        }
    }

    /// The part that is drift of a value that Git lacks, or null.
    fn only_live(&mut self, live: &Value, place: Place) -> Value {
        if live.is_null() {
            return Value::Null;
        }
        if !live.entries().is_empty() {
            return self.only_live_fields(live, place);
        }
        let list_type = place.list_type();
        if !live.items().is_empty() && !matches!(list_type, ListType::Atomic) {
            let mut items = Vec::new();
            for (index, item) in live.items().iter().enumerate() {
                if self.is_item_drift(index, item, place, &list_type) {
                    items.push(item.clone());
                }
            }
            return if items.is_empty() {
                Value::Null
            } else {
                items.into()
            };
        }
        let verdict = self.judge.only_live(&self.site(), place, live);
        if self.counts(verdict) {
            live.clone()
        } else {
            Value::Null
        }
    }

    fn only_live_fields(&mut self, live: &Value, place: Place) -> Value {
        let mut kept = Value::Null;
        for (key, field) in live.entries() {
            self.path.0.push(Step::Key(key.clone()));
            let part = self.only_live(field, place.field(key));
            self.path.0.pop();
            if part.is_set() {
                kept.set(key, part);
            }
        }
        kept
    }

    /// For an item that only the cluster has. It is drift as a whole if any part of it is.
    fn is_item_drift(
        &mut self,
        index: usize,
        item: &Value,
        list: Place,
        list_type: &ListType,
    ) -> bool {
        let place = list.item(index, item);
        self.path.0.push(step_to(index, item, list_type));
        let is_drift = if matches!(list_type, ListType::Atomic) {
            let verdict = self.judge.only_live_item(&self.site(), place);
            self.counts(verdict)
        } else {
            self.only_live(item, place).is_set()
        };
        let because = self.result.withdraw_excuses(&self.path);
        if let Some(because) = because.filter(|_| !is_drift) {
            self.result.excuse(self.path.clone(), &because);
        }
        self.path.0.pop();
        is_drift
    }

    /// Whether the verdict on the present field is drift. One that deserves a note gets it.
    fn counts(&mut self, verdict: Verdict) -> bool {
        if let Verdict::Excused(because) = verdict {
            self.result.excuse(self.path.clone(), because);
        }
        verdict == Verdict::Drift
    }

    fn cannot_see(&mut self, path: FieldPath) {
        let why = if self.judge.forms.is_encrypted {
            Unknown::Encrypted
        } else {
            Unknown::Placeholder
        };
        self.result.unseen.push(Unseen { path, why });
    }

    fn note_co_owners(&mut self, place: Place) {
        let holders = self.judge.managers.at(place);
        for manager in self.sync.co_owners(&holders) {
            let co_owners = &mut self.result.co_owners;
            match co_owners.iter_mut().find(|known| known.manager == manager) {
                Some(known) => known.paths.push(self.path.clone()),
                None => co_owners.push(CoOwner {
                    manager,
                    paths: vec![self.path.clone()],
                }),
            }
        }
    }
}

/// An item by its keys, as a diff names it, or else by its index.
fn step_to(index: usize, item: &Value, list_type: &ListType) -> Step {
    let ListType::Keyed(keys) = list_type else {
        return Step::Index(index);
    };
    let mut parts = Vec::new();
    for key in keys {
        parts.push(format!("{key}={}", yaml::emit_scalar(&item[key.as_str()])));
    }
    Step::Item(parts.join(",").into())
}
