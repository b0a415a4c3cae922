//! Checking that a predicate names only columns that exist.

use std::collections::BTreeSet;

use super::column::folded;
use super::{Part, Query, unknown_column};
use crate::{Error, Result};

/// The names of the columns of all of a table's schemas.
pub(crate) struct KnownNames<'a> {
    exact: &'a BTreeSet<String>,
    lower_case: BTreeSet<String>,
}

impl<'a> KnownNames<'a> {
    pub fn new(exact: &'a BTreeSet<String>) -> Self {
        Self { exact, lower_case: exact.iter().map(|name| folded(name)).collect() }
    }

    /// Fails on a name that no schema has.
    pub fn check(&self, query: &Query) -> Result<()> {
        let is_known =
            |column: &str| self.exact.contains(column) || self.lower_case.contains(&folded(Part::strip(column)));
        let unknown =
            |column: &str| unknown_column(Part::strip(column), self.exact.iter().map(|name| Part::strip(name)));
        if let Some(condition) = query.conditions.iter().find(|condition| !is_known(&condition.column)) {
            return Err(unknown(&condition.column));
        }
        for (_, columns) in &query.unknowns {
            match columns.iter().position(|column| !is_known(column)) {
                Some(0) => return Err(unknown(&columns[0])),
                Some(value) => {
                    let (value, advice) =
                        (&columns[value], "text takes single quotes, and double quotes name a column");
                    return Err(Error::NotFound(format!("there is no column {value:?}: {advice}")));
                }
                None => {}
            }
        }
        Ok(())
    }
}
