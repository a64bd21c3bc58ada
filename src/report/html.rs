//! The report as one page with nothing left out. It reads without its script, which only searches and filters.

use base64::Engine;
use sha2::{Digest, Sha256};

use super::escape::{html, html_sentence};
use super::lines::Sign;
use super::outline::{Detail, Entry, Outline, owner_name};
use super::risks::alerts;
use super::{Counts, Report, problems, tally};
use crate::problem::Severity;
use crate::risk::Risk;
use crate::text::count;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = include_str!("page.js");
/// With more entries than this, each starts closed.
const MOST_OPEN: usize = 60;

pub fn write(report: &Report) -> String {
    let headline = if report.has_failed() {
        "nothing rendered".into()
    } else {
        Counts::of(report.plans).describe()
    };
    let hash = base64::engine::general_purpose::STANDARD.encode(Sha256::digest(SCRIPT));
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{hash}'\">\n\
         <title>beget: {headline}</title><style>{STYLE}</style></head>\n<body><header><h1>beget: {headline}</h1>\n{}</header><main>\n",
        filters(report)
    );
    let alerts = alerts(report, Detail::Folded);
    if !alerts.is_empty() {
        page += "<section id=\"risks\"><h2>Risks</h2><ul>\n";
        for alert in alerts {
            let class = if alert.is_grave() {
                "risk grave"
            } else {
                "risk"
            };
            page += &format!(
                "<li><b class=\"{class}\">{}{}</b> {} <small>{}</small></li>\n",
                alert.risk,
                alert.standing(),
                html_sentence(&alert.sentence),
                html(&alert.place)
            );
        }
        page += "</ul></section>\n";
    }
    if !report.problems.is_empty() {
        let lines: String = problems::write(report.problems, false)
            .lines()
            .map(|line| html(line) + "\n")
            .collect();
        let open = if report
            .problems
            .iter()
            .all(|problem| problem.severity == Severity::Note)
        {
            ""
        } else {
            " open"
        };
        page += &format!(
            "<details id=\"problems\"{open}><summary>Problems and notes</summary><pre>{}</pre></details>\n",
            lines.trim_end()
        );
    }
    for plan in report.plans {
        let (outline, name) = (Outline::new(plan, Detail::Folded), html(&plan.environment));
        let is_open = outline
            .groups
            .iter()
            .map(|group| group.entries.len())
            .sum::<usize>()
            <= MOST_OPEN;
        page += &format!(
            "<section class=\"environment\" data-name=\"{name}\"><h2>{name} <small>{}</small></h2>\n",
            tally(plan)
        );
        page.extend(
            outline
                .held
                .iter()
                .map(|held| format!("<p class=\"held\">{}</p>\n", html_sentence(held))),
        );
        for group in &outline.groups {
            page += &format!(
                "<div class=\"group\"><h3>{} <small>{}</small></h3>\n",
                html(&group.title),
                html(&group.cause)
            );
            page.extend(
                group
                    .entries
                    .iter()
                    .map(|each| entry(each, is_open || each.members.len() > 1)),
            );
            page += "</div>\n";
        }
        page += "</section>\n";
    }
    page + &format!("</main><script>{SCRIPT}</script></body></html>\n")
}

fn filters(report: &Report) -> String {
    let select = |id: &str, options: Vec<&str>| {
        let options: String = options
            .into_iter()
            .map(|option| format!("<option>{}</option>", html(option)))
            .collect();
        format!(
            "<select id=\"{id}\" aria-label=\"{id}\"><option value=\"\">any {id}</option>{options}</select>\n"
        )
    };
    let selects = [
        select(
            "environment",
            report
                .plans
                .iter()
                .map(|plan| plan.environment.as_str())
                .collect(),
        ),
        select("action", vec!["added", "changed", "removed"]),
        select("risk", Risk::ALL.map(Risk::name).into()),
    ];
    format!(
        "<input id=\"search\" type=\"search\" placeholder=\"Search names, fields and values\" aria-label=\"search\">\n{}<output id=\"shown\"></output>",
        selects.concat()
    )
}

fn class(sign: Sign) -> &'static str {
    ["removed", "changed", "added", "context", "remark"][sign as usize]
}

fn entry(entry: &Entry, is_open: bool) -> String {
    let mut risks: Vec<Risk> = entry
        .members
        .iter()
        .flat_map(|change| &change.risks)
        .map(|hazard| hazard.risk)
        .collect();
    risks.sort();
    risks.dedup();
    let names: Vec<&str> = risks.iter().map(|risk| risk.name()).collect();
    let badges: String = risks
        .iter()
        .map(|risk| {
            format!(
                " <b class=\"risk{}\">{risk}</b>",
                if *risk <= Risk::Rerun { " grave" } else { "" }
            )
        })
        .collect();
    let lines: String = entry
        .lines
        .iter()
        .map(|line| {
            format!(
                "<span class=\"{}\">{} {}\n</span>",
                class(line.sign),
                line.sign.symbol(),
                html(&line.text)
            )
        })
        .collect();
    let members = if entry.members.len() == 1 {
        String::new()
    } else {
        let items: String = entry
            .members
            .iter()
            .map(|change| {
                format!(
                    "<li>{} <small>{}</small></li>",
                    html(&change.id().to_string()),
                    html(&owner_name(change.owner()))
                )
            })
            .collect();
        format!(
            "<details class=\"members\"><summary>List the {}</summary><ul>{items}</ul></details>",
            count(entry.members.len(), "object")
        )
    };
    let (action, open) = (class(entry.sign), if is_open { " open" } else { "" });
    let pre = if lines.is_empty() {
        lines
    } else {
        format!("<pre>{lines}</pre>")
    };
    format!(
        "<details class=\"entry\" data-action=\"{action}\" data-risks=\"{}\"{open}><summary><span class=\"{action}\">{} {}</span>{badges}</summary>{pre}{members}</details>\n",
        names.join(" "),
        entry.sign.symbol(),
        html(&entry.title())
    )
}
