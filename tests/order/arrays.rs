//! Random types and values, and Arrow arrays that hold them in random encodings.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::*;
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, i256};
use arrow_data::ArrayData;
use arrow_schema::{DataType, Field, FieldRef, TimeUnit};
use half::f16;

use crate::random::Random;
use crate::twin::Value;

#[derive(Clone, Debug)]
pub enum Type {
    /// Booleans too.
    Number(DataType),
    /// With the length that all have, if they do.
    Bytes(Option<usize>),
    List(Box<Type>, Option<usize>),
    Struct(Vec<Type>),
    Map(Box<Type>, Box<Type>),
}

impl Type {
    pub fn list(item: Type) -> Self {
        Self::List(Box::new(item), None)
    }

    pub fn has_map(&self) -> bool {
        format!("{self:?}").contains("Map")
    }
}

pub fn number_types() -> Vec<DataType> {
    use DataType::*;

    let integers = [Boolean, Int8, Int16, Int32, Int64, UInt8, UInt16, UInt32, UInt64];
    let decimals = [Decimal32(9, 2), Decimal64(18, 0), Decimal128(38, 10), Decimal256(76, 3)];
    let dates = [Date32, Date64, Time32(TimeUnit::Second), Time64(TimeUnit::Nanosecond)];
    let moments = [Timestamp(TimeUnit::Microsecond, Some("UTC".into())), Duration(TimeUnit::Millisecond)];
    [&integers[..], &[Float16, Float32, Float64], &decimals, &dates, &moments].concat()
}

pub struct Maker {
    pub random: Random,
    null_percent: usize,
    /// How often a number or string comes from a few awkward ones, so that values tie.
    awkward_percent: usize,
    shared_prefix: Vec<u8>,
    /// Whether to use dictionaries and runs.
    pub encodes: bool,
}

impl Maker {
    pub fn new(seed: u64) -> Self {
        let mut random = Random::new(seed);
        let (null_percent, awkward_percent) = (*random.pick(&[0, 2, 10, 40, 95]), *random.pick(&[0, 30, 90, 100]));
        let shared_prefix = vec![b'p'; *random.pick(&[0, 0, 0, 1, 3, 6, 7, 11, 40, 63, 130])];
        Self { random, null_percent, awkward_percent, shared_prefix, encodes: true }
    }

    fn chance(&mut self, percent: usize) -> bool {
        self.random.below(100) < percent
    }

    pub fn any_type(&mut self, depth: usize, has_maps: bool) -> Type {
        match self.random.below(if depth == 0 { 3 } else { 7 + usize::from(has_maps) }) {
            0 => Type::Number(self.random.pick(&number_types()).clone()),
            1 => Type::Number(self.random.pick(&[DataType::Float64, DataType::Float16, DataType::Int64]).clone()),
            2 => Type::Bytes(*self.random.pick(&[None, None, None, None, Some(0), Some(3), Some(16)])),
            3..=5 => {
                let size = *self.random.pick(&[None, None, None, None, Some(0), Some(2)]);
                Type::List(Box::new(self.any_type(depth - 1, has_maps)), size)
            }
            6 => Type::Struct((0..self.random.below(4)).map(|_| self.any_type(depth - 1, has_maps)).collect()),
            _ => Type::Map(Box::new(self.any_type(depth / 3, false)), Box::new(self.any_type(depth - 1, has_maps))),
        }
    }

    /// Some rows repeat the one before.
    pub fn values(&mut self, of: &Type, len: usize) -> Vec<Value> {
        let (repeat_percent, mut values) = (*self.random.pick(&[0, 20, 97]), Vec::<Value>::new());
        for _ in 0..len {
            let repeated = values.last().filter(|_| self.chance(repeat_percent)).cloned();
            values.push(repeated.unwrap_or_else(|| self.value(of)));
        }
        values
    }

    pub fn value(&mut self, of: &Type) -> Value {
        if self.chance(self.null_percent) { Value::Null } else { self.non_null(of) }
    }

