//! Finding the recorder, and mapping its memory.

use core::cell::UnsafeCell;
use core::ffi::CStr;
use core::mem::MaybeUninit;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::Release;

use heft_wire::attach::MAX_VARIABLE;
use heft_wire::{Address, Region, Settings, VARIABLE};

use super::process::Process;
use crate::sys::{self, Descriptor};
use crate::{loader, next};

/// What never changes once the recorder has been found. A forked child inherits it.
pub struct Session {
    pub region: Region<'static>,
    pub settings: Settings,
    pub process: &'static Process,
    /// Where this library was loaded from.
    pub library: &'static CStr,
    /// A copy, since programs that set their title overwrite the environment.
    variable: [u8; MAX_VARIABLE],
    /// The pid that the recorder knew this process by when it connected.
    pub(super) first_pid: u32,
    mapping: (NonNull<u8>, usize),
}

struct Shared(UnsafeCell<MaybeUninit<Session>>);

// SAFETY: it is written before the mode tells any thread that heft is recording, and not again while it is.
unsafe impl Sync for Shared {}

static SESSION: Shared = Shared(UnsafeCell::new(MaybeUninit::uninit()));

/// Only for callers that have seen that heft is recording.
#[inline(always)]
pub fn session() -> &'static Session {
    // SAFETY: `open` has succeeded by then.
    unsafe { (*SESSION.0.get()).assume_init_ref() }
}

/// Runs once, at start-up. Without a recorder to be found it returns `None`, and says nothing.
pub fn connect() -> Option<&'static Session> {
    let value = loader::initial_environment().variable(VARIABLE)?;
    let mut variable = [0; MAX_VARIABLE];
    let (name, rest) = variable.split_at_mut(VARIABLE.len());
    name.copy_from_slice(VARIABLE.as_bytes());
    rest[0] = b'=';
    rest.get_mut(1..value.len() + 2)?[..value.len()].copy_from_slice(value);

    let (first_pid, memory) = reach(&variable)?;
    open(&memory, first_pid, variable)
}

/// Maps the region. heft must not be recording.
pub fn open(memory: &Descriptor, first_pid: u32, variable: [u8; MAX_VARIABLE]) -> Option<&'static Session> {
    // SAFETY: the loader's name for a library lasts as long as the library.
    let library = unsafe { CStr::from_ptr(next::heft()?.object()?.name) };
    let mapping @ (base, bytes) = memory.map()?;
    // SAFETY: the mapping is heft's own and lasts as long as the session, which no other thread reads yet.
    unsafe {
        sys::advise(base, bytes, libc::MADV_DONTDUMP);
        let region = Region::new(base.as_ptr(), bytes).filter(|region| !region.header.is_closed());
        let Some((region, process)) = region.and_then(|region| Some((region, Process::map()?))) else {
            sys::unmap(base, bytes);
            return None;
        };
        let settings = region.header.settings();
        Some((*SESSION.0.get()).write(Session { region, settings, process, library, variable, first_pid, mapping }))
    }
}

/// # Safety
/// The session must be open, and nothing but its settings may be used again.
pub unsafe fn close() {
    let (base, bytes) = session().mapping;
    // SAFETY: the caller vouches for that.
    unsafe {
        Process::unmap(session().process.into());
        sys::unmap(base, bytes);
    }
}

/// The pid by which the recorder knows this process, and the region's descriptor.
fn reach(variable: &[u8; MAX_VARIABLE]) -> Option<(u32, Descriptor)> {
    let entry = CStr::from_bytes_until_nul(variable).ok()?.to_bytes_with_nul();
    let address = Address::parse(entry.get(VARIABLE.len() + 1..entry.len() - 1)?)?;
    let path = CStr::from_bytes_with_nul(&entry[entry.len() - 1 - address.path.len()..]).ok()?;
    reach_by_path(address.name, path).or_else(|| {
        let socket = Descriptor::connect(address.name)?;
        socket.send(address.token).then(|| socket.receive())?
    })
}

fn reach_by_path(name: &[u8], path: &CStr) -> Option<(u32, Descriptor)> {
    let mut link = [0; MAX_VARIABLE];
    // The recorder may have gone, and its pid passed to a process whose descriptors must be left alone.
    sys::read_link(path, &mut link)?.strip_prefix(b"/memfd:")?.strip_prefix(name)?;
    // This `/proc` shows the recorder under its own pid, so it numbers processes as the recorder does.
    let pid = core::str::from_utf8(sys::read_link(c"/proc/self", &mut link)?).ok()?.parse().ok()?;
    Some((pid, Descriptor::open(path, libc::O_RDWR)?))
}

impl Session {
    /// The environment entry that leads to the recorder.
    pub fn variable(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.variable).unwrap_or_default()
    }

    /// The pid by which the recorder knows a process in another pid namespace.
    pub(super) fn ask_for_pid(&self) -> Option<u32> {
        Some(reach(&self.variable)?.0)
    }

    #[inline(always)]
    pub fn now(&self) -> u64 {
        self.settings.clock.now(sys::monotonic_nanoseconds)
    }

    pub fn wake_recorder(&self) {
        self.region.header.doorbell.fetch_add(1, Release);
        sys::futex_wake_one(&self.region.header.doorbell);
    }
}
