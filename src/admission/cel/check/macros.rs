//! The macros that bind variables, such as `all` and `optMap`.

use super::{Checked, Checker, Local, Typed, invalid};
use crate::admission::cel::CompileError;
use crate::admission::cel::parser::{Form, Syntax};
use crate::admission::cel::program::{Macro, MacroKind, Node};
use crate::admission::cel::types::{BOOL, INT, Type};

#[derive(Clone, Copy)]
pub struct Shape {
    kind: MacroKind,
    variables: usize,
    has_filter: bool,
}

impl<'a> Checker<'a> {
    /// `count` includes the receiver.
    pub(super) fn macro_shape(&self, name: &str, count: usize) -> Option<Shape> {
        let kind = match (name, count) {
            ("all", 3 | 4) => MacroKind::All,
            ("exists", 3 | 4) => MacroKind::Exists,
            ("exists_one", 3 | 4) | ("existsOne", 4) => MacroKind::ExistsOne,
            ("map", 3 | 4) | ("filter", 3) | ("transformList", 4 | 5) => MacroKind::ToList,
            ("transformMap", 4 | 5) => MacroKind::TransformMap,
            ("transformMapEntry", 4 | 5) => MacroKind::TransformMapEntry,
            ("sortBy", 3) if self.has_library_of(34) => MacroKind::SortBy,
            ("optMap", 3) => MacroKind::OptMap,
            ("optFlatMap", 3) => MacroKind::OptFlatMap,
            _ => return None,
        };
        let variables = if count == 3 || name == "map" { 1 } else { 2 };
        Some(Shape {
            kind,
            variables,
            has_filter: name == "filter" || count == variables + 3,
        })
    }

    pub(super) fn expand(&mut self, shape: Shape, arguments: &[Syntax<'a>]) -> Checked {
        let range = self.check(&arguments[0])?;
        let (names, mut rest) = arguments[1..].split_at(shape.variables);
        let types = self.bound_types(shape, &range.of)?;
        let outer = self.locals.len();
        self.declare(names, &types)?;
        let mut filter = None;
        if shape.has_filter {
            filter = Some(self.condition(&rest[0])?);
            rest = &rest[1..];
        }
        let body = match rest.first() {
            Some(body) => self.check(body)?,
            // `filter` has no body, and keeps its variable.
            None => self.check(&names[0])?,
        };
        self.locals.truncate(outer);
        let of = self.macro_type(shape.kind, &types[0], body.of)?;
        let node = Node::Macro(Box::new(Macro {
            kind: shape.kind,
            range: range.node,
            has_two_variables: shape.variables == 2,
            filter,
            body: body.node,
        }));
        Ok(Typed { node, of })
    }

    fn declare(&mut self, names: &[Syntax<'a>], types: &[Type]) -> Result<(), CompileError> {
        let outer = self.locals.len();
        for (name, of) in names.iter().zip(types) {
            let Form::Name(name) = name.form else {
                return invalid("a macro's variable must be a simple name".into());
            };
            if self.locals[outer..].iter().any(|local| local.name == name) {
                return invalid(format!("a macro names `{name}` twice"));
            }
            let of = of.clone();
            self.locals.push(Local { name, of });
        }
        Ok(())
    }

    fn bound_types(&mut self, shape: Shape, range: &Type) -> Result<Vec<Type>, CompileError> {
        if matches!(shape.kind, MacroKind::OptMap | MacroKind::OptFlatMap) {
            let inside = self.inference.fresh();
            self.expect(range, &Type::optional(inside.clone()))?;
            return Ok(vec![inside]);
        }
        match range {
            Type::Named("list", item) if shape.variables == 2 => Ok(vec![INT, item[0].clone()]),
            Type::Named("list" | "map", parameters) => Ok(parameters.clone()),
            Type::Named(..) => invalid(format!("a macro cannot go through the type {range}")),
            _ => {
                self.inference.assign(&Type::Dyn, range);
                Ok(vec![Type::Dyn, Type::Dyn])
            }
        }
    }

    fn macro_type(
        &mut self,
        kind: MacroKind,
        first: &Type,
        body: Type,
    ) -> Result<Type, CompileError> {
        match kind {
            MacroKind::All | MacroKind::Exists | MacroKind::ExistsOne => {
                self.expect(&body, &BOOL)?;
                Ok(BOOL)
            }
            MacroKind::ToList => Ok(Type::list(body)),
            MacroKind::TransformMap => Ok(Type::map(first.clone(), body)),
            MacroKind::TransformMapEntry => {
                let map = Type::map(self.inference.fresh(), self.inference.fresh());
                self.expect(&body, &map)?;
                Ok(map)
            }
            MacroKind::SortBy if *first == Type::Dyn => {
                // Whether the server infers more than `dyn` here depends on the key.
                self.is_unsure = true;
                Ok(Type::Dyn)
            }
            MacroKind::SortBy => Ok(Type::list(first.clone())),
            MacroKind::OptMap => Ok(Type::optional(body)),
            MacroKind::OptFlatMap => {
                let optional = Type::optional(self.inference.fresh());
                self.expect(&body, &optional)?;
                Ok(body)
            }
        }
    }
}
