//! Refusing a footer that the parquet crate would recurse too deeply over, or set too much memory aside for.

use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData, RowGroupMetaData};

use super::{Leaf, damaged};
use crate::Result;
use crate::error::ensure;
use crate::order::{MAX_DEPTH, check_field_count};
use crate::thrift::Struct;

/// Thrift field numbers. The schema is a flat list, with each group before its children.
const SCHEMA: i16 = 2;
const NUM_CHILDREN: i16 = 5;

/// A search takes a bit for each row of a row group, and a few bytes can claim any number of nulls.
const MAX_ROWS: i64 = i32::MAX as i64;
/// The widest type of fixed length.
pub(super) const MAX_VALUE_BYTES: usize = 16 << 20;

pub(super) fn check_schema(footer: &Struct) -> Result<()> {
    // For each group around the field at hand, how many children are yet to come.
    let mut groups: Vec<i32> = Vec::new();
    // The parquet crate reads some things that we do not, so what cannot be checked cannot be let through.
    let unreadable = || damaged("its schema cannot be read");
    for (position, field) in footer.structs_in(SCHEMA).ok_or_else(unreadable)?.enumerate() {
        let field = field.ok_or_else(unreadable)?;
        // The first is the root, and is neither a field nor a level.
        check_field_count(position)?;
        ensure!(
            groups.len() <= MAX_DEPTH + 1,
            Unsupported,
            "its schema is nested more than {MAX_DEPTH} levels deep, where a list or a map takes two"
        );
        groups.last_mut().into_iter().for_each(|to_come| *to_come -= 1);
        groups.push(if field.has(NUM_CHILDREN) { field.get_i32(NUM_CHILDREN).ok_or_else(unreadable)? } else { 0 });
        while groups.pop_if(|to_come| *to_come <= 0).is_some() {}
    }
    Ok(())
}

pub(super) fn check_sizes(metadata: &ParquetMetaData, leaves: &[Leaf]) -> Result<()> {
    let is_narrow = leaves.iter().all(|leaf| leaf.storage().width.is_none_or(|width| width <= MAX_VALUE_BYTES));
    ensure!(is_narrow, Unsupported, "it has a type of over {MAX_VALUE_BYTES} bytes");
    metadata.row_groups().iter().try_for_each(|row_group| check_row_count(row_group, leaves))
}

/// Rows are counted, and empty row groups passed over, without reading a page. So a chunk has to bear the count out.
fn check_row_count(row_group: &RowGroupMetaData, leaves: &[Leaf]) -> Result<()> {
    let rows = row_group.num_rows();
    let agrees = |(chunk, leaf): (&ColumnChunkMetaData, &Leaf)| {
        chunk.num_values() == rows || (leaf.is_repeated() && (1..chunk.num_values()).contains(&rows))
    };
    let is_borne_out = rows >= 0 && (leaves.is_empty() || row_group.columns().iter().zip(leaves).any(agrees));
    ensure!(is_borne_out, Damaged, "the file is damaged: no column of a row group has its {rows} rows");
    ensure!(rows <= MAX_ROWS, Unsupported, "a row group has over {MAX_ROWS} rows");
    Ok(())
}
