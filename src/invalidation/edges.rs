//! The edges in an inference's call info.

use ir::{CallInfo, Callee, Imprecision, Inference, Specialization, Split, Target};
use types::Ty;

use super::EdgeKind;

/// One thing that an inference relied on.
pub(super) enum Edge<'a> {
    /// The code of its own method, or of a frame that it inferred inline.
    Frame(&'a Inference),
    Lookup {
        kind: EdgeKind,
        split: &'a Split,
        callees: &'a [Callee],
    },
    /// A call with too many matches.
    GivenUp(Ty),
    Callee(EdgeKind, Specialization),
}

/// Visits each edge with the index of the statement that made it. An inline frame's edges are its owner's.
pub(super) fn visit_edges<'a>(inference: &'a Inference, visit: &mut dyn FnMut(Option<usize>, Edge<'a>)) {
    visit(None, Edge::Frame(inference));
    let table = inference.specialization.table;
    for (index, stmt) in inference.stmts.iter().enumerate() {
        stmt.info.walk(&mut |info| {
            if let CallInfo::Unresolved(Imprecision::TooManyMethods { signature, .. }) = info {
                visit(Some(index), Edge::GivenUp(*signature));
            }
            let call_kind = if matches!(info, CallInfo::Invoke(_)) { EdgeKind::Invoke } else { EdgeKind::Dispatch };
            for (split, callees) in info.dispatch().into_iter().flat_map(|dispatch| dispatch.splits_with_callees()) {
                let is_open = call_kind == EdgeKind::Dispatch && !split.is_covered;
                let kind = if is_open { EdgeKind::MethodTable } else { call_kind };
                visit(Some(index), Edge::Lookup { kind, split, callees });
                for callee in callees {
                    let general = Specialization::general(callee.instance, table);
                    match &callee.target {
                        Target::Skipped | Target::Enclosing => continue,
                        Target::Inline(frame) => {
                            visit_edges(frame, &mut |_, edge| visit(Some(index), edge));
                            continue;
                        }
                        &Target::ConstProp(arguments) => {
                            let instance = callee.matched.instance;
                            let specific = Specialization { instance, arguments: Some(arguments), table };
                            visit(Some(index), Edge::Callee(call_kind, specific));
                        }
                        Target::General | Target::SemiConcrete(_) | Target::Concrete => {}
                    }
                    visit(Some(index), Edge::Callee(call_kind, general));
                }
            }
        });
    }
}
