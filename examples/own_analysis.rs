//! An analysis of your own, as a salsa query over call info: which calls did inference give up on?
//!
//! The query reads inference and nothing else, so after an edit it runs again only where inference changed.
//! Run it with `cargo run --release --example own_analysis`.

use julienne::ir::{CallInfo, Imprecision, Instance, MethodTable, Specialization};
use julienne::types::Ty;
use julienne::world::{self, Printing};
use julienne::{Error, Options, Session, infer};

#[salsa::interned]
struct Subject<'db> {
    #[returns(copy)]
    instance: Instance,
}

/// The calls in an instance that match more methods than inference follows.
#[salsa::tracked]
fn open_calls<'db>(db: &'db dyn infer::Db, subject: Subject<'db>) -> Vec<Ty> {
    let instance = subject.instance(db);
    println!("  (analysing {})", Printing(db).call(instance.signature));
    let mut signatures = Vec::new();
    for stmt in &infer::infer(db, Specialization::general(instance, MethodTable::Global)).stmts {
        stmt.info.walk(&mut |info| {
            if let CallInfo::Unresolved(Imprecision::TooManyMethods { signature, .. }) = info {
                signatures.push(*signature);
            }
        });
    }
    signatures
}

fn report(session: &Session) {
    let db = session.db();
    for method in session.workspace().methods() {
        for &call in open_calls(db, Subject::new(db, world::declared_instance(method))) {
            println!("  {} leaves {} open", Printing(db).call(method.signature), Printing(db).call(call));
        }
    }
}

fn main() -> Result<(), Error> {
    let program = "width(names::Vector{Any}) = length(names[1])\ndouble(x::Int) = 2x";
    let mut session = Session::open(&Options::default())?;
    session.load_text("table.jl", program)?;
    println!("At first:");
    report(&session);

    session.set_file_text("table.jl", program.replace("names[1]", "names[1]::String"));
    println!("With a type assertion:");
    report(&session);
    Ok(())
}
