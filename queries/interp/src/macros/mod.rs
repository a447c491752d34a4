//! Macro expansion and generated functions: the sandbox's side of lowering.

mod convert;
mod expander;
mod generated;
mod isolated;
mod memo;
mod parse;

use types::{GlobalRef, Module, Value, sym};

pub use convert::{ast_to_value, value_to_ast};
pub use expander::{Expander, Host};
pub(crate) use generated::generator_failure;
pub use generated::{generated_body, generated_code};
pub use memo::Memo;
pub(crate) use parse::parse_string;

use crate::{Db, Heap, Limits};

/// The first paragraph of what `showerror` prints.
pub fn describe_exception(db: &dyn Db, heap: &mut Heap, exception: &Value) -> Option<String> {
    let base =
        |name| world::image_constant(GlobalRef::new(Module::BASE, name)).map(|function| function.value().clone());
    let call = [base(sym!("sprint"))?, base(sym!("showerror"))?, exception.clone()];
    let text = crate::call(db, heap, call, Limits::FOLDING).ok()?;
    String::from_utf8_lossy(text.as_bytes()?).split("\n\n").next().map(|text| text.trim_end().to_owned())
}

fn deeper<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, work)
}
