//! The report for a terminal.

use anstyle::AnsiColor::{Green, Red, Yellow};
use anstyle::Style as Paint;

use super::escape::inert;
use super::lines::Sign;
use super::outline::{Detail, Outline, describe_held, shorten_list};
use super::risks::{Alert, alerts};
use super::{Report, Style, tally};
use crate::plan::{Decision, Plan};
use crate::text::count;

const WIDTH: usize = 108;
pub const BOLD: Paint = Paint::new().bold();
pub const DIM: Paint = Paint::new().dimmed();
const PLAIN: Paint = Paint::new();

pub struct Page {
    pub text: String,
    pub color: bool,
}

impl Page {
    pub fn line(&mut self, parts: &[(Paint, &str)]) {
        for (paint, text) in parts {
            let paint = if self.color { *paint } else { PLAIN };
            self.text += &format!("{paint}{}{paint:#}", inert(text));
        }
        self.text.push('\n');
    }

    fn alerts(&mut self, alerts: &[Alert]) {
        for alike in
            alerts.chunk_by(|a, b| (a.risk, a.verdict, &a.place) == (b.risk, b.verdict, &b.place))
        {
            let first = &alike[0];
            let color = if first.is_grave() && first.verdict != Decision::Allowed {
                Red
            } else {
                Yellow
            };
            self.line(&[
                (
                    color.on_default().bold(),
                    &format!("{}{}", first.risk, first.standing()),
                ),
                (DIM, &format!(" in {}", first.place)),
            ]);
            for (index, line) in alike
                .iter()
                .flat_map(|alert| wrap(&alert.sentence, WIDTH).into_iter().enumerate())
            {
                self.line(&[
                    (PLAIN, if index == 0 { "  " } else { "    " }),
                    (PLAIN, &line),
                ]);
            }
        }
    }

    fn tally(&mut self, plan: &Plan) {
        let objects = plan
            .objects
            .map(|objects| format!(" ({})", count(objects, "object")))
            .unwrap_or_default();
        self.line(&[
            (BOLD, &plan.environment),
            (PLAIN, &format!(": {}", tally(plan))),
            (DIM, &objects),
        ]);
    }

    fn gap(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }
}

pub fn paint(sign: Sign) -> Paint {
    match sign {
        Sign::Added => Green.on_default(),
        Sign::Removed => Red.on_default(),
        Sign::Changed => Yellow.on_default(),
        Sign::Context => PLAIN,
        Sign::Remark => DIM,
    }
}

pub fn diff(report: &Report, style: Style) -> String {
    let (mut page, detail) = (
        Page {
            text: String::new(),
            color: style.color,
        },
        if style.full {
            Detail::Full
        } else {
            Detail::Brief
        },
    );
    page.alerts(&alerts(report, detail));
    for plan in report
        .plans
        .iter()
        .filter(|plan| !plan.changes.is_empty() || !plan.held.is_empty())
    {
        let outline = Outline::new(plan, detail);
        page.gap();
        page.line(&[(BOLD.underline(), &plan.environment)]);
        for group in &outline.groups {
            page.line(&[
                (BOLD, &format!("  {}", group.title)),
                (DIM, &format!(" ({})", group.cause)),
            ]);
            for entry in &group.entries {
                page.line(&[(
                    paint(entry.sign).bold(),
                    &format!("    {} {}", entry.sign.symbol(), entry.title()),
                )]);
                entry.lines.iter().for_each(|line| {
                    page.line(&[(
                        paint(line.sign),
                        &format!("        {} {}", line.sign.symbol(), line.text),
                    )])
                });
            }
        }
        outline
            .held
            .iter()
            .for_each(|held| page.line(&[(PLAIN, &format!("  {held}"))]));
        outline
            .cut
            .iter()
            .for_each(|cut| page.line(&[(DIM, &format!("  {cut}. --full shows everything."))]));
    }
    page.gap();
    report.plans.iter().for_each(|plan| page.tally(plan));
    page.text
}

pub fn summary(report: &Report, style: Style) -> String {
    let mut page = Page {
        text: String::new(),
        color: style.color,
    };
    page.alerts(
        &alerts(report, Detail::Brief)
            .into_iter()
            .filter(Alert::is_grave)
            .collect::<Vec<_>>(),
    );
    page.gap();
    for plan in report.plans {
        page.tally(plan);
        let mut held = plan
            .held
            .iter()
            .map(|held| describe_held(&held.parent, held.failure.as_deref()))
            .collect();
        shorten_list(&mut held, "held parent");
        held.iter()
            .for_each(|held| page.line(&[(PLAIN, &format!("  {held}"))]));
    }
    page.text
}

pub fn wrap(sentence: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in sentence.split(' ') {
        match lines
            .last_mut()
            .filter(|line| line.len() + word.len() < width)
        {
            Some(line) => line.extend([" ", word]),
            None => lines.push(word.into()),
        }
    }
    lines
}
