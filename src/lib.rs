//! Julia's compiler middle end as an incremental database.
