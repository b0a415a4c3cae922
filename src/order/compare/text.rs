//! Comparing flat strings of one common layout. It screens as [`Screen`](super::screen::Screen) does, but in one loop
//! that knows the layout, which is two to three times as fast.

use std::ops::Range;

use super::Job;
use super::screen::Rest;
use super::verdicts::{Masks, Verdicts};
use crate::bits::ones;
use crate::keys::Values;
use crate::order::column::Fault;
use crate::order::prefix::{Style, flat_strings};
use crate::order::{Layout, strings};
use crate::simd::{Block, Kernel, Lanes, Simd, inlined};

pub(super) struct CompareText<'a> {
    pub job: &'a Job<'a>,
    pub rows: Range<usize>,
    pub verdicts: &'a mut Verdicts,
}

impl<'a> CompareText<'a> {
    pub fn suits(job: &Job) -> bool {
        use {Layout::Strings, Values::*};
        match (&job.left.layout, &job.right.layout) {
            (Strings(Offsets32 { .. } | Views { .. }), Strings(_)) if job.is_constant => job.right.is_valid(0),
            layouts => matches!(
                layouts,
                (Strings(Offsets32 { .. }), Strings(Offsets32 { .. })) | (Strings(Views { .. }), Strings(Views { .. }))
            ),
        }
    }
}

impl Kernel for CompareText<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Self::Output {
        let (&Layout::Strings(left), &Layout::Strings(right)) = (&self.job.left.layout, &self.job.right.layout) else {
            unreachable!("the job suits")
        };
        let constant = if self.job.is_constant { Some(right.string(0).ok_or(Fault::String)?) } else { None };
        macro_rules! for_layout {
            ($layout:ident) => {
                match (left, right, constant, self.job.rules.only_equality) {
                    (Values::$layout { .. }, _, Some(constant), false) => {
                        inlined!(|| self.fill::<false, S>(simd, left, constant))()
                    }
                    (Values::$layout { .. }, _, Some(constant), true) => {
                        inlined!(|| self.fill::<true, S>(simd, left, constant))()
                    }
                    (Values::$layout { .. }, Values::$layout { .. }, _, false) => {
                        inlined!(|| self.fill::<false, S>(simd, left, right))()
                    }
                    (Values::$layout { .. }, Values::$layout { .. }, _, true) => {
                        inlined!(|| self.fill::<true, S>(simd, left, right))()
                    }
                    _ => unreachable!("the job suits"),
                }
            };
        }
        if let Values::Views { .. } = left { for_layout!(Views) } else { for_layout!(Offsets32) }.ok_or(Fault::String)
    }
}

impl CompareText<'_> {
    #[inline(always)]
    fn fill<'a, const EQUALITY: bool, S: Simd>(self, simd: S, left: Values, right: impl Operand<'a>) -> Option<()> {
        let (style, mut rest) = (Style::for_strings(&left, EQUALITY), Rest::default());
        for (word, first) in self.rows.step_by(64).enumerate() {
            let [left_valid, right_valid] = self.job.valid_words(first);
            let (mut masks, both) = (Masks { left_valid, right_valid, ..Masks::default() }, left_valid & right_valid);
            let mut ties = both;
            if !rest.is_resting() {
                let (a, b) = (left.prefixes(simd, first, both, style)?, right.prefixes(simd, first, both, style)?);
                if EQUALITY {
                    masks.less =
                        !Block::mask(simd, inlined!(|group| a.get(simd, group).equal::<8>(b.get(simd, group))));
                } else {
                    (masks.less, masks.greater) = (b.greater(simd, &a), a.greater(simd, &b));
                }
                ties &= !(masks.less | masks.greater);
                if ties.count_ones() > 2 {
                    ties &= !style.whole(simd, &a);
                    rest.note(ties, both);
                }
            }
            for lane in ones(ties) {
                let (a, b) = (left.string(first + lane)?, right.get(first + lane)?);
                [a, b].into_iter().for_each(strings::prefetch_later);
                if EQUALITY {
                    masks.less |= u64::from(!strings::are_equal(simd, a, b)) << lane;
                } else {
                    masks.record(lane, strings::order(simd, a, b).into());
                }
            }
            self.verdicts.set_word(word, masks);
        }
        Some(())
    }
}

/// A column or a constant. Nothing is returned for strings that lie outside their buffers.
trait Operand<'a> {
    fn get(&self, row: usize) -> Option<&'a [u8]>;

    fn prefixes<S: Simd>(&self, simd: S, first: usize, rows: u64, style: Style) -> Option<Block>;
}

impl<'a> Operand<'a> for Values<'a> {
    #[inline(always)]
    fn get(&self, row: usize) -> Option<&'a [u8]> {
        self.string(row)
    }

    #[inline(always)]
    fn prefixes<S: Simd>(&self, simd: S, first: usize, rows: u64, style: Style) -> Option<Block> {
        flat_strings(simd, self, first, rows, style)
    }
}

impl<'a> Operand<'a> for &'a [u8] {
    #[inline(always)]
    fn get(&self, _: usize) -> Option<&'a [u8]> {
        Some(self)
    }

    #[inline(always)]
    fn prefixes<S: Simd>(&self, simd: S, _: usize, _: u64, style: Style) -> Option<Block> {
        let prefix = simd.splat(style.of_string(simd, self) as u64);
        Some(Block::from_vectors(simd, inlined!(|_| prefix)))
    }
}
