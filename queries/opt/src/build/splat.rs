//! Spells out splats whose length is known.

use ir::ssa::{Kind, Value};
use ir::{Effects, Fact, Iteration, Op, Splat};
use types::value::ObjectData;
use types::{Builtin, Const, Ty, TypeName};

use super::calls::Call;
use super::lowered::plain;
use super::{Builder, Values};
use crate::graph::Draft;

const MAX_SPLAT_LENGTH: usize = 32;

/// Where the elements of one splatted value come from.
enum Source<'a> {
    Fields(usize),
    Constants(&'static [Option<types::Value>]),
    Iterate(&'a Iteration),
}

impl Builder<'_> {
    /// `_apply_iterate(iterate, function, values...)`. Emits nothing unless every value can be taken apart.
    pub(super) fn splat(&mut self, call: Call<'_>, splats: &[Splat]) -> Option<Value> {
        let &[_, iterate, function, ref values @ ..] = call.operands else { return None };
        if function == Value::Const(Const::builtin(Builtin::Tuple))
            && let Some(tuple) = self.sole_tuple(values)
        {
            return Some(self.narrow(tuple, call.fact));
        }
        let [splat] = splats else { return None };
        // A union is one case only because its other members cannot be iterated, which must still throw.
        if splat.iterations.len() != values.len() || values.iter().any(|&value| self.graph.type_of(value).is_union()) {
            return None;
        }
        let sources = values.iter().zip(&splat.iterations).map(|(&value, iteration)| self.source(value, iteration));
        let sources: smallvec::SmallVec<[Source<'_>; 4]> = sources.collect::<Option<_>>()?;
        let mut operands = Values::from_slice(&[function]);
        for (&value, source) in values.iter().zip(sources) {
            match source {
                Source::Fields(count) => {
                    for index in 0..count {
                        operands.push(self.element(value, index, splat.arguments[operands.len()]));
                    }
                }
                Source::Constants(elements) => {
                    operands.extend(elements.iter().flatten().map(|element| Value::Const(Const::new(element.clone()))));
                }
                Source::Iterate(iteration) => self.unroll(call, iterate, value, iteration, &mut operands),
            }
        }
        Some(self.inner_call(Call { operands: &operands, ..call }, &splat.call))
    }

    /// The one tuple among `values`, if all the others are empty.
    fn sole_tuple(&self, values: &[Value]) -> Option<Value> {
        let mut others = values.iter().filter(|&&value| self.graph.type_of(value).as_tuple() != Some(&[]));
        match (others.next(), others.next()) {
            (Some(&value), None) if types::subtype(self.graph.type_of(value), Ty::TUPLE) => Some(value),
            _ => None,
        }
    }

    fn source<'a>(&self, value: Value, iteration: &'a Iteration) -> Option<Source<'a>> {
        let length = iteration.length.map(|length| length as usize).filter(|&length| length <= MAX_SPLAT_LENGTH)?;
        if let Some(&(last, ..)) = iteration.calls.last() {
            let ends = iteration.calls.len() == length + 1 && lattice::widenconst(plain(last)) == Ty::NOTHING;
            return ends.then_some(Source::Iterate(iteration));
        }
        if let Some(constant) = value.as_const().filter(|constant| constant.ty() == Ty::SIMPLE_VECTOR) {
            let ObjectData::Fields(elements) = &constant.value().as_object()?.data else { return None };
            return (elements.iter().flatten().count() == length).then_some(Source::Constants(elements));
        }
        (self.stored_length(value)? == length).then_some(Source::Fields(length))
    }

    /// The length of a tuple or named tuple, if its type tells.
    fn stored_length(&self, value: Value) -> Option<usize> {
        let ty = self.graph.type_of(value).unwrap_unionall();
        matches!(ty.name()?, TypeName::TUPLE | TypeName::NAMED_TUPLE).then(|| ty.field_count())?
    }

    fn unroll(
        &mut self,
        call: Call<'_>,
        iterate: Value,
        iterator: Value,
        iteration: &Iteration,
        elements: &mut Values,
    ) {
        let mut operands = Values::from_slice(&[iterate, iterator]);
        for (step, (fact, effects, info)) in iteration.calls.iter().enumerate() {
            let fact = plain(*fact);
            let next = self.call(Call { operands: &operands, fact, effects: *effects, flags: call.flags }, info);
            if step + 1 < iteration.calls.len() {
                elements.push(self.element(next, 0, lattice::getfield(fact, lattice::int_fact(1))));
                operands.truncate(2);
                operands.push(self.element(next, 1, lattice::getfield(fact, lattice::int_fact(2))));
            }
        }
    }

    fn element(&mut self, tuple: Value, index: usize, fact: Fact) -> Value {
        let operands =
            [Value::Const(Const::builtin(Builtin::GetField)), tuple, Value::Const(Const::int(index as i64 + 1))];
        self.emit(Draft::total(Kind::Builtin(Builtin::GetField), fact), &operands)
    }

    /// A `splatnew` whose tuple fits the type becomes a `new`, from which fields can be forwarded.
    pub(super) fn splat_new(&mut self, draft: Draft, operands: &[Value]) -> Value {
        let made = lattice::widenconst(draft.fact);
        let &[ty, tuple] = operands else { return self.emit(draft, operands) };
        let is_tuple = self.graph.type_of(tuple).as_tuple().is_some();
        match self.stored_length(tuple).filter(|_| is_tuple && made.is_concrete()) {
            Some(count) if made.field_count() == Some(count) => {
                let (mut fields, whole) = (Values::from_slice(&[ty]), self.graph.fact_of(tuple));
                for index in 0..count {
                    fields.push(self.element(
                        tuple,
                        index,
                        lattice::getfield(whole, lattice::int_fact(index as i64 + 1)),
                    ));
                }
                let facts: smallvec::SmallVec<[Fact; 8]> =
                    fields.iter().map(|&field| self.graph.fact_of(field)).collect();
                let effects = match draft.effects {
                    Effects::TOTAL => Effects::TOTAL,
                    effects => effects & lattice::new_call(&facts).effects,
                };
                self.emit(Draft { kind: Kind::Plain(Op::New), effects, ..draft }, &fields)
            }
            _ => self.emit(draft, operands),
        }
    }
}
