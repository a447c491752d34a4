//! Methods as Julia's `Method` objects.

use ir::Method;
use rustc_hash::FxHashMap;
use types::{Ty, Value};

use super::Context;
use crate::Heap;

#[derive(Default)]
struct MethodObjects(FxHashMap<Method, Value>);

/// The same object each time, within one heap.
pub(crate) fn method_object(cx: &mut Context<'_>, method: Method) -> Value {
    if let Some(object) = cx.heap.extension::<MethodObjects>().0.get(&method) {
        return object.clone();
    }
    let def = world::method_def(cx.db, method);
    let fields = [
        ("name", Value::Symbol(def.name)),
        ("module", Value::Module(def.module)),
        ("sig", Value::Type(method.signature)),
        ("nargs", Value::Bits(Ty::INT32, def.argument_count.into())),
        ("isva", Value::bool(def.is_vararg)),
        ("primary_world", Value::Bits(Ty::UINT64, cx.world)),
    ];
    let object = cx.heap.new_record(Ty::METHOD, &fields);
    cx.heap.extension::<MethodObjects>().0.insert(method, object.clone());
    object
}

/// The reverse of [`method_object`].
pub(crate) fn method_of(heap: &mut Heap, object: &Value) -> Option<Method> {
    heap.extension::<MethodObjects>().0.iter().find(|(_, known)| known.egal(object)).map(|(&method, _)| method)
}
