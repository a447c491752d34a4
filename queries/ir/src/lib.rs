//! Lowered and SSA code, inferred facts, effects and call info.
