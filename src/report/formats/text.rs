//! The report for a terminal.

use anstyle::AnsiColor::{Red, Yellow};

use crate::plan::Decision;
use crate::report::environments::{Environments, FEW};
use crate::report::phrases::held_sentences;
use crate::report::risks::{self, RiskStatement};
use crate::report::section::Section;
use crate::report::tally::{self, TallyLine};
use crate::report::terminal::{BOLD, DIM, PLAIN, Page, paint, wrap};
use crate::report::{Detail, Report, Style, fleet};

const WIDTH: usize = 108;

pub fn diff(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    write_risks(&mut page, &risks::statements(report, style.detail()));
    for section in fleet::sections(report, style.detail()) {
        page.gap();
        for line in wrap(&section.heading, WIDTH) {
            page.write_line(BOLD.underline(), &line);
        }
        write_section(&mut page, &section);
    }
    page.gap();
    for line in tally::lines(report, style.detail()) {
        write_tally(&mut page, &line);
    }
    page.into_text()
}

pub fn summary(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    let mut statements = risks::statements(report, Detail::Brief);
    statements.retain(RiskStatement::is_grave);
    write_risks(&mut page, &statements);
    page.gap();
    let tallies = tally::lines(report, Detail::Brief);
    if report.plans.len() <= FEW {
        for (plan, line) in report.plans.iter().zip(&tallies) {
            write_tally(&mut page, line);
            let held = Vec::from_iter(&plan.held);
            write_held(&mut page, &held_sentences(&held, Detail::Brief));
        }
        return page.into_text();
    }
    for line in &tallies {
        write_tally(&mut page, line);
    }
    let environments = Environments::of(report);
    for (names, held) in fleet::held_by_environments(report.plans) {
        page.write_line(
            BOLD,
            &format!("frozen in {}", environments.describe(&names)),
        );
        write_held(&mut page, &held_sentences(&held, Detail::Brief));
    }
    page.into_text()
}

fn write_risks(page: &mut Page, statements: &[RiskStatement]) {
    for under_one_heading in statements.chunk_by(share_a_heading) {
        write_risk_heading(page, &under_one_heading[0]);
        for statement in under_one_heading {
            for (index, line) in wrap(&statement.sentence, WIDTH).iter().enumerate() {
                let indent = if index == 0 { "  " } else { "    " };
                page.write(PLAIN, indent);
                page.write_line(PLAIN, line);
            }
        }
    }
}

fn share_a_heading(a: &RiskStatement, b: &RiskStatement) -> bool {
    a.risk == b.risk && a.decision == b.decision && a.place == b.place
}

fn write_risk_heading(page: &mut Page, statement: &RiskStatement) {
    let is_alarming = statement.is_grave() && statement.decision != Decision::Allowed;
    let color = if is_alarming { Red } else { Yellow };
    let risk = format!("{}{}", statement.risk, statement.decision_suffix());
    page.write(color.on_default().bold(), &risk);
    page.write_line(DIM, &format!(" in {}", statement.place));
}

fn write_section(page: &mut Page, section: &Section) {
    for group in &section.groups {
        page.write(BOLD, &format!("  {}", group.title));
        page.write_line(DIM, &format!(" ({})", group.remark));
        for remark in &group.other_remarks {
            page.write_line(DIM, &format!("    ({remark})"));
        }
        for entry in &group.entries {
            let title = format!("    {} {}", entry.sign.symbol(), entry.title);
            page.write_line(paint(entry.sign).bold(), &title);
            for line in &entry.lines {
                page.write_line(paint(line.sign), &format!("        {line}"));
            }
        }
    }
    write_held(page, &section.held);
    if let Some(omission) = &section.omission {
        page.write_line(DIM, &format!("  {omission}. --full shows everything."));
    }
}

fn write_held(page: &mut Page, sentences: &[String]) {
    for sentence in sentences {
        page.write_line(PLAIN, &format!("  {sentence}"));
    }
}

fn write_tally(page: &mut Page, line: &TallyLine) {
    page.write(BOLD, &line.environments);
    page.write(PLAIN, &format!(": {}", line.counts));
    page.write_line(DIM, &line.objects);
}
