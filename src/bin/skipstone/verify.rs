//! `skipstone verify`.

use clap::Args;
use skipstone::table::Verified;
use skipstone::{Error, Result};

use crate::arguments::{Data, Threads};
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { data, threads }: Arguments) -> Result<()> {
    let table = data.table()?;
    let Verified { freshness, problems } =
        output::with_progress("verifying", |progress| table.verify(threads.count(), progress))?;
    let (folder, files) = (table.index_folder().display(), crate::inspect::describe(freshness));
    problems.iter().for_each(output::note);
    match problems.len() {
        0 => output::line(format_args!("{folder} is sound: {files}")),
        count => Err(Error::Damaged(format!("{folder} has {}: {files}", counted(count, "problem")))),
    }
}
