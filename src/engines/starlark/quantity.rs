//! `quantity`: exact arithmetic on amounts such as `500m` and `64Gi`.

use std::cmp::Ordering;
use std::fmt;
use std::hash::Hash;

use allocative::Allocative;
use anyhow::{Context as _, anyhow, bail};
use starlark::collections::StarlarkHasher;
use starlark::environment::{Methods, MethodsBuilder};
use starlark::eval::{Arguments, Evaluator};
use starlark::values::none::NoneOr;
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Value as Star, starlark_value,
};
use starlark::{StarlarkPagablePanic, methods_static, starlark_module, starlark_simple_value};

use super::convert::{from_starlark, to_starlark};
use crate::quantity::Quantity;
use crate::text::{LONGEST_NAME, shorten};
use crate::value::Value;

pub const USAGE: &str = "`quantity(\"1Gi\")` has `+ - * / // %` and comparisons, with a quantity on the left; \
    `str(q)` and `q.format(\"Mi\")` give a text, and `q.value` and `q.to(\"Mi\")` a number";

const ONE: i128 = Quantity::ONE.billionths();
const THOUSANDTH: i128 = ONE / 1000;
/// Nearly 1,000 Ei. Kubernetes stops at 8.
const MOST_BILLIONTHS: i128 = 10i128.pow(30);
const TOO_LARGE: &str = "the quantity is too large";
const BY_ZERO: &str = "a quantity cannot be divided by zero";

/// The global name, which can be called and has functions too.
#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
pub struct QuantityModule;

#[derive(Clone, Copy, Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
#[repr(Rust, packed(8))]
#[allocative(skip)]
pub struct Amount {
    billionths: i128,
    /// Whether it is written with `Ki`, `Mi` and so on, and so counts bytes.
    is_binary: bool,
}

// Starlark's heap aligns values to 8 bytes and does not check that this is enough. An `i128` would need 16.
const _: () = assert!(align_of::<Amount>() <= 8);

starlark_simple_value!(QuantityModule);
starlark_simple_value!(Amount);
methods_static!(MODULE_FUNCTIONS = module_functions);
methods_static!(AMOUNT_METHODS = amount_methods);

#[starlark_value(type = "quantity module")]
impl<'v> StarlarkValue<'v> for QuantityModule {
    fn get_methods() -> Option<&'static Methods> {
        Some(MODULE_FUNCTIONS.methods())
    }

    fn invoke(
        &self,
        _: Star<'v>,
        arguments: &Arguments<'v, '_>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<Star<'v>> {
        arguments.no_named_args()?;
        let amount = Amount::of(arguments.positional1(eval.heap())?)?;
        Ok(eval.heap().alloc(amount))
    }
}

#[starlark_module]
fn module_functions(builder: &mut MethodsBuilder) {
    fn parse(
        #[starlark(this)] _this: Star,
        #[starlark(require = pos)] value: Star,
    ) -> anyhow::Result<Amount> {
        Amount::of(value)
    }

    fn is_valid(
        #[starlark(this)] _this: Star,
        #[starlark(require = pos)] value: Star,
    ) -> anyhow::Result<bool> {
        Ok(Amount::of(value).is_ok())
    }

    fn format(
        #[starlark(this)] _this: Star,
        #[starlark(require = pos)] value: Star,
        #[starlark(default = NoneOr::None)] unit: NoneOr<&str>,
    ) -> anyhow::Result<String> {
        Amount::of(value)?.format(unit.into_option())
    }
}

#[starlark_module]
fn amount_methods(builder: &mut MethodsBuilder) {
    #[starlark(attribute)]
    fn value<'v>(this: &Amount, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        Ok(ratio(this.billionths, ONE, heap))
    }

    fn to<'v>(this: &Amount, unit: &str, heap: Heap<'v>) -> anyhow::Result<Star<'v>> {
        Ok(ratio(this.billionths, size_of_unit(unit)?, heap))
    }

    fn format(
        this: &Amount,
        #[starlark(default = NoneOr::None)] unit: NoneOr<&str>,
    ) -> anyhow::Result<String> {
        this.format(unit.into_option())
    }
}

