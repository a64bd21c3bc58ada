//! A compiled pattern, and all that can be done with one.

use std::fmt;
use std::rc::Rc;

use allocative::Allocative;
use anyhow::{anyhow, bail};
use regex::{Captures, Regex};
use starlark::environment::{Methods, MethodsBuilder};
use starlark::eval::Evaluator;
use starlark::values::none::NoneOr;
use starlark::values::tuple::AllocTuple;
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Value as Star, starlark_value,
};
use starlark::{StarlarkPagablePanic, methods_static, starlark_module, starlark_simple_value};

use super::compile::{compile, compile_anchored};
use super::found::{Match, Matches};
use super::template::Template;

/// It is known to be valid.
#[derive(Clone, Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
pub struct Pattern {
    source: String,
    flags: i32,
}

starlark_simple_value!(Pattern);
methods_static!(METHODS = methods);

#[starlark_value(type = "re.Pattern")]
impl<'v> StarlarkValue<'v> for Pattern {
    fn get_methods() -> Option<&'static Methods> {
        Some(METHODS.methods())
    }
}

#[starlark_module]
fn methods(builder: &mut MethodsBuilder) {
    #[starlark(attribute)]
    fn pattern(this: &Pattern) -> starlark::Result<String> {
        Ok(this.source.clone())
    }

    fn search(this: &Pattern, string: &str) -> anyhow::Result<NoneOr<Match>> {
        this.search(string)
    }

    fn r#match(this: &Pattern, string: &str) -> anyhow::Result<NoneOr<Match>> {
        this.match_start(string)
    }

    fn fullmatch(this: &Pattern, string: &str) -> anyhow::Result<NoneOr<Match>> {
        this.match_whole(string)
    }

    fn finditer(this: &Pattern, string: &str) -> anyhow::Result<Vec<Match>> {
        this.matches(string)
    }

    fn findall<'v>(this: &Pattern, string: &str, heap: Heap<'v>) -> anyhow::Result<Vec<Star<'v>>> {
        this.find_all(string, heap)
    }

    fn split(
        this: &Pattern,
        string: &str,
        #[starlark(default = 0)] maxsplit: usize,
    ) -> anyhow::Result<Vec<NoneOr<String>>> {
        this.split(string, maxsplit)
    }

    fn sub<'v>(
        this: &Pattern,
        repl: Star<'v>,
        string: &str,
        #[starlark(default = 0)] count: usize,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<String> {
        this.replace(repl, string, count, eval)
    }
}

impl Pattern {
    /// From a text, or from a compiled pattern.
    pub fn of(value: Star, flags: i32) -> anyhow::Result<Pattern> {
        let pattern = match (value.unpack_str(), Pattern::from_value(value)) {
            (Some(source), _) => Pattern {
                source: source.into(),
                flags,
            },
            (None, Some(compiled)) => Pattern {
                flags: compiled.flags | flags,
                ..compiled.clone()
            },
            (None, None) => bail!("a pattern must be a string, not `{}`", value.get_type()),
        };
        pattern.regex()?;
        Ok(pattern)
    }

    pub fn search(&self, text: &str) -> anyhow::Result<NoneOr<Match>> {
        let regex = self.regex()?;
        Ok(as_match(&regex, text, regex.captures(text)))
    }

    pub fn match_start(&self, text: &str) -> anyhow::Result<NoneOr<Match>> {
        let regex = self.regex()?;
        let leftmost = regex.captures(text);
        let at_start = leftmost.filter(|found| found.get_match().start() == 0);
        Ok(as_match(&regex, text, at_start))
    }

    pub fn match_whole(&self, text: &str) -> anyhow::Result<NoneOr<Match>> {
        let regex = compile_anchored(&self.source, self.flags)?;
        Ok(as_match(&regex, text, regex.captures(text)))
    }

