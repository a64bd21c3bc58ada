//! The report for a terminal.

use anstyle::AnsiColor::{Red, Yellow};

use super::phrases::held_parents;
use super::risks::{self, RiskStatement};
use super::section::Section;
use super::terminal::{BOLD, DIM, PLAIN, Page, paint, wrap};
use super::{Detail, Report, Style, tally};
use crate::plan::{Decision, Plan};
use crate::text::count;

const WIDTH: usize = 108;

pub fn diff(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    write_risks(&mut page, &risks::statements(report, style.detail()));
    for plan in report.plans_to_show() {
        page.gap();
        page.write_line(BOLD.underline(), &plan.environment);
        write_section(&mut page, &Section::new(plan, style.detail()));
    }
    page.gap();
    for plan in report.plans {
        write_tally(&mut page, plan);
    }
    page.into_text()
}

pub fn summary(report: &Report, style: Style) -> String {
    let mut page = Page::new(style);
    let mut statements = risks::statements(report, Detail::Brief);
    statements.retain(RiskStatement::is_grave);
    write_risks(&mut page, &statements);
    page.gap();
    for plan in report.plans {
        write_tally(&mut page, plan);
        write_held(&mut page, &held_parents(plan, Detail::Brief));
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
        page.write_line(DIM, &format!(" ({})", group.remark()));
        for block in &group.blocks {
            let title = format!("    {} {}", block.sign.symbol(), block.title());
            page.write_line(paint(block.sign).bold(), &title);
            for line in &block.lines {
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

fn write_tally(page: &mut Page, plan: &Plan) {
    let objects = match plan.objects {
        Some(objects) => format!(" ({})", count(objects, "object")),
        None => String::new(),
    };
    page.write(BOLD, &plan.environment);
    page.write(PLAIN, &format!(": {}", tally(plan)));
    page.write_line(DIM, &objects);
}
