//! Sharing a refresh out among machines that see the same files.
//!
//! A task and its result are each a small manifest. Segments are named by their contents and published atomically, and
//! count only once the coordinator commits them. So a task may run twice, fail midway or never finish.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::manifest::{FileRecord, Manifest, SchemaRecord};
use super::storage::Listed;
use super::{Refresh, Refreshed, Table};
use crate::error::fail;
use crate::segment::Segment;
use crate::{Error, Result};

/// Every segment costs each lookup a little, so by default tasks are not made smaller than this many bytes of Parquet.
const LEAST_TASK_BYTES: u64 = 64 << 20;
/// A larger task loses too much when it fails.
const MOST_TASK_BYTES: u64 = 2 << 30;
const INDEX_NOTE: &str = "index";

impl Refresh {
    /// A size of task that keeps so many workers busy.
    pub fn task_bytes(&self, workers: usize) -> u64 {
        let total: u64 = self.wanted.iter().map(|file| file.identity.size).sum();
        total.div_ceil(workers.max(1) as u64).clamp(LEAST_TASK_BYTES, MOST_TASK_BYTES)
    }

    /// The files to read, in groups of about so many bytes, for [`run_task`]. There is none if nothing has changed.
    pub fn tasks(&self, task_bytes: u64) -> Result<Vec<Vec<u8>>> {
        let (index, mut tasks, mut rest) =
            (std::path::absolute(self.table.index_folder())?, Vec::new(), &self.wanted[..]);
        while !rest.is_empty() {
            let mut bytes = 0;
            let count = rest.iter().take_while(|file| {
                let before = bytes;
                bytes += file.identity.size;
                before < task_bytes.max(1)
            });
            let files = rest.split_off(..count.count()).expect("they were counted");
            let record = |file: &Listed| {
                (file.name.clone(), FileRecord { identity: file.identity, schema: 0, parts: Vec::new() })
            };
            let task = Manifest {
                root: self.manifest.root.clone(),
                settings: self.manifest.settings.clone(),
                schemas: vec![SchemaRecord { fingerprint: 0, columns: Vec::new() }],
                files: files.iter().map(record).collect(),
                ..Manifest::default()
            };
            let mut writer = task.to_writer()?;
            writer.add_note(INDEX_NOTE, index.as_os_str().as_bytes())?;
            tasks.push(writer.to_bytes()?);
        }
        Ok(tasks)
    }

    /// Publishes the manifest, with the results of tasks in any order. One that is there twice counts once, and the
    /// files of one that is missing stay unindexed.
    pub fn commit(self, results: &[impl AsRef<[u8]>]) -> Result<Refreshed> {
        let decode = |result: &[u8]| {
            let mut part = Manifest::decode(&Segment::from_bytes(result.to_vec())?)?;
            if part.settings != self.manifest.settings {
                fail!(Mismatch, "a task's result is of a refresh with other options");
            }
            for segment in &mut part.segments {
                self.table.open_segment(segment).map_err(|error| {
                    Error::NotFound(format!(
                        "a task's segment is not here, so its machine may not share this file system: {error}"
                    ))
                })?;
                // Merging these would only share them out again.
                segment.is_full |= results.len() > 1 && segment.source_bytes >= LEAST_TASK_BYTES;
            }
            Ok(part)
        };
        let parts = results.iter().map(|result| decode(result.as_ref())).collect::<Result<_>>()?;
        self.finish(parts)
    }
}

/// Reads the files of one of [`Refresh::tasks`], and publishes their segments. The result is for [`Refresh::commit`].
/// Below two `threads`, none is started.
pub fn run_task(task: &[u8], threads: usize) -> Result<Vec<u8>> {
    let notes = Segment::from_bytes(task.to_vec())?;
    let (task, index) = (Manifest::decode(&notes)?, Path::new(OsStr::from_bytes(notes.note(INDEX_NOTE)?)));
    let mut table = Table::locate(&task.root, Some(index))?;
    table.location.root = task.root;
    let listed = |(name, FileRecord { identity, .. }): (OsString, FileRecord)| {
        // The rest of an identity may differ between machines. The coordinator compares its own, before and after.
        let path = table.location.path_of(&name);
        match table.storage.identify(&path)? {
            Some(found) => {
                Ok((found.size == identity.size).then(|| Listed { path, name, partitions: [].into(), identity }))
            }
            None => Ok(None),
        }
    };
    let files: Vec<_> = task.files.into_iter().map(listed).filter_map(Result::transpose).collect::<Result<_>>()?;
    table.build(&files, &task.settings, threads, |_| {})?.encode()
}
