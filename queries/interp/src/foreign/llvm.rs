//! `llvmcall`, for straight-line code on integers, floats and vectors of them, and for atomic accesses.
//!
//! That is what `Threads.Atomic` and the vectorized random generators are written in. A register is held as bytes,
//! and each instruction says how to read them.

use builtins::bits;
use rustc_hash::FxHashMap;
use types::{Intrinsic, Ty, Value};

use super::{Arguments, Context, Function};
use crate::{Heap, Outcome, Stop};

pub(super) fn lookup(name: &str) -> Option<Function> {
    (name == "llvm.fshl").then_some(funnel_shift)
}

/// On vectors of 64-bit lanes.
fn funnel_shift(cx: &mut Context<'_>, args: &[Value]) -> Outcome {
    let [high, low, shift] = [args.value(0)?, args.value(1)?, args.value(2)?].map(bytes_of);
    let shape = Shape { lanes: high.len() / 8, size: 8 };
    let lanes = shape.split(&high).zip(shape.split(&low)).zip(shape.split(&shift));
    decode(cx.result_type, &shape.join(lanes.map(|((high, low), shift)| (high << 64 | low) << (shift % 64) >> 64)))
}

/// `arguments` are the code, the result type, the argument types and the arguments.
pub(crate) fn llvm_call(heap: &mut Heap, arguments: &[Value]) -> Outcome {
    let (code, result) = (String::from_utf8_lossy(arguments.string(0).map_err(|_| beyond())?), arguments.ty(1)?);
    let names: Vec<String> = (0..arguments.len()).map(|index| format!("%{index}")).collect();
    let given = arguments.iter().skip(3).map(bytes_of);
    let mut function = Registers { heap, values: names.iter().map(String::as_str).zip(given).collect() };
    for line in code.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (name, instruction) = line.split_once(" = ").unwrap_or(("", line));
        let (operation, rest) = instruction.split_once(' ').ok_or_else(beyond)?;
        let value = function.execute(operation, rest)?;
        if operation == "ret" {
            return decode(result, &value);
        }
        function.values.insert(name, value);
    }
    Err(beyond())
}

fn beyond() -> Stop {
    Stop::unsupported("this `llvmcall`")
}

fn bytes_of(value: &Value) -> Vec<u8> {
    let layout = value.type_of().layout().filter(|layout| layout.is_bits);
    let mut bytes = vec![0; layout.map_or(0, |layout| layout.size as usize)];
    layout.inspect(|_| bits::encode(value, &mut bytes));
    bytes
}

fn decode(ty: Ty, bytes: &[u8]) -> Outcome {
    let fits = ty.layout().is_some_and(|layout| layout.is_bits && layout.size as usize == bytes.len());
    if fits { Ok(bits::decode(ty, bytes)) } else { Err(beyond()) }
}

/// An LLVM type: `lanes` scalars of `size` bytes.
#[derive(Clone, Copy)]
struct Shape {
    lanes: usize,
    size: usize,
}

impl Shape {
    /// The type that `text` starts with.
    fn of(text: &str) -> Result<Self, Stop> {
        let mut words = text.split([' ', '<', '>']).filter(|word| !word.is_empty() && *word != "x");
        let lanes = if text.starts_with('<') { words.next().and_then(|lanes| lanes.parse().ok()) } else { Some(1) };
        let size = match words.next().ok_or_else(beyond)? {
            "i8" => 1,
            "i16" | "half" => 2,
            "i32" | "float" => 4,
            "i128" => 16,
            "i64" | "double" | "ptr" => 8,
            pointer if pointer.ends_with('*') => 8,
            _ => return Err(beyond()),
        };
        Ok(Self { lanes: lanes.filter(|&lanes| lanes <= 1024).ok_or_else(beyond)?, size })
    }

    fn split(self, bytes: &[u8]) -> impl Iterator<Item = u128> {
        bytes.chunks_exact(self.size).map(|lane| lane.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte)))
    }

    fn join(self, lanes: impl Iterator<Item = u128>) -> Vec<u8> {
        lanes.flat_map(|lane| lane.to_le_bytes().into_iter().take(self.size)).collect()
    }

    fn float_type(self) -> Ty {
        match self.size {
            2 => Ty::FLOAT16,
            4 => Ty::FLOAT32,
            _ => Ty::FLOAT64,
        }
    }

    /// Rounds to this type of float.
    fn float_bits(self, float: f64) -> u128 {
        let narrowed =
            builtins::eval_intrinsic(Intrinsic::Fptrunc, &[Value::Type(self.float_type()), Value::float(float)]);
        if let Ok(Value::Bits(_, bits)) = narrowed { bits.into() } else { float.to_bits().into() }
    }

    fn combine(self, operation: &str, a: u128, b: u128) -> Result<u128, Stop> {
        let signed = |bits: u128| (bits << (128 - 8 * self.size)) as i128;
        Ok(match operation {
            "add" => a.wrapping_add(b),
            "sub" => a.wrapping_sub(b),
            "mul" => a.wrapping_mul(b),
            "and" => a & b,
            "nand" => !(a & b),
            "or" => a | b,
            "xor" => a ^ b,
            "shl" => a.unbounded_shl(b as u32),
            "lshr" => a.unbounded_shr(b as u32),
            "xchg" => b,
            "umax" => a.max(b),
            "umin" => a.min(b),
            "max" => std::cmp::max_by_key(a, b, |&bits| signed(bits)),
            "min" => std::cmp::min_by_key(a, b, |&bits| signed(bits)),
            "fmul" => {
                let product = builtins::eval_intrinsic(
                    Intrinsic::MulFloat,
                    &[a, b].map(|bits| Value::Bits(self.float_type(), bits as u64)),
                )?;
                [product].word(0)?.into()
            }
            _ => return Err(beyond()),
        })
    }
}

