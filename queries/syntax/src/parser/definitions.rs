//! Functions, macros, types and declarations of variables.

use super::infix::{Commas, is_signature};
use super::{Parsed, Parser, block_with_line};
use crate::lexer::{Bracket, Keyword, Tok};
use crate::operator::{Precedence, Role};
use crate::{Ast, Head, Kind};

impl Parser<'_> {
    pub(super) fn function(&mut self) -> Parsed {
        let opener = self.advance();
        let head = if opener.kind == Tok::Keyword(Keyword::Macro) { Head::Macro } else { Head::Function };
        let start = self.skip_space();
        let mut signature = match self.token.kind {
            Tok::Open(Bracket::Round) if head == Head::Function => self.parenthesized_signature()?,
            Tok::Keyword(_) => return self.expected("a name"),
            _ => {
                let name = self.sigil()?;
                self.postfix(name, start)?
            }
        };
        let is_name = signature.as_symbol().is_some() || signature.is(Head::Dollar);
        if is_name && self.token.kind == Tok::Keyword(Keyword::End) {
            self.advance();
            return Ok(self.node(head, [signature], opener.start));
        }
        if !is_signature(&signature) && !matches!(signature.head(), Some(Head::Call | Head::Tuple | Head::MacroCall)) {
            return self.fail_in(signature.span.range, "expected a signature such as `name(arguments)`");
        }
        if head == Head::Function && self.peek().is(Role::Declare) {
            self.advance();
            let returned = self.nested(Self::primary)?;
            signature = self.node(Head::Decl, [signature, returned], start);
        }
        signature = self.where_clauses(signature, start)?;
        if let Some([only]) = signature.args_of(Head::Tuple)
            && only.is(Head::Splat)
        {
            signature = only.clone();
        }
        let body = block_with_line(self.line_at(opener.start), self.block()?);
        self.end(opener)?;
        Ok(self.node(head, [signature, body], opener.start))
    }

    /// After `function`, parentheses hold anonymous arguments, the callee, or the whole signature.
    fn parenthesized_signature(&mut self) -> Parsed {
        let start = self.token.start;
        let list = self.list(Bracket::Round)?;
        let is_callee = self.peek() == Tok::Open(Bracket::Round) || self.peek().is(Role::Dot);
        if list.has_comma() || !(is_callee || list.elements().last().is_some_and(is_signature)) {
            return Ok(self.tuple(list, start));
        }
        let inner = if list.reads_as_tuple() { self.tuple(list, start) } else { self.group(list, start) };
        if is_callee { self.postfix(inner, start) } else { Ok(inner) }
    }

    pub(super) fn structure(&mut self) -> Parsed {
        let opener = self.advance();
        let is_mutable = opener.kind == Tok::Identifier;
        if is_mutable {
            self.advance();
        }
        let name = self.type_header()?;
        let body = self.block_from(self.consumed, |parser| parser.documented(Self::field))?;
        self.end(opener)?;
        // The docstring of a field stays beside it, as a plain string.
        let fields = body.args().iter().flat_map(|field| match field.args_of(Head::MacroCall) {
            Some([Ast { kind: Kind::GlobalRef(_), .. }, _, parts @ ..]) if parts.len() == 2 => parts,
            _ => std::slice::from_ref(field),
        });
        let args = [Ast::bool(is_mutable, self.span(opener.start, opener.end)), name, body.with_args(fields.cloned())];
        Ok(self.node(Head::Struct, args, opener.start))
    }

    fn field(&mut self) -> Parsed {
        let start = self.token.start;
        let is_constant = self.eat(Tok::Keyword(Keyword::Const));
        let field = self.statement()?;
        Ok(if is_constant { self.node(Head::Const, [field], start) } else { field })
    }

    fn type_header(&mut self) -> Parsed {
        if matches!(self.peek(), Tok::Keyword(_)) {
            return self.expected("the name of the type");
        }
        self.binary(Precedence::Comparison)
    }

    /// `abstract type` and `primitive type`
    pub(super) fn fieldless_type(&mut self) -> Parsed {
        let opener = self.advance();
        self.advance();
        let (head, args) = if self.spelling(opener) == "abstract" {
            (Head::Abstract, vec![self.type_header()?])
        } else {
            self.context = self.context.space_separated();
            (Head::Primitive, vec![self.type_header()?, self.binary(Precedence::Conditional)?])
        };
        self.skip_separators();
        self.end(opener)?;
        Ok(self.node(head, args, opener.start))
    }

    /// `const`, `global` and `local`. Where two are combined, `const` is outermost whichever came first.
    pub(super) fn declaration(&mut self) -> Parsed {
        let start = self.token.start;
        let mut is_constant = self.eat(Tok::Keyword(Keyword::Const));
        let has_scope = self.at_keyword(Keyword::Global) || self.at_keyword(Keyword::Local);
        let scope = has_scope.then(|| self.take_head());
        is_constant = is_constant || self.eat(Tok::Keyword(Keyword::Const));

        let (lead, first) = (self.consumed, self.token.start);
        let name = self.binary(Precedence::Pair)?;
        let is_list = self.peek() == Tok::Comma;
        let mut args = self.more_elements(name)?;
        if is_constant && !self.peek().is(Role::Assign) {
            return self.expected("`=` and the value of the constant");
        }
        if self.peek().precedence() == Precedence::Assignment {
            let target = if is_list { self.node(Head::Tuple, args, first) } else { args.swap_remove(0) };
            args = vec![self.assignment_to(target, Commas::MakeTuple, lead, first)?];
        } else if let [only] = &args[..]
            && let Some(names) = only.args_of(Head::Tuple)
        {
            args = names.to_vec();
        }
        let declared = self.node(scope.unwrap_or(Head::Const), args, start);
        Ok(if is_constant && has_scope { self.node(Head::Const, [declared], start) } else { declared })
    }
}
