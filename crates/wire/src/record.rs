//! Records: runs of 64-bit words, the first of which holds a [`Kind`] and a stamp.
//!
//! A record never crosses a chunk. `text` below is a word with a length in bytes, then the bytes, padded to a word.

/// The most bytes of text in one record.
pub const MAX_TEXT: usize = 3072;
/// The most return addresses in one [`Kind::Stack`] record. A deeper change takes several.
pub const MAX_FRAMES: usize = 256;
/// The words of a [`Kind::NextChunk`] record, which a writer always leaves room for.
pub const LINK_WORDS: usize = 2;

/// A [`Kind`], or one of those that were added after its variants were released.
#[doc(hidden)]
pub trait AnyKind: Copy {
    /// The first word of a record.
    fn head(self, stamp: u64) -> u64;
}

macro_rules! kinds {
    ($(#[$meta:meta])* $kind:ident { $($(#[$doc:meta])* $name:ident = $code:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum $kind { $($(#[$doc])* $name = $code,)* }

        impl AnyKind for $kind {
            #[inline(always)]
            fn head(self, stamp: u64) -> u64 {
                stamp << 8 | self as u64
            }
        }

        impl $kind {
            #[inline(always)]
            pub fn of(head: u64) -> Option<Self> {
                match head as u8 {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }
        }
    };
}

kinds! {
    /// What a record says. Each comment lists the words after the first.
    Kind {
        /// `chunk`: the buffer goes on there.
        NextChunk = 1,
        /// `StackChange, addresses...`: the stack of the events that follow, as a change to the buffer's last, root first.
        /// Its stamp is just after the last change to the process's libraries, so that it is read after that change.
        Stack = 2,
        /// `address, NewBlock`. Published before the block is returned.
        Allocate = 3,
        /// `address`. Published before the block is released.
        Free = 4,
        /// `address`. Published before `realloc`, which may release the block; one of the next two follows.
        ResizeBegin = 5,
        /// `address, NewBlock`: the old block is gone. The address is 0 if no recorded block replaces it.
        ResizeEnd = 6,
        /// The old block stands.
        ResizeFailed = 7,
        /// `address, length`: anonymous memory of the program's own.
        Map = 8,
        /// `address, length`. Published before `munmap`, and after any other mapping replaces the range.
        Unmap = 9,
        /// `address, length`. Published before `mremap`; one of the next two follows.
        RemapBegin = 10,
        /// `address, length, stays`: where the range went, and whether the old one stays mapped as well.
        RemapEnd = 11,
        /// The old range stands.
        RemapFailed = 12,
        /// `parent's process key, text`: the arguments, each ended by a zero. A fork has none, and an exec no parent.
        /// Above the key's 32 bits is the number of the fork.
        ProcessStart = 13,
        /// `tid`: the buffer belongs to this thread from now on.
        ThreadStart = 14,
        /// `tid, text`.
        ThreadName = 15,
        /// `start, end, load bias, text (build id), text (path)`.
        LibraryLoaded = 16,
        /// `start`.
        LibraryUnloaded = 17,
        /// `text`: a path given to `dlopen`.
        LibraryOpening = 18,
        /// `pid, text`: that process is about to run this program. A pid of 0 is the writer's own.
        Exec = 19,
        /// `pid`.
        ExecFailed = 20,
        /// The process has begun to exit. As a request, it keeps its memory while the recorder looks.
        Exiting = 21,
        /// `stamp`: the thread has been waiting for the recorder since then.
        Waited = 22,
        /// A library was loaded with `RTLD_DEEPBIND`, and its calls to the allocator cannot be seen.
        DeepBindUnseen = 23,
        /// The thread waits until the recorder has read this far. Unpublished, it ends a request.
        Question = 24,
        /// `address, length`: anonymous memory that an allocator has mapped.
        AllocatorMap = 25,
    }
}

kinds! {
    /// The records that only snapshots need.
    #[doc(hidden)]
    PagesKind {
        /// `bytes, token`: RSS may be at a peak, and is about to fall by this much. It is always a request, and the token
        /// tells it from the process's others.
        Releasing = 26,
        /// `address, length`: these pages are about to be given back, whoever mapped them.
        Discard = 27,
        /// `address, length`: a shared mapping of a file, or System V memory.
        SharedMap = 28,
        /// `size`: what `malloc_usable_size` has told the program.
        UsableSize = 29,
    }
}

kinds! {
    /// The record that says which blocks a child inherits.
    #[doc(hidden)]
    ForkKind {
        /// `number`: the process is about to fork. The child's `ProcessStart` has the same number.
        Forking = 40,
    }
}

kinds! {
    /// The records about patched functions.
    #[doc(hidden)]
    PatchKind {
        /// As [`Kind::LibraryLoaded`]: none of the library's code has run, and it waits for its plans. It is always a request.
        Inspect = 48,
        /// `library key, plan's number, Outcome`.
        Patched = 49,
        /// An allocator has freed blocks without naming them.
        HeapDestroyed = 50,
        /// `address, size, arena`: a pool hands this out, on the buffer's last stack. The arena is 0 if it is not known.
        Piece = 51,
        /// `address`. Published before the pool has the piece back.
        PieceFreed = 52,
        /// `arena`: the same, for all of its pieces.
        ArenaEmptied = 53,
        /// `address`. Published before a pool resizes the piece; the next one follows.
        PieceResizing = 54,
        /// `address, size, arena`: what replaces it, as in `Piece`. The address is 0 if the old piece stands.
        PieceResized = 55,
    }
}

kinds! {
    /// The records about CPython.
    #[doc(hidden)]
    PythonKind {
        /// `version, _PyRuntime, PyCode_Type, counts of freed code, start and length of the evaluator`. Each process
        /// that has Python says so, and no code object is known before that.
        Interpreter = 80,
        /// `NoFrames, minor version`.
        Unreadable = 81,
        /// `start of the main stack, offset, offset`: a thread's state is at one of these from its `pthread_t`.
        StateOffsets = 82,
        /// `return address`: it lies in a part of the evaluator that has been split off.
        Evaluator = 83,
        /// `number, offset, text`: a part of one of the next code object's three texts.
        Text = 84,
        /// `address, first line, first position, bytes in a character of the name, and of the file`.
        Code = 85,
        /// `address`. Published before the code object is freed.
        CodeFreed = 86,
        /// `StackChange, frames of two words...`: as [`Kind::Stack`], for the thread's Python frames.
        Stack = 87,
        /// `address`: that of the thread's state from now on, or 0.
        State = 88,
    }
}

kinds! {
    /// The records of a scan at exit.
    #[doc(hidden)]
    ScanKind {
        /// `ExitStage, tid, stack pointer, six registers`: the thread's state as the program left it, on the buffer's last
        /// stack. The registers are those that a callee must preserve.
        ExitPoint = 72,
        /// The thread waits until its process has been read. It is always a request.
        AwaitScan = 73,
    }
}

/// How far a process has come on its way out.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStage {
    /// The program has called `exit`.
    Called,
    /// glibc has called `exit`, as it does when `main` returns.
    CalledByGlibc,
    /// The program's destructors have run.
    Destroyed,
    /// The program has called `_exit`.
    Immediate,
}

impl ExitStage {
    pub const ALL: [Self; 4] = [Self::Called, Self::CalledByGlibc, Self::Destroyed, Self::Immediate];
}

/// The first word of a record.
#[inline(always)]
pub const fn head(kind: Kind, stamp: u64) -> u64 {
    stamp << 8 | kind as u64
}

#[inline(always)]
pub const fn stamp_of(head: u64) -> u64 {
    head >> 8
}

/// The words that `length` bytes of text take, with their length.
pub const fn text_words(length: usize) -> usize {
    1 + length.div_ceil(8)
}

/// The second word of a [`Kind::Stack`] record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackChange {
    /// How many frames of the last stack stay, counted from the root.
    pub kept: u32,
    /// How many addresses follow.
    pub added: u16,
    /// The root is not the thread's first frame. Only read when no frame is kept.
    pub truncated: bool,
}

