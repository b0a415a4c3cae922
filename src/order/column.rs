//! A borrowed column of any type, as a tree of buffers.
//!
//! Offsets and indices are checked where they are used. Checking them all first would make a small slice of a large
//! list, or a batch that shares a large dictionary, cost as much as the whole.

use std::ops::Range;

use super::Type;
use super::number::Number;
use crate::bits::{Bits, low_bits};
use crate::error::ensure;
use crate::keys::{Encoding, Keys, Values};
use crate::{Error, Result};

/// One borrowed column to compare or aggregate: an Arrow array, or flat [`Keys`].
#[derive(Clone, Debug)]
pub struct Column<'a> {
    pub(crate) value_type: Type,
    pub(crate) root: Node<'a>,
}

/// An array. Its own buffers have room for `len` rows, and so have a struct's fields.
#[derive(Clone, Debug)]
pub(crate) struct Node<'a> {
    pub len: usize,
    pub validity: Option<Bits<'a>>,
    pub layout: Layout<'a>,
}

#[derive(Clone, Debug)]
#[repr(u8)]
pub(crate) enum Layout<'a> {
    Booleans(Bits<'a>),
    Numbers(Number, &'a [u8]),
    Strings(Values<'a>),
    List(Spans<'a>, Box<Node<'a>>),
    /// The keys and the values, which are equally many.
    Map(Spans<'a>, Box<[Node<'a>; 2]>),
    Struct(Vec<Node<'a>>),
    /// An index is in range if it is below `limit`.
    Dictionary {
        indices: Integers<'a>,
        limit: usize,
        values: Box<Node<'a>>,
    },
    Runs(Runs<'a>, Box<Node<'a>>),
}

/// Little-endian integers of 1, 2, 4 or 8 bytes. They are read as unsigned, so a negative one is out of range.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Integers<'a> {
    pub bytes: &'a [u8],
    pub width: usize,
}

/// Where each list's items lie.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Spans<'a> {
    Offsets(Integers<'a>),
    Views { starts: Integers<'a>, sizes: Integers<'a> },
    Fixed(usize),
}

/// Where each run ends. The column's first row is row `skipped` of the runs.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Runs<'a> {
    ends: Integers<'a>,
    skipped: usize,
    /// The runs that the column's rows are in. Their ends ascend.
    first: usize,
    count: usize,
}

/// What was out of range. It is small enough to return in a register.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fault {
    List,
    String,
    Index,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Invalid(String::from(match fault {
            Fault::List => "a list's offsets go backwards, or outside its child array",
            Fault::String => "a string's offsets or view go backwards, or outside its data",
            Fault::Index => "a dictionary index is outside its dictionary",
        }))
    }
}

impl Column<'_> {
    /// How many rows there are, nulls included.
    pub fn len(&self) -> usize {
        self.root.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.root.len == 0
    }
}

impl<'a> TryFrom<Keys<'a>> for Column<'a> {
    type Error = Error;

    /// Ready hashes are refused.
    fn try_from(keys: Keys<'a>) -> Result<Self> {
        let encoding = keys.values.encoding();
        ensure!(encoding != Encoding::Hash, Unsupported, "ready hashes cannot be compared: pass the values");
        Ok(Self { value_type: Type::flat(encoding, keys.unit), root: keys.into() })
    }
}

impl<'a> From<Keys<'a>> for Node<'a> {
    fn from(keys: Keys<'a>) -> Self {
        let mut layout = match (keys.values, Number::of(keys.values.encoding())) {
            (Values::Booleans(bits), _) => Layout::Booleans(bits),
            (Values::Packed { bytes, .. }, Some(number)) => Layout::Numbers(number, bytes),
            (strings, _) => Layout::Strings(strings),
        };
        if let Some(dictionary) = keys.dictionary {
            let values = Self { len: dictionary.value_count, validity: dictionary.value_validity, layout };
            let indices = Integers { bytes: dictionary.indices, width: dictionary.width.into() };
            layout = Layout::dictionary(indices, dictionary.signed, values);
        }
        Self { len: keys.len(), validity: keys.validity, layout }
    }
}

impl<'a> Layout<'a> {
    pub fn dictionary(indices: Integers<'a>, signed: bool, values: Node<'a>) -> Self {
        let highest = low_bits(8 * indices.width - usize::from(signed));
        let limit = highest.saturating_add(1).min(values.len as u64) as usize;
        Self::Dictionary { indices, limit, values: Box::new(values) }
    }
}

