//! Just enough of Thrift's compact protocol to take a struct apart and put it together again.
//!
//! Fields stay as their raw bytes, so a Parquet footer keeps the ones that neither we nor any library know yet.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::varint;

const TRUE: u8 = 1;
const FALSE: u8 = 2;
const I32: u8 = 5;
const I64: u8 = 6;
const LIST: u8 = 9;
const STRUCT: u8 = 12;

const MAX_DEPTH: usize = 64;

/// A struct, one level deep. Whatever returns `None` has met bytes that are not what it expects.
#[derive(Clone, Default)]
pub(crate) struct Struct<'a> {
    fields: Vec<Field<'a>>,
}

#[derive(Clone)]
struct Field<'a> {
    id: i16,
    wire_type: u8,
    value: Cow<'a, [u8]>,
}

impl<'a> Struct<'a> {
    /// Reads a struct from the front of `input`, unless it has a field twice: readers differ on which one counts.
    pub fn read(input: &mut &'a [u8]) -> Option<Self> {
        let mut fields = Vec::new();
        read_fields(input, 0, |id, wire_type, value| fields.push(Field { id, wire_type, value: value.into() }))?;
        let has_repeats = !fields.is_sorted_by(|a, b| a.id < b.id)
            && fields.iter().map(|field| field.id).collect::<BTreeSet<_>>().len() < fields.len();
        (!has_repeats).then_some(Self { fields })
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let (mut bytes, mut previous) = (Vec::new(), 0);
        for Field { id, wire_type, value } in &self.fields {
            match i32::from(*id) - previous {
                delta @ 1..=15 => bytes.push((delta as u8) << 4 | wire_type),
                _ => bytes.extend([*wire_type].into_iter().chain(zigzag((*id).into()))),
            }
            bytes.extend_from_slice(value);
            previous = (*id).into();
        }
        bytes.push(0);
        bytes
    }

    pub fn ids(&self) -> impl Iterator<Item = i16> {
        self.fields.iter().map(|field| field.id)
    }

    fn get(&self, id: i16, wire_type: u8) -> Option<&[u8]> {
        self.fields.iter().find(|field| (field.id, field.wire_type) == (id, wire_type)).map(|field| &*field.value)
    }

    pub fn get_i32(&self, id: i16) -> Option<i32> {
        read_zigzag(&mut self.get(id, I32)?)?.try_into().ok()
    }

    pub fn get_struct(&self, id: i16) -> Option<Struct<'_>> {
        Struct::read(&mut self.get(id, STRUCT)?)
    }

    fn set(&mut self, id: i16, wire_type: u8, value: Vec<u8>) {
        self.fields.retain(|field| field.id != id);
        let position = self.fields.iter().position(|field| field.id > id).unwrap_or(self.fields.len());
        self.fields.insert(position, Field { id, wire_type, value: value.into() });
    }

    pub fn set_i32(&mut self, id: i16, value: i32) {
        self.set(id, I32, zigzag(value.into()));
    }

    pub fn set_struct(&mut self, id: i16, value: &Struct) {
        self.set(id, STRUCT, value.to_bytes());
    }
}

#[cfg_attr(not(feature = "parquet"), expect(dead_code))]
impl Struct<'_> {
    pub fn set_true(&mut self, id: i16) {
        self.set(id, TRUE, Vec::new());
    }

    pub fn set_i64(&mut self, id: i16, value: i64) {
        self.set(id, I64, zigzag(value));
    }

    pub fn has(&self, id: i16) -> bool {
        self.ids().any(|its_id| its_id == id)
    }

    /// The structs of a list.
    pub fn structs_in(&self, id: i16) -> Option<impl Iterator<Item = Option<Struct<'_>>>> {
        let mut items = self.get(id, LIST)?;
        let (count, _) = read_list_header(&mut items).filter(|&(_, item_type)| item_type == STRUCT)?;
        Some((0..count).map(move |_| Struct::read(&mut items)))
    }

    /// Changes each struct of a list, given its position.
    pub fn edit_list(&mut self, id: i16, mut edit: impl FnMut(usize, &mut Struct) -> Option<()>) -> Option<()> {
        let list = self.get(id, LIST)?;
        let mut items = list;
        let (count, item_type) = read_list_header(&mut items)?;
        let mut edited = list[..list.len() - items.len()].to_vec();
        for position in 0..count {
            let mut item = Struct::read(&mut items).filter(|_| item_type == STRUCT)?;
            edit(position, &mut item)?;
            edited.extend(item.to_bytes());
        }
        self.set(id, LIST, edited);
        Some(())
    }
}

fn read_fields<'a>(input: &mut &'a [u8], depth: usize, mut each: impl FnMut(i16, u8, &'a [u8])) -> Option<()> {
    let mut id: i16 = 0;
    loop {
        let header = *input.split_off_first()?;
        id = match header >> 4 {
            _ if header == 0 => return Some(()),
            0 => read_zigzag(input)?.try_into().ok()?,
            delta => id.checked_add(delta.into())?,
        };
        let (wire_type, before) = (header & 15, *input);
        // A boolean field's value is its type.
        if wire_type != TRUE && wire_type != FALSE {
            skip(input, wire_type, depth + 1)?;
        }
        each(id, wire_type, &before[..before.len() - input.len()]);
    }
}

/// Every value takes at least a byte, so a false count runs out of input at once.
fn skip(input: &mut &[u8], wire_type: u8, depth: usize) -> Option<()> {
    let len = match wire_type {
        _ if depth > MAX_DEPTH => return None,
        1..=3 => 1,
        4..=6 => return varint::read(input).map(drop),
        7 => 8,
        8 => varint::read(input)?.try_into().ok()?,
        9 | 10 => {
            let (count, item_type) = read_list_header(input)?;
            return (0..count).try_for_each(|_| skip(input, item_type, depth + 1));
        }
        11 => {
            let count = varint::read(input)?;
            let types = if count == 0 { 0 } else { *input.split_off_first()? };
            return (0..count).flat_map(|_| [types >> 4, types & 15]).try_for_each(|part| skip(input, part, depth + 1));
        }
        STRUCT => return read_fields(input, depth, |_, _, _| {}),
        13 => 16,
        _ => return None,
    };
    input.split_off(..len).map(drop)
}

fn read_list_header(input: &mut &[u8]) -> Option<(usize, u8)> {
    let header = *input.split_off_first()?;
    let count = if header >> 4 == 15 { varint::read(input)?.try_into().ok()? } else { usize::from(header >> 4) };
    Some((count, header & 15))
}

fn read_zigzag(input: &mut &[u8]) -> Option<i64> {
    varint::read(input).map(|value| (value >> 1) as i64 ^ -((value & 1) as i64))
}

fn zigzag(value: i64) -> Vec<u8> {
    let mut bytes = Vec::new();
    varint::write(&mut bytes, (value << 1 ^ value >> 63) as u64);
    bytes
}
