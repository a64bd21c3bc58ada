//! Holds the blocks for new objects to those objects, whether their parents are new or not.

use std::collections::BTreeSet;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;

use crate::compare::{Action, Change, ParentState};
use crate::object::Object;
use crate::rendered::{Contents, Packer};
use crate::report::Detail;
use crate::report::added_removed;
use crate::report::block::ChangeBlock;
use crate::value::{Value, value};
use crate::yaml;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Trait {
    Usual,
    OwnImage,
    /// It has a path on the node, which is broad.
    HostPath,
}

/// The traits of each parent's children.
fn families() -> impl Strategy<Value = Vec<Vec<Trait>>> {
    let one = || {
        prop_oneof![
            6 => Just(Trait::Usual),
            6 => Just(Trait::OwnImage),
            1 => Just(Trait::HostPath),
        ]
    };
    prop_oneof![
        4 => vec(vec(one(), 1..5), 1..50),
        1 => vec(vec(one(), 200..600), 1..2),
    ]
}

fn state() -> impl Strategy<Value = ParentState> {
    prop_oneof![Just(ParentState::New), Just(ParentState::Untouched)]
}

fn pod(tenant: usize, number: usize, sort: Trait, user: i64, state: ParentState) -> Change {
    let parent = format!("t{tenant}");
    let name = format!("web{number}");
    let image = match sort {
        Trait::OwnImage => format!("r.io/app{tenant}x{number}:1"),
        Trait::Usual | Trait::HostPath => "r.io/app:1".into(),
    };
    let mut object = value!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": parent},
        "spec": {
            "containers": [{"name": "main", "image": image}],
            "securityContext": {"runAsUser": user},
        },
    });
    if sort == Trait::HostPath {
        let volumes = value!([{"name": "node", "hostPath": {"path": host_path(tenant, number)}}]);
        object.entry("spec").set("volumes", volumes);
    }
    addition(&parent, state, object)
}

fn addition(parent: &str, state: ParentState, object: Value) -> Change {
    let file = Contents {
        files: Vec::new(),
        index: Some(yaml::emit(&object).as_str().into()),
    };
    let mut change = Change::for_test(parent, "web", Vec::new());
    change.action = Action::Added;
    change.difference = None;
    Arc::get_mut(&mut change.object.owner).unwrap().state = state;
    let manifest = Arc::get_mut(&mut change.object.manifest).unwrap();
    manifest.id = Object::new(object).unwrap().id;
    manifest.file = Packer::default().pack(&file).texts().remove(0);
    change
}

fn host_path(tenant: usize, number: usize) -> String {
    format!("/of{tenant}x{number}/data")
}

fn brief_blocks(changes: &[Change]) -> Vec<ChangeBlock<'_>> {
    let mut blocks = Vec::new();
    for mut shown in added_removed::blocks(changes, Detail::Brief) {
        shown.block.shorten();
        blocks.push(shown.block);
    }
    blocks
}

fn text_of(block: &ChangeBlock) -> String {
    let mut text = block.title();
    for line in &block.lines {
        text += &format!("\n{line}");
    }
    text
}

/// How many children a block's lines name or count.
fn children_told(block: &ChangeBlock) -> usize {
    let number = |word: &str| word.replace(',', "").parse::<usize>().unwrap();
    let mut told = 0;
    for line in &block.lines {
        let text = line.text.trim_start_matches("… and ");
        if text.starts_with("Pod ") {
            told += 1;
        } else if let Some((counted, _)) = text.split_once(" Pod") {
            told += number(counted);
        }
    }
    told
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]

    #[test]
    fn each_child_is_in_a_block_and_all_that_is_broad_shows(families in families(), state in state()) {
        let mut changes = Vec::new();
        let mut paths = Vec::new();
        for (tenant, children) in families.iter().enumerate() {
            for (number, sort) in children.iter().enumerate() {
                changes.push(pod(tenant, number, *sort, 1000, state));
                if *sort == Trait::HostPath {
                    paths.push(host_path(tenant, number));
                }
            }
        }

        let blocks = brief_blocks(&changes);

        let members = blocks.iter().flat_map(|block| &block.members);
        let ids: BTreeSet<_> = members.map(|change| change.id()).collect();
        prop_assert_eq!(ids.len(), changes.len());
        for block in &blocks {
            if block.title().starts_with("its children") {
                prop_assert_eq!(children_told(block), block.members.len());
            }
        }
        let text: String = blocks.iter().map(text_of).collect();
        for path in paths {
            prop_assert!(text.contains(&path), "{path} is not in {text}");
        }
    }

    #[test]
    fn the_odd_one_shows_though_no_fact_tells_it(
        tenants in 4..120usize,
        odd in any::<prop::sample::Index>(),
        state in state(),
    ) {
        let odd = odd.index(tenants);
        let mut changes = Vec::new();
        for tenant in 0..tenants {
            let user = if tenant == odd { 4242 } else { 1000 };
            changes.push(pod(tenant, 0, Trait::Usual, user, state));
        }

        let blocks = brief_blocks(&changes);

        let name = format!("Pod t{odd}/web0");
        let mut texts = blocks.iter().map(text_of);
        prop_assert!(texts.any(|text| text.starts_with(&name) && text.contains("4242")));
    }
}
