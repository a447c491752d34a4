//! Assignments, commas and binary operators.

use super::{Context, Parsed, Parser, block_with_line};
use crate::lexer::Tok;
use crate::operator::{Precedence, Role};
use crate::{Ast, Head};

/// Whether a comma builds a tuple or belongs to the enclosing list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Commas {
    MakeTuple,
    Separate,
}

impl Parser<'_> {
    /// Any expression, with bare tuples: `a, b = b, a`.
    pub(super) fn statement(&mut self) -> Parsed {
        self.assignment(Commas::MakeTuple)
    }

    /// Any expression up to a comma.
    pub(super) fn element(&mut self) -> Parsed {
        self.assignment(Commas::Separate)
    }

    fn assignment(&mut self, commas: Commas) -> Parsed {
        let (lead, start) = (self.consumed, self.token.start);
        let mut target = self.binary(Precedence::Pair)?;
        if commas == Commas::MakeTuple && self.peek() == Tok::Comma {
            let elements = self.more_elements(target)?;
            target = self.node(Head::Tuple, elements, start);
        }
        self.assignment_to(target, commas, lead, start)
    }

    /// `first` and whatever commas add to it. One may trail before `=`.
    pub(super) fn more_elements(&mut self, first: Ast) -> Parsed<Vec<Ast>> {
        let mut elements = vec![first];
        while self.eat(Tok::Comma) && !self.peek().is(Role::Assign) {
            elements.push(self.binary(Precedence::Pair)?);
        }
        Ok(elements)
    }

    pub(super) fn assignment_to(&mut self, target: Ast, commas: Commas, lead: usize, start: usize) -> Parsed {
        let Tok::Operator(operator) = self.peek() else { return Ok(target) };
        if operator.precedence != Precedence::Assignment || self.starts_next_element() {
            return Ok(target);
        }
        let value = |parser: &mut Self| {
            parser.skip_space();
            parser.nested(|parser| parser.assignment(commas))
        };
        if operator.role == Role::Tilde {
            let args = [self.take_name(), target, value(self)?];
            return Ok(self.node(Head::Call, args, start));
        }
        let head = self.take_head();
        let mut value = value(self)?;
        if head == Head::Assign && is_signature(&target) {
            value = block_with_line(self.line_at(lead), value);
        }
        Ok(self.node(head, [target, value], start))
    }

    /// Whether the next operator is the prefix of another element, as in `[a -b]`.
    fn starts_next_element(&self) -> bool {
        self.context.space_separates
            && self.token.spaced
            && matches!(self.token.kind, Tok::Operator(next) if next.is_prefix_and_infix() || next.is(Role::Colon))
            && !self.after(self.token).spaced
    }

    /// An expression whose operators bind at least as tightly as `floor`.
    pub(super) fn binary(&mut self, floor: Precedence) -> Parsed {
        self.nested(|parser| {
            let start = parser.skip_space();
            let left = parser.operand()?;
            if matches!(parser.token.kind, Tok::Operator(_) | Tok::WordOperator) {
                parser.operations(left, floor, start)
            } else {
                Ok(left)
            }
        })
    }

    fn operations(&mut self, mut left: Ast, floor: Precedence, start: usize) -> Parsed {
        use Precedence::*;
        // A tighter operator can still follow only where the grammar has refused it, as in `a... + b`.
        let mut ceiling = Shift;
        loop {
            let next = self.peek();
            let precedence = if next.is(Role::Splat) { Range } else { next.precedence() };
            if precedence < floor
                || precedence > ceiling
                || (next.is(Role::Colon) && !self.context.colon_makes_range)
                || self.starts_next_element()
            {
                return Ok(left);
            }
            ceiling = precedence;
            left = match precedence {
                Range if next.is(Role::Splat) => {
                    ceiling = PipeRight;
                    self.advance();
                    self.node(Head::Splat, [left], start)
                }
                Range if next.is(Role::Colon) => self.colon_range(left, start)?,
                Conditional => self.conditional(left, start)?,
                Comparison => self.comparison(left, start)?,
                _ if matches!(next, Tok::Operator(lazy) if lazy.role == Role::Lazy) || next.is(Role::LongArrow) => {
                    let (head, right) = (self.take_head(), self.binary(precedence)?);
                    self.node(head, [left, right], start)
                }
                Pair | Arrow | PipeLeft => self.infix_call(left, precedence, start)?,
                PipeRight => self.infix_call(left, Range, start)?,
                Range => {
                    let call = self.infix_call(left, Sum, start)?;
                    if self.peek().precedence() == Range && self.context.colon_makes_range {
                        ceiling = PipeRight;
                    }
                    call
                }
                Sum => self.infix_call(left, Product, start)?,
                Product => self.infix_call(left, Rational, start)?,
                Rational => self.infix_call(left, Shift, start)?,
                _ => self.infix_call(left, Power, start)?,
            };
            self.grow()?;
        }
    }

    fn infix_call(&mut self, left: Ast, right_floor: Precedence, start: usize) -> Parsed {
        let operator = self.peek();
        let args = [self.take_name(), left, self.binary(right_floor)?];
        let chains = |parser: &Self| {
            parser.peek() == operator
                && (operator.is(Role::Plus) || operator.is(Role::Chain))
                && !parser.starts_next_element()
        };
        if !chains(self) {
            return Ok(self.node(Head::Call, args, start));
        }
        let mut args = Vec::from(args);
        while chains(self) {
            self.advance();
            args.push(self.binary(right_floor)?);
        }
        Ok(self.node(Head::Call, args, start))
    }

    /// `a:b` or `a:b:c`
    fn colon_range(&mut self, first: Ast, start: usize) -> Parsed {
        let mut args = vec![self.take_name(), first, self.range_bound()?];
        if self.peek().is(Role::Colon) && !self.starts_next_element() {
            self.advance();
            args.push(self.range_bound()?);
        }
        Ok(self.node(Head::Call, args, start))
    }

    fn range_bound(&mut self) -> Parsed {
        if self.ends_expression(self.peek()) {
            return self.expected("the rest of the range after `:`");
        }
        self.binary(Precedence::Sum)
    }

    fn comparison(&mut self, left: Ast, start: usize) -> Parsed {
        let is_subtype = self.peek().is(Role::Subtype);
        let operator = self.take_name();
        let right = self.binary(Precedence::PipeLeft)?;
        if self.peek().precedence() != Precedence::Comparison {
            return Ok(match operator.as_symbol() {
                Some(name) if is_subtype => self.node(Head::new(name), [left, right], start),
                _ => self.node(Head::Call, [operator, left, right], start),
            });
        }
        let mut chain = vec![left, operator, right];
        while self.peek().precedence() == Precedence::Comparison {
            chain.extend([self.take_name(), self.binary(Precedence::PipeLeft)?]);
        }
        Ok(self.node(Head::Comparison, chain, start))
    }

    fn conditional(&mut self, condition: Ast, start: usize) -> Parsed {
        self.spaced_operator()?;
        let then = self.within(Context { colon_makes_range: false, ..self.context }, Self::element)?;
        if !self.peek().is(Role::Colon) {
            return self.expected("the `:` of `condition ? a : b`");
        }
        self.spaced_operator()?;
        let otherwise = self.element()?;
        Ok(self.node(Head::If, [condition, then, otherwise], start))
    }

    fn spaced_operator(&mut self) -> Parsed<()> {
        if !self.token.spaced || !self.after(self.token).spaced {
            return self.fail(format!("`{}` needs a space on both sides here", self.spelling(self.token)));
        }
        self.advance();
        Ok(())
    }
}

/// Whether assigning to `target` defines a method.
pub(super) fn is_signature(mut target: &Ast) -> bool {
    loop {
        match target.parts() {
            Some((Head::Where, [inner, ..]) | (Head::Decl, [inner, _])) => target = inner,
            Some((Head::Call, [callee, args @ ..])) => {
                let is_juxtaposition = callee.span.range.is_empty();
                let is_dotted =
                    callee.as_symbol().is_some_and(|name| name.as_str().starts_with('.') && name.as_str() != "..");
                let is_prefix_call = callee.span.range.start() == target.span.range.start() && args.len() != 1;
                return !is_juxtaposition && (!is_dotted || is_prefix_call);
            }
            _ => return false,
        }
    }
}
