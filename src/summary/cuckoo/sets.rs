//! Sets of two or more zones: a count, then a bitmap, or the zones or the others as an Elias-Fano list.
//!
//! The count alone fixes the form and the length, so a set is passed over without being decoded.

use super::stream::{BitReader, BitWriter};
use crate::bits::low_bits;

#[derive(Clone, Copy)]
struct Form {
    /// How many zones a list has, and whether they are those that the set lacks.
    listed: usize,
    is_inverted: bool,
    /// The bits of each listed zone that are stored as they are. A bitmap has none.
    low_width: Option<usize>,
    len: usize,
}

impl Form {
    #[inline]
    fn of(count: usize, zone_count: usize) -> Self {
        let listed = count.min(zone_count - count);
        let spare = (zone_count.ilog2() - listed.max(1).ilog2()) as usize;
        let low_width = spare - usize::from(listed << spare > zone_count);
        let list_len = if listed == 0 { 0 } else { listed * (low_width + 1) + (zone_count >> low_width) };
        let low_width = (list_len < zone_count).then_some(low_width);
        Self { listed, is_inverted: listed < count, low_width, len: list_len.min(zone_count) }
    }
}

/// How many bits a set of `count` zones takes.
pub(super) fn len(count: usize, zone_count: usize) -> usize {
    2 * count.ilog2() as usize + Form::of(count, zone_count).len
}

/// `zones` rise.
pub(super) fn write(out: &mut BitWriter, zones: impl ExactSizeIterator<Item = usize> + Clone, zone_count: usize) {
    // Elias's gamma code, for counts from 2 up.
    let (count, form) = (zones.len(), Form::of(zones.len(), zone_count));
    let digits = count.ilog2() as usize;
    out.write(1 << (digits - 1), digits);
    out.write(count as u64 & low_bits(digits), digits);
    match form.low_width {
        None => out.write_ones(zones, zone_count),
        Some(low_width) if form.is_inverted => {
            let mut held = zones.peekable();
            let others: Vec<_> = (0..zone_count).filter(|zone| held.next_if_eq(zone).is_none()).collect();
            write_list(out, others.into_iter(), low_width, form);
        }
        Some(low_width) => write_list(out, zones, low_width, form),
    }
}

fn write_list(out: &mut BitWriter, zones: impl Iterator<Item = usize> + Clone, low_width: usize, form: Form) {
    zones.clone().for_each(|zone| out.write(zone as u64 & low_bits(low_width), low_width));
    out.write_ones(
        zones.enumerate().map(|(rank, zone)| (zone >> low_width) + rank),
        form.len - form.listed * low_width,
    );
}

/// Methods return `None` where the bits make no sense.
#[derive(Clone, Copy)]
pub(super) struct StoredSet<'a> {
    bits: BitReader<'a>,
    /// Where the bitmap or list starts.
    start: usize,
    form: Form,
    zone_count: usize,
}

impl<'a> StoredSet<'a> {
    #[inline]
    pub fn read(bits: BitReader<'a>, start: usize, zone_count: usize) -> Option<Self> {
        let code = bits.read(start, (8 * bits.0.len()).checked_sub(start)?.min(64))?;
        let digits = Some(code.trailing_zeros() as usize + 1).filter(|&digits| digits < 32)?;
        let count =
            Some((1 << digits | code >> digits & low_bits(digits)) as usize).filter(|&count| count <= zone_count)?;
        Some(Self { bits, start: start + 2 * digits, form: Form::of(count, zone_count), zone_count })
    }

    #[inline]
    pub fn end(self) -> usize {
        self.start + self.form.len
    }

    /// Calls `each` with every zone, all of which are in range.
    pub fn for_each(self, each: &mut impl FnMut(usize)) -> Option<()> {
        let Self { bits, start, form, zone_count } = self;
        let Some(low_width) = form.low_width else {
            return bits.for_each_one(start, zone_count, |zone| {
                each(zone);
                Some(())
            });
        };
        let (lows_len, mut rank, mut next) = (form.listed * low_width, 0, 0);
        bits.for_each_one(start + lows_len, form.len - lows_len, |position| {
            let zone = (position - rank) << low_width | bits.read(start + rank * low_width, low_width)? as usize;
            (next..zone_count).contains(&zone).then_some(())?;
            if form.is_inverted { next..zone } else { zone..zone + 1 }.for_each(&mut *each);
            (rank, next) = (rank + 1, zone + 1);
            Some(())
        })?;
        (next..if form.is_inverted { zone_count } else { 0 }).for_each(each);
        (rank == form.listed).then_some(())
    }

    #[cfg(any(feature = "parquet", test))]
    pub fn contains(self, zone: usize) -> Option<bool> {
        if self.form.low_width.is_none() {
            return self.bits.read(self.start + zone, 1).map(|bit| bit == 1);
        }
        let (mut is_listed, list) = (false, Self { form: Form { is_inverted: false, ..self.form }, ..self });
        list.for_each(&mut |listed| is_listed |= listed == zone)?;
        Some(is_listed != self.form.is_inverted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_count_reads_back_and_ends_where_the_next_set_starts() {
        for zone_count in [2, 3, 64, 65, 128, 1045] {
            let set_of =
                |count: usize| (0..count).map(move |rank| zone_count - 1 - (count - 1 - rank) * zone_count / count);
            let mut out = BitWriter::default();
            (2..=zone_count).for_each(|count| write(&mut out, set_of(count), zone_count));
            out.flush();
            let mut start = 0;
            for count in 2..=zone_count {
                let (set, mut zones) = (StoredSet::read(BitReader(&out.bytes), start, zone_count).unwrap(), Vec::new());
                set.for_each(&mut |zone| zones.push(zone)).unwrap();
                assert_eq!(zones, set_of(count).collect::<Vec<_>>());
                assert!((0..zone_count).step_by(7).all(|zone| set.contains(zone) == Some(zones.contains(&zone))));
                start = set.end();
            }
        }
    }
}
