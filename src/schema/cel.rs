//! A schema's `x-kubernetes-validations`. A rule that cannot be evaluated is "not checked", never a refusal.

use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, LazyLock, OnceLock};

use cel::objects::OptionalValue;
use cel::{Context, Program, Value as Cel};
use kube_cel::KubeCelExt;

use super::{List, Shape, Type};
use crate::problem::{Code, Findings, Problem};
use crate::syntax;
use crate::text::shorten;
use crate::value::Value;

pub(super) struct Rule {
    text: String,
    message: String,
    message_expression: String,
    field: String,
    optional_old: bool,
    program: OnceLock<Option<Program>>,
}

impl Rule {
    pub fn new(rule: &Value) -> Rule {
        Rule {
            text: rule["rule"].text().trim().into(),
            message: rule["message"].text().trim().into(),
            message_expression: rule["messageExpression"].text().into(),
            field: rule["fieldPath"].text().into(),
            optional_old: rule["optionalOldSelf"].is_true(),
            program: OnceLock::new(),
        }
    }

    fn is_transition(&self) -> bool {
        self.text.contains("oldSelf")
    }

    fn evaluate(&self, program: &Program, this: Cel, old: Option<Cel>) -> Option<Cel> {
        static FUNCTIONS: LazyLock<Context> = LazyLock::new(|| Context::default().with_all());
        let mut scope = FUNCTIONS.new_inner_scope();
        scope.add_variable_from_value("self", this);
        if self.optional_old {
            scope.add_variable_from_value(
                "oldSelf",
                Cel::Opaque(Arc::new(
                    old.map_or_else(OptionalValue::none, OptionalValue::of),
                )),
            );
        } else if let Some(old) = old {
            scope.add_variable_from_value("oldSelf", old);
        }
        catch_unwind(AssertUnwindSafe(|| program.execute(&scope)))
            .ok()?
            .ok()
    }

    fn judge<'v>(
        &self,
        shape: Shape,
        old: Option<&Value>,
        value: &'v Value,
        findings: &mut Findings<'v>,
    ) {
        let compile = |text: &str| catch_unwind(|| Program::compile(text).ok()).ok()?;
        let run = |program: &Program, sort| {
            self.evaluate(
                program,
                convert(Some(shape), value, sort),
                old.map(|old| convert(Some(shape), old, sort)),
            )
        };
        let evaluate = |sort| match run(
            self.program.get_or_init(|| compile(&self.text)).as_ref()?,
            sort,
        )? {
            Cel::Bool(holds) => Some(holds),
            _ => None,
        };
        let message =
            || match compile(&self.message_expression).and_then(|program| run(&program, false)) {
                Some(Cel::String(text)) if !text.trim().is_empty() => shorten(&text, 1000),
                _ => self.message.clone(),
            };
        let rule = shorten(
            &self.text.split_whitespace().collect::<Vec<_>>().join(" "),
            200,
        );
        let problem = match evaluate(false) {
            Some(true) => return,
            // To the server, sets and keyed lists are equal in any order.
            Some(false) if self.text.contains("==") && evaluate(true) == Some(true) => return,
            Some(false) => match if self.message_expression.is_empty() {
                self.message.clone()
            } else {
                message()
            } {
                message if message.is_empty() => {
                    Problem::new(Code::Cel, format!("this breaks the rule `{rule}`"))
                }
                message => Problem::new(Code::Cel, message).hint(format!("the rule is `{rule}`")),
            },
            None => Problem::new(
                Code::NotChecked,
                format!("the rule `{rule}` cannot be evaluated offline"),
            ),
        };
        findings.add(value, problem.field(self.field.as_str()));
    }
}

/// The rules that hold for any object.
pub(super) fn check<'v>(shape: Shape, value: &'v Value, findings: &mut Findings<'v>) {
    walk(shape, None, value, &mut |shape, rule, _, value| {
        if !rule.is_transition() {
            rule.judge(shape, None, value, findings);
        }
    });
}

/// The rules that look at `oldSelf`. `old` is null for an object that is new.
pub(super) fn check_update<'v>(
    shape: Shape,
    old: &Value,
    new: &'v Value,
    findings: &mut Findings<'v>,
) {
    walk(shape, Some(old), new, &mut |shape, rule, old, value| {
        if rule.is_transition() && (old.is_some() || rule.optional_old) {
            rule.judge(shape, old, value, findings);
        }
    });
}

