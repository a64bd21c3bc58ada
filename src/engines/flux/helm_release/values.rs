//! A release's values: each entry of `valuesFrom` in turn, and `values` over them.

use super::strvals::{self, Fault};
use crate::engines::flux::data;
use crate::engines::flux::source::declared::Declared;
use crate::engines::flux::source::values::{documents, first, merge};
use crate::logic::Context;
use crate::object::{GroupKind, Id, Object};
use crate::placeholder;
use crate::problem::{Code, Problem};
use crate::secrets;
use crate::value::{FieldPath, Value, value};

const DEFAULT_KEY: &str = "values.yaml";

pub struct Values {
    pub merged: Value,
    /// `spec.values`, which no file of values can override.
    pub own: Value,
    /// Whether the cluster may have a file of values that is not among these.
    pub is_partial: bool,
    /// Whether it is sure to.
    pub lacks_a_file: bool,
    /// Where a `targetPath` has put an integer. A chart gets every other number as a float.
    pub integers: Vec<FieldPath>,
    /// What has come from Secrets.
    from_secrets: Vec<Value>,
}

/// One entry of `valuesFrom`.
struct Reference<'a> {
    written: &'a Value,
    field: String,
    holder: Id,
    key: String,
    target_path: Option<String>,
}

enum Content {
    Text(String),
    /// No file defines the holder, or it has no data yet, as if a controller were to fill it.
    OnlyInCluster,
    /// An optional key that its holder lacks.
    Absent,
}

impl Values {
    pub fn gather(
        release: &Declared,
        context: &Context,
        warnings: &mut Vec<Problem>,
    ) -> Result<Values, Problem> {
        let mut values = Values {
            merged: value!({}),
            own: release.spec["values"].clone(),
            is_partial: false,
            lacks_a_file: false,
            integers: Vec::new(),
            from_secrets: Vec::new(),
        };
        for index in 0..release.spec["valuesFrom"].items().len() {
            let reference = Reference::read(release, index)?;
            let warning = values.add(&reference, context)?;
            warnings.extend(warning.map(|warning| warning.field(reference.field.as_str())));
        }
        merge(&mut values.merged, &values.own);
        Ok(values)
    }

    /// What no message may quote.
    pub fn private(&self) -> secrets::Values {
        let mut private = secrets::Values::default();
        private.add_chart_values(&without_placeholders(&self.merged));
        for value in &self.from_secrets {
            private.add_chart_values(&without_placeholders(value));
            if let Some(text) = value.as_str() {
                private.add_content(text);
            }
        }
        private
    }

    /// Gives a warning if the entry cannot be followed.
    fn add(
        &mut self,
        reference: &Reference,
        context: &Context,
    ) -> Result<Option<Problem>, Problem> {
        let name = reference.name();
        let text = match reference.content(context)? {
            Content::Text(text) => text,
            Content::Absent => return Ok(None),
            Content::OnlyInCluster if reference.written["optional"].is_true() => {
                self.is_partial = true;
                let message = format!(
                    "the optional {} is not in this environment, so the chart is rendered without it",
                    reference.holder
                );
                return Ok(Some(Problem::note(Code::NotFollowed, message)));
            }
            Content::OnlyInCluster if reference.target_path.is_some() && context.is_preview => {
                placeholder::new(&reference.key, &name)
            }
            Content::OnlyInCluster => {
                self.is_partial = true;
                self.lacks_a_file = true;
                let message = format!(
                    "only the cluster has {name}, so the chart is rendered without those values"
                );
                return Ok(Some(Problem::new(Code::NotFollowed, message)));
            }
        };
        let is_file = reference.target_path.is_none();
        if is_whole_placeholder(&text) && (is_file || !context.is_preview) {
            context.surroundings.note_content(&text);
            self.is_partial = true;
            self.lacks_a_file = true;
            let message = format!(
                "{name} is encrypted or not known, so the chart is rendered without those values"
            );
            return Ok(Some(Problem::new(Code::NotFollowed, message)));
        }
        let added = match &reference.target_path {
            Some(path) => self.set(reference, path, &text).map(|()| text.into()),
            None => self.merge_file(reference, &text),
        };
        let added = added.map_err(|problem| problem.field(reference.field.as_str()))?;
        if reference.holder.of.is_secret() {
            self.from_secrets.push(added);
        }
        Ok(None)
    }

    fn merge_file(&mut self, reference: &Reference, text: &str) -> Result<Value, Problem> {
        let mut file = first(documents(&reference.name(), text)?);
        // SOPS may have encrypted each value of a file that a generator has read.
        if file["sops"]["mac"].is_set() {
            let id = reference.holder.clone();
            file = placeholder::decrypted(&Object { id, value: file }).value;
        }
        self.integers.retain(|path| path.follow(&file).is_none());
        merge(&mut self.merged, &file);
        Ok(file)
    }

