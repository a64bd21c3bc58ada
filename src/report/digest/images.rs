//! The images that come, go or change among one parent's children.

use std::collections::BTreeMap;

use super::Edit;
use crate::compare::{Action, Change};
use crate::diff::FieldChange;
use crate::report::facts::images_in;
use crate::report::lines::{Line, Sign};
use crate::report::shown::Successions;
use crate::text::listing;
use crate::value::{Step, Value};

/// As many of a digest's digits as `docker images` shows.
const DIGITS_SHOWN: usize = 12;
const MOST_USERS: usize = 3;

/// What becomes of an image, with the objects in which it does.
#[derive(Default)]
pub struct Images<'a>(BTreeMap<Event, Vec<&'a Change>>);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Replaced { before: String, after: String },
    Added(String),
    Removed(String),
}

impl<'a> Images<'a> {
    /// The fields that hold nothing but an image are taken out of the edits.
    pub fn take(family: &mut [Edit<'a>]) -> Images<'a> {
        let mut images = Images::default();
        for edit in family {
            let change = edit.change;
            if change.id().of.is_crd() || change.action == Action::RenamedAway {
                continue;
            }
            if change.difference.is_none() {
                images.add_whole(change);
            }
            for field in edit.take(is_replacement) {
                let text =
                    |value: &Option<Value>| value.as_ref().map_or("", Value::text).to_owned();
                let event = Event::Replaced {
                    before: text(&field.before),
                    after: text(&field.after),
                };
                images.add(event, change);
            }
            for field in &edit.fields {
                for image in field.after.iter().flat_map(images_in) {
                    images.add(Event::Added(image), change);
                }
                for image in field.before.iter().flat_map(images_in) {
                    images.add(Event::Removed(image), change);
                }
            }
        }
        images
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (event, users) in &self.0 {
            let users = listing(
                users.iter().map(|change| change.id().to_string()),
                MOST_USERS,
            );
            lines.push(match event {
                Event::Replaced { before, after } => {
                    let old = in_short(before, after);
                    let new = in_short(after, before);
                    Sign::Changed.line(format!("image {old} → {new} in {users}"))
                }
                Event::Added(image) => {
                    Sign::Added.line(format!("image {} in {users}", in_short(image, "")))
                }
                Event::Removed(image) => {
                    Sign::Removed.line(format!("image {} in {users}", in_short(image, "")))
                }
            });
        }
        lines
    }

    fn add_whole(&mut self, change: &'a Change) {
        let object = Successions::of(&[]).value(change);
        for image in images_in(&object["spec"]) {
            if change.is_removal() {
                self.add(Event::Removed(image), change);
            } else {
                self.add(Event::Added(image), change);
            }
        }
    }

    fn add(&mut self, event: Event, change: &'a Change) {
        let users = self.0.entry(event).or_default();
        if users.last().is_none_or(|last| last.id() != change.id()) {
            users.push(change);
        }
    }
}

pub fn is_replacement(field: &FieldChange) -> bool {
    let is_image = |value: &Option<Value>| {
        let text = value.as_ref().and_then(Value::as_str);
        text.is_some_and(|text| !text.contains(char::is_whitespace))
    };
    field.path.starts_with("spec")
        && matches!(field.path.0.last(), Some(Step::Key(key)) if key == "image")
        && is_image(&field.before)
        && is_image(&field.after)
}

/// With the start of its digest, unless it would then read like `other`.
fn in_short(image: &str, other: &str) -> String {
    let Some((name, digest)) = image.split_once("@sha256:") else {
        return image.into();
    };
    let Some(start) = digest.get(..DIGITS_SHOWN) else {
        return image.into();
    };
    let short = format!("{name}@sha256:{start}");
    if other.starts_with(&short) {
        image.into()
    } else {
        short + "…"
    }
}
