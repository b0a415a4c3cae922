//! What a refresh builds: the options that it is given, and for the rest, those of the last one.

use std::collections::BTreeMap;

use super::Table;
use super::location::segment_id;
use super::manifest::{Manifest, settings_of};
use super::storage::Listed;
use crate::error::{InFile, fail};
use crate::predicate::{Part, is_within, unknown_column};
use crate::summary::{IndexKind, SummaryOptions};
use crate::{Error, Result};

/// What [`Table::index`] builds. What is left out is as it was the last time, and for a new index, as
/// [`SummaryOptions`] has it.
#[derive(Clone, Debug, Default)]
pub struct IndexOptions {
    /// The columns that get a key index, besides the bounds and value sets that all get.
    pub columns: Option<Vec<String>>,
    /// The kind of key index.
    pub kind: Option<IndexKind>,
    /// The chance that a row group without the key is kept.
    pub false_rate: Option<f64>,
    /// A row group with at most this many distinct values in a column lists them.
    pub max_values: Option<usize>,
    /// Below two, no thread is started.
    pub threads: usize,
}

impl Table {
    /// The manifest as it stands, and the settings to build with. A damaged manifest is replaced. One from a newer
    /// release, or of another table, is not.
    pub(super) fn starting_point(&self, options: &IndexOptions) -> Result<(Option<Manifest>, SummaryOptions)> {
        let (manifest, old) = match self.read_manifest() {
            Ok(Some(manifest)) => (Some(manifest.clone()), Some(manifest.settings)),
            Err(error) if !matches!(error.cause(), Error::Damaged(_) | Error::NotFound(_)) => return Err(error),
            _ => (None, self.settings_in_segments()),
        };
        if let Some(Manifest { root, .. }) = manifest.as_ref().filter(|_| self.location.is_index_chosen)
            && !root.starts_with(&self.location.root)
            && self.storage.identify(root)?.is_some()
        {
            let refusal = format!("this is the index of {}: choose another place with --index", root.display());
            return Err(Error::Invalid(refusal)).in_file(&self.location.index);
        }
        let old = old.unwrap_or_default();
        let mut settings = SummaryOptions {
            key_columns: options.columns.clone().unwrap_or(old.key_columns),
            kind: options.kind.unwrap_or(old.kind),
            false_rate: options.false_rate.unwrap_or(old.false_rate),
            max_values: options.max_values.unwrap_or(old.max_values),
        };
        settings.key_columns.sort();
        settings.key_columns.dedup();
        settings.check().map(|()| (manifest, settings))
    }

    /// Those of the newest segment that can be read, for when the manifest is lost.
    fn settings_in_segments(&self) -> Option<SummaryOptions> {
        let names = self.storage.names_in(&self.location.index).ok()?;
        let paths = names.iter().filter_map(|name| Some(self.location.segment(segment_id(name)?)));
        let dated = paths.filter_map(|path| {
            Some((self.storage.identify(&path).ok()??.modified, settings_of(&self.storage.open_segment(&path).ok()?)?))
        });
        dated.max_by_key(|(modified, _)| *modified).map(|(_, settings)| settings)
    }

    /// Fails unless each name stands for keys in some file. The first file usually settles it.
    pub(super) fn check_key_columns(&self, files: &[Listed], names: &[String]) -> Result<()> {
        let (mut missing, mut known) = (names.to_vec(), BTreeMap::new());
        for listed in files {
            if missing.is_empty() {
                break;
            }
            for column in self.open_decoder(&listed.path, false)?.columns {
                missing.retain(|name| !(column.column_type.class().is_some() && is_within(&column.name, name)));
                known.insert(column.name, column.column_type);
            }
        }
        let Some(name) = missing.first().filter(|_| !files.is_empty()) else { return Ok(()) };
        if files.iter().flat_map(|file| file.partitions.iter()).any(|(key, _)| is_within(key, name)) {
            fail!(Unsupported, "{name:?} is a partition key, which the folder names already tell: leave it out");
        }
        match known.iter().rfind(|(column, _)| is_within(column, name)) {
            Some((column, _)) => fail!(Unsupported, "column {column:?} is of a type that cannot have a key index"),
            None => Err(unknown_column(name, known.keys().map(|column| Part::strip(column)))),
        }
    }
}
