//! `skipstone index`.

use std::time::Instant;

use clap::{Args, ValueEnum};
use indicatif::DecimalBytes;
use skipstone::Result;
use skipstone::segment::{IndexKind, MAX_SET_VALUES};
use skipstone::table::{IndexOptions, Refreshed, Table};

use crate::arguments::{self, Data, Threads};
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    /// The columns that get a key index; a struct, list or map stands for all that is in it [default: as last time]
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = arguments::column_name)]
    columns: Option<Vec<String>>,

    /// The kind of key index [default: as last time, or auto]
    #[arg(long, ignore_case = true)]
    kind: Option<Kind>,

    /// The chance that a row group without the key is kept [default: as last time, or 0.0001]
    #[arg(long, value_name = "R", value_parser = arguments::false_rate, allow_negative_numbers = true)]
    false_rate: Option<f64>,

    /// List a column's values in row groups with at most this many [default: as last time, or 100]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(..=MAX_SET_VALUES as i64))]
    max_values: Option<u32>,

    #[command(flatten)]
    threads: Threads,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// Whichever is smaller
    Auto,
    /// A Cuckoo Index, which gives a key that is there exactly its row groups
    Cuckoo,
    /// A Bloom filter for each row group
    Bloom,
}

pub fn run(Arguments { data, columns, kind, false_rate, max_values, threads }: Arguments) -> Result<()> {
    let kind = kind.map(|kind| match kind {
        Kind::Auto => IndexKind::Auto,
        Kind::Cuckoo => IndexKind::Cuckoo,
        Kind::Bloom => IndexKind::Bloom,
    });
    let max_values = max_values.map(|count| count as usize);
    build(&data.table()?, &IndexOptions { columns, kind, false_rate, max_values, threads: threads.count() })
}

pub fn build(table: &Table, options: &IndexOptions) -> Result<()> {
    let start = Instant::now();
    let Refreshed { columns, indexed, unchanged, compacted, unsettled, bytes } =
        output::with_progress("indexing", |progress| table.index(options, progress))?;
    for path in unsettled {
        output::note(format_args!(
            "warning: {} changed while it was being read, so it stays unindexed",
            path.display()
        ));
    }
    if columns.is_empty() {
        output::note("only bounds and value sets are indexed: name the columns to look keys up in with --columns");
    }
    let others = [(unchanged, "unchanged"), (compacted, "read again to merge segments")].into_iter();
    let others: Vec<_> = others
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{} {what}", counted(count, "file")))
        .collect();
    let others = if others.is_empty() { String::new() } else { format!(" ({})", others.join(", ")) };
    output::line(format_args!(
        "indexed {} in {}{others} in {:.2} s: {} in {}",
        if columns.is_empty() { "bounds".into() } else { columns.join(", ") },
        counted(indexed, "file"),
        start.elapsed().as_secs_f64(),
        DecimalBytes(bytes),
        table.index_folder().display(),
    ))
}