    fn non_null(&mut self, of: &Type) -> Value {
        let is_awkward = self.chance(self.awkward_percent);
        match of {
            Type::Number(DataType::Boolean) => Value::Integer(i256::from(self.random.below(2) as i64)),
            Type::Number(float) if float.is_floating() => {
                let odd_nan = f64::from_bits(0x7ffc << 48);
                let awkward =
                    [0.0, -0.0, f64::NAN, -f64::NAN, odd_nan, f64::INFINITY, f64::NEG_INFINITY, 1.0, -1.0, 6e-8, -6e-8];
                let value =
                    if is_awkward { *self.random.pick(&awkward) } else { self.random.word() as i32 as f64 / 1e5 };
                read_number(float, &number_bytes(float, &Value::Float(value.to_bits())))
            }
            Type::Number(integer) => {
                let width = integer.primitive_width().unwrap();
                let mut bytes = self.random.bytes(width);
                if is_awkward {
                    bytes.fill(*self.random.pick(&[0, 0xff]));
                    bytes[*self.random.pick(&[0, 0, width / 2, width - 1])] ^= *self.random.pick(&[0, 1, 0x80]);
                }
                read_number(integer, &bytes)
            }
            Type::Bytes(width) => {
                let mut bytes =
                    if width.is_none() && self.chance(99) { self.shared_prefix.clone() } else { Vec::new() };
                for _ in 0..width.unwrap_or(*self.random.pick(&[0, 1, 2, 3, 4, 5, 7, 8, 9, 12, 13, 30])) {
                    let usual = if self.chance(90) { 0 } else { 0xff };
                    bytes.push(if is_awkward { usual } else { self.random.word() as u8 });
                }
                Value::Bytes(bytes)
            }
            Type::List(item, size) => {
                let is_long = matches!(**item, Type::Number(_)) && self.chance(3);
                let len = size.unwrap_or(self.random.below(if is_long { 150 } else { 4 }));
                Value::List((0..len).map(|_| self.value(item)).collect())
            }
            Type::Struct(fields) => Value::Struct(fields.iter().map(|field| self.value(field)).collect()),
            Type::Map(key_type, value_type) => {
                let mut entries: Vec<(Value, Value)> = Vec::new();
                for _ in 0..self.random.below(4) {
                    let key = self.non_null(key_type);
                    if entries
                        .iter()
                        .all(|(other, _)| crate::twin::equal(&key, other, Default::default()) == Some(false))
                    {
                        entries.push((key, self.value(value_type)));
                    }
                }
                Value::Map(entries)
            }
        }
    }

    /// The same value, or one that differs in a single place or in the order of a map.
    pub fn near(&mut self, of: &Type, value: &Value) -> Value {
        let mut near = value.clone();
        match (of, &mut near) {
            _ if self.chance(25) => {}
            (Type::List(item, _), Value::List(items)) if !items.is_empty() && self.chance(80) => {
                let at = self.random.below(items.len());
                items[at] = self.near(item, &items[at]);
            }
            (Type::Struct(types), Value::Struct(fields)) if !fields.is_empty() => {
                let at = self.random.below(fields.len());
                fields[at] = self.near(&types[at], &fields[at]);
            }
            (Type::Map(_, value_type), Value::Map(entries)) if !entries.is_empty() => {
                entries.rotate_left(1);
                entries[0].1 = self.near(value_type, &entries[0].1);
            }
            _ => near = self.value(of),
        }
        near
    }

    /// A slice of a longer array, with other values hidden under its nulls.
    pub fn array(&mut self, of: &Type, values: &[Value]) -> ArrayRef {
        let (before, after) = (self.random.below(4) * self.random.below(4), self.random.below(2));
        let mut all: Vec<_> = (0..before + after).map(|_| self.non_null(of)).collect();
        all.splice(before..before, values.iter().cloned());
        let array = match self.random.below(if self.encodes { 8 } else { 1 }) {
            6 => self.dictionary(of, &all),
            7 => self.runs(of, &all),
            _ => self.plain(of, &all),
        };
        array.slice(before, values.len())
    }

    fn dictionary(&mut self, of: &Type, rows: &[Value]) -> ArrayRef {
        let (mut values, mut indices) = (vec![self.non_null(of)], Vec::new());
        for row in rows {
            let known = values.iter().rev().take(20).position(|value| value == row).map(|back| values.len() - 1 - back);
            indices.push(known.unwrap_or(values.len()) as i64);
            values.extend(known.is_none().then(|| row.clone()));
        }
        let nulls: NullBuffer = rows.iter().map(|row| *row != Value::Null || self.chance(50)).collect();
        let index_types = [DataType::Int32, DataType::UInt64, DataType::Int16, DataType::UInt8, DataType::Int8];
        let index_type = self.random.pick(&index_types[..if values.len() < 128 { 5 } else { 2 }]).clone();
        // A null's index may be anything.
        let index = |(index, valid): (i64, bool)| {
            number_bytes(&index_type, &Value::Integer(if valid { index } else { -1 }.into()))
        };
        let bytes: Vec<u8> = indices.into_iter().zip(&nulls).flat_map(index).collect();
        let values = self.array(of, &values);
        let data_type = DataType::Dictionary(Box::new(index_type), Box::new(values.data_type().clone()));
        let array = ArrayData::builder(data_type).len(rows.len()).nulls(Some(nulls)).add_child_data(values.to_data());
        make_array(array.add_buffer(Buffer::from_slice_ref(bytes)).build().unwrap())
    }