#[starlark_value(type = "quantity")]
impl<'v> StarlarkValue<'v> for Amount {
    fn get_methods() -> Option<&'static Methods> {
        Some(AMOUNT_METHODS.methods())
    }

    fn to_bool(&self) -> bool {
        self.billionths != 0
    }

    fn write_hash(&self, hasher: &mut StarlarkHasher) -> starlark::Result<()> {
        self.size().hash(hasher);
        Ok(())
    }

    /// Only to another quantity, as the interpreter does not ask when it compares with a literal.
    fn equals(&self, other: Star<'v>) -> starlark::Result<bool> {
        Ok(Amount::from_value(other).is_some_and(|other| other.size() == self.size()))
    }

    fn compare(&self, other: Star<'v>) -> starlark::Result<Ordering> {
        Ok(self.size().cmp(&Amount::of(other)?.size()))
    }

    fn minus(&self, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        allocate(self.with(-self.billionths), heap)
    }

    fn add(&self, other: Star<'v>, heap: Heap<'v>) -> Option<starlark::Result<Star<'v>>> {
        Some(allocate(self.combine(other, |a, b| a + b), heap))
    }

    /// A sum may start at 0. After a text, `+` is more likely meant to join, which `str` does.
    fn radd(&self, other: Star<'v>, heap: Heap<'v>) -> Option<starlark::Result<Star<'v>>> {
        number(other)?;
        self.add(other, heap)
    }

    fn sub(&self, other: Star<'v>, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        allocate(self.combine(other, |a, b| a - b), heap)
    }

    fn mul(&self, other: Star<'v>, heap: Heap<'v>) -> Option<starlark::Result<Star<'v>>> {
        Some(allocate(self.times(&number(other)?), heap))
    }

    fn rmul(&self, other: Star<'v>, heap: Heap<'v>) -> Option<starlark::Result<Star<'v>>> {
        self.mul(other, heap)
    }

    fn div(&self, other: Star<'v>, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        let size = divisor(other)?;
        match number(other) {
            Some(number) => allocate(self.divided_by(&number), heap),
            None => Ok(ratio(self.billionths, size, heap)),
        }
    }

    fn floor_div(&self, other: Star<'v>, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        let size = divisor(other)?;
        if number(other).is_none() {
            return Ok(ratio(floor(self.billionths, size), 1, heap));
        }
        let step = self.step();
        let scaled = self.billionths.checked_mul(ONE / step).context(TOO_LARGE)?;
        allocate(self.with(floor(scaled, size).saturating_mul(step)), heap)
    }

    fn percent(&self, other: Star<'v>, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        let size = divisor(other)?;
        let rest = self.billionths - floor(self.billionths, size) * size;
        allocate(self.with(rest), heap)
    }
}

impl Amount {
    /// From a quantity, a text or a number.
    fn of(value: Star) -> anyhow::Result<Amount> {
        if let Some(amount) = Amount::from_value(value) {
            return Ok(*amount);
        }
        if let Some(text) = value.unpack_str() {
            return Amount::parse(text);
        }
        let Some(size) = number(value).as_ref().and_then(Quantity::of) else {
            bail!(
                "a quantity is made from a string or a number, not from `{}`",
                value.get_type()
            );
        };
        Amount::new(size.billionths(), size.show_as_bytes().ends_with('i'))
    }

    fn parse(text: &str) -> anyhow::Result<Amount> {
        let text = text.trim_matches(' ');
        // Kubernetes' own grammar lets a lone unit pass for zero.
        let has_digit = text.contains(|c: char| c.is_ascii_digit());
        match Quantity::parse(text) {
            Some(size) if has_digit => Amount::new(size.billionths(), text.ends_with('i')),
            _ => bail!(
                "`{}` is not a quantity, such as `500m` or `64Gi`",
                shorten(text, LONGEST_NAME)
            ),
        }
    }

    fn new(billionths: i128, is_binary: bool) -> anyhow::Result<Amount> {
        if !(-MOST_BILLIONTHS..=MOST_BILLIONTHS).contains(&billionths) {
            bail!(TOO_LARGE);
        }
        Ok(Amount {
            billionths,
            is_binary,
        })
    }