struct Registers<'a> {
    heap: &'a mut Heap,
    values: FxHashMap<&'a str, Vec<u8>>,
}

impl Registers<'_> {
    fn execute(&mut self, operation: &str, rest: &str) -> Result<Vec<u8>, Stop> {
        let parts: Vec<&str> = rest.strip_prefix("atomic ").unwrap_or(rest).split(", ").collect();
        let first = parts[0];
        match (operation, &parts[1..]) {
            ("fence", _) => Ok(Vec::new()),
            ("ret", _) if first == "void" => Ok(Vec::new()),
            ("ret" | "bitcast", _) => self.register(first),
            // Only the old value of a `cmpxchg` is kept.
            ("extractvalue", [pair, "0"]) => self.register(pair),
            // Vectors are only ever built by repeating one scalar.
            ("insertelement", [scalar, "i32 0"]) => self.register(scalar),
            ("shufflevector", [_, mask]) if mask.ends_with("zeroinitializer") => {
                Ok(self.register(first).or_else(|_| literal(first))?.repeat(Shape::of(mask)?.lanes))
            }
            ("uitofp", _) => {
                let (from, to) = (Shape::of(first)?, Shape::of(first.split_once(" to ").ok_or_else(beyond)?.1)?);
                Ok(to.join(from.split(&self.register(first)?).map(|lane| to.float_bits(lane as f64))))
            }
            ("load", [pointer, ..]) => self.heap.read_bytes(self.address(pointer)?, Shape::of(first)?.size),
            ("store", [pointer, ..]) => {
                self.heap.write_bytes(self.address(pointer)?, &self.register(first)?).map(|()| Vec::new())
            }
            ("cmpxchg", [expected, new]) => {
                let (address, expected) = (self.address(first)?, self.register(expected)?);
                let old = self.heap.read_bytes(address, expected.len())?;
                if old == expected {
                    self.heap.write_bytes(address, &self.register(new)?)?;
                }
                Ok(old)
            }
            ("atomicrmw", [operand]) => {
                let (address, shape) = (self.address(first)?, Shape::of(operand)?);
                let old = self.heap.read_bytes(address, shape.size)?;
                let new = lanewise(first.split(' ').next().unwrap_or(first), shape, &old, &self.register(operand)?)?;
                self.heap.write_bytes(address, &new).map(|()| old)
            }
            (_, [second]) => lanewise(operation, Shape::of(first)?, &self.register(first)?, &self.register(second)?),
            _ => Err(beyond()),
        }
    }

    /// The register that `text` mentions.
    fn register(&self, text: &str) -> Result<Vec<u8>, Stop> {
        text.split(' ').find_map(|word| self.values.get(word)).cloned().ok_or_else(beyond)
    }

    fn address(&self, text: &str) -> Result<u64, Stop> {
        Ok(u64::from_le_bytes(self.register(text)?.try_into().map_err(|_| beyond())?))
    }
}

fn lanewise(operation: &str, shape: Shape, a: &[u8], b: &[u8]) -> Result<Vec<u8>, Stop> {
    let lanes = shape.split(a).zip(shape.split(b)).map(|(a, b)| shape.combine(operation, a, b));
    Ok(shape.join(lanes.collect::<Result<Vec<_>, _>>()?.into_iter()))
}

/// `<1 x T> <T value>`. A float is written as the bits of a double, whatever its type.
fn literal(text: &str) -> Result<Vec<u8>, Stop> {
    let (shape, number) = (Shape::of(text)?, text.trim_end_matches('>').rsplit(' ').next().unwrap_or(text));
    let bits = match number.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).map(|bits| shape.float_bits(f64::from_bits(bits))),
        None => number.parse::<i128>().map(|integer| integer as u128),
    };
    Ok(shape.join([bits.map_err(|_| beyond())?].into_iter()))
}
