//! Runs a program.

mod macros;

use super::Evaluation;
use super::collections::{MapBuilder, Mapping};
use super::datum::{Datum, NO_OVERLOAD, Outcome, Stop};
use super::library::regex::Search;
use super::library::{Cost, Function, Run, access};
use super::program::{Entry, Input, Item, Node, Presence};

/// The server ends an expression with an error at a cost of 1,000,000. It counts no more than this for most steps.
pub const MOST_STEPS: usize = 500_000;

/// The server's costs of making a list and a map.
const LIST_STEPS: usize = 10;
const MAP_STEPS: usize = 30;
/// For a pattern that may have to be compiled.
const REGEX_STEPS: usize = 200;

/// The macros' variables. An unknown one matters only where it is used.
pub struct Local<'s, 'a> {
    value: Outcome<'a>,
    outer: Scope<'s, 'a>,
}

type Scope<'s, 'a> = Option<&'s Local<'s, 'a>>;

#[derive(PartialEq)]
enum Logic {
    And,
    Or,
}

/// What `&&` or `||` comes to if no operand decides it.
struct Undecided<'a>(Outcome<'a>);

impl<'a> Undecided<'a> {
    /// An unknown operand may be the deciding one, so it outranks an error.
    fn note(&mut self, stop: Stop<'a>) -> Result<(), Stop<'a>> {
        if matches!(stop, Stop::TooCostly) {
            return Err(stop);
        }
        if self.0.is_ok() || matches!(stop, Stop::Unknown(_)) {
            self.0 = Err(stop);
        }
        Ok(())
    }
}

impl<'a> Evaluation<'a> {
    pub(super) fn run(&self, root: &'a Node) -> Outcome<'a> {
        self.steps.set(0);
        self.evaluate(root, None)
    }

    fn spend(&self, steps: usize) -> Result<(), Stop<'a>> {
        self.steps.set(self.steps.get().saturating_add(steps));
        if self.steps.get() > MOST_STEPS {
            return Err(Stop::TooCostly);
        }
        Ok(())
    }

    fn evaluate(&self, node: &'a Node, scope: Scope<'_, 'a>) -> Outcome<'a> {
        self.spend(1)?;
        match node {
            Node::Literal(literal) => Datum::of_literal(literal),
            Node::Input(input) => self.input(*input),
            Node::Variable(position) => self.variable(*position),
            Node::Local(distance) => local(scope, *distance),
            Node::Type(name) => Ok(Datum::Type(name)),
            Node::Unknown(reason) => Err(Stop::Unknown(reason)),
            Node::Select(operand, field, presence) => match self.operand(operand, scope)? {
                Datum::Map(Mapping::Borrowed(map)) if *presence == Presence::Required => {
                    Datum::of(map.get(field).ok_or(Stop::NoSuchKey(field))?)
                }
                other => access::select(&other, field, *presence),
            },
            Node::Index(parts, presence) => self.index(parts, *presence, scope),
            Node::Has(operand, field) => access::has(&self.operand(operand, scope)?, field),
            Node::And(operands) => self.logical(Logic::And, operands, scope),
            Node::Or(operands) => self.logical(Logic::Or, operands, scope),
            Node::Conditional(parts) => self.conditional(parts, scope),
            Node::OrOptional(parts) => self.or_optional(parts, scope),
            Node::OrValue(parts) => self.or_value(parts, scope),
            Node::Call(function, arguments) => self.call(function, arguments, scope),
            Node::Search(search, arguments) => self.search(search, arguments, scope),
            Node::List(items) => self.list(items, scope),
            Node::Map(entries) => self.map(entries, scope),
            Node::Macro(called) => self.expand(called, scope),
        }
    }

    fn test(&self, node: &'a Node, scope: Scope<'_, 'a>) -> Result<bool, Stop<'a>> {
        self.evaluate(node, scope)?.truth()
    }

    /// Of a field or an index. To the server, a variable that is an optional has no fields, just as null has none.
    #[inline]
    fn operand(&self, node: &'a Node, scope: Scope<'_, 'a>) -> Outcome<'a> {
        let Node::Variable(position) = node else {
            return self.evaluate(node, scope);
        };
        match self.variable(*position)? {
            Datum::Optional(_) => Ok(Datum::Null),
            other => Ok(other),
        }
    }

    fn index(
        &self,
        [operand, key]: &'a [Node; 2],
        presence: Presence,
        scope: Scope<'_, 'a>,
    ) -> Outcome<'a> {
        match self.operand(operand, scope)? {
            none @ Datum::Optional(None) => Ok(none),
            other => access::index(&other, &self.evaluate(key, scope)?, presence),
        }
    }

    fn input(&self, input: Input) -> Outcome<'a> {
        Datum::of(match input {
            Input::Object => self.inputs.object,
            Input::OldObject => self.inputs.old_object,
            Input::Params => self.inputs.params,
            Input::NamespaceObject => self.inputs.namespace_object,
            Input::Request => self.inputs.request,
        })
    }

    fn variable(&self, position: usize) -> Outcome<'a> {
        let Some(variable) = self.variables.get(position) else {
            return Err(Stop::Unknown("a variable is missing"));
        };
        let slots = self
            .values
            .get_or_init(|| vec![Default::default(); self.variables.len()]);
        if let Some(outcome) = slots[position].get() {
            return outcome.clone();
        }
        let outcome = self.evaluate(&variable.expression.root, None);
        self.spend(0)?;
        slots[position].get_or_init(|| outcome).clone()
    }

