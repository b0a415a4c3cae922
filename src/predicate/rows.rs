//! Which rows of a decoded batch satisfy a condition. NaN equals itself and is greatest.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, NullBuffer, i256};
use arrow_schema::DataType;
use foldhash::HashSet;
use half::f16;

use super::fitted::Kind;
use super::schema::parts_of;
use super::{Comparison, Condition, Fitted, Nameable, Part, Value};
use crate::Result;
use crate::error::fail;
use crate::keys::{Bits, Encoding, Keys, Values};
use crate::order::{Column, Comparator};

/// Up to this many keys are compared with the column one after another, and more are looked up in a set.
const FEW_KEYS: usize = 6;

/// The stored bytes of a long list's keys, for each way in which a column stores them.
#[derive(Default)]
pub(super) struct StoredKeys(Mutex<HashMap<Encoding, Arc<HashSet<Vec<u8>>>>>);

impl Condition {
    /// The rows that give the wanted answer. `top` is the top-level column that holds `column`.
    pub fn rows(&self, column: &Nameable, top: &ArrayRef) -> Result<BooleanBuffer> {
        let (fitted, (array, nulls)) = (self.fitted(column.column_type)?, column.locate(top));
        let valid = nulls.map_or_else(|| BooleanBuffer::new_set(array.len()), NullBuffer::into_inner);
        let answers = match (&fitted.kind, column.part) {
            (Kind::IsNull, _) => return Ok(if self.wanted { !&valid } else { valid }),
            (Kind::Never, _) => BooleanBuffer::new_unset(array.len()),
            (_, Some(part)) => fitted.of_lists(array, part, &column.name)?,
            (_, None) => fitted.of_values(array, self.wanted, &column.name)?,
        };
        Ok(&answers & &valid)
    }
}

impl Fitted {
    /// The lists and maps are those of the Parquet reader, whose offsets have 32 bits.
    fn of_lists(&self, array: &dyn Array, part: Part, name: &str) -> Result<BooleanBuffer> {
        let offsets =
            array.as_map_opt().map_or_else(|| array.as_list::<i32>().value_offsets(), |map| map.value_offsets());
        if let Kind::IsEmpty = self.kind {
            return Ok(offsets.windows(2).map(|ends| ends[0] == ends[1]).collect());
        }
        let (parts, mut row) = (parts_of(array, part), 0);
        let (found, mut holds) = (self.of_values(&parts, true, name)?, vec![!self.wanted; array.len()]);
        for position in found.set_indices().filter(|&position| parts.is_valid(position)) {
            row += offsets[row + 1..].iter().take_while(|&&end| (end - offsets[0]) as usize <= position).count();
            holds[row] = self.wanted;
        }
        Ok(holds.into())
    }

    /// The bits of null rows mean nothing.
    fn of_values(&self, array: &dyn Array, wanted: bool, name: &str) -> Result<BooleanBuffer> {
        let len = array.len();
        let keys = match (&self.kind, array.data_type(), Keys::from_arrow(array)) {
            (_, DataType::Null, _) => return Ok(BooleanBuffer::new_unset(len)),
            (Kind::In(_) | Kind::Compare(_) | Kind::Like(_), _, Ok(keys)) => keys,
            (_, data_type, _) => {
                fail!(Unsupported, "column {name:?}, stored as {data_type}, is of a type that cannot be compared so")
            }
        };
        let each_row = |test: &dyn Fn(&[u8]) -> bool| {
            BooleanBuffer::collect_bool(len, |row| keys.values.string(row).is_some_and(test))
        };
        let found = match &self.kind {
            Kind::Compare(limits) => return compare(&keys, limits[0].comparison, &limits[0].value),
            Kind::Like(pattern) => each_row(&|text| pattern.matches(text)),
            Kind::In(set) => {
                let encoding = keys.values.encoding();
                let is_long = set.ours.len() > FEW_KEYS && encoding != Encoding::Boolean;
                let mut found = BooleanBuffer::new_unset(len);
                let compared = if is_long {
                    let stored = set.stored.get(encoding, &set.ours);
                    found = BooleanBuffer::collect_bool(len, |row| {
                        keys.values.string(row).is_some_and(|bytes| stored.contains(bytes))
                    });
                    &set.of_many_forms
                } else {
                    &set.ours
                };
                compared
                    .iter()
                    .try_fold(found, |found, key| compare(&keys, Comparison::Equal, key).map(|equal| &found | &equal))?
            }
            _ => unreachable!("the keys were refused"),
        };
        Ok(if wanted { found } else { !&found })
    }
}

impl StoredKeys {
    fn get(&self, encoding: Encoding, keys: &[Value]) -> Arc<HashSet<Vec<u8>>> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let make = || Arc::new(keys.iter().filter_map(|key| stored(key, encoding)).collect());
        known.entry(encoding).or_insert_with(make).clone()
    }
}

/// A value as a column stores it, unless it is an integer out of the column's range.
fn stored(value: &Value, encoding: Encoding) -> Option<Vec<u8>> {
    Some(match (value, encoding) {
        (Value::Integer(integer), Encoding::Integer { width, signed }) => {
            let bits_left = *integer >> (8 * u32::from(width) - u32::from(signed)) as u8;
            let fits = bits_left == i256::ZERO || (signed && bits_left == i256::MINUS_ONE);
            fits.then(|| integer.to_le_bytes()[..width.into()].to_vec())?
        }
        (Value::Integer(flag), _) => vec![flag.as_i128() as u8],
        (Value::Float(float), Encoding::Float { width: 2 }) => f16::from_f64(*float).to_le_bytes().to_vec(),
        (Value::Float(float), Encoding::Float { width: 4 }) => (*float as f32).to_le_bytes().to_vec(),
        (Value::Float(float), _) => float.to_le_bytes().to_vec(),
        (Value::Bytes(bytes), _) => bytes.clone(),
    })
}

fn compare(keys: &Keys, comparison: Comparison, value: &Value) -> Result<BooleanBuffer> {
    let encoding = keys.values.encoding();
    let Some(bytes) = stored(value, encoding) else {
        let rows_are_greater = matches!(value, Value::Integer(integer) if integer.is_negative());
        let holds = match comparison {
            Comparison::Less | Comparison::LessOrEqual => !rows_are_greater,
            Comparison::Greater | Comparison::GreaterOrEqual => rows_are_greater,
            _ => false,
        };
        return Ok(if holds { BooleanBuffer::new_set(keys.len()) } else { BooleanBuffer::new_unset(keys.len()) });
    };
    let constant = match encoding {
        Encoding::Boolean => Keys::new(Values::Booleans(Bits::new(&bytes, 0)), 1),
        _ => Keys::packed(encoding, bytes.len(), &bytes, 1).with_unit(keys.unit)?,
    };
    let answers = Comparator::default().compare(&Column::try_from(*keys)?, comparison, &Column::try_from(constant)?)?;
    Ok(answers.into_parts().0)
}
