//! The code that heft has one thread of the process run, on x86-64.
//!
//! It blocks signals, makes a socket pair, and looks there once for the region and the library. If heft has put them
//! there, it maps the library and calls it. Either way it then restores every register and the signal mask, and
//! resumes what the thread was doing. It does not use `rt_sigreturn`, which would forget how long a sleep has left.

use std::arch::global_asm;
use std::mem::offset_of;

use heft_wire::attach::Request;
use libc::user_regs_struct as Registers;

use super::tracee::{ERESTART_RESTARTBLOCK, ERESTARTNOHAND, ERESTARTNOINTR, ERESTARTSYS};
use super::{Image, Memory, Refusal, Tracee};

/// A function may keep data this far under its stack pointer.
const RED_ZONE: u64 = 128;
const SYSCALL_BYTES: u64 = 2;
/// A mapping that holds a [`Scratch`], the vector registers and a stack.
const SCRATCH_BYTES: usize = 128 << 10;
const VECTORS_AT: usize = 4096;
/// All that compiled code may change: x87, SSE, AVX, MPX, AVX-512 and APX.
const VECTOR_STATE: u32 = 0xff | 1 << 19;

/// All that is put on the thread's own stack, which may be small.
#[repr(C)]
#[derive(Default)]
struct Frame {
    all_signals: u64,
    signal_mask: u64,
    pending: u64,
    /// The kernel's `struct sigaction`: the handler, the flags and two more words.
    action: [u64; 4],
    /// Whether the thread was in a call that a signal handler may interrupt.
    is_interruptible: u64,
    /// `SA_RESTART` if a handler with that flag restarts the call, or 0 if every handler interrupts it.
    restart_flag: u64,
    /// In the order in which they are popped.
    registers: [u64; 14],
    rax: u64,
    flags: u64,
    rip: u64,
}

#[repr(C)]
struct Scratch {
    sockets: [i32; 2],
    header: libc::msghdr,
    buffer: libc::iovec,
    control: libc::cmsghdr,
    region: i32,
    library: i32,
    /// These five are the [`Image`]'s.
    base: u64,
    data_start: u64,
    data_in_file: u64,
    end: u64,
    entry: u64,
    answer: u64,
    request: Request,
}

