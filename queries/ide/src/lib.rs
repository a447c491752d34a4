//! Answers for editors, read from the syntax tree, the source maps and call info.
//!
//! Positions are byte offsets into a file. Nothing here knows of the language server protocol.

mod analysis;
mod binders;
mod completion;
mod describe;
mod hierarchy;
mod hints;
mod hover;
mod latex;
mod names;
mod navigation;
mod outline;
mod reach;
mod rename;
mod repair;
mod signature;
mod tokens;
mod views;

use text_size::TextSize;
use types::Symbol;

pub use analysis::{Analysis, Cache};
pub use completion::{Completion, Completions, complete};
pub use hierarchy::{CallGroup, Callable};
pub use hints::{Hint, HintKind};
pub use hover::Hover;
pub use names::NameKind;
pub use outline::OutlineItem;
pub use rename::Renaming;
pub use signature::{Signature, SignatureHelp, signature_help};
pub use tokens::Token;
pub use views::{Listing, Stability, Stage, expand_macro};

/// A place in a file, which is named as in an [`ir::Location`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub file: Symbol,
    pub offset: TextSize,
}
