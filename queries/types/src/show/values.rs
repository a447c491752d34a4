//! Values as text: exactly for the usual type parameters, and in outline for mutable objects.

use std::fmt::LowerExp;

use super::names::{PARENTHESIZED, identifier, is_identifier, is_operator};
use super::printer::Printer;
use crate::{Intrinsic, Module, Symbol, Ty, TypeName, Value};

impl Printer<'_> {
    pub fn value(&mut self, value: &Value) {
        match *value {
            Value::Type(ty) => self.ty(ty),
            Value::Symbol(symbol) => self.symbol(symbol),
            Value::Module(module) => self.write(module),
            Value::TypeName(name) => {
                self.write("typename(");
                self.type_name(name);
                self.write(')');
            }
            Value::Bits(ty, bits) if ty.is_primitive() => self.primitive(ty, bits.into()),
            _ => match (value.type_of(), value.as_bytes()) {
                (Ty::STRING, Some(bytes)) => self.quoted(bytes, '"'),
                (ty, Some(bytes)) => {
                    self.primitive(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)))
                }
                (ty, None) => self.composite(value, ty),
            },
        }
    }

    fn symbol(&mut self, symbol: Symbol) {
        let text = symbol.as_str();
        if PARENTHESIZED.contains(&text) {
            self.write(format_args!(":({text})"));
        } else if is_identifier(text) || is_operator(text) {
            self.write(format_args!(":{text}"));
        } else {
            self.write("Symbol(");
            self.quoted(text.as_bytes(), '"');
            self.write(')');
        }
    }

    fn primitive(&mut self, ty: Ty, bits: u128) {
        let size = ty.layout().map_or(8, |layout| layout.size as usize).min(16);
        let hexadecimal = format!("0x{bits:0width$x}", width = 2 * size);
        match ty {
            Ty::BOOL => self.write(bits != 0),
            Ty::INT64 => self.write(bits as i64),
            Ty::INT8 | Ty::INT16 | Ty::INT32 | Ty::INT128 => {
                self.write((bits << (128 - 8 * size)) as i128 >> (128 - 8 * size))
            }
            Ty::UINT8 | Ty::UINT16 | Ty::UINT32 | Ty::UINT64 | Ty::UINT128 => self.write(hexadecimal),
            Ty::FLOAT64 => self.write(float(f64::from_bits(bits as u64), "", 'e')),
            Ty::FLOAT32 => self.write(float(f32::from_bits(bits as u32), "32", 'f')),
            Ty::CHAR => {
                let bytes = (bits as u32).to_be_bytes();
                self.quoted(&bytes[..=bytes.iter().rposition(|&byte| byte != 0).unwrap_or(0)], '\'');
            }
            Ty::INTRINSIC_FUNCTION if (bits as usize) < Intrinsic::ALL.len() => {
                self.write(format_args!("Core.Intrinsics.{}", Intrinsic::ALL[bits as usize].name()));
            }
            _ => {
                self.ty(ty);
                self.write(format_args!("({hexadecimal})"));
            }
        }
    }

    fn composite(&mut self, value: &Value, ty: Ty) {
        let Some(name) = ty.name() else { return };
        if let Some(function) = self.function_named_by(name) {
            self.qualify(function);
            return self.write(identifier(function.name));
        }
        let count = ty.field_count().unwrap_or(0);
        let fields = (0..count).map(|index| value.immutable_field(index));
        let last_comma = if count == 1 { ",)" } else { ")" };
        let base_name = (name.module() == Module::BASE).then(|| name.name().as_str());
        match name {
            TypeName::NOTHING => self.write("nothing"),
            _ if base_name == Some("Missing") => self.write("missing"),
            TypeName::TUPLE => {
                self.write('(');
                self.values(fields);
                self.write(last_comma);
            }
            TypeName::NAMED_TUPLE if count == 0 => self.write("NamedTuple()"),
            TypeName::NAMED_TUPLE => {
                self.write('(');
                self.list(ty.field_names().iter().zip(fields), |printer, (&name, field)| {
                    printer.write(format_args!("{} = ", identifier(name)));
                    printer.values([field]);
                });
                self.write(last_comma);
            }
            _ if name == TypeName::PAIR || base_name == Some("UnitRange") => {
                self.values([value.immutable_field(0)]);
                self.write(if name == TypeName::PAIR { " => " } else { ":" });
                self.values([value.immutable_field(1)]);
            }
            _ => {
                self.ty(ty);
                self.write('(');
                if name.is_mutable() {
                    self.write('…')
                } else {
                    self.values(fields)
                }
                self.write(')');
            }
        }
    }

    fn quoted(&mut self, bytes: &[u8], quote: char) {
        self.write(quote);
        for chunk in bytes.utf8_chunks() {
            for letter in chunk.valid().chars() {
                match letter {
                    '\n' => self.write("\\n"),
                    '\r' => self.write("\\r"),
                    '\t' => self.write("\\t"),
                    '\x1b' => self.write("\\e"),
                    _ if letter == quote || letter == '\\' || letter == '$' && quote == '"' => {
                        self.write(format_args!("\\{letter}"))
                    }
                    _ if letter.is_ascii_control() => self.write(format_args!("\\x{:02x}", letter as u32)),
                    _ if letter.is_control() => self.write(format_args!("\\u{:04x}", letter as u32)),
                    _ => self.write(letter),
                }
            }
            chunk.invalid().iter().for_each(|byte| self.write(format_args!("\\x{byte:02x}")));
        }
        self.write(quote);
    }
}

/// The shortest digits that read back, placed as Julia places them.
fn float(value: impl LowerExp + std::fmt::Display, width: &str, exponent_mark: char) -> String {
    let scientific = format!("{value:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return format!("{}{width}", scientific.replace("inf", "Inf"));
    };
    let with_point = |digits: &str| if digits.contains('.') { digits.to_owned() } else { format!("{digits}.0") };
    match exponent.parse() {
        Ok(-4..=5) => format!("{}{}", with_point(&value.to_string()), if width.is_empty() { "" } else { "f0" }),
        _ => format!("{}{exponent_mark}{exponent}", with_point(digits)),
    }
}