    fn runs(&mut self, of: &Type, rows: &[Value]) -> ArrayRef {
        let runs: Vec<_> = rows.chunk_by(|a, b| a == b).collect();
        let values = self.array(of, &runs.iter().map(|run| run[0].clone()).collect::<Vec<_>>());
        let ends = OffsetBuffer::<i32>::from_lengths(runs.iter().map(|run| run.len()));
        let ends = ends.iter().skip(1).copied();
        match self.random.below(if rows.len() < 30_000 { 3 } else { 2 }) {
            0 => Arc::new(RunArray::try_new(&Int32Array::from_iter_values(ends), &values).unwrap()),
            1 => Arc::new(RunArray::try_new(&Int64Array::from_iter_values(ends.map(i64::from)), &values).unwrap()),
            _ => {
                Arc::new(RunArray::try_new(&Int16Array::from_iter_values(ends.map(|end| end as i16)), &values).unwrap())
            }
        }
    }

    fn plain(&mut self, of: &Type, rows: &[Value]) -> ArrayRef {
        let nulls: NullBuffer = rows.iter().map(|row| *row != Value::Null).collect();
        let (len, nulls) = (rows.len(), Some(nulls).filter(|nulls| nulls.null_count() > 0));
        let rows: Vec<_> =
            rows.iter().map(|row| if *row == Value::Null { self.non_null(of) } else { row.clone() }).collect();
        match of {
            Type::Number(DataType::Boolean) => {
                Arc::new(BooleanArray::new(rows.iter().map(|row| *row == Value::Integer(i256::ONE)).collect(), nulls))
            }
            Type::Number(number) => {
                let bytes =
                    Buffer::from_slice_ref(rows.iter().flat_map(|row| number_bytes(number, row)).collect::<Vec<_>>());
                make_array(ArrayData::builder(number.clone()).len(len).nulls(nulls).add_buffer(bytes).build().unwrap())
            }
            Type::Bytes(width) => {
                let strings = rows.iter().map(|row| if let Value::Bytes(bytes) = row { &bytes[..] } else { panic!() });
                let data = match (width, self.random.below(4)) {
                    (Some(width), 1..) => {
                        let array = ArrayData::builder(DataType::FixedSizeBinary(*width as i32)).len(len);
                        array.add_buffer(strings.flatten().copied().collect()).build().unwrap()
                    }
                    (_, 1) => LargeBinaryArray::from_iter_values(strings).into_data(),
                    (_, 2) => BinaryViewArray::from_iter_values(strings).into_data(),
                    _ => BinaryArray::from_iter_values(strings).into_data(),
                };
                make_array(data.into_builder().nulls(nulls).build().unwrap())
            }
            Type::List(item, size) => self.lists(item, *size, &rows, nulls),
            Type::Struct(types) => {
                let field = |number: usize| rows.iter().map(|row| parts(row)[number].clone()).collect::<Vec<_>>();
                let arrays: Vec<_> =
                    types.iter().enumerate().map(|(number, of)| self.array(of, &field(number))).collect();
                Arc::new(
                    StructArray::try_new_with_length(arrays.iter().map(field_for).collect(), arrays, nulls, len)
                        .unwrap(),
                )
            }
            Type::Map(key_type, value_type) => {
                let maps = rows.iter().map(|row| if let Value::Map(entries) = row { entries } else { panic!() });
                let (keys, values): (Vec<_>, Vec<_>) = maps.clone().flatten().cloned().unzip();
                let (keys, values) = (self.plain(key_type, &keys), self.array(value_type, &values));
                let fields = vec![Arc::new(Field::new("key", keys.data_type().clone(), false)), field_for(&values)];
                let entries = StructArray::new(fields.into(), vec![keys, values], None);
                let field = Arc::new(Field::new("entries", entries.data_type().clone(), false));
                Arc::new(MapArray::new(field, OffsetBuffer::from_lengths(maps.map(Vec::len)), entries, nulls, false))
            }
        }
    }

    fn lists(&mut self, item: &Type, size: Option<usize>, rows: &[Value], nulls: Option<NullBuffer>) -> ArrayRef {
        let (layout, lens) = (self.random.below(5), || rows.iter().map(|row| parts(row).len()));
        let mut stored: Vec<_> = rows.iter().map(parts).collect();
        // Views need not be in order.
        if size.is_none() && layout >= 3 {
            stored.reverse();
        }
        let items = self.array(item, &stored.concat());
        let (field, offsets) = (field_for(&items), OffsetBuffer::<i64>::from_lengths(lens()));
        let starts = offsets[1..].iter().map(|end| items.len() as i64 - end);
        match (size, layout) {
            (Some(size), 2..) => {
                Arc::new(FixedSizeListArray::try_new_with_length(field, size as i32, items, nulls, rows.len()).unwrap())
            }
            (_, 1) => Arc::new(LargeListArray::new(field, offsets, items, nulls)),
            (_, 3) => {
                let (starts, sizes) =
                    (starts.map(|start| start as i32).collect(), lens().map(|len| len as i32).collect());
                Arc::new(ListViewArray::new(field, starts, sizes, items, nulls))
            }
            (_, 4) => {
                let (starts, sizes) = (starts.collect(), lens().map(|len| len as i64).collect());
                Arc::new(LargeListViewArray::new(field, starts, sizes, items, nulls))
            }
            _ => Arc::new(ListArray::new(field, OffsetBuffer::from_lengths(lens()), items, nulls)),
        }
    }
}

