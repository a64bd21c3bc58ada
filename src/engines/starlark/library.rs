//! What a Starlark kind can call. Nothing here reaches outside the repository.

use std::sync::LazyLock;

use anyhow::{Context as _, anyhow, bail};
use base64::Engine;
use starlark::environment::{Globals, GlobalsBuilder, LibraryExtension};
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::list::AllocList;
use starlark::values::none::NoneOr;
use starlark::values::structs::AllocStruct;
use starlark::values::{Heap, Value as Star};

use super::call::{Call, Lists};
use super::convert::{from_starlark, to_starlark};
use super::host::Listed;
use super::protocol::{Query, Setting};
use super::quantity::QuantityModule;
use super::{complaints, host, re, shift};
use crate::logic::compact::Compact;
use crate::value::{Value, from_json};
use crate::{syntax, yaml};

pub static GLOBALS: LazyLock<Globals> = LazyLock::new(|| {
    use LibraryExtension::{
        EnumType, Filter, Map, Partial, Print, RecordType, SetType, StructType, Typing,
    };
    let mut builder = GlobalsBuilder::extended_by(&[
        StructType, RecordType, EnumType, Map, Filter, Partial, Print, Typing, SetType,
    ]);
    builder.namespace("json", json_module);
    builder.namespace("yaml", yaml_module);
    builder.namespace("base64", base64_module);
    builder.namespace("re", re::module);
    builder.set("quantity", QuantityModule);
    shift::functions(&mut builder);
    // This replaces the standard `fail`.
    builder.with(complaints::functions).with(hashes).build()
});

static CTX_METHODS: LazyLock<Globals> =
    LazyLock::new(|| GlobalsBuilder::new().with(ctx_methods).build());

/// The last argument of `expand` and `extend`.
pub fn ctx<'v>(heap: Heap<'v>, setting: &Setting) -> Star<'v> {
    let fields = [
        ("values", to_starlark(heap, &setting.values.value())),
        ("environment", heap.alloc(setting.environment.as_str())),
    ];
    let methods = CTX_METHODS
        .iter()
        .map(|(name, method)| (name, method.to_value()));
    heap.alloc(AllocStruct(fields.into_iter().chain(methods)))
}

#[starlark_module]
fn ctx_methods(builder: &mut GlobalsBuilder) {
    fn get<'v>(
        api_version: &str,
        kind: &str,
        name: &str,
        #[starlark(default = NoneOr::None)] namespace: NoneOr<&str>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Star<'v>> {
        let query = Query::new(api_version, kind, namespace.into_option());
        let input = host::current().get(query, name);
        Ok(to_starlark(eval.heap(), &input))
    }

    fn list<'v>(
        api_version: &str,
        kind: &str,
        #[starlark(default = NoneOr::None)] namespace: NoneOr<&str>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Star<'v>> {
        let query = Query::new(api_version, kind, namespace.into_option());
        let heap = eval.heap();
        let kept = match host::current().list(query) {
            Listed::Few(inputs) => return Ok(copy_of(&inputs, heap)),
            Listed::Many(kept) => kept,
        };
        match Call::of(eval) {
            Some(call) if call.lists.get() != Lists::Copied => {
                call.lists.set(Lists::Shared);
                Ok(heap.access_owned_frozen_value(kept.shared()))
            }
            _ => Ok(copy_of(&kept.inputs, heap)),
        }
    }
}

fn copy_of<'v>(inputs: &Compact, heap: Heap<'v>) -> Star<'v> {
    let items = inputs.values().map(|input| to_starlark(heap, &input));
    heap.alloc(AllocList(items))
}

fn argument_as_data(value: Star) -> anyhow::Result<Value> {
    let compact = from_starlark(value).map_err(|error| anyhow!("the argument {error}"))?;
    Ok(compact.value())
}

#[starlark_module]
fn json_module(builder: &mut GlobalsBuilder) {
    fn encode(#[starlark(require = pos)] value: Star) -> anyhow::Result<String> {
        Ok(argument_as_data(value)?.to_string())
    }

    fn indent(#[starlark(require = pos)] text: &str) -> anyhow::Result<String> {
        Ok(serde_json::to_string_pretty(&from_json(text.as_bytes())?)?)
    }

    fn decode<'v>(
        #[starlark(require = pos)] text: &str,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        Ok(to_starlark(heap, &from_json(text.as_bytes())?))
    }
}

/// It parses one document after another, as a worker has no threads to spare.
fn yaml_documents(text: &str) -> anyhow::Result<Vec<Value>> {
    let mut values = Vec::new();
    let mut load = yaml::Load::default();
    for source in yaml::split("", text) {
        let parsed = yaml::parse(source, yaml::Duplicates::Refuse);
        if let Some(problem) = parsed.problems.first() {
            bail!("{}", problem.message);
        }
        load.add(parsed.load);
        if let Err(excess) = yaml::Limit::DOCUMENT.check(&load) {
            bail!("{}", excess.message);
        }
        if let Some(document) = parsed.document {
            values.push(document.value);
        }
    }
    Ok(values)
}

#[starlark_module]
fn yaml_module(builder: &mut GlobalsBuilder) {
    fn encode(#[starlark(require = pos)] value: Star) -> anyhow::Result<String> {
        Ok(yaml::emit(&argument_as_data(value)?))
    }

    fn decode<'v>(
        #[starlark(require = pos)] text: &str,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        match &yaml_documents(text)?[..] {
            [] => Ok(Star::new_none()),
            [only] => Ok(to_starlark(heap, only)),
            _ => bail!("the text holds several documents; use `yaml.decode_all`"),
        }
    }

    fn decode_all<'v>(
        #[starlark(require = pos)] text: &str,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        Ok(to_starlark(heap, &yaml_documents(text)?.into()))
    }
}

#[starlark_module]
fn base64_module(builder: &mut GlobalsBuilder) {
    fn encode(#[starlark(require = pos)] text: &str) -> anyhow::Result<String> {
        Ok(base64::engine::general_purpose::STANDARD.encode(text))
    }

    fn decode(#[starlark(require = pos)] text: &str) -> anyhow::Result<String> {
        syntax::base64(text)
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .context("this is not the base64 of a UTF-8 text")
    }
}

#[starlark_module]
fn hashes(builder: &mut GlobalsBuilder) {
    fn sha256(#[starlark(require = pos)] text: &str) -> anyhow::Result<String> {
        Ok(crate::digest::sha256(text))
    }
}
