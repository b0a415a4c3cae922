//! A minimum and maximum for each of many groups.

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::BooleanBuffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;

use super::contest::Holder;
use super::export::export;
use super::numbers::Ranks;
use super::partial::{Partial, Snapshot};
use super::store::Store;
use super::weights::Weighted;
use super::{Counts, ENDS, End};
use crate::error::ensure;
use crate::order::{Column, NestedNulls, Node, Order, Type};
use crate::simd::Backend;
use crate::{Error, Result, memory};

/// As [`MinMax`](super::MinMax), for groups that the caller numbers from 0.
#[derive(Clone, Debug)]
pub struct GroupedMinMax {
    pub(super) value_type: Type,
    pub(crate) data_type: DataType,
    pub(super) order: Order,
    pub(super) counts: Vec<Counts>,
    state: State,
    backend: Backend,
    is_poisoned: bool,
}

#[derive(Clone, Debug)]
enum State {
    /// Booleans, and numbers that fit in a word.
    Ranks(Ranks),
    Values(Box<Holder>),
}

/// Each group's minimum, or each group's maximum.
#[derive(Clone, Debug)]
pub struct Extremes {
    /// A row for each group. It is null if the group had no value, or is indeterminate.
    pub values: ArrayRef,
    /// Set for each group in which nested nulls leave the answer undecided.
    pub indeterminate: BooleanBuffer,
}

/// As [`Extremes`], in the form that the C Data Interface is exported from.
pub(crate) struct Finished {
    pub values: ArrayData,
    pub indeterminate: BooleanBuffer,
}

/// One group's minimum or maximum.
pub(crate) enum Extreme {
    /// A null, or the boolean or number in a word's low bytes. An array of it would take longer to make than thousands
    /// of rows take to scan.
    Word(Option<u64>),
    Array(ArrayData),
    Indeterminate,
}

impl Finished {
    fn into_extremes(self) -> Extremes {
        Extremes { values: make_array(self.values), indeterminate: self.indeterminate }
    }
}

impl Extremes {
    pub(super) fn only(self) -> Option<ArrayRef> {
        (!self.indeterminate.value(0)).then_some(self.values)
    }
}

impl GroupedMinMax {
    /// Starts with no groups. It takes columns of this type in any encoding, and gives results of exactly this type.
    pub fn new(data_type: &DataType, order: Order) -> Result<Self> {
        Self::with_result_type(Type::of(data_type)?, data_type.clone(), order)
    }

    pub(crate) fn with_result_type(value_type: Type, data_type: DataType, order: Order) -> Result<Self> {
        value_type.check_orderable()?;
        let order = Order { nested_nulls: order.nested_nulls, ignore_nans: order.ignore_nans, ..Order::default() };
        let state = match Ranks::new(&value_type, order.ignore_nans) {
            Some(ranks) => State::Ranks(ranks),
            None => {
                let nulls = if value_type.is_nested() { order.nested_nulls } else { NestedNulls::Highest };
                State::Values(Box::new(Holder::new(&value_type, nulls)))
            }
        };
        Ok(Self {
            value_type,
            data_type,
            order,
            counts: Vec::new(),
            state,
            backend: Backend::active(),
            is_poisoned: false,
        })
    }

    /// Runs this aggregate's kernels on `backend` instead of the active one.
    pub fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// One more than the highest group number so far, or what [`grow`](Self::grow) asked for if that is more.
    pub fn group_count(&self) -> usize {
        self.counts.len()
    }

    /// Adds empty groups until there are at least `group_count`.
    pub fn grow(&mut self, group_count: usize) -> Result<()> {
        ensure!(group_count as u64 <= 1 << 32, Invalid, "{group_count} groups are more than 32 bits can number");
        let added = group_count.saturating_sub(self.counts.len());
        memory::reserve(&mut self.counts, added)?;
        match &mut self.state {
            State::Ranks(ranks) => ranks.add_groups(added)?,
            State::Values(holder) => holder.add_groups(added)?,
        }
        self.counts.resize(self.counts.len() + added, Counts::default());
        Ok(())
    }

