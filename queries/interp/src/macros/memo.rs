//! Remembers the costly expansions of Julia's own macros, so that editing a function does not pay again for each
//! `@warn` in it. These run in a heap of their own and on plain syntax, so only what they asked of the world can
//! change their result. That is kept with each, and asked again.

use ir::{Instance, MethodOrigin, MethodTable};
use rustc_hash::FxHashMap;
use syntax::{Ast, Kind, Span};
use types::{Module, Ty, Value};
use world::{DispatchError, Reads};

use crate::Db;

/// An expansion that takes fewer steps is not worth its memory.
const MIN_STEPS: u64 = 500;
const MAX_ENTRIES: usize = 256;

#[derive(Default)]
pub struct Memo {
    expansions: FxHashMap<Key, Entry>,
}

struct Entry {
    result: Ast,
    reads: Reads,
    targets: Box<[(Ty, Result<Instance, DispatchError>)]>,
}

/// Equality ignores spans.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Key {
    module: Module,
    /// The macro, `__source__` and the arguments.
    call: Vec<Ast>,
}

impl Key {
    /// `None` if an argument holds an object or type, whose text depends on the world.
    pub fn new(function: &Value, module: Module, source: Ast, arguments: &[Ast]) -> Option<Self> {
        let is_plain = |node: &Ast| match &node.kind {
            Kind::Value(Value::Bits(ty, _)) => ty.name().is_some_and(|name| name.module() == Module::CORE),
            Kind::Value(_) => false,
            Kind::Quote(quoted) => quoted.as_symbol().is_some(),
            _ => true,
        };
        let call =
            [Ast::new(Kind::Value(function.clone()), Span::NONE), source].into_iter().chain(arguments.iter().cloned());
        arguments.iter().flat_map(Ast::descendants).all(is_plain).then(|| Self { module, call: call.collect() })
    }
}

impl Memo {
    /// The earlier result, with the spans of this call. The world records the reads that it took.
    pub(super) fn get(&self, db: &dyn Db, key: &Key) -> Option<Ast> {
        let (earlier, entry) = self.expansions.get_key_value(key).filter(|(_, entry)| entry.holds(db))?;
        db.world().repeat_reads(&entry.reads);
        let spans = |key: &Key| key.call.iter().flat_map(Ast::descendants).map(|node| node.span).collect::<Vec<_>>();
        let moves = spans(earlier).into_iter().zip(spans(key)).filter(|(old, _)| !old.is_none());
        Some(moved(&entry.result, &moves.collect()))
    }

    pub(super) fn insert(&mut self, db: &dyn Db, key: Key, result: &Ast, reads: Reads, steps: u64) {
        let runs_source = reads.methods.iter().any(|method| method.origin == MethodOrigin::Source);
        if steps < MIN_STEPS || runs_source || reads.is_reflective || !world::keeps_image_constants(db) {
            return;
        }
        if self.expansions.len() >= MAX_ENTRIES {
            self.expansions.clear();
        }
        let targets = reads.calls.iter().map(|&call| (call, world::dispatch(db, MethodTable::Global, call))).collect();
        self.expansions.insert(key, Entry { result: result.clone(), reads, targets });
    }
}

impl Entry {
    fn holds(&self, db: &dyn Db) -> bool {
        world::keeps_image_constants(db)
            && self.reads.bindings.iter().all(|(&global, &old)| world::resolve_global(db, global) == old)
            && self.reads.meanings.iter().all(|(&global, &old)| world::meaning(db, global) == old)
            && self.targets.iter().all(|&(call, old)| world::dispatch(db, MethodTable::Global, call) == old)
    }
}

fn moved(ast: &Ast, spans: &FxHashMap<Span, Span>) -> Ast {
    let span = spans.get(&ast.span).copied().unwrap_or(Span::NONE);
    super::deeper(|| match &ast.kind {
        Kind::Quote(quoted) => Ast::quote(moved(quoted, spans)).with_span(span),
        _ => ast.with_args(ast.args().iter().map(|arg| moved(arg, spans))).with_span(span),
    })
}
