//! What leads the changes of a parent whose chart has a new version: the versions, the images and the churn.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::LazyLock;

use regex::Regex;

use super::Edit;
use super::churn::{Stamp, is_churn};
use super::images::{self, Images};
use crate::compare::{APP_VERSION_LABEL, CHART_LABELS, Change, Owner, SelectedLabels};
use crate::report::block::{ChangeBlock, ShownBlock};
use crate::report::fold::{LEAST_FOLDED, together_or_apart};
use crate::report::lines::{Line, Sign};
use crate::report::placeholders;
use crate::text::{count, listing};
use crate::value::Value;

const MOST_KEYS: usize = 4;

/// `helm create` has charts label their objects so.
static NAME_AND_VERSION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(.+?)-(v?\d+\.\d+.*)$").expect("a valid pattern"));

pub struct Lead<'a> {
    lines: Vec<Line>,
    members: Vec<&'a Change>,
    /// Whether it stands for fields, which are then not shown.
    is_abridged: bool,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Transition {
    before: String,
    after: String,
}

/// A chart or a subchart.
#[derive(Default)]
struct Bump {
    /// A chart may hold several releases of one subchart.
    versions: BTreeSet<Transition>,
    app_versions: BTreeSet<Transition>,
    /// How many objects have its label.
    objects: usize,
}

/// By the charts' names. That is empty for objects which do not say what chart they are from.
type Bumps = BTreeMap<String, Bump>;

/// `None` if the family's changes are not those of a new chart. Otherwise, what the lead says is taken out of them.
pub fn take_lead<'a>(family: &mut [Edit<'a>], selected: &SelectedLabels) -> Option<Lead<'a>> {
    let owner = family[0].change.owner();
    let mut bumps = bumps_in_labels(family);
    let released = add_release(owner, &mut bumps);
    let has_new_chart = bumps.values().any(|bump| !bump.versions.is_empty());
    let needs_lead = has_new_chart || (is_chart(owner) && has_images_among_more(family));
    if !needs_lead {
        return None;
    }
    let mut bumps: Vec<(String, Bump)> = bumps.into_iter().collect();
    bumps.sort_by_key(|(name, bump)| {
        (
            Some(name) != released.as_ref(),
            name.is_empty(),
            Reverse(bump.objects),
        )
    });
    let versions = bumps.iter().filter_map(|(name, bump)| bump.describe(name));
    let mut lines: Vec<Line> = versions.map(|text| Sign::Changed.line(text)).collect();
    lines.extend(Images::take(family).lines());
    lines.extend(take_churn(family, selected));
    let mut members = Vec::new();
    for edit in family.iter() {
        if edit.fields.len() < edit.change.fields().len() {
            members.push(edit.change);
        }
    }
    let is_abridged = !members.is_empty();
    if members.is_empty() {
        members.push(family[0].change);
    }
    Some(Lead {
        lines,
        members,
        is_abridged,
    })
}

/// The same lead under many parents is one block.
pub fn blocks(leads: Vec<Lead<'_>>) -> Vec<ShownBlock<'_>> {
    let mut alike: HashMap<Vec<Line>, Vec<&Lead>> = HashMap::new();
    for lead in &leads {
        alike.entry(lead.general_lines()).or_default().push(lead);
    }
    let mut blocks = Vec::new();
    for (general, leads) in alike {
        for together in together_or_apart(&leads, LEAST_FOLDED) {
            let lines = match together {
                [only] => only.lines.clone(),
                _ => general.clone(),
            };
            let members = together
                .iter()
                .flat_map(|lead| &lead.members)
                .copied()
                .collect();
            blocks.push(ShownBlock {
                block: ChangeBlock::lead("versions and images".into(), members, lines),
                is_abridged: together.iter().any(|lead| lead.is_abridged),
            });
        }
    }
    blocks.sort_by_key(|shown| shown.block.first().id());
    blocks
}

impl Lead<'_> {
    fn general_lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for line in &self.lines {
            // A release is often named as its chart and its image are, and those are no placeholders.
            let text = match line.text.split_once(" in ") {
                Some((image, users)) => format!(
                    "{image} in {}",
                    placeholders::for_parent(self.members[0], users)
                ),
                None => line.text.clone(),
            };
            lines.push(line.sign.line(text));
        }
        lines
    }
}

