//! Parentheses, argument lists, arrays, braces and generators.

use super::{Context, Parsed, Parser};
use crate::lexer::{Bracket, Keyword, Tok, Token};
use crate::operator::{Precedence, Role};
use crate::{Ast, Head, Span};

/// The contents of brackets, before it is known whether they are arguments, a tuple or a block.
#[derive(Default)]
pub(super) struct List {
    /// What comes before the first semicolon.
    positional: Vec<Ast>,
    /// What follows each semicolon.
    sections: Vec<(Vec<Ast>, Span)>,
    has_comma: bool,
}

/// Where `a = 1` in a list is a keyword argument.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keywords {
    Everywhere,
    AfterSemicolon,
    Nowhere,
}

impl List {
    pub fn has_comma(&self) -> bool {
        self.has_comma
    }

    pub fn elements(&self) -> impl Iterator<Item = &Ast> {
        self.positional.iter().chain(self.sections.iter().flat_map(|(section, _)| section))
    }

    pub fn starts_with_splat(&self) -> bool {
        self.elements().next().is_some_and(|first| first.is(Head::Splat))
    }

    pub fn reads_as_tuple(&self) -> bool {
        self.has_comma
            || (self.positional.is_empty() && (self.sections.len() <= 1 || self.elements().next().is_some()))
            || (self.starts_with_splat() && !self.sections.is_empty())
    }

    /// Each section becomes a `parameters` node at the front of the one before it.
    pub fn into_arguments(self, keywords: Keywords) -> Vec<Ast> {
        let mut arguments = self.positional;
        if keywords == Keywords::Everywhere {
            arguments.iter_mut().for_each(make_keyword);
        }
        let mut parameters = None;
        for (mut section, span) in self.sections.into_iter().rev() {
            if keywords != Keywords::Nowhere {
                section.iter_mut().for_each(make_keyword);
            }
            parameters = Some(Ast::expr(Head::Parameters, parameters.into_iter().chain(section), span));
        }
        if let Some(parameters) = parameters {
            arguments.insert(0, parameters);
        }
        arguments
    }
}

fn make_keyword(argument: &mut Ast) {
    if let crate::Kind::Expr(head @ Head::Assign, _) = &mut argument.kind {
        *head = Head::Kw;
    }
}

