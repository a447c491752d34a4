//! Faults in the user's terms: a message, the likely spelling, the closest methods.

use infer::Db;
use ir::{Body, Global, Method, MethodTable};
use types::{GlobalRef, Module, Symbol, Ty, TypeName};
use world::{BindingKind, Printing, Visibility};

use crate::fault::Fault;
use crate::sites::{keywords_of, positional};
use crate::{Diagnostic, Fix};

const MAX_CANDIDATES: usize = 3;

pub(crate) struct Explainer<'db>(pub &'db dyn Db);

impl Explainer<'_> {
    pub(crate) fn show(&self, ty: Ty) -> String {
        ty.show(&Printing(self.0)).to_string()
    }

    /// A signature as a call: `brew(::Int64; strength::Int64)`.
    pub(crate) fn call(&self, signature: Ty) -> String {
        let plain = positional(signature);
        let Some((&function, arguments)) = plain.unwrap_unionall().params().split_first() else {
            return self.show(signature);
        };
        let argument = |&ty: &Ty| match ty.as_vararg() {
            Some((element, _)) => format!("::{}...", self.show(element)),
            None => format!("::{}", self.show(ty)),
        };
        let mut text = arguments.iter().map(argument).collect::<Vec<_>>().join(", ");
        if let Some(keywords) = keywords_of(signature) {
            let names = keywords.field_names().iter().enumerate();
            let keyword = |(index, name): (usize, &Symbol)| match keywords.field_types().get(index) {
                Some(&ty) => format!("{name}::{}", self.show(ty)),
                None => name.to_string(),
            };
            let listed = names.map(keyword).collect::<Vec<_>>().join(", ");
            text = format!("{text}; {}", if listed.is_empty() { "..." } else { &listed });
        }
        format!("{}({text})", self.function(function))
    }

    fn function(&self, function: Ty) -> String {
        let name = function
            .name()
            .and_then(|name| name.info().singleton_name)
            .filter(|_| types::subtype(function, Ty::FUNCTION));
        match (function.unwrap_unionall().as_type_of_type(), name) {
            (Some(constructed), _) => self.show(constructed.upper_bound()),
            (_, Some(name)) if !name.as_str().starts_with('#') => name.to_string(),
            (_, Some(name)) => written_name(name).unwrap_or("(anonymous function)").to_owned(),
            _ => format!("(::{})", self.show(function)),
        }
    }

    fn function_of(&self, signature: Ty) -> String {
        positional(signature)
            .unwrap_unionall()
            .params()
            .first()
            .map_or_else(String::new, |&function| self.function(function))
    }

    /// Fills in the message, and the notes and fix if there are any.
    pub(crate) fn explain(&self, fault: &Fault, body: &Body, diagnostic: &mut Diagnostic) {
        let mut suggest = |wrong: Symbol, candidates: &mut dyn Iterator<Item = Symbol>| {
            diagnostic.fix =
                closest(wrong, candidates).map(|right| Fix { wrong: wrong.as_str(), right: right.as_str() });
            diagnostic.fix.map_or_else(String::new, |fix| format!("; did you mean `{}`?", fix.right))
        };
        let is_certain = diagnostic.severity == crate::Severity::Error;
        let mut note = None;
        diagnostic.message = match *fault {
            Fault::NoMethod(signature) => {
                note = self.advice(signature).or_else(|| self.candidates(signature));
                match positional(signature).params().first() {
                    Some(&called)
                        if note.is_none()
                            && !types::subtype(called, Ty::FUNCTION)
                            && called.head() != Some(TypeName::TYPE) =>
                    {
                        format!("a value of type `{}` cannot be called", self.show(called))
                    }
                    _ => format!("no method matches `{}`", self.call(signature)),
                }
            }
            Fault::Ambiguous(signature) => {
                let rivals = world::intersecting_methods(self.0, MethodTable::Global, signature);
                note = self.list("the candidates are", rivals.iter().map(|rival| rival.instance.method));
                format!("`{}` is ambiguous", self.call(signature))
            }
            Fault::TakesNoKeywords(signature) => {
                format!("`{}` takes no keyword arguments", self.call(positional(signature)))
            }
            Fault::UnknownKeyword { signature, ref accepted } => {
                let given = keywords_of(signature).map_or(&[][..], Ty::field_names);
                note = (!accepted.is_empty()).then(|| format!("its keywords are {}", quoted(accepted)));
                match given.iter().find(|name| !accepted.contains(name)) {
                    Some(&name) => format!(
                        "`{}` has no keyword `{name}`{}",
                        self.function_of(signature),
                        suggest(name, &mut accepted.iter().copied())
                    ),
                    None => format!("`{}` does not accept these keywords", self.function_of(signature)),
                }
            }
            Fault::MissingKeyword { signature, name } => {
                format!(
                    "`{}` needs the keyword `{}`",
                    self.function_of(signature),
                    name.map_or("argument", Symbol::as_str)
                )
            }
            Fault::KeywordType { name, expected, got } => {
                format!(
                    "the keyword `{name}` must be of type `{}`, but is of type `{}`",
                    self.show(expected),
                    self.show(got)
                )
            }
            Fault::UndefinedGlobal { global, .. }
                if world::resolve_global(self.0, global).kind == BindingKind::Ambiguous =>
            {
                format!(
                    "`{}` is exported by several modules that `{}` uses, so it must be qualified",
                    global.name, global.module
                )
            }
            Fault::UndefinedGlobal { global, is_qualified } => {
                let locals = body.slots.iter().map(|slot| slot.name).filter(|_| !is_qualified);
                let suggestion = suggest(global.name, &mut locals.chain(self.visible_names(global)));
                let place = if is_qualified { format!(" in `{}`", global.module) } else { String::new() };
                format!("`{}` is not defined{place}{suggestion}", global.name)
            }
            Fault::UndefinedLocal(slot) if is_certain => {
                format!("`{}` is read before it is assigned", body.slots[slot.index()].name)
            }
            Fault::UndefinedLocal(slot) => {
                format!("`{}` may be read before it is assigned", body.slots[slot.index()].name)
            }
            Fault::NoField(ty, name) => {
                let fields = ty.unwrap_unionall().field_names();
                note = (!fields.is_empty()).then(|| format!("its fields are {}", quoted(fields)));
                format!("`{}` has no field `{name}`{}", self.show(ty), suggest(name, &mut fields.iter().copied()))
            }
            Fault::ImmutableField(ty, Some(name)) if ty.is_mutable() => {
                format!("the field `{name}` of `{}` is `const`", self.show(ty))
            }
            Fault::ImmutableField(ty, Some(name)) => {
                format!("`{}` is immutable, so its field `{name}` cannot be set", self.show(ty))
            }
            Fault::ImmutableField(ty, None) => format!("the fields of `{}` cannot be set", self.show(ty)),
            Fault::NonBoolean(ty) => format!("a condition must be a `Bool`, not `{}`", self.show(ty)),
            Fault::Bounds(ty, Some(index)) => format!("index {index} is out of bounds for `{}`", self.show(ty)),
            Fault::Bounds(ty, None) => format!("the index is out of bounds for `{}`", self.show(ty)),
            Fault::WrongType { expected, got } => {
                format!("expected a value of type `{}`, but got `{}`", self.show(expected), self.show(got))
            }
            Fault::BadParameters(head) => format!("`{}` does not accept these type parameters", self.show(head)),
            Fault::DynamicDispatch(signature) => format!("`{}` is dispatched at run time", self.call(signature)),
            Fault::BoxedCapture(slot) => {
                note = Some("give the closure a copy with `let`, or declare the variable's type".to_owned());
                format!("`{}` is captured and assigned again, so it is boxed", body.slots[slot.index()].name)
            }
            Fault::UntypedGlobal(global) => {
                note = Some("declare it `const`, give it a type, or pass it as an argument".to_owned());
                format!("the global `{}` may hold a value of any type", global.name)
            }
        };
        diagnostic.notes.extend(note);
    }

    fn visible_names(&self, global: Global) -> Vec<Symbol> {
        let db = self.0;
        let resolves = |module: Module, name| {
            world::resolve_global(db, Global::intern(GlobalRef::new(module, name))).kind != BindingKind::Undefined
        };
        let is_exported = |module: Module, name| {
            world::visibility(db, Global::intern(GlobalRef::new(module, name))) == Visibility::Exported
        };
        let near =
            |module| world::module_names(db, module).into_iter().filter(|&name| distance(global.name, name).is_some());
        let used = world::module_usings(db, global.module).iter();
        let imported = used.flat_map(|&module| near(module).filter(move |&name| is_exported(module, name)));
        near(global.module).chain(imported).filter(|&name| resolves(global.module, name)).collect()
    }

    /// What a newcomer meant, where the closest methods would only mislead.
    fn advice(&self, signature: Ty) -> Option<String> {
        let (&function, arguments) = signature.params().split_first()?;
        let is_sum = function.name()?.module() == Module::BASE && self.function(function) == "+";
        let are_strings = arguments.iter().all(|&ty| ty.is_type() && types::subtype(ty, Ty::ABSTRACT_STRING));
        (is_sum && are_strings && arguments.len() > 1)
            .then(|| "strings are joined with `*`, `string` or `join`".to_owned())
    }

    /// The methods of the function that accept the most of the arguments.
    fn candidates(&self, signature: Ty) -> Option<String> {
        let (&function, given) = positional(signature).params().split_first()?;
        let all = world::intersecting_methods(self.0, MethodTable::Global, Ty::tuple(&[function, Ty::VARARG_ANY]));
        let score = |method: &Method| {
            let whole = method.signature;
            let (&own, declared) = whole.unwrap_unionall().params().split_first().unwrap_or((&Ty::ANY, &[]));
            let is_variadic = declared.last().is_some_and(|last| last.is_vararg());
            let surplus = if is_variadic {
                declared.len().saturating_sub(given.len() + 1)
            } else {
                declared.len().abs_diff(given.len())
            };
            let at = |index: usize| {
                declared
                    .get(index)
                    .or(declared.last().filter(|_| is_variadic))
                    .map(|ty| ty.unwrap_vararg().rewrap(whole))
            };
            let fits = |&(index, &ty): &(usize, &Ty)| {
                at(index).is_some_and(|declared| !types::disjoint(ty.unwrap_vararg(), declared))
            };
            let misfits = given.len() - given.iter().enumerate().filter(fits).count();
            // Constructors that every type inherits say little about this one.
            (
                own.rewrap(whole).unwrap_unionall().as_type_of_type().is_some_and(Ty::is_var),
                misfits + surplus,
                surplus,
                !crate::sites::is_users(*method),
            )
        };
        let mut methods: Vec<Method> = all.iter().map(|found| found.instance.method).collect();
        methods.sort_by_cached_key(score);
        self.list("the closest methods are", methods.into_iter())
    }

    fn list(&self, title: &str, methods: impl Iterator<Item = Method>) -> Option<String> {
        let line = |method: Method| {
            let variables: Vec<_> = method.signature.unionall_vars().map(|var| self.show(var)).collect();
            let bounds =
                if variables.is_empty() { String::new() } else { format!(" where {{{}}}", variables.join(", ")) };
            let place = world::method_location(self.0, method).map(|location| {
                let file = location.file.as_str();
                format!(" at {}:{}", file.rsplit(['/', '\\']).next().unwrap_or(file), location.line)
            });
            format!("\n  {}{bounds}{}", self.call(method.signature), place.unwrap_or_default())
        };
        let lines: String = methods.take(MAX_CANDIDATES).map(line).collect();
        (!lines.is_empty()).then(|| format!("{title}:{lines}"))
    }
}

