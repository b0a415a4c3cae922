//! Partial states of min and max.

use std::sync::LazyLock;

use arrow_array::ArrayRef;
use skipstone::order::{Column, GroupedMinMax, NestedNulls, Order};
use skipstone::{Error, Result};

use super::{Format, reseal_envelope, rows};

const GROUPS: [u32; 8] = [0, 0, 1, 2, 1, 0, 4, 4];

pub struct States;

/// A state is merged into an aggregate of its own type and options, so there is one for each sample, with its rows.
static AGGREGATES: LazyLock<Vec<(GroupedMinMax, ArrayRef)>> = LazyLock::new(|| {
    let columns = rows::some_columns(GROUPS.len() as i32, &["name", "ratio", "tags", "flag", "price", "uuid", "place"]);
    let modes = [NestedNulls::Indeterminate, NestedNulls::Highest, NestedNulls::Lowest].into_iter().cycle();
    let aggregate = |((name, array), nested_nulls): ((_, ArrayRef), _)| {
        let order = Order { nested_nulls, ignore_nans: name == "ratio", ..Order::default() };
        (GroupedMinMax::new(array.data_type(), order).unwrap(), array)
    };
    columns.into_iter().zip(modes).map(aggregate).collect()
});

fn update(aggregate: &mut GroupedMinMax, array: &ArrayRef) -> Result<()> {
    aggregate.update(&Column::from_arrow(array)?, &GROUPS)
}

impl Format for States {
    fn samples() -> Vec<Vec<u8>> {
        let state = |(mut aggregate, array)| update(&mut aggregate, &array).and(aggregate.serialize()).unwrap();
        AGGREGATES.iter().cloned().map(state).collect()
    }

    fn reseal(bytes: &mut [u8]) {
        reseal_envelope(bytes);
    }

    fn exercise(bytes: &[u8]) -> Result<()> {
        for (empty, array) in &*AGGREGATES {
            let (mut aggregate, mut copy) = (empty.clone(), empty.clone());
            if let Err(error) = aggregate.merge_serialized(bytes, None) {
                assert!(matches!(aggregate.min(), Err(Error::Poisoned)), "a failed merge leaves an answer");
                match error {
                    Error::Mismatch(_) => continue,
                    other => return Err(other),
                }
            }
            let stored = aggregate.serialize()?;
            copy.merge_serialized(&stored, None).unwrap();
            assert!(copy.serialize()? == stored, "a state changes on its way through bytes");

            copy.merge_serialized(bytes, Some(&vec![0; aggregate.group_count()]))?;
            update(&mut aggregate, array)?;
            for extremes in [aggregate.min()?, aggregate.max()?, copy.min()?, copy.max()?] {
                extremes.values.to_data().validate_full().unwrap();
            }
            return Ok(());
        }
        Err(Error::Mismatch("the state is of another type".into()))
    }
}
