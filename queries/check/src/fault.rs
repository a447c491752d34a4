//! What can be wrong with one statement, judged from its own facts alone.

use infer::Db;
use ir::{Fact, Global, Inference, MethodTable, Op, Operand, SlotId, Split, stmt_id};
use smallvec::SmallVec;
use types::{Const, GlobalRef, Module, Symbol, Ty, Value};
use world::BindingKind;

use crate::Code;
use crate::sites::{
    is_users, is_users_type, keywords_of, operand_facts, positional, reachable, standard_call, standard_name,
};

/// It holds no positions and no text, so that it stays equal when code moves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    NoMethod(Ty),
    Ambiguous(Ty),
    /// The signature is that of `kwcall`.
    TakesNoKeywords(Ty),
    UnknownKeyword {
        signature: Ty,
        accepted: Box<[Symbol]>,
    },
    MissingKeyword {
        signature: Ty,
        name: Option<Symbol>,
    },
    KeywordType {
        name: Symbol,
        expected: Ty,
        got: Ty,
    },
    UndefinedGlobal {
        global: Global,
        is_qualified: bool,
    },
    UndefinedLocal(SlotId),
    NoField(Ty, Symbol),
    ImmutableField(Ty, Option<Symbol>),
    NonBoolean(Ty),
    Bounds(Ty, Option<i64>),
    WrongType {
        expected: Ty,
        got: Ty,
    },
    BadParameters(Ty),
    DynamicDispatch(Ty),
    BoxedCapture(SlotId),
    UntypedGlobal(Global),
}

impl Fault {
    /// The type of the exception, where only one can be meant.
    pub(crate) fn exception(&self) -> Option<Ty> {
        match self {
            Self::NoMethod(_) | Self::Ambiguous(_) | Self::TakesNoKeywords(_) | Self::UnknownKeyword { .. } => {
                Some(Ty::METHOD_ERROR)
            }
            Self::NoField(..) => Some(Ty::FIELD_ERROR),
            _ => None,
        }
    }

    pub(crate) fn code(&self) -> Code {
        match self {
            Self::NoMethod(_) => Code::NoMethod,
            Self::Ambiguous(_) => Code::Ambiguous,
            Self::TakesNoKeywords(_) | Self::UnknownKeyword { .. } | Self::MissingKeyword { .. } => Code::BadKeyword,
            Self::UndefinedGlobal { .. } | Self::UndefinedLocal(_) => Code::UndefinedName,
            Self::NoField(..) => Code::NoField,
            Self::ImmutableField(..) => Code::ImmutableField,
            Self::NonBoolean(_) => Code::NonBoolean,
            Self::Bounds(..) => Code::Bounds,
            Self::WrongType { .. } | Self::KeywordType { .. } | Self::BadParameters(_) => Code::TypeAssert,
            Self::DynamicDispatch(_) => Code::DynamicDispatch,
            Self::BoxedCapture(_) => Code::BoxedCapture,
            Self::UntypedGlobal(_) => Code::UntypedGlobal,
        }
    }
}

/// Whether the frame only fills in default arguments and calls on, so that a missing keyword is its caller's fault.
pub(crate) fn is_passed_on(inference: &Inference, fault: &Fault) -> bool {
    let function = |signature: Ty| signature.unwrap_unionall().params().first().copied();
    matches!(*fault, Fault::MissingKeyword { signature, .. } if function(signature) == function(inference.specialization.instance.signature))
}

/// What a lookup without matches means; `None` where it waits for methods that others are meant to add.
pub(crate) fn of_lookup(db: &dyn Db, table: MethodTable, split: &Split) -> Option<Fault> {
    let signature = split.signature;
    let has_method =
        |signature| world::method_matches(db, table, signature, 1).is_none_or(|found| !found.matches.is_empty());
    if split.is_ambiguous {
        return (!rivals_own_copy(db, table, signature)).then_some(Fault::Ambiguous(signature));
    }
    let is_open = |ty: Ty| ty.is_abstract() && is_users_type(db, ty.unwrap_unionall());
    let open_ended = |&argument: &Ty| match argument.unwrap_unionall().as_type_of_type() {
        Some(instance) if instance.is_var() && is_open(instance.upper_bound()) => Ty::TYPE,
        _ if is_open(argument) => Ty::ANY,
        // A tag such as a `MIME` type, beside an unknown value, picks among the methods that others add.
        _ if signature.params().contains(&Ty::ANY)
            && !argument.params().is_empty()
            && argument.is_singleton()
            && argument.as_tuple().is_none() =>
        {
            Ty::ANY
        }
        _ => argument,
    };
    let widened = Ty::tuple(&signature.params().iter().map(open_ended).collect::<SmallVec<[Ty; 6]>>());
    if widened != signature && (has_method(widened) || has_no_methods(db, table, signature)) {
        return None;
    }
    let plain = positional(signature);
    if plain != signature && has_method(plain) {
        return names_keywords(signature).then_some(Fault::TakesNoKeywords(signature));
    }
    Some(Fault::NoMethod(signature))
}

