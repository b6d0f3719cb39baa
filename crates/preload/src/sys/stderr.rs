//! Descriptor 2, which belongs to the program.

use core::ptr::from_mut;

use super::gate::syscall;

const STDERR: usize = libc::STDERR_FILENO as usize;
/// A message is dropped rather than hold the program up for longer.
const LONGEST_WAIT: libc::timespec = libc::timespec { tv_sec: 1, tv_nsec: 0 };

/// The file's device, its inode, and its time of birth or 0. A new file often gets the inode of one just deleted.
pub fn stderr_identity() -> Option<[u64; 3]> {
    // SAFETY: zeroes are valid, and libc's structures are the kernel's. A failed `statx` leaves the zeroes.
    unsafe {
        let (mut status, mut more): (libc::stat, libc::statx) = core::mem::zeroed();
        if syscall(libc::SYS_fstat, [STDERR, from_mut(&mut status) as usize]) != 0 {
            return None;
        }
        if status.st_mode & libc::S_IFMT == libc::S_IFREG {
            let (path, flags, wanted) =
                (c"".as_ptr() as usize, libc::AT_EMPTY_PATH as usize, libc::STATX_BTIME as usize);
            syscall(libc::SYS_statx, [STDERR, path, flags, wanted, from_mut(&mut more) as usize]);
        }
        Some([status.st_dev, status.st_ino, (more.stx_btime.tv_sec as u64) << 32 | u64::from(more.stx_btime.tv_nsec)])
    }
}

/// False for a pipe that stays full, and for one without a reader, which would kill the program with `SIGPIPE`.
pub fn stderr_takes_output() -> bool {
    let (mut poll, mut limit) = (libc::pollfd { fd: STDERR as i32, events: libc::POLLOUT, revents: 0 }, LONGEST_WAIT);
    // SAFETY: both pointers are valid.
    let result = unsafe { syscall(libc::SYS_ppoll, [from_mut(&mut poll) as usize, 1, from_mut(&mut limit) as usize]) };
    result < 0 || poll.revents == libc::POLLOUT
}

pub fn write_to_stderr(text: &[u8]) {
    // SAFETY: the length is the slice's.
    unsafe { syscall(libc::SYS_write, [STDERR, text.as_ptr() as usize, text.len()]) };
}
