//! `skipstone inspect`.

use clap::Args;
use indicatif::{DecimalBytes, HumanCount};
use serde_json::json;
use skipstone::Result;
use skipstone::table::{Freshness, Report};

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
    let Report { columns, bytes, segments, freshness } = table.inspect()?;
    if json {
        output::json_lines(columns.iter().map(|column| {
            Ok(json!({
                "column": column.column, "type": column.column_type.to_string(), "kind": column.kind(),
                "false_rate": column.false_rate, "files": column.files, "row_groups": column.row_groups,
                "value_sets": column.value_sets, "bytes": column.bounds_bytes + column.key_bytes, "key_bytes": column.key_bytes,
                "unindexed": freshness.unindexed, "changed": freshness.changed, "damaged": freshness.damaged,
            }))
        }))?;
    } else {
        let rows = columns.iter().map(|column| {
            let [files, row_groups, value_sets] =
                [column.files, column.row_groups, column.value_sets].map(|count| HumanCount(count as u64).to_string());
            let false_rate = column.false_rate.map_or(String::new(), |rate| rate.to_string());
            let size = DecimalBytes(column.bounds_bytes + column.key_bytes).to_string();
            [
                column.column.clone(),
                column.column_type.to_string(),
                column.kind().into(),
                false_rate,
                files,
                row_groups,
                value_sets,
                size,
            ]
        });
        output::table(
            ["column", "type", "kind", "false rate", "fresh files", "row groups", "value sets", "size"],
            rows,
        )?;
    }
    let (folder, segments) = (table.index_folder().display(), counted(segments, "segment"));
    output::note(format_args!("{folder}: {} in {segments}; {}", DecimalBytes(bytes), describe(freshness)));
    Ok(())
}

pub fn describe(Freshness { fresh, unindexed, changed, damaged }: Freshness) -> String {
    format!("{} fresh, {unindexed} unindexed, {changed} changed, {damaged} damaged", counted(fresh, "file"))
}
