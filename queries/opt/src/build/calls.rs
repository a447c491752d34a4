//! Turns a call into constants, inlined code and static invokes, as its call info says. Nothing is looked up here.

use ir::ssa::{Exit, Flags, Kind, Value};
use ir::{CallInfo, Callee, Dispatch, Effects, Fact, Instance, Op, Target};
use smallvec::SmallVec;
use types::{Builtin, Const, Ty};

use super::lowered::{is_known, plain};
use super::{Arrivals, Builder, Values};
use crate::graph::Draft;
use crate::{Inlinee, Motive};

/// A call, with what inference found for it as a whole.
#[derive(Clone, Copy)]
pub(super) struct Call<'a> {
    /// The function and its arguments.
    pub operands: &'a [Value],
    pub fact: Fact,
    pub effects: Effects,
    pub flags: Flags,
}

/// What to do where a call reaches one method.
enum Plan {
    Constant(Const),
    Inline(Inlinee),
    Invoke(Instance),
}

impl<'a> Call<'a> {
    pub fn of(Draft { fact, effects, flags, .. }: Draft, operands: &'a [Value]) -> Self {
        Self { operands, fact, effects, flags }
    }

    pub fn draft(&self, kind: Kind) -> Draft {
        Draft { kind, fact: self.fact, effects: self.effects, flags: self.flags }
    }
}

