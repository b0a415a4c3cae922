//! Stopping a program before each of its file operations, and deciding what becomes of it.
//!
//! A seccomp filter hands the calls over. Unlike a preloaded library it sees those that bypass libc, and it needs no
//! privilege.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::path::Path;
use std::process::{Command, Output};
use std::sync::mpsc;
use std::thread;

use super::operation::{CALLS, Operation};

#[derive(Clone, Copy, Debug)]
pub enum Verdict {
    Proceed,
    /// With this `errno`, and no effect.
    Fail(i32),
    Kill,
}

/// Runs a program to its end, and asks `judge` before each of its operations within `root`.
pub fn run(command: &mut Command, root: &Path, judge: impl FnMut(Operation) -> Verdict) -> Output {
    supervise(|| command.output(), root, judge).unwrap().unwrap()
}

/// Fails on kernels before 5.5, under emulators, and where a process may not read its child's memory.
pub fn check_support() -> io::Result<()> {
    let mut has_read_a_path = false;
    let judge = |operation: Operation| {
        has_read_a_path |= operation.path == Path::new("/dev/zero");
        Verdict::Proceed
    };
    supervise(|| Command::new("sh").args(["-c", ": </dev/zero"]).output(), Path::new("/"), judge)??;
    if has_read_a_path { Ok(()) } else { Err(io::Error::other("a child's memory cannot be read")) }
}

fn supervise<T: Send>(
    work: impl FnOnce() -> T + Send,
    root: &Path,
    mut judge: impl FnMut(Operation) -> Verdict,
) -> io::Result<T> {
    thread::scope(|scope| {
        // A filter stays with a thread and its children for good, so it gets a thread of its own.
        let (sender, receiver) = mpsc::channel();
        let worker = scope.spawn(move || {
            sender.send(filter_this_thread()?).unwrap();
            Ok(work())
        });
        // If `judge` panics, closing the listener lets the program go.
        if let Ok(listener) = receiver.recv() {
            while !worker.is_finished() {
                let Some(stopped) = next_call(&listener) else { continue };
                let operation = Operation::of(&stopped).filter(|operation| operation.path.starts_with(root));
                answer(&listener, &stopped, operation.map_or(Verdict::Proceed, &mut judge))?;
            }
        }
        worker.join().unwrap()
    })
}

/// Returns the descriptor on which the calls arrive.
fn filter_this_thread() -> io::Result<OwnedFd> {
    let step = |code: u32, k: u32, jt: usize| libc::sock_filter { code: code as u16, jt: jt as u8, jf: 0, k };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for (position, (number, ..)) in CALLS.iter().enumerate() {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, *number as u32, CALLS.len() - position));
    }
    steps.extend([libc::SECCOMP_RET_ALLOW, libc::SECCOMP_RET_USER_NOTIF].map(|action| step(libc::BPF_RET, action, 0)));
    let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    // SAFETY: the program outlives the call, whose result is a new descriptor or negative.
    unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_u64, 0_u64, 0_u64, 0_u64);
        match libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) {
            ..0 => Err(io::Error::last_os_error()),
            listener => Ok(OwnedFd::from_raw_fd(listener as i32)),
        }
    }
}

/// `None` if there is none for a moment.
fn next_call(listener: &OwnedFd) -> Option<libc::seccomp_notif> {
    let mut waiting = libc::pollfd { fd: listener.as_raw_fd(), events: libc::POLLIN, revents: 0 };
    // SAFETY: both structs are plain integers, and of the types that the calls fill.
    unsafe {
        let mut stopped: libc::seccomp_notif = std::mem::zeroed();
        libc::poll(&raw mut waiting, 1, 10);
        let is_ready = waiting.revents & libc::POLLIN != 0;
        (is_ready && libc::ioctl(waiting.fd, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut stopped) == 0).then_some(stopped)
    }
}

fn answer(listener: &OwnedFd, stopped: &libc::seccomp_notif, verdict: Verdict) -> io::Result<()> {
    let (error, flags) = match verdict {
        Verdict::Proceed => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
        Verdict::Fail(errno) => (-errno, 0),
        Verdict::Kill => {
            // SAFETY: it takes no pointer. The thread is our child's, and is waiting for this answer.
            unsafe { libc::kill(stopped.pid as i32, libc::SIGKILL) };
            return Ok(());
        }
    };
    let mut response = libc::seccomp_notif_resp { id: stopped.id, val: 0, error, flags };
    // SAFETY: the struct is of the type that the call reads.
    let sent = unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response) };
    let failure = io::Error::last_os_error();
    // A thread that has died since needs no answer.
    if sent == 0 || failure.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(failure) }
}
