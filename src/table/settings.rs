//! What a refresh builds: the options that it is given, and for the rest, those of the last one.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Table;
use super::location::segment_id;
use super::manifest::{Automatic, Manifest};
use super::manifest_format::settings_of;
use super::storage::Listed;
use crate::advisor::{Advice, AdviceOptions};
use crate::error::{InFile, ensure, fail};
use crate::predicate::{Nameable, Part, is_within, unknown_column};
use crate::summary::{IndexKind, SummaryOptions};
use crate::{Error, Result};

/// Key columns are chosen again when the table has grown by this factor, which is when compaction reads it again too.
const GROWTH: u64 = 4;
/// A choice from fewer row groups says little about the next ones, and holds only until the table grows at all.
const TELLING_ZONES: usize = 8;

/// What [`Table::index`] builds. What is left out is as it was the last time, and for a new index, as
/// [`SummaryOptions`] has it, with key columns that the advisor chooses.
#[derive(Clone, Debug, Default)]
pub struct IndexOptions {
    /// The columns that get a key index, besides the bounds and value sets that all get.
    pub columns: Option<Vec<String>>,
    /// Has the advisor choose those columns afresh, and again in this way as the table grows.
    pub advice: Option<AdviceOptions>,
    /// The kind of key index.
    pub kind: Option<IndexKind>,
    /// The chance that a row group without the key is kept.
    pub false_rate: Option<f64>,
    /// A row group with at most this many distinct values in a column lists them.
    pub max_values: Option<usize>,
    /// Below two, no thread is started.
    pub threads: usize,
}

impl IndexOptions {
    /// `settings`, changed by the options that are given.
    pub fn applied_to(&self, settings: SummaryOptions) -> SummaryOptions {
        SummaryOptions {
            key_columns: self.columns.clone().unwrap_or(settings.key_columns),
            are_names_exact: self.columns.is_none() && settings.are_names_exact,
            kind: self.kind.unwrap_or(settings.kind),
            false_rate: self.false_rate.unwrap_or(settings.false_rate),
            max_values: self.max_values.unwrap_or(settings.max_values),
        }
    }
}

pub(super) struct StartingPoint {
    /// As it stands.
    pub old: Option<Manifest>,
    /// The same, with the settings to build with.
    pub manifest: Manifest,
    pub files: Arc<[Listed]>,
    /// If the key columns have just been chosen.
    pub advice: Option<Advice>,
    /// Of the advice, or why there is none although it was due.
    pub warning: Option<String>,
}

impl StartingPoint {
    /// Takes the columns that were advised for a table of this many bytes.
    fn follow(&mut self, advice: Advice, bytes: u64) {
        let due_at = match advice.zones {
            0 => 0,
            1..TELLING_ZONES => bytes + 1,
            _ => bytes.saturating_mul(GROWTH),
        };
        self.manifest.automatic.iter_mut().for_each(|automatic| automatic.due_at = due_at);
        self.manifest.settings.key_columns = advice.selected().filter(|_| advice.zones > 0).map(String::from).collect();
        self.warning.clone_from(&advice.warning);
        (self.manifest.settings.are_names_exact, self.advice) = (true, Some(advice));
    }
}

