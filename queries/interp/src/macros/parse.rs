//! `Meta.parse` and its kin, which string macros call, with our parser instead of an interpreted one.

use syntax::Extent;
use types::{Symbol, Value};

use super::ast_to_value;
use crate::Heap;

/// Answers `Meta._parse_string(text, file, line, index, extent)`. For text with an error it gives `None`: only Julia's
/// parser can make the exception that the program expects.
pub(crate) fn parse_string(arguments: &[Value], heap: &mut Heap) -> Option<Value> {
    let [text, file, line, index, extent] = arguments else { return None };
    let (text, file) = (str::from_utf8(text.as_bytes()?).ok()?, Symbol::new(str::from_utf8(file.as_bytes()?).ok()?));
    let (line, offset) = (u32::try_from(line.as_int()?).ok()?, usize::try_from(index.as_int()?).ok()?.checked_sub(1)?);
    text.get(offset..)?;
    let (ast, end) = match extent.as_symbol()?.as_str() {
        "atom" => syntax::parse_next(text, offset, Extent::Atom, file, line).ok()?,
        "statement" => syntax::parse_next(text, offset, Extent::Statement, file, line).ok()?,
        "all" if (offset, line) == (0, 1) => {
            let (ast, errors) = syntax::parse_file(text, file);
            errors.is_empty().then_some((ast, text.len()))?
        }
        _ => return None,
    };
    Some(Value::tuple(&[ast_to_value(&ast, heap), Value::int(end as i64 + 1)]))
}
