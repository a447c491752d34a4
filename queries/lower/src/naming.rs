//! Names that lowering makes up. They derive from the text of a definition, never from its place or a counter that
//! other definitions advance, so that moving code changes no name.

use std::hash::Hasher;

use rustc_hash::FxHasher;
use syntax::{Ast, Kind};
use types::{Module, Symbol, Ty, Value};

pub(crate) fn statement_seed(ast: &Ast, repetition: u32) -> u64 {
    mix(stable_hash(ast), u64::from(repetition))
}

/// A hash of the syntax without its line numbers that is the same in every process.
pub(crate) fn stable_hash(ast: &Ast) -> u64 {
    let mut hasher = FxHasher::default();
    let mut pending = vec![ast];
    while let Some(ast) = pending.pop() {
        match &ast.kind {
            Kind::Expr(head, args) => {
                hasher.write(head.as_str().as_bytes());
                hasher.write_usize(args.iter().filter(|arg| !arg.is_line()).count());
                pending.extend(args.iter());
            }
            Kind::Symbol(name) => hasher.write(name.as_str().as_bytes()),
            Kind::Quote(quoted) => {
                hasher.write_u8(b':');
                pending.push(quoted);
            }
            Kind::GlobalRef(global) => {
                hash_module(global.module, &mut hasher);
                hasher.write(global.name.as_str().as_bytes());
            }
            Kind::Line { .. } => {}
            Kind::Nothing => hasher.write_u8(2),
            Kind::Bool(value) => hasher.write_u8(u8::from(*value) + 3),
            Kind::Int(value) => hasher.write_i64(*value),
            Kind::String(bytes) => hasher.write(bytes),
            Kind::Value(Value::Type(ty)) => hash_type(*ty, 4, &mut hasher),
            Kind::Value(Value::Module(module)) => hash_module(*module, &mut hasher),
            Kind::Value(value) => {
                if let Value::Bits(_, bits) = value {
                    hasher.write_u64(*bits);
                }
                hasher.write(value.type_of().name().map_or("", |name| name.name().as_str()).as_bytes());
            }
        }
    }
    hasher.finish()
}

/// Looks only `depth` levels down: names that clash are told apart later.
fn hash_type(ty: Ty, depth: u32, hasher: &mut FxHasher) {
    let ty = ty.unwrap_unionall();
    hasher.write(ty.name().map_or("", |name| name.name().as_str()).as_bytes());
    hasher.write_i64(ty.as_int().unwrap_or(0));
    if depth > 0 {
        let parts = if ty.is_union() { ty.members() } else { ty.params() };
        parts.iter().for_each(|&part| hash_type(part, depth - 1, hasher));
    }
}

fn hash_module(module: Module, hasher: &mut FxHasher) {
    module.ancestors().for_each(|module| hasher.write(module.name().as_str().as_bytes()));
}

pub(crate) fn mix(hash: u64, salt: u64) -> u64 {
    let mixed = (hash ^ salt.wrapping_mul(0x9e37_79b9_7f4a_7c15)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mixed ^ (mixed >> 31)).wrapping_mul(0x94d0_49bb_1331_11eb).rotate_left(29)
}

/// The short form of a hash, for names whose clashes are detected or harmless.
pub(crate) fn digits(hash: u64) -> u64 {
    mix(hash, 1) % 1_000_000
}

/// The name that hygiene gives a macro's own variable.
pub(crate) fn hygienic(name: Symbol, expansion: u64) -> Symbol {
    Symbol::new(&format!("#{}#{name}", expansion % 1_000_000_000_000))
}

/// A variable's name without what [`hygienic`] and `gensym` added, which would tie a body to its surroundings.
pub(crate) fn plain(name: Symbol) -> Symbol {
    let mut text = name.as_str();
    if !text.starts_with('#') {
        return name;
    }
    while let Some((number, rest)) = text.strip_prefix('#').and_then(|rest| rest.split_once('#')) {
        if number.is_empty() || !number.bytes().all(|byte| byte.is_ascii_digit()) {
            break;
        }
        text = rest;
    }
    match text.strip_prefix("##") {
        Some(gensym) => Symbol::new(&format!("##{}", gensym.split_once('#').map_or("", |(tag, _)| tag))),
        None => Symbol::new(text),
    }
}

pub(crate) const GENERATOR: &str = "#generator#";

/// Whether a method of this name makes the code of a `@generated` one.
pub fn is_generator(name: Symbol) -> bool {
    name.as_str().starts_with(GENERATOR)
}

pub(crate) fn is_underscore(name: Symbol) -> bool {
    let text = name.as_str();
    !text.is_empty() && text.bytes().all(|byte| byte == b'_')
}
