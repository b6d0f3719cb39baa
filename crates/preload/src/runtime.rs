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
