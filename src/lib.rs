//! Julia's compiler middle end as an incremental database.
//!
//! A [`Session`] holds Julia's own modules and the source that is loaded on top of them. Ask it about calls, edit
//! the source, and ask again: only what the edit reaches is inferred anew.
//!
//! ```
//! use julienne::{Options, Session};
//!
//! let mut session = Session::open(&Options::default())?;
//! session.load_text("area.jl", "area(r) = 3r^2")?;
//! assert_eq!(session.infer("area(::Int64)")?.return_type, "Int64");
//!
//! session.set_file_text("area.jl", "area(r) = pi * r^2");
//! assert_eq!(session.infer("area(::Int64)")?.return_type, "Float64");
//! # Ok::<(), julienne::Error>(())
//! ```
//!
//! The layers below are re-exported for analyses of your own, which are queries over [`Session::db`].

mod answers;
mod call;
mod compilation;
mod error;
pub mod invalidation;
mod session;

pub use answers::{Inferred, MatchedMethod, MethodList};
pub use compilation::Compilation;
pub use error::Error;
pub use session::{Options, Session};
pub use {check, image, infer, ir, load, salsa, syntax, types, world};
