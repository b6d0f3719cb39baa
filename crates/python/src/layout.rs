//! Where each version of CPython keeps what heft reads. The offsets are the same on x86-64 and arm64.

/// The minor versions of Python 3 whose layouts are known.
pub const OLDEST: u8 = 9;
pub const NEWEST: u8 = 15;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version {
    pub minor: u8,
    pub is_free_threaded: bool,
}

impl Version {
    pub fn pack(self) -> u64 {
        u64::from(self.minor) | u64::from(self.is_free_threaded) << 8
    }

    pub fn unpack(word: u64) -> Self {
        Self { minor: word as u8, is_free_threaded: word >> 8 & 1 != 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub version: Version,
    /// How much longer than 16 bytes an object's header is.
    pub(crate) longer_header: u16,
    pub state: StateLayout,
    pub frame: FrameLayout,
    pub(crate) code: CodeLayout,
}

/// `PyThreadState`.
#[derive(Clone, Copy, Debug)]
pub struct StateLayout {
    /// The thread's `pthread_t`.
    pub thread: u16,
    /// The innermost frame, or in 3.11 and 3.12 the `_PyCFrame` that has it.
    pub frame: u16,
    pub frame_in_c_frame: Option<u16>,
}

/// `_PyInterpreterFrame`, and before 3.11 `PyFrameObject`. Each is the offset of an aligned word.
#[derive(Clone, Copy, Debug)]
pub struct FrameLayout {
    pub code: u16,
    pub caller: u16,
    pub instruction: u16,
    /// The word with the frame's owner, or whatever else says that C called it.
    pub flags: u16,
    /// The bits of those two words that matter.
    pub instruction_mask: u64,
    pub flags_mask: u64,
    /// Up to the end of the last of them.
    pub bytes: u16,
}

/// `PyCodeObject`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CodeLayout {
    pub name: u16,
    pub file: u16,
    pub lines: u16,
    pub first_line: u16,
    pub first_traceable: u16,
    /// From 3.11 the bytecode starts here.
    pub size: u16,
}

impl Layout {
    pub fn of(version: Version) -> Option<Self> {
        let Version { minor, is_free_threaded } = version;
        if !(if is_free_threaded { 13 } else { OLDEST }..=NEWEST).contains(&minor) {
            return None;
        }
        let longer_header = if is_free_threaded { 16 } else { 0 };
        let (thread, frame, frame_in_c_frame) = match minor {
            9 | 10 => (176, 24, None),
            11 => (152, 56, Some(8)),
            12 => (136, 56, Some(0)),
            13 | 14 => (152, 72, None),
            _ => (176, 72, None),
        };
        let state = StateLayout { thread, frame, frame_in_c_frame };
        let mut layout =
            Self { version, longer_header, state, frame: FrameLayout::of(version), code: CodeLayout::of(minor) };
        let CodeLayout { name, file, lines, first_line, first_traceable, size } = &mut layout.code;
        for offset in [name, file, lines, first_line, first_traceable, size] {
            *offset += longer_header;
        }
        layout.code.size += if layout.has_bytecode_for_each_thread() { 8 } else { 0 };
        Some(layout)
    }

    #[inline(always)]
    pub(crate) fn has_bytecode_for_each_thread(&self) -> bool {
        self.version.is_free_threaded && self.version.minor >= 14
    }

    /// Where a `PyTypeObject` has `tp_dealloc`.
    pub fn deallocator(&self) -> u16 {
        48 + self.longer_header
    }
}

impl FrameLayout {
    fn of(Version { minor, is_free_threaded }: Version) -> Self {
        const INTEGER: u64 = u32::MAX as u64;
        let byte = |number: u32| 0xff_u64 << (8 * number);
        let (code, caller, instruction, flags, flags_mask) = match minor {
            9 => (32, 24, 104, 104, 0),
            10 => (32, 24, 96, 96, 0),
            11 => (32, 48, 56, 64, byte(4)),
            12 | 13 => (0, 8, 56, 64, byte(6)),
            _ if is_free_threaded => (0, 8, 56, 72, byte(6) | INTEGER),
            _ => (0, 8, 56, 72, byte(2)),
        };
        let instruction_mask = if minor < 11 { INTEGER } else { u64::MAX };
        Self { code, caller, instruction, flags, instruction_mask, flags_mask, bytes: flags + 8 }
    }
}

impl CodeLayout {
    fn of(minor: u8) -> Self {
        let (first_line, first_traceable, size) = match minor {
            // These have no qualified name.
            9 | 10 => return Self { name: 112, file: 104, lines: 120, first_line: 40, first_traceable: 0, size: 176 },
            11 => (72, 168, 184),
            12 => (68, 176, 192),
            13 => (68, 184, 200),
            _ => (68, 192, 208),
        };
        Self { name: 128, file: 112, lines: 136, first_line, first_traceable, size }
    }
}