    /// Takes row `i` into group `groups[i]`. Groups are added as their numbers appear.
    pub fn update(&mut self, column: &Column, groups: &[u32]) -> Result<()> {
        self.change(|this| {
            this.value_type.check_same(&column.value_type)?;
            this.make_groups(groups, column.len(), "rows")?;
            match &mut this.state {
                State::Ranks(ranks) => ranks.take_grouped(this.backend, &column.root, groups, Some(&mut this.counts)),
                // A host that groups by nothing, or by sorted keys, passes whole batches of one group.
                State::Values(holder) if !groups.is_empty() && groups[1..] == groups[..groups.len() - 1] => {
                    this.counts[groups[0] as usize].add(holder.take(this.backend, &column.root, groups[0] as usize)?)
                }
                State::Values(holder) => holder.take_grouped(this.backend, &column.root, groups, &mut this.counts),
            }
        })
    }

    pub(super) fn update_one_group(&mut self, column: &Column) -> Result<()> {
        self.change(|this| {
            this.value_type.check_same(&column.value_type)?;
            let counts = match Weighted::new(&column.root)? {
                None => this.take(&column.root)?,
                Some(weighted) => {
                    this.take(&weighted.values_used(1))?;
                    // Two rows with one value can be indeterminate where a single row is not.
                    if this.order.nested_nulls == NestedNulls::Indeterminate && this.value_type.is_nested() {
                        this.take(&weighted.values_used(2))?;
                    }
                    weighted.counts
                }
            };
            this.counts[0].add(counts)
        })
    }

    fn take(&mut self, node: &Node) -> Result<Counts> {
        if node.validity.is_some_and(|validity| !validity.any(node.len)) {
            return Ok(Counts { nulls: node.len as u64, nans: 0 });
        }
        match &mut self.state {
            State::Ranks(ranks) => ranks.take(self.backend, node),
            State::Values(holder) => holder.take(self.backend, node, 0),
        }
    }

    /// Takes what `other`, of the same type and options, has taken. Its group `i` goes into group `groups[i]`, or
    /// without `groups`, into group `i`.
    pub fn merge(&mut self, other: &Self, groups: Option<&[u32]>) -> Result<()> {
        self.change(|this| {
            if (&this.value_type, this.order) != (&other.value_type, other.order) {
                this.check_mergeable(&other.value_type.to_string(), other.order)?;
            }
            this.absorb(&other.snapshot()?.as_partial(), groups)
        })
    }

    /// A new aggregate whose group `i` has taken what group `groups[i]` has here. With [`merge`](Self::merge), it lets a
    /// host combine or finish a few of many groups at a time.
    pub fn pick(&self, groups: &[u32]) -> Result<Self> {
        let count = self.counts.len();
        ensure!(
            groups.iter().all(|&group| (group as usize) < count),
            Invalid,
            "a group is not among the {count} there are"
        );
        let groups = groups.iter().map(|&group| group as usize);
        let counts: Vec<_> = groups.clone().map(|group| self.counts[group]).collect();
        let ends = [self.copy_groups(End::Min, groups.clone())?, self.copy_groups(End::Max, groups)?];
        let mut picked = Self::with_result_type(self.value_type.clone(), self.data_type.clone(), self.order)?
            .with_backend(self.backend);
        picked.absorb(&Snapshot { ends, counts: &counts }.as_partial(), None).map(|()| picked)
    }

    /// The partial state. Its bytes depend only on the type, the options and the rows that each group has taken.
    pub fn serialize(&self) -> Result<Vec<u8>> {
        self.write(&self.snapshot()?)
    }

    /// As [`merge`](Self::merge), from a serialised state.
    pub fn merge_serialized(&mut self, bytes: &[u8], groups: Option<&[u32]>) -> Result<()> {
        self.change(|this| this.absorb(&this.read(bytes)?, groups))
    }

    pub(super) fn check_mergeable(&self, type_name: &str, order: Order) -> Result<()> {
        let own = self.value_type.to_string();
        ensure!(
            own == type_name,
            Mismatch,
            "a state of {} cannot be merged into one of {own}",
            type_name.escape_debug()
        );
        ensure!(self.order == order, Mismatch, "states that rank nested nulls or NaN differently cannot be merged");
        Ok(())
    }

