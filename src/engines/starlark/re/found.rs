//! A match, with the methods of Python's.

use std::collections::BTreeMap;
use std::fmt;

use allocative::Allocative;
use anyhow::bail;
use regex::{Captures, Regex};
use starlark::environment::{Methods, MethodsBuilder};
use starlark::values::dict::AllocDict;
use starlark::values::tuple::{AllocTuple, UnpackTuple};
use starlark::values::{
    Heap, NoSerialize, ProvidesStaticType, StarlarkValue, Value as Star, starlark_value,
};
use starlark::{StarlarkPagablePanic, methods_static, starlark_module, starlark_simple_value};

#[derive(Debug, ProvidesStaticType, NoSerialize, StarlarkPagablePanic, Allocative)]
pub struct Match {
    /// The first is the whole match. One that took no part in it is `None`.
    groups: Vec<Option<Group>>,
    numbers_by_name: BTreeMap<String, usize>,
}

#[derive(Debug, Allocative)]
struct Group {
    text: String,
    span: Span,
}

/// In characters, by which Starlark indexes a string.
#[derive(Clone, Copy, Debug, Allocative)]
struct Span {
    start: i64,
    end: i64,
}

/// Makes the matches of one text, from left to right, without counting its characters anew for each.
pub struct Matches<'a> {
    regex: &'a Regex,
    text: &'a str,
    bytes_counted: usize,
    characters_counted: usize,
}

starlark_simple_value!(Match);
methods_static!(METHODS = methods);

#[starlark_value(type = "re.Match")]
impl<'v> StarlarkValue<'v> for Match {
    fn get_methods() -> Option<&'static Methods> {
        Some(METHODS.methods())
    }

    fn at(&self, group: Star<'v>, heap: Heap<'v>) -> starlark::Result<Star<'v>> {
        Ok(self.text_or(self.number(Some(group))?, None, heap))
    }
}

#[starlark_module]
fn methods(builder: &mut MethodsBuilder) {
    fn group<'v>(
        this: &Match,
        #[starlark(args)] groups: UnpackTuple<Star<'v>>,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        let mut texts = Vec::new();
        for group in groups.items {
            texts.push(this.text_or(this.number(Some(group))?, None, heap));
        }
        Ok(match texts[..] {
            [] => this.text_or(0, None, heap),
            [only] => only,
            _ => heap.alloc(AllocTuple(texts)),
        })
    }

    fn groups<'v>(
        this: &Match,
        default: Option<Star<'v>>,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        let texts = (1..this.groups.len()).map(|number| this.text_or(number, default, heap));
        Ok(heap.alloc(AllocTuple(texts)))
    }

    fn groupdict<'v>(
        this: &Match,
        default: Option<Star<'v>>,
        heap: Heap<'v>,
    ) -> anyhow::Result<Star<'v>> {
        let mut texts = Vec::new();
        for (name, number) in &this.numbers_by_name {
            texts.push((name.as_str(), this.text_or(*number, default, heap)));
        }
        Ok(heap.alloc(AllocDict(texts)))
    }

    fn start(this: &Match, group: Option<Star>) -> anyhow::Result<i64> {
        Ok(this.span(group)?.start)
    }

    fn end(this: &Match, group: Option<Star>) -> anyhow::Result<i64> {
        Ok(this.span(group)?.end)
    }

    fn span(this: &Match, group: Option<Star>) -> anyhow::Result<(i64, i64)> {
        let Span { start, end } = this.span(group)?;
        Ok((start, end))
    }
}

impl Match {
    /// `group` is a number or a name. Without one, the whole match is meant.
    fn number(&self, group: Option<Star>) -> anyhow::Result<usize> {
        let Some(group) = group else {
            return Ok(0);
        };
        let number = match group.unpack_str() {
            Some(name) => self.numbers_by_name.get(name).copied(),
            None => group.unpack_i32().and_then(|number| number.try_into().ok()),
        };
        match number {
            Some(number) if number < self.groups.len() => Ok(number),
            _ => bail!("the pattern has no group `{}`", group.to_str()),
        }
    }

    fn text_or<'v>(&self, number: usize, default: Option<Star<'v>>, heap: Heap<'v>) -> Star<'v> {
        match &self.groups[number] {
            Some(group) => heap.alloc(group.text.as_str()),
            None => default.unwrap_or(Star::new_none()),
        }
    }

    fn span(&self, group: Option<Star>) -> anyhow::Result<Span> {
        match &self.groups[self.number(group)?] {
            Some(group) => Ok(group.span),
            None => Ok(Span { start: -1, end: -1 }),
        }
    }
}

impl<'a> Matches<'a> {
    pub fn new(regex: &'a Regex, text: &'a str) -> Matches<'a> {
        Matches {
            regex,
            text,
            bytes_counted: 0,
            characters_counted: 0,
        }
    }

    pub fn make(&mut self, captures: &Captures) -> Match {
        let start = captures.get_match().start();
        self.characters_counted = self.characters_before(start);
        self.bytes_counted = start;
        let mut groups = Vec::new();
        for group in captures.iter() {
            groups.push(group.map(|group| self.group(group)));
        }
        let mut numbers_by_name = BTreeMap::new();
        for (number, name) in self.regex.capture_names().enumerate() {
            if let Some(name) = name {
                numbers_by_name.insert(name.to_owned(), number);
            }
        }
        Match {
            groups,
            numbers_by_name,
        }
    }

    fn group(&self, found: regex::Match) -> Group {
        let span = Span {
            start: self.characters_before(found.start()) as i64,
            end: self.characters_before(found.end()) as i64,
        };
        Group {
            text: found.as_str().into(),
            span,
        }
    }

    fn characters_before(&self, offset: usize) -> usize {
        self.characters_counted + self.text[self.bytes_counted..offset].chars().count()
    }
}

impl fmt::Display for Match {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let text = self.groups[0].as_ref().map_or("", |whole| &whole.text);
        write!(f, "<re.Match {text:?}>")
    }
}
