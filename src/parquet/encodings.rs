//! The encodings inside a page that we walk ourselves. Whatever returns `None` has met bytes that make no sense.

use parquet::basic::Encoding;
use parquet::column::page::Page;

use super::Leaf;
use crate::bits::{Bits, low_bits};
use crate::varint;

/// How many of a data page's values are not null, and their bytes.
pub(super) fn after_levels<'a>(leaf: &Leaf, page: &'a Page) -> Option<(usize, &'a [u8])> {
    let (max_definition, mut rest) = (leaf.descriptor.max_def_level() as u32, &page.buffer()[..]);
    let definitions = match *page {
        Page::DataPage { def_level_encoding, rep_level_encoding, .. } => {
            let mut levels = |present: bool, encoding| match (present, encoding) {
                (false, _) => Some(&[][..]),
                (true, Encoding::RLE) => length_prefixed(&mut rest),
                _ => None,
            };
            levels(leaf.is_repeated(), rep_level_encoding)?;
            levels(max_definition > 0, def_level_encoding)?
        }
        Page::DataPageV2 { def_levels_byte_len, rep_levels_byte_len, .. } => {
            rest.split_off(..rep_levels_byte_len as usize)?;
            rest.split_off(..def_levels_byte_len as usize)?
        }
        Page::DictionaryPage { .. } => return None,
    };
    let mut present = page.num_values() as usize;
    if max_definition > 0 {
        for_each_run(definitions, max_definition.ilog2() + 1, page.num_values() as usize, |level, repeats| {
            present -= repeats * usize::from(level != max_definition);
            Some(())
        })?;
    }
    Some((present, rest))
}

pub(super) fn mark_used(indices: &[u8], count: usize, used: &mut [u8]) -> Option<()> {
    let (&bit_width, runs) = indices.split_first().filter(|(bit_width, _)| **bit_width <= 32)?;
    for_each_run(runs, bit_width.into(), count, |entry, _| used.get_mut(entry as usize).map(|flag| *flag = 1))
}

/// Walks `count` integers in Parquet's hybrid of run-length encoding and bit-packing, as values and repeat counts.
fn for_each_run(
    mut bytes: &[u8],
    bit_width: u32,
    mut count: usize,
    mut each: impl FnMut(u32, usize) -> Option<()>,
) -> Option<()> {
    let (width, mask) = (bit_width as usize, low_bits(bit_width as usize));
    while count > 0 {
        let header = usize::try_from(varint::read(&mut bytes)?).ok()?;
        let is_packed = header % 2 == 1;
        let len = if is_packed { (header / 2).saturating_mul(8) } else { header / 2 }.min(count);
        let packed = Bits::new(bytes, 0);
        let value = |position: usize| (packed.word(position * width) & mask) as u32;
        if is_packed && width > 0 {
            bytes.split_off(..(len * width).div_ceil(8))?;
            (0..len).try_for_each(|position| each(value(position), 1))?;
        } else {
            bytes.split_off(..width.div_ceil(8))?;
            if len > 0 {
                each(value(0), len)?;
            }
        }
        count -= len;
    }
    Some(())
}

pub(super) fn length_prefixed<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (len, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    bytes.split_off(..u32::from_le_bytes(*len) as usize)
}

/// How many integers each DELTA_BINARY_PACKED stream claims, of those that lie end to end at the front of `bytes`.
pub(super) fn delta_counts(mut bytes: &[u8]) -> impl Iterator<Item = u64> {
    let mut last = None;
    std::iter::from_fn(move || {
        last.map_or(Some(()), |header| skip_delta_blocks(&mut bytes, header))?;
        let mut number = || varint::read(&mut bytes);
        let (block_len, miniblocks, count, _first_value) = (number()?, number()?, number()?, number()?);
        last = Some([block_len, miniblocks, count]);
        Some(count)
    })
}

fn skip_delta_blocks(bytes: &mut &[u8], [block_len, miniblocks, count]: [u64; 3]) -> Option<()> {
    let (miniblock_len, mut left) = (block_len.checked_div(miniblocks)?, count.saturating_sub(1));
    while left > 0 {
        let (_least_delta, widths) = (varint::read(bytes)?, bytes.split_off(..miniblocks.try_into().ok()?)?);
        // Miniblocks past the last value have a width, which may be anything, and no bytes.
        for &width in widths {
            if left > 0 {
                bytes.split_off(..(miniblock_len.checked_mul(width.into())? / 8).try_into().ok()?)?;
            }
            left = left.saturating_sub(miniblock_len);
        }
    }
    Some(())
}
