//! The operators and functions of a CRD's rule: what they take and give, and the least that the server charges for them.

use cel::common::ast::operators as op;

use super::analysis::{fault, field_type};
use super::types::Type;
use crate::problem::Problem;
use crate::schema::fault_in_pattern;

pub(super) const COST_OF_COLLECTION: u64 = 10;

/// Every function that any supported release has, but for those with qualified names.
const FUNCTIONS: &str = "add allowed asApproximateFloat asInteger bool bytes charAt check cidr compareTo contains \
    containsCIDR containsIP distinct double duration dyn endsWith error errored family fieldSelector find findAll \
    first flatten format getDate getDayOfMonth getDayOfWeek getDayOfYear getEscapedPath getFullYear getHost \
    getHostname getHours getMilliseconds getMinutes getMonth getPort getQuery getScheme getSeconds group hasValue \
    includes indexOf int ip isCIDR isCanonical isGlobalUnicast isGreaterThan isIP isInteger isLessThan \
    isLinkLocalMulticast isLinkLocalUnicast isLoopback isQuantity isSemver isSorted isURL isUnspecified join \
    labelSelector last lastIndexOf lowerAscii major masked matches max min minor name namespace or orValue patch \
    path prefixLength quantity reason replace resource reverse semver serviceAccount sign size slice sort split \
    startsWith string sub subresource substring sum timestamp trim type uint unwrapOpt upperAscii url validate value";

/// What is known of one part of an expression.
#[derive(Clone, Copy)]
pub(super) struct Operand<'s, 'e> {
    pub of: Type<'s>,
    pub cost: u64,
    /// Set for a string that is written out.
    text: Option<&'e str>,
}

impl<'s, 'e> Operand<'s, 'e> {
    pub fn new(of: Type<'s>, cost: u64) -> Operand<'s, 'e> {
        let text = None;
        Operand { of, cost, text }
    }

    pub fn literal(text: &'e str) -> Operand<'s, 'e> {
        Operand {
            of: Type::String(text.chars().count() as u64),
            cost: 0,
            text: Some(text),
        }
    }
}

type Applied<'s, 'e> = Result<Operand<'s, 'e>, Problem>;

pub(super) fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The first operand of a method is its target.
pub(super) fn apply<'s, 'e>(name: &str, operands: &[Operand<'s, 'e>]) -> Applied<'s, 'e> {
    if let (op::CONDITIONAL, [test, then, otherwise]) = (name, operands) {
        logic("?", &[*test])?;
        let cost = test.cost.saturating_add(then.cost.max(otherwise.cost));
        return Ok(Operand::new(Type::Unknown, cost));
    }
    let mut result = without_operands(name, operands)?;
    for operand in operands {
        result.cost = result.cost.saturating_add(operand.cost);
    }
    Ok(result)
}

fn without_operands<'s, 'e>(name: &str, operands: &[Operand<'s, 'e>]) -> Applied<'s, 'e> {
    let symbol = name.trim_matches(['_', '@']);
    match (name, operands) {
        (op::LOGICAL_AND | op::LOGICAL_OR, _) => logic(symbol, operands),
        (op::LOGICAL_NOT | op::NOT_STRICTLY_FALSE, _) => {
            logic(symbol, operands)?;
            Ok(Operand::new(Type::Bool, 1))
        }
        (op::EQUALS | op::NOT_EQUALS, [left, right]) => equality(symbol, left.of, right.of),
        (op::LESS | op::LESS_EQUALS | op::GREATER | op::GREATER_EQUALS, [left, right]) => {
            order(symbol, left.of, right.of)
        }
        (op::ADD | op::SUBSTRACT | op::MULTIPLY | op::DIVIDE | op::MODULO, [left, right]) => {
            arithmetic(symbol, left.of, right.of)
        }
        (op::IN, [item, holder]) => membership(item.of, holder.of),
        (op::INDEX, [holder, _]) => match holder.of {
            Type::List(_) | Type::Map(_) => Ok(Operand::new(holder.of.element(), 1)),
            Type::Unknown => Ok(Operand::new(Type::Unknown, 0)),
            other => Err(mismatch("[]", &[other])),
        },
        (op::OPT_SELECT, [holder, field]) => {
            field_type(holder.of, field.text.unwrap_or_default())?;
            Ok(Operand::new(Type::Unknown, 0))
        }
        ("size", [sized]) => match sized.of {
            Type::Unknown | Type::String(_) | Type::List(_) | Type::Map(_) => {
                Ok(Operand::new(Type::Int, 1))
            }
            other => Err(mismatch(name, &[other])),
        },
        ("contains" | "endsWith" | "matches" | "startsWith", [text, part]) => {
            search(name, text.of, *part)
        }
        _ if name.starts_with(char::is_alphabetic) && !is_among(FUNCTIONS, name) => {
            let problem = fault(format!("the server has no function `{name}`"));
            Err(problem.suggest(name, FUNCTIONS.split(' ')))
        }
        _ => Ok(Operand::new(Type::Unknown, 0)),
    }
}