fn is_chart(owner: &Owner) -> bool {
    let is_release = owner
        .preview
        .as_ref()
        .is_some_and(|previewed| previewed.latest.release.is_some());
    is_release
        || owner
            .parent
            .as_ref()
            .is_some_and(|parent| parent.of.is("HelmChart.beget.dev"))
}

/// A chart need not label its objects. New images alone are as short without a lead.
fn has_images_among_more(family: &[Edit]) -> bool {
    let fields = || family.iter().flat_map(|edit| &edit.fields);
    fields().any(|field| images::is_replacement(field))
        && !fields().all(|field| images::is_replacement(field))
}

fn bumps_in_labels(family: &[Edit]) -> Bumps {
    let mut bumps = Bumps::new();
    for edit in family {
        let app_version = label_transition(edit, &[APP_VERSION_LABEL]);
        let chart = label_transition(edit, &CHART_LABELS).and_then(split_chart_label);
        if chart.is_none() && app_version.is_none() {
            continue;
        }
        let (name, version) = chart.unzip();
        let bump = bumps.entry(name.unwrap_or_default()).or_default();
        bump.versions.extend(version);
        bump.app_versions.extend(app_version);
        bump.objects += 1;
    }
    bumps
}

fn label_transition(edit: &Edit, keys: &[&str]) -> Option<Transition> {
    let field = edit.fields.iter().find(|field| {
        Stamp::of(field).is_some_and(|stamp| stamp.is_label && keys.contains(&stamp.key))
    })?;
    let text = |value: &Option<Value>| Some(value.as_ref()?.as_str()?.to_owned());
    Transition::between(&text(&field.before)?, &text(&field.after)?)
}

/// The chart's name, and its versions. If it is another chart, they keep their names.
fn split_chart_label(label: Transition) -> Option<(String, Transition)> {
    let before = NAME_AND_VERSION.captures(&label.before)?;
    let after = NAME_AND_VERSION.captures(&label.after)?;
    if before[1] != after[1] {
        return Some((after[1].into(), label.clone()));
    }
    Some((after[1].into(), Transition::between(&before[2], &after[2])?))
}

/// Of a previewed release, beget has read both charts. Gives the chart's name.
fn add_release(owner: &Owner, bumps: &mut Bumps) -> Option<String> {
    let previewed = owner.preview.as_ref()?;
    let before = previewed.earlier.as_ref()?.release.as_ref()?;
    let after = previewed.latest.release.as_ref()?;
    if before.chart != after.chart {
        return None;
    }
    let version = Transition::between(&before.version, &after.version)?;
    let bump = bumps.entry(after.chart.to_string()).or_default();
    bump.versions = BTreeSet::from([version]);
    bump.app_versions
        .extend(Transition::between(&before.app_version, &after.app_version));
    Some(after.chart.to_string())
}

impl Transition {
    fn between(before: &str, after: &str) -> Option<Transition> {
        let is_change = before != after && !before.is_empty() && !after.is_empty();
        is_change.then(|| Transition {
            before: before.into(),
            after: after.into(),
        })
    }
}

impl Bump {
    fn describe(&self, name: &str) -> Option<String> {
        let mut parts = Vec::new();
        for Transition { before, after } in &self.versions {
            parts.push(format!("chart {name} {before} → {after}"));
        }
        for transition in &self.app_versions {
            // Some charts put their own version in that label.
            if !self.versions.contains(transition) {
                parts.push(format!("app {} → {}", transition.before, transition.after));
            }
        }
        (!parts.is_empty()).then(|| parts.join(", "))
    }
}

fn take_churn(family: &mut [Edit], selected: &SelectedLabels) -> Option<Line> {
    let mut keys = BTreeSet::new();
    let mut objects = 0;
    for edit in family {
        let churn = edit.take(|field| is_churn(field, selected));
        if !churn.is_empty() {
            objects += 1;
        }
        keys.extend(
            churn
                .into_iter()
                .filter_map(Stamp::of)
                .map(|stamp| stamp.key),
        );
    }
    if objects == 0 {
        return None;
    }
    let keys = listing(keys.into_iter().map(String::from), MOST_KEYS);
    let objects = count(objects, "object");
    Some(Sign::Changed.line(format!("version labels and checksums of {objects}: {keys}")))
}
