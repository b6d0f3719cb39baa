//! What a call of a patched function means.

/// In place of an argument's position. No function is patched that has more than six.
pub const NO_ARGUMENT: u8 = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Action {
    Allocate,
    /// The size comes first, and the function calls no other entry. So a block that is no sample needs only a jump.
    AllocateDirectly,
    /// As `posix_memalign`. `block` is where the result goes.
    AllocateInto,
    /// As `strdup`: the result is a string, whose length gives the size.
    Duplicate,
    Resize,
    /// As `xallocx`: the argument after the size is how much more would be welcome, and the result is the new size.
    ResizeInPlace,
    Free,
    /// As `mi_heap_destroy`: it frees blocks, and does not say which.
    DestroyHeap,
    /// As `mmap`, `munmap`, `mremap` and `sbrk`, which an allocator may define too.
    Map,
    Unmap,
    Remap,
    MoveBreak,
    /// Of a pool. It frees `block` if it has one, and returns a piece if it has a size. With neither it empties `arena`.
    Pool,
}

/// Arguments are given by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Call {
    pub action: Action,
    pub size: u8,
    pub count: u8,
    pub block: u8,
    pub arena: u8,
    /// How many arguments the function has.
    pub arity: u8,
    /// Its callers may rely on more than the usual registers, so the hook must keep them all.
    pub keeps_registers: bool,
    /// A call is among the moved instructions.
    pub moves_call: bool,
}