    /// helm-controller merges `values` before this and again at the end.
    fn set(&mut self, reference: &Reference, path: &str, text: &str) -> Result<(), Problem> {
        let mut shared = self.merged.clone();
        merge(&mut shared, &self.own);
        let result = if reference.written["literal"].is_true() {
            strvals::set_literal(&mut shared, path, text)
        } else {
            strvals::set(&mut shared, path, text)
        };
        let integers = result.map_err(|fault| unassignable(&fault, reference))?;
        write_through(&mut self.own, &self.merged, &shared);
        for path in integers {
            let own = path.follow(&self.own);
            if own.is_none() || own == path.follow(&shared) {
                self.integers.push(path);
            }
        }
        self.merged = shared;
        Ok(())
    }
}

/// `values` win over a `targetPath`, but where Go shares them with the result: in a list, and in a mapping that no
/// earlier entry has.
fn write_through(own: &mut Value, earlier: &Value, edited: &Value) {
    let Value::Map(fields) = own else {
        return;
    };
    for (key, field) in fields.iter_mut() {
        let earlier = &earlier[key.as_str()];
        let edited = &edited[key.as_str()];
        match (&mut *field, edited) {
            (Value::Map(_), _) if earlier.as_map().is_some() => {
                write_through(field, earlier, edited)
            }
            (Value::Map(_), Value::Map(_)) => *field = edited.clone(),
            (Value::List(items), Value::List(others)) if items.len() == others.len() => {
                items.clone_from(others)
            }
            _ => {}
        }
    }
}

fn unassignable(fault: &Fault, reference: &Reference) -> Problem {
    let name = reference.name();
    match fault {
        Fault::Syntax => {
            let message = format!(
                "Flux reads `targetPath` and {name} as Helm's `--set` does, and that fails"
            );
            let hint = "if the value has a comma or starts with a brace, add `literal: true`";
            Problem::new(Code::InvalidSpec, message).hint(hint)
        }
        Fault::Collision => {
            let message = "`targetPath` leads through a value that has another type";
            Problem::new(Code::InvalidSpec, message)
        }
    }
}

pub fn is_whole_placeholder(text: &str) -> bool {
    let is_of_label = |character: char| character.is_ascii_alphanumeric() || character == '-';
    placeholder::is_in_text(text) && text.trim().chars().all(is_of_label)
}

fn without_placeholders(values: &Value) -> Value {
    let mut known = values.clone();
    known.map_strings(&|text| {
        if is_whole_placeholder(text) {
            String::new()
        } else {
            text.into()
        }
    });
    known
}

impl Reference<'_> {
    fn read(release: &Declared, index: usize) -> Result<Reference<'_>, Problem> {
        let field = |name: &str| format!("valuesFrom[{index}].{name}");
        let kind = release.required(&field("kind"))?;
        if !matches!(kind, "ConfigMap" | "Secret") {
            let problem = Problem::new(
                Code::InvalidSpec,
                format!("values cannot come from a `{kind}`"),
            );
            return Err(release.at(
                &field("kind"),
                problem.choose_from(kind, ["ConfigMap", "Secret"]),
            ));
        }
        Ok(Reference {
            written: &release.spec["valuesFrom"].items()[index],
            field: format!("spec.valuesFrom[{index}]"),
            holder: Id {
                of: GroupKind::parse(kind),
                namespace: release.id.namespace.clone(),
                name: release.required(&field("name"))?.into(),
            },
            key: release
                .optional(&field("valuesKey"))?
                .unwrap_or(DEFAULT_KEY.into()),
            target_path: release.optional(&field("targetPath"))?,
        })
    }

    fn name(&self) -> String {
        format!("`{}` of {}", self.key, self.holder)
    }

    fn content(&self, context: &Context) -> Result<Content, Problem> {
        let Some(holder) = context.surroundings.find(&self.holder) else {
            return Ok(Content::OnlyInCluster);
        };
        let mut entries = data::entries(&holder.object);
        if let Some(text) = entries.remove(&self.key) {
            return Ok(Content::Text(text));
        }
        if entries.is_empty() {
            return Ok(Content::OnlyInCluster);
        }
        if self.written["optional"].is_true() {
            return Ok(Content::Absent);
        }
        let message = format!("{} has no key `{}`", self.holder, self.key);
        let problem =
            Problem::new(Code::InvalidSpec, message).field(format!("{}.valuesKey", self.field));
        Err(problem.choose_from(&self.key, entries.keys().map(String::as_str)))
    }
}
