//! Between syntax trees and the `Expr` objects that Julia code handles.
//!
//! An `Expr` has no room for a span. One that a macro hands back is recognized by its address; a symbol, which has no
//! identity, gets the spans of the equal symbols among the arguments, in their order.

use rustc_hash::FxHashMap;
use syntax::{Ast, Head, Kind, Span};
use types::{Symbol, Ty, Value};

use super::deeper;
use crate::heap::address;
use crate::{Budget, Heap, Stop};

/// How deep an `Expr` may be. One that contains itself ends here.
const MAX_DEPTH: u32 = 10_000;
/// How many nodes an `Expr` may have, counting a shared one each time.
const MAX_NODES: u32 = 4_000_000;

pub fn ast_to_value(ast: &Ast, heap: &mut Heap) -> Value {
    Origins::default().value(ast, heap)
}

pub fn value_to_ast(value: &Value, heap: &Heap) -> Result<Ast, Stop> {
    Origins::default().ast(value, heap)
}

/// Where the syntax that was turned into values came from.
#[derive(Default)]
pub(super) struct Origins {
    /// The value is kept so that its address is not reused.
    exprs: FxHashMap<usize, (Value, Ast)>,
    symbols: FxHashMap<Symbol, Spans>,
    nodes: u32,
}

#[derive(Default)]
struct Spans {
    all: smallvec::SmallVec<[Span; 2]>,
    next: usize,
}

impl Origins {
    pub fn value(&mut self, ast: &Ast, heap: &mut Heap) -> Value {
        match &ast.kind {
            Kind::Expr(head, args) => {
                let args = deeper(|| args.iter().map(|arg| self.value(arg, heap)).collect());
                let expr = heap.new_expr(head.symbol(), args);
                if let Some(object) = expr.as_object().filter(|_| !ast.span.is_none()) {
                    self.exprs.insert(address(object), (expr.clone(), ast.clone()));
                }
                expr
            }
            Kind::Quote(quoted) if quoted.as_symbol().is_none() => {
                Value::immutable(Ty::QUOTE_NODE, [Some(deeper(|| self.value(quoted, heap)))].into())
            }
            _ => {
                if let Some(name) = ast.as_symbol().filter(|_| !ast.span.is_none()) {
                    self.symbols.entry(name).or_default().all.push(ast.span);
                }
                lower::leaf_value(ast).unwrap_or(Value::NOTHING)
            }
        }
    }

    pub fn ast(&mut self, value: &Value, heap: &Heap) -> Result<Ast, Stop> {
        self.convert(value, None, false, 0, heap)
    }

    /// `original` is what stood in this place before the macro ran. Only what `is_escaped` can be the caller's.
    fn convert(
        &mut self,
        value: &Value,
        original: Option<&Ast>,
        is_escaped: bool,
        depth: u32,
        heap: &Heap,
    ) -> Result<Ast, Stop> {
        self.nodes += 1;
        if depth > MAX_DEPTH || self.nodes > MAX_NODES {
            return Err(Stop::OutOfBudget(if depth > MAX_DEPTH { Budget::Depth } else { Budget::Memory }));
        }
        match value.as_object() {
            Some(object) if object.ty == Ty::EXPR => {
                let (head, args) =
                    heap.expr_parts(value).ok_or_else(|| Stop::unsupported("an `Expr` with an undefined part"))?;
                let (head, original) = (Head::new(head), self.exprs.get(&address(object)).map(|(_, ast)| ast.clone()));
                let (is_escaped, earlier) =
                    (is_escaped || head == Head::Escape, original.as_ref().map_or(&[][..], Ast::args));
                // A macro that adds arguments nearly always puts them in front.
                let shift = args.len().saturating_sub(earlier.len());
                let args = deeper(|| {
                    let convert = |(index, arg): (usize, &Value)| {
                        let original = index.checked_sub(shift).and_then(|index| earlier.get(index));
                        self.convert(arg, original, is_escaped, depth + 1, heap)
                    };
                    args.iter().enumerate().map(convert).collect::<Result<Vec<_>, _>>()
                })?;
                Ok(Ast::expr(head, args, original.map_or(Span::NONE, |original| original.span)))
            }
            Some(object)
                if object.ty == Ty::QUOTE_NODE
                    && let Some(quoted) = value.immutable_field(0) =>
            {
                let quoted = deeper(|| self.convert(&quoted, None, false, depth + 1, heap))?;
                let quote = Ast::quote(quoted);
                Ok(original.filter(|&original| *original == quote).cloned().unwrap_or(quote))
            }
            _ => {
                let leaf = Ast::new(lower::value_leaf(value), Span::NONE);
                let known = original.filter(|&original| *original == leaf).map(|original| original.span);
                let spans = leaf.as_symbol().and_then(|name| self.symbols.get_mut(&name));
                let span = match spans.filter(|_| is_escaped || known.is_some()) {
                    Some(spans) => spans.take(known),
                    None => known.unwrap_or(Span::NONE),
                };
                Ok(leaf.with_span(span))
            }
        }
    }
}

impl Spans {
    fn take(&mut self, known: Option<Span>) -> Span {
        let index = self.next % self.all.len();
        let start = |span: &Span| span.range.start();
        let found = known
            .filter(|&known| known != self.all[index])
            .and_then(|known| self.all.binary_search_by_key(&start(&known), start).ok());
        self.next = found.unwrap_or(index) + 1;
        known.unwrap_or(self.all[index])
    }
}
