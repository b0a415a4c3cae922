//! `skipstone index`.

use std::time::Instant;

use clap::Args;
use indicatif::DecimalBytes;
use skipstone::Result;
use skipstone::advisor::Advice;
use skipstone::table::{IndexOptions, Refreshed, Table};

use crate::advise::{note_sample, percent};
use crate::arguments::{self, Data, Threads};
use crate::options::{Choosing, Summaries};
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    /// The columns that get a key index; a struct, list or map stands for all that is in it [default: as `advise` chooses]
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = arguments::column_name, conflicts_with = "Choosing")]
    columns: Option<Vec<String>>,

    #[command(flatten)]
    choosing: Choosing,

    #[command(flatten)]
    summaries: Summaries,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { data, columns, choosing, summaries, threads }: Arguments) -> Result<()> {
    let options =
        IndexOptions { columns, advice: choosing.options()?, threads: threads.count(), ..summaries.options() };
    build(&data.table()?, &options)
}

fn note_choice(advice: &Advice) {
    note_sample(advice);
    for column in advice.columns.iter().filter(|column| column.is_selected && advice.zones > 0) {
        let skips =
            column.estimates.map_or(String::new(), |found| format!("skips {}; ", percent(found.advised.skipping)));
        output::note(format_args!("  {}: {skips}{}", column.column, column.reason));
    }
    if advice.zones > 0 && advice.selected().next().is_none() {
        output::note("  only bounds and value sets are indexed: `advise` says why, and --columns overrides it");
    }
}

pub fn build(table: &Table, options: &IndexOptions) -> Result<()> {
    let start = Instant::now();
    let Refreshed { columns, advice, warning, indexed, unchanged, compacted, unsettled, bytes } =
        output::with_progress("indexing", |progress| table.index(options, progress))?;
    let unsettled = unsettled.iter().map(|path| path.display());
    output::warn(unsettled.map(|path| format!("{path} changed while it was being read, so it stays unindexed")));
    output::warn(warning);
    advice.iter().for_each(note_choice);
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