impl<'a> Node<'a> {
    #[inline(always)]
    pub fn is_valid(&self, row: usize) -> bool {
        self.validity.is_none_or(|validity| validity.get(row))
    }

    /// A bit for each of the 64 rows from `first` on that exists and that this node's own bitmap calls valid.
    #[inline(always)]
    pub fn valid_word(&self, first: usize) -> u64 {
        self.validity.map_or(u64::MAX, |validity| validity.word(first)) & low_bits(self.len - first)
    }

    #[inline(always)]
    pub fn is_encoded(&self) -> bool {
        matches!(self.layout, Layout::Dictionary { .. } | Layout::Runs(..))
    }

    /// The array behind any dictionaries and runs.
    #[inline(always)]
    pub fn values(&self) -> &Self {
        let mut node = self;
        while let Layout::Dictionary { values, .. } | Layout::Runs(_, values) = &node.layout {
            node = values;
        }
        node
    }

    #[inline(always)]
    pub fn is_nested(&self) -> bool {
        matches!(self.values().layout, Layout::List(..) | Layout::Map(..) | Layout::Struct(_))
    }

    /// Where a row's value lies, behind any dictionaries and runs, unless it is null.
    #[inline(always)]
    pub fn locate(&self, mut row: usize) -> Result<Option<(&Self, usize)>, Fault> {
        let mut node = self;
        while node.is_valid(row) {
            (node, row) = match &node.layout {
                Layout::Dictionary { indices, limit, values } => {
                    (values, Some(indices.get(row) as usize).filter(|index| index < limit).ok_or(Fault::Index)?)
                }
                Layout::Runs(runs, values) => (values, runs.find(row)),
                _ => return Ok(Some((node, row))),
            };
        }
        Ok(None)
    }
}

impl Integers<'_> {
    #[inline(always)]
    pub fn get(self, index: usize) -> u64 {
        match self.width {
            4 => u32::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            8 => u64::from_le_bytes(self.bytes.as_chunks().0[index]),
            2 => u16::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => self.bytes[index].into(),
        }
    }

    pub fn len(self) -> usize {
        self.bytes.len() / self.width
    }
}

impl Spans<'_> {
    /// A list's items, of the `item_count` in the child array.
    #[inline(always)]
    pub fn get(&self, row: usize, item_count: usize) -> Result<Range<usize>, Fault> {
        let (start, end) = match *self {
            Self::Offsets(offsets) => (offsets.get(row), offsets.get(row + 1)),
            Self::Views { starts, sizes } => (starts.get(row), starts.get(row).wrapping_add(sizes.get(row))),
            Self::Fixed(size) => ((row * size) as u64, ((row + 1) * size) as u64),
        };
        if start <= end && end <= item_count as u64 { Ok(start as usize..end as usize) } else { Err(Fault::List) }
    }
}

impl<'a> Runs<'a> {
    /// Checks the runs that hold `rows`, of which there are as many as `value_count`.
    pub fn new(ends: Integers<'a>, rows: Range<usize>, value_count: usize) -> Result<Self> {
        let count = ends.len();
        ensure!(count <= value_count, Invalid, "a run-end array has {count} runs and {value_count} values");
        let all = Self { ends, skipped: rows.start, first: 0, count };
        if rows.is_empty() {
            return Ok(Self { count: 0, ..all });
        }
        let (first, last) = (all.find(0), all.find(rows.len() - 1));
        ensure!(first <= last && last < count, Invalid, "the runs of a run-end array end before its last row");
        let is_positive = ends.get(last) <= low_bits(8 * ends.width - 1);
        let ascend = (first..last).all(|run| ends.get(run) < ends.get(run + 1));
        ensure!(is_positive && ascend, Invalid, "the run ends of a run-end array do not ascend");
        Ok(Self { first, count: last + 1 - first, ..all })
    }

    /// The run that holds a row.
    #[inline]
    pub fn find(&self, row: usize) -> usize {
        let (mut low, mut high) = (self.first, self.first + self.count);
        while low < high {
            let middle = low + (high - low) / 2;
            if self.ends.get(middle) <= (self.skipped + row) as u64 { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The row after a run, which for the last may lie past the column's end.
    #[inline(always)]
    pub fn end(&self, run: usize) -> usize {
        self.ends.get(run) as usize - self.skipped
    }

    /// The runs that the column's rows are in.
    pub fn used(&self) -> Range<usize> {
        self.first..self.first + self.count
    }
}
