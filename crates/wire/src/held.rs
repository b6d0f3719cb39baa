//! Which libraries the recorder holds already, so that a process which has no others need not wait for it.

use core::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// More than the tools of a large build have between them.
const SLOTS: usize = 256;
/// A hash may be in any of this many slots. A new one pushes out the oldest of them.
const WAYS: usize = 4;

/// A cache of hashes. A library that has dropped out of it only costs a wait. All zeroes is empty.
#[repr(C)]
pub struct HeldLibraries([[AtomicU64; WAYS]; SLOTS / WAYS]);

pub(crate) fn hash(name: &[u8], build_id: &[u8]) -> u64 {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29);
    name.iter().chain(build_id).fold(name.len() as u64, mix)
}

impl HeldLibraries {
    /// The library's hash, and where that may be. One without a build id has none.
    fn place(&self, name: &[u8], build_id: &[u8]) -> Option<(u64, &[AtomicU64; WAYS])> {
        let hash = hash(name, build_id);
        (!build_id.is_empty()).then(|| (hash.max(1), &self.0[hash as usize % self.0.len()]))
    }

    pub fn contains(&self, name: &[u8], build_id: &[u8]) -> bool {
        self.place(name, build_id).is_some_and(|(hash, ways)| ways.iter().any(|way| way.load(Relaxed) == hash))
    }

    /// For the recorder alone.
    pub fn insert(&self, name: &[u8], build_id: &[u8]) {
        if let Some((hash, ways)) = self.place(name, build_id).filter(|_| !self.contains(name, build_id)) {
            let mut newer = hash;
            for way in ways {
                newer = way.swap(newer, Relaxed);
            }
        }
    }

    pub fn clear(&self) {
        for way in self.0.as_flattened() {
            way.store(0, Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_library_is_known_by_its_name_and_its_build_id() {
        let held = HeldLibraries([const { [const { AtomicU64::new(0) }; WAYS] }; SLOTS / WAYS]);
        held.insert(b"libc.so", b"12");
        held.insert(b"plain.so", b"");
        let others: [(&[u8], &[u8]); 4] =
            [(b"libc.so", b"13"), (b"libm.so", b"12"), (b"libc.so1", b"2"), (b"plain.so", b"")];
        assert!(held.contains(b"libc.so", b"12") && others.iter().all(|(name, id)| !held.contains(name, id)));
        held.clear();
        assert!(!held.contains(b"libc.so", b"12"));
    }
}
