//! Guesses whether a rule would run for long, since the `cel` crate cannot be interrupted.

use crate::value::Value;

const LOOPS: [&str; 5] = [".all", ".exists", ".exists_one", ".map", ".filter"];
/// What the API server allows all the rules of an object.
const MOST_STEPS: usize = 10_000_000;
/// Real rules nest several loops over short lists, and there the guess would be far too high.
const FEW_ITEMS: usize = 256;

/// How many loops are open at once, at the most.
pub fn nested_loops(expression: &str) -> usize {
    // For each parenthesis that is open, the loops that are open within it.
    let mut open = vec![0];
    let mut most = 0;
    for (offset, character) in expression.char_indices() {
        if character == '(' {
            let before = expression[..offset].trim_end();
            let mut loops = open[open.len() - 1];
            if LOOPS.iter().any(|name| before.ends_with(name)) {
                loops += 1;
            }
            most = most.max(loops);
            open.push(loops);
        } else if character == ')' && open.len() > 1 {
            open.pop();
        }
    }
    most
}

pub fn is_too_high(loops: usize, value: &Value) -> bool {
    if loops < 2 {
        return false;
    }
    let items = most_items(value);
    items > FEW_ITEMS && items.saturating_pow(loops as u32) > MOST_STEPS
}

/// The length of the longest list or mapping in a value.
fn most_items(value: &Value) -> usize {
    let mut most = value.items().len().max(value.entries().len());
    for item in value.items() {
        most = most.max(most_items(item));
    }
    for (_, field) in value.entries() {
        most = most.max(most_items(field));
    }
    most
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn only_nested_loops_over_many_items_cost_too_much() {
        let unique = "self.a.all(x, self.a.exists_one(y, (x == y)))";
        let cases = [
            (
                "self.a.all(x, x > 0) && self.a.exists(x, x > 1)",
                5000,
                false,
            ),
            (unique, 3000, false),
            (unique, 5000, true),
        ];
        for (rule, items, expected) in cases {
            let value = value!({"a": vec![0; items]});
            assert_eq!(is_too_high(nested_loops(rule), &value), expected, "{rule}");
        }
    }
}