/// Whether a signature of `kwcall` says which keywords it has. `f(; options...)` may never be given any.
pub(crate) fn names_keywords(signature: Ty) -> bool {
    keywords_of(signature).is_some_and(|keywords| !keywords.field_names().is_empty())
}

/// Whether a method of the source competes with one from the copy of the same package in Julia's image.
fn rivals_own_copy(db: &dyn Db, table: MethodTable, signature: Ty) -> bool {
    let rivals = world::intersecting_methods(db, table, signature);
    let packages = |are_own: bool| {
        let methods =
            rivals.iter().map(|rival| rival.instance.method).filter(move |&method| is_users(method) == are_own);
        methods.filter_map(|method| Some(world::method_def(db, method).module.ancestors().last()?.name()))
    };
    packages(true).any(|own| packages(false).any(|other| other == own))
}

/// Whether the call is of a function that is declared, but has no method at all.
pub(crate) fn has_no_methods(db: &dyn Db, table: MethodTable, signature: Ty) -> bool {
    positional(signature).params().first().is_some_and(|&function| {
        let any_call = Ty::tuple(&[function, Ty::VARARG_ANY]);
        types::subtype(function, Ty::FUNCTION)
            && world::method_matches(db, table, any_call, 1)
                .is_some_and(|found| found.matches.is_empty() && !found.is_ambiguous)
    })
}

/// Why a reachable statement that makes no lookup never completes, unless it throws on purpose.
pub(crate) fn of_builtin(inference: &Inference, at: usize) -> Option<Fault> {
    let operands = operand_facts(inference, at);
    if operands.contains(&Fact::BOTTOM) {
        return None;
    }
    match (inference.body.stmts[stmt_id(at)].op, operands) {
        (Op::GotoIfNot(_), &[condition]) => return Some(Fault::NonBoolean(type_of(condition))),
        (Op::New, &[ty, ref values @ ..]) => {
            let mut fields = lattice::instance_of(ty, true).ty.field_types().iter().zip(values);
            return fields.find_map(|(&expected, &value)| mismatch(value, expected));
        }
        (Op::Call, &[Fact::Const(function), ref arguments @ ..])
            if function.as_builtin().is_some_and(|builtin| !lattice::accepts_count(builtin, arguments.len())) =>
        {
            return Some(Fault::NoMethod(lattice::signature_of(operands)));
        }
        _ => {}
    }
    match standard_call(inference, at)? {
        ("getfield", &[object, name, ..]) => missing_field(type_of(object), name),
        ("fieldtype", &[ty, name, ..]) => missing_field(lattice::instance_of(ty, false).ty, name),
        ("setfield!" | "swapfield!", &[object, name, value, ..]) => failed_store(type_of(object), name, value),
        // `x::Union{}` says that the code is not meant to go on.
        ("typeassert", &[_, ty])
            if lattice::instance_of(ty, false).ty == Ty::BOTTOM && lattice::may_be(ty, Ty::TYPE) =>
        {
            None
        }
        ("typeassert", &[value, ty]) => {
            mismatch(ty, Ty::TYPE).or_else(|| mismatch(value, lattice::instance_of(ty, false).ty))
        }
        ("isa", &[_, ty]) => mismatch(ty, Ty::TYPE),
        ("<:", &[lower, upper]) => mismatch(lower, Ty::TYPE).or_else(|| mismatch(upper, Ty::TYPE)),
        ("invoke", &[_, declared, ref arguments @ ..]) => {
            mismatch(lattice::signature_of(arguments).into(), lattice::instance_of(declared, false).ty)
        }
        ("ifelse", &[condition, ..]) => Some(Fault::NonBoolean(type_of(condition))),
        ("apply_type", &[head, ..]) => head.as_const()?.as_type().map(Fault::BadParameters),
        _ => None,
    }
}

