//! The parser's state and its cursor over tokens. The grammar is in the modules below.
//!
//! It is recursive descent with precedence climbing, builds [`Ast`] directly and never backtracks on valid
//! input. An error abandons the top-level statement; `items` then finds the next one.

mod atoms;
mod blocks;
mod brackets;
mod definitions;
mod imports;
mod infix;
mod items;
mod postfix;
mod prefix;
mod strings;

use text_size::{TextRange, TextSize};
use types::{GlobalRef, Module, Symbol};

use crate::chars::normalize_identifier;
use crate::lexer::{Keyword, Tok, Token, token_at};
use crate::{Ast, Head, MAX_BYTES, MAX_NESTING, MAX_TOKENS, Span, SyntaxError};

type Parsed<T = Ast> = Result<T, Box<Failure>>;

struct Failure {
    error: SyntaxError,
    /// The bracket or keyword whose closer was expected.
    unclosed: Option<Token>,
}

/// What the surrounding construct changes about the grammar.
#[derive(Clone, Copy)]
struct Context {
    /// Off between `?` and `:`.
    colon_makes_range: bool,
    /// In arrays and macro arguments, `a -b` is two expressions.
    space_separates: bool,
    /// `for` ends a macro's arguments and starts a generator.
    generators: bool,
    /// `begin` and `end` are indices.
    indexing: bool,
    ignores_line_breaks: bool,
    /// Off on the right of `where`, which associates to the left.
    takes_where: bool,
}

impl Context {
    const BLOCK: Context = Context {
        colon_makes_range: true,
        space_separates: false,
        generators: false,
        indexing: false,
        ignores_line_breaks: false,
        takes_where: true,
    };

    fn bracketed(self) -> Context {
        Context { generators: self.generators, indexing: self.indexing, ignores_line_breaks: true, ..Context::BLOCK }
    }

    fn space_separated(self) -> Context {
        Context { space_separates: true, ignores_line_breaks: false, ..self }
    }
}

