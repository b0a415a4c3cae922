//! An owned column that values are copied into. It has one layout for each type, so equal rows give equal bytes.

use crate::bits::Bits;
use crate::error::{ensure, fail};
use crate::keys::{Encoding, Values};
use crate::order::column::Fault;
use crate::order::number::Number;
use crate::order::{Integers, Layout, Node, Spans, Type};
use crate::{Result, memory};

#[derive(Clone, Debug)]
pub(super) struct Store {
    kind: Kind,
    len: usize,
    validity: Vec<u8>,
    /// For strings and lists: one more than there are rows.
    offsets: Vec<[u8; 8]>,
    data: Vec<u8>,
    children: Vec<Store>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Booleans,
    Numbers(Number),
    Strings,
    List,
    Struct,
}

impl Kind {
    fn has_offsets(self) -> bool {
        matches!(self, Self::Strings | Self::List)
    }

    fn layout<'a>(self, offsets: &'a [[u8; 8]], data: &'a [u8], mut children: Vec<Node<'a>>) -> Layout<'a> {
        match self {
            Self::Booleans => Layout::Booleans(Bits::new(data, 0)),
            Self::Numbers(number) => Layout::Numbers(number, data),
            Self::Strings => Layout::Strings(Values::Offsets64 { offsets, bytes: data }),
            Self::List => Layout::List(
                Spans::Offsets(Integers { bytes: offsets.as_flattened(), width: 8 }),
                Box::new(children.remove(0)),
            ),
            Self::Struct => Layout::Struct(children),
        }
    }
}

impl Store {
    /// The type has no map.
    pub fn new(value_type: &Type) -> Self {
        match value_type {
            Type::Flat(Encoding::Boolean, _) => Self::of(Kind::Booleans, Vec::new()),
            Type::Flat(encoding, _) => Self::of(Number::of(*encoding).map_or(Kind::Strings, Kind::Numbers), Vec::new()),
            Type::List(item) => Self::of(Kind::List, vec![Self::new(item)]),
            Type::Struct(fields) => Self::of(Kind::Struct, fields.iter().map(Self::new).collect()),
            Type::Map(_) => unreachable!("maps have no order"),
        }
    }

    fn of(kind: Kind, children: Vec<Self>) -> Self {
        let offsets = if kind.has_offsets() { vec![[0; 8]] } else { Vec::new() };
        Self { kind, len: 0, validity: Vec::new(), offsets, data: Vec::new(), children }
    }

    /// A store of the same type with no rows.
    pub fn emptied(&self) -> Self {
        Self::of(self.kind, self.children.iter().map(Self::emptied).collect())
    }