/// A keyword that no method of the function has, in a call whose other arguments are too abstract to pick one.
pub(crate) fn of_foreign_keyword(db: &dyn Db, inference: &Inference, at: usize) -> Option<Fault> {
    let ("kwcall", &[keywords, Fact::Const(_), ..]) = standard_call(inference, at)? else { return None };
    let given = lattice::widenconst(keywords).unwrap_unionall().field_names();
    let signature = lattice::signature_of(operand_facts(inference, at));
    if given.is_empty() || signature.is_dispatch_tuple() {
        return None;
    }
    let mut accepted = Vec::new();
    let found = world::method_matches(db, inference.specialization.table, signature, world::NO_LIMIT)?;
    for matched in &found.matches {
        let operands = &world::method_body(db, matched.instance.method)?.operands;
        // A sorter that never rejects a keyword passes the unknown ones on.
        operands.iter().find(|operand| match operand {
            Operand::Global(global) => global.name.as_str() == "kwerr",
            Operand::Const(function) => standard_name(*function) == Some("kwerr"),
            _ => false,
        })?;
        let names = operands
            .iter()
            .filter_map(|operand| if let Operand::Const(name) = operand { name.as_symbol() } else { None });
        for name in names.filter(|name| !name.as_str().contains(' ')) {
            accepted.extend((!accepted.contains(&name)).then_some(name));
        }
    }
    let is_rejected = !found.matches.is_empty() && given.iter().any(|name| !accepted.contains(name));
    is_rejected.then(|| Fault::UnknownKeyword { signature, accepted: accepted.into() })
}

/// Why a splat that never gets to its call fails: one of its values cannot be iterated.
pub(crate) fn of_splat(db: &dyn Db, inference: &Inference, at: usize) -> Option<Fault> {
    let ("_apply_iterate", &[iterate, _, ref values @ ..]) = standard_call(inference, at)? else { return None };
    let table = inference.specialization.table;
    values.iter().find_map(|&value| {
        let signature = lattice::signature_of(&[iterate, value]);
        let found = world::method_matches(db, table, signature, 1).filter(|found| found.matches.is_empty())?;
        of_lookup(db, table, &Split { signature, callee_count: 0, is_covered: false, is_ambiguous: found.is_ambiguous })
    })
}

/// The type to show for a value: a type's is its kind.
fn type_of(fact: Fact) -> Ty {
    let ty = lattice::widenconst(fact);
    ty.as_type_of_type().map_or(ty, Ty::type_of)
}

fn mismatch(value: Fact, expected: Ty) -> Option<Fault> {
    (!lattice::may_be(value, expected)).then(|| Fault::WrongType { expected, got: lattice::widenconst(value) })
}

fn missing_field(ty: Ty, name: Fact) -> Option<Fault> {
    let mut layouts = ty.unwrap_unionall().members().iter().map(|member| member.unwrap_unionall());
    match name.as_const().map(Const::value) {
        Some(&Value::Symbol(name)) => {
            layouts.all(|ty| ty.field_index(name).is_none()).then_some(Fault::NoField(ty, name))
        }
        Some(&Value::Bits(Ty::INT64, index)) => {
            let is_outside = |ty: Ty| !(1..=ty.field_count().unwrap_or(usize::MAX) as u64).contains(&index);
            layouts.all(is_outside).then_some(Fault::Bounds(ty, Some(index as i64)))
        }
        _ => (lattice::widenconst(name) == Ty::INT64 && ty.field_count() == Some(0)).then_some(Fault::Bounds(ty, None)),
    }
}

fn failed_store(ty: Ty, name: Fact, value: Fact) -> Option<Fault> {
    let declared = lattice::widenconst(lattice::getfield(ty.into(), name));
    let symbol = lattice::const_symbol(name);
    match declared {
        Ty::BOTTOM => missing_field(ty, name),
        _ if !ty.is_mutable() => Some(Fault::ImmutableField(ty, symbol)),
        _ => mismatch(value, declared).or(Some(Fault::ImmutableField(ty, symbol))),
    }
}

/// The exceptions by which the code that Julia generates for keywords blames its caller.
pub(crate) fn of_keywords(inference: &Inference, at: usize) -> Option<Fault> {
    let signature = inference.specialization.instance.signature;
    let symbol = lattice::const_symbol;
    let call = match standard_call(inference, at)? {
        ("_apply_iterate", &[_, Fact::Const(function), ..]) => (standard_name(function)?, &[][..]),
        call => call,
    };
    match call {
        ("kwerr", _) => {
            // The sorter asks for each of its keywords in turn.
            let asked = (0..inference.stmts.len()).filter_map(|at| match standard_call(inference, at)? {
                ("isdefined", &[_, name]) => symbol(name),
                _ => None,
            });
            Some(Fault::UnknownKeyword { signature, accepted: asked.collect() })
        }
        ("throw", &[thrown]) if lattice::widenconst(thrown) == Ty::UNDEF_KEYWORD_ERROR => Some(Fault::MissingKeyword {
            signature,
            name: constructor_arguments(inference, at)?.first().copied().and_then(symbol),
        }),
        ("throw", &[thrown]) if lattice::widenconst(thrown) == Ty::TYPE_ERROR => {
            let &[function, name, expected, got] = constructor_arguments(inference, at)? else { return None };
            let (name, expected) = (symbol(name)?, lattice::instance_of(expected, false).ty);
            let is_for_keyword = symbol(function)?.as_str() == "keyword argument";
            is_for_keyword.then(|| Fault::KeywordType { name, expected, got: lattice::widenconst(got) })
        }
        _ => None,
    }
}

