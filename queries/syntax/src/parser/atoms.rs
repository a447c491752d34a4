//! Names, literals and quotations: whatever needs no operator around it.

use types::sym;

use super::{Context, Parsed, Parser, range};
use crate::lexer::{Bracket, Tok};
use crate::number::{self, Notation};
use crate::operator::{Operator, Role};
use crate::{Ast, Head, Kind};

impl Parser<'_> {
    #[inline]
    pub(super) fn atom(&mut self) -> Parsed {
        self.skip_space();
        match self.token.kind {
            Tok::Operator(operator) if operator.is_syntactic() || operator.role == Role::Question => {
                self.expected("an expression")
            }
            kind @ Tok::Keyword(_) if self.is_closer(kind) => self.expected("an expression"),
            _ => self.unreserved_atom(),
        }
    }

    /// An atom after `:`, `.` or `@`, where any keyword or operator is a name.
    pub(super) fn unreserved_atom(&mut self) -> Parsed {
        let start = self.skip_space();
        match self.token.kind {
            Tok::Identifier if self.at_nonstandard_name() => self.nonstandard_name(),
            Tok::Identifier | Tok::Keyword(_) | Tok::WordOperator | Tok::Where => Ok(self.take_name()),
            Tok::Bool => {
                let token = self.advance();
                Ok(Ast::bool(self.spelling(token) == "true", self.span_from(start)))
            }
            Tok::Number(notation) => self.number(start, notation),
            Tok::Operator(operator) if operator.is(Role::Colon) => self.colon(),
            Tok::Operator(operator) => Ok(self.operator_name(operator)),
            Tok::Open(Bracket::Round) => self.parenthesized(),
            Tok::Open(Bracket::Square) => {
                let (head, elements) = self.array(Bracket::Square, self.context.indexing)?;
                Ok(self.node(head, elements, start))
            }
            Tok::Open(Bracket::Curly) => self.braces(),
            Tok::At => self.macro_call(None, start),
            Tok::DoubleQuote => self.string(),
            Tok::Backtick => {
                let command = self.raw_string()?;
                Ok(self.core_macro(sym!("@cmd"), self.line_at(start), [command], start))
            }
            Tok::Prime => self.character(),
            _ => self.expected("an expression"),
        }
    }

    /// Takes the next token as a number whose sign, if it has one, is at `start`.
    pub(super) fn number(&mut self, start: usize, notation: Notation) -> Parsed {
        let end = self.advance().end;
        match number::literal(&self.text[start..end], notation, self.span(start, end)) {
            Some(literal) => Ok(literal),
            None => self.fail_in(range(start, end), "this number is too large for its floating-point type"),
        }
    }

    fn operator_name(&mut self, operator: Operator) -> Ast {
        if !operator.dotted || operator.is_syntactic() {
            return self.take_name();
        }
        let token = self.advance();
        self.node(Head::Dot, [self.name_between(token.start + 1, token.end)], token.start)
    }

    /// The function `:`, as in `a[:, 1]`, or a quotation.
    fn colon(&mut self) -> Parsed {
        let next = self.after(self.token);
        let is_alone = self.is_closer(self.kind_of(next)) && (next.spaced || !next.kind.is_word());
        if is_alone { Ok(self.take_name()) } else { self.quotation() }
    }

    pub(super) fn quotation(&mut self) -> Parsed {
        let colon = self.advance();
        if self.token.spaced {
            return self.fail_in(range(colon.start, colon.end), "no space is allowed after a `:` that quotes");
        }
        let quoted = self.within(Context { indexing: false, ..self.context }, |parser| {
            parser.nested(|parser| parser.quoted_operator().map_or_else(|| parser.unreserved_atom(), Ok))
        })?;
        let quoted = self.join_dot(quoted);
        Ok(match quoted.kind {
            Kind::Expr(..) | Kind::Quote(_) | Kind::Bool(_) => self.node(Head::Quote, [quoted], colon.start),
            _ => Ast::quote(quoted).with_span(self.span_from(colon.start)),
        })
    }

    /// The `(=)` of `:(=)`, which would be no expression elsewhere.
    fn quoted_operator(&mut self) -> Option<Ast> {
        if self.token.kind != Tok::Open(Bracket::Round) {
            return None;
        }
        let inner = self.after(self.token);
        let Tok::Operator(operator) = inner.kind else { return None };
        let closer = self.after(inner);
        let is_grammar = operator.is_syntactic() || operator.role == Role::Declare;
        (is_grammar && closer.kind == Tok::Close(Bracket::Round)).then(|| {
            self.resume_at(closer.end);
            self.name_between(inner.start, inner.end)
        })
    }
}
