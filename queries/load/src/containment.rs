//! Keeping one statement's failure from showing up as false errors or types elsewhere.

use ir::{Body, Global, Method, MethodCode, MethodData, MethodDef, MethodOrigin, MethodTable, Op, Operand};
use lower::Thunk;
use triomphe::Arc;
use types::{Const, Module, Symbol, Ty};
use world::{BindingKind, Edit, Meaning};

use crate::declare::global;
use crate::evaluate::source_at;
use crate::failure::Failure;
use crate::footprint::names_definer;
use crate::pass::Pass;

impl Pass<'_> {
    /// Makes up for the definition that a statement's text seems to be, which may not even parse.
    pub fn contain_text(&mut self, text: &str, module: Module, failure: &Failure) {
        if let Some((name, is_method)) = defined_name(text) {
            self.contain(global(module, name), is_method, failure);
        }
    }

    /// Makes up for the definitions that a thunk did not get to.
    pub fn contain_thunk(&mut self, thunk: &Thunk, module: Module, failure: &Failure) {
        for (code, source) in thunk.body.methods.iter().zip(&thunk.source.methods) {
            let is_it = |edit: &Edit| matches!(edit, Edit::DefineMethod(_, made) if Arc::ptr_eq(&made.source, source));
            if !self.item().edits.iter().any(is_it) && self.meaning(global(module, code.def.name)) != Meaning::Absent {
                self.contain(global(module, code.def.name), true, failure);
            }
        }
        declared_names(&thunk.body).into_iter().for_each(|name| self.contain(name, false, failure));
        if failure.is_not_analysed() && may_define_anything(&thunk.body) {
            self.edit(Edit::MarkIncomplete(module));
        }
    }

    /// A name without a definition becomes unknown. So does a function with a method that may be right but is missing.
    /// If the method is wrong, the others keep their answers, and a method without code takes the remaining calls.
    fn contain(&mut self, name: Global, is_method: bool, failure: &Failure) {
        let location = self.item().location;
        let is_own_function = |value: Const| {
            value
                .ty()
                .name()
                .is_some_and(|own| own.module() == name.module && own.info().singleton_name == Some(name.name))
        };
        let is_missing = match self.meaning(name) {
            Meaning::Absent => world::resolve_global(self.db(), name).kind == BindingKind::Undefined,
            Meaning::Constant(value) if is_method && is_own_function(value) => true,
            _ => false,
        };
        if !is_missing {
            return;
        }
        if !is_method || failure.is_not_analysed() {
            return self.declare(name, Meaning::Unknown, location);
        }
        let Ok(function) = self.declare_function(*name, location) else { return };
        let signature = Ty::tuple(&[function.type_of(), Ty::vararg(Ty::ANY, None)]);
        if world::invoke_target(self.db(), MethodTable::Global, signature).is_err() {
            let method =
                Method::intern(MethodData { table: MethodTable::Global, signature, origin: MethodOrigin::Source });
            let code = MethodCode { def: MethodDef::new(name.name, name.module, 2, true), body: None };
            self.define_method(method, Arc::new(code), Arc::new(source_at(location, None)));
        }
    }
}

/// The name that a definition is about, and whether it is that of a method.
fn defined_name(text: &str) -> Option<(Symbol, bool)> {
    const KEYWORDS: [&str; 6] = ["struct", "mutable", "abstract", "primitive", "type", "const"];
    // What follows a docstring starts a line.
    let text = match ["\"\"\"", "\""].into_iter().find_map(|quote| Some((quote, text.strip_prefix(quote)?))) {
        Some((quote, documented)) => {
            documented.split_once(&format!("{quote}\n")).or(documented.split_once(&format!("{quote}\r")))?.1
        }
        None => text,
    };
    let line = text.trim_start().lines().next()?;
    let mut words = line.split_whitespace().filter(|word| !word.starts_with('@')).peekable();
    let first = *words.peek()?;
    let word = words.find(|word| *word != "function" && !KEYWORDS.contains(word))?;
    let (name, rest) =
        word.split_at(word.find(|character| !syntax::is_identifier_char(character)).unwrap_or(word.len()));
    let is_method = first == "function" || rest.starts_with('(') && line.contains(") =") && !line.contains(") ==");
    let is_defined = !name.is_empty() && !rest.starts_with('.') && (is_method || KEYWORDS.contains(&first));
    is_defined.then(|| (Symbol::new(name), is_method))
}

fn declared_names(body: &Body) -> Vec<Global> {
    let declarations = body.stmts.values().filter(|stmt| {
        matches!(stmt.op, Op::DeclareConst | Op::DeclareFunction | Op::DeclareGlobal { is_weak: false })
    });
    declarations
        .filter_map(|stmt| if let [Operand::Global(name), ..] = body.operands_of(stmt) { Some(*name) } else { None })
        .collect()
}

fn may_define_anything(body: &Body) -> bool {
    names_definer(body) || body.stmts.values().any(|stmt| matches!(stmt.op, Op::Toplevel(_)))
}
