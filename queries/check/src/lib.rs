//! Diagnostics, read from the call info that inference records.
//!
//! One query, [`survey`], finds what is wrong inside a frame and which frames it leads to. [`check`] follows those
//! from every method, top-level statement and given call, and only then reads positions and writes messages.

mod blame;
mod code;
mod config;
mod diagnostic;
mod explain;
mod fault;
mod hints;
mod paths;
mod program;
mod sites;
mod suppression;
mod survey;
mod walk;
mod writer;

pub use code::{Code, Severity};
pub use config::{Config, ConfigError};
pub use diagnostic::{Diagnostic, Fix, Step};
pub use program::{Report, Request, check};
pub use suppression::suppression_comment;