// `rbx` holds the frame and `rbp` the scratch memory.
global_asm!(
    ".pushsection .rodata",
    ".globl heft_stub_start, heft_stub_end",
    ".hidden heft_stub_start, heft_stub_end",
    "heft_stub_start:",
    "mov rbx, rsp",
    "mov edi, {SIG_SETMASK}; mov rsi, rbx; lea rdx, [rbx + {signal_mask}]; mov r10d, 8",
    "mov eax, {rt_sigprocmask}; syscall",
    "xor edi, edi; mov esi, {SCRATCH_BYTES}; mov edx, {DATA}; mov r10d, {ANONYMOUS}; or r8, -1; xor r9d, r9d",
    "mov eax, {mmap}; syscall",
    "test rax, rax; js 6f",
    "mov rbp, rax",
    "mov edi, {AF_UNIX}; mov esi, {SOCKET_KIND}; xor edx, edx; mov r10, rbp",
    "mov eax, {socketpair}; syscall",
    "test rax, rax; js 5f",
    // heft fills in the scratch memory here, and then sends its message.
    "mov edi, [rbp]; lea rsi, [rbp + {header}]; mov edx, {RECEIVING}",
    "mov eax, {recvmsg}; syscall",
    "test rax, rax; jle 4f",
    "mov r12, [rbp + {base}]",
    "test r12, r12; jnz 2f",
    "xor edi, edi; mov rsi, [rbp + {end}]; mov edx, {CODE}; mov r10d, {MAP_PRIVATE}; mov r8d, [rbp + {library}]",
    "mov eax, {mmap}; syscall",
    "test rax, rax; js 3f",
    "mov r12, rax",
    "mov rdi, [rbp + {data_start}]; sub rsi, rdi; add rdi, r12",
    "mov edx, {DATA}; or r10d, {MAP_FIXED}; mov r9, [rbp + {data_in_file}]",
    "mov eax, {mmap}; syscall",
    "test rax, rax; jns 2f",
    "mov rdi, r12; mov rsi, [rbp + {end}]",
    "mov eax, {munmap}; syscall",
    "jmp 3f",
    // Call the library.
    "2: mov eax, {VECTOR_STATE}; xor edx, edx; xsave64 [rbp + {VECTORS_AT}]",
    "lea rdi, [rbp + {request}]; mov rsi, r12; mov edx, [rbp + {region}]; add r12, [rbp + {entry}]",
    "lea rsp, [rbp + {SCRATCH_BYTES}]; cld; call r12; mov rsp, rbx",
    "mov [rbp + {answer}], al",
    "mov eax, {VECTOR_STATE}; xor edx, edx; xrstor64 [rbp + {VECTORS_AT}]",
    // Answer. Both ends are still open, so there can be no SIGPIPE.
    "3: mov edi, [rbp + {region}]; mov eax, {close}; syscall",
    "mov edi, [rbp + {library}]; mov eax, {close}; syscall",
    "mov edi, [rbp]; lea rsi, [rbp + {answer}]; mov edx, 1",
    "mov eax, {write}; syscall",
    "4: mov edi, [rbp]; mov eax, {close}; syscall",
    "mov edi, [rbp + 4]; mov eax, {close}; syscall",
    "5: mov rdi, rbp; mov esi, {SCRATCH_BYTES}",
    "mov eax, {munmap}; syscall",
    // A signal that has come meanwhile interrupts the thread's call, if it would have.
    "6: mov r10d, 8",
    "cmp qword ptr [rbx + {is_interruptible}], 0; je 8f",
    "lea rdi, [rbx + {pending}]; mov esi, r10d",
    "mov eax, {rt_sigpending}; syscall",
    "mov r12, [rbx + {signal_mask}]; not r12; and r12, [rbx + {pending}]",
    "7: bsf rdi, r12; jz 8f",
    "btr r12, rdi; inc edi; xor esi, esi; lea rdx, [rbx + {action}]",
    "mov eax, {rt_sigaction}; syscall",
    "cmp qword ptr [rdx], {SIG_IGN}; jbe 7b",
    "mov rax, [rdx + 8]; test rax, [rbx + {restart_flag}]; jnz 7b",
    "mov qword ptr [rbx + {saved_rax}], -{EINTR}; add qword ptr [rbx + {saved_rip}], {SYSCALL_BYTES}",
    // Resume.
    "8: mov edi, {SIG_SETMASK}; lea rsi, [rbx + {signal_mask}]; xor edx, edx",
    "mov eax, {rt_sigprocmask}; syscall",
    "add rsp, {registers}",
    "pop r15; pop r14; pop r13; pop r12; pop r11; pop r10; pop r9; pop r8",
    "pop rbp; pop rdi; pop rsi; pop rdx; pop rcx; pop rbx; pop rax; popfq",
    "ret {RED_ZONE}",
    "heft_stub_end:",
    ".popsection",
    signal_mask = const offset_of!(Frame, signal_mask),
    pending = const offset_of!(Frame, pending),
    action = const offset_of!(Frame, action),
    is_interruptible = const offset_of!(Frame, is_interruptible),
    restart_flag = const offset_of!(Frame, restart_flag),
    registers = const offset_of!(Frame, registers),
    saved_rax = const offset_of!(Frame, rax),
    saved_rip = const offset_of!(Frame, rip),
    header = const offset_of!(Scratch, header),
    region = const offset_of!(Scratch, region),
    library = const offset_of!(Scratch, library),
    base = const offset_of!(Scratch, base),
    data_start = const offset_of!(Scratch, data_start),
    data_in_file = const offset_of!(Scratch, data_in_file),
    end = const offset_of!(Scratch, end),
    entry = const offset_of!(Scratch, entry),
    answer = const offset_of!(Scratch, answer),
    request = const offset_of!(Scratch, request),
    close = const libc::SYS_close,
    mmap = const libc::SYS_mmap,
    munmap = const libc::SYS_munmap,
    recvmsg = const libc::SYS_recvmsg,
    rt_sigaction = const libc::SYS_rt_sigaction,
    rt_sigpending = const libc::SYS_rt_sigpending,
    rt_sigprocmask = const libc::SYS_rt_sigprocmask,
    socketpair = const libc::SYS_socketpair,
    write = const libc::SYS_write,
    AF_UNIX = const libc::AF_UNIX,
    ANONYMOUS = const libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE,
    CODE = const libc::PROT_READ | libc::PROT_EXEC,
    DATA = const libc::PROT_READ | libc::PROT_WRITE,
    EINTR = const libc::EINTR,
    MAP_FIXED = const libc::MAP_FIXED,
    MAP_PRIVATE = const libc::MAP_PRIVATE,
    RECEIVING = const libc::MSG_DONTWAIT | libc::MSG_CMSG_CLOEXEC,
    RED_ZONE = const RED_ZONE,
    SCRATCH_BYTES = const SCRATCH_BYTES,
    SIG_IGN = const libc::SIG_IGN,
    SIG_SETMASK = const libc::SIG_SETMASK,
    SOCKET_KIND = const libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC,
    SYSCALL_BYTES = const SYSCALL_BYTES,
    VECTOR_STATE = const VECTOR_STATE,
    VECTORS_AT = const VECTORS_AT,
);

