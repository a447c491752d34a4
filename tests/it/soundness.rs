//! Inference against execution: every value that a statement computes belongs to its inferred fact, and a statement
//! inferred not to throw does not throw. This covers the programs' own code and all of `Base` that they reach.

use std::sync::{Arc, Mutex};

use interp::Heap;
use ir::{Effects, Fact, Instance, MethodTable, Specialization, StmtId, index_of};
use julienne::{Options, Session};
use rustc_hash::FxHashMap;
use types::{TypeName, Value};

use crate::programs::{programs, run};

/// A quick choice. None may redefine a method while it runs, since inference then describes the new one.
const PROGRAMS: [&str; 6] =
    ["calculator.jl", "closures.jl", "dijkstra.jl", "dual_numbers.jl", "iterators.jl", "tasks.jl"];

/// Beyond this many values of a statement, only those of a new type are kept.
const SAMPLES: usize = 3;

#[derive(Default)]
struct Seen {
    values: Vec<Value>,
    has_thrown: bool,
}

#[test]
fn computed_values_belong_to_their_facts() {
    let (mut statements, mut faults) = (0, Vec::new());
    for program in programs().iter().filter(|path| PROGRAMS.iter().any(|name| path.ends_with(name))) {
        let mut session = Session::open(&Options::default()).unwrap();
        let seen = Arc::new(Mutex::new(FxHashMap::<(Instance, StmtId), Seen>::default()));
        let log = seen.clone();
        session.workspace_mut().heap().set_observer(move |observation| {
            let mut log = log.lock().unwrap();
            let Seen { values, has_thrown } = log.entry((observation.instance, observation.stmt)).or_default();
            match observation.result {
                Ok(value) if values.iter().any(|known| known.egal(value)) => {}
                Ok(value)
                    if values.len() >= SAMPLES && values.iter().any(|known| known.type_of() == value.type_of()) => {}
                Ok(value) => values.push(value.clone()),
                Err(_) => *has_thrown = true,
            }
        });
        assert_eq!(run(&mut session, program).1, None, "{}", program.display());
        for (&(instance, stmt), seen) in seen.lock().unwrap().iter() {
            statements += 1;
            faults.extend(
                fault(&session, instance, stmt, seen)
                    .map(|fault| format!("{} %{}: {fault}", instance.signature, index_of(stmt) + 1)),
            );
        }
    }
    faults.sort();
    faults.dedup();
    assert!(faults.is_empty(), "{} of {statements} statements:\n{}", faults.len(), faults.join("\n"));
    assert!(statements > 10_000, "only {statements} statements were observed");
}

fn fault(session: &Session, instance: Instance, stmt: StmtId, seen: &Seen) -> Option<String> {
    let inference = infer::infer(session.db(), Specialization::general(instance, MethodTable::Global));
    // Without statements, inference has declined to look at the body and claims nothing about it.
    let inferred = inference.stmts.get(index_of(stmt))?;
    if !inferred.is_reachable {
        return Some("ran, but is inferred to be unreachable".into());
    }
    if seen.has_thrown && !inferred.effects.contains(Effects::THROWS) {
        return Some("threw, but is inferred not to".into());
    }
    let stray = seen.values.iter().find(|value| !belongs(&Heap::new(), value, inferred.result))?;
    Some(format!("gave {stray}, which is not a {:?}", inferred.result))
}

fn belongs(heap: &Heap, value: &Value, fact: Fact) -> bool {
    match (lattice::widen_slot_wrapper(fact), value) {
        // Each evaluation of a `where` makes new variables, so inference can only have one like it.
        (_, Value::Type(ty)) if ty.has_free_vars() => true,
        (Fact::Const(constant), _) => constant.value().egal(value),
        (Fact::Struct(partial), _) => {
            // The address in a `Memory` exists only while a machine asks for it.
            let is_address = |field| lattice::widenconst(field).name() == Some(TypeName::PTR);
            let has = |(index, &field)| {
                heap.field(value, index).map_or_else(|| is_address(field), |it| belongs(heap, &it, field))
            };
            let fixed = partial.fields.iter().take_while(|&&field| !lattice::is_vararg(field));
            types::isa(value, partial.ty) && fixed.enumerate().all(has)
        }
        (fact, _) => types::isa(value, lattice::widenconst(fact)),
    }
}
