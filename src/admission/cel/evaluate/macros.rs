//! Runs the macros that bind variables.

use std::rc::Rc;

use super::{LIST_STEPS, Local, MOST_STEPS, Scope, Undecided};
use crate::admission::cel::Evaluation;
use crate::admission::cel::collections::{List, MapBuilder, UNORDERED};
use crate::admission::cel::datum::{Datum, NO_OVERLOAD, Outcome, Stop};
use crate::admission::cel::library::lists;
use crate::admission::cel::program::{Macro, MacroKind};

/// One run of a macro over a list or a map.
struct Loop<'s, 'a> {
    evaluation: &'s Evaluation<'a>,
    called: &'a Macro,
    range: Datum<'a>,
    length: usize,
    scope: Scope<'s, 'a>,
}

impl<'a> Evaluation<'a> {
    pub(super) fn expand(&self, called: &'a Macro, scope: Scope<'_, 'a>) -> Outcome<'a> {
        let range = self.evaluate(&called.range, scope)?;
        let length = match &range {
            _ if matches!(called.kind, MacroKind::OptMap | MacroKind::OptFlatMap) => {
                return self.map_optional(called, &range, scope);
            }
            Datum::List(list) if called.has_two_variables => list.ordered()?.len(),
            Datum::List(list) => list.len(),
            Datum::Map(map) => map.len(),
            _ => return Err(Stop::Error("a macro needs a list or a map")),
        };
        let each = Loop {
            evaluation: self,
            called,
            range,
            length,
            scope,
        };
        match called.kind {
            MacroKind::All | MacroKind::Exists => each.quantify(),
            MacroKind::ExistsOne => each.exists_one(),
            MacroKind::TransformMap | MacroKind::TransformMapEntry => each.build_map(),
            MacroKind::SortBy => each.sort(),
            _ => each.build_list(),
        }
    }

    fn map_optional(
        &self,
        called: &'a Macro,
        range: &Datum<'a>,
        outer: Scope<'_, 'a>,
    ) -> Outcome<'a> {
        let value = match range {
            Datum::Optional(Some(value)) => value.revealed(),
            Datum::Optional(None) => return Ok(Datum::Optional(None)),
            _ => return Err(NO_OVERLOAD),
        };
        let result = self.evaluate(&called.body, Some(&Local { value, outer }))?;
        if called.kind == MacroKind::OptFlatMap {
            return Ok(result);
        }
        Ok(Datum::optional(Some(result)))
    }
}

impl<'a> Loop<'_, 'a> {
    fn key(&self, position: usize) -> Outcome<'a> {
        match &self.range {
            Datum::Map(map) => map.key(position),
            Datum::List(list) if !self.called.has_two_variables => list.item(position),
            _ => Ok(Datum::count(position)),
        }
    }

    /// The body's value for one item, or `None` if the filter drops it.
    fn turn(&self, position: usize) -> Result<Option<Datum<'a>>, Stop<'a>> {
        // The server's own steps for the accumulator.
        self.evaluation.spend(3)?;
        let first = Local {
            value: self.key(position),
            outer: self.scope,
        };
        let value = match &self.range {
            Datum::Map(map) if self.called.has_two_variables => map.value(position),
            Datum::List(list) if self.called.has_two_variables => list.item(position),
            _ => return self.body(Some(&first)),
        };
        let outer = Some(&first);
        self.body(Some(&Local { value, outer }))
    }

    fn body(&self, scope: Scope<'_, 'a>) -> Result<Option<Datum<'a>>, Stop<'a>> {
        if let Some(filter) = &self.called.filter
            && !self.evaluation.test(filter, scope)?
        {
            return Ok(None);
        }
        self.evaluation.evaluate(&self.called.body, scope).map(Some)
    }

    fn holds(&self, position: usize) -> Result<bool, Stop<'a>> {
        self.turn(position)?.ok_or(NO_OVERLOAD)?.truth()
    }

    fn quantify(&self) -> Outcome<'a> {
        let decisive = self.called.kind == MacroKind::Exists;
        let mut undecided = Undecided(Ok(Datum::Bool(!decisive)));
        for position in 0..self.length {
            match self.holds(position) {
                Ok(truth) if truth == decisive => return Ok(Datum::Bool(truth)),
                Ok(_) => {}
                Err(stop) => undecided.note(stop)?,
            }
        }
        undecided.0
    }

    fn exists_one(&self) -> Outcome<'a> {
        let mut count = 0;
        for position in 0..self.length {
            if self.holds(position)? {
                count += 1;
            }
        }
        Ok(Datum::Bool(count == 1))
    }

    fn results(&self) -> Result<Vec<Datum<'a>>, Stop<'a>> {
        let mut items = Vec::new();
        for position in 0..self.length {
            if let Some(item) = self.turn(position)? {
                self.evaluation.spend(LIST_STEPS)?;
                items.push(item);
            }
        }
        Ok(items)
    }

    fn build_list(&self) -> Outcome<'a> {
        let items = self.results()?;
        match &self.range {
            Datum::List(list) => Ok(list.derive(items)),
            _ => Ok(Datum::List(List::Shuffled(Rc::new(items)))),
        }
    }

    fn sort(&self) -> Outcome<'a> {
        let Datum::List(list) = &self.range else {
            return Err(UNORDERED);
        };
        let keys = self.results()?;
        for key in &keys {
            self.evaluation.spend(key.weight(MOST_STEPS) * keys.len())?;
        }
        lists::sort_by_keys(list.ordered()?, &keys)
    }

    fn build_map(&self) -> Outcome<'a> {
        let mut map = MapBuilder::default();
        for position in 0..self.length {
            match self.turn(position)? {
                None => {}
                Some(value) if self.called.kind == MacroKind::TransformMap => {
                    self.insert(&mut map, self.key(position)?, value)?;
                }
                Some(Datum::Map(entries)) => {
                    for entry in 0..entries.len() {
                        self.insert(&mut map, entries.key(entry)?, entries.value(entry)?)?;
                    }
                }
                Some(_) => return Err(NO_OVERLOAD),
            }
        }
        Ok(map.finish())
    }

    fn insert(
        &self,
        map: &mut MapBuilder<'a>,
        key: Datum<'a>,
        value: Datum<'a>,
    ) -> Result<(), Stop<'a>> {
        self.evaluation
            .spend(key.weight(MOST_STEPS) + map.len() / 10)?;
        if !map.insert(key, value)? {
            return Err(Stop::Error("a key is inserted twice"));
        }
        Ok(())
    }
}
