//! Decoding lowered code.

use ir::{Assumptions, Body, Op, Operand, Slot, SlotFlags, SlotId, Stmt, StmtFlags, stmt_id};
use la_arena::Arena;
use types::value::ObjectData;
use types::{Const, Ty, Value};

use super::Image;
use crate::format::{Cursor, Table};

const HAS_SLOT: u32 = 32;
const HAS_FLAGS: u32 = 64;

impl Image {
    pub(super) fn decode_body(&'static self, index: u32) -> Option<Body> {
        let record = &mut self.file.record(Table::Bodies, index);
        let count = Some(record.count()).filter(|&count| count != 0)?;
        let mut operands = Vec::with_capacity(record.count() as usize);
        let slots = record.list(|record| {
            let slot = record.number();
            Slot { name: self.symbol(slot >> 1), flags: SlotFlags::from_bits_retain(slot as u8 & 1) }
        });
        let variables = self.types(record);

        let mut stmts = Arena::with_capacity(count as usize);
        for position in 0..count {
            let head = record.number();
            let assigns = (head & HAS_SLOT != 0).then(|| SlotId(record.number()));
            let flags = if head & HAS_FLAGS != 0 { record.number() } else { 0 };
            let (first_operand, operand_count) = (operands.len() as u32, record.number());
            for _ in 0..operand_count {
                operands.push(self.operand(record.number(), position));
            }
            stmts.alloc(Stmt {
                op: self.op(head % HAS_SLOT, record),
                first_operand,
                operand_count,
                assigns,
                flags: StmtFlags::from_bits_retain(flags as u8 & 0b111),
                assumptions: Assumptions::from_bits_truncate((flags >> 3) as u16),
            });
        }
        let mut body = Body { stmts, operands, slots, ..Body::default() };
        if !variables.is_empty() {
            rename_variables(&mut body, &variables, self.method(index).signature);
        }
        Some(body)
    }

    #[inline(always)]
    fn operand(&'static self, operand: u32, position: u32) -> Operand {
        let index = operand >> 3;
        match operand & 7 {
            0 if index & 1 == 0 => Operand::Ssa(stmt_id((position - 1 - index / 2) as usize)),
            0 => Operand::Ssa(stmt_id((position + index / 2) as usize)),
            1 => Operand::Slot(SlotId(index)),
            2 => Operand::Const(self.constant(index)),
            3 => Operand::Global(self.global(index)),
            _ => Operand::StaticParam(index),
        }
    }

    /// The numbers are the exporter's `OP_` constants.
    #[inline(always)]
    fn op(&'static self, op: u32, record: &mut Cursor) -> Op {
        match op {
            0 => Op::Nop,
            1 => Op::Value,
            2 => Op::Call,
            3 => Op::New,
            4 => Op::SplatNew,
            5 => Op::NewOpaqueClosure(self.method(record.number())),
            6 => Op::ForeignCall {
                arguments: record.number() as u16,
                assumptions: Assumptions::from_bits_truncate(record.number() as u16),
                is_llvm: record.flag(),
            },
            7 => Op::CFunction,
            8 => Op::IsDefined,
            9 => Op::ThrowUndefIfNot(self.symbol(record.number())),
            10 => Op::Boundscheck,
            11 => Op::CopyAst,
            12 => Op::PreserveBegin,
            13 => Op::PreserveEnd,
            14 => Op::NewVar,
            15 => Op::Goto(stmt_id(record.number() as usize)),
            16 => Op::GotoIfNot(stmt_id(record.number() as usize)),
            17 => Op::Return,
            18 => Op::Unreachable,
            19 => Op::Enter(record.optional().map(|handler| stmt_id(handler as usize))),
            20 => Op::Leave,
            21 => Op::PopException,
            22 => Op::TheException,
            23 => Op::LatestWorld,
            24 => Op::DeclareConst,
            _ => unreachable!("operation {op}"),
        }
    }
}

/// Makes the types of foreign calls mention the variables of the interned signature, not those that were exported.
fn rename_variables(body: &mut Body, exported: &[Ty], signature: Ty) {
    let interned: Vec<Ty> = signature.unionall_vars().collect();
    let rename = |value: &Value| match value.as_type() {
        Some(ty) => Value::Type(ty.substitute(exported, &interned)),
        None => value.clone(),
    };
    for stmt in body.stmts.values().filter(|stmt| matches!(stmt.op, Op::ForeignCall { .. })) {
        for operand in &mut body.operands[stmt.operand_range()][1..3] {
            let Operand::Const(constant) = operand else { continue };
            *constant = Const::new(match constant.value().as_object().map(|object| &object.data) {
                Some(ObjectData::Fields(types)) => {
                    let types = types.iter().map(|ty| ty.as_ref().map(rename)).collect();
                    Value::object(Ty::SIMPLE_VECTOR, ObjectData::Fields(types))
                }
                _ => rename(constant.value()),
            });
        }
    }
}
