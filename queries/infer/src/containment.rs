//! Making a panic cost one method, for those who would rather go on than stop.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ir::{Inference, MethodOrigin, Published, Specialization};
use types::Symbol;

use crate::Db;

thread_local! {
    static CONTAINS: Cell<bool> = const { Cell::new(false) };
}

/// Runs `work`, or gives the message of the panic that stopped it. A panic while a method of the source is inferred
/// does not stop it: that frame gets a [`failure`](Inference::failure), and its callers learn nothing from it.
/// Cancellation unwinds further.
pub fn containing_failures<T>(work: impl Fn() -> T) -> Result<T, String> {
    let before = CONTAINS.replace(true);
    let attempt = || catch_unwind(AssertUnwindSafe(&work));
    let mut outcome = attempt();
    // Another thread met the panic first. Asking again meets it here, with its message.
    if outcome.as_ref().is_err_and(|payload| matches!(payload.downcast_ref(), Some(salsa::Cancelled::PropagatedPanic)))
    {
        outcome = attempt();
    }
    CONTAINS.set(before);
    outcome.map_err(|payload| match payload.downcast_ref() {
        None | Some(salsa::Cancelled::PropagatedPanic) => panic_message(&*payload).to_owned(),
        Some(_) => resume_unwind(payload),
    })
}

pub fn panic_message(payload: &(dyn Any + Send)) -> &str {
    let text = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
    text.unwrap_or("a query that this needs has failed")
}

pub(crate) fn contain(db: &dyn Db, specialization: Specialization, infer: impl Fn() -> Inference) -> Inference {
    if specialization.instance.method.origin != MethodOrigin::Source || !CONTAINS.get() {
        return infer();
    }
    containing_failures(infer).unwrap_or_else(|message| {
        // What the failed queries read is lost, so any edit may be the one that helps.
        db.report_untracked_read();
        Inference {
            failure: Some(Symbol::new(&message)),
            ..Inference::without_code(specialization, Published::UNKNOWN)
        }
    })
}
