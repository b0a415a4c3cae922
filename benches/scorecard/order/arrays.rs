//! Arrays with a tenth of nulls at each level.

use std::sync::Arc;

use arrow_array::types::Int32Type;
use arrow_array::*;
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field};
use arrow_select::{interleave::interleave, take::take};

use crate::random::Random;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Random,
    Sorted,
    /// Strings share 40 bytes, lists 8 items, and structs their first field.
    SharedPrefix,
    /// Strings share 1,000 bytes.
    Long,
    AllEqual,
    AllNull,
}

impl Shape {
    pub fn suffix(self) -> &'static str {
        ["", ", sorted", ", shared prefix", ", 1 kB", ", all equal", ", all null"][self as usize]
    }
}

pub struct Maker(pub Random);

impl Maker {
    pub fn array(&mut self, type_name: &str, len: usize, shape: Shape) -> ArrayRef {
        let array = self.unsorted(type_name, len, shape);
        match shape {
            Shape::Sorted => Self::sorted(array),
            Shape::AllNull => new_null_array(array.data_type(), len),
            Shape::AllEqual => {
                let values = Maker(Random::new(0)).unsorted(type_name, 100, shape);
                let chosen = (0..100).find(|&row| values.is_valid(row as usize));
                let rows: UInt32Array = (0..len).map(|row| chosen.filter(|_| array.is_valid(row))).collect();
                take(&values, &rows, None).unwrap()
            }
            _ => array,
        }
    }

    fn sorted(array: ArrayRef) -> ArrayRef {
        // Nulls stay spread out.
        let (compare, mut rows) = (super::peer_comparator(&array, &array), (0..array.len() as u32).collect::<Vec<_>>());
        let mut valid: Vec<u32> = rows.iter().copied().filter(|&row| array.is_valid(row as usize)).collect();
        valid.sort_unstable_by(|&a, &b| compare(b as usize, a as usize));
        rows.iter_mut().filter(|row| array.is_valid(**row as usize)).for_each(|row| *row = valid.pop().unwrap());
        take(&array, &UInt32Array::from(rows), None).unwrap()
    }

    /// Each row is that of one array or of the other.
    pub fn mix(&mut self, a: &ArrayRef, b: &ArrayRef) -> ArrayRef {
        let picks: Vec<_> = (0..a.len()).map(|row| (self.0.below(2), row)).collect();
        interleave(&[a, b], &picks).unwrap()
    }

    fn nulls(&mut self, len: usize) -> NullBuffer {
        (0..len).map(|_| self.0.below(10) != 0).collect()
    }

    fn each<T, A: FromIterator<Option<T>>>(&mut self, len: usize, mut value: impl FnMut(&mut Random) -> T) -> A {
        (0..len).map(|_| (self.0.below(10) != 0).then(|| value(&mut self.0))).collect()
    }

    fn unsorted(&mut self, type_name: &str, len: usize, shape: Shape) -> ArrayRef {
        let shares = shape == Shape::SharedPrefix;
        let prefix =
            "https://www.example.com/catalogue/items/".repeat(if shape == Shape::Long { 25 } else { shares.into() });
        let text = |random: &mut Random| {
            let letters = (0..8 + random.below(29)).map(|_| char::from(b'a' + random.below(26) as u8));
            prefix.chars().chain(letters).collect::<String>()
        };
        let float = |random: &mut Random| random.word() as i64 as f64 / 1e9;
        match type_name {
            "int8" => Arc::new(self.each::<_, Int8Array>(len, |random| random.word() as i8)),
            "int32" => Arc::new(self.each::<_, Int32Array>(len, |random| random.word() as i32)),
            "int64" => Arc::new(self.each::<_, Int64Array>(len, |random| random.word() as i64)),
            "float32" => Arc::new(self.each::<_, Float32Array>(len, |random| float(random) as f32)),
            "float64" => Arc::new(self.each::<_, Float64Array>(len, float)),
            "decimal128" => Arc::new(self.each::<_, Decimal128Array>(len, |random| (random.word() as i64).into())),
            "string" => Arc::new(self.each::<_, StringArray>(len, text)),
            "string view" => Arc::new(self.each::<_, StringViewArray>(len, text)),
            "dictionary" => {
                let values = StringArray::from_iter_values((0..1000).map(|_| text(&mut self.0)));
                Arc::new(DictionaryArray::<Int32Type>::new(
                    self.each(len, |random| random.below(1000) as i32),
                    Arc::new(values),
                ))
            }
            "struct" => {
                let first = self.each::<_, Int64Array>(len, |random| if shares { 7 } else { random.word() as i64 });
                let fields = [
                    Arc::new(first),
                    self.unsorted("string", len, Shape::Random),
                    self.unsorted("float64", len, Shape::Random),
                ];
                let names = fields.iter().zip(["a", "b", "c"]);
                let names = names.map(|(field, name)| Field::new(name, field.data_type().clone(), true)).collect();
                Arc::new(StructArray::new(names, fields.into(), Some(self.nulls(len))))
            }
            list => self.lists(&list["list<".len()..list.len() - 1], len, if shares { 8 } else { 0 }),
        }
    }

    /// Up to eight items of their own, after those that all share.
    fn lists(&mut self, item_type: &str, len: usize, shared: usize) -> ArrayRef {
        let nulls = self.nulls(len);
        let lens: Vec<_> = nulls.iter().map(|valid| if valid { shared + self.0.below(9) } else { 0 }).collect();
        let mut items = self.unsorted(item_type, lens.iter().sum(), Shape::Random);
        let offsets = OffsetBuffer::<i32>::from_lengths(lens);
        if shared > 0 {
            let common = Maker(Random::new(0)).unsorted(item_type, shared, Shape::Random);
            let picks = offsets.windows(2).flat_map(|span| (span[0] as usize..span[1] as usize).enumerate());
            let picks: Vec<_> =
                picks.map(|(position, row)| if position < shared { (0, position) } else { (1, row) }).collect();
            items = interleave(&[&common, &items], &picks).unwrap();
        }
        let item = Arc::new(Field::new_list_field(DataType::clone(items.data_type()), true));
        Arc::new(ListArray::new(item, offsets, items, Some(nulls)))
    }
}
