//! Plans for patching a library's functions. The recorder works them out, and the library applies them.
//!
//! They hold machine code, so they are not in the region, where any recorded process could change them. They are in a
//! file of their own, which only the recorder may write: each [`Plan`], followed by its [`Patch`]es.

mod call;
mod code;

pub use call::{Action, Call, NO_ARGUMENT};
pub use code::{Fixup, FixupKind, MAX_FIXUPS, MAX_MOVED, MovedCode, branch_offset};

/// After the region's name, in the name of the file of plans. The socket gives that file for one more byte after the token.
pub const FILE_SUFFIX: &str = "-plans";
/// The most bytes of a function that a patch moves.
pub const MAX_REPLACED: usize = 24;
/// The most ranges in [`Plan::mappers`].
pub const MAX_MAPPERS: usize = 16;
/// In place of a plan's number, in a report on all the plans of a library.
pub const ALL_PLANS: u32 = u32::MAX;

/// Names a library in the file of plans.
pub fn library_key(name: &[u8], build_id: &[u8]) -> u64 {
    crate::held::hash(name, build_id)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Purpose {
    /// A file without a build id has been replaced by one with nothing to patch.
    Nothing,
    Allocator,
    /// The functions that `--hook` names.
    Pool,
    /// No patches: the library calls a shared allocator by its own names, so that one must be patched.
    Importer,
}

/// One allocator in one library. All of its patches are applied, or none.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Plan {
    /// A [`library_key`].
    pub library: u64,
    pub number: u32,
    /// The number of the first plan that was made together with this one. A library's last group is the valid one.
    pub group: u32,
    pub purpose: Purpose,
    /// 0 for an allocator that cannot be patched.
    pub patch_count: u32,
    /// The starts and ends of the functions by which the allocator maps memory, as the file numbers them.
    pub mappers: [[u64; 2]; MAX_MAPPERS],
}

/// A jump over the first bytes of a function, and the code that does their work elsewhere.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Patch {
    /// Where the jump goes, as the file numbers it.
    pub address: u64,
    pub call: Call,
    pub moved: MovedCode,
    /// What the file has at the address. Anything else there means that another tool came first.
    pub replaced: [u8; MAX_REPLACED],
    pub replaced_length: u32,
    /// 1 if the function has only names that heft hooks anyway when the allocator is shared.
    pub has_only_standard_names: u32,
}

/// What became of a plan in one process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Outcome {
    Applied,
    /// The plan has no patches.
    Refused,
    /// The process could not get the file of plans.
    PlansUnreadable,
    CodeDiffers,
    NotWritable,
    /// No memory could be mapped within reach of a jump.
    NoRoom,
    ThreadsRunning,
    /// A call is among the moved instructions, and a shadow stack would not have its return address.
    ShadowStack,
}

impl Outcome {
    pub fn of(word: u64) -> Option<Self> {
        use Outcome::*;
        let all = [Applied, Refused, PlansUnreadable, CodeDiffers, NotWritable, NoRoom, ThreadsRunning, ShadowStack];
        all.into_iter().find(|&outcome| outcome as u64 == word)
    }
}

// Without padding, every byte of them can be written to the file.
const _: () = assert!(size_of::<Plan>() == 24 + 16 * MAX_MAPPERS);
const _: () = assert!(size_of::<Patch>() == 24 + size_of::<MovedCode>() + MAX_REPLACED);

/// Gives `write` the bytes that stand for a plan in the file.
pub fn encode(plan: &Plan, patches: &[Patch], mut write: impl FnMut(&[u8])) {
    // SAFETY: neither type has padding.
    unsafe {
        write(core::slice::from_raw_parts(core::ptr::from_ref(plan).cast(), size_of::<Plan>()));
        write(core::slice::from_raw_parts(patches.as_ptr().cast(), size_of_val(patches)));
    }
}

/// The plans in a file. One that is still being written ends the list.
///
/// # Safety
/// The bytes must be aligned to a word, and be the start of what [`encode`] gave.
pub unsafe fn decode(mut bytes: &[u8]) -> impl Iterator<Item = (&Plan, &[Patch])> + Clone {
    core::iter::from_fn(move || {
        let (plan, rest) = bytes.split_at_checked(size_of::<Plan>())?;
        // SAFETY: the caller vouches for the contents, and the sizes of both types are whole words.
        unsafe {
            let (plan, patches) = (&*plan.as_ptr().cast::<Plan>(), rest.as_ptr().cast::<Patch>());
            bytes = rest.get(plan.patch_count as usize * size_of::<Patch>()..)?;
            Some((plan, core::slice::from_raw_parts(patches, plan.patch_count as usize)))
        }
    })
}
