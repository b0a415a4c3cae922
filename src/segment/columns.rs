//! Which summaries a segment has of each column.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Segment;
use super::format::Kind;
use super::payload::Section;
use crate::Result;
use crate::bits::Bits;
use crate::predicate::ColumnType;
use crate::summary::{CuckooIndex, ZoneBlooms, ZoneBounds};

/// Where the summaries of a column lie, for the zones in which it has one type.
pub(super) struct Summary {
    pub column: String,
    pub column_type: ColumnType,
    bounds: Option<Range<u64>>,
    cuckoo_index: Option<Range<u64>>,
    blooms: Option<Range<u64>>,
}

impl Summary {
    pub fn has_key_index(&self) -> bool {
        self.cuckoo_index.is_some() || self.blooms.is_some()
    }
}

/// The summaries of one column, for the zones in which it has one type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ColumnSummary {
    /// The column's name. A list's items are `name[]`, and a map's parts `name[keys]` and `name[values]`.
    pub column: String,
    /// Its type in those zones.
    pub column_type: ColumnType,
    /// What each zone has.
    pub zones: Vec<ZoneSummary>,
    /// The size of the bounds and value sets.
    pub bounds_bytes: u64,
    /// The size of the Cuckoo Index and the Bloom filters.
    pub key_bytes: u64,
}

/// Which summaries of a column a zone has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ZoneSummary {
    /// Counts of nulls and NaNs, and unless the column is nested, its minimum and maximum.
    pub has_bounds: bool,
    /// A list of its distinct values.
    pub has_value_set: bool,
    /// Its keys are in the Cuckoo Index.
    pub is_in_cuckoo_index: bool,
    /// A Bloom filter of its keys.
    pub has_bloom: bool,
}

impl Segment {
    /// In order of name. Those of a type that this release does not know are passed over, which keeps their zones.
    pub(super) fn summaries(&self) -> &[Summary] {
        self.summaries.get_or_init(|| {
            let mut all = BTreeMap::new();
            for kind in [Kind::Bounds, Kind::CuckooIndex, Kind::ZoneBlooms] {
                for (name, tag, Section { start, len, .. }) in self.sections(kind, None) {
                    let Some(column_type) = ColumnType::from_code(tag) else { continue };
                    let empty = || Summary {
                        column: name.to_owned(),
                        column_type,
                        bounds: None,
                        cuckoo_index: None,
                        blooms: None,
                    };
                    let summary = all.entry((name, tag)).or_insert_with(empty);
                    *match kind {
                        Kind::Bounds => &mut summary.bounds,
                        Kind::CuckooIndex => &mut summary.cuckoo_index,
                        _ => &mut summary.blooms,
                    } = Some(start..start + len);
                }
            }
            all.into_values().collect()
        })
    }

    pub(super) fn summaries_of(&self, column: &str) -> &[Summary] {
        let from_first = &self.summaries()[self.summaries().partition_point(|summary| *summary.column < *column)..];
        &from_first[..from_first.iter().take_while(|summary| summary.column == column).count()]
    }

    pub(super) fn bounds(&self, summary: &Summary) -> Option<ZoneBounds<Section<'_>>> {
        Some(ZoneBounds(self.section_at(summary.bounds.clone()?)))
    }

    pub(super) fn cuckoo_index(&self, summary: &Summary) -> Option<CuckooIndex<Section<'_>>> {
        Some(CuckooIndex { stored: self.section_at(summary.cuckoo_index.clone()?), zone_count: self.zone_count() })
    }

    pub(super) fn blooms(&self, summary: &Summary) -> Option<ZoneBlooms<Section<'_>>> {
        Some(ZoneBlooms { stored: self.section_at(summary.blooms.clone()?), zone_count: self.zone_count() })
    }

    /// Every column's summaries, in order of name.
    pub fn columns(&self) -> Result<Vec<ColumnSummary>> {
        let len = |place: &Option<Range<u64>>| place.as_ref().map_or(0, |place| place.end - place.start);
        let describe = |summary: &Summary| {
            Ok(ColumnSummary {
                column: summary.column.clone(),
                column_type: summary.column_type,
                zones: (0..self.zone_count()).map(|zone| self.describe(summary, zone)).collect::<Result<_>>()?,
                bounds_bytes: len(&summary.bounds),
                key_bytes: len(&summary.cuckoo_index) + len(&summary.blooms),
            })
        };
        self.summaries().iter().map(describe).collect()
    }

    fn describe(&self, summary: &Summary, zone: usize) -> Result<ZoneSummary> {
        let mut found = ZoneSummary::default();
        if let Some(bounds) = self.bounds(summary) {
            let bounds = bounds.of_zone(zone)?;
            (found.has_bounds, found.has_value_set) =
                (bounds.is_some(), bounds.is_some_and(|bounds| bounds.values.is_some()));
        }
        if let Some(index) = self.cuckoo_index(summary) {
            found.is_in_cuckoo_index = Bits::new(index.covered()?, 0).get(zone);
        }
        found.has_bloom = self.blooms(summary).map_or(Ok(false), |blooms| blooms.has_filter(zone))?;
        Ok(found)
    }

    /// Whether the segment holds what reading a zone's column afresh gives: the same bounds, and every key.
    #[cfg(feature = "parquet")]
    pub(crate) fn agrees_with(&self, zone: usize, column: &crate::summary::ZoneColumn) -> Result<bool> {
        use crate::summary::ZoneKeys;

        let summary = self.summaries_of(&column.name).iter().find(|summary| summary.column_type == column.column_type);
        let Some((summary, bounds)) = summary.and_then(|summary| Some((summary, self.bounds(summary)?))) else {
            return Ok(false);
        };
        let (stored, index, blooms) = (self.describe(summary, zone)?, self.cuckoo_index(summary), self.blooms(summary));
        let has_every_key =
            match (&column.keys, index.filter(|_| stored.is_in_cuckoo_index), blooms.filter(|_| stored.has_bloom)) {
                (None, None, None) => true,
                (Some(ZoneKeys::Hashes { hashes, .. }), Some(index), None) => index.gives(hashes, zone)?,
                (Some(keys), None, Some(blooms)) => blooms.filter(zone)?.bitset() == keys.to_filter()?.bitset(),
                _ => false,
            };
        Ok(has_every_key && bounds.record(zone)? == column.bounds)
    }
}
