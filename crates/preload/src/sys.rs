//! System calls, made directly: libc's wrappers set `errno`, may be cancelled, and may be another library's hooks.

use core::ffi::CStr;
use core::ptr::{NonNull, from_mut, from_ref};
use core::sync::atomic::AtomicU32;

use crate::arch::syscall;

const HERE: usize = libc::AT_FDCWD as usize;

pub fn page_size() -> usize {
    // SAFETY: the kernel always supplies this entry, so errno is left alone.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

pub fn pid() -> u32 {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_getpid, []) as u32 }
}

pub fn parent_pid() -> u32 {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_getppid, []) as u32 }
}

/// The kernel's id for a thread, as glibc remembers it. Unlike `gettid`, it is the same in a `vfork` child.
///
/// # Safety
/// The thread must not have been joined.
pub unsafe fn tid_of(thread: libc::pthread_t) -> u32 {
    let Some(clock_of) = crate::next::THREAD_CLOCK.find() else {
        // SAFETY: no arguments. Without libpthread, heft hears of no thread but the running one.
        return unsafe { syscall(libc::SYS_gettid, []) as u32 };
    };
    let mut clock = !0;
    // SAFETY: the caller vouches for the thread.
    unsafe { clock_of(thread, &mut clock) };
    // A thread's CPU clock is named by the complement of its id, above three bits of kind.
    !(clock >> 3) as u32
}

pub fn thread_has_ended(pid: u32, tid: u32) -> bool {
    // SAFETY: signal 0 only checks that the thread exists.
    unsafe { syscall(libc::SYS_tgkill, [pid as usize, tid as usize, 0]) == -(libc::ESRCH as isize) }
}

pub fn yield_now() {
    // SAFETY: no arguments.
    unsafe { syscall(libc::SYS_sched_yield, []) };
}

pub fn monotonic_nanoseconds() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is valid. This clock cannot fail, and libc reads it without entering the kernel.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Whether the word at a non-zero `address` can be read.
pub fn is_readable(address: u64) -> bool {
    // SAFETY: the kernel copies the signal set in before it rejects the operation, so nothing changes. Sandboxes allow
    // this call, and it needs no descriptor.
    unsafe { syscall(libc::SYS_rt_sigprocmask, [usize::MAX, address as usize, 0, 8]) == -(libc::EINVAL as isize) }
}

/// Whether the aligned word at `address` can be written.
pub fn is_writable(address: u64) -> bool {
    let operation = (libc::FUTEX_WAKE_OP | libc::FUTEX_PRIVATE_FLAG) as usize;
    let (nobody, add_zero) = (0_u32, (libc::FUTEX_OP_ADD as usize) << 28);
    // SAFETY: the kernel adds zero atomically, and no thread waits on these words.
    unsafe { syscall(libc::SYS_futex, [from_ref(&nobody) as usize, operation, 0, 0, address as usize, add_zero]) >= 0 }
}

/// Returns the old mask.
pub fn replace_signal_mask(mask: u64) -> u64 {
    let mut old = 0_u64;
    let arguments = [libc::SIG_SETMASK as usize, from_ref(&mask) as usize, from_mut(&mut old) as usize, 8];
    // SAFETY: both sets have the kernel's size.
    unsafe { syscall(libc::SYS_rt_sigprocmask, arguments) };
    old
}

/// Sleeps while `word` is `expected`, for a tenth of a second at most. Works between processes.
pub fn futex_wait(word: &AtomicU32, expected: u32) {
    let limit = libc::timespec { tv_sec: 0, tv_nsec: 100_000_000 };
    let arguments = [word.as_ptr() as usize, libc::FUTEX_WAIT as usize, expected as usize, from_ref(&limit) as usize];
    // SAFETY: both pointers are valid.
    unsafe { syscall(libc::SYS_futex, arguments) };
}

