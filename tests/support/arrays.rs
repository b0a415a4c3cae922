//! Random Arrow arrays of every type that can be a key.

use std::sync::Arc;

use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{NullBuffer, i256};
use half::f16;

use crate::random::Random;

/// A key as a person thinks of it. Numbers come with the bytes that Parquet would store.
#[derive(Clone, Debug)]
pub enum Value {
    Integer(i128, Vec<u8>),
    Float(f64, Vec<u8>),
    Bytes(Vec<u8>),
}

/// An array, and what each of its rows holds.
pub struct Column {
    pub array: ArrayRef,
    pub values: Vec<Option<Value>>,
}

/// A sliced column of each type, and a dictionary of each, with about this share of nulls.
pub fn every_type(len: usize, null_percent: usize, random: &mut Random) -> Vec<Column> {
    let skipped = random.below(70);
    let mut columns = Maker { len: len + skipped, null_percent, random }.flat();
    let dictionaries = Maker { len: 1 + random.below(100), null_percent, random }.flat();
    let mut maker = Maker { len: len + skipped, null_percent, random };
    for (number, values) in dictionaries.into_iter().enumerate() {
        columns.push(match number % 4 {
            0 => maker.dictionary::<Int8Type>(values),
            1 => maker.dictionary::<UInt16Type>(values),
            2 => maker.dictionary::<Int32Type>(values),
            _ => maker.dictionary::<UInt64Type>(values),
        });
    }
    let slice =
        |column: Column| Column { array: column.array.slice(skipped, len), values: column.values[skipped..].to_vec() };
    columns.into_iter().map(slice).collect()
}

struct Maker<'a> {
    len: usize,
    null_percent: usize,
    random: &'a mut Random,
}

