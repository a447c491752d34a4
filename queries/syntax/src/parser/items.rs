//! Files and modules, and recovery from errors in their statements.
//!
//! Broken code no longer says where a statement ends, so recovery trusts the layout: the next statement starts
//! on the next line that is indented no more than the broken one. A missing `end` or bracket therefore costs
//! one definition, however far the parser ran looking for it.

use super::strings::indentation;
use super::{Failure, Parsed, Parser, range};
use crate::lexer::{Bracket, Keyword, Tok, Token, block_comment_length, token_at};
use crate::operator::Role;
use crate::{Ast, Extent, Head, Kind, MAX_ERRORS, MAX_TOKENS, SyntaxError};

impl Parser<'_> {
    pub fn file(mut self) -> Result<(Ast, Vec<SyntaxError>), SyntaxError> {
        let (first, mut statements) = (self.consumed, Vec::new());
        while self.token.kind != Tok::EndOfInput {
            let start = self.skip_space();
            let statement = self.line_of_items().unwrap_or_else(|failure| self.recover(*failure, start));
            statements.extend([self.line_at(start), statement]);
        }
        self.check_tokens()?;
        if statements.is_empty() {
            statements.push(self.line_at(first));
        }
        self.errors.sort_by_key(|error| error.range.start());
        self.errors.dedup_by_key(|error| error.range.start());
        Ok((Ast::expr(Head::Toplevel, statements, self.span(first, self.text.len())), self.errors))
    }

    pub fn sole_statement(mut self) -> Result<Ast, SyntaxError> {
        self.skip_space();
        let statement = self.line_of_items().and_then(|statement| {
            self.skip_space();
            if self.peek() == Tok::EndOfInput { Ok(statement) } else { self.expected("only one expression") }
        });
        self.without_errors(statement)
    }

    pub fn next(mut self, extent: Extent) -> Result<(Ast, usize), SyntaxError> {
        let start = self.skip_space();
        if self.peek() == Tok::EndOfInput {
            return Ok((Ast::nothing(self.span(start, start)), start));
        }
        let parsed = if extent == Extent::Atom { self.atom() } else { self.line_of_items() };
        let end = match extent {
            Extent::Atom => self.previous_end,
            Extent::Statement => self
                .header_end()
                .map_or(self.text.len(), |line| line + indentation(&self.text.as_bytes()[line..]).len()),
        };
        Ok((self.without_errors(parsed)?, end))
    }

    /// A module recovers from errors in it, so they may exist though parsing succeeded.
    fn without_errors(self, parsed: Parsed) -> Result<Ast, SyntaxError> {
        self.check_tokens()?;
        self.errors.into_iter().next().map_or(parsed.map_err(|failure| failure.error), Err)
    }

    /// One statement, or several with semicolons, which make a `toplevel` of their own.
    fn line_of_items(&mut self) -> Parsed {
        let start = self.token.start;
        self.item_start = start;
        let mut items = Vec::new();
        let mut has_semicolon = false;
        loop {
            while self.eat(Tok::Semicolon) {
                has_semicolon = true;
            }
            if has_semicolon && matches!(self.peek(), Tok::LineBreak | Tok::EndOfInput) {
                return Ok(self.node(Head::Toplevel, items, start));
            }
            let item = self.item()?;
            match self.peek() {
                Tok::LineBreak | Tok::EndOfInput if !has_semicolon => return Ok(item),
                Tok::LineBreak | Tok::EndOfInput | Tok::Semicolon => items.push(item),
                _ => return self.expected("a new line or `;`"),
            }
        }
    }

    fn item(&mut self) -> Parsed {
        let start = self.token.start;
        self.item_start = start;
        if self.at_word("public") {
            let next = self.kind_of(self.after(self.token));
            if !matches!(next, Tok::Open(Bracket::Round | Bracket::Square)) && !next.is(Role::Assign) {
                return self.export();
            }
        }
        // Unlike any other span, that of a top-level statement includes the parentheses around it.
        Ok(self.documented(Self::statement)?.with_span(self.span_from(start)))
    }

    pub(super) fn module(&mut self) -> Parsed {
        let opener = self.advance();
        if matches!(self.peek(), Tok::Keyword(_)) {
            return self.expected("the name of the module");
        }
        let name = self.sigil()?;
        let (outer_item, body_start) = (self.item_start, self.consumed);
        let mut statements = vec![self.line_at(opener.start)];
        self.skip_space();
        self.module_items(&mut statements);
        // A definition without its `end` takes the module's.
        while self.peek() == Tok::EndOfInput
            && self.errors.len() < MAX_ERRORS
            && self.tokens <= MAX_TOKENS
            && let Some((index, subject)) = self.swallower(&statements)
        {
            let start = statements[index].span.range.start().into();
            statements.truncate(index);
            self.item_start = subject;
            statements.push(self.recover(self.unclosed(token_at(self.text, subject)), start));
            self.module_items(&mut statements);
        }
        if statements.len() == 1 {
            statements.push(self.line_at(body_start));
        }
        let body = self.node(Head::Block, statements, body_start);
        if !self.eat(Tok::Keyword(Keyword::End)) && self.errors.is_empty() {
            self.errors.push(self.unclosed(opener).error);
        }
        self.item_start = outer_item;
        let imports_base = Ast::bool(opener.kind == Tok::Keyword(Keyword::Module), self.span(opener.start, opener.end));
        Ok(self.node(Head::Module, [imports_base, name, body], opener.start))
    }

    fn module_items(&mut self, statements: &mut Vec<Ast>) {
        let at_end = |parser: &Self| matches!(parser.peek(), Tok::Keyword(Keyword::End) | Tok::EndOfInput);
        self.skip_separators();
        while !at_end(self) {
            let (lead, start) = (self.consumed, self.token.start);
            let item = self.item().and_then(|item| {
                if self.skip_separators() || at_end(self) { Ok(item) } else { self.expected("a new line or `;`") }
            });
            let item = item.unwrap_or_else(|failure| self.recover(*failure, start));
            statements.extend([self.line_at(lead), item]);
            self.skip_separators();
        }
    }

    /// The last statement that by its layout should have ended earlier, and where it starts after its docstring.
    /// The contents of `if` and `begin` are often not indented, so those are suspected only at the very end.
    fn swallower(&self, statements: &[Ast]) -> Option<(usize, usize)> {
        let mut since_error =
            statements.iter().enumerate().rev().take_while(|(_, statement)| !statement.is(Head::Error));
        since_error.find_map(|(index, statement)| {
            let subject = match statement.args_of(Head::MacroCall) {
                Some([Ast { kind: Kind::GlobalRef(_), .. }, _, _, documented]) => documented,
                _ => statement,
            };
            let is_definition = matches!(subject.head(), Some(Head::Function | Head::Macro | Head::Struct));
            let (start, end) = (subject.span.range.start().into(), subject.span.range.end().into());
            let is_suspect = !subject.is_line() && (is_definition || index + 1 == statements.len());
            (is_suspect && self.next_item(start) < end).then_some((index, start))
        })
    }

    /// Records the error of the statement at `start`, and moves to the next statement.
    fn recover(&mut self, failure: Failure, start: usize) -> Ast {
        let mut resume = self.text.len();
        if self.errors.len() < MAX_ERRORS && self.tokens <= MAX_TOKENS {
            resume = self.next_item(self.item_start);
            // A stray closer is most likely left over from the error before.
            if self.errors.is_empty() || !self.is_closer(token_at(self.text, start).kind) {
                self.errors.push(self.blame(failure, resume).error);
            }
        } else if self.errors.len() == MAX_ERRORS {
            let message = format!("the rest of the file is skipped after {MAX_ERRORS} syntax errors");
            self.errors.push(SyntaxError { range: range(resume, resume), message });
        }
        self.resume_at(resume);
        Ast::expr(Head::Error, [], self.span(start, start + self.text[start..resume].trim_end().len()))
    }

    /// Where the parser ran past `resume` in search of a closer, the fault is the opener that lacks one. To find it,
    /// the statement is parsed again alone, and an `end` that is indented less than its keyword does not count.
    fn blame(&self, failure: Failure, resume: usize) -> Failure {
        let is_past = |opener: Token| opener.start < resume && usize::from(failure.error.range.start()) >= resume;
        if self.checks_indentation || !(self.token.kind == Tok::EndOfInput || failure.unclosed.is_some_and(is_past)) {
            return failure;
        }
        let again = Parser::new(&self.text[..resume], self.item_start, self.file, 1)
            .ok()
            .and_then(|parser| Parser { checks_indentation: true, ..parser }.statement().err()?.unclosed);
        again.or(failure.unclosed).map_or(failure, |opener| self.unclosed(opener))
    }

    pub(super) fn is_outdented_from(&self, opener: Token) -> bool {
        self.indentation_at(self.token.start) < self.indentation_at(opener.start)
    }

    pub(super) fn never_closed<T>(&self, opener: Token) -> Parsed<T> {
        Err(Box::new(self.unclosed(opener)))
    }

    fn unclosed(&self, opener: Token) -> Failure {
        let closer = if let Tok::Open(bracket) = opener.kind { bracket.closer() } else { "end" };
        let message = format!("this `{}` is never closed with `{closer}`", self.spelling(opener));
        Failure { error: SyntaxError { range: range(opener.start, opener.end), message }, unclosed: Some(opener) }
    }

    fn indentation_at(&self, offset: usize) -> usize {
        let line = memchr::memrchr(b'\n', &self.text.as_bytes()[..offset]).map_or(0, |at| at + 1);
        indentation(&self.text.as_bytes()[line..]).len()
    }

    /// By layout alone, the start of the line on which the statement after the one at `start` begins.
    fn next_item(&self, start: usize) -> usize {
        let level = self.indentation_at(start);
        let mut line = self.next_line(start);
        let mut words = self.text[start..line].split(|c: char| !c.is_alphanumeric() && c != '_');
        let opens_block = words.any(|word| BLOCK_OPENERS.contains(&word));
        while line < self.text.len() {
            let first = token_at(self.text, line);
            let (own_line, next_line) = (first.line_start, self.next_line(first.start));
            let depth = self.indentation_at(own_line);
            match first.kind {
                Tok::EndOfInput => break,
                _ if depth > level => {}
                Tok::Keyword(Keyword::End) if depth == level && opens_block => return next_line,
                Tok::Keyword(Keyword::End) => return own_line,
                kind if self.is_closer(kind) || kind == Tok::Where => {}
                _ => return own_line,
            }
            line = next_line;
        }
        self.text.len()
    }

    /// The start of the next line that is not inside a triple-quoted string or a block comment.
    fn next_line(&self, mut at: usize) -> usize {
        let bytes = self.text.as_bytes();
        while let Some(skipped) = memchr::memchr3(b'\n', b'"', b'#', &bytes[at..]) {
            at += skipped;
            at += match &bytes[at..] {
                [b'\n', ..] => return at + 1,
                [b'"', b'"', b'"', rest @ ..] => 3 + memchr::memmem::find(rest, b"\"\"\"").map_or(0, |end| end + 3),
                rest @ [b'#', b'=', ..] => block_comment_length(rest).unwrap_or(rest.len()),
                rest @ [b'#', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
                _ => 1,
            };
        }
        bytes.len()
    }
}

const BLOCK_OPENERS: [&str; 13] =
    ["function", "macro", "struct", "type", "module", "begin", "quote", "let", "if", "for", "while", "try", "do"];
