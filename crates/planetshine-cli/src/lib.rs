//! The `planetshine` command: arguments, progress and exit codes, and no science.
//!
//! A [`Command`] reaches the outside only through a [`Front`], so the same commands serve a
//! terminal and Python. Ctrl-C needs no handler: it ends the process at once, and results reach a
//! folder whole or not at all.

mod commands;
mod flags;
mod front;
mod terminal;
mod text;

use std::ffi::OsString;
use std::io::ErrorKind;

use clap::{Parser, Subcommand};

pub use front::Front;
use terminal::Terminal;

/// Find, fit and weigh planets in a star's light curve
#[derive(Parser)]
#[command(name = "planetshine", bin_name = "planetshine", version)]
#[command(after_help = "Examples:\n  planetshine demo\n  planetshine run tess*_lc.fits")]
#[command(mut_subcommands(|command| command.mut_args(flags::finite_only)))]
pub struct Arguments {
    /// What to do.
    #[command(subcommand)]
    pub command: Command,
}

/// Every command.
#[derive(Subcommand)]
#[expect(missing_docs, reason = "each command's own type has its help text")]
pub enum Command {
    Demo(commands::demo::Demo),
    Run(commands::run::Run),
    Prepare(commands::prepare::Prepare),
    Search(commands::search::Search),
    Fit(commands::fit::Fit),
    Compare(commands::compare::Compare),
    Simulate(commands::simulate::Simulate),
    Inject(commands::inject::Inject),
    Survey(commands::survey::Survey),
    Train(commands::train::Train),
    Report(commands::report::Report),
    Completions(commands::completions::Completions),
}

impl Command {
    /// Runs the command. An error from the library can be downcast to [`planetshine::Error`].
    pub fn run(self, front: &dyn Front) -> anyhow::Result<()> {
        match self {
            Self::Demo(command) => command.run(front),
            Self::Run(command) => command.run(front),
            Self::Prepare(command) => command.run(front),
            Self::Search(command) => command.run(front),
            Self::Fit(command) => command.run(front),
            Self::Compare(command) => command.run(front),
            Self::Simulate(command) => command.run(front),
            Self::Inject(command) => command.run(front),
            Self::Survey(command) => command.run(front),
            Self::Train(command) => command.run(front),
            Self::Report(command) => command.run(front),
            Self::Completions(command) => command.run(),
        }
    }
}

/// Runs a command line, which starts with the program's name, and returns the exit code.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments.command,
        Err(usage) => {
            _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let terminal = Terminal::new();
    let outcome = command.run(&terminal);
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            terminal.tell(&format!("error: {error:#}"));
            1
        }
        _ => 0,
    }
}

/// Whether the reader of standard output, such as `head`, has had enough.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|cause| cause.kind() == ErrorKind::BrokenPipe)
}
