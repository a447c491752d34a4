//! A method's code at each stage, as text.

mod losses;
mod lowered;
mod source;

use std::cmp::Reverse;
use std::ops::Range;

use ir::{Inference, Instance, MethodTable, Specialization};
use load::Workspace;
use syntax::{Ast, Head, Span};
use text_size::TextSize;
use types::{GlobalRef, Module, Symbol, Ty, Value};

use crate::analysis::{FileCode, Unit};
use crate::names::ancestors_at;
use crate::{Analysis, Cache, Position};

/// Union splitting keeps unions up to this size cheap.
const SMALL_UNION: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// With the inferred types, and notes on where precision is lost.
    Source,
    Lowered,
    Typed,
    Optimized,
}

/// How much a type tells the compiler, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stability {
    Concrete,
    SmallUnion,
    Abstract,
}

impl Stability {
    pub fn of(ty: Ty) -> Self {
        let is_concrete = |member: &Ty| (member.is_concrete() || member.is_dispatch_element()) && *member != Ty::BOX;
        match ty.members() {
            members if !members.iter().all(is_concrete) || members.len() > SMALL_UNION => Self::Abstract,
            [] | [_] => Self::Concrete,
            _ => Self::SmallUnion,
        }
    }
}

#[derive(Debug, Default)]
pub struct Listing {
    pub text: String,
    /// The bytes of `text` that show an inferred type, in order.
    pub types: Vec<(Range<usize>, Stability)>,
}

impl Listing {
    fn push(&mut self, text: &str) {
        self.text += text;
    }

    fn push_type(&mut self, text: &str, stability: Stability) {
        self.types.push((self.text.len()..self.text.len() + text.len(), stability));
        self.text += text;
    }
}

impl Analysis<'_> {
    /// The code of every method that a call matches. `None` if there is none.
    pub fn code_of_call(self, signature: Ty, table: MethodTable, stage: Stage) -> Option<Listing> {
        let matches = world::method_matches(self.db(), table, signature, world::NO_LIMIT)?;
        self.listing(matches.matches.iter().map(|matched| matched.instance), table, stage)
    }

    pub fn is_in_method(self, position: Position) -> bool {
        self.code(position.file).is_some_and(|code| method_at(&code, position.offset).is_some())
    }

    pub fn is_in_macro_call(self, position: Position) -> bool {
        self.code(position.file).is_some_and(|code| macro_call_at(&code, position.offset).is_some())
    }

    /// The code of the definition around `position`, in each specialization that the workspace calls.
    pub fn code_at(self, position: Position, stage: Stage) -> Option<Listing> {
        let code = self.code(position.file)?;
        let unit = method_at(&code, position.offset)?;
        let count = if stage == Stage::Lowered { 1 } else { usize::MAX };
        self.listing(
            self.frames(unit).iter().take(count).map(|frame| frame.specialization.instance),
            MethodTable::Global,
            stage,
        )
    }

    fn listing(self, instances: impl Iterator<Item = Instance>, table: MethodTable, stage: Stage) -> Option<Listing> {
        let mut listing = Listing::default();
        for instance in instances {
            listing.push(if listing.text.is_empty() { "" } else { "\n" });
            let specialization = Specialization::general(instance, table);
            let signature = if stage == Stage::Lowered { instance.method.signature } else { instance.signature };
            listing.push(&self.label(instance.method, signature).text);
            if stage != Stage::Lowered {
                listing.push(" -> ");
                self.push_type(&mut listing, "", lattice::widenconst(infer::summary(self.db(), specialization).result));
            }
            if let Some(place) = self.method_location(instance.method) {
                listing.push(&format!("  # {}", self.short_place(place)));
            }
            listing.push("\n");
            match stage {
                Stage::Source => self.write_source(&mut listing, infer::infer(self.db(), specialization)),
                Stage::Lowered => self.write_lowered(&mut listing, instance.method),
                Stage::Typed => self.write_typed(&mut listing, infer::infer(self.db(), specialization)),
                Stage::Optimized => self.write_optimized(&mut listing, specialization),
            }
        }
        (!listing.text.is_empty()).then_some(listing)
    }

    fn push_type(self, listing: &mut Listing, prefix: &str, ty: Ty) {
        listing.push_type(&format!("{prefix}{}", self.show(ty)), Stability::of(ty));
    }

    /// A generated body has no source map of its own.
    fn source_map_of(self, frame: &Inference) -> Option<triomphe::Arc<ir::SourceMap>> {
        let method = frame.specialization.instance.method;
        let is_written = world::inferred_body(self.db(), method).is_some_and(|body| *body == frame.body);
        world::method_source(self.db(), method).filter(|_| is_written)
    }
}

/// Of the methods that the innermost definition makes, the one with the body: it has the most names.
fn method_at(code: &FileCode, offset: TextSize) -> Option<&Unit> {
    let methods = code.units.iter().filter(|unit| unit.method().is_some());
    let around = methods.filter_map(|unit| {
        Some((unit, unit.source.definition.range.filter(|range| range.contains_inclusive(offset))?))
    });
    around.min_by_key(|(unit, range)| (range.len(), Reverse(unit.source.occurrences.len()))).map(|(unit, _)| unit)
}

/// A docstring or a command is a macro call too, but not one that is written.
fn macro_call_at(code: &FileCode, offset: TextSize) -> Option<&Ast> {
    let is_written = |node: &&Ast| {
        node.args_of(Head::MacroCall).is_some_and(|args| !matches!(args[0].kind, syntax::Kind::GlobalRef(_)))
    };
    ancestors_at(&code.tree, offset).into_iter().rfind(is_written)
}

/// The innermost macro call around `position`, fully expanded and printed by Julia's own `show` in the sandbox.
pub fn expand_macro(workspace: &mut Workspace, cache: &mut Cache, position: Position) -> Result<String, String> {
    let analysis = Analysis::new(workspace, cache);
    let code = analysis.code(position.file).ok_or("this file is not loaded")?;
    let module = analysis.module_at(position.file, position.offset);
    let call = macro_call_at(&code, position.offset).ok_or("there is no macro call here")?;
    let base = |name, argument: Vec<Ast>| {
        Ast::call(Ast::global_ref(GlobalRef::new(Module::BASE, Symbol::new(name)), Span::NONE), argument, Span::NONE)
    };
    let scope = Ast::new(syntax::Kind::Value(Value::Module(module)), Span::NONE);
    let expanded = base("macroexpand", vec![scope, Ast::quote(call.clone())]);
    let printed = workspace.evaluate(module, &base("string", vec![base("remove_linenums!", vec![expanded])]));
    cache.forget();
    Ok(String::from_utf8_lossy(printed.map_err(|failure| failure.message)?.as_bytes().unwrap_or_default()).into())
}
