//! Kubernetes quantities, such as `500m` and `64Gi`.

use crate::value::Value;

/// In billionths, rounded away from zero as the API server does. Absurd sizes saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

const ONE: i128 = 1_000_000_000;

impl Quantity {
    pub const ZERO: Quantity = Quantity(0);

    pub fn whole(number: i64) -> Quantity {
        Quantity(i128::from(number) * ONE)
    }

    /// A string or a number.
    pub fn of(value: &Value) -> Option<Quantity> {
        match value {
            Value::Str(text) => Quantity::parse(text.trim_matches(' ')),
            Value::Int(number) => Some(Quantity::whole(*number)),
            Value::Float(number) => Quantity::parse(&format!("{number:e}")),
            _ => None,
        }
    }

    pub fn parse(text: &str) -> Option<Quantity> {
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (binary, decimal) = match suffix {
            "" if text.is_empty() => return None,
            "" => (0, 0),
            _ if let Some(at) = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]
                .iter()
                .position(|unit| *unit == suffix) =>
            {
                (at as u32 + 1, 0)
            }
            _ if let Some(at) = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
                .iter()
                .position(|unit| *unit == suffix) =>
            {
                (0, at as i64 * 3 - 9)
            }
            _ => (
                0,
                suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into(),
            ),
        };
        // Nineteen digits and the largest binary unit fit an i128. Any further ones only round up.
        let digits = [whole, fraction].concat();
        let digits = digits.trim_start_matches('0');
        let (kept, dropped) = digits.split_at(digits.len().min(19));
        let mantissa = kept.parse::<i128>().unwrap_or(0)
            + i128::from(dropped.bytes().any(|digit| digit != b'0'));
        let scaled = mantissa * 1024i128.pow(binary);
        let exponent = decimal + 9 + dropped.len() as i64 - fraction.len() as i64;
        let power = 10i128.saturating_pow(exponent.unsigned_abs().min(64) as u32);
        let size = if exponent >= 0 {
            scaled.saturating_mul(power)
        } else {
            scaled / power + i128::from(scaled % power != 0)
        };
        Some(Quantity(if text.starts_with('-') { -size } else { size }))
    }

    /// Rounded up, which is how the API server keeps a resource.
    pub fn in_thousandths(self) -> i128 {
        self.0.saturating_add(999_999) / 1_000_000
    }

    pub fn is_whole(self) -> bool {
        self.in_thousandths() % 1000 == 0
    }

    /// How many of `unit` this is, if that is a whole number.
    pub fn in_units_of(self, unit: Quantity) -> Option<i64> {
        (self.0.checked_rem(unit.0)? == 0).then(|| (self.0 / unit.0).try_into().ok())?
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / ONE as f64
    }
}

/// A quantity as Kubernetes' Go types print it: `500m` for `0.5`, and `1Gi` for `1024Mi`.
pub fn canonical(text: &str) -> Option<String> {
    let Quantity(billionths) = Quantity::parse(text)?;
    if billionths == 0 {
        return Some("0".into());
    }
    if text.ends_with('i') && billionths % ONE == 0 && billionths.abs() >= 1024 * ONE {
        return Some(in_largest_unit(
            billionths / ONE,
            1024,
            &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"],
        ));
    }
    let has_exponent =
        text.contains(['e', 'E']) && text.ends_with(|last: char| last.is_ascii_digit());
    let units = if has_exponent {
        [
            "e-9", "e-6", "e-3", "", "e3", "e6", "e9", "e12", "e15", "e18",
        ]
    } else {
        ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]
    };
    Some(in_largest_unit(billionths, 1000, &units))
}

/// `number` counts the first of `units`, and each further one is `step` times the last.
fn in_largest_unit(mut number: i128, step: i128, units: &[&str]) -> String {
    let mut unit = 0;
    while number % step == 0 && unit + 1 < units.len() {
        number /= step;
        unit += 1;
    }
    format!("{number}{}", units[unit])
}

impl std::ops::Add for Quantity {
    type Output = Quantity;

    fn add(self, other: Quantity) -> Quantity {
        Quantity(self.0.saturating_add(other.0))
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Quantity>>(all: I) -> Quantity {
        Quantity(all.fold(0, |total: i128, next| total.saturating_add(next.0)))
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn units_compare_by_size() {
        let size = |text| Quantity::parse(text).unwrap();
        for (a, b) in [
            ("1Gi", "1024Mi"),
            ("500m", "0.5"),
            ("1e3", "1k"),
            ("1E", "1e18"),
            ("0.1n", "1n"),
            ("1.5Ki", "1536"),
        ] {
            assert_eq!(size(a), size(b), "{a}");
        }
        assert!(size("1G") < size("1Gi") && size("-1") < size("0"));
        for text in [
            "", "1gi", "1K", "1 Gi", "1GB", "1e", "1e1.5", "1..2", "0x10",
        ] {
            assert_eq!(Quantity::parse(text), None, "{text}");
        }
    }

    #[test]
    fn canonical_forms_are_those_of_kubernetes() {
        let cases = [
            ("0.5", "500m"),
            ("1000m", "1"),
            ("2000", "2k"),
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("0.5Ki", "512"),
            ("0.1Gi", "107374182400m"),
            ("1e4", "10e3"),
            ("0Mi", "0"),
        ];
        for (written, printed) in cases {
            assert_eq!(canonical(written).as_deref(), Some(printed), "{written}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_canonical_form_keeps_the_size(text in "[0-9]{1,5}(\\.[0-9]{1,3})?(e-?[0-9]|[KMG]i|[numkMG])?") {
            let printed = canonical(&text).unwrap();
            prop_assert_eq!(Quantity::parse(&printed), Quantity::parse(&text));
        }

        #[test]
        fn a_sign_only_negates(text in "[0-9]{1,45}(\\.[0-9]{0,45})?([eE][-+]?[0-9]{1,12}|[KMGTPE]i?|[numké])?") {
            let (plus, minus) = (Quantity::parse(&text), Quantity::parse(&format!("-{text}")));
            prop_assert_eq!(plus.map(|size| -size.0), minus.map(|size| size.0));
        }

        #[test]
        fn whole_numbers_scale_exactly(number in 0..1_000_000i64) {
            prop_assert_eq!(Quantity::parse(&format!("{number}Mi")), Some(Quantity::whole(number << 20)));
        }
    }
}
