//! Julia's `Expr` and the things it holds, with spans.
//!
//! Match with [`Ast::parts`], as in `match ast.parts() { Some((Head::Assign, [target, value])) => … }`,
//! and build with [`Ast::expr`]. Cloning is a reference count. Equality and hashing ignore spans.

use std::hash::{Hash, Hasher};

use text_size::TextRange;
use triomphe::Arc;
use types::{GlobalRef, Symbol, Ty, Value};

use crate::Head;

/// Where a node was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The name given to the parser. `None` for nodes that a macro or a pass made up.
    pub file: Option<Symbol>,
    /// Byte offsets into that file.
    pub range: TextRange,
}

impl Span {
    pub const NONE: Span = Span { file: None, range: TextRange::empty(text_size::TextSize::new(0)) };

    pub fn is_none(self) -> bool {
        self.file.is_none()
    }

    /// This span, or `fallback` if there is none.
    pub fn or(self, fallback: Span) -> Span {
        if self.is_none() { fallback } else { self }
    }

    /// The range, if it points into `file`.
    pub fn range_in(self, file: Symbol) -> Option<TextRange> {
        (self.file == Some(file)).then_some(self.range)
    }
}

#[derive(Clone)]
pub struct Ast {
    pub kind: Kind,
    pub span: Span,
}

#[derive(Clone)]
pub enum Kind {
    Expr(Head, Arc<[Ast]>),
    Symbol(Symbol),
    /// `QuoteNode`
    Quote(Arc<Ast>),
    /// `LineNumberNode`
    Line {
        line: u32,
        file: Option<Symbol>,
    },
    GlobalRef(GlobalRef),
    Nothing,
    Bool(bool),
    Int(i64),
    /// Not always valid UTF-8.
    String(Arc<[u8]>),
    /// Any other literal (float, character, unsigned integer), or an object that a macro spliced in.
    /// Never something that has a variant of its own.
    Value(Value),
}

impl Ast {
    pub fn new(kind: Kind, span: Span) -> Ast {
        Ast { kind, span }
    }

    pub fn expr(head: Head, args: impl IntoIterator<Item = Ast>, span: Span) -> Ast {
        Ast { kind: Kind::Expr(head, args.into_iter().collect()), span }
    }

    /// `callee(args...)`
    pub fn call(callee: Ast, args: impl IntoIterator<Item = Ast>, span: Span) -> Ast {
        Ast::expr(Head::Call, std::iter::once(callee).chain(args), span)
    }

    pub fn symbol(name: Symbol, span: Span) -> Ast {
        Ast { kind: Kind::Symbol(name), span }
    }

    /// `QuoteNode(quoted)`
    pub fn quote(quoted: Ast) -> Ast {
        Ast { span: quoted.span, kind: Kind::Quote(Arc::new(quoted)) }
    }

    pub fn line(line: u32, file: Option<Symbol>) -> Ast {
        Ast { kind: Kind::Line { line, file }, span: Span::NONE }
    }

    pub fn global_ref(global: GlobalRef, span: Span) -> Ast {
        Ast { kind: Kind::GlobalRef(global), span }
    }

    pub fn nothing(span: Span) -> Ast {
        Ast { kind: Kind::Nothing, span }
    }

    pub fn bool(value: bool, span: Span) -> Ast {
        Ast { kind: Kind::Bool(value), span }
    }

    pub fn int(value: i64, span: Span) -> Ast {
        Ast { kind: Kind::Int(value), span }
    }

    pub fn string(bytes: impl AsRef<[u8]>, span: Span) -> Ast {
        Ast { kind: Kind::String(bytes.as_ref().into()), span }
    }

    /// A primitive value of at most eight bytes.
    pub fn bits(ty: Ty, bits: u64, span: Span) -> Ast {
        Ast { kind: Kind::Value(Value::Bits(ty, bits)), span }
    }

    pub fn with_span(self, span: Span) -> Ast {
        Ast { kind: self.kind, span }
    }

    /// The same head and span with other arguments. Anything but an `Expr` is returned as it is.
    pub fn with_args(&self, args: impl IntoIterator<Item = Ast>) -> Ast {
        self.head().map_or_else(|| self.clone(), |head| Ast::expr(head, args, self.span))
    }

    #[inline]
    pub fn parts(&self) -> Option<(Head, &[Ast])> {
        match &self.kind {
            Kind::Expr(head, args) => Some((*head, args)),
            _ => None,
        }
    }

    #[inline]
    pub fn head(&self) -> Option<Head> {
        self.parts().map(|(head, _)| head)
    }

    /// Empty for anything but an `Expr`.
    #[inline]
    pub fn args(&self) -> &[Ast] {
        self.parts().map_or(&[], |(_, args)| args)
    }