/// The exceptions by which a library says what the runtime would: that there is no such method or element.
pub(crate) fn of_library_throw(inference: &Inference, at: usize) -> Option<Fault> {
    let ("throw", &[thrown]) = standard_call(inference, at)? else { return None };
    let signature = inference.specialization.instance.signature;
    match lattice::widenconst(thrown) {
        Ty::METHOD_ERROR => Some(Fault::NoMethod(signature)),
        Ty::BOUNDS_ERROR if reachable(inference).all(|at| inference.body.stmts[stmt_id(at)].op != Op::Return) => {
            let arguments = constructor_arguments(inference, at)?;
            let index = arguments.get(1).and_then(|&index| lattice::const_int(index));
            Some(Fault::Bounds(lattice::widenconst(*arguments.first()?), index))
        }
        _ => None,
    }
}

/// The arguments that made the exception which the statement throws.
fn constructor_arguments(inference: &Inference, at: usize) -> Option<&[Fact]> {
    let &[_, Operand::Ssa(made)] = inference.body.operands_of(&inference.body.stmts[stmt_id(at)]) else { return None };
    operand_facts(inference, ir::index_of(made)).get(1..)
}

/// The globals that a statement reads, each with the index of its operand if it is one: `Module.name` is not.
pub(crate) fn globals_read(inference: &Inference, at: usize) -> impl Iterator<Item = (Global, Option<u32>)> {
    let stmt = &inference.body.stmts[stmt_id(at)];
    let is_read =
        |&index: &usize| inference.operands[index] != Fact::BOTTOM && inference.operands[index].as_const().is_none();
    let only_names = matches!(stmt.op, Op::DeclareConst);
    let plain = stmt.operand_range().skip(only_names.into()).filter(is_read).filter_map(|index| {
        match inference.body.operands[index] {
            Operand::Global(global) => Some((global, Some(index as u32))),
            _ => None,
        }
    });
    let qualified = match standard_call(inference, at) {
        Some(("getproperty" | "getglobal" | "getfield", &[Fact::Const(module), Fact::Const(name)])) => {
            match (module.value(), name.as_symbol()) {
                (&Value::Module(module), Some(name)) => Some((Global::intern(GlobalRef::new(module, name)), None)),
                _ => None,
            }
        }
        _ => None,
    };
    plain.chain(qualified)
}

/// Whether the frame is a package's, and the global one of `Main`, which only a running program fills.
pub(crate) fn is_for_later(db: &dyn Db, inference: &Inference, global: Global) -> bool {
    let home = world::method_def(db, inference.specialization.instance.method).module;
    global.module == Module::MAIN && home.ancestors().any(|module| module.package().is_some())
}

pub(crate) fn is_undefined(db: &dyn Db, global: Global) -> bool {
    matches!(world::resolve_global(db, global).kind, BindingKind::Undefined | BindingKind::Ambiguous)
}

/// Whether the frame is a constructor that Julia wrote, which does nothing but convert and store its arguments.
pub(crate) fn is_default_constructor(inference: &Inference) -> bool {
    let signature = inference.specialization.instance.method.signature.unwrap_unionall();
    let constructed = signature.params().first().and_then(|function| function.unwrap_unionall().as_type_of_type());
    let Some(name) = constructed.and_then(|ty| ty.upper_bound().head()) else { return false };
    let is_plumbing = |operand: &Operand| match *operand {
        Operand::Global(global) => global.name == name.name() || matches!(global.module, Module::CORE | Module::BASE),
        Operand::Const(constant) => {
            constant.as_int().is_some() || constant.as_type().is_some() || standard_name(constant).is_some()
        }
        _ => true,
    };
    let creates = inference.body.stmts.values().any(|stmt| stmt.op == Op::New);
    creates && inference.body.operands.iter().all(is_plumbing)
}
