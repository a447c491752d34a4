//! Files and packages to edits of the world. This crate is the only writer of inputs.
//!
//! A [`Workspace`] holds two databases. Top-level code runs against the *stage*, which shows the world as it is at
//! that point of the program. The other one answers questions, and receives only the net change of each update.

mod backlog;
mod containment;
mod data_files;
mod database;
mod declare;
mod diagnostic;
mod editors;
mod evaluate;
mod failure;
mod files;
mod footprint;
mod import;
mod item;
mod matching;
mod outline;
mod packages;
mod pass;
mod pending;
mod probe;
mod project;
mod scripts;
mod sensitivity;
mod stage;
mod tangle;
mod workspace;

pub use database::{Database, Interrupt};
pub use diagnostic::{Diagnostic, Problem};
pub use files::{FileText, MAX_FILE_BYTES, SourceFile, absolute_path};
pub use item::Statement;
pub use scripts::julia_files;
pub use workspace::{Error, Execution, Options, Update, Workspace};