    fn absorb(&mut self, partial: &Partial, groups: Option<&[u32]>) -> Result<()> {
        let same_numbers: Vec<u32>;
        let groups = match groups {
            Some(groups) => groups,
            None => {
                same_numbers = (0..=u32::MAX).take(partial.counts.len()).collect();
                &same_numbers
            }
        };
        self.make_groups(groups, partial.counts.len(), "groups in the other state")?;
        for (end, (values, ambiguous)) in ENDS.into_iter().zip(&partial.ends) {
            match &mut self.state {
                State::Ranks(ranks) => ranks.take_grouped(self.backend, values, groups, None)?,
                State::Values(holder) => holder.absorb(self.backend, end, values, *ambiguous, groups)?,
            }
        }
        groups
            .iter()
            .zip(partial.counts.iter())
            .try_for_each(|(&group, &counts)| self.counts[group as usize].add(counts))
    }

    fn make_groups(&mut self, groups: &[u32], expected: usize, what: &str) -> Result<()> {
        ensure!(groups.len() == expected, Invalid, "there are {expected} {what}, and {} group numbers", groups.len());
        self.grow(groups.iter().copied().max().map_or(0, |highest| highest as usize + 1))
    }

    /// Stays poisoned unless `change` returns and succeeds.
    fn change(&mut self, change: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.check_healthy()?;
        self.poison();
        change(self)?;
        self.is_poisoned = false;
        Ok(())
    }

    pub(crate) fn poison(&mut self) {
        self.is_poisoned = true;
    }

    fn check_healthy(&self) -> Result<()> {
        if self.is_poisoned { Err(Error::Poisoned) } else { Ok(()) }
    }

    fn snapshot(&self) -> Result<Snapshot<'_>> {
        Ok(Snapshot { ends: [self.copy_end(End::Min)?, self.copy_end(End::Max)?], counts: &self.counts })
    }

    /// A row for each group, and whether it is ambiguous.
    pub(super) fn copy_end(&self, end: End) -> Result<(Store, BooleanBuffer)> {
        self.copy_groups(end, 0..self.counts.len())
    }

    fn copy_groups(
        &self,
        end: End,
        groups: impl ExactSizeIterator<Item = usize> + Clone,
    ) -> Result<(Store, BooleanBuffer)> {
        self.check_healthy()?;
        let mut store = Store::new(&self.value_type);
        let ambiguous = match &self.state {
            State::Ranks(ranks) => {
                groups.clone().try_for_each(|group| store.push_word(ranks.word(end, group)))?;
                Ok(BooleanBuffer::new_unset(groups.len()))
            }
            State::Values(holder) => holder.copy_end(end, groups, &mut store),
        }?;
        Ok((store, ambiguous))
    }

    /// Each group's minimum so far.
    pub fn min(&self) -> Result<Extremes> {
        self.finish(End::Min).map(Finished::into_extremes)
    }

    /// Each group's maximum so far.
    pub fn max(&self) -> Result<Extremes> {
        self.finish(End::Max).map(Finished::into_extremes)
    }

    pub(crate) fn finish(&self, end: End) -> Result<Finished> {
        let (store, indeterminate) = self.copy_end(end)?;
        let rows: Vec<_> =
            indeterminate.iter().enumerate().map(|(group, unknown)| (!unknown).then_some(group)).collect();
        Ok(Finished { values: export(&store.view(), &rows, &self.data_type)?, indeterminate })
    }

    /// The first group's end.
    pub(crate) fn finish_one(&self, end: End) -> Result<Extreme> {
        let is_encoded = matches!(self.data_type, DataType::Dictionary(..) | DataType::RunEndEncoded(..));
        if let (State::Ranks(ranks), false) = (&self.state, is_encoded) {
            return self.check_healthy().map(|()| Extreme::Word(ranks.word(end, 0)));
        }
        let Finished { values, indeterminate } = self.finish(end)?;
        Ok(if indeterminate.value(0) { Extreme::Indeterminate } else { Extreme::Array(values) })
    }

    /// Each group's nulls and NaNs so far.
    pub fn counts(&self) -> Result<&[Counts]> {
        self.check_healthy().map(|()| &self.counts[..])
    }
}

impl Counts {
    /// The spare bit keeps a stored count from wrapping round when further rows are counted one by one.
    fn add(&mut self, other: Self) -> Result<()> {
        let sum = |own: u64, more| own.checked_add(more).filter(|&sum| sum <= i64::MAX as u64);
        let sums = sum(self.nulls, other.nulls).zip(sum(self.nans, other.nans));
        (self.nulls, self.nans) = sums.ok_or_else(|| Error::Invalid("a count of rows exceeds 63 bits".into()))?;
        Ok(())
    }
}
