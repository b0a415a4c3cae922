//! Refusing a schema that is too deep or too wide, before the parquet crate recurses over it.

use crate::Result;
use crate::error::ensure;
use crate::order::{MAX_DEPTH, check_field_count};
use crate::thrift::Struct;

/// Thrift field numbers. The schema is a flat list, with each group before its children.
const SCHEMA: i16 = 2;
const NUM_CHILDREN: i16 = 5;

pub(super) fn check_schema(footer: &Struct) -> Result<()> {
    // For each group around the field at hand, how many children are yet to come.
    let mut groups: Vec<i32> = Vec::new();
    for (position, field) in footer.structs_in(SCHEMA).enumerate() {
        // The first is the root, and is neither a field nor a level.
        check_field_count(position)?;
        ensure!(
            groups.len() <= MAX_DEPTH + 1,
            Unsupported,
            "its schema is nested more than {MAX_DEPTH} levels deep, where a list or a map takes two"
        );
        groups.last_mut().into_iter().for_each(|to_come| *to_come -= 1);
        groups.push(field.get_i32(NUM_CHILDREN).unwrap_or(0));
        while groups.pop_if(|to_come| *to_come <= 0).is_some() {}
    }
    Ok(())
}