pub(crate) struct Parser<'a> {
    text: &'a str,
    file: Symbol,
    /// The offset of each line feed after the start of parsing.
    line_feeds: Vec<u32>,
    first_line: u32,
    token: Token,
    previous_end: usize,
    /// How far the text is consumed, space included. Some line number nodes are taken from here.
    consumed: usize,
    /// How many tokens were taken, and the end of the furthest. Those that recovery reads again count once.
    tokens: usize,
    furthest: usize,
    context: Context,
    /// How many constructs are open, and the height of the tallest tree finished in the innermost.
    depth: usize,
    height: usize,
    /// Where the current top-level statement starts, after its docstring.
    item_start: usize,
    /// Set while looking for the block that lacks its `end`.
    checks_indentation: bool,
    errors: Vec<SyntaxError>,
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a str, offset: usize, file: Symbol, first_line: u32) -> Result<Self, SyntaxError> {
        let refuse = |message| Err(SyntaxError { range: TextRange::default(), message });
        if text.len() > MAX_BYTES {
            return refuse(format!("the source is larger than the limit of {} MB", MAX_BYTES >> 20));
        }
        let Some(rest) = text.get(offset..) else { return refuse(format!("no character starts at byte {offset}")) };
        Ok(Parser {
            text,
            file,
            line_feeds: memchr::memchr_iter(b'\n', rest.as_bytes()).map(|at| (offset + at) as u32).collect(),
            first_line,
            token: token_at(text, offset),
            previous_end: offset,
            consumed: offset,
            tokens: 0,
            furthest: offset,
            context: Context::BLOCK,
            depth: 0,
            height: 0,
            item_start: offset,
            checks_indentation: false,
            errors: Vec::new(),
        })
    }

    #[inline]
    fn kind_of(&self, token: Token) -> Tok {
        if token.line_breaks > 0 && !self.context.ignores_line_breaks { Tok::LineBreak } else { token.kind }
    }

    #[inline]
    fn peek(&self) -> Tok {
        self.kind_of(self.token)
    }

    fn after(&self, token: Token) -> Token {
        token_at(self.text, token.end)
    }

    fn at_keyword(&self, keyword: Keyword) -> bool {
        self.peek() == Tok::Keyword(keyword)
    }

    /// For words such as `as` and `outer` that are keywords only in some places.
    fn at_word(&self, word: &str) -> bool {
        self.peek() == Tok::Identifier && self.spelling(self.token) == word
    }

    /// Whether no expression can start with `kind`, because it ends the enclosing one.
    fn is_closer(&self, kind: Tok) -> bool {
        match kind {
            Tok::Keyword(Keyword::End) => !self.context.indexing,
            Tok::Close(_) | Tok::Comma | Tok::Semicolon | Tok::EndOfInput => true,
            _ => kind.ends_block(),
        }
    }

    fn ends_expression(&self, kind: Tok) -> bool {
        kind == Tok::LineBreak || self.is_closer(kind)
    }

    #[inline]
    fn advance(&mut self) -> Token {
        let token = self.token;
        self.tokens += usize::from(token.end > self.furthest);
        self.furthest = self.furthest.max(token.end);
        // Past the limit the text seems to end, which ends every construct.
        self.resume_at(if self.tokens > MAX_TOKENS { self.text.len() } else { token.end });
        token
    }

    fn check_tokens(&self) -> Result<(), SyntaxError> {
        if self.tokens > MAX_TOKENS {
            let message = format!("the source is longer than the limit of {MAX_TOKENS} tokens");
            return Err(SyntaxError { range: TextRange::default(), message });
        }
        Ok(())
    }

    fn resume_at(&mut self, offset: usize) {
        self.previous_end = offset;
        self.consumed = offset;
        self.token = token_at(self.text, offset);
    }

    fn eat(&mut self, kind: Tok) -> bool {
        let found = self.peek() == kind;
        if found {
            self.advance();
        }
        found
    }

    /// Moves up to the next token, across line breaks, and gives its offset.
    #[inline]
    fn skip_space(&mut self) -> usize {
        self.token.line_breaks = 0;
        self.consumed = self.token.start;
        self.token.start
    }

    /// Skips line breaks and semicolons, and says whether there were any.
    fn skip_separators(&mut self) -> bool {
        let mut found = false;
        loop {
            if self.token.line_breaks > 0 {
                self.token.line_breaks = 0;
                self.consumed = self.token.line_start;
            } else if !self.eat(Tok::Semicolon) {
                return found;
            }
            found = true;
        }
    }

    fn comma_separated(&mut self, mut element: impl FnMut(&mut Self) -> Parsed) -> Parsed<Vec<Ast>> {
        let mut elements = vec![element(self)?];
        while self.eat(Tok::Comma) {
            elements.push(element(self)?);
        }
        Ok(elements)
    }

    #[inline]
    fn within<T>(&mut self, context: Context, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = parse(self);
        self.context = outer;
        result
    }

    /// Every cycle of recursion in the grammar passes through here.
    #[inline]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let siblings = std::mem::take(&mut self.height);
        self.grow()?;
        self.depth += 1;
        let result = if self.depth.is_multiple_of(8) {
            stacker::maybe_grow(256 << 10, 4 << 20, || parse(self))
        } else {
            parse(self)
        };
        self.depth -= 1;
        self.height = siblings.max(self.height);
        result
    }

    /// Accounts for a loop that wraps what it has parsed in one more node.
    #[inline]
    fn grow(&mut self) -> Parsed<()> {
        self.height += 1;
        if self.depth + self.height > MAX_NESTING {
            return self.fail(format!("this expression nests deeper than the limit of {MAX_NESTING} levels"));
        }
        Ok(())
    }

    fn spelling(&self, token: Token) -> &'a str {
        &self.text[token.start..token.end]
    }

    fn span(&self, start: usize, end: usize) -> Span {
        Span { file: Some(self.file), range: range(start, end) }
    }

    fn span_from(&self, start: usize) -> Span {
        self.span(start, self.previous_end.max(start))
    }

    /// An `Expr` that reaches from `start` to the last token taken.
    fn node(&self, head: Head, args: impl IntoIterator<Item = Ast>, start: usize) -> Ast {
        Ast::expr(head, args, self.span_from(start))
    }

    fn name_between(&self, start: usize, end: usize) -> Ast {
        Ast::symbol(Symbol::new(&normalize_identifier(&self.text[start..end])), self.span(start, end))
    }

    /// Takes the next token as a symbol.
    fn take_name(&mut self) -> Ast {
        let token = self.advance();
        self.name_between(token.start, token.end)
    }

    /// Takes the next token as the head of an `Expr`.
    fn take_head(&mut self) -> Head {
        let token = self.advance();
        match self.spelling(token) {
            "=" => Head::Assign,
            spelling => Head::new(Symbol::new(&normalize_identifier(spelling))),
        }
    }

    /// A call of one of the macros that syntax stands for, such as `Core.@doc`.
    fn core_macro(&self, name: Symbol, line: Ast, args: impl IntoIterator<Item = Ast>, start: usize) -> Ast {
        let name = Ast::global_ref(GlobalRef { module: Module::CORE, name }, self.span(start, start));
        self.node(Head::MacroCall, [name, line].into_iter().chain(args), start)
    }

    fn line_number(&self, offset: usize) -> u32 {
        self.first_line.saturating_add(self.line_feeds.partition_point(|&at| (at as usize) < offset) as u32)
    }

    fn line_at(&self, offset: usize) -> Ast {
        Ast::line(self.line_number(offset), Some(self.file))
    }

    /// Whether `ast`, the last thing parsed, stood in parentheses.
    fn was_parenthesized(&self, ast: &Ast) -> bool {
        usize::from(ast.span.range.end()) < self.previous_end
    }

    #[cold]
    fn fail_in<T>(&self, range: TextRange, message: impl Into<String>) -> Parsed<T> {
        Err(Box::new(Failure { error: SyntaxError { range, message: message.into() }, unclosed: None }))
    }

    /// Fails at the next token, or where the text stops if there is none on this line.
    #[cold]
    fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let token = self.token;
        match self.peek() {
            Tok::Invalid(flaw) => self.fail_in(range(token.start, token.end), flaw.explain(self.spelling(token))),
            Tok::LineBreak | Tok::EndOfInput => self.fail_in(range(self.previous_end, self.previous_end), message),
            _ => self.fail_in(range(token.start, token.end), message),
        }
    }

    #[cold]
    fn expected<T>(&self, what: &str) -> Parsed<T> {
        match self.peek() {
            Tok::LineBreak => self.fail(format!("expected {what} before the end of the line")),
            Tok::EndOfInput => self.fail(format!("expected {what}, but the input ends")),
            _ => self.fail(format!("expected {what}, found `{}`", self.spelling(self.token))),
        }
    }

    /// Takes the token that closes `opener`.
    fn close(&mut self, opener: Token, closer: Tok, what: &str) -> Parsed<()> {
        if self.eat(closer) {
            return Ok(());
        }
        self.expected(what).map_err(|failure| Box::new(Failure { unclosed: Some(opener), ..*failure }))
    }

    fn forbid_space(&self) -> Parsed<()> {
        if !self.token.spaced {
            return Ok(());
        }
        let message = format!("no space is allowed before this `{}`", self.spelling(self.token));
        self.fail_in(range(self.previous_end, self.token.start), message)
    }
}

fn range(start: usize, end: usize) -> TextRange {
    TextRange::new(TextSize::new(start as u32), TextSize::new(end as u32))
}

/// Puts `line` at the front of `body`, which becomes a block if it is not one.
fn block_with_line(line: Ast, body: Ast) -> Ast {
    match body.args_of(Head::Block) {
        Some(statements) => body.with_args(std::iter::once(line).chain(statements.iter().cloned())),
        None => {
            let span = body.span;
            Ast::expr(Head::Block, [line, body], span)
        }
    }
}