impl Parser<'_> {
    pub(super) fn list(&mut self, bracket: Bracket) -> Parsed<List> {
        let opener = self.advance();
        self.rest_of_list(List::default(), opener, bracket)
    }

    fn rest_of_list(&mut self, mut list: List, opener: Token, bracket: Bracket) -> Parsed<List> {
        self.within(self.context.bracketed(), |parser| {
            loop {
                if parser.peek() == Tok::Semicolon {
                    let start = parser.advance().start;
                    list.sections.push((Vec::new(), parser.span_from(start)));
                    parser.skip_space();
                    parser.grow()?;
                    continue;
                }
                if parser.is_closer(parser.peek()) {
                    break;
                }
                let element = parser.element_or_generator()?;
                match list.sections.last_mut() {
                    Some((section, span)) => {
                        *span = parser.span_from(span.range.start().into());
                        section.push(element);
                    }
                    None => list.positional.push(element),
                }
                if parser.eat(Tok::Comma) {
                    list.has_comma = true;
                } else if parser.peek() != Tok::Semicolon {
                    break;
                }
            }
            let wanted = match bracket {
                Bracket::Round => "`,` or `)`",
                Bracket::Square => "`,` or `]`",
                Bracket::Curly => "`,` or `}`",
            };
            parser.close(opener, Tok::Close(bracket), wanted)?;
            Ok(list)
        })
    }

    fn element_or_generator(&mut self) -> Parsed {
        let start = self.token.start;
        let element = self.element()?;
        if self.at_keyword(Keyword::For) { self.generator(element, start) } else { Ok(element) }
    }

    pub(super) fn parenthesized(&mut self) -> Parsed {
        let start = self.token.start;
        let list = self.list(Bracket::Round)?;
        let is_interpolated = self.text[..start].ends_with('$');
        let is_parameters = !list.sections.is_empty() && self.token.kind.is(Role::Lambda) && !is_interpolated;
        Ok(if list.reads_as_tuple() || is_parameters { self.tuple(list, start) } else { self.group(list, start) })
    }

    pub(super) fn tuple(&self, list: List, start: usize) -> Ast {
        self.node(Head::Tuple, list.into_arguments(Keywords::AfterSemicolon), start)
    }

    /// `(a)` or `(a; b)`
    pub(super) fn group(&self, mut list: List, start: usize) -> Ast {
        if list.sections.is_empty()
            && let Some(only) = list.positional.pop()
        {
            return only;
        }
        let statements = list.elements().flat_map(|next| [self.line_at(next.span.range.start().into()), next.clone()]);
        self.node(Head::Block, statements.skip(1), start)
    }

    fn generator(&mut self, mut body: Ast, start: usize) -> Parsed {
        let mut clauses = Vec::new();
        while self.at_keyword(Keyword::For) {
            if !self.token.spaced {
                return self.fail("a generator needs a space before `for`");
            }
            self.advance();
            let clause_start = self.token.start;
            let mut clause = self.comma_separated(Self::iteration)?;
            if self.eat(Tok::Keyword(Keyword::If)) {
                clause.insert(0, self.binary(Precedence::Conditional)?);
                clause = vec![self.node(Head::Filter, clause, clause_start)];
            }
            clauses.push(clause);
            self.grow()?;
        }
        for (index, clause) in clauses.into_iter().rev().enumerate() {
            body = self.node(Head::Generator, std::iter::once(body).chain(clause), start);
            if index > 0 {
                body = self.node(Head::Flatten, [body], start);
            }
        }
        Ok(body)
    }

    /// `x in xs`, which Julia represents as `x = xs`.
    pub(super) fn iteration(&mut self) -> Parsed {
        let start = self.token.start;
        let mut variable = self.within(self.context.space_separated(), |parser| parser.binary(Precedence::PipeLeft))?;
        let at_in = |parser: &Self| {
            parser.peek() != Tok::LineBreak && matches!(parser.spelling(parser.token), "in" | "∈" | "=")
        };
        if variable.is_symbol(types::sym!("outer")) && !at_in(self) {
            let outer = self.binary(Precedence::PipeLeft)?;
            variable = self.node(Head::Outer, [outer], start);
        }
        if !at_in(self) {
            return self.expected("`in`, `∈` or `=` after the loop variable");
        }
        self.advance();
        let collection = self.binary(Precedence::PipeLeft)?;
        Ok(self.node(Head::Assign, [variable, collection], start))
    }

    pub(super) fn indexing(&mut self, base: Ast, start: usize) -> Parsed {
        let (head, mut elements) = self.array(Bracket::Square, true)?;
        let head = match head {
            Head::Hcat => Head::TypedHcat,
            Head::Vcat => Head::TypedVcat,
            Head::Ncat => Head::TypedNcat,
            Head::Comprehension => Head::TypedComprehension,
            _ => {
                elements.iter_mut().for_each(make_keyword);
                Head::Ref
            }
        };
        Ok(self.node(head, std::iter::once(base).chain(elements), start))
    }

    pub(super) fn braces(&mut self) -> Parsed {
        let start = self.token.start;
        let (head, elements) = self.array(Bracket::Curly, self.context.indexing)?;
        Ok(match head {
            Head::Hcat => self.node(Head::BracesCat, [self.node(Head::Row, elements, start)], start),
            Head::Ncat => self.node(Head::BracesCat, [self.node(Head::NRow, elements, start)], start),
            Head::Vcat => self.node(Head::BracesCat, elements, start),
            _ => self.node(Head::Braces, elements, start),
        })
    }

    /// The head and arguments that square brackets around these contents would have.
    pub(super) fn array(&mut self, bracket: Bracket, indexing: bool) -> Parsed<(Head, Vec<Ast>)> {
        let outer_indexing = self.context.indexing;
        let context = Context { space_separates: true, generators: true, indexing, ..Context::BLOCK };
        self.within(context, |parser| {
            let opener = parser.advance();
            let start = parser.token.start;
            if parser.token.kind == Tok::Semicolon {
                let rank = parser.semicolons()?;
                parser.close_array(opener, bracket)?;
                return Ok((Head::Ncat, vec![Ast::int(rank as i64, parser.span_from(start))]));
            }
            let mut list = List::default();
            if !parser.is_closer(parser.token.kind) {
                let first = parser.element()?;
                match parser.token.kind {
                    Tok::Keyword(Keyword::For) => {
                        let context = Context { indexing: false, ..context.bracketed() };
                        let generator = parser.within(context, |parser| parser.generator(first, start))?;
                        parser.close_array(opener, bracket)?;
                        return Ok((Head::Comprehension, vec![generator]));
                    }
                    Tok::Comma => drop(parser.advance()),
                    next if next != Tok::Semicolon && parser.is_closer(next) => {}
                    _ => {
                        parser.context.indexing = outer_indexing;
                        return parser.concatenation(first, opener, bracket);
                    }
                }
                list.positional.push(first);
            }
            Ok((Head::Vect, parser.rest_of_list(list, opener, bracket)?.into_arguments(Keywords::Nowhere)))
        })
    }

    fn close_array(&mut self, opener: Token, bracket: Bracket) -> Parsed<()> {
        self.skip_space();
        if self.eat(Tok::Close(bracket)) {
            return Ok(());
        }
        self.close(opener, Tok::Close(bracket), &format!("`{}`", bracket.closer()))
    }

    fn semicolons(&mut self) -> Parsed<usize> {
        self.skip_space();
        let mut count = 0;
        while self.peek() == Tok::Semicolon {
            if count > 0 {
                self.forbid_space()?;
            }
            self.advance();
            count += 1;
        }
        Ok(count)
    }

    /// Elements are read flat, each with the rank of the separator after it, and grouped afterwards.
    /// A space has rank 0, a line break 1, and a run of semicolons its length.
    fn concatenation(&mut self, first: Ast, opener: Token, bracket: Bracket) -> Parsed<(Head, Vec<Ast>)> {
        const MIXED: &str = "an array cannot mix spaces and `;;`, unless `;;` ends a line";
        let (mut elements, mut ranks) = (vec![first], Vec::new());
        let (mut has_spaces, mut has_columns) = (false, false);
        loop {
            let rank = match self.token.kind {
                Tok::Semicolon => match self.semicolons()? {
                    2 if has_spaces && self.peek() == Tok::LineBreak => 0,
                    2 if has_spaces => return self.fail(MIXED),
                    rank => rank,
                },
                Tok::Close(Bracket::Square) => break,
                _ if self.peek() == Tok::LineBreak => 1,
                Tok::Comma => return self.fail("an array cannot mix commas with spaces or semicolons"),
                next if !self.token.spaced || self.is_closer(next) => break,
                _ if has_columns => return self.fail(MIXED),
                _ => 0,
            };
            has_spaces |= rank == 0;
            has_columns |= rank == 2;
            ranks.push(rank);
            self.skip_space();
            if self.is_closer(self.peek()) {
                break;
            }
            elements.push(self.element()?);
        }
        self.close_array(opener, bracket)?;
        let rank = ranks.iter().copied().max().unwrap_or(0);
        ranks.truncate(elements.len() - 1);
        let head = match rank {
            0 => Head::Hcat,
            1 => Head::Vcat,
            _ => Head::Ncat,
        };
        let dimension = (rank > 1).then(|| Ast::int(rank as i64, self.span_from(opener.start)));
        Ok((head, dimension.into_iter().chain(self.slices(&elements, &ranks, rank)?).collect()))
    }

    /// Splits `elements` at the separators of rank `rank`. Those between are all of lower rank.
    fn slices(&mut self, elements: &[Ast], ranks: &[usize], rank: usize) -> Parsed<Vec<Ast>> {
        let mut slices = Vec::new();
        let mut first = 0;
        for inner_ranks in ranks.split(|&other| other == rank) {
            let members = &elements[first..=first + inner_ranks.len()];
            first += members.len();
            let Some(&inner) = inner_ranks.iter().max() else {
                slices.push(members[0].clone());
                continue;
            };
            let range = members[0].span.range.cover(members[members.len() - 1].span.range);
            let span = Span { file: Some(self.file), range };
            let parts = self.nested(|parser| parser.slices(members, inner_ranks, inner))?;
            slices.push(match inner {
                0 => Ast::expr(Head::Row, parts, span),
                _ => Ast::expr(Head::NRow, std::iter::once(Ast::int(inner as i64, span)).chain(parts), span),
            });
        }
        Ok(slices)
    }
}