fn logic<'s, 'e>(symbol: &str, operands: &[Operand]) -> Applied<'s, 'e> {
    for operand in operands {
        if operand.of.differs_from(Type::Bool) {
            let found = operand.of.described();
            return Err(fault(format!("`{symbol}` needs a bool, and has {found}")));
        }
    }
    Ok(Operand::new(Type::Bool, 0))
}

fn equality<'s, 'e>(symbol: &str, left: Type, right: Type) -> Applied<'s, 'e> {
    let is_null_test = match (left, right) {
        (Type::Null, other) | (other, Type::Null) => other.is_object(),
        _ => false,
    };
    if left.differs_from(right) && !is_null_test {
        return Err(mismatch(symbol, &[left, right]));
    }
    Ok(Operand::new(Type::Bool, cost_of_comparing(left, right)))
}

fn order<'s, 'e>(symbol: &str, left: Type, right: Type) -> Applied<'s, 'e> {
    if left.differs_from(right) && !(left.is_number() && right.is_number()) {
        return Err(mismatch(symbol, &[left, right]));
    }
    if left.is_number() {
        return Ok(Operand::new(Type::Bool, 1));
    }
    Ok(Operand::new(Type::Bool, cost_of_comparing(left, right)))
}

fn cost_of_comparing(left: Type, right: Type) -> u64 {
    match (left, right) {
        (Type::String(left), Type::String(right)) => cost_of_reading(left.min(right)),
        _ => 0,
    }
}

fn arithmetic<'s, 'e>(symbol: &str, left: Type<'s>, right: Type) -> Applied<'s, 'e> {
    if left.differs_from(right) {
        return Err(mismatch(symbol, &[left, right]));
    }
    let of = match left {
        Type::Int | Type::Double if right.is_known() => left,
        Type::String(_) if right.is_known() => Type::String(0),
        _ => Type::Unknown,
    };
    Ok(Operand::new(of, u64::from(of.is_number())))
}

fn membership<'s, 'e>(item: Type, holder: Type) -> Applied<'s, 'e> {
    let (wanted, cost) = match holder {
        Type::Unknown => (Type::Unknown, 0),
        Type::List(_) => (holder.element(), holder.size()),
        Type::Map(_) => (Type::String(0), 1),
        _ => return Err(mismatch("in", &[item, holder])),
    };
    if item.differs_from(wanted) && !matches!(item, Type::Null) {
        let item = item.described();
        let wanted = wanted.described();
        return Err(fault(format!(
            "`in` looks for {item} where each is {wanted}"
        )));
    }
    Ok(Operand::new(Type::Bool, cost))
}

fn search<'s, 'e>(name: &str, text: Type, part: Operand) -> Applied<'s, 'e> {
    if text.differs_from(Type::String(0)) || part.of.differs_from(Type::String(0)) {
        return Err(mismatch(name, &[text, part.of]));
    }
    if name == "matches"
        && let Some(wrong) = part.text.and_then(fault_in_pattern)
    {
        return Err(fault(format!("the pattern of `matches` has {wrong}")));
    }
    let times = match name {
        "matches" => part.of.size().div_ceil(4),
        "contains" => cost_of_reading(part.of.size()),
        _ => return Ok(Operand::new(Type::Bool, cost_of_reading(part.of.size()))),
    };
    let cost = cost_of_reading(text.size()).saturating_mul(times);
    Ok(Operand::new(Type::Bool, cost))
}

fn cost_of_reading(bytes: u64) -> u64 {
    bytes.div_ceil(10)
}

fn mismatch(symbol: &str, operands: &[Type]) -> Problem {
    let described: Vec<&str> = operands.iter().map(|of| of.described()).collect();
    fault(format!(
        "`{symbol}` does not take {}",
        described.join(" and ")
    ))
}
