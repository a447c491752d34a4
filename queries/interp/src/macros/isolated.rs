//! A host for macros that run inside a query, where nothing may be defined.

use ir::Location;
use lower::{ErrorKind, Lowered};
use types::{Module, sym};

use super::{Expander, Host, ast_to_value, value_to_ast};
use crate::{Budget, Db, Heap, Limits, Machine, Outcome, Request, Step, Stop};

/// How deeply `eval` and `macroexpand` may nest.
const MAX_DEPTH: u32 = 50;

pub(super) struct Isolated<'a> {
    db: &'a dyn Db,
    heap: Heap,
    depth: u32,
}

impl<'a> Isolated<'a> {
    pub fn new(db: &'a dyn Db) -> Self {
        let mut heap = Heap::new();
        heap.set_inferring(false);
        Self { db, heap, depth: 0 }
    }

    fn serve(&mut self, request: Request) -> Outcome {
        match request {
            Request::Expand { module, expression, is_recursive } => {
                let ast = value_to_ast(&expression, &self.heap)?;
                let expanded =
                    lower::macroexpand(&ast, module, is_recursive, &mut Expander::new(self)).map_err(as_stop)?;
                Ok(ast_to_value(&expanded, &mut self.heap))
            }
            Request::Eval { module, expression } => {
                let (ast, location) =
                    (value_to_ast(&expression, &self.heap)?, Location { file: sym!("none"), line: 0, range: None });
                match lower::lower_toplevel(&ast, module, location, &mut Expander::new(self)).map_err(as_stop)? {
                    Lowered::Thunk(thunk) => self.run(Machine::thunk(thunk.body, Limits::ANALYSIS), module),
                    Lowered::Form(_) => Err(Stop::unsupported("a top-level statement in a generator")),
                }
            }
            other => Err(Stop::unsupported(format!("{other} in a generator"))),
        }
    }
}

impl Host for Isolated<'_> {
    fn parts(&mut self) -> (&dyn Db, &mut Heap) {
        (self.db, &mut self.heap)
    }

    fn run(&mut self, mut machine: Machine, _: Module) -> Outcome {
        if self.depth >= MAX_DEPTH {
            return Err(Stop::OutOfBudget(Budget::Depth));
        }
        self.depth += 1;
        let outcome = loop {
            match machine.run(self.db, &mut self.heap) {
                Step::Done(outcome) => break outcome,
                Step::Request(request) => machine.answer(self.serve(request)),
            }
        };
        self.depth -= 1;
        outcome
    }
}

/// A fault in lowering, as the code that asked for it sees it.
pub(super) fn as_stop(error: lower::Error) -> Stop {
    match error.kind {
        ErrorKind::NotAnalysed => Stop::unsupported(error.message),
        _ => Stop::error(error.message),
    }
}
