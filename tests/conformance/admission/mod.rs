//! Makes random namespaces with rules, tries random changes in them, and compares beget's verdicts with a cluster's.

mod grammar;
mod judge;
mod recorded;
mod tally;
mod world;

use std::thread::sleep;
use std::time::Duration;

use rayon::prelude::*;

use crate::support::admission::{Case, answers};
use crate::support::{Random, number_in};
use grammar::Grammar;
use judge::{Judge, root_certificate};
use tally::Tally;
use world::World;

/// Each has a file of rules. The last draws on all the others.
const FAMILIES: [&str; 6] = [
    "pod-security",
    "limit-range",
    "quota",
    "reference",
    "policy",
    "mixed",
];

/// Most of a world's time is spent waiting for controllers.
const SIDE_BY_SIDE: usize = 8;

/// The caches of admission and of the quota controller cannot be watched from outside.
const CACHE_LAG: Duration = Duration::from_secs(1);

/// `SEED` and `ROUNDS` choose other worlds, and more of them.
#[test]
fn verdicts_agree_with_the_cluster() {
    let cases = judged_cases(number_in("SEED", 1), number_in("ROUNDS", 20));
    save(&cases, "admission-cases.jsonl");

    let mut tally = Tally::default();
    let mut disagreements = Vec::new();
    for (case, answer) in cases.iter().zip(answers(&cases)) {
        tally.add(case, &answer);
        if case.is_wrongly_stopped_by(&answer) {
            println!("wrongly stopped: {}", case.beside(&answer));
        } else if case.is_missed_by(&answer) {
            println!("missed: {}", case.beside(&answer));
        } else {
            continue;
        }
        disagreements.push(case.clone());
    }
    save(&disagreements, "admission-disagreements.jsonl");
    println!("{tally}");
    tally.assert_is_balanced();
    tally.assert_agreement();
}

fn judged_cases(seed: usize, rounds: usize) -> Vec<Case> {
    let grammars = FAMILIES.map(grammar_of);
    let mut seeds = Random(seed as u64);
    let mut worlds = Vec::new();
    for round in 0..rounds {
        for (family, grammar) in FAMILIES.iter().zip(&grammars) {
            let random = Random(seeds.below(usize::MAX) as u64);
            worlds.push(World::new(family, round, grammar.drawer(random)));
        }
    }

    let judge = Judge::start();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(SIDE_BY_SIDE);
    // All worlds take each step together, so that the caches are waited for only once.
    pool.build().unwrap().install(|| {
        in_each(&mut worlds, |world| world.lay_groundwork(&judge));
        in_each(&mut worlds, |world| world.await_ready(&judge));
        sleep(CACHE_LAG);
        in_each(&mut worlds, |world| world.move_in(&judge));
        sleep(CACHE_LAG);
        in_each(&mut worlds, |world| world.impose_rules(&judge));
        in_each(&mut worlds, |world| world.await_ready(&judge));
        judge.raise_canary("canary", Some(&root_certificate()));
        sleep(CACHE_LAG);
        in_each(&mut worlds, |world| world.try_changes(&judge));
    });
    worlds.into_iter().flat_map(World::into_cases).collect()
}

fn in_each<'a>(worlds: &mut [World<'a>], step: impl Fn(&mut World<'a>) + Send + Sync) {
    worlds.par_iter_mut().with_max_len(1).for_each(step);
}

fn grammar_of(family: &str) -> Grammar {
    let mut files = vec!["common", "cel"];
    if family == "mixed" {
        files.extend(FAMILIES);
    } else {
        files.push(family);
    }
    Grammar::read(&files)
}

/// Leaves cases in `target/tmp`, in the form of `testdata/admission/cases.jsonl`.
fn save(cases: &[Case], name: &str) {
    let mut lines = String::new();
    for case in cases {
        lines += &serde_json::to_string(case).unwrap();
        lines.push('\n');
    }
    std::fs::write(format!("{}/{name}", env!("CARGO_TARGET_TMPDIR")), lines).unwrap();
}