    #[inline]
    pub fn is(&self, head: Head) -> bool {
        self.head() == Some(head)
    }

    /// The arguments, if this is an `Expr` with `head`.
    #[inline]
    pub fn args_of(&self, head: Head) -> Option<&[Ast]> {
        self.parts().and_then(|(own, args)| (own == head).then_some(args))
    }

    #[inline]
    pub fn as_symbol(&self) -> Option<Symbol> {
        match self.kind {
            Kind::Symbol(name) => Some(name),
            _ => None,
        }
    }

    pub fn is_symbol(&self, name: Symbol) -> bool {
        self.as_symbol() == Some(name)
    }

    /// The name in `QuoteNode(name)` or `Expr(:quote, name)`.
    pub fn as_quoted_symbol(&self) -> Option<Symbol> {
        match &self.kind {
            Kind::Quote(quoted) => quoted.as_symbol(),
            Kind::Expr(Head::Quote | Head::Inert, args) if args.len() == 1 => args[0].as_symbol(),
            _ => None,
        }
    }

    /// The text of a string literal that is valid UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        match &self.kind {
            Kind::String(bytes) => std::str::from_utf8(bytes).ok(),
            _ => None,
        }
    }

    pub fn is_line(&self) -> bool {
        matches!(self.kind, Kind::Line { .. })
    }

    /// This node and all below it, parents first. Does not enter a `QuoteNode`.
    pub fn descendants(&self) -> impl Iterator<Item = &Ast> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.args().iter().rev());
            Some(next)
        })
    }
}

impl PartialEq for Ast {
    fn eq(&self, other: &Ast) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Expr(a, a_args), Kind::Expr(b, b_args)) => a == b && a_args == b_args,
            (Kind::Symbol(a), Kind::Symbol(b)) => a == b,
            (Kind::Quote(a), Kind::Quote(b)) => a == b,
            (Kind::Line { line: a, file: a_file }, Kind::Line { line: b, file: b_file }) => a == b && a_file == b_file,
            (Kind::GlobalRef(a), Kind::GlobalRef(b)) => a == b,
            (Kind::Nothing, Kind::Nothing) => true,
            (Kind::Bool(a), Kind::Bool(b)) => a == b,
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::String(a), Kind::String(b)) => a == b,
            (Kind::Value(a), Kind::Value(b)) => a.egal(b),
            _ => false,
        }
    }
}

impl Eq for Ast {}

impl Hash for Ast {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(&self.kind).hash(state);
        match &self.kind {
            Kind::Expr(head, args) => (head, args).hash(state),
            Kind::Symbol(name) => name.hash(state),
            Kind::Quote(quoted) => quoted.hash(state),
            Kind::Line { line, .. } => line.hash(state),
            Kind::GlobalRef(global) => global.hash(state),
            Kind::Bool(value) => value.hash(state),
            Kind::Int(value) => value.hash(state),
            Kind::String(bytes) => bytes.hash(state),
            Kind::Value(Value::Bits(ty, bits)) => (ty, bits).hash(state),
            Kind::Value(_) | Kind::Nothing => {}
        }
    }
}

/// An s-expression, such as `(call f (kw x 1))`.
impl std::fmt::Debug for Ast {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.kind {
            Kind::Expr(head, args) => {
                write!(formatter, "({}", head.as_str())?;
                args.iter().try_for_each(|arg| write!(formatter, " {arg:?}"))?;
                write!(formatter, ")")
            }
            Kind::Symbol(name) => write!(formatter, "{name}"),
            Kind::Quote(quoted) => write!(formatter, "(quotenode {quoted:?})"),
            Kind::Line { line, .. } => write!(formatter, "#{line}"),
            Kind::GlobalRef(global) => write!(formatter, "(globalref {})", global.name),
            Kind::Nothing => write!(formatter, "#nothing"),
            Kind::Bool(value) => write!(formatter, "#{value}"),
            Kind::Int(value) => write!(formatter, "{value}"),
            Kind::String(bytes) => {
                write!(formatter, "\"")?;
                bytes.iter().try_for_each(|&byte| match byte {
                    b' '..=b'~' if byte != b'"' && byte != b'\\' => write!(formatter, "{}", char::from(byte)),
                    _ => write!(formatter, "\\x{byte:02x}"),
                })?;
                write!(formatter, "\"")
            }
            Kind::Value(Value::Bits(ty, bits)) if let Some(name) = ty.name() => {
                write!(formatter, "{}:{bits:x}", name.name())
            }
            Kind::Value(_) => write!(formatter, "#value"),
        }
    }
}
