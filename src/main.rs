//! The `julienne` command.

mod cli;
mod lsp;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = cli::thread().spawn(cli::main).expect("the system can start a thread");
    command.join().unwrap_or(cli::Status::Failed).into()
}
