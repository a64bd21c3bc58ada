//! Quantities as the server writes them.

use crate::quantity::{Quantity, canonical};
use crate::value::Value;

/// What is no quantity stays as it is.
pub fn make_canonical(amount: &mut Value) {
    let written = match &*amount {
        Value::Null => Some("0".to_owned()),
        Value::Str(text) if is_plainly_canonical(text) => None,
        Value::Str(text) => canonical(text.trim_matches(' ')),
        Value::Int(number) => canonical(&number.to_string()),
        Value::Float(number) => canonical(&number.to_string()),
        _ => None,
    };
    if let Some(text) = written {
        *amount = text.into();
    }
}

/// To thousandths, as in a list of resources.
pub fn round_up(amount: &mut Value) {
    if is_plainly_canonical(amount.text()) {
        return;
    }
    if let Some(exact) = Quantity::of(amount) {
        let rounded = format!("{}m", exact.in_thousandths());
        if Quantity::parse(&rounded) != Some(exact) {
            *amount = rounded.into();
        }
    }
    make_canonical(amount);
}

/// A sum is written in the units of its first term.
pub fn written_like(sum: Quantity, first: &Value) -> Value {
    let thousandths = sum.in_thousandths();
    let is_binary = first.text().ends_with('i');
    let mut amount: Value = if is_binary && thousandths % 1_024_000 == 0 {
        format!("{}Ki", thousandths / 1_024_000).into()
    } else if is_binary && thousandths % 1000 == 0 && thousandths > 1_024_000 {
        return (thousandths / 1000).to_string().into();
    } else {
        format!("{thousandths}m").into()
    };
    make_canonical(&mut amount);
    amount
}

/// Most are: up to three digits, and a common unit.
fn is_plainly_canonical(text: &str) -> bool {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    (1..=3).contains(&digits)
        && !text.starts_with('0')
        && matches!(
            &text[digits..],
            "" | "m" | "M" | "G" | "Ki" | "Mi" | "Gi" | "Ti"
        )
}
