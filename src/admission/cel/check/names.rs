//! The names that an expression can use, and the fields of those that have a type.

use super::{Checked, Checker, Typed, invalid};
use crate::admission::cel::parser::{Form, Syntax};
use crate::admission::cel::program::{Input, Node, Presence};
use crate::admission::cel::types::{BOOL, Type};
use crate::admission::cel::{CompileError, ResultType};

/// A type's name, and its fields as `name:type`.
const STRUCTS: &[(&str, &str)] = &[
    (
        "request",
        "kind:GroupVersionKind resource:GroupVersionResource subResource:string requestKind:GroupVersionKind \
         requestResource:GroupVersionResource requestSubResource:string name:string namespace:string \
         operation:string userInfo:UserInfo dryRun:bool options:dyn",
    ),
    (
        "GroupVersionKind",
        "group:string version:string kind:string",
    ),
    (
        "GroupVersionResource",
        "group:string version:string resource:string",
    ),
    (
        "UserInfo",
        "username:string uid:string groups:list<string> extra:map<string,list<string>>",
    ),
    (
        "namespaceObject",
        "metadata:NamespaceMetadata spec:NamespaceSpec status:NamespaceStatus",
    ),
    (
        "NamespaceMetadata",
        "name:string generateName:string namespace:string labels:map<string,string> \
         annotations:map<string,string> UID:string creationTimestamp:timestamp deletionGracePeriodSeconds:int \
         deletionTimestamp:timestamp generation:int resourceVersion:string finalizers:list<string>",
    ),
    ("NamespaceSpec", "finalizers:list<string>"),
    (
        "NamespaceStatus",
        "conditions:list<NamespaceCondition> phase:string",
    ),
    (
        "NamespaceCondition",
        "status:string type:string lastTransitionTime:timestamp message:string reason:string",
    ),
];

/// The name of a type in an expression, and the type.
const TYPE_NAMES: &[(&str, &str)] = &[
    ("bool", "bool"),
    ("bytes", "bytes"),
    ("double", "double"),
    ("int", "int"),
    ("list", "list<dyn>"),
    ("map", "map<dyn,dyn>"),
    ("null_type", "null"),
    ("optional_type", "optional<dyn>"),
    ("string", "string"),
    ("type", "type"),
    ("uint", "uint"),
    ("google.protobuf.Duration", "duration"),
    ("google.protobuf.Timestamp", "timestamp"),
];

const VARIABLES: Type = Type::simple("variables");

fn type_named(name: &str) -> Option<Typed> {
    let (name, of) = TYPE_NAMES.iter().find(|(known, _)| *known == name)?;
    Some(Typed {
        node: Node::Type(name),
        of: Type::Named("type", vec![Type::read(of, 0)]),
    })
}

fn input(input: Input, of: Type) -> Checked {
    let node = Node::Input(input);
    Ok(Typed { node, of })
}

fn unknown(reason: &str, of: Type) -> Checked {
    let node = Node::Unknown(reason.into());
    Ok(Typed { node, of })
}

impl<'a> Checker<'a> {
    fn local(&self, name: &str) -> Option<Typed> {
        let position = self.locals.iter().rposition(|local| local.name == name)?;
        Some(Typed {
            node: Node::Local(self.locals.len() - 1 - position),
            of: self.locals[position].of.clone(),
        })
    }

    pub(super) fn name(&self, name: &str) -> Checked {
        if let Some(typed) = self.local(name).or_else(|| type_named(name)) {
            return Ok(typed);
        }
        match name {
            "object" => input(Input::Object, Type::Dyn),
            "oldObject" => input(Input::OldObject, Type::Dyn),
            "params" if self.declarations.has_params => input(Input::Params, Type::Dyn),
            "params" => invalid("`params` is not declared, as there is no paramKind".into()),
            "request" => input(Input::Request, Type::simple("request")),
            "namespaceObject" => input(Input::NamespaceObject, Type::simple("namespaceObject")),
            "variables" => unknown("it uses `variables` as a whole", VARIABLES),
            // Only a message is of this type, and it cannot ask the authorizer.
            "authorizer" if self.declarations.result != ResultType::String => {
                unknown("it asks the authorizer", Type::simple("Authorizer"))
            }
            _ => invalid(format!("`{name}` is not declared")),
        }
    }

    pub(super) fn select(
        &mut self,
        operand: &Syntax<'a>,
        field: &str,
        presence: Presence,
    ) -> Checked {
        if presence == Presence::Required
            && let Some(typed) = self.qualified(operand, field)?
        {
            return Ok(typed);
        }
        let operand = self.check(operand)?;
        let inside = operand.of.inside_optional();
        let mut of = self.field_type(inside.unwrap_or(&operand.of), field)?;
        if inside.is_some() || presence == Presence::Optional {
            of = Type::optional(of);
        }
        let node = Node::Select(Box::new(operand.node), field.into(), presence);
        Ok(Typed { node, of })
    }

    pub(super) fn has(&mut self, argument: &Syntax<'a>) -> Checked {
        let Form::Select(operand, field, Presence::Required) = &argument.form else {
            return invalid("`has` takes a field, as in has(a.b)".into());
        };
        let operand = self.check(operand)?;
        self.field_type(operand.of.inside_optional().unwrap_or(&operand.of), field)?;
        let node = Node::Has(Box::new(operand.node), (*field).into());
        Ok(Typed { node, of: BOOL })
    }

    /// What has a dot in its name, and is not a field.
    fn qualified(&mut self, operand: &Syntax, field: &str) -> Result<Option<Typed>, CompileError> {
        let Some(first) = operand.first_name() else {
            return Ok(None);
        };
        if self.local(first).is_some() {
            return Ok(None);
        }
        match (first, &operand.form) {
            ("variables", Form::Name(_)) => self.variable(field).map(Some),
            ("authorizer", Form::Name(_)) if field == "requestResource" => {
                let node = self.name(first)?.node;
                let of = Type::simple("ResourceCheck");
                Ok(Some(Typed { node, of }))
            }
            ("google" | "kubernetes" | "net", _) => {
                let name = format!("{}.{field}", operand.dotted_name().unwrap_or_default());
                match type_named(&name) {
                    Some(typed) => Ok(Some(typed)),
                    None => Err(CompileError::Unsupported(format!("it uses `{name}`"))),
                }
            }
            _ => Ok(None),
        }
    }

    fn variable(&mut self, name: &str) -> Checked {
        let variables = self.declarations.variables;
        let Some(position) = variables.iter().rposition(|one| one.name == name) else {
            return invalid(format!("no earlier variable is named `{name}`"));
        };
        let expression = &variables[position].expression;
        self.variable_height = self.variable_height.max(expression.height);
        self.is_unsure |= expression.of.is_none();
        Ok(Typed {
            node: Node::Variable(position),
            of: expression.of.as_ref().map_or(Type::Dyn, Type::as_variable),
        })
    }

    fn field_type(&mut self, of: &Type, field: &str) -> Result<Type, CompileError> {
        let Type::Named(name, parameters) = of else {
            self.inference.assign(&Type::Dyn, of);
            return Ok(Type::Dyn);
        };
        if let [_, value] = &parameters[..] {
            return Ok(value.clone());
        }
        if *of == VARIABLES {
            return Ok(self.variable(field)?.of);
        }
        let fields = STRUCTS.iter().find(|(known, _)| known == name);
        for declared in fields.map_or("", |(_, fields)| fields).split(' ') {
            if let Some((known, of)) = declared.split_once(':')
                && known == field
            {
                return Ok(Type::read(of, 0));
            }
        }
        invalid(format!("the type {of} has no field `{field}`"))
    }
}
