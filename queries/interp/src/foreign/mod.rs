//! The C functions that Julia code may call, written in Rust over the sandbox's heap. No `ccall` reaches C.
//!
//! Each module has a `lookup` for its own entry points. Those that need the machine's stack are in `machine`.

mod big;
mod characters;
mod files;
mod identity_tables;
mod linear_algebra;
mod llvm;
mod memory;
mod methods;
mod modules;
mod numbers;
mod pcre;
mod runtime;
mod system;
mod twister;
mod type_queries;

use builtins::bits;
use types::{Module, Symbol, Ty, Value};

pub(crate) use llvm::llvm_call;
pub(crate) use methods::{method_object, method_of};
pub(crate) use modules::binding_of;
pub(crate) use runtime::{empty_backtrace, global_address};
pub(crate) use type_queries::descriptor;

use crate::{Db, Heap, Outcome, Stop};

/// A primitive result of up to 8 bytes may have any type: its bits are given the type that the call declares.
pub(crate) type Function = fn(&mut Context<'_>, &[Value]) -> Outcome;

pub(crate) fn lookup(name: Symbol) -> Option<Function> {
    let libraries = [
        memory::lookup,
        llvm::lookup,
        identity_tables::lookup,
        type_queries::lookup,
        runtime::lookup,
        modules::lookup,
        methods::lookup,
        characters::lookup,
        numbers::lookup,
        pcre::lookup,
        big::lookup,
        system::lookup,
        files::lookup,
        linear_algebra::lookup,
        twister::lookup,
    ];
    libraries.iter().find_map(|lookup| lookup(name.as_str()))
}

pub(crate) struct Context<'a> {
    pub db: &'a dyn Db,
    pub heap: &'a mut Heap,
    /// As the call declares it, with static parameters filled in and without `Ref`.
    pub result_type: Ty,
    /// That of the calling frame.
    pub world: u64,
}

impl Context<'_> {
    pub fn convert_result(&mut self, name: Symbol, result: Value) -> Outcome {
        let ty = self.result_type;
        match (bits::primitive_width(ty), &result) {
            _ if ty == Ty::NOTHING => Ok(Value::NOTHING),
            (Some(width @ ..=64), Value::Bits(_, bits)) if ty.is_concrete() => {
                Ok(bits::primitive(ty, width, (*bits).into()))
            }
            // C may declare an object as a pointer to it.
            (Some(64), _) if ty.is_concrete() => Ok(Value::Bits(ty, self.heap.pointer_to(&result))),
            _ if ty.has_free_vars() || crate::heap::is_of_type(&result, ty) => Ok(result),
            _ => Err(Stop::unsupported(format!("`{name}` declared to give a {ty}"))),
        }
    }
}

/// The name in `:name`, `"name"` or `(name, library)`.
pub(crate) fn entry_name(value: &Value) -> Result<Symbol, Stop> {
    let name = if value.type_of().as_tuple().is_some() { value.immutable_field(0) } else { Some(value.clone()) };
    let from_string = |name: &Value| Some(Symbol::new(std::str::from_utf8(name.as_bytes()?).ok()?));
    name.and_then(|name| name.as_symbol().or_else(|| from_string(&name)))
        .ok_or_else(|| Stop::unsupported("calling a C function pointer"))
}

/// Reads the arguments of a foreign call, from 0. A call that declares other types is unsupported.
pub(crate) trait Arguments {
    fn value(&self, index: usize) -> Result<&Value, Stop>;

    /// An unsigned integer, a pointer, a `Bool` or a `Char`.
    fn word(&self, index: usize) -> Result<u64, Stop> {
        if let Value::Bits(_, bits) = self.value(index)? { Ok(*bits) } else { Err(misdeclared()) }
    }

    fn size(&self, index: usize) -> Result<usize, Stop> {
        self.word(index).map(|bits| bits as usize)
    }

    /// A signed integer of any width.
    fn int(&self, index: usize) -> Result<i64, Stop> {
        let spare = 64 - bits::primitive_width(self.value(index)?.type_of()).unwrap_or(64).min(64);
        Ok((self.word(index)? << spare) as i64 >> spare)
    }

    fn ty(&self, index: usize) -> Result<Ty, Stop> {
        self.value(index)?.as_type().ok_or_else(misdeclared)
    }

    fn symbol(&self, index: usize) -> Result<Symbol, Stop> {
        self.value(index)?.as_symbol().ok_or_else(misdeclared)
    }

    fn module(&self, index: usize) -> Result<Module, Stop> {
        if let Value::Module(module) = self.value(index)? { Ok(*module) } else { Err(misdeclared()) }
    }

    /// The bytes of a `String` that is passed as an object.
    fn string(&self, index: usize) -> Result<&[u8], Stop> {
        self.value(index)?.as_bytes().ok_or_else(misdeclared)
    }
}

impl Arguments for [Value] {
    fn value(&self, index: usize) -> Result<&Value, Stop> {
        self.get(index).ok_or_else(misdeclared)
    }
}

#[cold]
pub(crate) fn misdeclared() -> Stop {
    Stop::unsupported("a C function that is declared with other arguments than it has")
}

/// An integer or pointer result, of whichever type the call declares.
pub(crate) fn word(bits: impl Into<u64>) -> Outcome {
    Ok(Value::Bits(Ty::UINT64, bits.into()))
}

/// A signed result, of whichever type the call declares.
pub(crate) fn int(value: impl Into<i64>) -> Outcome {
    Ok(Value::int(value.into()))
}