impl Builder<'_> {
    #[inline]
    pub(super) fn call(&mut self, call: Call<'_>, info: &CallInfo) -> Value {
        if self.current.is_none() {
            return Value::Undefined;
        }
        let resolved = match (info, call.operands) {
            (CallInfo::Dispatch(dispatch), _) => self.dispatch(call, dispatch),
            (CallInfo::Invoke(dispatch), [_, function, _, arguments @ ..]) => {
                let operands: Values = [function].into_iter().chain(arguments).copied().collect();
                self.call_sole_callee(Call { operands: &operands, ..call }, dispatch)
            }
            (CallInfo::Opaque(dispatch), _) => self.call_opaque(call, dispatch),
            (CallInfo::Splat(splats), _) => self.splat(call, splats),
            _ => None,
        };
        resolved.unwrap_or_else(|| self.emit(call.draft(Kind::call_of(call.operands[0])), call.operands))
    }

    /// As [`Self::call`], where the effects are those of a larger statement, of which this call is a part.
    pub(super) fn inner_call(&mut self, mut call: Call<'_>, info: &CallInfo) -> Value {
        if self.current.is_some() && matches!(info, CallInfo::None) && call.effects != Effects::TOTAL {
            let facts: SmallVec<[Fact; 8]> =
                call.operands[1..].iter().map(|&value| self.graph.fact_of(value)).collect();
            call.effects &= match Kind::call_of(call.operands[0]) {
                Kind::Builtin(builtin) => lattice::builtin_call(builtin, &facts).effects,
                Kind::Intrinsic(intrinsic) => lattice::intrinsic_call(intrinsic, &facts).effects,
                _ => call.effects,
            };
        }
        self.call(call, info)
    }

    /// Emits nothing unless one method takes every call.
    pub(super) fn call_sole_callee(&mut self, call: Call<'_>, dispatch: &Dispatch) -> Option<Value> {
        let ([split], [callee]) = (&dispatch.splits[..], &dispatch.callees[..]) else { return None };
        if split.is_ambiguous || !callee.matched.fully_covers {
            return None;
        }
        let plan = self.plan(call, callee)?;
        let arrivals = self.carry_out(call, callee, plan);
        Some(self.join(&arrivals, call.fact))
    }

    fn dispatch(&mut self, call: Call<'_>, dispatch: &Dispatch) -> Option<Value> {
        if dispatch.splits.iter().any(|split| split.is_ambiguous) {
            return None;
        }
        match (&dispatch.splits[..], &dispatch.callees[..]) {
            ([_], [callee]) if callee.matched.fully_covers => self.call_sole_callee(call, dispatch),
            _ => self.split(call, dispatch),
        }
    }

    /// Tests the arguments against each callee in turn.
    fn split(&mut self, call: Call<'_>, dispatch: &Dispatch) -> Option<Value> {
        let mut cases: SmallVec<[(&Callee, &[Ty], Plan); 4]> = SmallVec::new();
        let mut is_complete = true;
        for callee in &dispatch.callees {
            let instance = callee.matched.instance;
            if cases.iter().any(|(earlier, ..)| earlier.matched.instance == instance) {
                continue;
            }
            let case = tested_types(instance, call.operands.len())
                .and_then(|types| Some((callee, types, self.plan(call, callee)?)));
            is_complete &= case.is_some();
            cases.extend(case);
        }
        if !is_complete {
            // A method left out may be more specific for some values of an abstract case, but not of a concrete one.
            cases.retain(|(callee, ..)| callee.matched.instance.signature.is_dispatch_tuple());
            if cases.is_empty() {
                return None;
            }
        }
        let is_exhaustive = is_complete && !dispatch.may_throw_method_error();
        let (count, mut arrivals) = (cases.len(), Arrivals::new());
        for (position, (callee, types, plan)) in cases.into_iter().enumerate() {
            let otherwise = self.graph.new_block();
            let is_certain = is_exhaustive && position + 1 == count;
            let mut operands = Values::from_slice(call.operands);
            for (operand, &ty) in operands.iter_mut().zip(types) {
                if types::subtype(self.graph.type_of(*operand), ty) {
                    continue;
                }
                if !is_certain {
                    let test = [Value::Const(Const::builtin(Builtin::Isa)), *operand, Value::Const(Const::from_ty(ty))];
                    let condition = self.emit(Draft::total(Kind::Builtin(Builtin::Isa), Fact::BOOL), &test);
                    let if_true = self.graph.new_block();
                    self.close(Exit::Branch { condition, if_true, if_false: otherwise });
                    self.current = Some(if_true);
                }
                *operand = self.narrow(*operand, ty.into());
            }
            arrivals.extend(self.carry_out(Call { operands: &operands, ..call }, callee, plan));
            self.current = (!is_certain).then_some(otherwise);
        }
        if is_complete {
            let throw = Value::Const(Const::builtin(Builtin::ThrowMethodError));
            let operands: Values = [throw].into_iter().chain(call.operands.iter().copied()).collect();
            let draft = Draft::total(Kind::Builtin(Builtin::ThrowMethodError), Fact::BOTTOM);
            self.emit(Draft { effects: Effects::THROWS, ..draft }, &operands);
        } else {
            let value = self.emit(call.draft(Kind::Plain(Op::Call)), call.operands);
            arrivals.extend(self.current.map(|block| (block, value)));
        }
        Some(self.join(&arrivals, call.fact))
    }

    fn plan(&mut self, call: Call<'_>, callee: &Callee) -> Option<Plan> {
        if let Fact::Const(constant) = plain(callee.result)
            && (callee.effects & call.effects).is_removable_if_unused()
        {
            return Some(Plan::Constant(constant));
        }
        if !call.flags.contains(Flags::NOINLINE) {
            let motive = match call.flags.contains(Flags::INLINE) {
                true => Motive::Request,
                false if self.exposes_object(call.operands) => Motive::Exposure,
                false => Motive::Ordinary,
            };
            let inferred =
                if matches!(callee.target, Target::General) { callee.instance } else { callee.matched.instance };
            let inlinee = self.callees.inlinee(inferred, &callee.target, motive);
            if let Some(inlinee) = inlinee.filter(|inlinee| self.admits(call, inlinee, motive)) {
                return Some(Plan::Inline(inlinee));
            }
        }
        let instance = callee.matched.instance;
        self.is_compilable(instance).then_some(Plan::Invoke(instance))
    }

    fn admits(&mut self, call: Call<'_>, Inlinee { function, .. }: &Inlinee, motive: Motive) -> bool {
        if motive == Motive::Exposure {
            self.exposure_budget = self.exposure_budget.saturating_sub(function.insts.len());
        }
        let (declared, given) = (function.arguments.len(), call.operands.len());
        if function.is_vararg { given + 1 >= declared } else { given == declared }
    }

    /// Inlines an invoke that a callee had no reason to inline, if it receives an object of this function.
    pub(super) fn invoke_again(&mut self, call: Call<'_>, instance: Instance) -> Option<Value> {
        if call.flags.contains(Flags::NOINLINE) || !self.exposes_object(call.operands) {
            return None;
        }
        let inlinee = self.callees.invoked(instance).filter(|inlinee| self.admits(call, inlinee, Motive::Exposure))?;
        let arrivals = self.inline(call, &inlinee);
        Some(self.join(&arrivals, call.fact))
    }

    /// The call of an opaque closure that this function made. Its body gets the captures in place of the closure.
    fn call_opaque(&mut self, call: Call<'_>, dispatch: &Dispatch) -> Option<Value> {
        let (made, [callee]) = (self.graph.origin(call.operands[0]).as_inst()?, &dispatch.callees[..]) else {
            return None;
        };
        let is_known = self.graph[made].inst.kind == Kind::Plain(Op::NewOpaqueClosure(callee.instance.method));
        // Otherwise the closure's own checks of its arguments or its result can fail.
        if !is_known || !callee.matched.fully_covers || !lattice::le(plain(callee.result), call.fact) {
            return None;
        }
        let captures = Values::from_slice(self.graph.operands_of(made).get(4..)?);
        let mut operands = Values::from_slice(call.operands);
        operands[0] = self.tuple(&captures);
        let call = Call { operands: &operands, ..call };
        let plan = self.plan(call, callee).filter(|plan| !matches!(plan, Plan::Invoke(_)))?;
        let arrivals = self.carry_out(call, callee, plan);
        Some(self.join(&arrivals, call.fact))
    }

    fn tuple(&mut self, elements: &[Value]) -> Value {
        let facts: SmallVec<[Fact; 8]> = elements.iter().map(|&value| self.graph.fact_of(value)).collect();
        let mut operands = Values::from_slice(&[Value::Const(Const::builtin(Builtin::Tuple))]);
        operands.extend_from_slice(elements);
        self.emit(Draft::total(Kind::Builtin(Builtin::Tuple), lattice::tuple_of(&facts)), &operands)
    }

    /// Whether dispatch at run time would find no better code for the call than this instance's.
    fn is_compilable(&self, instance: Instance) -> bool {
        if !instance.static_params.iter().all(|&value| is_known(value)) {
            return false;
        }
        if instance.signature.is_dispatch_tuple() {
            return true;
        }
        let Some(types) = instance.signature.as_tuple() else { return false };
        let def = self.callees.def(instance.method);
        types.iter().enumerate().all(|(position, ty)| {
            let slot = (position as u32).min(def.argument_count.saturating_sub(1));
            let is_unspecialized = (1..=32).contains(&slot) && def.nospecialize >> (slot - 1) & 1 == 1;
            ty.is_dispatch_element() || ty.is_kind() || is_unspecialized
        })
    }

    fn carry_out(&mut self, call: Call<'_>, callee: &Callee, plan: Plan) -> Arrivals {
        let value = match plan {
            Plan::Constant(constant) => Value::Const(constant),
            Plan::Inline(inlinee) => return self.inline(call, &inlinee),
            Plan::Invoke(instance) => {
                let (fact, effects) = (plain(callee.result), callee.effects & call.effects);
                self.emit(Draft { fact, effects, ..call.draft(Kind::Plain(Op::Invoke(instance))) }, call.operands)
            }
        };
        let mut arrivals = Arrivals::new();
        if let Some(block) = self.current.take() {
            arrivals.push((block, value));
        }
        arrivals
    }

    fn inline(&mut self, call: Call<'_>, Inlinee { function, refinement }: &Inlinee) -> Arrivals {
        let boundscheck = match (call.flags.contains(Flags::INBOUNDS), self.propagates_inbounds) {
            (true, _) => Flags::INBOUNDS,
            (false, true) => Flags::empty(),
            (false, false) => Flags::CHECKED,
        };
        if !function.is_vararg {
            return self.copy(function, refinement.as_deref(), call.operands, boundscheck);
        }
        let (fixed, rest) = call.operands.split_at(function.arguments.len() - 1);
        let packed = self.tuple(rest);
        let mut arguments = Values::from_slice(fixed);
        arguments.push(packed);
        self.copy(function, refinement.as_deref(), &arguments, boundscheck)
    }
}

/// The type to test each operand against, where passing all those tests means that the instance's method applies.
fn tested_types(instance: Instance, count: usize) -> Option<&'static [Ty]> {
    let types = instance.signature.as_tuple().filter(|types| types.len() == count)?;
    let is_testable = !instance.signature.has_free_vars() && !types.last()?.is_vararg();
    // An intersection can be wider than the method, where a variable ties two arguments together.
    (is_testable && types::subtype(instance.signature, instance.method.signature)).then_some(types)
}
