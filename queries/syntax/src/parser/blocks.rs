//! Blocks, docstrings and the keywords of control flow.

use types::sym;

use super::prefix::is_string;
use super::{Context, Parsed, Parser};
use crate::lexer::{Keyword, Tok, Token};
use crate::operator::Precedence;
use crate::{Ast, Head};

type Rule<'a> = fn(&mut Parser<'a>) -> Parsed;

impl<'a> Parser<'a> {
    /// Parses the construct that the next word opens, if it opens one.
    #[inline]
    pub(super) fn keyword_construct(&mut self) -> Option<Parsed> {
        let rule: Rule<'a> = match self.token.kind {
            Tok::Keyword(keyword) => match keyword {
                Keyword::Begin if self.context.indexing => return None,
                Keyword::Begin | Keyword::Quote => Self::begin,
                Keyword::If => Self::if_chain,
                Keyword::For | Keyword::While => Self::loop_statement,
                Keyword::Let => Self::let_block,
                Keyword::Try => Self::try_block,
                Keyword::Return | Keyword::Break | Keyword::Continue => Self::jump,
                Keyword::Function | Keyword::Macro => Self::function,
                Keyword::Const | Keyword::Global | Keyword::Local => Self::declaration,
                Keyword::Struct => Self::structure,
                Keyword::Module | Keyword::Baremodule => Self::module,
                Keyword::Import | Keyword::Using => Self::import,
                Keyword::Export => Self::export,
                Keyword::Do => |parser| parser.fail("`do` must follow the arguments of a call"),
                Keyword::End | Keyword::Else | Keyword::Elseif | Keyword::Catch | Keyword::Finally => return None,
            },
            Tok::Identifier => {
                let (second, rule): (_, Rule<'a>) = match self.spelling(self.token) {
                    "mutable" => ("struct", Self::structure),
                    "abstract" | "primitive" => ("type", Self::fieldless_type),
                    _ => return None,
                };
                let next = self.after(self.token);
                if next.line_breaks > 0 || self.spelling(next) != second {
                    return None;
                }
                rule
            }
            _ => return None,
        };
        Some(self.within(Context::BLOCK, rule))
    }

    pub(super) fn block(&mut self) -> Parsed {
        self.block_from(self.consumed, Self::statement)
    }

    /// Statements, each after its line. An empty block holds just the line of the offset `lead`.
    pub(super) fn block_from(&mut self, lead: usize, statement: Rule<'a>) -> Parsed {
        let start = self.skip_space();
        let mut statements = Vec::new();
        self.skip_separators();
        while !self.peek().ends_block() && self.peek() != Tok::EndOfInput {
            let lead = self.consumed;
            let parsed = statement(self)?;
            let line = self.line_at(if parsed.head().is_some() { lead } else { parsed.span.range.start().into() });
            statements.extend([line, parsed]);
            if !self.skip_separators() {
                break;
            }
        }
        if statements.is_empty() {
            statements.push(self.line_at(lead));
        }
        Ok(self.node(Head::Block, statements, start))
    }

    /// If a line break or semicolon ends a header here, the offset just after it.
    pub(super) fn header_end(&self) -> Option<usize> {
        match self.peek() {
            Tok::Semicolon => Some(self.token.end),
            Tok::LineBreak => self.text[self.previous_end..].find('\n').map(|at| self.previous_end + at + 1),
            _ => None,
        }
    }

    pub(super) fn end(&mut self, opener: Token) -> Parsed<()> {
        if self.checks_indentation && self.is_outdented_from(opener) {
            return self.never_closed(opener);
        }
        let wanted = if self.is_closer(self.peek()) { "`end`" } else { "a new line, `;` or `end`" };
        self.close(opener, Tok::Keyword(Keyword::End), wanted)
    }

    /// A statement, or a docstring with the statement it documents.
    pub(super) fn documented(&mut self, statement: Rule<'a>) -> Parsed {
        let (lead, start) = (self.consumed, self.token.start);
        let first = statement(self)?;
        let documents = is_string(&first) && (!self.ends_expression(self.peek()) || self.continues_on_next_line());
        if !documents {
            return Ok(first);
        }
        if self.item_start == start {
            self.item_start = self.token.start;
        }
        self.skip_space();
        let subject = statement(self)?;
        Ok(self.core_macro(sym!("@doc"), self.line_at(lead), [first, subject], start))
    }

    fn begin(&mut self) -> Parsed {
        let opener = self.advance();
        let block = self.block_from(opener.start, |parser| parser.documented(Self::statement))?;
        self.end(opener)?;
        let block = block.with_span(self.span_from(opener.start));
        Ok(if opener.kind == Tok::Keyword(Keyword::Quote) {
            self.node(Head::Quote, [block], opener.start)
        } else {
            block
        })
    }

    fn if_chain(&mut self) -> Parsed {
        let opener = self.token;
        let chain = self.branches()?;
        self.end(opener)?;
        Ok(chain.with_span(self.span_from(opener.start)))
    }

    /// From `if` or `elseif` up to the `end`.
    fn branches(&mut self) -> Parsed {
        let keyword = self.advance();
        if self.ends_expression(self.peek()) {
            return self.expected("a condition");
        }
        let mut condition = self.binary(Precedence::Conditional)?;
        let head = if keyword.kind == Tok::Keyword(Keyword::If) { Head::If } else { Head::ElseIf };
        if head == Head::ElseIf {
            let span = condition.span;
            condition = Ast::expr(Head::Block, [self.line_at(keyword.start), condition], span);
        }
        let mut args = vec![condition, self.block()?];
        if self.at_keyword(Keyword::Elseif) {
            args.push(self.nested(Self::branches)?);
        } else if self.eat(Tok::Keyword(Keyword::Else)) {
            if self.at_keyword(Keyword::If) {
                return self.fail("`else if` is written `elseif`");
            }
            args.push(self.block()?);
        }
        Ok(self.node(head, args, keyword.start))
    }

    fn loop_statement(&mut self) -> Parsed {
        let opener = self.advance();
        let header_start = self.token.start;
        let (head, header) = if opener.kind == Tok::Keyword(Keyword::While) {
            (Head::While, self.binary(Precedence::Conditional)?)
        } else {
            let iterations = self.comma_separated(Self::iteration)?;
            let several = |iterations| self.node(Head::Block, iterations, header_start);
            (Head::For, <[Ast; 1]>::try_from(iterations).map_or_else(several, |[only]| only))
        };
        let body = self.block()?;
        self.end(opener)?;
        let body = body.with_args(body.args().iter().cloned().chain([self.line_at(self.previous_end)]));
        Ok(self.node(head, [header, body], opener.start))
    }

    fn let_block(&mut self) -> Parsed {
        let opener = self.advance();
        let start = self.token.start;
        let bindings = if self.header_end().is_some() { Vec::new() } else { self.comma_separated(Self::element)? };
        let bindings = match &bindings[..] {
            [only] if only.as_symbol().is_some() || only.is(Head::Assign) || only.is(Head::Decl) => only.clone(),
            _ => self.node(Head::Block, bindings, start),
        };
        let lead = match self.header_end() {
            Some(lead) => lead,
            None if self.at_keyword(Keyword::End) => self.consumed,
            None => return self.expected("a new line or `;` after the variables of `let`"),
        };
        let body = self.block_from(lead, Self::statement)?;
        self.end(opener)?;
        Ok(self.node(Head::Let, [bindings, body], opener.start))
    }

    fn try_block(&mut self) -> Parsed {
        let opener = self.advance();
        let body = self.block()?;
        let mut handler = self.handler()?;
        let mut clause = |keyword| if self.eat(Tok::Keyword(keyword)) { self.block().map(Some) } else { Ok(None) };
        let otherwise = if handler.is_some() { clause(Keyword::Else)? } else { None };
        let finally = clause(Keyword::Finally)?;
        if handler.is_none() {
            handler = self.handler()?;
        }
        if handler.is_none() && finally.is_none() && self.peek().ends_block() {
            return self.expected("`catch` or `finally`");
        }
        self.end(opener)?;
        let absent = Ast::bool(false, self.span(opener.start, opener.start));
        let (variable, handler) = handler.unwrap_or_else(|| (None, absent.clone()));
        let mut args = vec![body, variable.unwrap_or_else(|| absent.clone()), handler];
        if finally.is_some() || otherwise.is_some() {
            args.push(finally.unwrap_or(absent));
            args.extend(otherwise);
        }
        Ok(self.node(Head::Try, args, opener.start))
    }

    /// The variable and the block of a `catch` clause.
    fn handler(&mut self) -> Parsed<Option<(Option<Ast>, Ast)>> {
        if !self.eat(Tok::Keyword(Keyword::Catch)) {
            return Ok(None);
        }
        let variable = if self.ends_expression(self.peek()) { None } else { Some(self.element()?) };
        if let Some(other) = variable.as_ref().filter(|name| name.as_symbol().is_none() && !name.is(Head::Dollar)) {
            return self.fail_in(other.span.range, "only a variable's name may follow `catch` on its line");
        }
        Ok(Some((variable, self.block()?)))
    }

    fn jump(&mut self) -> Parsed {
        let keyword = self.advance();
        let (head, value) = match keyword.kind {
            Tok::Keyword(Keyword::Break) => (Head::Break, None),
            Tok::Keyword(Keyword::Continue) => (Head::Continue, None),
            _ if self.ends_expression(self.peek()) => (Head::Return, Some(Ast::nothing(self.span_from(keyword.start)))),
            _ => (Head::Return, Some(self.statement()?)),
        };
        Ok(self.node(head, value, keyword.start))
    }
}
