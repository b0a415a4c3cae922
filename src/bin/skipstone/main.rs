//! The `skipstone` program.

mod advise;
mod arguments;
mod bloom;
mod cells;
mod demo;
mod filter;
mod find;
mod index;
mod inspect;
mod options;
mod output;
mod prune;
mod sample;
mod verify;

use std::io::ErrorKind;
use std::panic;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::error::{ContextKind, ContextValue};
use clap::{Parser, Subcommand};
use skipstone::{Error, Result};

/// The system allocator returns each page buffer to the kernel, and faulting them back in takes a fifth of `index`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Finds rows in Parquet files, and tells you which row groups a query need not read.
#[derive(Parser)]
#[command(version, arg_required_else_help = true)]
struct Program {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Make a small table in a temporary folder, and find a row without an index and with one
    Demo(demo::Arguments),
    /// Build or refresh the index of some Parquet files; an option that is left out is as last time
    Index(index::Arguments),
    /// List the row groups that may hold rows matching a predicate
    Prune(prune::Arguments),
    /// Print the rows that match a predicate
    Find(find::Arguments),
    /// Rank the columns by what a key index would add, or as clustering keys
    Advise(advise::Arguments),
    /// Show what an index holds, and how fresh it is
    Inspect(inspect::Arguments),
    /// Check an index against its checksums and against the data
    Verify(verify::Arguments),
    /// List, probe or add the Bloom filters inside Parquet files
    #[command(subcommand)]
    Bloom(bloom::Command),
}

fn read_command() -> Command {
    let refuse = |mut error: clap::Error| {
        if error.get(ContextKind::InvalidArg).is_some_and(|argument| argument.to_string().ends_with(".parquet")) {
            let tip = "name one folder, or put a glob in quotes so that the shell leaves it whole";
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error.exit()
    };
    Program::try_parse().map_or_else(refuse, |program| program.command)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Demo(arguments) => demo::run(arguments),
        Command::Index(arguments) => index::run(arguments),
        Command::Prune(arguments) => prune::run(arguments),
        Command::Advise(arguments) => advise::run(arguments),
        Command::Inspect(arguments) => inspect::run(arguments),
        Command::Find(arguments) => find::run(arguments),
        Command::Verify(arguments) => verify::run(arguments),
        Command::Bloom(command) => bloom::run(command),
    }
}

fn main() -> ExitCode {
    // The parquet crate panics on some damage, which the library reports as an error. So a panic is shown only if it
    // gets this far.
    static FIRST_PANIC: OnceLock<String> = OnceLock::new();
    panic::set_hook(Box::new(|panic| drop(FIRST_PANIC.set(panic.to_string()))));
    let Ok(outcome) = panic::catch_unwind(|| run(read_command())) else {
        output::note(format_args!("internal error: {}", FIRST_PANIC.get().map_or("", String::as_str)));
        return ExitCode::FAILURE;
    };
    match outcome {
        // The reader has seen enough, as `head` does.
        Err(Error::Io(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            ExitCode::FAILURE
        }
        Ok(()) => ExitCode::SUCCESS,
    }
}
