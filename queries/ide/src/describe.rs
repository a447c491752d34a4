//! Methods and docstrings as a person reads them.

use std::ops::Range;

use image::Image;
use ir::{Location, Method, MethodTable};
use syntax::{Ast, Head, Kind};
use types::{Const, GlobalRef, Symbol, Ty, TypeName};

use crate::Analysis;
use crate::analysis::distinct;
use crate::names::ancestors_at;

/// `name(x::Int64, y) where T`, with the bytes that each argument takes.
pub(crate) struct Label {
    pub text: String,
    pub arguments: Vec<Range<usize>>,
}

impl Analysis<'_> {
    /// `method` with the argument types of `signature`, which is its own or that of a specialization.
    pub(crate) fn label(self, method: Method, signature: Ty) -> Label {
        let def = world::method_def(self.db(), method);
        let slots = world::method_body(self.db(), method).map_or(&[][..], |body| &body.slots[..]);
        let types = signature.unwrap_unionall().params();
        // A call with keywords is shown as it is written, not as a call of `kwcall`.
        let callee = if types.len() > 2 && types[0] == Ty::KWCALL { 2 } else { 0 };
        let mut text = match types.get(callee).and_then(|callee| callee.as_type_of_type()) {
            Some(constructed) => self.show_in_scope(constructed),
            None => def.name.to_string(),
        };
        text.push('(');
        let mut arguments = Vec::new();
        // A macro also receives `__source__` and `__module__`.
        let first = if text.starts_with('@') { 3 } else { callee + 1 };
        for (index, &ty) in types.iter().enumerate().skip(first) {
            text += if index > first { ", " } else { "" };
            let start = text.len();
            let name =
                slots.get(index).filter(|_| index < def.argument_count as usize).map_or("", |slot| slot.name.as_str());
            text += if name.starts_with('#') { "" } else { name };
            let (ty, ellipsis) = if let Some((element, None)) = ty.as_vararg() { (element, "...") } else { (ty, "") };
            if ty != Ty::ANY || text.len() == start {
                text += &format!("::{}", self.show_in_scope(ty));
            }
            text += ellipsis;
            arguments.push(start..text.len());
        }
        let keywords = if callee > 0 { self.sorter_keywords(method) } else { self.keywords_of_method(method) };
        let keywords: Vec<_> = keywords.iter().map(|name| name.as_str()).collect();
        if !keywords.is_empty() {
            text += &format!("; {}", keywords.join(", "));
        }
        text.push(')');
        let variables: Vec<_> = signature.unionall_vars().map(|variable| self.show(variable)).collect();
        if !variables.is_empty() {
            text += &format!(" where {{{}}}", variables.join(", "));
        }
        Label { text, arguments }
    }

    /// A free variable is shown with its bounds, which the `where` of a label already gives.
    pub(crate) fn show_in_scope(self, ty: Ty) -> String {
        let variables =
            ty.free_vars().iter().filter_map(|&variable| Some((self.show(variable), variable.as_var()?.name)));
        variables.fold(self.show(ty), |text, (bounded, name)| text.replace(&bounded, name.as_str()))
    }

    /// The methods of a function or constructor that take `arguments` and perhaps more.
    pub(crate) fn methods_of(self, callee: Const, arguments: &[Ty]) -> Vec<Method> {
        let types: Vec<Ty> =
            [function_type(callee)].iter().chain(arguments).chain(&[Ty::vararg(Ty::ANY, None)]).copied().collect();
        let matches = world::intersecting_methods(self.db(), MethodTable::Global, Ty::tuple(&types));
        matches.iter().map(|matched| matched.instance.method).collect()
    }

    /// The keywords that some method of a function accepts. They are the named variables of its `kwcall` methods.
    pub(crate) fn keywords_of(self, callee: Const) -> Vec<Symbol> {
        let sorter = [Ty::KWCALL, Ty::ANY, function_type(callee), Ty::vararg(Ty::ANY, None)];
        let sorters = world::intersecting_methods(self.db(), MethodTable::Global, Ty::tuple(&sorter));
        distinct(sorters.iter().flat_map(|matched| self.sorter_keywords(matched.instance.method)))
    }

    fn sorter_keywords(self, sorter: Method) -> Vec<Symbol> {
        let arguments = world::method_def(self.db(), sorter).argument_count as usize;
        let slots =
            world::method_body(self.db(), sorter).and_then(|body| body.slots.get(arguments..)).unwrap_or_default();
        distinct(slots.iter().map(|slot| slot.name).filter(|name| syntax::is_identifier(name.as_str())))
    }

    /// The keywords of one method: those of the `kwcall` method that is defined in the same place.
    fn keywords_of_method(self, method: Method) -> Vec<Symbol> {
        let positional = method.signature.unwrap_unionall().params();
        let elements: Vec<Ty> =
            [Ty::KWCALL, TypeName::NAMED_TUPLE.wrapper()].iter().chain(positional).copied().collect();
        let sorter =
            world::invoke_target(self.db(), MethodTable::Global, Ty::tuple(&elements).rewrap(method.signature));
        let sorter = sorter.ok().map(|matched| matched.instance.method);
        let own = sorter.filter(|&sorter| self.method_location(sorter) == self.method_location(method));
        own.map_or_else(Vec::new, |sorter| self.sorter_keywords(sorter))
    }

    /// The methods of a global that is a function or a macro.
    pub(crate) fn methods_of_global(self, global: GlobalRef) -> Vec<Method> {
        let is_function = |value: &Const| value.ty().name().is_some_and(|name| name.descends_from(TypeName::FUNCTION));
        self.constant(global.module, global.name).filter(is_function).map_or_else(Vec::new, |f| self.methods_of(f, &[]))
    }

    pub(crate) fn method_location(self, method: Method) -> Option<Location> {
        world::method_location(self.db(), method).filter(|location| location.line > 0)
    }

    /// Such as `array.jl:12`.
    pub(crate) fn short_place(self, location: Location) -> String {
        let path = Image::source_path(location.file);
        format!("{}:{}", path.file_name().unwrap_or_default().display(), location.line)
    }

    /// The docstrings of a global: those of `methods` if they have any, otherwise all.
    pub(crate) fn docstrings(self, global: GlobalRef, methods: &[Method]) -> Vec<String> {
        let found = self.method_docstrings(global, methods);
        if !found.is_empty() {
            return found;
        }
        let (all, declaration) = (self.methods_of_global(global), world::binding_location(self.db(), global));
        let registered = world::docstrings(self.db(), global).into_iter().map(|doc| doc.text);
        distinct(self.written_docstrings(&all, declaration).chain(registered))
    }

    pub(crate) fn method_docstrings(self, global: GlobalRef, methods: &[Method]) -> Vec<String> {
        let registered = world::docstrings(self.db(), global);
        let fits = |documented: Ty, method: &Method| {
            let arguments = method.signature.unwrap_unionall().params().get(1..).unwrap_or_default();
            types::subtype(Ty::tuple(arguments).rewrap(method.signature), documented)
        };
        let specific = registered.iter().filter(|doc| methods.iter().any(|method| fits(doc.signature, method)));
        distinct(self.written_docstrings(methods, None).chain(specific.map(|doc| doc.text.clone())))
    }

    /// Analysis does not run `@doc`, so the source's docstrings are read from its trees.
    fn written_docstrings(self, methods: &[Method], declaration: Option<Location>) -> impl Iterator<Item = String> {
        let places =
            declaration.into_iter().chain(methods.iter().filter_map(move |&method| self.method_location(method)));
        places.filter_map(move |place| {
            let range = place.range?;
            let tree = self.tree(self.workspace.file(place.file)?);
            let around =
                ancestors_at(&tree, range.start()).into_iter().filter(|node| node.span.range.contains_range(range));
            // The docstring of a module or a block does not document what is in it.
            let nearest = around.rev().skip_while(|node| node.span.range == range);
            nearest.take_while(|node| !node.is(Head::Block)).find_map(docstring)
        })
    }
}

/// For a type with parameters, this covers the constructors with and without them.
fn function_type(callee: Const) -> Ty {
    match callee.as_type() {
        Some(ty) => Ty::union(&[Ty::type_of_type(ty), Ty::type_of_type(ty.unwrap_unionall()).rewrap(ty)]),
        None => callee.ty(),
    }
}

fn docstring(node: &Ast) -> Option<String> {
    let [name, _, text, _] = node.args_of(Head::MacroCall)? else { return None };
    let name = if let Kind::GlobalRef(global) = name.kind { global.name } else { name.as_symbol()? };
    if name.as_str() != "@doc" {
        return None;
    }
    match text.parts() {
        Some((Head::String, parts)) => Some(parts.iter().map(|part| part.as_str().unwrap_or("…")).collect()),
        Some((Head::MacroCall, [_, _, raw])) => raw.as_str().map(String::from),
        _ => text.as_str().map(String::from),
    }
}