    fn size(self) -> Quantity {
        Quantity::from_billionths(self.billionths)
    }

    fn with(self, billionths: i128) -> anyhow::Result<Amount> {
        Amount::new(billionths, self.is_binary)
    }

    fn combine(self, other: Star, operation: fn(i128, i128) -> i128) -> anyhow::Result<Amount> {
        let other = Amount::of(other)?;
        let billionths = operation(self.billionths, other.billionths);
        Amount::new(billionths, self.is_binary || other.is_binary)
    }

    fn times(self, factor: &Value) -> anyhow::Result<Amount> {
        match factor.as_int() {
            Some(whole) => self.with(self.billionths.saturating_mul(whole.into())),
            None => self.rounded(|steps| steps * factor.as_number().unwrap_or_default()),
        }
    }

    /// `divisor` is not zero.
    fn divided_by(self, divisor: &Value) -> anyhow::Result<Amount> {
        if let Some(whole) = divisor.as_int()
            && self.billionths % (self.step() * i128::from(whole)) == 0
        {
            return self.with(self.billionths / i128::from(whole));
        }
        self.rounded(|steps| steps / divisor.as_number().unwrap_or_default())
    }

    /// Scales it to the nearest step.
    fn rounded(self, scale: impl Fn(f64) -> f64) -> anyhow::Result<Amount> {
        let step = self.step();
        let steps = scale((self.billionths / step) as f64).round();
        self.with((steps as i128).saturating_mul(step))
    }

    /// A cluster has no use for part of a byte, or for less than a thousandth of anything else.
    fn step(self) -> i128 {
        if self.is_binary && self.billionths % ONE == 0 {
            ONE
        } else if self.billionths % THOUSANDTH == 0 {
            THOUSANDTH
        } else {
            1
        }
    }

    /// In a unit, it is rounded up, so that it asks for no less.
    fn format(self, unit: Option<&str>) -> anyhow::Result<String> {
        let Some(unit) = unit else {
            return Ok(self.to_string());
        };
        let count = -floor(-self.billionths, size_of_unit(unit)?);
        Ok(format!("{count}{unit}"))
    }
}

/// An `int` or a `float`.
fn number(value: Star) -> Option<Value> {
    if !matches!(value.get_type(), "int" | "float") {
        return None;
    }
    Some(from_starlark(value).ok()?.value())
}

/// In billionths.
fn divisor(value: Star) -> anyhow::Result<i128> {
    match Amount::of(value)?.billionths {
        0 => bail!(BY_ZERO),
        size => Ok(size),
    }
}

/// In billionths.
fn size_of_unit(unit: &str) -> anyhow::Result<i128> {
    let is_word = unit.bytes().all(|byte| byte.is_ascii_alphabetic());
    match Quantity::parse(&format!("1{unit}")) {
        Some(size) if is_word => Ok(size.billionths()),
        _ => Err(anyhow!(
            "`{}` is not a unit, such as `m`, `k`, `M`, `Mi` or `Gi`",
            shorten(unit, LONGEST_NAME)
        )),
    }
}

/// Divides as Starlark's `//` does.
fn floor(dividend: i128, divisor: i128) -> i128 {
    (dividend * divisor.signum()).div_euclid(divisor.abs())
}

/// An `int` if it is whole.
fn ratio(dividend: i128, divisor: i128, heap: Heap<'_>) -> Star<'_> {
    let value = match i64::try_from(dividend / divisor) {
        Ok(whole) if dividend % divisor == 0 => Value::Int(whole),
        _ => Value::Float(dividend as f64 / divisor as f64),
    };
    to_starlark(heap, &value)
}

fn allocate(amount: anyhow::Result<Amount>, heap: Heap<'_>) -> starlark::Result<Star<'_>> {
    Ok(heap.alloc(amount?))
}

impl fmt::Display for QuantityModule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("quantity")
    }
}

/// As the API server would store it, so that an applier sees no drift.
impl fmt::Display for Amount {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let size = self.size();
        if self.is_binary {
            f.write_str(&size.show_in_binary_units())
        } else {
            f.write_str(&size.show_in_decimal_units())
        }
    }
}
