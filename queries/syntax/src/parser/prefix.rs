//! The operand of a binary operator: `where`, juxtaposition, prefix operators, powers, `::` and `->`.

use types::{Ty, Value, sym};

use super::brackets::Keywords;
use super::{Context, Parsed, Parser, block_with_line};
use crate::lexer::{Bracket, Keyword, Tok, Token};
use crate::number::Notation;
use crate::operator::{Operator, Precedence, Role};
use crate::{Ast, Head, Kind};

impl Parser<'_> {
    pub(super) fn operand(&mut self) -> Parsed {
        let start = self.token.start;
        if self.peek().is(Role::Subtype) {
            let next = self.kind_of(self.after(self.token));
            if !self.leaves_operator_alone(next) && !matches!(next, Tok::Open(Bracket::Round | Bracket::Curly)) {
                // Looser than other prefixes: `<: A where B` bounds by the whole of `A where B`.
                let (head, bound) = (self.take_head(), self.binary(Precedence::Power)?);
                return Ok(self.node(head, [bound], start));
            }
        }
        let operand = self.juxtaposition()?;
        self.where_clauses(operand, start)
    }

    #[inline]
    pub(super) fn where_clauses(&mut self, mut body: Ast, start: usize) -> Parsed {
        while self.context.takes_where && self.eat(Tok::Where) {
            self.skip_space();
            let variables =
                self.within(Context { takes_where: false, ..self.context }, |parser| match parser.peek() {
                    Tok::Open(Bracket::Curly) => parser.braces(),
                    _ => parser.binary(Precedence::Comparison),
                })?;
            let variables = variables.args_of(Head::Braces).unwrap_or(std::slice::from_ref(&variables));
            body = self.node(Head::Where, std::iter::once(body).chain(variables.iter().cloned()), start);
            self.grow()?;
        }
        Ok(body)
    }

    /// `2x`, `(a + b)c`, `x'y`
    fn juxtaposition(&mut self) -> Parsed {
        let start = self.skip_space();
        let first = self.unary()?;
        if !self.is_juxtaposed(&first) {
            return Ok(first);
        }
        let mut args = vec![Ast::symbol(sym!("*"), self.span(self.token.start, self.token.start)), first];
        while let Some(last) = args.last().filter(|last| self.is_juxtaposed(last)) {
            if is_string(last) || self.peek() == Tok::DoubleQuote {
                return self.fail("a string cannot be juxtaposed: is a `*`, a comma or a backslash missing?");
            }
            args.push(self.nested(Self::unary)?);
        }
        Ok(self.node(Head::Call, args, start))
    }

    #[inline]
    fn is_juxtaposed(&self, left: &Ast) -> bool {
        if self.token.spaced {
            return false;
        }
        match self.token.kind {
            Tok::Number(_) | Tok::Bool | Tok::At => is_number(left),
            Tok::Operator(operator) => operator.role == Role::Root && self.takes_factor(left),
            Tok::Identifier | Tok::Open(_) | Tok::DoubleQuote | Tok::Backtick => self.takes_factor(left),
            Tok::Keyword(Keyword::Begin | Keyword::End) if self.context.indexing => self.takes_factor(left),
            kind @ Tok::Keyword(_) => is_string(left) && !kind.ends_block(),
            _ => false,
        }
    }

    fn takes_factor(&self, left: &Ast) -> bool {
        use Head::*;
        match left.parts() {
            Some((If, _)) => self.was_parenthesized(left),
            Some((Import | Using | Export | Public, _)) => false,
            Some((Block | Quote | For | While | Let | Function | Macro | Try | Dollar | Ampersand | Decl, _)) => false,
            _ => !matches!(left.kind, Kind::Quote(_)),
        }
    }

    fn leaves_operator_alone(&self, next: Tok) -> bool {
        self.ends_expression(next) || matches!(next, Tok::Operator(operator) if operator.role == Role::Assign)
    }

    fn unary(&mut self) -> Parsed {
        let start = self.skip_space();
        let operator = match self.token.kind {
            Tok::Operator(operator) if !operator.is_syntactic() && !is_part_of_primary(operator) => operator,
            _ => return self.power(start),
        };
        let next = self.after(self.token);
        match self.kind_of(next) {
            Tok::Number(notation) if self.is_sign_of(operator, next, notation) => {
                self.advance();
                let number = self.number(start, notation)?;
                self.power_of(number, start)
            }
            kind if self.leaves_operator_alone(kind) => self.atom(),
            Tok::Open(Bracket::Round) if operator.is_prefix() => self.prefix_before_parenthesis(start),
            Tok::Open(Bracket::Round | Bracket::Curly) => self.power(start),
            _ if operator.is_prefix() => {
                let (name, operand) = (self.take_name(), self.nested(Self::unary)?);
                Ok(self.prefix_call(name, vec![operand], start))
            }
            _ => self.fail(format!("`{}` needs an operand on its left", self.spelling(self.token))),
        }
    }

    /// `-2` is one literal, but `-2^x` negates a power and `-0x1` negates a byte.
    fn is_sign_of(&self, operator: Operator, number: Token, notation: Notation) -> bool {
        let is_sign = operator.is(Role::Plus) || (operator.is(Role::Minus) && notation != Notation::Unsigned);
        is_sign && !number.spaced && {
            let next = self.kind_of(self.after(number));
            next.precedence() != Precedence::Power && !matches!(next, Tok::Open(Bracket::Square | Bracket::Curly))
        }
    }

    /// `-(a, b)^2` is a power of a call, while `-(a)^2` negates a power.
    fn prefix_before_parenthesis(&mut self, start: usize) -> Parsed {
        let name = self.take_name();
        let opener = self.token;
        let list = self.list(Bracket::Round)?;
        if list.reads_as_tuple() || list.starts_with_splat() {
            if opener.spaced {
                return self.fail_in(name.span.range, "no space is allowed between an operator and its argument list");
            }
            let keywords = if is_subtype_operator(&name) { Keywords::AfterSemicolon } else { Keywords::Everywhere };
            let call = self.prefix_call(name, list.into_arguments(keywords), start);
            let call = self.postfix(call, start)?;
            return self.power_of(call, start);
        }
        let group = self.group(list, opener.start);
        let operand = self.postfix(group, opener.start)?;
        let operand = self.power_of(operand, opener.start)?;
        Ok(self.prefix_call(name, vec![operand], start))
    }

    fn prefix_call(&self, name: Ast, args: Vec<Ast>, start: usize) -> Ast {
        match name.as_symbol() {
            Some(head) if is_subtype_operator(&name) => self.node(Head::new(head), args, start),
            _ => Ast::call(name, args, self.span_from(start)),
        }
    }

    #[inline]
    fn power(&mut self, start: usize) -> Parsed {
        let base = self.primary()?;
        if matches!(self.token.kind, Tok::Operator(_)) { self.power_of(base, start) } else { Ok(base) }
    }

    fn power_of(&mut self, mut base: Ast, start: usize) -> Parsed {
        while self.peek().is(Role::Declare) {
            self.advance();
            let declared = self.declared_type()?;
            base = self.node(Head::Decl, [base, declared], start);
            self.grow()?;
        }
        if self.peek().is(Role::Lambda) {
            let parameters = self.lambda_parameters(base);
            self.advance();
            let body = block_with_line(self.line_at(start), self.element()?);
            base = self.node(Head::Arrow, [parameters, body], start);
        }
        if self.peek().precedence() == Precedence::Power {
            let args = [self.take_name(), base, self.nested(Self::juxtaposition)?];
            base = self.node(Head::Call, args, start);
        }
        Ok(base)
    }

    fn declared_type(&mut self) -> Parsed {
        self.nested(|parser| {
            let start = parser.skip_space();
            let declared = parser.primary()?;
            parser.where_clauses(declared, start)
        })
    }

    /// Julia gives `(a; b = 1) -> …` a block for parameters, as if the arrow were not there.
    fn lambda_parameters(&self, parameters: Ast) -> Ast {
        let Some([keywords, positional]) = parameters.args_of(Head::Tuple) else { return parameters };
        let statements = match keywords.args_of(Head::Parameters) {
            _ if positional.is(Head::Splat) => return parameters,
            Some([]) => vec![positional.clone()],
            Some([keyword]) => {
                let assignment =
                    keyword.args_of(Head::Kw).map(|args| Ast::expr(Head::Assign, args.to_vec(), keyword.span));
                vec![positional.clone(), self.line_at(self.previous_end), assignment.unwrap_or_else(|| keyword.clone())]
            }
            _ => return parameters,
        };
        Ast::expr(Head::Block, statements, parameters.span)
    }

    /// A keyword's construct, or an atom with its calls, indices and fields.
    pub(super) fn primary(&mut self) -> Parsed {
        let start = self.skip_space();
        if let Some(construct) = self.keyword_construct() {
            return construct;
        }
        let atom = self.sigil()?;
        self.postfix(atom, start)
    }

    /// An atom, perhaps after `$`, `&` or `::`.
    #[inline]
    pub(super) fn sigil(&mut self) -> Parsed {
        let start = self.skip_space();
        let head = match self.token.kind {
            Tok::Operator(operator) if operator.is(Role::Dollar) => Head::Dollar,
            Tok::Operator(operator) if operator.is(Role::Ampersand) => Head::Ampersand,
            Tok::Operator(operator) if operator.is(Role::Declare) => Head::Decl,
            _ => return self.atom(),
        };
        if head != Head::Decl && self.ends_expression(self.kind_of(self.after(self.token))) {
            return Ok(self.take_name());
        }
        self.advance();
        let operand = if head == Head::Dollar { self.nested(Self::sigil)? } else { self.declared_type()? };
        Ok(self.node(head, [operand], start))
    }
}

fn is_part_of_primary(operator: Operator) -> bool {
    !operator.dotted && matches!(operator.role, Role::Colon | Role::Dollar | Role::Ampersand | Role::Declare)
}

fn is_subtype_operator(name: &Ast) -> bool {
    name.is_symbol(sym!("<:")) || name.is_symbol(sym!(">:"))
}

pub(super) fn is_string(ast: &Ast) -> bool {
    matches!(ast.kind, Kind::String(_) | Kind::Expr(Head::String, _))
}

pub(super) fn is_number(ast: &Ast) -> bool {
    match &ast.kind {
        Kind::Int(_) | Kind::Bool(_) => true,
        Kind::Value(value) => !matches!(value, Value::Bits(Ty::CHAR, _)),
        // Integers wider than 64 bits are the only macro calls without a line.
        Kind::Expr(Head::MacroCall, args) => matches!(args[1].kind, Kind::Nothing),
        _ => false,
    }
}