/// The name in a generated one such as `#brew#3`, unless that is a number.
fn written_name(name: Symbol) -> Option<&'static str> {
    name.as_str()
        .trim_start_matches('#')
        .split('#')
        .next()
        .filter(|name| name.starts_with(|first: char| !first.is_ascii_digit()))
}

fn quoted(names: &[Symbol]) -> String {
    names.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}

/// How many edits make `wrong` into `right`, if it is few enough for a slip of the hand.
fn distance(wrong: Symbol, right: Symbol) -> Option<usize> {
    let (wrong, right) = (wrong.as_str(), right.as_str());
    let allowed = [3, 10].into_iter().filter(|&length| wrong.chars().count() >= length).count();
    if wrong == right || right.contains('#') || wrong.len().abs_diff(right.len()) > 2 * allowed {
        return None;
    }
    let edits = if wrong.eq_ignore_ascii_case(right) { 0 } else { strsim::osa_distance(wrong, right) };
    (edits <= allowed).then_some(edits)
}

pub(crate) fn closest(wrong: Symbol, candidates: impl Iterator<Item = Symbol>) -> Option<Symbol> {
    candidates
        .filter_map(|name| Some((distance(wrong, name)?, name)))
        .min_by_key(|&(edits, _)| edits)
        .map(|(_, name)| name)
}