pub fn futex_wake_one(word: &AtomicU32) {
    // SAFETY: the pointer is valid.
    unsafe { syscall(libc::SYS_futex, [word.as_ptr() as usize, libc::FUTEX_WAKE as usize, 1]) };
}

/// For a futex of glibc's.
pub fn futex_wake_private(word: &AtomicU32) {
    let operation = (libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG) as usize;
    // SAFETY: the pointer is valid.
    unsafe { syscall(libc::SYS_futex, [word.as_ptr() as usize, operation, 1]) };
}

fn map(bytes: usize, flags: i32, descriptor: isize) -> Option<NonNull<u8>> {
    // The right to write implies reading. Asked for alone, it keeps heft's memory from merging with the program's
    // mappings, and lets the recorder tell them apart.
    let protection = libc::PROT_WRITE as usize;
    // SAFETY: a new mapping at an address of the kernel's choice disturbs nothing.
    let address = unsafe { syscall(libc::SYS_mmap, [0, bytes, protection, flags as usize, descriptor as usize, 0]) };
    NonNull::new(address.max(0) as *mut u8)
}

/// Zeroed memory of heft's own.
pub fn map_private(bytes: usize) -> Option<NonNull<u8>> {
    map(bytes, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE, -1)
}

/// Zeroed memory of heft's own, which is zeroed again in a forked child.
pub fn map_wiped_on_fork(bytes: usize) -> Option<NonNull<u8>> {
    let memory = map_private(bytes)?;
    // SAFETY: the memory is new, and the caller expects the wiping.
    unsafe {
        // A huge page would make all of it resident, however sparse its use.
        advise(memory, bytes, libc::MADV_NOHUGEPAGE);
        advise(memory, bytes, libc::MADV_WIPEONFORK).then_some(memory)
    }
}

/// # Safety
/// Nothing may use the range afterwards.
pub unsafe fn unmap(start: NonNull<u8>, bytes: usize) {
    // SAFETY: the caller vouches for the range.
    unsafe { syscall(libc::SYS_munmap, [start.as_ptr() as usize, bytes]) };
}

/// # Safety
/// The range must be heft's own, and its users ready for what the advice does.
pub unsafe fn advise(start: NonNull<u8>, bytes: usize, advice: i32) -> bool {
    // SAFETY: the caller vouches for the range.
    unsafe { syscall(libc::SYS_madvise, [start.as_ptr() as usize, bytes, advice as usize]) == 0 }
}

/// Changes the protection of the page that holds `address`.
///
/// # Safety
/// The page must keep every right that something relies on.
pub unsafe fn protect_page(address: usize, protection: i32) -> bool {
    // SAFETY: the caller vouches for the protection.
    unsafe { syscall(libc::SYS_mprotect, [address & !(page_size() - 1), 1, protection as usize]) == 0 }
}

pub fn can_read_file(path: &CStr) -> bool {
    // SAFETY: the path ends in a zero.
    unsafe { syscall(libc::SYS_faccessat, [HERE, path.as_ptr() as usize, libc::R_OK as usize]) == 0 }
}

pub fn read_link<'a>(path: &CStr, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let arguments = [HERE, path.as_ptr() as usize, buffer.as_mut_ptr() as usize, buffer.len()];
    // SAFETY: the path ends in a zero, and the length is the buffer's.
    buffer.get(..usize::try_from(unsafe { syscall(libc::SYS_readlinkat, arguments) }).ok()?)
}

/// Of the path itself, not of what it links to.
pub fn link_status(path: &CStr) -> Option<libc::stat> {
    // SAFETY: zeroes are valid, the path ends in a zero, and libc's structure is the kernel's.
    unsafe {
        let mut status: libc::stat = core::mem::zeroed();
        let arguments =
            [HERE, path.as_ptr() as usize, from_mut(&mut status) as usize, libc::AT_SYMLINK_NOFOLLOW as usize];
        (syscall(libc::SYS_newfstatat, arguments) == 0).then_some(status)
    }
}

