//! Answers about a signature, with types printed as Julia prints them from `Main`.

use std::path::PathBuf;

use image::Image;
use ir::MethodTable;
use load::Database;
use serde::Serialize;
use types::Ty;
use world::Printing;

/// What `Base.infer_return_type` and `Base.infer_effects` say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Inferred {
    /// Such as `Union{Nothing, Int64}`.
    pub return_type: String,
    /// Such as `(+c,+e,!n,+t,+s,+m,+u,+o,+r)`.
    pub effects: String,
}

impl Inferred {
    /// Joins the results of all the methods that match `signature`.
    pub fn of(db: &Database, signature: Ty, table: MethodTable) -> Self {
        let return_type = infer::infer_return_type(db, signature, table).show(&Printing(db));
        Self { return_type, effects: infer::infer_effects(db, signature, table).to_string() }
    }
}

/// The result of a method lookup.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MethodList {
    /// Most specific first.
    pub methods: Vec<MatchedMethod>,
    /// Whether some call of the signature is ambiguous.
    pub ambiguous: bool,
}

/// A method and where it is defined.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MatchedMethod {
    /// As declared.
    pub signature: String,
    /// On this machine, for Julia's own methods too.
    pub file: PathBuf,
    /// From 1.
    pub line: u32,
}

impl MethodList {
    /// Looks `signature` up, without a limit on the number of methods.
    pub fn of(db: &Database, signature: Ty, table: MethodTable) -> Self {
        let found = world::method_matches(db, table, signature, world::NO_LIMIT).cloned().unwrap_or_default();
        let methods = found.matches.iter().map(|matched| {
            let method = matched.instance.method;
            let location = world::method_location(db, method);
            MatchedMethod {
                signature: method.signature.show(&Printing(db)),
                file: location.map(|location| Image::source_path(location.file)).unwrap_or_default(),
                line: location.map_or(0, |location| location.line),
            }
        });
        Self { methods: methods.collect(), ambiguous: found.is_ambiguous }
    }
}