impl Table {
    /// `known` is advice from a moment ago, which is used if any is needed.
    pub(super) fn starting_point(&self, options: &IndexOptions, known: Option<Advice>) -> Result<StartingPoint> {
        let is_clear = options.columns.is_none() || options.advice.is_none();
        ensure!(is_clear, Invalid, "either name the columns or say how to choose them, not both");
        let (old, files): (_, Arc<[_]>) = (self.usable_manifest()?, self.storage.list(&self.location)?.into());
        let mut manifest = old.clone().unwrap_or_else(|| {
            let settings = self.settings_in_segments().unwrap_or_default();
            // Only the advisor gives exact names, and it has to go on choosing as the table grows.
            let is_automatic = settings.key_columns.is_empty() || settings.are_names_exact;
            Manifest { automatic: is_automatic.then(Automatic::default), settings, ..Manifest::default() }
        });
        let settings = options.applied_to(manifest.settings.clone());
        settings.check()?;
        if options.columns.is_some() {
            self.check_key_columns(&files, &settings.key_columns)?;
        }
        let is_changed = settings != manifest.settings;
        manifest.automatic = match (&options.columns, &options.advice) {
            (Some(_), _) => None,
            (_, Some(options)) => Some(Automatic { options: options.clone(), due_at: 0 }),
            _ => manifest.automatic,
        };
        (manifest.root, manifest.settings) = (self.location.root.clone(), settings);

        let (bytes, mut start) = (
            files.iter().map(|file| file.identity.size).sum::<u64>(),
            StartingPoint { old, manifest, files, advice: None, warning: None },
        );
        if let Some(automatic) =
            start.manifest.automatic.as_ref().filter(|automatic| is_changed || bytes >= automatic.due_at)
        {
            let is_remembered = options.advice.is_none() && automatic.options.workload.is_some();
            let sample = || self.sample_of(start.files.clone(), options.threads);
            match known.map_or_else(|| automatic.options.advise(&sample()?, &start.manifest.settings), Ok) {
                Ok(advice) => start.follow(advice, bytes),
                // A workload that no longer fits the table must not keep new files out of the index.
                Err(error @ (Error::NotFound(_) | Error::Invalid(_))) if is_remembered => {
                    let remedy = "give the workload again, or another way to choose";
                    start.warning = Some(format!("the key columns stay as they are, because of {error}: {remedy}"));
                }
                Err(error) => return Err(error),
            }
        }
        start.manifest.settings.key_columns.sort();
        start.manifest.settings.key_columns.dedup();
        Ok(start)
    }

    /// A damaged manifest is to be replaced. One from a newer release, or of another table, is not.
    fn usable_manifest(&self) -> Result<Option<Manifest>> {
        let manifest = match self.read_manifest() {
            Err(error) if matches!(error.cause(), Error::Damaged(_) | Error::NotFound(_)) => None,
            other => other?,
        };
        if let Some(Manifest { root, .. }) = manifest.as_ref().filter(|_| self.location.is_index_chosen)
            && !root.starts_with(&self.location.root)
            && self.storage.identify(root)?.is_some()
        {
            let refusal = format!("this is the index of {}: choose another place with --index", root.display());
            return Err(Error::Invalid(refusal)).in_file(&self.location.index);
        }
        Ok(manifest)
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
    fn check_key_columns(&self, files: &[Listed], names: &[String]) -> Result<()> {
        let (mut missing, mut known) = (names.to_vec(), BTreeMap::new());
        for listed in files {
            if missing.is_empty() {
                break;
            }
            let columns = self.open_decoder(&listed.path, false)?.columns;
            for (_, column) in Nameable::summarised(&columns).filter(|(_, column)| column.column_type.class().is_some())
            {
                missing.retain(|name| !is_within(&column.name, name));
            }
            known.extend(columns.into_iter().map(|column| (column.name, column.column_type)));
        }
        let Some(name) = missing.first().filter(|_| !files.is_empty()) else { return Ok(()) };
        if files.iter().flat_map(|file| file.partitions.iter()).any(|(key, _)| is_within(key, name)) {
            fail!(Unsupported, "{name:?} is a partition key, which the folder names already tell: leave it out");
        }
        match known.iter().rfind(|(column, _)| is_within(column, name)) {
            Some((column, found)) if found.class().is_some() => {
                fail!(Unsupported, "several columns are named {column:?}, so none can have a key index")
            }
            Some((column, _)) => fail!(Unsupported, "column {column:?} is of a type that cannot have a key index"),
            None => Err(unknown_column(name, known.keys().map(|column| Part::strip(column)))),
        }
    }
}
