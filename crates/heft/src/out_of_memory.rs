//! What heft does when it is refused memory, as under a low `ulimit -v`.
//!
//! Rust would abort, and a recorded command would lose the parent that passes its signals on and reports its status. So
//! heft says what happened, and makes an exec of itself that only waits for the command. The exec frees all memory and
//! ends the recording, while the command stays heft's child.

use std::ffi::{CStr, OsString, c_char};
use std::io::Write;
use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{io, panic, process, ptr};

use heft_procfs::process::OWN_EXECUTABLE;
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::process::{Resource, getrlimit};

/// The first argument of the heft that only waits. The command's pid follows, and perhaps a status.
const WAIT_FOR_COMMAND: &CStr = c"--wait-for-command";
/// A panic counts as a lack of memory if this much cannot be had. It is more than a thread's stack.
const PROBE_BYTES: usize = 8 << 20;

static OWN_PID: AtomicU32 = AtomicU32::new(0);
static HAS_RUN_OUT: AtomicBool = AtomicBool::new(false);
static CONSEQUENCE: Mutex<Consequence> = Mutex::new(Consequence { lost: "", status: Some(crate::BAD_INPUT) });

/// What running out would mean now.
#[derive(Clone, Copy)]
pub struct Consequence {
    /// Follows "out of memory".
    pub lost: &'static str,
    /// `None` for that of the command, which is still running.
    pub status: Option<u8>,
}

impl Consequence {
    pub fn set(self) {
        *CONSEQUENCE.lock().unwrap_or_else(PoisonError::into_inner) = self;
    }
}

/// Each limit on memory that is in force, as the option of `ulimit` and its KiB.
pub fn limits() -> impl Iterator<Item = (char, u64)> {
    let limits = [('v', Resource::As), ('d', Resource::Data)].into_iter();
    limits.filter_map(|(option, resource)| Some((option, getrlimit(resource).current? >> 10)))
}

/// Before any thread starts.
pub fn prepare() {
    OWN_PID.store(process::id(), Relaxed);
    if limits().next().is_none() {
        return;
    }
    // glibc would reserve 64 MiB of addresses for each thread.
    // SAFETY: it has no preconditions.
    unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
    // A thread that cannot get its stack, or a C library that cannot get its tables, ends in a panic.
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| if has_room() { usual_hook(panic) } else { give_up() }));
}

fn has_room() -> bool {
    let protection = ProtFlags::READ | ProtFlags::WRITE;
    // SAFETY: the mapping is new, and nothing uses it.
    unsafe {
        let probe = mmap_anonymous(ptr::null_mut(), PROBE_BYTES, protection, MapFlags::PRIVATE);
        probe.and_then(|probe| munmap(probe, PROBE_BYTES)).is_ok()
    }
}

/// Allocates nothing.
#[cold]
pub fn give_up() -> ! {
    // One thread does it, and so ends the others.
    while HAS_RUN_OUT.swap(true, Relaxed) {
        std::thread::sleep(Duration::from_secs(1));
    }
    heft_top::restore_terminal();
    let Consequence { lost, status } = *CONSEQUENCE.lock().unwrap_or_else(PoisonError::into_inner);
    let command = heft_record::running_command().filter(|_| process::id() == OWN_PID.load(Relaxed));
    let mut message = io::Cursor::new([0; 256]);
    _ = write!(message, "heft: out of memory{lost}");
    for (option, kibibytes) in limits() {
        _ = write!(message, "; raise `ulimit -{option}`, which is {kibibytes}");
    }
    _ = writeln!(
        message,
        "{}",
        if command.is_some() { ". The command runs on unprofiled; waiting for it" } else { "" }
    );
    _ = rustix::io::write(io::stderr().as_fd(), &message.get_ref()[..message.position() as usize]);
    if let Some(command) = command {
        exec_waiter(command, status);
    }
    heft_record::pass_ctrl_c_on();
    // SAFETY: it has no preconditions.
    unsafe { libc::_exit(status.unwrap_or(crate::record::OWN_FAILURE).into()) }
}

fn exec_waiter(command: u32, status: Option<u8>) {
    let c_string = |text: std::fmt::Arguments<'_>| {
        let mut bytes = [0_u8; 32];
        _ = (&mut bytes[..31]).write_fmt(text);
        bytes
    };
    let (path, command) = (c_string(format_args!("{OWN_EXECUTABLE}")), c_string(format_args!("{command}")));
    let status = status.map(|status| c_string(format_args!("{status}")));
    let status = status.as_ref().map_or(ptr::null(), |status| status.as_ptr().cast());
    let arguments: [*const c_char; 5] =
        [c"heft".as_ptr(), WAIT_FOR_COMMAND.as_ptr(), command.as_ptr().cast(), status, ptr::null()];
    // SAFETY: each string ends in a zero, and the list in a null.
    unsafe { libc::execv(path.as_ptr().cast(), arguments.as_ptr()) };
}

/// If these are the arguments of the heft that only waits, waits and returns the exit status.
pub fn wait_if_asked(arguments: &[OsString]) -> Option<u8> {
    let [flag, command, status @ ..] = arguments else { return None };
    let command = command.to_str()?.parse().ok().filter(|_| flag.as_encoded_bytes() == WAIT_FOR_COMMAND.to_bytes())?;
    // The exec named the process after the link that it went through.
    _ = rustix::thread::set_name(c"heft");
    let status_of_command = crate::record::exit_status(heft_record::wait_for_command(command));
    heft_record::pass_ctrl_c_on();
    Some(status.first().and_then(|status| status.to_str()?.parse().ok()).unwrap_or(status_of_command))
}