    /// One operand that decides absorbs the errors of all others, before it or after it.
    fn logical(&self, logic: Logic, operands: &'a [Node], scope: Scope<'_, 'a>) -> Outcome<'a> {
        let decisive = logic == Logic::Or;
        let mut undecided = Undecided(Ok(Datum::Bool(!decisive)));
        for operand in operands {
            match self.test(operand, scope) {
                Ok(truth) if truth == decisive => return Ok(Datum::Bool(truth)),
                Ok(_) => {}
                Err(stop) => undecided.note(stop)?,
            }
        }
        undecided.0
    }

    fn conditional(&self, parts: &'a [Node; 3], scope: Scope<'_, 'a>) -> Outcome<'a> {
        let [condition, then, otherwise] = parts;
        let branch = if self.test(condition, scope)? {
            then
        } else {
            otherwise
        };
        if let Node::Has(operand, field) = branch {
            return match self.operand(operand, scope)? {
                // The server's value is then an optional, not a bool.
                Datum::Optional(_) => {
                    Err(Stop::Unknown("a branch of `?:` is `has` of an optional"))
                }
                other => access::has(&other, field),
            };
        }
        self.evaluate(branch, scope)
    }

    fn or_optional(&self, [first, second]: &'a [Node; 2], scope: Scope<'_, 'a>) -> Outcome<'a> {
        match self.evaluate(first, scope)? {
            Datum::Optional(None) => match self.evaluate(second, scope)? {
                optional @ Datum::Optional(_) => Ok(optional),
                _ => Err(NOT_OPTIONAL),
            },
            optional @ Datum::Optional(_) => Ok(optional),
            _ => Err(NOT_OPTIONAL),
        }
    }

    fn or_value(&self, [first, second]: &'a [Node; 2], scope: Scope<'_, 'a>) -> Outcome<'a> {
        match self.evaluate(first, scope)? {
            Datum::Optional(None) => self.evaluate(second, scope),
            Datum::Optional(Some(value)) => value.revealed(),
            _ => Err(NOT_OPTIONAL),
        }
    }

    fn call(&self, function: &Function, nodes: &'a [Node], scope: Scope<'_, 'a>) -> Outcome<'a> {
        let Run::Strict(run, cost) = function.run else {
            return Err(Stop::Unknown("a function is missing"));
        };
        let apply = |arguments: &[Datum<'a>]| {
            self.spend(steps(cost, arguments))?;
            let result = run(arguments)?;
            self.spend(built_size(&result, cost))?;
            Ok(result)
        };
        match nodes {
            [only] => apply(&[self.evaluate(only, scope)?]),
            [first, second] => {
                apply(&[self.evaluate(first, scope)?, self.evaluate(second, scope)?])
            }
            _ => apply(&self.each(nodes, scope)?),
        }
    }

    fn each(&self, nodes: &'a [Node], scope: Scope<'_, 'a>) -> Result<Vec<Datum<'a>>, Stop<'a>> {
        nodes
            .iter()
            .map(|node| self.evaluate(node, scope))
            .collect()
    }

    fn search(&self, search: &Search, nodes: &'a [Node], scope: Scope<'_, 'a>) -> Outcome<'a> {
        let text = self.evaluate(&nodes[0], scope)?;
        let pattern = self.evaluate(&nodes[1], scope)?;
        let limit = match nodes.get(2) {
            Some(limit) => self.evaluate(limit, scope)?,
            None => Datum::Int(-1),
        };
        let (Datum::Str(text), Datum::Str(pattern), Datum::Int(limit)) = (text, pattern, limit)
        else {
            return Err(NO_OVERLOAD);
        };
        self.spend((text.len() / 10 + 1) * (pattern.len() / 4 + 1))?;
        if !search.is_literal() {
            self.spend(REGEX_STEPS)?;
        }
        let found = search.run(&text, &pattern, limit)?;
        self.spend(built_size(&found, Cost::Linear))?;
        Ok(found)
    }

    /// `None` for an empty optional after a `?`.
    fn item(&self, item: &'a Item, scope: Scope<'_, 'a>) -> Result<Option<Datum<'a>>, Stop<'a>> {
        match self.evaluate(&item.value, scope)? {
            value if item.presence == Presence::Required => Ok(Some(value)),
            Datum::Optional(inside) => inside.as_deref().map(Datum::revealed).transpose(),
            _ => Err(NO_OVERLOAD),
        }
    }

    fn list(&self, items: &'a [Item], scope: Scope<'_, 'a>) -> Outcome<'a> {
        self.spend(LIST_STEPS)?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.item(item, scope)?);
        }
        Ok(Datum::list(values))
    }

    fn map(&self, entries: &'a [Entry], scope: Scope<'_, 'a>) -> Outcome<'a> {
        self.spend(MAP_STEPS + entries.len().pow(2) / 20)?;
        let mut map = MapBuilder::default();
        for entry in entries {
            let key = self.evaluate(&entry.key, scope)?;
            if let Some(value) = self.item(&entry.item, scope)?
                && !map.insert(key, value)?
            {
                return Err(Stop::Unknown("a map has the same key twice"));
            }
        }
        Ok(map.finish())
    }
}

/// Releases differ in whether this is an error.
const NOT_OPTIONAL: Stop = Stop::Unknown("it calls `or` or `orValue` on what is not an optional");

fn local<'a>(mut scope: Scope<'_, 'a>, distance: usize) -> Outcome<'a> {
    for _ in 0..distance {
        scope = scope.and_then(|local| local.outer);
    }
    match scope {
        Some(local) => local.value.clone(),
        None => Err(Stop::Unknown("a variable is missing")),
    }
}

fn steps(cost: Cost, arguments: &[Datum]) -> usize {
    let weight = |datum: &Datum| datum.weight(MOST_STEPS);
    match (cost, arguments) {
        (Cost::Text, [text @ Datum::Str(_)]) => weight(text),
        (Cost::Constant | Cost::Text, _) => 0,
        (Cost::Membership, [key, Datum::Map(map)]) => weight(key) + map.len() / 10,
        (Cost::Shallow, _) => arguments.iter().map(|one| built_size(one, cost)).sum(),
        (Cost::Quadratic, [first, .., last] | [first @ last]) => weight(first) * weight(last),
        _ => arguments.iter().map(weight).sum(),
    }
}

/// What a function may have allocated for its result.
fn built_size(result: &Datum, cost: Cost) -> usize {
    match result {
        _ if cost == Cost::Constant => 0,
        Datum::Str(text) => text.len() / 10,
        Datum::Bytes(bytes) => bytes.len() / 10,
        Datum::List(list) => list.len(),
        _ => 0,
    }
}
