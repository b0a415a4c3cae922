//! `skipstone index`.

use std::time::Instant;

use clap::Args;
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};
use skipstone::Result;
use skipstone::table::{IndexOptions, Refreshed, Table};

use crate::arguments::{self, Data, Threads};
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    /// The columns to look keys up in; a struct's field is struct.field [default: as last time]
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = arguments::column_name)]
    columns: Option<Vec<String>>,

    /// The chance that a row group without the key is kept [default: as last time, or 0.0001]
    #[arg(long, value_name = "R", value_parser = arguments::false_rate, allow_negative_numbers = true)]
    false_rate: Option<f64>,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { data, columns, false_rate, threads }: Arguments) -> Result<()> {
    build(&data.table()?, &IndexOptions { columns, false_rate, threads: threads.count() })
}

pub fn build(table: &Table, options: &IndexOptions) -> Result<()> {
    let style = ProgressStyle::with_template("indexing {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left");
    let (bar, start) = (ProgressBar::no_length().with_style(style.expect("the template is valid")), Instant::now());
    let refreshed = table.index(options, |progress| {
        bar.set_length(progress.total);
        bar.set_position(progress.done);
    });
    bar.finish_and_clear();

    let Refreshed { columns, indexed, unchanged, unsettled, bytes } = refreshed?;
    for path in unsettled {
        output::note(format_args!(
            "warning: {} changed while it was being read, so it stays unindexed",
            path.display()
        ));
    }
    let unchanged = if unchanged == 0 { String::new() } else { format!(" ({} unchanged)", counted(unchanged, "file")) };
    output::line(format_args!(
        "indexed {} in {}{unchanged} in {:.2} s: {} in {}",
        columns.join(", "),
        counted(indexed, "file"),
        start.elapsed().as_secs_f64(),
        DecimalBytes(bytes),
        table.index_folder().display(),
    ))
}
