//! The bounds that a footer gives, where they can be trusted.

use parquet::basic::{ColumnOrder, SortOrder, Type};
use parquet::file::statistics::Statistics;

use super::leaf::StoredValues;
use super::{Leaf, ParquetFile};
use crate::keys::Hashing;
use crate::predicate::{Bounds, ColumnType, Fitted, Value};

impl ParquetFile {
    /// Whether the footer's statistics let a row of the row group satisfy a condition on the leaf.
    pub(crate) fn statistics_admit(&self, row_group: usize, leaf: &Leaf, condition: &Fitted) -> bool {
        let Some(statistics) = self.chunk(row_group, leaf).statistics() else { return true };
        let bounds = [statistics.min_bytes_opt(), statistics.max_bytes_opt()].map(|bytes| sort_key(leaf, bytes?));
        // A writer that gives NaN for one bound may have got the other wrong.
        let (min, max) = match &bounds {
            [Some(min), Some(max)] if min <= max && self.has_sound_order(leaf, statistics) => {
                (Some(&min[..]), Some(&max[..]))
            }
            _ => (None, None),
        };
        // Writers count the nulls of nested leaves in different ways.
        let nulls =
            statistics.null_count_opt().filter(|_| leaf.descriptor.path().parts().len() == 1 && !leaf.is_repeated());
        let may_have_values = min.is_some() || nulls != Some(self.metadata.row_group(row_group).num_rows() as u64);
        let may_have_nans = may_have_values && matches!(leaf.column_type(), ColumnType::Float(_));
        condition.admits(&Bounds {
            may_have_nulls: nulls != Some(0),
            may_have_nans,
            may_have_values,
            min,
            max,
            values: None,
        })
    }

    /// The oldest fields hold bounds in signed order, and writers have got that of decimals in bytes wrong.
    fn has_sound_order(&self, leaf: &Leaf, statistics: &Statistics) -> bool {
        let (physical, column_type) = (leaf.storage().physical, leaf.column_type());
        let is_integer = matches!(physical, Type::INT32 | Type::INT64);
        let orders = self.metadata.file_metadata().column_orders();
        let is_declared = matches!(
            orders.and_then(|orders| orders.get(leaf.position())),
            Some(ColumnOrder::TYPE_DEFINED_ORDER(_) | ColumnOrder::IEEE_754_TOTAL_ORDER)
        );
        if statistics.is_min_max_deprecated() || !is_declared {
            return is_integer && leaf.descriptor.sort_order() == SortOrder::SIGNED;
        }
        is_integer
            || matches!(physical, Type::BOOLEAN | Type::FLOAT | Type::DOUBLE)
            || matches!(column_type, ColumnType::Bytes | ColumnType::Binary | ColumnType::Uuid)
    }
}

fn sort_key(leaf: &Leaf, bytes: &[u8]) -> Option<Vec<u8>> {
    let (storage, mut value) = (leaf.storage(), None);
    let stored = match storage.width {
        None => StoredValues::Strings(&[bytes]),
        Some(width) => (width == bytes.len()).then_some(StoredValues::Packed(bytes, 1))?,
    };
    storage.with_keys(stored, Hashing::Native, |keys| keys.get(0).map(|key| value = key.and_then(Value::of))).ok()?;
    value.filter(|value| !value.is_nan()).map(|value| value.sort_key())
}
