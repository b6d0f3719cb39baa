//! A running process's memory.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::FileExt;

use heft_procfs::process;

use super::{Refusal, Tracee};

/// Tied to one program: after an exec, every access fails.
pub struct Memory {
    file: File,
    auxiliary_vector: Vec<u8>,
}

impl Memory {
    pub fn open(pid: u32) -> Result<Self, Refusal> {
        let refusal = |cause: std::io::Error| match cause.kind() {
            ErrorKind::PermissionDenied => Refusal::NotPermitted,
            _ if crate::shared::is_gone(pid) => Refusal::Gone,
            _ => Refusal::System("open its memory", cause),
        };
        let file = process::open_memory(pid).map_err(refusal)?;
        // Two recorders at once would each map a copy of the library.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(Refusal::Interrupted);
        }
        Ok(Self { file, auxiliary_vector: process::auxiliary_vector(pid).map_err(refusal)? })
    }

    /// What the kernel told the program at its start.
    pub fn auxiliary(&self, key: u64) -> Option<u64> {
        let (words, _) = self.auxiliary_vector.as_chunks::<8>();
        words.chunks_exact(2).find(|pair| pair[0] == key.to_ne_bytes()).map(|pair| u64::from_ne_bytes(pair[1]))
    }

    /// The kernel fills the auxiliary vector in late in an exec.
    pub fn is_starting(&self) -> bool {
        self.auxiliary_vector.iter().all(|&byte| byte == 0)
    }

    /// Whether a thread still runs this program. The kernel gives each new one 16 random bytes.
    pub fn is_that_of(&self, tracee: &Tracee) -> bool {
        let Some(address) = self.auxiliary(libc::AT_RANDOM) else { return false };
        self.read::<[u8; 16]>(address)
            .is_some_and(|random| tracee.read::<[u8; 16]>(address).is_ok_and(|it| it == random))
    }

    pub fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.file.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub fn read<T: object::Pod>(&self, address: u64) -> Option<T> {
        object::pod::from_bytes(&self.bytes(address, size_of::<T>())?).ok().map(|(value, _)| *value)
    }

    /// The `index`th of an array.
    pub fn element<T: object::Pod>(&self, array: u64, index: u64) -> Option<T> {
        self.read(array.wrapping_add(index.wrapping_mul(size_of::<T>() as u64)))
    }
}
