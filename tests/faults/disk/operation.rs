//! A stopped system call as an operation on a file.

use std::ffi::{CStr, OsStr};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Open,
    Create,
    Read,
    Map,
    Stat,
    List,
    Lock,
    Write,
    Sync,
    Rename,
    Unlink,
    /// Of an owner, a mode or an extended attribute.
    Attribute,
}

impl Kind {
    /// Whether a full disk can refuse it. A file system that allocates late says so only at the sync.
    pub fn needs_space(self) -> bool {
        matches!(self, Self::Create | Self::Write | Self::Sync | Self::Rename)
    }
}

/// Which arguments of a call name its file.
#[derive(Clone, Copy)]
pub enum Names {
    Descriptor(usize),
    #[cfg(target_arch = "x86_64")]
    Path,
    /// A folder's descriptor, and a path from there.
    PathAt,
}

pub const CALLS: &[(libc::c_long, Kind, Names)] = &[
    (libc::SYS_openat, Kind::Open, Names::PathAt),
    (libc::SYS_mkdirat, Kind::Create, Names::PathAt),
    (libc::SYS_read, Kind::Read, Names::Descriptor(0)),
    (libc::SYS_pread64, Kind::Read, Names::Descriptor(0)),
    (libc::SYS_mmap, Kind::Map, Names::Descriptor(4)),
    (libc::SYS_statx, Kind::Stat, Names::PathAt),
    (libc::SYS_newfstatat, Kind::Stat, Names::PathAt),
    (libc::SYS_fstat, Kind::Stat, Names::Descriptor(0)),
    (libc::SYS_readlinkat, Kind::Stat, Names::PathAt),
    (libc::SYS_getdents64, Kind::List, Names::Descriptor(0)),
    (libc::SYS_flock, Kind::Lock, Names::Descriptor(0)),
    (libc::SYS_write, Kind::Write, Names::Descriptor(0)),
    (libc::SYS_writev, Kind::Write, Names::Descriptor(0)),
    (libc::SYS_pwrite64, Kind::Write, Names::Descriptor(0)),
    (libc::SYS_copy_file_range, Kind::Write, Names::Descriptor(2)),
    (libc::SYS_fsync, Kind::Sync, Names::Descriptor(0)),
    (libc::SYS_fdatasync, Kind::Sync, Names::Descriptor(0)),
    (libc::SYS_renameat, Kind::Rename, Names::PathAt),
    (libc::SYS_renameat2, Kind::Rename, Names::PathAt),
    (libc::SYS_unlinkat, Kind::Unlink, Names::PathAt),
    (libc::SYS_fchmod, Kind::Attribute, Names::Descriptor(0)),
    (libc::SYS_fchown, Kind::Attribute, Names::Descriptor(0)),
    (libc::SYS_flistxattr, Kind::Attribute, Names::Descriptor(0)),
    (libc::SYS_fgetxattr, Kind::Attribute, Names::Descriptor(0)),
    (libc::SYS_fsetxattr, Kind::Attribute, Names::Descriptor(0)),
    (libc::SYS_fremovexattr, Kind::Attribute, Names::Descriptor(0)),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Kind::Create, Names::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_readlink, Kind::Stat, Names::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, Kind::Rename, Names::Path),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, Kind::Unlink, Names::Path),
];

#[derive(Clone, Debug)]
pub struct Operation {
    pub kind: Kind,
    /// Absolute.
    pub path: PathBuf,
}

impl Operation {
    /// `None` if the call is about no file, or its thread has gone.
    pub fn of(stopped: &libc::seccomp_notif) -> Option<Self> {
        let (thread, arguments) = (PathBuf::from(format!("/proc/{}", stopped.pid)), stopped.data.args);
        let &(_, kind, names) = CALLS.iter().find(|(number, ..)| *number == i64::from(stopped.data.nr))?;
        let opened = |descriptor: i32| {
            let link = if descriptor == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{descriptor}") };
            fs::read_link(thread.join(link)).ok()
        };
        let text_at = |address: u64| {
            let mut bytes = [0; libc::PATH_MAX as usize];
            File::open(thread.join("mem")).ok()?.read_at(&mut bytes, address).ok()?;
            Some(OsStr::from_bytes(CStr::from_bytes_until_nul(&bytes).ok()?.to_bytes()).to_owned())
        };
        let path = match names {
            Names::Descriptor(position) => opened(arguments[position] as i32)?,
            #[cfg(target_arch = "x86_64")]
            Names::Path => opened(libc::AT_FDCWD)?.join(text_at(arguments[0])?),
            Names::PathAt => opened(arguments[0] as i32)?.join(text_at(arguments[1])?),
        };
        let creates = kind == Kind::Open && arguments[2] as i32 & libc::O_CREAT != 0;
        Some(Self { kind: if creates { Kind::Create } else { kind }, path })
    }
}
