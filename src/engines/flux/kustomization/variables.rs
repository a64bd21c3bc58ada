//! The variables of `postBuild`.

use std::collections::BTreeMap;

use crate::engines::flux::data;
use crate::logic::Context;
use crate::object::{GroupKind, Id, Object};
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::value::FieldPath;

#[derive(Default)]
pub struct Variables {
    pub known: BTreeMap<String, String>,
    /// The ConfigMaps and Secrets that the repository does not hold.
    pub absent: Vec<Absent>,
    pub secret_values: secrets::Values,
}

pub struct Absent {
    pub id: Id,
    pub is_optional: bool,
    pub field: FieldPath,
}

impl Variables {
    /// A later ConfigMap or Secret wins over an earlier one, and `substitute` over all.
    pub fn load(parent: &Object, context: &Context) -> Result<Variables, Problem> {
        let post_build = &parent.value["spec"]["postBuild"];
        let mut variables = Variables::default();
        for (index, reference) in post_build["substituteFrom"].items().iter().enumerate() {
            let field = FieldPath::from("spec.postBuild.substituteFrom").index(index);
            let id = Id {
                of: GroupKind::new("", reference["kind"].text()),
                namespace: parent.id.namespace.clone(),
                name: reference["name"].text().into(),
            };
            let Some(holder) = context.surroundings.find(&id) else {
                variables.absent.push(Absent {
                    id,
                    is_optional: reference["optional"].is_true(),
                    field,
                });
                continue;
            };
            variables.secret_values.add_object(&holder.object);
            for (name, text) in data::entries(&holder.object) {
                variables.set(&name, &text).map_err(|problem| {
                    let note = format!("it is a key of {id}");
                    problem.field(field.clone()).with_note(note)
                })?;
            }
        }
        for (name, text) in post_build["substitute"].entries() {
            let field = FieldPath::from("spec.postBuild.substitute").key(name);
            variables
                .set(name, text.text())
                .map_err(|problem| problem.key(field))?;
        }
        Ok(variables)
    }

    fn set(&mut self, name: &str, text: &str) -> Result<(), Problem> {
        let is_word = name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if !is_word || !name.starts_with(|first: char| !first.is_ascii_digit()) {
            let message = format!("Flux does not take `{name}` as the name of a variable");
            return Err(Problem::new(Code::Substitution, message)
                .hint("use letters, digits and `_`, and do not start with a digit"));
        }
        self.known.insert(name.into(), text.replace('\n', ""));
        Ok(())
    }
}