impl StackChange {
    #[inline(always)]
    pub const fn pack(self) -> u64 {
        self.kept as u64 | (self.added as u64) << 32 | (self.truncated as u64) << 48
    }

    #[inline(always)]
    pub const fn unpack(word: u64) -> Self {
        Self { kept: word as u32, added: (word >> 32) as u16, truncated: word >> 48 != 0 }
    }
}

/// Which stack a block was allocated on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackChoice {
    /// That of the buffer's last [`Kind::Stack`] record.
    Last,
    /// The same, which the thread will call by this number from now on.
    Remembered(u8),
    Recalled(u8),
}

/// The last word of a record that brings a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NewBlock {
    /// Less than 2⁴⁸, as addresses are.
    pub size: u64,
    pub stack: StackChoice,
}

impl NewBlock {
    #[inline(always)]
    pub const fn pack(self) -> u64 {
        self.size << 16
            | match self.stack {
                StackChoice::Last => 0,
                StackChoice::Remembered(number) => 0x100 | number as u64,
                StackChoice::Recalled(number) => 0x200 | number as u64,
            }
    }

    #[inline(always)]
    pub const fn unpack(word: u64) -> Self {
        let stack = match word & 0x300 {
            0 => StackChoice::Last,
            0x100 => StackChoice::Remembered(word as u8),
            _ => StackChoice::Recalled(word as u8),
        };
        Self { size: word >> 16, stack }
    }
}
