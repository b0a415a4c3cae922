//! A dictionary or run-end column as its values and how often each occurs, so that each is looked at once.

use super::Counts;
use crate::Result;
use crate::bits::{Bits, ones};
use crate::order::column::Fault;
use crate::order::number::Floats;
use crate::order::{Layout, Node};

pub(super) struct Weighted<'a> {
    values: &'a Node<'a>,
    /// The values that are not null and occur at least once, and at least twice.
    used: [Vec<u8>; 2],
    pub counts: Counts,
}

impl<'a> Weighted<'a> {
    /// Nothing, unless the column is encoded and has no more values than rows.
    pub fn new(node: &'a Node<'a>) -> Result<Option<Self>> {
        let (Layout::Dictionary { values, .. } | Layout::Runs(_, values)) = &node.layout else { return Ok(None) };
        if values.len > node.len {
            return Ok(None);
        }
        let weights = weights(node, values.len)?;
        let mut used = [(); 2].map(|()| vec![0; values.len.div_ceil(8)]);
        let mut counts = Counts { nulls: node.len as u64, nans: 0 };
        for (value, weight) in weights.into_iter().enumerate().filter(|&(_, weight)| weight > 0) {
            let Some((leaf, row)) = values.locate(value)? else { continue };
            counts.nulls -= weight;
            if let Layout::Numbers(number, bytes) = leaf.layout
                && number.is_float()
                && number.rank(bytes, row, Floats::ByBits) > number.last_ordinary_rank()
            {
                counts.nans += weight;
            }
            used[0][value / 8] |= 1 << (value % 8);
            used[1][value / 8] |= u8::from(weight > 1) << (value % 8);
        }
        Ok(Some(Self { values, used, counts }))
    }

    /// The values, with those that occur fewer than once or twice made null.
    pub fn values_used(&self, times: usize) -> Node<'_> {
        Node { validity: Some(Bits::new(&self.used[times - 1], 0)), ..self.values.clone() }
    }
}

fn weights(node: &Node, value_count: usize) -> Result<Vec<u64>, Fault> {
    let mut weights = vec![0; value_count];
    match node.layout {
        Layout::Dictionary { indices, limit, .. } => {
            for first in (0..node.len).step_by(64) {
                for lane in ones(node.valid_word(first)) {
                    *weights[..limit].get_mut(indices.get(first + lane) as usize).ok_or(Fault::Index)? += 1;
                }
            }
        }
        Layout::Runs(runs, _) => {
            let mut start = 0;
            for run in runs.used() {
                let end = runs.end(run).min(node.len);
                (weights[run], start) = ((end - start) as u64, end);
            }
        }
        _ => unreachable!("the column is encoded"),
    }
    Ok(weights)
}
