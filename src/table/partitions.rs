//! Hive's `key=value` folders as typed columns.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

use arrow_array::{
    ArrayRef, BooleanArray, Date32Array, Float64Array, Int64Array, StringArray, TimestampMicrosecondArray,
};
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};
use percent_encoding::percent_decode;

use super::storage::Listed;
use crate::Result;
use crate::keys::Keys;
use crate::predicate::{
    Bounds, ColumnType, Condition, NANOS_A_DAY, Test, Value, folded, is_same_name, nameable_columns, parse_timestamp,
};

const HIVE_NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The key and value of a partition's folder.
pub(super) fn split(folder: &OsStr) -> Option<(String, String)> {
    let (key, value) =
        folder.as_bytes().split_at(folder.as_bytes().iter().position(|&byte| byte == b'=').filter(|&at| at > 0)?);
    Some([key, &value[1..]].map(|text| percent_decode(text).decode_utf8_lossy().into_owned()).into())
}

/// A partition key, and the type that all of its values have.
pub(super) struct Partition(pub FieldRef);

impl Partition {
    /// In the order in which they are first met. Keys that differ only in letter case are one.
    pub fn all(files: &[Listed]) -> Vec<Self> {
        let mut keys = BTreeMap::<String, (usize, &str, BTreeSet<&str>)>::new();
        for (key, value) in files.iter().flat_map(|file| file.partitions.iter()) {
            let rank = keys.len();
            keys.entry(folded(key)).or_insert((rank, key, BTreeSet::new())).2.insert(value);
        }
        let mut keys: Vec<_> = keys.into_values().collect();
        keys.sort();
        keys.into_iter().map(|(_, name, values)| Self(Arc::new(Field::new(name, infer_type(values), true)))).collect()
    }

    pub fn find<'a>(all: &'a [Self], column: &str) -> Option<&'a Self> {
        all.iter().find(|partition| is_same_name(partition.0.name(), column))
    }

    /// A file has several if links lead to it through different folders. The last is the one that counts for its rows.
    fn values<'a>(&'a self, file: &'a Listed) -> impl Iterator<Item = &'a str> {
        file.partitions.iter().filter(|(key, _)| is_same_name(self.0.name(), key)).map(|(_, value)| value.as_str())
    }

    /// The file's value as an array of one row, if it lies in such a folder.
    pub fn array(&self, file: &Listed) -> Option<ArrayRef> {
        self.values(file).last().map(|text| parse(text, self.0.data_type()))
    }

    /// Whether the file's folders may satisfy a condition. Some engines take every value as text, so that counts too.
    pub fn admits(&self, condition: &Condition, file: &Listed) -> Result<Option<bool>> {
        self.values(file).try_fold(None, |so_far, text| {
            let typed = parse(text, self.type_for(condition));
            let sort_key = Keys::from_arrow(&typed)?.get(0)?.and_then(Value::of).map(|value| value.sort_key());
            let as_typed = condition
                .fitted(ColumnType::of_arrow(typed.data_type()))?
                .admits(&Bounds::of_constant(sort_key.as_deref()));
            let as_text = Bounds::of_constant((text != HIVE_NULL).then_some(text.as_bytes()));
            let as_text = condition.fitted(ColumnType::Bytes).is_ok_and(|fitted| fitted.admits(&as_text));
            Ok(Some(so_far == Some(true) || as_typed || as_text))
        })
    }

    /// Whether the file's rows satisfy a condition, if it lies in such a folder.
    pub fn satisfies(&self, condition: &Condition, file: &Listed) -> Result<Option<bool>> {
        let Some(text) = self.values(file).last() else { return Ok(None) };
        let data_type = self.type_for(condition);
        let column = nameable_columns(&[Arc::new(Field::new(self.0.name(), data_type.clone(), true))]).remove(0);
        Ok(Some(condition.rows(&column, &parse(text, data_type))?.value(0)))
    }

    /// Values that look like numbers may be text all the same, and any can be matched with LIKE.
    fn type_for(&self, condition: &Condition) -> &DataType {
        let own = self.0.data_type();
        let may_be_text = own.is_numeric() || matches!(condition.test, Test::Like(_));
        if may_be_text && condition.fitted(ColumnType::of_arrow(own)).is_err() { &DataType::Utf8 } else { own }
    }
}

fn is_null(text: &str) -> bool {
    matches!(text, HIVE_NULL | "NULL")
}

/// The first type that every value fits, and that still tells them all apart: 1 beside 01 is text.
fn infer_type(mut texts: BTreeSet<&str>) -> DataType {
    use DataType::*;

    texts.retain(|text| !is_null(text) && !text.is_empty());
    let fits = |data_type: &DataType| {
        let sort_key =
            |text: &&str| Some(Value::of(Keys::from_arrow(&parse(text, data_type)).ok()?.get(0).ok()??)?.sort_key());
        texts.iter().map(sort_key).collect::<Option<BTreeSet<_>>>().is_some_and(|values| values.len() == texts.len())
    };
    let typed = [Int64, Float64, Boolean, Date32, Timestamp(TimeUnit::Microsecond, None)];
    typed.into_iter().filter(|_| !texts.is_empty()).find(fits).unwrap_or(Utf8)
}

/// An array of one row, which is null if the text is not of the type.
fn parse(text: &str, data_type: &DataType) -> ArrayRef {
    // A double has fifteen digits, and a name such as 1e5 or inf is more likely text.
    let is_short_decimal =
        || text.len() <= 16 && text.trim_start_matches('-').bytes().all(|byte| b"0123456789.".contains(&byte));
    let whole = |unit: i128| {
        parse_timestamp(text).map(|[utc, _]| utc).filter(|nanos| nanos % unit == 0).map(|nanos| nanos / unit)
    };
    match data_type {
        DataType::Int64 => Arc::new(Int64Array::from(vec![text.parse().ok()])),
        DataType::Float64 => Arc::new(Float64Array::from(vec![text.parse().ok().filter(|_| is_short_decimal())])),
        DataType::Boolean => Arc::new(BooleanArray::from(vec![text.to_ascii_lowercase().parse::<bool>().ok()])),
        DataType::Date32 => Arc::new(Date32Array::from(vec![
            whole(NANOS_A_DAY).filter(|_| !text.contains(':')).map(|days| days as i32),
        ])),
        DataType::Timestamp(..) => {
            Arc::new(TimestampMicrosecondArray::from(vec![whole(1000).map(|micros| micros as i64)]))
        }
        _ => Arc::new(StringArray::from(vec![(!is_null(text)).then_some(text)])),
    }
}
