//! `skipstone inspect`.

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;
use skipstone::Result;
use skipstone::table::Report;

use crate::arguments::Data;
use crate::output::{self, counted};

#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    data: Data,

    /// Print one JSON object for each column
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { data, json }: Arguments) -> Result<()> {
    let table = data.table()?;
    let Report { columns, bytes, fresh, unindexed, changed, damaged } = table.inspect()?;
    if json {
        output::json_lines(columns.iter().map(|column| {
            Ok(json!({
                "column": column.column, "type": column.column_type.to_string(), "kind": "bloom",
                "false_rate": column.false_rate, "files": column.files, "row_groups": column.row_groups,
                "bytes": column.bytes, "unindexed": unindexed, "changed": changed, "damaged": damaged,
            }))
        }))?;
    } else {
        let rows = columns.into_iter().map(|column| {
            let [files, row_groups] =
                [column.files, column.row_groups].map(|count| HumanCount(count as u64).to_string());
            let (false_rate, size) = (column.false_rate.to_string(), DecimalBytes(column.bytes).to_string());
            [column.column, column.column_type.to_string(), "bloom".into(), false_rate, files, row_groups, size]
        });
        output::table(["column", "type", "kind", "false rate", "files", "row groups", "size"], rows)?;
    }
    output::note(format_args!(
        "{}: {}; {} fresh, {unindexed} unindexed, {changed} changed, {damaged} damaged",
        table.index_folder().display(),
        DecimalBytes(bytes),
        counted(fresh, "file"),
    ));
    Ok(())
}
