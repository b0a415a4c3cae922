//! How large a predicate may be. `docs/limits.md` states the same.

use super::{Predicate, Test};
use crate::Result;
use crate::error::ensure;

/// The most levels of AND, OR and NOT within one another.
pub const MAX_NESTING: usize = 256;
/// The most tests, ANDs, ORs and NOTs in a predicate.
pub const MAX_NODES: usize = 1 << 20;
/// The most values in all of a predicate's IN lists together.
pub const MAX_VALUES: usize = 1 << 24;

pub(super) fn check_value_count(count: usize) -> Result<()> {
    ensure!(count <= MAX_VALUES, Invalid, "the predicate lists over {MAX_VALUES} values: ask for them in parts");
    Ok(())
}

/// Fails before anything is allocated for the predicate, and before any deep recursion over it.
pub(super) fn check(predicate: &Predicate) -> Result<()> {
    Size::default().add(predicate, 0)
}

#[derive(Default)]
struct Size {
    nodes: usize,
    values: usize,
}

impl Size {
    fn add(&mut self, predicate: &Predicate, depth: usize) -> Result<()> {
        ensure!(depth <= MAX_NESTING, Invalid, "the predicate nests deeper than {MAX_NESTING} levels");
        self.nodes += 1;
        ensure!(self.nodes <= MAX_NODES, Invalid, "the predicate has over {MAX_NODES} parts: use IN for a long list");
        match predicate {
            Predicate::Not(inner) => self.add(inner, depth + 1),
            Predicate::And(parts) | Predicate::Or(parts) => parts.iter().try_for_each(|part| self.add(part, depth + 1)),
            Predicate::Test { test: Test::In(values), .. } => {
                self.values += values.len();
                check_value_count(self.values)
            }
            Predicate::Test { .. } | Predicate::Unknown { .. } => Ok(()),
        }
    }
}
