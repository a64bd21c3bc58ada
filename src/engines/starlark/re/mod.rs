//! `re`: Python's functions for regular expressions, on the regex crate, whose searches take linear time.

mod compile;
mod found;
mod pattern;
mod template;

use starlark::environment::GlobalsBuilder;
use starlark::eval::Evaluator;
use starlark::starlark_module;
use starlark::values::none::NoneOr;
use starlark::values::{Heap, Value as Star};

use self::found::Match;
use self::pattern::Pattern;

pub fn module(builder: &mut GlobalsBuilder) {
    for flag in compile::FLAGS {
        builder.set(flag.short_name, flag.bit);
        builder.set(flag.name, flag.bit);
    }
    functions(builder);
}

#[starlark_module]
fn functions(builder: &mut GlobalsBuilder) {
    fn compile(pattern: Star, #[starlark(default = 0)] flags: i32) -> anyhow::Result<Pattern> {
        Pattern::of(pattern, flags)
    }

    fn search(
        pattern: Star,
        string: &str,
        #[starlark(default = 0)] flags: i32,
    ) -> anyhow::Result<NoneOr<Match>> {
        Pattern::of(pattern, flags)?.search(string)
    }

    fn r#match(
        pattern: Star,
        string: &str,
        #[starlark(default = 0)] flags: i32,
    ) -> anyhow::Result<NoneOr<Match>> {
        Pattern::of(pattern, flags)?.match_start(string)
    }

    fn fullmatch(
        pattern: Star,
        string: &str,
        #[starlark(default = 0)] flags: i32,
    ) -> anyhow::Result<NoneOr<Match>> {
        Pattern::of(pattern, flags)?.match_whole(string)
    }

    fn finditer(
        pattern: Star,
        string: &str,
        #[starlark(default = 0)] flags: i32,
    ) -> anyhow::Result<Vec<Match>> {
        Pattern::of(pattern, flags)?.matches(string)
    }

    fn findall<'v>(
        pattern: Star<'v>,
        string: &str,
        #[starlark(default = 0)] flags: i32,
        heap: Heap<'v>,
    ) -> anyhow::Result<Vec<Star<'v>>> {
        Pattern::of(pattern, flags)?.find_all(string, heap)
    }

    fn split(
        pattern: Star,
        string: &str,
        #[starlark(default = 0)] maxsplit: usize,
        #[starlark(default = 0)] flags: i32,
    ) -> anyhow::Result<Vec<NoneOr<String>>> {
        Pattern::of(pattern, flags)?.split(string, maxsplit)
    }

    fn sub<'v>(
        pattern: Star<'v>,
        repl: Star<'v>,
        string: &str,
        #[starlark(default = 0)] count: usize,
        #[starlark(default = 0)] flags: i32,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<String> {
        Pattern::of(pattern, flags)?.replace(repl, string, count, eval)
    }

    fn escape(pattern: &str) -> anyhow::Result<String> {
        let mut escaped = String::new();
        for character in regex::escape(pattern).chars() {
            // `re.VERBOSE` would pass over it.
            if character.is_ascii_whitespace() {
                escaped.push('\\');
            }
            escaped.push(character);
        }
        Ok(escaped)
    }
}