pub fn rename(from: &CStr, to: &CStr) -> bool {
    // SAFETY: the paths end in zeroes.
    unsafe { syscall(libc::SYS_renameat, [HERE, from.as_ptr() as usize, HERE, to.as_ptr() as usize]) == 0 }
}

pub fn unlink(path: &CStr) {
    // SAFETY: the path ends in a zero.
    unsafe { syscall(libc::SYS_unlinkat, [HERE, path.as_ptr() as usize, 0]) };
}

pub fn file_size_limit() -> u64 {
    let mut limits = [u64::MAX; 2];
    // SAFETY: the kernel writes two words.
    unsafe { syscall(libc::SYS_prlimit64, [0, libc::RLIMIT_FSIZE as usize, 0, limits.as_mut_ptr() as usize]) };
    limits[0]
}

/// Ends in a zero.
pub fn thread_name() -> [u8; 16] {
    let mut name = [0; 16];
    // SAFETY: the kernel writes sixteen bytes.
    unsafe { syscall(libc::SYS_prctl, [libc::PR_GET_NAME as usize, name.as_mut_ptr() as usize]) };
    name
}

pub fn write_to_stderr(text: &[u8]) {
    // SAFETY: the length is the slice's.
    unsafe { syscall(libc::SYS_write, [2, text.as_ptr() as usize, text.len()]) };
}

/// Repeats a call that a signal interrupted.
fn retrying(mut call: impl FnMut() -> isize) -> isize {
    loop {
        let result = call();
        if result != -(libc::EINTR as isize) {
            return result;
        }
    }
}

/// A descriptor that lives only while heft connects, or writes a dump.
pub struct Descriptor(usize);

impl Descriptor {
    fn new(result: isize) -> Option<Self> {
        usize::try_from(result).ok().map(Self)
    }

    /// One that its owner will close.
    pub fn borrowed(number: i32) -> Option<core::mem::ManuallyDrop<Self>> {
        Self::new(number as isize).map(core::mem::ManuallyDrop::new)
    }

    pub fn open(path: &CStr, flags: i32) -> Option<Self> {
        let arguments = [HERE, path.as_ptr() as usize, (flags | libc::O_CLOEXEC) as usize, 0o644];
        // SAFETY: the path ends in a zero.
        Self::new(retrying(|| unsafe { syscall(libc::SYS_openat, arguments) }))
    }

    /// Returns 0 at the end, and after an error.
    pub fn read(&self, buffer: &mut [u8]) -> usize {
        // SAFETY: the length is the buffer's.
        retrying(|| unsafe { syscall(libc::SYS_read, [self.0, buffer.as_mut_ptr() as usize, buffer.len()]) }).max(0)
            as usize
    }

    /// If not all can be written, the file is emptied.
    pub fn write_all_or_nothing(&self, mut bytes: &[u8]) -> bool {
        // SAFETY: the length is the slice's.
        let write = |bytes: &[u8]| unsafe { syscall(libc::SYS_write, [self.0, bytes.as_ptr() as usize, bytes.len()]) };
        while !bytes.is_empty() {
            let written @ 1.. = retrying(|| write(bytes)) else {
                // SAFETY: no pointers.
                unsafe { syscall(libc::SYS_ftruncate, [self.0, 0]) };
                return false;
            };
            bytes = &bytes[written as usize..];
        }
        true
    }

    /// For a directory.
    pub fn for_each_name(&self, mut visit: impl FnMut(&[u8])) {
        let mut buffer = [0_u8; 1024];
        // SAFETY: the length is the buffer's.
        let list = |buffer: &mut [u8]| unsafe {
            syscall(libc::SYS_getdents64, [self.0, buffer.as_mut_ptr() as usize, buffer.len()])
        };
        while let length @ 1.. = list(&mut buffer) {
            let mut entries = &buffer[..length as usize];
            // An entry has its length at byte 16, and its name from byte 19.
            while let Some((entry, rest)) = entries
                .get(16..18)
                .and_then(|size| entries.split_at_checked(u16::from_ne_bytes([size[0], size[1]]).into()))
            {
                visit(CStr::from_bytes_until_nul(&entry[19..]).unwrap_or_default().to_bytes());
                entries = rest;
            }
        }
    }