    pub fn view(&self) -> Node<'_> {
        let layout = self.kind.layout(&self.offsets, &self.data, self.children.iter().map(Self::view).collect());
        Node { len: self.len, validity: Some(Bits::new(&self.validity, 0)), layout }
    }

    /// The bytes of a flat store's one row, unless it is null.
    pub fn only_value(&self) -> Option<&[u8]> {
        (self.validity == [1]).then_some(&self.data)
    }

    /// Copies a row, and returns its number here.
    pub fn push(&mut self, node: &Node, row: usize) -> Result<usize> {
        let Some((node, row)) = node.locate(row)? else { return self.push_null().map(|()| self.len - 1) };
        match &node.layout {
            Layout::Booleans(bits) => push_bit(&mut self.data, self.len, bits.get(row))?,
            Layout::Numbers(number, bytes) => self.push_data(&bytes[row * number.width()..][..number.width()])?,
            Layout::Strings(values) => self.push_data(values.string(row).ok_or(Fault::String)?)?,
            Layout::List(spans, items) => {
                spans.get(row, items.len)?.try_for_each(|item| self.children[0].push(items, item).map(drop))?;
            }
            Layout::Struct(fields) => {
                self.children.iter_mut().zip(fields).try_for_each(|(child, field)| child.push(field, row).map(drop))?;
            }
            _ => unreachable!("the value is located, and has an order"),
        }
        self.end_row(true).map(|()| self.len - 1)
    }

    pub fn push_null(&mut self) -> Result<()> {
        self.push_word(None)
    }

    /// Adds a null of any type, or the boolean or number that a word holds.
    pub fn push_word(&mut self, word: Option<u64>) -> Result<()> {
        match self.kind {
            Kind::Booleans => push_bit(&mut self.data, self.len, word == Some(1))?,
            Kind::Numbers(number) => self.push_data(
                &[word.unwrap_or(0).to_le_bytes(), [0; 8], [0; 8], [0; 8]].as_flattened()[..number.width()],
            )?,
            Kind::Struct => self.children.iter_mut().try_for_each(Self::push_null)?,
            Kind::Strings | Kind::List => {}
        }
        self.end_row(word.is_some())
    }

    fn push_data(&mut self, bytes: &[u8]) -> Result<()> {
        memory::reserve(&mut self.data, bytes.len())?;
        self.data.extend_from_slice(bytes);
        Ok(())
    }

    fn end_row(&mut self, is_valid: bool) -> Result<()> {
        if self.kind.has_offsets() {
            memory::reserve(&mut self.offsets, 1)?;
            self.offsets.push((self.children.first().map_or(self.data.len(), |items| items.len) as u64).to_le_bytes());
        }
        push_bit(&mut self.validity, self.len, is_valid)?;
        self.len += 1;
        Ok(())
    }

    /// Every buffer, in the order in which [`read_like`](Self::read_like) takes them.
    pub fn for_each_buffer(&self, each: &mut impl FnMut(&[u8])) {
        [&self.validity, self.offsets.as_flattened(), &self.data].into_iter().for_each(&mut *each);
        self.children.iter().for_each(|child| child.for_each_buffer(each));
    }

    pub fn byte_len(&self) -> usize {
        let mut len = 0;
        self.for_each_buffer(&mut |buffer| len += buffer.len());
        len
    }

    /// Borrows `len` rows of this store's type from the front of `bytes`.
    pub fn read_like<'a>(&self, len: usize, bytes: &mut &'a [u8]) -> Result<Node<'a>> {
        // The validity comes first, so `len` is known to be modest before anything is multiplied by it.
        let validity = Some(Bits::new(take(bytes, len.div_ceil(8))?, 0));
        let offsets = take(bytes, if self.kind.has_offsets() { 8 * (len + 1) } else { 0 })?.as_chunks().0;
        ensure!(
            offsets.iter().map(|end| u64::from_le_bytes(*end)).is_sorted(),
            Damaged,
            "the state's offsets go backwards"
        );
        let inner_len = offsets.last().map_or(len, |end| u64::from_le_bytes(*end) as usize);
        let data_len = match self.kind {
            Kind::Booleans => len.div_ceil(8),
            Kind::Numbers(number) => len * number.width(),
            Kind::Strings => inner_len,
            Kind::List | Kind::Struct => 0,
        };
        let data = take(bytes, data_len)?;
        let children = self.children.iter().map(|child| child.read_like(inner_len, bytes)).collect::<Result<_>>()?;
        Ok(Node { len, validity, layout: self.kind.layout(offsets, data, children) })
    }
}

/// Splits `len` bytes off the front of a serialised state.
pub(super) fn take<'a>(bytes: &mut &'a [u8], len: usize) -> Result<&'a [u8]> {
    let Some(front) = bytes.split_off(..len) else { fail!(Damaged, "the state is shorter than its counts say") };
    Ok(front)
}

fn push_bit(bitmap: &mut Vec<u8>, index: usize, bit: bool) -> Result<()> {
    if index.is_multiple_of(8) {
        memory::reserve(bitmap, 1)?;
        bitmap.push(0);
    }
    bitmap[index / 8] |= u8::from(bit) << (index % 8);
    Ok(())
}