fn parts(value: &Value) -> &[Value] {
    if let Value::List(parts) | Value::Struct(parts) = value { parts } else { panic!("{value:?} has no parts") }
}

fn field_for(array: &ArrayRef) -> FieldRef {
    Arc::new(Field::new("part", array.data_type().clone(), true))
}

fn number_bytes(data_type: &DataType, value: &Value) -> Vec<u8> {
    match (data_type, value) {
        (DataType::Float16, Value::Float(bits)) => f16::from_f64(f64::from_bits(*bits)).to_le_bytes().into(),
        (DataType::Float32, Value::Float(bits)) => (f64::from_bits(*bits) as f32).to_le_bytes().into(),
        (_, Value::Float(bits)) => bits.to_le_bytes().into(),
        (_, Value::Integer(integer)) => integer.to_le_bytes()[..data_type.primitive_width().unwrap()].into(),
        _ => panic!("{value:?} is no number"),
    }
}

fn read_number(data_type: &DataType, bytes: &[u8]) -> Value {
    match data_type {
        DataType::Float16 => Value::Float(f16::from_le_bytes(bytes.try_into().unwrap()).to_f64().to_bits()),
        DataType::Float32 => Value::Float(f64::from(f32::from_le_bytes(bytes.try_into().unwrap())).to_bits()),
        DataType::Float64 => Value::Float(u64::from_le_bytes(bytes.try_into().unwrap())),
        _ => {
            let mut wide =
                [if !data_type.is_unsigned_integer() && bytes[bytes.len() - 1] >= 0x80 { 0xff } else { 0 }; 32];
            wide[..bytes.len()].copy_from_slice(bytes);
            Value::Integer(i256::from_le_bytes(wide))
        }
    }
}

/// The rows of an array that has no map.
pub fn read(array: &dyn Array) -> Vec<Value> {
    (0..array.len()).map(|row| read_row(array, row)).collect()
}

fn read_row(array: &dyn Array, row: usize) -> Value {
    match array.data_type() {
        _ if array.is_null(row) => Value::Null,
        DataType::Boolean => Value::Integer(i64::from(array.as_boolean().value(row)).into()),
        DataType::Binary => Value::Bytes(array.as_binary::<i32>().value(row).into()),
        DataType::LargeBinary => Value::Bytes(array.as_binary::<i64>().value(row).into()),
        DataType::BinaryView => Value::Bytes(array.as_binary_view().value(row).into()),
        DataType::FixedSizeBinary(_) => Value::Bytes(array.as_fixed_size_binary().value(row).into()),
        DataType::List(_) => Value::List(read(&array.as_list::<i32>().value(row))),
        DataType::LargeList(_) => Value::List(read(&array.as_list::<i64>().value(row))),
        DataType::ListView(_) => Value::List(read(&array.as_list_view::<i32>().value(row))),
        DataType::LargeListView(_) => Value::List(read(&array.as_list_view::<i64>().value(row))),
        DataType::FixedSizeList(..) => Value::List(read(&array.as_fixed_size_list().value(row))),
        DataType::Struct(_) => {
            Value::Struct(array.as_struct().columns().iter().map(|field| read_row(field, row)).collect())
        }
        DataType::Dictionary(..) => {
            let Value::Integer(index) = read_row(array.as_any_dictionary().keys(), row) else { panic!() };
            read_row(array.as_any_dictionary().values(), index.as_i128() as usize)
        }
        DataType::RunEndEncoded(ends, _) => match ends.data_type() {
            DataType::Int16 => read_run(array.as_run::<Int16Type>(), row),
            DataType::Int32 => read_run(array.as_run::<Int32Type>(), row),
            _ => read_run(array.as_run::<Int64Type>(), row),
        },
        number => {
            let width = number.primitive_width().unwrap();
            read_number(number, &array.to_data().buffers()[0][row * width..][..width])
        }
    }
}

fn read_run<R: RunEndIndexType>(array: &RunArray<R>, row: usize) -> Value {
    read_row(array.values(), array.get_physical_index(row))
}