fn walk<'v>(
    shape: Shape,
    old: Option<&Value>,
    value: &'v Value,
    visit: &mut impl FnMut(Shape, &Rule, Option<&Value>, &'v Value),
) {
    if !shape.node.has_rules || value.is_null() {
        return;
    }
    let old = old.filter(|old| old.is_set());
    shape
        .node
        .rules
        .iter()
        .for_each(|rule| visit(shape, rule, old, value));
    let resolved = shape.resolved();
    if !std::ptr::eq(resolved.node, shape.node) {
        return walk(resolved, old, value, visit);
    }
    for (key, field) in value.entries() {
        if let Some(inner) = shape.property(key).or_else(|| shape.each_value()) {
            walk(inner, old.and_then(|old| old.get(key)), field, visit);
        }
    }
    let Some(each) = shape.item() else { return };
    // Only the items of a keyed list have a past.
    let keys = if let List::Map(keys) = &shape.node.list {
        Some(keys)
    } else {
        None
    };
    let earlier: HashMap<_, _> = keys
        .zip(old)
        .iter()
        .flat_map(|(keys, old)| {
            old.items()
                .iter()
                .map(|item| (shape.item_key(keys, item), item))
        })
        .collect();
    for item in value.items() {
        walk(
            each,
            keys.and_then(|keys| earlier.get(&shape.item_key(keys, item)).copied()),
            item,
            visit,
        );
    }
}

/// A value as the API server presents it to a rule.
fn convert(shape: Option<Shape>, value: &Value, sort: bool) -> Cel {
    let shape = shape.map(Shape::resolved);
    let node = shape.map(|shape| shape.node);
    match value {
        Value::Null => Cel::Null,
        Value::Bool(value) => Cel::Bool(*value),
        Value::Int(number) if node.is_some_and(|node| node.types == [Type::Number]) => {
            Cel::Float(*number as f64)
        }
        Value::Int(number) => Cel::Int(*number),
        Value::Float(number) => Cel::Float(*number),
        Value::Str(text) => {
            let time = |text: &str| {
                chrono::DateTime::parse_from_rfc3339(text)
                    .ok()
                    .map(Cel::Timestamp)
            };
            let typed = match node.map_or("", |node| node.format.as_str()) {
                "date-time" => time(text),
                "date" => time(&format!("{text}T00:00:00Z")),
                "duration" => syntax::duration(text).map(|seconds| {
                    Cel::Duration(chrono::Duration::nanoseconds((seconds * 1e9).round() as i64))
                }),
                "byte" => syntax::base64(text).map(|bytes| Cel::Bytes(bytes.into())),
                _ => None,
            };
            typed.unwrap_or_else(|| text.as_str().into())
        }
        Value::List(items) => {
            let mut items: Vec<&Value> = items.iter().collect();
            if sort && node.is_some_and(|node| !matches!(node.list, List::Atomic)) {
                items.sort_by_cached_key(|item| item.to_string());
            }
            Cel::List(Arc::new(
                items
                    .into_iter()
                    .map(|item| convert(shape.and_then(Shape::item), item, sort))
                    .collect(),
            ))
        }
        Value::Map(map) => {
            let mut fields: HashMap<String, Cel> = HashMap::new();
            for (key, field) in map.iter() {
                let is_property = shape.is_some_and(|shape| shape.property(key).is_some());
                if is_property && field.is_null() {
                    continue;
                }
                let converted = convert(shape.and_then(|shape| shape.field(key)), field, sort);
                if let Some(escaped) = escape(key).filter(|_| is_property) {
                    fields.insert(escaped, converted.clone());
                }
                fields.insert(key.to_string(), converted);
            }
            Cel::Map(fields.into())
        }
    }
}

/// The other spelling of a property whose name is not a CEL identifier.
fn escape(key: &str) -> Option<String> {
    const RESERVED: &str = "true false null in as break const continue else for function if import let loop package namespace return var void while";
    if RESERVED.split(' ').any(|word| word == key) {
        return Some(format!("__{key}__"));
    }
    let escaped = key
        .replace("__", "__underscores__")
        .replace('.', "__dot__")
        .replace('-', "__dash__")
        .replace('/', "__slash__");
    (escaped != key).then_some(escaped)
}
