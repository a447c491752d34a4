//! `import`, `using`, `export` and `public`.

use types::sym;

use super::postfix::{macro_name, rename_last};
use super::{Parsed, Parser};
use crate::lexer::{Keyword, Tok};
use crate::operator::Role;
use crate::{Ast, Head, Kind};

const ONE_MODULE: &str = "`:` selects names from one module: give this one a line of its own";

impl Parser<'_> {
    /// `export` or `public`, with its names.
    pub(super) fn export(&mut self) -> Parsed {
        let start = self.token.start;
        let head = self.take_head();
        let names = self.comma_separated(Self::listed_name)?;
        Ok(self.node(head, names, start))
    }

    pub(super) fn import(&mut self) -> Parsed {
        let keyword = self.advance();
        let head = if keyword.kind == Tok::Keyword(Keyword::Using) { Head::Using } else { Head::Import };
        let start = self.token.start;
        let mut paths = self.comma_separated(Self::renamed_path)?;
        let selects = self.peek().is(Role::Colon) && !self.token.spaced;
        if let Some(renamed) = paths.iter().find(|path| path.is(Head::As) && (selects || head == Head::Using)) {
            return self.fail_in(renamed.span.range, "here `as` can rename only the names after a `:`");
        }
        if selects {
            if paths.len() > 1 {
                return self.fail(ONE_MODULE);
            }
            let colon = self.take_head();
            paths.extend(self.comma_separated(Self::renamed_path)?);
            if self.peek().is(Role::Colon) {
                return self.fail(ONE_MODULE);
            }
            paths = vec![self.node(colon, paths, start)];
        }
        Ok(self.node(head, paths, keyword.start))
    }

    fn renamed_path(&mut self) -> Parsed {
        let start = self.skip_space();
        let path = self.import_path()?;
        if !self.at_word("as") {
            return Ok(path);
        }
        self.advance();
        let alias = self.listed_name()?;
        Ok(self.node(Head::As, [path, alias], start))
    }

    /// In a path every dot is a separator, though the lexer joins it to other dots and to operators.
    fn import_path(&mut self) -> Parsed {
        let start = self.token.start;
        let at_dot =
            |parser: &Self| matches!(parser.peek(), Tok::Operator(_)) && parser.spelling(parser.token).starts_with('.');
        let mut parts = Vec::new();
        while at_dot(self) {
            let dot = self.token.start;
            parts.push(Ast::symbol(sym!("."), self.span(dot, dot + 1)));
            self.resume_at(dot + 1);
        }
        parts.push(self.listed_name()?);
        while at_dot(self) {
            if self.peek().is(Role::Dot) {
                self.forbid_space()?;
            }
            self.resume_at(self.token.start + 1);
            parts.push(self.listed_name()?);
        }
        Ok(self.node(Head::Dot, parts, start))
    }

    fn listed_name(&mut self) -> Parsed {
        self.skip_space();
        if self.peek() == Tok::At {
            return Ok(rename_last(&self.macro_word()?, macro_name));
        }
        if self.is_closer(self.peek()) {
            return self.expected("a name");
        }
        let name = self.sigil()?;
        match &name.kind {
            Kind::Symbol(_) | Kind::Expr(Head::Dollar, _) => Ok(name),
            Kind::Quote(quoted) if quoted.as_symbol().is_some() => Ok(Ast::clone(quoted)),
            _ => self.fail_in(name.span.range, "expected a name"),
        }
    }
}
