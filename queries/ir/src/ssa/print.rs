//! Prints a [`Function`] in the style of `@code_typed`.

use std::fmt;

use super::{BlockId, Exit, Flags, Function, Inst, Kind, Value, incoming};
use crate::{Fact, Instance, Op, index_of};

/// One printed statement. A renderer adds the type, in a colour of its choice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    /// Of a value that is used.
    pub fact: Option<Fact>,
}

impl Function {
    /// `argument_name` is asked for each argument by its position.
    pub fn lines(&self, argument_name: &dyn Fn(u32) -> String) -> Vec<Line> {
        let mut is_used = vec![false; self.insts.len()];
        let exits = self.blocks.values().filter_map(|block| block.exit.operand());
        for id in self.operands.iter().copied().chain(exits).filter_map(Value::as_inst) {
            is_used[index_of(id)] = true;
        }
        let printer = Printer { function: self, argument_name };
        let (block_width, name_width) = (self.blocks.len().to_string().len(), self.insts.len().to_string().len());
        let mut lines = Vec::new();
        for (id, block) in self.blocks.iter() {
            let mut rows: Vec<_> = self
                .insts_of(block)
                .map(|(id, inst)| match is_used[index_of(id)] {
                    true => (format!("%{:<name_width$} = ", index_of(id) + 1), printer.inst(inst), Some(inst.fact)),
                    false => (" ".repeat(name_width + 4), printer.inst(inst), None),
                })
                .collect();
            rows.push((" ".repeat(name_width + 4), printer.exit(id, block.exit), None));
            let last = rows.len() - 1;
            lines.extend(rows.into_iter().enumerate().map(|(row, (name, text, fact))| {
                let margin = match row {
                    0 => format!("{:─<width$}", format!("{} ", index_of(id) + 1), width = block_width + 2),
                    _ if row == last => format!("{:─<width$}", '└', width = block_width + 2),
                    _ => format!("{:<width$}", '│', width = block_width + 2),
                };
                Line { text: format!("{margin} {name}{text}"), fact }
            }));
        }
        lines
    }
}

struct Printer<'a> {
    function: &'a Function,
    argument_name: &'a dyn Fn(u32) -> String,
}

impl Printer<'_> {
    fn inst(&self, inst: &Inst) -> String {
        let operands = self.function.operands_of(inst);
        let form = |head: &str| format!("{head}({})", self.list(operands));
        match inst.kind {
            Kind::Builtin(builtin) => format!("builtin {}({})", builtin.name(), self.list(&operands[1..])),
            Kind::Intrinsic(intrinsic) => format!("intrinsic {}({})", intrinsic.name(), self.list(&operands[1..])),
            Kind::Plain(Op::Call) => format!("dynamic {}({})", self.value(operands[0]), self.list(&operands[1..])),
            Kind::Plain(Op::Invoke(instance)) => self.invoke(instance, operands),
            Kind::Phi => {
                let edges: Vec<_> = incoming(operands)
                    .map(|(from, value)| format!("{} => {}", Label(from), self.value(value)))
                    .collect();
                format!("φ ({})", edges.join(", "))
            }
            Kind::Pi => form("π "),
            Kind::Store(cell) => form(&format!("ϒ{} ", cell.0 + 1)),
            Kind::Load(cell) => format!("φᶜ (ϒ{})", cell.0 + 1),
            Kind::Global(global) => global.data().to_string(),
            Kind::IsGlobalDefined(global) => format!("@isdefined({})", global.data()),
            Kind::StaticParam(index) => format!("static_parameter({})", index + 1),
            Kind::IsStaticParamDefined(index) => format!("@isdefined(static_parameter({}))", index + 1),
            Kind::ThrowUndefRefIfNot => form("throw_undef_ref_if_not"),
            Kind::Plain(Op::ThrowUndefIfNot(name)) => format!("throw_undef_if_not(:{name}, {})", self.list(operands)),
            Kind::Plain(Op::Boundscheck) if inst.flags.contains(Flags::INBOUNDS) => "boundscheck(false)".into(),
            Kind::Plain(Op::Boundscheck) if inst.flags.contains(Flags::CHECKED) => "boundscheck(true)".into(),
            Kind::Plain(op) => form(match op {
                Op::New => "%new",
                Op::SplatNew => "%splatnew",
                Op::NewOpaqueClosure(_) => "%new_opaque_closure",
                Op::ForeignCall { .. } => "foreigncall",
                Op::CFunction => "cfunction",
                Op::Boundscheck => "boundscheck",
                Op::CopyAst => "copyast",
                Op::PreserveBegin => "gc_preserve_begin",
                Op::PreserveEnd => "gc_preserve_end",
                Op::Enter(_) => "enter",
                Op::Leave => "leave",
                Op::PopException => "pop_exception",
                Op::TheException => "the_exception",
                _ => return form(&format!("{op:?}")),
            }),
        }
    }

    fn invoke(&self, instance: Instance, operands: &[Value]) -> String {
        let declared = instance.signature.as_tuple().unwrap_or_default();
        let arguments = operands.iter().enumerate().skip(1).map(|(position, &operand)| {
            match declared.get(position).or(declared.last()) {
                Some(ty) => format!("{}::{}", self.value(operand), ty.unwrap_vararg()),
                None => self.value(operand),
            }
        });
        format!("invoke {}({})", self.value(operands[0]), arguments.collect::<Vec<_>>().join(", "))
    }

    fn exit(&self, block: BlockId, exit: Exit) -> String {
        match exit {
            Exit::Goto(target) => format!("goto {}", Label(target)),
            Exit::Branch { condition, if_true, if_false } if index_of(if_true) == index_of(block) + 1 => {
                format!("goto {} if not {}", Label(if_false), self.value(condition))
            }
            Exit::Branch { condition, if_true, if_false } => {
                format!("goto {} if {}, else {}", Label(if_true), self.value(condition), Label(if_false))
            }
            Exit::Try { body, handler, .. } => format!("try {} catch {}", Label(body), Label(handler)),
            Exit::Return(value) => format!("return {}", self.value(value)),
            Exit::Unreachable => "unreachable".into(),
        }
    }

    fn list(&self, values: &[Value]) -> String {
        values.iter().map(|&value| self.value(value)).collect::<Vec<_>>().join(", ")
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Inst(id) => format!("%{}", index_of(id) + 1),
            Value::Argument(position) => (self.argument_name)(position),
            Value::Const(constant) => constant.to_string(),
            Value::Undefined => "#undef".into(),
            Value::Edge(block) => Label(block).to_string(),
        }
    }
}

struct Label(BlockId);

impl fmt::Display for Label {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", index_of(self.0) + 1)
    }
}
