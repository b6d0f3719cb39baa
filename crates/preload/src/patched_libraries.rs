//! The libraries that have been patched: where their stubs are, and which of their code maps memory for an allocator.
//!
//! A fork inherits the patches, and so this table too. It changes only at start-up and under the loader's lock.

use core::ptr::NonNull;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicU64, AtomicUsize};

use heft_wire::patch::MAX_MAPPERS;

use crate::loader::Object;
use crate::sys;

const MAX_PLANS: usize = 64;

/// One plan's. Valid as all zeroes, which is a free place.
pub struct Applied {
    /// [`Object::name`].
    library: AtomicUsize,
    code_start: AtomicU64,
    stubs: [AtomicUsize; 2],
    mappers: [[AtomicU64; 2]; MAX_MAPPERS],
}

// SAFETY: it is made of atomic numbers.
static APPLIED: [Applied; MAX_PLANS] = unsafe { core::mem::zeroed() };
static USED: AtomicUsize = AtomicUsize::new(0);

fn used() -> &'static [Applied] {
    &APPLIED[..USED.load(Acquire).min(MAX_PLANS)]
}

/// Whether a call came from a function by which a patched allocator maps memory.
pub fn is_mapper(return_address: u64) -> bool {
    let holds = |[start, end]: &[AtomicU64; 2]| (start.load(Relaxed)..end.load(Relaxed)).contains(&return_address);
    used().iter().any(|applied| applied.mappers.iter().any(holds))
}

pub fn free_place() -> Option<&'static Applied> {
    let (index, place) = APPLIED.iter().enumerate().find(|(_, place)| place.library.load(Relaxed) == 0)?;
    USED.fetch_max(index + 1, Release);
    Some(place)
}

impl Applied {
    pub fn fill(&self, object: &Object, (stubs, bytes): (NonNull<u8>, usize), mappers: &[[u64; 2]; MAX_MAPPERS]) {
        self.library.store(object.name as usize, Relaxed);
        self.code_start.store(object.code().start, Relaxed);
        self.stubs[0].store(stubs.as_ptr() as usize, Relaxed);
        self.stubs[1].store(bytes, Relaxed);
        // The start comes first, so that no reader sees a range from 0.
        for (own, &offset) in self.mappers.as_flattened().iter().zip(mappers.as_flattened()) {
            own.store(object.bias.wrapping_add(offset), Release);
        }
    }
}

/// Unmaps the stubs of libraries that have gone. `new` has just been loaded, perhaps in the place of one of them.
pub fn forget_unloaded(new: &Object) {
    for applied in used() {
        let (library, code) = (applied.library.load(Relaxed), applied.code_start.load(Relaxed));
        if library == 0 || (library != new.name as usize && Object::name_at(code) == Some(library)) {
            continue;
        }
        for bound in applied.mappers.as_flattened().iter().rev() {
            bound.store(0, Release);
        }
        if let Some(stubs) = NonNull::new(applied.stubs[0].load(Relaxed) as *mut u8) {
            // SAFETY: only the library's code led there.
            unsafe { sys::unmap(stubs, applied.stubs[1].load(Relaxed)) };
        }
        applied.library.store(0, Relaxed);
    }
}