    pub fn matches(&self, text: &str) -> anyhow::Result<Vec<Match>> {
        let regex = self.regex()?;
        let mut matches = Matches::new(&regex, text);
        Ok(each_match(&regex, text, 0)
            .map(|found| matches.make(&found))
            .collect())
    }

    /// For each match its text, or that of its one group, or a tuple of those of its groups.
    pub fn find_all<'v>(&self, text: &str, heap: Heap<'v>) -> anyhow::Result<Vec<Star<'v>>> {
        let regex = self.regex()?;
        let mut all = Vec::new();
        for found in each_match(&regex, text, 0) {
            let group = |number| found.get(number).map_or("", |group| group.as_str());
            all.push(match found.len() {
                1 => heap.alloc(group(0)),
                2 => heap.alloc(group(1)),
                count => heap.alloc(AllocTuple((1..count).map(group))),
            });
        }
        Ok(all)
    }

    /// What the groups match is among the pieces.
    pub fn split(&self, text: &str, most: usize) -> anyhow::Result<Vec<NoneOr<String>>> {
        let regex = self.regex()?;
        let mut pieces = Vec::new();
        let mut end = 0;
        for found in each_match(&regex, text, most) {
            pieces.push(NoneOr::Other(text[end..found.get_match().start()].into()));
            for group in found.iter().skip(1) {
                pieces.push(NoneOr::from_option(
                    group.map(|group| group.as_str().into()),
                ));
            }
            end = found.get_match().end();
        }
        pieces.push(NoneOr::Other(text[end..].into()));
        Ok(pieces)
    }

    /// `replacement` is a template, or a function of the match.
    pub fn replace<'v>(
        &self,
        replacement: Star<'v>,
        text: &str,
        most: usize,
        eval: &mut Evaluator<'v, '_, '_>,
    ) -> starlark::Result<String> {
        let regex = self.regex()?;
        let template = match replacement.unpack_str() {
            Some(written) => Some(Template::parse(written, &regex)?),
            None if replacement.get_type() == "function" => None,
            None => return Err(not_a_replacement(replacement)),
        };
        let mut matches = Matches::new(&regex, text);
        let mut replaced = String::new();
        let mut end = 0;
        for found in each_match(&regex, text, most) {
            replaced.push_str(&text[end..found.get_match().start()]);
            end = found.get_match().end();
            if let Some(template) = &template {
                template.write(&found, &mut replaced);
                continue;
            }
            let argument = eval.heap().alloc(matches.make(&found));
            let returned = eval.eval_function(replacement, &[argument], &[])?;
            replaced.push_str(
                returned
                    .unpack_str()
                    .ok_or_else(|| not_a_replacement(returned))?,
            );
        }
        replaced.push_str(&text[end..]);
        Ok(replaced)
    }

    fn regex(&self) -> anyhow::Result<Rc<Regex>> {
        compile(&self.source, self.flags)
    }
}

fn as_match(regex: &Regex, text: &str, found: Option<Captures>) -> NoneOr<Match> {
    NoneOr::from_option(found.map(|found| Matches::new(regex, text).make(&found)))
}

/// All of them if `most` is 0. Unlike the crate's own iterator, Python has an empty match right after another match.
fn each_match<'t>(regex: &Regex, text: &'t str, most: usize) -> impl Iterator<Item = Captures<'t>> {
    let mut start = Some(0);
    let all = std::iter::from_fn(move || {
        let found = regex.captures_at(text, start?)?;
        let whole = found.get_match();
        start = Some(whole.end());
        if whole.is_empty() {
            let next = text[whole.end()..].chars().next();
            start = next.map(|character| whole.end() + character.len_utf8());
        }
        Some(found)
    });
    all.take(if most == 0 { usize::MAX } else { most })
}

fn not_a_replacement(value: Star) -> starlark::Error {
    let found = value.get_type();
    anyhow!("a replacement must be a string, or a function that returns one; this is `{found}`")
        .into()
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "re.compile({:?})", self.source)
    }
}
