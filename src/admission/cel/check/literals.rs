//! The types of literals. Those of a list or a map must not be mixed, and `dyn` counts as a type of its own.

use super::{Checked, Checker, Typed, invalid};
use crate::admission::cel::CompileError;
use crate::admission::cel::parser::Element;
use crate::admission::cel::program::{Entry, Item, Literal, Node, Presence};
use crate::admission::cel::types::{BOOL, INT, NULL, STRING, Type};
use crate::value::Value;

pub fn scalar(literal: &Literal) -> Typed {
    let of = match literal {
        Literal::Plain(Value::Bool(_)) => BOOL,
        Literal::Plain(Value::Int(_)) => INT,
        Literal::Plain(Value::Str(_)) => STRING,
        Literal::Plain(_) => NULL,
        Literal::Uint(_) => Type::simple("uint"),
        Literal::Double(_) => Type::simple("double"),
        Literal::Bytes(_) => Type::simple("bytes"),
    };
    let node = Node::Literal(literal.clone());
    Typed { node, of }
}

/// A list of literals is built once.
fn constant(items: &[Item]) -> Option<Node> {
    let mut values = Vec::new();
    for item in items {
        values.push(item.value.as_plain()?.clone());
    }
    Some(Node::Literal(Literal::Plain(Value::List(values))))
}

impl<'a> Checker<'a> {
    pub(super) fn list(&mut self, elements: &[Element<'a>]) -> Checked {
        let mut items = Vec::new();
        let mut types = Vec::new();
        for element in elements {
            items.push(self.item(element, &mut types)?);
        }
        Ok(Typed {
            node: constant(&items).unwrap_or(Node::List(items)),
            of: Type::list(self.join(types)),
        })
    }

    pub(super) fn map(&mut self, elements: &[Element<'a>]) -> Checked {
        let mut entries = Vec::new();
        let mut key_types = Vec::new();
        let mut value_types = Vec::new();
        for element in elements {
            let Some(key) = &element.key else { continue };
            let key = self.check(key)?;
            key_types.push(key.of);
            entries.push(Entry {
                key: key.node,
                item: self.item(element, &mut value_types)?,
            });
        }
        Ok(Typed {
            node: Node::Map(entries),
            of: Type::map(self.join(key_types), self.join(value_types)),
        })
    }

    fn item(&mut self, element: &Element<'a>, types: &mut Vec<Type>) -> Result<Item, CompileError> {
        let typed = self.check(&element.value)?;
        if element.presence == Presence::Required {
            types.push(typed.of);
        } else if let Some(inside) = typed.of.inside_optional() {
            types.push(inside.clone());
        } else if typed.of == Type::Dyn {
            let reason = "it has `?` before a value of the type dyn";
            return Err(CompileError::Unsupported(reason.into()));
        } else {
            return invalid(format!("expected an optional, but found {}", typed.of));
        }
        Ok(Item {
            value: typed.node,
            presence: element.presence,
        })
    }

    fn join(&mut self, types: Vec<Type>) -> Type {
        let Some(mut joined) = types.first().cloned() else {
            return self.inference.fresh();
        };
        for next in &types[1..] {
            if self.inference.assign(&joined, next) {
                joined = joined.most_general(next.clone());
            } else {
                joined = Type::Dyn;
            }
        }
        self.uniform.push(types);
        joined
    }

    pub(super) fn check_uniform(&self) -> Result<(), CompileError> {
        for types in &self.uniform {
            for pair in types.windows(2) {
                let first = self.inference.resolve(&pair[0]).settled();
                let second = self.inference.resolve(&pair[1]).settled();
                if first != second {
                    return invalid(format!("a literal mixes the types {first} and {second}"));
                }
            }
        }
        Ok(())
    }
}
