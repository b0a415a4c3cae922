//! `skipstone demo`.

use std::path::PathBuf;
use std::time::Instant;

use clap::Args;
use skipstone::Result;
use skipstone::predicate::Predicate;
use skipstone::table::{FindOptions, IndexOptions, Table};

use crate::arguments::Threads;
use crate::output::{self, counted};
use crate::{index, prune, sample};

const FILES: i64 = 100;
const ROWS_A_FILE: i64 = 8000;

#[derive(Args)]
pub struct Arguments {
    /// Only write the files of the manual's examples, such as logs/, into this folder
    #[arg(long, value_name = "DIR")]
    examples: Option<PathBuf>,
}

pub fn run(Arguments { examples }: Arguments) -> Result<()> {
    if let Some(folder) = examples {
        return sample::write_examples(&folder);
    }
    let folder = tempfile::Builder::new().prefix("skipstone-demo-").tempdir()?;
    let (logs, threads) = (folder.path().join("logs"), Threads::default().count());
    sample::write_logs(&logs, FILES, ROWS_A_FILE)?;
    let rows = counted((FILES * ROWS_A_FILE) as usize, "row");
    output::line(format_args!("Wrote {rows} with random keys to {FILES} Parquet files in a temporary folder."))?;

    let (table, needle) = (Table::locate(&logs, None)?, format!("trace_id = '{}'", sample::trace_id(337_000)));
    find(&table, &needle, threads)?;
    output::line("")?;
    output::line("$ skipstone index logs")?;
    index::build(&table, &IndexOptions { threads, ..IndexOptions::default() })?;
    find(&table, &needle, threads)?;
    find(&table, "user_id = 200042 AND ts >= '2026-01-31'", threads)
}

fn find(table: &Table, predicate: &str, threads: usize) -> Result<()> {
    output::line("")?;
    output::line(format_args!("$ skipstone find logs \"{predicate}\""))?;
    let start = Instant::now();
    let mut matches = table.find(&Predicate::parse(predicate)?, &FindOptions { threads, ..FindOptions::default() })?;
    crate::find::print_table(&mut matches)?;
    output::line(format_args!("{}, in {:.1} ms", prune::summary(matches.pruned()), start.elapsed().as_secs_f64() * 1e3))
}