pub fn code() -> &'static [u8] {
    unsafe extern "C" {
        static heft_stub_start: u8;
        static heft_stub_end: u8;
    }
    let (start, end) = (&raw const heft_stub_start, &raw const heft_stub_end);
    // SAFETY: the two labels enclose read-only bytes.
    unsafe { std::slice::from_raw_parts(start, end.addr() - start.addr()) }
}

impl Frame {
    /// Does the kernel's part in restarting a system call.
    fn resuming(thread: &Registers) -> Self {
        let &Registers { r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx, .. } = thread;
        let result = if thread.orig_rax as i64 >= 0 { thread.rax as i64 } else { 0 };
        let call = match result {
            ERESTARTSYS | ERESTARTNOINTR | ERESTARTNOHAND => Some(thread.orig_rax),
            ERESTART_RESTARTBLOCK => Some(libc::SYS_restart_syscall as u64),
            _ => None,
        };
        Self {
            all_signals: u64::MAX,
            is_interruptible: (call.is_some() && result != ERESTARTNOINTR).into(),
            restart_flag: if result == ERESTARTSYS { libc::SA_RESTART as u64 } else { 0 },
            registers: [r15, r14, r13, r12, r11, r10, r9, r8, rbp, rdi, rsi, rdx, rcx, rbx],
            rax: call.unwrap_or(thread.rax),
            flags: thread.eflags,
            rip: if call.is_some() { thread.rip - SYSCALL_BYTES } else { thread.rip },
            ..Self::default()
        }
    }
}

/// Puts the code at `stub`, and runs the thread through it until it has its sockets. Returns its scratch memory.
pub fn enter(tracee: &mut Tracee, memory: &Memory, stub: u64) -> Result<u64, Refusal> {
    const USER_CODE_64: u64 = 0x33;
    if !is_x86_feature_detected!("xsave") {
        return Err(Refusal::System("save its registers", std::io::Error::other("this CPU lacks XSAVE")));
    }
    let original = tracee.registers()?;
    let is_in_call = original.orig_rax as i64 >= 0;
    // The library needs glibc's control block, which starts with its own address.
    let is_glibcs_thread = original.cs == USER_CODE_64 && tracee.read::<u64>(original.fs_base)? == original.fs_base;
    if !is_glibcs_thread || (!is_in_call && tracee.may_be_in_sequence(original.rip)) {
        return Err(Refusal::NoThread);
    }
    // The thread may have begun another program since the memory was opened. Now that it is stopped, it cannot.
    if !memory.is_that_of(tracee) {
        return Err(Refusal::Interrupted);
    }
    tracee.write_code(stub, code()).map_err(|cause| match cause.raw_os_error() {
        Some(libc::ESRCH) => Refusal::Interrupted,
        _ => Refusal::System("write to its code", cause),
    })?;
    let frame = original.rsp.wrapping_sub(RED_ZONE + size_of::<Frame>() as u64);
    tracee.write(frame, &Frame::resuming(&original))?;
    // Until this one step the thread is untouched, and after it the thread needs no help.
    tracee.set_registers(&Registers { rip: stub, rsp: frame, orig_rax: u64::MAX, ..original })?;

    if let Err(refusal) = tracee.finish_next_call() {
        // A signal came first. Given the old registers, the kernel interrupts or restarts the call as it would have.
        if tracee.registers()?.rip == stub {
            tracee.set_registers(&original)?;
        }
        return Err(refusal);
    }
    let mut succeed = || u64::try_from(tracee.finish_next_call()?).map_err(|_| Refusal::NoMemory);
    let scratch = succeed()?;
    succeed().map(|_| scratch)
}

/// Tells the stub what to do with the message that follows. Returns the process's descriptor to send that to.
pub fn prepare(tracee: &Tracee, at: u64, image: &Image, request: Request) -> Result<i32, Refusal> {
    let sockets = tracee.read::<[u32; 2]>(at)?.map(|socket| socket as i32);
    let place = |offset: usize| at as usize + offset;
    // SAFETY: zeroes are valid for these C structures.
    let (mut header, control): (libc::msghdr, libc::cmsghdr) = unsafe { std::mem::zeroed() };
    (header.msg_iov, header.msg_iovlen) = (place(offset_of!(Scratch, buffer)) as _, 1);
    header.msg_control = place(offset_of!(Scratch, control)) as _;
    header.msg_controllen = offset_of!(Scratch, base) - offset_of!(Scratch, control);
    let buffer = libc::iovec { iov_base: place(offset_of!(Scratch, answer)) as _, iov_len: 1 };
    let &Image { resident_at: base, data_start, data_in_file, end, entry, .. } = image;
    // A descriptor that the process has no room for stays -1.
    let (region, library, answer) = (-1, -1, 0);
    let scratch = Scratch {
        sockets,
        header,
        buffer,
        control,
        region,
        library,
        base,
        data_start,
        data_in_file,
        end,
        entry,
        answer,
        request,
    };
    tracee.write(at, &scratch).map(|()| sockets[1])
}
