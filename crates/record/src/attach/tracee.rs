//! One thread, stopped with ptrace. It runs on when this is dropped, or when the tracer dies.

use std::ffi::{c_int, c_long, c_uint};
use std::io;
use std::os::unix::fs::FileExt;
use std::ptr::{from_mut, from_ref};

use heft_procfs::process::{has_exited, open_memory_of_thread};
use libc::{sock_filter, user_regs_struct as Registers};

use super::{Refusal, calls};

/// A result that programs never see. The kernel restarts the call.
pub const ERESTARTNOINTR: i64 = -513;
/// The same, unless a handler runs that lacks `SA_RESTART`.
pub const ERESTARTSYS: i64 = -512;
/// The same, unless any handler runs.
pub const ERESTARTNOHAND: i64 = -514;
/// As [`ERESTARTNOHAND`], but through `restart_syscall`, which keeps the deadline.
pub const ERESTART_RESTARTBLOCK: i64 = -516;

const PTRACE_SECCOMP_GET_FILTER: c_uint = 0x420c;
const PTRACE_GET_RSEQ_CONFIGURATION: c_uint = 0x420f;
const NT_X86_XSTATE: usize = 0x202;
/// Enough for the registers of AVX-512. The tiles of AMX, which follow, hold no pointers.
const XSAVE_BYTES: usize = 2688;
const INTERRUPTED: c_int = libc::PTRACE_EVENT_STOP << 8 | libc::SIGTRAP;
const AT_SYSTEM_CALL: c_int = 0x80 | libc::SIGTRAP;

pub struct Tracee {
    tid: u32,
    /// The program's own signal that it is stopped at, or 0.
    signal: c_int,
}

impl Tracee {
    pub fn stop(tid: u32) -> Result<Self, Refusal> {
        let mut tracee = Self::interrupt(tid)?;
        if tracee.await_stop()? == INTERRUPTED { Ok(tracee) } else { Err(Refusal::Interrupted) }
    }

    /// Asks the thread to stop. [`Self::await_stop`] must follow.
    pub fn interrupt(tid: u32) -> Result<Self, Refusal> {
        let tracee = Self { tid, signal: 0 };
        // With this option, a stop that outlives the tracer is not turned into a SIGTRAP.
        // SAFETY: neither request takes a pointer.
        let seized = unsafe {
            tracee
                .request(libc::PTRACE_SEIZE, 0, libc::PTRACE_O_TRACESYSGOOD as usize)
                .and_then(|_| tracee.request(libc::PTRACE_INTERRUPT, 0, 0))
        };
        // A thread that is exiting is refused too.
        seized.map_err(|_| if has_exited(tid) { Refusal::Interrupted } else { Refusal::NotPermitted })?;
        Ok(tracee)
    }

