//! What a Starlark kind can call. Nothing here reaches outside the repository.
#![expect(
    unsafe_code,
    reason = "deriving `ProvidesStaticType` implements an unsafe trait"
)]

use std::cell::RefCell;
use std::sync::LazyLock;

use anyhow::{Context as _, anyhow, bail};
use base64::Engine;
use starlark::any::ProvidesStaticType;
use starlark::environment::{Globals, GlobalsBuilder, LibraryExtension};
use starlark::eval::Evaluator;
use starlark::values::list::AllocList;
use starlark::values::none::NoneOr;
use starlark::values::structs::AllocStruct;
use starlark::values::{Heap, Value as Star};
use starlark::{PrintHandler, starlark_module};

use super::convert::{from_starlark, to_starlark};
use crate::input::Input;
use crate::logic::Context;
use crate::object::{GroupKind, Id, Scope, split_api_version};
use crate::text::shorten;
use crate::value::{Value, from_json};
use crate::{syntax, yaml};

const MOST_PRINTS: usize = 100;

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
    builder.with(hashes).build()
});

static METHODS: LazyLock<Globals> =
    LazyLock::new(|| GlobalsBuilder::new().with(ctx_methods).build());

/// What `ctx.get` and `ctx.list` read.
#[derive(ProvidesStaticType)]
pub struct Reach<'a>(pub Context<'a>);

#[derive(Default)]
pub struct Prints(pub RefCell<Vec<String>>);

impl PrintHandler for Prints {
    fn println(&self, text: &str) -> starlark::Result<()> {
        let mut lines = self.0.borrow_mut();
        if lines.len() < MOST_PRINTS {
            lines.push(shorten(text, 4000));
        }
        Ok(())
    }
}

pub fn ctx<'v>(heap: Heap<'v>, context: &Context) -> Star<'v> {
    let environment = context.environment;
    let data = [
        ("values", to_starlark(heap, &environment.values)),
        ("environment", heap.alloc(environment.name.as_str())),
    ];
    heap.alloc(AllocStruct(
        data.into_iter().chain(
            METHODS
                .iter()
                .map(|(name, method)| (name, method.to_value())),
        ),
    ))
}

fn data(value: Star) -> anyhow::Result<Value> {
    from_starlark(value).map_err(|why| anyhow!("the argument {why}"))
}

fn reach<'e>(
    eval: &Evaluator<'_, '_, 'e>,
    api_version: &str,
    kind: &str,
) -> anyhow::Result<(Context<'e>, GroupKind, Option<Scope>)> {
    let Reach(context) = eval
        .extra
        .and_then(|extra| extra.downcast_ref())
        .context("`ctx` works only within `expand`")?;
    let of = GroupKind::new(split_api_version(api_version).0, kind);
    let scope = context
        .kinds
        .get(&of)
        .map(|kind| kind.scope)
        .or_else(|| context.catalog.scope(&of));
    Ok((*context, of, scope))
}

fn shown<'v>(heap: Heap<'v>, context: &Context, input: &Input) -> Star<'v> {
    to_starlark(heap, &context.with_defaults(&input.object))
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
        let (context, of, scope) = reach(eval, api_version, kind)?;
        let found = match namespace
            .into_option()
            .filter(|_| scope != Some(Scope::Cluster))
        {
            Some(namespace) => context.inputs.get(&Id {
                of,
                namespace: namespace.into(),
                name: name.into(),
            }),
            None => ["", context.namespace].into_iter().find_map(|namespace| {
                context.inputs.get(&Id {
                    of: of.clone(),
                    namespace: namespace.into(),
                    name: name.into(),
                })
            }),
        };
        Ok(found.map_or(Star::new_none(), |input| {
            shown(eval.heap(), &context, input)
        }))
    }

    fn list<'v>(
        api_version: &str,
        kind: &str,
        #[starlark(default = NoneOr::None)] namespace: NoneOr<&str>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<Star<'v>> {
        let (context, of, scope) = reach(eval, api_version, kind)?;
        let inputs = context.inputs.list(
            &of,
            namespace
                .into_option()
                .filter(|_| scope != Some(Scope::Cluster)),
        );
        let heap = eval.heap();
        Ok(heap.alloc(AllocList(
            inputs.iter().map(|input| shown(heap, &context, input)),
        )))
    }
}

#[starlark_module]
fn json_module(builder: &mut GlobalsBuilder) {
    fn encode(#[starlark(require = pos)] value: Star) -> anyhow::Result<String> {
        Ok(data(value)?.to_string())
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

fn documents(text: &str) -> anyhow::Result<Vec<Value>> {
    let mut problems = Vec::new();
    // Parallel work would let this thread take on another parent in the middle of this one.
    let parse = |source| {
        let (document, found) = yaml::parse(source, yaml::Duplicates::Refuse);
        problems.extend(found);
        Some(document?.value)
    };
    let values = yaml::split("", text)
        .into_iter()
        .filter_map(parse)
        .collect();
    problems.first().map_or(Ok(values), |problem| {
        Err(anyhow!("invalid YAML: {}", problem.message))
    })
}

#[starlark_module]
fn yaml_module(builder: &mut GlobalsBuilder) {
    fn encode(#[starlark(require = pos)] value: Star) -> anyhow::Result<String> {
        Ok(yaml::emit(&data(value)?))
    }

    fn decode<'v>(
        #[starlark(require = pos)] text: &str,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        match &documents(text)?[..] {
            [] => Ok(Star::new_none()),
            [only] => Ok(to_starlark(heap, only)),
            _ => bail!("the text holds several documents; use `yaml.decode_all`"),
        }
    }

    fn decode_all<'v>(
        #[starlark(require = pos)] text: &str,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        Ok(to_starlark(heap, &documents(text)?.into()))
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
