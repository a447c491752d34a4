//! Lowered code as text, in the style of Julia's `@code_lowered`.

use std::fmt::Write;

use types::{Module, Symbol, Value};

use crate::{Body, Op, Operand, SlotId, StmtFlags, StmtId, index_of};

pub struct Printer<'a> {
    body: &'a Body,
    static_params: &'a [Symbol],
    show: &'a dyn Fn(&Value) -> String,
    slots: Vec<String>,
}

impl<'a> Printer<'a> {
    /// `show` prints constants. Static parameters without a name are numbered.
    pub fn new(body: &'a Body, static_params: &'a [Symbol], show: &'a dyn Fn(&Value) -> String) -> Self {
        let mut counts = rustc_hash::FxHashMap::<Symbol, u32>::default();
        body.slots.iter().for_each(|slot| *counts.entry(slot.name).or_default() += 1);
        let names = body.slots.iter().zip(1..).map(|(slot, number)| match slot.name.as_str() {
            name if name.is_empty() || counts[&slot.name] > 1 => format!("{name}@_{number}"),
            name => name.to_owned(),
        });
        Self { body, static_params, show, slots: names.collect() }
    }

    /// A slot's name, with its number where that is needed to tell it from others.
    pub fn slot(&self, slot: SlotId) -> &str {
        &self.slots[slot.index()]
    }

    /// Every statement on a line of its own, after its number.
    pub fn body(&self) -> String {
        self.body.stmts.iter().fold(String::new(), |mut text, (id, _)| {
            _ = writeln!(text, "{:>3}  {}", index_of(id) + 1, self.stmt(id));
            text
        })
    }

    /// One statement. Others are referred to as `%n`, counting from 1.
    pub fn stmt(&self, id: StmtId) -> String {
        let stmt = &self.body.stmts[id];
        let operands: Vec<_> = self.body.operands_of(stmt).iter().map(|&operand| self.operand(operand)).collect();
        let applied = |name: &str, operands: &[String]| format!("{name}({})", operands.join(", "));
        let prefixed = |word: &str| format!("{word} {}", operands.join(", ")).trim_end().to_owned();
        let number = |target: StmtId| index_of(target) + 1;
        let text = match stmt.op {
            Op::Nop => "nothing".into(),
            Op::Value => operands.concat(),
            Op::Call => applied(&operands[0], &operands[1..]),
            Op::Invoke(_) => format!("invoke {}", applied(&operands[0], &operands[1..])),
            Op::New => applied("%new", &operands),
            Op::SplatNew => applied("%splatnew", &operands),
            Op::NewOpaqueClosure(_) => applied("%new_opaque_closure", &operands),
            Op::ForeignCall { .. } => applied("%foreigncall", &operands),
            Op::CFunction => applied("%cfunction", &operands),
            Op::IsDefined => prefixed("@isdefined"),
            Op::ThrowUndefIfNot(name) => prefixed(&format!("throw undefined {name} if not")),
            Op::Boundscheck => "%boundscheck".into(),
            Op::CopyAst => applied("%copyast", &operands),
            Op::PreserveBegin => prefixed("preserve"),
            Op::PreserveEnd => prefixed("end preserve"),
            Op::NewVar => prefixed("newvar"),
            Op::Goto(target) => format!("goto {}", number(target)),
            Op::GotoIfNot(target) => prefixed(&format!("goto {} if not", number(target))),
            Op::Return => prefixed("return"),
            Op::Unreachable => "unreachable".into(),
            Op::Enter(Some(handler)) => prefixed(&format!("enter {}", number(handler))),
            Op::Enter(None) => prefixed("enter scope"),
            Op::Leave => prefixed("leave"),
            Op::PopException => prefixed("pop exception"),
            Op::TheException => "%exception".into(),
            Op::LatestWorld => "latestworld".into(),
            Op::DeclareFunction => prefixed("function"),
            Op::DefineMethod(index) => prefixed(&format!("method {}:", self.body.methods[index as usize].def.name)),
            Op::Captured(index) => format!("captured {}", index + 1),
            Op::DeclareConst => prefixed("const"),
            Op::DeclareGlobal { is_weak } => prefixed(if is_weak { "reserve global" } else { "global" }),
            Op::Toplevel(index) => format!("top-level form {}", index + 1),
        };
        let flags =
            [(StmtFlags::INBOUNDS, "@inbounds "), (StmtFlags::INLINE, "@inline "), (StmtFlags::NOINLINE, "@noinline ")];
        let flags = flags.iter().filter(|(flag, _)| stmt.op == Op::Call && stmt.flags.contains(*flag));
        let flags: String = flags.map(|&(_, text)| text).collect();
        match stmt.assigns {
            Some(slot) => format!("{} = {flags}{text}", self.slot(slot)),
            None => flags + &text,
        }
    }

    pub fn operand(&self, operand: Operand) -> String {
        match operand {
            Operand::Ssa(stmt) => format!("%{}", index_of(stmt) + 1),
            Operand::Slot(slot) => self.slot(slot).to_owned(),
            Operand::Const(constant) => match (constant.as_builtin(), constant.as_intrinsic()) {
                (Some(builtin), _) => format!("Core.{}", builtin.name()),
                (_, Some(intrinsic)) => format!("Core.Intrinsics.{}", intrinsic.name()),
                _ => (self.show)(constant.value()),
            },
            Operand::Global(global) => {
                let mut path: Vec<_> = global.module.ancestors().map(|module: Module| module.name().as_str()).collect();
                path.reverse();
                format!("{}.{}", path.join("."), global.name)
            }
            Operand::StaticParam(index) => self
                .static_params
                .get(index as usize)
                .map_or_else(|| format!("%static_parameter({})", index + 1), Symbol::to_string),
        }
    }
}
