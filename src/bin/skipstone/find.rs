//! `skipstone find`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, StructArray};
use arrow_schema::Field;
use clap::Args;
use skipstone::Result;
use skipstone::table::{FindOptions, Matches};
use unicode_width::UnicodeWidthStr;

use crate::arguments::{self, Data, Threads};
use crate::cells::{Cells, written};
use crate::filter::Filter;
use crate::output::{self, counted, printable};
use crate::prune;

/// The columns are as wide as these first rows need, so that the rest can be printed as they come.
const MEASURED_ROWS: usize = 200;

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    #[command(flatten)]
    filter: Filter,

    /// The columns to print; a struct's field is struct.field [default: all]
    #[arg(long, value_name = "a,b", value_delimiter = ',', value_parser = arguments::column_name)]
    select: Option<Vec<String>>,

    /// Stop after this many rows
    #[arg(long, value_name = "N")]
    limit: Option<usize>,

    /// Print only how many rows match
    #[arg(long, group = "form")]
    count: bool,

    /// Print one JSON object for each row
    #[arg(long, group = "form")]
    json: bool,

    /// Write the rows to a Parquet file
    #[arg(long, group = "form", value_name = "FILE.parquet")]
    output: Option<PathBuf>,

    #[command(flatten)]
    threads: Threads,
}

pub fn run(Arguments { data, filter, select, limit, count, json, output, threads }: Arguments) -> Result<()> {
    let options =
        FindOptions { select: if count { Some(Vec::new()) } else { select }, limit, threads: threads.count() };
    let mut matches = data.table()?.find(&filter.predicate()?, &options)?;
    output::warn(&matches.pruned().warnings);
    if let Some(path) = output {
        output::note(format_args!("wrote {} to {}", counted(matches.write_parquet(&path)?, "row"), path.display()));
    } else if count {
        output::line(matches.by_ref().map(|batch| Ok(batch?.num_rows())).sum::<Result<usize>>()?)?;
    } else if json {
        matches.try_for_each(|batch| print_json(batch?))?;
    } else {
        print_table(&mut matches)?;
    }
    let stopped = if matches.is_at_limit() { ", or fewer: stopped at the limit" } else { "" };
    output::note(format_args!("{}{stopped}", prune::summary(matches.pruned())));
    Ok(())
}

fn print_json(batch: RecordBatch) -> Result<()> {
    let rows: ArrayRef = Arc::new(StructArray::from(batch));
    let (cells, mut text) = (Cells::new(&Field::new("", rows.data_type().clone(), false), &rows), String::new());
    let write_row = cells.json()?;
    for row in 0..rows.len() {
        write_row(row, &mut text);
        text.push('\n');
    }
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Prints nothing if there are no rows.
pub fn print_table(matches: &mut Matches) -> Result<()> {
    let mut waiting: Vec<Vec<String>> =
        vec![matches.schema().fields().iter().map(|field| printable(field.name())).collect()];
    while waiting.len() <= MEASURED_ROWS
        && let Some(batch) = matches.next()
    {
        waiting.extend(texts(&batch?)?);
    }
    let width =
        |column: usize| waiting.iter().take(1 + MEASURED_ROWS).map(|row| row[column].width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..waiting[0].len()).map(width).collect();
    let print = |rows: &[Vec<String>]| {
        let mut text = String::new();
        for row in rows {
            for (column, (cell, width)) in row.iter().zip(&widths).enumerate() {
                let padding = if column + 1 < row.len() { width.saturating_sub(cell.width()) + 2 } else { 0 };
                text.push_str(cell);
                text.extend(std::iter::repeat_n(' ', padding));
            }
            text.push('\n');
        }
        io::stdout().write_all(text.as_bytes())
    };
    if waiting.len() > 1 {
        print(&waiting)?;
    }
    matches.try_for_each(|batch| Ok(print(&texts(&batch?)?)?))
}

fn texts(batch: &RecordBatch) -> Result<Vec<Vec<String>>> {
    let columns: Vec<Cells> = batch
        .schema_ref()
        .fields()
        .iter()
        .zip(batch.columns())
        .map(|(field, array)| Cells::new(field, array))
        .collect();
    let writers = columns.iter().map(Cells::text).collect::<Result<Vec<_>>>()?;
    Ok((0..batch.num_rows())
        .map(|row| writers.iter().map(|writer| printable(written(writer, row))).collect())
        .collect())
}
