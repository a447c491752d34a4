//! The optimizer's queries, and what inference learns from them.

use ir::{Effects, Inference, Specialization, Summary};

use crate::Db;

pub(crate) fn published_summary(_: &dyn Db, inference: &Inference) -> Summary {
    inference.summary
}

pub(crate) fn refined_effects(db: &dyn Db, specialization: Specialization) -> Effects {
    crate::summary(db, specialization).effects
}
