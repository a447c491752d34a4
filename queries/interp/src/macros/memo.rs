//! Remembers the costly expansions of Julia's own macros, so that editing a function does not pay again for each
//! `@warn` in it. These run in a heap of their own and on plain syntax, so no edit can change their result.

use rustc_hash::FxHashMap;
use syntax::{Ast, Kind, Span};
use types::{Module, Value};

/// An expansion that takes fewer steps is not worth its memory.
const MIN_STEPS: u64 = 500;
const MAX_ENTRIES: usize = 2048;

#[derive(Default)]
pub struct Memo {
    expansions: FxHashMap<Key, Ast>,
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
    /// The earlier result, with the spans of this call.
    pub(super) fn get(&self, key: &Key) -> Option<Ast> {
        let (earlier, result) = self.expansions.get_key_value(key)?;
        let spans = |key: &Key| key.call.iter().flat_map(Ast::descendants).map(|node| node.span).collect::<Vec<_>>();
        Some(moved(result, &spans(earlier).into_iter().zip(spans(key)).filter(|(old, _)| !old.is_none()).collect()))
    }

    pub(super) fn insert(&mut self, key: Key, result: &Ast, steps: u64) {
        if steps >= MIN_STEPS {
            if self.expansions.len() >= MAX_ENTRIES {
                self.expansions.clear();
            }
            self.expansions.insert(key, result.clone());
        }
    }
}

fn moved(ast: &Ast, spans: &FxHashMap<Span, Span>) -> Ast {
    let span = spans.get(&ast.span).copied().unwrap_or(Span::NONE);
    super::deeper(|| match &ast.kind {
        Kind::Quote(quoted) => Ast::quote(moved(quoted, spans)).with_span(span),
        _ => ast.with_args(ast.args().iter().map(|arg| moved(arg, spans))).with_span(span),
    })
}
