//! Paths and descriptors.

use core::ffi::CStr;
use core::ptr::{NonNull, from_mut, from_ref};

use super::gate::{REFUSED, syscall};
use super::memory::{map, map_with};
use crate::seccomp;

const HERE: usize = libc::AT_FDCWD as usize;
const FILE_MODE: usize = 0o644;

/// True also if a seccomp filter forbids asking.
pub fn can_read_file(path: &CStr) -> bool {
    // SAFETY: the path ends in a zero.
    matches!(unsafe { syscall(libc::SYS_faccessat, [HERE, path.as_ptr() as usize, libc::R_OK as usize]) }, 0 | REFUSED)
}

/// `None` if it does not fit, or has no path from the root.
pub fn working_directory(buffer: &mut [u8]) -> Option<&[u8]> {
    // SAFETY: the length is the buffer's.
    let length_with_zero = unsafe { syscall(libc::SYS_getcwd, [buffer.as_mut_ptr() as usize, buffer.len()]) };
    buffer.get(..usize::try_from(length_with_zero - 1).ok()?).filter(|path| path.starts_with(b"/"))
}

/// Whether the program's seccomp filters let heft create a file and write to it.
pub fn may_write_files() -> bool {
    // Stands for an address, a length and a descriptor.
    const ANY: usize = 0x1000;
    let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC | libc::O_CLOEXEC;
    seccomp::allows(libc::SYS_openat, &[HERE, ANY, flags as usize, FILE_MODE])
        && seccomp::allows(libc::SYS_write, &[ANY; 3])
}

pub fn may_rename() -> bool {
    seccomp::allows(libc::SYS_renameat, &[HERE, 1, HERE, 1])
}

pub fn read_link<'a>(path: &CStr, buffer: &'a mut [u8]) -> Option<&'a [u8]> {
    let arguments = [HERE, path.as_ptr() as usize, buffer.as_mut_ptr() as usize, buffer.len()];
    // SAFETY: the path ends in a zero, and the length is the buffer's.
    buffer.get(..usize::try_from(unsafe { syscall(libc::SYS_readlinkat, arguments) }).ok()?)
}

/// Of the path itself, not of what it links to.
pub fn is_dev_zero(descriptor: i32) -> bool {
    // SAFETY: zeroes are valid, and libc's structure is the kernel's. A failed call leaves the zeroes.
    let status = unsafe {
        let mut status: libc::stat = core::mem::zeroed();
        syscall(libc::SYS_fstat, [descriptor as usize, from_mut(&mut status) as usize]);
        status
    };
    status.st_mode & libc::S_IFMT == libc::S_IFCHR && status.st_rdev == libc::makedev(1, 5)
}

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

/// Repeats a call that a signal interrupted.
fn retrying(mut call: impl FnMut() -> isize) -> isize {
    loop {
        let result = call();
        if result != -(libc::EINTR as isize) {
            return result;
        }
    }
}

/// A descriptor that lives only while heft connects, reads unwind tables or writes a dump.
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
        let arguments = [HERE, path.as_ptr() as usize, (flags | libc::O_CLOEXEC) as usize, FILE_MODE];
        // SAFETY: the path ends in a zero.
        Self::new(retrying(|| unsafe { syscall(libc::SYS_openat, arguments) }))
    }

    /// Returns 0 at the end, and after an error.
    pub fn read(&self, buffer: &mut [u8]) -> usize {
        // SAFETY: the length is the buffer's.
        retrying(|| unsafe { syscall(libc::SYS_read, [self.0, buffer.as_mut_ptr() as usize, buffer.len()]) }).max(0)
            as usize
    }

    /// Returns whether all of `buffer` was filled.
    pub fn read_at(&self, offset: u64, mut buffer: &mut [u8]) -> bool {
        // SAFETY: no pointers.
        if unsafe { syscall(libc::SYS_lseek, [self.0, offset as usize, libc::SEEK_SET as usize]) } < 0 {
            return false;
        }
        while !buffer.is_empty() {
            let length @ 1.. = self.read(buffer) else { return false };
            buffer = &mut buffer[length..];
        }
        true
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
        let bytes = self.size()?;
        Some((map(bytes, libc::MAP_SHARED, self.0 as isize)?, bytes))
    }

    pub fn map_for_reading(&self) -> Option<(NonNull<u8>, usize)> {
        let bytes = self.size()?;
        Some((map_with(0, bytes, libc::PROT_READ, 0, self.0 as isize)?, bytes))
    }

    fn size(&self) -> Option<usize> {
        // SAFETY: no pointers.
        usize::try_from(unsafe { syscall(libc::SYS_lseek, [self.0, 0, libc::SEEK_END as usize]) }).ok()
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own.
        unsafe { syscall(libc::SYS_close, [self.0]) };
    }
}
