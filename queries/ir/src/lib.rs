//! Lowered and SSA code, and the data that inference attaches to it: facts, effects and call info.
//!
//! This crate holds data only. It knows nothing of salsa, of files, or of how facts are computed.

mod body;
mod call_info;
mod effects;
mod fact;
mod inference;
mod method;
mod op;
mod print;
mod source_map;
pub mod ssa;

pub use body::{Body, Operand, Slot, SlotFlags, SlotId, Stmt, StmtFlags, StmtId, index_of, stmt_id};
pub use call_info::{CallInfo, Callee, Dispatch, Imprecision, Iteration, Splat, Split, Target};
pub use effects::{Assumptions, Effects};
pub use fact::{
    Alias, AliasData, Conditional, ConditionalData, Fact, Facts, PartialOpaque, PartialOpaqueData, PartialStruct,
    PartialStructData, PartialTypeVar, PartialTypeVarData,
};
pub use inference::{Inference, Published, Reach, Specialization, StmtInference, Summary};
pub use method::{
    ConstProp, ImageMethod, Inlining, Instance, InstanceData, Method, MethodCode, MethodData, MethodDef, MethodMatch,
    MethodOrigin, MethodTable, StaticParams,
};
pub use op::{Global, Op};
pub use print::Printer;
pub use source_map::{Location, Occurrence, Referent, SourceMap, ValueSite};
