//! Helm reads every number in a file of values as a float, and prints 30000000 as `3e+07`.
//!
//! To have such a number exact only where it is printed, a chart is run with floats and with integers. The floats
//! decide what the output is, and the integers how it is spelled.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex::{Captures, Regex};
use similar::DiffTag;

use crate::sequence;
use crate::value::{FieldPath, Step, Value};

const SMALLEST_WITH_EXPONENT: u64 = 1_000_000;
const SHORTEST_DIGEST: usize = 5;

/// As Go prints a float, alone or where an integer was expected.
static FLOAT: LazyLock<Regex> = LazyLock::new(|| {
    let number = r"\d(?:\.\d+)?e\+\d\d";
    Regex::new(&format!(r"%!d\(float64=(-?)({number})\)|({number})")).expect("it is valid")
});

/// An integer among the values.
pub struct Integer {
    path: FieldPath,
    number: i64,
}

impl Integer {
    pub fn at(values: &Value, path: &FieldPath) -> Option<Integer> {
        Some(Integer {
            path: path.clone(),
            number: path.follow(values)?.as_int()?,
        })
    }

    /// In the syntax of `--set`, which keeps it an integer. There, a backslash escapes the next character.
    pub fn setting(&self) -> String {
        let mut setting = String::new();
        for step in &self.path.0 {
            match step {
                Step::Index(index) => setting.push_str(&format!("[{index}]")),
                Step::Key(key) | Step::Item(key) => {
                    if !setting.is_empty() {
                        setting.push('.');
                    }
                    for character in key.chars() {
                        if !character.is_alphanumeric() {
                            setting.push('\\');
                        }
                        setting.push(character);
                    }
                }
            }
        }
        format!("{setting}={}", self.number)
    }

    fn magnitude(&self) -> u64 {
        self.number.unsigned_abs()
    }
}

pub fn large_integers(values: &Value) -> Vec<Integer> {
    let mut found = Vec::new();
    collect_large(values, &mut FieldPath::default(), &mut found);
    found
}

/// `floats` and `exact` are the chart's output with each.
pub fn respell(floats: &str, exact: &str, integers: &[Integer]) -> String {
    let float_lines: Vec<&str> = floats.split_inclusive('\n').collect();
    let exact_lines: Vec<&str> = exact.split_inclusive('\n').collect();
    let mut result = String::with_capacity(floats.len());
    for hunk in sequence::diff(&float_lines, &exact_lines) {
        let lines = &float_lines[hunk.old_range()];
        let others = &exact_lines[hunk.new_range()];
        for (index, line) in lines.iter().enumerate() {
            if hunk.tag() == DiffTag::Equal {
                result.push_str(line);
            } else {
                let other = others.get(index).filter(|_| lines.len() == others.len());
                result.push_str(&respell_line(line, other.copied(), integers));
            }
        }
    }
    result
}

fn collect_large(value: &Value, path: &mut FieldPath, found: &mut Vec<Integer>) {
    if let Value::Int(number) = value
        && number.unsigned_abs() >= SMALLEST_WITH_EXPONENT
    {
        found.push(Integer {
            path: path.clone(),
            number: *number,
        });
    }
    for (index, item) in value.items().iter().enumerate() {
        path.0.push(Step::Index(index));
        collect_large(item, path, found);
        path.0.pop();
    }
    for (key, field) in value.entries() {
        path.0.push(Step::Key(key.clone()));
        collect_large(field, path, found);
        path.0.pop();
    }
}

fn respell_line(line: &str, exact: Option<&str>, integers: &[Integer]) -> String {
    match exact {
        Some(exact) if says_the_same(line, exact, integers) => exact.to_owned(),
        // The chart has asked for an exponent, as with `%g`.
        Some(exact) if exact.contains("%!g(int64=") || exact.contains("%!G(int64=") => {
            line.to_owned()
        }
        _ => without_exponents(line, integers),
    }
}

