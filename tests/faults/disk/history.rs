//! What a power cut could leave, at each moment of a run.
//!
//! Nothing is assumed but what `fsync` promises. Until its folder is synced, a name may stand for any file that it has
//! stood for since the last time, or for none, whatever became of other names. Until a file is synced, it may hold any
//! of its contents since the last time, also cut short or with zeros for the end.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::scene::{Contents, paths_in};

type Inode = u64;

/// A folder's contents just before an operation, by their paths within it.
struct Moment {
    /// A folder has no bytes.
    entries: BTreeMap<PathBuf, (Inode, Option<Vec<u8>>)>,
    /// What the operation syncs.
    synced: Option<PathBuf>,
}

pub struct History {
    root: PathBuf,
    moments: Vec<Moment>,
    /// An open file's inode is not used again.
    held: BTreeMap<Inode, File>,
}

impl History {
    /// All that is in the folder now counts as synced.
    pub fn of(root: &Path) -> Self {
        let mut history = Self { root: root.to_owned(), moments: Vec::new(), held: BTreeMap::new() };
        history.record(None);
        history
    }

    /// Notes how things are now, and what is about to be synced.
    pub fn record(&mut self, synced: Option<&Path>) {
        let within = |path: &Path| path.strip_prefix(&self.root).unwrap().to_owned();
        let entries = paths_in(&self.root).into_iter().map(|path| {
            let inode = path.metadata().unwrap().ino();
            self.held.entry(inode).or_insert_with(|| File::open(&path).unwrap());
            (within(&path), (inode, path.is_file().then(|| fs::read(&path).unwrap())))
        });
        self.moments.push(Moment { entries: entries.collect(), synced: synced.map(within) });
    }

    pub fn syncs(&self) -> Vec<usize> {
        (0..self.moments.len()).filter(|&moment| self.moments[moment].synced.is_some()).collect()
    }

    /// The states that a cut could leave at any moment, and at the last, if the sync at `omitted` had no effect.
    pub fn states(&self, omitted: Option<usize>) -> [BTreeSet<Contents>; 2] {
        let (mut doubts, mut any, mut last) = (Doubts::default(), BTreeSet::new(), BTreeSet::new());
        for (number, moment) in self.moments.iter().enumerate() {
            doubts.observe(moment, number == 0);
            last = doubts.states();
            any.extend(last.iter().cloned());
            if let Some(path) = moment.synced.as_ref().filter(|_| omitted != Some(number)) {
                doubts.sync(path, moment);
            }
        }
        [any, last]
    }
}

/// What the disk may hold.
#[derive(Default)]
struct Doubts {
    names: BTreeMap<PathBuf, BTreeSet<Option<Inode>>>,
    files: BTreeMap<Inode, BTreeSet<Vec<u8>>>,
    /// The bytes that each file was last seen with.
    seen: BTreeMap<Inode, Vec<u8>>,
}

impl Doubts {
    fn observe(&mut self, Moment { entries, .. }: &Moment, is_synced: bool) {
        for (path, (inode, bytes)) in entries {
            let unborn = || (!is_synced).then_some(None).into_iter().collect();
            self.names.entry(path.clone()).or_insert_with(unborn).insert(Some(*inode));
            let Some(bytes) = bytes.as_ref().filter(|&bytes| self.seen.get(inode) != Some(bytes)) else { continue };
            self.seen.insert(*inode, bytes.clone());
            let (versions, half) = (self.files.entry(*inode).or_default(), &bytes[..bytes.len() / 2]);
            versions.insert(bytes.clone());
            if !is_synced {
                versions.extend([Vec::new(), half.to_vec(), [half, &vec![0; bytes.len() - half.len()]].concat()]);
            }
        }
        for (_, inodes) in self.names.iter_mut().filter(|(path, _)| !entries.contains_key(*path)) {
            inodes.insert(None);
        }
    }

    fn sync(&mut self, path: &Path, Moment { entries, .. }: &Moment) {
        if let Some((inode, Some(bytes))) = entries.get(path) {
            self.files.insert(*inode, [bytes.clone()].into());
        }
        for (name, inodes) in self.names.iter_mut().filter(|(name, _)| name.parent() == Some(path)) {
            *inodes = [entries.get(name).map(|(inode, _)| *inode)].into();
        }
    }

    fn states(&self) -> BTreeSet<Contents> {
        let mut states = BTreeSet::from([Contents::new()]);
        // Backwards, so that a folder comes after all that it may take with it.
        for (name, inodes) in self.names.iter().rev() {
            let outcomes = |state: &Contents, inode: Option<Inode>| match inode.map(|inode| self.files.get(&inode)) {
                None => vec![state.clone().into_iter().filter(|(path, _)| !path.starts_with(name)).collect()],
                Some(None) => vec![state.clone()],
                Some(Some(versions)) => {
                    let with = |bytes: &Vec<u8>| state.clone().into_iter().chain([(name.clone(), bytes.clone())]);
                    versions.iter().map(|bytes| with(bytes).collect()).collect()
                }
            };
            states = states.iter().flat_map(|state| inodes.iter().flat_map(|&inode| outcomes(state, inode))).collect();
        }
        states
    }
}
