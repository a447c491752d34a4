//! What follows an atom: calls, indices, fields, adjoints, string macros, and the arguments of macros.

use types::{Symbol, sym};

use super::brackets::Keywords;
use super::prefix::is_number;
use super::{Context, Parsed, Parser};
use crate::chars::is_identifier_char;
use crate::lexer::{Bracket, Keyword, Tok};
use crate::operator::{Precedence, Role, suffix_length};
use crate::{Ast, Head, Kind};

impl Parser<'_> {
    pub(super) fn postfix(&mut self, mut base: Ast, start: usize) -> Parsed {
        loop {
            let spaced = self.token.spaced;
            base = match self.peek() {
                Tok::Open(_) if spaced && self.context.space_separates => return Ok(base),
                Tok::Open(Bracket::Round) if is_number(&base) => return Ok(base),
                Tok::Open(Bracket::Round) => {
                    let callee = self.join_dot(base);
                    let args = self.arguments(Bracket::Round, Keywords::Everywhere)?;
                    let call = Ast::call(callee, args, self.span_from(start));
                    self.do_block(call, start)?
                }
                Tok::Open(Bracket::Curly) => {
                    let applied = self.join_dot(base);
                    let parameters = self.arguments(Bracket::Curly, Keywords::Nowhere)?;
                    self.node(Head::Curly, std::iter::once(applied).chain(parameters), start)
                }
                Tok::Open(Bracket::Square) => {
                    self.forbid_space()?;
                    self.indexing(base, start)?
                }
                Tok::Operator(operator) if operator.role == Role::Dot => {
                    self.forbid_space()?;
                    self.advance();
                    if self.peek() != Tok::At {
                        self.member(base, start)?
                    } else {
                        return self.nested(|parser| parser.macro_call(Some(base), start));
                    }
                }
                Tok::Prime if !spaced => self.adjoint(base, start),
                Tok::DoubleQuote | Tok::Backtick if !spaced && self.ends_in_name(&base) => {
                    self.string_macro(&base, start)?
                }
                _ => return Ok(base),
            };
            self.grow()?;
        }
    }

    fn arguments(&mut self, bracket: Bracket, keywords: Keywords) -> Parsed<Vec<Ast>> {
        self.forbid_space()?;
        let list = self.within(Context { generators: true, ..self.context }, |parser| parser.list(bracket))?;
        Ok(list.into_arguments(keywords))
    }

    /// A bare `.+` is `Expr(:., :+)` as a value, but the symbol `.+` where it is called or quoted.
    pub(super) fn join_dot(&self, ast: Ast) -> Ast {
        match ast.args_of(Head::Dot) {
            Some([_]) if !self.was_parenthesized(&ast) => {
                self.name_between(ast.span.range.start().into(), ast.span.range.end().into())
            }
            _ => ast,
        }
    }

    fn do_block(&mut self, call: Ast, start: usize) -> Parsed {
        if !self.at_keyword(Keyword::Do) {
            return Ok(call);
        }
        let lambda = self.within(Context::BLOCK, |parser| -> Parsed {
            let opener = parser.advance();
            let first = parser.token.start;
            let (parameters, lead) = match parser.header_end() {
                Some(lead) => (Ast::expr(Head::Tuple, [], parser.span(opener.end, opener.end)), lead),
                None => {
                    let parameters = parser.comma_separated(|parser| parser.binary(Precedence::Range))?;
                    (parser.node(Head::Tuple, parameters, first), parser.consumed)
                }
            };
            let body = parser.block_from(lead, Self::statement)?;
            parser.end(opener)?;
            Ok(parser.node(Head::Arrow, [parameters, body], opener.start))
        })?;
        Ok(self.node(Head::Do, [call, lambda], start))
    }

    /// What follows the dot in `base.name`, `base.:name`, `base.$name` and `base.(arguments)`.
    fn member(&mut self, base: Ast, start: usize) -> Parsed {
        let member_start = self.token.start;
        let member = match self.peek() {
            Tok::Open(Bracket::Round) => {
                let args = self.arguments(Bracket::Round, Keywords::Everywhere)?;
                self.node(Head::Tuple, args, member_start)
            }
            Tok::Prime => return self.fail("`.'` is not an operator: use `transpose`"),
            next if next.is(Role::Colon) => self.quotation()?,
            next if next.is(Role::Dollar) => {
                self.advance();
                let interpolated = self.nested(Self::atom)?;
                Ast::quote(self.node(Head::Dollar, [interpolated], member_start))
            }
            next if !next.is_word() && self.is_closer(next) => return self.expected("a name after `.`"),
            _ => Ast::quote(self.nested(Self::unreserved_atom)?),
        };
        Ok(self.node(Head::Dot, [base, member], start))
    }

    fn adjoint(&mut self, base: Ast, start: usize) -> Ast {
        let prime = self.token;
        let end = prime.end + suffix_length(&self.text[prime.end..]);
        self.resume_at(end);
        if end == prime.end {
            self.node(Head::Adjoint, [base], start)
        } else {
            self.node(Head::Call, [self.name_between(prime.start, end), base], start)
        }
    }

    fn ends_in_name(&self, base: &Ast) -> bool {
        last_name(base).is_some() && self.text[..self.previous_end].ends_with(is_identifier_char)
    }

    /// `name"text"suffix`
    fn string_macro(&mut self, path: &Ast, start: usize) -> Parsed {
        let ending = if self.peek() == Tok::Backtick { "cmd" } else { "str" };
        let name = rename_last(path, |name| format!("@{name}_{ending}"));
        // Julia 1.12 hands a qualified command macro the whole command literal instead of its text.
        let literal = if ending == "cmd" && path.is(Head::Dot) { self.atom()? } else { self.raw_string()? };
        let mut args = vec![name, self.line_at(start), literal];
        if !self.token.spaced && self.peek().is_word() {
            let suffix = self.advance();
            args.push(Ast::string(self.spelling(suffix), self.span_from(suffix.start)));
        } else if !self.token.spaced && matches!(self.peek(), Tok::Number(_) | Tok::Bool) {
            args.push(self.atom()?);
        }
        Ok(self.node(Head::MacroCall, args, start))
    }

    /// The `@` and the name after it, as one symbol without the sign.
    pub(super) fn macro_word(&mut self) -> Parsed {
        let sign = self.advance();
        if self.token.spaced || (self.is_closer(self.peek()) && !self.peek().is_word()) {
            return self.fail_in(self.span_from(sign.start).range, "expected a macro's name right after `@`");
        }
        let name = self.nested(Self::unreserved_atom)?;
        match name.kind {
            Kind::Symbol(_) => Ok(name.with_span(self.span_from(sign.start))),
            _ => self.fail_in(name.span.range, "this is not a valid name for a macro"),
        }
    }

    /// From the `@`, which may follow `module.`, to the end of the call and any postfix syntax after it.
    pub(super) fn macro_call(&mut self, module: Option<Ast>, start: usize) -> Parsed {
        let mut path = self.macro_word()?;
        if let Some(module) = module {
            path = self.node(Head::Dot, [module, Ast::quote(path)], start);
        } else {
            while self.peek().is(Role::Dot) && !self.token.spaced {
                self.advance();
                path = self.member(path, start)?;
                self.grow()?;
            }
        }
        let Some(name) = last_name(&path) else {
            return self.fail_in(path.span.range, "this is not a valid name for a macro");
        };
        let mut args = vec![rename_last(&path, macro_name), self.line_at(start)];
        let bracket_start = self.token.start;
        let call = match self.peek() {
            Tok::Open(Bracket::Round) if !self.token.spaced => {
                args.extend(self.arguments(Bracket::Round, Keywords::AfterSemicolon)?);
                let call = self.node(Head::MacroCall, args, start);
                self.do_block(call, start)?
            }
            Tok::Open(Bracket::Square) if !self.token.spaced => {
                let (head, elements) = self.array(Bracket::Square, true)?;
                args.push(self.node(head, elements, bracket_start));
                self.node(Head::MacroCall, args, start)
            }
            Tok::Open(Bracket::Curly) if !self.token.spaced => {
                let elements = self.arguments(Bracket::Curly, Keywords::Nowhere)?;
                args.push(self.node(Head::Braces, elements, bracket_start));
                self.node(Head::MacroCall, args, start)
            }
            _ => {
                self.within(self.context.space_separated(), |parser| parser.spaced_arguments(name, &mut args))?;
                return Ok(self.node(Head::MacroCall, args, start));
            }
        };
        self.postfix(call, start)
    }

    fn spaced_arguments(&mut self, name: Symbol, args: &mut Vec<Ast>) -> Parsed<()> {
        while !(self.ends_expression(self.peek()) || (self.context.generators && self.at_keyword(Keyword::For))) {
            args.push(self.statement()?);
        }
        // Beside the name and the line, `@doc "text"` has one argument, and takes the next line as its second.
        if args.len() == 3 && name == sym!("doc") && self.continues_on_next_line() {
            self.skip_space();
            args.push(self.statement()?);
        }
        Ok(())
    }

    pub(super) fn continues_on_next_line(&self) -> bool {
        self.token.line_breaks == 1 && !self.is_closer(self.token.kind)
    }
}

fn last_name(path: &Ast) -> Option<Symbol> {
    match path.args_of(Head::Dot) {
        Some([_, member]) => member.as_quoted_symbol(),
        _ => path.as_symbol(),
    }
}

pub(super) fn macro_name(word: Symbol) -> String {
    if word == sym!(".") { "@__dot__".into() } else { format!("@{word}") }
}

pub(super) fn rename_last(path: &Ast, rename: impl FnOnce(Symbol) -> String) -> Ast {
    let Some(name) = last_name(path).map(|name| Symbol::new(&rename(name))) else { return path.clone() };
    match path.args() {
        [module, member] => path.with_args([module.clone(), Ast::quote(Ast::symbol(name, member.span))]),
        _ => Ast::symbol(name, path.span),
    }
}
