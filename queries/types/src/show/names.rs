//! Spelling names so that they can be read back in `Main`.

use std::borrow::Cow;

use super::printer::Printer;
use crate::{GlobalRef, Symbol, TypeName};

/// Operators that need parentheses after `:`.
pub(super) const PARENTHESIZED: &[&str] = &["==", "===", "=", "=>", ":", "::", ":="];
/// Operators that are syntax, and no names of functions.
const SYNTACTIC: &[&str] = &["=", ":=", "::", "&&", "||", "->", ".", "...", "$", "?"];

impl Printer<'_> {
    pub fn type_name(&mut self, name: TypeName) {
        let Some(function) = self.function_named_by(name) else {
            self.qualify(GlobalRef::new(name.module(), name.name()));
            return self.write(identifier(name.name()));
        };
        self.write("typeof(");
        let text = function.name.as_str();
        match self.qualify(function) && is_operator(text) {
            true if PARENTHESIZED.contains(&text) => self.write(format_args!(":({text})")),
            true => self.write(format_args!(":{text}")),
            false => self.write(identifier(function.name)),
        }
        self.write(')');
    }

    /// The constant that holds the only value of a function's type.
    pub fn function_named_by(&self, name: TypeName) -> Option<GlobalRef> {
        let function =
            name.info().singleton_name.filter(|&it| it != name.name() && !it.as_str().contains(['#', '@']))?;
        let global = GlobalRef::new(name.module(), function);
        (name.parameters().is_empty() && self.names.constant(global)?.type_of().name() == Some(name)).then_some(global)
    }

    /// Writes the module and a dot, unless `Main` sees the name.
    pub fn qualify(&mut self, global: GlobalRef) -> bool {
        let is_needed = !self.names.is_visible(global.module, global.name);
        if is_needed {
            self.write(format_args!("{}.", global.module));
        }
        is_needed
    }
}

pub(super) fn identifier(name: Symbol) -> Cow<'static, str> {
    let text = name.as_str();
    if is_identifier(text) || is_operator(text) && !SYNTACTIC.contains(&text) {
        return text.into();
    }
    format!("var\"{}\"", text.replace('"', "\\\"")).into()
}

pub(super) fn is_generated(name: Symbol) -> bool {
    name.as_str().contains('#')
}

pub(super) fn is_identifier(text: &str) -> bool {
    let starts =
        |letter: char| letter == '_' || letter.is_alphabetic() || !letter.is_ascii() && !is_operator_char(letter);
    let continues = |letter: char| starts(letter) || letter.is_ascii_digit() || letter == '!';
    text.starts_with(starts) && text.chars().all(continues) && !matches!(text, "true" | "false")
}

pub(super) fn is_operator(text: &str) -> bool {
    !text.is_empty() && text.chars().count() <= 4 && text.chars().all(is_operator_char)
}

fn is_operator_char(letter: char) -> bool {
    let is_mathematical = matches!(letter, '\u{2190}'..='\u{22ff}' | '\u{27c2}'..='\u{27ff}' | '\u{2900}'..='\u{2aff}');
    "+-*/\\^%<>=!~&|:.$?÷×±¬".contains(letter) || is_mathematical && !"∂∅∆∇∎∏∐∑∞∟∫⊤⊥".contains(letter)
}