impl Maker<'_> {
    fn flat(&mut self) -> Vec<Column> {
        let wide = |word: u64| i128::from(word as i64) << (word % 3 * 31);
        let bools = self.rows(|random| random.below(2) == 0);
        let width = 1 + self.random.below(40);
        let fixed = self.rows(|random| random.bytes(width));
        let fixed_array = FixedSizeBinaryArray::try_from_sparse_iter_with_size(fixed.iter().cloned(), width as i32);
        vec![
            self.integers::<Int8Type>(|word| (word as i8, (word as i8).into())),
            self.integers::<Int16Type>(|word| (word as i16, (word as i16).into())),
            self.integers::<Int32Type>(|word| (word as i32, (word as i32).into())),
            self.integers::<Int64Type>(|word| (word as i64, (word as i64).into())),
            self.integers::<UInt8Type>(|word| (word as u8, (word as u8).into())),
            self.integers::<UInt16Type>(|word| (word as u16, (word as u16).into())),
            self.integers::<UInt32Type>(|word| (word as u32, (word as u32).into())),
            self.integers::<UInt64Type>(|word| (word, word.into())),
            self.integers::<Date32Type>(|word| (word as i32, (word as i32).into())),
            self.integers::<Date64Type>(|word| (word as i64, (word as i64).into())),
            self.integers::<Time32MillisecondType>(|word| (word as i32, (word as i32).into())),
            self.integers::<Time64NanosecondType>(|word| (word as i64, (word as i64).into())),
            self.integers::<TimestampMicrosecondType>(|word| (word as i64, (word as i64).into())),
            self.integers::<DurationSecondType>(|word| (word as i64, (word as i64).into())),
            self.integers::<Decimal32Type>(|word| (word as i32, (word as i32).into())),
            self.integers::<Decimal64Type>(|word| (word as i64, (word as i64).into())),
            self.integers::<Decimal128Type>(|word| (wide(word), wide(word))),
            self.integers::<Decimal256Type>(|word| (i256::from_i128(wide(word)), wide(word))),
            self.floats::<Float16Type>(f16::from_f64),
            self.floats::<Float32Type>(|value| value as f32),
            self.floats::<Float64Type>(|value| value),
            self.strings(|rows| Arc::new(StringArray::from_iter(rows))),
            self.strings(|rows| Arc::new(LargeStringArray::from_iter(rows))),
            self.strings(|rows| Arc::new(StringViewArray::from_iter(rows))),
            self.strings(|rows| Arc::new(BinaryArray::from_iter(rows))),
            self.strings(|rows| Arc::new(LargeBinaryArray::from_iter(rows))),
            self.strings(|rows| Arc::new(BinaryViewArray::from_iter(rows))),
            column(Arc::new(fixed_array.unwrap()), fixed, Value::Bytes),
            column(Arc::new(BooleanArray::from(bools.clone())), bools, |flag| Value::Integer(flag.into(), vec![])),
        ]
    }

    fn rows<T>(&mut self, mut value: impl FnMut(&mut Random) -> T) -> Vec<Option<T>> {
        (0..self.len).map(|_| (self.random.below(100) >= self.null_percent).then(|| value(self.random))).collect()
    }

    fn integers<T: ArrowPrimitiveType>(&mut self, from: impl Fn(u64) -> (T::Native, i128)) -> Column {
        let rows = self.rows(|random| from((random.word() as i64 >> random.below(64)) as u64));
        let array = PrimitiveArray::<T>::from_iter(rows.iter().map(|row| row.map(|(native, _)| native)));
        let stored_width = size_of::<T::Native>().clamp(4, 16);
        column(Arc::new(array), rows, |(_, value)| Value::Integer(value, value.to_le_bytes()[..stored_width].to_vec()))
    }

    fn floats<T: ArrowPrimitiveType<Native: Into<f64>>>(&mut self, from: impl Fn(f64) -> T::Native) -> Column {
        let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::from_bits(u64::MAX), f64::INFINITY, f64::MIN_POSITIVE];
        let rarity = *self.random.pick(&[3, 300]);
        let rows = self.rows(|random| match random.below(rarity) {
            0 => from(*random.pick(&special)),
            _ => from(random.word() as i32 as f64 / 65_537.0),
        });
        let array = PrimitiveArray::<T>::from_iter(rows.iter().copied());
        let stored = |value: &T::Native| arrow_buffer::ToByteSlice::to_byte_slice(value).to_vec();
        column(Arc::new(array), rows, |value| Value::Float(value.into(), stored(&value)))
    }

    fn strings(&mut self, array: impl Fn(Vec<Option<String>>) -> ArrayRef) -> Column {
        let (shortest, spread) =
            *self.random.pick(&[(0, 70), (0, 300), (0, 4), (4, 5), (9, 8), (17, 16), (32, 1), (65, 9)]);
        let rows = self.rows(|random| {
            (0..shortest + random.below(spread)).map(|_| char::from(random.below(128) as u8)).collect::<String>()
        });
        column(array(rows.clone()), rows, |text| Value::Bytes(text.into_bytes()))
    }

    /// The index of a null row is out of range, as Arrow allows.
    fn dictionary<K: ArrowDictionaryKeyType>(&mut self, values: Column) -> Column {
        use arrow_buffer::ArrowNativeType;

        let rows = self.rows(|random| random.below(values.values.len()));
        let indices = rows.iter().map(|row| K::Native::usize_as(row.unwrap_or(127))).collect();
        let nulls = (self.null_percent > 0).then(|| rows.iter().map(Option::is_some).collect::<NullBuffer>());
        let array = DictionaryArray::new(PrimitiveArray::<K>::new(indices, nulls), values.array);
        Column { array: Arc::new(array), values: rows.iter().map(|row| values.values[(*row)?].clone()).collect() }
    }
}

fn column<T>(array: ArrayRef, rows: Vec<Option<T>>, value: impl Fn(T) -> Value) -> Column {
    Column { array, values: rows.into_iter().map(|row| row.map(&value)).collect() }
}
