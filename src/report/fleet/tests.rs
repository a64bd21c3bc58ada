//! Reads reports back as a reviewer would, and holds them to the changes that they were written from.

use std::collections::{BTreeMap, BTreeSet};

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;

use super::rows::{self, Column};
use crate::compare::{Change, Consequence};
use crate::diff::FieldChange;
use crate::plan::{Gate, Plan};
use crate::report::lines::{Line, Sign};
use crate::report::{Command, Format, Report, Style};
use crate::risk::Risk;

#[derive(Clone, Copy, Debug)]
enum NewValue {
    Usual,
    Odd,
    WithEnvironment,
    WithTenant,
    OwnOfEnvironment,
}

/// For each tenant of an environment, the new value of each field that changes.
type Tenants = BTreeMap<u8, BTreeMap<u8, NewValue>>;

fn fleet() -> impl Strategy<Value = Vec<Tenants>> {
    let value = prop_oneof![
        4 => Just(NewValue::Usual),
        1 => Just(NewValue::Odd),
        2 => Just(NewValue::WithEnvironment),
        2 => Just(NewValue::WithTenant),
        2 => Just(NewValue::OwnOfEnvironment),
    ];
    let tenants = btree_map(0..5u8, btree_map(0..2u8, value, 1..3), 0..5);
    // Most environments are like one of a few.
    let choices = vec(any::<prop::sample::Index>(), 2..10);
    (vec(tenants, 1..4), choices).prop_map(|(kinds, choices)| {
        let chosen = choices.iter().map(|index| index.get(&kinds).clone());
        chosen.collect()
    })
}

fn plan(number: usize, tenants: &Tenants) -> Plan {
    let environment = format!("e{number}");
    let mut changes = Vec::new();
    for (tenant, values) in tenants {
        let tenant = format!("t{tenant}");
        let mut fields = Vec::new();
        for (field, value) in values {
            let after = match value {
                NewValue::Usual => "usual".into(),
                NewValue::Odd => "odd".into(),
                NewValue::WithEnvironment => format!("{environment}.example.com"),
                NewValue::WithTenant => format!("{tenant}.example.com"),
                NewValue::OwnOfEnvironment => format!("account{number}"),
            };
            fields.push(FieldChange {
                path: format!("f{field}").as_str().into(),
                before: Some("old".into()),
                after: Some(after.as_str().into()),
                ..FieldChange::default()
            });
        }
        let mut change = Change::for_test(&tenant, "web", fields);
        if values.contains_key(&1) {
            let effect = format!("loses the data of {tenant}.");
            change.risks = [Consequence::new(Risk::DataLoss, effect)].into();
        }
        changes.push(change);
    }
    Plan {
        environment,
        changes,
        ..Plan::default()
    }
}

fn plans(fleet: &[Tenants]) -> Vec<Plan> {
    let numbered = fleet.iter().enumerate();
    numbered.map(|(number, own)| plan(number, own)).collect()
}

fn write(plans: &[Plan], format: Format) -> String {
    let report = Report {
        command: Command::Render,
        plans,
        problems: &[],
        gate: &Gate::default(),
    };
    report.write(format, Style::default())
}

/// The words of a text that are a letter and a number, such as `e7`.
fn named(text: &str, letter: char) -> BTreeSet<String> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    let is_name = |word: &&str| {
        word.strip_prefix(letter)
            .is_some_and(|n| n.parse::<u8>().is_ok())
    };
    words.filter(is_name).map(String::from).collect()
}

/// Whether words such as `in e1 and e2` or `not in e7` cover an environment.
fn covers(place: &str, environment: &str) -> bool {
    named(place, 'e').contains(environment) != place.starts_with("not in")
}

/// What the lines of an entry say for one environment.
fn read(lines: &[Line], environment: &str) -> Vec<String> {
    let mut own = Vec::new();
    let mut template = "";
    for line in lines.iter().filter(|line| line.sign != Sign::Remark) {
        if line.text.starts_with(' ') {
            for item in line.text.trim_start().split("   ") {
                let (value, place) = item.split_once(" [").unwrap();
                if covers(place, environment) {
                    own.push(template.replace("‹differs›", value));
                }
            }
            continue;
        }
        let (text, place) = line
            .text
            .split_once("  [")
            .unwrap_or((&line.text, "not in"));
        if text.contains("‹differs›") {
            template = text;
        } else if covers(place, environment) {
            own.push(text.into());
        }
    }
    own
}

/// Whether an entry's remarks say that it does not hold for a tenant in an environment.
fn is_excepted(lines: &[Line], tenant: &str, environment: &str) -> bool {
    let mut remarks = lines.iter().filter(|line| line.sign == Sign::Remark);
    remarks.any(|line| match line.text.split_once(": ") {
        Some((place, objects)) => {
            named(objects, 't').contains(tenant) && !covers(place, environment)
        }
        None => false,
    })
}

