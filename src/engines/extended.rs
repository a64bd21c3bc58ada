//! A kind's engine with its `extend` around it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use super::Starlark;
use crate::logic::{Context, Expander, Expansion};
use crate::object::{Object, flatten, split_api_version};
use crate::problem::{Problem, has_errors};
use crate::rendered::Manager;
use crate::schema::Schema;
use crate::secrets;
use crate::value::{FieldPath, Str, Value, value};
use crate::yaml::Source;

pub struct Extended {
    pub engine: Arc<dyn Expander>,
    pub starlark: Option<Starlark>,
    /// The fields of `spec` that the engine is not shown. A built-in kind may refuse what it does not know.
    pub hidden_fields: Vec<Str>,
    /// For the added fields, where the kind's schema is a CRD, which cannot say all that a JSON Schema can.
    pub further_checks: Option<Schema>,
    /// To say with each parent, if only the added fields have a schema.
    pub schema_note: Option<Problem>,
    /// To say with each previewed parent, if its controller knows of no extension.
    pub preview_note: Option<Problem>,
}

/// What tells a child for the same one, before it is known to be an object.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    group: Str,
    kind: Str,
    namespace: Str,
    name: Str,
}

impl Expander for Extended {
    fn expand(&self, parent: &Object, context: &Context) -> Result<Expansion, Vec<Problem>> {
        let parent = self.checked(parent)?;
        let mut expansion = self.engine.expand(&self.for_engine(&parent), context)?;
        expansion.warnings.extend(self.schema_note.clone());
        if context.is_preview {
            expansion.warnings.extend(self.preview_note.clone());
        }
        match &self.starlark {
            Some(starlark) if !expansion.parent.passes_through => {
                extend(starlark, &parent, expansion, context)
            }
            _ => Ok(expansion),
        }
    }

    fn is_external(&self) -> bool {
        self.engine.is_external()
    }

    /// A hook would take the extension's children for its own. Asked plainly, it observes what it gave itself.
    fn observes_children(&self) -> bool {
        self.starlark.is_none() && self.engine.observes_children()
    }

    fn makes_room(&self) -> bool {
        self.starlark.is_some() || self.engine.makes_room()
    }

    fn manager(&self) -> Manager {
        self.engine.manager()
    }

    fn files(&self) -> Vec<&str> {
        let mut files = self.engine.files();
        files.extend(self.starlark.iter().flat_map(Starlark::files));
        files
    }

    fn controller(&self) -> Option<&Value> {
        self.engine.controller()
    }

    fn is_extended(&self) -> bool {
        self.starlark.is_some()
    }
}

impl Extended {
    /// The parent with the defaults that only `further_checks` has.
    fn checked<'p>(&self, parent: &'p Object) -> Result<Cow<'p, Object>, Vec<Problem>> {
        let Some(schema) = &self.further_checks else {
            return Ok(Cow::Borrowed(parent));
        };
        let mut parent = parent.clone();
        let spec = parent.value.entry("spec");
        if spec.is_null() {
            *spec = value!({});
        }
        let mut problems = Vec::from_iter(schema.complete(spec));
        let mut findings = parent.id.of.findings();
        schema.validate(spec, &mut findings);
        problems.extend(findings.finish(spec));
        if !has_errors(&problems) {
            return Ok(Cow::Owned(parent));
        }
        for problem in &mut problems {
            problem.path = FieldPath::from("spec").join(&problem.path);
        }
        Err(problems)
    }

    fn for_engine<'p>(&self, parent: &'p Object) -> Cow<'p, Object> {
        let mut shown = Cow::Borrowed(parent);
        for field in &self.hidden_fields {
            if parent.value["spec"].get(field).is_some() {
                shown.to_mut().value.entry("spec").remove(field);
            }
        }
        shown
    }
}

/// All else that the engine said stays as it is.
fn extend(
    starlark: &Starlark,
    parent: &Object,
    mut expansion: Expansion,
    context: &Context,
) -> Result<Expansion, Vec<Problem>> {
    let mut given = Vec::new();
    let mut sources: HashMap<Identity, Source> = HashMap::new();
    let mut written_in = std::mem::take(&mut expansion.written_in).into_iter();
    for child in std::mem::take(&mut expansion.children) {
        let source = written_in.next().flatten();
        for item in flatten(child) {
            if let Some(source) = &source {
                sources.insert(Identity::of(&item.value), source.clone());
            }
            given.push(item.value);
        }
    }
    let given = Value::List(given);
    let mut extended = match starlark.extend(parent, &given, context) {
        Ok(extended) => extended,
        Err(mut problems) => {
            hide_secrets_of(&given, &mut problems);
            return Err(problems);
        }
    };
    hide_secrets_of(&given, &mut extended.warnings);
    for child in &extended.children {
        let source = sources.get(&Identity::of(child));
        expansion.written_in.push(source.cloned());
    }
    expansion.children = extended.children;
    expansion.warnings.append(&mut extended.warnings);
    Ok(expansion)
}

/// `render` knows only the final children, and none if the extension fails.
fn hide_secrets_of(children: &Value, problems: &mut [Problem]) {
    if !problems.iter().any(secrets::may_quote) {
        return;
    }
    let mut values = secrets::Values::default();
    for child in children.items() {
        if let Ok(object) = Object::new(child.clone()) {
            values.add_object(&object);
        }
    }
    secrets::redact(problems, &values);
}

impl Identity {
    fn of(child: &Value) -> Identity {
        let (group, _) = split_api_version(child["apiVersion"].text());
        Identity {
            group: group.into(),
            kind: child["kind"].text().into(),
            namespace: child.at("metadata.namespace").text().into(),
            name: child.at("metadata.name").text().into(),
        }
    }
}
