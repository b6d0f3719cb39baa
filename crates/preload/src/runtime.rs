//! What a `no_std` shared object must supply itself.

#[link(name = "c")]
unsafe extern "C" {}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    crate::sys::write_to_stderr(b"heft: internal error in libheft.so\n");
    // SAFETY: abort has no preconditions.
    unsafe { libc::abort() }
}

// The prebuilt `core` names a personality routine. It is never reached, and an exported one would catch the exceptions
// of a Rust program.
core::arch::global_asm!(".globl rust_eh_personality", ".hidden rust_eh_personality", "rust_eh_personality:", "ret");

/// Defines functions that the compiler calls, as symbols that only this library sees.
///
/// Left to the loader they would bind to a sanitizer's, which crash if heft starts while the sanitizer is starting, and
/// would take heft's memory for the program's. The accesses are volatile, or the loops would become calls again.
macro_rules! define_hidden {
    ($($name:literal => $function:ident;)*) => {$(
        core::arch::global_asm!(
            ".pushsection .text",
            concat!(".globl ", $name),
            concat!(".hidden ", $name),
            ".balign 4",
            concat!($name, ":"),
            ".cfi_startproc",
            concat!(jump_instruction!(), " {}"),
            ".cfi_endproc",
            ".popsection",
            sym $function,
        );
    )*};
}

define_hidden! {
    "memcpy" => copy;
    "memmove" => copy;
    "memset" => fill;
    "memcmp" => compare;
    "bcmp" => compare;
    "strlen" => length;
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct UnalignedWord(usize);

unsafe extern "C" fn copy(to: *mut u8, from: *const u8, bytes: usize) -> *mut u8 {
    const WORD: usize = size_of::<UnalignedWord>();
    // SAFETY: the caller vouches for both ranges. Where they overlap, each byte is read before it is overwritten.
    unsafe {
        let copy_byte = |at| to.add(at).write_volatile(from.add(at).read_volatile());
        if to.addr().wrapping_sub(from.addr()) < bytes {
            for at in (0..bytes).rev() {
                copy_byte(at);
            }
            return to;
        }
        for at in 0..bytes / WORD {
            to.cast::<UnalignedWord>().add(at).write_volatile(from.cast::<UnalignedWord>().add(at).read_volatile());
        }
        for at in bytes - bytes % WORD..bytes {
            copy_byte(at);
        }
    }
    to
}

unsafe extern "C" fn fill(to: *mut u8, byte: i32, bytes: usize) -> *mut u8 {
    for at in 0..bytes {
        // SAFETY: the caller vouches for the range.
        unsafe { to.add(at).write_volatile(byte as u8) };
    }
    to
}

unsafe extern "C" fn compare(left: *const u8, right: *const u8, bytes: usize) -> i32 {
    // SAFETY: the caller vouches for both ranges.
    let difference = |at| unsafe { i32::from(left.add(at).read_volatile()) - i32::from(right.add(at).read_volatile()) };
    (0..bytes).map(difference).find(|&difference| difference != 0).unwrap_or(0)
}

unsafe extern "C" fn length(text: *const u8) -> usize {
    // SAFETY: the caller vouches that a zero ends the text.
    (0..).take_while(|&at| unsafe { text.add(at).read_volatile() } != 0).count()
}
