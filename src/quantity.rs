//! Kubernetes quantities, such as `500m` and `64Gi`.

use crate::value::Value;

/// In billionths, rounded away from zero as the API server does. Absurd sizes saturate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

const ONE: i128 = 1_000_000_000;

/// Each is 1024 times the one before.
const BINARY_UNITS: &[&str] = &["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
/// From a billionth on, each is 1000 times the one before.
const DECIMAL_UNITS: &[&str] = &["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
/// The same sizes as [`DECIMAL_UNITS`].
const EXPONENT_UNITS: &[&str] = &[
    "e-9", "e-6", "e-3", "", "e3", "e6", "e9", "e12", "e15", "e18",
];

/// So many digits, times the largest binary unit, fit an `i128`.
const MOST_DIGITS: usize = 19;

impl Quantity {
    pub const ZERO: Quantity = Quantity(0);
    pub const ONE: Quantity = Quantity(ONE);

    pub fn whole(number: i64) -> Quantity {
        Quantity(i128::from(number) * ONE)
    }

    pub fn from_billionths(billionths: i128) -> Quantity {
        Quantity(billionths)
    }

    pub const fn billionths(self) -> i128 {
        self.0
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
        if text.is_empty() {
            return None;
        }
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let (whole, rest) = split_digits(unsigned);
        let (fraction, suffix) = match rest.strip_prefix('.') {
            Some(after_point) => split_digits(after_point),
            None => ("", rest),
        };
        let mut number = Decimal::from_digits(whole, fraction);
        match Suffix::parse(suffix)? {
            Suffix::PowerOf1024(power) => number.mantissa *= 1024i128.pow(power),
            Suffix::PowerOf10(power) => number.exponent += power,
        }
        let size = number.in_billionths();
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
        if self.0.checked_rem(unit.0)? != 0 {
            return None;
        }
        (self.0 / unit.0).try_into().ok()
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / ONE as f64
    }

    pub fn times(self, factor: u64) -> Quantity {
        Quantity(self.0.saturating_mul(factor.into()))
    }

    /// The least multiple of a positive `unit` that is no less than this.
    pub fn rounded_up_to(self, unit: Quantity) -> Quantity {
        match self.0.checked_rem_euclid(unit.0) {
            None | Some(0) => self,
            Some(rest) => Quantity(self.0.saturating_add(unit.0 - rest)),
        }
    }

    /// As one writes cores or a count: `1500m` or `2000`.
    pub fn show_as_number(self) -> String {
        let up_to_ones = &DECIMAL_UNITS[..4];
        in_largest_unit(self.0, 1000, up_to_ones)
    }

    /// As Kubernetes prints what was written with a unit such as `m` or `G`, or with none.
    pub fn show_in_decimal_units(self) -> String {
        if self.0 == 0 {
            return "0".into();
        }
        in_largest_unit(self.0, 1000, DECIMAL_UNITS)
    }

    /// As Kubernetes prints what was written with a unit such as `Gi`.
    pub fn show_in_binary_units(self) -> String {
        if self.0 % ONE != 0 || self.0.abs() < 1024 * ONE {
            return self.show_in_decimal_units();
        }
        in_largest_unit(self.0 / ONE, 1024, BINARY_UNITS)
    }

    /// As one writes bytes: `3Gi` or `500M`, whichever kind of unit is shorter.
    pub fn show_as_bytes(self) -> String {
        if self.0 == 0 || self.0 % ONE != 0 {
            return self.show_as_number();
        }
        let binary = in_largest_unit(self.0 / ONE, 1024, BINARY_UNITS);
        let decimal = in_largest_unit(self.0, 1000, DECIMAL_UNITS);
        let digits = |text: &str| text.bytes().filter(u8::is_ascii_digit).count();
        if digits(&decimal) < digits(&binary) {
            decimal
        } else {
            binary
        }
    }
}

/// What the end of a quantity multiplies its number by.
enum Suffix {
    PowerOf1024(u32),
    PowerOf10(i64),
}

impl Suffix {
    fn parse(text: &str) -> Option<Suffix> {
        if let Some(index) = BINARY_UNITS.iter().position(|unit| *unit == text) {
            return Some(Suffix::PowerOf1024(index as u32));
        }
        if let Some(index) = DECIMAL_UNITS.iter().position(|unit| *unit == text) {
            return Some(Suffix::PowerOf10(index as i64 * 3 - 9));
        }
        let exponent: i32 = text.strip_prefix(['e', 'E'])?.parse().ok()?;
        Some(Suffix::PowerOf10(exponent.into()))
    }
}

/// `mantissa` times ten to the `exponent`. It is never negative.
struct Decimal {
    mantissa: i128,
    exponent: i64,
}

impl Decimal {
    /// From the digits before and after the point. Those beyond [`MOST_DIGITS`] only round up.
    fn from_digits(whole: &str, fraction: &str) -> Decimal {
        let digits = [whole, fraction].concat();
        let significant = digits.trim_start_matches('0');
        let (kept, dropped) = significant.split_at(significant.len().min(MOST_DIGITS));
        let mut mantissa = kept.parse().unwrap_or(0);
        if dropped.bytes().any(|digit| digit != b'0') {
            mantissa += 1;
        }
        let exponent = dropped.len() as i64 - fraction.len() as i64;
        Decimal { mantissa, exponent }
    }

    /// Rounded up.
    fn in_billionths(&self) -> i128 {
        let exponent = self.exponent + 9;
        let power = 10i128.saturating_pow(exponent.unsigned_abs().min(64) as u32);
        if exponent >= 0 {
            self.mantissa.saturating_mul(power)
        } else if self.mantissa % power == 0 {
            self.mantissa / power
        } else {
            self.mantissa / power + 1
        }
    }
}

/// A quantity as Kubernetes' Go types print it: `500m` for `0.5`, and `1Gi` for `1024Mi`.
pub fn canonical(text: &str) -> Option<String> {
    let size = Quantity::parse(text)?;
    let has_exponent =
        text.contains(['e', 'E']) && text.ends_with(|last: char| last.is_ascii_digit());
    if text.ends_with('i') {
        Some(size.show_in_binary_units())
    } else if has_exponent && size != Quantity::ZERO {
        Some(in_largest_unit(size.0, 1000, EXPONENT_UNITS))
    } else {
        Some(size.show_in_decimal_units())
    }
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

impl std::ops::Sub for Quantity {
    type Output = Quantity;

    fn sub(self, other: Quantity) -> Quantity {
        Quantity(self.0.saturating_sub(other.0))
    }
}

impl std::iter::Sum for Quantity {
    fn sum<I: Iterator<Item = Quantity>>(all: I) -> Quantity {
        all.fold(Quantity::ZERO, |total, next| total + next)
    }
}

/// The digits at the start, and the rest.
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
            "",
            "1gi",
            "1K",
            "1 Gi",
            "1GB",
            "1e",
            "1e1.5",
            "1..2",
            "0x10",
            "1é",
            "1e99999999999",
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

    /// Some suffixes, and the billionths in a thousandth of each.
    const THOUSANDTHS: &[(&str, i128)] = &[
        ("u", 1),
        ("m", 1_000),
        ("", 1_000_000),
        ("k", 1_000_000_000),
        ("G", 1_000_000_000_000_000),
        ("Ki", 1_000_000 << 10),
        ("Ei", 1_000_000 << 60),
        ("e-2", 10_000),
        ("E+2", 100_000_000),
    ];

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn the_canonical_form_keeps_the_size(text in "[0-9]{1,5}(\\.[0-9]{1,3})?(e-?[0-9]|[KMG]i|[numkMG])?") {
            let printed = canonical(&text).unwrap();
            prop_assert_eq!(Quantity::parse(&printed), Quantity::parse(&text));
        }

        #[test]
        fn a_sign_only_negates(
            thousandths in 0..100_000_000i128,
            (suffix, scale) in proptest::sample::select(THOUSANDTHS),
        ) {
            let text = format!("{}.{:03}{suffix}", thousandths / 1000, thousandths % 1000);
            let size = thousandths * scale;
            prop_assert_eq!(Quantity::parse(&text), Some(Quantity(size)));
            prop_assert_eq!(Quantity::parse(&format!("+{text}")), Some(Quantity(size)));
            prop_assert_eq!(Quantity::parse(&format!("-{text}")), Some(Quantity(-size)));
        }

        #[test]
        fn an_absurd_size_neither_overflows_nor_rounds_to_zero(
            text in "0{0,3}[1-9][0-9]{0,44}(\\.[0-9]{0,45})?([eE][-+]?[0-9]{1,9}|[KMGTPE]i|[numkMGTPE])?",
        ) {
            let Quantity(size) = Quantity::parse(&text).unwrap();
            prop_assert!(size > 0);
            prop_assert_eq!(Quantity::parse(&format!("-{text}")), Some(Quantity(-size)));
        }

        #[test]
        fn whole_numbers_scale_exactly(number in 0..1_000_000i64) {
            prop_assert_eq!(Quantity::parse(&format!("{number}Mi")), Some(Quantity::whole(number << 20)));
        }
    }
}
