//! A partial state on its way into another, in memory or as bytes. `docs/file-format.md` has the fields.

use std::borrow::Cow;

use arrow_buffer::BooleanBuffer;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::store::{Store, take};
use super::{Counts, GroupedMinMax};
use crate::bits::Bits;
use crate::envelope::Envelope;
use crate::error::{ensure, fail};
use crate::order::rules::{Outcome, Rules};
use crate::order::{NestedNulls, Node, Order};
use crate::{Result, memory};

const ENVELOPE: Envelope =
    Envelope { name: "min and max state", magic: *b"SKMM", version: crate::format_version::MINMAX };
const MODES: [NestedNulls; 3] = [NestedNulls::Highest, NestedNulls::Lowest, NestedNulls::Indeterminate];

#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
struct Header {
    nested_nulls: u8,
    ignore_nans: u8,
    type_name_len: U32,
    group_count: U64,
}

/// A copy of each group's best at each end, and whether it is ambiguous.
pub(super) struct Snapshot<'a> {
    pub ends: [(Store, BooleanBuffer); 2],
    pub counts: &'a [Counts],
}

/// The same, borrowed from a snapshot or from bytes.
pub(super) struct Partial<'a> {
    pub ends: [(Node<'a>, Bits<'a>); 2],
    pub counts: Cow<'a, [Counts]>,
}

impl Snapshot<'_> {
    pub fn as_partial(&self) -> Partial<'_> {
        Partial {
            ends: self.ends.each_ref().map(|(store, ambiguous)| (store.view(), ambiguous.into())),
            counts: self.counts.into(),
        }
    }
}

impl GroupedMinMax {
    pub(super) fn write(&self, snapshot: &Snapshot) -> Result<Vec<u8>> {
        let (type_name, group_count) = (self.value_type.to_string(), self.counts.len());
        let ends_len: usize = snapshot.ends.iter().map(|(store, _)| group_count.div_ceil(8) + store.byte_len()).sum();
        let body_len = type_name.len() + 16 * group_count + ends_len;
        let mut bytes = vec![0; Envelope::body_offset::<Header>()];
        memory::reserve(&mut bytes, body_len)?;
        bytes.extend(type_name.as_bytes());
        self.counts.iter().for_each(|counts| bytes.extend([counts.nulls, counts.nans].as_bytes()));
        for (store, ambiguous) in &snapshot.ends {
            bytes.extend(&ambiguous.values()[..group_count.div_ceil(8)]);
            store.for_each_buffer(&mut |buffer| bytes.extend(buffer));
        }
        let header = Header {
            nested_nulls: self.order.nested_nulls as u8,
            ignore_nans: self.order.ignore_nans.into(),
            type_name_len: (type_name.len() as u32).into(),
            group_count: (group_count as u64).into(),
        };
        ENVELOPE.seal(&header, &mut bytes, body_len);
        Ok(bytes)
    }

    /// Checks that the bytes are a state with this one's type and options.
    pub(super) fn read<'a>(&self, bytes: &'a [u8]) -> Result<Partial<'a>> {
        let (header, mut body) = ENVELOPE.open::<Header>(bytes)?;
        let (Some(&nested_nulls), 0 | 1) = (MODES.get(usize::from(header.nested_nulls)), header.ignore_nans) else {
            fail!(Damaged, "the state has unknown options");
        };
        let type_name = String::from_utf8_lossy(take(&mut body, header.type_name_len.get() as usize)?);
        self.check_mergeable(
            &type_name,
            Order { nested_nulls, ignore_nans: header.ignore_nans == 1, ..Order::default() },
        )?;

        let group_count = header.group_count.get() as usize;
        let counts = take(&mut body, group_count.saturating_mul(16))?.as_chunks().0.as_chunks().0.iter();
        let counts =
            counts.map(|&[nulls, nans]| Counts { nulls: u64::from_le_bytes(nulls), nans: u64::from_le_bytes(nans) });
        let like = Store::new(&self.value_type);
        let mut read_end = || -> Result<_> {
            let ambiguous = Bits::new(take(&mut body, group_count.div_ceil(8))?, 0);
            Ok((like.read_like(group_count, &mut body)?, ambiguous))
        };
        let ends = [read_end()?, read_end()?];
        ensure!(body.is_empty(), Damaged, "the state is longer than its counts say");
        check_ends(&ends[0].0, &ends[1].0)?;
        Ok(Partial { ends, counts: counts.collect() })
    }
}

/// Each group has both ends or neither, and its minimum is not above its maximum.
fn check_ends(min: &Node, max: &Node) -> Result<()> {
    let compare = Rules::order(NestedNulls::Indeterminate).prepare(min, max);
    for group in 0..min.len {
        let is_sound = min.is_valid(group) == max.is_valid(group) && compare(group, group)? != Outcome::Greater;
        ensure!(is_sound, Damaged, "the state's minimum of group {group} does not fit its maximum");
    }
    Ok(())
}
