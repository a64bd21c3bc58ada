//! `fail` and `warn`, with which logic finds fault with its parent.

use std::fmt;

use anyhow::{Context as _, bail};
use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::values::Value as Star;
use starlark::values::none::{NoneOr, NoneType};
use starlark::values::tuple::UnpackTuple;
use starlark::{ErrorKind, starlark_module};

use super::call::Call;
use super::convert::from_starlark;
use super::failure::{MOST_MESSAGE_CHARACTERS, origin};
use super::field;
use crate::problem::{Code, Problem};
use crate::text::shorten;
use crate::value::FieldPath;

const MOST_WARNINGS: usize = 100;

/// What `fail` raises.
#[derive(Debug)]
pub struct Refusal {
    message: String,
    /// In the parent. It is empty if none is named.
    pub field: FieldPath,
}

#[starlark_module]
pub fn functions(builder: &mut GlobalsBuilder) {
    fn fail<'v>(
        #[starlark(args)] words: UnpackTuple<Star<'v>>,
        #[starlark(require = named, default = NoneOr::None)] message: NoneOr<Star<'v>>,
        #[starlark(require = named, default = NoneOr::None)] field: NoneOr<Star<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<NoneType> {
        let field = named_or_second(field, &words);
        let refusal = Refusal {
            message: sentence(message, words),
            field: path_of(field, eval)?,
        };
        Err(starlark::Error::new_kind(ErrorKind::Fail(refusal.into())))
    }

    fn warn<'v>(
        #[starlark(args)] words: UnpackTuple<Star<'v>>,
        #[starlark(require = named, default = NoneOr::None)] message: NoneOr<Star<'v>>,
        #[starlark(require = named, default = NoneOr::None)] field: NoneOr<Star<'v>>,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> anyhow::Result<NoneType> {
        let field = named_or_second(field, &words);
        let message = sentence(message, words);
        if message.is_empty() {
            bail!("`warn` needs a message");
        }
        let call = Call::of(eval)
            .context("`warn` is about a parent, so it works only within `expand` or `extend`")?;
        let mut warnings = call.warnings.borrow_mut();
        if warnings.len() < MOST_WARNINGS {
            let message = shorten(&message, MOST_MESSAGE_CHARACTERS);
            let mut warning =
                Problem::new(Code::LogicWarning, message).field(path_of(field, eval)?);
            warning
                .notes
                .extend(eval.call_stack_top_location().as_ref().map(origin));
            warnings.push(warning);
        }
        Ok(NoneType)
    }
}

/// `fail("too large", "spec.size")` means a field. To Starlark that is a word of the message, and so it stays one.
fn named_or_second<'v>(named: NoneOr<Star<'v>>, words: &UnpackTuple<Star<'v>>) -> NoneOr<Star<'v>> {
    if let (NoneOr::None, [_, second]) = (named, &words.items[..])
        && second.unpack_str().is_some_and(field::is_whole_path)
    {
        return NoneOr::Other(*second);
    }
    named
}

/// Joins the arguments as `print` does.
fn sentence<'v>(named: NoneOr<Star<'v>>, positional: UnpackTuple<Star<'v>>) -> String {
    let arguments = named.into_option().into_iter().chain(positional.items);
    let words: Vec<String> = arguments.map(Star::to_str).collect();
    words.join(" ").trim().to_owned()
}

fn path_of(field: NoneOr<Star>, eval: &Evaluator) -> anyhow::Result<FieldPath> {
    let (NoneOr::Other(field), Some(call)) = (field, Call::of(eval)) else {
        return Ok(FieldPath::default());
    };
    if let Ok(written) = from_starlark(field)
        && let Some(path) = field::resolve(&written.value(), &call.arguments.value())
    {
        return Ok(path);
    }
    bail!(r#"`field` must be a path such as "spec.steps[0].name", or a list of keys and indices"#)
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Refusal {}
