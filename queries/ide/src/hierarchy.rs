//! Who calls a method, and what it calls, as dispatch resolves it.

use ir::{Location, Method};
use text_size::TextRange;

use crate::analysis::{FileCode, Unit, distinct};
use crate::names::{ancestors_at, name_at};
use crate::outline::signature_of;
use crate::reach::callees;
use crate::{Analysis, Position};

/// A definition, which stands for all the methods that it makes, or a top-level statement.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Callable {
    pub name: String,
    pub detail: String,
    pub location: Location,
    pub name_location: Location,
}

/// The calls between two definitions. The ranges are in the caller's file.
#[derive(Debug)]
pub struct CallGroup {
    pub other: Callable,
    pub ranges: Vec<TextRange>,
}

impl Analysis<'_> {
    /// The definition named at `position`, or those that the call there reaches.
    pub fn callables(self, position: Position) -> Vec<Callable> {
        let places = self.code(position.file).and_then(|code| {
            let definition = self.definition_named_at(&code, name_at(&code.tree, position.offset)?.range)?;
            Some(vec![self.narrow_to_name(code.location(definition.span.range))])
        });
        let places = places.unwrap_or_else(|| self.definitions(position));
        places.into_iter().filter_map(|place| self.callable_at(place)).collect()
    }

    /// `callee` is the `name_location` of a callable.
    pub fn incoming_calls(self, callee: Location) -> Vec<CallGroup> {
        let Some(callee) = self.callable_at(callee).map(|callable| callable.location) else { return Vec::new() };
        let mut calls = Vec::new();
        for code in self.workspace.files().into_iter().filter_map(|file| self.code(file.name)) {
            for unit in &code.units {
                for (range, _) in
                    self.calls_in(unit).filter(|&(_, method)| self.method_location(method) == Some(callee))
                {
                    calls.extend(self.caller_at(&code, range).map(|caller| (caller, range)));
                }
            }
        }
        grouped(calls)
    }

    /// `caller` is the `name_location` of a callable. Calls in its closures count as its own.
    pub fn outgoing_calls(self, caller: Location) -> Vec<CallGroup> {
        let range = self.callable_at(caller).and_then(|callable| callable.location.range);
        let (Some(code), Some(range)) = (self.code(caller.file), range) else { return Vec::new() };
        let units =
            code.units.iter().filter(|unit| unit.source.definition.range.is_some_and(|own| range.contains_range(own)));
        let calls = units.flat_map(|unit| self.calls_in(unit));
        grouped(calls.filter_map(|(range, method)| Some((self.callable_of(method)?, range))).collect())
    }

    /// The calls that are written out, without those that lowering adds around a definition.
    fn calls_in(self, unit: &Unit) -> impl Iterator<Item = (TextRange, Method)> {
        let stmts = self.frames(unit).iter().flat_map(|frame| unit.source.stmts.iter().zip(&frame.stmts));
        let written = stmts.filter_map(|(place, stmt)| Some((place.range?, stmt)));
        let written =
            written.filter(|(range, _)| unit.method().is_none() || Some(*range) != unit.source.definition.range);
        written.flat_map(|(range, stmt)| {
            callees(&stmt.info).into_iter().map(move |callee| (range, callee.instance.method))
        })
    }

    fn callable_of(self, method: Method) -> Option<Callable> {
        let location = self.method_location(method)?;
        let name_location = self.narrow_to_name(location);
        let name = world::method_def(self.db(), method).name.to_string();
        let detail = self.label(method, method.signature).text;
        self.written_definition(name_location).or(Some(Callable { name, detail, location, name_location }))
    }

    /// A place in an image is only a line, so the methods there are known through the source's calls of them.
    fn callable_at(self, name: Location) -> Option<Callable> {
        if self.workspace.file(name.file).is_some() {
            return self.written_definition(name);
        }
        let path = image::Image::source_path(name.file);
        let is_there = |place: Location| place.line == name.line && image::Image::source_path(place.file) == path;
        self.workspace.files().into_iter().filter_map(|file| self.code(file.name)).find_map(|code| {
            let mut called = code.units.iter().flat_map(|unit| self.calls_in(unit)).map(|(_, method)| method);
            self.callable_of(called.find(|&method| self.method_location(method).is_some_and(is_there))?)
        })
    }

    fn written_definition(self, name: Location) -> Option<Callable> {
        let code = self.code(name.file)?;
        Some(self.callable(&code, self.definition_named_at(&code, name.range?)?))
    }

    fn caller_at(self, code: &FileCode, call: TextRange) -> Option<Callable> {
        let around = ancestors_at(&code.tree, call.start());
        if let Some(definition) = around.iter().rfind(|node| signature_of(node).is_some() && node.span.range != call) {
            return Some(self.callable(code, definition));
        }
        let location = code.location(TextRange::default());
        let name = code.file.path().file_name()?.to_string_lossy().into();
        Some(Callable { name, detail: "top level".into(), location, name_location: location })
    }

    fn callable(self, code: &FileCode, definition: &syntax::Ast) -> Callable {
        let location = code.location(definition.span.range);
        let name_location = self.narrow_to_name(location);
        let name = code.text(name_location.range.unwrap_or_default()).into();
        Callable { name, detail: code.text(definition.args()[0].span.range).into(), location, name_location }
    }
}

fn grouped(calls: Vec<(Callable, TextRange)>) -> Vec<CallGroup> {
    let mut groups: indexmap::IndexMap<Callable, Vec<TextRange>> = Default::default();
    for (other, range) in distinct(calls) {
        groups.entry(other).or_default().push(range);
    }
    groups.into_iter().map(|(other, ranges)| CallGroup { other, ranges }).collect()
}