fn says_the_same(line: &str, exact: &str, integers: &[Integer]) -> bool {
    let line = rounded(line, integers);
    let exact = rounded(exact, integers);
    let words: Vec<&str> = line.split(is_between_words).collect();
    let exact_words: Vec<&str> = exact.split(is_between_words).collect();
    words.len() == exact_words.len()
        && line
            .matches(is_between_words)
            .eq(exact.matches(is_between_words))
        && words.iter().zip(exact_words).all(|(word, exact)| {
            *word == exact || are_digests(word, exact) || encode_the_same(word, exact, integers)
        })
}

fn is_between_words(character: char) -> bool {
    !character.is_ascii_alphanumeric() && !"+/=".contains(character)
}

/// Such as the checksum of a ConfigMap in which the number is printed.
fn are_digests(one: &str, other: &str) -> bool {
    let both = || one.chars().chain(other.chars());
    one.len() == other.len()
        && one.len() >= SHORTEST_DIGEST
        && both().all(|character| character.is_ascii_hexdigit())
        && both().any(|character| character.is_ascii_alphabetic())
}

fn encode_the_same(one: &str, other: &str, integers: &[Integer]) -> bool {
    let decode = |word| {
        let bytes = STANDARD.decode(word).ok()?;
        Some(rounded(&String::from_utf8(bytes).ok()?, integers))
    };
    let decoded = decode(one);
    decoded.is_some() && decoded == decode(other)
}

fn without_exponents(text: &str, integers: &[Integer]) -> String {
    let exact = |found: &Captures| {
        let sign = found.get(1).map_or("", |sign| sign.as_str());
        let spelled = found.get(2).or(found.get(3));
        let float = spelled.and_then(|spelled| spelled.as_str().parse::<f64>().ok());
        match integers
            .iter()
            .find(|one| Some(one.magnitude() as f64) == float)
        {
            Some(integer) => format!("{sign}{}", integer.magnitude()),
            None => found[0].to_owned(),
        }
    };
    FLOAT.replace_all(text, exact).into_owned()
}

/// With one spelling for each number, however it has lost its last digits.
fn rounded(text: &str, integers: &[Integer]) -> String {
    let mut text = without_exponents(text, integers);
    for integer in integers {
        let float = integer.magnitude() as f64;
        let converted = (float as u64).to_string();
        text = text.replace(&integer.magnitude().to_string(), &converted);
        text = text.replace(&float.to_string(), &converted);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::value;

    #[test]
    fn a_large_integer_is_named_as_helm_reads_a_setting() {
        let values = value!({"a.b": [{"c": -1_000_000}], "small": 999_999});
        let settings: Vec<String> = large_integers(&values)
            .iter()
            .map(Integer::setting)
            .collect();
        assert_eq!(settings, [r"a\.b[0].c=-1000000"]);
    }

    #[test]
    fn floats_decide_and_integers_spell() {
        let integers = large_integers(&value!([30_000_000, 9_007_199_254_740_993_i64]));
        let cases = [
            ("printed", "a: 3e+07Mi", "a: 30000000Mi", "a: 30000000Mi"),
            ("as %d", "%!d(float64=-3e+07)", "-30000000", "-30000000"),
            ("as %.1f", "30000000.0", "%!f(int64=30000000)", "30000000.0"),
            ("as %g", "3e+07", "%!g(int64=30000000)", "3e+07"),
            (
                "converted",
                "9007199254740992",
                "9007199254740993",
                "9007199254740993",
            ),
            (
                "encoded",
                "a: M2UrMDc=",
                "a: MzAwMDAwMDA=",
                "a: MzAwMDAwMDA=",
            ),
            ("hashed", "a: c-12ab34", "a: c-ff0012", "a: c-ff0012"),
            ("tested", "a: float64", "a: int64", "a: float64"),
            (
                "only with floats",
                "a\nb: 3e+07\nc\n",
                "a\nc\n",
                "a\nb: 30000000\nc\n",
            ),
            ("the chart's own text", "a: 3e+07", "a: 3e+07", "a: 3e+07"),
        ];
        for (name, floats, exact, expected) in cases {
            assert_eq!(respell(floats, exact, &integers), expected, "{name}");
        }
    }
}
