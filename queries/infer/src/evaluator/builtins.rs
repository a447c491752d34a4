//! Calls of builtins. Most are the lattice's own rules; the rest need the world, the frame's slots, or a call.

use ir::{CallInfo, Effects, Fact};
use smallvec::SmallVec;
use triomphe::Arc;
use types::{Builtin, Const, Intrinsic, Ty, Value, sym};

use super::{Evaluation, Evaluator, Site, conditions, without_slots};

impl Evaluator<'_> {
    /// `arguments` starts with the builtin itself.
    pub(super) fn call_builtin(
        &mut self,
        builtin: Builtin,
        arguments: &[Fact],
        site: Site<'_>,
        limit: Option<u32>,
    ) -> Evaluation {
        let plain = without_slots(&arguments[1..]);
        let names_global = || matches!(*plain, [Fact::Const(module), Fact::Const(_), ..] if matches!(module.value(), Value::Module(_)));
        match builtin {
            Builtin::ApplyIterate => return self.splat(&plain, site, limit),
            Builtin::Invoke => return self.invoke(arguments, site),
            Builtin::Applicable => return self.applicable(&plain, limit),
            Builtin::Finalizer => return self.finalizer(&plain, site),
            Builtin::ModifyField | Builtin::MemoryRefModify => return self.modify(builtin, &plain, site),
            Builtin::GetField if names_global() => return self.global_builtin(Builtin::GetGlobal, &plain),
            Builtin::IsDefined if names_global() => return self.global_builtin(Builtin::IsDefinedGlobal, &plain[..2]),
            Builtin::GetGlobal
            | Builtin::SetGlobal
            | Builtin::SwapGlobal
            | Builtin::SetGlobalOnce
            | Builtin::ReplaceGlobal
            | Builtin::ModifyGlobal
            | Builtin::IsDefinedGlobal
            | Builtin::GetBindingType => return self.global_builtin(builtin, &plain),
            _ => {}
        }
        // Some rules pass a conditional through, as in `(x isa T)::Bool`.
        let operands = if site.slots.is_some() { &arguments[1..] } else { &plain[..] };
        let mut evaluation = Evaluation::from(lattice::builtin_call(builtin, operands));
        if site.slots.is_some() && evaluation.result != Fact::BOTTOM {
            evaluation.result = about_slots(builtin, arguments, site, evaluation.result);
        }
        evaluation
    }

    pub(super) fn call_intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Fact], site: Site<'_>) -> Evaluation {
        let mut evaluation = Evaluation::from(lattice::intrinsic_call(intrinsic, &without_slots(&arguments[1..])));
        if let (Intrinsic::NotInt, &[_, test @ Fact::Conditional(_)], Some(_)) = (intrinsic, arguments, site.slots) {
            evaluation.result = conditions::negated(test);
        }
        evaluation
    }

    fn finalizer(&mut self, arguments: &[Fact], site: Site<'_>) -> Evaluation {
        let mut evaluation = Evaluation::with_effects(Const::NOTHING, Effects::ARBITRARY);
        if arguments.len() == 2 {
            let later = self.call(arguments, Site { is_unused: true, ..site.detached() }, Some(1));
            evaluation.info = CallInfo::Indirect(Arc::new(later.info));
        }
        evaluation
    }

    /// An atomic update, which calls a function with the old value.
    fn modify(&mut self, builtin: Builtin, arguments: &[Fact], site: Site<'_>) -> Evaluation {
        let pair = lattice::builtin_call(builtin, arguments).result;
        let mut evaluation = Evaluation::with_effects(pair, Effects::ARBITRARY);
        let (old, update, operand) = match (builtin, arguments) {
            _ if pair == Fact::BOTTOM || arguments.iter().any(|&argument| lattice::is_vararg(argument)) => {
                return evaluation;
            }
            (Builtin::ModifyField, &[object, name, update, operand, ..]) => {
                (lattice::getfield(object, name), update, operand)
            }
            (Builtin::MemoryRefModify, &[reference, update, operand, ..]) => {
                let load = [reference, Const::symbol(sym!("not_atomic")).into(), Ty::BOOL.into()];
                (lattice::builtin_call(Builtin::MemoryRefGet, &load).result, update, operand)
            }
            _ => return evaluation,
        };
        if old != Fact::BOTTOM {
            let call = self.call(&[update, old, operand], Site { is_unused: false, ..site.detached() }, Some(1));
            if lattice::tmeet(call.result, lattice::widenconst(old)) == Fact::BOTTOM {
                evaluation.result = Fact::BOTTOM;
            }
            evaluation.info = CallInfo::Indirect(Arc::new(call.info));
        }
        evaluation
    }
}

/// The builtin's result, with what it tells about the slots that its arguments came from.
fn about_slots(builtin: Builtin, arguments: &[Fact], site: Site<'_>, result: Fact) -> Fact {
    match (builtin, &arguments[1..]) {
        (Builtin::Isa | Builtin::Egal | Builtin::IsDefined, operands) => {
            let slots: SmallVec<[_; 3]> = (1..arguments.len()).map(|position| site.slot(position)).collect();
            lattice::condition_of(builtin, operands, &slots, result)
        }
        (Builtin::IfElse, &[Fact::Conditional(test), if_true, if_false]) => {
            lattice::conditional_ifelse(*test, [if_true, if_false], [site.slot(2), site.slot(3)])
        }
        // Only a union is worth following: a test of the field then picks among few members.
        (Builtin::GetField, &[object, name, ..]) if matches!(result, Fact::Type(field) if field.is_union()) => site
            .slot(1)
            .map_or(result, |slot| lattice::alias_of(slot, lattice::widen_slot_wrapper(object), name, result)),
        _ => result,
    }
}
