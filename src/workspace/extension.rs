//! Gives a kind what its `extend` names.

use std::sync::Arc;

use crate::config::{Engine, Extension, KindConfig, Place};
use crate::engines::{Extended, Starlark};
use crate::logic::{Kind, ParentSchema, SpecSchema};
use crate::object::GroupKind;
use crate::problem::{Code, Problem, has_errors};
use crate::schema::{AddedFields, Catalog, Dialect, idle_parts};
use crate::tree::{self, Tree};
use crate::value::{Value, value};
use crate::yaml;

/// Loads the extension of one entry of `kinds`.
pub struct Extender<'a> {
    pub of: &'a GroupKind,
    pub config: &'a KindConfig,
    /// Those of the kind, which `ref` or `from` may name.
    pub files: &'a dyn Tree,
    /// This repository's, as they are today.
    pub own_files: &'a dyn Tree,
    pub catalog: &'a Catalog,
}

impl Extender<'_> {
    pub fn extend(&self, mut kind: Kind) -> Result<Kind, Vec<Problem>> {
        let Some(Extension {
            starlark,
            schema,
            place,
        }) = &self.config.extension
        else {
            return Ok(kind);
        };
        let mut extended = Extended {
            engine: kind.logic.clone(),
            starlark: None,
            hidden_fields: Vec::new(),
            further_checks: None,
            schema_note: None,
            preview_note: None,
        };
        if let Some(file) = starlark {
            kind.warnings
                .extend(self.passed_over(file, &place.below("starlark")));
            let loaded = Starlark::load_extension(self.tree_with(file), file)
                .map_err(|problem| place.below("starlark").blame(problem))?;
            extended.starlark = Some(loaded);
            extended.preview_note = self.not_run_by_controller();
        }
        if let Some(file) = schema {
            let place = place.below("schema");
            if self.catalog.release().has(self.of) {
                let message = format!(
                    "`{}` is Kubernetes' own, so it can have no more fields",
                    self.of
                );
                return Err(place.error(message).hint("use an annotation").into());
            }
            kind.warnings.extend(self.passed_over(file, &place));
            let bytes = tree::read_inside(self.tree_with(file), file)
                .map_err(|problem| place.blame(problem))?;
            let document = yaml::read_one(file, &bytes)?;
            let idle: Vec<Problem> = idle_parts(&document.value)
                .into_iter()
                .map(|problem| document.source.place(problem))
                .collect();
            if has_errors(&idle) {
                return Err(idle);
            }
            kind.warnings.extend(idle);
            self.add_fields(document.value, &mut kind, &mut extended)
                .map_err(|problem| document.source.place(problem))?;
        }
        kind.logic = Arc::new(extended);
        Ok(kind)
    }

    /// A kind from another repository is as likely to be extended here as there.
    fn tree_with(&self, file: &str) -> &dyn Tree {
        let has_file = |tree: &dyn Tree| matches!(tree.entry(file), Ok(Some(_)));
        if self.config.source.is_some() && !has_file(self.files) && has_file(self.own_files) {
            return self.own_files;
        }
        self.files
    }

    /// A new release of the other repository may bring a file of the same name, which would replace ours in silence.
    fn passed_over(&self, file: &str, place: &Place) -> Option<Problem> {
        self.config.source.as_ref()?;
        let theirs = tree::read_inside(self.files, file).ok()?;
        let ours = tree::read_inside(self.own_files, file).ok()?;
        if ours == theirs {
            return None;
        }
        let message = format!(
            "this repository's `{file}` is not used, as the one in `from` has that path too"
        );
        let warning = Problem::warning(Code::Config, message);
        Some(place.blame(warning.hint("rename yours to use it, or delete it")))
    }

    /// A problem's path points into `schema`.
    fn add_fields(
        &self,
        schema: Value,
        kind: &mut Kind,
        extended: &mut Extended,
    ) -> Result<(), Problem> {
        let added = AddedFields::read(schema)?;
        if kind.builtin.is_some() {
            extended.hidden_fields = added.names();
        }
        let any_spec = value!({"type": "object"});
        kind.schema = match &kind.schema {
            ParentSchema::Spec(spec) => {
                let schema = self.add_to_version(&added, spec, extended)?;
                ParentSchema::lazily(|| schema)
            }
            ParentSchema::Versions(versions) => ParentSchema::Versions(
                versions.with_schemas(|spec| self.add_to_version(&added, spec, extended))?,
            ),
            ParentSchema::Crd(catalog) => {
                extended.further_checks = Some(added.on_their_own()?);
                ParentSchema::Crd(self.add_to_crd(&added, catalog)?)
            }
            ParentSchema::OwnChecks => self.add_to_spec(&added, &any_spec)?,
            ParentSchema::None => {
                extended.schema_note = Some(self.only_added_fields_are_checked());
                self.add_to_spec(&added, &any_spec)?
            }
            ParentSchema::Unloaded => ParentSchema::Unloaded,
        };
        Ok(())
    }

    fn add_to_version(
        &self,
        added: &AddedFields,
        schema: &SpecSchema,
        extended: &mut Extended,
    ) -> Result<SpecSchema, Problem> {
        let release = self.catalog.release();
        if schema.of_parent.dialect() == Dialect::Structural {
            extended.further_checks = Some(added.on_their_own()?);
            let whole = added.add_to_structural(&schema.whole(), &self.of.kind)?;
            return SpecSchema::from_crd(whole, release);
        }
        let source = added.add_to_json_schema(&schema.source, &self.of.kind)?;
        schema.with_source(source, release)
    }

    fn add_to_spec(&self, added: &AddedFields, spec: &Value) -> Result<ParentSchema, Problem> {
        let source = added.add_to_json_schema(spec, &self.of.kind)?;
        let schema = SpecSchema::compile(source, self.catalog.release())?;
        Ok(ParentSchema::lazily(|| schema))
    }

    /// Only this kind's parents are judged by the result. The cluster's CRD stays what it is.
    fn add_to_crd(&self, added: &AddedFields, catalog: &Catalog) -> Result<Catalog, Problem> {
        let mut extended = catalog.clone();
        if let Some(crd) = catalog.crd(self.of) {
            let crd = crd.with_schemas(|schema| added.add_to_structural(schema, &self.of.kind))?;
            extended.add(Arc::new(crd));
        }
        Ok(extended)
    }

    /// A built-in kind's controller, or one in Starlark, is `beget serve`, which does run it.
    fn not_run_by_controller(&self) -> Option<Problem> {
        if matches!(self.config.engine, Engine::Builtin(_) | Engine::Starlark(_)) {
            return None;
        }
        let message = format!(
            "the preview of `{}` shows the changes of its extension, which only beget runs",
            self.of
        );
        let note = Problem::new(Code::NotChecked, message).field("kind");
        Some(
            note.hint(
                "they reach the cluster once the preview ends, or if `beget serve` is the hook",
            ),
        )
    }

    fn only_added_fields_are_checked(&self) -> Problem {
        let message = format!(
            "parents of `{}` are checked only for the fields of its extension, as it has no schema",
            self.of
        );
        Problem::new(Code::NoSchema, message)
            .hint("give the kind a `schema` in beget.yaml, or put its CRD in `crds`")
    }
}
