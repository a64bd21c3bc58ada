//! The report as one page with nothing left out. It reads without its script, which only searches and filters.

use std::collections::BTreeSet;

use base64::Engine;
use sha2::{Digest, Sha256};

use crate::compare::Change;
use crate::plan::Plan;
use crate::problem::{Problem, Severity};
use crate::report::escape::{html, html_sentence};
use crate::report::lines::{Line, Sign};
use crate::report::phrases::owner_name;
use crate::report::risks::{self, RiskStatement};
use crate::report::section::{Entry, Section};
use crate::report::{Detail, Report, problems, tally};
use crate::risk::Risk;
use crate::text::count;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// In an environment with more entries than this, only the folded ones start open.
const MOST_OPEN: usize = 60;

/// How a `<details>` element starts out.
#[derive(Clone, Copy)]
enum Disclosure {
    Open,
    Closed,
}

impl Disclosure {
    fn attribute(self) -> &'static str {
        match self {
            Disclosure::Open => " open",
            Disclosure::Closed => "",
        }
    }
}

pub fn write(report: &Report) -> String {
    let mut page = top_of_page(report);
    let statements = risks::statements(report, Detail::Folded);
    if !statements.is_empty() {
        page += "<section id=\"risks\"><h2>Risks</h2><ul>\n";
        for statement in &statements {
            page += &risk_item(statement);
        }
        page += "</ul></section>\n";
    }
    if !report.problems.is_empty() {
        page += &problem_details(report.problems);
    }
    for plan in report.plans {
        write_environment(&mut page, plan);
    }
    page + &format!("</main><script>{SCRIPT}</script></body></html>\n")
}

fn top_of_page(report: &Report) -> String {
    let headline = if report.has_failed() {
        report.failure().into()
    } else {
        html(&report.totals())
    };
    let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    let filters = filters(report);
    format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" \
         content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'\">\n\
         <title>beget: {headline}</title><style>{STYLE}</style></head>\n\
         <body><header><h1>beget: {headline}</h1>\n{filters}</header><main>\n"
    )
}

fn filters(report: &Report) -> String {
    let environments = report.plans.iter().map(|plan| plan.environment.as_str());
    let mut filters = String::from(
        "<input id=\"search\" type=\"search\" \
         placeholder=\"Search names, fields and values\" aria-label=\"search\">\n",
    );
    filters += &select("environment", environments);
    filters += &select(
        "action",
        [Sign::Added, Sign::Changed, Sign::Removed].map(class),
    );
    filters += &select("risk", Risk::ALL.map(Risk::name));
    filters + "<output id=\"shown\"></output>"
}

fn select<'a>(id: &str, options: impl IntoIterator<Item = &'a str>) -> String {
    let mut select = format!("<select id=\"{id}\" aria-label=\"{id}\">");
    select += &format!("<option value=\"\">any {id}</option>");
    for option in options {
        select += &format!("<option>{}</option>", html(option));
    }
    select + "</select>\n"
}

fn risk_item(statement: &RiskStatement) -> String {
    let class = if statement.is_grave() {
        "risk grave"
    } else {
        "risk"
    };
    format!(
        "<li data-environments=\"{}\"><b class=\"{class}\">{}{}</b> {} <small>{}</small></li>\n",
        html(&Vec::from_iter(statement.environments.iter().copied()).join(" ")),
        statement.risk,
        statement.decision_suffix(),
        html_sentence(&statement.sentence),
        html(&statement.place)
    )
}

fn problem_details(all: &[Problem]) -> String {
    let text = problems::all_without_color(all);
    let lines: String = text.lines().map(|line| html(line) + "\n").collect();
    let disclosure = if all.iter().all(|problem| problem.severity == Severity::Note) {
        Disclosure::Closed
    } else {
        Disclosure::Open
    };
    format!(
        "<details id=\"problems\"{}><summary>Problems and notes</summary><pre>{}</pre></details>\n",
        disclosure.attribute(),
        lines.trim_end()
    )
}

fn write_environment(page: &mut String, plan: &Plan) {
    let section = Section::new(plan, Detail::Folded);
    let is_short = section.entries().count() <= MOST_OPEN;
    let name = html(&plan.environment);
    *page += &format!("<section class=\"environment\" data-name=\"{name}\">");
    *page += &format!("<h2>{name} <small>{}</small></h2>\n", tally(plan));
    for held in &section.held {
        *page += &format!("<p class=\"held\">{}</p>\n", html_sentence(held));
    }
    for group in &section.groups {
        let title = html(&group.title);
        let cause = html(&group.remark);
        *page += &format!("<div class=\"group\"><h3>{title} <small>{cause}</small></h3>\n");
        for entry in &group.entries {
            let disclosure = if is_short || entry.is_folded() {
                Disclosure::Open
            } else {
                Disclosure::Closed
            };
            *page += &entry_details(entry, disclosure);
        }
        *page += "</div>\n";
    }
    *page += "</section>\n";
}

fn entry_details(entry: &Entry, disclosure: Disclosure) -> String {
    let risks: BTreeSet<Risk> = entry
        .members
        .iter()
        .flat_map(|change| &change.risks)
        .map(|consequence| consequence.risk)
        .collect();
    let risk_names: Vec<&str> = risks.iter().map(|risk| risk.name()).collect();
    let action = class(entry.sign);
    let mut details = format!(
        "<details class=\"entry\" data-action=\"{action}\" data-risks=\"{}\"{}>",
        risk_names.join(" "),
        disclosure.attribute()
    );
    details += &format!(
        "<summary><span class=\"{action}\">{} {}</span>",
        entry.sign.symbol(),
        html(&entry.title)
    );
    for risk in risks {
        let class = if risk.is_grave() {
            "risk grave"
        } else {
            "risk"
        };
        details += &format!(" <b class=\"{class}\">{risk}</b>");
    }
    details += "</summary>";
    if !entry.lines.is_empty() {
        let spans: String = entry.lines.iter().map(line_span).collect();
        details += &format!("<pre>{spans}</pre>");
    }
    if entry.is_folded() {
        details += &member_list(&entry.members);
    }
    details + "</details>\n"
}

fn line_span(line: &Line) -> String {
    let class = class(line.sign);
    let symbol = line.sign.symbol();
    format!(
        "<span class=\"{class}\">{symbol} {}\n</span>",
        html(&line.text)
    )
}

fn member_list(members: &[&Change]) -> String {
    let objects = count(members.len(), "object");
    let mut list = format!("<details class=\"members\"><summary>List the {objects}</summary><ul>");
    for change in members {
        let id = html(&change.id().to_string());
        let owner = html(&owner_name(change.owner()));
        let mark = if change.is_previewed() {
            ", preview"
        } else {
            ""
        };
        list += &format!("<li>{id} <small>{owner}{mark}</small></li>");
    }
    list + "</ul></details>"
}

fn class(sign: Sign) -> &'static str {
    match sign {
        Sign::Removed => "removed",
        Sign::Changed => "changed",
        Sign::Added => "added",
        Sign::Context => "context",
        Sign::Remark => "remark",
    }
}
