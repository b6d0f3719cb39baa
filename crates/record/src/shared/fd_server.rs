//! The socket that hands the region to programs which cannot open it under `/proc`.
//!
//! Its thread also holds the robust futex by which programs learn that the recorder has died.

use std::io::{self, IoSlice};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::{AtomicU32, Ordering::Release};
use std::sync::{Arc, mpsc};
use std::thread;

use heft_wire::TOKEN_LENGTH;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::net::{
    self, AddressFamily, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags, Shutdown, SocketAddrUnix,
    SocketFlags, SocketType,
};

use super::plan_file::PlanFile;

/// Anyone can connect, so callers that say nothing must neither block the others nor pile up.
const MAX_SILENT_CALLERS: usize = 128;

/// A parallel build in a sandbox can have many processes connecting at once.
const BACKLOG: i32 = 1024;

pub struct FdServer(Arc<OwnedFd>);

impl FdServer {
    pub fn open(
        name: &str,
        token: String,
        region: Arc<OwnedFd>,
        plans: Arc<PlanFile>,
        futex: &'static AtomicU32,
    ) -> io::Result<Self> {
        let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
        let listener = Arc::new(net::socket_with(AddressFamily::UNIX, SocketType::SEQPACKET, flags, None)?);
        net::bind(&listener, &SocketAddrUnix::new_abstract_name(name.as_bytes())?)?;
        net::listen(&listener, BACKLOG)?;
        let (server, (sender, is_held)) = (Self(listener.clone()), mpsc::channel());
        thread::Builder::new().name("fd-server".into()).spawn(move || {
            _ = sender.send(hold_until_death(futex));
            serve(&listener, token.as_bytes(), &region, &plans);
        })?;
        is_held.recv().map_err(io::Error::other)?.map(|()| server)
    }
}

impl Drop for FdServer {
    fn drop(&mut self) {
        _ = net::shutdown(&self.0, Shutdown::Both);
    }
}

/// Has the kernel mark `futex` when this thread ends.
///
/// A robust `pthread_mutex_t` would do the same, but keeps pointers beside the futex, where programs could change them.
fn hold_until_death(futex: &'static AtomicU32) -> io::Result<()> {
    // The kernel's list head (first entry, the futex's offset from an entry, a pending entry), and then the one entry.
    let list: &mut [usize; 4] = Box::leak(Box::default());
    let (head, entry) = (&raw const list[0] as usize, &raw const list[3] as usize);
    *list = [entry, (futex.as_ptr() as usize).wrapping_sub(entry), 0, head];
    futex.store(rustix::thread::gettid().as_raw_pid() as u32, Release);
    // SAFETY: the list is well formed and never freed, and this thread uses no robust mutex of libc's.
    match unsafe { libc::syscall(libc::SYS_set_robust_list, list.as_ptr(), 3 * size_of::<usize>()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

fn serve(listener: &OwnedFd, token: &[u8], region: &OwnedFd, plans: &PlanFile) {
    let mut callers: Vec<OwnedFd> = Vec::new();
    loop {
        let mut watched: Vec<_> =
            [listener].into_iter().chain(&callers).map(|fd| PollFd::new(fd, PollFlags::IN)).collect();
        if poll(&mut watched, None).is_ok() && watched[0].revents().contains(PollFlags::HUP) {
            return;
        }
        callers.extend(net::accept_with(listener, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK));
        callers.retain(|caller| answer(caller, token, region, plans) == Err(Errno::AGAIN));
        callers.drain(..callers.len().saturating_sub(MAX_SILENT_CALLERS));
    }
}

/// Gives a caller who knows the token its pid as the recorder sees it, and the region, or the plans if it asks for those.
fn answer(caller: &OwnedFd, token: &[u8], region: &OwnedFd, plans: &PlanFile) -> Result<(), Errno> {
    let mut offered = [0; TOKEN_LENGTH + 1];
    let (length, _) = net::recv(caller, &mut offered, RecvFlags::empty())?;
    // The comparison takes the same time wherever the tokens differ.
    if offered.iter().zip(token).fold(0, |difference, (a, b)| difference | a ^ b) != 0 {
        return Err(Errno::ACCESS);
    }
    let pid = net::sockopt::socket_peercred(caller)?.pid.as_raw_pid().to_ne_bytes();
    let plans = (length > TOKEN_LENGTH).then(|| plans.open_for_reading()).transpose().map_err(|_| Errno::IO)?;
    let (descriptors, mut space) =
        ([plans.as_ref().unwrap_or(region).as_fd()], [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))]);
    let mut control = SendAncillaryBuffer::new(&mut space);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    net::sendmsg(caller, &[IoSlice::new(&pid)], &mut control, SendFlags::NOSIGNAL).map(|_| ())
}
