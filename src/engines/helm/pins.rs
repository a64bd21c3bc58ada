//! Rewrites a template so that the clock and the order of Go's maps are what beget says.
//!
//! Helm has no way to replace a function. So the calls are wrapped, with the help of `prelude.tpl`. No line moves.

use std::ops::Range;

use super::actions::{self, Argument, Call};

/// The two times that a chart is shown. What is the same at both is taken not to depend on the clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clock {
    Early,
    Late,
}

impl Clock {
    /// They differ in every part, and the present lies between them.
    pub fn expression(self) -> &'static str {
        match self {
            Clock::Early => r#"(toDate "2006-01-02T15:04:05" "2026-01-05T01:02:03.123456789")"#,
            Clock::Late => r#"(toDate "2006-01-02T15:04:05" "2037-08-28T16:47:58.876543210")"#,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Pins {
    pub clock: Clock,
    /// Whether the text that `tpl` is given must be rewritten too.
    pub has_loose_actions: bool,
}

/// An argument that a function compares with the clock, or replaces by it.
pub struct TimeArgument {
    index: usize,
    /// The prelude's template that makes up for it.
    filter: &'static str,
}

pub fn time_argument(function: &str) -> Option<TimeArgument> {
    let at = |index, filter| Some(TimeArgument { index, filter });
    match function {
        "date" | "dateInZone" | "date_in_zone" => at(1, "beget.date"),
        "htmlDate" | "htmlDateInZone" => at(0, "beget.date"),
        "ago" => at(0, "beget.ago"),
        "durationRound" => at(0, "beget.since"),
        _ => None,
    }
}

pub fn is_now(operand: &str) -> bool {
    operand == "now" || operand.starts_with("now.")
}

pub fn is_needed_in(text: &str) -> bool {
    let pins = Pins {
        clock: Clock::Early,
        has_loose_actions: false,
    };
    pins.apply(text) != text
}

impl Pins {
    pub fn apply(self, text: &str) -> String {
        let mut edits = Edits::default();
        for action in actions::find(text) {
            for call in &action.calls {
                self.pin_operands(text, call, &mut edits);
                self.pin_function(text, call, &mut edits);
            }
        }
        edits.apply(text)
    }

    fn pin_operands(self, text: &str, call: &Call, edits: &mut Edits) {
        for range in &call.operands {
            let operand = &text[range.clone()];
            if is_now(operand) {
                edits.replace(
                    range.start..range.start + "now".len(),
                    self.clock.expression(),
                );
            } else if operand.ends_with(".Capabilities.KubeVersion") {
                // Only Helm's own prints as a version.
                let field = range.end - ".KubeVersion".len()..range.end;
                edits.replace(field, ".Helm.KubeVersion");
            }
        }
    }

    fn pin_function(self, text: &str, call: &Call, edits: &mut Edits) {
        let function = call.function(text);
        if let Some(time) = time_argument(function)
            && let Some(argument) = call.arguments().nth(time.index)
        {
            edits.filter(argument, time.filter);
            return;
        }
        let Some(first) = call.arguments().next() else {
            return;
        };
        let name = call.operands[0].clone();
        let end = call.operands[call.operands.len() - 1].end;
        match function {
            "keys" => {
                edits.replace(name, "concat");
                for argument in call.arguments() {
                    edits.wrap(argument, "(sortAlpha (keys ", "))");
                }
                edits.close(end, " | toStrings");
            }
            "values" => {
                edits.replace(name, "default (list)");
                edits.filter(first, "beget.values");
            }
            // Two draws from a small range would often agree.
            "randInt" if self.clock == Clock::Early => {
                edits.replace(name, "min");
                edits.close(end, " | int");
            }
            "randInt" => {
                edits.replace(name, "max");
                edits.close(end, " | add -1 | int");
            }
            "tpl" if self.has_loose_actions => edits.filter(first, "beget.tpl"),
            // Bitnami's charts tell Helm's version by the shape of this text.
            "toString" => {
                let (Argument::Operand(range) | Argument::Piped(range)) = first;
                if text[range.clone()].ends_with(".Capabilities") {
                    edits.close(range.end, ".Helm");
                }
            }
            _ => {}
        }
    }
}

/// They are made from the inside out.
#[derive(Default)]
struct Edits(Vec<Edit>);

struct Edit {
    range: Range<usize>,
    rank: Rank,
    text: String,
}

/// The order of the edits at one position.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Closing(usize),
    Opening(std::cmp::Reverse<usize>),
    Replacing,
}

impl Edits {
    /// `include` gives only text, so the value goes in and comes out through a dictionary.
    fn filter(&mut self, argument: Argument, template: &str) {
        let after = format!(") (include \"{template}\" $beget) $beget.value))");
        self.wrap(argument, "(last (list ($beget := dict \"value\" ", &after);
    }

    fn wrap(&mut self, argument: Argument, before: &str, after: &str) {
        let range = match argument {
            Argument::Operand(range) => range,
            Argument::Piped(range) => {
                self.open(range.start, "(");
                self.close(range.end, ")");
                range
            }
        };
        self.open(range.start, before);
        self.close(range.end, after);
    }

    fn open(&mut self, position: usize, text: &str) {
        let rank = Rank::Opening(std::cmp::Reverse(self.0.len()));
        self.push(position..position, rank, text);
    }

    fn close(&mut self, position: usize, text: &str) {
        self.push(position..position, Rank::Closing(self.0.len()), text);
    }

    fn replace(&mut self, range: Range<usize>, text: &str) {
        self.push(range, Rank::Replacing, text);
    }

    fn push(&mut self, range: Range<usize>, rank: Rank, text: &str) {
        let text = text.to_owned();
        self.0.push(Edit { range, rank, text });
    }

    fn apply(mut self, text: &str) -> String {
        self.0
            .sort_by(|a, b| (a.range.start, &a.rank).cmp(&(b.range.start, &b.rank)));
        let mut result = String::with_capacity(text.len());
        let mut copied = 0;
        for edit in self.0 {
            result.push_str(&text[copied..edit.range.start]);
            result.push_str(&edit.text);
            copied = edit.range.end;
        }
        result.push_str(&text[copied..]);
        result
    }
}