    /// Connects to the abstract socket `name`.
    pub fn connect(name: &[u8]) -> Option<Self> {
        let mut address = libc::sockaddr_un { sun_family: libc::AF_UNIX as _, sun_path: [0; 108] };
        for (to, &from) in address.sun_path.get_mut(1..=name.len())?.iter_mut().zip(name) {
            *to = from as _;
        }
        let length = size_of::<libc::sa_family_t>() + 1 + name.len();
        let kind = (libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC) as usize;
        // SAFETY: no pointers.
        let socket = Self::new(unsafe { syscall(libc::SYS_socket, [libc::AF_UNIX as usize, kind]) })?;
        // SAFETY: the length lies within the address.
        let connect = || unsafe { syscall(libc::SYS_connect, [socket.0, from_ref(&address) as usize, length]) };
        (retrying(connect) == 0).then_some(socket)
    }

    pub fn send(&self, bytes: &[u8]) -> bool {
        let arguments = [self.0, bytes.as_ptr() as usize, bytes.len(), libc::MSG_NOSIGNAL as usize];
        // SAFETY: the length is the slice's.
        retrying(|| unsafe { syscall(libc::SYS_sendto, arguments) }) == bytes.len() as isize
    }

    /// Receives a number, and the descriptor that comes with it.
    pub fn receive(&self) -> Option<(u32, Self)> {
        #[repr(C)]
        struct Control(libc::cmsghdr, i32);
        let mut number = 0_u32;
        let mut data = libc::iovec { iov_base: from_mut(&mut number).cast(), iov_len: size_of::<u32>() };
        // SAFETY: zeroes are valid for these C structures.
        let (mut control, mut message): (Control, libc::msghdr) = unsafe { core::mem::zeroed() };
        (message.msg_iov, message.msg_iovlen) = (&raw mut data, 1);
        (message.msg_control, message.msg_controllen) = ((&raw mut control).cast(), size_of::<Control>());
        let arguments = [self.0, from_mut(&mut message) as usize, libc::MSG_CMSG_CLOEXEC as usize];
        // SAFETY: the message points at buffers of the lengths that it gives.
        let received = retrying(|| unsafe { syscall(libc::SYS_recvmsg, arguments) });
        (received > 0 && control.0.cmsg_type == libc::SCM_RIGHTS).then(|| (number, Self(control.1 as usize)))
    }

    /// Maps the whole file, shared, and gives its size.
    pub fn map(&self) -> Option<(NonNull<u8>, usize)> {
        // SAFETY: no pointers.
        let bytes = usize::try_from(unsafe { syscall(libc::SYS_lseek, [self.0, 0, libc::SEEK_END as usize]) }).ok()?;
        Some((map(bytes, libc::MAP_SHARED, self.0 as isize)?, bytes))
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own.
        unsafe { syscall(libc::SYS_close, [self.0]) };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_probe_tells_readable_pages_from_others() {
        let page = map_private(1).unwrap().as_ptr() as usize;
        assert!(is_readable(page as u64));
        // SAFETY: nothing uses the page.
        assert!(unsafe { protect_page(page, libc::PROT_NONE) });
        assert!(!is_readable(page as u64));
        assert!(!is_readable(u64::MAX - 7));
    }

    #[test]
    fn glibc_remembers_the_kernels_thread_id() {
        crate::next::resolve();
        assert!(crate::next::THREAD_CLOCK.find().is_some());
        // SAFETY: the thread is the running one.
        std::thread::spawn(|| unsafe { assert_eq!(tid_of(libc::pthread_self()), libc::gettid() as u32) })
            .join()
            .unwrap();
    }
}