    /// Whether [`Self::await_stop`] would return at once.
    pub fn has_stopped_or_ended(&self) -> bool {
        let flags = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT | libc::WNOHANG | libc::__WALL;
        // SAFETY: zeroes are valid, and the kernel fills in a child's fields.
        unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.tid, &mut info, flags) != 0 || info.si_pid() != 0
        }
    }

    /// Returns the reason for the stop. A call that the stop has made fail is made again when the thread runs on.
    pub fn await_stop(&mut self) -> Result<c_int, Refusal> {
        let reason = self.wait()?;
        let mut registers = self.registers()?;
        if registers.rax as i64 == -i64::from(libc::EINTR) && calls::can_repeat(registers.orig_rax as c_long) {
            registers.rax = ERESTARTNOHAND as u64;
            self.set_registers(&registers)?;
        }
        Ok(reason)
    }

    /// # Safety
    /// `address` and `data` must be what the request expects.
    unsafe fn request(&self, request: c_uint, address: usize, data: usize) -> io::Result<c_long> {
        // SAFETY: the caller vouches for the arguments.
        match unsafe { libc::ptrace(request, self.tid, address, data) } {
            -1 => Err(io::Error::last_os_error()),
            result => Ok(result),
        }
    }

    /// Leaves the stop unreaped, so that the kernel still delivers its signal if the tracer dies.
    fn wait(&mut self) -> Result<c_int, Refusal> {
        let flags = libc::WSTOPPED | libc::WEXITED | libc::WNOWAIT | libc::__WALL;
        // SAFETY: zeroes are valid, and the kernel fills in a child's fields.
        let (code, reason) = unsafe {
            let mut info: libc::siginfo_t = std::mem::zeroed();
            libc::waitid(libc::P_PID, self.tid, &mut info, flags);
            (info.si_code, info.si_status())
        };
        if code != libc::CLD_TRAPPED {
            return Err(Refusal::Interrupted);
        }
        self.signal = if reason < 0x80 { reason } else { 0 };
        Ok(reason)
    }

    /// Lets it make one system call, and returns the result. It stays stopped whatever else comes first.
    pub fn finish_next_call(&mut self) -> Result<i64, Refusal> {
        for _entry_and_exit in 0..2 {
            // SAFETY: the request takes no pointer.
            unsafe { self.request(libc::PTRACE_SYSCALL, 0, 0) }.map_err(|_| Refusal::Interrupted)?;
            if self.wait()? != AT_SYSTEM_CALL {
                return Err(Refusal::Interrupted);
            }
        }
        Ok(self.registers()?.rax as i64)
    }

    pub fn registers(&self) -> Result<Registers, Refusal> {
        // SAFETY: zeroes are valid, and the kernel writes this structure.
        unsafe {
            let mut registers: Registers = std::mem::zeroed();
            let read = self.request(libc::PTRACE_GETREGS, 0, from_mut(&mut registers) as usize);
            read.map(|_| registers).map_err(|_| Refusal::Interrupted)
        }
    }

    /// The state of the floating-point and vector registers, as `XSAVE` lays it out.
    pub fn vector_registers(&self) -> Vec<u64> {
        let mut words = vec![0_u64; XSAVE_BYTES / 8];
        let mut area = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: XSAVE_BYTES };
        // SAFETY: the kernel writes no more than the area, and says how much that was.
        let mut read = |set| unsafe { self.request(libc::PTRACE_GETREGSET, set, from_mut(&mut area) as usize) }.is_ok();
        let is_read = read(NT_X86_XSTATE) || read(libc::NT_PRFPREG as usize);
        words.truncate(if is_read { area.iov_len / 8 } else { 0 });
        words
    }

    pub fn set_registers(&self, registers: &Registers) -> Result<(), Refusal> {
        // SAFETY: the kernel reads this structure.
        let written = unsafe { self.request(libc::PTRACE_SETREGS, 0, from_ref(registers) as usize) };
        written.map(|_| ()).map_err(|_| Refusal::Interrupted)
    }

    /// Only where the thread itself could.
    pub fn read<T: object::Pod>(&self, address: u64) -> Result<T, Refusal> {
        // SAFETY: any bytes are a valid `T`, and the call fills no more than it.
        unsafe {
            let mut value: T = std::mem::zeroed();
            self.transfer(libc::process_vm_readv, from_mut(&mut value), address).map(|()| value)
        }
    }

    /// Only where the thread itself could, and so not over the guard of a stack.
    pub fn write<T>(&self, address: u64, value: &T) -> Result<(), Refusal> {
        // SAFETY: the call only reads the value.
        unsafe { self.transfer(libc::process_vm_writev, from_ref(value).cast_mut(), address) }
    }

    /// Also where the thread itself may not write. The page becomes its process's private copy.
    pub fn write_code(&self, address: u64, code: &[u8]) -> io::Result<()> {
        const WORD: usize = size_of::<u64>();
        // With CONFIG_PROC_MEM_FORCE_PTRACE, the file must be that of the very thread that heft has stopped.
        if open_memory_of_thread(self.tid).and_then(|memory| memory.write_all_at(code, address)).is_ok() {
            return Ok(());
        }
        // With CONFIG_PROC_MEM_NO_FORCE, only ptrace can do it, a word at a time. The last word overlaps the one
        // before, so that nothing past the end is touched.
        for offset in (0..code.len()).step_by(WORD).map(|offset| offset.min(code.len().saturating_sub(WORD))) {
            let word = code[offset..].first_chunk().ok_or(io::ErrorKind::InvalidInput)?;
            // SAFETY: the address is the thread's, and the data is the word itself.
            unsafe { self.request(libc::PTRACE_POKETEXT, address as usize + offset, usize::from_ne_bytes(*word)) }?;
        }
        Ok(())
    }

    /// # Safety
    /// `call` must be allowed to do to `value` what it does.
    unsafe fn transfer<T>(
        &self,
        call: unsafe extern "C" fn(libc::pid_t, *const libc::iovec, u64, *const libc::iovec, u64, u64) -> isize,
        value: *mut T,
        address: u64,
    ) -> Result<(), Refusal> {
        let [here, there] =
            [value.cast(), address as _].map(|iov_base| libc::iovec { iov_base, iov_len: size_of::<T>() });
        // SAFETY: the caller vouches for the value.
        let moved = unsafe { call(self.tid as libc::pid_t, &here, 1, &there, 1, 0) };
        if moved == size_of::<T>() as isize { Ok(()) } else { Err(Refusal::Interrupted) }
    }

    /// Whether `address` may be inside a restartable sequence, which must not be resumed in the middle.
    pub fn may_be_in_sequence(&self, address: u64) -> bool {
        let mut configuration = [0_u64; 3];
        // SAFETY: the kernel writes no more than the size that it is given.
        let asked = unsafe {
            self.request(
                PTRACE_GET_RSEQ_CONFIGURATION,
                size_of_val(&configuration),
                configuration.as_mut_ptr() as usize,
            )
        };
        let is_outside = || match configuration[0] {
            0 => Some(true),
            area => match self.read::<[u64; 2]>(area).ok()? {
                [_cpu, 0] => Some(true),
                [_cpu, sequence] => {
                    let [_version, start, length] = self.read::<[u64; 3]>(sequence).ok()?;
                    Some(address.wrapping_sub(start) >= length)
                }
            },
        };
        asked.is_err() || is_outside() != Some(true)
    }

    pub fn seccomp_filters(&self) -> io::Result<Vec<Vec<sock_filter>>> {
        let mut filters = Vec::new();
        loop {
            let mut filter = vec![sock_filter { code: 0, jt: 0, jf: 0, k: 0 }; libc::BPF_MAXINSNS as usize];
            // SAFETY: no filter is longer than that.
            match unsafe { self.request(PTRACE_SECCOMP_GET_FILTER, filters.len(), filter.as_mut_ptr() as usize) } {
                Ok(length) => filter.truncate(length as usize),
                Err(error) if error.raw_os_error() == Some(libc::ENOENT) => return Ok(filters),
                Err(error) => return Err(error),
            }
            filters.push(filter);
        }
    }
}

impl Drop for Tracee {
    fn drop(&mut self) {
        // SAFETY: the request takes no pointer.
        _ = unsafe { self.request(libc::PTRACE_DETACH, 0, self.signal as usize) };
    }
}
