//! Which parts of an object the rules with `oldSelf` read. Nothing else of an earlier object bears on its update.

use std::collections::{BTreeSet, HashSet};

use super::CelRule;
use super::convert::escape;
use super::reads::Selection;
use crate::schema::{Node, Shape};
use crate::value::Str;

/// The keys that lead to a field. A list, or a mapping with free keys, counts as a whole.
pub type GuardedPath = Vec<Str>;

/// A rule sees no more of these than the name, which an update cannot change.
const IDENTITY: [&str; 4] = ["apiVersion", "kind", "metadata", "status"];

pub fn guarded_paths(root: Shape) -> BTreeSet<GuardedPath> {
    let mut search = Search::default();
    search.visit(root);
    if search.found.contains(&GuardedPath::new()) {
        let fields = root.properties().map(|(name, _)| name);
        let content = fields.filter(|name| !IDENTITY.contains(name));
        return content.map(|name| vec![name.into()]).collect();
    }
    let is_content = |path: &GuardedPath| !IDENTITY.contains(&path[0].as_str());
    search.found.into_iter().filter(is_content).collect()
}

#[derive(Default)]
struct Search {
    path: GuardedPath,
    /// The schemas on the way to `path`. One may refer to itself.
    above: Vec<*const Node>,
    found: BTreeSet<GuardedPath>,
}

impl Search {
    fn visit(&mut self, shape: Shape) {
        if !has_transition(shape, &mut HashSet::new()) {
            return;
        }
        let node = shape.node;
        let is_recursive = self.above.contains(&std::ptr::from_ref(node));
        let guards_members =
            members(shape).any(|member| has_transition(member, &mut HashSet::new()));
        // Any field may decide which alternative a value fits, and so which rules hold for it.
        let guards_alternatives = shape.wrapped().is_none()
            && shape
                .alternatives()
                .any(|branch| has_transition(branch, &mut HashSet::new()));
        if is_recursive || guards_members || guards_alternatives {
            self.found.insert(self.path.clone());
            return;
        }
        for rule in node.rules.iter().filter(|rule| rule.is_transition()) {
            for selection in rule.selections() {
                self.found.insert(self.path_to(shape, &selection));
            }
        }
        self.above.push(node);
        for other in applied_with(shape) {
            self.visit(other);
        }
        for (name, property) in &node.properties {
            self.path.push(name.clone());
            self.visit(shape.with(property));
            self.path.pop();
        }
        self.above.pop();
    }

    /// It ends at the last field that the schema declares, since only those have a known spelling in CEL.
    fn path_to(&self, mut shape: Shape, selection: &Selection) -> GuardedPath {
        let mut path = self.path.clone();
        for name in selection {
            if path.is_empty() && IDENTITY.contains(&name.as_str()) {
                return vec![name.into()];
            }
            let is_named = |key: &str| key == name || escape(key).as_ref() == Some(name);
            let Some((key, property)) = shape.properties().find(|(key, _)| is_named(key)) else {
                break;
            };
            path.push(key.into());
            shape = property;
        }
        path
    }
}

fn has_transition(shape: Shape, seen: &mut HashSet<*const Node>) -> bool {
    let node = shape.node;
    if !node.has_rules || !seen.insert(node) {
        return false;
    }
    let properties = node.properties.iter().map(|(_, node)| shape.with(node));
    let mut below = properties.chain(members(shape)).chain(applied_with(shape));
    node.rules.iter().any(CelRule::is_transition) || below.any(|next| has_transition(next, seen))
}

/// The schemas of a list's items, and of the values under free keys.
fn members(shape: Shape<'_>) -> impl Iterator<Item = Shape<'_>> {
    let items = shape.node.items.as_deref().into_iter();
    let nodes = items.chain(shape.node.others.each());
    nodes.map(move |node| shape.with(node))
}

/// The other schemas for the same value.
fn applied_with(shape: Shape<'_>) -> impl Iterator<Item = Shape<'_>> {
    shape.parts().chain(shape.alternatives())
}
