//! Lowered code, with or without its inferred types, and optimized IR.

use ir::{Body, Fact, Inference, Method, Operand, Printer, SlotId, Specialization, index_of};
use rustc_hash::FxHashSet;
use types::Ty;
use world::Printing;

use super::{Listing, Stability};
use crate::Analysis;

const NO_CODE: &str = "  (no code: this is a builtin, or a generator makes it for each call)\n";

impl Analysis<'_> {
    pub(super) fn write_lowered(self, listing: &mut Listing, method: Method) {
        match world::method_body(self.db(), method) {
            Some(body) => with_printer(self, method, body, |printer| listing.push(&printer.body())),
            None => listing.push(NO_CODE),
        }
    }

    pub(super) fn write_typed(self, listing: &mut Listing, frame: &Inference) {
        if frame.body.stmts.is_empty() {
            return listing.push(NO_CODE);
        }
        with_printer(self, frame.specialization.instance.method, &frame.body, |printer| {
            self.write_variables(listing, frame, printer);
            self.write_statements(listing, frame, printer);
        });
    }

    fn write_variables(self, listing: &mut Listing, frame: &Inference, printer: &Printer) {
        let mut variables: Vec<Vec<Ty>> = vec![Vec::new(); frame.body.slots.len()];
        let arguments = frame.arguments.iter().copied().enumerate();
        let assigned = frame
            .body
            .stmts
            .values()
            .zip(&frame.stmts)
            .filter_map(|(stmt, inferred)| Some((stmt.assigns?.index(), inferred.result)));
        arguments.chain(assigned).for_each(|(slot, fact)| variables[slot].push(lattice::widenconst(fact)));
        for (slot, types) in variables.iter().enumerate().skip(1).filter(|(_, types)| !types.is_empty()) {
            listing.push(&format!("  {}", printer.slot(SlotId(slot as u32))));
            self.push_type(listing, "::", Ty::union(types));
            listing.push("\n");
        }
    }

    fn write_statements(self, listing: &mut Listing, frame: &Inference, printer: &Printer) {
        let used: FxHashSet<_> =
            frame.body.operands.iter().filter(|operand| matches!(operand, Operand::Ssa(_))).collect();
        let mut losses = self.losses(frame).into_iter().peekable();
        for ((id, stmt), inferred) in frame.body.stmts.iter().zip(&frame.stmts) {
            listing.push(&format!("{:>3}  {}", index_of(id) + 1, printer.stmt(id)));
            if !inferred.is_reachable {
                listing.push("  # unreachable");
            } else if used.contains(&Operand::Ssa(id)) || stmt.assigns.is_some() || inferred.result == Fact::BOTTOM {
                self.push_fact(listing, inferred.result);
            }
            if let Some((_, reason)) = losses.next_if(|(index, _)| *index == index_of(id)) {
                listing.push(&format!("  # {reason}"));
            }
            listing.push("\n");
        }
    }

    pub(super) fn write_optimized(self, listing: &mut Listing, specialization: Specialization) {
        let Some(function) = infer::optimized_ir(self.db(), specialization) else { return listing.push(NO_CODE) };
        with_printer(self, specialization.instance.method, &infer::infer(self.db(), specialization).body, |printer| {
            for line in function.lines(&|position| printer.slot(SlotId(position)).into()) {
                listing.push(&line.text);
                line.fact.into_iter().for_each(|fact| self.push_fact(listing, fact));
                listing.push("\n");
            }
        });
    }

    fn push_fact(self, listing: &mut Listing, fact: Fact) {
        match fact {
            Fact::Const(value) => listing
                .push_type(&format!("::Core.Const({})", value.value().show(&Printing(self.db()))), Stability::Concrete),
            _ => self.push_type(listing, "::", lattice::widenconst(fact)),
        }
    }
}

/// Runs `write` with a printer for a body of `method`.
fn with_printer(analysis: Analysis, method: Method, body: &Body, write: impl FnOnce(&Printer)) {
    let variables = method.signature.unionall_vars().filter_map(Ty::as_var);
    let names: Vec<_> = variables.map(|variable| variable.name).collect();
    write(&Printer::new(body, &names, &|value| value.show(&Printing(analysis.db()))));
}