fn expected_lines(change: &Change) -> Vec<String> {
    let lines = change.fields().iter().flat_map(crate::report::field_lines);
    lines.map(|line| line.replacen("~ ", "", 1)).collect()
}

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn each_environment_can_read_its_own_changes(fleet in fleet()) {
        let plans = plans(&fleet);
        let report = Report { command: Command::Render, plans: &plans, problems: &[], gate: &Gate::default() };
        let sections = super::sections(&report, crate::report::Detail::Brief);
        for plan in &plans {
            let environment = &plan.environment;
            for change in &plan.changes {
                let tenant = &change.id().namespace;
                let mut found = Vec::new();
                for section in &sections {
                    for entry in section.entries() {
                        if entry.members.iter().any(|member| std::ptr::eq(*member, change)) {
                            let (_, listed) = section.heading.split_once(':').unwrap_or(("", &section.heading));
                            prop_assert!(covers(listed, environment));
                            prop_assert!(!is_excepted(&entry.lines, tenant, environment));
                            found.extend(read(&entry.lines, environment));
                        }
                    }
                }
                for line in &mut found {
                    *line = line.replace("‹environment›", environment).replace("‹parent›", tenant);
                }
                found.sort();
                prop_assert_eq!(found, expected_lines(change), "{} in {}", tenant, environment);
            }
        }
    }

    #[test]
    fn an_entry_claims_no_change_that_an_environment_lacks(fleet in fleet()) {
        let plans = plans(&fleet);
        let report = Report { command: Command::Render, plans: &plans, problems: &[], gate: &Gate::default() };
        for section in super::sections(&report, crate::report::Detail::Brief) {
            let (_, listed) = section.heading.split_once(':').unwrap_or(("", &section.heading));
            for entry in section.entries() {
                let is_counted = entry.lines.iter().any(|line| line.text.starts_with("each environment has"));
                if is_counted {
                    prop_assert!(section.omission.is_some());
                    continue;
                }
                for plan in plans.iter().filter(|plan| covers(listed, &plan.environment)) {
                    for tenant in named(&entry.title, 't') {
                        let mut own = plan.changes.iter().filter(|change| change.id().namespace == tenant);
                        let is_member = own.any(|change| entry.members.iter().any(|member| std::ptr::eq(*member, change)));
                        prop_assert!(is_member || is_excepted(&entry.lines, &tenant, &plan.environment));
                    }
                }
            }
        }
    }

    #[test]
    fn each_loss_of_data_is_named_for_just_its_environments(fleet in fleet()) {
        let plans = plans(&fleet);
        let report = Report { command: Command::Render, plans: &plans, problems: &[], gate: &Gate::default() };
        let mut stated = BTreeSet::new();
        for statement in crate::report::risks::statements(&report, crate::report::Detail::Brief) {
            for tenant in named(&statement.sentence, 't') {
                stated.extend(statement.environments.iter().map(|name| format!("{tenant} in {name}")));
            }
        }
        let mut real = BTreeSet::new();
        for plan in &plans {
            real.extend(plan.risks().map(|(change, _)| format!("{} in {}", change.id().namespace, plan.environment)));
        }
        prop_assert_eq!(stated, real);
    }

    #[test]
    fn the_order_of_the_environments_does_not_matter(fleet in fleet()) {
        // Up to three environments have a line each in the tally, in the order given.
        prop_assume!(fleet.len() > 3);
        let mut plans = plans(&fleet);
        let forwards = [write(&plans, Format::Text), write(&plans, Format::Markdown)];
        plans.reverse();
        prop_assert_eq!(forwards, [write(&plans, Format::Text), write(&plans, Format::Markdown)]);
    }

    #[test]
    fn aligned_lines_keep_their_order(lists in vec(vec("[abc](: [xy])?", 0..8), 1..6)) {
        let names = ["e0", "e1", "e2", "e3", "e4"];
        let all: Vec<Vec<Line>> = lists
            .iter()
            .map(|texts| texts.iter().map(|text| Sign::Added.line(text)).collect())
            .collect();
        let columns = Column::zip(names.into_iter(), &all);
        let rows = rows::align(&columns);
        for column in &columns {
            let own = rows.iter().flatten().filter(|variant| variant.environments.contains(column.environment));
            let lines: Vec<Line> = own.map(|variant| variant.line.clone()).collect();
            prop_assert_eq!(lines, column.lines);
        }
    }
}

#[test]
fn a_comment_holds_any_number_of_environments_with_nothing_in_common() {
    let mut plans = Vec::new();
    for number in 0..300 {
        let mut own = plan(number, &Tenants::new());
        own.environment = format!("{}{number}", "long-".repeat(10));
        for index in 0..=number % 50 {
            let field = FieldChange {
                path: format!("f{number}x{index}").as_str().into(),
                before: None,
                after: Some("v".repeat(200).as_str().into()),
                ..FieldChange::default()
            };
            let tenant = format!("t{number}x{index}");
            own.changes
                .push(Change::for_test(&tenant, "web", vec![field]));
        }
        plans.push(own);
    }
    let comment = write(&plans, Format::Markdown);
    assert!(comment.len() <= 65_536, "{}", comment.len());
    assert!(comment.contains("## beget: 7,650 changed"));
    assert!(comment.contains("cut to fit one comment"));
}
